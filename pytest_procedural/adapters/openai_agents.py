"""The guard inside an agent of the OpenAI Agents SDK."""

import asyncio
import copy
import weakref
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, TypeVar, cast

from agents import (
    Agent,
    AgentHooks,
    FunctionTool,
    Handoff,
    ModelBehaviorError,
    ModelResponse,
    RunContextWrapper,
    Tool,
    ToolApprovalItem,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
    handoff,
)
from agents.tool_context import ToolContext

from pytest_procedural._live.guard.decision import Blocked
from pytest_procedural._live.guard.guard import Guard
from pytest_procedural._live.guard.guards import Guards
from pytest_procedural._live.guard.permit import Permit
from pytest_procedural._traces.answers.failure import STOPPED
from pytest_procedural._traces.model import Approval
from pytest_procedural.adapters._openai_runs import HeldEvents, resumed_history, streamed_run

__all__ = ["guarded"]

_AgentT = TypeVar("_AgentT", bound=Agent[Any])
_AgentRun = RunContextWrapper[Any]


def guarded(
    agent: _AgentT, guards: Guards, conversation: str | Callable[[_AgentRun], str]
) -> _AgentT:
    """A copy of the agent, and of those it hands off to, whose messages a guard judges.

    `conversation` is the conversation's id, or a function that finds it in a run's context.
    The SDK cannot ask for another reply to the user, so a blocked one raises `Blocked`.
    """
    return cast(_AgentT, _AgentGuard(guards, conversation).agent(agent))


