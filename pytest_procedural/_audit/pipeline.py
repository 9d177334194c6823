"""Judges and gates all traces once. pytest and the command only report what this module found."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import msgspec

from pytest_procedural._audit.excerpts import Excerpt, excerpt
from pytest_procedural._audit.gate.excuses import regrade
from pytest_procedural._audit.gate.gate import Assessment, Gate
from pytest_procedural._audit.gate.policy import FireKey, names_run
from pytest_procedural._audit.gate.redefinitions import has_newer_doubts
from pytest_procedural._audit.gate.snapshot_store import SnapshotStore, absolute
from pytest_procedural._audit.judging.config import JudgingConfig, release
from pytest_procedural._audit.judging.runs import Audit, audit
from pytest_procedural._audit.project import Project
from pytest_procedural._audit.results.report import Report, RunReport, TraceResult, origin_of_trace
from pytest_procedural._audit.results.sharding import ShardAssignment, shard
from pytest_procedural._base.errors import InputError
from pytest_procedural._base.progress import reading_progress
from pytest_procedural._base.text import printable
from pytest_procedural._engine.fire import Fire
from pytest_procedural._engine.packs.digests import contract_digest, pack_digest
from pytest_procedural._engine.packs.selection import Selection
from pytest_procedural._traces.model import Trace
from pytest_procedural._traces.readers.runs import read_runs


class Note(NamedTuple):
    """What is kept of a trace beside its result, since the trace itself is not."""

    excerpt: Excerpt
    in_doubt: bool  #: As `has_newer_doubts` says.


@dataclass
class GatedReport:
    """Plain data, which the controller hands to xdist's workers."""

    report: Report
    assessments: dict[str, Assessment]
    notes: dict[tuple[str, str, int], Note]  #: By run, task and trial before grouping.

    def excerpt(self, run: RunReport, result: TraceResult) -> Excerpt:
        note = self.notes.get(origin_of_trace(run, result))
        return note.excerpt if note else []


def examine(
    project: Project,
    traces: Sequence[Path],
    *,
    only: Collection[str] | None = None,
    quoted: bool = False,
) -> GatedReport:
    """Reads, judges and gates the traces. `only` names the runs that are wanted, if not all are.

    `quoted` keeps the messages around each fire, for a failure to show. Without it, fires are
    worded only for a report file, or to get their ids.
    """
    gate, group_by, assignment = project.gate, project.group_by, project.assignment()
    needs_ids = gate.folder.exists() or any(waiver.fire for waiver in gate.policy.waivers)
    config = JudgingConfig(
        project.selection,
        project.judge,
        explain=quoted or needs_ids or any(project.report_paths),
        take_note=partial(_note, quoted=quoted) if quoted or needs_ids else None,
    )
    found = judge_traces(project, traces, config, assignment, only=only)
    report, errors = found.report, found.errors
    report.severity = gate.policy.least
    regrade(gate.policy, report.contracts, (fire for run in report.runs for fire in run.fires))
    paths = found.sources
    store = SnapshotStore(gate.folder, paths, group_by)
    for name, pattern in project.baselines:
        try:
            store.lend(name, [run for run in paths if names_run(pattern, run)])
        except InputError as error:
            (report.errors if gate.enforced else report.warnings).append(str(error))
    assessments, idle_waivers = {}, {}
    for position, run in enumerate(report.runs):
        whole = not (errors if group_by else _has_error(paths[run.name][0], errors))
        noted = ((r, found.notes.get(origin_of_trace(run, r))) for r in run.results)
        doubted = {id for result, note in noted if note and note.in_doubt for id in result.unknown}
        report.runs[position], assessments[run.name] = gate.assess(
            run, report.contracts, store, whole=whole, in_doubt=doubted
        )
    if only is None and gate.enforced:
        lost = store.lost(traces) if gate.kind != "off" else {}
        if not errors:
            stale = [path for path in store.spare() if gate.compares and path not in lost]
            report.warnings += _unused(project, report, stale)
            idle_waivers = dict(_idle_waivers(gate, report))
        report.errors += [
            str(_lost_run(project, snapshot, place))
            for snapshot, place in lost.items()
            if not _has_error(place, errors)  # The run's read error says more than this one.
        ]
    if not (assignment and any(assignment.divides(run.name) for run in report.runs)):
        report.warnings += idle_waivers.values()  # Else only `merge` can tell.
        idle_waivers = {}
    if assignment:
        report = shard(report, assignment, contracts=_meaning(project), idle_waivers=idle_waivers)
    return GatedReport(report, assessments, found.notes)


