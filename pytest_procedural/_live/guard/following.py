"""Finds, in a framework's history, what a guard has yet to see.

Histories are trimmed, rewound, and carried on by other processes, so a position means nothing.
What is new comes after the last of the agent's messages that the guard knows.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import takewhile
from operator import attrgetter, is_
from typing import Any

from msgspec.structs import replace

from pytest_procedural._base.errors import InputError
from pytest_procedural._live.guard.state import ConversationState
from pytest_procedural._live.guard.tracker import CallTracker
from pytest_procedural._traces.answers.envelopes import read_answer
from pytest_procedural._traces.answers.failure import STOPPED
from pytest_procedural._traces.model import BlockedDraft, Item, Message, Pairing, Result, Unread
from pytest_procedural._traces.readers.chat.messages import read_messages, unread_in
from pytest_procedural._traces.readers.coercion import Malformed

#: A message of the agent, whether it was sent or stopped.
_AgentMessage = Message | BlockedDraft
_INDEX = attrgetter("index")


class Follower:
    """A history comes again at each turn, so what was read of the last one is not read again."""

    def __init__(self, state: ConversationState, tracker: CallTracker) -> None:
        self._state, self._tracker = state, tracker
        self._own = _OwnMessages()
        self._passed: Sequence[Any] = ()  #: The last history, before its last known message.
        self._seen: Counter[Hashable] = Counter()  #: The signatures of the agent's messages there.

    def follow(self, history: Sequence[Any], agent: str | None) -> None:
        state, passed = self._state, self._passed
        goes_on = len(history) >= len(passed) and all(map(is_, history, passed))
        if state.stand_ins.has_unmet or not goes_on:  # Any message may hold an unmet credential.
            self._passed, self._seen = (), Counter()
        try:
            skipped = len(self._passed)
            items, _ = read_messages(history[skipped:], keep_ids=True, start=skipped)
        except Malformed as error:
            raise InputError("history", str(error)) from None
        state.recognise(items)
        self._own.catch_up(state)
        start, known = self._last_known(items)
        if state.stand_ins.has_unmet:  # The guard's own messages may yet change.
            self._own = _OwnMessages()
        if known is not None:
            cut = items[start - 1].index
            self._seen.update(_signature(m) for m in _of_agent(items[:start]) if m.index < cut)
            self._passed = history[:cut]
        elif skipped:  # The known message has gone, and an earlier one takes its place.
            self._passed, self._seen = (), Counter()
            return self.follow(history, agent)
        if items and isinstance(last := items[-1], Message) and last.by == "agent" and last.calls:
            items = (*items[:-1], replace(last, agent=last.agent or agent))
        return _take_new(history, items, start, known, state, self._tracker)

    def _last_known(self, items: Sequence[Item]) -> tuple[int, _AgentMessage | None]:
        """Where the new items start, and the guard's own record of the message before them."""
        seen: Counter[Hashable] = Counter()
        start, known = 0, None
        for position, item in enumerate(items):
            if not (isinstance(item, Message) and item.by == "agent"):
                continue
            seen[signature := _signature(item)] += 1
            if ids := [call.id for call in item.calls if call.id]:
                match = next(filter(None, map(self._own.by_id.get, ids)), None)
            else:  # An agent repeats its words, so one time more than the guard has seen is new.
                alike = self._own.by_signature.get(signature, [])
                match = alike[-1] if self._seen[signature] + seen[signature] <= len(alike) else None
            if match is not None:
                start, known = position + 1, match
        return start, known


class _OwnMessages:
    """The agent's messages that the guard knows, as they can be looked up."""

    def __init__(self) -> None:
        self.by_id: dict[str, _AgentMessage] = {}
        self.by_signature: dict[Hashable, list[_AgentMessage]] = {}
        self._blocked = self._items = 0  #: How many of each have been taken.

    def catch_up(self, state: ConversationState) -> None:
        new: list[_AgentMessage] = [*state.blocked[self._blocked :]]
        new += _of_agent(state.items[self._items :])
        self._blocked, self._items = len(state.blocked), len(state.items)
        for message in sorted(new, key=_index):
            self.by_id |= {call.id: message for call in message.calls if call.id}
            self.by_signature.setdefault(_signature(message), []).append(message)


