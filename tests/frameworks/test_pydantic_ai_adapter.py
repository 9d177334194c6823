import asyncio
import json

import pytest
from no_network import _stays_on_loopback  # noqa: F401
from order_desk import MISTAKES, NAMES, PACK, Desk, cancel, get, mistaken, replayed
from pydantic import BaseModel
from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    DeferredToolResults,
    RunContext,
    Tool,
    ToolApproved,
)
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from pytest_procedural import Guard, Guards
from pytest_procedural.adapters.pydantic_ai import GuardCapability


def model_of(desk):
    def reply(messages):
        name = messages[0].parts[0].content.split()[0]
        return desk.reply(name, str(messages[-1].parts[-1].content))

    def respond(messages, info):
        if isinstance(step := reply(messages), str):
            return ModelResponse([TextPart(step)])
        return ModelResponse([ToolCallPart(tool, args, id) for id, tool, args in step])

    async def stream(messages, info):
        if isinstance(step := reply(messages), str):
            yield step
            return
        for index, (id, tool, args) in enumerate(step):
            yield {index: DeltaToolCall(tool, json.dumps(args), tool_call_id=id)}

    return FunctionModel(respond, stream_function=stream)


def agent_of(desk, guards, *, requires_approval=False, **options):
    tools = [desk.get_order, Tool(desk.cancel_order, requires_approval=requires_approval)]
    return Agent(model_of(desk), tools=tools, capabilities=[GuardCapability(guards)], **options)


async def plain(agent, text, **options):
    return (await agent.run(text, **options)).all_messages()


async def streamed(agent, text, **options):
    async with agent.run_stream(text, **options) as result:
        await result.get_output()
    return result.all_messages()


async def with_events(agent, text, **options):
    async def handler(ctx, events):
        async for _ in events:
            pass

    return await plain(agent, text, event_stream_handler=handler, **options)


@pytest.mark.parametrize("run", [plain, streamed, with_events])
def test_ten_conversations_at_once_recover_from_each_mistake(run, tmp_path):
    desk, guards = Desk(mistaken), Guards(PACK, logs=tmp_path)
    agent = agent_of(desk, guards)

    async def talk(name):
        history = await run(agent, name, conversation_id=name)
        return (await run(agent, "Yes, go ahead.", message_history=history))[-1].text

    async def all_at_once():
        return await asyncio.gather(*map(talk, NAMES))

    assert asyncio.run(all_at_once()) == ["Done."] * 10
    assert sorted(desk.cancelled) == NAMES
    assert replayed(tmp_path) == dict.fromkeys(NAMES, (MISTAKES, ["desk.noted"]))
    said = [m["content"] for m in guards.open("user0").log()["messages"] if m["role"] != "tool"]
    assert [*filter(None, said)] == ["user0", "Shall I?", "Yes, go ahead.", "Done."]


def test_a_new_process_catches_up_from_the_history():
    desk = Desk(mistaken)
    history = agent_of(desk, Guards(PACK)).run_sync("ada").all_messages()
    agent_of(desk, guards := Guards(PACK)).run_sync("Yes, go ahead.", message_history=history)
    assert desk.cancelled == ["ada"]
    assert [len(guard.log()["blocked"]) for guard in map(guards.open, guards)] == [len(MISTAKES)]


def test_a_blocked_reply_is_drafted_again():
    def script(name):
        assert "Promise nothing" in (yield "I promise.")
        yield "I will try."
        yield "Goodbye."

    desk = Desk(script)
    result = agent_of(desk, Guards(PACK)).run_sync("ada", conversation_id="ada")
    assert result.output == "I will try."
    agent_of(desk, guards := Guards(PACK)).run_sync("Fine.", message_history=result.all_messages())
    said = [message["content"] for message in guards.open("ada").log()["messages"]]
    assert said == ["ada", "I will try.", "Fine.", "Goodbye."]


@pytest.mark.parametrize(("mode", "text"), [("block", "I will try."), ("warn", "I promise.")])
def test_a_blocked_reply_reaches_no_stream(mode, text):
    def agent():
        desk = Desk(lambda name: (step for step in ("I promise.", "I will try.")))
        return agent_of(desk, Guards(PACK, modes={"desk.no-promises": mode}))

    async def texts():
        async with agent().run_stream("ada") as result:
            return "".join([delta async for delta in result.stream_text(delta=True)])

    async def note(ctx, events):
        shown.extend([e.part.content async for e in events if e.event_kind == "part_start"])

    shown = []
    agent().run_sync("ada", event_stream_handler=note)
    assert (asyncio.run(texts()), shown) == (text, [text])


