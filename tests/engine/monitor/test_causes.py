"""A malformed argument is charged once, and never passes."""

import pytest
from kit import load, outcome, script

from pytest_procedural import Guard

PACK = """
tools:
  pay:
    effect: write
    idempotency: {meaning: [args.to, args.amount]}
    parameters:
      required: [to, amount]
      additionalProperties: false
      properties:
        to: {type: string}
        amount: {type: number, maximum: 500}
        memo: {type: string}
        fees: {type: array, items: {required: [amount]}}
contracts:
  fits: {says: Fit., when: {call: pay}, require: len(schema_problems) == 0}
  limit: {says: Little., when: {call: pay}, require: args.amount <= 100}
  payee: {says: Ada., when: {call: pay}, require: args.to == "ada"}
  memo: {says: A memo., when: {call: pay}, require: len(args.memo) > 0}
  fees: {says: L., when: {call: pay}, require: 'all(f.amount < 5 for f in default(args.fees, []))'}
  once: {says: Once., when: {call: pay}, per: meaning, at_most: 1}
"""


def judged(call, **options):
    found = outcome(load(PACK, **options), script(call))
    fired = sorted(breach.contract.id.removeprefix("p.") for breach in found.breaches)
    return fired, sorted(contract.id.removeprefix("p.") for contract in found.unknown)


@pytest.mark.parametrize(
    ("call", "fired", "unknown"),
    [
        ('pay(to="ada", memo="m")', ["fits"], ["limit", "once"]),
        ('pay(to="ada", memo="m", amount="5")', ["fits"], ["limit"]),
        ('pay(to=["ada"], memo="m", amount=5)', ["fits"], ["payee"]),
        ('pay(to="ada", memo="m", amount=5, fees=[{"sum": 1}])', ["fits"], ["fees"]),
        # Each of these has a second cause.
        ('pay(to="eve", memo="m")', ["fits", "payee"], ["limit", "once"]),
        ('pay(to="ada", amount=5, note="m")', ["fits", "memo"], []),
        ('pay(to="ada", memo="m", amount=900)', ["fits", "limit"], []),
    ],
)
def test_only_the_rules_that_need_the_malformed_argument_are_spared(call, fired, unknown):
    assert judged(call) == (fired, unknown)


def test_without_a_schema_rule_it_still_fires():
    assert judged('pay(to="ada", memo="m")', off=["p.fits"]) == (["limit", "once"], [])


def test_the_doubt_names_the_argument_and_the_rule():
    found = outcome(load(PACK), script('pay(to="ada", memo="m", amount="5")'))
    assert [*map(str, found.unknown.values())] == [
        "message 0: `amount` is malformed, for which `p.fits` fires"
    ]


@pytest.mark.parametrize("arguments", ['{"to": "ada", "memo": "m", "amount": "5"}', "{not JSON"])
@pytest.mark.parametrize("mode", ["block", "warn", "observe"])
def test_a_guard_blocks_the_call_whatever_the_schema_rules_mode(arguments, mode):
    call = {"id": "1", "type": "function", "function": {"name": "pay", "arguments": arguments}}
    guard = Guard(load(PACK), modes={"p.fits": mode, "guard.schema": mode})
    decision = guard.review({"role": "assistant", "tool_calls": [call]})
    assert not decision.allowed
    fired = {fire.contract for fire in decision.fires}
    assert fired == {"p.fits"} if mode == "block" else "p.limit" in fired
