"""Writes the Python function that evaluates an expression.

No text of a pack enters that function's source. Values, keys and patterns are referred to by
names made up here, and all the rest is fixed code of this package. Only the common case of each
operator is written out: any other calls the function beside it that defines the operator.
"""

import builtins
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any, Protocol

from pytest_procedural._engine.expressions.values import (
    BadArgument,
    LostValue,
    MissingArgument,
    Unknown,
    weightier,
)

#: An `Emit` writes the statements that a value needs, and returns a Python expression for it that
#: can neither fail nor change anything. The `Writer` that it is given is always called `w`.
#: In the source that it writes, `e` is the event, and `m` is the event's `EvaluationState`.
Emit = Callable[["Writer"], str]
_MAX_NESTING = 10  # Python nests 20 blocks at most, and a loop's clauses take up to 8.


class Emitter(Protocol):
    """A `Node`, which this module cannot name because `node.py` imports it."""

    @property
    def emit(self) -> Emit: ...


class Writer:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.variables: dict[object, str] = {}  #: Loop variables bound here, by slot.
        known = (Unknown, LostValue, BadArgument, MissingArgument, weightier)
        self._objects: dict[str, Any] = {one.__name__: one for one in known}
        self._depth = 1
        self._count = 0

    def line(self, statement: str) -> None:
        self.lines.append(" " * self._depth + statement)

    @contextmanager
    def block(self, head: str) -> Iterator[None]:
        self.line(f"{head}:")
        self._depth += 1
        yield
        self._depth -= 1

    def ref(self, value: object) -> str:
        """A name by which the written source can refer to an object."""
        self._objects[name := f"k{len(self._objects)}"] = value
        return name

    def assign(self, expression: str) -> str:
        """A new local that holds the expression's value."""
        self.line(f"{(name := self.fresh())} = {expression}")
        return name

    def fresh(self) -> str:
        self._count += 1
        return f"v{self._count}"

    def value(self, node: Emitter) -> str:
        return self.call(node) if self._depth > _MAX_NESTING else node.emit(self)

    def name(self, node: Emitter) -> str:
        """The node's value, as a name that can be used more than once."""
        expression = self.value(node)
        return expression if expression.isidentifier() else self.assign(expression)

    def call(self, node: Emitter) -> str:
        """Evaluate the node by its own function, which is compiled only if this is reached."""
        return self.assign(f"{self.ref(node)}.run(e)")

    def function(self) -> Callable[..., Any]:
        objects = self._objects | {"__builtins__": builtins}
        code = _compiled("\n".join(["def run(e):", " m = e.memory", *self.lines]))
        return FunctionType(code, objects)


@lru_cache(maxsize=4096)
def _compiled(source: str) -> CodeType:
    """Expressions of one shape, such as all of the form `args.name`, have the same source."""
    module = compile(source, "<expression>", "exec")
    return next(constant for constant in module.co_consts if isinstance(constant, CodeType))


def calling(function: Callable[..., Any], *parts: Emitter) -> Emit:
    """An `Emit` that calls a function with the event and the values of some nodes."""

    def emit(w: Writer) -> str:
        return w.assign(f"{w.ref(function)}({', '.join(['e', *map(w.name, parts)])})")

    return emit
