import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, ToolRetryMiddleware
from langchain.tools import InjectedState, ToolRuntime, tool
from langchain_core.language_models import BaseChatModel, GenericFakeChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt
from no_network import _stays_on_loopback  # noqa: F401
from order_desk import MISTAKES, NAMES, PACK, Desk, cancel, get, mistaken, replayed
from pydantic import BaseModel

from pytest_procedural import Blocked, Guard, Guards, InputError
from pytest_procedural.adapters.langchain import GuardMiddleware


class Scripted(BaseChatModel):
    desk: Any
    _llm_type = "scripted"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *more, **options):
        reply = self.desk.reply(messages[0].text.split()[0], messages[-1].text)
        if isinstance(reply, str):
            return ChatResult(generations=[ChatGeneration(message=AIMessage(reply))])
        calls = [{"id": id, "name": name, "args": args} for id, name, args in reply]
        kind = "invalid_tool_calls" if isinstance(calls[0]["args"], str) else "tool_calls"
        return ChatResult(generations=[ChatGeneration(message=AIMessage("", **{kind: calls}))])

    def _stream(self, messages, *more, **options):
        whole = self._generate(messages).generations[0].message
        yield ChatGenerationChunk(message=AIMessageChunk(whole.content))
        for index, call in enumerate(whole.tool_calls):
            part = {**call, "args": json.dumps(call["args"]), "index": index}
            yield ChatGenerationChunk(message=AIMessageChunk("", tool_call_chunks=[part]))


def agent_of(desk, guards, *others, saver=None, tools=None):
    return create_agent(
        Scripted(desk=desk),
        tools or [desk.get_order, desk.cancel_order],
        middleware=[*others, GuardMiddleware(guards)],
        checkpointer=saver or InMemorySaver(),
    )


def thread(name):
    return {"configurable": {"thread_id": name}}


def says(text):
    return {"messages": [HumanMessage(text)]}


def careful(name):
    yield [get("P1")]
    yield (yield [cancel("P1")])


async def streamed(agent, text, config):
    return [chunk async for chunk in agent.astream(says(text), config, stream_mode="messages")]


@pytest.mark.parametrize(
    "turn",
    [
        lambda agent, text, config: agent.invoke(says(text), config),
        lambda agent, text, config: [*agent.stream(says(text), config, stream_mode="messages")],
        lambda agent, text, config: asyncio.run(agent.ainvoke(says(text), config)),
        lambda agent, text, config: asyncio.run(streamed(agent, text, config)),
    ],
    ids=["invoke", "stream", "ainvoke", "astream"],
)
def test_ten_conversations_at_once_recover_from_each_mistake(turn, tmp_path):
    desk = Desk(mistaken)
    agent = agent_of(desk, Guards(PACK, logs=tmp_path))
    with ThreadPoolExecutor(10) as pool:
        [*pool.map(lambda name: turn(agent, name, thread(name)), NAMES)]
        [*pool.map(lambda name: turn(agent, "Yes, go ahead.", thread(name)), NAMES)]
    assert sorted(desk.cancelled) == NAMES
    assert agent.get_state(thread("user0")).values["messages"][-1].text == "Done."
    assert replayed(tmp_path) == dict.fromkeys(NAMES, (MISTAKES, ["desk.noted"]))


def test_without_a_thread_the_history_is_the_conversation():
    desk, guards = Desk(mistaken), Guards(PACK)
    tools = [desk.get_order, desk.cancel_order]
    agent = create_agent(Scripted(desk=desk), tools, middleware=[GuardMiddleware(guards)])
    for name in ("ada", "bob"):
        state = agent.invoke(says(name))
        assert state.keys() == {"messages"}
        agent.invoke({"messages": [*state["messages"], HumanMessage("Yes, go ahead.")]})
    assert desk.cancelled == ["ada", "bob"]


def test_a_blocked_reply_is_drafted_again_and_kept_out_of_the_state():
    def script(name):
        assert "Promise nothing" in (yield "I promise.")
        yield "I will try."
        while True:
            yield "I promise."

    guards = Guards(PACK)
    agent = agent_of(Desk(script), guards)
    state = agent.invoke(says("ada"), thread("ada"))
    assert [message.text for message in state["messages"]] == ["ada", "I will try."]
    with pytest.raises(Blocked, match="Promise nothing"):
        agent.invoke(says("Do you?"), thread("ada"))
    log = guards.open("ada").log()
    assert [m["content"] for m in log["messages"]] == ["ada", "I will try.", "Do you?"]
    assert len(log["blocked"]) == 1 + 4


