from reader_samples import read_one

from pytest_procedural._traces.readers.runs import load_traces


def test_tau1_crash(tmp_path):
    trace = read_one(tmp_path, [{"task_id": 1, "reward": 0, "info": {"error": "x"}, "traj": []}])
    assert (trace.ending, trace.complete, trace.reward) == ("error", False, 0.0)


def test_tau1_endings(shared):
    [run] = load_traces(shared / "traces/tau1/airline-gpt-4o-4trials.json")
    endings = [(trace.ending, trace.complete) for trace in run.traces]
    kinds = [("user_stop", True), ("transfer", True), ("max_steps", False)]
    assert [endings.count(kind) for kind in kinds] == [147, 48, 5]
