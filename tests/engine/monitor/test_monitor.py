import itertools
import random
from collections import Counter
from functools import partial

import naive
import pytest
from kit import monitor, one, outcome, told, tried_out, verdict

from pytest_procedural._traces.model import Message, Trace

ENDINGS = [(True, "complete"), (False, "cut"), (None, "cut")]
TRIGGERS = ("call", "call", "call", "result", "error", "message", "start", "end")


def formula_case(rng):
    keyed, tree = rng.random() < 0.6, naive.formula(rng, rng.choice([1, 2, 2, 3]))
    contract = {
        "events": {name: naive.event(rng, keyed) for name in "abc"},
        "when": naive.event(rng, keyed, TRIGGERS),
        "formula": naive.spelled(tree),
    } | ({"per": "args.k"} if keyed else {})
    return contract, partial(naive.formula_truths, contract, tree)


def short_case(rng, form):
    keyed = rng.random() < 0.6
    event = partial(naive.event, rng, keyed)
    contract = {"when": event(TRIGGERS)} | ({"per": "args.k"} if keyed else {})
    if form == "at_most":
        contract |= {form: rng.randrange(3), "counting": rng.choice(["unfailed", "attempts"])}
    else:
        contract[form] = event()
    if form != "next" and rng.random() < 0.6:
        contract["before" if form == "eventually" else "until"] = event()
    if form == "eventually" and rng.random() < 0.5:
        contract["within"] = rng.randint(1, 3)
    return contract, partial(naive.short_truths, contract)


def flat(steps, ending="open"):
    end = [naive.Step("end", 0)] * (ending == "complete")
    return [naive.Step("start", 0), *itertools.chain(*steps), *end]


def agree_at_every_step(contract, truths_of, messages, steps, tally):
    contracts = one(contract, let=naive.LET)
    running, broken, fired = monitor(contracts, Trace()), set(), 0
    for count in range(len(messages) + 1):
        running.feed(messages[max(count - 1, 0) : count])
        case = (contract, messages[:count])
        now = {at for at, truth in truths_of(flat(steps[:count]), "open").items() if not truth}
        assert (len(running.memory.breaches) > fired) == bool(now - broken), case
        broken, fired = now, len(running.memory.breaches)
        for complete, ending in ENDINGS:
            truths = truths_of(flat(steps[:count], ending), ending)
            expected = naive.verdict(contract, truths, ending)
            trace = Trace(messages=tuple(messages[:count]), complete=complete)
            assert verdict(contracts, trace) == expected, (complete, case)
            tally[expected] += 1


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_formulas(seed):
    rng, tally = random.Random(seed), Counter()
    for _ in range(100):
        agree_at_every_step(*formula_case(rng), *naive.conversation(rng, 9, seed % 2), tally)
    assert len(tally) == 4
    assert min(tally.values()) > 100


@pytest.mark.slow
def test_formulas_with_many_keys(monkeypatch):
    """Keys that stand alike then move as groups, which part and merge."""
    monkeypatch.setattr(naive, "KEYS", tuple("vwxyz"))
    rng, tally = random.Random(0), Counter()
    while tally.total() < 2000:
        contract, truths_of = formula_case(rng)
        if "per" in contract:
            contract["events"]["b"] = naive.event(rng, True, ["call"]) | {"any_key": True}
            agree_at_every_step(contract, truths_of, *naive.conversation(rng, 16, 0), tally)
    assert min(tally[name] for name in ("violated", "passed", "unknown")) > 100


FORMS = ["preceded_by", "never_after", "at_most", "next", "eventually"]


