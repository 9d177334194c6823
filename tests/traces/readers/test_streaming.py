import gzip
import json
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import pytest
from framework_samples import FRAMEWORKS, STORES
from hypothesis import given, settings
from hypothesis import strategies as st
from reader_samples import FORMATS, MESSAGES, as_chat, lines, outcome, said, save, simulation

from pytest_procedural._base import workers
from pytest_procedural._traces.model import Call, Message, Trace
from pytest_procedural._traces.readers import decoding, streaming, unpacking
from pytest_procedural._traces.readers.stubs import TraceStub, fingerprint, full_trace

SAMPLES = FORMATS | FRAMEWORKS | STORES


def both_ways(path, job_size=1):
    """Checks that streaming changes nothing, and says whether the file was streamed."""
    expected, errors, skipped = outcome(path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streaming, "LARGE", 0)
        patch.setattr(workers, "JOB_SIZE", job_size)
        runs, found_errors, found_skipped = outcome(path)
    stubs = [trace for run in runs.values() for trace in run.traces]
    for run in runs.values():
        run.traces = [*map(full_trace, run.traces)]
    assert (runs, sorted(found_errors), found_skipped) == (expected, sorted(errors), skipped)
    assert [*map(fingerprint, stubs)] == [
        fingerprint(trace) for run in expected.values() for trace in run.traces
    ]
    return any(isinstance(trace, TraceStub) for trace in stubs)


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("job_size", [1, 10**6])
def test_no_format_reads_otherwise_when_it_is_large(tmp_path, name, job_size):
    sample = SAMPLES[name]()
    both_ways(save(tmp_path / "twice.jsonl", lines([sample, sample])), job_size)
    if isinstance(sample, list):
        both_ways(save(tmp_path / "spread.jsonl", lines(sample)), job_size)


GOOD = lines([simulation(task_id=1), as_chat(), simulation(task_id=1), as_chat()["messages"]])


@pytest.mark.parametrize(
    ("content", "streamed"),
    [
        (GOOD, True),
        (GOOD.replace("\n", "\r\n\r\n"), True),
        ("\ufeff" + GOOD.rstrip(), True),
        (GOOD + GOOD[:99], True),
        (GOOD[:99] + "\n" + GOOD, True),
        (b'{"messages": "\xff"}\n' + GOOD.encode(), True),
        (GOOD + lines([simulation([{"role": "nobody"}])]), True),
        (GOOD + lines([simulation([said("user", "\ud83d")], duration=float("nan"))]), True),
        (GOOD + lines([simulation(termination_reason="infrastructure_error")]), True),
        (GOOD + "{\n" * 200 + GOOD, False),
        (GOOD + "Done.\n", False),
        (GOOD.replace("\n", ""), False),
        (GOOD + json.dumps(simulation(), indent=1), False),
        (GOOD.encode("utf-16"), False),
        (GOOD.encode("utf-16-le"), False),
        (lines([simulation()]), False),
        (lines(MESSAGES), False),
        ("", False),
    ],
    ids=lambda value: "",
)
def test_odd_and_damaged_files_give_the_same_traces_and_errors(tmp_path, content, streamed):
    assert both_ways(save(tmp_path / "log.jsonl", content)) == streamed


def test_a_packed_file_is_streamed_unless_it_is_cut_or_a_bomb(tmp_path, monkeypatch):
    path, packed = tmp_path / "log.jsonl.gz", gzip.compress(GOOD.encode() * 400)
    assert both_ways(save(path, gzip.compress(GOOD.encode())))
    assert not both_ways(save(path, packed[:-20]))
    monkeypatch.setattr(unpacking, "ANY_RATIO_BYTES", 0)
    monkeypatch.setattr(unpacking, "MAX_RATIO", 5)
    monkeypatch.setattr(decoding, "_UNMEASURED_BYTES", 0)
    assert not both_ways(save(path, packed))


def test_runs_of_a_store_that_share_a_trace_are_still_spans(tmp_path):
    alone = {"run_type": "llm", "inputs": {"messages": MESSAGES[:1]}, "outputs": MESSAGES[1]}
    apart = [alone | {"id": id, "trace_id": id} for id in "abc"]
    assert both_ways(save(tmp_path / "log.jsonl", lines(apart)))
    shared = [*apart, alone | {"id": "d", "trace_id": "a"}]
    assert not both_ways(save(tmp_path / "log.jsonl", lines(shared)))


