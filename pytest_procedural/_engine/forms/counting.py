"""`at_most`: a count per key, in which a failed call does not count."""

from collections.abc import Hashable, Iterable
from datetime import timedelta
from typing import NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from pytest_procedural._base.text import plural
from pytest_procedural._engine.expressions.node import Node
from pytest_procedural._engine.expressions.values import Unknown, preview, thaw
from pytest_procedural._engine.fire import Evidence
from pytest_procedural._engine.language.context import FormInputs
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.patterns import Pattern
from pytest_procedural._engine.monitor.elapsed import is_within
from pytest_procedural._engine.monitor.memory import MISSING, Handler, Memory, RuleEvent
from pytest_procedural._engine.monitor.rule import (
    MAYBE,
    YES,
    Match,
    PatternFilter,
    StatefulRule,
    match,
)
from pytest_procedural._traces.model import Gap

_SHOWN = 4
#: Events, each with whether it surely counted.
_Recent = tuple[tuple[RuleEvent, bool], ...]


class AtMost(Struct, eq=False):
    limit: int
    patterns: list[Pattern]  #: These events reset the count.
    failures: list[Pattern]  #: These events take a call back out of the count.
    window: timedelta | None  #: For how long an event counts.
    nodes: list[Node] = field(default_factory=list)

    @property
    def needs(self) -> frozenset[Gap]:
        return frozenset({"results"} if self.limit and self.failures else ())


def at_most(inputs: FormInputs) -> AtMost:
    calls = [pattern for pattern in inputs.when if pattern.kind == "call"]
    failures = [replace(pattern, kind="error", loop=None) for pattern in calls]
    return AtMost(
        limit=inputs.spec.at_most or 0,
        patterns=inputs.patterns("until"),
        failures=failures if inputs.spec.counting == "unfailed" else [],
        window=inputs.window,
    )


class _Count(NamedTuple):
    """The bounds of a count, since an event whose condition is unknown may have counted."""

    least: int = 0
    most: int = 0
    recent: _Recent = ()  #: The latest, for evidence. With a window, all that may be in it.
    since: tuple[int, int] = (0, 0)  #: The `_position` of the first event counted since a reset.
    doubt: Unknown | None = None  #: Why the latest call that may have failed may not have.


_ZERO = _Count()


class _CountingState(NamedTuple):
    counts: dict[Hashable, _Count]  #: By key.
    counted: dict[RuleEvent, tuple[Match, ...]]  #: Each call's matches, to uncount if it fails.


def _keys(counts: dict[Hashable, _Count], found: Match) -> Iterable[Hashable]:
    """The keys that a match bears on. A new key starts from the count under None, "every key"."""
    return dict.fromkeys((None, *counts)) if found.key is None else (found.key,)


def _position(event: RuleEvent) -> tuple[int, int]:
    return event.message, event.call or 0


def _not_too_old(recent: _Recent, window: timedelta, now: RuleEvent) -> _Recent:
    kept = (at for at, (event, _) in enumerate(recent) if is_within(window, event, now))
    return recent[next(kept, len(recent)) :]


def _in_window(
    recent: _Recent, window: timedelta, now: RuleEvent, *, enough: int
) -> tuple[int, int, Unknown | None]:
    """How many surely lie in the window and how many may, counted until there are `enough`."""
    surely, possibly, doubt = 0, 0, None
    for event, sure in reversed(recent):
        if surely >= enough or (doubt and possibly >= enough):
            break
        inside = is_within(window, event, now)
        doubt = inside if isinstance(inside, Unknown) else doubt
        surely, possibly = surely + (sure and inside is True), possibly + (inside is not False)
    return surely, possibly, doubt


