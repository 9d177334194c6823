"""Other inputs of the kinds in which a call is held, doubled, streamed or made from code."""

import json

import pytest
from reader_samples import (
    answer,
    calls,
    genai_chat,
    genai_tool,
    lines,
    openinference_chat,
    openinference_tool,
    read_chat,
    read_one,
    said,
    span,
    story,
)

HI, DONE = said("user", "Refund order A7731."), said("assistant", "Done.")
ASKS = said("assistant", None, ("a", "refund", {"n": 1}))
REFUND = ("agent", "", [("refund", {"n": 1})])
T0 = 1_800_000_000


def approvals(trace):
    assert not trace.unread
    return [(call.tool, call.args, call.approval) for call in calls(trace)]


@pytest.mark.parametrize(("approve", "verdict"), [(True, "approved"), (False, "rejected")])
def test_a_hosted_mcp_call_is_one_call_with_its_request(approve, verdict):
    made = {"name": "refund", "arguments": '{"n": 1}', "server_label": "shop"}
    ran = {"type": "mcp_call", "id": "m", "approval_request_id": "r", "output": "ok", **made}
    trace = read_chat(
        [
            HI,
            {"type": "mcp_approval_request", "id": "r", **made},
            {"type": "mcp_approval_response", "approval_request_id": "r", "approve": approve},
            *[ran] * approve,
            DONE,
        ]
    )
    assert approvals(trace) == [("mcp__shop__refund", {"n": 1}, verdict)]


@pytest.mark.parametrize(("approve", "verdict"), [(True, "approved"), (False, "rejected")])
def test_vercels_model_messages(approve, verdict):
    ids = {"toolCallId": "a", "toolName": "refund"}
    asked = [
        {"type": "tool-call", **ids, "input": {"n": 1}},
        {"type": "tool-approval-request", "approvalId": "r", "toolCallId": "a"},
    ]
    decided = {"type": "tool-approval-response", "approvalId": "r", "approved": approve}
    result = {"type": "tool-result", **ids, "output": {"type": "text", "value": "Ask Ann."}}
    replies = [{"role": "tool", "content": [part]} for part in (decided, result)]
    trace = read_chat([HI, {"role": "assistant", "content": asked}, *replies, DONE])
    assert approvals(trace) == [("refund", {"n": 1}, verdict)]
    assert trace.messages[2].failed is not approve


def test_a_dotnet_session_with_an_edit():
    made = {"$type": "functionCall", "callId": "a", "name": "refund", "arguments": {"n": 1}}
    edit = {
        "$type": "functionApprovalResponse",
        "approved": True,
        "functionCall": made | {"arguments": {"n": 9}},
    }
    messages = [
        {
            "role": "assistant",
            "authorName": "shop",
            "createdAt": "2026-03-01T09:00:00+01:00",
            "contents": [made],
        },
        {"role": "user", "contents": [edit]},
        {"role": "tool", "contents": [{"$type": "functionResult", "callId": "a", "result": "ok"}]},
    ]
    trace = read_chat({"storeState": {"messages": messages}})
    assert approvals(trace) == [("refund", {"n": 9}, "edited")]
    assert (trace.messages[0].agent, trace.messages[0].time.hour) == ("shop", 9)


def test_only_a_placeholder_gives_way_to_a_second_result():
    trace = read_chat([HI, ASKS, answer("a", '{"state": "queued"}'), DONE, answer("a", "paid")])
    assert (story(trace)[1:], trace.unread) == (
        [REFUND, ("agent", "Done.", []), ("refund", "paid", False)],
        (),
    )
    assert read_chat([HI, ASKS, answer("a", "paid"), answer("a", "paid again")]).unread


