"""Whole processes, timed from outside."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import NamedTuple

import psutil

from benchmarks.speed.row import Row

_CHECKOUT = Path(__file__).resolve().parents[2]
_CHECK = ["-m", "pytest_procedural", "check"]
_PYTEST = ["-m", "pytest", "-q", "-p", "no:cacheprovider"]
_JSON_LOAD = "import json, sys\nfor path in sys.argv[1:]: json.load(open(path, 'rb'))"
_EMPTY_TESTS = """
import pytest

@pytest.mark.parametrize("n", range({count}))
def test_empty(n): pass
"""
_ON_EXECUTOR = """
import multiprocessing, os, sys
from concurrent.futures import ProcessPoolExecutor
from pytest_procedural import check

with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
    report = check(sys.argv[1], executor=executor)
report.model_dump_json()
used, traces = os.times(), sum(run.traces for run in report.runs)
print(sum(used[:2]) / traces * 1e3, sum(used[2:4]) / traces * 1e3)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  #: The peak of the largest process.
    processor_seconds: float  #: Of all processes.

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def _python(arguments: Sequence[object], folder: Path, **variables: str) -> Cost:
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    start = perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        cwd=folder,
        env=environment | variables,
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        raise SystemExit(f"{arguments} ended with status {process.returncode}")
    return Cost(
        perf_counter() - start, usage.ru_maxrss * 1024 / 1e6, usage.ru_utime + usage.ru_stime
    )


def _row(name: str, ours: Cost, other: Cost, target: str = "") -> Row:
    ratio = f"{ours.seconds / other.seconds:.2f} times the time"
    return Row(name, str(ours), str(other), ratio, target)


def check(files: Path, scratch: Path) -> Iterator[Row]:
    paths = sorted(files.iterdir())
    commands = [*_CHECK, files], ["-c", _JSON_LOAD, *paths]
    ours, theirs = _medians([[_python(c, scratch) for c in commands] for _ in range(3)])
    yield _row(f"`procedural check` on {len(paths)} files, against `json.load`", ours, theirs, "4")


def demo(scratch: Path) -> Iterator[Row]:
    """In a project that has only the demo's runs, its snapshots and one empty test."""
    project = scratch / "demo"
    for folder in ("examples/runs", "snapshots"):
        shutil.copytree(_CHECKOUT / folder, project / folder, dirs_exist_ok=True)
    (project / "pytest.ini").write_text("[pytest]\n")
    (project / "test_one.py").write_text("def test_one(): pass\n")
    commands = [*_PYTEST, "--traces=examples/runs"], [*_PYTEST, "test_one.py"]
    # This must pass, and it fills the caches.
    subprocess.run([sys.executable, *commands[0]], cwd=project, check=True, capture_output=True)
    ours, empty = _medians([[_python(c, project) for c in commands] for _ in range(11)])
    name = "`pytest --traces` on the demo with its snapshots, against one empty test"
    yield _row(name, ours, empty, "2")


def shard(files: Path, scratch: Path) -> Iterator[Row]:
    whole = [*_CHECK, files, "--json=report.json"]
    a, b = (_python(c, scratch).processor_seconds for c in ([*whole, "--shard=1/4"], whole))
    name = "Processor time of `--shard=1/4`, against the whole"
    yield name, f"{a:.1f} s", f"{b:.1f} s", f"{a / b:.2f} times the time"


def streaming(lines: Path, scratch: Path) -> Iterator[Row]:
    size = lines.stat().st_size / 1e6
    with ThreadPoolExecutor(1) as background:
        running, together = background.submit(_python, [*_CHECK, lines], scratch), 0.0
        while not wait([running], timeout=0.05).done:
            together = max(together, _children_megabytes())
    name = "Peak memory on a JSON Lines file, against its size"
    for label, peak in ((name, running.result().megabytes), ("... of all processes", together)):
        yield label, f"{peak:,.0f} MB", f"{size:,.0f} MB", f"{peak / size:.2f} times the size"


def million(short: Path) -> Iterator[Row]:
    cost = _python([*_CHECK, short, "--contracts=contracts", "--json=report.json"], short.parent)
    yield "A million short traces", str(cost), f"{cost.processor_seconds:.0f} s of processor", ""


def on_executor(lines: Path, files: Path) -> Iterator[Row]:
    """What the first process must do itself limits what a cluster can gain."""
    for name, traces in (("JSON Lines", lines), ("tau2's results files", files)):
        command = [sys.executable, "-c", _ON_EXECUTOR, traces]
        own, others = map(float, subprocess.check_output(command, cwd=traces.parent).split())
        label = f"The first process, per trace, against an executor's workers: {name}"
        yield label, f"{own:.2f} ms", f"{others:.2f} ms", f"{own / (own + others):.0%} of the work"


def _children_megabytes() -> float:
    """Pages that processes share, such as those of Python itself, count once."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 1e6


def _medians(rounds: list[list[Cost]]) -> list[Cost]:
    return [sorted(costs)[len(costs) // 2] for costs in zip(*rounds, strict=True)]


def pairs(small: Path, scratch: Path) -> Iterator[Row]:
    """One file of the folder, and all of it."""
    junit = [*_PYTEST, "--junitxml=junit.xml"]
    for traces, rounds in ((min(small.iterdir()), 5), (small, 1)):
        _python([*_CHECK, traces, "--json=report.json"], scratch)
        runs = json.loads((scratch / "report.json").read_bytes())["runs"]
        count = sum(run["traces"] * len(run["contracts"]) for run in runs)
        (scratch / "test_empty.py").write_text(_EMPTY_TESTS.format(count=count))
        commands = [*junit, f"--traces={traces}"], [*junit, "test_empty.py"]
        ours, empty = _medians([[_python(c, scratch) for c in commands] for _ in range(rounds)])
        yield _row(f"{count:,} pair items with JUnit, against as many empty tests", ours, empty)
    per_trace = _python([*commands[0], "--procedural-items=trace"], scratch)
    yield _row("... with `--procedural-items=trace`, against the pair items", per_trace, ours)


def idle(scratch: Path) -> Iterator[Row]:
    """Two views of this environment, one without our files: `-p no:` would still scan them."""
    installed = [*Path(sysconfig.get_path("purelib")).iterdir()]
    if not any(entry.name == "pytest_procedural" for entry in installed):
        raise SystemExit("this needs the package installed from a wheel, as `make bench` does")
    (project := scratch / "idle").mkdir(exist_ok=True)
    (project / "test_one.py").write_text("def test_one(): pass\n")
    views = scratch / "with", scratch / "without"
    for view in views:
        view.mkdir(exist_ok=True)
        for entry in installed:
            wanted = view.name == "with" or not entry.name.startswith("pytest_procedural")
            if wanted and not (view / entry.name).exists():
                (view / entry.name).symlink_to(entry)
    rounds = []
    for number in range(41):
        order = views if number % 2 else views[::-1]
        took = {v: _python(["-S", *_PYTEST], project, PYTHONPATH=str(v)).seconds for v in order}
        rounds.append([took[view] * 1e3 for view in views])
    ours, other = map(median, zip(*rounds, strict=True))
    extra = median(a - b for a, b in rounds)
    yield "pytest with no `--traces`", f"{ours:.0f} ms", f"{other:.0f} ms", f"{extra:+.1f} ms"
