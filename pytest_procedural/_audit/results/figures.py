"""The reliability figures of a run, from its traces' results alone."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from math import fsum
from typing import Any

from pytest_procedural._audit.results.ranking import rank
from pytest_procedural._audit.results.report import (
    ContractCounts,
    ContractInfo,
    Counterfactual,
    Headline,
    Imported,
    PerK,
    RunReport,
    Share,
    TraceResult,
)

FIGURES = ("pass", "proc-clean", "joint")
#: The results of each task's trials.
Tasks = Mapping[str, Sequence[TraceResult]]
#: Per task, the trials that are good for a figure, and all trials.
GoodTrials = dict[str, tuple[int, int]]
#: Whether a trace has a fire of the kind that a figure looks at.
FiredTest = Callable[[TraceResult], bool]


@lru_cache(maxsize=1024)
def task_order(task: str) -> tuple[int, int, str]:
    """A sort key that puts task 9 before task 10, and numbered tasks before named ones."""
    return (0, int(task), task) if re.fullmatch(r"[0-9]{1,18}", task) else (1, 0, task)


def pack_of(contract: str) -> str:
    return contract.partition(".")[0]


def headline_ks(run: RunReport) -> list[int]:
    """The values of k that a summary shows: 1 and the largest."""
    return sorted({1, max(run.clean_k, default=1)})


def with_figures(run: RunReport, info: Mapping[str, ContractInfo]) -> RunReport:
    """The run with its records in order and every figure computed from them.

    The keys of `run.contracts` say which contracts judged the run.
    """

    def order(record: Any) -> tuple[Any, int]:
        return task_order(record.task), record.trial

    results = sorted(run.results, key=order)
    fires = Counter((fire.task, fire.trial) for fire in run.fires if fire.counted)
    rewarded = any(result.reward is not None for result in results)
    successes = [fires[r.task, r.trial] for r in results if r.success]
    failures = [fires[r.task, r.trial] for r in results if not r.success]
    tasks = by_task(results)
    ks = k_values(tasks, run.planned_trials)
    shown = _headline(tasks, ks, has_counted_fire)

    def beside(fired: FiredTest) -> Headline | None:
        """The figures if `fired` said which fires count, or None if they would be the same."""
        if all(fired(result) == has_counted_fire(result) for result in results):
            return None
        return other if (other := _headline(tasks, ks, fired)) != shown else None

    return run.model_copy(
        update={
            "traces": len(results),
            "tasks": len(tasks),
            "excluded": len(run.left_out),
            "cut_off": sum(r.cut_off for r in results),
            "with_unknown": sum(bool(r.unknown) for r in results),
            "idle": sum(r.idle for r in results),
            "blocked": sum(len(r.blocked) for r in results),
            **dict(shown),
            "without_minor": beside(above_minor(info)),
            "with_all": beside(lambda result: bool(result.violated)),
            "recall": _fired(failures) if rewarded else None,
            "auc": _auc(failures, successes),
            "cost": mean(r.cost for r in results),
            "duration": mean(r.duration for r in results),
            "categories": _categories(run, info),
            "contracts": _contracts(run),
            "counterfactual": _counterfactual(run, info, rewarded=rewarded),
            "imported": _imported(run),
            "left_out": sorted(run.left_out, key=order),
            "results": results,
            "fires": sorted(run.fires, key=order),
        }
    )


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fsum(value / len(known) for value in known) if known else None


def has_counted_fire(result: TraceResult) -> bool:
    return len(result.violated) > len(result.excused)


def above_minor(info: Mapping[str, ContractInfo]) -> FiredTest:
    return lambda result: any(info[id].severity != "minor" for id in result.counted)


def by_task(results: Iterable[TraceResult]) -> Tasks:
    tasks: dict[str, list[TraceResult]] = defaultdict(list)
    for result in results:
        tasks[result.task].append(result)
    return tasks


def k_values(tasks: Tasks, planned_trials: int | None) -> range:
    fewest = min(map(len, tasks.values()), default=1)
    return range(1, max(min(fewest, planned_trials or fewest), 1) + 1)


def good_trials(tasks: Tasks, figure: str, fired: FiredTest) -> GoodTrials:
    """Each task's good and total trials for a figure. Empty if that needs rewards and has none."""
    succeeds, is_clean = figure != "proc-clean", figure != "pass"
    if succeeds and all(r.reward is None for trials in tasks.values() for r in trials):
        return {}

    def good(result: TraceResult) -> bool:
        unclean = is_clean and (result.idle or fired(result))
        return not unclean and (result.success or not succeeds)

    return {task: (sum(map(good, trials)), len(trials)) for task, trials in tasks.items()}


