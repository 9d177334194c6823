"""A call that waits for a person is judged again when it goes on, in any worker."""

from datetime import UTC, datetime, timedelta

import pytest

from pytest_procedural import Blocked, Guard, Guards, check, load_contracts

PACK = """
version: 1
pack: p
tools:
  verify: {effect: read}
  note: {effect: write}
  cancel: {effect: write}
  refund: {effect: write, idempotency: {meaning: args.n}}
contracts:
  approved: {says: Get it approved., when: {call: refund}, require: approval == "approved"}
  lately: {says: Verify., when: {call: refund}, preceded_by: {result: verify}, within: 15m}
  agreed: {says: Ask first., when: {call: cancel}, confirmed: {}}
"""


@pytest.fixture
def pack(tmp_path):
    (tmp_path / "p.yaml").write_text(PACK)
    return load_contracts(tmp_path / "p.yaml")


def draft(*calls):
    return {"role": "assistant", "tool_calls": [*calls]}


def call(id, tool, n=1, **more):
    return {"id": id, "name": tool, "arguments": {"n": n}, **more}


@pytest.mark.parametrize(
    ("approval", "minutes", "why", "fired"),
    [
        ("approved", 5, None, []),
        ("approved", 20, "Verify", ["p.lately"]),
        ("rejected", 5, "A person rejected", ["p.approved"]),
        ("unasked", 5, "Get it approved", ["p.approved"]),
        (None, 5, "does not say whether a person approved", []),
    ],
)
def test_another_worker_judges_it_as_the_journal_is(pack, tmp_path, approval, minutes, why, fired):
    now = datetime(2027, 1, 1, tzinfo=UTC)
    one, other = (Guards(pack, logs=tmp_path / "logs", clock=lambda: now).open("c") for _ in "12")
    one.admit("verify", {}).finish("ok")
    assert one.propose(draft(call("a", "refund")), held=["refund"])
    now += timedelta(minutes=minutes)
    if why:
        with pytest.raises(Blocked, match=why):
            other.admit("refund", {"n": 1}, id="a", approval=approval)
    else:
        other.admit("refund", {"n": 1}, id="a", approval=approval).finish("paid")
        assert one.review(draft(call("b", "refund", approval="approved"))).repeats == {0: "paid"}
    assert [fire.contract for fire in check(tmp_path / "logs", pack).runs[0].fires] == fired
    assert one.log()["messages"] == other.log()["messages"]


def test_one_decision_is_not_held_against_the_other_calls(pack):
    guard = Guard(pack)
    guard.admit("verify", {}).finish("ok")
    assert guard.propose(draft(call("a", "refund"), call("b", "refund", 2)), held=["refund"])
    with pytest.raises(Blocked):
        guard.admit("refund", {"n": 1}, id="a", approval="rejected")
    guard.admit("refund", {"n": 2}, id="b", approval="approved")


def test_being_held_is_no_consent(pack):
    guard = Guard(pack)
    assert guard.propose(draft(call("a", "cancel")), held=["cancel"])
    with pytest.raises(Blocked, match="Ask first"):
        guard.wrap({"cancel": lambda n: "ran"})["cancel"](1)


@pytest.mark.parametrize("mode", ["block", "observe"])
def test_a_rejected_call_never_runs(pack, mode):
    guard = Guard(pack, mode=mode)
    message = draft(call("a", "note", approval="rejected"), call("b", "note", 2))
    assert not guard.review(message)
    assert guard.observe(message) == []
    note = guard.wrap({"note": lambda n: "ran"})["note"]
    with pytest.raises(Blocked, match="A person rejected this call"):
        note(1)
    assert note(2) == "ran"
