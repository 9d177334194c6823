import pytest
from reader_samples import lines, read_chat

from pytest_procedural._base.errors import InputError
from pytest_procedural._traces.readers.definitions import read_tools

USER = {"role": "user", "content": "Hi"}


SCHEMA = {"type": "object", "properties": {"id": {"type": "integer"}}}


@pytest.mark.parametrize(
    "definitions",
    [
        [{"type": "function", "function": {"name": "f", "parameters": SCHEMA}}],
        [{"type": "function", "name": "f", "parameters": SCHEMA}],
        [{"name": "f", "input_schema": SCHEMA}],
        {"tools": [{"name": "f", "inputSchema": SCHEMA}]},
        {"jsonrpc": "2.0", "result": {"tools": [{"name": "f", "inputSchema": SCHEMA}]}},
        {"f": SCHEMA},
        {"tools": {"f": SCHEMA}},
    ],
)
def test_tool_definitions(definitions):
    assert read_chat({"messages": [], "tools": lines([definitions])}).tools == {"f": SCHEMA}
    assert read_tools(definitions) == {"f": SCHEMA}


@pytest.mark.parametrize("definitions", ["f", [{}], [7], {"f": 7}])
def test_bad_tool_definitions(definitions):
    with pytest.raises(InputError, match="tools: "):
        read_tools(definitions)


def test_a_providers_own_tools():
    search = {"type": "web_search_preview"}
    assert read_chat({"input": [USER], "tools": [search]}).tools == {"web_search": {}}
    assert read_chat({"input": [USER], "tools": [search, {"type": "mcp"}]}).tools is None
