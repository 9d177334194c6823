"""How a fire names the parts of an expression, for a reader who has not seen the pack.

A loop's variable and a let's parameter give way to what they stand for, and a pattern is left out.
"""

import ast
from collections.abc import Sequence

from pytest_procedural._engine.expressions.functions import FUNCTIONS, PATTERN
from pytest_procedural._engine.expressions.node import Node

_LONGEST = 200  #: A parameter may be written out many times over, so each part is cut.
_SUMS = (ast.Add, ast.Sub)


def item(items: Node, position: int | None) -> str:
    """One item of a list, as in `args.flights[*]`, or one part of that item."""
    return f"{_short(items)}[*]" + ("" if position is None else f"[{position}]")


def comprehension(loop: Node, element: Node) -> str:
    first = loop.clauses[0]
    if first.keep is None and element.source != item(first.items, None):
        return f"[{_short(element)}, ...]"
    return f"[some of {_short(first.items)}]"


def call(name: str, parts: Sequence[Node]) -> str:
    takes = FUNCTIONS[name].takes if name in FUNCTIONS else ()
    hidden = {position for position, types in enumerate(takes) if types is PATTERN}
    shown = ("..." if n in hidden else _short(part) for n, part in enumerate(parts))
    return f"{name}({', '.join(shown)})"


def arithmetic(tree: ast.BinOp, left: Node, sign: str, right: Node) -> str:
    def side(part: ast.expr, node: Node) -> str:
        if isinstance(part, ast.BinOp):
            binds_tighter = isinstance(tree.op, _SUMS) and not isinstance(part.op, _SUMS)
            alike = isinstance(tree.op, _SUMS) == isinstance(part.op, _SUMS)
            bare = binds_tighter or (alike and part is tree.left)
        else:
            bare = not isinstance(part, ast.IfExp | ast.BoolOp | ast.Compare)
        return _short(node) if bare else f"({_short(node)})"

    return f"{side(tree.left, left)} {sign} {side(tree.right, right)}"


def choice(test: Node, yes: Node, no: Node) -> str:
    return f"{_short(yes)} if {_short(test)} else {_short(no)}"


def record(keys: Sequence[object], values: Node) -> str:
    return f"{{{', '.join(map(repr, keys))}: {_short(values)}}}"


def _short(node: Node) -> str:
    return node.source if len(node.source) <= _LONGEST else node.source[: _LONGEST - 3] + "..."
