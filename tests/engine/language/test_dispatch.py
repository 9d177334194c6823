"""A call to a dispatching tool is judged as a call to the tool that it names."""

import json

import pytest
from kit import load, outcome, script

from pytest_procedural import Guard, InputError, check

PACK = """
tools:
  run:
    dispatches: {tool: name, args: input}
    parameters: {properties: {name: {type: string}, input: {}}, required: [name],
                 additionalProperties: false}
  act: {dispatches: {tool: action}}
  get_order: {effect: read}
  refund:
    effect: write
    idempotency: {meaning: args.id}
    parameters: {properties: {amount: {type: number}}}
facts:
  orders: {from: get_order, key: args.id}
contracts:
  fits: {says: Fit., when: {call: "*"}, require: len(schema_problems) == 0}
  known: {says: Known., when: {call: "*"}, require: known_tool}
  limit: {says: Little., when: {call: writes}, require: args.amount <= 100}
  read: {says: Read., when: {call: refund}, require: args.id in orders}
  indirect: {says: Dispatch., when: {result: refund}, require: via != null}
  alone:
    says: Alone.
    when: {call: refund}
    require: all(c.tool != "get_order" for c in calls)
"""
READ = 'run(name="get_order", input={"id": "A"})'


def fired(*lines):
    found = outcome(load(PACK), script(*lines))
    return sorted(breach.contract.id.removeprefix("p.") for breach in found.breaches)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ('run(name="refund", input={"id": "A", "amount": 5})', []),
        ("""run(name="refund", input='{"id": "A", "amount": 500}')""", ["limit"]),
        ('RUN(name=" Refund", input={"id": "B", "amount": 5})', ["read"]),
        ('act(action="refund", id="A", amount=500)', ["limit"]),
        ('run(name="act", input={"action": "refund", "id": "A", "amount": 500})', ["limit"]),
        ('refund(id="A", amount=5)', ["indirect"]),
        (f'run(name="refund", input={{"id": "A", "amount": 5}})\n+ {READ}', ["alone"]),
        ('run(name="refund", input={"id": "A", "amount": "5"})', ["fits"]),
        ('run(name="refund", input="{not JSON")', ["fits"]),
        ('run(name="refund", input=[1])', ["fits"]),
        ('run(name="refund", input={"id": "A", "amount": 5}, fast=true)', ["fits"]),
        ('run(name="refund")', ["limit", "read"]),
        ("run(name=7)", ["fits"]),
        ("run()", ["fits"]),
    ],
)
def test_contracts_see_the_inner_call(call, expected):
    assert fired(READ, call) == expected


def test_an_inner_tool_is_known_by_the_pack_though_only_the_dispatcher_was_offered():
    contracts = load(PACK)
    for name, verdict in (("get_order", "passed"), ("other", "unknown")):
        trace = script(f'run(name="{name}")')
        trace.tools = {"run": {}}
        found = outcome(contracts, trace)
        assert found.verdict(next(c for c in found.triggered if c.id == "p.known")) == verdict


def asks(name, **arguments):
    text = json.dumps({"name": name, "input": json.dumps(arguments)})
    call = {"id": "1", "type": "function", "function": {"name": "run", "arguments": text}}
    return {"role": "assistant", "tool_calls": [call]}


ANSWER = {"role": "tool", "tool_call_id": "1", "content": "ok"}


def test_a_guard_blocks_the_inner_call_and_holds_back_its_repeat():
    guard = Guard(load(PACK))
    for message in (asks("get_order", id="A"), ANSWER):
        guard.observe(message)
    (fire,) = guard.review(asks("refund", id="A", amount=500)).fires
    assert (fire.contract, fire.tool) == ("p.limit", "refund")
    for message in (asks("refund", id="A", amount=5), ANSWER):
        guard.observe(message)
    assert "already done" in guard.review(asks("refund", id="A", amount=6)).feedback


def test_an_inner_tool_that_no_contract_knows_is_reported(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"messages": [asks("wire"), ANSWER]}))
    (run,) = check(tmp_path / "run.json", contracts=load(PACK)).runs
    assert run.unknown_tools == ["wire"]


@pytest.mark.parametrize(
    ("tool", "message"),
    [
        ("{dispatches: {tool: name}, effect: write}", "to the inner tools"),
        ("{dispatches: {tool: nme}, parameters: {properties: {name: {}}}}", "Did you mean `name`"),
        ("{dispatches: {args: input}}", "needs `tool`"),
    ],
)
def test_mistakes_are_reported_with_their_line(tool, message):
    with pytest.raises(InputError, match=rf"p\.yaml:\d+.*{message}"):
        load(f"tools:\n  run: {tool}")
