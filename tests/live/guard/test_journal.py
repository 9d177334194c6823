import json
import os
import random
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime

import journal_worker
import pytest
from guard_samples import BANK, OPENING, bank, calls, logged_calls, pay, result, says, user
from kit import load
from redis_server import redis_server  # noqa: F401

from pytest_procedural import Blocked, Guard, Guards, InputError, check, load_traces
from pytest_procedural._cli import main
from pytest_procedural._live.guard.stores.folder import _FileLines
from pytest_procedural._live.guard.stores.store import StoreError

ARGS = {"account": "A", "amount": 5}


@pytest.fixture(params=["folder", "redis"])
def logs(request, tmp_path):
    is_folder = request.param == "folder"
    return str(tmp_path / "logs") if is_folder else request.getfixturevalue("redis_server").url


def as_folder(logs, tmp_path):
    if logs.startswith("unix:"):
        assert main(["export", logs, str(tmp_path / "logs")]) == 0
    return tmp_path / "logs"


def worker(logs, *messages, packs=None):
    guard = Guards(packs or bank(), logs=logs, clock=lambda: datetime(2026, 1, 1)).open("ada")
    for message in messages:
        guard.observe(message)
    return guard


def test_workers_that_take_turns_know_what_one_guard_would(logs, tmp_path):
    steps = [
        *(lambda guard, message=message: guard.observe(message) for message in OPENING),
        lambda guard: guard.observe({"role": "system", "content": "Be brief."}),
        lambda guard: guard.propose(pay(500, "big")),
        lambda guard: guard.propose(pay(5, "a")),
        lambda guard: guard.admit("pay", ARGS, id="a").finish("Paid."),
        lambda guard: guard.admit("pay", ARGS | {"amount": 6}).finish(TimeoutError()),
        lambda guard: guard.admit("pay", ARGS | {"amount": 7}).finish(TimeoutError()),
        lambda guard: guard.settle("pay", ARGS | {"amount": 7}, outcome="done", result="Late."),
        lambda guard: guard.observe(calls("escalate", "")),
        lambda guard: guard.observe(result("ok", "")),
    ]
    alone, workers = Guard(bank(), clock=lambda: datetime(2026, 1, 1)), [worker(logs), worker(logs)]
    for number, step in enumerate(steps):
        step(alone)
        step(workers[number % 2])
    [path] = as_folder(logs, tmp_path).glob("*.jsonl")
    for guard in (*workers, worker(logs), Guard(bank(), history=path)):
        assert guard.log() == alone.log()
        assert guard.next_step() == "Tell the user to hold on."
    [run] = check(path, BANK).runs
    assert [attempt.contracts for attempt in run.results[0].blocked] == [["bank.covered"]]


def test_of_workers_that_race_one_runs_the_write(logs):
    def attempt(guard):
        with suppress(Blocked):
            guard.admit("pay", ARGS, id="a")
            return 1

    worker(logs, *OPENING).propose(pay(5, "a"))
    with ThreadPoolExecutor(8) as pool:
        assert Counter(pool.map(attempt, [worker(logs) for _ in range(8)]))[1] == 1


def test_a_call_that_paused_goes_on_in_another_worker_once(logs):
    (first := worker(logs, *OPENING)).admit("pay", ARGS, id="a").pause()
    worker(logs).admit("pay", ARGS, id="a")
    with pytest.raises(Blocked, match="already sent"):
        first.admit("pay", ARGS, id="a")
    assert logged_calls(first) == ["read", "pay"]


@pytest.mark.slow
def test_four_processes_that_are_killed_at_random_repeat_and_lose_nothing(logs, tmp_path):
    def start():
        command = [sys.executable, journal_worker.__file__, logs, notes, str(chance.random())]
        return subprocess.Popen(command, env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)})

    def noted(kind):
        lines = notes.read_text().splitlines()
        return [tuple(line.split(" ", 2)[1:]) for line in lines if line.startswith(kind)]

    chance, notes = random.Random(25), tmp_path / "notes"
    notes.touch()
    workers = [start() for _ in range(4)]
    try:
        for _ in range(12):
            goal = len(noted("ran")) + chance.randrange(10, 30)
            while len(noted("ran")) < goal:
                assert [process.poll() for process in workers] == [None] * 4
                time.sleep(0.002)
            (victim := workers.pop(chance.randrange(4))).kill()
            victim.wait()
            workers.append(start())
    finally:
        for process in workers:
            process.kill()
            process.wait()
    assert len(noted("ran")) == len(set(noted("ran")))
    traces = load_traces(as_folder(logs, tmp_path))[0].traces
    items = [(trace.task, item) for trace in traces for item in trace.messages]
    sent = {(task, str(c.args["amount"])) for task, i in items for c in getattr(i, "calls", ())}
    assert set(noted("ran")) <= sent
    assert set() < set(noted("finished")) <= {(task, item.text) for task, item in items}
    assert any(trace.blocked for trace in traces)  # They did race.


