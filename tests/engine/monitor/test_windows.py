"""`within` as a length of time."""

import csv
import json
import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from functools import partial

import naive
import pytest
from kit import fires, monitor, one, outcome, script, told, tried_out, verdict
from msgspec.structs import replace

from pytest_procedural import Guard, InputError, check
from pytest_procedural._traces.model import Trace

FORMS = ["preceded_by", "never_after", "at_most", "eventually"]
PAY = {"call": "pay"}
LATELY = {"when": PAY, "preceded_by": {"result": "verify"}, "within": "15m"}
RECEIPT = {"when": PAY, "eventually": {"call": "mail"}, "within": "1h"}


def contract_of(rng, form):
    keyed = rng.random() < 0.6
    event = partial(naive.event, rng, keyed)
    contract = {
        "when": event(("call", "call", "call", "result", "error", "message", "start", "end")),
        form: rng.randrange(3) if form == "at_most" else event(),
        "within": f"{rng.choice([0, 1, 3, 6])}m",
    } | ({"per": "args.k"} if keyed else {})
    if form == "at_most":
        contract["counting"] = rng.choice(["unfailed", "attempts"])
    if rng.random() < 0.4:
        contract["before" if form == "eventually" else "until"] = event()
    return contract


def expected(contract, steps, ending):
    flat = [naive.Step("start", 0), *(step for some in steps for step in some)]
    flat += [naive.Step("end", 0)] * (ending == "complete")
    return naive.verdict(contract, naive.short_truths(contract, flat, ending), ending)


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
def test_the_naive_evaluator_agrees_at_every_step(form):
    rng, tally = random.Random(form), Counter()
    for _ in range(120):
        contracts = one(contract := contract_of(rng, form), let=naive.LET)
        messages, steps = naive.with_times(rng, *naive.conversation(rng, 14, 0))
        for count in range(1, len(messages) + 1):
            for ending in ("complete", "cut"):
                trace = Trace(messages=tuple(messages[:count]), complete=ending == "complete")
                tally[found := verdict(contracts, trace)] += 1
                assert found == expected(contract, steps[:count], ending), (contract, trace)
    assert min(tally[name] for name in ("violated", "passed")) > 50


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
def test_missing_times_make_a_verdict_unknown_and_never_wrong(form):
    rng, tally = random.Random(form), Counter()
    for _ in range(300):
        contracts = one(contract := contract_of(rng, form), let=naive.LET)
        messages, steps = naive.with_times(rng, *naive.conversation(rng, 14, 0))
        some = tuple(replace(m, time=None) if rng.random() < 0.4 else m for m in messages)
        tally[found := verdict(contracts, Trace(messages=some, complete=True))] += 1
        assert found in ("unknown", expected(contract, steps, "complete")), (contract, some)
    assert min(tally[name] for name in ("violated", "passed", "unknown")) > 3


@pytest.mark.parametrize("keep", ["latest", "first", "all", "sum", "count"])
def test_a_fact_holds_what_its_recent_events_gave(keep):
    rng, shown = random.Random(keep), set()
    fold = {
        "latest": lambda v: v[-1],
        "first": lambda v: v[0],
        "all": list,
        "sum": sum,
        "count": len,
    }
    fact = {"from": "*", "key": "args.k", "value": "len(args.p)", "keep": keep, "within": "4m"}
    contracts = one(
        {"when": {"call": "*"}, "require": "false", "explain": "{default(seen_[args.k], 0)}"},
        facts={"seen_": fact},
    )
    for _ in range(40):
        messages, steps = naive.with_times(rng, *naive.conversation(rng, 20, 0))
        flat, wanted = [step for some in steps for step in some], []
        for i, call in enumerate(flat):
            if call.kind == "call":
                near = (flat[j] for j in range(i) if naive.is_near(fact, flat, i, j))
                values = [
                    len(s.args["p"])
                    for s in near
                    if s.kind == "result" and s.args["k"] == call.args["k"]
                ]
                wanted.append(fold[keep](values) if values else 0)
        live = monitor(contracts, Trace())
        for message in messages:  # A trial far in the future must expire nothing.
            tried_out(live, [replace(message, time=message.time + timedelta(days=1))])
            live.feed([message])
        offline = outcome(contracts, Trace(messages=tuple(messages), complete=True))
        assert [json.loads(breach.detail) for breach in offline.breaches] == wanted
        assert told(live.finish(True)) == told(offline)
        shown.update(map(str, wanted))
    assert len(shown) > 2


