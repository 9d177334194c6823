"""Snapshots of version 1 gate as they always did, until they are updated."""

import json

import pytest
from bank import CLEAN, NO_LOG_IN, NOT_READ, OVERDRAWN, PACK
from first_snapshots import accept_as_first_version
from projects import REGRESSION, UPDATE

from pytest_procedural._engine.packs.first_digests import first_digests
from pytest_procedural._engine.packs.selection import select


@pytest.mark.parametrize("gate", ["snapshot", "regression"])
def test_real_runs_stay_green_and_no_contract_is_excused(project, shared, gate):
    (project.path / "contracts/bank.yaml").unlink()
    accept_as_first_version(project, traces := shared / "traces/tau2")
    options = f"--procedural-gate={gate}", "--procedural-items=trace"
    result = project.pytest(f"--traces={traces}", *options)
    assert result.ret == 0
    assert "newer than the snapshot" not in result.stdout.str()


def test_the_digests_are_those_that_the_first_release_wrote():
    digests = first_digests(select(["retail"]).packs)
    assert digests["retail.cancel-reason"] == "308405"
    assert digests["protocol.arguments-fit-schema"] == "db223c"


@pytest.mark.parametrize(
    ("scripts", "options"),
    [
        ([OVERDRAWN.replace("70", "71"), *[CLEAN] * 9], []),
        ([NOT_READ] * 10, [REGRESSION]),
        ([CLEAN], [REGRESSION]),
        ([OVERDRAWN] * 10, [REGRESSION, "-k", "log-in"]),
    ],
    ids=["swapped", "unknown", "missing", "deselected"],
)
def test_what_only_the_second_version_catches(project, scripts, options):
    project.runs(OVERDRAWN, *[CLEAN] * 9)
    accept_as_first_version(project)
    project.runs(*scripts)
    result = project.judge(*options)
    assert result.ret == 0
    result.stdout.fnmatch_lines(["*gate warning*version 1. After --snapshot-update*"])
    project.runs(OVERDRAWN, *[CLEAN] * 9)
    project.judge(UPDATE)
    project.runs(*scripts)
    assert project.judge(*options).ret == 1


def test_a_new_fire_still_fails_and_a_lost_run_or_an_edit_does_not(project):
    project.runs(CLEAN)
    other = project.runs(CLEAN, name="b")
    accept_as_first_version(project)
    other.unlink()
    project.write("contracts/bank.yaml", PACK.replace(".balance", ".balance + 5"))
    assert project.judge().ret == 0
    project.runs(NO_LOG_IN)
    assert project.judge().parseoutcomes()["failed"] == 1


def test_old_paths_are_found_and_updated_in_place(project):
    for name in ("CON", "Model", "model"):
        project.runs(OVERDRAWN.replace("70", str(ord(name[0]))), name=name)
    accept_as_first_version(project)
    before = set((project.path / "snapshots").iterdir())
    assert project.judge().ret == project.judge(UPDATE).ret == project.judge().ret == 0
    assert set((project.path / "snapshots").iterdir()) == before


@pytest.mark.parametrize("options", [[], ["--procedural-group-by=model"]])
def test_a_part_that_the_first_release_overlooked_only_warns(project, options):
    written = 'agent: <tool_call>{"name": "log_in", "arguments": {}}</tool_call>\n'
    paying = 'agent: <tool_call>{"name": "pay", "arguments": {}}</tool_call>\n'
    project.runs(NO_LOG_IN, CLEAN, CLEAN, name="scripted")
    accept_as_first_version(project)
    unread = NO_LOG_IN.replace("get_account", f"{written}get_account"), CLEAN + paying
    project.runs(*unread, CLEAN, name="scripted")
    result = project.judge(*options)
    assert result.ret == 0
    result.stdout.fnmatch_lines(["*gate warning*only new fires count for bank.log-in-first*"])
    project.runs(*unread, OVERDRAWN, name="scripted")
    assert project.judge(*options).ret == 1


def test_an_edited_policy_that_the_first_release_overlooked_only_warns(project, shared):
    run = json.loads((shared / "traces/tau2/retail-gpt-4o-repeats/run1.json").read_text("utf-8"))
    run["simulations"] = [s for s in run["simulations"] if s["task_id"] == "18"]
    environment = run["info"]["environment_info"]
    policy, environment["policy"] = environment["policy"], None
    project.write("runs/retail.json", json.dumps(run))
    accept_as_first_version(project)
    environment["policy"] = policy
    project.write("runs/retail.json", json.dumps(run))
    result = project.judge()
    assert result.ret == 0
    result.stdout.fnmatch_lines(["*gate warning*only new fires count for *new-item-differs*"])
