"""`propose`, `admit` and `finish`, on which the adapters stand."""

import pytest
from guard_samples import bank, logged_calls, opened, pay, together

from pytest_procedural import Blocked, Guard, InputError


def admit(guard, amount, id=""):
    return guard.admit("pay", {"account": "A", "amount": amount}, id=id)


def test_the_calls_of_a_blocked_message_share_its_verdict_and_one_entry_in_the_log():
    guard = opened()
    assert not guard.propose(together(pay(5, "a"), pay(500, "b")))
    for amount, id in ((5, "a"), (500, "b"), (5, "")):
        with pytest.raises(Blocked, match="Call 2"):
            admit(guard, amount, id)
    assert (logged_calls(guard), len(guard.log()["blocked"])) == (["read"], 1)
    assert guard.propose(pay(5, "a"))
    admit(guard, 5, "a")


@pytest.mark.parametrize("proposed", [True, False])
def test_a_call_is_counted_once_however_often_it_is_asked_for(proposed):
    guard = opened()
    if proposed:
        guard.propose(pay(5, "a"))
    permit = admit(guard, 5, "a")
    if proposed:  # A second worker may resume the same call while the first is running it.
        with pytest.raises(Blocked, match="already sent"):
            admit(guard, 5, "a")
    permit.pause()
    guard.admit("pay", '{"amount": 5, "account": "A"}', id="a").finish({"receipt": 1})
    assert logged_calls(guard) == ["read", "pay"]
    with pytest.raises(Blocked) as raised:
        admit(guard, 5, "a")
    assert raised.value.decision.repeats == {0: '{"receipt": 1}'}


def test_a_call_that_was_changed_is_judged_again():
    guard = opened()
    guard.propose(pay(5, "a"))
    with pytest.raises(Blocked, match="Pay 100 at most"):
        admit(guard, 500, "a")
    assert guard.review(pay(5))


def test_an_id_that_comes_again_releases_no_write():
    guard = opened()
    guard.propose(together(pay(5, "a"), pay(6, "a")))
    admit(guard, 6, "a").finish("Six.")
    admit(guard, 5, "a")
    guard.propose(pay(7, "a"))
    admit(guard, 7, "a").finish("Seven.")
    decision = guard.review(together(pay(5), pay(6), pay(7)))
    assert (decision.unsettled, decision.repeats) == ([0], {1: "Six.", 2: "Seven."})


@pytest.mark.parametrize(
    ("result", "outcome", "again"),
    [
        ("Error: closed", None, True),
        ("Closed.", "failed", True),
        (ValueError("closed"), "failed", True),
        (TimeoutError(), None, False),
        ("Error: timed out", "unknown", False),
    ],
)
def test_only_a_write_that_failed_may_be_sent_again(result, outcome, again):
    guard = opened()
    admit(guard, 5).finish(result, outcome=outcome)
    assert guard.review(pay(5)).allowed == again


def test_a_paused_call_goes_on_after_a_restart_but_no_other_does():
    guard = opened()
    guard.propose(pay(5, "a"))
    restarted = Guard(bank(), history=guard.log())
    with pytest.raises(Blocked, match="not known whether"):
        admit(restarted, 5, "b")
    admit(restarted, 5, "a").finish("Paid.")
    assert restarted.review(pay(5)).repeats == {0: "Paid."}


@pytest.mark.parametrize(("mode", "allowed"), [("block", False), ("observe", True)])
def test_a_message_that_cannot_be_read_is_left_to_the_mode(mode, allowed):
    guard = opened(mode=mode)
    assert guard.propose({"role": "boss"}).allowed == allowed
    assert len(guard.log()["blocked"]) == (not allowed)


def test_gaps_take_contracts_offline_live_and_on_replay():
    guard = Guard(bank(), gaps=["agent_text"])
    assert "the agent's words" in guard.offline_only["bank.calm"]
    assert Guard(bank(), history=guard.log()).offline_only == guard.offline_only
    with pytest.raises(InputError, match="agent_text"):
        Guard(bank(), gaps=["agents_text"])
