"""Reads a log that its client is still writing."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from pytest_procedural._traces.readers import decoding
from pytest_procedural._traces.readers.coercion import as_list


def whole_lines(path: Path) -> list[Any]:
    """A new session may have no log yet. A half-written last line is left for the next event."""
    if not path.exists():
        return []
    whole, _, last = decoding.read_bytes(path).rpartition(b"\n")
    try:
        records = msgspec.json.Decoder().decode_lines(whole)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        if (file := decoding.decode(whole, path)).errors:
            raise file.errors[0] from None
        records = as_list(file.document)
    with suppress(ValueError):
        records.append(json.loads(last))
    return records
