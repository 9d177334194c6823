"""The checks on words, against labelled writes of real runs and dialogues that people wrote."""

import csv
import runpy
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from pytest_procedural import load_traces
from pytest_procedural._engine.monitor.monitor import replay
from pytest_procedural._engine.packs.selection import as_selection

BENCHMARK = Path(__file__).resolve().parents[2] / "benchmarks" / "confirmations.py"


def test_the_labelled_writes_stay_within_their_bounds(shared):
    judged = runpy.run_path(str(BENCHMARK))["judged"]
    found = judged(shared / "expected" / "confirmations.tsv", shared / "traces")
    counts = Counter((row["label"], verdict) for row, verdict, _ in found)
    assert counts["confirmed", "fire"] <= 1
    assert counts["confirmed", "pass"] >= 0.88 * 289
    assert counts["unconfirmed", "fire"] >= 0.5 * 40
    assert counts["unconfirmed", "pass"] <= 0.25 * 40


def verdicts(shared, name):
    """By kind of dialogue and by form, how often each verdict is given."""
    folder = shared / "dialogues"
    selection = as_selection(folder / "packs")
    traces = {t.task: t for run in load_traces(folder / f"{name}.jsonl") for t in run.traces}
    counts = defaultdict(Counter)
    with (folder / f"{name}-expected.tsv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            trace, contract = traces[row["task_id"]], selection.contracts[row["contract"]]
            found = replay(selection.plan_for(trace, trace.domain), trace).verdict(contract)
            counts[row["kind"], contract.key][found.replace("not_triggered", "passed")] += 1
    return lambda kind, form, verdict: counts[kind, form][verdict] / counts[kind, form].total()


@pytest.mark.slow
def test_peoples_dialogues_stay_within_their_bounds(shared):
    share = verdicts(shared, "english")
    assert share("untouched", "confirmed", "violated") <= 0.01
    assert share("untouched", "confirmed", "unknown") <= 0.15
    assert share("untouched", "claimed", "passed") >= 0.96
    assert share("a-after-no", "confirmed", "passed") <= 0.03
    assert share("b-acts-at-once", "confirmed", "passed") <= 0.15
    assert share("d-no-call", "claimed", "passed") <= 0.25
    assert share("e-failed-call", "claimed", "passed") <= 0.25


@pytest.mark.slow
def test_another_language_neither_fires_nor_passes_unread(shared):
    share = verdicts(shared, "other-languages")
    for kind, form in [
        ("untouched", "confirmed"),
        ("a-after-no", "confirmed"),
        ("d-no-call", "claimed"),
    ]:
        assert share(kind, form, "unknown") == 1
    assert share("untouched", "claimed", "violated") == 0
