import json
import zipfile

import pytest
from reader_samples import STORY, as_inspect, keys, outcome, save, story

from pytest_procedural._traces.readers import unpacking

LOG = as_inspect()
SAMPLE = LOG.pop("samples")[0]
MEMBERS = {"header.json": LOG, "samples/7_epoch_1.json": SAMPLE}


def archive(folder, members):
    with zipfile.ZipFile(folder / "log.eval", "w", zipfile.ZIP_DEFLATED) as file:
        for name, value in members.items():
            file.writestr(name, value if isinstance(value, str) else json.dumps(value))
    return folder


def test_a_log_that_was_cut_off_is_read_and_a_bad_sample_costs_only_itself(tmp_path):
    members = {"_journal/start.json": {"eval": LOG["eval"]}, "samples/8_epoch_1.json": "{"}
    runs, [error], _ = outcome(archive(tmp_path, members | {"samples/7_epoch_1.json": SAMPLE}))
    assert (keys(runs["log"]), story(runs["log"].traces[0])) == ([("7", 0)], STORY)
    assert "log.eval/samples/8_epoch_1.json:1" in error


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"samples/7_epoch_1.json": SAMPLE}, "has no `header.json`"),
        ({"header.json": LOG}, "no samples"),
        (MEMBERS | {"samples/8_epoch_1/sample.json": {}}, "in chunks"),
        (MEMBERS | {"samples/8_epoch_1.json": " " * 10**7}, "more than its limit"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, monkeypatch, members, cause):
    monkeypatch.setattr(unpacking, "ANY_RATIO_BYTES", 0)
    assert cause in outcome(archive(tmp_path, members))[1][0]


def test_no_damage_to_a_real_log_goes_unnoticed(shared, tmp_path):
    data = (shared / "frameworks/inspect-ai-0.3.298.eval").read_bytes()
    [whole] = outcome(save(tmp_path / "log.eval", data))[0]["log"].traces
    for at in range(0, len(data), 23):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 0xFF]) + data[at + 1 :]):
            runs, errors, _ = outcome(save(tmp_path / "log.eval", damaged))
            assert errors or runs["log"].traces == [whole]
            assert "unexpected" not in "".join(errors)