@pytest.mark.parametrize("restart", ["no", "from the history", "from the log"])
@pytest.mark.parametrize(
    ("decision", "cancelled", "told"),
    [
        ({"type": "approve"}, ["P1"], "Cancelled P1."),
        ({"type": "reject"}, [], "rejected"),
        (
            {"type": "edit", "edited_action": {"name": "cancel_order", "args": cancel("P9")[1]}},
            [],
            "P9 has not been read",
        ),
    ],
)
def test_a_call_waits_for_a_person(decision, cancelled, told, restart, tmp_path):
    desk, saver = Desk(careful), InMemorySaver()
    logs = tmp_path if restart == "from the log" else None
    approval = HumanInTheLoopMiddleware({"cancel_order": True})
    agent = agent_of(desk, Guards(PACK, logs=logs), approval, saver=saver)
    assert agent.invoke(says("ada go ahead"), thread("ada"))["__interrupt__"]
    if restart != "no":
        agent = agent_of(desk, Guards(PACK, logs=logs), approval, saver=saver)
    state = agent.invoke(Command(resume={"decisions": [decision]}), thread("ada"))
    assert desk.cancelled == cancelled
    assert told in state["messages"][-1].text


def test_a_tool_that_interrupts_goes_on_as_the_same_call():
    def cancel_order(order_id: str):
        """Cancel an order."""
        return interrupt("Sure?")

    desk, guards = Desk(careful), Guards(PACK)
    agent = agent_of(desk, guards, tools=[desk.get_order, cancel_order])
    agent.invoke(says("ada go ahead"), thread("ada"))
    assert agent.invoke(Command(resume="Sure."), thread("ada"))["messages"][-1].text == "Sure."
    log = guards.open("ada").log()
    assert (len(log["messages"]), log["blocked"]) == (6, [])


def test_a_write_that_raised_is_not_sent_again_by_a_retry():
    def time_out(order_id):
        raise TimeoutError

    desk = Desk(careful, on_cancel=time_out)
    agent = agent_of(desk, Guards(PACK), ToolRetryMiddleware(initial_delay=0))
    state = agent.invoke(says("ada go ahead"), thread("ada"))
    assert desk.cancelled == ["P1"]
    assert "not known whether" in state["messages"][-1].text


def test_what_an_agent_tells_another_is_not_the_users_word():
    def script(name):
        if name == "ada":
            yield [("ask_colleague", {})]
            yield [get("P1")]
            yield (yield [cancel("P1")])
        yield "Noted."

    def ask_colleague():
        """Ask a colleague."""
        return agent_of(desk, guards).invoke(says("colleague, go ahead"))["messages"][-1].text

    desk, guards = Desk(script), Guards(PACK)
    agent = agent_of(desk, guards, tools=[ask_colleague, desk.get_order, desk.cancel_order])
    assert "said to go ahead" in agent.invoke(says("ada"), thread("ada"))["messages"][-1].text
    assert (desk.cancelled, len([*guards])) == ([], 2)


def test_wrap_leaves_out_what_langchain_injects():
    guard, desk = Guard(PACK), Desk(lambda name: (step for step in ([get("P1")], "Done.")))

    @tool
    @guard.wrap
    def get_order(
        order_id: str,
        runtime: ToolRuntime,
        config: RunnableConfig,
        state: Annotated[dict, InjectedState],
    ):
        """Look up an order."""
        return {"status": "pending"}

    create_agent(Scripted(desk=desk), [get_order]).invoke(says("ada"))
    assert guard.log()["messages"][0]["tool_calls"][0]["arguments"] == {"order_id": "P1"}


def test_wrap_points_a_tool_object_to_the_adapter():
    with pytest.raises(InputError, match=r"StructuredTool.*pytest_procedural\.adapters"):
        Guard(PACK).wrap(tool(Desk().get_order))


def test_a_model_that_a_tool_returns_is_read_in_this_turn_and_from_the_history():
    class Order(BaseModel):
        order_id: str
        status: str

    def get_order(order_id: str):
        """Look up an order."""
        return Order(order_id=order_id, status="shipped")

    def script(name):
        yield [get("S1")]
        while True:
            yield (yield [cancel("S1")])

    desk, messages = Desk(script), []
    middleware = [GuardMiddleware(Guards(PACK))]
    agent = create_agent(Scripted(desk=desk), [get_order, desk.cancel_order], middleware=middleware)
    for _ in range(2):
        messages = agent.invoke({"messages": [*messages, HumanMessage("go ahead")]})["messages"]
        assert "S1 is shipped" in messages[-1].text
    assert desk.cancelled == []


