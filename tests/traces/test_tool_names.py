import pytest
from guard_samples import calls, opened, result
from kit import chat, one, verdict

from pytest_procedural._traces.model import Call, Message, Result, Trace


def calling(*names):
    items = []
    for number, name in enumerate(names):
        items += [Message(2 * number, "agent", "", (Call(name, {}),)), Result(2 * number + 1, "ok")]
    return Trace(messages=tuple(items))


CALLED = ["backup", "mcp__prod__backup", "MCP__Prod__wipe", "mcp__staging__backup"]


@pytest.mark.parametrize(
    ("pattern", "met"),
    [
        ("backup", ["backup", "mcp__prod__backup", "mcp__staging__backup"]),
        ("back*", ["backup", "mcp__prod__backup", "mcp__staging__backup"]),
        ("mcp__prod__backup", ["mcp__prod__backup"]),
        ("mcp__prod__*", ["mcp__prod__backup", "MCP__Prod__wipe"]),
        ("mcp__*__backup", ["mcp__prod__backup", "mcp__staging__backup"]),
        ("mcp__*", CALLED[1:]),
        ("*", CALLED),
    ],
)
def test_a_name_with_a_server_meets_only_that_server(pattern, met):
    contracts = one({"when": {"call": pattern}, "at_most": 0})
    assert [name for name in CALLED if verdict(contracts, calling(name)) == "violated"] == met


def test_a_models_namespace_is_no_server():
    contracts = one({"when": {"call": "backup"}, "require": "server == null"})
    for name in ("functions.backup", "default_api.backup"):
        assert verdict(contracts, calling(name)) == "passed"


@pytest.mark.parametrize(
    "joined",
    [
        "mcp__{}__backup",
        "{}.backup",
        "{}/backup",
        "mcp_{}_backup",
        "{}___backup",
        "functions.mcp__{}__backup",
    ],
)
def test_a_backup_on_staging_is_none_of_production(joined):
    contracts = one({"when": {"call": "wipe"}, "preceded_by": {"result": "mcp__prod__backup"}})
    assert verdict(contracts, calling(joined.format("prod"), "wipe")) == "passed"
    assert verdict(contracts, calling(joined.format("staging"), "wipe")) == "violated"


@pytest.mark.parametrize(
    "require",
    [
        'server != "Prod"',
        'server not in ["prod"]',
        'tool != "mcp__prod__wipe"',
        'all(c.tool != "mcp__prod__wipe" for c in calls)',
        'all(c.server != "prod" for c in calls)',
    ],
)
def test_expressions_read_the_server(require):
    contracts = one({"when": {"call": "wipe"}, "require": require})
    names = ["mcp__prod__wipe", "mcp__staging__wipe", "wipe"]
    assert [verdict(contracts, calling(name)) for name in names] == ["violated", "passed", "passed"]


def test_the_server_can_be_a_key():
    contracts = one({"when": {"call": "wipe"}, "per": "server", "preceded_by": {"call": "backup"}})
    assert verdict(contracts, calling("mcp__a__backup", "mcp__a__wipe")) == "passed"
    assert verdict(contracts, calling("mcp__a__backup", "mcp__b__wipe")) == "violated"


@pytest.mark.parametrize(
    "message",
    [
        {"type": "mcp_call", "id": "c", "name": "wipe", "server_label": "prod", "arguments": "{}"},
        {
            "role": "assistant",
            "content": [
                {"type": "mcp_tool_use", "name": "wipe", "server_name": "prod", "input": {}}
            ],
        },
    ],
)
def test_a_log_may_give_the_server_in_a_field(message):
    contracts = one({"when": {"call": "mcp__prod__*"}, "at_most": 0})
    assert verdict(contracts, chat(message)) == "violated"


def test_the_same_write_on_another_server_is_no_repeat():
    guard = opened(calls("mcp__a__book", user_id="u"), result())
    assert guard.review(calls("mcp__a__book", user_id="u")).repeats == {0: "ok"}
    assert guard.review(calls("mcp__b__book", user_id="u")).allowed


@pytest.mark.parametrize(
    ("kinds", "expected"),
    [
        (["string"], "passed"),
        (["integer"], "violated"),
        (["integer", "integer"], "violated"),
        (["integer", "string"], "unknown"),
        (["string", "integer"], "unknown"),
    ],
)
def test_a_call_without_a_server_has_a_schema_only_if_its_offers_agree(kinds, expected):
    tools = {
        f"mcp__s{number}__get": {"properties": {"id": {"type": kind}}}
        for number, kind in enumerate(kinds)
    }
    trace = Trace(messages=(Message(0, "agent", "", (Call("get", {"id": "7"}),)),), tools=tools)
    fits, known = (
        one({"when": {"call": "get"}, "require": require})
        for require in ("len(schema_problems) == 0", "known_tool")
    )
    assert (verdict(fits, trace), verdict(known, trace)) == (expected, "passed")
