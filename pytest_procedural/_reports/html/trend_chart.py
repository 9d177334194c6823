"""Where the marks go in the chart of one figure or cause over time."""

from dataclasses import dataclass
from math import ceil, floor, log10

from pytest_procedural._audit.results.trends import TimeSeries
from pytest_procedural._reports.trend import shown

_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 330, 18, 128


@dataclass(slots=True)
class Mark:
    run: int
    x: float
    y: float
    span: tuple[float, float] | None  #: The heights of the interval's ends.


@dataclass(slots=True)
class TrendChart:
    marks: list[Mark]
    shifts: list[float]  #: The x of each, between its run and the one before.
    up: dict[str, float]  #: The y of each tick, by its label.
    left: int = _LEFT
    right: int = _RIGHT
    top: int = _TOP
    bottom: int = _BOTTOM


def trend_chart(series: TimeSeries) -> TrendChart:
    step = (_RIGHT - _LEFT) / len(series.points)
    highest = max(max(p.interval or [p.value or 0]) for p in series.points)
    digit = 10.0 ** floor(log10(highest)) if highest > 0 else 1
    top = max(ceil(highest / digit), 1) * digit

    def height(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * value / top, 1)

    marks = [
        Mark(
            run,
            x=round(_LEFT + step * (run + 0.5), 1),
            y=height(point.value),
            span=point.interval and (height(point.interval[0]), height(point.interval[1])),
        )
        for run, point in enumerate(series.points)
        if point.value is not None
    ]
    shifts = [round(_LEFT + step * shift.run, 1) for shift in series.shifts]
    return TrendChart(marks, shifts, {shown(v, series.unit): height(v) for v in (0, top / 2, top)})