def test_without_logs_a_conversation_that_left_memory_is_not_forgotten():
    guards = Guards(bank(), keep=1)
    (first := guards.open("ada")).follow(OPENING)
    guards.open("bob")
    first.admit("pay", ARGS).finish("Paid.")  # It may still be in use.
    assert [*guards] == ["bob"]
    assert guards.open("ada").review(pay(5)).repeats == {0: "Paid."}


def test_while_redis_is_down_only_writes_are_blocked_and_nothing_is_lost(redis_server):  # noqa: F811
    guards = Guards(bank(), logs=redis_server.url, keep=1)
    (guard := guards.open("ada")).follow(OPENING)
    running, other = guard.admit("pay", ARGS), worker(redis_server.url)
    redis_server.stop()
    running.finish("Paid.")
    guard.admit("read", {"account": "B"}).finish({"account": "B", "balance": 1})
    assert guard.propose(says("One moment."))
    with pytest.raises(Blocked, match=r"cannot record a write, since Redis at /.* cannot be used"):
        guard.admit("pay", ARGS | {"amount": 6})
    assert not guards.open("bob").review(calls("cancel"))
    assert [*guards] == ["ada", "bob"]
    with pytest.raises(InputError, match="cannot be used"):
        guards.close("ada")
    redis_server.start()
    other.admit("pay", ARGS | {"amount": 7})  # It gets the id that the read has.
    guards.save("ada")
    for late in (guard, other, worker(redis_server.url)):
        assert late.review(pay(5)).repeats == {0: "Paid."}
        assert late.review(pay(7)).unsettled == [0]
        assert late.review(pay(1, account="B"))


def test_a_slow_guard_whose_lock_lapsed_adds_nothing(redis_server, monkeypatch):  # noqa: F811
    def slow_clock():
        while overtakers:
            overtakers.pop().admit("pay", ARGS)
        return datetime(2026, 1, 1)

    monkeypatch.setattr("pytest_procedural._live.guard.stores.redis._LEASE_SECONDS", 0.05)
    overtakers = [worker(redis_server.url, *OPENING)]
    with pytest.raises(Blocked, match="another guard went on"):
        Guards(bank(), logs=redis_server.url, clock=slow_clock).open("ada").admit("pay", ARGS)
    assert worker(redis_server.url).review(pay(5)).unsettled == [0]


@pytest.mark.parametrize("arrived", [False, True])
def test_a_write_whose_record_failed_does_not_run_and_may_later(arrived, tmp_path, monkeypatch):
    def fail(lines, *arguments, **options):
        if arrived:
            append(lines, *arguments, **options)
        raise StoreError("the disk is full")

    guard, append = worker(tmp_path, *OPENING), _FileLines.append
    with monkeypatch.context() as patch:
        patch.setattr(_FileLines, "append", fail)
        assert "the disk is full" in guard.propose(pay(5, "a")).feedback
    assert guard.log() == worker(tmp_path).log()
    assert logged_calls(guard) == ["read", "pay"]
    assert worker(tmp_path).review(pay(5))


def test_a_line_that_was_cut_short_is_ignored_and_other_damage_blocks_writes(tmp_path):
    guard = worker(tmp_path, *OPENING)
    [path] = tmp_path.glob("*.jsonl")
    whole = path.read_bytes()
    path.write_bytes(whole + b'{"messages":[{"ro')
    assert len(load_traces(tmp_path)[0].traces[0].messages) == 3
    worker(tmp_path, user("Pay."))
    assert len(guard.log()["messages"]) == 4
    path.write_bytes(whole)
    assert "has lost lines" in guard.review(pay(5)).feedback
    for damage in (b"{oops\n", b'{"stage":{"call":"none"}}\n'):
        path.write_bytes(whole + damage)
        assert "line 5 of the journal ada-" in worker(tmp_path).review(pay(5)).feedback


def test_a_last_line_that_lacks_only_its_break_is_kept(tmp_path):
    worker(tmp_path, *OPENING).admit("pay", ARGS).finish("Paid.")
    [path] = tmp_path.glob("*.jsonl")
    path.write_bytes(path.read_bytes().rstrip())
    worker(tmp_path, user("Thanks."))
    assert worker(tmp_path).review(pay(5)).repeats == {0: "Paid."}


@pytest.mark.parametrize("length", [0, 20, None])
def test_a_journal_without_a_whole_line_is_no_new_conversation(length, tmp_path):
    worker(tmp_path, *OPENING).admit("pay", ARGS).finish("Paid.")
    [path] = tmp_path.glob("*.jsonl")
    path.write_bytes(damaged := path.read_bytes().replace(b"\n", b"\r")[:length])
    assert "holds no whole line" in worker(tmp_path, *OPENING).review(pay(5)).feedback
    assert path.read_bytes() == damaged


