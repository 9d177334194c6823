"""The guard as a middleware of LangChain's `create_agent`."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from itertools import takewhile
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import (
    AgentMiddleware,
    AgentState,
    ModelRequest,
    ModelResponse,
    hook_config,
)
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
from pytest_procedural._traces.answers.failure import STOPPED
from pytest_procedural.adapters._langchain_streams import HeldStream, without_text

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
        named = {"procedural_conversation": _thread() or uuid.uuid4().hex}
        # This is a new prompt and no resume, so a call that waits for a person will never run.
        self._follow({**state, **named})._tracker.withdraw()
        return named

    @hook_config(can_jump_to=["model"])
    def after_model(self, state: _State, runtime: Any) -> dict[str, Any] | None:
        """Goes back to the model at once, so that nobody is asked to approve a blocked call.

        That skips the other middleware's limits too, so it is done only `retries` times in a row.
        """
        latest = takewhile(_is_blocked, reversed(state["messages"]))
        drafts = sum(isinstance(message, AIMessage) for message in latest)
        is_blocked = isinstance(state["messages"][-1], ToolMessage) and 0 < drafts <= self._retries
        return {"jump_to": "model"} if is_blocked else None

    def after_agent(self, state: _State, runtime: Any) -> None:
        if _conversation(state):  # Another middleware may end a run at its start.
            self._follow(state)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        outcome: ModelRequest[Any] | ModelResponse[Any] = request
        while isinstance(outcome, ModelRequest):
            with HeldStream(self._follow(request.state).judges_words) as stream:
                response = handler(outcome)
            outcome = self._judge(response, outcome, first=request)
        stream.release(outcome.result)
        return outcome

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        outcome: ModelRequest[Any] | ModelResponse[Any] = request
        while isinstance(outcome, ModelRequest):
            guard = await asyncio.to_thread(self._follow, request.state)
            with HeldStream(guard.judges_words) as stream:
                response = await handler(outcome)
            outcome = await asyncio.to_thread(self._judge, response, outcome, first=request)
        await stream.arelease(outcome.result)
        return outcome

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _ToolReply]
    ) -> _ToolReply:
        if isinstance(permit := self._admit(request), ToolMessage):
            return permit
        try:
            return _finish(permit, handler(request))
        except BaseException as error:
            _fail(permit, error)
            raise

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_ToolReply]]
    ) -> _ToolReply:
        if isinstance(permit := await asyncio.to_thread(self._admit, request), ToolMessage):
            return permit
        try:
            return _finish(permit, await handler(request))
        except BaseException as error:
            _fail(permit, error)
            raise

    def _follow(self, state: Any) -> Guard:
        guard = self._guards.open(_conversation(state))
        guard.follow((m for m in state["messages"] if not _is_injected(m)), agent=_agent_name())
        return guard

    def _judge(
        self, response: ModelResponse[Any], request: ModelRequest[Any], *, first: ModelRequest[Any]
    ) -> ModelRequest[Any] | ModelResponse[Any]:
        """What to go on with: a response, or the request for another draft."""
        draft = next(message for message in response.result if isinstance(message, AIMessage))
        guard = self._guards.open(_conversation(request.state))
        decision = guard.propose(draft, agent=_agent_name())
        if decision.allowed:
            return response
        refusals = [_refusal(c, decision) for c in (*draft.tool_calls, *draft.invalid_tool_calls)]
        if draft.tool_calls:
            return ModelResponse(
                result=[without_text(draft) if guard.judges_words else draft, *refusals]
            )
        # A message without a well-formed call would end the run, so we ask for the next draft.
        added = request.messages[len(first.messages) :]
        if sum(isinstance(message, AIMessage) for message in added) >= self._retries:
            raise Blocked(decision)
        notices = [] if refusals else [HumanMessage(f"{UNDELIVERED}\n{decision.feedback}")]
        return request.override(messages=[*request.messages, draft, *refusals, *notices])

    def _admit(self, request: ToolCallRequest) -> Permit | ToolMessage:
        call, guard = request.tool_call, self._follow(request.state)
        try:
            return guard.admit(call["name"], call["args"], id=call["id"] or "", agent=_agent_name())
        except Blocked as blocked:
            return _refusal(call, blocked.decision)


def _fail(permit: Permit, error: BaseException) -> None:
    if isinstance(error, GraphBubbleUp):  # After an interrupt, the same call goes on.
        permit.pause()
    else:
        permit.finish(error)


def _is_injected(message: Any) -> bool:
    """A summary of earlier messages has the user's role, but the user never said it."""
    return isinstance(message, HumanMessage) and "lc_source" in message.additional_kwargs


def _is_blocked(message: Any) -> bool:
    """Whether a message may be part of a run of blocked calls and their feedback."""
    if isinstance(message, ToolMessage):
        return message.text.startswith(STOPPED)
    return isinstance(message, AIMessage) and bool(message.tool_calls)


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


def _agent_name() -> str | None:
    name: str | None = get_config().get("metadata", {}).get("lc_agent_name")
    return name


def _refusal(call: Any, decision: Decision) -> ToolMessage:
    return ToolMessage(
        decision.feedback, tool_call_id=call["id"], name=call["name"], status="error"
    )


def _finish(permit: Permit, answer: _ToolReply) -> _ToolReply:
    """A `Command` puts its result among the messages, where the guard will find it."""
    if isinstance(answer, ToolMessage):
        permit.finish(answer.content, error=answer.status == "error")
    return answer
