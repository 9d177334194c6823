"""The start of a new process with a guard, beside the same start in an earlier commit."""

from __future__ import annotations

import os
import resource
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from benchmarks.speed.row import Row

EARLIER, ROUNDS = "fe3f629", 15
_CHECKOUT = Path(__file__).resolve().parents[2]
_PROGRAM = """
from pytest_procedural import Guard

guard = Guard("retail")
guard.observe({"role": "user", "content": "Please cancel order #W1234567."})
arguments = '{"order_id": "#W1234567", "reason": "no longer needed"}'
call = {"id": "1", "function": {"name": "cancel_pending_order", "arguments": arguments}}
decision = guard.review({"role": "assistant", "tool_calls": [call]})
assert "retail.authenticate-first" in [fire.contract for fire in decision.fires]
"""


def first_review(scratch: Path) -> Iterator[Row]:
    """The processor time of the whole process, with bytecode on both sides."""
    with TemporaryDirectory(dir=scratch) as temporary:
        earlier, cache = Path(temporary, "earlier"), Path(temporary, "cache")
        _extract(EARLIER, earlier)
        # Nothing can be kept below the null device, as in a home that is read-only.
        starts = (_CHECKOUT, cache), (_CHECKOUT, Path(os.devnull)), (earlier, cache)
        # The three take turns, and the first round only fills the caches.
        rounds = [[_seconds(*start) for start in starts] for _ in range(ROUNDS + 1)][1:]
    kept, unkept, before = map(median, zip(*rounds, strict=True))
    for label, ours, target in (
        (f"A new process through its first review, against commit `{EARLIER}`", kept, "0.6"),
        ("That first review where no pack can be cached", unkept, ""),
    ):
        ratio = f"{ours / before:.2f} times the time"
        yield Row(label, f"{ours:.2f} s", f"{before:.2f} s", ratio, target)


def _extract(commit: str, folder: Path) -> None:
    archive = folder.with_suffix(".zip")
    command = ["git", "archive", f"--output={archive}", commit, "pytest_procedural", "contracts"]
    subprocess.run(command, cwd=_CHECKOUT, check=True)
    with ZipFile(archive) as files:
        files.extractall(folder)


def _seconds(checkout: Path, cache: Path) -> float:
    """With `-c`, Python imports from the current folder before any installed package."""
    unwanted = ("PYTHONDONTWRITEBYTECODE", "PYTHONSAFEPATH")
    variables = {name: value for name, value in os.environ.items() if name not in unwanted}
    variables["XDG_CACHE_HOME"] = str(cache)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-c", _PROGRAM], cwd=checkout, env=variables, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
