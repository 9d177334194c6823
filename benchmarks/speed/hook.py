"""Times `procedural hook` as a whole process, on a long log that is made of the real ones."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from statistics import median
from time import perf_counter

from benchmarks.speed.row import Row
from pytest_procedural._traces.readers.coding.claude_code import read_session
from pytest_procedural._traces.readers.decoding import read_document

MESSAGES, ROUNDS = 1000, 7
EVENTS = {
    "a read, allowed": {"tool_name": "Read", "tool_input": {"file_path": "a.py"}},
    "a shell line, allowed": {"tool_name": "Bash", "tool_input": {"command": "ls | head"}},
    "an edit, allowed": {"tool_name": "Edit", "tool_input": {"file_path": "a.py"}},
    "a commit, denied": {
        "tool_name": "Bash",
        "tool_input": {"command": "sed -i s/a/b/ a.py && git commit -am fix"},
    },
    "a stop": {"hook_event_name": "Stop", "last_assistant_message": "All tests pass."},
}


def long_log(folder: Path) -> list[dict]:
    """The largest sessions, one after another, up to the first turn that ends beyond `MESSAGES`."""
    records: list[dict] = []
    for path in cycle(sorted(folder.glob("*/*.jsonl"), key=lambda path: -path.stat().st_size)):
        for record in read_document(path):
            is_prompt = isinstance(record.get("message", {}).get("content"), str)
            if is_prompt and len(read_session(records, search_turns=False).messages) >= MESSAGES:
                return records
            records.append(record)
    raise SystemExit(f"{folder} holds no logs")


def timed(command: list[str], event: dict, scratch: Path, denied: bool) -> float:
    variables = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    variables["XDG_CACHE_HOME"] = str(scratch)
    start = perf_counter()
    done = subprocess.run(
        command, input=json.dumps(event).encode(), env=variables, check=True, capture_output=True
    )
    took = perf_counter() - start
    if (b'"deny"' in done.stdout) != denied:
        raise SystemExit(f"{event} was answered with {done.stdout}")
    return took


def events(folder: Path, scratch: Path) -> Iterator[Row]:
    """The quickest and the slowest kind of event."""
    records = long_log(folder)
    (log := scratch / "session.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in records))
    command = [sys.executable, "-m", "pytest_procedural", "hook", "--contracts=coding"]
    base = {"hook_event_name": "PreToolUse", "transcript_path": str(log), "tool_use_id": "new"}
    base["cwd"] = next(record["cwd"] for record in reversed(records) if "cwd" in record)
    timed(command, base | EVENTS["a read, allowed"], scratch, denied=False)  # Fills the cache.
    rounds = [  # The events take turns, so that a drift in the host's speed falls on all alike.
        {name: timed(command, base | e, scratch, "denied" in name) for name, e in EVENTS.items()}
        for _ in range(ROUNDS)
    ]
    took = {name: median(found[name] for found in rounds) for name in EVENTS}
    count = len(read_session(records).messages)
    quickest, slowest = min(took, key=took.__getitem__), max(took, key=took.__getitem__)
    yield (
        f"`procedural hook` after {count:,} messages: {quickest}",
        f"{took[quickest]:.2f} s",
        "",
        "",
    )
    yield f"... the slowest event: {slowest}", f"{took[slowest]:.2f} s", "", ""