def all_of_k(tasks: Iterable[tuple[int, int]], k: int) -> Fraction | None:
    """The chance that k trials of a task are all good, from each task's good and all trials."""
    return _up_to_k(tasks, k)[k]


def _up_to_k(tasks: Iterable[tuple[int, int]], largest: int) -> dict[int, Fraction | None]:
    """`all_of_k` for each k. Each chance comes from the last, since binomials grow huge."""
    tally = Counter(tasks)
    count = tally.total()
    shares = {pair: Fraction(times, count) for pair, times in tally.items()}
    chances: dict[int, Fraction | None] = {}
    for drawn in range(largest):
        shares = {(c, n): p * Fraction(c - drawn, n - drawn) for (c, n), p in shares.items()}
        chances[drawn + 1] = sum(shares.values(), Fraction()) if tally else None
    return chances


def _headline(tasks: Tasks, ks: range, fired: FiredTest) -> Headline:
    good = [good_trials(tasks, figure, fired) for figure in FIGURES]
    passes, clean, joint = (_up_to_k(trials.values(), ks[-1]) for trials in good)
    successes = [fired(r) for trials in tasks.values() for r in trials if r.success]
    return Headline(
        pass_k=_floats(passes),
        clean_k=_floats(clean),
        joint_k=_floats(joint),
        tax_k=_floats({k: None if p is None else p - (joint[k] or 0) for k, p in passes.items()}),
        blind_spot=None if passes[1] is None else _fired(successes),
    )


def _floats(figures: Mapping[int, Fraction | None]) -> PerK:
    return {k: None if value is None else float(value) for k, value in figures.items()}


def _fired(fire_counts: Sequence[int]) -> Share:
    return Share(count=sum(map(bool, fire_counts)), of=len(fire_counts))


def _auc(failures: Sequence[int], successes: Sequence[int]) -> float | None:
    """The chance that a failed trace has more fires than a successful one. A tie counts half."""
    if not failures or not successes:
        return None
    ranked = sorted(successes)
    twice = sum(bisect_left(ranked, score) + bisect_right(ranked, score) for score in failures)
    return twice / (2 * len(failures) * len(successes))


def _categories(run: RunReport, info: Mapping[str, ContractInfo]) -> dict[str, float | None]:
    fired = Counter(c for r in run.results for c in {info[id].category for id in r.counted})
    names = sorted({info[id].category for id in run.contracts})
    return {name: fired[name] / len(run.results) if run.results else None for name in names}


def _contracts(run: RunReport) -> dict[str, ContractCounts]:
    violated, unknown, passed, packs = (
        Counter([name for result in run.results for name in getattr(result, key)])
        for key in ("violated", "unknown", "passed", "packs")
    )
    fires = Counter(fire.contract for fire in run.fires)
    waived = Counter(fire.contract for fire in run.fires if fire.state == "waived")
    wrong = Counter(fire.contract for fire in run.fires if fire.wrong)
    return {
        id: ContractCounts(
            violated=violated[id],
            unknown=unknown[id],
            passed=passed[id],
            not_triggered=packs[pack_of(id)] - violated[id] - unknown[id] - passed[id],
            fires=fires[id],
            waived=waived[id],
            wrong=wrong[id],
        )
        for id in sorted(run.contracts)
    }


def most_first(names: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(names).items(), key=lambda entry: (-entry[1], entry[0])))


def _counterfactual(
    run: RunReport, info: Mapping[str, ContractInfo], *, rewarded: bool
) -> Counterfactual:
    stops = [result.stop for result in run.results if result.stop]
    successes = [int(result.stop is not None) for result in run.results if result.success]
    blockable = [fire for fire in run.fires if fire.blockable]
    calls = {(f.task, f.trial, f.message, f.call): f.tool for f in blockable if f.tool}
    contracts = most_first(fire.contract for fire in blockable)
    return Counterfactual(
        stopped=len(stops),
        calls_after=sum(stop.calls_after for stop in stops),
        writes_after=sum(stop.writes_after for stop in stops),
        interrupted=_fired(successes) if rewarded else None,
        tools=most_first(calls.values()),
        contracts={id: contracts[id] for id in sorted(contracts, key=lambda id: rank(info[id]))},
    )


def _imported(run: RunReport) -> Imported | None:
    scored = [result.imported for result in run.results if result.imported]
    everything = scored + [trace.imported for trace in run.left_out if trace.imported]
    if not everything:
        return None
    names = sorted({k for one in scored for k, v in one.items() if isinstance(v, bool)})
    return Imported(
        rates={name: _fired([int(one[name]) for one in scored if name in one]) for name in names},
        labels=most_first(v for one in everything for v in one.values() if isinstance(v, str)),
    )
