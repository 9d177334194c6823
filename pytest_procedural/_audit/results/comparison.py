"""Two runs side by side: each figure's difference with its interval, paired by task if it can."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import comb
from typing import Any, NamedTuple

from pytest_procedural._audit.results.figures import mean, pack_of, task_order
from pytest_procedural._audit.results.intervals import (
    CONFIDENCE,
    Moments,
    Unit,
    interval,
    unpaired_interval,
)
from pytest_procedural._audit.results.ranking import fire_rank, rank
from pytest_procedural._audit.results.regression import are_paired, list_tasks
from pytest_procedural._audit.results.report import RunReport, TraceResult
from pytest_procedural._base.text import plural
from pytest_procedural._engine.fire import Fire

VERSION = 1

#: A figure for each task, or None where the task does not record it.
_Values = Sequence[float | None]


@dataclass(slots=True)
class Figure:
    name: str
    unit: Unit
    a: float | None
    b: float | None
    difference: float | None = None  #: B less A.
    interval: tuple[float, float] | None = None
    tasks: int = 0  #: The tasks on which both runs record the figure.


@dataclass(slots=True)
class Side:
    name: str
    domain: str | None
    model: str | None
    traces: int  #: The run's traces on the shared tasks.
    unpaired: list[str]


@dataclass(slots=True)
class Comparison:
    version: int
    confidence: float
    a: Side
    b: Side
    paired: bool  #: If false, the runs have other tasks, and each side has all of its own.
    tasks: int
    figures: list[Figure]
    contracts: list[Figure]  #: Shares of traces violated, where they differ; the worst first.
    warnings: list[str]
    came: list[Fire]  #: The fires of B that A lacks, worst first.
    went: list[Fire]  #: The fires of A that B lacks, worst first.
    lost: list[Fire]  #: The fires of A whose contract is unknown in B, which are not among `went`.


class FireChanges(NamedTuple):
    came: list[Fire]
    went: list[Fire]
    lost: list[Fire]


class _ByTask:
    """A run's figures for one task at a time. A figure that the run lacks is None."""

    def __init__(self, run: RunReport) -> None:
        self.report = run
        self.rewarded = any(result.reward is not None for result in run.results)
        self.fires = Counter(fire.task for fire in run.fires if fire.counted)
        self.minor = {fire.contract for fire in run.fires if fire.severity == "minor"}
        self.tasks: dict[str, list[TraceResult]] = defaultdict(list)
        for result in run.results:
            self.tasks[result.task].append(result)
        #: By task, the contracts whose fires may only have turned unknown. They give no figure.
        self.lost: dict[str, set[str]] = {}
        self.drafts = [draft for result in run.results for draft in result.blocked]
        # Unless every draft records a field, only traces without a draft would count towards it.
        self.known = {
            field: all(getattr(draft, field) is not None for draft in self.drafts)
            for field in ("cost", "seconds")
        }

    def all_of(
        self, task: str, k: int, *, success: bool, clean: bool, minor: bool = True
    ) -> float | None:
        """The chance that k of the task's trials all have the success and cleanness asked for."""
        if (success and not self.rewarded) or (clean and task in self.lost):
            return None
        trials = self.tasks[task]
        ignored = set() if minor else self.minor
        good = sum(
            (r.success or not success) and (not clean or (not r.idle and ignored >= {*r.counted}))
            for r in trials
        )
        return comb(good, k) / comb(len(trials), k)

    def tax(self, task: str, k: int) -> float | None:
        passes, joint = (self.all_of(task, k, success=True, clean=clean) for clean in (False, True))
        return None if passes is None or joint is None else passes - joint

    def violated(self, task: str, contract: str) -> float | None:
        if contract not in self.report.contracts or contract in self.lost.get(task, ()):
            return None
        judged = [result for result in self.tasks[task] if pack_of(contract) in result.packs]
        return mean(contract in result.counted for result in judged)

    def fires_per_trace(self, task: str) -> float | None:
        return None if task in self.lost else self.fires[task] / len(self.tasks[task])

    def per_trace(self, task: str, of: Callable[[TraceResult], float | None]) -> float | None:
        return mean(map(of, self.tasks[task]))

    def spent_on_drafts(self, task: str, field: str) -> float | None:
        if not self.known[field]:
            return None
        return self.per_trace(task, lambda r: sum(getattr(draft, field) for draft in r.blocked))


