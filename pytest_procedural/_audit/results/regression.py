"""Whether regenerated traces are worse than the accepted ones beyond chance.

If nothing changed, it is chance which of a task's traces came before and which after. The number
of bad ones that came after is then hypergeometric per task, and its sum over the tasks is the
exact Cochran-Mantel-Haenszel test. With one trial a side, that is McNemar's exact test.

Runs that share no task are one pool, and then the same test is Fisher's exact test.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from math import comb, fsum, prod
from operator import mul
from typing import NamedTuple

from pytest_procedural._audit.results.figures import task_order
from pytest_procedural._audit.results.report import Finding
from pytest_procedural._base.errors import InputError
from pytest_procedural._base.text import first_few, plural

JOINT, PASS, CLEAN = "joint^1", "pass^1", "proc-clean^1"
CLEAN_WITHOUT_MINOR = "proc-clean^1 without minor"
CRITICAL = "the share of traces without a critical fire"
_FIGURES = (JOINT, PASS, CLEAN, CLEAN_WITHOUT_MINOR, CRITICAL)
#: These are tested apart, so that cutting a rule into many contracts cannot weaken their tests.
_OVERALL = (CLEAN, CRITICAL)
UNPAIRED = "Fisher's exact test for unpaired samples"
TOO_SMALL = "the sample is too small"
MAX_MISSING = 0.25
TOO_MUCH_MISSING = "That is more than procedural_max_missing ({:g}) allows."


class Undecided(NamedTuple):
    """The measure of traces that neither passed nor violated a contract.

    With None for the contract, it is the measure of traces in which any contract is unknown.
    """

    contract: str | None


#: What a trace can be bad on. A string is the id of a contract, or one of `_FIGURES`.
Measure = str | Undecided
#: Per task, for each of its traces, the measures that it is bad on.
Sample = Mapping[str, Sequence[frozenset[Measure]]]

# Rarer outcomes are dropped, so a distribution widens only as the root of the number of tasks.
_NEGLIGIBLE = 1e-16
_ROUNDING = 1 + 1e-9
_TASKS_NAMED = 20
_STRAYS = 0.1
_POOL = "(all)"  #: The one task of an unpaired test.


class _Tally(NamedTuple):
    """One task, on one measure."""

    bad_before: int
    before: int
    bad_after: int
    after: int


class _Chances(NamedTuple):
    """The distribution of a count: `values[i]` is the chance of `least + i`."""

    least: int
    values: list[float]


class _Test(NamedTuple):
    p: float
    attainable: list[float]  #: Every p that these tasks could have given.


def are_paired(one: Collection[str], other: Collection[str]) -> bool:
    """Whether two runs are of the same tasks. A conversation that spans two nights is a stray."""
    return len({*one} & {*other}) > _STRAYS * min(len(one), len(other))


def regressions(
    before: Sample,
    after: Sample,
    measures: Sequence[Measure],
    level: float,
    max_missing: float = MAX_MISSING,
) -> list[Finding]:
    """A failure for each measure that is worse beyond chance, then warnings about the sample.

    The chance of any failure when nothing changed is at most `level`. Half of it goes to the
    `_OVERALL` measures. A sample too small for any test fails on every task that is worse.
    An `Undecided` measure fails only if it has also lost more than the share `max_missing`.
    """
    if not 0 < level < 1:
        raise InputError("the regression level", f"{level} is not between 0 and 1.")
    old, new = ({task for task, traces in side.items() if traces} for side in (before, after))
    shared = sorted(old & new, key=task_order)
    if paired := are_paired(old, new):
        size, notes = plural(len(shared), "shared task"), []
    else:
        # The trials of one task are alike, so to count them all would overstate the evidence.
        before, after = (
            {_POOL: [side[task][0] for task in own]}
            for side, own in ((before, old - new), (after, new - old))
        )
        size = f"{len(old - new)} and {plural(len(new - old), 'task')}"
        text = (
            f"this run has other tasks than the snapshot, so {UNPAIRED} compares them, "
            f"on the first trial of {size}."
        )
        shared, notes = [_POOL], [Finding(level="note", kind="sample", text=text)]
        if not (old and new):
            text = "the snapshot or this run has no trace, so nothing could be compared."
            return [Finding(level="failure", kind="sample", text=text)]
    tallies = _tallies(before, after, shared, measures)
    traces = [trace for side in (before, after) for task in shared for trace in side[task]]
    starkest = prod(1 / comb(len(before[t]) + len(after[t]), len(after[t])) for t in shared)
    overall: list[Measure] = [measure for measure in tallies if measure in _OVERALL]
    others = [measure for measure in tallies if measure not in _OVERALL]
    share = level / 2 if overall and others else level
    findings, too_small = [], []
    for family in (overall, others):
        twins = _twins(traces, family)
        tests = {
            m: _test(tallies[m].values(), max_missing if isinstance(m, Undecided) else None)
            for m in twins
        }
        findings += [
            _rise(measure, tallies[measure], _adjusted(p * level / share))
            if isinstance(measure, str)
            else _loss(measure, tallies[measure], _adjusted(p * level / share), max_missing)
            for first, p in _step_down(tests, share)
            for measure in twins[first]
        ]
        too_small.append(starkest + _chance_of_any(tests.values(), starkest) > share * _ROUNDING)
    warnings = []
    if not findings and any(too_small):
        warnings.append(
            f"{TOO_SMALL} for a test at level {level:g}: on {size}, "
            "even a contract that went from never violated to always violated could be chance. "
            "So any task that is worse fails. Add tasks or trials."
        )
        findings = [*_any_worsening(tallies, max_missing)]
    for tasks, where in ((old - new, "missing from this run"), (new - old, "not in the snapshot")):
        if tasks and paired:
            count = plural(len(tasks), "task")
            warnings.append(f"{count} {where}, and so not compared: {list_tasks(tasks)}.")
    findings += [Finding(level="warning", kind="sample", text=text) for text in warnings]
    return findings + notes


def _any_worsening(
    tallies: Mapping[Measure, Mapping[str, _Tally]], max_missing: float
) -> Iterator[Finding]:
    for measure, tasks in tallies.items():
        total = _total(tasks.values())
        if isinstance(measure, Undecided):
            if _loses_more(total, total.bad_after, max_missing):
                yield _loss(measure, tasks, "too few traces to test", max_missing)
        elif _worse(tasks) and measure not in (JOINT, CLEAN_WITHOUT_MINOR, CRITICAL):
            yield _rise(measure, tasks, "too few traces to test")


def list_tasks(tasks: Iterable[str]) -> str:
    return first_few(sorted(tasks, key=task_order), _TASKS_NAMED)


def _tallies(
    before: Sample, after: Sample, tasks: Sequence[str], measures: Sequence[Measure]
) -> dict[Measure, dict[str, _Tally]]:
    was, now = (
        Counter((task, measure) for task in tasks for trace in side[task] for measure in trace)
        for side in (before, after)
    )
    seen = {measure for _, measure in (*was, *now)}
    return {
        m: {t: _Tally(was[t, m], len(before[t]), now[t, m], len(after[t])) for t in tasks}
        for m in sorted(seen.intersection(measures), key=str)
    }


def _twins(
    traces: Sequence[frozenset[Measure]], measures: Iterable[Measure]
) -> dict[Measure, list[Measure]]:
    """Each measure that needs a test, with all the measures that its test stands for.

    Measures are often bad in the very same traces, such as two contracts with one trigger that are
    both undecided. However those traces fall, the tests agree, so they are charged as one.
    """
    alike: dict[object, list[Measure]] = defaultdict(list)
    for measure in measures:
        key = type(measure), bytes(measure in bad for bad in traces)
        alike[key].append(measure)
    return {group[0]: group for group in alike.values()}


def _total(tasks: Iterable[_Tally]) -> _Tally:
    return _Tally(*map(sum, zip(*tasks, strict=True)))


def _test(tasks: Collection[_Tally], tolerated: float | None) -> _Test:
    """The one-sided exact test of one measure.

    If a loss of good traces is `tolerated` up to some share, a smaller loss has a p of 1.
    """
    alike = Counter((t.bad_before + t.bad_after, t.before, t.after) for t in tasks)
    parts = [_hypergeometric(*margins, times) for margins, times in sorted(alike.items())]
    while len(parts) > 1:  # Narrow ones first, which is cheaper than a running total.
        parts = [*parts[2:], _add(*parts[:2])]
    least, values = parts[0]
    tails = [*accumulate(reversed(values))][::-1]
    total = _total(tasks)
    if tolerated is not None:
        tails = [
            tail if _loses_more(total, bad_after, tolerated) else 1.0
            for bad_after, tail in enumerate(tails, least)
        ]
        if not _loses_more(total, total.bad_after, tolerated):
            return _Test(1.0, [1.0, *tails])
        tails.append(min(tails[-1], _NEGLIGIBLE))  # For the outcomes too rare to have been kept.
    return _Test(tails[min(max(total.bad_after - least, 0), len(tails) - 1)], tails)


def _loses_more(total: _Tally, bad_after: int, share: float) -> bool:
    """Whether good traces would fall by more than this share, if so many bad ones came after."""
    good_before = total.before - (total.bad_before + total.bad_after - bad_after)
    good_after = total.after - bad_after
    return good_after * total.before * _ROUNDING < (1 - share) * good_before * total.after


@lru_cache(maxsize=1024)
def _hypergeometric(bad: int, before: int, after: int, tasks: int) -> _Chances:
    """How many bad traces come after by chance, over this many tasks with these numbers."""
    if tasks > 1:
        halves = tasks // 2, tasks - tasks // 2
        return _add(*(_hypergeometric(bad, before, after, half) for half in halves))
    # Each count's weight follows from its neighbour's, outwards from the likeliest. The binomials
    # themselves would have thousands of digits for a night's traffic.
    least = most = (bad + 1) * (after + 1) // (before + after + 2)
    weights = deque([1.0])
    while most < min(bad, after) and weights[-1] > _NEGLIGIBLE:
        ratio = (after - most) * (bad - most) / ((most + 1) * (before - bad + most + 1))
        weights.append(weights[-1] * ratio)
        most += 1
    while least > max(bad - before, 0) and weights[0] > _NEGLIGIBLE:
        ratio = least * (before - bad + least) / ((after - least + 1) * (bad - least + 1))
        weights.appendleft(weights[0] * ratio)
        least -= 1
    total = fsum(weights)
    return _Chances(least, [weight / total for weight in weights])


def _add(one: _Chances, other: _Chances) -> _Chances:
    """The distribution of the sum of two independent counts."""
    short, long = sorted((one.values, other.values), key=len)
    width = len(short)
    padded, mirrored = [0.0] * (width - 1) + long, short[::-1]
    values = [sum(map(mul, mirrored, padded[i : i + width])) for i in range(len(padded))]
    kept = [i for i, chance in enumerate(values) if chance > _NEGLIGIBLE]
    return _Chances(one.least + other.least + kept[0], values[kept[0] : kept[-1] + 1])


def _chance_of_any(tests: Iterable[_Test], p: float) -> float:
    """Bonferroni's bound, with each test charged only what it could attain."""
    bound = p * _ROUNDING
    return fsum(next((tail for tail in test.attainable if tail <= bound), 0) for test in tests)


