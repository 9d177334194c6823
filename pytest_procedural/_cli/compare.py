"""`procedural compare`: two runs side by side, or many over time."""

import os
import re
import shutil
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from pytest_procedural._audit.gate.ruling import under_policy
from pytest_procedural._audit.judging.config import JudgingConfig
from pytest_procedural._audit.judging.runs import audit
from pytest_procedural._audit.project import Project
from pytest_procedural._audit.results.comparison import Comparison, Figure, compare, fire_changes
from pytest_procedural._audit.results.grouping import join
from pytest_procedural._audit.results.ranking import fire_rank
from pytest_procedural._audit.results.regression import list_tasks
from pytest_procedural._audit.results.report import Report, RunReport
from pytest_procedural._audit.results.trends import measure, trend
from pytest_procedural._base.errors import InputError, nearest
from pytest_procedural._base.files import output_file, read_text, write_text
from pytest_procedural._base.text import clip, for_log, plural, printable
from pytest_procedural._cli import options
from pytest_procedural._engine.fire import Fire
from pytest_procedural._reports.saving import load_report, refuse_overwriting
from pytest_procedural._reports.summary import by_severity, fate, table
from pytest_procedural._reports.trend import FORMATS, trend_lines
from pytest_procedural._traces.model import Run
from pytest_procedural._traces.readers.runs import read_runs

_FIRES_LISTED = 20

#: Fires, each after its run's name and `::` where there are several runs.
_NamedFires = Sequence[tuple[str, Fire]]


class _ReportHead(msgspec.Struct):
    version: int
    runs: list[msgspec.Raw]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        type=Path,
        nargs="+",
        metavar="PATH",
        help="traces or JSON reports, oldest first: A and B, or any other number for a trend",
    )
    parser.add_argument("--run", metavar="NAME", help="the run to take, where a path has many")
    for side in "ab":
        parser.add_argument(
            f"--run-{side}", metavar="NAME", help=f"the run to take, where {side.upper()} has many"
        )
        parser.add_argument(
            f"--contracts-{side}",
            action="append",
            metavar="NAME_OR_PATH",
            help=f"packs for {side.upper()} alone, in place of --contracts; repeatable",
        )
    parser.add_argument("--json", metavar="FILE", help="write the comparison as JSON")
    parser.add_argument("--html", metavar="FILE", help="write a trend as a page with charts")
    parser.add_argument("-v", "--verbose", action="store_true", help="list every fire or cause")
    options.add(parser, "contracts", "severity", settings=True)


def run(arguments: Namespace) -> int:
    output = None if arguments.json is None else output_file(arguments.json, "--json")
    page = None if arguments.html is None else output_file(arguments.html, "--html")
    if output and page and output.resolve() == page.resolve():
        raise InputError(page, "two reports cannot be written to one file.")
    for path in filter(None, (output, page)):
        refuse_overwriting(path)
        if path.resolve() in map(Path.resolve, arguments.paths):
            raise InputError(path, "is to be compared, and so cannot be written.")
    is_rejudged = arguments.contracts_a or arguments.contracts_b
    if page or len(arguments.paths) > 2 or not (is_rejudged or arguments.paths[1:]):
        if is_rejudged or arguments.run_a or arguments.run_b:
            raise InputError("compare", "a trend has no A and B. Use --contracts and --run.")
        lines = _trend(arguments, output, page)
    else:
        lines = _side_by_side(arguments, output)
    print(for_log(*lines))
    return 0


def _trend(arguments: Namespace, output: Path | None, page: Path | None) -> list[str]:
    """Each path is one run. A single path gives all its runs, in the order of their names."""
    project, paths, name = options.configured(arguments), arguments.paths, arguments.run
    if paths[1:]:
        picked = (_pick(_runs(p, name, project), p, name=name, option="--run") for p in paths)
    elif len(runs := _runs(paths[0], name, project)) > 1 and not name:
        picked = (one for one in sorted(runs, key=lambda one: _numbers_in_order(one.name)))
    else:
        raise InputError("compare", "name B, or other packs with --contracts-a or -b.")
    names, measured = zip(*((one.name, measure(one)) for one in picked), strict=True)
    if len({*names}) < len(names):  # As in nightly reports, which only their paths tell apart.
        folder = os.path.commonpath([path.absolute().parent for path in paths])
        names = tuple(printable(path.absolute().relative_to(folder).as_posix()) for path in paths)
    found = trend(names, measured)
    if output:
        write_text(output, msgspec.json.encode(found).decode() + "\n")
    if page:
        from pytest_procedural._reports.html import render_trend

        write_text(page, render_trend(found))
    width = shutil.get_terminal_size((100, 24)).columns
    return [*trend_lines(found, width, verbose=arguments.verbose)]


