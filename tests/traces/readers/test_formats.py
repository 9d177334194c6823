"""The format of a log must not change a verdict.

The calls expected of published traces come from the raw files, never from a reader.
"""

import json

import pytest
from reader_samples import (
    FORMATS,
    MESSAGES,
    POLICY,
    STORY,
    as_anthropic,
    as_chat,
    as_responses,
    calls,
    keys,
    lines,
    outcome,
    read_one,
    save,
    story,
)

import pytest_procedural
from pytest_procedural._traces.readers.runs import load_traces

RUNS = [
    "retail-gpt-4.1",
    "retail-toolorchestra",
    *(f"retail-gpt-4o-repeats/run{n}" for n in (1, 2, 3)),
    "airline-claude-sonnet-4.5",
    "airline-gpt-4o",
    "airline-grok-3-4trials",
    "airline-grok-4-fast-uneven-trials",
    "airline-qwen2.5-7b",
]


def fires(path, pack):
    """Without message numbers, which are each format's own."""
    [run] = pytest_procedural.check(path, contracts=[pack]).runs
    return sorted(repr((f.task, f.trial, f.contract, f.tool, f.call, f.refused)) for f in run.fires)


@pytest.mark.parametrize("name", RUNS)
def test_rewritten_tau2_runs_fire_alike(shared, tmp_path, name):
    path, pack = shared / f"traces/tau2/{name}.json", name.partition("-")[0]
    raw = json.loads(path.read_bytes())
    policy = raw["info"]["environment_info"]["policy"]
    expected = fires(path, pack)
    assert expected
    for rewrite in (as_chat, as_responses, as_anthropic):
        records = [
            rewrite(simulation["messages"], policy)
            | {key: simulation[key] for key in ("task_id", "trial", "termination_reason")}
            for simulation in raw["simulations"]
        ]
        assert fires(save(tmp_path / "log.jsonl", lines(records)), pack) == expected, rewrite


CRM = "customer_relationship_manager_"


CALLS = {
    "anthropic/braintrust-anonymised-span.json": [["anon_9"] * 6 + ["anon_55"] * 2],
    "anthropic/lingua-weather-request.json": [["get_weather"]],
    "atif/openhands-hello-world.json": [["str_replace_editor", "finish"]],
    "inspect/browser-gpt-4o-mini.json": [["web_browser_go"] + ["web_browser_click"] * 3],
    "langchain/braintrust-tool-loop-span.json": [["get_track", "get_track_credits"]],
    "openai-chat/lingua-glm-text-and-call-request.json": [["get_weather"]],
    "openai-chat/lingua-weather-request.json": [["get_weather"]],
    "openai-responses/lingua-weather-request.json": [["get_weather"]],
    "openai-responses/nemo-gym-workplace-assistant.jsonl": [
        ["analytics_create_plot"],
        [f"{CRM}search_customers"],
        [f"{CRM}search_customers", f"{CRM}delete_customer"],
        ["company_directory_find_email_address", f"{CRM}add_customer"],
        ["email_search_emails", "email_delete_email"],
    ],
    "openinference/openai-agents-flat-spans.json": [
        ["ask_math_specialist", "multiply_numbers", "divide_numbers", "divide_numbers"]
    ],
    "openinference/smolagents-deep-research.otlp.json": [["web_search", "final_answer"]],
    "otel-genai/adk-tempo-batches.json": [["helm_list_releases"]],
    "otel-genai/any-agent-langchain-sdk-spans.json": [["get_current_time", "write_file"]],
    "otel-genai/any-agent-openai.otlp.json": [["get_current_time", "write_file"]],
    "otel-genai/pydantic-ai-flat-spans.json": [["get_weather"]],
}


#: Simulations, calls, domain and model.
ODD = {
    "bare-list.json": (50, 371, None, None),
    "mock-domain.json": (10, 15, "mock", "openai/gpt-4.1-mini"),
    "no-info-one-crashed.json": (50, 428, "airline", "claude-opus-4-6"),
    "renamed-domain.json": (16, 104, "airline_tighter_policy", "xai/grok-3"),
    "telecom-1.0.json": (1, 9, "telecom", "openai/gpt-4.1-mini"),
    "voice-bare-simulation.json": (1, 5, None, None),
}


def test_every_file_loads_with_as_many_traces_as_its_source_lists(shared):
    rows = [line.split("\t") for line in (shared / "traces/SOURCES.tsv").read_text().splitlines()]
    runs, errors, skipped = outcome(shared / "traces")
    assert (errors, skipped) == ([], ["SOURCES.tsv"])
    traces = [trace for run in runs.values() for trace in run.traces]
    assert len(traces) == sum(int(row[4]) for row in rows[1:])
    assert {"tau2/retail-gpt-4.1", "tau2/retail-gpt-4o-repeats/run2"} <= runs.keys()
    assert not [line for trace in traces for line in story(trace) if line[0] is None]


def test_every_sample_has_its_calls_pinned(shared):
    other, odd = shared / "traces/other", shared / "traces/tau2-odd"
    assert {path.relative_to(other).as_posix() for path in other.glob("*/*")} == CALLS.keys()
    assert {path.name for path in odd.iterdir()} == ODD.keys()


@pytest.mark.parametrize("name", CALLS)
def test_calls_of_other_formats(shared, name):
    [run] = load_traces(shared / "traces/other" / name)
    assert [[call.tool for call in calls(trace)] for trace in run.traces] == CALLS[name]
    assert all(isinstance(call.args, dict) for trace in run.traces for call in calls(trace))


@pytest.mark.parametrize("name", ODD)
def test_calls_of_odd_tau2_files(shared, name):
    path = shared / "traces/tau2-odd" / name
    raw = json.loads(path.read_bytes())
    expected = {
        (simulation["task_id"], simulation["trial"]): [
            (call["name"], call["arguments"])
            for message in simulation["messages"] or ()
            for call in message.get("tool_calls") or ()
        ]
        for simulation in (raw if isinstance(raw, list) else raw.get("simulations", [raw]))
    }
    [run] = load_traces(path)
    found = {(t.task, t.trial): [(c.tool, c.args) for c in calls(t)] for t in run.traces}
    assert found == expected
    first = run.traces[0]
    assert (len(found), sum(map(len, found.values())), first.domain, first.model) == ODD[name]


def test_conversations_without_a_task_are_numbered(tmp_path):
    [run] = load_traces(save(tmp_path / "log.jsonl", lines([MESSAGES, {"messages": MESSAGES}])))
    assert keys(run) == [("0", 0), ("1", 0)]


def test_a_wrapper_lends_its_fields(tmp_path):
    wrapper = {"model": "m", "conversations": [{"messages": MESSAGES}] * 2}
    [run] = load_traces(save(tmp_path / "log.json", wrapper))
    assert [trace.model for trace in run.traces] == ["m", "m"]


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_tells_the_same_story(tmp_path, name):
    trace = read_one(tmp_path, FORMATS[name]())
    assert story(trace) == STORY
    assert trace.policy == POLICY
    assert trace.gaps == (set() if name == "tau2" else {"user_calls"})
