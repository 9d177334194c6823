"""The `snapshot` gate: what differs between a snapshot and the same traces as they are now."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator

from pytest_procedural._audit.gate.policy import UNKNOWN, FireKey
from pytest_procedural._audit.gate.snapshot import CountsForGate, Snapshot, TraceId
from pytest_procedural._audit.results.figures import task_order
from pytest_procedural._audit.results.findings import listing
from pytest_procedural._audit.results.regression import list_tasks
from pytest_procedural._audit.results.report import Finding
from pytest_procedural._base.text import plural

UPDATE = "Run with --snapshot-update to accept this."


def fires_gone(
    old: Snapshot,
    new: Snapshot,
    compared: Collection[str],
    counts: CountsForGate,
    may_be_looser: Callable[[str], bool],
) -> Iterator[Finding]:
    """A failure for each contract that fires less than the snapshot says.

    Even an improvement fails, until an update records it. A fire that an edit or an `unknown` took
    away is not called an improvement.
    """
    gone: dict[str, list[TraceId]] = defaultdict(list)
    now = new.counted(counts)
    for (id, trace), before in old.counted(counts).items():
        if id in compared and trace in new.traces and now[id, trace] < before:
            gone[id].append(trace)
    for id, traces in gone.items():
        unknown = [trace for trace in traces if trace in new.unknown[id]]
        if may_be_looser(id):
            text = f"{id} fires less in {listing(traces)}, after an edit to its definition."
            yield Finding(level="failure", kind="edited", text=f"{text} {UPDATE}", contract=id)
        elif unknown:
            text = f"{id} fired in {listing(unknown)}, and is unknown there now. {UPDATE}"
            yield Finding(level="failure", kind="missing", text=text, contract=id)
        else:
            text = f"{id} improved: it fires less in {listing(traces)}. {UPDATE}"
            yield Finding(level="failure", kind="improved", text=text, contract=id)


def recorded_changes(
    old: Snapshot,
    new: Snapshot,
    compared: Collection[str],
    may_be_unknown: Callable[[FireKey], bool],
) -> Iterator[Finding]:
    """The changes in recorded traces, apart from their fires. Checking less than before fails.

    An unknown that the team allows is no loss.
    """
    if gone := [trace for trace in old.traces if trace not in new.traces]:
        text = f"{plural(len(gone), 'trace')} of the snapshot missing: {listing(gone)}. {UPDATE}"
        yield Finding(level="failure", kind="changed", text=text)
        return
    if added := [trace for trace in new.traces if trace not in old.traces]:
        text = f"{plural(len(added), 'trace')} not in the snapshot yet: {listing(added)}."
        yield Finding(level="warning", kind="changed", text=text)
    if rescored := [trace for trace in old.traces if _score(old, trace) != _score(new, trace)]:
        text = f"the outcome of {listing(rescored)} is not the one in the snapshot."
        yield Finding(level="warning", kind="changed", text=text)
    for id in compared:
        was, now = old.contracts[id], new.contracts[id]
        allowed = {t for t in new.unknown[id] if may_be_unknown(FireKey(id, *t, UNKNOWN))}
        decided = new.decided[id] | allowed
        tasks = sorted(_per_task(old.decided[id]) - _per_task(decided), key=task_order)
        if now.triggered < was.triggered:
            verb = "triggers less" if now.triggered else "stopped triggering"
            text = f"{id} {verb}: in {plural(now.triggered, 'trace')}, down from {was.triggered}."
        elif len(decided) < was.violated + was.passed:
            text = f"{id} is unknown in {plural(now.unknown, 'trace')}, up from {was.unknown}."
        elif tasks:
            # The counts hide this where other traces make up for it.
            text = f"{id} decides less in {plural(len(tasks), 'task')}: {list_tasks(tasks)}."
        else:
            continue
        yield Finding(
            level="failure", kind="changed", text=f"{text} {UPDATE}", contract=id, tasks=tasks
        )


def _per_task(traces: Iterable[TraceId]) -> Counter[str]:
    return Counter(task for task, _ in traces)


def _score(snapshot: Snapshot, trace: TraceId) -> tuple[str, bool]:
    return snapshot.traces[trace].score, snapshot.traces[trace].idle
