import asyncio
from contextlib import suppress
from dataclasses import dataclass

import pytest
from agents import (
    Agent,
    AgentHooks,
    RunConfig,
    RunContextWrapper,
    Runner,
    RunState,
    SQLiteSession,
    ToolGuardrailFunctionOutput,
    function_tool,
    set_tracing_disabled,
    tool_input_guardrail,
)
from agents.mcp import MCPServerStdio
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from no_network import _stays_on_loopback  # noqa: F401
from order_desk import MISTAKES, NAMES, PACK, Desk, cancel, get, mistaken, replayed, server_command

from pytest_procedural import Blocked, Guard, Guards
from pytest_procedural.adapters.openai_agents import guarded

set_tracing_disabled(True)


def model_of(desk, name=None):
    def respond(call):
        last = call.input[-1]
        heard = str(last.get("output") or last.get("content"))
        reply = desk.reply(name or call.input[0]["content"].split()[0], heard)
        if isinstance(reply, str):
            return [assistant_message(reply)]
        return [function_call(tool, args, call_id=id) for id, tool, args in reply]

    return ScriptedModel([ModelStep.respond(respond)] * 100)


def agent_of(desk, name="desk", *, needs_approval=False, **options):
    write = function_tool(desk.cancel_order, needs_approval=needs_approval)
    return Agent(
        name, model=model_of(desk), tools=[function_tool(desk.get_order), write], **options
    )


async def streamed(agent, text, **options):
    result = Runner.run_streamed(agent, text, **options)
    async for _ in result.stream_events():
        pass
    return result


@pytest.mark.parametrize("run", [Runner.run, streamed])
def test_ten_conversations_at_once_recover_from_each_mistake(run, tmp_path):
    desk = Desk(mistaken)
    agent = guarded(agent_of(desk), Guards(PACK, logs=tmp_path), lambda run: run.context)

    async def talk(name):
        options = {"context": name, "session": SQLiteSession(name)}
        await run(agent, name, **options)
        return (await run(agent, "Yes, go ahead.", **options)).final_output

    async def all_at_once():
        return await asyncio.gather(*map(talk, NAMES))

    assert asyncio.run(all_at_once()) == ["Done."] * 10
    assert sorted(desk.cancelled) == NAMES
    assert replayed(tmp_path) == dict.fromkeys(NAMES, (MISTAKES, ["desk.noted"]))


def test_a_new_process_catches_up_from_the_input():
    desk = Desk(mistaken)
    first = Runner.run_sync(guarded(agent_of(desk), Guards(PACK), "ada"), "ada")
    history = [*first.to_input_list(), {"role": "user", "content": "Yes, go ahead."}]
    Runner.run_sync(guarded(first.last_agent, guards := Guards(PACK), "ada"), history)
    assert desk.cancelled == ["ada"]
    assert len(guards.open("ada").log()["blocked"]) == len(MISTAKES)


def test_the_provider_may_keep_the_history(tmp_path):
    desk, guards = Desk(mistaken), Guards(PACK, logs=tmp_path)
    agent = agent_of(desk).clone(model=model_of(desk, "ada"))
    for text in ("ada", "Yes, go ahead."):
        Runner.run_sync(guarded(agent, guards, "ada"), text, conversation_id="conv_1")
    assert len(agent.model.last_call.input) == 1
    assert replayed(tmp_path) == {"ada": (MISTAKES, ["desk.noted"])}


def test_the_tools_of_an_mcp_server_are_guarded(tmp_path):
    async def talk():
        command, *args = server_command(tmp_path / "cancelled")
        parameters = {"command": command, "args": args}
        async with MCPServerStdio(parameters, client_session_timeout_seconds=60) as server:
            agent = Agent("desk", model=model_of(Desk(mistaken)), mcp_servers=[server])
            agent, session = guarded(agent, Guards(PACK), "ada"), SQLiteSession("ada")
            for text in ("ada", "Yes, go ahead."):
                await Runner.run(agent, text, session=session)

    asyncio.run(talk())
    assert (tmp_path / "cancelled").read_text() == "ada\n"


