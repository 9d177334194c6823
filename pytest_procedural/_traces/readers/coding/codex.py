"""Codex CLI's rollouts: items of the Responses API, each in an envelope, among other events."""

import re
from functools import partial
from typing import Any

from msgspec.structs import replace

from pytest_procedural._base.json_data import Json, as_json_text, loads
from pytest_procedural._traces.model import CALLS, Folders, Message, Result, Trace, Unread
from pytest_procedural._traces.readers.chat import responses
from pytest_procedural._traces.readers.chat.parts import text_of
from pytest_procedural._traces.readers.coding import codex_files
from pytest_procedural._traces.readers.coding.logs import read_logs, times
from pytest_procedural._traces.readers.coding.session import UNRECORDED, SessionBuilder
from pytest_procedural._traces.readers.coercion import (
    Malformed,
    as_list,
    dig,
    identifier,
    mapping,
    string,
)
from pytest_procedural._traces.readers.completeness.schemas import unknown_item
from pytest_procedural._traces.readers.contents import Contents
from pytest_procedural._traces.readers.decoding import JsonFile
from pytest_procedural._traces.times import read_time

_ENVELOPES = ("session_meta", "turn_context", "response_item", "event_msg", "compacted")
#: Codex sends these in the user's name: a part that is one tagged block, or the project's notes.
_INJECTED = re.compile(
    r"# AGENTS\.md instructions|<(\w+_\w+|skill|INSTRUCTIONS)[ >].*</\1>\s*\Z", re.DOTALL
)
_BOOKKEEPING = ("ghost_snapshot", "compaction_summary", "context_compaction")
_SPAWN = "spawn_agent"
_REQUEST = "## My request for Codex:"  # An editor puts its open files before this line.
_EXITED = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,9})$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_NEVER_RAN = re.compile(
    r"apply_patch verification failed|(exec command|patch) rejected|aborted\b|failed in sandbox"
    r"|(exec_command|write_stdin) failed|execution error|failed to parse function arguments"
)


def fits(document: Any) -> bool:
    return any(
        dig(record, "type") in _ENVELOPES and isinstance(record.get("payload"), dict)
        for record in as_list(document)
    )


def read(file: JsonFile) -> Contents:
    records = as_list(file.document)
    spawns = any(dig(record, "payload", "name") == _SPAWN for record in records)
    delegates = read_logs(codex_files.sub_agents(file.path, records[0])) if spawns else []
    contents = Contents(
        parts=[delegate.path for delegate in delegates],
        errors=[error for delegate in delegates for error in delegate.errors],
    )
    rollouts = [records, *filter(None, (as_list(delegate.document) for delegate in delegates))]
    contents.add(partial(_read_session, rollouts), where=file.path)
    if any(not (trace.messages or trace.unread) for trace in contents.traces):
        return Contents(skipped="a session without messages", is_idle=True)
    return contents


def _read_session(rollouts: list[list[Any]]) -> Trace:
    """The first rollout is the session's own. The others, its sub-agents', join it by time."""
    session, met = SessionBuilder(), set[str]()
    threads: list[_Rollout] = []
    timed: list[tuple[str, _Rollout, Any]] = []
    for records in rollouts:
        threads.append(thread := _Rollout(session, codex_files.thread_of(records[0])))
        timed += [
            (time, thread, record)
            for time, record in zip(times(records), records, strict=True)
            if thread is threads[0] or _is_sub_agents_work(record, met)
        ]
        met.update(map(_identity, records) if len(rollouts) > 1 else ())
    for _, thread, record in sorted(timed, key=lambda entry: entry[0]):
        session.delegated = thread is not threads[0]
        try:
            thread.take(record)
        except Malformed as error:
            raise Malformed(f"message {session.length}: {error}") from None
    parents = {codex_files.thread_of(r[0]): codex_files.parent_of(r[0]) for r in rollouts[1:]}
    for thread in threads:
        session.unread += thread.lost({id for id in parents if parents[id] == thread.id})
    # Events repeat the items, and a compaction repeats the history.
    source = [r for _, _, r in timed if dig(r, "type") == "response_item" or not fits(r)]
    own = threads[0]
    return session.trace(
        source=source, complete=session.ends_turn, model=own.model, policy=own.policy
    )


