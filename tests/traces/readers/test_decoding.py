"""Mess that must change nothing, and damage that must end in a clear error."""

import gzip
import json
import math

import pytest
from reader_samples import (
    FORMATS,
    MESSAGES,
    STORY,
    keys,
    lines,
    outcome,
    read_one,
    results,
    said,
    save,
    simulation,
    story,
)

from pytest_procedural._base.errors import InputError
from pytest_procedural._traces.readers import decoding
from pytest_procedural._traces.readers.decoding import read_document
from pytest_procedural._traces.readers.runs import load_traces

MESS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be-without-bom": lambda text: text.encode("utf-16-be"),
    "crlf-and-blank-lines": lambda text: f"\n{text}\n".replace("\n", "\r\n\r\n").encode(),
    "gzip": lambda text: gzip.compress(text.encode("utf-16")),
    "nan": lambda text: text.replace("{", '{"score": NaN, ', 1).encode(),
    "lone-surrogate": lambda text: text.replace("{", r'{"note": "\ud83d", ', 1).encode(),
}
LINE = lines([{"messages": MESSAGES}])


def nested(depth):
    return json.loads('{"a":' * depth + "1" + "}" * depth)


@pytest.mark.parametrize("mess", MESS)
@pytest.mark.parametrize("name", ["tau2", "chat", "otlp", "lines"])
def test_mess_changes_nothing(tmp_path, name, mess):
    if name == "lines":
        text = lines(MESSAGES)
    else:
        text = json.dumps(FORMATS[name](), indent=1, ensure_ascii=False)
    assert read_one(tmp_path, MESS[mess](text)) == read_one(tmp_path, text)


def test_values_keep_their_type_and_names_their_spelling(tmp_path):
    args = {"text": "5000", "big": 2**70, "whole": 1, "real": 1.0, "deep": nested(99)}
    for given in (args, {**args, "deep": None}):
        asks = said("assistant", None, ("a", " MCP__shop__Cancel", given))
        trace = read_one(tmp_path, results(simulation([asks])))
        assert repr(story(trace)[0][2]) == repr([(" MCP__shop__Cancel", given)])


def test_a_reward_of_nan_is_no_reward(tmp_path):
    assert read_one(tmp_path, results(simulation(reward_info={"reward": math.nan}))).reward is None


@pytest.mark.parametrize(
    ("content", "error"),
    [
        ("", "bad.json: the file is empty"),
        ("[]", "holds no conversation"),
        ('{\n "messages": [\n  {"role": "us', "bad.json:3:12: the JSON is cut short"),
        ('{\n "messages": [],\n}', "not valid JSON: "),
        ("{'messages': []}", "bad.json:1:2: not valid JSON"),
        ('[{"role": "user",\n"content": "é"}]'.encode("cp1252"), "bad.json:2:13: not UTF-8"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Run `git lfs pull`"),
        (gzip.compress(LINE.encode())[:-20], "gzip data is cut short"),
        ({"turns": [{"speaker": "bot"}]}, "looks like a trace, since it has `turns`"),
        ({"a": {"b": {"c": MESSAGES}}}, "fits no reader"),
        ({"messages": [{"from": "Ada", "value": "Hi"}]}, "fits no reader"),
        ({"messages": [*MESSAGES, 7]}, "bad.json: message 7: a message should be an object"),
        ({"messages": MESSAGES, "reward": "good"}, '`reward` should be a number, not "good"'),
        (results() | {"simulations": []}, "holds no simulation"),
        ({"schema_version": "ATIF-v2.0", "steps": []}, "should be one of ATIF-v1"),
        ({"status": "started", "eval": {"task": "t"}}, "an Inspect log with no samples"),
        ("[" * 200_000, "nested beyond the limit"),
        ("[" + "9" * 5000 + "]", "more digits than the limit"),
        (results(simulation([said("user", "", ("", "f", nested(101)))])), "limit of 100 levels"),
    ],
    ids=lambda value: str(value)[:30] if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_and_the_rest_is_read(tmp_path, content, error):
    save(tmp_path / "bad.json", content)
    save(tmp_path / "good.json", MESSAGES)
    runs, [found], _ = outcome(tmp_path)
    assert found.startswith(str(tmp_path / "bad.json"))
    assert error in found
    assert [story(trace) for trace in runs[tmp_path.name].traces] == [STORY]


@pytest.mark.parametrize("position", [0, 1, 2])
@pytest.mark.parametrize("bad", [b'{"messages": [', b'{"a": "\xff"}', b"oops", b'{"reward": 1}'])
def test_a_bad_line_costs_only_itself(tmp_path, bad, position):
    rows = [LINE.encode()] * 2
    rows.insert(position, bad + b"\n")
    runs, [error], _ = outcome(save(tmp_path / "log.jsonl", b"".join(rows)))
    assert f"log.jsonl:{position + 1}:" in error
    assert [story(trace) for trace in runs["log"].traces] == [STORY] * 2
    assert {trace.task for trace in runs["log"].traces} == {"0", "1", "2"} - {str(position)}


def test_bad_lines_are_not_listed_without_end(tmp_path):
    _, errors, _ = outcome(save(tmp_path / "log.jsonl", LINE + "{oops\n" * 100_000))
    assert len(errors) == decoding.MAX_BAD_LINES + 1
    assert "the rest was not read" in errors[-1]


def test_size_limits(tmp_path):
    with (tmp_path / "big.json").open("wb") as sparse:
        sparse.truncate(decoding.MAX_BYTES + 1)
    save(tmp_path / "bomb.json.gz", gzip.compress(bytes(1 << 20)) * 100)
    big, bomb = outcome(tmp_path)[1]
    assert "over the limit of 1024 MiB" in big
    assert "unpacks to more than its limit of 64 MiB" in bomb


def test_read_document(tmp_path):
    assert read_document(save(tmp_path / "a", '{"a": 1}\n[2]'.encode("utf-16"))) == [{"a": 1}, [2]]
    with pytest.raises(InputError, match="a:2:2"):
        read_document(save(tmp_path / "a", "{}\n{"))


@pytest.mark.parametrize("name", ["log.jsonl", "log.json", "log.txt"])
@pytest.mark.parametrize(("indent", "place"), [(None, "2:46"), (1, "13:18")])
def test_a_bad_byte_costs_only_its_record(tmp_path, name, indent, place):
    records = [{"messages": [{"role": "user", "content": "Olé"}]}] * 3
    texts = [json.dumps(record, indent=indent, ensure_ascii=False) for record in records]
    data = b"\n".join(map(str.encode, texts, ["utf-8", "cp1252", "utf-8"]))
    runs, [error], _ = outcome(save(tmp_path / name, data))
    assert f"{name}:{place}: not UTF-8" in error
    assert keys(runs["log"]) == [("0", 0), ("2", 0)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-32", "utf-32-be"])
def test_lines_in_any_encoding_keep_their_text(tmp_path, encoding):
    text = "線上子\ud83d"  # In UTF-16 these hold the bytes of `}`, a newline and `[`.
    line = json.dumps({"messages": [said("user", text)]}, ensure_ascii=False) + "\n"
    save(tmp_path / "log.txt", (line * 2).encode(encoding, "surrogatepass"))
    [run] = load_traces(tmp_path)
    assert [story(trace) for trace in run.traces] == [[("user", text, [])]] * 2
