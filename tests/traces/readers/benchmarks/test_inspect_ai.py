import pytest
from reader_samples import as_inspect, read_one, story


@pytest.mark.parametrize(("value", "reward"), [("C", 1), ("P", 0.5), ("No", 0), (1, 1), ({}, None)])
def test_inspect_scores(tmp_path, value, reward):
    trace = read_one(tmp_path, as_inspect(epoch=3, scores={"match": {"value": value}}))
    assert (trace.task, trace.trial, trace.reward, trace.complete) == ("7", 2, reward, True)


def test_inspect_limits_and_failed_calls(tmp_path):
    call = {"id": "a", "function": "f", "arguments": {}, "parse_error": "Not JSON"}
    hosted = {"type": "tool_use", "id": "b", "name": "g", "arguments": "{}", "result": "1"}
    messages = [
        {"role": "assistant", "content": [hosted], "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": "", "error": {"message": "Bad"}},
    ]
    trace = read_one(tmp_path, as_inspect(messages=messages, limit={"type": "token"}))
    assert (trace.ending, trace.complete) == ("token_limit", False)
    assert story(trace) == [
        ("agent", "", [("g", {})]),
        ("g", "1", False),
        ("agent", "", [("f", "Not JSON")]),
        ("f", "Bad", True),
    ]


def ran(id, name, arguments, **fields):
    call = {"id": id, "function": name, "arguments": arguments}
    return {"event": "tool", **call, "result": "ok", **fields}


def test_calls_among_the_events_count_where_they_ran(tmp_path):
    events = [
        ran("c", "cancel", {"id": 8}, events=[ran("d", "wipe", {})]),
        {"event": "span_begin", "type": "scorers", "id": "s"},
        ran("e", "grade", {}, span_id="s"),
    ]
    trace = read_one(tmp_path, as_inspect(events=events))
    assert not trace.unread
    assert story(trace)[4:] == [
        ("agent", "", [("cancel", {"id": 8})]),
        ("agent", "", [("wipe", {})]),
        ("wipe", "ok", False),
        ("cancel", "done", False),
        ("agent", "Cancelled.", []),
    ]


def test_a_call_that_only_a_models_event_has_is_unread(tmp_path):
    asks = {"role": "assistant", "tool_calls": [{"id": "z", "function": "wipe", "arguments": {}}]}
    events = [{"event": "model", "output": {"choices": [{"message": asks}]}}]
    [part] = read_one(tmp_path, as_inspect(events=events)).unread
    assert part.tools == {"wipe"}
