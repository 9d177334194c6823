"""Real frameworks run a hand-off, and then a refund that waits for a person.

The router verifies the user and hands over. Billing asks to refund 40, and a person grants that,
edits it to 900 or refuses it. Each function gives the run as objects, as files and as spans.
"""

import asyncio
import json
from contextlib import contextmanager
from typing import NamedTuple

ASK, REPLY, WHY = "Refund order A7731.", "That is all.", "The manager said no."
ASKED, EDITED = {"order": "A7731", "amount": 40}, {"order": "A7731", "amount": 900}


class Recorded(NamedTuple):
    ran: list  #: The amounts that were really refunded.
    objects: dict
    files: dict


@contextmanager
def tracing(instrumentor=None):
    """Gives a tracer provider, and a function that saves its spans as JSON Lines."""
    from opentelemetry.sdk.trace import SpanLimits, TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider = TracerProvider(span_limits=SpanLimits(max_attributes=10_000))
    provider.add_span_processor(SimpleSpanProcessor(exporter := InMemorySpanExporter()))
    if instrumentor:
        instrumentor.instrument(tracer_provider=provider)
    try:
        yield provider, lambda: "\n".join(s.to_json(None) for s in exporter.get_finished_spans())
    finally:
        if instrumentor:
            instrumentor.uninstrument()


def tools(ran):
    def verify_user() -> str:
        """Verify the user."""
        return "verified"

    def refund(order: str, amount: int) -> str:
        """Refund an order."""
        ran.append(amount)
        return json.dumps({"refunded": amount})

    return verify_user, refund


def langchain(decision, guards=None):
    from langchain.agents import create_agent
    from langchain.agents.middleware import HumanInTheLoopMiddleware
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.load import dumpd
    from langchain_core.messages import AIMessage, messages_to_dict
    from langchain_core.tools import tool
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.types import Command
    from openinference.instrumentation.langchain import LangChainInstrumentor

    from pytest_procedural.adapters.langchain import GuardMiddleware

    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    def model(*steps):
        calls = [[{"id": f"call-{name}", "name": name, "args": args}] for name, args in steps]
        return Model(messages=iter([*(AIMessage("", tool_calls=c) for c in calls), REPLY]))

    @tool(return_direct=True)
    def transfer_to_billing() -> str:
        """Hand over to billing."""
        return "Transferred."

    verify_user, refund = tools(ran := [])
    router = create_agent(
        model(("verify_user", {}), ("transfer_to_billing", {})),
        [verify_user, transfer_to_billing],
        name="router",
    )
    review = HumanInTheLoopMiddleware({"refund": True})
    middleware = [review, GuardMiddleware(guards)] if guards is not None else [review]
    billing = create_agent(
        model(("refund", ASKED)), [refund], middleware=middleware, name="billing"
    )
    graph = StateGraph(MessagesState).add_sequence([("router", router), ("billing", billing)])
    app = graph.add_edge(START, "router").compile(checkpointer=InMemorySaver())
    answer = {
        "approved": {"type": "approve"},
        "edited": {"type": "edit", "edited_action": {"name": "refund", "args": EDITED}},
        "rejected": {"type": "reject", "message": WHY},
    }[decision]
    thread = {"configurable": {"thread_id": "1"}}
    with tracing(LangChainInstrumentor()) as (_, spans):
        if "__interrupt__" in (state := app.invoke({"messages": [("user", ASK)]}, thread)):
            state = app.invoke(Command(resume={"decisions": [answer]}), thread)
    files = {"dumpd": dumpd(state), "messages": messages_to_dict(state["messages"])}
    return Recorded(
        ran, {"state": state, "snapshot": app.get_state(thread)}, files | {"spans": spans()}
    )