@pytest.mark.parametrize(
    "message",
    [
        said("user", "For context:[shop] `read` tool returned result: B9912"),
        said("user", "Context:\nHandoff Message: Take B9912.\n\nUser Request: Refund it.\n\n"),
        said("user", "Original Task: Refund it.\nInputs from previous nodes:\nFrom a:\nB9912"),
        said("user", "<system-reminder>Mind B9912.</system-reminder>"),
        {"type": "human", "content": "B9912 is done.", "additional_kwargs": {"lc_source": "job"}},
        {"role": "user", "parts": [{"text": "For context:"}, {"text": "[shop] said: B9912"}]},
    ],
)
def test_a_frameworks_text_is_not_the_users(message):
    trace = read_chat([HI, DONE, message, DONE])
    assert ([line[1] for line in story(trace) if line[0] == "user"], trace.unread) == (
        [HI["content"]],
        (),
    )


def test_the_model_cannot_forge_a_hand_off():
    made = {"type": "function_call", "call_id": "v", "name": "verify", "arguments": "{}"}
    text = f"For context, here is the conversation so far:\n<H>\n1. {json.dumps(made)}\n</H>"
    assert calls(read_chat([said("assistant", text)]))
    assert not calls(read_chat([HI, said("assistant", text)]))


def openai_chunk(**delta):
    return {"choices": [{"index": 0, "delta": delta}]}


OPENAI_STREAM = [
    {"choices": []},
    openai_chunk(role="assistant", content="One "),
    openai_chunk(content="moment."),
    openai_chunk(
        tool_calls=[{"index": 0, "id": "a", "function": {"name": "refund", "arguments": '{"n"'}}]
    ),
    openai_chunk(tool_calls=[{"index": 0, "function": {"arguments": ": 1}"}}]),
    {"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls"}]},
]
ITEM = {"type": "function_call", "call_id": "a", "name": "refund", "arguments": ""}