def compare(first: RunReport, second: RunReport, *, same_traces: bool = False) -> Comparison:
    """Compares two runs. If they are paired, each figure is over the tasks that both hold."""
    a, b = _ByTask(first), _ByTask(second)
    shared = sorted(a.tasks.keys() & b.tasks.keys(), key=task_order)
    paired = are_paired(a.tasks, b.tasks)
    own = {run: shared if paired else sorted(run.tasks.keys() - shared) for run in (a, b)}
    shared = shared if paired else []
    b.lost = {
        task: ids for task in shared if (ids := _turned_unknown(a.tasks[task], b.tasks[task]))
    }

    def figure(name: str, unit: Unit, of_task: Callable[..., float | None], **how: Any) -> Figure:
        was, now = ([of_task(run, task, **how) for task in own[run]] for run in (a, b))
        return (_paired if paired else _unpaired)(name, unit, was, now)

    fewest = min((len(run.tasks[task]) for run in (a, b) for task in own[run]), default=1)
    most_k = max(min(fewest, first.planned_trials or fewest, second.planned_trials or fewest), 1)
    figures, beside = [], []
    for k in range(1, most_k + 1):
        figures += [
            figure(f"pass^{k}", "rate", _ByTask.all_of, k=k, success=True, clean=False),
            figure(f"proc-clean^{k}", "rate", _ByTask.all_of, k=k, success=False, clean=True),
            figure(f"joint^{k}", "rate", _ByTask.all_of, k=k, success=True, clean=True),
            figure(f"tax^{k}", "rate", _ByTask.tax, k=k),
        ]
    for name, success in (("proc-clean^1", False), ("joint^1", True)):
        whole = next(one for one in figures if one.name == name)
        how = {"k": 1, "success": success, "clean": True, "minor": False}
        part = figure(f"{name} without minor", "rate", _ByTask.all_of, **how)
        if (part.a, part.b) != (whole.a, whole.b):
            beside.append(part)
    figures += [
        figure("fires per trace", "count", _ByTask.fires_per_trace),
        figure("unknowns per trace", "count", _ByTask.per_trace, of=lambda r: r.own_unknowns),
        figure("cost per trace", "dollars", _ByTask.per_trace, of=lambda r: r.cost),
        figure("duration per trace", "seconds", _ByTask.per_trace, of=lambda r: r.duration),
    ]
    if a.drafts or b.drafts:
        figures += [
            figure("blocked per trace", "count", _ByTask.per_trace, of=lambda r: len(r.blocked)),
            figure("blocked cost per trace", "dollars", _ByTask.spent_on_drafts, field="cost"),
            figure("blocked time per trace", "seconds", _ByTask.spent_on_drafts, field="seconds"),
        ]
    fired = {id for run in (first, second) for result in run.results for id in result.violated}
    rates = [figure(id, "rate", _ByTask.violated, contract=id) for id in sorted(fired)]
    differing = [rate for rate in rates if rate.difference != 0 and (rate.a or rate.b)]
    ranks = {fire.contract: rank(fire) for run in (first, second) for fire in run.fires}
    came, went, lost = fire_changes(first, second, same_traces=same_traces)
    return Comparison(
        version=VERSION,
        confidence=CONFIDENCE,
        a=_side(a, own[a]),
        b=_side(b, own[b]),
        paired=paired,
        tasks=len(shared),
        figures=[*figures, *beside],
        contracts=sorted(differing, key=lambda r: (ranks[r.name], -abs(r.difference or 0))),
        warnings=[*_warnings(a, b, own)],
        came=came,
        went=went,
        lost=lost,
    )


def _turned_unknown(before: Sequence[TraceResult], after: Sequence[TraceResult]) -> set[str]:
    """The contracts that fire less often in a task, while they are unknown there more often."""

    def rise(id: str, verdict: str) -> float:
        was, now = (mean(id in getattr(r, verdict) for r in side) or 0 for side in (before, after))
        return now - was

    unknown = {id for result in after for id in result.unknown}
    return {id for id in unknown if rise(id, "counted") < 0 < rise(id, "unknown")}


