"""Judges and gates all traces once. pytest and the command only report what this module found."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import msgspec

from pytest_procedural._audit.excerpts import Excerpt
from pytest_procedural._audit.gate.gate import Assessment, Gate
from pytest_procedural._audit.gate.policy import UNKNOWN, FireKey, names_run
from pytest_procedural._audit.gate.ruling import with_severities
from pytest_procedural._audit.gate.snapshot_store import SnapshotStore, absolute
from pytest_procedural._audit.judging.config import JudgingConfig
from pytest_procedural._audit.judging.runs import Audit, audit
from pytest_procedural._audit.project import Project
from pytest_procedural._audit.results.report import (
    LeftOut,
    Report,
    RunReport,
    TraceResult,
    every_fire,
    origin_of_trace,
)
from pytest_procedural._audit.results.sharding import ShardAssignment, owned_runs, shard
from pytest_procedural._base.errors import InputError
from pytest_procedural._base.installed import release
from pytest_procedural._base.progress import reading_progress
from pytest_procedural._base.text import printable
from pytest_procedural._engine.packs.digests import contract_digest, pack_digest
from pytest_procedural._traces.readers.runs import read_runs


@dataclass
class GatedReport:
    """The report, the gate's result for each run, and excerpts for failure messages.

    It is plain data, which the controller hands to xdist's workers.
    """

    report: Report
    assessments: dict[str, Assessment]
    excerpts: dict[tuple[str, str, int], Excerpt]  #: By run, task and trial before grouping.

    def excerpt(self, run: RunReport, result: TraceResult | LeftOut) -> Excerpt:
        return self.excerpts.get(origin_of_trace(run, result), [])


def judge_and_gate(
    project: Project,
    traces: Sequence[Path],
    *,
    only: Collection[str] | None = None,
    excerpts: bool = False,
) -> GatedReport:
    """Reads, judges and gates the traces. `only` names the runs that are wanted, if not all are."""
    gate, assignment = project.gate, project.shard_assignment()
    config = JudgingConfig(project.selection, project.judge, excerpts)
    judged = _judge(project, traces, config, assignment, only=only)
    gated, store = apply_gate(project, judged, assignment)
    report, idle_waivers = gated.report, {}
    if only is None:
        lost = store.lost(traces) if gate.kind != "off" else {}
        if not judged.errors:
            stale = [path for path in store.unused() if gate.compares and path not in lost]
            report.warnings += _unused(project, report, stale)
            idle_waivers = dict(_idle_waivers(gate, report))
        report.errors += [
            str(_lost_run(project, snapshot, place))
            for snapshot, place in lost.items()
            if not _has_error(place, judged.errors)  # The run's read error says more than this.
        ]
    if not (assignment and any(assignment.divides(run.name) for run in report.runs)):
        report.warnings += idle_waivers.values()  # Else only `merge` can tell.
        idle_waivers = {}
    if assignment:
        gated.report = shard(
            report,
            assignment,
            contracts=_meaning(project),
            idle_waivers=idle_waivers,
            max_missing=gate.max_missing,
        )
        owned = owned_runs(gated.report)
        for run in gated.report.runs:  # A shard passes if its own items do.
            assert run.gate
            run.gate.passed = gated.assessments[run.name].passes(
                assignment.mine(run.name), with_run_items=run.name in owned
            )
    return gated


def apply_gate(
    project: Project, judged: Audit, assignment: ShardAssignment | None = None
) -> tuple[GatedReport, SnapshotStore]:
    """Gates the runs that were judged, and says nothing of any other."""
    gate, sources = project.gate, judged.sources
    report = with_severities(judged.report, gate.policy)
    store = SnapshotStore(gate.folder, sources, project.group_by)
    for name, pattern in project.baselines:
        try:
            store.use_as_baseline(name, [run for run in sources if names_run(pattern, run)])
        except InputError as error:
            report.errors.append(str(error))
    assessments = {}
    for position, run in enumerate(report.runs):
        unread = (
            judged.errors if project.group_by else _has_error(sources[run.name][0], judged.errors)
        )
        report.runs[position], assessments[run.name] = gate.assess(
            run,
            report.contracts,
            store,
            whole=not unread,
            divided=bool(assignment and assignment.divides(run.name)),
        )
    return GatedReport(report, assessments, judged.excerpts), store


def _judge(
    project: Project,
    traces: Sequence[Path],
    config: JudgingConfig,
    assignment: ShardAssignment | None,
    *,
    only: Collection[str] | None,
) -> Audit:
    """Reads and judges the traces on the project's workers."""
    group_by = project.group_by
    if assignment and not group_by:  # In a group, the given order numbers the trials.
        # Tasks are assigned as they are read, so the order must not depend on where the paths lie.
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


def _meaning(project: Project) -> str:
    """A digest of all but the traces and snapshots that decides a verdict or a ruling."""
    own = [pack for pack in project.selection.packs if not pack.builtin]
    digests = [(p.name, pack_digest(p), [contract_digest(p, c) for c in p.contracts]) for p in own]
    policy = msgspec.to_builtins(project.policy, order="deterministic")
    settings = (
        policy,
        project.gate.kind,
        project.gate.max_missing,
        project.get("procedural_judge") or None,
    )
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
    """The position of each waiver that covers no fire and no unknown, with a warning."""
    found = []
    for run in report.runs if gate.policy.waivers else ():
        keys = [FireKey(id, r.task, r.trial, UNKNOWN) for r in run.results for id in r.in_doubt]
        keys += map(FireKey.of, every_fire(run))
        found += [(key, run.name, report.contracts[key.contract].severity) for key in keys]
    for position, waiver in enumerate(gate.policy.waivers):
        if not any(waiver.selector.covers(*one) for one in found):
            state = "has expired and covers" if waiver.expired_on else "covers"
            is_narrowed = "critical" not in waiver.selector.severities
            hint = " To cover a critical one, it needs run=." if is_narrowed else ""
            yield position, f'the waiver "{waiver.reason}" {state} no fire.{hint}'