def _step_down(tests: Mapping[Measure, _Test], level: float) -> Iterator[tuple[Measure, float]]:
    """Holm's procedure for discrete tests (Westfall and Wolfinger, 1997), with adjusted p."""
    remaining, adjusted = dict(tests), 0.0
    for measure in sorted(tests, key=lambda measure: (tests[measure].p, str(measure))):
        adjusted = max(adjusted, _chance_of_any(remaining.values(), tests[measure].p))
        if adjusted > level * _ROUNDING:
            return
        yield measure, adjusted
        del remaining[measure]


def _rise(measure: str, tasks: Mapping[str, _Tally], how_sure: str) -> Finding:
    if measure in _FIGURES:
        was = fsum(1 - t.bad_before / t.before for t in tasks.values()) / len(tasks)
        now = fsum(1 - t.bad_after / t.after for t in tasks.values()) / len(tasks)
        change = f"{'fell' if now < was else 'went'} from {was:.3f} to {now:.3f}"
    else:
        total = _total(tasks.values())
        before = f"{total.bad_before} of {plural(total.before, 'trace')}"
        rose = total.bad_after * total.before > total.bad_before * total.after
        verb = "rose" if rose else "went"
        change = f"{verb} from {before} violated to {total.bad_after} of {total.after}"
    text = f"{measure} {change} {_how_sure_and_where(tasks, how_sure)}"
    return Finding(level="failure", kind="worse", contract=measure, text=text)


