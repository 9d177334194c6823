"""Comparing `tool` and `server` with names, which hold whatever their case and prefix."""

from typing import Any

from pytest_procedural._engine.expressions.codegen import Emit, calling
from pytest_procedural._engine.expressions.event import Event
from pytest_procedural._engine.expressions.node import Node
from pytest_procedural._traces.tool_names import ToolName, tool_key


def tool_names(tool: Node, other: Node) -> frozenset[str]:
    """The names that `tool` is compared with, so that `tool == "refund"` holds for `Refund` too."""
    is_tool = not tool.from_args and tool.source.rpartition(".")[2] == "tool"
    return _literal_names(other) if is_tool else frozenset()


def compare(sign: str, left: Node, right: Node) -> Emit | None:
    """The test of a tool or a server against names with a server. None for any other comparison."""
    if sign in ("==", "!=") and left.role == "constant":
        left, right = right, left
    is_one = sign in ("==", "!=")
    if sign not in ("==", "!=", "in", "not in") or is_one != (type(right.value) is str):
        return None
    names, wanted = _literal_names(right), sign in ("==", "in")
    record = [left.record] if left.record else []  # One of `calls`, and not the event's own call.

    def server_of(event: Event, call: Any = None) -> str | None:
        return event.server if call is None else call.get("server")

    if names and _is("server", left):
        servers = {name.strip().casefold() for name in names}
        return calling(lambda *place: (server_of(*place) in servers) is wanted, *record)

    def is_named(event: Event, tool: Any, *call: Any) -> bool:
        name = ToolName(tool_key(str(tool)), server_of(event, *call))
        return any(map(name.matches, names)) is wanted

    if _is("tool", left) and any(ToolName.of(name).server for name in names):
        return calling(is_named, left, *record)
    return None


def _is(field: str, node: Node) -> bool:
    """Whether a node is that field of the event, or of one of its `calls`."""
    if node.role == "field":
        return node.reads.fields == {field}
    of_calls = node.record is not None and node.record.of_calls
    return of_calls and node.source.endswith(f".{field}")


def _literal_names(node: Node) -> frozenset[str]:
    if node.role != "constant":
        return frozenset()
    names = node.value if type(node.value) in (list, dict) else [node.value]
    return frozenset(name for name in names if type(name) is str)
