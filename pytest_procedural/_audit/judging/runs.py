"""The whole audit: read runs, judge them, and build the report."""

import gc
import os
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from copy import copy
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from pytest_procedural._audit.excerpts import Excerpt
from pytest_procedural._audit.judging.batch import JudgedBatch, jobs_for
from pytest_procedural._audit.judging.config import JudgingConfig
from pytest_procedural._audit.judging.opening import open_run
from pytest_procedural._audit.judging.trace_result import describe
from pytest_procedural._audit.results.figures import with_figures
from pytest_procedural._audit.results.grouping import group_fields, group_name, join
from pytest_procedural._audit.results.report import Report, RunReport
from pytest_procedural._audit.results.sharding import ShardAssignment
from pytest_procedural._audit.results.warnings import coverage_warnings
from pytest_procedural._base.collector import without_collector
from pytest_procedural._base.errors import InputError
from pytest_procedural._base.text import printable
from pytest_procedural._base.workers import Job, Workers, workers_for
from pytest_procedural._engine.expressions.event import Judge
from pytest_procedural._engine.language.pack import secret_names
from pytest_procedural._engine.packs.selection import Packs, as_selection
from pytest_procedural._traces.model import Run
from pytest_procedural._traces.readers.folders import Skipped
from pytest_procedural._traces.readers.runs import read_runs
from pytest_procedural._traces.readers.stubs import fingerprint

PathLike = str | os.PathLike[str]


def check(
    traces: PathLike | Run | Iterable[PathLike | Run],
    contracts: Packs | None = None,
    *,
    group_by: str | Sequence[str] = (),
    judge: Judge | None = None,
    executor: Executor | None = None,
) -> Report:
    """Judge traces, given as paths or as `load_traces` returned them. Bad input raises.

    `contracts` is what `load_contracts` returned, or what it takes. `judge(question, data)`
    gives the probability of a yes, for contracts that ask one. `executor` does the work in place
    of the standard process pool, and is left running.
    """
    given = [traces] if isinstance(traces, str | os.PathLike | Run) else list(traces)
    if not given:
        raise InputError("traces", "none were given.")
    fields = group_fields(group_by)
    paths = [Path(item) for item in given if not isinstance(item, Run)]
    runs = [item for item in given if isinstance(item, Run)]
    config = JudgingConfig(as_selection(contracts), judge)
    with workers_for(executor) as workers:
        read = chain(runs, read_runs(paths, unique=not fields, workers=workers))
        found = audit(read, config, group_by=fields, workers=workers)
    if found.errors:
        raise found.errors[0]
    return found.report


@dataclass
class Audit:
    report: Report
    errors: list[InputError]
    #: The file or folder of each run, or of all the runs that were grouped into it.
    sources: dict[str, list[Path]]
    excerpts: dict[tuple[str, str, int], Excerpt]  #: By run, task and trial before grouping.


def audit(
    read: Iterable[Run | InputError | Skipped],
    config: JudgingConfig,
    *,
    group_by: Sequence[str] = (),
    workers: Workers | None = None,
    assignment: ShardAssignment | None = None,
) -> Audit:
    """Judges all that can be judged. A run's traces are let go once its jobs are made.

    Of each run that a shard's `assignment` divides, only that shard's tasks are judged.
    """
    # A user's functions and judge may keep state, so they leave this process only if asked to.
    if workers is None or (config.runs_users_code and not workers.are_users):
        workers = Workers()
    auditor = _Auditor(config, group_by, assignment)
    with without_collector():  # It would walk each decoded file often, and find nothing.
        for judged in workers.map(auditor.jobs(read)):
            auditor.take(judged)
            gc.collect(0)
        return auditor.finish()


@dataclass
class _PendingRun:
    """A run that is being judged, or one that could not be read."""

    errors: list[InputError]
    report: RunReport | None = None  #: None if the run cannot be judged.
    group: str = ""
    source: Path = field(default_factory=Path)


