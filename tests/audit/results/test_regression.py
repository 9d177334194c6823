import runpy
from fractions import Fraction
from itertools import combinations, permutations, product
from math import comb
from pathlib import Path
from random import Random

import msgspec
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from pytest_procedural import check, load_contracts, load_traces
from pytest_procedural._audit.results.regression import JOINT, Undecided, regressions
from pytest_procedural._base.errors import InputError
from pytest_procedural._traces.model import Message


def sample(*tasks):
    """A task is its traces, apart by spaces; a trace is a letter per bad measure, or a dash."""
    return {str(i): [frozenset(t) - {"-"} for t in task.split()] for i, task in enumerate(tasks)}


def failed(before, after, measures="a", level=0.05):
    findings = regressions(before, after, list(measures), level)
    return [finding.contract for finding in findings if "adjusted p" in finding.text]


def test_a_finding_says_what_rose_and_where():
    [finding] = regressions(sample("a", *"-" * 11), sample(*"a--aaaaaa--a"), ["a"], 0.05)
    assert (finding.level, finding.kind, finding.contract) == ("failure", "worse", "a")
    assert finding.text == (
        "a rose from 1 of 12 traces violated to 8 of 12 (adjusted p = 0.0078). "
        "Worse on 7 tasks: 3, 4, 5, 6, 7, 8, 11."
    )


def test_joint_is_said_to_fall():
    after = {str(task): [frozenset([JOINT] if task < 6 else [])] for task in range(8)}
    [finding] = regressions(sample(*"-" * 8), after, [JOINT], 0.05)
    assert finding.text.startswith("joint^1 fell from 1.000 to 0.250 (adjusted p = 0.016).")


def test_an_improvement_or_an_unwatched_measure_does_not_fail():
    assert not failed(sample(*"a" * 30), sample(*"-" * 30))
    assert not failed(sample(*"-" * 30), sample(*"b" * 30))


flags = st.lists(st.sampled_from("a-"), min_size=1, max_size=3)


@given(st.lists(st.tuples(flags, flags), min_size=1, max_size=3))
def test_p_is_that_of_all_permutations(tasks):
    shuffles = [[c.count("a") for c in combinations(old + new, len(new))] for old, new in tasks]
    totals = [sum(counts) for counts in product(*shuffles)]
    observed = sum(new.count("a") for _, new in tasks)
    p = Fraction(sum(total >= observed for total in totals), len(totals))
    before, after = (sample(*(" ".join(task[side]) for task in tasks)) for side in (0, 1))
    assert not failed(before, after, level=float(p) * 0.9999)
    assert p == 1 or failed(before, after, level=float(p))


@pytest.mark.parametrize("level", [0.02, 0.05, 0.2])
def test_false_alarms_over_every_swap_stay_under_the_level(level):
    pairs = [("ab", "-"), ("ac", "b"), ("a", "c"), ("abc", "-"), ("b", "ad"), ("cd", "a")] * 2
    alarms = [
        bool(failed(*(sample(*side) for side in zip(*swapped, strict=True)), "abcd", level))
        for swapped in product(*(permutations(pair) for pair in pairs[:10]))
    ]
    assert 0 < sum(alarms) <= level * len(alarms)


def undecided(*tasks):
    """As `sample`, with a letter for each contract that decided nothing."""
    return {t: [frozenset(map(Undecided, bad)) for bad in v] for t, v in sample(*tasks).items()}


@pytest.mark.parametrize("level", [0.02, 0.05, 0.2])
def test_false_alarms_stay_under_the_level_with_lost_evidence_tested_too(level):
    a, b, c = map(Undecided, "abc")
    kinds = [
        ({"x", a, b}, {c}),
        ({a, b, c}, {"x"}),
        ({"x", a, b, c}, ()),
        ({c}, {a, b}),
        ({"x"}, ()),
    ]
    alarms = []
    for swapped in product(*(permutations(pair) for pair in kinds * 2)):
        sides = zip(*swapped, strict=True)
        before, after = ({str(t): [frozenset(bad)] for t, bad in enumerate(s)} for s in sides)
        alarms.append(bool(failed(before, after, ["x", a, b, c], level)))
    assert 0 < sum(alarms) <= level * len(alarms)


@pytest.mark.parametrize(("lost", "fails"), [(25, False), (26, True), (100, True)])
def test_a_loss_must_exceed_what_may_be_missing(lost, fails):
    before, after = undecided(*"-" * 100), undecided(*"a" * lost, *"-" * (100 - lost))
    assert failed(before, after, [Undecided("a")]) == ["a"] * fails


def test_a_total_loss_among_many_traces_fails_unless_all_may_be_missing():
    before, after = undecided(*"-" * 2000), undecided(*"a" * 2000)
    assert regressions(before, after, [Undecided("a")], 0.05, max_missing=0.9)
    assert not regressions(before, after, [Undecided("a")], 0.05, max_missing=1)


def test_a_rare_trigger_may_vanish_by_chance():
    assert not failed(undecided(*"--", *"a" * 38), undecided(*"a" * 40), [Undecided("a")])


def test_contracts_that_lose_the_same_traces_are_charged_once():
    before, after = undecided(*"-" * 5), undecided(*["abc"] * 5)
    assert failed(before, after, map(Undecided, "abc")) == ["a", "b", "c"]


def test_the_correction_counts_only_measures_that_could_be_as_extreme():
    before = sample(*"-" * 10)
    assert failed(before, sample(*"aaaaabbc--"), "abcdefghijklm") == ["a"]
    assert not failed(sample(*"-----bbb--"), sample(*"aaaaa---bb"), "ab")


