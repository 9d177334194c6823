"""What coding agents' log files have in common: a record to a line, each with its time."""

from itertools import accumulate
from pathlib import Path
from typing import Any

from pytest_procedural._base.json_data import loads
from pytest_procedural._traces.readers.coercion import dig, string
from pytest_procedural._traces.readers.decoding import JsonFile, decode, read_bytes


def first_record(path: Path) -> Any:
    """A file's first line as JSON. An unreadable file gives None here, and an error when read."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return loads(file.readline())
    except OSError:
        return None


def read_logs(paths: list[Path]) -> list[JsonFile]:
    """Decode each of these files that is not empty."""
    return [decode(data, path) for path in paths if (data := read_bytes(path)).strip()]


def times(records: list[Any]) -> list[str]:
    """The latest timestamp so far, at each record. They are ISO 8601 in UTC, and sort as text."""
    return [*accumulate((string(dig(record, "timestamp")) or "" for record in records), max)]
