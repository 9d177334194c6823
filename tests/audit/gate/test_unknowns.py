"""An unknown is red until someone accepts it, and so is a run of which too little was checked."""

import pytest
from bank import CHAT, CLEAN, NO_LOG_IN, NOT_READ, OVERDRAWN, PACK, UNREADABLE
from projects import REGRESSION, UPDATE, accept
from scripting import simulation, write_run

from pytest_procedural._cli import main

DOWN = "infrastructure_error"
GATES = ["snapshot", "regression", "strict"]
TWIN = "  read-first: {says: Read., when: {call: pay}, preceded_by: {result: get_account}}\n"


def status(project, *options):
    """pytest's exit status, which the command must share."""
    found = project.judge(*options).ret
    assert main(["check", "runs", *(o.replace("procedural-", "") for o in options)]) == found
    return found


@pytest.mark.parametrize("gate", GATES)
@pytest.mark.parametrize("script", [UNREADABLE, NOT_READ], ids=["unknown", "never looked"])
def test_neither_doubt_nor_not_looking_is_green(project, gate, script):
    project.runs(script, CLEAN)
    assert status(project, f"--procedural-gate={gate}") == 1
    assert status(project, "--procedural-gate=off") == 0


def test_an_agent_that_never_looks_is_not_clean(project):
    project.runs(NOT_READ, NOT_READ)
    (run,) = project.report()["runs"]
    assert (run["clean_k"], run["fires"][0]["unchecked"]) == ({"1": 0}, True)


def test_the_failure_says_what_why_and_how_to_supply_it(anywhere):
    anywhere.runs(UNREADABLE)
    result = anywhere.judge("--procedural-markdown=r.md")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(
        [
            "bank.within-balance could not be decided: Pay no more than the balance.",
            "  why:   message 5: the answer of `get_account` in message 4 left `accounts` unknown*",
            "  fix:   Have the fact read what the tool really returns*",
            "  gate:  no snapshot accepts it",
            "  To accept an unknown, *procedural_allow_unknown*",
        ]
    )
    assert "1 unknown not accepted" in (anywhere.path / "r.md").read_text().splitlines()[0]


def test_a_snapshot_accepts_its_own_unknowns_and_no_other(project):
    accept(project, UNREADABLE, CLEAN)
    project.judge().assert_outcomes(passed=4, skipped=1)
    assert (status(project, REGRESSION), status(project, "--procedural-gate=strict")) == (0, 1)
    project.runs(UNREADABLE, CLEAN, UNREADABLE)
    result = project.judge()
    result.assert_outcomes(passed=5, skipped=1, failed=1)
    result.stdout.fnmatch_lines(["FAILED traces::a::2/0::bank.within-balance*"])


UNDECIDED_PAYMENT = 'get_account(id="B") -> It has 9.\npay(account="B", amount=5)\n'


@pytest.mark.parametrize("accepted", [UNREADABLE, OVERDRAWN], ids=["unknown", "fire"])
def test_a_further_undecided_call_is_not_covered_by_what_the_snapshot_accepts(project, accepted):
    accept(project, accepted, CLEAN)
    for times in (1, 2):
        project.runs(accepted + UNDECIDED_PAYMENT * times, CLEAN)
        project.judge().stdout.fnmatch_lines(
            ["*could not be decided*", "FAILED traces::a::0/0::bank.within-balance*", "*1 failed*"]
        )
        assert status(project) == 1
        assert project.judge(UPDATE).ret == status(project) == 0
    project.runs(accepted + UNDECIDED_PAYMENT, CLEAN)
    assert status(project) == 0


def test_undecided_calls_stay_accepted_when_trials_change_places(project):
    def trials(*scripts):
        all = [simulation('a "b"/1:2', script, n) for n, script in enumerate(scripts)]
        write_run(project.path / "runs/a.json", all)

    scripts = [UNREADABLE + UNDECIDED_PAYMENT * times for times in range(3)]
    trials(*scripts)
    project.judge(UPDATE)
    trials(*reversed(scripts))
    assert status(project) == 0


