"""The guard as a capability of a pydantic-ai agent."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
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
from pydantic_ai.models import ModelRequestContext

from pytest_procedural._live.guard.decision import Blocked, Decision
from pytest_procedural._live.guard.guard import Guard
from pytest_procedural._live.guard.guards import Guards
from pytest_procedural._live.guard.permit import Permit
from pytest_procedural._traces.answers.failure import STOPPED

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
    _permits: dict[str, Permit] = field(default_factory=dict, init=False, repr=False)

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        return replace(self)  # Each run has permits of its own.

    @classmethod
    def get_serialization_name(cls) -> None:
        return None  # No agent's spec can hold guards.

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        decision = await run_sync(self._propose, ctx, response)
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
        self._permits[call.tool_call_id] = await run_sync(self._admit, ctx, call, args)
        return args

    async def wrap_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: Any, args: Any, handler: Any
    ) -> Any:
        permit = self._permits.pop(call.tool_call_id, None) or self._admit(ctx, call, call.args)
        try:
            result = await handler(args)
        except _DEFERRALS:
            raise
        except BaseException as error:
            permit.finish(error, outcome="failed" if isinstance(error, _REFUSALS) else None)
            self.guards.save(ctx.conversation_id or "")
            raise
        value = result.return_value if isinstance(result, ToolReturn) else result
        permit.finish(ToolReturnPart(call.tool_name, value).model_response_str())
        return result

    async def after_run(self, ctx: RunContext[Any], *, result: Any) -> Any:
        await run_sync(self._follow, ctx, result.all_messages())
        await run_sync(self.guards.save, ctx.conversation_id or "")
        return result

    def _follow(self, ctx: RunContext[Any], messages: Sequence[ModelMessage]) -> Guard:
        guard = self.guards.open(ctx.conversation_id or "")
        pairs = zip_longest(messages, messages[1:])
        guard.follow(message for message, following in pairs if not _asks_again(following))
        return guard

    def _propose(self, ctx: RunContext[Any], response: ModelResponse) -> Decision:
        earlier = [message for message in ctx.messages if message is not response]
        decision = self._follow(ctx, earlier).propose(response)
        self.guards.save(ctx.conversation_id or "")
        return decision

    def _admit(self, ctx: RunContext[Any], call: ToolCallPart, args: Any) -> Permit:
        try:
            guard = self._follow(ctx, ctx.messages)
            return guard.admit(call.tool_name, args, id=call.tool_call_id)
        except Blocked as blocked:
            raise ToolFailed(str(blocked)) from None


def _asks_again(message: ModelMessage | None) -> bool:
    """Whether the message is the guard's feedback on a reply, which then was never sent."""
    return message is not None and any(
        isinstance(part, RetryFeedbackPart) and str(part.content).startswith(STOPPED)
        for part in message.parts
    )