@pytest.mark.parametrize("form", FORMS)
def test_short_forms(form):
    rng, tally = random.Random(form), Counter()
    for _ in range(100):
        agree_at_every_step(*short_case(rng, form), *naive.conversation(rng, 12, 0), tally)
    assert min(tally[name] for name in ("violated", "passed", "not_triggered")) > 50


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.slow
def test_a_verdict_holds_however_the_unknown_conditions_would_have_turned_out(form):
    rng, tally = random.Random(form), Counter()
    for _ in range(300):
        contract, truths_of = short_case(rng, form)
        messages, steps = naive.conversation(rng, 7, 1)
        found = verdict(one(contract, let=naive.LET), Trace(messages=(*messages,), complete=True))
        steps = flat(steps, "complete")
        calls = [step.args for step in steps if step.kind == "call"]
        open_ = [(args, name) for args in calls for name in "pq" if args[name] == "unseen"]
        worlds = set()
        for answers in itertools.islice(itertools.product(["yes", "no"], repeat=len(open_)), 32):
            for (args, name), answer in zip(open_, answers, strict=True):
                args[name] = answer  # A result shares its call's arguments.
            truths = truths_of(steps, "complete")
            worlds.add(naive.verdict(contract, truths, "complete") == "violated")
        assert found == "unknown" or worlds == {found == "violated"}, (contract, messages)
        tally[found] += 1
    assert min(tally[name] for name in ("violated", "passed", "unknown")) > 5


def fact_case(rng):
    keep = rng.choice(["latest", "first", "all", "sum", "count", "words"])
    feed = {
        "from": naive.event(rng, False, ("call", "result")),
        "keep": keep,
        "value": "len(args.p)" if keep == "sum" else "[args.k, truth[args.q]]",
    } | rng.choice([{}, {"key": "args.k"}, {"key": "args.k", "if": "truth[args.p]"}])
    shown = "{keys(fact)} {fact[args.k]}" if "key" in feed else "{fact}"
    if keep == "words":
        shown = '{"x" in fact[args.k]} {"y" in fact[args.k]}' if "key" in feed else '{"x" in fact}'
    contract = {"when": {"call": "f"}, "require": "false", "explain": shown}
    return one(contract, let=naive.LET, facts={"fact": feed})


def any_case(rng):
    if (form := rng.choice([*FORMS, "formula", "formula", "fact", "fact", "fact"])) == "fact":
        return fact_case(rng)
    contract, _ = formula_case(rng) if form == "formula" else short_case(rng, form)
    return one(contract, let=naive.LET)


@pytest.mark.slow
def test_a_trial_foretells_what_feeding_does_and_leaves_no_mark():
    rng, foretold = random.Random(0), 0
    for _ in range(400):
        contracts, (messages, _) = any_case(rng), naive.conversation(rng, 14, 1)
        drafts = [m for m in naive.conversation(rng, 14, 1)[0] if type(m) is Message]
        tried = monitor(contracts, Trace())
        for message in messages:
            tried_out(tried, rng.sample(drafts, 2))
            if type(message) is not Message:
                tried.feed([message])
                continue
            trial, before = tried_out(tried, [message]), len(tried.memory.breaches)
            tried.feed([message])
            now = trial._replace(breaches=tried.memory.breaches[before:])
            assert told(trial) == told(now)
            assert trial.unknown.keys() <= tried.memory.unknown.keys()
            foretold += len(trial.breaches)
        # Replay takes facts in lazily, and the live monitor at once.
        replayed = outcome(contracts, Trace(messages=tuple(messages), complete=True))
        assert told(tried.finish(True)) == told(replayed)
    assert foretold > 300


@pytest.mark.slow
def test_what_is_owed_is_what_would_fire_if_the_conversation_ended():
    rng, owed = random.Random(0), 0
    for _ in range(200):
        contract, _ = short_case(rng, rng.choice(["next", "eventually"]))
        running = monitor(one(contract, let=naive.LET), Trace())
        running.feed(naive.conversation(rng, 10, 0)[0])
        if contract["when"] != "end":
            open_ = [(b.event.message, b.event.call) for b in running.owed()]
            ended = [b.event for b in running.finish(True).breaches if b.at_end]
            assert open_ == [(event.message, event.call) for event in ended]
            owed += len(open_)
    assert owed > 30
