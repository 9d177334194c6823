"""`procedural merge`: the report that one machine would have given."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from pytest_procedural._audit.results.merging import merge
from pytest_procedural._audit.results.report import exit_status
from pytest_procedural._base.errors import InputError
from pytest_procedural._cli import options
from pytest_procedural._reports.saving import load_report, save_reports
from pytest_procedural._reports.summary import summary_lines
from pytest_procedural._traces.readers.runs import read_runs


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a shard's JSON report")
    parser.add_argument(
        "--traces",
        action="append",
        default=[],
        type=Path,
        metavar="PATH",
        help="the traces that the shards judged, for the HTML report's transcripts; repeatable",
    )
    parser.add_argument("-v", "--verbose", action="store_true", help="leave nothing out")
    options.add(parser, *options.REPORTS)


def run(arguments: Namespace) -> int:
    for path in arguments.files:
        if arguments.files.count(path) > 1:
            raise InputError(path, "is given twice.")
    for path in arguments.traces:
        if not path.exists():
            raise InputError(path, "no such file or folder.")
    project = options.project(arguments)
    paths = project.report_paths
    report = merge({path: load_report(path) for path in arguments.files})
    traces = read_runs(arguments.traces, readers=project.readers, unique=False)
    save_reports(report, *paths, traces)
    print("\n".join(summary_lines(report, verbose=arguments.verbose)))
    return exit_status(report)