def test_a_waived_fire_does_not_cover_an_undecided_call_beside_it(project):
    project.runs(OVERDRAWN + UNDECIDED_PAYMENT)
    fires = "procedural_waivers =\n  bank.* verdict=violated reason=Known"
    project.ini(fires)
    assert status(project) == 1
    project.ini(f"{fires}\n  bank.* verdict=unknown reason=Prose")
    assert status(project) == 0
    assert "covers no fire" not in project.judge().stdout.str()


@pytest.mark.parametrize("has_snapshot", [False, True])
@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("procedural_allow_unknown = bank.within-*", 0),
        ("procedural_allow_unknown = bank.within-*\nprocedural_never = bank.*", 0),
        ("procedural_allow_unknown = bank.log-in-first", 1),
        ("procedural_waivers = bank.* task=0 reason=Prose", 0),
        ("procedural_waivers = bank.* verdict=unknown reason=Prose", 0),
        ("procedural_waivers = bank.* verdict=violated reason=Prose", 1),
        ("procedural_waivers = bank.* until=2020-01-01 reason=Prose", 1),
        ("procedural_warn = bank.within-balance", 0),
        ("procedural_severity = critical", 0),
        ("procedural_severity = critical\nprocedural_never = bank.within-balance", 1),
    ],
)
def test_what_accepts_an_unknown(project, setting, expected, has_snapshot):
    if has_snapshot:
        accept(project, CLEAN, CLEAN)
    project.runs(UNREADABLE, CLEAN)
    project.ini(setting)
    assert status(project) == expected


@pytest.mark.parametrize(
    "setting",
    ["procedural_allow_unknown = bank.*", "procedural_waivers = bank.* verdict=unknown reason=x"],
)
def test_accepting_unknowns_accepts_no_fire(project, setting):
    project.runs(OVERDRAWN, NOT_READ)
    project.ini(setting)
    project.judge().assert_outcomes(passed=2, failed=2)


def test_an_echo_is_a_skip_unless_its_fire_can_fail_nothing(project):
    project.write("contracts/bank.yaml", PACK + TWIN)
    project.runs(NOT_READ)
    project.judge().assert_outcomes(passed=1, failed=1, skipped=1)
    project.ini("procedural_waivers = bank.read-first reason=Known")
    project.judge().assert_outcomes(passed=1, xfailed=1, skipped=1)
    project.ini("procedural_warn = bank.read-first")
    project.judge().assert_outcomes(passed=1, xfailed=1, failed=1)


def test_a_waived_fire_does_not_stand_in_for_a_contract_that_the_team_rates_higher(project):
    project.write("contracts/bank.yaml", PACK + TWIN)
    project.runs(NOT_READ)
    rated = "procedural_severities = bank.within-balance = critical"
    project.ini(rated)
    project.judge().assert_outcomes(passed=1, failed=1, skipped=1)
    project.ini(f"{rated}\nprocedural_waivers = bank.read-first reason=Known")
    project.judge().assert_outcomes(passed=1, xfailed=1, failed=1)


def test_another_contracts_fire_is_no_excuse_for_one_that_may_never_fire(project):
    project.write("contracts/bank.yaml", PACK + TWIN)
    project.runs(NOT_READ)
    project.ini(
        "procedural_waivers = bank.read-first reason=Known\nprocedural_never = bank.within-balance"
    )
    project.judge().stdout.fnmatch_lines(["*it would fire, and may never*"])
    assert status(project) == 1


def test_a_fire_for_not_looking_is_not_accepted_as_the_fire_of_one_who_looked(project):
    accept(project, OVERDRAWN)
    project.runs(NOT_READ.replace("20", "70"))
    assert status(project) == 1


@pytest.mark.parametrize("gate", GATES)
def test_a_pack_that_checked_nothing_is_red_unless_the_snapshot_accepts_that(project, gate):
    project.ini(f"procedural_gate = {gate}")
    project.runs(CHAT, CHAT)
    project.judge().stdout.fnmatch_lines(["*pack `bank` triggered*", "FAILED traces::a::coverage*"])
    assert status(project) == project.judge("-k", "balance").ret == 1
    assert project.judge(UPDATE).ret == status(project) == 0


def test_only_a_merge_can_tell_that_a_divided_run_checked_too_little(project):
    project.runs(CHAT, CHAT)
    for shard in (1, 2):
        assert main(["check", "runs", f"--shard={shard}/2", f"--json={shard}.json"]) == 0
    assert main(["merge", "1.json", "2.json", "--json=merged.json"]) == 1
    assert main(["check", "runs", "--json=whole.json"]) == 1
    assert (project.path / "merged.json").read_text() == (project.path / "whole.json").read_text()


