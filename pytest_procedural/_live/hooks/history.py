"""A session so far: its log, and the results that hooks were told of and the log still lacks."""

import hashlib
import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.files import cache_folder, read_versioned, write_text
from pytest_procedural._base.json_data import Json, as_json_text
from pytest_procedural._traces.masking.mask import Mask
from pytest_procedural._traces.masking.stand_ins import StandIns, in_contents, users_key
from pytest_procedural._traces.readers import decoding
from pytest_procedural._traces.readers.coding import claude_code, claude_files
from pytest_procedural._traces.readers.coercion import as_list, dig, identifier

VERSION = 1
_KEPT_SECONDS = 24 * 3600  # A result that never reached its log is dropped after this long.


def logged(path: Path) -> list[Any]:
    """The records of a session and of its sub-agents. A new session may have no log yet."""
    if not path.exists():
        return []
    own = _whole_lines(path)
    if own and not claude_code.fits(own) and not all(dig(record, "type") for record in own):
        raise InputError(path, "not a log of Claude Code.")
    return claude_files.merged(own, [*map(_whole_lines, claude_files.sub_agents(path, own))])


def _whole_lines(path: Path) -> list[Any]:
    """A last line that is still being written is left for the next event."""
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


def answered_ids(records: list[Any]) -> set[str]:
    parts = (part for record in records for part in as_list(dig(record, "message", "content")))
    return {identifier(part.get("tool_use_id")) for part in parts if isinstance(part, dict)}


def call_record(event: Json, id: str) -> Json:
    """The call that an event is about, as the log will have it."""
    part = {"type": "tool_use", "id": id, "name": event["tool_name"], "input": event["tool_input"]}
    return {"type": "assistant", "cwd": event.get("cwd"), "message": {"content": [part]}}


def result_record(event: Json, id: str) -> Json:
    response, failed = event.get("tool_response"), event["hook_event_name"] != "PostToolUse"
    if process := dig(response, "backgroundTaskId"):
        text = f"Command running in background with ID: {process}"
    elif isinstance(dig(response, "stdout"), str):
        text = "\n".join(filter(None, (dig(response, "stdout"), dig(response, "stderr"))))
    else:
        text = as_json_text(event.get("error") if failed else response)
    part = {"type": "tool_result", "tool_use_id": id, "content": text, "is_error": failed}
    return {"type": "user", "message": {"content": [part]}, "toolUseResult": response}


class Journal:
    """One file for each result, since the hooks of parallel calls run at the same time."""

    def __init__(self, log: Path) -> None:
        self._folder = cache_folder() / "results"
        self._prefix = hashlib.sha256(os.fsencode(log)).hexdigest()[:24]

    def add(self, id: str, records: list[Json]) -> None:
        path = self._folder / f"{self._prefix}-{time.time_ns():020}-{os.getpid()}.json"
        hidden = in_contents(records, StandIns(Mask(parts=[records]), users_key).hide)
        write_text(
            path, json.dumps({"version": VERSION, "id": id, "records": hidden}), private=True
        )

    def not_yet_logged(self, answered: set[str]) -> list[Json]:
        """The records of the results that the log lacks. Those that it has are forgotten."""
        records = []
        for path in sorted(self._folder.glob("*.json")):
            try:
                is_ours = path.name.startswith(self._prefix)
                entry = read_versioned(path, "hook's journal", VERSION) if is_ours else {}
                is_old = time.time() - path.stat().st_mtime > _KEPT_SECONDS
                if is_old or entry.get("id") in answered:
                    path.unlink()
                else:
                    records += entry.get("records", ())
            except (InputError, OSError):
                if path.exists():  # Else another hook has just removed it.
                    raise
        return records
