import bz2
import gzip
import lzma
import tracemalloc

import pytest
from reader_samples import MESSAGES, keys, lines, outcome, save

from pytest_procedural._traces.readers import decoding
from pytest_procedural._traces.readers.unpacking import zstd

PACKERS = {"gz": gzip.compress, "zst": zstd.compress, "bz2": bz2.compress, "xz": lzma.compress}
LOG = lines({"task_id": task, "messages": MESSAGES} for task in "ab").encode()


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("suffix", PACKERS)
def test_a_packed_log_is_read_and_named_as_the_plain_one(tmp_path, request, suffix, streamed):
    if streamed:
        request.getfixturevalue("in_pieces")
    # Appending to a packed log gives a stream for each part.
    save(tmp_path / f"x.jsonl.{suffix}", b"".join(map(PACKERS[suffix], LOG.splitlines(True))))
    save(tmp_path / f"y.log.{suffix.upper()}", PACKERS[suffix](LOG))
    save(tmp_path / f"notes.txt.{suffix}", PACKERS[suffix](b"Nothing of note."))
    runs, errors, skipped = outcome(tmp_path)
    both = [("a", 0), ("b", 0)]
    assert {name: keys(run) for name, run in runs.items()} == {"x": both, "y": both}
    assert (errors, skipped) == ([], [f"notes.txt.{suffix}"])


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_packed_log_that_is_cut_short_is_an_error(tmp_path, suffix):
    runs, [error], _ = outcome(save(tmp_path / f"x.jsonl.{suffix}", PACKERS[suffix](LOG)[:-12]))
    assert not runs
    assert "data is cut short or damaged" in error


def refusal(path):
    tracemalloc.start()
    try:
        [error] = outcome(path)[1]
        return error, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", ["x.json", "x.jsonl", "x.csv"])
@pytest.mark.parametrize("suffix", ["gz", "zst"])
def test_a_bomb_is_refused_with_little_memory(tmp_path, in_pieces, name, suffix):
    bomb = PACKERS[suffix](b'{"a": "' + b"a" * (4 << 20)) * 50
    error, peak = refusal(save(tmp_path / f"{name}.{suffix}", bomb))
    assert "unpacks to more than its limit of 64 MiB" in error
    assert peak < 32 << 20


def test_one_endless_line_is_refused_with_little_memory(tmp_path, monkeypatch, in_pieces):
    monkeypatch.setattr("pytest_procedural._traces.readers.streaming._LONGEST_LINE", 1 << 20)
    monkeypatch.setattr(decoding, "MAX_BYTES", 50 << 20)
    error, peak = refusal(save(tmp_path / "x.jsonl.gz", gzip.compress(b"{" * (1 << 20)) * 60))
    assert "unpacks to more than its limit of 50 MiB" in error
    assert peak < 25 << 20
