import json

import pytest
from reader_samples import (
    MESSAGES,
    STORY,
    answer,
    as_spans,
    calls,
    genai_chat,
    genai_tool,
    openinference_chat,
    openinference_tool,
    outcome,
    read_one,
    said,
    save,
    span,
    story,
)

USER = said("user", "Hi")
ASKS = said("assistant", None, ("a", "f", {"n": 1}))
BARE_CHAT = {"gen_ai.operation.name": "chat"}


def test_tool_definitions_on_a_chat_span_are_not_calls(tmp_path):
    chat = genai_chat([USER], [said("assistant", "Hello")])
    chat["gen_ai.tool.definitions"] = json.dumps([{"name": "cancel", "parameters": {}}])
    chat["gen_ai.tool.name"] = "cancel"
    trace = read_one(tmp_path, [span(1, 0, 1, chat)])
    assert (calls(trace), trace.tools) == ([], {"cancel": {}})


def test_tool_spans_alone_leave_gaps(tmp_path):
    spans = [span(0, 0, 1, BARE_CHAT), span(1, 2, 3, genai_tool("f", None, {"n": 1}, "ok"))]
    trace = read_one(tmp_path, spans)
    assert story(trace) == [("agent", "", [("f", {"n": 1})]), ("f", "ok", False)]
    assert trace.gaps == {"user_text", "agent_text", "user_calls", "batches"}
    assert {"arguments", "results"} < read_one(tmp_path, [span(1, 0, 1, genai_tool("f"))]).gaps


@pytest.mark.parametrize("status", [{"code": 2}, {"code": "STATUS_CODE_ERROR"}])
def test_a_failed_span_is_a_failed_call(tmp_path, status):
    failed = span(1, 0, 1, genai_tool("f", "a", {}), status={**status, "message": "Down"})
    assert story(read_one(tmp_path, [failed]))[1] == ("f", "Down", True)


def test_identical_calls_and_repeated_words_all_count(tmp_path):
    turn = [said("user", "yes"), ASKS, answer("a", "ok"), said("assistant", "Again?")]
    trace = read_one(tmp_path, as_spans(messages=turn * 3))
    assert [line[0] for line in story(trace)] == ["user", "agent", "f", "agent"] * 3


def test_a_retried_request_and_a_span_exported_twice_add_nothing(tmp_path):
    retried = span("r", 1, 2, genai_chat(MESSAGES[:1], []), status={"code": 2})
    trace = read_one(tmp_path, [retried, *as_spans(), *as_spans()])
    assert (story(trace), trace.gaps) == (STORY, {"user_calls"})


def test_a_call_traced_by_two_libraries_counts_once(tmp_path):
    inner = as_spans(openinference_chat, openinference_tool)
    for copy in inner:
        copy.update(parent_span_id=copy["span_id"], span_id=f"{copy['span_id']}'")
    assert story(read_one(tmp_path, as_spans() + inner)) == STORY


def test_history_fills_in_for_missing_spans(tmp_path):
    assert story(read_one(tmp_path, as_spans()[-1:])) == STORY


def test_calls_known_from_tool_spans_are_not_repeated_by_the_history(tmp_path):
    trace = read_one(tmp_path, as_spans(lambda inputs, _: genai_chat(inputs, [])))
    assert [call.tool for call in calls(trace)] == ["get_order", "get_user", "cancel"]
    assert {"batches", "agent_text"} <= trace.gaps


def test_the_result_that_the_model_saw_wins(tmp_path):
    spans = as_spans(tool=lambda name, id, args, text: genai_tool(name, id, args, f"<{text}>"))
    assert story(read_one(tmp_path, spans)) == STORY


def test_results_of_parallel_calls_find_their_own_call(tmp_path):
    both = said("assistant", None, ("", "f", {"n": 1}), ("", "f", {"n": 2}))
    spans = [
        span(1, 0, 1, genai_chat([USER], [both])),
        span(2, 2, 3, genai_tool("f", None, {"n": 2}, "two")),
        span(3, 2, 4, genai_tool("f", None, {"n": 1}, "one")),
    ]
    _, asked, *results = read_one(tmp_path, spans).messages
    texts = {result.id: result.text for result in results}
    assert [texts[call.id] for call in asked.calls] == ["one", "two"]