def pydantic_ai(decision, guards=None):
    from pydantic_ai import (
        Agent,
        DeferredToolRequests,
        DeferredToolResults,
        Tool,
        ToolApproved,
        ToolDenied,
    )
    from pydantic_ai.capabilities import Instrumentation
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel
    from pydantic_ai.models.instrumented import InstrumentationSettings

    from pytest_procedural.adapters.pydantic_ai import GuardCapability

    def model(*parts):
        script = iter(parts)
        return FunctionModel(lambda messages, info: ModelResponse([next(script)]))

    verify_user, refund = tools(ran := [])
    answer = {
        "approved": ToolApproved(),
        "edited": ToolApproved(override_args=EDITED),
        "rejected": ToolDenied(WHY),
    }[decision]
    with tracing() as (provider, spans):
        traced = [Instrumentation(InstrumentationSettings(tracer_provider=provider))]
        traced += [] if guards is None else [GuardCapability(guards)]
        router = Agent(
            model(ToolCallPart("verify_user", {}, "call-verify"), TextPart("Over to billing.")),
            name="router",
            tools=[verify_user],
            capabilities=traced,
        )
        billing = Agent(
            model(ToolCallPart("refund", ASKED, "call-refund"), TextPart(REPLY)),
            name="billing",
            tools=[Tool(refund, requires_approval=True)],
            output_type=[str, DeferredToolRequests],
            capabilities=traced,
        )
        result = asyncio.run(router.run(ASK))
        result = asyncio.run(billing.run("Go on.", message_history=result.all_messages()))
        if not isinstance(result.output, DeferredToolRequests):
            return Recorded(ran, {}, {})
        decided = DeferredToolResults(approvals={"call-refund": answer})
        result = asyncio.run(
            billing.run(message_history=result.all_messages(), deferred_tool_results=decided)
        )
    files = {"messages": result.all_messages_json(), "spans": spans()}
    return Recorded(ran, {"result": result, "list": result.all_messages()}, files)


def openai_agents(decision, guards=None, *, nested=False, as_tool=False):
    """A client answers as the Responses API would, since the spans are of its responses."""
    import httpx
    from agents import (
        Agent,
        OpenAIResponsesModel,
        RunConfig,
        Runner,
        function_tool,
        set_trace_processors,
        set_tracing_disabled,
        trace,
    )
    from openai import AsyncOpenAI
    from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

    from pytest_procedural.adapters.openai_agents import guarded

    def call(name, args):
        return {
            "type": "function_call",
            "call_id": f"call-{name}",
            "name": name,
            "arguments": json.dumps(args),
        }

    text = {"type": "output_text", "text": REPLY, "annotations": []}
    said = {
        "type": "message",
        "id": "m",
        "role": "assistant",
        "status": "completed",
        "content": [text],
    }
    over = call("transfer_to_billing", {"input": "Refund it."} if as_tool else {})
    script = iter([call("verify_user", {}), over, call("refund", ASKED), said, said])

    def respond(request):
        reply = {
            "id": "r",
            "object": "response",
            "created_at": 0,
            "model": "m",
            "output": [next(script)],
        }
        offered = {"tools": json.loads(request.content)["tools"], "tool_choice": "auto"}
        return httpx.Response(200, json=reply | offered | {"parallel_tool_calls": False})

    client = AsyncOpenAI(
        api_key="none", http_client=httpx.AsyncClient(transport=httpx.MockTransport(respond))
    )
    model = OpenAIResponsesModel("m", client)
    verify_user, refund = tools(ran := [])
    billing = Agent("billing", model=model, tools=[function_tool(refund, needs_approval=True)])
    router = Agent("router", model=model, tools=[function_tool(verify_user)], handoffs=[billing])
    if as_tool:
        asks = billing.as_tool("transfer_to_billing", "Ask billing.")
        router = router.clone(tools=[*router.tools, asks], handoffs=[])
    if guards is not None:
        router = guarded(router, guards, "1")
    config = RunConfig(nest_handoff_history=nested)

    async def run():
        paused = await Runner.run(router, ASK, run_config=config)
        if not paused.interruptions:
            return paused
        state, (held,) = paused.to_state(), paused.interruptions
        if decision == "rejected":
            state.reject(held, rejection_message=WHY)
        else:
            state.approve(held)
        return await Runner.run(router, state, run_config=config)

    set_trace_processors([])  # The default one would send the traces to OpenAI.
    set_tracing_disabled(False)
    with tracing(OpenAIAgentsInstrumentor()) as (_, spans), trace("refund"):
        result = asyncio.run(run())
    set_tracing_disabled(True)
    files = {
        "state": result.to_state().to_json(),
        "items": result.to_input_list(),
        "spans": spans(),
    }
    return Recorded(ran, {"result": result, "run state": result.to_state()}, files)