class _Auditor:
    def __init__(
        self, config: JudgingConfig, group_by: Sequence[str], assignment: ShardAssignment | None
    ) -> None:
        self._config, self._group_by, self._assignment = config, group_by, assignment
        self._pending: list[_PendingRun] = []
        self._awaiting: deque[_PendingRun] = (
            deque()
        )  # The run of each job that is under way, in order.
        self._skipped: list[str] = []
        self._excerpts: dict[tuple[str, str, int], Excerpt] = {}

    def jobs(
        self, read: Iterable[Run | InputError | Skipped]
    ) -> Iterator[Job[JudgedBatch | InputError]]:
        for found in read:
            if isinstance(found, Skipped):
                self._skipped.append(printable(found.path))
            elif isinstance(found, InputError):
                self._pending.append(_PendingRun([found]))
            else:
                self._pending.append(pending := _PendingRun([], source=Path(found.source)))
                try:
                    yield from self._jobs_of(found, pending)
                except InputError as error:
                    pending.errors.append(copy(error))  # The copy has no frames.
                    pending.report = None
            del found  # Or this run would stay in memory while the next is read.

    def _jobs_of(self, run: Run, pending: _PendingRun) -> Iterator[Job[JudgedBatch | InputError]]:
        report, where, cases, pending.errors = open_run(run, self._config.selection)
        pending.report = report
        pending.group = group_name(report, self._group_by) if self._group_by else report.name
        if self._assignment:
            traces = ((printable(t.task), t.trial, fingerprint(t)) for t in run.traces)
            mine = self._assignment.add(pending.group, traces)
            if self._assignment.divides(pending.group):
                cases = [case for case in cases if printable(case[0].task) in mine]
                report.left_out = [trace for trace in report.left_out if trace.task in mine]
        for job in jobs_for(cases, self._config, where):
            if pending.report:  # Else an earlier job has failed the run.
                self._awaiting.append(pending)
                yield job

    def take(self, judged: JudgedBatch | InputError) -> None:
        pending = self._awaiting.popleft()
        if not (run := pending.report):
            return
        if isinstance(judged, InputError):
            pending.report, pending.errors = None, [judged]
            return
        run.results += judged.results
        run.fires += judged.fires
        for trace in run.left_out if judged.left_out else ():
            fires = judged.left_out.get((trace.task, trace.trial), ())
            trace.fires += [fire for fire in fires if fire.contract in run.contracts]
        run.unknown_tools = sorted(judged.unknown_tools.union(run.unknown_tools))
        self._excerpts |= {(run.name, *trace): lines for trace, lines in judged.excerpts.items()}

    def finish(self) -> Audit:
        selection = self._config.selection
        errors = [error for pending in self._pending for error in pending.errors]
        groups: dict[str, list[RunReport]] = defaultdict(list)
        sources: dict[str, list[Path]] = defaultdict(list)
        for pending in self._pending:
            if pending.report:
                groups[pending.group].append(pending.report)
                sources[pending.group].append(pending.source)
        ids = sorted({id for runs in groups.values() for run in runs for id in run.contracts})
        report = Report(contracts={id: describe(selection.contracts[id]) for id in ids})
        report.secrets = secret_names(selection.packs)
        for name, runs in sorted(groups.items()):
            try:
                if len(runs) > 1 and not self._group_by:
                    raise InputError(name, "two runs have this name. Rename one, or group them.")
                run = with_figures(
                    join(name, runs) if self._group_by else runs[0], report.contracts
                )
            except InputError as error:
                errors.append(error)
                del sources[name]
                continue
            divided = bool(self._assignment and self._assignment.divides(name))
            run.warnings += coverage_warnings(run, of_part=divided)
            report.runs.append(run)
        report.errors, report.skipped = sorted(map(str, errors)), sorted(self._skipped)
        return Audit(report, errors, dict(sources), self._excerpts)
