"""Claude Code: a session's log, and what `--output-format stream-json` prints."""

import re
from functools import partial
from typing import Any

from pytest_procedural._base.json_data import Json
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.model import (
    BEFORE,
    CALLS,
    EVERYTHING,
    Folders,
    Message,
    Result,
    Trace,
    Unread,
)
from pytest_procedural._traces.readers.chat.parts import read_parts
from pytest_procedural._traces.readers.coding import claude_files
from pytest_procedural._traces.readers.coding.logs import read_logs
from pytest_procedural._traces.readers.coding.session import SessionBuilder
from pytest_procedural._traces.readers.coercion import (
    Malformed,
    as_list,
    dig,
    first,
    identifier,
    mapping,
    number,
    string,
)
from pytest_procedural._traces.readers.contents import Contents
from pytest_procedural._traces.readers.decoding import JsonFile

_TURNS = ("user", "assistant")
#: Records of these types hold nothing that was said or called.
_BOOKKEEPING = (
    *("summary", "system", "result", "progress", "attachment", "file-history-snapshot"),
    *("queue-operation", "permission-mode", "last-prompt", "pr-link", "custom-title", "ai-title"),
    *("agent-name", "tag", "stream_event", "tool_progress", "rate_limit_event"),
    *("api-request", "api-request-blob", "api-request-shape", "api-request-route", "tools-used"),
)
_MARKS = ("sessionId", "leafUuid", "snapshot", "parentUuid", "parent_tool_use_id")
DELEGATING = ("Task", "Agent")
_MOVING = ("EnterWorktree", "ExitWorktree")
_POLLING = ("BashOutput", "TaskOutput")

#: Claude Code puts these in the user's messages.
_INJECTED_TAG = LazyRegex(
    r"<(system-reminder|(?:ide_|local-command-|bash-|task-|teammate-|user-prompt-)[\w-]+"
    r"|command-message)(?: [^>]*)?>.*?(?:</\1>|\Z)",
    re.DOTALL,
)
_INJECTED_START = ("[Request interrupted by user", "Stop hook feedback:", "Caveat: The messages")
_TYPED_TAG = LazyRegex(r"</?command-(?:name|args)>")  # These hold a slash command.
_IN_BACKGROUND = LazyRegex(r"Command (?:running|was .{0,80}?) .{0,20}with ID: ([\w-]+)")
_EXIT_CODE = LazyRegex(r"<exit_code>(-?\d{1,9})</exit_code>")
_NOTIFICATION = LazyRegex(r"<task-id>([\w-]+)</task-id>.{0,2000}?exit code (-?\d{1,9})", re.DOTALL)


def fits(document: Any) -> bool:
    return any(map(_is_record, as_list(document)))


def _is_record(record: Any) -> bool:
    if not isinstance(record, dict):
        return False
    if record.get("type") in _TURNS:
        return isinstance(dig(record, "message", "content"), str | list)
    return record.get("type") in _BOOKKEEPING and "role" not in record and _is_marked(record)


def _is_marked(record: Json) -> bool:
    return any(key in record for key in _MARKS) or {"subtype", "session_id"} <= record.keys()


def read(file: JsonFile) -> Contents:
    records = as_list(file.document)
    if not any(dig(record, "type") in _TURNS for record in records):
        return Contents(skipped="a session without messages", is_idle=True)
    delegates = read_logs(claude_files.sub_agents(file.path, records))
    sessions = _sessions(claude_files.merged(records, [as_list(d.document) for d in delegates]))
    contents = Contents(
        is_run=len(sessions) > 1,
        parts=[delegate.path for delegate in delegates],
        errors=[error for delegate in delegates for error in delegate.errors],
    )
    for session in sessions:
        contents.add(partial(read_session, session), where=file.path)
    return contents


def _sessions(records: list[Any]) -> list[list[Any]]:
    """The records of each session, since one file may hold the streams of several."""
    found: dict[str, list[Any]] = {}
    id = next((i for record in records if (i := identifier(dig(record, "session_id")))), "")
    for record in records:
        if dig(record, "subtype") == "init":
            id = identifier(record.get("session_id"))
        found.setdefault(id, []).append(record)
    return [*found.values()]


def read_session(records: list[Any], *, search_turns: bool = True) -> Trace:
    """One session's trace. Without `search_turns`, only unknown records are checked."""
    reader = _Records(records)
    for record in records:
        try:
            reader.take(mapping(record, "a line"))
        except Malformed as error:
            raise Malformed(f"message {reader.session.length}: {error}") from None
    turns = [r.get("message") for r in records if search_turns and dig(r, "type") == "assistant"]
    return reader.trace(turns)


def typed(text: str) -> str:
    """What the user wrote, without what Claude Code added to it."""
    if "<" in text:
        text = _TYPED_TAG.sub("", _INJECTED_TAG.sub("", text)).strip()
    return "" if text.startswith(_INJECTED_START) else text


def _is_delegated(record: Any) -> bool:
    return bool(dig(record, "isSidechain") or dig(record, "parent_tool_use_id"))