def _numbers_in_order(name: str) -> str:
    """A sort key that puts night-9 before night-10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name)


def _side_by_side(arguments: Namespace, output: Path | None) -> list[str]:
    most = None if arguments.verbose else _FIRES_LISTED
    for_a, for_b = _projects(arguments)
    name_a, name_b = arguments.run_a or arguments.run, arguments.run_b or arguments.run
    path_a, path_b = arguments.paths[0], arguments.paths[-1]
    if same_traces := len(arguments.paths) == 1:
        if _is_report(path_a):
            raise InputError(path_a, "is a report, and only traces can be judged again.")
        name_a = name_b = name_a or name_b
    runs_a, runs_b = _runs(path_a, name_a, for_a), _runs(path_b, name_b, for_b)
    if same_traces and len(runs_a) > 1 and not output:
        return _lines_of_many(runs_a, runs_b, most)
    a = _pick(runs_a, path_a, name=name_a, option="--run-a")
    b = _pick(runs_b, path_b, name=name_b, option="--run-b")
    comparison = compare(a, b, same_traces=same_traces)
    if output:
        write_text(output, msgspec.json.encode(comparison).decode() + "\n")
    changed = comparison.came, comparison.went, comparison.lost
    named = [[("", fire) for fire in fires] for fires in changed]
    return [*_lines(comparison), *(_fire_lines(named, most) if comparison.paired else ())]


def _projects(arguments: Namespace) -> tuple[Project, Project]:
    def of_side(packs: list[str] | None, *, announce: bool) -> Project:
        given = {**vars(arguments), "contracts": packs or arguments.contracts}
        return options.configured(Namespace(**given), announce=announce)

    first = of_side(arguments.contracts_a, announce=True)
    if arguments.contracts_a == arguments.contracts_b:
        return first, first
    return first, of_side(arguments.contracts_b, announce=False)


def _runs(path: Path, name: str | None, project: Project) -> list[RunReport]:
    """Judged or saved, the runs go by the project's policy of today."""
    report = _saved(path) if _is_report(path) else _judged(path, name, project)
    return under_policy(report, project.policy).runs


def _pick(runs: list[RunReport], path: Path, *, name: str | None, option: str) -> RunReport:
    """One side's run. `option` is the one that gives its `name`, for an error to suggest."""
    names = [run.name for run in runs]
    if name is not None:
        if name not in names:
            raise InputError(path, f"holds no run `{name}`.{nearest(name, names)}")
        return runs[names.index(name)]
    if len(runs) == 1:
        return runs[0]
    if (saved := _is_report(path)) or len(
        {(r.domain, r.model, r.solo, *r.policies) for r in runs}
    ) > 1:
        what = plural(len(runs), "run") + ("" if saved else " that are not repeats of one another")
        raise InputError(path, f"holds {what}. Pick one with {option}.{nearest('', names)}")
    return join(f"{printable(path.resolve().name)} ({len(runs)} runs as trials)", runs)


def _is_report(path: Path) -> bool:
    try:
        return path.is_file() and bool(msgspec.json.decode(read_text(path), type=_ReportHead))
    except (InputError, ValueError, RecursionError):
        return False  # The trace readers will say what is wrong with it, if anything is.


def _saved(path: Path) -> Report:
    report = load_report(path)
    if report.shard and report.shard[1] > 1:
        raise InputError(path, "is one shard of a report. Join them with `procedural merge` first.")
    if not report.runs:
        raise InputError(path, " ".join(["the report holds no run.", *report.errors[:1]]))
    return report


