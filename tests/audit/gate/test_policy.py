import pytest
from bank import CLEAN, NO_LOG_IN, OVERDRAWN
from projects import UPDATE, accept


@pytest.mark.parametrize(
    ("setting", "outcomes"),
    [
        ("procedural_warn = bank.log-*", {"passed": 3, "xfailed": 2}),
        ("procedural_off = bank.log-in-first", {"passed": 2, "xfailed": 1}),
        ("procedural_never = bank.within-balance", {"passed": 3, "failed": 2}),
        ('procedural_waivers = bank.log-in-first task=0 reason="x"', {"passed": 3, "xfailed": 2}),
        (
            "procedural_waivers = bank.* run=a trial=0 until=2999-01-01 reason=x",
            {"passed": 3, "xfailed": 2},
        ),
        (
            "procedural_waivers = bank.log-in-first task=1 reason=x",
            {"passed": 3, "xfailed": 1, "failed": 1},
        ),
        ("procedural_waivers = bank.* until=2020-01-01 reason=x", {"passed": 3, "failed": 2}),
    ],
)
def test_policy(project, setting, outcomes):
    accept(project, CLEAN, OVERDRAWN)
    project.runs(NO_LOG_IN, OVERDRAWN)
    project.ini(setting)
    project.judge().assert_outcomes(**outcomes)


@pytest.mark.parametrize(
    ("floor", "failure"),
    [
        ("joint^1 >= 0.5", None),
        ("joint^1 ≥ 0.6", "*joint^1 is 0.500, below the floor of 0.6*"),
        ("proc-clean^1 >= 0.6 run=other", None),
        ("pass^2 >= 0.1", "*pass^2 cannot be computed*"),
        ("joint^1 >= 0.5 task=*", "*joint^1 misses the floor of 0.5 in 1 task: 1 (0.000)*"),
        ("joint^1 >= 1 run=a task=0", None),
        ("joint^1 >= 1 task=1 run=other", None),
        ("pass^2 >= 0.1 task=0", "*in 1 task: 0 (cannot be computed)*"),
        ("joint^1 >= 0.5 task=9", "*task=9, which this run lacks*"),
    ],
)
def test_floors(project, floor, failure):
    accept(project, CLEAN, OVERDRAWN)
    project.ini(f"procedural_floors = {floor}")
    result = project.judge()
    assert result.ret == bool(failure)
    result.stdout.fnmatch_lines([failure, "FAILED traces::a::floors*"] if failure else [])


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("procedural_never = bank.login-first", "*Did you mean `bank.log-in-first`?"),
        ("procedural_waivers = bank.log-in-first task=0", "*needs reason*"),
        ("procedural_waivers = bank.* reason=x untill=2020-01-01", "*Did you mean `until`?"),
        ("procedural_waivers = bank.* reason=x until=01/02/2027", "*must be a date*"),
        ("procedural_waivers = bank.* task=1 reason=x task=2", "*`task` is given twice*"),
        ("procedural_floors = joint >= 60", "*cannot read*"),
        ("procedural_never = bank.*\nprocedural_off = bank.log-*", "*also switched off*"),
    ],
)
def test_a_bad_policy_stops_the_run(project, setting, cause):
    project.runs(CLEAN)
    project.ini(setting)
    project.judge().stderr.fnmatch_lines([f"ERROR: pytest.ini: {cause}"])


@pytest.mark.parametrize("table", ["tool.pytest.ini_options", "tool.pytest"])
def test_settings_in_toml(project, table):
    project.runs(OVERDRAWN)
    project.write(
        "pyproject.toml",
        f'[{table}]\ntraces = ["runs"]\ncontracts = ["contracts/bank.yaml"]\n'
        'procedural_level = 0.01\nprocedural_json = "out/r.json"\n'
        "procedural_waivers = ['bank.within-balance reason=\"Known, with a fix due\"']\n",
    )
    if table == "tool.pytest" and pytest.version_tuple < (9,):
        project.pytest().stderr.fnmatch_lines(["*does not read `traces`*tool.pytest.ini_options*"])
        return
    project.pytest().assert_outcomes(passed=1, xfailed=1)
    assert (project.path / "out/r.json").is_file()


def test_a_built_in_pack_that_is_added_is_not_excused(project):
    project.runs("user: Hi.\nget_order_details(order_id='#W1')", domain="retail")
    project.judge("--contracts=protocol", UPDATE)
    assert project.judge("--contracts=retail").parseoutcomes()["failed"] == 1
    project.ini("procedural_never = retail.authenticate-first")
    assert project.judge("--contracts=retail").parseoutcomes()["failed"] == 1
