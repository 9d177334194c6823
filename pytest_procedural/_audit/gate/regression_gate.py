"""The `regression` gate: what differs between a snapshot and traces that were generated afresh."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping

from pytest_procedural._audit.gate.snapshot import CountsForGate, Snapshot, TraceId
from pytest_procedural._audit.results.regression import (
    CLEAN,
    CLEAN_WITHOUT_MINOR,
    CRITICAL,
    JOINT,
    PASS,
    TOO_MUCH_MISSING,
    Measure,
    Sample,
    Undecided,
    are_paired,
    regressions,
)
from pytest_procedural._audit.results.report import Finding, Level
from pytest_procedural._base.text import plural
from pytest_procedural._engine.fire import Severity

#: Traffic rises and falls, so a smaller unpaired run fails only below this share of the snapshot.
_LEAST_TRAFFIC = 0.25


def regression_findings(
    old: Snapshot,
    new: Snapshot,
    compared: Mapping[str, Severity],
    counts: CountsForGate,
    *,
    level: float,
    max_missing: float,
) -> Iterator[Finding]:
    """The gate's findings. A run fails if it is worse beyond chance, or has too little evidence."""
    if old.scored and not new.scored:
        text = "the snapshot has rewards and this run has none, so joint^1 was not compared."
        severity: Level = "failure" if max_missing < 1 else "warning"
        yield Finding(level=severity, kind="sample", text=text)
    measures: list[Measure] = [*compared, CLEAN, CLEAN_WITHOUT_MINOR, CRITICAL]
    if old.scored and new.scored:
        measures += [JOINT, PASS]
    decided_before = [id for id in compared if old.decided[id]]
    measures += [Undecided(None), *map(Undecided, compared)]
    before, after = (_sample(snapshot, compared, counts) for snapshot in (old, new))
    if are_paired(before, after):
        yield from _missing_tasks(old, new, max_missing)
    elif (kept := len(after) / len(before)) < 1 - max_missing:
        text = f"this run has {plural(len(after), 'task')}, and the snapshot {len(before)}."
        severity = "failure" if kept < _LEAST_TRAFFIC else "warning"
        yield Finding(level=severity, kind="missing", text=f"{text} Is a part of it missing?")
    yield from regressions(before, after, measures, level, max_missing)
    if max_missing < 1 and decided_before and not any(new.decided[id] for id in compared):
        text = "nothing was checked: no contract of the snapshot passed or fired in this run."
        yield Finding(level="failure", kind="missing", text=text)
    for id in compared:
        was, now = old.contracts[id], new.contracts[id]
        if was.violated + was.passed and not now.violated + now.passed:
            text = f"{id} decided nothing in this run; it triggered in {was.triggered} before."
            yield Finding(level="warning", kind="changed", text=text, contract=id)


def _missing_tasks(old: Snapshot, new: Snapshot, max_missing: float) -> Iterator[Finding]:
    """A failure if more than `max_missing` of what the snapshot judged is missing from the run.

    A task counts by the share of its trials that were judged, so planning fewer trials is no loss.
    """
    before, after = _trials(old), _trials(new)
    kept = [after[task] for task in before if task in after]
    had = sum(judged / due for judged, due in before.values())
    missing = 1 - sum(judged / due for judged, due in kept) / had
    if round(missing, 9) > max_missing:
        unjudged = sum(due - judged for judged, due in kept)
        absent = len(before) - len(kept)
        lacking = [
            f"{absent} of its {plural(len(before), 'task')}" if absent else "",
            f"{plural(unjudged, 'trace')}, left out or never recorded" if unjudged else "",
        ]
        text = (
            f"{missing:.0%} of what the snapshot judged is missing: this run lacks "
            f"{', and '.join(filter(None, lacking))}. "
            f"{TOO_MUCH_MISSING.format(max_missing)}"
        )
        yield Finding(level="failure", kind="missing", text=text)


def _trials(snapshot: Snapshot) -> dict[str, tuple[int, int]]:
    """Per task, the trials that were judged, and those that were planned or tried."""
    judged = Counter(task for task, _ in snapshot.traces)
    tried = judged + Counter(task for task, _ in snapshot.left_out)
    return {task: (judged[task], max(tried[task], snapshot.planned_trials or 0)) for task in tried}


def _sample(snapshot: Snapshot, compared: Mapping[str, Severity], counts: CountsForGate) -> Sample:
    """A trace that was left out is in the sample only if it has a fire, and only for that."""
    violated: dict[TraceId, set[str]] = defaultdict(set)
    for id, trace in snapshot.counted(counts):
        if id in compared:
            violated[trace].add(id)
    undecided = [(Undecided(id), snapshot.decided[id]) for id in compared]
    with_unknown = {trace for id in compared for trace in snapshot.unknown[id]}
    found = {
        trace: _bad_for_fires(violated[trace], compared, idle=False)
        for trace in snapshot.left_out & violated.keys()
    }
    for trace, outcome in snapshot.traces.items():
        bad = found[trace] = _bad_for_fires(violated[trace], compared, idle=outcome.idle)
        if outcome.score != "pass":
            bad |= {PASS, JOINT}
        if trace in with_unknown:
            bad.add(Undecided(None))
        bad.update(measure for measure, decided in undecided if trace not in decided)
    sample: dict[str, list[frozenset[Measure]]] = defaultdict(list)
    for trace in sorted(found):
        sample[trace[0]].append(frozenset(found[trace]))
    return sample


def _bad_for_fires(
    violated: Collection[str], severities: Mapping[str, Severity], *, idle: bool
) -> set[Measure]:
    found = {severities[id] for id in violated}
    bad: set[Measure] = {*violated, CLEAN, JOINT} if violated or idle else set()
    if idle or found - {"minor"}:
        bad.add(CLEAN_WITHOUT_MINOR)
    if "critical" in found:
        bad.add(CRITICAL)
    return bad
