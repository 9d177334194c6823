"""`approval`, `agent` and `time`, in examples, in a guard and in its log."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from pytest_procedural import Guard, InputError, check, load_contracts
from pytest_procedural._engine.monitor.monitor import replay
from pytest_procedural._engine.packs.notation import read_script
from pytest_procedural._engine.packs.selection import as_selection


@pytest.fixture
def pack(tmp_path):
    def write(**contract):
        contract = {"says": "The rule.", "when": {"call": "pay"}} | contract
        path = tmp_path / "p.yaml"
        path.write_text(json.dumps({"version": 1, "pack": "p", "contracts": {"c": contract}}))
        return path

    return write


def verdict(path, script):
    trace = read_script(script.replace("; ", "\n"))
    plan = as_selection(load_contracts(path)).plan_for(trace, None)
    return replay(plan, trace).verdict(next(c for c in plan.contracts if c.id == "p.c"))


APPROVED = {"require": 'approval in ["approved", "edited"]'}
ROUTERS = {"when": {"call": "pay", "agent": "router"}, "at_most": 0}
EARLY = {"require": 'time < date("2026-03-01T12:00Z")'}


@pytest.mark.parametrize(
    ("contract", "script", "expected"),
    [
        (APPROVED, "approved pay()", "passed"),
        (APPROVED, "edited pay()", "passed"),
        (APPROVED, "unasked pay()", "violated"),
        (APPROVED, "pay()", "unknown"),
        ({"confirmed": {}}, "user: Hello; approved pay()", "passed"),
        ({"confirmed": {}}, "user: Hello; unasked pay()", "violated"),
        ({"confirmed": {}}, "user: Hello; approved pay(a=1); pay(a=2)", "violated"),
        ({"preceded_by": {"result": "ok"}}, "rejected ok() -> Ask Ann.; pay()", "violated"),
        ({"at_most": 1}, "rejected pay() -> ?; approved pay()", "passed"),
        (ROUTERS, "as: router; pay()", "violated"),
        (ROUTERS, "as: router; look(); as: billing; pay()", "not_triggered"),
        (ROUTERS, "pay()", "unknown"),
        (EARLY, "time: 2026-03-01T20:00+09:00; pay()", "passed"),
        (EARLY, "time: 2026-03-01T20:00+09:00; wait: 1h; pay()", "violated"),
        (EARLY, "time: 2026-03-01T11:00; pay()", "unknown"),
        (EARLY, "time: 2026-02-27T11:00; pay()", "passed"),
        (EARLY, "pay()", "unknown"),
    ],
)
def test_verdicts(pack, contract, script, expected):
    assert verdict(pack(**contract), script) == expected


@pytest.mark.parametrize(
    "condition",
    ["hours_between(A, B) > 0", "A < B", "A == B", "max(A, B) == A", "len(sorted([A, B])) > 0"],
)
def test_a_local_time_is_not_taken_for_utc(pack, condition):
    require = condition.replace("A", "date(args.a)").replace("B", "date(args.b)")
    assert (
        verdict(pack(require=require), 'pay(a="2026-03-04T09:00", b="2026-03-04T09:00Z")')
        == "unknown"
    )


def test_a_guard_and_its_log_know_the_role_the_time_and_the_approval(pack, tmp_path):
    path = pack(
        require=[
            'metadata.role == "clerk"',
            EARLY["require"],
            'agent == "billing"',
            APPROVED["require"],
        ]
    )
    now = [datetime(2026, 3, 1, 11, tzinfo=UTC)]
    call = {"id": "c", "name": "pay", "arguments": {}, "approval": "approved"}
    message = {"role": "assistant", "agent": "billing", "tool_calls": [call]}
    assert not Guard(path, metadata={"role": "guest"}, clock=lambda: now[0]).review(message)
    guard = Guard(path, metadata={"role": "clerk", "domain": "sales"}, clock=lambda: now[0])
    assert guard.propose(message)
    now[0] += timedelta(hours=2)
    assert len(guard.observe(message)) == 1
    log = guard.log(tmp_path / "log.json")
    assert [fire.message for fire in check(tmp_path / "log.json", path).runs[0].fires] == [1]
    assert Guard(path, history=log).log() == log


def test_a_history_is_not_given_the_present_time(pack):
    guard = Guard(pack(**EARLY), history=[{"role": "user", "content": "Hi"}])
    guard.observe({"role": "assistant", "content": "Hello"})
    assert ["timestamp" in message for message in guard.log()["messages"]] == [False, True]


def test_a_guard_without_metadata_says_so(pack):
    with pytest.raises(InputError, match="given no `metadata`"):
        Guard(pack(require='metadata.role == "clerk"'))
