import json

import pytest
from guard_samples import calls, result
from kit import chat, one, verdict
from langchain_core.load import dumpd
from langchain_core.messages import ToolMessage, message_to_dict

from pytest_procedural import Guard
from pytest_procedural._traces.answers.envelopes import read_answer

ORDER = {"id": "A", "status": "shipped"}
BLOCKS = [{"type": "text", "text": json.dumps(ORDER)}]
MESSAGE = ToolMessage(json.dumps(ORDER), tool_call_id="c")
ENVELOPES = {
    "blocks": BLOCKS,
    "mcp": {"content": BLOCKS, "isError": False},
    "mcp without a flag": {"content": BLOCKS},
    "mcp structured": {"content": [{"type": "text", "text": "Found."}], "structuredContent": ORDER},
    "mcp wrapped": {"content": [], "structured_content": {"result": ORDER}, "is_error": False},
    "mcp wrapped text": {"content": BLOCKS, "structuredContent": {"result": json.dumps(ORDER)}},
    "encoded twice": json.dumps(json.dumps(ORDER)),
    "fenced": f"```json\n{json.dumps(ORDER)}\n```",
    "json-rpc": {"jsonrpc": "2.0", "id": 1, "result": {"content": BLOCKS}},
    "gemini": {"name": "get", "response": {"result": ORDER}},
    "gemini's response alone": {"result": ORDER},
    "bedrock": {"toolUseId": "c", "status": "success", "content": [{"json": ORDER}]},
    "vercel": {"type": "json", "value": ORDER},
    "langchain": MESSAGE.model_dump(),
    "langchain dumpd": dumpd(MESSAGE),
    "langchain to_dict": message_to_dict(MESSAGE),
}


def at_result(require, answer):
    contracts = one({"when": {"result": "get"}, "require": require})
    return verdict(contracts, chat(calls("get"), result(answer)))


@pytest.mark.parametrize("name", ENVELOPES)
def test_result_is_the_tools_own_answer(name):
    assert at_result('result.status == "shipped"', ENVELOPES[name]) == "passed"
    assert at_result('result.status == "pending"', ENVELOPES[name]) == "violated"


@pytest.mark.parametrize(
    "own",
    [
        {"content": "The page.", "status": "draft"},
        {"type": "invoice", "value": 5},
        {"response": {"a": 1}},
        [{"text": "first"}, {"text": "second"}],
    ],
    ids=json.dumps,
)
def test_a_tools_own_record_is_not_taken_for_an_envelope(own):
    assert read_answer(json.dumps(own)).value == own


def test_a_pack_may_still_reach_for_the_envelope():
    assert at_result('"shipped" in result.content[0].text', ENVELOPES["mcp"]) == "passed"
    assert at_result("not result.isError", ENVELOPES["mcp"]) == "passed"
    assert at_result("result.neither == 1", ENVELOPES["mcp"]) == "unknown"


@pytest.mark.parametrize("returned", [MESSAGE, ENVELOPES["mcp"]])
def test_a_wrapped_tool_may_return_an_envelope(returned):
    guard = Guard(
        one(
            {"when": {"call": "cancel"}, "require": 'status == "pending"', "explain": "{status}"},
            facts={"status": {"from": "get", "value": "result.status"}},
        )
    )
    assert guard.wrap({"get": lambda: returned})["get"]() is returned
    (fire,) = guard.review(calls("cancel")).fires
    assert fire.explanation == "A rule. shipped"
