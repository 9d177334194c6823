"""The middleware and the proxy, with the official SDK's client and server."""

import asyncio
import os
import socket
import sys
from contextlib import asynccontextmanager, suppress

import pytest
import uvicorn
from kit import one
from mcp import Client, MCPError, StdioServerParameters
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent
from no_network import _stays_on_loopback  # noqa: F401
from order_desk import NAMES, PACK, Desk, cancel, get, mcp_server, replayed, server_command

from pytest_procedural import Guard, Guards
from pytest_procedural.adapters.mcp import GuardMiddleware

VERDICTS = (["desk.read-first", "desk.only-pending", "guard.ledger"], ["desk.noted"])
both_protocols = pytest.mark.parametrize("mode", ["legacy", "auto"])


async def talk(client, name, everyone, **options):
    async def call(tool, args):
        result = await client.call_tool(tool, args, **options)
        return result.is_error, result.content[0].text

    async with client:
        if name != NAMES[0]:
            await everyone.wait()  # Until the first conversation has read the order.
        failed, text = await call(*cancel("P1"))
        assert failed
        assert "P1 has not been read" in text
        await asyncio.gather(call(*get("P1")), call(*get("S1")), call(*get(name)))
        everyone.set()
        assert "S1 is shipped" in (await call(*cancel("S1")))[1]
        twice = await asyncio.gather(call(*cancel(name)), call(*cancel(name)))
        assert min(twice) == (False, f"Cancelled {name}.")
        assert max(twice)[0]


async def all_at_once(client_for, options_for=lambda name: {}):
    everyone = asyncio.Event()
    await asyncio.gather(*(talk(client_for(n), n, everyone, **options_for(n)) for n in NAMES))


@asynccontextmanager
async def on_loopback(server):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        http = uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error"))
        serving = asyncio.create_task(http.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            http.should_exit = True
            await serving


@both_protocols
def test_ten_connections_at_once_do_not_mix(mode, tmp_path):
    desk = Desk()
    server = mcp_server(desk, middleware=[GuardMiddleware(Guards(PACK, logs=tmp_path))])
    asyncio.run(all_at_once(lambda name: Client(server, mode=mode)))
    assert sorted(desk.cancelled) == NAMES
    assert [*replayed(tmp_path).values()] == [VERDICTS] * 10


def test_over_http_a_conversation_is_a_session_and_a_call_without_one_is_refused(tmp_path):
    async def serve():
        middleware = GuardMiddleware(Guards(PACK, logs=tmp_path))
        async with on_loopback(mcp_server(desk, middleware=[middleware])) as url:
            await all_at_once(lambda name: Client(url))
            async with Client(url, mode="2026-07-28") as client:
                with pytest.raises(MCPError, match="`conversation` function"):
                    await client.call_tool(*cancel("P1"))

    desk = Desk()
    asyncio.run(serve())
    assert sorted(desk.cancelled) == NAMES
    assert [*replayed(tmp_path).values()] == [VERDICTS] * 10


def test_without_sessions_a_function_names_the_conversation(tmp_path):
    async def serve():
        middleware = GuardMiddleware(Guards(PACK, logs=tmp_path), lambda ctx: ctx.meta["chat"])
        async with on_loopback(mcp_server(Desk(), middleware=[middleware])) as url:
            await all_at_once(lambda name: Client(url), lambda name: {"meta": {"chat": name}})

    asyncio.run(serve())
    assert replayed(tmp_path) == dict.fromkeys(NAMES, VERDICTS)


def proxied(tmp_path, name, mode):
    proxy = ["-m", "pytest_procedural", "proxy", f"--contracts={PACK}", f"--conversation={name}"]
    args = [*proxy, f"--logs={tmp_path / 'logs'}", "--", *server_command(tmp_path / "cancelled")]
    parameters = StdioServerParameters(command=sys.executable, args=args, env=dict(os.environ))
    return Client(parameters, mode=mode)


def test_ten_proxies_at_once_do_not_mix(tmp_path):
    modes = dict(zip(NAMES, ["legacy", "2026-07-28"] * 5, strict=True))
    asyncio.run(all_at_once(lambda name: proxied(tmp_path, name, modes[name])))
    assert sorted((tmp_path / "cancelled").read_text().split()) == NAMES
    assert replayed(tmp_path / "logs") == dict.fromkeys(NAMES, VERDICTS)


@both_protocols
def test_the_proxy_takes_the_schemas_from_the_server(mode, tmp_path):
    async def talk():
        async with proxied(tmp_path, "ada", mode) as client:
            return await client.call_tool("get_order", {"order_id": 7}), await client.list_tools()

    result, listing = asyncio.run(talk())
    assert result.is_error
    assert "do not fit the tool's schema" in result.content[0].text
    assert [tool.name for tool in listing.tools] == ["get_order", "cancel_order"]


def test_wrap_leaves_out_the_context():
    guard, server = Guard(PACK), mcp_server(Desk())

    @server.tool()
    @guard.wrap
    def look(order_id: str, ctx: Context) -> str:
        return "Seen."

    async def talk():
        async with Client(server) as client:
            await client.call_tool("look", {"order_id": "P1"})

    asyncio.run(talk())
    assert guard.log()["messages"][0]["tool_calls"][0]["arguments"] == {"order_id": "P1"}


@pytest.mark.parametrize(
    ("error", "runs"),
    [
        (TimeoutError("late"), 1),
        (ToolError("Closed."), 2),
        (ToolError("504 Gateway Timeout"), 1),
        (MCPError(code=-32042, message="Sign in first."), 2),
    ],
)
def test_a_write_runs_again_after_a_refusal_but_not_after_a_crash(error, runs):
    def fail(order_id):
        raise error

    async def talk():
        async with Client(mcp_server(desk, middleware=[GuardMiddleware(Guards(PACK))])) as client:
            for call in (get("P1"), cancel("P1"), cancel("P1")):
                with suppress(MCPError):
                    await client.call_tool(*call)

    desk = Desk(on_cancel=fail)
    asyncio.run(talk())
    assert desk.cancelled == ["P1"] * runs


def test_the_text_of_the_reference_filesystem_server_is_its_result():
    frozen = {"result": "read_text_file", "if": '"DO NOT EDIT" in result'}
    pack = one({"when": {"call": "edit_file"}, "never_after": frozen, "per": "args.path"})
    server = MCPServer("files", middleware=[GuardMiddleware(Guards(pack))])

    @server.tool()
    def read_text_file(path: str) -> CallToolResult:
        text = "# DO NOT EDIT" if path == "made.py" else "x = 1"
        return CallToolResult(
            content=[TextContent(text=text)], structured_content={"content": text}
        )

    @server.tool()
    def edit_file(path: str) -> str:
        return "Edited."

    async def is_refused(path):
        async with Client(server) as client:
            await client.call_tool("read_text_file", {"path": path})
            return (await client.call_tool("edit_file", {"path": path})).is_error

    assert [asyncio.run(is_refused(path)) for path in ("made.py", "own.py")] == [True, False]
