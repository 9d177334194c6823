"""The guard as a middleware of a server of the MCP SDK."""

import hashlib
import uuid
import weakref
from collections.abc import Callable
from typing import Any

from anyio.to_thread import run_sync
from mcp import MCPError
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.types import INVALID_REQUEST, METHOD_NOT_FOUND

from pytest_procedural._live.guard.guard import Guard
from pytest_procedural._live.guard.guards import Guards
from pytest_procedural._live.mcp.calls import GAPS, METHODS, Failure, GuardedCalls, Refused

__all__ = ["GuardMiddleware"]

_McpContext = ServerRequestContext[Any, Any]
_NO_SESSION = (
    "The server's guard cannot tell which conversation this request belongs to, since it has no "
    "session. Give GuardMiddleware a `conversation` function."
)


class GuardMiddleware:
    """Guards the calls of each of a server's clients.

    `conversation` finds the conversation's id in a request's context. Without it, a conversation
    is one connection over stdio, or one session over HTTP.
    """

    def __init__(self, guards: Guards, conversation: Callable[[_McpContext], str] | None = None):
        guards._new(gaps=GAPS)  # Packs that need messages are refused now, not at a call.
        self._guards = guards
        self._id = conversation or self._connection
        self._calls: weakref.WeakKeyDictionary[Guard, GuardedCalls] = weakref.WeakKeyDictionary()
        #: By its `id`, each lifespan's state, kept so that no other gets that `id`, and its name.
        self._lifespans: dict[int, tuple[object, str]] = {}

    async def __call__(self, ctx: _McpContext, call_next: CallNext) -> HandlerResult:
        if (
            ctx.method == "server/discover"
            and ctx.request is not None
            and self._id == self._connection
        ):
            # The newest protocol has no sessions. On this, a client falls back to one that has.
            raise MCPError(code=METHOD_NOT_FOUND, message=_NO_SESSION)
        if ctx.method not in METHODS or ctx.request_id is None:
            return await call_next(ctx)
        try:
            end = await run_sync(self._begin, self._id(ctx), ctx)
        except Refused as refused:
            return refused.result
        try:
            result = await call_next(ctx)
        except BaseException as error:
            end(Failure(str(error) or type(error).__name__, getattr(error, "code", None)))
            raise
        end(_on_the_wire(result))
        return result

    def _begin(self, conversation: str, ctx: _McpContext) -> Callable[[Any], None]:
        guard = self._guards.open(conversation, gaps=GAPS)
        calls = self._calls.setdefault(guard, GuardedCalls())
        return calls.begin(guard, ctx.method, dict(ctx.params or {}))

    def _connection(self, ctx: _McpContext) -> str:
        if ctx.request is None:  # Without HTTP, the server enters its lifespan for each client.
            state = ctx.lifespan_context
            return self._lifespans.setdefault(id(state), (state, uuid.uuid4().hex))[1]
        if session := ctx.request.headers.get("mcp-session-id"):
            # Whoever has a session's id can join it, so the id goes into no log.
            return hashlib.sha256(session.encode()).hexdigest()[:32]
        raise MCPError(code=INVALID_REQUEST, message=_NO_SESSION)


def _on_the_wire(result: HandlerResult) -> dict[str, Any]:
    if result is None or isinstance(result, dict):
        return result or {}
    return result.model_dump(mode="json", by_alias=True, exclude_none=True)
