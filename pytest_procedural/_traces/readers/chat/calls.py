"""A call's life, as far as its results tell it: held, edited, rejected, or answered later.

Contracts see a call once, with the arguments that ran and its final result.
"""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from msgspec.structs import replace

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.answers.envelopes import read_answer
from pytest_procedural._traces.answers.failure import normalized_key
from pytest_procedural._traces.model import Approval, Call, Item, Message, Pairing, Result
from pytest_procedural._traces.readers.coercion import call

#: What frameworks answer in a tool's place, perhaps as the `error` of a record.
_AS_ERROR = r"""(?:\{["']error["']: ?["'])?"""
_HELD = LazyRegex(_AS_ERROR + "This tool call requires confirmation")  # ADK
_REJECTED = LazyRegex(
    _AS_ERROR + r"(?:User rejected the tool call for `"  # LangChain
    r"|Tool execution was not approved"  # openai-agents
    r"|The tool call was denied"  # pydantic-ai
    r"|This tool call is rejected"  # ADK
    r"|Error: Tool call invocation was rejected by user)"  # Agent Framework
)
#: LangChain leaves the model's call in the history, and starts the result with what ran.
_EDITED = LazyRegex(r"[^\n{]{0,500} Executed instead: (\S+) with arguments (?=\{)")
_AFTER_EDIT = LazyRegex(r"\.(?:\s*Tool response:\s*)?")
_UNDER_WAY = LazyRegex(
    r"\W*(?:pending|queued|running|started|submitted|accepted|processing|working|deferred"
    r"|in.progress|a?waiting|input.required|(?:approval|confirmation).(?:required|requested|pending)"
    r"|(?:needs|requires).(?:approval|confirmation))",
    re.IGNORECASE,
)


class CallDecision(NamedTuple):
    """What a source says, apart from the call itself, that became of a call."""

    approval: Approval
    id: str = ""  #: The call's.
    message: int = 0  #: The message that says so.
    ran: Call | None = None  #: The tool and the arguments that were let through.
    time: datetime | None = None


def decided(made: Call, decision: CallDecision) -> Call:
    approval, ran = decision.approval, decision.ran or made
    if approval == "approved" and (ran.args != made.args or made.approval == "edited"):
        approval = "edited"
    if approval == "resumed" and made.approval not in (None, "pending"):
        approval = made.approval
    time = decision.time or made.time
    return replace(made, tool=ran.tool, args=ran.args, approval=approval, time=time)


def read_decision(text: str) -> tuple[CallDecision | None, str]:
    """The decision that a result's text reports, and the text without a notice of it."""
    if _REJECTED.match(text):
        return CallDecision("rejected"), text
    if _HELD.match(text):
        return CallDecision("pending"), text
    if " Executed instead: " in text[:600] and (notice := _EDITED.match(text)):
        with suppress(ValueError, RecursionError):
            args, end = json.JSONDecoder().raw_decode(text, notice.end())
            if rest := _AFTER_EDIT.match(text, end):
                return CallDecision("edited", ran=call(notice[1], args, "")), text[rest.end() :]
    return None, text


def is_placeholder(text: str) -> bool:
    """Whether an answer only says that the real one is still to come."""
    answer = read_answer(text)
    words: Iterable[Any] = [answer.text]
    with suppress(ValueError, RecursionError):
        if isinstance(data := json.loads(answer.text), dict):
            states = ("status", "state", "result")
            words = (value for key, value in data.items() if normalized_key(key).endswith(states))
    return bool(_HELD.match(text)) or any(w is None or _UNDER_WAY.match(str(w)) for w in words)


def settled(
    items: Sequence[Item],
    decisions: Sequence[CallDecision] = (),
    *,
    provisional: Iterable[str] = (),
) -> tuple[Item, ...]:
    """The items with each decision applied to its call, and without replaced placeholders.

    `provisional` are the ids of calls whose first result the source itself marks as such.
    """
    lives = _Lives({*provisional})
    waiting = sorted(decisions, key=lambda decision: decision.message)[::-1]
    for item in items:
        # A decision follows the calls of its message, and comes before that message's results.
        while waiting and waiting[-1].message < item.index + isinstance(item, Result):
            lives.decide(waiting.pop())
        lives.take(item)
    for decision in reversed(waiting):
        lives.decide(decision)
    return tuple(filter(None, lives.items))


_CallAt = tuple[int, int]  #: A call's message among the items, and its position in that.


class _Lives:
    def __init__(self, provisional: set[str]) -> None:
        self.items: list[Item | None] = []
        self._provisional = provisional
        self._pairing = Pairing()
        self._by_id: dict[str, _CallAt] = {}
        self._results: dict[_CallAt, int] = {}

    def decide(self, decision: CallDecision) -> None:
        if place := self._by_id.get(decision.id):
            self._apply(decision, place)

    def take(self, item: Item) -> None:
        if isinstance(item, Message) and item.calls:
            asked = [(made.id, (len(self.items), n)) for n, made in enumerate(item.calls)]
            self._pairing.asked(asked)
            self._by_id.update(entry for entry in asked if entry[0])
        elif isinstance(item, Result) and (place := self._call_of(item)):
            decision, text = read_decision(item.text)
            if decision and not (decision.approval == "pending" and self._call(place).approval):
                self._apply(decision, place)
                item = replace(item, text=text)
            if self._call(place).approval == "rejected":
                item = replace(item, error=True)
            self._results[place] = len(self.items)
        self.items.append(item)

    def _call_of(self, result: Result) -> _CallAt | None:
        """A second result is a call's final one only if its first was a placeholder."""
        place: _CallAt | None = self._pairing.answered(result.id)
        if place or not (place := self._by_id.get(result.id)) or place not in self._results:
            return place
        first = self.items[self._results[place]]
        assert first is not None
        if first.text == result.text:
            return None
        if result.id not in self._provisional and not is_placeholder(first.text):
            return None
        self.items[self._results[place]] = None
        if self._call(place).approval == "pending":
            self._apply(CallDecision("approved", time=result.time), place)
        return place

    def _call(self, place: _CallAt) -> Call:
        message = self.items[place[0]]
        assert isinstance(message, Message)
        return message.calls[place[1]]

    def _apply(self, decision: CallDecision, place: _CallAt) -> None:
        at, position = place
        message = self.items[at]
        assert isinstance(message, Message)
        calls = [*message.calls]
        calls[position] = decided(calls[position], decision)
        self.items[at] = replace(message, calls=tuple(calls))
