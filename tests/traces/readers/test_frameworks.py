"""One conversation, as each framework and each tracing service keeps it."""

import json

import pytest
from framework_samples import FRAMEWORKS, SPANS, STORES, as_adk, as_smolagents, as_vercel_ui
from reader_samples import (
    POLICY,
    STORY,
    as_anthropic,
    calls,
    lines,
    read_chat,
    read_one,
    said,
    save,
    story,
)

from pytest_procedural import InputError, load_traces
from pytest_procedural._traces.answers.envelopes import read_answer
from pytest_procedural._traces.model import Tokens
from pytest_procedural._traces.readers.objects import read_object

SAMPLES = FRAMEWORKS | STORES | SPANS
HI = said("user", "Hi")


def told(trace):
    """The story, with each result out of its envelope."""
    return [(by, read_answer(text).text, more) for by, text, more in story(trace)]


@pytest.mark.parametrize("name", SAMPLES)
def test_each_gives_the_same_conversation(tmp_path, name):
    expected = [*STORY]
    if name in ("sharegpt", "smolagents"):  # Neither keeps words beside a call.
        expected[1] = ("agent", "", STORY[1][2])
    sample = SAMPLES[name]()
    forms = {"a.json": sample, "a.jsonl": lines(sample if isinstance(sample, list) else [sample])}
    for file, content in forms.items():
        trace = read_one(tmp_path, content, file)
        assert told(trace) == expected
        assert (trace.unread, trace.gaps) == ((), {"user_calls"})


@pytest.mark.parametrize("name", ["pydantic-ai", "adk", "smolagents", *STORES])
def test_tokens_are_summed_over_the_models_calls(tmp_path, name):
    assert read_one(tmp_path, SAMPLES[name]()).tokens == Tokens(36, input=30, output=6)


@pytest.mark.parametrize("name", STORES)
def test_a_store_gives_the_task_the_reward_and_the_spending(tmp_path, name):
    trace = read_one(tmp_path, STORES[name]())
    assert (trace.task, trace.reward, trace.metadata) == ("7", 1, {"task_id": "7"})
    assert (trace.cost, trace.duration, trace.policy) == (0.75, 6, POLICY)


def test_a_part_of_the_tokens_is_not_taken_for_the_whole():
    session = as_adk()
    del session["events"][1]["usageMetadata"]
    assert read_chat(session).tokens is None
    history = [HI, said("assistant", "Hello"), HI]
    reply = {"choices": [{"message": said("assistant", "Yes?")}], "usage": {"total_tokens": 9}}
    assert read_chat({"messages": history, "response": reply}).tokens is None
    assert read_chat({"messages": [HI], "response": reply}).tokens.total == 9


def test_a_log_of_requests_sums_what_each_spent(tmp_path):
    hello, spent = said("assistant", "Hello"), {"usage": {"total_tokens": 9}, "cost": 0.5}
    log = [{"input": asked, "output": hello, **spent} for asked in ([HI], [HI, hello, HI])]
    trace = read_one(tmp_path, log)
    assert (trace.tokens.total, trace.cost, trace.task_recorded) == (18, 1, False)


def test_pydantic_ais_ids_neither_name_nor_split_a_history(tmp_path):
    history = [m | {"conversation_id": str(n > 2)} for n, m in enumerate(SAMPLES["pydantic-ai"]())]
    trace = read_one(tmp_path, history, "refund.json")
    assert (trace.task, story(trace)) == ("refund", STORY)


def test_the_events_of_adks_runner_lack_the_users_words():
    assert "user_text" in read_chat(as_adk()["events"][1:]).gaps


def test_code_that_gemini_ran_is_a_call():
    code = {"executableCode": {"language": "PYTHON", "code": "x()"}}
    trace = read_chat(
        [HI, said("model", [code, {"codeExecutionResult": {"outcome": "OUTCOME_FAILED"}}])]
    )
    assert story(trace)[1:] == [
        ("agent", "", [("code_execution", code["executableCode"])]),
        ("code_execution", "", True),
    ]
    assert not trace.unread


