"""Codex CLI's rollouts: items of the Responses API, each in an envelope, among other events."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import replace

from pytest_procedural._base.json_data import Json, as_json_text, loads
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.model import CALLS, Call, Folders, Message, Result, Trace, Unread
from pytest_procedural._traces.readers.chat import responses
from pytest_procedural._traces.readers.chat.parts import text_of
from pytest_procedural._traces.readers.coding import codex_files, codex_scripts
from pytest_procedural._traces.readers.coding.logs import read_logs, times
from pytest_procedural._traces.readers.coding.session import UNRECORDED, SessionBuilder, one_session
from pytest_procedural._traces.readers.coercion import (
    Malformed,
    as_list,
    dig,
    identifier,
    mapping,
    string,
)
from pytest_procedural._traces.readers.completeness.code import calls_in_code
from pytest_procedural._traces.readers.completeness.schemas import unknown_item
from pytest_procedural._traces.readers.contents import Contents
from pytest_procedural._traces.readers.decoding import JsonFile

_ENVELOPES = ("session_meta", "turn_context", "response_item", "event_msg", "compacted")
#: Codex sends these in the user's name: a part that is one tagged block, or the project's notes.
_INJECTED = LazyRegex(
    r"# AGENTS\.md instructions|<(\w+_\w+|skill|INSTRUCTIONS)[ >].*</\1>\s*\Z", re.DOTALL
)
_BOOKKEEPING = ("ghost_snapshot", "compaction_summary", "context_compaction", "additional_tools")
_SPAWN = "spawn_agent"
#: The first runs a script, and the second waits for one that is taking long.
SCRIPTING = ("exec", "wait")
_REQUEST = "## My request for Codex:"  # An editor puts its open files before this line.
_EXITED = LazyRegex(r"^(?:Exit code:|Process exited with code) (-?\d{1,9})$", re.MULTILINE)
_RUNNING = LazyRegex(r"^Process running with session ID (\d+)$", re.MULTILINE)
_NEVER_RAN = LazyRegex(
    r"apply_patch verification failed|(exec command|patch) rejected|aborted\b|failed in sandbox"
    r"|(exec_command|write_stdin) failed|execution error|failed to parse function arguments"
)


def fits(document: Any) -> bool:
    return any(
        dig(record, "type") in _ENVELOPES and isinstance(record.get("payload"), dict)
        for record in as_list(document)
    )


def spawns(records: list[Any]) -> bool:
    return any(dig(record, "payload", "name") == _SPAWN for record in records)


def read(file: JsonFile) -> Contents:
    records = as_list(file.document)
    delegates = read_logs(codex_files.sub_agents(file.path, records[0])) if spawns(records) else []
    contents = Contents(
        parts=[delegate.path for delegate in delegates],
        errors=[error for delegate in delegates for error in delegate.errors],
    )
    rollouts = [records, *filter(None, (as_list(delegate.document) for delegate in delegates))]
    return one_session(partial(read_session, rollouts), file.path, contents)


def read_session(rollouts: list[list[Any]]) -> Trace:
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
        session.unread += thread.unseen()
    # Events repeat the items, and a compaction repeats the history.
    source = [r for _, _, r in timed if dig(r, "type") == "response_item" or not fits(r)]
    own = threads[0]
    session.folders = own.folders
    trace = session.trace(
        source=source, complete=session.ends_turn, model=own.model, policy=own.policy
    )
    if own.has_items:  # Then each command and patch has one, though it may come after its script.
        guessed = {*calls_in_code(trace)}
        trace.unread = tuple(part for part in trace.unread if part not in guessed)
    return trace


def _is_sub_agents_work(record: Any, met: set[str]) -> bool:
    """Whether to keep a sub-agent's record, given the records already `met`.

    A sub-agent's words never reach the user, and a fork starts with a copy of its parent's work.
    """
    if dig(record, "type") != "response_item":
        return True
    return dig(record, "payload", "type") != "message" and _identity(record) not in met


def _identity(record: Any) -> str:
    return identifier(dig(record, "payload", "call_id")) or as_json_text(dig(record, "payload"))


def _command(call: Call) -> str | None:
    return string(dig(call.args, "cmd"))


class _Rollout:
    """Puts one rollout's records into a session that it may share with others."""

    def __init__(self, session: SessionBuilder, id: str) -> None:
        self.id = id
        self.model: str | None = None
        self.policy: str | None = None
        self._session = session
        self.folders = UNRECORDED
        self._turn = object()  # The model's items are one message until a result or a prompt.
        self._spawned: dict[int, str] = {}  # Each sub-agent's id, if given, by the result's place.
        self._written: dict[str, list[Call]] = {}  # By script, its calls that have not ended.
        self._script_at: int | None = None  # The place of the first script that may have acted.
        self.has_items = False
        self._unseen: dict[str, int] = {}  # Running processes whose command is not known.
        self._processes: set[str] = set()

    def take(self, record: Any) -> None:
        kind, payload = dig(record, "type"), mapping(dig(record, "payload"), "`payload`")
        self._session.set_time(dig(record, "timestamp"))
        if kind == "event_msg" and payload.get("type") == "item_completed":
            self._completed(mapping(payload.get("item"), "`item`"))
        elif kind == "world_state":
            self._still_running(dig(payload, "state", "command_sessions", "sessions"))
        elif kind in ("session_meta", "turn_context"):
            if cwd := string(payload.get("cwd")):
                self.folders = Folders(cwd, workspace=cwd)
            self.model = self.model or string(payload.get("model"))
            self.policy = self.policy or string(dig(payload, "base_instructions", "text"))
        elif kind == "response_item" and payload.get("type") == "message":
            self._message(payload)
        elif kind == "response_item" and responses.is_item(payload):
            self._item(payload)
        elif kind == "response_item" and payload.get("type") not in _BOOKKEEPING:
            self._session.unread += unknown_item(payload, self._session.length)

    def _completed(self, item: Json) -> None:
        """A call that a script made. Any other has a `response_item` of its own."""
        self.has_items, session = True, self._session
        if not (self._written and (exchange := codex_scripts.completed(item))):
            return
        (call, result), process = exchange, identifier(item.get("process_id"))
        self._processes.add(process)
        self._unseen.pop(process, None)
        if session.is_running(key := f"{self.id} {process}"):
            session.add_output(key, result.text, exit_code=int(result.error))
        elif call.id not in session.calls:
            self._take_written(lambda other: _command(other) == _command(call))
            self._inner(call, result.text, error=result.error)

    def _take_written(self, fits: Callable[[Call], bool]) -> Call | None:
        for calls in reversed(self._written.values()):
            if call := next(filter(fits, calls), None):
                calls.remove(call)
                return call
        return None

    def _inner(self, call: Call, text: str, *, error: bool) -> None:
        session = self._session
        session.folders = self.folders
        call = replace(call, id=call.id or f"call-{len(session.calls)}")
        session.agent("", (call,))
        session.result(call.id, text, error=error)

    def _still_running(self, processes: Any) -> None:
        for process in processes if isinstance(processes, dict) and self._written else ():
            key = f"{self.id} {process}"
            if process in self._processes or self._session.is_running(key):
                continue
            self._processes.add(process)
            if call := self._take_written(lambda call: bool(_command(call))):
                self._inner(call, f"Process running with session ID {process}", error=False)
                self._session.start_process(key, "")
            else:
                self._unseen[process] = self._session.length

    def unseen(self) -> list[Unread]:
        """The calls that scripts made, and the rollout does not show."""
        places = [*self._unseen.values()]
        if self._script_at is not None and not self.has_items:
            places.append(self._script_at)
        reason = "a script ran a command that the rollout does not show"
        return [Unread(reason, CALLS, at) for at in places]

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
                session.folders = self.folders
                session.agent("", calls, turn=self._turn)
                for call in calls:
                    self._start_script(call)
            else:
                self._result(replace(item, id=item.id or unnamed))
                self._turn = object()

    def _start_script(self, call: Call) -> None:
        if call.tool != SCRIPTING[0] or (script := string(dig(call.args, "input"))) is None:
            return
        waiting = self._session.is_waiting
        self._written = {id: calls for id, calls in self._written.items() if waiting(id)}
        self._written[call.id] = codex_scripts.written_calls(script)
        if self._script_at is None and codex_scripts.ACTS.search(script):
            self._script_at = self._session.length - 1

    def _end_script(self, result: Result) -> None:
        """A call that was refused counts as an attempt. The script has gone no further."""
        written = self._written.get(result.id, [*self._written.values()][-1])
        has_failed = result.text.startswith("Script failed")
        if written and codex_scripts.REFUSAL.search(result.text):
            quoted = [call for call in written if (_command(call) or "\0") in result.text]
            written.remove(call := (quoted or written)[0])
            self._inner(call, result.text.rpartition("Script error:\n")[2], error=True)
        self._session.result(result.id, result.text, error=has_failed)

    def _result(self, result: Result) -> None:
        session = self._session
        text, call = result.text, session.calls.get(result.id)
        if call and call.tool in SCRIPTING and self._written:
            self._end_script(result)
            return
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
