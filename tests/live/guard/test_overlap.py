"""Workers that go on with one conversation while its store is out."""

import random
from contextlib import ExitStack
from unittest.mock import patch

import pytest
from guard_samples import OPENING, bank, calls, logged_calls, pay, result, says, user
from kit import one
from redis_server import redis_server  # noqa: F401

from pytest_procedural import Guards
from pytest_procedural._live.guard.stores.folder import _FileLines
from pytest_procedural._live.guard.stores.store import StoreError


def outage():
    return patch.object(_FileLines, "locked", side_effect=StoreError("the disk is gone"))


def worker(logs):
    return Guards(bank(), logs=logs).open("ada")


def take_turn(guard, history, draft):
    """What an adapter does for one message of the model."""
    guard.follow(history)
    decision = guard.propose(draft)
    history.append(draft)
    for call in draft.get("tool_calls", ()):
        answer = decision.feedback
        if decision:
            answer = {"account": "A", "balance": 100}
            tool, args = call["function"].values()
            guard.admit(tool, args, id=call["id"]).finish(answer)
        history.append(result(answer, call["id"]))


def transcript(guard):
    """The log's messages and the ids of its stopped calls, without times."""
    log = guard.log()
    messages = [message | {"timestamp": None} for message in log["messages"]]
    return messages, [draft["calls"][0]["id"] for draft in log["blocked"]]


def test_a_worker_that_starts_in_an_outage_does_not_record_the_payment_again(tmp_path):
    history, first = [*OPENING], worker(tmp_path)
    take_turn(first, history, pay(5, "a"))
    with outage():
        take_turn(second := worker(tmp_path), history, says("Paid."))
    for guard in (second, first, worker(tmp_path)):
        assert logged_calls(guard) == ["read", "pay"]
        assert guard.log()["messages"][-1]["content"] == "Paid."
        assert guard.review(pay(5, "b")).repeats


def test_what_was_settled_in_an_outage_reaches_the_other_workers_record_of_the_call(tmp_path):
    history = [*OPENING, pay(5, "a"), result("Error: timed out", "a"), user("Well?")]
    with outage():
        (first := worker(tmp_path)).follow(history)
        first.settle("pay", {"account": "A", "amount": 5}, outcome="done", result="Late.")
    (second := worker(tmp_path)).follow(history)
    assert second.review(pay(5, "b")).unsettled == [0]
    for guard in (first, second, worker(tmp_path)):
        assert guard.review(pay(5, "b")).repeats == {0: "Late."}


def test_equal_words_and_calls_that_two_workers_saw_happen_are_two_events(tmp_path):
    first, second = worker(tmp_path), worker(tmp_path)
    with outage():
        for guard in (first, second):
            guard.observe(user("Yes."))
            guard.admit("read", {"account": "A"}).finish({"account": "A", "balance": 1})
    first.log(), second.log()
    assert len(worker(tmp_path).log()["messages"]) == 6


@pytest.mark.parametrize("seed", range(40))
def test_workers_that_take_turns_through_outages_record_what_one_would(seed, tmp_path, monkeypatch):
    monkeypatch.setenv("PROCEDURAL_STAND_IN_KEY", "the same for both folders")
    chance = random.Random(seed)
    alone, workers = worker(tmp_path / "alone"), {}
    histories = [user("My password is hunter2-x9.")], [user("My password is hunter2-x9.")]
    for turn in range(12):
        read = calls("read", f"c{turn}", account="A", password="hunter2-x9")
        draft = chance.choice([read, pay(turn + 1, f"c{turn}"), says("Anything else?")])
        with ExitStack() as stack:
            if chance.random() < 0.5:
                stack.enter_context(outage())
            if (name := chance.randrange(4)) not in workers:
                workers[name] = worker(tmp_path / "shared")
            for guard, history in zip((alone, workers[name]), histories, strict=True):
                take_turn(guard, history, draft)
                history += [] if draft.get("tool_calls") else [user("Yes.")]
    for guard in (alone, *chance.sample([*workers.values()], len(workers))):
        guard.follow(histories[1])
    expected = transcript(alone)
    for guard in (*workers.values(), worker(tmp_path / "shared")):
        assert transcript(guard) == expected


def test_an_outage_of_redis_adds_no_message(redis_server):  # noqa: F811
    history, first = [*OPENING], worker(redis_server.url)
    take_turn(first, history, pay(5, "a"))
    redis_server.stop()
    take_turn(first, history, calls("read", "b", account="A"))
    take_turn(second := worker(redis_server.url), history, says("Paid."))
    redis_server.start()
    for guard in (second, first, worker(redis_server.url)):
        assert len(guard.log()["messages"]) == len(history)


@pytest.mark.parametrize("is_out", [False, True])
def test_a_write_that_the_framework_gave_up_on_is_not_repeated(is_out, tmp_path):
    history, first = [*OPENING, pay(5, "a")], worker(tmp_path)
    first.follow(history)
    running = first.admit("pay", {"account": "A", "amount": 5}, id="a")
    history += result("Error: the tool call was cancelled", "a"), user("Well?")
    with outage() if is_out else ExitStack():
        (second := worker(tmp_path)).follow(history)
        assert not second.review(pay(5, "b"))
        running.finish("Paid.")
    for guard in (second, first, worker(tmp_path)):
        assert not guard.review(pay(5, "b"))
    assert worker(tmp_path).review(pay(5, "b")).repeats == {0: "Paid."}


def test_a_trimmed_history_loses_no_message_to_an_earlier_one_that_is_alike(tmp_path):
    asked = says("Shall I close it?")
    worker(tmp_path).follow([says("Shall I look?"), user("Yes."), asked])
    with outage():
        (late := worker(tmp_path)).follow([asked, user("Yes.")])
    late.log()
    said = [message["content"] for message in worker(tmp_path).log()["messages"]]
    assert (said.count("Yes."), said[-1]) == (2, "Yes.")


def test_what_was_settled_long_ago_does_not_undo_a_later_write(tmp_path):
    tools = {"move": {"effect": "write", "idempotency": {"subject": "args.user"}}}
    pack = one({"when": {"call": "move"}, "require": "true"}, tools=tools)
    there, back = (calls("move", to, user="ada", to=to) for to in "XY")
    history = [user("Hello."), there, result("Error: timed out", "X")]
    (first := Guards(pack, logs=tmp_path).open("ada")).follow(history)
    first.settle("move", {"user": "ada", "to": "X"}, outcome="done", result="Moved.")
    first.follow(history := [*history, back, result("Moved.", "Y")])
    with outage():
        (second := Guards(pack, logs=tmp_path).open("ada")).follow(history)
    assert second.review(back).repeats == {0: "Moved."}