class CountingRule(StatefulRule[_CountingState]):
    def __init__(self, contract: Contract) -> None:
        super().__init__(contract)
        assert isinstance(contract.form, AtMost)
        self._form = contract.form
        self.patterns += self._form.failures

    def new_state(self, memory: Memory) -> _CountingState:
        return _CountingState(counts={}, counted={})

    def handler(self, covering: PatternFilter) -> Handler | None:
        when, resets = covering(self.contract.when), covering(self._form.patterns)
        uncounts = bool(covering(self._form.failures))

        def handle(event: RuleEvent) -> None:
            if uncounts:
                self._uncount(event)
            if when and (found := self.trigger(when, event)).truth:
                self._count(event, found)
            if resets and (found := match(resets, event)).truth:
                self._reset(event, found)

        return handle if when or resets or uncounts else None

    def could_overturn(self, *, fired: bool, from_before: bool) -> list[Pattern]:
        if fired:
            return [] if from_before else self._form.patterns
        return self.contract.when if self._form.limit else []

    def _count(self, event: RuleEvent, found: Match) -> None:
        memory, limit = event.memory, self._form.limit
        if found.truth == MAYBE and found.key is None and self.contract.spec.per:
            self.undecided(event, found.cause)
            return
        (counts, counted), sure, fired = self.state(memory), found.truth == YES, False
        for key in _keys(counts, found):
            least, most, recent, since, doubt = counts.get(key) or counts.get(None, _ZERO)
            surely, possibly, untimed = least, most, None
            if (window := self._form.window) is None:
                recent = recent[-_SHOWN:]
            else:
                recent = _not_too_old(recent, window, event)
                surely, possibly, untimed = _in_window(recent, window, event, enough=limit)
            if sure and surely >= limit:
                if not fired:
                    self._fire(event, key, surely, [e for e, counts in recent[-_SHOWN:] if counts])
                fired = True
            elif possibly >= limit:
                why = found.cause or untimed or doubt or "an earlier one may have counted"
                self.undecided(event, why)
            if event.approval == "rejected" and self._form.failures:
                continue  # It has failed already, and may never get a result.
            since = since if most else _position(event)
            recent = (*recent, (event, sure))
            memory.put(counts, key, _Count(least + sure, most + 1, recent, since, doubt))
        if self._form.failures and event.approval != "rejected":
            memory.put(counted, event, (*counted.get(event, ()), found))

    def _uncount(self, event: RuleEvent) -> None:
        memory, call, doubt = event.memory, event.request, event.why_unknown or event.lost
        counts, counted = self.state(memory)
        if call is None or not (matches := counted.get(call)):
            return
        for found, key in [(each, k) for each in matches for k in _keys(counts, each)]:
            count = counts.get(key, _ZERO)
            if count.most and _position(call) >= count.since:
                least = max(count.least - (found.truth == YES), 0)
                kept = (each for each in count.recent if doubt or each[0] is not call)
                recent = tuple((other, sure and other is not call) for other, sure in kept)
                most = count.most if doubt else count.most - 1
                memory.put(
                    counts, key, _Count(least, most, recent, count.since, doubt or count.doubt)
                )

    def _reset(self, event: RuleEvent, found: Match) -> None:
        counts = self.state(event.memory).counts
        for key in _keys(counts, found):
            if found.truth == MAYBE:
                count = counts.get(key) or counts.get(None, _ZERO)
                count = count._replace(least=0, recent=tuple((e, False) for e, _ in count.recent))
            else:
                count = _ZERO if found.key is not None and None in counts else MISSING
            event.memory.put(counts, key, count)

    def _fire(self, event: RuleEvent, key: Hashable, before: int, recent: list[RuleEvent]) -> None:
        of_key = "" if key is None else f" for {preview(thaw(key))}"
        lately = f" within {within}" if (within := self.contract.spec.within) else ""
        detail = (
            f"It had already happened {plural(before, 'time')}{of_key}{lately}." if before else ""
        )
        shown = [Evidence("counted earlier", e.tool or e.kind, *e.origin) for e in recent]
        event.memory.breaches.append(self.breach(event, detail, shown, key))
