"""The packs on real conversations, held to bounds around the figures in docs/accuracy.md."""

import json
import re
from pathlib import Path

import pytest
import yaml
from msgspec.structs import replace

from benchmarks.accuracy import measure
from benchmarks.mutations import trials
from pytest_procedural import check, load_contracts, load_traces
from pytest_procedural._engine.packs.selection import as_selection
from pytest_procedural._traces.model import Message

CONTRACTS = load_contracts("retail", "airline")
LABELS = Path(__file__).with_name("rewarded_fires.yaml")


@pytest.fixture(scope="module")
def runs(shared):
    return {run.name: run for run in load_traces(shared / "traces/tau2")}


@pytest.fixture(scope="module")
def accuracy(runs):
    return measure(runs.values())


def rate(flags):
    return sum(map(bool, flags)) / len(flags)


def test_most_failed_traces_have_a_fire_and_few_successful_ones_do(accuracy):
    assert rate(accuracy.traces[False]) >= 0.6
    assert rate(accuracy.traces[True]) <= 0.2


def test_nine_refused_writes_in_ten_have_a_fire(accuracy):
    assert len(accuracy.refused) > 100
    assert rate([write.fires for write in accuracy.refused]) >= 0.9


def test_few_rewarded_writes_have_a_fire_and_each_has_been_read(accuracy):
    assert len(accuracy.rewarded) > 300
    assert rate([write.fires for write in accuracy.rewarded]) <= 0.06
    seen = [[f for f in write.fires if not f.unchecked] for write in accuracy.rewarded]
    assert rate(seen) <= 0.04
    rows = yaml.safe_load(LABELS.read_text(encoding="utf-8"))
    read = {(row["contract"], trace) for row in rows for trace in row["traces"]}
    for write in accuracy.rewarded:
        run, trace, *_ = write.where.split()
        for fire in write.fires:
            assert (fire.contract, f"{run} {trace}") in read, write.where


def test_few_rewarded_telecom_traces_have_a_troubleshooting_fire(accuracy):
    assert rate(accuracy.telecom[True]) <= 0.05 < rate(accuracy.telecom[False])


def test_the_matching_contract_fires_on_mutants(runs):
    # Every fifth trace keeps this quick. `python -m benchmarks.mutations` takes them all.
    done = [*trials(replace(run, traces=run.traces[::5]) for run in runs.values())]
    assert len({trial.contract for trial in done}) > 70
    assert rate([trial.caught for trial in done]) >= 0.98


def test_only_official_policies_are_pinned(shared, runs):
    official = [
        runs["retail-gpt-4.1"],
        runs["airline-gpt-4o"],
        *load_traces(shared / "traces/tau1"),
    ]
    edited = [runs["retail-gpt-4o-repeats/run1"], runs["airline-grok-3-4trials"]]
    for run in official + edited:
        (report,) = check(replace(run, traces=run.traces[:1]), CONTRACTS).runs
        assert report.policy_drift == ([report.domain] if run in edited else []), run.name


@pytest.mark.parametrize("name", ["retail-gpt-4.1", "airline-gpt-4o"])
def test_each_source_is_a_heading_of_the_policy(runs, name):
    trace = runs[name].traces[0]
    headings = {"Opening rules", *re.findall(r"^#+ (.+?) *$", trace.policy, re.MULTILINE)}
    (spec,) = [p.spec for p in as_selection(CONTRACTS).packs if p.name == trace.domain]
    assert {rule.source for rule in (*spec.contracts.values(), *spec.undecidable)} <= headings


def as_openai(item):
    if not isinstance(item, Message):
        return {"role": "tool", "tool_call_id": item.id, "content": item.text}
    calls = [
        {
            "id": c.id,
            "type": "function",
            "function": {"name": c.tool, "arguments": json.dumps(c.args)},
        }
        for c in item.calls
    ]
    role = "assistant" if item.by == "agent" else "user"
    return {"role": role, "content": item.text, "tool_calls": calls or None}


@pytest.mark.parametrize("name", ["retail-gpt-4.1", "airline-qwen2.5-7b"])
def test_a_bare_chat_log_gives_the_same_fires(runs, tmp_path, name):
    run = runs[name]
    logs = [{"task_id": t.task, "messages": [*map(as_openai, t.messages)]} for t in run.traces]
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, logs)))

    def fires(traces):
        (report,) = check(traces, CONTRACTS).runs
        # What is still owed at the end is unknown in a log that records no ending.
        found = [fire for fire in report.fires if not fire.at_end]
        return sorted((f.task, f.message, f.call or 0, f.contract, f.explanation) for f in found)

    assert fires(tmp_path) == fires(run) != []
