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

    def small(self, per_file: int) -> Path:
        return self._built(build, f"small-{per_file}", per_file=per_file)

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
}
MEASURES: dict[str, Measure] = {
    **TARGETS,
    "streaming": lambda given: processes.streaming(given.lines(), given.scratch),
    "shard": lambda given: processes.shard(given.files(), given.lines(), given.scratch),
    "executor": lambda given: processes.on_executor(given.lines(), given.files()),
    "long": lambda given: in_process.long_trace(given.traces, given.scratch),
    "pairs": lambda given: processes.pairs(given.small(12), given.small(48), given.scratch),
    "hook": lambda given: hook.events(
        given.traces.parents[1] / "coding/claude-code", given.scratch
    ),
    "proxy": lambda given: proxy.added(given.scratch),
    "journal": lambda given: journal.added(given.scratch),
    "idle": lambda given: processes.idle(given.scratch),
    "html": lambda given: browser.opening(given.workload(), given.scratch),
    # This one takes ten minutes, and runs only if it is named.
    "million": lambda given: processes.million(given.short()),
}


def measure(name: str, given: Inputs) -> list[Row]:
    return [Row(*row) for row in MEASURES[name](given)]


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("traces", type=Path, help="the folder of real tau2 runs")
    parser.add_argument("measures", nargs="*", help=f"some of {', '.join(MEASURES)}")
    parser.add_argument("--keep", type=Path, help="build the workload here, and reuse it")
    arguments = parser.parse_args()
    measures = arguments.measures or [name for name in MEASURES if name != "million"]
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
