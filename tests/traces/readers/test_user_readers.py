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


@pytest.mark.parametrize(
    ("name", "text", "document"),
    [
        ("a.jsonl", '{"case": "x"}\n', [{"case": "x"}]),
        ("a.jsonl", '{"case": "x"}\n{"case": "y"}\n', [{"case": "x"}, {"case": "y"}]),
        ("a.json", '{"case": "x"}\n', {"case": "x"}),
        ("a.trace", '{"case": "x"}\n', {"case": "x"}),
        ("a.trace", "case x", None),
    ],
)
def test_a_reader_is_called_once_with_the_documented_form(tmp_path, name, text, document):
    seen = []

    def claims(path, document):
        return [{"task_id": "x", "messages": MESSAGES}]

    save(tmp_path / name, text)
    runs = load_traces(tmp_path, readers=[lambda path, given: seen.append(given), claims])
    assert ([keys(run) for run in runs], seen) == ([[("x", 0)]], [document])


def test_a_reader_that_trips_over_the_document_is_named(tmp_path):
    def for_a_list(path, document):
        return [{"task_id": line["case"], "messages": MESSAGES} for line in document]

    save(tmp_path / "a.jsonl", json.dumps({"messages": MESSAGES}))
    [error] = outcome(tmp_path, readers=[for_a_list])[1]
    assert "the reader `for_a_list` raised KeyError" in error
