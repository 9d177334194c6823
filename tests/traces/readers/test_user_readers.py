import json
import re
from pathlib import Path

import pytest
from reader_samples import MESSAGES, keys, outcome, results, save

from pytest_procedural._traces.readers.runs import load_traces


def test_a_users_reader_comes_first_and_sees_other_files(tmp_path):
    def reader(path, document):
        if path.suffix == ".csv" and document is None:
            rows = path.read_text().split()
            return ({"messages": [{"role": "user", "content": row}]} for row in rows)
        return [{"task_id": "mine", "messages": MESSAGES}] if "info" in document else None

    save(tmp_path / "a.csv", "x\ny")
    save(tmp_path / "b.json", results())
    save(tmp_path / "c.json", MESSAGES)
    found = {run.name: keys(run) for run in load_traces(tmp_path, readers=[reader])}
    assert found == {"a.csv": [("0", 0), ("1", 0)], tmp_path.name: [("c", 0), ("mine", 0)]}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda: 1 / 0, "the reader `mine` raised ZeroDivisionError"),
        (lambda: (1 / n for n in [0]), "the reader `mine` raised ZeroDivisionError"),
        (lambda: [{"turns": []}], "conversation 0 from the reader `mine`: no list of messages"),
    ],
)
def test_a_users_reader_that_fails(tmp_path, answer, cause):
    def mine(path, document):
        return answer()

    [error] = outcome(save(tmp_path / "a.json", {}), readers=[mine])[1]
    assert f"a.json: {cause}" in error


def test_the_examples_in_the_manual(tmp_path):
    manual = (Path(__file__).parents[3] / "docs/formats.md").read_text("utf-8")
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", manual, re.DOTALL))
    conftest = {}
    exec(blocks["python"], conftest)
    save(tmp_path / "a.jsonl", blocks["json"])
    save(tmp_path / "b.json", {"tickets": [{"number": 4, "thread": [["user", "Hi"]]}]})
    [run] = load_traces(tmp_path, readers=conftest["pytest_procedural_readers"]())
    found = [(trace.task, len(trace.messages), trace.complete) for trace in run.traces]
    assert found == [("4", 1, None), ("refund-1", 2, True)]


def for_a_list(path, document):
    return [{"task_id": line["case"], "messages": MESSAGES} for line in document]


def for_one_line(path, document):
    return [{"task_id": document["case"], "messages": MESSAGES}] if document.get("case") else None


def for_the_path(path, document):
    return None if document else for_one_line(path, json.loads(path.read_text()))


@pytest.mark.parametrize(
    ("name", "reader"),
    [
        ("a.jsonl", for_a_list),
        ("a.jsonl", for_one_line),
        ("a.trace", for_one_line),
        ("a.trace", for_the_path),
    ],
)
def test_a_reader_gets_the_form_that_it_was_written_for(tmp_path, name, reader):
    save(tmp_path / name, '{"case": "x"}\n')
    assert [keys(run) for run in load_traces(tmp_path, readers=[reader])] == [[("x", 0)]]


def test_a_reader_that_trips_over_one_form_may_decline_the_other(tmp_path):
    save(tmp_path / "a.jsonl", json.dumps({"messages": MESSAGES}))
    assert [keys(run) for run in load_traces(tmp_path, readers=[for_one_line])] == [[("a", 0)]]
    [error] = outcome(tmp_path, readers=[for_a_list])[1]
    assert "the reader `for_a_list` raised KeyError" in error
