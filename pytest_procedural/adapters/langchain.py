"""The guard as a middleware of LangChain's `create_agent`."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
from langchain.agents.middleware.types import PrivateStateAttr, ToolCallRequest
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command

from pytest_procedural._live.guard.decision import Blocked, Decision
from pytest_procedural._live.guard.guard import Guard
from pytest_procedural._live.guard.guards import Guards
from pytest_procedural._live.guard.permit import Permit
from pytest_procedural._live.guard.review import UNDELIVERED

__all__ = ["GuardMiddleware"]

_ToolReply = ToolMessage | Command[Any]


class _State(AgentState[Any]):
    #: The conversation's id. The state carries it to each tool, and through an interrupt.
    procedural_conversation: NotRequired[Annotated[str, PrivateStateAttr]]


class GuardMiddleware(AgentMiddleware[_State, Any]):
    """Guards each thread of an agent. Without a `thread_id`, each invocation is a conversation.

    A blocked reply to the user is drafted again up to `retries` times, and then raises `Blocked`.
    """

    state_schema = _State

    def __init__(self, guards: Guards, *, retries: int = 3) -> None:
        self._guards = guards
        self._retries = retries

    def before_agent(self, state: _State, runtime: Any) -> dict[str, Any]:
        return {"procedural_conversation": _thread() or uuid.uuid4().hex}

    def after_agent(self, state: _State, runtime: Any) -> None:
        if conversation := _conversation(state):  # Another middleware may end a run at its start.
            self._follow(state)
            self._guards.save(conversation)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        outcome: ModelRequest[Any] | ModelResponse[Any] = request
        while isinstance(outcome, ModelRequest):
            outcome = self._judge(handler(outcome), outcome, first=request)
        return outcome

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        outcome: ModelRequest[Any] | ModelResponse[Any] = request
        while isinstance(outcome, ModelRequest):
            response = await handler(outcome)
            outcome = await asyncio.to_thread(self._judge, response, outcome, first=request)
        return outcome

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _ToolReply]
    ) -> _ToolReply:
        if isinstance(permit := self._admit(request), ToolMessage):
            return permit
        try:
            return _finish(permit, handler(request))
        except BaseException as error:
            self._fail(permit, error, request.state)
            raise

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_ToolReply]]
    ) -> _ToolReply:
        if isinstance(permit := await asyncio.to_thread(self._admit, request), ToolMessage):
            return permit
        try:
            return _finish(permit, await handler(request))
        except BaseException as error:
            self._fail(permit, error, request.state)
            raise

    def _follow(self, state: Any) -> Guard:
        guard = self._guards.open(_conversation(state))
        # A summary of earlier messages has the user's role, but the user never said it.
        guard.follow(m for m in state["messages"] if "lc_source" not in m.additional_kwargs)
        return guard

    def _judge(
        self, response: ModelResponse[Any], request: ModelRequest[Any], *, first: ModelRequest[Any]
    ) -> ModelRequest[Any] | ModelResponse[Any]:
        """What to go on with: a response, or the request for another draft."""
        draft = next(message for message in response.result if isinstance(message, AIMessage))
        decision = self._follow(request.state).propose(draft)
        self._guards.save(_conversation(request.state))
        if decision.allowed:
            return response
        refusals = [_refusal(c, decision) for c in (*draft.tool_calls, *draft.invalid_tool_calls)]
        if draft.tool_calls:
            return ModelResponse(result=[draft, *refusals])
        # A message without a well-formed call would end the run, so we ask for the next draft.
        added = request.messages[len(first.messages) :]
        if sum(isinstance(message, AIMessage) for message in added) >= self._retries:
            raise Blocked(decision)
        notices = [] if refusals else [HumanMessage(f"{UNDELIVERED}\n{decision.feedback}")]
        return request.override(messages=[*request.messages, draft, *refusals, *notices])

    def _admit(self, request: ToolCallRequest) -> Permit | ToolMessage:
        call, guard = request.tool_call, self._follow(request.state)
        try:
            return guard.admit(call["name"], call["args"], id=call["id"] or "")
        except Blocked as blocked:
            return _refusal(call, blocked.decision)

    def _fail(self, permit: Permit, error: BaseException, state: Any) -> None:
        if not isinstance(error, GraphBubbleUp):  # After an interrupt, the same call goes on.
            permit.finish(error)
            self._guards.save(_conversation(state))


def _thread() -> str | None:
    """An agent that runs inside another graph shares its `thread_id`, but not its messages."""
    settings = get_config().get("configurable", {})
    if (thread := settings.get("thread_id")) is None:
        return None
    parent = settings.get("checkpoint_ns", "").rpartition("|")[0]
    return f"{thread}|{parent}" if parent else str(thread)


def _conversation(state: Any) -> str:
    """A thread that was interrupted before the middleware was added has no id in its state."""
    return state.get("procedural_conversation") or _thread() or ""


def _refusal(call: Any, decision: Decision) -> ToolMessage:
    return ToolMessage(
        decision.feedback, tool_call_id=call["id"], name=call["name"], status="error"
    )


def _finish(permit: Permit, answer: _ToolReply) -> _ToolReply:
    """A `Command` puts its result among the messages, where the guard will find it."""
    if isinstance(answer, ToolMessage):
        permit.finish(answer.content, outcome="failed" if answer.status == "error" else None)
    return answer
