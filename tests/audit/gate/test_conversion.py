"""Snapshots of version 1 are converted as they load, and meet the same gate as any other."""

import pytest
from bank import CLEAN, NO_LOG_IN, OVERDRAWN, OVERDRAWN_TWICE, UNREADABLE
from first_snapshots import accept_as_first_version
from projects import REGRESSION, UPDATE


@pytest.mark.parametrize("gate", ["snapshot", "regression"])
def test_real_runs_stay_green(project, shared, gate):
    (project.path / "contracts/bank.yaml").unlink()
    accept_as_first_version(project, traces := shared / "traces/tau2")
    options = f"--procedural-gate={gate}", "--procedural-items=trace"
    result = project.pytest(f"--traces={traces}", *options)
    assert result.ret == 0
    assert "newer than the snapshot" not in result.stdout.str()


@pytest.mark.parametrize(
    ("scripts", "options"),
    [
        ([UNREADABLE] * 10, []),
        ([UNREADABLE] * 10, [REGRESSION]),
        ([CLEAN], [REGRESSION]),
        ([OVERDRAWN] * 10, [REGRESSION, "-k", "log-in"]),
        ([OVERDRAWN, NO_LOG_IN, *[CLEAN] * 8], []),
        ([OVERDRAWN_TWICE, *[CLEAN] * 9], []),
        ([CLEAN] * 10, []),
    ],
    ids=["unknown", "unknown again", "missing", "deselected", "new", "one more", "fixed"],
)
def test_what_fails_under_the_present_version_fails_under_the_first(project, scripts, options):
    project.runs(OVERDRAWN, *[CLEAN] * 9)
    accept_as_first_version(project)
    assert project.judge(*options).ret == 0
    project.runs(*scripts)
    result = project.judge(*options)
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*The snapshot is from release 0.1.0, and this is *"])


def test_a_swapped_fire_shows_only_once_the_snapshot_holds_ids(project):
    project.runs(OVERDRAWN)
    accept_as_first_version(project)
    project.runs(OVERDRAWN.replace("70", "71"))
    assert project.judge().ret == project.judge(UPDATE).ret == 0
    project.runs(OVERDRAWN)
    assert project.judge().ret == 1


def test_a_lost_run_is_an_error_unless_only_a_file_is_judged(project):
    project.runs(CLEAN)
    other = project.runs(CLEAN, name="b")
    accept_as_first_version(project)
    other.unlink()
    result = project.judge()
    assert result.ret == 1
    result.stdout.fnmatch_lines(["error: snapshots/b.txt: its run is gone*"])
    assert project.pytest("--traces=runs/a.json").ret == 0


def test_a_waiver_of_one_fire_by_its_id_is_no_improvement(project):
    project.runs(OVERDRAWN_TWICE)
    accept_as_first_version(project)
    first = project.report()["runs"][0]["fires"][0]["id"]
    project.ini(f"procedural_waivers = bank.* fire={first} reason=Known")
    assert project.judge().ret == 0


def test_old_paths_are_found_and_updated_in_place(project):
    for name in ("CON", "Model", "model"):
        project.runs(OVERDRAWN.replace("70", str(ord(name[0]))), name=name)
    accept_as_first_version(project)
    before = set((project.path / "snapshots").iterdir())
    assert project.judge().ret == project.judge(UPDATE).ret == project.judge().ret == 0
    assert set((project.path / "snapshots").iterdir()) == before


@pytest.mark.parametrize("options", [[], ["--procedural-group-by=model"]])
def test_a_part_that_the_first_release_overlooked_is_not_excused(project, options):
    written = 'agent: <tool_call>{"name": "log_in", "arguments": {}}</tool_call>\n'
    project.runs(NO_LOG_IN, CLEAN, name="scripted")
    accept_as_first_version(project)
    project.runs(NO_LOG_IN.replace("get_account", f"{written}get_account"), CLEAN, name="scripted")
    assert project.judge(*options).ret == 1
