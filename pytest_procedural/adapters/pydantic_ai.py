"""The guard as a capability of a pydantic-ai agent."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import zip_longest
from typing import Any, Self

from anyio.to_thread import run_sync
from pydantic_ai import RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import (
    ApprovalRequired,
    CallDeferred,
    ModelRetry,
    SkipToolExecution,
    ToolFailed,
    ToolFailedError,
    ToolRetryError,
)
from pydantic_ai.messages import (
    ModelMessage,
    ModelResponse,
    RetryFeedbackPart,
    ToolCallPart,
    ToolReturn,
    ToolReturnPart,
)
from pydantic_ai.models import (
    CompletedStreamedResponse,
    Model,
    ModelRequestContext,
    ModelRequestParameters,
    StreamedResponse,
)
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings

from pytest_procedural._live.guard.decision import Blocked, Decision
from pytest_procedural._live.guard.guard import Guard
from pytest_procedural._live.guard.guards import Guards
from pytest_procedural._live.guard.permit import Permit
from pytest_procedural._traces.answers.failure import STOPPED
from pytest_procedural._traces.model import Approval

__all__ = ["GuardCapability"]

#: With these a tool says that it failed, where any other exception may follow an effect.
_REFUSALS = (ModelRetry, ToolRetryError, ToolFailed, ToolFailedError)
#: After these, the call goes on later or has a result from elsewhere, which the history will show.
_DEFERRALS = (ApprovalRequired, CallDeferred, SkipToolExecution)


@dataclass
class GuardCapability(AbstractCapability[Any]):
    """Guards each conversation of an agent, by the run's `conversation_id`.

    A blocked reply to the user is drafted again, within the agent's retries for its output.
    """

    guards: Guards
    #: By a call's id, its arguments as they were before the framework converted them.
    _judged: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        return replace(self)  # Each run has calls of its own.

    @classmethod
    def get_serialization_name(cls) -> None:
        return None  # No agent's spec can hold guards.

    def get_wrapper_model(self, model: Model) -> Model:
        return _HeldModel(model, self)

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        tools = request_context.model_request_parameters.function_tools
        held = {tool.name for tool in tools if tool.kind == "unapproved"}
        decision = await run_sync(self._propose, ctx, response, held)
        outputs = {tool.name for tool in request_context.model_request_parameters.output_tools}
        called = {call.tool_name for call in response.tool_calls}
        # Each call of a tool gets the feedback as its result. An output would end the run first.
        if not decision.allowed and (not called or called & outputs):
            raise ModelRetry(decision.feedback)
        return response

    async def before_tool_validate(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: Any, args: Any
    ) -> Any:
        """This comes before a call is deferred, so nobody is asked to approve a blocked one."""
        may_wait = tool_def.kind == "unapproved"
        await run_sync(lambda: self._admit(ctx, call, args, may_wait=may_wait).pause())
        self._judged[call.tool_call_id] = args
        return args

    async def wrap_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: Any, args: Any, handler: Any
    ) -> Any:
        permit = await run_sync(
            self._admit, ctx, call, self._judged.pop(call.tool_call_id, call.args)
        )
        try:
            result = await handler(args)
        except _DEFERRALS:
            permit.pause()
            raise
        except BaseException as error:
            permit.finish(f"Error: {error}" if isinstance(error, _REFUSALS) else error, error=True)
            raise
        value = result.return_value if isinstance(result, ToolReturn) else result
        permit.finish(ToolReturnPart(call.tool_name, value).model_response_str())
        return result

    async def after_run(self, ctx: RunContext[Any], *, result: Any) -> Any:
        await run_sync(self._follow, ctx, result.all_messages())
        return result

    def _follow(self, ctx: RunContext[Any], messages: Sequence[ModelMessage]) -> Guard:
        guard = self.guards.open(ctx.conversation_id or "")
        guard._tracker.refused(
            part.tool_call_id
            for message in messages[-2:]
            for part in message.parts
            if isinstance(part, ToolReturnPart) and part.outcome == "denied"
        )
        pairs = zip_longest(messages, messages[1:])
        sent = (message for message, following in pairs if not _asks_again(following))
        guard.follow(sent, agent=_name(ctx))
        return guard

    def _propose(self, ctx: RunContext[Any], response: ModelResponse, held: set[str]) -> Decision:
        earlier = [message for message in ctx.messages if message is not response]
        return self._follow(ctx, earlier).propose(response, agent=_name(ctx), held=held)

    def _admit(
        self, ctx: RunContext[Any], call: ToolCallPart, args: Any, *, may_wait: bool = False
    ) -> Permit:
        approval: Approval | None = (
            "approved" if ctx.tool_call_approved else "pending" if may_wait else None
        )
        try:
            guard = self._follow(ctx, ctx.messages)
            return guard.admit(
                call.tool_name, args, id=call.tool_call_id, agent=_name(ctx), approval=approval
            )
        except Blocked as blocked:
            raise ToolFailed(str(blocked)) from None


class _HeldModel(WrapperModel):
    """Streams a reply only once it is whole and allowed, where its words can be blocked."""

    def __init__(self, wrapped: Model, capability: GuardCapability) -> None:
        super().__init__(wrapped)
        self._capability = capability

    @asynccontextmanager
    async def request_stream(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
        run_context: RunContext[Any] | None = None,
    ) -> AsyncGenerator[StreamedResponse]:
        ctx, parameters = run_context, model_request_parameters
        guard = await run_sync(self._capability._follow, ctx, ctx.messages) if ctx else None
        async with super().request_stream(messages, model_settings, parameters, ctx) as stream:
            if not (guard and guard.judges_words):
                yield stream
                return
            async for _ in stream:
                pass
        decision = await run_sync(partial(guard.review, agent=_name(ctx)), response := stream.get())
        yield CompletedStreamedResponse(
            response, model_request_parameters=parameters, replay_events=decision.allowed
        )


def _name(ctx: RunContext[Any] | None) -> str | None:
    return ctx.agent.name if ctx and ctx.agent else None


def _asks_again(message: ModelMessage | None) -> bool:
    """Whether the message is the guard's feedback on a reply, which then was never sent."""
    return message is not None and any(
        isinstance(part, RetryFeedbackPart) and str(part.content).startswith(STOPPED)
        for part in message.parts
    )
