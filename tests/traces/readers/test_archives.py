import gzip
import io
import json
import tarfile
import zipfile

import pytest
from bank import CLEAN, OVERDRAWN
from reader_samples import MESSAGES, as_atif, keys, lines, outcome, results, save, simulation
from scripting import simulation as scripted

from pytest_procedural._cli import main
from pytest_procedural._traces.readers import archives, unpacking
from pytest_procedural._traces.readers.stubs import full_trace

ONE = json.dumps(MESSAGES).encode()
MANY = lines({"task_id": task, "messages": MESSAGES} for task in "ab").encode()
FILES = {
    "many.jsonl": MANY,
    "single.json": ONE,
    "README.md": b"Notes",
    ".hidden/x.json": b"{",
    "logs/a.json": ONE,
    "logs/b.json.gz": gzip.compress(ONE),
    "logs/cut.json": ONE[:-9],
    "monday/results.json": json.dumps(results() | {"simulations": []}).encode(),
    "monday/simulations/1.json.zst": unpacking.zstd.compress(json.dumps(simulation()).encode()),
    "job/shop__Ab/agent/trajectory.json": json.dumps(as_atif()).encode(),
    "job/shop__Ab/result.json": b'{"verifier_result": {"rewards": {"reward": 1}}}',
}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def tarred(files, mode="w", links=(), **options):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=mode, **options) as archive:
        for name, data in files.items():
            (info := tarfile.TarInfo(name)).size = len(data)
            archive.addfile(info, io.BytesIO(data))
        for name, kind, target in links:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = kind, target
            archive.addfile(info)
    return buffer.getvalue()


PACKERS = {
    "zip": zipped,
    "ZIP": lambda files: zipped({k.replace("/", "\\"): v for k, v in files.items()}),
    "tar": lambda files: tarred(files, pax_headers={"comment": "as `git archive` writes"}),
    "tgz": lambda files: tarred({f"./{name}": data for name, data in files.items()}, "w:gz"),
    "tar.bz2": lambda files: tarred(files, "w:bz2"),
    "tar.xz": lambda files: tarred(files, "w:xz"),
    "tar.zst": lambda files: unpacking.zstd.compress(tarred(files)),
}


def found(path, **options):
    runs, errors, skipped = outcome(path, **options)
    traces = {name: [*map(full_trace, run.traces)] for name, run in runs.items()}
    return traces, [error.partition("cut.json")[2] for error in errors], skipped


@pytest.mark.parametrize("suffix", PACKERS)
def test_an_archive_is_read_as_the_same_folder(tmp_path, in_pieces, suffix):
    for name, data in FILES.items():
        save(tmp_path / "plain/x" / name, data)
    archive = save(tmp_path / f"packed/x.{suffix}", PACKERS[suffix](FILES))
    expected = found(tmp_path / "plain")
    assert set(expected[0]) == {"x", "x/many", "x/logs", "x/monday", "x/job"}
    assert found(archive.parent) == expected
    assert found(archive) == found(tmp_path / "plain/x")
    assert found(archive.parent, only={"x/many"}) == found(tmp_path / "plain", only={"x/many"})
    assert outcome(archive)[1][0].startswith(str(archive / "logs/cut.json"))


def test_a_sub_agents_log_is_found_inside_an_archive(tmp_path):
    def log(text, **more):
        message = {"role": "assistant", "content": [{"type": "tool_use", "id": text, "name": text}]}
        record = {"type": "assistant", "sessionId": "s", "uuid": text, "message": message}
        return lines([record | more]).encode()

    files = {
        "s.jsonl": log("Task"),
        "s/subagents/deep/agent-1.jsonl": log("Bash", isSidechain=True),
    }
    [run] = outcome(save(tmp_path / "x.zip", zipped(files)))[0].values()
    [trace] = run.traces
    assert {call.tool for message in trace.messages for call in message.calls} == {"Task", "Bash"}


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_a_members_name_leads_nowhere(tmp_path, pack):
    files = {"../../up.json": ONE, f"{tmp_path}/absolute.json": ONE}
    archive = save(tmp_path / f"a/b/x.{'zip' if pack is zipped else 'tar'}", pack(files))
    runs, errors, _ = outcome(archive)
    assert ([task for run in runs.values() for task, _ in keys(run)], errors) == (
        ["up", "absolute"],
        [],
    )
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [archive]


