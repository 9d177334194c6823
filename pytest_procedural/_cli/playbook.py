"""`procedural playbook`: the rules that traces broke, the worst first."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from pytest_procedural._audit.gate.ruling import under_policy
from pytest_procedural._audit.judging.config import JudgingConfig
from pytest_procedural._audit.judging.runs import audit
from pytest_procedural._base.errors import InputError
from pytest_procedural._cli import options
from pytest_procedural._live.tau2.playbook import dump_playbook, learn
from pytest_procedural._traces.readers.runs import read_runs


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("traces", nargs="+", type=Path, metavar="TRACES", help="files or folders")
    options.add(parser, "contracts", "severity", settings=True)


def run(arguments: Namespace) -> int:
    project = options.configured(arguments)
    runs = read_runs(arguments.traces, readers=project.readers)
    found = audit(runs, JudgingConfig(project.selection, project.judge))
    if found.errors:  # Support counted over some of the traces would mislead.
        raise found.errors[0]
    report = found.report
    if not any(run.results for run in report.runs):
        raise InputError(arguments.traces[0], "no trace could be judged.")
    print(dump_playbook(learn(under_policy(report, project.policy))))
    return 0
