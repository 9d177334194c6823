"""A compiled piece of an expression."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, reduce
from operator import or_
from typing import Any, Literal, NamedTuple

from msgspec import Struct, field

from pytest_procedural._base.place import Place
from pytest_procedural._base.text import clip
from pytest_procedural._engine.expressions.codegen import Emit, Writer
from pytest_procedural._engine.expressions.event import Event, Fact, Kind, Origin
from pytest_procedural._engine.expressions.hidden import hidden_value
from pytest_procedural._engine.expressions.values import (
    LIST,
    RECORD,
    BadArgument,
    MissingArgument,
    NotStructured,
    Opaque,
    Unknown,
    preview,
)
from pytest_procedural._traces.masking.detection import is_stand_in

#: How a node explains itself: a `value` is shown, and the others pass on to their parts.
Role = Literal["constant", "field", "value", "test", "and", "or", "any", "all", "if", "loop"]
#: What a node does with its `operands`. A `reference` is a name that stands for another node, and
#: an `external` call is one to the judge, to `unknown` or to a project's function.
Operation = Literal[
    "constant", "field", "fact", "variable", "reference", "look_up", "list", "record",
    "connective", "not", "arithmetic", "comparison", "choice", "comprehension",
    "quantifier", "seen", "default", "function", "external",
]  # fmt: skip


class CompileError(Exception):
    """Something wrong in an expression. The pack's loader adds the file and line."""


class FieldNotAtEvent(CompileError):
    """The expression reads a field, such as `args`, that one of its events does not have."""


class LiteralRequired(CompileError):
    """A pattern or a question is computed, where it must be written out."""


#: Among the names of a call's arguments, this stands for the arguments as a whole.
EVERY_ARGUMENT = "*"


class Reads(NamedTuple):
    """What the value of an expression depends on."""

    fields: frozenset[str] = frozenset()
    facts: frozenset[Fact] = frozenset()
    tool_names: frozenset[str] = frozenset()  #: The texts that `tool` is compared with.
    arguments: frozenset[str] = frozenset()  #: Those of the call, by name, or `EVERY_ARGUMENT`.
    asks_judge: bool = False
    varies: bool = False  #: The value cannot be kept for a whole run.
    #: It may have a value that rests on a fact not holding something, as `seen` and totals do.
    absence: bool = False

    def __or__(self, other: Reads) -> Reads:
        if other is NO_READS or self == other:
            return self
        if self is NO_READS:
            return other
        return Reads(*map(or_, self, other))


NO_READS = Reads()


def reads_of(nodes: Iterable[Node]) -> Reads:
    return reduce(or_, [node.reads for node in nodes], NO_READS)


class Let(Struct, frozen=True, eq=False):
    """A named expression, which may take parameters, or named data."""

    body: Any
    parameters: tuple[str, ...] | None
    scope: Scope  #: The scope in which the let was written, and its own names are looked up.
    place: Place
    #: The node, size and height of a let without parameters, by the kinds of event that use it.
    compiled: dict[frozenset[Kind], tuple[Node, int, int]] = field(default_factory=dict)


class Scope(Struct, eq=False):
    """The names that a pack or a contract has defined."""

    names: dict[str, Let | Fact] = field(default_factory=dict)
    functions: Mapping[str, Callable[..., Any]] = field(default_factory=dict)


class Clause(NamedTuple):
    """`for ... in items if keep`"""

    slots: tuple[
        object, ...
    ]  #: A key in `EvaluationState.slots` for each of the clause's variables.
    items: Node
    keep: Node | None


class Syntax(NamedTuple):
    """An expression, or a part of one, as it stands in a pack."""

    tree: ast.expr
    scope: Scope
    place: Place


class Node(Struct, eq=False, dict=True):  # Every start makes and copies thousands.
    emit: Emit
    source: str  #: The expression as a pack would write it, for messages.
    role: Role = "value"
    parts: tuple[Node, ...] = ()  #: The nodes in which evidence is looked for.
    type: str | None = None  #: The value's type, if that is known at load.
    from_args: bool = False  #: The agent wrote this value, so its faults are the agent's.
    reads: Reads = NO_READS  #: `__post_init__` adds what the `parts` read.
    origin: Callable[[Event], Origin | None] | None = None  #: Finds where the value was seen.
    value: Any = None  #: The value of a constant.
    fact: Fact | None = None  #: Set if the node is a whole fact.
    record: Node | None = None  #: The record that this node is a field of.
    of_calls: bool = False  #: The value is `calls` or `earlier_calls`, or one entry of them.
    clauses: Sequence[Clause] = ()  #: The clauses of a loop.
    #: None if the node only joins expressions that were written apart, or the clauses of a loop.
    operation: Operation | None = None
    operands: Sequence[Node] = ()  #: All that it is computed from, where `parts` leaves some out.
    #: The operation's own name, such as that of a field or a function, its signs, or a slot.
    operator: Any = None
    syntax: Syntax | None = None  #: Set if the node was compiled from one text of a pack.

    def __post_init__(self) -> None:
        for part in self.parts:
            self.reads |= part.reads

    def __repr__(self) -> str:
        return f"<Node {self.label}>"  # Nodes share parts, so a full `repr` would be huge.

    def with_operation(
        self, operation: Operation, operands: Sequence[Node] = (), operator: Any = None
    ) -> Node:
        """Records what a new node computes, which lint reads, and gives the node."""
        self.operation, self.operands, self.operator = operation, operands, operator
        return self

    @cached_property
    def run(self) -> Callable[[Event], Any]:
        """The function that evaluates the node. For a loop it is a generator; see `logic.rows`."""
        writer = Writer()
        writer.line(f"return {self.emit(writer)}")
        return writer.function()

    @cached_property
    def label(self) -> str:
        return clip(self.source, 100)

    def bad_value(self, value: object, wanted: str) -> Exception:
        """What to raise when this node gave a value that cannot be used."""
        if isinstance(value, Opaque):
            return value.unknown()
        if is_stand_in(value):
            return hidden_value()
        cause = f"`{self.source}` is {preview(value)}, where {wanted} is needed"
        if not self.from_args:
            return (
                NotStructured(cause)
                if wanted in (RECORD, LIST) and value is not None
                else Unknown(cause)
            )
        return MissingArgument(cause) if value is None else BadArgument(cause)


def constant(value: Any, source: str, type: str | None) -> Node:
    return Node(
        lambda w: w.ref(value),
        source,
        role="constant",
        type=type,
        value=value,
        operation="constant",
    )
