"""A pack's facts, each with the feeds by which events reach it."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from msgspec import Struct, field

from pytest_procedural._base.place import Place
from pytest_procedural._engine.expressions.event import NO_KEY, Event, Fact
from pytest_procedural._engine.expressions.node import Node
from pytest_procedural._engine.expressions.values import NeverListed
from pytest_procedural._engine.language.patterns import Pattern
from pytest_procedural._traces.tool_names import ToolName


class Feed(Struct, eq=False):
    """One way in which events reach a fact."""

    patterns: list[Pattern]
    loop: Node | None
    condition: Node | None
    key: Node | None
    value: Node
    until: list[Pattern]  #: The events at which the fact lapses.

    @property
    def nodes(self) -> list[Node]:
        return [n for n in (self.loop, self.condition, self.key, self.value) if n is not None]

    @property
    def lists_a_result(self) -> bool:
        return self.loop is not None and "result" in self.loop.reads.fields


class DeclaredFact(Fact, eq=False, dict=True):
    place: Place
    feeds: list[Feed] = field(default_factory=list)

    @property
    def lapses(self) -> list[Pattern]:
        return [pattern for feed in self.feeds for pattern in feed.until]

    @property
    def patterns(self) -> list[Pattern]:
        """Every event that changes the fact."""
        return [pattern for feed in self.feeds for pattern in feed.patterns] + self.lapses

    @property
    def nodes(self) -> list[Node]:
        """Every expression that is evaluated to keep the fact up to date."""
        nodes = [node for feed in self.feeds for node in feed.nodes]
        return nodes + [node for pattern in self.patterns for node in pattern.nodes]

    @cached_property
    def showing_feeds(self) -> list[Feed]:
        """The feeds that show a value, and do not work it out from the one before."""
        if self.keep in ("sum", "count"):
            return [feed for feed in self.feeds if feed.lists_a_result]
        return [feed for feed in self.feeds if self not in feed.value.reads.facts]

    @cached_property
    def is_listing(self) -> bool:
        """Whether all that it holds are the items of lists that tools returned."""
        return all(feed.lists_a_result for feed in self.feeds)

    def tools_that_show(self, event: Event) -> Iterator[str]:
        """An agent cannot be asked to write, or to make first the very call that is judged."""
        memory, judged = event.memory, ToolName.of(event.tool)
        parties = ("agent", "anyone", "user") if memory.header.solo else ("agent", "anyone")
        for feed in self.showing_feeds:
            for pattern in feed.patterns:
                if pattern.kind in ("call", "result") and pattern.by in parties:
                    for name in pattern.tools:
                        if ToolName.of(name) != judged and memory.toolbox.may_look_up_with(name):
                            yield name

    def can_be_looked_up(self, event: Event) -> bool:
        return event.by == "agent" and any(self.tools_that_show(event))

    def check_listed(self, event: Event, *key: Any) -> None:
        if not self.is_listing or event.memory.unlisted_is_empty:
            return
        if NO_KEY not in event.memory.answers[self] and self.can_be_looked_up(event):
            raise NeverListed(self, *key)
