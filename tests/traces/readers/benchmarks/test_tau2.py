import json

import pytest
from reader_samples import (
    MESSAGES,
    POLICY,
    STORY,
    answer,
    outcome,
    read_one,
    results,
    said,
    save,
    simulation,
    story,
)

from pytest_procedural._traces.model import BlockedDraft
from pytest_procedural._traces.readers.benchmarks import tau2
from pytest_procedural._traces.readers.contents import Contents
from pytest_procedural._traces.readers.runs import load_traces


@pytest.fixture(params=["quick", "general"])
def read_tau2(request, tmp_path):
    def read(document):
        data = json.dumps(document).encode("utf-8" if request.param == "quick" else "utf-16")
        assert bool(tau2.read_quickly(data)) == (request.param == "quick")
        [run] = load_traces(save(tmp_path / "run.json", data))
        return run

    return read


def test_tau2_header(read_tau2):
    run = read_tau2(results(simulation(policy=POLICY), simulation(trial=1, policy=POLICY)))
    first, second = run.traces
    assert (run.trials, first.domain, first.model, first.ticket) == (2, "shop", "m", None)
    assert (first.reward, first.cost, first.duration, first.solo) == (1.0, 0.25, 3.0, False)
    assert first.policy is second.policy
    assert "sk-9" not in repr(run)


def test_tau2_solo_mode_has_the_ticket(read_tau2):
    [trace] = read_tau2(results(agent="llm_agent_solo")).traces
    assert (trace.solo, trace.ticket) == (True, "Cancel order 7.")


@pytest.mark.parametrize(
    ("ending", "complete", "excluded"),
    [
        ("agent_stop", True, None),
        ("max_steps", False, None),
        ("judge_stop", False, None),
        ("agent_error", False, None),
        ("infrastructure_error", False, "infrastructure_error"),
        (None, None, None),
    ],
)
def test_tau2_endings(read_tau2, ending, complete, excluded):
    cut = simulation(MESSAGES[:2], termination_reason=ending, reward_info=None, skipped=True)
    [trace] = read_tau2(results(cut)).traces
    assert (trace.ending, trace.complete, trace.excluded) == (ending, complete, excluded)
    assert (trace.reward, story(trace)) == (None, STORY[:2])


def test_tau2_user_calls_and_odd_ids(tmp_path):
    messages = [said("user", None, ("", "f", {}), ("", "g", {})), answer("", "1"), answer("x", "2")]
    trace = read_one(tmp_path, results(simulation(messages)))
    assert story(trace) == [("user", "", [("f", {}), ("g", {})]), ("f", "1", 0), ("g", "2", 0)]


def test_tau2_guard_notes(read_tau2, tmp_path):
    note = {"version": 1, "blocked": [{"message": 0, "contracts": ["c"], "feedback": "No."}]}
    messages = [MESSAGES[0], said("assistant", "Hi", raw_data={"id": 1, "procedural": note})]
    assert read_tau2(results(simulation(messages))).traces[0].blocked == (
        BlockedDraft(1, ("c",), "No."),
    )
    note["version"] = 2
    [error] = outcome(save(tmp_path / "new.json", results(simulation(messages))))[1]
    assert "format 2 is newer" in error


def test_tau2_batched_results_are_flattened(tmp_path):
    batched = [*MESSAGES[:2], {"role": "tool", "tool_messages": MESSAGES[2:4]}, *MESSAGES[4:]]
    assert story(read_one(tmp_path, results(simulation(batched)))) == STORY


def test_tau2_solo_mode_is_told_without_a_header(tmp_path):
    assert read_one(tmp_path, simulation(MESSAGES[4:])).solo
    assert not read_one(tmp_path, simulation([said("assistant", "Hi!")])).solo


def test_tau2_folder_form(tmp_path):
    header = results() | {"simulation_index": [{"id": id} for id in "abc"]}
    del header["simulations"]
    path = save(tmp_path / "voice/results.json", header)
    save(tmp_path / "voice/simulations/a.json", simulation())
    save(tmp_path / "voice/simulations/b.json", "{")
    for given in (tmp_path, path.parent, path):
        runs, (broken, missing), skipped = outcome(given)
        assert ([(t.domain, story(t)) for t in runs.pop("voice").traces]) == [("shop", STORY)]
        assert (runs, skipped) == ({}, [])
        assert "b.json:1:2" in broken
        assert "1 simulation with no file, such as simulations/c.json" in missing


def test_tau2_file_prefers_its_own_simulations(tmp_path):
    (tmp_path / "simulations").mkdir()
    assert story(read_one(tmp_path, results(), "results.json")) == STORY


def test_loose_types_in_a_tau2_file_change_nothing(tmp_path):
    messy = simulation(task_id=7, trial="0", reward_info={"reward": "1"})
    for message in messy["messages"]:
        message["content"] = [{"type": "text", "text": message["content"]}]
        if message["content"][0]["text"] is None:
            message["content"] = []
        for call in message.get("tool_calls") or ():
            call["arguments"] = json.dumps(call["arguments"])
    assert read_one(tmp_path, results(messy)) == read_one(tmp_path, results())


def test_a_bad_simulation_costs_only_itself(tmp_path):
    document = results(simulation(), simulation([{"role": "robot"}]))
    runs, [error], _ = outcome(save(tmp_path / "run.json", document))
    assert "run.json: simulation 1: message 0: unknown role `robot`" in error
    assert len(runs["run"].traces) == 1


def test_the_quick_and_the_general_tau2_readers_agree(shared):
    for path in sorted((shared / "traces/tau2").rglob("*.json")):
        raw = json.loads(path.read_bytes())
        header = tau2.read_header(raw)
        general = [tau2.read(simulation, header) for simulation in raw["simulations"]]
        expected = Contents(traces=general, is_run=True, trials=header.trials)
        assert tau2.read_quickly(path.read_bytes()) == expected, path.name


def test_the_tools_definitions_allow_no_other_argument(read_tau2):
    document, schema = results(simulation()), {"properties": {"id": {"type": "string"}}}
    assert read_tau2(document).traces[0].tools is None
    document["info"]["environment_info"]["tool_defs"] = {"get": {"name": "get", "params": schema}}
    assert read_tau2(document).traces[0].tools == {"get": {**schema, "additionalProperties": False}}
