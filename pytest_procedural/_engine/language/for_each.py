"""Events with `for`, which happen once for each item of a list.

The event as a whole comes first, and then its items, as a message comes before its own calls.
Events whose `for` is written alike see each item together, and so keep the list's order.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Protocol

from pytest_procedural._engine.expressions.event import Event
from pytest_procedural._engine.expressions.node import Node
from pytest_procedural._engine.expressions.values import BadArgument, Opaque, Unknown
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.patterns import Pattern

#: Picks, from some patterns, those that cover the sort of event being routed.
PatternFilter = Callable[[Sequence[Pattern]], list[Pattern]]


class Listener(Protocol):
    """A `Rule`, which is defined in a layer above."""

    contract: Contract
    patterns: list[Pattern]

    def handler(self, covering: PatternFilter) -> Callable[[Any], None] | None: ...
    def blame(self, event: Any, bad: Exception) -> None: ...


def handlers_by_item(
    rule: Listener, covering: PatternFilter
) -> Iterator[Callable[[Any], None] | None]:
    """A rule's handler for the whole event, and then one for each `for` among its patterns."""

    def with_loop(source: str | None, some: Sequence[Pattern]) -> list[Pattern]:
        return [p for p in covering(some) if (p.loop and p.loop.source) == source]

    yield rule.handler(partial(with_loop, None))
    for source, loop in {p.loop.source: p.loop for p in covering(rule.patterns) if p.loop}.items():
        if handle := rule.handler(partial(with_loop, source)):
            triggers = with_loop(source, rule.contract.when)
            yield partial(_each, loop, handle, rule.blame if triggers else None)


def _each(
    loop: Node,
    handle: Callable[[Event], None],
    blame: Callable[[Event, Exception], None] | None,
    event: Event,
) -> None:
    own = event.why_unknown
    try:
        for doubt in loop.run(event):
            event.why_unknown = own or doubt
            handle(event)
    except BadArgument as bad:
        if blame:
            blame(event, bad)
    except Unknown as unknown:  # There may have been an item, of which nothing is known.
        for slot in (slot for clause in loop.clauses for slot in clause.slots):
            event.memory.slots[slot] = Opaque(str(slot))
        event.why_unknown = unknown
        handle(event)
    finally:
        event.why_unknown = own