def _is_sub_agents_work(record: Any, met: set[str]) -> bool:
    """Whether to keep a sub-agent's record, given the records already `met`.

    A sub-agent's words never reach the user, and a fork starts with a copy of its parent's work.
    """
    if dig(record, "type") != "response_item":
        return True
    return dig(record, "payload", "type") != "message" and _identity(record) not in met


def _identity(record: Any) -> str:
    return identifier(dig(record, "payload", "call_id")) or as_json_text(dig(record, "payload"))


class _Rollout:
    """Puts one rollout's records into a session that it may share with others."""

    def __init__(self, session: SessionBuilder, id: str) -> None:
        self.id = id
        self.model: str | None = None
        self.policy: str | None = None
        self._session = session
        self._folders = UNRECORDED
        self._turn = object()  # The model's items are one message until a result or a prompt.
        self._spawned: dict[int, str] = {}  # Each sub-agent's id, if given, by the result's place.

    def take(self, record: Any) -> None:
        kind, payload = dig(record, "type"), mapping(dig(record, "payload"), "`payload`")
        self._session.now = read_time(dig(record, "timestamp"))
        if kind in ("session_meta", "turn_context"):
            if cwd := string(payload.get("cwd")):
                self._folders = Folders(cwd, workspace=cwd)
            self.model = self.model or string(payload.get("model"))
            self.policy = self.policy or string(dig(payload, "base_instructions", "text"))
        elif kind == "response_item" and payload.get("type") == "message":
            self._message(payload)
        elif kind == "response_item" and responses.is_item(payload):
            self._item(payload)
        elif kind == "response_item" and payload.get("type") not in _BOOKKEEPING:
            self._session.unread += unknown_item(payload, self._session.length)

    def lost(self, found: set[str]) -> list[Unread]:
        """The sub-agents whose rollouts may be missing, given the ids of those that are not."""
        if len(found) >= len(self._spawned):
            return []
        return [
            Unread(f"message {at} started a sub-agent whose rollout was not found", CALLS, at)
            for at, id in self._spawned.items()
            if id not in found
        ]

    def _message(self, payload: Json) -> None:
        parts, role = as_list(payload.get("content") or ""), payload.get("role")
        texts = [text_of(part if isinstance(part, str) else [part]) for part in parts]
        if role == "assistant":
            self._session.agent("\n".join(filter(None, texts)), (), turn=self._turn)
        elif role == "user":
            own = (t.rpartition(_REQUEST)[2] for t in texts if not _INJECTED.match(t.lstrip()))
            self._session.user("\n".join(own).strip())
        if role != "assistant" or payload.get("phase") == "final_answer":
            self._turn = object()

    def _item(self, payload: Json) -> None:
        session = self._session
        server = (string(payload.get("namespace")) or "").removesuffix("__")
        if server.startswith("mcp__"):
            payload = {**payload, "server_label": server.removeprefix("mcp__")}
        unnamed = f"call-{len(session.calls)}"  # A search on the provider's side has no id.
        for item in responses.read_item(payload, session.length):
            if isinstance(item, Message):
                calls = tuple(replace(call, id=call.id or unnamed) for call in item.calls)
                session.folders = self._folders
                session.agent("", calls, turn=self._turn)
            else:
                self._result(replace(item, id=item.id or unnamed))
                self._turn = object()

    def _result(self, result: Result) -> None:
        session = self._session
        text, call = result.text, session.calls.get(result.id)
        if text.startswith('{"output"') and isinstance(wrapped := loads(text), dict):
            code = dig(wrapped, "metadata", "exit_code")
            if isinstance(code, int):
                text = f"Exit code: {code}\nOutput:\n{wrapped.get('output')}"
        head, _, output = text.partition("\nOutput:\n")
        exited, running = _EXITED.search(head[:500]), _RUNNING.search(head[:500])
        code = int(exited[1]) if exited else None
        session.result(result.id, text, error=bool(result.error or code or _NEVER_RAN.match(text)))
        if call and call.tool == "write_stdin":
            process = identifier(dig(call.args, "session_id"))
            session.add_output(f"{self.id} {process}", output, exit_code=code)
        elif running:
            session.start_process(f"{self.id} {running[1]}", output)
        elif call and call.tool == _SPAWN and isinstance(spawned := loads(text), dict):
            # A spawn that fails is answered in plain words.
            self._spawned[session.length - 1] = identifier(spawned.get("agent_id"))
