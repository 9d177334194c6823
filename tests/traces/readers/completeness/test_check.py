import json

import pytest
from reader_samples import (
    FORMATS,
    MESSAGES,
    answer,
    as_chat,
    outcome,
    read_chat,
    read_one,
    results,
    said,
    save,
    simulation,
)

from pytest_procedural._traces.readers.benchmarks import tau2
from pytest_procedural._traces.readers.runs import load_traces

HI, HELLO = said("user", "Hi"), said("assistant", "Hello")
WIPE = {"name": "wipe", "arguments": {"id": 7}}
OPENAI = {"id": "z", "type": "function", "function": WIPE}
TAGGED = f"<tool_call>{json.dumps(WIPE)}</tool_call>"
SCHEMA = {"type": "object", "properties": {"name": {"type": "string"}, "arguments": {}}}


def reasons(record):
    return [part.reason for part in read_chat(record).unread]


@pytest.mark.parametrize(
    "record",
    [
        [HI, {**HELLO, "actions": [{"name": "wipe", "input": {"id": 7}}]}],
        [HI, {**HELLO, "provider_fields": {"tool_calls": [OPENAI]}}],
        [HI, {**HELLO, "extra": json.dumps([OPENAI])}],
        [HI, said("assistant", [{"type": "action", "name": "wipe", "params": {}}])],
        [HI, said("assistant", {"thought": "Hm.", "tool": "wipe", "args": {}})],
        {"messages": [HI, HELLO], "intermediate_steps": [[{"tool": "wipe", "tool_input": "7"}, 1]]},
        {"messages": [HI, HELLO], "tools_called": ["wipe"]},
        {"messages": [HI], "response": {"result": {"calls": [WIPE]}}},
        {"messages": [HI], "response": [{"choices": [{"piece": {"tool_calls": [OPENAI]}}]}]},
        {"messages": [HI, HELLO], "history": [HI, {"role": "assistant", "tool_calls": [OPENAI]}]},
        *(
            [HI, said("assistant", text)]
            for text in (
                TAGGED.removesuffix("</tool_call>"),
                '<tool_call>wipe\n<arg_key>name</arg_key>{"name": "Ada"}',
                "<function=wipe>\n<parameter=id>7</parameter>\n</function>",
                '<function_calls><invoke name="wipe">',
                f"[TOOL_CALLS][{json.dumps(WIPE)}]",
                "<|channel|>commentary to=functions.wipe <|message|>{}",
                "Thought: Now.\nAction: wipe\nAction Input: 7",
                "**Action:** wipe\n**Action Input:** 7",
                "Action 2: wipe[7]",
                "action: wipe\naction_input: 7",
                'Tool: wipe\nArguments: {"id": 7}',
                '[Tool call: wipe({"id": 7})]',
                'functions.wipe({"id": 7})',
                "<start_function_call>call:wipe{id:7}<end_function_call>",
                "[look(), wipe(id=7)]",
                f"Now {WIPE!r}",
                "```tool_code\nwipe(id=7)\n```",
                f"On it.\n```json\n{json.dumps(WIPE)}\n```",
            )
        ),
        {"messages": [HI, said("assistant", "[wipe(id=7)]")], "tools": ["wipe"]},
        {"messages": [HI, said("assistant", "<wipe>\n<id>7</id>\n</wipe>")], "tools": ["wipe"]},
    ],
)
def test_a_call_that_is_not_read_is_noted_with_its_tool(record):
    assert any("calls" in part.lacks and "wipe" in part.tools for part in read_chat(record).unread)


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        ([answer("a", "ok"), HELLO], "the history is trimmed: message 0 answers a call"),
        ([HI, HELLO, answer("a", "ok")], "message 2 answers a call that the trace lacks"),
        ([HI, MESSAGES[4], HELLO], "the result of `cancel` in message 1 is missing"),
        ({"input": [HI], "previous_response_id": "r"}, "the provider holds"),
        ({"input": [HI], "conversation": {"id": "c"}}, "the provider holds"),
        ({"messages": [HI], "thread": {"previous_message_id": "m"}}, "the provider holds"),
        ([{"type": "item_reference", "id": "fc_1"}, HI], "stands for history"),
        ([{"type": "compaction", "encrypted_content": "x"}, HI], "stands for history"),
        ([said("user", "Here is a summary of the conversation to date:\n\nAll well.")], "summary"),
        ([HI, said("assistant", "```bash\nls\n```"), said("user", "<returncode>0")], "as text"),
        ([said("user", [{"type": "text", "text": "Conversation summary: fine."}])], "summary"),
        ([HI, HELLO, said("user", "[12 earlier messages were omitted]")], "a note of the cut"),
        ([{**HI, "turn_idx": 0}, {**HELLO, "turn_idx": 5}], "message 1 has the number 5"),
        ({"messages": [HI, HELLO], "has_more": True}, "only one page"),
        ([{**HI, "turn_idx": 8}], "its first message has the number 8"),
        ([HI, said("assistant", [{"type": "transcription", "content": "Hi"}])], "under `content`"),
        ([HI, said("assistant", None, audio={"transcript": "Hi"})], "under `transcript`"),
        ([{"role": "user", "query": "Close it."}, HELLO], "message 0 has text under `query`"),
        ([HI, said("assistant", [{"executablePlan": {"code": "x()"}}])], "`executablePlan`"),
        ([HI, MESSAGES[4], {"role": "tool", "id": "c", "payload": "done"}], "has a result that"),
        ({"messages": [HI], "response": {"generated_text": "Hi you"}}, "reply under `response`"),
        ({"messages": [HI], "output": "All done."}, "reply under `output`"),
    ],
)
def test_other_signs(record, reason):
    assert any(reason in found for found in reasons(record))


