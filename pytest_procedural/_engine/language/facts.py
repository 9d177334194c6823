"""A pack's facts, each with the feeds by which events reach it."""

from dataclasses import dataclass, field
from functools import cached_property

from pytest_procedural._base.place import Place
from pytest_procedural._engine.expressions.event import Fact
from pytest_procedural._engine.expressions.node import Node
from pytest_procedural._engine.language.patterns import Pattern


@dataclass(eq=False)
class Feed:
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


@dataclass(eq=False)
class DeclaredFact(Fact):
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
            return []
        return [feed for feed in self.feeds if self not in feed.value.reads.facts]