def fire_changes(first: RunReport, second: RunReport, *, same_traces: bool) -> FireChanges:
    """The fires that only the second run has, and only the first, in the traces that both hold.

    If both runs are the `same_traces`, fires are matched by place and not by id, since an edit to a
    contract's `per` changes the ids.
    """
    runs = first, second
    shared = set.intersection(*({(r.task, r.trial) for r in run.results} for run in runs))
    by_id = not same_traces and all(fire.id for run in runs for fire in run.fires)

    def key(fire: Fire) -> object:
        return fire.contract, fire.task, fire.trial, fire.id if by_id else (fire.message, fire.call)

    def only_in(run: RunReport, other: RunReport) -> Iterator[Fire]:
        spare = Counter(map(key, other.fires))
        for fire in run.fires:
            spare[key(fire)] -= 1
            if spare[key(fire)] < 0 and fire.counted and (fire.task, fire.trial) in shared:
                yield fire

    came, gone = (sorted(only_in(*pair), key=fire_rank) for pair in (runs[::-1], runs))
    unknown = {(id, r.task, r.trial) for r in second.results for id in r.unknown}
    changes = FireChanges(came, went=[], lost=[])
    for fire in gone:
        is_lost = (fire.contract, fire.task, fire.trial) in unknown
        (changes.lost if is_lost else changes.went).append(fire)
    return changes


def _side(run: _ByTask, shared: Sequence[str]) -> Side:
    report = run.report
    unpaired = sorted(run.tasks.keys() - shared, key=task_order)
    traces = sum(len(run.tasks[task]) for task in shared)
    return Side(report.name, report.domain, report.model, traces=traces, unpaired=unpaired)


def _warnings(a: _ByTask, b: _ByTask, own: Mapping[_ByTask, Sequence[str]]) -> Iterator[str]:
    first, second = a.report, b.report
    if first.domain and second.domain and first.domain != second.domain:
        domains = f"{first.domain}, {second.domain}"
        yield f"the domains differ ({domains}), so tasks with one id may not be the same task."
    elif first.solo != second.solo or first.policies != second.policies:
        yield f"the runs differ in {'mode' if first.solo != second.solo else 'policy text'}."
    if lone := first.contracts.keys() ^ second.contracts.keys():
        yield (
            f"{plural(len(lone), 'contract')} judged only one of the runs, which alone can move "
            "proc-clean^k, joint^k, the tax and the fires."
        )
    if b.lost:
        yield (
            f"fires of A turned unknown in {plural(len(b.lost), 'task')} of B, which is no "
            f"improvement. The figures about fires leave out: {list_tasks(b.lost)}."
        )
    passed = {(id, r.task, r.trial) for r in first.results for id in r.passed}
    if count := sum((id, r.task, r.trial) in passed for r in second.results for id in r.unknown):
        yield f"{plural(count, 'verdict')} lost: passed in A, and unknown in B."
    for label, run in (("A", a), ("B", b)):
        results = [result for task in own[run] for result in run.tasks[task]]
        if run.rewarded and (count := sum(result.reward is None for result in results)):
            yield f"{label} has {plural(count, 'trace')} without a reward, counted as failed."
        if count := sum(bool(result.unknown) for result in results):
            yield f"{label} has {plural(count, 'trace')} with an unknown verdict, which is no fire."


def _paired(name: str, unit: Unit, before: _Values, after: _Values) -> Figure:
    pairs = [*zip(before, after, strict=True)]
    both = [(a, b) for a, b in pairs if a is not None and b is not None]
    was, now = (mean(pair[side] for pair in both or pairs) for side in (0, 1))
    figure = Figure(name, unit, a=_rounded(was), b=_rounded(now), tasks=len(both))
    differences = [b - a for a, b in both]
    figure.difference, figure.interval = _rounded(mean(differences)), interval(differences, unit)
    return figure


def _unpaired(name: str, unit: Unit, before: _Values, after: _Values) -> Figure:
    was, now = Moments.of(before), Moments.of(after)
    figure = Figure(name, unit, a=_rounded(mean(before)), b=_rounded(mean(after)))
    if was.count and now.count:
        figure.difference = _rounded(now.mean - was.mean)
        figure.interval = unpaired_interval(was, now, unit)
    return figure


def _rounded(value: float | None) -> float | None:
    """Drops the noise of floating point, so that equal figures differ by exactly 0."""
    return None if value is None else round(value, 10) + 0.0