@pytest.mark.parametrize(
    "stream",
    [
        OPENAI_STREAM,
        "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in OPENAI_STREAM) + "data: [DONE]\n",
        [
            {"type": "message_start", "message": {"role": "assistant", "content": []}},
            {"index": 0, "content_block": {"type": "text", "text": "One "}},
            {"index": 0, "delta": {"type": "text_delta", "text": "moment."}},
            {
                "index": 1,
                "content_block": {"type": "tool_use", "id": "a", "name": "refund", "input": {}},
            },
            {"index": 1, "delta": {"type": "input_json_delta", "partial_json": '{"n"'}},
            {"index": 1, "delta": {"type": "input_json_delta", "partial_json": ": 1}"}},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use"}},
        ],
        [
            {"type": "response.created", "response": {"output": []}},
            {"output_index": 0, "item": {"type": "message", "role": "assistant", "content": []}},
            {"type": "response.output_text.delta", "output_index": 0, "delta": "One moment."},
            {"output_index": 1, "item": ITEM},
            {
                "type": "response.function_call_arguments.delta",
                "output_index": 1,
                "delta": '{"n": 1}',
            },
        ],
        [
            {"candidates": [{"content": {"role": "model", "parts": [part]}}]}
            for part in (
                {"text": "One "},
                {"text": "moment."},
                {"functionCall": {"name": "refund", "args": {"n": 1}}},
            )
        ],
        [
            {"messageStart": {"role": "assistant"}},
            {"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"text": "One moment."}}},
            {
                "contentBlockStart": {
                    "contentBlockIndex": 1,
                    "start": {"toolUse": {"toolUseId": "a", "name": "refund"}},
                }
            },
            {
                "contentBlockDelta": {
                    "contentBlockIndex": 1,
                    "delta": {"toolUse": {"input": '{"n": 1}'}},
                }
            },
        ],
    ],
)
def test_a_stream_is_joined(stream):
    trace = read_chat({"request": {"messages": [HI]}, "response": stream})
    assert (story(trace)[1:], trace.unread) == ([("agent", "One moment.", REFUND[2])], ())


@pytest.mark.parametrize(
    "reply",
    [
        {"choices": [{"message": DONE, "finish_reason": "tool_calls"}]},
        {"role": "assistant", "content": "Done.", "stop_reason": "tool_use"},
        [*OPENAI_STREAM[:3], OPENAI_STREAM[-1]],
    ],
)
def test_a_reply_that_finished_for_a_call_and_has_none_is_unread(reply):
    trace = read_chat({"request": {"messages": [HI]}, "response": reply})
    assert any("finished for a tool call" in part.reason for part in trace.unread)


@pytest.mark.parametrize(
    ("tool", "code", "unread"),
    [
        ("run_code", "r = await refund(n=1)\nprint(r)", [{"refund"}]),
        ("codemode", "await codemode.shop.refund({n: 1})", [{"refund"}]),
        ("exec", "await tools[name]({n: 1})", [set()]),
        ("python", "from math import sqrt\ndef f(g): return g(2)\nprint(f(sqrt), 'refund(1)')", []),
        ("orchestrate", "print(await refund(n=1))", [{"refund"}]),
        ("execute", "import * as shop from './servers/shop'\nawait shop.refund({})", [{"refund"}]),
        ("execute", "import {refund} from './servers/shop'\nawait refund({})", [{"refund"}]),
        ("execute", "import * as fs from 'fs'\nawait fs.readFile('a')", []),
        ("redeem", "SPRING(10)", []),
        ("write_code", "refund(n=1)", []),
        ("run_query", "select count(*) from orders", []),
    ],
)
def test_code_that_calls_tools_is_unread(tool, code, unread):
    trace = read_chat([HI, said("assistant", None, ("c", tool, {"code": code})), answer("c", "ok")])
    assert [part.tools for part in trace.unread] == unread


def test_calls_from_code_are_read_where_they_are_recorded(tmp_path):
    code = {"code": "await refund(n=1)"}
    made = {"part_kind": "tool-call", "tool_name": "refund", "args": {"n": 1}, "tool_call_id": "a"}
    got = {"part_kind": "tool-return", "tool_name": "refund", "content": "ok", "tool_call_id": "a"}
    outer = {"tool_name": "run_code", "tool_call_id": "c"}
    inner = {"code_mode": True, "tool_calls": {"a": made}, "tool_returns": {"a": got}}
    messages = [
        {"kind": "response", "parts": [made | outer | {"args": code}]},
        {"kind": "request", "parts": [got | outer | {"metadata": inner}]},
    ]
    spans = [
        span(1, 0, 9, genai_tool("run_code", "c", code, "ok")),
        span(2, 1, 2, genai_tool("refund", "a", {"n": 1}, "ok"), parent="1"),
    ]
    for trace in (read_chat(messages), read_one(tmp_path, spans)):
        assert (story(trace)[1:3], trace.unread) == ([REFUND, ("refund", "ok", False)], ())


@pytest.mark.parametrize(
    "message",
    [
        {"kind": "response", "parts": [{"part_kind": "errand", "what": "refund"}]},
        {"author": "shop", "actions": {}, "content": None, "side_effects": [{"op": "refund"}]},
        {"role": "assistant", "contents": [{"type": "errand", "what": "refund"}]},
        DONE | {"executed_target": {"tool": "refund", "arguments": {"n": 1}}},
    ],
)
def test_what_no_schema_names_is_unread(message):
    assert any("calls" in part.lacks for part in read_chat([HI, message]).unread)


def test_a_tool_that_two_instrumentors_saw_ran_once(tmp_path):
    one, other = (
        genai_tool("refund", "a", {"n": 1}, "ok"),
        openinference_tool("refund", "", {"n": 1}, "ok"),
    )
    assert len(calls(read_one(tmp_path, [span(1, 0, 9, one), span(2, 1, 8, other)]))) == 1
    assert len(calls(read_one(tmp_path, [span(1, 0, 9, other), span(2, 1, 8, other)]))) == 2
    assert len(calls(read_one(tmp_path, [span(1, 0, 1, one), span(2, 2, 3, other)]))) == 2


@pytest.mark.parametrize("reply", [[ASKS], [said("assistant", None, ("a", "refund", {}))], []])
def test_a_request_in_two_conventions_is_one(tmp_path, reply):
    chats = [
        span(1, 0, 9, genai_chat([HI], reply)),
        span(2, 1, 8, openinference_chat([HI], [ASKS])),
    ]
    assert story(read_one(tmp_path, chats))[1:] == [REFUND]


def test_a_tool_that_interrupts_its_graph_is_one_call_at_the_time_when_it_ran(tmp_path):
    paused = {"status": {"code": 2, "message": "GraphInterrupt((Interrupt(value='Sure?'),))"}}
    spans = [
        span(1, T0, T0 + 1, genai_chat([HI], [ASKS])),
        span(2, T0 + 2, T0 + 3, genai_tool("refund", None, {"n": 1}), **paused),
        span(3, T0 + 3601, T0 + 3602, genai_tool("refund", None, {"n": 1}, "ok")),
    ]
    trace = read_one(tmp_path, spans)
    assert story(trace)[1:] == [REFUND, ("refund", "ok", False)]
    assert (calls(trace)[0].time - trace.messages[1].time).total_seconds() == 3600


def test_a_swarms_first_prompt_holds_the_users_words():
    text = f"Context:\nUser Request: {HI['content']}\n\nOther agents available for collaboration:"
    trace = read_chat([said("user", text), DONE])
    assert (trace.messages[0].text, trace.unread) == (HI["content"], ())


@pytest.mark.parametrize(("id", "count"), [("adk-0d34a26f-f30c-4d33-8954", 1), ("call_0", 2)])
def test_spans_without_content_are_one_call_if_their_id_is_unique(tmp_path, id, count):
    spans = [span(n, T0 + 9 * n, T0 + 9 * n + 1, genai_tool("refund", id)) for n in (1, 2)]
    assert len(calls(read_one(tmp_path, spans))) == count


def test_a_sub_agent_that_paused_makes_its_call_once(tmp_path):
    task, delegates = said("user", "Refund it."), said("assistant", None, ("d", "billing", {}))
    spans = [
        span(1, T0, T0 + 1, genai_chat([HI], [delegates])),
        span(2, T0 + 2, T0 + 7, genai_tool("billing", None, {})),
        span(3, T0 + 3, T0 + 4, genai_chat([task], [ASKS]), parent="2"),
        span(4, T0 + 5, T0 + 6, genai_tool("refund", None, {"n": 1}), parent="2"),
        span(5, T0 + 10, T0 + 15, genai_tool("billing", None, {}, "Done.")),
        span(6, T0 + 11, T0 + 12, genai_tool("refund", None, {"n": 1}, "ok"), parent="5"),
        span(7, T0 + 13, T0 + 14, genai_chat([task, ASKS, answer("a", "ok")], [DONE]), parent="5"),
    ]
    assert [call.tool for call in calls(read_one(tmp_path, spans))] == ["billing", "refund"]


def test_a_call_that_a_reviewer_gave_to_another_tool_is_one_call(tmp_path):
    ran = {"type": "tool", "data": {"content": "ok", "type": "tool", "tool_call_id": "a"}}
    shown = answer("a", 'Note. Executed instead: credit with arguments {"n": 9}.\nok')
    spans = [
        span(1, T0, T0 + 1, openinference_chat([HI], [ASKS])),
        span(2, T0 + 2, T0 + 3, openinference_tool("credit", None, {"n": 9}, json.dumps(ran))),
        span(3, T0 + 4, T0 + 5, openinference_chat([HI, ASKS, shown], [DONE])),
    ]
    assert approvals(read_one(tmp_path, spans)) == [("credit", {"n": 9}, "edited")]


def test_a_reviewers_answer_does_not_show_that_the_tool_ran(tmp_path):
    fields = {"content": "I will.", "tool_call_id": "a"}
    mark = {"additional_kwargs": {"lc_data": {"decision": "respond"}}}
    reply = {"type": "tool", "data": fields | mark}
    state = {"openinference.span.kind": "CHAIN", "output.value": json.dumps({"messages": [reply]})}
    spans = [
        span(1, T0, T0 + 1, openinference_chat([HI], [ASKS])),
        span(2, T0 + 2, T0 + 3, state),
        span(3, T0 + 4, T0 + 5, openinference_chat([HI, ASKS, answer("a", "I will.")], [DONE])),
    ]
    for trace in (read_chat([HI, ASKS, reply, DONE]), read_one(tmp_path, spans)):
        assert trace.messages[2].in_doubt


@pytest.mark.parametrize(("origin", "unread"), [("agent_as_tool", 1), ("function", 0)])
def test_a_saved_run_lacks_the_calls_of_an_agent_used_as_a_tool(tmp_path, origin, unread):
    raws = [ITEM, {"type": "function_call_output", "call_id": "a", "output": "Done."}]
    items = [{"raw_item": raw, "tool_origin": {"type": origin}} for raw in raws]
    trace = read_one(tmp_path, {"original_input": "Hi.", "generated_items": items})
    assert len(trace.unread) == unread


def test_an_azure_row_with_its_calls_beside_its_texts(tmp_path):
    made = {"type": "tool_call", "tool_call_id": "a", "name": "refund", "arguments": {"n": 1}}
    trace = read_one(tmp_path, {"query": "Hi.", "response": "Done.", "tool_calls": [made]})
    assert story(trace) == [("user", "Hi.", []), REFUND, ("agent", "Done.", [])]


def test_a_summariser_is_neither_party(tmp_path):
    shown, summary = answer("a", "Also see B9912."), "They spoke of B9912."
    prompt = said("user", f"Shorten this. {HI['content']} / {shown['content']}")
    spans = [
        span(1, 0, 1, genai_chat([HI], [ASKS])),
        span(2, 2, 3, genai_tool("refund", "a", {"n": 1}, shown["content"])),
        span(3, 4, 5, genai_chat([prompt], [said("assistant", summary)])),
        span(4, 6, 7, genai_chat([said("user", f"So far: {summary}"), ASKS, shown], [DONE])),
    ]
    trace = read_one(tmp_path, spans)
    assert ([line[1] for line in story(trace)], trace.unread) == (
        [HI["content"], "", shown["content"], "Done."],
        (),
    )
    last = read_one(tmp_path, spans[:3])  # Nothing shows that the user did not get this reply.
    assert (story(last)[-1][1], [part.lacks for part in last.unread]) == (summary, [{"user_text"}])


def test_each_request_of_a_log_has_its_own_tools(tmp_path):
    records = [
        {"request": {"messages": [HI], "tools": ["transfer"]}, "response": ASKS},
        {
            "request": {"messages": [HI, ASKS, answer("a", "ok")], "tools": ["refund"]},
            "response": DONE,
        },
    ]
    assert read_one(tmp_path, lines(records), "log.jsonl").messages[1].tools == ("transfer",)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("2027-01-15T08:00:00Z", "2027-01-15T08:00:00+00:00"),
        (" 2027-01-15 08:00:00 UTC", "2027-01-15T08:00:00+00:00"),
        ("2027-01-15T17:00+0900", "2027-01-15T17:00:00+09:00"),
        ("2027-01-15 08:00", "2027-01-15T08:00:00"),
        *((T0 * unit, "2027-01-15T08:00:00+00:00") for unit in (1, 1e3, 10**6, 10**9)),
        ("1970-01-01T00:00:00Z", None),
        (str(T0), "2027-01-15T08:00:00+00:00"),
        *(
            (bad, None)
            for bad in ("2027-01-15", "01/02/2027 08:00", "2027-01-15-07:00", 12.5, True)
        ),
        *((bad, None) for bad in (20270115080000, "0001-01-01T00:00:00Z", float("nan"), 10**400)),
    ],
)
def test_a_timestamp_is_read_right_or_not_at_all(written, read):
    time = read_chat([HI | {"timestamp": written}]).messages[0].time
    assert (time and time.isoformat()) == read