def _take_new(
    history: Sequence[Any],
    items: Sequence[Item],
    start: int,
    known: _AgentMessage | None,
    state: ConversationState,
    tracker: CallTracker,
) -> None:
    user_texts = _user_texts_since(known, state)
    pairing = Pairing()  # From a result in the history to the id that the guard gave its call.
    if known is not None:
        _pair(pairing, items[start - 1], known)
    for position, item in enumerate(items[start:], start):
        after = items[position + 1 :]
        if isinstance(item, Result):
            if attempt := state.unanswered.get(pairing.answered(item.id) or item.id):
                tracker.finish(attempt, item.text, error=item.error, past=item)
        elif item.by == "user" and item.text in user_texts:
            user_texts.remove(item.text)
        elif feedback := _feedback(item, after):
            draft = BlockedDraft(state.length, (), feedback, item.text, item.calls)
            state.add_blocked(draft)
            _pair(pairing, item, draft)
        else:
            user_texts.clear()
            message = replace(item, index=state.length)
            if item.by == "agent" and item.calls and not after:
                tracker.propose([message])  # Its calls have yet to run.
            else:
                state.add_unread(_unread(history, items, item, at=state.length))
                # Only the last message is known to be of the present.
                tracker.observe(
                    [message] if after else state.stamped([message]), count=1, live=False
                )
                _pair(pairing, item, state.items[-1])


def _user_texts_since(known: _AgentMessage | None, state: ConversationState) -> list[str]:
    """The user's texts since `known`, or else since the agent's last message without calls."""
    turns = (m.index for m in _of_agent(reversed(state.items)) if not m.calls)
    since = next(turns, 0) if known is None else _index(known)
    recent = state.items[bisect_left(state.items, since, key=_INDEX) :]
    return [item.text for item in recent if isinstance(item, Message) and item.by == "user"]


def _feedback(message: Message, after: Sequence[Item]) -> str | None:
    """The feedback with which a guard answered every call of the message, if one did."""
    results = takewhile(lambda item: isinstance(item, Result), after)
    texts = [read_answer(result.text).text for result in results]
    if message.calls and texts and all(text.startswith(STOPPED) for text in texts):
        return texts[0]
    return None


def _unread(
    history: Sequence[Any], items: Sequence[Item], message: Message, *, at: int
) -> list[Unread]:
    """What `items` lack of the entries of `history` that the message was read from."""
    first = message.index
    low, high = (find(items, first, key=_INDEX) for find in (bisect_left, bisect_right))
    end = items[high].index if high < len(items) else len(history)
    parts = unread_in([*history[first:end]], [*items[low:high]], first)
    return [replace(part, message=at) for part in parts]


def _pair(pairing: Pairing, theirs: Item, ours: Item | BlockedDraft) -> None:
    """Map the ids of the history's calls, `theirs`, to the ids in the guard's record, `ours`."""
    if not isinstance(theirs, Result) and not isinstance(ours, Result) and theirs.calls:
        ids = {call.id for call in theirs.calls} & {call.id for call in ours.calls} - {""}
        pairs = zip(theirs.calls, ours.calls, strict=False)
        pairing.asked([(one.id, one.id if one.id in ids else other.id) for one, other in pairs])


def _of_agent(items: Iterable[Item]) -> Iterator[Message]:
    return (item for item in items if isinstance(item, Message) and item.by == "agent")


def _index(message: _AgentMessage) -> int:
    return message.index if isinstance(message, Message) else message.message


def _signature(message: _AgentMessage) -> Hashable:
    """What identifies a message without call ids: the tools that it calls, else its text."""
    return tuple(map(attrgetter("tool"), message.calls)) or message.text
