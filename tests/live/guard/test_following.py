import copy
import random

import pytest
from guard_samples import OPENING, bank, calls, pay, result, says, together, user

from pytest_procedural import Blocked, Guard, InputError

YES = [says("Sure?"), user("Yes.")]


def talk(guard):
    return [m["content"] or m["tool_calls"][0]["name"] for m in guard.log()["messages"]]


def untimed(guard):
    """A guard cannot know when the messages that it missed were sent."""
    log = guard.log()
    return log | {"messages": [message | {"timestamp": None} for message in log["messages"]]}


def live(history):
    """A guard that an adapter took through the history."""
    guard = Guard(bank())
    for position, message in enumerate(history):
        if message["role"] == "assistant":
            guard.follow(history[:position])
            assert guard.propose(message)
    guard.follow(history)
    return guard


@pytest.mark.parametrize("seen", range(10))
@pytest.mark.parametrize("id", ["p", ""])
def test_it_catches_up_from_anywhere_and_hears_nothing_twice(seen, id):
    history = [*OPENING, *YES, pay(5, id), result("Paid.", id), *YES]
    whole = Guard(bank())
    for message in history:
        whole.observe(message)
    guard = live(history[:seen])
    guard.follow(history)
    guard.follow(history)
    assert untimed(guard) == untimed(whole)


def test_a_trimmed_history_loses_nothing_and_hides_no_repeated_word():
    guard = live([*OPENING, *YES, says("Sure?")])
    guard.follow(YES)
    assert talk(guard)[3:] == ["Sure?", "Yes.", "Sure?", "Yes."]
    assert not guard.review(pay(500))


def test_a_rewound_history_does_not_answer_a_later_question():
    guard = live([*OPENING, *YES, says("And all the rest?")])
    guard.follow([*OPENING, *YES])
    assert talk(guard)[-1] == "And all the rest?"
    for _ in range(2):
        guard.follow([*OPENING, says("Sure?"), user("No.")])
    assert talk(guard)[-2:] == ["And all the rest?", "No."]


@pytest.mark.parametrize("seed", range(20))
def test_messages_that_came_before_count_as_copies_of_them_would(seed):
    draw, history = random.Random(seed), []
    same, copied = Guard(bank()), Guard(bank())
    for number in range(25):
        id = draw.choice(["", f"p{number}"])
        history += draw.choice([YES, YES[:1], [user("No.")], [pay(5, id), result("Paid.", id)]])
        history = draw.choice([history[2:], history[:-2], *[history] * 8])
        same.follow(history)
        copied.follow(copy.deepcopy(history))
        assert talk(same) == talk(copied)


def test_a_known_message_that_was_rewritten_in_place_is_new():
    guard = live(history := [*OPENING, says("Hello."), user("Hi."), *copy.deepcopy(YES)])
    history[-2]["content"] = "Really?"
    guard.follow(history)
    assert talk(guard)[-6:] == ["Hello.", "Hi.", "Sure?", "Yes.", "Really?", "Yes."]


def test_only_the_new_messages_may_be_given():
    guard = live([user("Yes."), calls("read", account="A")])
    guard.follow([OPENING[2]])
    guard.propose(says("Sure?"))
    guard.follow([user("Yes.")])
    assert talk(guard)[2:] == [OPENING[2]["content"], "Sure?", "Yes."]


def test_a_blocked_message_in_the_history_stays_blocked():
    guard, draft = live(OPENING), together(pay(5, "a"), pay(500, "b"))
    feedback = guard.propose(draft).feedback
    history = [*OPENING, draft, result(feedback, "a"), result(feedback, "b")]
    for follower in (guard, Guard(bank())):
        follower.follow(history)
        follower.follow(history)
        assert (len(talk(follower)), len(follower.log()["blocked"])) == (3, 1)
        assert follower.review(pay(5))


def test_calls_that_end_a_history_are_judged_before_they_run():
    guard = Guard(bank())
    guard.follow([*OPENING, together(pay(5, "a"), pay(500, "b"))])
    with pytest.raises(Blocked, match="Pay 100 at most"):
        guard.admit("pay", {"account": "A", "amount": 5}, id="a")


@pytest.mark.parametrize("history", ["log.json", None, {"messages": []}, [{"role": "boss"}]])
def test_what_is_no_history(history):
    with pytest.raises(InputError):
        Guard(bank()).follow(history)
