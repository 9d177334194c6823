"""Joins the records of a log that has one for each request into one for each conversation."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.model import Item, Message, Result
from pytest_procedural._traces.readers import message_lines
from pytest_procedural._traces.readers.chat import conversation, exchange, history
from pytest_procedural._traces.readers.chat.messages import read_messages
from pytest_procedural._traces.readers.chat.repeats import (
    Continuations,
    SeenHistory,
    Signature,
    signatures,
)
from pytest_procedural._traces.readers.coercion import Malformed, dig, first, identifier, number
from pytest_procedural._traces.readers.join_keys import JoinKeys, prefix_keys, stable_key
from pytest_procedural._traces.readers.usage import total_of

_OUTCOME = ("reward", "ending", "termination_reason", "guard_log")


@dataclass
class _LoggedRequest:
    record: Json
    info: Json
    messages: list[Any]
    items: tuple[Item, ...]
    transcript: list[Signature]

    @property
    def scope(self) -> tuple[str, ...]:
        return _scope(self.info)

    @property
    def has_reply(self) -> bool:
        return exchange.reply_of(self.record) is not None

    @property
    def waits(self) -> bool:
        return (
            not self.has_reply
            and bool(self.transcript)
            and self.transcript[-1][0] in ("user", "result")
        )

    @property
    def reply_id(self) -> str:
        replies = (dig(self.record, key, "id") for key in ("response", "output"))
        return identifier(next(filter(None, replies), None) or self.record.get("response_id"))

    @property
    def links_provided(self) -> list[tuple[str, str]]:
        """The ids by which a later request may go on from this one."""
        last = self.items[-1] if self.items else None
        links = [("call", call.id) for call in last.calls] if isinstance(last, Message) else []
        links += [("reply", self.reply_id), ("stored", history.stored_history(self.info))]
        return [(kind, id) for kind, id in links if id]

    @property
    def links_needed(self) -> list[tuple[str, str]]:
        """The ids by which this request may go on from an earlier one, the surest first."""
        links = [("reply", history.previous_reply(self.info))]
        links += [("stored", history.stored_history(self.info))]
        links += [("call", item.id) for item in reversed(self.items) if isinstance(item, Result)]
        return [(kind, id) for kind, id in links if id]


@dataclass
class _Thread:
    requests: list[_LoggedRequest] = field(default_factory=list)
    messages: list[Any] = field(default_factory=list)
    transcript: list[Signature] = field(default_factory=list)

    @property
    def latest(self) -> tuple[Item, ...]:
        """The item that the thread has come to."""
        return self.requests[-1].items[-1:]

    def as_record(self) -> Json:
        if len(self.requests) == 1:
            return self.requests[0].record
        info: Json = {}
        for request in self.requests:
            info |= {k: request.info[k] for k in _KEPT if k in request.info}
        # Each request's amounts are its own. The outcome's record may state the whole.
        for key in ("cost", "duration") if first(self.requests[-1].info, *_OUTCOME) is None else ():
            info[key] = total_of(number(request.info.get(key)) for request in self.requests)
        # Only the first request can follow something that the log lacks.
        opening = self.requests[0].info
        held = history.previous_reply(opening) or history.stored_history(opening)
        return info | {
            "previous_response_id": held,
            "messages": self.messages,
            "requests": [request.record for request in self.requests],
        }


_KEPT = (
    *("task_id", "functions", "tool_definitions", "toolConfig", "metadata"),
    *(*conversation.SYSTEM_KEYS, *conversation.FIELDS),
)


def groupings(records: list[Any], may_join: list[bool]) -> list[dict[int, Any]]:
    """Each conversation's record, by the position of its first request.

    In the first grouping the log lists the oldest request first. If it may list the newest first,
    as exports do, a second grouping takes it so. The right one has the fewer conversations.
    """
    besides = {n: _info(record) for n, record in enumerate(records) if may_join[n]}
    # Most files have a task or an outcome on each record, and are spared being parsed twice.
    counts = Counter(map(_scope, besides.values()))
    unfinished = {_scope(b) for b in besides.values() if first(b, *_OUTCOME) is None}
    shared = {scope for scope in unfinished if counts[scope] > 1}
    requests: dict[int, _LoggedRequest] = {}
    alone = {}
    for position, record in enumerate(records):
        joins = position in besides and _scope(besides[position]) in shared
        if not (joins and (request := _request(record))):
            alone[position] = record
        elif pair := _paired(requests, position, request):
            requests[position - 1] = pair
        else:
            requests[position] = request
    orders = [[*requests.items()]]
    if all(request.has_reply for request in requests.values()):
        orders.append(orders[0][::-1])
    return [dict(sorted((alone | _joined(order)).items())) for order in orders]


def join_keys_of(record: Any) -> JoinKeys | None:
    """Keys by which any two records that may be joined are linked, directly or through others.

    None for a bare reply, which belongs to whichever request stands before it.
    """
    if isinstance(record, dict):
        reply = exchange.reply_of(record)
        if reply is not None and reply == exchange.messages_of(record):
            return None
    scope = _scope(info := _info(record))
    is_open, start = first(info, *_OUTCOME) is None, stable_key(scope)
    task, _, *conversation_ids = scope
    if task or any(conversation_ids):
        return JoinKeys.of(provides=[start] * is_open, needs=[start])
    # Without an id, all records of a file would be one group, so their words and ids decide.
    if not (request := _request(record)):
        return JoinKeys.of(provides=(), needs=())
    *beginnings, transcript = [start, *prefix_keys(start, request.transcript)]
    provides = [transcript, *(stable_key(start, link) for link in request.links_provided)]
    needs = [*beginnings[1:], *(stable_key(start, link) for link in request.links_needed)]
    return JoinKeys.of(provides=provides if is_open else (), needs=needs)


def _joined(requests: Iterable[tuple[int, _LoggedRequest]]) -> dict[int, Json]:
    log = _Log()
    for position, request in requests:
        log.add(position, request)
    return {position: thread.as_record() for position, thread in log.threads.items()}


def _paired(
    earlier: dict[int, _LoggedRequest], position: int, reply: _LoggedRequest
) -> _LoggedRequest | None:
    """One record in place of a bare request and the bare reply that follows it."""
    asked, before = earlier.get(position - 1), earlier.get(position - 2)
    if asked is None or not asked.waits or asked.scope != reply.scope:
        return None
    if (
        before
        and before.waits
        and before.scope == reply.scope
        and before.transcript != asked.transcript
    ):
        return None  # The reply could be to either.
    if reply.messages != exchange.reply_of(reply.record):
        return None
    if not all(isinstance(item, Message) and item.by == "agent" for item in reply.items):
        return None
    wrapped = reply.record if "response" in reply.record else {"response": reply.record}
    return _request(asked.record | wrapped) if asked.record.get("response") is None else None


def _info(record: Any) -> Json:
    return conversation.info_of(record) if isinstance(record, dict) else {}


def _scope(info: Json) -> tuple[str, ...]:
    """A request's task, trial and conversation ids. Requests join only if all of these agree."""
    keys = ("task_id", "trial", *message_lines.CONVERSATION_KEYS)
    return tuple(identifier(info.get(key)) for key in keys)


