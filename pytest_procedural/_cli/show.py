"""`procedural show`: one trace as a transcript, with its fires in place."""

import shutil
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from pytest_procedural._audit.excerpts import transcript
from pytest_procedural._audit.judging.config import JudgingConfig
from pytest_procedural._audit.judging.runs import audit
from pytest_procedural._audit.judging.trace_result import judge_trace
from pytest_procedural._audit.pipeline import apply_gate
from pytest_procedural._audit.project import Project
from pytest_procedural._audit.results.report import TraceResult
from pytest_procedural._base.errors import InputError, nearest
from pytest_procedural._base.text import first_few, for_log, plural, printable
from pytest_procedural._cli import options
from pytest_procedural._engine.fire import Fire
from pytest_procedural._engine.monitor.plan import Plan
from pytest_procedural._engine.packs.domains import infer_domains
from pytest_procedural._traces.masking.mask import Mask
from pytest_procedural._traces.model import Run, Trace
from pytest_procedural._traces.readers.runs import read_runs
from pytest_procedural._traces.readers.stubs import full_trace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("traces", type=Path, metavar="PATH", help="a folder or a file")
    parser.add_argument(
        "trace",
        nargs="?",
        default="",
        help="TASK, TASK/TRIAL, RUN::TASK/TRIAL or an item's id; not needed if there is one trace",
    )
    options.add(parser, "contracts", "gate", "severity", "snapshots", settings=True)
    parser.add_argument("--full", action="store_true", help="do not shorten long texts")


class NamedTrace(NamedTuple):
    name: str  #: `RUN::TASK/TRIAL`.
    trace: Trace
    plan: Plan
    run: Run


def run(arguments: Namespace) -> int:
    project = options.configured(arguments)
    found = [*traces_called(arguments.trace, arguments.traces, project)]
    if len(found) > 1:
        some = first_few([one.name for one in found], 8)
        raise InputError(arguments.traces, f"{len(found)} traces match. Name one: {some}")
    ((name, trace, plan, _),) = found
    result, fires, fails = _judged(found[0], project)
    left_out = Mask(plan.secret_names, [trace]).data(trace.excluded)
    facts = {"reward": result.reward, "ending": result.ending, "left out": left_out}
    about = [f"{key} {printable(str(value))}" for key, value in facts.items() if value is not None]
    about.append(plural(len(fires), "fire") if plan.contracts else "no contract fits it")
    print(for_log(f"{name} ({', '.join(about)})\n"))
    width = shutil.get_terminal_size((100, 24)).columns
    limit = 10**8 if arguments.full else 600
    print(for_log(*transcript(trace, fires, plan.packs, width, limit, result.overruled)))
    for id, reason in result.reasons.items():
        print(f"  ?? UNKNOWN {id}: {reason}")
        if remedy := result.remedies.get(id):
            print(f"  ??   fix: {remedy}")
    return int(fails)


def _judged(found: NamedTrace, project: Project) -> tuple[TraceResult, list[Fire], bool]:
    """The trace's result and fires, and whether one of its items would fail under pytest."""
    _, trace, plan, run = found
    if not plan.contracts:
        return *judge_trace(plan, trace), False
    # A run of nothing but a trace that is left out would be refused.
    alone = replace(run, traces=[replace(trace, domain=plan.header.domain, excluded=None)])
    judged = audit(
        [alone], JudgingConfig(project.selection, project.judge), group_by=project.group_by
    )
    if not judged.report.runs:
        raise judged.errors[0]
    gated, _ = apply_gate(project, judged)
    (report,) = gated.report.runs
    (result,) = report.results
    unknown_fails = bool(result.unaccepted) and not trace.excluded
    return result, report.fires, unknown_fails or any(fire.fails for fire in report.fires)


def traces_called(wanted: str, path: Path, project: Project) -> Iterator[NamedTrace]:
    """Each trace that this names. If there is none, it raises."""
    names, errors, found = [], [], False
    for run in read_runs([path], readers=project.readers):
        if isinstance(run, InputError):
            errors.append(run)
        elif isinstance(run, Run):
            domains = infer_domains(project.selection.packs, run.traces)
            for trace, domain in zip(run.traces, domains, strict=True):
                task = printable(trace.task)
                names.append(name := f"{printable(run.name)}::{task}/{trace.trial}")
                spellings = ("", task, f"{task}/{trace.trial}", name, name.rpartition("/")[0])
                is_item_id = f"{wanted}::".startswith(f"traces::{name}::")
                if wanted in spellings or is_item_id:
                    found = True
                    plan = project.selection.plan_for(trace := full_trace(trace), domain)
                    yield NamedTrace(name, trace, plan, run)
    if not found:
        absent = InputError(path, f"no trace is called `{wanted}`.{nearest(wanted, names)}")
        raise errors[0] if errors else absent