def test_an_old_log_becomes_a_journal_once_or_not_at_all(tmp_path, monkeypatch):
    def full(*_, **__):
        raise StoreError("the disk is full")

    log = worker(tmp_path, *OPENING).log()
    [path] = tmp_path.glob("*.jsonl")
    path.rename(path.with_suffix(".json")).write_text(json.dumps(log))
    with monkeypatch.context() as patch:
        patch.setattr(_FileLines, "replace", full)
        with pytest.raises(InputError, match="cannot become a journal, since the disk is full"):
            worker(tmp_path)
    assert worker(tmp_path).log() == log
    assert [*tmp_path.glob("*.json*")] == [path]


def test_a_message_adds_only_its_own_line(tmp_path):
    guard = worker(tmp_path, *OPENING)
    [path] = tmp_path.glob("*.jsonl")
    before, inode = path.read_bytes(), path.stat().st_ino
    guard.observe(user("Thanks."))
    added = json.loads(path.read_bytes().removeprefix(before))
    assert (added["messages"][0]["content"], path.stat().st_ino) == ("Thanks.", inode)


CARDS = """
tools:
  charge: {effect: write, idempotency: {meaning: [args.using, args.pin]}}
contracts:
  given:
    says: Charge only the card that the user gave.
    when: {call: charge}
    sourced: {value: args.using, by: user}
"""
CHARGE = {"using": "Zq77Madeup", "pin": 4821937}


def test_a_credential_reaches_no_store_and_is_still_the_same_to_every_worker(logs, tmp_path):
    packs = load(CARDS)
    worker(logs, says("What is your password?"), user("Zq77Madeup"), packs=packs)
    early = worker(logs, user("Use 4821937."), packs=packs)  # Nothing shows what that is yet.
    assert worker(logs, packs=packs).propose(calls("charge", "a", **CHARGE))
    worker(logs, packs=packs).admit("charge", CHARGE, id="a").finish("Charged.")
    for guard in (early, worker(logs, packs=packs)):
        assert not guard.review(calls("charge", **CHARGE | {"using": "Other77"}))
        assert guard.review(calls("charge", **CHARGE | {"pin": 1111}))
        assert guard.review(calls("charge", **CHARGE)).repeats == {0: "Charged."}
    [path] = as_folder(logs, tmp_path).glob("*.jsonl")
    assert "Madeup" not in path.read_text()
    assert "4821937" not in path.read_text()
    [run] = check(path, packs).runs
    assert run.fires == []


def test_a_log_under_another_key_still_holds_back_a_repeat(monkeypatch):
    guard = Guard(packs := load(CARDS), modes={"p.given": "observe"})
    guard.admit("charge", args := {"using": "visa", "pin": 4821}).finish("Charged.")
    log = guard.log()
    assert Guard(packs, history=log).review(calls("charge", **args | {"pin": 1111})).repeats == {}
    monkeypatch.setenv("PROCEDURAL_STAND_IN_KEY", "of another machine")
    assert Guard(packs, history=log).review(calls("charge", **args)).repeats == {0: "Charged."}


@pytest.mark.parametrize(
    ("answer", "runs"),
    [
        ("Error: timed out", 1),
        ("Error: 504 Gateway Timeout", 1),
        ({"error": "ReadTimeout"}, 1),
        ({"status_code": 502}, 1),
        ("Error: connection reset by peer", 1),
        ("Error: order #502 has $504.00 left", 3),
        ("Error: the card was declined", 3),
    ],
)
def test_a_write_that_timed_out_is_not_sent_again(answer, runs):
    def book():
        ran.append(1)
        return answer

    ran, wrapped = [], Guard(bank()).wrap(book)
    for _ in range(3):
        with suppress(Blocked):
            wrapped()
    assert len(ran) == runs


def test_the_callers_word_that_a_write_failed_holds_whatever_its_text(tmp_path):
    worker(tmp_path, *OPENING).admit("pay", ARGS).finish("The hold timed out.", outcome="failed")
    assert worker(tmp_path).review(pay(5))


def test_export_says_what_is_wrong_and_never_the_password(redis_server, tmp_path, capsys):  # noqa: F811
    with_password = redis_server.url.replace("://", "://nobody:madeup@")
    for url, cause in [("logs", "URL"), (redis_server.url, "no journal"), (with_password, "used")]:
        assert main(["export", url, str(tmp_path)]) == 2
        assert cause in (error := capsys.readouterr().err)
        assert "madeup" not in error


def test_a_new_workers_tools_outrank_those_that_the_journal_began_with(tmp_path):
    def opened(required):
        tools = [{"name": "read", "parameters": {"required": [required]}}]
        return Guards(bank(), logs=tmp_path, tools=tools).open("ada")

    opened("old").observe(user("Hello."))
    assert opened("account").review(calls("read", account="A"))