@st.composite
def requests(draw):
    messages = [said("user", draw(st.sampled_from("AB"))), *MESSAGES[1:]]
    start, end = draw(st.sampled_from([0, 0, 2, 4])), draw(st.integers(5, len(messages)))
    fields = st.sampled_from([{}, {"task_id": 1}, {"trial": 1}, {"session_id": "s"}, {"reward": 1}])
    return {"messages": messages[start : draw(st.sampled_from([start + 1, end]))]} | (
        draw(fields) | draw(fields)
    )


@given(st.lists(requests(), min_size=2, max_size=8))
@settings(max_examples=150)
def test_lines_are_joined_into_the_same_conversations(records):
    with tempfile.TemporaryDirectory() as folder:
        both_ways(save(Path(folder, "log.jsonl"), lines(records)))


def test_a_streamed_file_may_pass_the_limit_and_takes_less_memory_than_its_size(
    tmp_path, monkeypatch, in_pieces
):
    records = (
        {"messages": [said("system", f"{n} rule. " * 2000), said("user", f"{n} word " * 4000)]}
        for n in range(200)
    )
    path = save(tmp_path / "log.jsonl", lines(records))
    monkeypatch.setattr(decoding, "MAX_BYTES", path.stat().st_size // 2)
    tracemalloc.start()
    try:
        runs, errors, _ = outcome(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (len(runs["log"].traces), errors) == (200, [])
    assert peak < path.stat().st_size / 3


def test_whatever_a_users_reader_puts_in_a_call_has_a_fingerprint():
    def of(**args):
        return fingerprint(Trace(messages=(Message(0, "agent", calls=(Call("pay", args),)),)))

    assert of(to={1: "a", "b": object()}) == of(to={"b": object(), 1: "a"})
    assert of(to={1: "a", "b": object()}) != of(to={2: "a", "b": object()})


def test_the_fingerprint_covers_the_metadata_that_contracts_can_read():
    gold, basic = {"tier": "gold", "region": "eu"}, {"tier": "basic", "region": "eu"}
    assert fingerprint(Trace(metadata=gold)) != fingerprint(Trace(metadata=basic))
    assert fingerprint(Trace(metadata=gold)) == fingerprint(
        Trace(metadata=dict(reversed(gold.items())))
    )


def test_a_users_reader_still_gets_the_whole_document(tmp_path, in_pieces):
    seen = []
    outcome(save(tmp_path / "log.jsonl", GOOD), readers=[lambda path, doc: seen.append(len(doc))])
    assert seen == [4]


def exchange(opening, turns):
    """One line of a log of requests: a conversation so far, with the reply that it got."""
    messages = [
        said(role, f"{opening} {n}") for n in range(turns) for role in ("user", "assistant")
    ]
    return {"request": {"messages": messages[:-1]}, "response": messages[-1]}


def test_the_whole_log_decides_whether_it_lists_the_newest_first(tmp_path):
    # By themselves, these two trials would pass for one conversation with its newest request first.
    two_trials = [exchange("A", 2), exchange("A", 1)]
    oldest_first = [exchange("B", turns) for turns in (1, 2, 3)]
    path = tmp_path / "log.jsonl"
    assert both_ways(save(path, lines(two_trials + oldest_first)))
    assert len(outcome(path)[0]["log"].traces) == 3
    assert not both_ways(save(path, lines(two_trials + oldest_first[::-1])))
    assert len(outcome(path)[0]["log"].traces) == 2


@given(st.lists(st.builds(exchange, st.sampled_from("ABC"), st.integers(1, 3)), max_size=7))
@settings(max_examples=60)
def test_requests_with_replies_are_joined_alike_in_any_order(records):
    with tempfile.TemporaryDirectory() as folder:
        both_ways(save(Path(folder, "log.jsonl"), lines(records)))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("file", "cause"), [("/dev/full", "No space left"), ("absent/file", "No such file")]
)
def test_a_useless_temporary_folder_is_named(tmp_path, monkeypatch, in_pieces, file, cause):
    monkeypatch.setattr(tempfile, "TemporaryFile", partial((tmp_path / file).open, "r+b"))
    runs, [error], _ = outcome(save(tmp_path / "log.jsonl", GOOD))
    assert not runs
    assert "log.jsonl: " in error
    assert cause in error
    assert "TMPDIR" in error