def _loss(
    measure: Undecided, tasks: Mapping[str, _Tally], how_sure: str, allowed: float
) -> Finding:
    total = _total(tasks.values())
    now = f"{total.after - total.bad_after} of {plural(total.after, 'trace')}"
    if measure.contract is None:
        what = f"only {now} are free of unknown verdicts"
    else:
        what = f"{measure.contract} passed or fired in only {now}"
    text = (
        f"{what}, down from {total.before - total.bad_before} of {total.before} "
        f"{_how_sure_and_where(tasks, how_sure)} {TOO_MUCH_MISSING.format(allowed)} "
        "Was a tool or a field renamed?"
    )
    return Finding(level="failure", kind="missing", contract=measure.contract, text=text)


def _worse(tasks: Mapping[str, _Tally]) -> list[str]:
    return [name for name, t in tasks.items() if t.bad_after * t.before > t.bad_before * t.after]


def _adjusted(p: float) -> str:
    return "adjusted p < 0.0001" if p < 0.0001 else f"adjusted p = {round(p, 10):.2g}"


def _how_sure_and_where(tasks: Mapping[str, _Tally], how_sure: str) -> str:
    if [*tasks] == [_POOL]:
        return f"(unpaired, {how_sure})."
    worse = _worse(tasks)
    return f"({how_sure}). Worse on {plural(len(worse), 'task')}: {list_tasks(worse)}."