class _Records:
    def __init__(self, records: list[Any]) -> None:
        self.session = SessionBuilder(in_order=True)
        # A sub-agent's log that is read by itself is a conversation like any other.
        self._is_alone = all(_is_delegated(r) for r in records if dig(r, "type") in _TURNS)
        self._met: set[str] = set()  # A resumed session repeats records.
        self._ids = {identifier(dig(record, "uuid")) for record in records}
        self._asked_at: dict[str, int] = {}  # The first message after each call to a sub-agent.
        self._delegated_at = -1  # The place of the latest record of a sub-agent.
        self._delegates = {identifier(dig(record, "agentId")) for record in records} - {""}
        self._folders: dict[str, Folders] = {}  # Those of each sub-agent, and the session's own.
        self._is_moving = False  # The client has been asked to change the session's folder.
        self._others: list[Json] = []
        self._model: str | None = None
        self._outcome: Json = {}

    def take(self, record: Json) -> None:
        kind, id = record.get("type"), identifier(record.get("uuid"))
        self.session.set_time(record.get("timestamp"))
        if kind in _TURNS:
            parent = identifier(record.get("parentUuid"))
            if parent and not self._met and parent not in self._ids:
                reason = "the log starts in the middle of a session"
                self.session.unread.append(Unread(reason, EVERYTHING, BEFORE))
            if not id or id not in self._met:
                self._turn(record)
            self._met.add(id)
        elif dig(record, "data", "type") == "agent_progress":
            self._turn({**mapping(dig(record, "data", "message"), "progress"), "isSidechain": True})
        elif dig(record, "attachment", "type") == "queued_command":  # Typed while the agent worked.
            self._user(as_list(record["attachment"].get("prompt") or ""), is_own=True)
        elif kind == "result":
            self._outcome = record
        elif record.get("subtype") == "init":
            self.session.move_to(record.get("cwd"))
        elif kind not in _BOOKKEEPING:
            self._others.append(record)

    def _turn(self, record: Json) -> None:
        session, message = self.session, mapping(record.get("message"), "`message`")
        parts = as_list(message.get("content") or "")
        is_own = self._is_alone or not _is_delegated(record)
        session.delegated = not is_own
        self._follow(record, "" if is_own else identifier(record.get("agentId")) or "?", parts)
        self._outcome = {}
        if not is_own:
            self._delegated_at = session.length
        if record.get("isCompactSummary") and not session.length:
            reason = "the session goes on from a summary of one that is not in this file"
            session.unread.append(Unread(reason, EVERYTHING, BEFORE))
        if record.get("type") != "assistant":
            is_typed = is_own and not (record.get("isMeta") or record.get("isCompactSummary"))
            outcome = first(record, "toolUseResult", "tool_use_result")
            self._user(parts, is_own=is_typed and not record.get("isSynthetic"), outcome=outcome)
        elif message.get("model") != "<synthetic>":  # Such as the words of an API error.
            self._model = self._model or (string(message.get("model")) if is_own else None)
            self._agent(parts, identifier(message.get("id")) or None, is_own=is_own)

    def _follow(self, record: Json, agent: str, parts: list[Any]) -> None:
        """A change of folder is the client's doing at a prompt, and at a worktree tool's word."""
        session = self.session
        session.folders = self._folders.get(agent, self._folders.get("", session.folders))
        is_prompt = record.get("type") == "user" and not any(dig(p, "tool_use_id") for p in parts)
        is_new = is_prompt or agent not in self._folders
        session.move_to(record.get("cwd"), by_client=is_new or self._is_moving)
        self._folders[agent] = session.folders
        if tools := [name for part in parts if (name := dig(part, "name"))]:
            self._is_moving = tools[-1] in _MOVING

    def _agent(self, parts: list[Any], turn: str | None, *, is_own: bool) -> None:
        """Take in a model's message. A sub-agent's words are left out: the user never sees them."""
        session = self.session
        for item in read_parts(parts, session.length, "agent"):
            if isinstance(item, Result):
                self._result(item, None)
                continue
            calls = tuple(c for c in item.calls if not c.id or c.id not in session.calls)
            session.agent(item.text if is_own else "", calls, turn=turn)
            self._asked_at |= {c.id: session.length for c in calls if c.tool in DELEGATING}

    def _user(self, parts: list[Any], *, is_own: bool, outcome: Any = None) -> None:
        for item in read_parts(parts, self.session.length, "user"):
            if not isinstance(item, Message):
                self._result(item, outcome)
                continue
            if "<task-notification>" in item.text:
                for process, code in _NOTIFICATION.findall(item.text):
                    self.session.add_output(process, "", exit_code=int(code))
            if is_own:
                self.session.user(typed(item.text))

    def _result(self, result: Result, outcome: Any) -> None:
        session, text = self.session, result.text
        if result.id and result.id in session.answered:
            return
        session.result(result.id, text, error=result.error)
        if (call := session.calls.get(result.id)) is None or result.error:
            return
        if call.tool == "Bash" and (started := _IN_BACKGROUND.match(text)):
            session.start_process(started[1], "")
        elif call.tool in _POLLING:
            process = identifier(dig(call.args, "bash_id") or dig(call.args, "task_id"))
            code = _EXIT_CODE.search(text[:500])
            session.add_output(process, text, exit_code=int(code[1]) if code else None)
        elif call.tool in DELEGATING and dig(outcome, "totalToolUseCount") != 0:
            at, agent = self._asked_at[call.id], identifier(dig(outcome, "agentId"))
            if agent not in self._delegates and self._delegated_at < at:
                reason = f"message {at - 1} ran a sub-agent whose log was not found"
                session.unread.append(Unread(reason, CALLS, at - 1))

    def trace(self, turns: list[Any]) -> Trace:
        """The trace. Without a `result` record, it is complete if it stops at a turn's end."""
        outcome, ending = self._outcome, string(self._outcome.get("subtype"))
        succeeded = ending == "success" and not outcome.get("is_error")
        self.session.folders = self._folders.get("", self.session.folders)
        milliseconds = number(outcome.get("duration_ms"))
        return self.session.trace(
            source=[*self._others, *turns],
            ending=ending,
            complete=succeeded if ending else self.session.ends_turn,
            model=self._model,
            cost=number(outcome.get("total_cost_usd")),
            duration=None if milliseconds is None else milliseconds / 1000,
        )
