"""Makes a fact forget at the events under its `until`."""

from collections.abc import Hashable
from functools import partial

from pytest_procedural._engine.expressions.event import NO_KEY, FailedUpdate
from pytest_procedural._engine.expressions.node import reads_of
from pytest_procedural._engine.expressions.values import BadArgument, Unknown
from pytest_procedural._engine.language.facts import DeclaredFact
from pytest_procedural._engine.language.patterns import Pattern
from pytest_procedural._engine.monitor.fact_window import FactWindow
from pytest_procedural._engine.monitor.memory import MISSING, Handler, RuleEvent


class FactLapse:
    """An entry that lapses is as if never shown. One that may have lapsed is unknown."""

    def __init__(self, fact: DeclaredFact, patterns: list[Pattern], *, live: bool) -> None:
        self._fact, self._patterns = fact, patterns
        # It waits its turn among the fact's updates, where those are deferred.
        is_eager = live or reads_of(fact.nodes).facts or fact.window is not None
        self.handler: Handler = self._lapse if is_eager else self._defer

    def _defer(self, event: RuleEvent) -> None:
        event.memory.backlog[self._fact].append(partial(self._lapse, event))

    def _lapse(self, event: RuleEvent) -> None:
        for pattern in self._patterns:
            doubt: Exception | None = event.why_unknown
            try:
                if pattern.condition is not None and not pattern.condition.run(event):
                    continue
            except (Unknown, BadArgument) as cause:
                doubt = cause
            try:
                key = pattern.key_at(event)
            except (Unknown, BadArgument) as cause:
                key, doubt = None, cause
            self._forget(key, event, doubt)

    def _forget(self, key: Hashable, event: RuleEvent, doubt: Exception | None) -> None:
        """The key None stands for every key."""
        memory, fact = event.memory, self._fact
        entries, unknown_keys = memory.entries[fact], memory.unknown_keys[fact]
        noted = memory.before_batch.get(fact)  # What it holds lapses too.
        if fact.window is not None:
            window = FactWindow.of(fact, memory)
            for one in [one for one in window if key is None or _spelled(one) == _spelled(key)]:
                window.forget(one, FailedUpdate(event, doubt) if doubt else None)
        for one in [one for one in entries if key is None or _spelled(one) == _spelled(key)]:
            if noted:
                memory.discard(noted.entries, one)
            memory.put(entries, one, MISSING)
            memory.put(memory.origins, (fact, one), event.origin)
            if doubt:
                memory.put(unknown_keys, one, FailedUpdate(event, doubt))
        if doubt:
            return
        for one in [*unknown_keys] if key is None else [key]:
            memory.put(unknown_keys, one, MISSING)
        answers = memory.answers[fact]
        for value in [*answers] if key is None else [NO_KEY, *_spelled(key)]:
            memory.discard(answers, value)
            if noted:
                memory.discard(noted.answers, value)


def _spelled(key: Hashable) -> list[str]:
    """One tool may give an id as a number, and another take it as text."""
    return [*map(str, key if type(key) is tuple else [key])]
