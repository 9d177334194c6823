"""Where a value may have come from: the user, the policy, some tools, or a proposal."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from pytest_procedural._base.place import Place
from pytest_procedural._base.text import series
from pytest_procedural._engine.expressions.values import NotProvided
from pytest_procedural._engine.language.context import FormInputs
from pytest_procedural._engine.language.patterns import DECLARED_GROUPS, Pattern
from pytest_procedural._engine.monitor.memory import Memory, RuleEvent
from pytest_procedural._traces.answers.parsing import parse_result

_USER, _POLICY, _AGENT = "user", "policy", "agent"


class SourceText(NamedTuple):
    """One thing that the agent was told."""

    name: str  #: Such as "the user" or "get_order".
    text: str
    event: RuleEvent | None = None  #: None for the policy and the ticket.

    @property
    def data(self) -> Any:
        """A result's data, or anyone else's text."""
        return parse_result(self.text) if self.event and self.event.tool else self.text

    @staticmethod
    def of(event: RuleEvent) -> "SourceText":
        return SourceText(event.tool or f"the {event.by}", event.text, event)


class Sources(Struct, frozen=True):
    names: tuple[str, ...]  #: As the pack wrote them. Empty if it left the default.
    patterns: list[Pattern]

    def takes(self, name: str) -> bool:
        return not self.names or name in self.names

    @property
    def has_proposals(self) -> bool:
        return _AGENT in self.names

    def known(self, memory: Memory, events: Sequence[RuleEvent]) -> Iterator[SourceText]:
        """The sources among the header and these events, the newest first."""
        answered = False
        for event in reversed(events):
            if event.kind == "message" and event.by == "agent":
                # The agent's words count only as a proposal that the user could correct.
                if answered and not event.calls:
                    yield SourceText.of(event)
            else:
                answered |= event.kind == "message"
                if event.kind != "message" or self.takes(_USER):
                    yield SourceText.of(event)
        if self.takes(_USER) and memory.ticket:
            yield SourceText("the ticket", memory.ticket)
        if self.takes(_POLICY) and memory.header.policy:
            yield SourceText("the policy", memory.header.policy)

    def check_recorded(self, memory: Memory) -> None:
        """Raises Unknown if what was not found could be in a source that the trace lacks."""
        if _POLICY in self.names and memory.header.policy is None:
            raise NotProvided.because("the trace records no policy", "Record the policy with it.")
        if self.takes(_USER) and memory.header.solo and memory.ticket is None:
            raise NotProvided.because("the trace records no ticket", "Record the ticket with it.")

    def __str__(self) -> str:
        words = {_USER: "the user", _POLICY: "the policy", "*": "a tool"}
        words[_AGENT] = "a proposal that the user answered"
        words |= {group: f"a {kind}" for group, kind in DECLARED_GROUPS.items()}
        return series([words.get(name, name) for name in self.names or (_USER, "*")], "or")


def sources(inputs: FormInputs, names: list[str], place: Place) -> Sources:
    tools = [name for name in names or ["*"] if name not in (_USER, _POLICY, _AGENT)]
    speakers = "anyone" if _AGENT in names else "user" if not names or _USER in names else None
    patterns = [Pattern("message", speakers, place)] if speakers else []
    if tools:
        named = inputs.context.tool_names(tools, place)
        patterns += [
            Pattern("result", "agent", place, named),
            Pattern("error", "agent", place, named),
        ]
    return Sources(tuple(names), patterns)
