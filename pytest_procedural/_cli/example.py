"""`procedural example`: the shortest conversation that still shows a fire, for a pack."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pytest_procedural._audit.judging.trace_result import judge_trace
from pytest_procedural._audit.project import Project
from pytest_procedural._authoring.shrinking import shrink
from pytest_procedural._base.errors import InputError, nearest
from pytest_procedural._base.text import for_log
from pytest_procedural._cli import options
from pytest_procedural._cli.show import traces_called
from pytest_procedural._engine.fire import Fire
from pytest_procedural._engine.monitor.plan import Plan
from pytest_procedural._traces.model import Trace

_TRIED = 20


class _Candidate(NamedTuple):
    name: str
    trace: Trace
    plan: Plan
    fire: Fire


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("traces", type=Path, metavar="PATH", help="a folder or a file")
    parser.add_argument("fire", metavar="FIRE", help="a fire's id, a contract's id or an item's id")
    parser.add_argument(
        "trace", nargs="?", default="", help="where to look: TASK, TASK/TRIAL or RUN::TASK/TRIAL"
    )
    parser.add_argument(
        "--keep",
        action="append",
        default=[],
        type=int,
        metavar="N",
        help="a message to keep whole, by its number in `procedural show`; repeatable",
    )
    options.add(parser, "contracts", settings=True)


def run(arguments: Namespace) -> int:
    project = options.configured(arguments)
    found = sorted(_candidates(arguments, project), key=lambda one: one.fire.message)
    if arguments.keep and len({one.name for one in found}) > 1:
        raise InputError(
            "--keep", f"several traces have this fire. Name one, such as {found[0].name}."
        )
    for name, trace, plan, fire in found[:_TRIED]:
        if absent := {*arguments.keep} - {item.index for item in trace.messages}:
            raise InputError("--keep", f"{name} has no message {min(absent)}.")
        if script := shrink(plan, trace, fire, keep=arguments.keep, judge=project.judge):
            print(f"{fire.contract} in {name}, id {fire.id}: {fire.explanation}", file=sys.stderr)
            print(for_log(script))
            return 0
    raise InputError(
        found[0].name,
        f"{found[0].fire.contract} does not fire once this trace is written as an example. It may "
        "rest on a credential, which is masked, on another pack's tools, or on a late result.",
    )


def _candidates(arguments: Namespace, project: Project) -> Iterator[_Candidate]:
    """At least one."""
    wanted, where = arguments.fire, arguments.trace
    if wanted.startswith("traces::"):
        wanted, where = wanted.rpartition("::")[2], where or wanted
    names: set[str] = set()
    for name, trace, plan, _ in traces_called(where, arguments.traces, project):
        for fire in judge_trace(plan, trace, project.judge)[1]:
            names.update((fire.contract, str(fire.id)))
            if wanted in (fire.contract, fire.id):
                yield _Candidate(name, trace, plan, fire)
    if wanted not in names:
        if wanted in project.selection.contracts:
            raise InputError(arguments.traces, f"{wanted} does not fire here.")
        raise InputError(arguments.traces, f"no fire is called `{wanted}`.{nearest(wanted, names)}")
