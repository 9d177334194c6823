"""The forms in which stores export, and conversations that are spread over several files."""

import pytest
from framework_samples import as_langfuse, as_langsmith, as_log_records, as_span_events
from reader_samples import STORY, as_chat, as_spans, keys, lines, outcome, read_one, save, story

from pytest_procedural import check
from pytest_procedural._traces.readers.runs import load_traces

TRACE = "0af7651916cd43dd8448eb211c80319c"


def spans_of(trace, **attributes):
    return [s | {"trace_id": trace, "attributes": s["attributes"] | attributes} for s in as_spans()]


def snake_case(record):
    return {"".join(f"_{c.lower()}" if c.isupper() else c for c in k): v for k, v in record.items()}


def flat_runs():
    root = as_langsmith()
    children = [run | {"parent_run_id": "r"} for run in root.pop("child_runs")]
    return {"runs": [run | {"trace_id": "r"} for run in (*children, root)]}


@pytest.mark.parametrize(
    "export",
    [
        lambda: {"id": "t", "observations": as_langfuse()["observations"]},
        lambda: {"id": "session", "traces": [as_langfuse()]},
        lambda: {"data": as_langfuse()["observations"], "meta": {"page": 1}},
        lambda: [*map(snake_case, as_langfuse()["observations"])],
        flat_runs,
    ],
)
def test_another_form_of_an_export(tmp_path, export):
    trace = read_one(tmp_path, export())
    assert (story(trace), trace.unread) == (STORY, ())


def test_a_trace_without_steps_is_read_from_its_input_and_output(tmp_path):
    messages = as_chat()["messages"]
    only = as_langfuse()["observations"][0] | {"type": "SPAN", "input": {"messages": messages[:2]}}
    assert story(read_one(tmp_path, [only | {"output": {"messages": messages}}])) == STORY


@pytest.mark.parametrize(
    "mark",
    [{"level": "ERROR"}, {"output": {"content": "done", "tool_call_id": "c", "status": "error"}}],
)
def test_a_failure_stands_though_the_next_request_does_not_mark_it(tmp_path, mark):
    export = as_langfuse()
    export["observations"][1] |= mark
    assert story(read_one(tmp_path, export))[5] == ("cancel", "done", True)


def test_messages_in_a_record_of_an_unknown_kind_are_unread(tmp_path):
    export = as_langfuse()
    export["observations"][0] |= {"type": "COMPLETION"}
    assert "a kind that is not read" in read_one(tmp_path, export).unread[0].reason


def test_events_without_content_are_not_read_as_calls_without_arguments(tmp_path):
    spans = as_span_events()
    for event in (event for span in spans for event in span["events"]):
        event["attributes"] = {"tool_calls": [{"function": {"name": "cancel"}}]}
    assert "Switch on the capture" in outcome(save(tmp_path / "a.json", spans))[1][0]


def test_a_trace_in_several_files_is_one_conversation(tmp_path):
    for number, span in enumerate(spans_of(TRACE)):
        save(tmp_path / f"{9 - number}.json", span)
    save(tmp_path / "root.json", spans_of(TRACE)[0] | {"span_id": "root", "attributes": {}})
    save(tmp_path / "other.json", spans_of(TRACE[::-1]))
    [run] = load_traces(tmp_path)
    assert keys(run) == [("4", 0), ("other", 0)]
    assert [story(trace) for trace in run.traces] == [STORY, STORY]


def test_log_records_in_a_file_of_their_own_fill_their_spans(tmp_path):
    spans = [{**span, "events": [], "trace_id": TRACE} for span in as_span_events()]
    spans[0]["attributes"]["task_id"] = "7"
    save(tmp_path / "spans.json", spans)
    save(tmp_path / "logs.json", as_log_records(TRACE))
    [trace] = load_traces(tmp_path)[0].traces
    assert (trace.task, story(trace)) == ("7", STORY)


@pytest.mark.parametrize(("trials", "traces"), [((0, 0), 1), ((0, 1), 2)])
def test_a_session_in_two_files_is_one_conversation_unless_they_are_trials(
    tmp_path, trials, traces
):
    for name, trial in zip("ab", trials, strict=True):
        save(tmp_path / f"{name}.json", spans_of(name * 32, trial=trial, **{"session.id": "s"}))
    assert len(load_traces(tmp_path)[0].traces) == traces


def test_two_runs_whose_sessions_are_named_alike_stay_apart(tmp_path):
    for name in "ab":
        spans = [s for n in "12" for s in spans_of((name + n) * 16, **{"session.id": n})]
        save(tmp_path / f"{name}.json", spans)
    assert [run.name for run in load_traces(tmp_path)] == ["a", "b"]


def test_two_runs_with_seeded_ids_stay_apart(tmp_path):
    for name in "ab":
        save(tmp_path / f"{name}.json", spans_of(TRACE))
    assert keys(load_traces(tmp_path)[0]) == [("a", 0), ("b", 0)]


def test_large_files_are_joined_too(tmp_path, in_pieces):
    first, second = spans_of("a" * 32, task_id=1), spans_of("b" * 32, task_id=2)
    save(tmp_path / "1.jsonl", lines(first[:3] + second[:3]))
    save(tmp_path / "2.jsonl", lines(first[3:] + second[3:]))
    assert [run.traces for run in check(tmp_path, "protocol").runs] == [2]
