"""Joins the reports of shards into the one that a single machine would have given."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import count
from pathlib import Path

from pytest_procedural._audit.results.figures import task_order, with_figures
from pytest_procedural._audit.results.findings import coverage_findings, ruling_findings
from pytest_procedural._audit.results.ranking import finding_rank
from pytest_procedural._audit.results.report import Report, RunReport
from pytest_procedural._audit.results.sharding import RECORDS
from pytest_procedural._audit.results.warnings import coverage_warnings
from pytest_procedural._base.errors import InputError

_APART = "Every shard must be given the same traces, contracts, settings and snapshots."


def merge(reports: Mapping[Path, Report]) -> Report:
    paths = _in_order(reports)
    shards = [reports[path] for path in paths]
    first = shards[0]
    for path, report in zip(paths, shards, strict=True):
        for run in report.runs:
            if with_figures(run, report.contracts) != run:
                cause = f"the figures of `{run.name}` are not those of its results."
                raise InputError(path, f"the report is damaged: {cause}")
        if what := _difference(first, report):
            raise InputError(path, f"differs from {paths[0]} in {what}. {_APART}")
    runs = [_joined(parts, first) for parts in zip(*(s.runs for s in shards), strict=True)]
    if not first.portion:
        _check_assignment(runs, {path: reports[path] for path in paths})
    idle = [shard.portion.idle_waivers if shard.portion else {} for shard in shards]
    warnings = [text for n, text in idle[0].items() if all(n in waivers for waivers in idle)]
    whole = {"shard": None, "portion": None, "runs": runs, "warnings": first.warnings + warnings}
    return first.model_copy(update=whole)


def _in_order(reports: Mapping[Path, Report]) -> list[Path]:
    if not reports:
        raise InputError("merge", "no report was given.")
    found: dict[int, Path] = {}
    shards = 0
    for path, report in sorted(reports.items()):
        if report.shard is None:
            raise InputError(path, "is a whole report. Write shards with --procedural-shard=I/N.")
        index, of = report.shard
        if not 1 <= index <= of:
            raise InputError(path, f"the report is damaged: there is no shard {index}/{of}.")
        if found and of != shards:
            other = min(found.values())
            raise InputError(path, f"is one of {of} shards, but {other} is one of {shards}.")
        if index in found:
            raise InputError(path, f"is shard {index}/{of}, and so is {found[index]}.")
        found[index], shards = path, of
    if len(found) < shards:
        absent = next(index for index in count(1) if index not in found)
        cause = f"shard {absent}/{shards} is missing: only {len(found)} of {shards} given."
        raise InputError("merge", cause)
    return [found[index] for index in sorted(found)]


def _difference(first: Report, second: Report) -> str | None:
    """Names something that all shards of one report have in common and these two do not."""
    if errors := sorted({*first.errors} ^ {*second.errors}):
        return f"its errors ({errors[0]})"
    if [run.name for run in first.runs] != [run.name for run in second.runs]:
        return "its runs"
    if what := _difference_of_input(first, second):
        return what
    for field in Report.model_fields:
        same = field in ("shard", "portion", "runs")
        if not same and getattr(first, field) != getattr(second, field):
            return f"its `{field}`"
    for pair in zip(first.runs, second.runs, strict=True):
        one, other = (_shared(run, first) for run in pair)
        for field in RunReport.model_fields:
            if getattr(one, field) != getattr(other, field):
                return f"the `{field}` of `{one.name}`"
    return None


def _difference_of_input(first: Report, second: Report) -> str | None:
    one, other = first.portion, second.portion
    if not one or not other:
        return "the release that wrote it" if one or other else None
    for name, digest in one.traces.items():
        if other.traces.get(name) != digest:
            return f"the traces of `{name}`, or in the shards that they were assigned to"
    if one.contracts != other.contracts:
        return "what its contracts mean, its settings, or the release that wrote it"
    return "its snapshots or floors" if one.divided != other.divided else None


def _is_divided(run: RunReport, report: Report) -> bool:
    return bool(report.portion and run.name in report.portion.divided)


def _shared(run: RunReport, report: Report) -> RunReport:
    """What every shard says alike of a run: all that does not come of its own tasks."""
    shared = run.model_copy(update={name: [] for name in RECORDS})
    shared.gate = run.gate and run.gate.model_copy(update={"passed": True})
    if _is_divided(run, report):
        own = {*coverage_warnings(run, of_part=True)}
        shared.warnings = [warning for warning in run.warnings if warning not in own]
        shared.unknown_tools = []
        shared.gate = shared.gate and shared.gate.model_copy(update={"findings": []})
    return with_figures(shared, report.contracts)


def _joined(parts: Sequence[RunReport], report: Report) -> RunReport:
    records = {name: [r for part in parts for r in getattr(part, name)] for name in RECORDS}
    run = with_figures(_shared(parts[0], report).model_copy(update=records), report.contracts)
    if run.gate:
        run.gate.passed = all(part.gate and part.gate.passed for part in parts)
    if not _is_divided(run, report):
        return run
    run.unknown_tools = sorted({tool for part in parts for tool in part.unknown_tools})
    run.warnings += coverage_warnings(run)
    if run.gate and run.gate.gate != "off":
        findings = [*ruling_findings(run, report.severity)]
        if report.portion and (allowed := report.portion.max_missing) is not None:
            unchecked = [*coverage_findings(run, report.contracts, max_missing=allowed)]
            run.gate.passed &= not unchecked
            findings += unchecked
        run.gate.findings = sorted(findings, key=partial(finding_rank, info=report.contracts))
    return run


def _check_assignment(runs: Sequence[RunReport], shards: Mapping[Path, Report]) -> None:
    """Shards of the first release have no digest of their traces, so only their tasks can tell."""
    paths, turn = [*shards], count()
    for position, run in enumerate(runs):
        owners = {task: paths[next(turn) % len(paths)] for task in _tasks(run)}
        for path, shard in shards.items():
            for task in _tasks(shard.runs[position]):
                if owners[task] != path:
                    cause = f"holds task {task} of `{run.name}`, which falls to {owners[task]}."
                    raise InputError(path, f"{cause} {_APART}")


def _tasks(run: RunReport) -> list[str]:
    tasks = {result.task for result in run.results} | {trace.task for trace in run.left_out}
    return sorted(tasks, key=task_order)