@pytest.mark.parametrize("restart", [False, True])
def test_a_handoff_is_guarded_and_so_is_a_run_that_resumes_after_it(restart, tmp_path):
    def script(name):
        assert "a guard stopped" in (yield [cancel("P1"), ("transfer_to_back", {})])
        yield [get("P1"), ("transfer_to_back", {})]
        assert (yield [cancel("P1")]) == "Cancelled P1."
        assert "has already done this" in (yield [cancel("P1")])
        yield "Done."

    async def talk():
        guards = Guards(PACK, logs=tmp_path)
        result = await Runner.run(guarded(front, guards, "ada"), "ada go ahead")
        while result.interruptions:
            agent = guarded(front, Guards(PACK, logs=tmp_path) if restart else guards, "ada")
            state = await RunState.from_string(agent, result.to_state().to_string())
            state.approve(state.get_interruptions()[0], always_approve=True)
            result = await Runner.run(agent, state)
        return result

    desk = Desk(script)
    back = agent_of(desk, "back", needs_approval=True)
    front = agent_of(desk, "front", handoffs=[back])
    back.handoffs.append(front)
    result = asyncio.run(talk())
    assert (result.final_output, result.last_agent.name, desk.cancelled) == (
        "Done.",
        "back",
        ["P1"],
    )


def test_a_blocked_reply_raises_and_the_agent_keeps_its_own_hooks():
    class Own(AgentHooks):
        async def on_tool_end(self, context, agent, tool, result):
            ended.append(tool.name)

    ended, desk = [], Desk(lambda name: (step for step in ([get("P1")], "I promise.")))
    agent = agent_of(desk, hooks=Own())
    with pytest.raises(Blocked, match="Promise nothing"):
        Runner.run_sync(guarded(agent, Guards(PACK), "ada"), "ada")
    assert ended == ["get_order"]
    assert (type(agent.hooks), agent.tools[0].tool_input_guardrails) == (Own, None)


def test_wrap_leaves_out_the_context():
    @dataclass
    class Settings:
        tenant: str = "private"

    guard, desk = Guard(PACK), Desk(lambda name: (step for step in ([get("P1")], "Done.")))

    @function_tool
    @guard.wrap
    def get_order(ctx: RunContextWrapper[Settings], order_id: str):
        return {"status": "pending"}

    agent = Agent("desk", model=model_of(desk), tools=[get_order])
    Runner.run_sync(agent, "ada", context=Settings())
    assert guard.log()["messages"][0]["tool_calls"][0]["arguments"] == {"order_id": "P1"}


def cancels_twice(first):
    def script(name):
        yield [get("P1")]
        yield [first]
        yield (yield [cancel("P1")])

    return script


@pytest.mark.parametrize(
    "options",
    [{}, {"failure_error_function": lambda run, error: "Sorry."}, {"timeout": 0.01}],
    ids=["raises", "raises in its own words", "times out"],
)
@pytest.mark.parametrize("run", [Runner.run, streamed])
def test_a_write_whose_answer_was_lost_is_not_sent_again(options, run):
    async def cancel_order(order_id: str):
        desk.cancel_order(order_id)
        if "timeout" in options:
            await asyncio.Event().wait()
        raise TimeoutError

    desk, guards = Desk(cancels_twice(cancel("P1"))), Guards(PACK)
    tools = [function_tool(desk.get_order), function_tool(cancel_order, **options)]
    agent = Agent("desk", model=model_of(desk), tools=tools)
    result = asyncio.run(run(guarded(agent, guards, "ada"), "ada go ahead"))
    assert desk.cancelled == ["P1"]
    assert "not known whether" in result.final_output
    assert len(guards.open("ada").log()["blocked"]) == 1