def test_fires_say_how_much_time_passed():
    assert verdict(one(LATELY), "verify()", "wait: 15m", "pay()") == "passed"
    assert fires(one(LATELY), "verify()", "wait: 1h 0.5s", "pay()") == [
        (2, "There was a successful `verify`, but 1h 0.5s before this, and not within 15m.")
    ]
    assert fires(one(RECEIPT), "pay()", "wait: 2h", "mail()") == [
        (0, "The agent owed a call to `mail` within 1h. That time ran out.")
    ]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["verify()", "pay()"], "message 1 has no time"),
        (["time: 2026-03-01T09:00", "verify()", "time: 2026-03-01T09:01Z", "pay()"], "offset"),
        (["time: 2026-03-01T09:00", "verify()", "time: 2026-03-01T08:01", "pay()"], "backwards"),
    ],
)
def test_times_that_cannot_be_compared_decide_nothing(lines, cause):
    (why,) = outcome(one(LATELY), script(*lines)).unknown.values()
    assert cause in why.reason


def test_an_old_look_up_is_no_look_up():
    contracts = one(
        {"when": PAY, "require": "args.amount <= balance[args.id]"},
        facts={"balance": {"from": "read", "key": "args.id", "value": "result", "within": "5m"}},
    )
    read, pay = "read(id=1) -> 90", "pay(id=1, amount=5)"
    assert verdict(contracts, read, "wait: 5m", pay) == "passed"
    assert verdict(contracts, read, pay) == "unknown"
    ((_, why),) = fires(contracts, read, "wait: 6m", pay)
    assert "never looked up `balance` for 1 in the last 5m" in why


def test_what_has_lapsed_does_not_come_back_as_the_window_moves():
    paid = {"from": "pay", "value": "args.n", "keep": "sum", "within": "1h", "until": "settle"}
    contracts = one({"when": "end", "require": "paid == 4"}, facts={"paid": paid})
    lines = ["pay(n=1)", "wait: 30m", "pay(n=2)", "settle()", "pay(n=4)", "wait: 40m", "look()"]
    assert verdict(contracts, *lines) == "passed"


@pytest.mark.parametrize("within", [15, "15", "15 minutes", "-1m", "1M"])
def test_a_window_needs_a_unit(within):
    with pytest.raises(InputError, match="length of time"):
        one(LATELY | {"within": within})


def test_a_guard_does_not_stop_a_step_for_being_late():
    now = [datetime(2026, 3, 1, tzinfo=UTC)]
    guard = Guard(one(RECEIPT), clock=lambda: now[0])
    pay, mail = guard.wrap({"pay": lambda: "ok", "mail": lambda: "sent"}).values()
    pay()
    now[0] += timedelta(hours=2)
    assert mail() == "sent"


def test_the_payments_fire_as_in_their_table_offline_and_live(shared):
    folder = shared / "timed"
    with (folder / "payments-expected.tsv").open() as table:
        rows = csv.DictReader(table, delimiter="\t")
        wanted = sorted((row["task"], row["contract"], int(row["message"])) for row in rows)
    (run,) = check(folder / "payments.jsonl", folder / "pack.yaml").runs
    assert (
        sorted((f.task, f.contract, f.message) for f in run.fires if f.contract.startswith("pay."))
        == wanted
    )
    live, now = [], []
    for record in map(json.loads, (folder / "payments.jsonl").read_text().splitlines()):
        guard = Guard(folder / "pack.yaml", clock=lambda: now[-1])
        for message in record["messages"]:
            now.append(datetime.fromisoformat(message.pop("timestamp")))
            foreseen = guard.review(message).fires if message["role"] == "assistant" else []
            found = guard.observe(message)
            assert len(found) == len(foreseen)
            live += [(record["task_id"], fire.contract, fire.message) for fire in found]
    assert sorted(live) == wanted
