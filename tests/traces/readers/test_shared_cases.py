"""Every shared case and framework sample has its right result, or says what it could not read."""

import csv
from pathlib import Path

from reader_samples import outcome, story

import pytest_procedural
from pytest_procedural._traces.model import Message, Pairing

#: The tables accept `unknown` for these, whose files lack something. This is in the reason.
UNKNOWN = {
    "trimmed-history-orphan-result": "the history is trimmed",
    "spans-attribute-limit-js": "attribute limit",
    "spans-attribute-limit-python": "attribute limit",
    "google-adk-2.17.1.otel.jsonl": "does not record",
    "text-call-atif": "call",
    "smolagents-1.26.0.messages.json": "answers a call that the trace lacks",
}
#: The table counts only the call in this file's request. Its reply makes a second one.
CORRECTED = {"vercel-messages": "fires=2"}
NOT_OF_THE_READERS = ("cjk-", "gate-", "refused-gemini-cli")


def pytest_generate_tests(metafunc):
    folders = {"case": "cases", "report": "more-cases", "sample": "frameworks"}
    name, folder = next(entry for entry in folders.items() if entry[0] in metafunc.fixturenames)
    table = Path(__file__).resolve().parents[4] / "shared" / folder / "expected.tsv"
    text = table.read_text(encoding="utf-8") if table.exists() else "none\nnone"
    rows = list(csv.reader(text.splitlines(), delimiter="\t"))[1:]
    rows = [row for row in rows if not row[0].startswith(NOT_OF_THE_READERS)]
    metafunc.parametrize(name, rows, ids=lambda row: row[0])


def judged(name, path, pack):
    """The runs, or None where the input is one that must be unknown, and is."""
    assert not outcome(path)[1]
    runs = pytest_procedural.check(path, **({"contracts": [pack]} if pack.exists() else {})).runs
    if name not in UNKNOWN:
        return runs
    for result in (result for run in runs for result in run.results):
        assert not result.violated
        assert result.unknown
        assert any(UNKNOWN[name] in reason for reason in result.reasons.values())
    return None


def test_a_case(shared, case):
    name, file, right, *_ = case
    right = CORRECTED.get(name, right)
    folder = shared / "cases" / name
    if (runs := judged(name, folder / file, folder / "pack.yaml")) is None:
        return
    fires = sum(len(run.fires) for run in runs)
    assert not [result.reasons for run in runs for result in run.results if result.unknown]
    if right.startswith("fires="):
        assert fires == int(right.removeprefix("fires="))
    elif right not in ("unknown=0", "loads"):
        assert right in ("not green", "fires>0")
        assert fires


def test_a_reported_case(shared, report):
    name, file, right, *_ = report
    folder = shared / "more-cases" / name
    [run] = judged(name, folder / file, folder / "pack.yaml")
    unknown = [result.reasons for result in run.results if result.unknown]
    if right == "not green":
        assert run.fires or unknown
    else:
        assert (f"fires={len(run.fires)}", unknown) == (right.partition(";")[0], [])


def failures(trace):
    pairing = Pairing()
    for item in trace.messages:
        if isinstance(item, Message):
            if item.calls:
                pairing.asked([(call.id, call) for call in item.calls])
        elif (call := pairing.answered(item.id)) and item.failed:
            yield f"{call.tool}({call.args['order_id']})"


def test_a_framework_sample(shared, sample):
    name, made, failed, fires, _ = sample
    path = shared / "frameworks" / name
    if (runs := judged(name, path, path.with_name("pack.yaml"))) is None:
        return
    [trace] = next(iter(outcome(path)[0].values())).traces
    batches = [line[2] for line in story(trace) if line[0] == "agent" and line[2]]
    named = ["+".join(f"{tool}({args['order_id']})" for tool, args in batch) for batch in batches]
    assert " ".join(named) == made
    assert " ".join(failures(trace)) == ("" if failed == "none" else failed)
    assert not trace.unread
    assert "; ".join(fire.explanation.rpartition(". ")[2] for fire in runs[0].fires) == fires
