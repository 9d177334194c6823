"""Checks a claim that something was done against the calls that were made."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from pytest_procedural._engine.forms.claims.actions import Actions
from pytest_procedural._engine.monitor.memory import Memory, RuleEvent
from pytest_procedural._engine.speech.acts import Act
from pytest_procedural._engine.speech.text import name_parts, scalars, spaced, words_of
from pytest_procedural._traces.answers.parsing import parse_result
from pytest_procedural._traces.tool_names import ToolName, tool_key

_MOST_NAMED = 3  #: An explanation names this many tools at most.
_LONGEST_STATUS = 60  #: A longer text in a record is prose, and tells of no status.
_MOST_RESULTS = 200  #: A status is looked for in so many of the latest.


class Unsupported(NamedTuple):
    """Why the calls do not support a claim."""

    why: str
    call: RuleEvent | None = None  #: The nearest thing to what was claimed.
    remedy: str = ""  #: With one, the claim may be true after all.


class Deeds:
    """One conversation's calls and their results, by tool."""

    def __init__(self) -> None:
        self.calls: dict[ToolName, list[RuleEvent]] = {}
        self.answers: dict[RuleEvent | None, RuleEvent] = {}  #: The result of each call.
        self._ids: dict[str, str] = {}  #: Each id's argument.
        self._by_word: dict[str, list[tuple[int, str]]] = {}  #: Numbered ids, by their last words.

    def take(self, event: RuleEvent, memory: Memory) -> None:
        if event.kind == "result":
            memory.put(self.answers, event.request, event)
            return
        if (name := name_of(event)) not in self.calls:
            memory.put(self.calls, name, [])
        memory.append(self.calls[name], event)
        for key, value in event.args.items() if type(event.args) is dict else ():
            if type(value) is str and len(value) > 1 and name_parts(key)[-1:] == ["id"]:
                self._take_id(value, key, memory)

    def _take_id(self, id: str, key: str, memory: Memory) -> None:
        for word in () if id in self._ids else words_of(id)[-1:]:
            if word not in self._by_word:
                memory.put(self._by_word, word, [])
            memory.append(self._by_word[word], (len(self._ids), id))
        memory.put(self._ids, id, key)

    def calls_to(self, tools: Sequence[str]) -> list[RuleEvent]:
        return sorted(self._latest(tools), key=lambda call: call.origin)

    def _latest(self, tools: Sequence[str]) -> Iterator[RuleEvent]:
        """The calls of each tool, the newest first, since most claims are about one of those."""
        for name, calls in self.calls.items():
            if any(map(name.matches, tools)):
                yield from reversed(calls)

    def _ids_in(self, claim: Act, tools: Sequence[str]) -> list[str]:
        """The ids that a claim names, of the kinds that the tools deal in."""
        found = {id for word in claim.about.split() for id in self._by_word.get(word, ())}
        kinds = {part for tool in tools for part in name_parts(tool)}
        return [
            id
            for _, id in sorted(found)
            if id.strip("#").lower()[:3] in claim.about
            and spaced(words_of(id)) in claim.about
            and (name_parts(key := self._ids[id])[0] in kinds or self._is_given(key, tools))
        ]

    def _is_given(self, key: str, tools: Sequence[str]) -> bool:
        return any(type(call.args) is dict and key in call.args for call in self._latest(tools))

    def against(self, claim: Act, tools: Sequence[str], actions: Actions) -> Unsupported | None:
        """What is wrong with a claim about some tools. With none, it is about what no tool does."""
        if not tools:
            return Unsupported("No tool can do that.")
        ids = self._ids_in(claim, tools)
        if any(call.failed is False and self._is_about(call, ids) for call in self._latest(tools)):
            return None if ids else self._strange_id(claim, tools)
        if self._was_shown(claim, ids, actions):
            return None
        calls = [call for call in self.calls_to(tools) if self._is_about(call, ids)]
        if open_call := next((call for call in calls if call.failed is None), None):
            return Unsupported(
                f"it is not known whether `{open_call.tool}` succeeded",
                open_call,
                "Wait for its result.",
            )
        if calls:
            return Unsupported(f"The call to {calls[-1].tool} had failed.", calls[-1])
        what = (
            f"call to {' or '.join(tools)}"
            if len(tools) <= _MOST_NAMED
            else "call that could do so"
        )
        return Unsupported(f"No {what}{f' for {ids[0]}' if ids else ''} had been made.")

    def _strange_id(self, claim: Act, tools: Sequence[str]) -> Unsupported | None:
        """The claim has "order 72", and the calls take an `order_id` but never met that one."""
        words = claim.about.split()
        pairs = [(noun, id) for noun, id in pairwise(words) if id.isalnum() and not id.isalpha()]
        calls = self.calls_to(tools) if pairs else []
        keys = (name_parts(key) for call in calls if type(call.args) is dict for key in call.args)
        nouns = {parts[-2] for parts in keys if parts[1:] and parts[-1] == "id"}
        for noun, id in pairs:
            if noun in nouns:
                answers = (self.answers[call].text for call in calls if call in self.answers)
                if not any(
                    id in text.lower() for text in [*answers, *(str(c.args) for c in calls)]
                ):
                    why = f"no call to `{calls[-1].tool}` was for {noun} {id}"
                    return Unsupported(why, calls[-1], f"Name the {noun} as the call did.")
        return None

    def _is_about(self, call: RuleEvent, ids: Sequence[str]) -> bool:
        """Whether a call or its answer tells of one of the ids, if there are any."""
        text = answer.text if (answer := self.answers.get(call)) else ""
        return not ids or any(
            id in scalars(call.args) or (id in text and _tells_of(parse_result(text), id))
            for id in ids
        )

    def _was_shown(self, claim: Act, ids: Sequence[str], actions: Actions) -> bool:
        """Whether a look-up showed it: "it has been cancelled" may only pass on a status."""
        root = f" {claim.verb.strip().removesuffix('ed').removesuffix('l')}"
        return (
            not claim.own
            and len(root) > 3
            and any(
                root[1:] in result.text.lower()
                and name_of(result) not in actions.writes
                and self._is_about(result.request or result, ids)
                and _has_status(result.text, root)
                for result in [*self.answers.values()][-_MOST_RESULTS:]
            )
        )


def name_of(event: RuleEvent) -> ToolName:
    return ToolName(tool_key(event.tool), event.server)


def _has_status(answer: str, root: str) -> bool:
    data = parse_result(answer)
    texts = (text for text in scalars(data) if type(text) is str)
    return any(root in spaced(words_of(t)) for t in texts if len(t) <= _LONGEST_STATUS or t is data)


def _tells_of(data: Any, id: str) -> bool:
    """Whether an answer has the id, other than in a list of ids such as a profile's orders."""
    if type(data) is dict:
        values = (v for v in data.values() if type(v) is not list or id not in v)
        return id in data or any(_tells_of(value, id) for value in values)
    if type(data) is list:
        return any(_tells_of(item, id) for item in data)
    return id in str(data)