def _judged(path: Path, name: str | None, project: Project) -> Report:
    readers = project.readers
    read = read_runs([path], readers=readers, only=None if name is None else [name])
    found = audit(read, JudgingConfig(project.selection, project.judge))
    if found.errors:
        raise found.errors[0]
    if not (report := found.report).runs:
        names = [run.name for run in read_runs([path], readers=readers) if isinstance(run, Run)]
        raise InputError(path, f"holds no run `{name}`.{nearest(name or '', names)}")
    return report


def _lines(comparison: Comparison) -> Iterator[str]:
    sides = {"A": comparison.a, "B": comparison.b}
    for label, side in sides.items():
        facts = ", ".join(filter(None, [side.domain, side.model, plural(side.traces, "trace")]))
        yield f"{label}  {side.name}: {facts}"
    if comparison.paired:
        yield f"Paired on {plural(comparison.tasks, 'task')}."
    else:
        yield "Unpaired, as the runs have other tasks. The intervals are Welch's."
    for label, side in sides.items():
        if side.unpaired:
            tasks = plural(len(side.unpaired), "task")
            where = f"only in {label}" if comparison.paired else f"that {label} shares"
            yield f"Left out, {tasks} {where}: {list_tasks(side.unpaired)}."
    head = ("A", "B", "B - A", f"{comparison.confidence:.0%} interval", "")
    gap = ("",) * (1 + len(head))
    rows = [gap, ("", *head), *(_row(figure, comparison.tasks) for figure in comparison.figures)]
    if comparison.contracts:
        rows += [gap, ("share of traces that violate", *head)]
        rows += [_row(figure, comparison.tasks) for figure in comparison.contracts]
    yield from table(rows)
    yield ""
    yield "* The interval excludes 0. Intervals are not corrected for their number."
    yield "n/a: not recorded, or for an interval, too few tasks or no spread to estimate one."
    for warning in comparison.warnings:
        yield f"warning: {warning}"


def _lines_of_many(
    runs_a: Sequence[RunReport], runs_b: Sequence[RunReport], most: int | None
) -> list[str]:
    named: list[list[tuple[str, Fire]]] = [[], [], []]
    for a, b in zip(runs_a, runs_b, strict=True):
        for listed, fires in zip(named, fire_changes(a, b, same_traces=True), strict=True):
            listed += [(f"{a.name}::", fire) for fire in fires]
    judged = f"{plural(sum(run.traces for run in runs_a), 'trace')} in {len(runs_a)} runs"
    return [f"Judged twice: {judged}. --run-a gives one's figures.", *_fire_lines(named, most)]


def _fire_lines(changed: Sequence[_NamedFires], most: int | None) -> Iterator[str]:
    verbs = "came", "went", "lost, as the verdict became unknown"
    for verb, sign, fires in zip(verbs, "+-?", changed, strict=True):
        if sign == "?" and not fires:
            continue
        counts = f" ({by_severity(fire for _, fire in fires)})" if fires else ""
        yield from ("", f"{plural(len(fires), 'fire')} {verb}{counts}")
        for run, fire in sorted(fires, key=lambda entry: fire_rank(entry[1]))[:most]:
            facts = [f"{fire.contract} in {run}{fire.task}/{fire.trial}", f"message {fire.message}"]
            facts += [f"{fire.tool} {fate(fire)}"] if fire.tool else []
            facts += [f"id {fire.id}"] if fire.id else []
            yield f"{sign} {fire.severity:<8} {', '.join(facts)}"
            yield f"{'':<11}{clip(fire.explanation, 300)}"
        if most and len(fires) > most:
            yield f"... and {len(fires) - most} more; -v shows all."


def _row(figure: Figure, tasks: int) -> tuple[str, ...]:
    def shown(value: float | None, plus: str = "") -> str:
        if value is None:
            return "n/a"
        sign = "-" if value < 0 else plus
        return (sign if value else "") + FORMATS[figure.unit].format(abs(value))

    ends = figure.interval
    star = "*" if ends and not ends[0] <= 0 <= ends[1] else ""
    fewer = f"on {plural(figure.tasks, 'task')}" if 0 < figure.tasks < tasks else ""
    return (
        figure.name,
        shown(figure.a),
        shown(figure.b),
        shown(figure.difference, plus="+"),
        " to ".join(shown(end, plus="+") for end in ends) if ends else "n/a",
        f"{star} {fewer}".strip(),
    )
