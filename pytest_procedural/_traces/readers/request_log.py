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
from pytest_procedural._traces.readers.coercion import Malformed, dig, first, identifier, number
from pytest_procedural._traces.readers.continuations import Continuations, Mark, marks
from pytest_procedural._traces.readers.ties import Ties, chained_keys, tie_key
from pytest_procedural._traces.readers.usage import total_of

_OUTCOME = ("reward", "ending", "termination_reason", "guard_log")


@dataclass
class _LoggedRequest:
    record: Json
    beside: Json
    messages: list[Any]
    items: tuple[Item, ...]
    story: list[Mark]

    @property
    def scope(self) -> tuple[str, ...]:
        return _scope(self.beside)

    @property
    def has_reply(self) -> bool:
        return exchange.reply_of(self.record) is not None

    @property
    def waits(self) -> bool:
        return not self.has_reply and bool(self.story) and self.story[-1][0] in ("user", "result")

    @property
    def reply_id(self) -> str:
        replies = (dig(self.record, key, "id") for key in ("response", "output"))
        return identifier(next(filter(None, replies), None) or self.record.get("response_id"))

    @property
    def links_offered(self) -> list[tuple[str, str]]:
        """The ids by which a later request may go on from this one."""
        last = self.items[-1] if self.items else None
        links = [("call", call.id) for call in last.calls] if isinstance(last, Message) else []
        links += [("reply", self.reply_id), ("stored", history.stored_history(self.beside))]
        return [(kind, id) for kind, id in links if id]

    @property
    def links_sought(self) -> list[tuple[str, str]]:
        """The ids by which this request may go on from an earlier one, the surest first."""
        links = [("reply", history.previous_reply(self.beside))]
        links += [("stored", history.stored_history(self.beside))]
        links += [("call", item.id) for item in reversed(self.items) if isinstance(item, Result)]
        return [(kind, id) for kind, id in links if id]


@dataclass
class _Thread:
    requests: list[_LoggedRequest] = field(default_factory=list)
    messages: list[Any] = field(default_factory=list)
    story: list[Mark] = field(default_factory=list)

    def as_record(self) -> Json:
        if len(self.requests) == 1:
            return self.requests[0].record
        beside: Json = {}
        for request in self.requests:
            beside |= {k: request.beside[k] for k in _KEPT if k in request.beside}
        # Each request's amounts are its own. The outcome's record may state the whole.
        for key in (
            ("cost", "duration") if first(self.requests[-1].beside, *_OUTCOME) is None else ()
        ):
            beside[key] = total_of(number(request.beside.get(key)) for request in self.requests)
        # Only the first request can follow something that the log lacks.
        opening = self.requests[0].beside
        held = history.previous_reply(opening) or history.stored_history(opening)
        return beside | {
            "previous_response_id": held,
            "messages": self.messages,
            "requests": [request.record for request in self.requests],
        }


_KEPT = (
    *("task_id", "functions", "toolConfig", "metadata"),
    *(*conversation.SYSTEM_KEYS, *conversation.FIELDS),
)


def readings(records: list[Any], may_join: list[bool]) -> list[dict[int, Any]]:
    """Each conversation's record, by the position of its first request.

    In the first reading the log lists the oldest request first. If it may list the newest first,
    as exports do, a second reading takes it so. The right one has the fewer conversations.
    """
    besides = {n: _beside(record) for n, record in enumerate(records) if may_join[n]}
    # Most files have a task or an outcome on each record, and are spared a second reading.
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