def test_a_blocked_message_gives_no_output():
    class Outcome(BaseModel):
        cancelled: bool

    def script(name):
        assert "guard stopped" in (yield [cancel("P1"), ("final_result", {"cancelled": True})])
        yield [("final_result", {"cancelled": False})]

    desk = Desk(script)
    result = agent_of(desk, Guards(PACK), output_type=Outcome).run_sync("ada")
    assert (result.output, desk.cancelled) == (Outcome(cancelled=False), [])


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(
    ("answer", "cancelled", "told"),
    [
        (True, ["P1"], "Cancelled P1."),
        (False, [], "denied"),
        (ToolApproved(override_args={"order_id": "P9"}), [], "P9 has not been read"),
    ],
)
def test_only_an_allowed_call_waits_for_a_person(answer, cancelled, told, restart):
    def script(name):
        assert "has not been read" in (yield [cancel("P1")])
        yield [get("P1")]
        yield (yield [cancel("P1")])

    desk, options = Desk(script), {"output_type": [str, DeferredToolRequests]}
    agent = agent_of(desk, Guards(PACK), requires_approval=True, **options)
    paused = agent.run_sync("ada go ahead")
    if restart:
        agent = agent_of(desk, Guards(PACK), requires_approval=True, **options)
    answers = DeferredToolResults(approvals={paused.output.approvals[0].tool_call_id: answer})
    result = agent.run_sync(message_history=paused.all_messages(), deferred_tool_results=answers)
    assert desk.cancelled == cancelled
    assert told in result.output


def test_a_write_that_ended_the_run_is_not_sent_again():
    def script(name):
        yield [get("P1")]
        yield [cancel("P1")]
        yield (yield [cancel("P1")])

    def time_out(order_id):
        raise TimeoutError

    desk = Desk(script, on_cancel=time_out)
    agent = agent_of(desk, Guards(PACK))
    with pytest.raises(TimeoutError):
        agent.run_sync("ada go ahead", conversation_id="ada")
    assert "not known whether" in agent.run_sync("ada again", conversation_id="ada").output
    assert desk.cancelled == ["P1"]


def test_wrap_leaves_out_the_context():
    guard, desk = Guard(PACK), Desk(lambda name: (step for step in ([get("P1")], "Done.")))

    @guard.wrap
    def get_order(ctx: RunContext[str], order_id: str):
        return {"status": "pending"}

    Agent(model_of(desk), tools=[get_order], deps_type=str).run_sync("ada", deps="private")
    assert guard.log()["messages"][0]["tool_calls"][0]["arguments"] == {"order_id": "P1"}


def billing_only(folder, when):
    rule = f"{{says: Billing., when: {{{when}}}, require: agent == 'billing'}}"
    (pack := folder / "p.yaml").write_text(f"version: 1\npack: p\ncontracts:\n  who: {rule}\n")
    return Guards(pack)


@pytest.mark.parametrize(("name", "cancelled"), [("billing", ["P1"]), ("sales", [])])
def test_a_new_process_knows_whose_call_was_approved(name, cancelled, tmp_path):
    def agent(name):
        guards, outputs = billing_only(tmp_path, "call: cancel_order"), [str, DeferredToolRequests]
        return agent_of(desk, guards, requires_approval=True, output_type=outputs, name=name)

    desk = Desk(lambda _: (step for step in ([cancel("P1")], "Done.")))
    paused = agent("billing").run_sync("ada")
    answers = DeferredToolResults(approvals={paused.output.approvals[0].tool_call_id: True})
    agent(name).run_sync(message_history=paused.all_messages(), deferred_tool_results=answers)
    assert desk.cancelled == cancelled


def test_a_named_agents_reply_reaches_the_stream(tmp_path):
    async def note(ctx, events):
        shown.extend([e.part.content async for e in events if e.event_kind == "part_start"])

    shown, desk = [], Desk(lambda _: (step for step in ["Done."]))
    agent = agent_of(desk, billing_only(tmp_path, "message: agent"), name="billing")
    agent.run_sync("ada", event_stream_handler=note)
    assert shown == ["Done."]
