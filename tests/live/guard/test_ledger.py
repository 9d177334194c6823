"""The ledger, from `review` and `observe` alone."""

import pytest
from guard_samples import calls, fired, opened, pay, result, together

from pytest_procedural import InputError

PAYMENT = ("pay", {"account": "A", "amount": 5})


def move(to, id="c"):
    return calls("move", id, account="A", to=to)


def test_a_repeat_gets_the_first_result_before_a_contract_blocks_it():
    guard = opened(pay(5), result("receipt 1"))
    decision = guard.review(calls("pay", "again", note="again", amount=5.0, account="A"))
    assert (decision.allowed, decision.repeats) == (False, {0: "receipt 1"})
    assert fired(decision.fires) == ["bank.pay-once"]
    assert "Make a payment once" not in decision.feedback
    reply = {"role": "tool", "tool_call_id": "again", "content": "receipt 1"}
    assert guard.reject(decision) == [reply]
    assert guard.log()["blocked"][0]["contracts"] == ["guard.ledger"]


def test_the_order_of_a_set_does_not_matter_but_the_pairing_does():
    guard = opened(calls("swap", old=[1, 2], new=[3, 4]), result())
    assert guard.review(calls("swap", new=[4, 3], old=[2, 1])).repeats == {0: "ok"}
    assert guard.review(calls("swap", old=[1, 2], new=[4, 3])).allowed


def test_a_write_whose_meaning_cannot_be_read_is_keyed_by_its_arguments():
    guard = opened(calls("swap", old=[1]), result())
    assert guard.review(calls("swap", old=[1])).repeats == {0: "ok"}
    assert guard.review(calls("swap", old=[2])).allowed


def test_a_toggle_is_no_repeat():
    assert opened(calls("toggle"), result()).review(calls("toggle")).allowed


def test_going_back_is_no_repeat():
    there = [move("x"), result()]
    assert opened(*there, move("y"), result()).review(move("x")).allowed
    assert opened(*there).review(together(move("y", "a"), move("x", "b"))).allowed
    assert opened(*there, move("y"), result("Error: no")).review(move("x")).repeats == {0: "ok"}
    assert opened(*there, move("y")).review(move("x")).allowed


def test_booking_again_after_a_cancellation_is_no_repeat():
    booked = [calls("book", user_id="u"), result({"booking_id": "B1", "user_id": "u"})]
    again = calls("book", user_id="u")
    assert opened(*booked, calls("cancel", booking_id="B1"), result()).review(again).allowed
    assert opened(*booked, calls("cancel", booking_id="B2"), result()).review(again).repeats
    assert opened(*booked, calls("cancel", booking_id="B1"), result("Error")).review(again).repeats


def test_a_refused_write_may_be_retried():
    assert opened(pay(), result("Error: try later")).review(pay()).allowed


def test_one_message_may_not_make_a_write_twice():
    decision = opened().review(together(move("x", "a"), move("x", "b")))
    assert not decision.allowed
    assert "twice" in decision.feedback


def test_an_unanswered_write_is_not_retried():
    decision = opened(move("x")).review(move("x"))
    assert (decision.allowed, decision.unsettled, decision.repeats) == (False, [0], {})
    assert "not known whether it took effect" in decision.feedback


@pytest.mark.parametrize("told_first", [True, False])
def test_a_lost_answer_stays_unknown_whatever_error_the_agent_saw(told_first):
    guard = opened(pay())
    steps = [
        lambda: guard.settle(*PAYMENT, outcome="unknown"),
        lambda: guard.observe(result("Error: timed out")),
    ]
    for step in steps if told_first else reversed(steps):
        step()
    assert guard.review(pay()).unsettled == [0]
    guard.settle(*PAYMENT, outcome="done", result="receipt 1")
    assert guard.review(pay()).repeats == {0: "receipt 1"}


def test_a_success_that_never_reached_the_agent_can_be_marked_lost():
    guard = opened(pay(), result("receipt 1"))
    guard.settle(*PAYMENT, outcome="unknown")
    assert guard.review(pay()).unsettled == [0]


def test_a_write_that_was_never_sent_may_be_sent():
    guard = opened(pay())
    guard.settle("pay", '{"amount": 5, "account": "A"}', outcome="failed")
    assert guard.review(pay()).allowed
    guard.observe(result("Error: could not connect"))
    assert len(guard.log()["messages"]) == 5


def test_a_retry_that_was_never_sent_leaves_the_first_write_as_it_was():
    guard = opened(pay(), result("receipt 1"), pay())
    guard.settle(*PAYMENT, outcome="failed")
    assert guard.review(pay()).repeats == {0: "receipt 1"}


def test_settling_needs_a_write_and_an_outcome():
    guard = opened()
    guard.settle("read", {}, outcome="unknown")
    with pytest.raises(InputError, match="no such `pay` write"):
        guard.settle(*PAYMENT, outcome="done")
    with pytest.raises(InputError, match="Choose from: done, failed, unknown"):
        guard.settle(*PAYMENT, outcome="lost")


def test_an_observing_ledger_reports_and_lets_through():
    decision = opened(move("x"), result(), modes={"guard.ledger": "observe"}).review(move("x"))
    assert (decision.allowed, decision.repeats, decision.feedback) == (True, {0: "ok"}, "")


def test_results_find_their_writes_in_any_order():
    batch = together(pay(5, "a"), pay(6, "b"))
    guard = opened(batch, result("Error: no", "b"), result("receipt 1", "a"))
    assert guard.review(pay(5)).repeats == {0: "receipt 1"}
    assert guard.review(pay(6)).allowed