def judge_traces(
    project: Project,
    traces: Sequence[Path],
    config: JudgingConfig,
    assignment: ShardAssignment | None,
    *,
    only: Collection[str] | None = None,
) -> Audit:
    """Reads and judges the traces on the project's workers."""
    group_by = project.group_by
    if assignment and not group_by:  # In a group, the given order numbers the trials.
        # Tasks are dealt as they are read, so the order must not depend on where the paths lie.
        traces = sorted(traces, key=lambda path: path.parts[::-1])
    with project.workers() as workers, reading_progress() as progress:
        read = read_runs(
            traces,
            readers=project.readers,
            only=None if group_by else only,
            progress=progress,
            unique=not group_by,
            workers=workers,
        )
        return audit(read, config, group_by=group_by, workers=workers, assignment=assignment)


def _note(
    selection: Selection, trace: Trace, result: TraceResult, fires: list[Fire], *, quoted: bool
) -> Note | None:
    in_doubt = bool(result.unknown) and has_newer_doubts(trace, result, selection)
    lines = excerpt(trace, fires, selection.packs, result.overruled) if fires and quoted else []
    return Note(lines, in_doubt) if lines or in_doubt else None


def _meaning(project: Project) -> str:
    """A digest of all but the traces and snapshots that decides a verdict or a ruling."""
    own = [pack for pack in project.selection.packs if not pack.builtin]
    digests = [(p.name, pack_digest(p), [contract_digest(p, c) for c in p.contracts]) for p in own]
    policy = msgspec.to_builtins(project.policy, order="deterministic")
    settings = policy, project.gate.kind, project.get("procedural_judge") or None
    meaning = release(), sorted(map(ascii, digests)), settings
    return sha256(ascii(meaning).encode()).hexdigest()[:32]


def _has_error(place: Path, errors: Sequence[InputError]) -> bool:
    return any(e.path and absolute(e.path).is_relative_to(absolute(place)) for e in errors)


def _lost_run(project: Project, snapshot: Path, place: Path) -> InputError:
    return InputError(
        snapshot,
        f"its run is gone: it was found at {project.shown(place)}, and is not among the runs that "
        "were read. Restore the run, or delete this snapshot if the run was removed on purpose.",
    )


def _unused(project: Project, report: Report, stale: Sequence[Path]) -> Iterator[str]:
    """A warning for each snapshot, floor and baseline that applies to nothing."""
    gate, names = project.gate, [run.name for run in report.runs]
    for path in stale:
        name = path.relative_to(gate.folder.parent).as_posix()
        yield printable(f"{name} is stale: no run here has its name. Delete it if its run is gone.")
    for floor in gate.policy.floors:
        if not any(names_run(floor.run, name) for name in names):
            yield printable(f"the floor for run={floor.run} matches no run.")
    for _, pattern in project.baselines:
        if not any(names_run(pattern, name) for name in names):
            yield printable(f"the baseline for run={pattern} matches no run.")


def _idle_waivers(gate: Gate, report: Report) -> Iterator[tuple[int, str]]:
    """The position of each waiver that covers no fire, with a warning."""
    for position, waiver in enumerate(gate.policy.waivers):
        fires = ((FireKey.of(fire), run.name) for run in report.runs for fire in run.fires)
        if not any(waiver.covers(*fire) for fire in fires):
            state = "has expired and covers" if waiver.expired(gate.today) else "covers"
            yield position, printable(f'the waiver "{waiver.reason}" {state} no fire.')
