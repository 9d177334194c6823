"""Tool definitions of OpenAI, Anthropic, Gemini, Bedrock and MCP."""

import re
from typing import Any

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.json_data import Json, too_deep
from pytest_procedural._base.text import clip
from pytest_procedural._traces.readers.coercion import (
    MAX_DEPTH,
    Malformed,
    decoded,
    dig,
    first,
    mapping,
    plain,
    string,
    wrong,
)

_GROUPS = ("function_declarations", "functionDeclarations", "tools")
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema")


def read_tools(definitions: Any) -> dict[str, Json]:
    """Each tool's name, with the JSON Schema of its arguments (empty where none is given)."""
    try:
        return schemas(definitions)
    except Malformed as error:
        raise InputError("tools", str(error)) from None


def recorded_tools(definitions: Any) -> dict[str, Json] | None:
    """The tools that a log lists, if it lists them all."""
    if not isinstance(definitions := plain(decoded(definitions)), dict | list | tuple):
        return None
    found = schemas(definitions)
    # An MCP server stands for tools that are not named, which would all seem made up.
    return found if found and found.keys().isdisjoint(("mcp", "mcp_toolset")) else None


def schemas(definitions: Any) -> dict[str, Json]:
    definitions = plain(definitions)
    for listing in (dig(definitions, "tools"), dig(definitions, "result", "tools")):
        if isinstance(listing, list | tuple):
            definitions = listing
    if isinstance(definitions, dict):
        inner = definitions.get("tools")
        if isinstance(inner, dict) and "type" not in inner:  # Else a tool is named `tools`.
            definitions = inner
        return {str(name): _schema(str(name), entry) for name, entry in definitions.items()}
    if not isinstance(definitions, list | tuple):
        raise wrong("`tools`", "a list of tool definitions", definitions)
    found: dict[str, Json] = {}
    for position, entry in enumerate(definitions):
        tool = {"name": entry} if isinstance(entry, str) else mapping(entry, f"tool {position}")
        if isinstance(group := first(tool, *_GROUPS), list):
            found |= schemas(group)
            continue
        tool = mapping(first(tool, "function", "custom", "toolSpec") or tool, f"tool {position}")
        if tool.keys() == {"cachePoint"}:
            continue
        # A built-in tool has only a type: `web_search_preview` is called as `web_search`.
        built_in = re.split(r"_use|_preview|_\d", string(tool.get("type")) or "")[0]
        if not (name := string(tool.get("name")) or built_in):
            raise Malformed(f"tool {position} has no name.")
        found[name] = _schema(name, first(tool, *_SCHEMA_KEYS))
    return found


def _schema(name: str, value: Any) -> Json:
    what = f"the schema of `{clip(name, 60)}`"
    schema = mapping(decoded(value), what)
    schema = mapping(first(schema, *_SCHEMA_KEYS) or schema, what)
    if schema.keys() == {"json"}:  # Bedrock's wrapper.
        schema = mapping(schema["json"], what)
    if too_deep(schema, MAX_DEPTH):
        raise Malformed(f"{what} is nested beyond the limit of {MAX_DEPTH} levels.")
    return schema
