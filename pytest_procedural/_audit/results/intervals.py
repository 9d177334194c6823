"""Confidence intervals for means over tasks, and for their differences."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from math import cos, fsum, inf, isfinite, pi, sin, sqrt, tan
from typing import Literal

from pytest_procedural._audit.results.figures import mean

CONFIDENCE = 0.95
_MOST_FREEDOM = 200  #: More would narrow an interval by about 1%, and take long to work out.

Unit = Literal["rate", "count", "dollars", "seconds"]
Interval = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Moments:
    """What an interval needs to know of some tasks' values."""

    count: int = 0
    total: float = 0
    squares: float = 0

    @classmethod
    def of(cls, values: Iterable[float | None]) -> "Moments":
        known = [value for value in values if value is not None]
        return cls(len(known), sum(known), sum(value * value for value in known))

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(
            self.count + other.count, self.total + other.total, self.squares + other.squares
        )

    def padded(self, unit: Unit, times: int = 1) -> "Moments":
        return self + Moments.of([0, 1] * times) if unit in ("rate", "count") else self

    @property
    def mean(self) -> float:
        return self.total / self.count

    @property
    def squared_error(self) -> float:
        return max(self.squares - self.total * self.mean, 0) / (self.count - 1) / self.count


def interval(differences: Sequence[float], unit: Unit) -> Interval | None:
    """Student's interval for the mean difference, or None where the data show no spread.

    Rates and counts first get two more tasks, one that rose by 1 and one that fell by 1, as in
    Bonett and Price (2012). Without them, a few tasks that happen to agree would claim certainty.
    """
    if len(differences) < 2:
        return None
    values = [*differences, -1.0, 1.0] if unit in ("rate", "count") else differences
    centre, observed = mean(values) or 0.0, mean(differences) or 0.0
    squares = sum((value - centre) * (value - centre) for value in values)
    error = sqrt(squares / (len(values) - 1) / len(values))
    margin = _student(len(differences) - 1) * error
    return _around(centre, margin, observed, (-1, 1) if unit == "rate" else (-inf, inf))


def unpaired_interval(
    before: Moments, after: Moments, unit: Unit, confidence: float = CONFIDENCE
) -> Interval | None:
    """Welch's interval for the difference of two means, on the smaller side's degrees of freedom.

    For rates and counts each side first gets a task of 0 and one of 1, after Agresti and Caffo.
    """
    if (fewest := min(before.count, after.count)) < 2:
        return None
    was, now = (side.padded(unit) for side in (before, after))
    error = sqrt(was.squared_error + now.squared_error)
    observed, centre = after.mean - before.mean, now.mean - was.mean
    margin = _student(min(fewest - 1, _MOST_FREEDOM), confidence) * error
    return _around(centre, margin, observed, (-1, 1) if unit == "rate" else (-inf, inf))


def mean_interval(tasks: Moments, unit: Unit) -> Interval | None:
    """The interval for one run's own figure, on the same terms as `unpaired_interval`."""
    if tasks.count < 2:
        return None
    padded = tasks.padded(unit, times=2)  # As Agresti and Coull do.
    margin = _student(min(tasks.count - 1, _MOST_FREEDOM)) * sqrt(padded.squared_error)
    return _around(padded.mean, margin, tasks.mean, (0, 1 if unit == "rate" else inf))


def _around(centre: float, margin: float, observed: float, bounds: Interval) -> Interval | None:
    if not isfinite(margin) or margin < 1e-10 + 1e-7 * abs(centre):
        return None
    low, high = min(centre - margin, observed), max(centre + margin, observed)
    return round(max(low, bounds[0]), 8), round(min(high, bounds[1]), 8)


@cache
def _student(freedom: int, confidence: float = CONFIDENCE) -> float:
    """The critical value of t, by bisection on Abramowitz and Stegun's 26.7.3 and 26.7.4."""

    def within(angle: float) -> float:
        odd, cosine = freedom % 2, cos(angle)
        term, terms = cosine if odd else 1.0, []
        for power in range(odd, freedom - 1, 2):
            terms.append(term)
            term *= cosine * cosine * (power + 1) / (power + 2)
        series = sin(angle) * fsum(terms)
        return (angle + series) * 2 / pi if odd else series

    low, high = 0.0, pi / 2
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if within(middle) < confidence else (low, middle)
    return sqrt(freedom) * tan(high)
