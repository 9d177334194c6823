"""Figures and causes over a series of runs, and the runs at which they changed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations, pairwise
from math import comb
from typing import Literal

from pytest_procedural._audit.results.causes import cause_of
from pytest_procedural._audit.results.figures import by_task, mean
from pytest_procedural._audit.results.intervals import (
    CONFIDENCE,
    Interval,
    Moments,
    Unit,
    mean_interval,
    unpaired_interval,
)
from pytest_procedural._audit.results.report import RunReport, TraceResult
from pytest_procedural._base.text import first_few

VERSION = 1
_FIGURES: dict[str, Unit] = {
    "pass^1": "rate",
    "proc-clean^1": "rate",
    "joint^1": "rate",
    "fires per trace": "count",
    "traces with an unknown": "rate",
    "cost per trace": "dollars",
    "duration per trace": "seconds",
}
_HIGHER_IS_BETTER = ("pass^1", "proc-clean^1", "joint^1")


@dataclass(slots=True)
class Estimate:
    value: float | None
    interval: Interval | None


@dataclass(slots=True)
class Shift:
    """A change of level, beyond chance."""

    run: int  #: The position of the first run at the new level.
    before: float  #: The means since the previous shift, and until the next.
    after: float
    direction: Literal["better", "worse"]


@dataclass(slots=True)
class TimeSeries:
    name: str
    unit: Unit
    points: list[Estimate]
    shifts: list[Shift]


@dataclass(slots=True)
class Trend:
    version: int
    confidence: float
    runs: list[str]
    traces: list[int]
    figures: list[TimeSeries]
    causes: list[TimeSeries]  #: Shares of traces. Those that changed lead, and then the commonest.
    warnings: list[str]


@dataclass(slots=True)
class Measured:
    """All that a trend needs of a run, so that only one run need be in memory at a time."""

    traces: int
    domain: str | None
    contracts: frozenset[str]
    figures: dict[str, Moments]
    causes: dict[str, Moments]
    tasks: int


def measure(run: RunReport) -> Measured:
    """Each figure is a mean over tasks, since the trials of one task are alike."""
    tasks = by_task(run.results)
    counted = [fire for fire in run.fires if fire.counted]
    fires = Counter((fire.task, fire.trial) for fire in counted)
    rewarded = any(result.reward is not None for result in run.results)
    of_trace: list[Callable[[TraceResult], float | None]] = [
        lambda r: r.success if rewarded else None,
        lambda r: r.clean,
        lambda r: r.success and r.clean if rewarded else None,
        lambda r: fires[r.task, r.trial],
        lambda r: r.own_unknowns > 0,
        lambda r: r.cost,
        lambda r: r.duration,
    ]
    figures = {
        name: Moments.of(mean(map(value, trials)) for trials in tasks.values())
        for name, value in zip(_FIGURES, of_trace, strict=True)
    }
    hit: dict[str, Counter[str]] = defaultdict(Counter)
    for cause, task, _ in sorted({(cause_of(fire), fire.task, fire.trial) for fire in counted}):
        hit[cause][task] += 1
    causes = {
        cause: Moments.of(n / len(tasks[task]) for task, n in some.items())
        + Moments(len(tasks) - len(some))
        for cause, some in hit.items()
    }
    return Measured(run.traces, run.domain, frozenset(run.contracts), figures, causes, len(tasks))


def trend(names: Sequence[str], runs: Sequence[Measured]) -> Trend:
    """The runs are in order of time. If nothing changed, any shift has a chance of 5% or less."""
    contracts = {id for run in runs for id in run.contracts}

    def of_cause(name: str, run: Measured) -> Moments:
        was_judged = name in run.contracts or name not in contracts
        return run.causes.get(name, Moments(run.tasks if was_judged else 0))

    figures = {name: [run.figures[name] for run in runs] for name in _FIGURES}
    figures = {name: values for name, values in figures.items() if any(v.count for v in values)}
    seen = sorted({name for run in runs for name in run.causes})
    # Bonferroni's correction, for every series and every stretch of runs that could differ.
    level = (1 - CONFIDENCE) / max((len(figures) + len(seen)) * comb(len(runs), 2), 1)
    causes = [_series(name, "rate", [of_cause(name, run) for run in runs], level) for name in seen]
    causes.sort(key=lambda one: (not one.shifts, -sum(p.value or 0 for p in one.points)))
    return Trend(
        version=VERSION,
        confidence=CONFIDENCE,
        runs=[*names],
        traces=[run.traces for run in runs],
        figures=[_series(name, _FIGURES[name], values, level) for name, values in figures.items()],
        causes=causes,
        warnings=[*_warnings(names, runs)],
    )


def _series(name: str, unit: Unit, runs: Sequence[Moments], level: float) -> TimeSeries:
    starts = [0, *_starts(runs, unit, level), len(runs)]
    shifts = []
    for previous, start, following in zip(starts, starts[1:], starts[2:], strict=False):
        before, after = (
            sum(p, Moments()).mean for p in (runs[previous:start], runs[start:following])
        )
        is_better = (after > before) == (name in _HIGHER_IS_BETTER)
        shifts.append(Shift(start, before, after, "better" if is_better else "worse"))
    points = [Estimate(run.mean if run.count else None, mean_interval(run, unit)) for run in runs]
    return TimeSeries(name, unit, points, shifts)


def _starts(runs: Sequence[Moments], unit: Unit, level: float) -> list[int]:
    """Circular binary segmentation: cuts out the stretch that differs most, and recurs.

    A single cut would miss one bad night among many good ones.
    """
    known = [at for at, run in enumerate(runs) if run.count]
    sums = [*accumulate((runs[at] for at in known), initial=Moments())]
    whole = sums[-1]

    def explained(stretch: tuple[int, int]) -> float:
        """In proportion to the sum of squares that the stretch explains."""
        first, last = sums[stretch[0]], sums[stretch[1]]
        count = last.count - first.count
        excess = last.total - first.total - count * whole.mean
        return excess * excess / (count * (whole.count - count))

    if len(known) < 2:
        return []
    start, stop = max(combinations(range(1, len(sums)), 2), key=explained)
    inside = sum((runs[at] for at in known[start:stop]), Moments())
    outside = sum((runs[at] for at in known[stop:]), sums[start])
    ends = unpaired_interval(outside, inside, unit, 1 - level)
    if not ends or ends[0] <= 0 <= ends[1]:
        return []
    cuts = [0, known[start], *known[stop : stop + 1], len(runs)]
    within = (a + at for a, b in pairwise(cuts) for at in _starts(runs[a:b], unit, level))
    return sorted([*cuts[1:-1], *within])


def _warnings(names: Sequence[str], runs: Sequence[Measured]) -> Iterator[str]:
    if len(domains := sorted({run.domain for run in runs if run.domain})) > 1:
        yield f"the domains differ ({first_few(domains, 5)})."
    steps = zip(names[1:], runs, runs[1:], strict=False)
    if edited := [name for name, was, now in steps if was.contracts != now.contracts]:
        yield f"the set of contracts changes at {first_few(edited, 5)}, which can move the figures."
