"""Gemini CLI's chats: a header, and then each message again whenever it has changed."""

import hashlib
import re
from functools import partial
from pathlib import Path
from typing import Any

from pytest_procedural._base.json_data import Json, as_json_text
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.model import CALLS, Call, Trace, Unread
from pytest_procedural._traces.readers.coding.session import SessionBuilder, one_session
from pytest_procedural._traces.readers.coercion import as_list, dig, identifier, mapping, string
from pytest_procedural._traces.readers.contents import Contents
from pytest_procedural._traces.readers.decoding import JsonFile

DELEGATING = ("invoke_agent",)
_ENDED = ("success", "error", "cancelled")
_INJECTED = LazyRegex(r"<(session_context|hook_context)>.*?</\1>", re.DOTALL)
#: What the user attached follows this line.
_ATTACHED = "--- Content from referenced files ---"
_WRAPPED = LazyRegex(r"<untrusted_context>\n(?:Output: )?(.*)\n</untrusted_context>", re.DOTALL)
_FAILED = LazyRegex(r"^(?:Exit Code: -?[1-9]\d*|Signal: \w+)(?:\n[A-Z][\w ]+: .*)*\Z", re.M)


def fits(document: Any) -> bool:
    header = next(iter(as_list(document)), None)
    return isinstance(header, dict) and {"sessionId", "projectHash"} <= header.keys()


def read(file: JsonFile) -> Contents:
    records = as_list(file.document)
    root = _project_root(file.path, records[0])
    return one_session(partial(read_session, records, root), file.path)


def _project_root(log: Path, header: Json) -> str | None:
    """A chat gives only the hash of its folder. A file above it has the path."""
    for folder in log.absolute().parents[:3]:
        try:
            root = (folder / ".project_root").read_bytes().strip()
        except OSError:
            continue
        if hashlib.sha256(root).hexdigest() == header.get("projectHash"):
            return root.decode("utf-8", "replace")
    return None


def read_session(records: list[Any], root: str | None) -> Trace:
    session, model = SessionBuilder(in_order=True), None
    session.move_to(root)
    others = []
    for message in _latest_versions(records):
        session.set_time(message.get("timestamp"))
        if message.get("type") == "user":
            session.user(_INJECTED.sub("", _words(message)).partition(_ATTACHED)[0].strip())
        elif message.get("type") == "gemini":
            model = model or string(message.get("model"))
            _turn(session, message)
        else:
            others.append(message)
    return session.trace(source=others, complete=session.ends_turn, model=model)


def _latest_versions(records: list[Any]) -> list[Json]:
    """Messages that were rewound or summarised away stay, since their calls have run."""
    messages: dict[object, Json] = {}
    for record in (mapping(record, "a line") for record in records):
        listed = as_list(record.get("messages") or dig(record, "$set", "messages") or [])
        for message in [record] if "type" in record else listed:
            message = mapping(message, "a message")
            key = identifier(message.get("id")) or object()
            messages[key] = messages.get(key, {}) | message
    return [*messages.values()]


def _words(message: Json) -> str:
    parts = (p for p in as_list(message.get("content") or "") if not dig(p, "thought"))
    return "\n".join(filter(None, (string(p) or string(dig(p, "text")) for p in parts)))


def _turn(session: SessionBuilder, message: Json) -> None:
    entries = [mapping(entry, "a call") for entry in as_list(message.get("toolCalls") or [])]
    calls = [
        Call(
            identifier(e.get("name")), mapping(e.get("args", {}), "`args`"), identifier(e.get("id"))
        )
        for e in entries
    ]
    session.agent(_words(message), (*calls,))
    asked_at = session.length - 1
    for call, entry in zip(calls, entries, strict=True):
        if entry.get("status") not in _ENDED:
            continue
        answers = (dig(p, "functionResponse", "response") for p in as_list(entry.get("result")))
        answer = next(filter(None, answers), None)
        text, failed = outcome(call.tool, dig(answer, "error") or dig(answer, "output") or "")
        session.set_time(entry.get("timestamp"))
        session.result(call.id, text, error=failed or entry["status"] != "success")
        if call.tool in DELEGATING and entry["status"] == "success":
            reason = f"message {asked_at} ran a sub-agent, whose calls are not in this chat"
            session.unread.append(Unread(reason, CALLS, asked_at))


def outcome(tool: str, output: Any) -> tuple[str, bool]:
    """A tool's own output, and whether it tells of a command that failed."""
    text = as_json_text(output)
    text = wrapped[1] if (wrapped := _WRAPPED.match(text)) else text
    return text, tool == "run_shell_command" and bool(_FAILED.search(text[-500:]))
