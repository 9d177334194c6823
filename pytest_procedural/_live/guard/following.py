"""Finds, in a framework's history, what a guard has yet to see.

Histories are trimmed, rewound, and carried on by other processes, so a position means nothing.
What is new comes after the last of the agent's messages that the guard knows.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import takewhile
from operator import attrgetter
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


def follow(history: Sequence[Any], state: ConversationState, tracker: CallTracker) -> None:
    try:
        items, _ = read_messages(history, keep_ids=True)
    except Malformed as error:
        raise InputError("history", str(error)) from None
    state.recognise(items)
    start, known = _last_known(items, state)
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


def _last_known(
    items: Sequence[Item], state: ConversationState
) -> tuple[int, _AgentMessage | None]:
    """Where the new items start, and the guard's own record of the message before them."""
    own: list[_AgentMessage] = [*state.blocked, *filter(_by_agent, _messages(state.items))]
    own.sort(key=_index)
    by_id = {call.id: message for message in own for call in message.calls if call.id}
    by_signature = defaultdict(list)
    for message in own:
        by_signature[_signature(message)].append(message)
    seen: Counter[Hashable] = Counter()
    start, known = 0, None
    for position, item in enumerate(items):
        if not (isinstance(item, Message) and _by_agent(item)):
            continue
        seen[signature := _signature(item)] += 1
        if ids := [call.id for call in item.calls if call.id]:
            match = next(filter(None, map(by_id.get, ids)), None)
        else:  # An agent repeats its words, so one time more than the guard has seen is new.
            match = (
                by_signature[signature][-1]
                if seen[signature] <= len(by_signature[signature])
                else None
            )
        if match is not None:
            start, known = position + 1, match
    return start, known


def _user_texts_since(known: _AgentMessage | None, state: ConversationState) -> list[str]:
    """The user's texts since `known`, or else since the agent's last message without calls."""
    messages = [*_messages(state.items)]
    turns = (message.index for message in messages if _by_agent(message) and not message.calls)
    since = max(turns, default=0) if known is None else _index(known)
    return [message.text for message in messages if message.index >= since and message.by == "user"]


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
    end = min((item.index for item in items if item.index > first), default=len(history))
    parts = unread_in([*history[first:end]], [item for item in items if item.index == first], first)
    return [replace(part, message=at) for part in parts]


def _pair(pairing: Pairing, theirs: Item, ours: Item | BlockedDraft) -> None:
    """Map the ids of the history's calls, `theirs`, to the ids in the guard's record, `ours`."""
    if not isinstance(theirs, Result) and not isinstance(ours, Result) and theirs.calls:
        ids = {call.id for call in theirs.calls} & {call.id for call in ours.calls} - {""}
        pairs = zip(theirs.calls, ours.calls, strict=False)
        pairing.asked([(one.id, one.id if one.id in ids else other.id) for one, other in pairs])


def _messages(items: Sequence[Item]) -> Iterator[Message]:
    return (item for item in items if isinstance(item, Message))


def _by_agent(message: Message) -> bool:
    return message.by == "agent"


def _index(message: _AgentMessage) -> int:
    return message.index if isinstance(message, Message) else message.message


def _signature(message: _AgentMessage) -> Hashable:
    """What identifies a message without call ids: the tools that it calls, else its text."""
    return tuple(map(attrgetter("tool"), message.calls)) or message.text