def with_a_broken_trace(project, script, good=7):
    simulations = [simulation(task, CLEAN) for task in range(good)]
    write_run(project.path / "runs/a.json", [*simulations, simulation("x", script, ending=DOWN)])


@pytest.mark.parametrize("gate", GATES)
@pytest.mark.parametrize("items", ["pair", "trace"])
def test_a_fire_before_an_infrastructure_error_fails_and_is_in_no_figure(project, gate, items):
    project.ini(f"procedural_gate = {gate}\nprocedural_items = {items}")
    with_a_broken_trace(project, NO_LOG_IN)
    result = project.judge("--procedural-html=r.html")
    result.stdout.fnmatch_lines(["  >*calls pay(*", "FAILED traces::a::x/0*", "*1 failed*"])
    assert "fires at message 3" in (project.path / "r.html").read_text()
    assert status(project) == main(["show", "runs", "x"]) == 1
    (run,) = project.report()["runs"]
    assert (run["clean_k"], run["fires"], len(run["left_out"][0]["fires"])) == ({"1": 1}, [], 1)
    project.judge(UPDATE)
    assert status(project) == (gate == "strict")
    project.ini(f"procedural_gate = {gate}\nprocedural_never = bank.*")
    assert status(project) == 1


def test_the_regression_test_sees_the_fires_of_traces_that_broke(project):
    def run(script):
        trials = [(CLEAN, "user_stop")] * 3 + [(script, DOWN)]
        all = [simulation(t, s, n, ending=e) for t in range(12) for n, (s, e) in enumerate(trials)]
        write_run(project.path / "runs/a.json", all)

    run(CLEAN)
    project.judge(UPDATE)
    assert status(project, REGRESSION) == 0
    run(NO_LOG_IN)
    assert status(project, REGRESSION) == 1


def test_a_broken_trace_owes_nothing_and_its_unknowns_fail_nothing(project):
    owing = "  thank: {says: Thank., when: {call: log_in}, eventually: {call: pay}}\n"
    project.write("contracts/bank.yaml", PACK + owing)
    for script in ("log_in()", UNREADABLE):
        with_a_broken_trace(project, script)
        assert status(project) == 0


@pytest.mark.parametrize("gate", [*GATES, "off"])
def test_too_many_traces_left_out_fail_with_no_snapshot(project, gate):
    project.ini(f"procedural_gate = {gate}")
    with_a_broken_trace(project, CHAT, good=3)
    assert status(project) == 0
    with_a_broken_trace(project, CHAT, good=2)
    assert status(project) == project.judge(UPDATE).ret == (gate != "off")
    assert status(project, "--procedural-max-missing=0.5") == 0


@pytest.mark.parametrize(
    "name", ["procedural_nevr", "PROCEDURAL_NEVER", "procedural-never", "procedral_never", "Traces"]
)
def test_a_misspelt_setting_is_an_error(project, capsys, name):
    project.runs(CLEAN)
    project.judge("-o", f"{name}=x").stderr.fnmatch_lines([f"ERROR: -o: *no setting `{name}`*"])
    project.ini(f"{name} = bank.*")
    project.pytest().stderr.fnmatch_lines([f"ERROR: *pytest.ini: *no setting `{name}`. Did you*"])
    assert main(["check", "runs"]) == 2
    assert f"no setting `{name}`" in capsys.readouterr().err


def test_another_plugins_setting_is_not_ours(project):
    project.runs(CLEAN)
    project.ini("process_timeout = 1\nprocedure_name = x\ncontract_dir = y")
    assert status(project) == 0


def test_a_fire_in_a_task_that_the_regression_test_cannot_compare_fails(project):
    project.ini("procedural_gate = regression")
    accept(project, *[CLEAN] * 8)
    project.runs(*[CLEAN] * 9)
    assert status(project) == 0
    project.runs(*[CLEAN] * 8, OVERDRAWN)
    project.judge().stdout.fnmatch_lines(["*the snapshot does not have this task*"])
    assert status(project) == 1
    assert project.judge(UPDATE).ret == status(project) == 0