def ties_of(record: Any) -> Ties | None:
    """Keys by which any two records that may be joined are tied, directly or through others.

    None for a bare reply, which belongs to whichever request stands before it.
    """
    if isinstance(record, dict):
        reply = exchange.reply_of(record)
        if reply is not None and reply == exchange.messages_of(record):
            return None
    scope = _scope(beside := _beside(record))
    is_open, start = first(beside, *_OUTCOME) is None, tie_key(scope)
    task, _, *conversation_ids = scope
    if task or any(conversation_ids):
        return Ties.of(offers=[start] * is_open, seeks=[start])
    # Without an id, all records of a file would be tied, so their words and links must tell.
    if not (request := _request(record)):
        return Ties.of(offers=(), seeks=())
    *beginnings, story = [start, *chained_keys(start, request.story)]
    offers = [story, *(tie_key(start, link) for link in request.links_offered)]
    seeks = [*beginnings[1:], *(tie_key(start, link) for link in request.links_sought)]
    return Ties.of(offers=offers if is_open else (), seeks=seeks)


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
    if before and before.waits and before.scope == reply.scope and before.story != asked.story:
        return None  # The reply could be to either.
    if reply.messages != exchange.reply_of(reply.record):
        return None
    if not all(isinstance(item, Message) and item.by == "agent" for item in reply.items):
        return None
    wrapped = reply.record if "response" in reply.record else {"response": reply.record}
    return _request(asked.record | wrapped) if asked.record.get("response") is None else None


def _beside(record: Any) -> Json:
    return conversation.beside_of(record) if isinstance(record, dict) else {}


def _scope(beside: Json) -> tuple[str, ...]:
    """A request's task, trial and conversation ids. Requests join only if all of these agree."""
    keys = ("task_id", "trial", *message_lines.CONVERSATION_KEYS)
    return tuple(identifier(beside.get(key)) for key in keys)


def _request(record: Any) -> _LoggedRequest | None:
    record = {"messages": record} if isinstance(record, list) else record
    try:
        messages = exchange.messages_of(record) or []
        items = read_messages(messages, keep_ids=True)[0]
        return _LoggedRequest(record, conversation.beside_of(record), messages, items, marks(items))
    except (Malformed, RecursionError):
        return None  # The fault is reported when the record is read.


class _Log:
    def __init__(self) -> None:
        self.threads: dict[int, _Thread] = {}
        self._stories = Continuations()
        self._by_id: dict[
            tuple[object, ...], tuple[int, int]
        ] = {}  # A thread, and how many requests it had when the id was met.

    def add(self, position: int, request: _LoggedRequest) -> None:
        scope = request.scope
        # A story that is no longer than another is a second trial, and does not continue it.
        if (number := self._stories.take(request.story[:-1], scope)) is not None:
            thread = self.threads[number]
            thread.messages, thread.story = request.messages, request.story
        elif (number := self._followed(request)) is not None:
            thread = self.threads[number]
            fresh = _after_overlap(thread, request)
            thread.messages = thread.messages + fresh
            thread.story = thread.story + marks(read_messages(fresh)[0])
        else:
            number = position
            thread = self.threads[number] = _Thread([], request.messages, request.story)
        thread.requests.append(request)
        if first(request.beside, *_OUTCOME) is not None:
            return  # It has ended, so nothing continues it.
        self._stories.open(number, thread.story, scope)
        self._by_id |= {
            (scope, *link): (number, len(thread.requests)) for link in request.links_offered
        }

    def _followed(self, request: _LoggedRequest) -> int | None:
        """The thread that a request goes on with, though it does not repeat all of it."""
        for link in request.links_sought:
            number, length = self._by_id.get((request.scope, *link), (None, 0))
            if number is None or len(self.threads[number].requests) != length:
                continue
            thread = self.threads[number]
            # Scripted models give every conversation the same call ids, so the words must fit too.
            if link[0] != "call" or _is_window(thread, request):
                return number
        return None


def _is_window(thread: _Thread, request: _LoggedRequest) -> bool:
    return request.story[0][0] == "result" or _overlap(thread.story, request.story) > 0


def _overlap(earlier: list[Mark], later: list[Mark]) -> int:
    """How many marks a request that keeps only its latest turns repeats. It may keep the first."""
    kept = int(later[:1] == earlier[:1])
    for start in {0, kept}:
        for size in range(min(len(earlier), len(later) - start - 1), 0, -1):
            if earlier[-size] == later[start] and earlier[-size:] == later[start : start + size]:
                return start + size
    return 0


def _after_overlap(thread: _Thread, request: _LoggedRequest) -> list[Any]:
    if history.previous_reply(request.beside) or history.stored_history(request.beside):
        return request.messages
    repeated = _overlap(thread.story, request.story)
    for item in request.items:
        if repeated <= 0:
            return request.messages[item.index :]
        repeated -= len(marks([item]))
    return []