def _request(record: Any) -> _LoggedRequest | None:
    record = {"messages": record} if isinstance(record, list) else record
    try:
        messages = exchange.messages_of(record) or []
        items = read_messages(messages, keep_ids=True)[0]
        return _LoggedRequest(
            record, conversation.info_of(record), messages, items, signatures(items)
        )
    except (Malformed, RecursionError):
        return None  # The fault is reported when the record is read.


class _Log:
    def __init__(self) -> None:
        self.threads: dict[int, _Thread] = {}
        self._transcripts = Continuations()
        #: For each id, a thread and how many requests it had when the id was seen.
        self._by_id: dict[tuple[object, ...], tuple[int, int]] = {}

    def add(self, position: int, request: _LoggedRequest) -> None:
        scope = request.scope
        # A transcript that is no longer than another is a second trial, and does not continue it.
        if (number := self._transcripts.take(request.transcript[:-1], scope)) is not None:
            thread = self.threads[number]
            thread.messages, thread.transcript = request.messages, request.transcript
        elif (number := self._followed(request)) is not None:
            thread = self.threads[number]
            fresh = _after_overlap(thread, request)
            thread.messages = thread.messages + fresh
            thread.transcript = thread.transcript + signatures(read_messages(fresh)[0])
        else:
            number = position
            thread = self.threads[number] = _Thread([], request.messages, request.transcript)
        thread.requests.append(request)
        if first(request.info, *_OUTCOME) is not None:
            return  # It has ended, so nothing continues it.
        self._transcripts.open(number, thread.transcript, scope)
        self._by_id |= {
            (scope, *link): (number, len(thread.requests)) for link in request.links_provided
        }

    def _followed(self, request: _LoggedRequest) -> int | None:
        """The thread that a request goes on with, though it does not repeat all of it."""
        for link in request.links_needed:
            number, length = self._by_id.get((request.scope, *link), (None, 0))
            if number is None or len(self.threads[number].requests) != length:
                continue
            thread = self.threads[number]
            # Scripted models give every conversation the same call ids, so the words must fit too.
            if link[0] != "call" or _is_window(thread, request):
                return number
        return None


def _repeated(thread: _Thread, request: _LoggedRequest) -> int:
    """How many of its items a request with only its latest turns repeats. Its last one is new."""
    seen = SeenHistory()
    seen.answered(thread.latest)
    return seen.take(request.items[:-1])


def _is_window(thread: _Thread, request: _LoggedRequest) -> bool:
    repeated = signatures(request.items[: _repeated(thread, request)])
    return request.transcript[0][0] == "result" or (
        bool(repeated) and {*repeated} <= {*thread.transcript}
    )


def _after_overlap(thread: _Thread, request: _LoggedRequest) -> list[Any]:
    if history.previous_reply(request.info) or history.stored_history(request.info):
        return request.messages
    fresh = request.items[_repeated(thread, request) :]
    return request.messages[fresh[0].index :] if fresh else []
