"""`procedural check`: the audit without pytest."""

import shutil
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from pytest_procedural._audit.gate.excuses import regrade
from pytest_procedural._audit.judging.config import JudgingConfig
from pytest_procedural._audit.pipeline import examine, judge_traces
from pytest_procedural._audit.results.sharding import shard
from pytest_procedural._audit.results.status import exit_status
from pytest_procedural._base.errors import InputError
from pytest_procedural._cli import options
from pytest_procedural._reports.saving import save_reports
from pytest_procedural._reports.summary import summary_lines
from pytest_procedural._traces.readers.runs import read_runs


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("traces", nargs="+", type=Path, metavar="PATH", help="a folder or a file")
    parser.add_argument("-v", "--verbose", action="store_true", help="leave nothing out")
    gating = ("gate", "severity", "snapshots", "baseline", "level", "max_missing")
    scaling = ("shard", "workers", "executor")
    names = ("contracts", "group_by", *scaling, *gating, *options.REPORTS, *options.JUDGE)
    options.add(parser, *names, settings=True)


def run(arguments: Namespace) -> int:
    project, traces = options.configured(arguments), arguments.traces
    report = examine(project, traces).report
    width = shutil.get_terminal_size((100, 24)).columns
    print(*summary_lines(report, width, verbose=arguments.verbose), sep="\n")
    again = read_runs(traces, readers=project.readers, unique=not project.group_by)
    save_reports(report, *project.report_paths, again)
    if project.enforces:
        return 0 if project.gate.kind == "off" and not report.errors else exit_status(report)
    status = _status_without_settings(arguments, project)
    status = exit_status(report) if status is None else status
    counted = [f for run in report.runs for f in run.fires if f.counted and f.state == "new"]
    failed = any(run.gate and not run.gate.passed for run in report.runs)
    if not report.errors and status != bool(counted or failed):
        print(
            f"The exit status is {status}: it tells whether any contract fired, whatever the "
            f"settings and snapshots excuse. With --gate={project.gate.kind} the gate decides it.",
            file=sys.stderr,
        )
    return status


def _status_without_settings(arguments: Namespace, project: options.Configured) -> int | None:
    """Settings never change the exit status, so traces that they judge otherwise are judged again.

    None if the settings judge alike, or if the traces cannot be judged without them.
    """
    if not project.judges_otherwise:
        return None
    with suppress(InputError):
        bare = options.project(arguments)
        config, assignment = (
            JudgingConfig(bare.selection, bare.judge, explain=False),
            bare.assignment(),
        )
        found = judge_traces(bare, arguments.traces, config, assignment)
        report = found.report
        report.severity = project.policy.least
        regrade(project.policy, report.contracts, (f for run in report.runs for f in run.fires))
        if not found.errors:
            return exit_status(shard(report, assignment) if assignment else report)
    return None
