"""How the names that agents use for tools are matched with those in packs.

A name is a tool, and perhaps the server that offers it. A pack's name without a server meets that
tool on any server, and one with a server meets it only there.
"""

from __future__ import annotations

import re
from collections.abc import Container, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple, TypeVar

from pytest_procedural._base.regex import LazyRegex

_T = TypeVar("_T")
_MCP = LazyRegex(r"mcp__(.+?)__(.*)", re.DOTALL)
#: Clients join a server's name and a tool's in many ways.
_JOINED = ("mcp__{}__{}", "mcp_{}_{}", "{}__{}", "{}.{}", "{}/{}", "{}:{}")
_SEPARATOR, _UNDERSCORE = LazyRegex(r"___?|[./:]"), LazyRegex("_")
#: OpenAI's and Google's models may put these before a tool's name. They name no server.
_NAMESPACE = LazyRegex(r"^(functions|default_api)[.:]")


class ToolName(NamedTuple):
    """Both parts are without case or stray spaces."""

    tool: str
    server: str | None = None

    @staticmethod
    @lru_cache(maxsize=4096)
    def of(name: str) -> ToolName:
        """Only `mcp__server__tool` shows its server by itself. See `identify` for the others."""
        folded = name.strip().casefold()
        if found := _MCP.fullmatch(folded):
            return ToolName(found[2].strip(), server=found[1].strip())
        return ToolName(folded)

    @lru_cache(maxsize=4096)  # noqa: B019 - a name is a small value.
    def matches(self, pattern: str) -> bool:
        """Whether a pack's name, which may hold `*`, means this tool."""
        pattern = pattern.strip().casefold()
        if fnmatchcase(self.tool, pattern):
            return True
        if self.server is None or not (pattern.startswith("mcp_") or _SEPARATOR.search(pattern)):
            return False
        return any(fnmatchcase(form.format(self.server, self.tool), pattern) for form in _JOINED)

    def lookup(self, table: Mapping[ToolName, _T]) -> _T | None:
        """The entry for this tool on its server, else the one for any server."""
        return table.get(self if self.server is None or self in table else ToolName(self.tool))


def tool_key(name: str) -> str:
    """A tool's name without case, stray spaces or an `mcp__server__` prefix."""
    return ToolName.of(name).tool


def tool_pattern(pattern: str) -> str:
    """The tools that a pack's name could mean on some server, as a pattern of `tool_key`s."""
    key = tool_key(pattern)
    return "*" if key.endswith("*") and (key.startswith("mcp_") or key[-2:-1] in [*"./:"]) else key


def identify(name: str, tools: Container[str], servers: Container[str | None] = ()) -> ToolName:
    """The tool that a name stands for, given the `tool_key`s and the servers that are known.

    Some tools have separators of their own. So a prefix is taken for a server only if it is a
    known one, or if it leaves a known tool.
    """
    found = ToolName.of(name)
    if (key := found.tool) not in tools:
        bare = ToolName.of(_NAMESPACE.sub("", key))
        if found.server is None and (bare.tool in tools or bare.server):
            return bare
        for joint in (_UNDERSCORE if key.startswith("mcp_") else _SEPARATOR).finditer(key[:300]):
            prefix, rest = key[: joint.start()], key[joint.end() :]
            server = prefix.removeprefix("mcp").strip("_") if key.startswith("mcp_") else prefix
            if rest in tools or (server in servers and found.server is None):
                joined = "__".join(filter(None, (found.server, server)))
                return ToolName(rest, server=joined or None)
    return found


def on_server(name: str, server: object) -> str:
    """The name of a call whose log gives the server in a field of its own."""
    return f"mcp__{server}__{name}" if isinstance(server, str) and server else name
