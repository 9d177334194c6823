"""The part of the Markdown report that sets runs beside their snapshots."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pytest_procedural._audit.results.ranking import rank
from pytest_procedural._audit.results.regression import UNPAIRED
from pytest_procedural._audit.results.report import Change, GateResult, Report
from pytest_procedural._base.text import plural
from pytest_procedural._reports.markdown_parts import LINES, code, grid, more
from pytest_procedural._reports.summary import figure

_ROWS = 15
_GONE = {
    "replaced": "A fire is replaced if its contract has a new fire in the same trace.",
    "lost": "A fire is lost if its trace is gone, or its contract is unknown there or was edited.",
}


class _Compared(NamedTuple):
    name: str
    gate: GateResult
    change: Change


#: A run's name, and the other cells of a row about that run.
_RunRow = tuple[str, list[str]]


def since_snapshot(report: Report) -> Iterator[str]:
    compared = [
        _Compared(run.name, run.gate, run.gate.change)
        for run in report.runs
        if run.gate and run.gate.change
    ]
    if not compared:
        return
    changed = sorted(filter(_differs, compared), key=lambda run: run.gate.passed)

    def table(head: list[str], rows: Sequence[_RunRow], *, labels: int) -> Iterator[str]:
        rows = [(name, cells[: len(head)]) for name, cells in rows]
        if len(report.runs) == 1:
            return grid(head, [cells for _, cells in rows], most=_ROWS, labels=labels)
        named = [[code(name), *cells] for name, cells in rows]
        return grid(["Run", *head], named, most=_ROWS, labels=labels + 1)

    yield "### Since the snapshot"
    borrowed = [run for run in compared if run.change.baseline]
    for name, _, change in borrowed[:LINES]:
        model = f", of {code(change.former_model)}" if change.former_model else ""
        yield f"{code(name)} is held against the snapshot {code(change.baseline or '')}{model}."
    yield from more(len(borrowed) - LINES)
    unpaired = [run for run in compared if not run.change.paired]
    for name, gate, _ in unpaired[:LINES]:
        test = f", so {UNPAIRED} compares them" if gate.gate == "regression" else ""
        yield f"{code(name)} has other tasks than its snapshot{test}."
    yield from more(len(unpaired) - LINES)
    is_paired = len(unpaired) < len(compared)
    head = ["Figure", "Before", "After", *["Tasks better", "Tasks worse"] * is_paired]
    yield from table(head, [*_figure_rows(changed)], labels=1)
    states = {fire.state for run in changed for fire in run.change.gone}
    gone = [state for state in _GONE if state in states]
    head = ["Contract", "Severity", "Violated before", "Violated after"]
    head += ["New fires", "Fixed", *map(str.title, gone)] * is_paired
    yield from table(head, _contract_rows(changed, report, gone), labels=2)
    if gone:
        yield " ".join(_GONE[state] for state in gone)
    if same := len(compared) - len(changed):
        yield f"No figure and no fire has changed in {plural(same, 'run')}."
    if rises := _rise_rows([run for run in changed if run.gate.gate == "regression"], report):
        yield "### Largest rises"
        head = ["Contract", "Severity", "The gate's verdict", "Before", "After", "Rise"]
        yield from table(head, rises, labels=3)


def _differs(run: _Compared) -> bool:
    moved = any(one.better or one.worse or one.before != one.after for one in run.change.figures)
    return moved or bool(run.change.contracts)


def _figure_rows(runs: Sequence[_Compared]) -> Iterator[_RunRow]:
    for name, _, change in runs:
        for one in change.figures:
            label = f"{one.name} without minor" if one.without_minor else one.name
            values = figure(one.before), figure(one.after)
            yield name, [label, *values, str(one.better), str(one.worse)]


def _contract_rows(runs: Sequence[_Compared], report: Report, gone: Sequence[str]) -> list[_RunRow]:
    entries = [(run, id, one) for run in runs for id, one in run.change.contracts.items()]
    entries.sort(key=lambda entry: (rank(report.contracts[entry[1]]), -entry[2].new))
    rows = []
    for (name, _, change), id, one in entries:
        before = f"{one.violated_before} of {change.traces_before}"
        cells = [
            code(id),
            report.contracts[id].severity,
            "not judged" if one.violated_before is None else before,
            f"{one.violated_after} of {change.traces_after}",
            *map(str, (one.new, one.fixed, *(getattr(one, state) for state in gone))),
        ]
        rows.append((name, cells))
    return rows


def _rise_rows(runs: Sequence[_Compared], report: Report) -> list[_RunRow]:
    """The contracts whose share of violating traces rose most, the most severe of them first."""
    rises = []
    for run in runs:
        for id, one in run.change.contracts.items():
            if one.violated_before is not None:
                before = one.violated_before / run.change.traces_before
                if (after := one.violated_after / run.change.traces_after) > before:
                    rises.append((run, id, before, after))
    largest = sorted(rises, key=lambda rise: rise[2] - rise[3])[:LINES]
    rows = []
    for run, id, before, after in sorted(largest, key=lambda rise: rank(report.contracts[rise[1]])):
        shares = f"{before:.1%}", f"{after:.1%}", f"+{100 * (after - before):.1f} points"
        severity = report.contracts[id].severity
        rows.append((run.name, [code(id), severity, _verdict(run, id), *shares]))
    return rows


def _verdict(run: _Compared, id: str) -> str:
    kinds = {f.kind for f in run.gate.findings if f.contract == id and f.level == "failure"}
    if "worse" in kinds:
        return "**worse**" if run.gate.too_small else "**beyond chance**"
    if "policy" in kinds:
        return "**fails by policy**"
    return "within chance" if id in run.gate.tested else "not tested"
