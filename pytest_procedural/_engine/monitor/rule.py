"""What the rules of all forms share: matching events, and recording a breach."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from typing import Generic, TypeVar

from msgspec import Struct

from pytest_procedural._engine.expressions.values import BadArgument, NotProvided, Unknown, Unnamed
from pytest_procedural._engine.fire import Evidence
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.for_each import PatternFilter as PatternFilter
from pytest_procedural._engine.language.patterns import Pattern
from pytest_procedural._engine.monitor.ambiguous_result import AmbiguousResult
from pytest_procedural._engine.monitor.late_lookups import as_known_at_call, looked_up_late
from pytest_procedural._engine.monitor.lookups import any_of, what_was_skipped, who_is_at_fault
from pytest_procedural._engine.monitor.memory import (
    Breach,
    Handler,
    Memory,
    RuleEvent,
    UnknownReason,
)

#: Kleene's three truth values, ordered so that `and` is min and `or` is max.
NO, MAYBE, YES = 0, 1, 2
_S = TypeVar("_S")


class Match(Struct, frozen=True):
    truth: int
    key: Hashable = None  #: None stands for every key.
    cause: Exception | None = None  #: Why the truth is `MAYBE`, or the bad argument behind a `NO`.


NO_MATCH = Match(NO)
_EVERY_KEY = Match(YES)


def match(patterns: Sequence[Pattern], event: RuleEvent) -> Match:
    """Whether any of the patterns holds. A bad argument is no match, with that as its cause."""
    best = NO_MATCH
    for pattern in patterns:
        cause = event.why_unknown
        if isinstance(cause, AmbiguousResult) and event.kind == "result":
            cause = None if cause.is_tested_by(pattern.condition) else cause
        try:
            try:
                if pattern.condition is not None and not pattern.condition.run(event):
                    continue
            except Unknown as unknown:
                cause = unknown
            if pattern.key is None and cause is None:
                return _EVERY_KEY
            key = pattern.key_at(event)
        except Unknown as unknown:
            best = Match(MAYBE, None, unknown)
        except BadArgument as bad:
            if not best.truth:
                best = Match(NO, None, bad) if cause is None else Match(MAYBE, None, cause)
        else:
            if cause is None:
                return Match(YES, key)
            best = Match(MAYBE, key, cause)
    return best


class Rule(ABC):
    """Judges one contract. It is shared between conversations, so its state lives in Memory."""

    def __init__(self, contract: Contract) -> None:
        self.contract = contract
        self.patterns = [*contract.when, *contract.form.patterns]  #: All the events that matter.

    @abstractmethod
    def handler(self, covering: PatternFilter) -> Handler | None:
        """What to run on one sort of event, or None if the contract does not listen to it."""

    def owed(self, memory: Memory) -> Iterator[Breach]:
        """What would fire if the conversation ended now."""
        return iter(())

    def close(self, memory: Memory, complete: bool | None) -> None:  # noqa: B027
        """Settle what is still open when the trace stops."""

    def could_overturn(self, *, fired: bool, from_before: bool) -> list[Pattern]:
        """The events that, had they gone unread, would undo a fire, or else a pass.

        `from_before` says that the unread events came before the trace's first message.
        """
        return self.contract.form.patterns

    def trigger(self, patterns: Sequence[Pattern], event: RuleEvent) -> Match:
        found = match(patterns, event)
        if found.truth:
            event.memory.triggered.add(self.contract)
        elif found.cause is not None:
            self.blame(event, found.cause)
        elif event.request and (late := looked_up_late(self.contract.reads.facts, event)):
            with as_known_at_call(late, event):
                blind = match(patterns, event)
            if isinstance(blind.cause, Unknown) and blind.cause.never_shown:
                event.memory.triggered.add(self.contract)
                return blind
        return found

    def blame(self, event: RuleEvent, bad: Exception) -> None:
        """A bad argument is the agent's fault, unless it was the user who made the call."""
        if event.by == "agent":
            breach = Breach(self.contract, event, f"In this call, {bad}.", for_bad_argument=True)
            event.memory.breaches.append(breach)
        else:
            self.undecided(event, bad)

    def undecided(self, event: RuleEvent, cause: object) -> None:
        """The contract cannot be decided here. It fires if the agent could have looked, and didn't.

        `causes.py` has the last word, since one skipped look-up may concern many contracts.
        """
        why = cause if isinstance(cause, Unknown) else Unknown(str(cause))
        with as_known_at_call(looked_up_late(self.contract.reads.facts, event), event):
            found = who_is_at_fault(why, event)
        if isinstance(found, Unknown):
            reason = UnknownReason.at(event, str(found), found.remedy)
            if isinstance(found, NotProvided):
                reason = reason._replace(writes=())
            elif isinstance(found, Unnamed) and event.kind in ("message", "call"):
                reason = reason._replace(unnamed=True)
            event.memory.unknown.add(self.contract, reason)
            return
        assert why.never_shown
        entry, tools = why.never_shown.entry, any_of(found.tools)
        skipped = what_was_skipped(why.never_shown, event)
        # A tool that no pack declares may be a write, which no hint should send the agent to.
        are_reads = all(map(event.memory.toolbox.names_a_read, found.tools))
        caution = "" if are_reads else ", provided that it only reads"
        breach = Breach(
            self.contract,
            event,
            f"{skipped}, which a call of {tools} would have shown.",
            evidence=[Evidence(entry.replace("`", ""), value=None, message=None)],
            hint=f"Call {tools} first{caution}, and act on what it shows.",
            unchecked=why.never_shown,
            lookups=[found],
        )
        event.memory.breaches.append(breach)

    def breach(
        self, event: RuleEvent, detail: str, shown: Sequence[Evidence] = (), key: Hashable = None
    ) -> Breach:
        """A breach at this event. `detail` serves if the contract has no `explain` of its own."""
        # A contract with `per` is always explained: only the text tells one event's fires apart.
        if not event.memory.explain and not self.contract.spec.per:
            return Breach(self.contract, event, detail)
        explain, hint = self.contract.explain, self.contract.hint
        detail = explain.fill(event) if explain else detail
        advice = hint.fill(event) if hint else None
        return Breach(self.contract, event, detail, evidence=shown, hint=advice, key=key)


class StatefulRule(Rule, Generic[_S]):
    """A rule with one state object for each conversation.

    The state's fields are never assigned. They are dicts and lists, changed only through
    `Memory.put`, `discard` and `append`, so that a trial can be undone.
    """

    @abstractmethod
    def new_state(self, memory: Memory) -> _S: ...

    def state(self, memory: Memory) -> _S:
        """The state in this conversation, made on first use."""
        state: _S | None = memory.state.get(self)
        if state is None:
            memory.put(memory.state, self, state := self.new_state(memory))
        return state


def unfinished(what: str, complete: bool | None) -> Unknown:
    """Why the end of a trace that is not `complete` decides nothing."""
    if complete is False:
        return Unknown.because(f"{what}, and the trace was cut off", "Let it run to its end.")
    remedy = 'Record how the conversation ended, as with "ending": "completed".'
    return Unknown.because(f"{what}, and the trace records no ending", remedy)