def test_a_clear_regression_does_not_hide_a_milder_one():
    assert failed(sample(*"-" * 20), sample(*"a" * 15, *"b" * 5), "ab") == ["a", "b"]


def test_more_trials_of_a_hard_task_are_no_regression():
    before = sample(*["a", "- - - - -"] * 20)
    after = sample(*["a a a a a", "-"] * 20)
    assert not failed(before, after)


def test_thousands_of_tasks():
    before = sample(*"a" * 2000, *"-" * 2200)
    after = sample(*"-" * 2000, *"a" * 2200)
    [finding] = regressions(before, after, ["a"], 0.05)
    assert "adjusted p = 0.0011" in finding.text  # The binomial tail, 0.001066.
    assert finding.text.endswith("2019 and 2180 more.")


@pytest.mark.parametrize(
    ("tasks", "warns"), [("-" * 4, True), ("-" * 5, False), (["- - - -"], False)]
)
def test_a_sample_too_small_is_named(tasks, warns):
    findings = regressions(sample(*tasks), sample(*tasks), ["a"], 0.05)
    assert [(f.level, "too small" in f.text) for f in findings] == [("warning", True)] * warns


def test_missing_and_new_tasks_are_named():
    before, after = sample(*"-" * 11), sample(*"-" * 9) | {"x": [frozenset("a")]}
    assert [(f.level, f.kind, f.text) for f in regressions(before, after, ["a"], 0.05)] == [
        ("warning", "sample", "2 tasks missing from this run, and so not compared: 9, 10."),
        ("warning", "sample", "1 task not in the snapshot, and so not compared: x."),
    ]


def night(name, *tasks):
    return {f"{name}{task}": traces for task, traces in sample(*tasks).items()}


def test_a_run_without_a_trace_fails():
    [finding] = regressions(sample("-"), {"0": []}, ["a"], 0.05)
    assert (finding.level, finding.kind) == ("failure", "sample")


@given(st.integers(1, 400), st.integers(1, 400), st.data())
def test_runs_of_other_tasks_get_fishers_exact_test(before, after, data):
    was, now = (data.draw(st.integers(0, size)) for size in (before, after))
    bad = was + now
    ways = sum(comb(after, n) * comb(before, bad - n) for n in range(now, min(bad, after) + 1))
    p = ways / comb(before + after, bad)
    assume(1e-9 < p < 0.999)
    old = night("mon", *"a" * was, *"-" * (before - was))
    new = night("tue", *"a" * now, *"-" * (after - now))
    assert failed(old, new, level=p * 1.0001)
    assert not failed(old, new, level=p * 0.9999)


def test_an_unpaired_test_is_named_and_leaves_out_a_task_in_both():
    stray = {"both": [frozenset("a")]}
    old, new = night("mon", *"-" * 20) | stray, night("tue", *"a" * 10, *"-" * 20) | stray
    assert [finding.text for finding in regressions(old, new, ["a"], 0.05)] == [
        "a rose from 0 of 20 traces violated to 10 of 30 (unpaired, adjusted p = 0.0029).",
        "this run has other tasks than the snapshot, so Fisher's exact test for unpaired samples "
        "compares them, on the first trial of 20 and 30 tasks.",
    ]


def test_the_trials_of_one_bad_task_are_not_so_many_witnesses():
    good, bad = "- " * 10, "a " * 10
    assert not failed(night("mon", *[good] * 10), night("tue", bad, *[good] * 9))


@pytest.mark.parametrize("level", [0, 1, 5, float("nan")])
def test_a_bad_level_is_refused(level):
    with pytest.raises(InputError, match="between 0 and 1"):
        regressions(sample("-"), sample("-"), ["a"], level)


@pytest.mark.parametrize("paired", [True, False])
def test_the_simulation_runs_and_finds_a_large_rise(paired):
    script = runpy.run_path(Path(__file__).parents[3] / "benchmarks" / "false_alarms.py")
    assert script["false_alarms"](script["TYPICAL"], (40, 1, paired), 200) < 0.1
    assert "c0" in script["failures"](Random(0), [0.0, 0.2], (40, 1, paired), rise=0.5)


def without_authentication(trace):
    kept, lookups = [], set()
    for message in trace.messages:
        if isinstance(message, Message):
            lookups = {call.id for call in message.calls if call.tool.startswith("find_user_id")}
            calls = tuple(call for call in message.calls if call.id not in lookups)
            if calls or not lookups:
                kept.append(msgspec.structs.replace(message, calls=calls))
        elif message.id not in lookups:
            kept.append(message)
    return msgspec.structs.replace(trace, messages=tuple(kept))


def test_real_repeats_pass_until_authentication_is_removed(shared):
    contracts = load_contracts("retail")

    def judged(run):
        [judged] = check(run, contracts).runs
        bad = {
            r.task: [frozenset(r.violated + ([] if r.success and r.clean else [JOINT]))]
            for r in judged.results
        }
        return bad, [*judged.contracts, JOINT]

    runs = load_traces(shared / "traces/tau2/retail-gpt-4o-repeats")
    repeats = [judged(run) for run in runs]
    assert len(repeats) == 3
    for (before, measures), (after, _) in permutations(repeats, 2):
        assert regressions(before, after, measures, 0.05) == []
    for seed, run in enumerate(runs):
        for position in Random(seed).sample(range(40), 12):
            run.traces[position] = without_authentication(run.traces[position])
        after, measures = judged(run)
        for before, _ in repeats:
            assert "retail.authenticate-first" in failed(before, after, measures)