class _AgentGuard:
    """What the agents of one call of `guarded` share."""

    def __init__(self, guards: Guards, conversation: str | Callable[[_AgentRun], str]) -> None:
        self._guards = guards
        self._id = conversation if callable(conversation) else lambda context: conversation
        self._copies: dict[int, Any] = {}  #: By the `id` of the original, since handoffs may loop.
        self._needing_approval: set[str] = set()
        self._permits: weakref.WeakKeyDictionary[_AgentRun, Permit] = weakref.WeakKeyDictionary()
        self._streams: weakref.WeakKeyDictionary[_AgentRun, HeldEvents] = (
            weakref.WeakKeyDictionary()
        )

    def agent(self, agent: Any) -> Any:
        if isinstance(agent.hooks, _GuardHooks):  # Such as a result's `last_agent`.
            agent = agent.hooks.original
        if (known := self._copies.get(id(agent))) is not None and known.hooks.original is agent:
            return known
        self._copies[id(agent)] = clone = agent.clone(hooks=_GuardHooks(self, agent))
        clone.__class__ = _with_guarded_tools(agent.__class__)
        clone.handoffs = [self._handoff(entry) for entry in agent.handoffs]
        return clone

    def tool(self, tool: Tool) -> Tool:
        if not isinstance(tool, FunctionTool):
            return tool
        tool = copy.copy(tool)
        if tool.needs_approval:
            self._needing_approval.add(tool.name)
        ours = ToolInputGuardrail[Any](self._admit, name="procedural")
        tool.tool_input_guardrails = [
            ours,
            *map(self._noting_refusals, tool.tool_input_guardrails or ()),
        ]
        # The SDK's invoker, of which the copy has its own, turns an exception into any text at all.
        invoker: Any = tool.on_invoke_tool
        if hasattr(invoker, "_invoke_tool_impl"):
            invoker._invoke_tool_impl = self._noting_errors(invoker._invoke_tool_impl)
        return tool

    async def begin_turn(self, context: _AgentRun) -> None:
        if context not in self._streams and (run := streamed_run()):
            self._streams[context] = HeldEvents(run)
        # A run that is resumed makes its calls before any hook is given its history.
        if history := resumed_history():
            await asyncio.to_thread(self._follow, context, history)

    def _follow(self, context: _AgentRun, items: list[Any]) -> Guard:
        guard, refused = self._guard(context), _refused(items, context)
        guard._tracker.refused(refused)
        guard.follow(_with_rejections(items, refused))
        return guard

    async def follow(self, context: _AgentRun, items: list[Any]) -> None:
        guard = await asyncio.to_thread(self._follow, context, items)
        # The model is asked only once no call is left to run, so one that still waits never will.
        await asyncio.to_thread(guard._tracker.withdraw, self._needing_approval)
        if guard.judges_words and (stream := self._streams.get(context)):
            stream.hold()

    async def propose(self, context: _AgentRun, agent: Any, output: list[Any]) -> None:
        decision = await asyncio.to_thread(
            lambda: self._guard(context).propose(output, agent=agent.name, held=_held(agent))
        )
        if stream := self._streams.get(context):
            stream.release(with_text=decision.allowed)
        if decision.allowed:
            return
        # Only a function's call, which a handoff is too, can be answered with the feedback.
        if {item.type for item in output} - {"message", "reasoning"} != {"function_call"}:
            raise Blocked(decision)
        for item in output:  # Nobody is asked to approve a call that is rejected already.
            if item.type == "function_call" and item.name in self._needing_approval:
                call = ToolApprovalItem(agent, item, tool_namespace=item.namespace)
                context.reject_tool(call, rejection_message=decision.feedback)

    async def start(self, call: _AgentRun, tool: Tool) -> None:
        """The approval and every guardrail are behind it. Raises `Blocked` if another run won."""
        if isinstance(tool, FunctionTool) and isinstance(call, ToolContext):
            self._permits[call] = await asyncio.to_thread(self._permit, call)

    def finish(self, call: _AgentRun, result: object) -> None:
        """The history has this result too, but only as its `str`, and not if it ends the run."""
        if permit := self._permits.pop(call, None):
            # With this error the SDK refuses arguments, before the function has run.
            refused = isinstance(result, ModelBehaviorError)
            permit.finish(result, outcome="failed" if refused else None)

    def _guard(self, context: _AgentRun) -> Guard:
        return self._guards.open(self._id(context))

    def _noting_errors(self, invoke: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(invoke)
        async def noting(call: ToolContext[Any], arguments: str) -> Any:
            try:
                return await invoke(call, arguments)
            except BaseException as error:  # A tool that times out is cancelled.
                self.finish(call, error)
                raise

        return noting

    def _permit(self, call: ToolContext[Any], *, may_wait: bool = False) -> Permit:
        tool, id = call.tool_name, call.tool_call_id
        agent = call.agent.name if call.agent else None
        approval: Approval | None = "pending" if may_wait else None
        if call.is_tool_approved(tool, id):
            approval = "approved"
        return self._guard(call).admit(
            tool, call.tool_arguments, id=id, agent=agent, approval=approval
        )

    async def _admit(self, data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        try:
            may_wait = data.context.tool_name in _held(data.agent)
            permit = await asyncio.to_thread(self._permit, data.context, may_wait=may_wait)
        except Blocked as blocked:
            return ToolGuardrailFunctionOutput.reject_content(str(blocked))
        await asyncio.to_thread(permit.pause)
        self._permits[data.context] = permit
        return ToolGuardrailFunctionOutput.allow()

    def _noting_refusals(self, guardrail: ToolInputGuardrail[Any]) -> ToolInputGuardrail[Any]:
        async def run(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
            output = await guardrail.run(data)
            if output.behavior["type"] != "allow" and (
                permit := self._permits.pop(data.context, None)
            ):
                why = output.behavior.get("message", "Error: a guardrail stopped the call.")
                await asyncio.to_thread(permit.finish, why, outcome="failed")
            return output

        return ToolInputGuardrail(run, name=guardrail.get_name())

    def _handoff(self, entry: Agent[Any] | Handoff[Any, Any]) -> Handoff[Any, Any]:
        original = handoff(entry) if isinstance(entry, Agent) else entry

        async def invoke(context: _AgentRun, arguments: str) -> Any:
            await asyncio.to_thread(
                lambda: self._guard(context).admit(original.tool_name, arguments)
            )
            return self.agent(await original.on_invoke_handoff(context, arguments))

        def explain(context: _AgentRun, error: Exception) -> Any:
            if isinstance(error, Blocked):
                return str(error)
            if original.failure_error_function is None:
                raise error
            return original.failure_error_function(context, error)

        clone = copy.copy(original)
        clone.on_invoke_handoff, clone.failure_error_function = invoke, explain
        # A saved run finds its agent again by this reference, and must find the guarded one.
        if target := original._agent_ref and original._agent_ref():
            clone._agent_ref = weakref.ref(self.agent(target))
        return clone


def _held(agent: Any) -> set[str]:
    """The tools whose every call is put to a person."""
    return {t.name for t in agent.tools if isinstance(t, FunctionTool) and t.needs_approval is True}


def _refused(items: list[Any], context: _AgentRun) -> set[str]:
    calls = [item for item in items if item.get("type") == "function_call"]
    return {
        c["call_id"] for c in calls if context.is_tool_approved(c["name"], c["call_id"]) is False
    }


def _with_rejections(items: list[Any], refused: set[str]) -> list[Any]:
    """A person's rejection may be in any words, and nothing in its item says what it is."""
    return [
        item | {"output": f"User rejected the tool call: {item['output']}"}
        if "output" in item
        and item.get("call_id") in refused
        and STOPPED not in str(item["output"])
        else item
        for item in items
    ]


@cache
def _with_guarded_tools(kind: Any) -> Any:
    """The tools of MCP servers exist only once the agent has listed them, at each turn."""

    async def get_all_tools(self: Any, run_context: _AgentRun) -> list[Tool]:
        await self.hooks.agent_guard.begin_turn(run_context)
        tools = await kind.get_all_tools(self, run_context)
        return [*map(self.hooks.agent_guard.tool, tools)]

    return type(kind.__name__, (kind,), {"get_all_tools": get_all_tools})


class _GuardHooks(AgentHooks[Any]):
    """The guard's hooks, around those that the agent already had."""

    def __init__(self, agent_guard: _AgentGuard, original: Any) -> None:
        self.agent_guard, self.original = agent_guard, original
        self._own: AgentHooks[Any] = original.hooks or AgentHooks()

    async def on_llm_start(
        self, context: _AgentRun, agent: Any, system_prompt: str | None, input_items: list[Any]
    ) -> None:
        await self.agent_guard.follow(context, input_items)
        await self._own.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(self, context: _AgentRun, agent: Any, response: ModelResponse) -> None:
        await self._own.on_llm_end(context, agent, response)
        await self.agent_guard.propose(context, agent, response.output)

    async def on_tool_end(self, context: _AgentRun, agent: Any, tool: Tool, result: object) -> None:
        self.agent_guard.finish(context, result)
        await self._own.on_tool_end(context, agent, tool, result)

    async def on_end(self, context: Any, agent: Any, output: Any) -> None:
        await self._own.on_end(context, agent, output)

    async def on_start(self, context: Any, agent: Any) -> None:
        await self._own.on_start(context, agent)

    async def on_handoff(self, context: _AgentRun, agent: Any, source: Any) -> None:
        await self._own.on_handoff(context, agent, source)

    async def on_tool_start(self, context: _AgentRun, agent: Any, tool: Tool) -> None:
        await self._own.on_tool_start(context, agent, tool)
        await self.agent_guard.start(context, tool)
