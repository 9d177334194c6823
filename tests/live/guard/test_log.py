"""The log, and a guard rebuilt after a restart."""

import pytest
from guard_samples import BANK, OPENING, bank, calls, fired, opened, pay, result, says, user

from pytest_procedural import Blocked, Guard, InputError, check


def test_the_report_has_blocked_attempts_apart_from_fires(tmp_path):
    guard = opened()
    decision = guard.review(pay(500, "big"))
    [reply] = guard.reject(decision, cost=0.25, seconds=2)
    assert reply == {"role": "tool", "tool_call_id": "big", "content": decision.feedback}
    live = guard.observe(says("No!! \ud800"))
    guard.log(path := tmp_path / "log.json", task_id=7, trial=1, reward=1, ending="done")

    [run] = check(path, BANK).runs
    [trace] = run.results
    assert (trace.task, trace.trial, trace.reward) == ("7", 1, 1)
    assert [(f.contract, f.message) for f in run.fires] == [(f.contract, f.message) for f in live]
    [attempt] = trace.blocked
    assert (attempt.message, attempt.tools, attempt.contracts) == (3, ["pay"], ["bank.covered"])
    assert (attempt.feedback, attempt.cost, attempt.seconds) == (decision.feedback, 0.25, 2)


def test_pytest_reads_the_log(pytester):
    guard = opened(says("Goodbye."))
    guard.reject(guard.review(pay(500)))
    guard.log(pytester.path / "logs" / "one.json", ending="done")
    options = ["--procedural-gate=strict", "--procedural-json=report.json"]
    assert pytester.runpytest("--traces=logs", f"--contracts={BANK}", *options).ret == 0
    assert "Pay 100 at most" in (pytester.path / "report.json").read_text()


def test_a_log_names_the_domain_so_that_its_packs_are_found_again(tmp_path):
    Guard("retail", history=[user("Hi."), says("Hello.")]).log(path := tmp_path / "log.json")
    assert "retail" in check(path).runs[0].results[0].packs


def test_only_a_blocked_draft_can_be_rejected():
    guard = opened()
    with pytest.raises(InputError, match="was allowed"):
        guard.reject(guard.review(pay(5)))


def test_messages_give_back_facts_obligations_and_the_ledger():
    history = [*OPENING, pay(5), result("receipt 1"), calls("move", account="A"), result(), pay(6)]
    guard = Guard(bank(), history=iter([{"role": "system", "content": "Be good."}, *history]))
    assert [(f.contract, f.message) for f in guard.review(pay(500)).fires] == [("bank.covered", 9)]
    assert fired(guard.owed()) == ["bank.confirm-move"]
    assert guard.review(pay(5)).repeats == {0: "receipt 1"}
    assert guard.review(pay(6)).unsettled == [0]
    guard.observe(result("receipt 2"))
    assert guard.review(pay(6)).repeats == {0: "receipt 2"}


def test_a_write_from_before_a_restart_gets_no_token():
    paid = []
    guard = Guard(bank(), history=[*OPENING, pay(5)])
    wrapped = guard.wrap({"pay": lambda account, amount: paid.append(amount)})["pay"]
    with pytest.raises(Blocked, match="not known whether"):
        wrapped("A", 5)
    assert paid == []


def test_drafts_in_a_models_history_are_rebuilt_as_blocked():
    history = [*OPENING, calls("escalate"), result()]
    guard = Guard(bank(), history=history)
    for draft in (says("Goodbye."), pay(5)):
        history += [draft, *guard.reject(guard.review(draft))]
    rebuilt = Guard(bank(), history=history)
    assert rebuilt.next_step() == "Tell the user to hold on."
    assert rebuilt.log()["messages"] == guard.log()["messages"]
    assert [attempt["message"] for attempt in rebuilt.log()["blocked"]] == [5, 5]


def test_a_log_keeps_the_header_and_which_answers_were_lost(tmp_path):
    header = {
        "policy": "P",
        "ticket": "T",
        "user_calls": True,
        "tools": {"pay": {"type": "object"}},
    }
    guard = opened(pay(5), result("Error: timed out"), **header)
    guard.settle("pay", {"account": "A", "amount": 5}, outcome="unknown")
    guard.reject(guard.review(pay(5)))
    saved = guard.log(path := tmp_path / "log.json")
    rebuilt = Guard(bank(), history=path)
    assert rebuilt.review(pay(5)).unsettled == [0]
    assert rebuilt.offline_only == {}
    assert rebuilt.log() == saved


def test_messages_of_several_parts_keep_their_numbers(tmp_path):
    def use(id, amount):
        args = {"account": "A", "amount": amount}
        return {"type": "tool_use", "id": id, "name": "pay", "input": args}

    answers = [
        {"type": "tool_result", "tool_use_id": "a", "content": "receipt 1"},
        {"type": "tool_result", "tool_use_id": "b", "content": "no", "is_error": True},
        {"type": "text", "text": "darn"},
    ]
    guard = opened(
        {"role": "assistant", "content": [use("a", 5), use("b", 500)]},
        {"role": "user", "content": answers},
        says("No!!"),
    )
    guard.log(path := tmp_path / "log.json")
    assert [(f.contract, f.message, f.refused) for f in check(path, BANK).runs[0].fires] == [
        ("bank.covered", 3, True),
        ("bank.polite-user", 4, None),
        ("bank.calm", 5, None),
    ]


@pytest.mark.parametrize(
    ("history", "cause"),
    [
        ({"guard_log": 3, "messages": []}, "Upgrade"),
        ({"guard_log": 1, "messages": [], "ledger": [{"call": 0}]}, "`ledger` is damaged"),
        ({"guard_log": 1, "messages": [], "ledger": [{"call": 0, "outcome": "done"}]}, "call 0"),
        ([{"content": "no role"}], "message 0"),
        ({"role": "user"}, "give a list of messages"),
        (3, "give a list of messages"),
        ("missing.json", "cannot be read"),
        (BANK, "JSON"),
    ],
)
def test_a_bad_history(history, cause):
    with pytest.raises(InputError, match=cause):
        Guard(bank(), history=history)
