"""How the time grows with the input: each kind of input at one size, and at ten times that."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time

from benchmarks.speed.row import Row
from pytest_procedural import Guards

#: An input's name, and its processor seconds at the two sizes.
Times = tuple[str, float, float]

_PACK = Path(__file__).parents[2] / "examples/guard/shop.yaml"
#: The script's own sizes for these are too small to show their growth.
_LARGER = {"retail_long_wrong": "=100,1000", "many_amounts": "=400,4000"}


def worst(faults: Path, scratch: Path) -> Iterator[Row]:
    """The script in `faults` makes each input, and times whole processes on it. Two run at once."""
    names = re.findall(r"^@sc.*\ndef (\w+)", (faults / "growth/growth.py").read_text(), re.M)
    for name in ("retail_long=1", "coding_long=1"):  # Or a small run would also fill the caches.
        _run_script(faults, scratch, name)
    with ThreadPoolExecutor(2) as pool:
        found = [t for some in pool.map(partial(_scenario, faults, scratch), names) for t in some]
    found.append(_adapter(scratch))
    name, small, large = max(found, key=_ratio)
    measure = "Each input of `../shared/faults/growth`, at ten times the size"
    result = f"{large / small:.1f} times the time at worst (`{name}`)"
    yield Row(measure, f"{large:.2f} s", f"{small:.2f} s", result, "12")


def _scenario(faults: Path, scratch: Path, name: str) -> list[Times]:
    """The host's speed drifts, so where the time grows over tenfold, the median of three counts."""
    rounds = [_once(faults, scratch, name)]
    if max(map(_ratio, rounds[0])) > 10:
        rounds += [_once(faults, scratch, name) for _ in range(2)]
    return [sorted(times, key=_ratio)[len(times) // 2] for times in zip(*rounds, strict=True)]


def _ratio(times: Times) -> float:
    return times[2] / times[1]


def _once(faults: Path, scratch: Path, name: str) -> list[Times]:
    """Each size prints a line, with a time for each command."""
    *_, small, large = _run_script(faults, scratch, name + _LARGER.get(name, "")).splitlines()
    seconds = (map(float, re.findall(r"(\d+\.\d+)s", line)) for line in (small, large))
    return [(name, *pair) for pair in zip(*seconds, strict=True)]


def _run_script(faults: Path, scratch: Path, argument: str) -> str:
    variables = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    variables["BIN"] = str(Path(sys.executable).parent)
    with TemporaryDirectory(dir=scratch) as folder:
        for name in ("growth/growth.py", "lib.py", "shop.yaml"):
            shutil.copyfile(faults / name, Path(folder, Path(name).name))
        command = [sys.executable, "growth.py", argument]
        printed = subprocess.check_output(command, cwd=folder, env=variables, text=True)
    if re.search(r"KILLED|TRACEBACK|rc=(?![01]\b)", printed):
        raise SystemExit(f"a command did not finish its work:\n{printed}")
    return printed


def _adapter(scratch: Path, turns: int = 100) -> Times:
    """In this process, so with no start-up in either time."""
    rounds = [(_conversation(scratch, turns), _conversation(scratch, 10 * turns)) for _ in range(5)]
    return "adapter", *map(median, zip(*rounds, strict=True))


def _conversation(scratch: Path, turns: int) -> float:
    """At each of the model's messages, an adapter gives the whole history and saves the log."""
    with TemporaryDirectory(dir=scratch) as logs:
        guards, history = Guards(_PACK, logs=logs), []
        guard, start = guards.open("ada"), process_time()
        for turn in range(turns):
            call = {"id": f"c{turn}", "name": "get_order_details", "arguments": {"order_id": turn}}
            history.append({"role": "user", "content": f"And order {turn}?"})
            guard.follow(history)
            guard.propose(message := {"role": "assistant", "tool_calls": [call]})
            guards.save("ada")
            history += message, {"role": "tool", "tool_call_id": call["id"], "content": "pending"}
        return process_time() - start
