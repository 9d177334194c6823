"""The folder in which Strands' `FileSessionManager` keeps a session, a file for each message."""

from pathlib import Path

from pytest_procedural._traces.model import Trace
from pytest_procedural._traces.readers.chat import conversation
from pytest_procedural._traces.readers.chat.history import skipped_numbers
from pytest_procedural._traces.readers.coercion import Malformed, number
from pytest_procedural._traces.readers.decoding import read_object


def record_of(folder: Path) -> Path | None:
    record = folder / "session.json"
    is_session = folder.name.startswith("session_") and (folder / "agents").is_dir()
    return record if is_session and record.is_file() else None


def read(folder: Path, record: Path) -> Trace:
    files = sorted(folder.glob("agents/*/messages/message_*.json"))
    if len({file.parent for file in files}) != 1:
        raise Malformed("a session should hold the messages of exactly one agent.")
    stored = sorted(map(read_object, files), key=lambda entry: number(entry.get("message_id")) or 0)
    messages = [entry.get("redact_message") or entry.get("message") for entry in stored]
    trace = conversation.read({"messages": messages})
    # The files count from 0, and the check allows a start at 0 or at 1.
    trace.unread += tuple(skipped_numbers((number(e.get("message_id")) or 0) + 1 for e in stored))
    trace.default_task(folder.name.removeprefix("session_"))
    return trace