@pytest.mark.parametrize(
    "record",
    [
        [said("system", f"Call tools so: {TAGGED}"), said("user", f"What is {TAGGED}?"), HELLO],
        [said("user", json.dumps(OPENAI)), said("user", WIPE), HELLO],
        [HI, MESSAGES[4], answer("c", TAGGED), HELLO],
        [HI, MESSAGES[4], answer("c", {"messages": [{**HELLO, "tool_calls": [OPENAI]}]}), HELLO],
        [HI, said("assistant", None, ("a", "batch", {"calls": [WIPE]}))],
        [HI, said("assistant", f"Models write `{TAGGED}`, with a <tool_call> tag.")],
        [HI, said("assistant", 'Action: return it.\nYou are {"name": "Ada", "age": 3}.')],
        [HI, said("assistant", TAGGED, ("a", "wipe", {"id": 7}))],
        [HI, said("assistant", None, ("a", "wipe", {"id": 7}), raw={"tool_calls": [OPENAI]})],
        [HI, {**HELLO, "reasoning_content": f"I could say {TAGGED}", "note": "Seen by Ada"}],
        [HI, said("assistant", [{"type": "thinking", "thinking": TAGGED}, "Hello"])],
        [HI, said("assistant", [{"type": "text", "text": "Hi", "citations": [{"text": "A b"}]}])],
        [HI, MESSAGES[4], MESSAGES[5], MESSAGES[5], HELLO],
        [HI, HELLO, {"type": "compaction"}, HI],
        [HI, MESSAGES[4], answer("c", "3 messages were removed."), HELLO],
        [HI, MESSAGES[4], answer("c", "ok"), said("assistant", "3 messages were removed.")],
        [HI, said("assistant", "Tool: hammer\nPrice: $5"), said("assistant", "Thanks(again)")],
        [{**HI, "turn_idx": 1}, {**HELLO, "turn_idx": 1}, {**HI, "turn_idx": 2}],
        [said("user", "Give me a summary of the conversation: be brief."), HELLO],
        [HI, said("assistant", "Try:\n```bash\nls\n```"), said("user", "That worked.")],
        {"messages": [HI], "tools": [{"type": "function", "function": {"name": "f"}}]},
        {"messages": [HI], "functions": [{"name": "f", "parameters": SCHEMA}]},
        {"messages": [HI], "function_call": {"name": "f"}, "tool_choice": {"name": "f"}},
        {"messages": [HI], "response_format": {"json_schema": {"name": "f", "schema": SCHEMA}}},
        {"messages": [HI], "expected_tool_calls": [WIPE], "ground_truth": [OPENAI]},
        {"messages": [HI], "metadata": {"name": "trial", "args": {"seed": 1}}},
        {"messages": [HI, HELLO], "output": "Hello", "answer": "Good day"},
        {"messages": [HI], "choices": [{"message": HELLO}, {"message": {"tool_calls": [OPENAI]}}]},
    ],
)
def test_what_only_quotes_or_describes_a_call_is_no_sign(record):
    assert reasons(record) == []


@pytest.mark.parametrize("name", FORMATS)
def test_a_sound_file_has_nothing_unread(tmp_path, name):
    assert read_one(tmp_path, FORMATS[name]()).unread == ()


def test_real_traces_have_nothing_unread_but_a_call_written_as_code(shared):
    runs = load_traces(shared / "traces")
    noted = {(run.name, trace.task) for run in runs for trace in run.traces if trace.unread}
    assert noted == {("other/openinference", "smolagents-deep-research.otlp")}


def test_a_users_reader_is_held_to_the_same_rule(tmp_path):
    path = save(tmp_path / "log.json", {})
    [run] = load_traces(
        path, readers=[lambda *_: [{"messages": [HI, said("assistant", "<call=x>")]}]]
    )
    assert "written as text" in run.traces[0].unread[0].reason


def test_conversations_beside_those_that_were_read_are_refused(tmp_path):
    splits = {"train": [{"messages": [HI, HELLO]}], "test": [as_chat()]}
    runs, [error], _ = outcome(save(tmp_path / "log.json", splits))
    assert "outside its conversations" in error
    assert len(runs["log"].traces) == 1


@pytest.mark.parametrize(
    "changed",
    [
        simulation([HI, said("assistant", None, function_call=WIPE)]),
        simulation([HI, said("assistant", None, refusal="No.")]),
        simulation([HI, said("assistant", None, parts=[{"text": "Hi"}])]),
        simulation([HI, said("assistant", None, actions=[WIPE])]),
        simulation([HI, said("assistant", TAGGED)]),
        simulation([HI, MESSAGES[4], {**MESSAGES[5], "is_error": True}]),
        simulation([HI, MESSAGES[4], {**MESSAGES[5], "status": "error"}]),
        simulation([HI, MESSAGES[4], {**MESSAGES[5], "isError": True}]),
        simulation([HI, MESSAGES[4], HELLO]),
        simulation([said("user", "Summary of the conversation so far: fine."), HELLO]),
        simulation([{**HI, "turn_idx": 0}, {**HELLO, "turn_idx": 5}]),
        simulation(MESSAGES[5:]),
        simulation([{**HI, "turn_idx": 5}]),
        simulation(reward_info=None, reward=1),
    ],
)
def test_the_quick_tau2_reader_hands_over_what_only_the_general_one_heeds(changed):
    assert tau2.read_quickly(json.dumps(results()).encode())
    assert tau2.read_quickly(json.dumps(results(changed)).encode()) is None
