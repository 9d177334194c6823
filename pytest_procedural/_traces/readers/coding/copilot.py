"""Copilot CLI's `events.jsonl`: one event of the session on each line."""

from functools import partial
from typing import Any

from pytest_procedural._base.json_data import Json, as_json_text
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.model import Call, Trace
from pytest_procedural._traces.readers.coding.session import SessionBuilder, one_session
from pytest_procedural._traces.readers.coercion import as_list, dig, identifier, mapping, string
from pytest_procedural._traces.readers.contents import Contents
from pytest_procedural._traces.readers.decoding import JsonFile

DELEGATING = ("task",)
_OPENINGS = ("session.start", "session.resume")
#: Events of these families hold no call of their own, though they may quote one.
_BOOKKEEPING = ("session.", "system.", "hook.", "permission.", "assistant.", "tool.", "subagent.")
_EXITED = LazyRegex(r"<(?:shellId: (\S+) completed|exited) with exit code (-?\d{1,9})>\s*\Z")
_RUNNING = LazyRegex(r"<command [^<>]*?shellId: ([\w-]+)[^<>]*>\s*\Z")


def fits(document: Any) -> bool:
    return any(
        dig(record, "type") in _OPENINGS and isinstance(record.get("data"), dict)
        for record in as_list(document)[:1]
    )


def read(file: JsonFile) -> Contents:
    return one_session(partial(read_session, as_list(file.document)), file.path)


def read_session(records: list[Any]) -> Trace:
    session, model, others = SessionBuilder(), None, []
    for record in (mapping(record, "a line") for record in records):
        kind, data = identifier(record.get("type")), mapping(record.get("data", {}), "`data`")
        is_own = not (record.get("agentId") or data.get("parentToolCallId"))
        session.delegated = not is_own
        session.set_time(record.get("timestamp"))
        if kind in (*_OPENINGS, "session.context_changed"):
            context = data.get("context", data)
            session.move_to(dig(context, "gitRoot") or dig(context, "cwd"), by_client=True)
            session.move_to(dig(context, "cwd"))
        elif kind == "user.message":
            if is_own and data.get("source") in (None, "user"):
                session.user(string(data.get("content")) or "")
        elif kind == "assistant.message":
            model = model or string(data.get("model"))
            calls = (_call(r, "name") for r in as_list(data.get("toolRequests") or []))
            session.agent((is_own and string(data.get("content"))) or "", (*calls,))
        elif kind == "tool.execution_start":
            if (call := _call(data, "toolName")).id not in session.calls:
                session.agent("", (call,))
        elif kind == "tool.execution_complete":
            _result(session, data)
        elif not kind.startswith(_BOOKKEEPING):
            others.append(record)
    trace = session.trace(source=others, complete=session.ends_turn, model=model)
    # Each session's file has the same name.
    trace.task = identifier(dig(records[0], "data", "sessionId")) if records else ""
    return trace


def _call(request: Any, name_key: str) -> Call:
    request = mapping(request, "a call")
    args = request.get("arguments") or {}
    args = args if isinstance(args, dict) else {"input": args}  # A patch is plain text.
    return Call(identifier(request.get(name_key)), args, identifier(request.get("toolCallId")))


def _result(session: SessionBuilder, data: Json) -> None:
    id = identifier(data.get("toolCallId"))
    text = as_json_text(dig(data, "error", "message") or dig(data, "result", "content") or "")
    tool = call.tool if (call := session.calls.get(id)) else ""
    code = exit_code(text) if tool in ("bash", "read_bash") else None
    session.result(id, text, error=data.get("success") is False or bool(code))
    if tool == "bash" and (running := _RUNNING.search(text[-500:])):
        session.start_process(running[1], text[: text.rindex("<command ")])
    elif call and tool == "read_bash":
        session.add_output(identifier(dig(call.args, "shellId")), text, exit_code=code)


def exit_code(output: str) -> int | None:
    return int(exited[2]) if (exited := _EXITED.search(output[-200:])) else None