def test_links_within_an_archive_are_as_in_a_folder(tmp_path):
    links = [("latest.json", tarfile.SYMTYPE, "a.json"), ("b.json", tarfile.LNKTYPE, "a.json")]
    runs, errors, _ = outcome(save(tmp_path / "x.tar", tarred({"a.json": ONE}, links=links)))
    assert (keys(runs["x"]), errors) == ([("a", 0), ("b", 0)], [])


def test_an_archive_inside_another_is_read(tmp_path):
    save(tmp_path / "artifact.zip", zipped({"logs.tgz": tarred({"many.jsonl": MANY}, "w:gz")}))
    assert list(outcome(tmp_path)[0]) == ["artifact/logs/many"]


def test_an_archive_without_traces_is_skipped(tmp_path):
    save(tmp_path / "a.json", ONE)
    archive = save(tmp_path / "shots.zip", zipped({"1.png": b"\x89PNG"}))
    assert outcome(tmp_path)[1:] == ([], ["shots/1.png"])
    assert "no trace found" in outcome(archive)[1][0]


TWO = tarred({"a.json": b"{}", "b.json": b"{}"})
ZEROS = gzip.compress(bytes(1 << 20))


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("x.zip", lambda: zipped(FILES)[:-30], "cut short, damaged or locked"),
        ("x.zip", lambda: zipped(FILES, 0).replace(b"Notes", b"Nodes"), "`README.md` does not"),
        ("x.tgz", lambda: tarred(FILES, "w:gz")[:-30], "gzip data is cut short"),
        ("x.tar", lambda: TWO[:1024], "end marker"),
        ("x.tar", lambda: TWO.replace(b"b.json", b"c.json"), "end marker"),
        ("x.tar", lambda: tarred({"a.json": ONE, "./a.json": ONE}), "holds `./a.json` twice"),
        ("x.tar", lambda: tarred({"a": ONE, "a/b.json": ONE}), "holds `a` twice"),
        ("x.tar", lambda: tarred({"a/" * 99 + "b": ONE}), "folders deep"),
        ("x.tar", lambda: tarred({}, links=[("a", tarfile.SYMTYPE, "../a")]), "archive lacks"),
        ("x.zip", lambda: zipped({"y.zip": zipped({"z.zip": zipped(FILES)})}), "only 2 deep"),
        ("x.zip", lambda: zipped({f"{n}.json": b"" for n in range(21)}), "more than 20 members"),
        ("x.zip", lambda: zipped({"a.json": bytes(65 << 20)}), "its limit of 64 MiB"),
        ("x.tgz", lambda: ZEROS * 65, "its limit of 64 MiB"),
        ("x.zip", lambda: zipped({f"{n}.gz": ZEROS * 40 for n in "ab"}), "its limit of 64 MiB"),
        ("x.7z", lambda: b"7z", "`.7z` files cannot be unpacked"),
    ],
)
def test_a_bad_archive_is_named_and_the_rest_is_read(tmp_path, monkeypatch, name, make, cause):
    monkeypatch.setattr(archives, "MAX_MEMBERS", 20)
    save(tmp_path / name, make())
    save(tmp_path / "z.jsonl", MANY)
    runs, [error], _ = outcome(tmp_path)
    assert list(runs) == ["z"]
    assert error.startswith(str(tmp_path / name))
    assert cause in error


def test_a_users_reader_is_offered_the_archive_and_then_its_members(tmp_path):
    def reader(path, document):
        seen.append(path.name)
        if path.suffix == ".csv":
            return [{"messages": [{"role": "user", "content": path.read_text()}]}]
        return None

    seen = []
    runs = outcome(save(tmp_path / "x.zip", zipped({"a.csv": b"Hi"})), readers=[reader])[0]
    assert (seen, runs["x"].traces[0].messages[0].text) == (["x.zip", "a.csv"], "Hi")


def test_a_fire_in_an_archive_fails_the_command_on_any_worker(
    project, monkeypatch, in_pieces, caplog
):
    monkeypatch.setattr("pytest_procedural._base.workers.POOL_SIZE", 1)
    log = lines(scripted(n, script) for n, script in enumerate([CLEAN, CLEAN, OVERDRAWN]))
    save(project.path / "runs/x.zip", zipped({"log.jsonl": log}))
    assert main(["check", "runs", "--workers=2", "--html=report.html"]) == 1
    assert not caplog.messages
