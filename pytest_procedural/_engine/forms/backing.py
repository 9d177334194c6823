"""What the forms share that look through earlier events for something to back the present one."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from msgspec import Struct, field

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._base.text import as_json
from pytest_procedural._engine.expressions.values import BadArgument, Unknown
from pytest_procedural._engine.fire import Evidence
from pytest_procedural._engine.language.patterns import Pattern
from pytest_procedural._engine.monitor.memory import Handler, RuleEvent
from pytest_procedural._engine.monitor.rule import MAYBE, PatternFilter, StatefulRule, match
from pytest_procedural._traces.masking.quoting import quote

_MARKUP = LazyRegex(r"^\s*(?:[-*+\u2022]|#{1,6})\s+|\*\*")


class Unbacked(NamedTuple):
    """Why nothing backs an event."""

    why: str
    shown: Sequence[Evidence] = ()


class BackingState(Struct, kw_only=True):
    #: The earlier events that the form listens to.
    events: list[RuleEvent] = field(default_factory=list)


_S = TypeVar("_S", bound=BackingState)


class BackingRule(StatefulRule[_S]):
    @abstractmethod
    def judge(self, event: RuleEvent) -> Unbacked | None:
        """Judge a trigger. It may raise Unknown or BadArgument."""

    def handler(self, covering: PatternFilter) -> Handler | None:
        when, listens = covering(self.contract.when), bool(covering(self.contract.form.patterns))
        if not when:
            return self.note if listens else None

        def handle(event: RuleEvent) -> None:
            self._check(when, event)
            if listens:
                self.note(event)

        return handle

    def could_overturn(self, *, fired: bool, from_before: bool) -> list[Pattern]:
        """What is backed stays backed, whatever else happened."""
        return self.contract.form.patterns if fired else []

    def note(self, event: RuleEvent) -> None:
        event.memory.append(self.state(event.memory).events, event)

    def _check(self, when: list[Pattern], event: RuleEvent) -> None:
        memory = event.memory
        # A message triggers the contract only if it holds something to check, which `judge` finds.
        found = match(when, event) if event.kind == "message" else self.trigger(when, event)
        if not found.truth:
            return
        try:
            lack = self.judge(event)
        except Unknown as unknown:
            self.undecided(event, unknown)
        except BadArgument as bad:
            self.blame(event, bad)
        else:
            if lack and found.truth == MAYBE:
                self.undecided(event, found.cause)
            elif lack:
                memory.breaches.append(self.breach(event, lack.why, lack.shown))


def quoted(sentence: str) -> str:
    """A sentence in quotes, less its bullet and its bold marks."""
    return as_json(_MARKUP.sub("", quote(sentence, 160)), width=200)


def as_said(sentence: str, message: int) -> Evidence:
    """The sentence as it stands, marks and all, so that a report can find it in the message."""
    return Evidence("the agent said", as_json(quote(sentence, 160), width=200), message)


def with_full_stop(quotation: str) -> str:
    """A quotation that ends a sentence, with a full stop if it has none of its own."""
    return quotation if quotation.endswith(('."', '!"', '?"')) else f"{quotation}."
