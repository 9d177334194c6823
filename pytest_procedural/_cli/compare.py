"""`procedural compare`: two runs side by side."""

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
from pytest_procedural._base.errors import InputError, nearest
from pytest_procedural._base.files import output_file, read_text, write_text
from pytest_procedural._base.text import clip, for_log, plural, printable
from pytest_procedural._cli import options
from pytest_procedural._engine.fire import Fire
from pytest_procedural._reports.saving import load_report, refuse_overwriting
from pytest_procedural._reports.summary import by_severity, fate, table
from pytest_procedural._traces.model import Run
from pytest_procedural._traces.readers.runs import read_runs

_FORMATS = {"rate": "{:.3f}", "count": "{:.2f}", "dollars": "${:.4f}", "seconds": "{:.1f}s"}
_FIRES_LISTED = 20

#: Fires, each after its run's name and `::` where there are several runs.
_NamedFires = Sequence[tuple[str, Fire]]


class _ReportHead(msgspec.Struct):
    version: int
    runs: list[msgspec.Raw]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("a", type=Path, metavar="A", help="traces or a JSON report: the baseline")
    parser.add_argument(
        "b", type=Path, nargs="?", metavar="B", help="likewise; without it, A is judged twice"
    )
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
    parser.add_argument("-v", "--verbose", action="store_true", help="list every fire")
    options.add(parser, "contracts", "severity", settings=True)


def run(arguments: Namespace) -> int:
    output = None if arguments.json is None else output_file(arguments.json, "--json")
    most = None if arguments.verbose else _FIRES_LISTED
    for_a, for_b = _projects(arguments)
    name_a, name_b = arguments.run_a, arguments.run_b
    if same_traces := arguments.b is None:
        if not (arguments.contracts_a or arguments.contracts_b):
            raise InputError("compare", "name B, or other packs with --contracts-a or -b.")
        if _is_report(arguments.a):
            raise InputError(arguments.a, "is a report, and only traces can be judged again.")
        name_a = name_b = name_a or name_b
    path_a, path_b = arguments.a, arguments.b or arguments.a
    runs_a, runs_b = _runs(path_a, name_a, for_a), _runs(path_b, name_b, for_b)
    if same_traces and len(runs_a) > 1 and not output:
        lines = _lines_of_many(runs_a, runs_b, most)
    else:
        a = _pick(runs_a, path_a, name=name_a, option="--run-a")
        b = _pick(runs_b, path_b, name=name_b, option="--run-b")
        comparison = compare(a, b, same_traces=same_traces)
        if output:
            refuse_overwriting(output)
            write_text(output, msgspec.json.encode(comparison).decode() + "\n")
        changed = comparison.came, comparison.went, comparison.lost
        named = [[("", fire) for fire in fires] for fires in changed]
        lines = [*_lines(comparison), *_fire_lines(named, most)]
    print(for_log(*lines))
    return 0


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
    yield f"Paired on {plural(comparison.tasks, 'task')}."
    for label, side in sides.items():
        if side.unpaired:
            tasks = plural(len(side.unpaired), "task")
            yield f"Left out, {tasks} only in {label}: {list_tasks(side.unpaired)}."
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
        return (sign if value else "") + _FORMATS[figure.unit].format(abs(value))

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