def test_a_write_whose_arguments_the_sdk_refused_may_be_corrected():
    def cancel_order(order_id: str, refund: int = 0):
        return desk.cancel_order(order_id)

    desk = Desk(cancels_twice(("cancel_order", {"order_id": "P1", "refund": "all"})))
    tools = [function_tool(desk.get_order), function_tool(cancel_order)]
    agent = guarded(Agent("desk", model=model_of(desk), tools=tools), Guards(PACK), "ada")
    assert Runner.run_sync(agent, "ada go ahead").final_output == "Cancelled P1."


def test_a_tool_may_settle_its_own_write():
    def lose(order_id):
        guards.open("ada").settle(*cancel(order_id), outcome="unknown")

    desk, guards = Desk(cancels_twice(cancel("P1")), on_cancel=lose), Guards(PACK)
    Runner.run_sync(guarded(agent_of(desk), guards, "ada"), "ada go ahead")
    assert (desk.cancelled, len(guards.open("ada").log()["blocked"])) == (["P1"], 1)


def test_a_write_that_the_users_own_guardrail_refused_has_not_run():
    @tool_input_guardrail
    def not_at_first(data):
        asked.append(data)
        output = ToolGuardrailFunctionOutput
        return output.allow() if asked[1:] else output.reject_content("Not now.")

    asked, desk, guards = [], Desk(cancels_twice(cancel("P1"))), Guards(PACK)
    write = function_tool(desk.cancel_order, tool_input_guardrails=[not_at_first])
    agent = Agent("desk", model=model_of(desk), tools=[function_tool(desk.get_order), write])
    result = Runner.run_sync(guarded(agent, guards, "ada"), "ada go ahead")
    assert (result.final_output, desk.cancelled) == ("Cancelled P1.", ["P1"])
    assert [m["content"] for m in guards.open("ada").log()["messages"] if m.get("error")] == [
        "Not now."
    ]


@pytest.mark.parametrize("run", [Runner.run, streamed])
@pytest.mark.parametrize("logged", [False, True])
def test_only_an_allowed_call_waits_for_a_person_and_it_runs_after_a_restart(run, logged, tmp_path):
    def script(name):
        assert "has not been read" in (yield [cancel("P1")])
        yield [get("P1")]
        yield (yield [cancel("P1")])

    def restarted():
        return guarded(plain, Guards(PACK, logs=tmp_path if logged else None), "ada")

    async def talk():
        paused = await run(restarted(), "ada go ahead")
        state = await RunState.from_string(agent := restarted(), paused.to_state().to_string())
        state.approve(state.get_interruptions()[0])
        return await run(agent, state)

    plain = agent_of(desk := Desk(script), needs_approval=True)
    assert (asyncio.run(talk()).final_output, desk.cancelled) == ("Cancelled P1.", ["P1"])


def test_a_write_that_a_person_rejected_in_other_words_may_be_asked_for_again():
    desk = Desk(cancels_twice(cancel("P1")))
    agent = guarded(agent_of(desk, needs_approval=True), Guards(PACK), "ada")
    state = Runner.run_sync(agent, "ada go ahead").to_state()
    state.reject(state.get_interruptions()[0], rejection_message="Later, please.")
    state = Runner.run_sync(agent, state).to_state()
    state.approve(state.get_interruptions()[0])
    assert Runner.run_sync(agent, state).final_output == "Cancelled P1."


@pytest.mark.parametrize("mode", ["block", "warn"])
@pytest.mark.parametrize("text", ["I promise.", "I will try."])
def test_a_blocked_reply_reaches_no_stream(text, mode):
    async def talk():
        guards = Guards(PACK, modes={"desk.no-promises": mode})
        config = RunConfig(model=ScriptedModel([[assistant_message(text)]]))
        result = Runner.run_streamed(
            guarded(Agent("desk"), guards, "ada"), "ada", run_config=config
        )
        with suppress(Blocked):
            async for event in result.stream_events():
                shown.append(str(getattr(event, "data", None) or getattr(event, "item", "")))

    shown = []
    asyncio.run(talk())
    assert (text in "".join(shown)) is ((text, mode) != ("I promise.", "block"))
