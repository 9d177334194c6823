"""Answers that may report a failure or describe a record, as contracts and the guard see them."""

import json

import pytest
from guard_samples import calls, result
from kit import chat, one, outcome, verdict

from pytest_procedural import Guard

PAID_FIRST = {"when": {"call": "ship"}, "preceded_by": {"result": "charge"}}

FAILED = [
    "false",
    "False\n",
    "FAILED",
    "status: failure",
    "Status: failed\nReason: card declined",
    {"status": "failed"},
    {"status": "failure"},
    {"status": False},
    {"state": "FAILED"},
    {"result": False},
    {"status": "failed", "reason": "card declined"},
    {"content": [{"type": "text", "text": "false"}], "structuredContent": {"result": False}},
    "Denied by user",
    "The request was rejected by the operator.",
    "User declined the action",
    {"status": "denied_by_user"},
]
STOPPED = ["Card declined: no funds", "denied", {"status": "declined"}, {"status": "timed_out"}]
RECORDS = [
    {"id": "p1", "status": "failed"},
    {"status": "failed", "payment": "P1"},
    {"id": "p1", "status": "failed", "message": "card declined"},
    {"data": {"id": "p1", "status": "rejected"}},
    "id: p1\nstatus: failed",
]
SUCCEEDED = [
    "true",
    "0",
    "null",
    "False positives: 3",
    "No requests denied.",
    "The card was not declined.",
    "Declined: 0\nApproved: 12",
    {"id": "o1", "status": "cancelled"},
    {"id": "p1", "status": "paid", "refunded": False},
    {"id": "o1", "payments": [{"status": "failed"}, {"status": "paid"}]},
]
#: Each answer with the verdict after a write, a read and a tool without an effect.
CASES = [
    *((answer, ["violated", "unknown", "unknown"]) for answer in FAILED),
    *((answer, ["unknown", "unknown", "unknown"]) for answer in STOPPED),
    *((answer, ["unknown", "passed", "unknown"]) for answer in RECORDS),
    *((answer, ["passed", "passed", "passed"]) for answer in SUCCEEDED),
]


def ship_after(answer, tool="charge", **args):
    return chat(calls(tool, **args), result(answer), calls("ship", "s"))


@pytest.mark.parametrize(("answer", "expected"), CASES, ids=json.dumps)
def test_the_tools_effect_settles_what_it_can(answer, expected):
    packs = [{"tools": {"charge": {"effect": effect}, "ship": {}}} for effect in ("write", "read")]
    assert [verdict(one(PAID_FIRST, **p), ship_after(answer)) for p in (*packs, {})] == expected


def test_the_reason_points_to_failed_if_which_settles_it():
    trace = ship_after({"id": "p1", "status": "failed"})
    [unknown] = outcome(one(PAID_FIRST), trace).unknown.values()
    assert "`charge` answered `status: failed`" in unknown.reason
    assert "`failed_if`" in unknown.reason
    assert verdict(one(PAID_FIRST, failed_if='result.status == "failed"'), trace) == "violated"
    assert verdict(one(PAID_FIRST, failed_if="false"), trace) == "passed"


def test_a_later_success_settles_it():
    trace = chat(
        *(calls("charge"), result("false"), calls("charge", "d"), result("true", "d")),
        calls("ship", "s"),
    )
    assert verdict(one(PAID_FIRST), trace) == "passed"


@pytest.mark.parametrize(
    ("tool", "args", "answer", "expected"),
    [
        ("reject_claim", {}, {"id": "c1", "status": "rejected"}, "passed"),
        ("reject_claim", {}, {"status": "failed"}, "violated"),
        ("reject_claim", {}, "Rejected by user", "violated"),
        ("set_status", {"status": "failed"}, {"status": "failed"}, "passed"),
        ("set_flag", {"on": False}, "false", "unknown"),
    ],
)
def test_what_the_call_asked_for_is_no_failure(tool, args, answer, expected):
    contract = {"when": {"call": "ship"}, "preceded_by": {"result": tool}}
    pack = one(contract, tools={tool: {"effect": "write"}, "ship": {}})
    assert verdict(pack, ship_after(answer, tool, **args)) == expected


@pytest.mark.parametrize(
    ("answer", "is_allowed", "is_done"),
    [
        ({"id": "p1", "status": "paid"}, False, True),
        ({"status": "failed", "reason": "card declined"}, True, False),
        ({"id": "p1", "status": "failed"}, False, False),
    ],
)
def test_a_guard_retries_only_a_write_that_surely_failed(answer, is_allowed, is_done):
    tools = {"charge": {"effect": "write", "idempotency": {}}, "ship": {}}
    guard = Guard(one(PAID_FIRST, tools=tools))
    guard.observe(calls("charge", amount=5))
    guard.observe(result(answer))
    retry = guard.review(calls("charge", "d", amount=5))
    assert (retry.allowed, bool(retry.repeats)) == (is_allowed, is_done)


FAILED_PAYMENT = {"id": "p1", "status": "failed", "amount": 5}


@pytest.mark.parametrize(
    ("effect", "answer", "value", "require", "expected"),
    [
        ("none", "false", "result", "not known", "passed"),
        ("read", "false", "result", "known", "violated"),
        ("none", FAILED_PAYMENT, "result.status", 'known == "paid"', "violated"),
        ("none", FAILED_PAYMENT, "result.amount", "known == 5", "passed"),
        ("write", FAILED_PAYMENT, "result", 'known.status == "failed"', "passed"),
        ("write", FAILED_PAYMENT, "result.amount", "known == 5", "unknown"),
        ("none", "false", "true", "known", "unknown"),
    ],
)
def test_a_fact_keeps_what_was_shown_but_not_that_it_was_done(
    effect, answer, value, require, expected
):
    pack = one(
        {"when": {"call": "ship"}, "require": require},
        tools={"charge": {"effect": effect}, "ship": {}},
        facts={"known": {"from": "charge", "value": value}},
    )
    assert verdict(pack, ship_after(answer)) == expected


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ('result.status == "failed"', "passed"),
        ('result.status == "paid"', "violated"),
        ("result.amount == 5", "unknown"),
    ],
)
def test_an_event_that_tests_the_status_itself_is_decided(condition, expected):
    contract = PAID_FIRST | {"preceded_by": {"result": "charge", "if": condition}}
    assert verdict(one(contract), ship_after(FAILED_PAYMENT)) == expected


def test_a_requirement_on_the_status_itself_fires():
    contract = {"when": {"result": "charge"}, "require": 'result.status == "paid"'}
    assert verdict(one(contract), ship_after(FAILED_PAYMENT)) == "violated"
