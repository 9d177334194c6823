import json
import shutil

import pytest
from bank import CLEAN, OVERDRAWN
from projects import REGRESSION, UPDATE, accept
from scripting import messages

from pytest_procedural._audit.gate.snapshot_store import SnapshotStore

GONE = "error: snapshots/b.txt: its run is gone: it was found at runs/b.json*"


@pytest.fixture
def lines(project):
    """A run `b` of two lines, accepted beside the run `a`."""
    path = project.write("runs/b.jsonl", f"{json.dumps({'messages': messages(CLEAN)})}\n" * 2)
    accept(project, OVERDRAWN)
    return path


@pytest.mark.parametrize("options", [[], [REGRESSION], ["-k", "balance"], [UPDATE]])
@pytest.mark.parametrize("mishap", ["deleted", "crash note", "one line"])
def test_a_lost_run_is_red(project, lines, mishap, options):
    if mishap == "deleted":
        lines.unlink()
    elif mishap == "crash note":
        lines.write_text('{"status": "crashed", "reason": "out of memory"}')
    else:
        lines.write_text(lines.read_text().splitlines()[0])
    result = project.judge(*options)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines([GONE])
    (project.path / "snapshots/b.txt").unlink()
    assert project.judge().ret == 0


def test_a_lost_run_is_red_on_many_cores_and_in_the_report(anywhere):
    other = anywhere.runs(CLEAN, name="b")
    accept(anywhere, CLEAN)
    other.unlink()
    anywhere.judge().stdout.fnmatch_lines(["FAILED traces::bad-input-1*", GONE])
    assert len(anywhere.report("--procedural-shard=2/2")["errors"]) == 1


def test_judging_a_part_on_purpose_is_green(project, lines):
    project.runs(OVERDRAWN.replace("70", "80"), name="night/a")
    project.runs(CLEAN, name="night/deep/c")
    project.judge(UPDATE)
    before = {path: path.read_text() for path in (project.path / "snapshots").rglob("*.txt")}
    for part in (
        ["--traces=runs/a.json"],
        ["--traces=runs/night"],
        [f"--traces={project.path}/runs/night/../night/a.json"],
        ["--traces=runs/night", UPDATE],
        ["--traces=runs", "traces::a"],
        ["--traces=runs", "--procedural-shard=2/3"],
    ):
        assert project.pytest(*part).ret == 0, part
    assert {p: p.read_text() for p in (project.path / "snapshots").rglob("*.txt")} == before
    (project.path / "runs/night/deep/c.json").unlink()
    assert project.pytest("--traces=runs/night").ret == 1
    assert project.pytest("--traces=runs/a.json").ret == project.judge("traces::a").ret == 0


def test_a_run_is_missed_in_a_folder_that_has_moved(project, lines):
    shutil.copytree("runs", "out/today")
    assert project.pytest("--traces=out/today").ret == 0
    (project.path / "out/today/b.jsonl").unlink()
    project.pytest("--traces=out/today").stdout.fnmatch_lines([GONE])
    assert project.pytest("--traces=out/today/a.json").ret == 0


def test_the_only_run_is_missed_in_a_folder_that_has_moved(project):
    line = f"{json.dumps({'messages': messages(CLEAN)})}\n"
    project.write("runs/b.jsonl", line * 2)
    project.judge(UPDATE)
    shutil.move("runs", "today")
    assert project.pytest("--traces=today").ret == 0
    project.write("today/b.jsonl", line)
    result = project.pytest("--traces=today")
    assert result.ret == 1
    result.stdout.fnmatch_lines([GONE])


@pytest.mark.parametrize(("gate", "status"), [("strict", 1), ("off", 0)])
def test_the_strict_gate_misses_a_run_too(project, lines, gate, status):
    project.runs(CLEAN)
    assert project.judge(f"--procedural-gate={gate}").ret == 0
    lines.unlink()
    assert project.judge(f"--procedural-gate={gate}").ret == status


def test_two_folders_may_share_the_snapshots(project, lines):
    shutil.copy(project.runs(CLEAN, name="../others/c"), "others/d.json")
    assert project.pytest("--traces=others", UPDATE).ret == project.judge().ret == 0


def test_a_group_is_lost_with_its_last_file(project):
    group = "--procedural-group-by=model"
    first, other = (project.runs(CLEAN, name=f"{model}-monday", model=model) for model in "xy")
    project.judge(group, UPDATE)
    first = first.rename(first.with_name("x-tuesday.json"))
    assert project.judge(group).ret == project.judge().ret == 0
    assert project.pytest(f"--traces={first}", group).ret == 0
    other.unlink()
    project.judge(group).stdout.fnmatch_lines(["error: snapshots/y.txt: its run is gone*"])


def paths(tmp_path, *runs):
    store = SnapshotStore(
        tmp_path / "snapshots", {run: [tmp_path / f"runs/{run}.json"] for run in runs}
    )
    return [store.paths[run].relative_to(tmp_path / "snapshots").as_posix() for run in runs]


def test_no_file_is_named_like_a_device(tmp_path):
    assert paths(tmp_path, "CON", "aux/nul.v2", "Com1", "console", "model[1m]") == [
        *("%43ON.txt", "%61ux/%6Eul.v2.txt", "%43om1.txt", "console.txt", "model[1m].txt")
    ]


@pytest.mark.parametrize("runs", [("Model", "model"), ("A/x", "a/x"), ("e\u0301", "\xe9")])
def test_no_two_files_differ_only_in_case_or_in_how_an_accent_is_stored(tmp_path, runs):
    plain, apart = paths(tmp_path, *runs)
    assert plain == f"{runs[0]}.txt"
    assert "~" in apart


def test_runs_that_differ_by_case_keep_their_files_whichever_is_judged(project):
    project.runs(OVERDRAWN, name="model")
    project.judge(UPDATE)
    project.runs(CLEAN, OVERDRAWN, name="Model")
    assert project.pytest("--traces=runs/Model.json", UPDATE).ret == 0
    assert len({path.name.lower() for path in (project.path / "snapshots").iterdir()}) == 2
    assert project.judge().ret == project.judge("traces::Model").ret == 0
