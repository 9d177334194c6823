"""`procedural check`: the audit without pytest."""

import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from pytest_procedural._audit.pipeline import judge_and_gate
from pytest_procedural._audit.results.report import exit_status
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
    paths = project.report_paths  # A bad one stops the command before it reads a trace.
    report = judge_and_gate(project, traces).report
    width = shutil.get_terminal_size((100, 24)).columns
    print(*summary_lines(report, width, verbose=arguments.verbose), sep="\n")
    again = read_runs(traces, readers=project.readers, unique=not project.group_by)
    save_reports(report, *paths, again)
    return exit_status(report)