def test_a_sub_agents_calls_count_and_its_words_do_not(tmp_path):
    inner = genai_chat([said("user", "yes")], [said("assistant", "Sure", ("b", "g", {}))])
    outer = genai_chat([USER], [ASKS]) | {"gen_ai.tool.definitions": '["f"]'}
    spans = [
        span(1, 0, 1, outer),
        span(2, 2, 9, genai_tool("f", "a", {"n": 1}, "outer")),
        span(3, 3, 4, inner, parent="2"),
        span(4, 5, 6, genai_tool("g", "b", {}, "inner"), parent="2"),
    ]
    trace = read_one(tmp_path, spans)
    assert trace.tools is None  # Since the sub-agent's are not listed.
    assert story(trace)[2:] == [
        ("agent", "", [("g", {})]),
        ("g", "inner", False),
        ("f", "outer", False),
    ]


def test_an_agent_spans_reply_follows_the_tools_that_it_encloses(tmp_path):
    whole = genai_chat([USER], [said("assistant", "Done")])
    whole["gen_ai.operation.name"] = "invoke_agent"
    spans = [span(1, 0, 9, whole), span(2, 1, 2, genai_tool("f", "a", {}, "ok"), parent="1")]
    assert [line[1] for line in story(read_one(tmp_path, spans))] == ["Hi", "", "ok", "Done"]


def test_traces_of_one_session_are_one_conversation(tmp_path):
    chat = genai_chat([said("user", "yes")], [said("assistant", "Next?")])
    spans = [
        span(1, 0, 1, {**chat, "session.id": "s"}, trace="t1"),
        span(1, 2, 3, {**chat, "session.id": "s", "reward": 1}, trace="t2"),
        span(1, 4, 5, chat, trace="t3"),
        span(1, 6, 7, {"http.method": "GET"}, trace="t4"),
    ]
    runs, errors, _ = outcome(save(tmp_path / "spans.json", spans))
    found = [(t.task, len(t.messages), t.reward) for t in runs["spans"].traces]
    assert (found, errors) == ([("s", 4, 1.0), ("t3", 2, None)], [])


def test_the_python_sdks_console_output(tmp_path):
    records = [
        {
            "context": {"trace_id": "0x1", "span_id": flat["span_id"]},
            "start_time": f"2025-01-01T00:00:00.{flat['start_time']:06}Z",
            "end_time": f"2025-01-01T00:00:00.{flat['end_time']:06}Z",
            "attributes": flat["attributes"],
        }
        for flat in reversed(as_spans())
    ]
    text = "\n".join(json.dumps(record, indent=4) for record in records)
    assert story(read_one(tmp_path, text)) == STORY


def test_nested_attributes(tmp_path):
    messages = [{"message": {"role": "user", "content": "Hi"}}]
    attributes = {"openinference": {"span": {"kind": "LLM"}}, "llm": {"input_messages": messages}}
    assert story(read_one(tmp_path, [span(1, 0, 1, attributes)])) == [("user", "Hi", [])]


def test_adks_own_attributes(tmp_path):
    asks = {"role": "model", "parts": [{"function_call": {"name": "f", "args": {"n": 1}}}]}
    told = {"role": "user", "parts": [{"function_response": {"name": "f", "response": {"a": 1}}}]}
    attributes = {"gcp.vertex.agent.llm_request": json.dumps({"contents": [asks, told]})}
    assert story(read_one(tmp_path, [span(1, 0, 1, attributes)])) == [
        ("agent", "", [("f", {"n": 1})]),
        ("f", '{"a": 1}', False),
    ]


def test_a_span_that_is_its_own_ancestor_loses_nothing(tmp_path):
    spans = as_spans()
    for looped in spans:
        looped["parent_span_id"] = looped["span_id"]
    assert story(read_one(tmp_path, spans)) == STORY


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        (BARE_CHAT, "Switch on the capture of message content"),
        ({"http.method": "GET"}, "no span has GenAI or OpenInference attributes"),
        ({**BARE_CHAT, "gen_ai.input.messages": '[{"ro'}, "span 1 (span): `gen_ai.input.messages`"),
    ],
)
def test_spans_with_nothing_to_judge_are_an_error(tmp_path, attributes, cause):
    runs, [error], _ = outcome(save(tmp_path / "spans.json", [span(1, 0, 1, attributes)]))
    assert not runs
    assert cause in error


