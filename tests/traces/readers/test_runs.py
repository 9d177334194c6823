import gc
import gzip
import json

import pytest
from reader_samples import MESSAGES, keys, outcome, results, save, simulation

from pytest_procedural._base.errors import InputError
from pytest_procedural._traces.model import Trace
from pytest_procedural._traces.readers.runs import load_traces, read_runs


def test_run_names(tmp_path):
    root = tmp_path / "runs"
    save(root / "retail-gpt-4.1.json", results())
    save(root / "old/b.JSON.GZ", gzip.compress(json.dumps(results()).encode()))
    save(root / "old/c/results.json", results())
    for name in ("one.json", "logs/x.1.json", "logs/y.jsonl"):
        save(root / name, MESSAGES)
    runs = {run.name: keys(run) for run in load_traces(root)}
    assert list(runs) == ["retail-gpt-4.1", "runs", "logs", "old/b", "old/c"]
    assert runs["logs"] == [("x.1", 0), ("y", 0)]
    direct = load_traces(root / "old/c/results.json", str(root / "logs/x.1.json"))
    assert [run.name for run in direct] == ["c", "x.1"]


def test_two_runs_with_one_name(tmp_path):
    paths = [save(tmp_path / folder / "run.json", results()) for folder in "ab"]
    runs, [error], _ = outcome(*paths)
    assert list(runs) == ["run"]
    assert "would be named `run`" in error
    assert "Rename one" in error
    assert [run.name for run in read_runs(paths, unique=False)] == ["run", "run"]


def test_a_file_reached_twice_is_read_once(tmp_path):
    path = save(tmp_path / "a/run.json", results())
    assert [run.name for run in load_traces(tmp_path, path, path.parent, tmp_path)] == ["a/run"]


def test_trials_are_made_unique_and_sorted(tmp_path):
    given = [("b", None), ("b", 0), ("b", 0), ("b", 2), (1, 5)]
    simulations = [simulation(task_id=t, trial=n, duration=i) for i, (t, n) in enumerate(given)]
    [run] = load_traces(save(tmp_path / "run.json", results(*simulations)))
    assert keys(run) == [("1", 5), ("b", 0), ("b", 1), ("b", 2), ("b", 3)]
    assert [trace.duration for trace in run.traces] == [4, 1, 0, 3, 2]


def test_nothing_to_read_is_an_error(tmp_path):
    with pytest.raises(InputError, match="gone: no such file or directory"):
        load_traces(tmp_path / "gone")
    with pytest.raises(InputError, match="no trace found"):
        load_traces(tmp_path)
    summary = save(tmp_path / "summary.json", {"passed": 3})
    for path in (tmp_path, summary):
        with pytest.raises(InputError, match="no trace found"):
            load_traces(path)


def test_only_the_wanted_run_is_parsed(tmp_path):
    save(tmp_path / "a.json", results())
    save(tmp_path / "broken.json", "{")
    save(tmp_path / "logs/x.json", MESSAGES)
    save(tmp_path / "logs/many.json", results())
    for name in ("a", "logs", "logs/many"):
        runs, errors, _ = outcome(tmp_path, only={name})
        assert (list(runs), errors) == ([name], [])


def test_progress_reaches_the_total(tmp_path):
    size = sum(save(tmp_path / f"{name}.json", results()).stat().st_size for name in "ab")
    ticks = []
    outcome(tmp_path, progress=lambda done, total: ticks.append((done, total)))
    assert ticks == [(size // 2, size), (size, size)]


def test_earlier_runs_are_let_go(tmp_path):
    def count(path, document):
        alive.append(sum(type(o) is Trace and o.task == "let go" for o in gc.get_objects()))

    alive = []
    for name in "ab":
        save(tmp_path / f"{name}.json", results(simulation(task_id="let go")))
    runs = read_runs([tmp_path], readers=[count])
    assert [next(runs).name, next(runs).name] == ["a", "b"]
    assert alive == [0, 0]
