"""Finds the values that decided an expression, and fills in `{expression}` templates."""

import re
from collections.abc import Callable
from typing import Any

from pytest_procedural._base.text import first_few
from pytest_procedural._engine.expressions.event import Event
from pytest_procedural._engine.expressions.node import NO_READS, CompileError, Node
from pytest_procedural._engine.expressions.values import WORDS, BadArgument, Unknown, preview
from pytest_procedural._engine.fire import Evidence
from pytest_procedural._traces.masking.quoting import quote

_MAX_VALUES = 8
_CONVERSIONS = ("date", "number", "str", "lower", "upper", "strip")
_NO_VALUE: Any = object()


def evidence(node: Node, event: Event) -> list[Evidence]:
    found: dict[str, Evidence] = {}
    _walk(node, event, found)
    return [*found.values()]


def _value(node: Node, event: Event) -> Any:
    try:
        return node.run(event)
    except (Unknown, BadArgument):
        return _NO_VALUE


def _walk(node: Node, event: Event, found: dict[str, Evidence], nested: bool = False) -> None:
    role, parts = node.role, node.parts
    if _is_intermediate(node, nested):
        pass
    elif role == "value" or (role == "field" and not nested):
        # A whole message or policy inside a function call is better read in the transcript.
        if len(found) == _MAX_VALUES:
            return
        if node.source not in found and node.type != WORDS:
            found[node.source] = _evidence_of(node, event)
        nested = True
    elif role == "and" or role == "or":
        for part in parts:
            if _value(part, event) is (role == "or"):
                parts = (part,)
                break
    elif role == "if":
        parts = (parts[0], parts[1] if _value(parts[0], event) is True else parts[2])
    elif role == "any" or role == "all":
        loop, element = parts
        # Stopping at the deciding row leaves its variables bound for the walk below.
        parts = (element,) if _stop_at(role == "any", loop, element, event) else loop.parts[:1]
    for part in parts:
        if part.role != "constant":
            _walk(part, event, found, nested)


def _is_intermediate(node: Node, nested: bool) -> bool:
    """Whether a value is only a step from values that are shown to another that is."""
    if node.operation not in ("function", "arithmetic"):
        return False
    is_step = nested or node.operator in _CONVERSIONS
    return is_step and any(part.role not in ("constant", "field") for part in node.parts)


def _stop_at(decisive: bool, loop: Node, element: Node, event: Event) -> bool:
    try:
        return any(not doubt and _value(element, event) is decisive for doubt in loop.run(event))
    except (Unknown, BadArgument):
        return False


def _evidence_of(node: Node, event: Event) -> Evidence:
    if (value := _value(node, event)) is _NO_VALUE:
        return Evidence(node.label, value=None, message=None)
    try:
        origin = node.origin(event) if node.origin else None
    except (Unknown, BadArgument):
        origin = None
    if origin is None and node.reads != NO_READS and not node.reads.facts:
        origin = (event.request if node.from_args and event.request else event).origin
    message, call = origin or (None, None)
    return Evidence(node.label, preview(value), message, call)


class Template:
    """Text with `{expression}` fields. Braces that are meant as text are doubled."""

    def __init__(self, text: str, compile: Callable[[str], Node]) -> None:
        self.source = " ".join(text.split())
        self._pieces: list[str | Node] = []
        for piece in re.split(r"(\{\{|\}\}|\{[^{}]*\})", self.source):
            if piece in ("{{", "}}"):
                self._pieces.append(piece[0])
            elif piece.startswith("{") and piece.endswith("}"):
                self._pieces.append(compile(piece[1:-1]))
            elif "{" in piece or "}" in piece:
                raise CompileError("a brace has no partner. Write `{{` or `}}` for the character.")
            elif piece:
                self._pieces.append(piece)
        self.nodes = [piece for piece in self._pieces if isinstance(piece, Node)]

    def fill(self, event: Event) -> str:
        return "".join([p if isinstance(p, str) else _formatted(p, event) for p in self._pieces])


def _formatted(node: Node, event: Event) -> str:
    value = _value(node, event)
    if value is _NO_VALUE:
        return "(not seen)"
    if type(value) is list and value and all(type(item) is str for item in value[:20]):
        value = first_few(value, 20)
    return quote(value, 240) or '""' if type(value) is str else preview(value)
