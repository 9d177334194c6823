"""Descriptions of events: which kind, whose, of which tools, on what condition, under what key."""

from collections.abc import Collection, Hashable, Mapping

from msgspec import Struct, field
from msgspec.structs import replace

from pytest_procedural._base.place import Place
from pytest_procedural._engine.expressions.event import Event, Kind
from pytest_procedural._engine.expressions.node import Node
from pytest_procedural._engine.expressions.values import BadArgument, freeze
from pytest_procedural._traces.model import Gap
from pytest_procedural._traces.tool_names import ToolName

#: Groups that come from the tools' declarations, in whichever packs judge the trace.
DECLARED_GROUPS = {"writes": "write", "reads": "read", "idempotent": "idempotent write"}


def _is_among(tool: ToolName, names: tuple[str, ...], groups: Collection[str]) -> bool:
    return any(name in groups if name in DECLARED_GROUPS else tool.matches(name) for name in names)


def reads_answer(node: Node | None) -> bool:
    return node is not None and not node.reads.fields.isdisjoint(("result", "text", "looks_failed"))


class Pattern(Struct, frozen=True, eq=False):
    kind: Kind
    by: str
    place: Place
    tools: tuple[str, ...] = ("*",)  #: Names, `*` patterns and `DECLARED_GROUPS`.
    condition: Node | None = None
    key: Node | None = None  #: None if the contract has no key, or the event counts for all.
    loop: Node | None = None  #: Makes one event of each item of a list. See `for_each.py`.
    variables: Mapping[str, Node] = field(default_factory=dict)  #: The variables of `loop`.
    excluded: tuple[str, ...] = ()  #: Written as `tools` are.

    def covers(self, by: str, tool: ToolName | None, groups: Collection[str]) -> bool:
        """Whether events of its kind, party and tool can match, leaving the condition aside."""
        if self.by not in (by, "anyone"):
            return False
        return tool is None or (
            _is_among(tool, self.tools, groups) and not _is_among(tool, self.excluded, groups)
        )

    def key_at(self, event: Event) -> Hashable:
        if self.key is None:
            return None
        if (value := self.key.run(event)) is None:
            raise self.key.bad_value(value, "a value")
        if self.key.from_args and value == "":
            raise BadArgument(f"`{self.key.source}` is empty")
        return freeze(value)

    def whatever_the_answer(self, kind: Kind) -> "Pattern":
        """A pattern for the calls whose results could match this one."""
        condition, key = (
            None if self.loop or reads_answer(node) else node for node in (self.condition, self.key)
        )
        return replace(self, kind=kind, condition=condition, key=key, loop=None)

    @property
    def names(self) -> list[str]:
        """The tools that are named outright, and not by a `*` pattern or a declared group."""
        return [name for name in self.tools if "*" not in name and name not in DECLARED_GROUPS]

    @property
    def nodes(self) -> list[Node]:
        return [node for node in (self.loop, self.condition, self.key) if node is not None]

    @property
    def needs(self) -> frozenset[Gap]:
        """What a format must record for these events to be noticed at all."""
        gaps: set[Gap] = {"results"} if self.kind in ("result", "error") else set()
        if self.by != "agent" and self.kind not in ("start", "end"):
            gaps.add("user_text" if self.kind == "message" else "user_calls")
        return frozenset(gaps)

    def __str__(self) -> str:
        names = [
            "any tool" if name == "*" else DECLARED_GROUPS.get(name, f"`{name}`")
            for name in self.tools
        ]
        tools = " or ".join(names) if len(names) < 5 else f"{', '.join(names[:3])} or the like"
        whose = " by the user" if self.by == "user" else ""
        words = {
            "message": "a message" if self.by == "anyone" else f"a message from the {self.by}",
            "call": f"a call to {tools}{whose}",
            "result": f"a successful {tools}{whose}",
            "error": f"a failed {tools}{whose}",
        }.get(self.kind, f"the {self.kind} of the conversation")
        return f"{words} where `{self.condition.source}`" if self.condition else words
