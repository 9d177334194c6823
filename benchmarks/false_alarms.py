"""Simulates the regression gate: its false alarms, and the smallest rise that it detects.

python benchmarks/false_alarms.py paired|unpaired [SCALE]

SCALE multiplies the number of simulated pairs. The standard errors go as one over its root.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from pytest_procedural._audit.results.regression import (
    CLEAN,
    CLEAN_WITHOUT_MINOR,
    CRITICAL,
    JOINT,
    PASS,
    Measure,
    Sample,
    Undecided,
    regressions,
)


class Size(NamedTuple):
    tasks: int
    trials: int
    paired: bool = True  #: If false, the second run has tasks of its own.


SIZES = {
    "paired": [Size(40, 1), Size(114, 1), Size(114, 4)],
    "unpaired": [Size(tasks, 1, paired=False) for tasks in (40, 114, 456)],
}
LEVEL = 0.05
POWER = 0.8
SUCCESS = 0.7
# As in real runs, a few contracts fire often, some seldom and most never.
TYPICAL = [0.5, 0.2, 0.1, 0.05, 0.05, 0.02, 0.02, 0.01, 0.01, 0.01] + [0.0] * 20
# The hardest case for the correction: every contract could raise an alarm.
BUSY = [0.3] * 30
# How often each contract passes where it does not fire. The rare ones come and go by chance.
PASSING = [0.9, 0.6, 0.4, 0.2, 0.1, 0.05] * 5
WITH_UNKNOWN = 0.2
# The contracts are major, minor and critical in turn.
_MINOR, _MAJOR = (JOINT, CLEAN), (JOINT, CLEAN, CLEAN_WITHOUT_MINOR)
FIGURES_BY_SEVERITY = [_MAJOR, _MINOR, (*_MAJOR, CRITICAL)]
# With the pairs drawn at each size. Large and busy ones are slow to test.
SCENARIOS = [("typical", TYPICAL, [2000, 1000, 500]), ("busy", BUSY, [2000, 1000, 500])]
PAIRS_FOR_POWER = 100


def propensities(random: Random, rates: Sequence[float], tasks: int) -> list[list[float]]:
    """Per task, its chance of each event. A rule tends to break on the same tasks each time."""
    return [
        [rate and random.betavariate(2 * rate, 2 * (1 - rate)) for rate in rates]
        for _ in range(tasks)
    ]


def draw(
    random: Random,
    tasks: Sequence[Sequence[float]],
    passing: Sequence[Sequence[float]],
    trials: int,
) -> Sample:
    def trace(task: Sequence[float], passes: Sequence[float]) -> frozenset[Measure]:
        success, with_unknown, *fires = task
        bad: list[Measure] = [] if random.random() < success else [PASS, JOINT]
        if random.random() < with_unknown:
            bad.append(Undecided(None))
        for i, (chance, passed) in enumerate(zip(fires, passes, strict=False)):
            if chance and random.random() < chance:
                bad += f"c{i}", *FIGURES_BY_SEVERITY[i % 3]
            elif random.random() >= passed:
                bad.append(Undecided(f"c{i}"))
        return frozenset(bad)

    pairs = enumerate(zip(tasks, passing, strict=True))
    return {str(i): [trace(*pair) for _ in range(trials)] for i, pair in pairs}


def failures(
    random: Random, rates: Sequence[float], size: Size, rise: float = 0
) -> list[str | None]:
    """The contract or figure of each failure, when the first contract's rate goes up by `rise`."""
    count, trials, paired = size

    def new_tasks() -> list[list[list[float]]]:
        return [propensities(random, r, count) for r in ([SUCCESS, WITH_UNKNOWN, *rates], PASSING)]

    first = new_tasks()
    tasks, passing = first if paired else new_tasks()
    extra = rise / (1 - rates[0])
    worse = [[*task[:2], task[2] + extra * (1 - task[2]), *task[3:]] for task in tasks]
    ids = [f"c{i}" for i in range(len(rates))]
    measures = [*FIGURES_BY_SEVERITY[-1], PASS, *ids, Undecided(None), *map(Undecided, ids)]
    before, after = draw(random, *first, trials), draw(random, worse, passing, trials)
    if not paired:
        after = {f"new-{task}": traces for task, traces in after.items()}
    found = regressions(before, after, measures, LEVEL)
    return [finding.contract for finding in found if finding.level == "failure"]


def false_alarms(rates: Sequence[float], size: Size, repeats: int) -> float:
    random = Random(f"false alarms {size[:2]} {LEVEL}")
    return sum(bool(failures(random, rates, size)) for _ in range(repeats)) / repeats


def smallest_rise(start: float, size: Size, repeats: int) -> int:
    """In points, the least rise of a contract for which the gate names it, with enough power."""
    low, high = 0, 64
    while high - low > 1:
        points = (low + high) // 2
        random = Random(f"power {start} {size[:2]} {points}")
        found = sum(
            "c0" in failures(random, [start, *TYPICAL[:-1]], size, points / 100)
            for _ in range(repeats)
        )
        low, high = (low, points) if found >= POWER * repeats else (points, high)
    return high


def main(sizes: Sequence[Size], scale: float) -> None:
    def row(label: str, cells: Sequence[str]) -> None:
        print(f"| {label} | {' | '.join(cells)} |", flush=True)

    row("", [f"{tasks * trials} traces" for tasks, trials, _ in sizes])
    row("---", ["--:"] * len(sizes))
    for name, rates, repeats in SCENARIOS:
        pairs = zip(sizes, (round(scale * count) for count in repeats), strict=True)
        row(f"False alarms, {name} contracts", [f"{false_alarms(rates, *p):.1%}" for p in pairs])
    for start in (0.0, 0.1):
        rises = (smallest_rise(start, size, round(scale * PAIRS_FOR_POWER)) for size in sizes)
        row(f"Smallest rise detected, from {start:.0%}", [f"{rise} points" for rise in rises])


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in SIZES:
        sys.exit(__doc__)
    main(SIZES[sys.argv[1]], float(sys.argv[2]) if sys.argv[2:] else 1)
