"""A trend as lines for a terminal, and the words that its page shares with them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pytest_procedural._audit.results.intervals import Unit
from pytest_procedural._audit.results.trends import Shift, TimeSeries, Trend
from pytest_procedural._base.text import plural
from pytest_procedural._reports.summary import table

FORMATS = {"rate": "{:.3f}", "count": "{:.2f}", "dollars": "${:.4f}", "seconds": "{:.1f}s"}
_CAUSES = 5


class Cell(NamedTuple):
    value: str
    interval: str
    shift: Shift | None


def shown(value: float | None, unit: Unit) -> str:
    return "n/a" if value is None else FORMATS[unit].format(value)


def cells(series: TimeSeries) -> list[Cell]:
    shifts = {shift.run: shift for shift in series.shifts}
    return [
        Cell(
            shown(point.value, series.unit),
            "-".join(shown(end, series.unit) for end in point.interval or ()),
            shifts.get(position),
        )
        for position, point in enumerate(series.points)
    ]


def changes(trend: Trend) -> list[tuple[TimeSeries, Shift, str]]:
    """Each shift with its sentence, in order of time."""
    found = []
    for series in (*trend.figures, *trend.causes):
        for shift in series.shifts:
            before, after = (shown(value, series.unit) for value in (shift.before, shift.after))
            verb = "rose" if shift.after > shift.before else "fell"
            found.append((series, shift, f"{verb} from {before} to {after}"))
    return sorted(found, key=lambda entry: entry[1].run)


def trend_lines(trend: Trend, width: int, *, verbose: bool) -> Iterator[str]:
    found = changes(trend)
    yield f"{plural(len(trend.runs), 'run')}, {plural(len(found), 'change')} beyond chance"
    for series, shift, words in found:
        yield f"  {shift.direction:<7} from {trend.runs[shift.run]} on: {series.name} {words}"
    most = None if verbose else max(sum(bool(one.shifts) for one in trend.causes), _CAUSES)
    yield from _tables(trend, trend.figures, width)
    if causes := trend.causes[:most]:
        yield from ("", "The share of traces with each cause:")
        yield from _tables(trend, causes, width)
    if rest := len(trend.causes) - len(causes):
        yield f"... and {plural(rest, 'more cause')} without a change; -v shows all."
    yield ""
    yield f"In brackets is the {trend.confidence:.0%} interval. * marks where a change began."
    yield from (f"warning: {warning}" for warning in trend.warnings)


def _tables(trend: Trend, series: Sequence[TimeSeries], width: int) -> Iterator[str]:
    """A row for each run, and as many tables as the columns need."""
    labels = [("", *trend.runs), ("traces", *map(str, trend.traces))]
    groups = [[*labels]]
    for one in series:
        texts = (f"{v} ({ends})" if ends else v for v, ends, _ in cells(one))
        marks = (" *" if cell.shift else "  " for cell in cells(one))
        column = (f"{one.name}  ", *(text + mark for text, mark in zip(texts, marks, strict=True)))
        needed = sum(max(map(len, texts)) + 2 for texts in (*groups[-1], column))
        if needed > width and len(groups[-1]) > len(labels):
            groups.append([*labels])
        groups[-1].append(column)
    for columns in groups:
        yield from ("", *table([*zip(*columns, strict=True)]))