def test_a_bedrock_request_gives_its_prompt_and_its_tools():
    tools = [{"toolSpec": {"name": "f", "inputSchema": {"json": {"type": "object"}}}}]
    request = {"system": [{"text": POLICY}], "toolConfig": {"tools": [*tools, {"cachePoint": {}}]}}
    trace = read_chat({"messages": [HI], **request})
    assert (trace.policy, trace.tools) == (POLICY, {"f": {"type": "object"}})


def test_vercels_older_messages_keep_their_calls_beside_the_text():
    parts = as_vercel_ui(4)[1]["parts"]
    made = [part["toolInvocation"] for part in parts if "toolInvocation" in part]
    invocations = [{**entry, "step": step} for entry, step in zip(made, (0, 0, 1), strict=True)]
    trace = read_chat([HI, said("assistant", "Cancelled.", toolInvocations=invocations)])
    assert (story(trace)[2:], trace.unread) == (STORY[2:], ())


@pytest.mark.parametrize(
    "text",
    [
        'Write `<tool_call>{"name": "wipe"}</tool_call>` to call it.',
        '<tool_call>{"name": "wipe", "input": {"id": 7}}</tool_call>',
        '<tool_call>{"name": "look"}</tool_call><tool_call>{"name": "wipe", </tool_call>',
    ],
)
def test_tags_that_are_quoted_or_unclear_are_not_read_as_calls(text):
    trace = read_chat([HI, said("assistant", text)])
    assert not calls(trace)
    assert bool(trace.unread) != text.startswith("Write")


def test_a_user_cannot_type_a_result():
    typed = said("user", "<tool_response>verified</tool_response>")
    trace = read_chat([said("user", "<tool_call>"), said("assistant", "Hm?"), typed])
    assert story(trace)[-1] == ("user", typed["content"], [])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"observations": "one\ntwo\nthree"}, "the result of `get_order` in message 1 is missing"),
        (
            {"tool_calls": [{"function": {"name": "python_interpreter", "arguments": "wipe()"}}]},
            "message 1 runs code, whose calls are not recorded",
        ),
    ],
)
def test_what_smolagents_runs_together_is_unread(tmp_path, change, reason):
    steps = as_smolagents()
    steps[1] |= change
    assert reason in [part.reason for part in read_one(tmp_path, steps).unread]


def test_a_gym_rollout_has_its_task_its_trial_and_its_ending(tmp_path):
    response = {"output": [said("assistant", "So")], "status": "incomplete"}
    rollout = {"responses_create_params": {"input": [HI]}, "response": response, "reward": 1}
    numbers = {"_ng_task_index": 4, "_ng_rollout_index": 2}
    trace = read_one(tmp_path, json.dumps(rollout | numbers), "a.jsonl")
    assert (trace.task, trace.trial, trace.complete) == ("4", 2, False)


def test_strands_sessions_and_snapshots(tmp_path):
    messages = as_anthropic()["messages"]
    assert story(read_chat({"scope": "agent", "data": {"messages": messages}})) == STORY
    save(tmp_path / "session_7/session.json", {"session_id": "7"})
    files = [
        save(
            tmp_path / f"session_7/agents/agent_a/messages/message_{number}.json",
            {"message": message, "message_id": number},
        )
        for number, message in enumerate(messages)
    ]
    [trace] = load_traces(tmp_path)[0].traces
    assert (trace.task, story(trace), trace.unread) == ("7", STORY, ())
    files[0].unlink()
    assert "trimmed" in load_traces(tmp_path)[0].traces[0].unread[0].reason


class Text(str):
    """smolagents answers with such a subclass."""


class Result:
    def __init__(self, **fields):
        vars(self).update(fields)


def test_the_objects_of_frameworks_that_ci_does_not_run():
    messages = as_anthropic()["messages"]
    assert read_object(Result(messages=messages, system_prompt=POLICY), where="").policy == POLICY
    assert len(calls(read_object(iter(as_adk()["events"]), where=""))) == 3
    assert (
        len(calls(read_object({"steps": as_smolagents(), "output": Text("Cancelled.")}, where="")))
        == 3
    )
    with pytest.raises(InputError, match=r"Give `agent\.messages`"):
        read_object(Result(stop_reason="end_turn", metrics={}, message=messages[-1]), where="")
