"""What a guard saw and what it stopped, as a file that the readers understand."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.json_data import Json, detached
from pytest_procedural._live.guard.ledger import WriteState
from pytest_procedural._traces.answers.failure import STOPPED
from pytest_procedural._traces.masking.stand_ins import KEY_FILE, key_in, users_key
from pytest_procedural._traces.model import BlockedDraft, Call, Gap, Item, Message, Result, Trace
from pytest_procedural._traces.readers.chat.conversation import (
    read,
    read_alone,
    read_conversation,
    stated_unread,
)
from pytest_procedural._traces.readers.chat.history import claimed_history
from pytest_procedural._traces.readers.chat.journal import as_log, is_journal, without_torn_line
from pytest_procedural._traces.readers.coercion import as_list, dig, plain

History = Iterable[Any] | Mapping[str, Any] | os.PathLike[str] | str


class LedgerEntry(msgspec.Struct):
    """A saved entry of the ledger. Messages alone cannot tell a lost answer from a refusal."""

    call: int  #: Its position among the conversation's calls.
    outcome: WriteState
    result: str = ""
    lost: bool = False


class LoadedHistory(NamedTuple):
    """An earlier conversation. Only a guard's own log has a header and a ledger."""

    trace: Trace
    length: int
    ledger: list[LedgerEntry] | None = None
    entries: Sequence[Json] = ()  #: A journal's lines, where `trace` has only its header.

    @property
    def contents(self) -> list[Any]:
        said = [*self.trace.messages, *self.trace.blocked]
        calls = [call.args for part in said for call in getattr(part, "calls", ())]
        return [[part.text for part in said], calls, [*self.entries]]


def as_messages(items: Sequence[Item], length: int, start: int = 0) -> list[Json]:
    """The items as chat messages, each at its own index, so that message numbers survive."""
    places: list[list[Item]] = [[] for _ in range(start, length)]
    for item in items:
        places[item.index - start].append(item)
    return [_as_message(place) | _stamps(place) for place in places]


def _stamps(items: list[Item]) -> Json:
    """When a message came, and from which agent. A result among its parts has its own time."""
    message = next((item for item in items if type(item) is Message), None)
    stamps = _timestamp(message or items[0]) if message or len(items) == 1 else {}
    if message and message.agent:
        stamps["agent"] = message.agent
    if message and message.tools is not None:
        stamps["agent_tools"] = [*message.tools]
    return stamps


def _timestamp(item: Item | Call) -> Json:
    return {"timestamp": item.time.isoformat()} if item.time else {}


def _lost(result: Result) -> Json:
    return {} if result.lost is None else {"answer_lost": result.lost}


def _as_message(items: list[Item]) -> Json:
    if not items:
        # This placeholder has no text, which a reader would take for the guard's policy.
        return {"role": "system"}
    if len(items) > 1:
        by_agent = any(type(item) is Message and item.by == "agent" for item in items)
        parts = [part for item in items for part in _as_parts(item)]
        return {"role": "assistant" if by_agent else "user", "content": parts}
    if isinstance(item := items[0], Result):
        flags = ({"error": True} if item.error else {}) | _lost(item)
        return {"role": "tool", "tool_call_id": item.id, "content": item.text, **flags}
    message: Json = {"role": "assistant" if item.by == "agent" else "user", "content": item.text}
    if item.calls:
        message["tool_calls"] = [_as_call(call, "arguments") for call in item.calls]
    return message


def _as_parts(item: Item) -> list[Json]:
    if isinstance(item, Result):
        part = {"tool_use_id": item.id, "content": item.text, "is_error": item.error}
        return [{"type": "tool_result", **part, **_lost(item), **_timestamp(item)}]
    calls = [{"type": "tool_use", **_as_call(call, "input")} for call in item.calls]
    return [{"type": "text", "text": item.text}, *calls]


def _as_call(call: Call, args: str) -> Json:
    approval = _timestamp(call) | ({"approval": call.approval} if call.approval else {})
    return {"id": call.id, "name": call.tool, args: detached(call.args), **approval}


def open_history(history: History) -> tuple[LoadedHistory, Callable[[], str]]:
    """A history, and what gives the key of its stand-ins."""
    if not isinstance(history, str | os.PathLike):
        return read_history(history, "history"), users_key
    path = Path(history)
    # Most guards open no file, and are spared the import of every way to unpack one.
    from pytest_procedural._traces.readers.decoding import decode, read_bytes

    file = decode(without_torn_line(read_bytes(path)), path)
    if file.errors:
        raise file.errors[0]
    has_key = is_journal(file.document) and (path.parent / KEY_FILE).exists()
    return read_history(file.document, str(history)), partial(
        key_in, path.parent
    ) if has_key else users_key


def read_history(history: Iterable[Any] | Mapping[str, Any], where: str) -> LoadedHistory:
    if is_journal(history):
        header, *entries = as_list(history)
        return LoadedHistory(
            read_alone(lambda: read(as_log(header)), where=where), 0, None, entries
        )
    if isinstance(history, Mapping) and "guard_log" in history:
        trace = read_conversation(history, where=where)
        trace.unread = stated_unread(history)  # What the first guard missed stays unknown.
        try:
            ledger = msgspec.convert(history.get("ledger"), list[LedgerEntry] | None)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise InputError(where, f"the guard's `ledger` is damaged: {error}.") from None
        return LoadedHistory(trace, _length(history.get("messages"), trace), ledger)
    messages = history.get("messages") if isinstance(history, Mapping) else history
    if not isinstance(messages, Iterable) or isinstance(messages, str | Mapping):
        raise InputError(where, "give a list of messages, a guard's log, or the path of either.")
    kept, blocked = _without_drafts([*messages], where)
    around = history if isinstance(history, Mapping) else {}
    whole = read_conversation({**around, "messages": kept}, where=where)
    gaps: frozenset[Gap] = frozenset({"user_calls"})
    claimed = {*claimed_history(kept)}  # Else a user could type a summary to lift a rule.
    unread = tuple(part for part in whole.unread if part not in claimed)
    trace = Trace(messages=whole.messages, blocked=blocked, gaps=gaps, unread=unread)
    return LoadedHistory(trace, _length(kept, trace))


def _length(messages: Any, trace: Trace) -> int:
    last = max((item.index for item in trace.messages), default=-1)
    return max(last + 1, len(messages) if isinstance(messages, list) else 0)


def _without_drafts(messages: list[Any], where: str) -> tuple[list[Any], tuple[BlockedDraft, ...]]:
    """Split a model's history into the real messages and the drafts that a guard stopped.

    A stopped draft is known by the guard's feedback, which follows it.
    """
    messages = [*map(plain, messages)]
    dropped: set[int] = set()
    blocked = []
    for draft in read_conversation(messages, where=where).messages:
        if type(draft) is Message and draft.by == "agent":
            span = range(draft.index, draft.index + 1 + max(len(draft.calls), 1))
            replies = [dig(message, "content") for message in messages[span.start + 1 : span.stop]]
            if len(replies) == len(span) - 1 and all(str(r).startswith(STOPPED) for r in replies):
                after = draft.index - len(dropped)
                blocked.append(BlockedDraft(after, (), replies[0], draft.text, draft.calls))
                dropped.update(span)
    return [m for index, m in enumerate(messages) if index not in dropped], tuple(blocked)
