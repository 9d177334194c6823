import pydantic
import pytest
from reader_samples import MESSAGES, answer, as_chat, as_responses, calls, read_chat, said, story

from pytest_procedural._base.errors import InputError
from pytest_procedural._traces.model import Call, Message, Result
from pytest_procedural._traces.readers.chat.messages import read_message, read_turn

USER = {"role": "user", "content": "Hi"}


def agent(*calls, text=""):
    return Message(3, "agent", text, tuple(Call(*call) for call in calls))


def parts(*content, role="assistant"):
    return {"role": role, "content": list(content)}


@pytest.mark.parametrize(
    ("message", "items"),
    [
        ({"role": "developer", "content": "Be kind."}, []),
        ({"type": "reasoning", "summary": []}, []),
        ({"role": " Assistant", "content": "Hi"}, [agent(text="Hi")]),
        (("human", "Hi"), [Message(3, "user", "Hi")]),
        ({"role": "assistant", "content": None, "refusal": "No."}, [agent(text="No.")]),
        (parts("a", {"type": "image_url"}, {"type": "text", "text": "b"}), [agent(text="a\nb")]),
        (
            {"role": "tool", "tool_messages": [answer("a", "1"), answer("b", "2", True)]},
            [Result(3, "1", "a"), Result(3, "2", "b", True)],
        ),
        (
            {"role": "assistant", "function_call": {"name": "f", "arguments": ""}},
            [agent(("f", {}))],
        ),
        ({"role": "function", "name": "f", "content": {"é": 1}}, [Result(3, '{"é": 1}')]),
        (
            {"role": "tool", "content": [{"type": "file", "name": "a"}]},
            [Result(3, '[{"type": "file", "name": "a"}]')],
        ),
        (
            {"role": "assistant", "tool_calls": [{"id": 1, "custom": {"name": "f", "input": "x"}}]},
            [agent(("f", {"input": "x"}, "1"))],
        ),
        (
            {"type": "custom_tool_call", "call_id": "a", "name": "f", "input": "x"},
            [agent(("f", {"input": "x"}, "a"))],
        ),
        (
            {"type": "mcp_call", "id": "a", "name": "f", "arguments": "{}", "error": "Down"},
            [agent(("f", {}, "a")), Result(3, "Down", "a", True)],
        ),
        (
            parts({"type": "web_search_call", "id": "a", "action": {"query": "q"}}),
            [agent(("web_search", {"query": "q"}, "a"))],
        ),
        (
            {"type": "web_search_call", "id": "a", "action": {"query": "q"}},
            [agent(("web_search", {"query": "q"}, "a")), Result(3, "", "a")],
        ),
        (
            parts(
                {"type": "server_tool_use", "id": "a", "name": "f", "input": {}},
                {"type": "web_search_tool_result", "tool_use_id": "a", "content": "1"},
                {"type": "text", "text": "Found."},
            ),
            [agent(("f", {}, "a")), Result(3, "1", "a"), agent(text="Found.")],
        ),
        (
            parts({"type": "tool_result", "tool_use_id": "a"}, "Also this.", role="user"),
            [Result(3, "", "a"), Message(3, "user", "Also this.")],
        ),
        (
            {
                "type": "ai",
                "content": [{"type": "tool_use", "id": "a", "name": "f", "input": {}}],
                "tool_calls": [{"id": "a", "name": "f", "args": {}}],
                "invalid_tool_calls": [{"id": "b", "name": "g", "args": "{oops"}],
            },
            [agent(("f", {}, "a"), ("g", "{oops", "b"))],
        ),
        (
            {"type": "tool", "id": "x", "tool_call_id": "a", "content": "No", "status": "error"},
            [Result(3, "No", "a", True)],
        ),
        (
            {"role": "model", "parts": [{"text": "Hm", "thought": True}, {"text": "Hi"}]},
            [agent(text="Hi")],
        ),
    ],
)
def test_one_message(message, items):
    assert read_message(message, 3) == items


def test_an_sdk_object_is_read_like_its_dict():
    class Reply(pydantic.BaseModel):
        role: str = "assistant"
        content: str | None = None
        tool_calls: list[dict] | None = None

    assert read_message(Reply(**MESSAGES[1]), 1) == read_message(MESSAGES[1], 1)
    assert story(read_chat([USER, Reply(content="Hello")]))[1] == ("agent", "Hello", [])


@pytest.mark.parametrize("text", ['{"id": 7', "[7]", "7", "{'id': 7}", '{"a":' * 200 + "1}" * 200])
def test_arguments_that_are_no_json_object_stay_text(text):
    assert read_message(said("assistant", None, ("a", "f", text)), 3) == [agent(("f", text, "a"))]


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("Hi", "should be an object"),
        ({"content": "Hi"}, "has no `role`"),
        ({"role": "asistant"}, "Did you mean `assistant`?"),
        ({"role": "assistant", "tool_calls": {"name": "f"}}, "should be a list"),
        ({"role": "assistant", "tool_calls": [{"id": "a"}]}, "name should be text"),
        ({"role": "assistant", "content": "", "toolCalls": [{}]}, "no reader knows `toolCalls`"),
        ({"role": "user", "text": "Hi"}, "no reader knows `text`"),
        (parts({"type": "tool_run", "toolName": "f"}), 'content part "tool_run"'),
        (parts({"toolRun": {"name": "f"}}), 'content part "toolRun"'),
    ],
)
def test_what_is_not_understood_is_an_error_and_is_never_dropped(message, cause):
    with pytest.raises(InputError, match="message 3") as caught:
        read_message(message, 3)
    assert cause in str(caught.value)


def test_indexes_are_those_of_the_source():
    assert [item.index for item in read_chat(as_chat()).messages] == [1, 2, 3, 4, 5, 6, 7]
    assert [item.index for item in read_chat(as_responses()).messages] == [0, 2, 5, 6, 8, 9, 11]


def test_a_result_whose_id_matches_nothing_pairs_by_position():
    trace = read_chat([said("assistant", None, ("a", "f", {})), answer("zzz", "1")])
    assert story(trace)[1] == ("f", "1", False)


def test_identical_calls_both_count():
    twice = said("assistant", None, ("a", "f", {}), ("a", "f", {}))
    assert len(calls(read_chat([twice, answer("a", "1"), answer("a", "2"), twice]))) == 4


@pytest.mark.parametrize("rewrite", [as_chat, as_responses])
def test_parallel_and_sequential_calls_differ(rewrite):
    a, b = ("a", "f", {}), ("b", "g", {})
    parallel = [said("assistant", None, a, b), answer("a", ""), answer("b", "")]
    serial = [said("assistant", None, a), answer("a", ""), said("assistant", None, b)]
    assert len(read_chat(rewrite(parallel)).messages[0].calls) == 2
    assert len(read_chat(rewrite(serial)).messages[0].calls) == 1


def test_the_entries_of_one_turn_become_one_message():
    asks = {"type": "function_call", "call_id": "a", "name": "f", "arguments": "{}"}
    turn = [said("assistant", "One"), {"type": "reasoning"}, asks, said("assistant", "Two")]
    merged = agent(("f", {}, "a"), text="One\nTwo")
    assert read_turn([*turn, USER], 3) == [merged, Message(7, "user", "Hi")]
    assert read_turn(USER, 3) == [Message(3, "user", "Hi")]