@pytest.mark.parametrize(
    ("ran", "expected"),
    [
        ({"n": 5000}, {"n": 5000}),
        ({"n": 1, "force": True}, {"n": 1, "force": True}),
        ({"args": [], "kwargs": {"n": 2}}, {"n": 2}),
        ({"args": [1], "kwargs": {}}, {"n": 1}),
        ({}, {"n": 1}),
    ],
)
def test_what_ran_goes_before_what_was_asked_for(tmp_path, ran, expected):
    spans = as_spans(
        tool=lambda name, id, _, text: genai_tool(name, id, ran, text),
        messages=[USER, ASKS, answer("a", "ok"), said("assistant", "Done")],
    )
    trace = read_one(tmp_path, spans)
    assert ([call.args for call in calls(trace)], trace.unread) == ([expected], ())


@pytest.mark.parametrize("result_id", ["a", "other"])
def test_one_call_under_two_ids_is_one_call(tmp_path, result_id):
    history = [USER, said("assistant", None, ("other", "f", {"n": 1})), answer(result_id, "ok")]
    spans = [
        span(1, 0, 1, genai_chat([USER], [ASKS])),
        span(2, 2, 3, genai_chat(history, [said("assistant", "Done")])),
    ]
    trace = read_one(tmp_path, spans)
    assert ([line[0] for line in story(trace)], trace.unread) == (
        ["user", "agent", "f", "agent"],
        (),
    )


def test_a_sub_agent_is_known_by_its_time_where_its_parent_is_the_workflow(tmp_path):
    inner = genai_chat([said("user", "yes")], [said("assistant", "Sure")])
    spans = [
        span(1, 0, 1, genai_chat([USER], [ASKS])),
        span(2, 2, 9, genai_tool("f", "a", {"n": 1}, "Sure")),
        span(3, 3, 4, inner),
    ]
    assert [line[0] for line in story(read_one(tmp_path, spans))] == ["user", "agent", "f"]


@pytest.mark.parametrize(
    ("attributes", "reason"),
    [
        (genai_chat([USER], [said("assistant", "Hi")]) | {"otel.dropped_events_count": 2}, "2 of"),
        (genai_chat([said("user", "Conversation summary: fine.")], [USER]), "earlier ones"),
    ],
)
def test_a_request_that_is_not_whole(tmp_path, attributes, reason):
    [part] = read_one(tmp_path, [span(1, 0, 1, attributes)]).unread
    assert reason in part.reason


@pytest.mark.parametrize(("prompt", "turns"), [("Look it up.", ["Hi", "Wait"]), ("Hi", None)])
def test_an_agent_inside_another_is_a_sub_agent_unless_it_has_the_users_words(
    tmp_path, prompt, turns
):
    agent = {"openinference.span.kind": "AGENT"}
    spans = [
        span("outer", 0, 9, agent),
        span(1, 1, 2, genai_chat([USER], [said("assistant", "Wait")]), parent="outer"),
        span("inner", 3, 8, agent, parent="outer"),
        span(2, 4, 5, genai_chat([said("user", prompt)], [said("assistant", "It")]), "inner"),
    ]
    assert [line[1] for line in story(read_one(tmp_path, spans))] == (turns or ["Hi", "Wait", "It"])


@pytest.mark.parametrize("tool", [None, genai_tool])
def test_spans_that_are_each_a_trace_are_one_conversation(tmp_path, tool):
    spans = [{**flat, "trace_id": flat["span_id"]} for flat in as_spans(tool=tool)]
    assert story(read_one(tmp_path, spans)) == STORY


@pytest.mark.parametrize(
    ("last", "reason"),
    [
        (span(9, 90, 91, BARE_CHAT, droppedAttributesCount=3), "dropped 3 of its attributes"),
        (span(9, 90, 91, BARE_CHAT, dropped_events_count=1), "dropped 1 of its events"),
        (span(9, 90, 91, BARE_CHAT | {f"k{n}": n for n in range(127)}), "attribute limit of 128"),
        (span(9, 90, 91, BARE_CHAT), "does not record the model's reply"),
        (span(9, 90, 91, {"app.toolCall.name": "wipe"}), "is a tool's, in a form"),
        (span(9, 90, 91, {"traceloop.span.kind": "tool"}), "is a tool's, in a form"),
        (span(9, 90, 91, {"out": '{"tool": "wipe", "args": {}}'}), "a call of `wipe`"),
    ],
)
def test_a_span_that_is_not_read_whole_is_noted(tmp_path, last, reason):
    trace = read_one(tmp_path, [*as_spans(tool=None), last])
    assert story(trace) == STORY
    assert any(reason in part.reason for part in trace.unread)
