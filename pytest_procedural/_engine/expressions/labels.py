"""How a fire names the parts of an expression, for a reader who has not seen the pack.

A loop's variable and a let's parameter are replaced by what they stand for. A pattern is left out.
"""

import ast
from collections.abc import Sequence

from pytest_procedural._engine.expressions.functions import FUNCTIONS, PATTERN
from pytest_procedural._engine.expressions.node import Node

_MAX_LENGTH = 200  #: A parameter may be written out many times over, so each part is cut.
_SUMS = (ast.Add, ast.Sub)


def item(items: Node, position: int | None) -> str:
    """One item of a list, as in `args.flights[*]`, or one part of that item."""
    return f"{_clipped(items)}[*]" + ("" if position is None else f"[{position}]")


def comprehension(loop: Node, element: Node) -> str:
    first = loop.clauses[0]
    if first.keep is None and element.source != item(first.items, None):
        return f"[{_clipped(element)}, ...]"
    return f"[some of {_clipped(first.items)}]"


def call(name: str, parts: Sequence[Node]) -> str:
    parameters = FUNCTIONS[name].parameters if name in FUNCTIONS else ()
    hidden = {position for position, types in enumerate(parameters) if types is PATTERN}
    shown = ("..." if n in hidden else _clipped(part) for n, part in enumerate(parts))
    return f"{name}({', '.join(shown)})"


def arithmetic(tree: ast.BinOp, left: Node, sign: str, right: Node) -> str:
    def side(part: ast.expr, node: Node) -> str:
        if isinstance(part, ast.BinOp):
            binds_tighter = isinstance(tree.op, _SUMS) and not isinstance(part.op, _SUMS)
            alike = isinstance(tree.op, _SUMS) == isinstance(part.op, _SUMS)
            bare = binds_tighter or (alike and part is tree.left)
        else:
            bare = not isinstance(part, ast.IfExp | ast.BoolOp | ast.Compare)
        return _clipped(node) if bare else f"({_clipped(node)})"

    return f"{side(tree.left, left)} {sign} {side(tree.right, right)}"


def choice(test: Node, yes: Node, no: Node) -> str:
    return f"{_clipped(yes)} if {_clipped(test)} else {_clipped(no)}"


def record(keys: Sequence[object], values: Node) -> str:
    return f"{{{', '.join(map(repr, keys))}: {_clipped(values)}}}"


def _clipped(node: Node) -> str:
    return (
        node.source if len(node.source) <= _MAX_LENGTH else node.source[: _MAX_LENGTH - 3] + "..."
    )