def test_a_malformed_call_is_drafted_again():
    def script(name):
        assert "not a JSON object" in (yield [("get_order", '{"order_id": ')])
        yield from careful(name)

    desk = Desk(script)
    state = agent_of(desk, Guards(PACK)).invoke(says("ada go ahead"), thread("ada"))
    assert state["messages"][-1].text == "Cancelled P1."


def asks_twice(name):
    yield [get("P1")]
    yield [cancel("P1")]
    yield (yield [cancel("P1")])


@pytest.mark.parametrize("mode", ["batched", "per_call"])
@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("first", ["rejected", "left waiting"])
def test_a_write_that_nobody_approved_may_be_asked_for_again(first, restart, mode, tmp_path):
    def agent():
        approval = HumanInTheLoopMiddleware({"cancel_order": True}, interrupt_mode=mode)
        return agent_of(
            desk, Guards(PACK, logs=tmp_path) if restart else guards, approval, saver=saver
        )

    def answer(**decision):
        resume = {"decisions": [decision]} if mode == "batched" else decision
        return agent().invoke(Command(resume=resume), thread("ada"))

    desk, saver, guards = Desk(asks_twice), InMemorySaver(), Guards(PACK, logs=tmp_path)
    agent().invoke(says("ada go ahead"), thread("ada"))
    if first == "rejected":
        assert answer(type="reject", message="I timed out")["__interrupt__"]
    else:
        assert agent().invoke(says("Try again."), thread("ada"))["__interrupt__"]
    assert answer(type="approve")["messages"][-1].text == "Cancelled P1."
    log = guards.open("ada").log()
    [failure] = [message["content"] for message in log["messages"] if message.get("error")]
    assert ("User rejected" if first == "rejected" else "never ran") in failure
    assert (desk.cancelled, log["blocked"]) == (["P1"], [])


def test_nobody_is_asked_to_approve_a_blocked_call():
    desk = Desk(lambda name: (step for step in ([cancel("P1")], "Sorry.")))
    agent = agent_of(desk, Guards(PACK), HumanInTheLoopMiddleware({"cancel_order": True}))
    state = agent.invoke(says("ada go ahead"), thread("ada"))
    assert ("__interrupt__" in state, state["messages"][-1].text) == (False, "Sorry.")


def shown_by_stream(agent):
    return [
        chunk.text for chunk, _ in agent.stream(says("ada"), thread("ada"), stream_mode="messages")
    ]


def shown_by_astream(agent):
    return [chunk.text for chunk, _ in asyncio.run(streamed(agent, "ada", thread("ada")))]


def shown_by_events(agent):
    async def events():
        return [e async for e in agent.astream_events(says("ada"), thread("ada"), version="v2")]

    return [
        e["data"]["chunk"].text
        for e in asyncio.run(events())
        if e["event"] == "on_chat_model_stream"
    ]


@pytest.mark.parametrize("shown", [shown_by_stream, shown_by_astream, shown_by_events])
@pytest.mark.parametrize(("mode", "text"), [("block", "I will try."), ("warn", "I promise.")])
def test_a_blocked_reply_reaches_no_stream(shown, mode, text):
    desk = Desk(lambda name: (step for step in ("I promise.", "I will try.")))
    guards = Guards(PACK, modes={"desk.no-promises": mode})
    assert "".join(shown(agent_of(desk, guards))) == text
    assert guards.open("ada").judges_words is (mode == "block")


def test_the_words_beside_a_blocked_call_reach_no_stream():
    class Fixed(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    call = {"id": "1", "name": "get_order", "args": {"order_id": "P1"}}
    model = Fixed(messages=iter([AIMessage("I promise.", tool_calls=[call]), "Sorry."]))
    agent = create_agent(model, [Desk().get_order], middleware=[GuardMiddleware(Guards(PACK))])
    shown = shown_by_stream(agent)
    assert ("I promise." in shown, shown[-1]) == (False, "Sorry.")


@pytest.mark.parametrize(("name", "cancelled"), [("billing", ["P1"]), ("sales", []), (None, [])])
def test_a_rule_on_agents_goes_by_the_agents_name(name, cancelled, tmp_path):
    rule = "{says: Billing., when: {call: cancel_order}, require: agent == 'billing'}"
    (pack := tmp_path / "p.yaml").write_text(f"version: 1\npack: p\ncontracts:\n  who: {rule}\n")
    ran = []

    def cancel_order(order_id: str) -> str:
        """Cancel an order."""
        ran.append(order_id)
        return "ok"

    middleware = [GuardMiddleware(Guards(pack))]
    model = Scripted(desk=Desk(lambda _: (reply for reply in ([cancel("P1")], "Done."))))
    create_agent(model, [cancel_order], middleware=middleware, name=name).invoke(says("Ada"))
    assert ran == cancelled
