import pytest
from kit import load, one, outcome, script, verdict

from pytest_procedural._traces.model import Call, Message, Trace

REFUND = {"call": "refund"}


@pytest.mark.parametrize("name", ["REFUND", " refund ", "mcp__shop__refund", "MCP__a_b__Refund "])
@pytest.mark.parametrize(
    "contract",
    [
        {"when": REFUND, "at_most": 0},
        {"when": {"call": "ref*"}, "at_most": 0},
        {"when": {"call": "*"}, "require": 'tool != "refund"'},
        {"when": {"call": "*"}, "require": 'tool not in ["Refund", "wipe"]'},
        {"when": {"message": "agent"}, "require": 'all(c.tool != "refund" for c in calls)'},
    ],
)
def test_a_tool_meets_its_contracts_however_it_is_spelled(contract, name):
    trace = Trace(messages=(Message(0, "agent", "", (Call(name, {}),)),))
    assert verdict(one(contract), trace) == "violated"


def test_declared_tools_give_groups_schemas_and_idempotency():
    contracts = load("""
        tools:
          get: {effect: read}
          refund:
            effect: write
            parameters: {type: object, properties: {id: {type: string}}, required: [id]}
            idempotency: {meaning: args.id}
        contracts:
          known: {says: A., when: {call: "*"}, require: known_tool}
          schema: {says: A., when: {call: writes}, require: len(schema_problems) == 0}
          once: {says: A., when: {call: idempotent}, per: meaning, at_most: 1}
    """)
    trace = script("get()", "wipe()", "refund(id=1)", 'refund(id="a")', 'refund(id="a", note="")')
    fired = [(b.contract.id, b.event.message) for b in outcome(contracts, trace).breaches]
    assert fired == [("p.known", 2), ("p.schema", 4), ("p.once", 8)]
