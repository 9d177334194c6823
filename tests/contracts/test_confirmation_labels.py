"""The checks on words, against labelled writes of real runs and dialogues that people wrote."""

import runpy
from collections import Counter
from pathlib import Path

import pytest

from benchmarks.dialogues import counted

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
    counts = counted(shared / "dialogues", name)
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
