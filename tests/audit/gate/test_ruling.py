"""Which fires count, and that every figure shown is the one that the gate used."""

import pytest
from bank import CLEAN, NO_LOG_IN, OVERDRAWN, OVERDRAWN_TWICE
from projects import REGRESSION, UPDATE, accept

MINOR = "procedural_severities = bank.log-* = minor"


def states(report):
    return [(fire["state"], fire["counted"]) for fire in report["runs"][0]["fires"]]


def test_each_fire_is_new_accepted_or_waived(anywhere):
    accept(anywhere, OVERDRAWN, CLEAN)
    anywhere.runs(OVERDRAWN_TWICE, NO_LOG_IN)
    anywhere.ini("procedural_waivers = bank.log-in-first reason=Known")
    assert states(anywhere.report()) == [("accepted", True), ("new", True), ("waived", False)]


@pytest.mark.parametrize(
    ("option", "state"),
    [
        ("--procedural-gate=off", "accepted"),
        (REGRESSION, "accepted"),
        ("--procedural-gate=strict", "new"),
        ("--override-ini=procedural_never=bank.*", "new"),
        ("--procedural-snapshots=elsewhere", "new"),
    ],
)
def test_a_fire_of_the_snapshot_is_new_where_nothing_accepts_it(project, option, state):
    accept(project, OVERDRAWN)
    assert states(project.report(option)) == [(state, True)]


def test_a_failure_shows_only_the_new_fire_however_late_it_comes(project):
    known = OVERDRAWN + "".join(f'pay(account="A", amount={n})\n' for n in range(61, 66))
    accept(project, known)
    project.runs(known + 'pay(account="A", amount=999)')
    new = project.report()["runs"][0]["fires"][-1]["id"]
    result = project.judge()
    result.stdout.fnmatch_lines(["  >*calls pay(*amount=999)", f"  fire:  major, id {new}"])
    result.stdout.no_fnmatch_line("*amount=70*")


@pytest.mark.parametrize(
    "setting",
    [
        "procedural_warn = bank.log-in-first",
        "procedural_waivers = bank.log-in-first reason=Known",
        f"{MINOR}\nprocedural_severity = major",
    ],
)
def test_the_figures_shown_are_those_that_the_floor_used(project, setting):
    accept(project, CLEAN, NO_LOG_IN, NO_LOG_IN, OVERDRAWN)
    project.ini(f"{setting}\nprocedural_floors = joint^1 >= 0.8")
    result = project.judge("--junitxml=j.xml", "--procedural-markdown=r.md")
    result.stdout.re_match_lines(
        [
            r"a +4 +1 +1.000 +0.750 +0.750 +0.250 +1/4 ",
            r"  with every fire +1 +1.000 +0.250 +0.250 +0.750 +3/4",
            r".*joint\^1 is 0.750, below",
        ]
    )
    assert 'name="a.joint^1" value="0.75"' in (project.path / "j.xml").read_text()
    assert "| 4 | 1 | 1.00 | 0.75 | 0.75 |" in (project.path / "r.md").read_text()


def test_minor_fires_count_by_default_and_the_figures_without_them_stand_beside(project):
    project.runs(CLEAN, NO_LOG_IN)
    project.ini("procedural_severities =\n bank.* = critical\n bank.log-* = minor")
    report = project.report()
    (run,) = report["runs"]
    assert [info["severity"] for info in report["contracts"].values()] == ["minor", "critical"]
    assert (run["fires"][0]["severity"], run["gate"]["passed"]) == ("minor", False)
    assert (run["clean_k"], run["without_minor"]["clean_k"]) == ({"1": 0.5}, {"1": 1})
    assert run["with_all"] is None


@pytest.mark.parametrize("gate", ["snapshot", "strict", "regression"])
def test_a_fire_below_the_least_severity_fails_no_gate(project, gate):
    accept(project, *[CLEAN] * 12)
    project.runs(*[NO_LOG_IN] * 12)
    project.ini(f"{MINOR}\nprocedural_gate = {gate}")
    assert project.judge().ret == 1
    assert project.judge("--procedural-severity=major").ret == 0


def test_a_contract_that_may_never_fire_counts_at_any_severity(project):
    project.runs(NO_LOG_IN)
    project.ini("procedural_never = bank.log-in-first")
    assert project.judge("--procedural-severity=critical").ret == 1


def test_the_snapshot_does_not_depend_on_the_least_severity(project):
    written = (path := accept(project, OVERDRAWN)).read_text()
    project.judge(UPDATE, "--procedural-severity=critical")
    assert path.read_text() == written


def test_the_fixture_goes_by_severity(project):
    project.write(
        "test_it.py",
        "from bank import NO_LOG_IN\nfrom scripting import messages\n"
        "def test_it(procedural):\n    procedural.assert_clean(messages(NO_LOG_IN))\n",
    )
    project.ini(MINOR)
    project.pytest("test_it.py").assert_outcomes(failed=1)
    project.pytest("test_it.py", "--procedural-severity=major").assert_outcomes(passed=1)


def test_a_waiver_names_one_fire_and_marks_it_wrong(project):
    accept(project, CLEAN)
    project.runs(OVERDRAWN_TWICE)
    first, second = (fire["id"] for fire in project.report()["runs"][0]["fires"])
    waivers = f"procedural_waivers =\n bank.* fire={first} wrong=true reason=Overdraft"
    project.ini(waivers)
    report = project.report("--procedural-markdown=r.md")
    (run,) = report["runs"]
    assert states(report) == [("waived", False), ("new", True)]
    assert (run["gate"]["passed"], run["clean_k"]) == (False, {"1": 0})
    assert run["fires"][0]["reason"] == "waived as wrong: Overdraft"
    assert "| `bank.within-balance` | 2 | 1 | 1 |" in (project.path / "r.md").read_text()

    project.ini(f"{waivers}\n bank.* fire={second} reason=Later\n bank.* fire=00000000 reason=Old")
    result = project.judge()
    assert result.ret == 0
    result.stdout.fnmatch_lines(["*balance 2 (1 marked wrong)", '*"Old" covers no fire*'])


def test_to_waive_a_fire_of_the_snapshot_is_no_improvement(project):
    accept(project, OVERDRAWN_TWICE)
    first = project.report()["runs"][0]["fires"][0]["id"]
    project.ini(f"procedural_waivers = bank.* fire={first} reason=Known")
    assert project.judge().ret == 0


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("procedural_severities = bank.* = huge", "*cannot read*critical*"),
        ("procedural_severities = bank.login-first = minor", "*Did you mean*"),
        ("procedural_severity = mayor", "*Did you mean `major`?"),
        ("procedural_waivers = bank.* fire=7 reason=x", "*must be a fire's id*"),
        ("procedural_waivers = bank.* wrong=maybe reason=x", "*true or false*"),
    ],
)
def test_a_bad_setting_stops_the_run(project, setting, cause):
    project.runs(CLEAN)
    project.ini(setting)
    project.judge().stderr.fnmatch_lines([f"ERROR: {cause}"])
