"""Where the marks go in a run's chart of pass^k, proc-clean^k and joint^k against k."""

from dataclasses import dataclass
from itertools import pairwise
from math import ceil

from pytest_procedural._audit.results.report import PerK, RunReport

_LEFT, _RIGHT, _TOP, _BOTTOM = 30, 186, 10, 118
_LINE_HEIGHT = 13
_MOST_TICKS = 8

Point = tuple[float, float]


@dataclass(slots=True)
class Series:
    name: str
    last: float  #: The figure at the largest k.
    marks: list[Point]
    line: list[Point]
    label: float  #: The height of the series' name, beside the line's end.


@dataclass(slots=True)
class Chart:
    series: list[Series]
    tax: list[Point]  #: The area between pass^k and joint^k.
    across: dict[int, float]  #: The x of each tick, by its k.
    up: dict[str, float]  #: The y of each tick, by its label.
    left: int = _LEFT
    right: int = _RIGHT
    bottom: int = _BOTTOM


def chart(run: RunReport) -> Chart:
    ks = sorted(run.clean_k)
    across = {k: round(_LEFT + (_RIGHT - _LEFT) * (k - 0.5) / len(ks), 1) for k in ks}
    figures = {"pass": run.pass_k, "proc-clean": run.clean_k, "joint": run.joint_k}
    drawn = {name: one for name in figures if (one := _series(name, figures[name], across))}
    _spread(sorted(drawn.values(), key=lambda series: series.label))
    both = "pass" in drawn and "joint" in drawn
    return Chart(
        series=[*drawn.values()],
        tax=drawn["pass"].line + drawn["joint"].line[::-1] if both else [],
        across={k: across[k] for k in ks[:: ceil(len(ks) / _MOST_TICKS) or 1]},
        up={f"{value:g}": _height(value) for value in (0, 0.5, 1)},
    )


def _height(value: float) -> float:
    return round(_BOTTOM - (_BOTTOM - _TOP) * value, 1)


def _series(name: str, per_k: PerK, across: dict[int, float]) -> Series | None:
    known = [(x, value) for k, x in across.items() if (value := per_k.get(k)) is not None]
    if not known:
        return None
    marks = [(x, _height(value)) for x, value in known]
    x, y = marks[-1]
    # A lone point gets a short level line, whose pattern tells the figures apart.
    line = marks if len(marks) > 1 else [(x - 58, y), (x + 58, y)]
    return Series(name, last=known[-1][1], marks=marks, line=line, label=y)


def _spread(from_top: list[Series]) -> None:
    """Moves the labels apart, and keeps them above the axis."""
    for above, below in pairwise(from_top):
        below.label = max(below.label, above.label + _LINE_HEIGHT)
    for steps, series in enumerate(reversed(from_top)):
        series.label = round(min(series.label, _BOTTOM - steps * _LINE_HEIGHT), 1)
