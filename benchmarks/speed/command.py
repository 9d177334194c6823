"""Builds the workload and prints the table."""

from __future__ import annotations

import argparse
import os
import platform
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed import (
    browser,
    growth,
    hook,
    in_process,
    journal,
    look_back,
    processes,
    proxy,
    starting,
)
from benchmarks.speed.row import Row
from benchmarks.speed.workload import build, build_lines, build_short


class Inputs(NamedTuple):
    """The inputs of the measures. Each is built when it is first asked for, and then reused."""

    traces: Path
    scratch: Path

    def workload(self) -> Path:
        return self._built(build, "workload")

    def files(self) -> Path:
        return self._built(build, "files", times=8, per_file=48)

    def small(self) -> Path:
        return self._built(build, "small", per_file=12)

    def lines(self) -> Path:
        return self._built(build_lines, "lines.jsonl", size=230_000_000)

    def short(self) -> Path:
        return self._built(build_short, "short", count=1_000_000)

    def _built(self, builder: Callable[..., Path], name: str, **how: int) -> Path:
        # Another process builds it, since a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            return pool.submit(builder, self.traces, self.scratch / name, **how).result()


Measure = Callable[[Inputs], Iterable[Row]]
TARGETS: dict[str, Measure] = {
    "monitor": lambda given: in_process.monitor(given.traces, given.workload(), given.scratch),
    "guard": lambda given: in_process.guard(given.traces, given.scratch),
    "dogwood": lambda given: look_back.look_back(given.scratch),
    "check": lambda given: processes.check(given.files(), given.scratch),
    "demo": lambda given: processes.demo(given.scratch),
    "start": lambda given: starting.first_review(given.scratch),
    "growth": lambda given: growth.worst(given.traces.parents[1] / "faults", given.scratch),
}
MEASURES: dict[str, Measure] = {
    **TARGETS,
    "streaming": lambda given: processes.streaming(given.lines(), given.scratch),
    "shard": lambda given: processes.shard(given.files(), given.scratch),
    "pairs": lambda given: processes.pairs(given.small(), given.scratch),
    "hook": lambda given: hook.events(
        given.traces.parents[1] / "coding/claude-code", given.scratch
    ),
    "proxy": lambda given: proxy.added(given.scratch),
    "journal": lambda given: journal.added(given.scratch),
    "idle": lambda given: processes.idle(given.scratch),
    "html": lambda given: browser.opening(given.workload(), given.scratch),
}
#: These take minutes, and run only if they are named.
SLOW: dict[str, Measure] = {
    "keys": lambda given: in_process.many_keys(given.scratch),
    "executor": lambda given: processes.on_executor(given.lines(), given.files()),
    "million": lambda given: processes.million(given.short()),
}


def measure(name: str, given: Inputs) -> list[Row]:
    return [Row(*row) for row in (MEASURES | SLOW)[name](given)]


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("traces", type=Path, help="the folder of real tau2 runs")
    parser.add_argument("measures", nargs="*", help=f"some of {', '.join(MEASURES | SLOW)}")
    parser.add_argument("--targets", action="store_true", help="only the rows that have a target")
    parser.add_argument("--keep", type=Path, help="build the workload here, and reuse it")
    arguments = parser.parse_intermixed_args()
    measures = arguments.measures or (TARGETS if arguments.targets else MEASURES)
    traces = arguments.traces.resolve()
    packages = ", ".join(
        f"{name} {version(name)}" for name in ("pytest", "msgspec", "sponsio", "dogwood-py")
    )
    print(f"Python {platform.python_version()}, {packages}; {os.cpu_count()} cores\n")
    print("| Measure | Ours | Beside | Result | Target |\n|---|--:|--:|--:|--:|")
    others = []
    with tempfile.TemporaryDirectory() as temporary:
        (scratch := (arguments.keep or Path(temporary)).resolve()).mkdir(exist_ok=True)
        # Each measure gets a fresh process, which is as small and as cold as the last one.
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
            for name in measures:
                for row in pool.submit(measure, name, Inputs(traces, scratch)).result():
                    if row.target:
                        print(f"| {' | '.join(row)} |", flush=True)
                    else:
                        others.append(row)
    if others:
        print("\n| Measure | Ours | Beside | Result |\n|---|--:|--:|--:|")
    for row in others:
        print(f"| {' | '.join(row[:-1])} |")
