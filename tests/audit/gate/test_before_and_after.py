import pytest
from bank import CLEAN, NO_LOG_IN, OVERDRAWN, PACK, UNREADABLE
from projects import REGRESSION, UPDATE, accept

BASELINE = "--procedural-baseline=a"


def change(project, *options):
    return project.report(*options)["runs"][0]["gate"]["change"]


def test_gains_and_losses_are_never_netted(project):
    accept(project, OVERDRAWN, OVERDRAWN, CLEAN, CLEAN)
    project.runs(CLEAN, CLEAN, OVERDRAWN, OVERDRAWN)
    found = change(project)
    counts = {"violated_before": 2, "violated_after": 2, "new": 2, "fixed": 2, "lost": 0}
    assert found["contracts"] == {"bank.within-balance": {**counts, "replaced": 0}}
    moves = {"before": 0.5, "after": 0.5, "better": 2, "worse": 2}
    assert found["figures"][1] == {"name": "proc-clean^1", "without_minor": False, **moves}
    assert [(fire["task"], fire["fixed"]) for fire in found["gone"]] == [("0", True), ("1", True)]
    assert found["gone"][0]["gist"].startswith("(refused) pay: ")


def test_a_fire_that_went_with_its_evidence_or_with_an_edit_is_not_fixed(project):
    accept(project, OVERDRAWN, OVERDRAWN)
    project.runs(UNREADABLE)
    assert [fire["fixed"] for fire in change(project)["gone"]] == [False, False]
    project.runs(OVERDRAWN, OVERDRAWN)
    project.write("contracts/bank.yaml", PACK.replace("args.amount", "0"))
    assert change(project)["contracts"]["bank.within-balance"]["lost"] == 2


def test_both_sides_go_by_todays_policy(project):
    accept(project, NO_LOG_IN, CLEAN)
    for setting in ("warn", "off"):
        project.ini(f"procedural_{setting} = bank.log-in-first")
        found = change(project)
        assert {(figure["before"], figure["after"]) for figure in found["figures"]} == {(1, 1)}
        assert found["contracts"] == {}


@pytest.fixture
def new_model(project):
    accept(project, OVERDRAWN, CLEAN)
    (project.path / "runs/a.json").unlink()
    return project


def test_a_run_is_gated_against_the_snapshot_of_another_name(new_model):
    new_model.runs(OVERDRAWN, CLEAN, name="b")
    assert new_model.judge().ret == 1
    new_model.judge(BASELINE).assert_outcomes(passed=4, xfailed=1)
    new_model.runs(CLEAN, CLEAN, name="b")
    assert new_model.judge(BASELINE).ret == 0
    new_model.runs(OVERDRAWN, NO_LOG_IN, name="b")
    result = new_model.judge(BASELINE)
    result.stdout.fnmatch_lines([f"*rerun:*{BASELINE}*", "*1 new fire (1 major)*against a"])
    assert result.parseoutcomes()["failed"] == 1
    assert change(new_model, BASELINE, REGRESSION)["baseline"] == "a"


def test_an_update_leaves_the_baseline_alone(new_model):
    written = (path := new_model.path / "snapshots/a.txt").read_text()
    new_model.runs(CLEAN, NO_LOG_IN, name="b")
    assert new_model.judge(BASELINE, UPDATE).ret == 0
    assert path.read_text() == written
    path.unlink()
    assert new_model.judge().ret == 0


def test_a_baseline_can_be_for_some_runs(new_model):
    new_model.runs(OVERDRAWN, CLEAN, name="b")
    new_model.runs(OVERDRAWN, CLEAN, name="c")
    new_model.ini("procedural_baseline = a run=b*")
    assert [run["fires"][0]["state"] for run in new_model.report()["runs"]] == ["accepted", "new"]


def test_a_baseline_that_is_absent_or_of_another_domain_fails(project):
    project.runs(CLEAN, domain="bank")
    project.judge(UPDATE)
    project.runs(CLEAN, name="b", domain="shop")
    for option, cause in (
        (BASELINE, "*of the domain bank*"),
        (f"{BASELINE}x", "*no snapshot*`ax`*"),
    ):
        result = project.judge(option)
        assert result.ret == 1
        result.stdout.fnmatch_lines([cause])
