"""A session so far: its log, and the results that hooks were told of and the log still lacks."""

import hashlib
import json
import time
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.json_data import Json
from pytest_procedural._live.hooks.clients import Client, log_of
from pytest_procedural._live.hooks.journal import EndedCall, Journal
from pytest_procedural._live.hooks.log_lines import whole_lines
from pytest_procedural._traces.model import (
    WORKTREE,
    Call,
    Folders,
    Item,
    Message,
    MissingKind,
    Result,
    Trace,
    Unread,
)
from pytest_procedural._traces.readers.coding.session import UNRECORDED
from pytest_procedural._traces.readers.coercion import string
from pytest_procedural._traces.times import read_time

_RESULTS: frozenset[MissingKind] = frozenset({"results"})
_PATIENCE = 2.0  # Seconds that a stop waits for a last message that only the log can give.


class CallPlace(NamedTuple):
    at: int  #: Where its message is among the items.
    message: Message
    position: int

    @property
    def call(self) -> Call:
        return self.message.calls[self.position]


class LiveSession:
    def __init__(self, client: Client, event: Json) -> None:
        self._client, self._event = client, event
        self._log = log_of(client, event)
        self._now = read_time(event.get("timestamp")) or datetime.now(UTC)
        self._journal = Journal(self._log)
        self._load()

    def _load(self) -> None:
        records = whole_lines(self._log)
        if records and not self._client.fits(records):
            raise InputError(self._log, f"not a log of {self._client.title}.")
        self._logged = self._client.read(self._log, records, self._event)
        self.items: list[Item] = [*self._logged.messages]
        self._results = {item.id: item for item in self.items if isinstance(item, Result)}
        for ended in self._journal.not_yet_logged(self._is_logged):
            self._insert(ended)

    def wait_for_turn_end(self) -> None:
        deadline = time.monotonic() + _PATIENCE
        while self._log.exists() and not self.ends_turn and time.monotonic() < deadline:
            time.sleep(0.05)
            self._load()

    @property
    def ends_turn(self) -> bool:
        last = self.items[-1] if self.items else None
        return isinstance(last, Message) and last.by == "agent" and not last.calls

    def before(self, at: int) -> Trace:
        """The first `at` items.

        Only a result that is still to come gives the benefit of the doubt. Any other gap in the
        log, and one from an earlier turn, will never be filled, and would switch rules off. A
        sub-agent or a script that is at work has no result yet, and that hides nothing.
        """
        prompts = (m.index for m in self.items if isinstance(m, Message) and m.by == "user")
        start = max(prompts, default=0)
        unread = []
        for place in filter(self._is_open, self._places()):
            index, tool = place.message.index, place.call.tool
            if place.at < at and index >= start and tool not in self._client.outer_tools:
                reason = f"the log has no result yet for message {index}"
                unread.append(Unread(reason, _RESULTS, index, frozenset({tool})))
        return replace(self._logged, messages=tuple(self.items[:at]), unread=(*unread,))

    def ask(self, call: Call) -> CallPlace:
        """The place of a call that is about to run. Another hook may have changed its input."""
        place = self._find(call.id, _fingerprint(call)) or self._add(
            call, len(self.items), self._now
        )
        call = replace(call, id=place.call.id, folders=self._folders(place.call.folders))
        calls = (*place.message.calls[: place.position], call)
        return place._replace(message=replace(place.message, calls=calls))

    def end(self, call: Call, text: str, *, failed: bool) -> CallPlace:
        """Take in the result of a call, and keep it for later events."""
        call = replace(call, folders=self._folders(None))
        ended = EndedCall(call, _fingerprint(call), text, failed, self._now)
        if place := self._is_logged(ended):
            return place
        if self._client.log_lags or not self._log.exists():
            self._journal.add(ended)
        return self._insert(ended)

    def _folders(self, logged: Folders | None) -> Folders:
        """An earlier call of the same message may have changed the folder."""
        known, cwd = logged or self._logged.folders or UNRECORDED, string(self._event.get("cwd"))
        if not cwd or known == UNRECORDED:
            return Folders(cwd, cwd) if cwd else known
        return known.moved(cwd, by_client=not logged and bool(WORKTREE.search(cwd)))

    def _places(self) -> list[CallPlace]:
        messages = ((at, m) for at, m in enumerate(self.items) if isinstance(m, Message))
        return [CallPlace(at, m, n) for at, m in messages for n in range(len(m.calls))]

    def _is_open(self, place: CallPlace) -> bool:
        return place.call.id not in self._results

    def _find(self, id: str, fingerprint: str) -> CallPlace | None:
        """The call that has no result yet. Without an id, it is the first such of its message."""
        places = [
            place
            for place in filter(self._is_open, self._places())
            if (place.call.id == id if id else _fingerprint(place.call) == fingerprint)
        ]
        return max(places, key=lambda place: place.at, default=None)

    def _is_logged(self, ended: EndedCall) -> CallPlace | None:
        """A client that gives no ids logs a result only after its hooks have seen it."""
        for place in reversed(self._places()):
            if not (result := self._results.get(place.call.id)):
                continue
            if ended.call.id:
                if result.id == ended.call.id:
                    return place
            elif _since(result, ended.time) >= 0 and _fingerprint(place.call) == ended.fingerprint:
                return place
        return None

    def _insert(self, ended: EndedCall) -> CallPlace:
        at = len(self.items)
        while at and _since(self.items[at - 1], ended.time) > 0:
            at -= 1
        if not (place := self._find(ended.call.id, ended.fingerprint)):
            place = self._add(ended.call, at, ended.time)
        at = max(at, place.at + 1)
        index = self.items[at - 1].index + 1
        result = Result(index, ended.text, place.call.id, ended.failed, time=ended.time)
        self.items.insert(at, result)
        self._results[result.id] = result
        return place

    def _add(self, call: Call, at: int, moment: datetime) -> CallPlace:
        id = call.id if call.id and call.id not in self._results else f"asked-{len(self.items)}"
        call = replace(call, id=id, folders=call.folders or self._folders(None))
        index = self.items[at - 1].index + 1 if at else 0
        self.items.insert(at, message := Message(index, "agent", "", (call,), time=moment))
        return CallPlace(at, message, 0)


def _since(item: Item, moment: datetime) -> float:
    """Seconds from a moment to an item. One without a time is taken to be the earlier."""
    return item.time.timestamp() - moment.timestamp() if item.time else -1


def _fingerprint(call: Call) -> str:
    text = json.dumps([call.tool.casefold(), call.args], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()
