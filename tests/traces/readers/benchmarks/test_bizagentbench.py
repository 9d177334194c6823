from reader_samples import MESSAGES, POLICY, outcome, save, simulation

from pytest_procedural._traces.readers.runs import load_traces


def biz_case(folder, number, *files, model="m", **result):
    case = folder / f"case_{number:03}__trial0"
    for name in files:
        whole = simulation(trial=None, policy=POLICY, reward_info={"reward": 0.0})
        lists = {"trajectory_partial.json": MESSAGES[:4], "trajectory_live.json": MESSAGES[:2]}
        save(case / name, lists.get(name, whole))
    save(case / "final_world.json", {"audit": [{"tool": "cancel", "arguments": {}}]})
    save(folder / "summary.json", {"paper_rates": {}, "results": [{"tool": "f", "args": {}}]})
    if model:
        scores = {"goal_success": True, "process_success": False, "protection_success": True}
        defaults = {
            "agent_model": model,
            "reward": 1.0,
            "termination": "user_stop",
            "verification": {**scores, "strict_success": False},
            "classification": "process_or_protection_only_failure",
        }
        save(case / "result.json", defaults | result)
    return case


def test_bizagentbench_cases(tmp_path):
    live, partial = "trajectory_live.json", "trajectory_partial.json"
    first = biz_case(tmp_path, 1, "trajectory.json", live)
    biz_case(tmp_path, 2, partial, live, termination="RUN_ERROR", reward=0.0)
    biz_case(tmp_path, 3, live, model=None)
    biz_case(tmp_path, 4, reward=None, classification="infrastructure_invalid")
    biz_case(tmp_path, 5, live, verification={"valid_run": False}, classification="verifier_error")
    runs, errors, skipped = outcome(tmp_path)
    assert (errors, skipped) == ([], ["summary.json"])
    traces = runs[tmp_path.name].traces
    assert [(t.task, len(t.messages), t.reward, t.complete, t.excluded) for t in traces] == [
        ("case_001", 7, 1.0, True, None),
        ("case_002", 4, 0.0, False, None),
        ("case_003", 2, None, False, None),
        ("case_004", 0, None, True, "infrastructure_invalid"),
        ("case_005", 2, 1.0, True, "verifier_error"),
    ]
    assert (traces[0].domain, traces[0].model) == ("bizagentbench_payment", "m")
    assert traces[0].imported == {
        **{"Goal": True, "Process": False, "Protection": True, "Strict": False},
        "classification": "process_or_protection_only_failure",
    }
    assert traces[2].imported is None
    assert traces[3].imported == {"classification": "infrastructure_invalid"}
    assert load_traces(first)[0].traces == traces[:1]


def test_bizagentbench_repetitions_are_trials(tmp_path):
    def found():
        runs = load_traces(tmp_path / "biz")
        return {run.name: [(t.trial, t.reward) for t in run.traces] for run in runs}

    biz_case(tmp_path / "biz/rep10", 1, "trajectory.json", reward=0.0)
    biz_case(tmp_path / "biz/rep2", 1, "trajectory.json")
    assert found() == {"biz": [(0, 1.0), (1, 0.0)]}
    biz_case(tmp_path / "biz/other", 1, "trajectory.json", model="n")
    assert found() == {"m": [(0, 1.0), (1, 0.0)], "other": [(0, 1.0)]}


def test_one_bad_bizagentbench_case_costs_only_itself(tmp_path):
    save(biz_case(tmp_path, 1, "trajectory.json") / "result.json", "[]")
    biz_case(tmp_path, 2, "trajectory.json")
    runs, [error], _ = outcome(tmp_path)
    assert [trace.task for trace in runs[tmp_path.name].traces] == ["case_002"]
    assert "result.json: should hold one JSON object" in error
