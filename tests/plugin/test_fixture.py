import pytest
from bank import CLEAN, OVERDRAWN, OVERDRAWN_TWICE, UNREADABLE
from scripting import messages


def test_the_fixture(anywhere):
    anywhere.write(
        "test_agent.py",
        f"""
CLEAN, OVERDRAWN, UNREADABLE = {[messages(script) for script in (CLEAN, OVERDRAWN, UNREADABLE)]}

def test_clean(procedural):
    assert procedural.assert_clean(CLEAN).verdicts["bank.log-in-first"] == "passed"

def test_one_contract(procedural):
    procedural.assert_clean(OVERDRAWN, only="bank.log-in-first")

def test_expected_fire(procedural):
    assert [fire.refused for fire in procedural.check(OVERDRAWN).fires] == [True]

def test_unknown_allowed(procedural):
    procedural.assert_clean(UNREADABLE, allow_unknown=True)

def test_unknown(procedural):
    procedural.assert_clean(UNREADABLE)

def test_fire(procedural):
    procedural.assert_clean(OVERDRAWN)

def test_misspelt(procedural):
    procedural.assert_clean(CLEAN, only="bank.login-first")

def test_idle(procedural):
    procedural.assert_clean(CLEAN[:1])
""",
    )
    result = anywhere.pytest()
    result.assert_outcomes(passed=4, failed=4)
    for line in (
        "*args.amount = 70*",
        "*could not be decided*",
        "*Did you mean `bank.log-in-first`?",
        "*did nothing*",
    ):
        result.stdout.fnmatch_lines([line])


def test_an_unknown_fails_unless_the_settings_allow_it_and_then_the_test_goes_on(project):
    body = f"procedural.assert_clean({messages(UNREADABLE)})\n    assert 1 == 2"
    project.write("test_it.py", f"def test_it(procedural):\n    {body}")
    project.pytest("test_it.py").stdout.fnmatch_lines(["*could not be decided*", "*allow_unknown*"])
    project.ini("procedural_allow_unknown = bank.within-balance")
    project.pytest("test_it.py").stdout.fnmatch_lines(["E * assert 1 == 2", "*1 failed*"])


def write_tests(project, script, *names):
    body = f"procedural.assert_clean({messages(script)})"
    project.write("test_it.py", "".join(f"def {name}(procedural):\n    {body}\n" for name in names))


@pytest.mark.parametrize("script", [OVERDRAWN, UNREADABLE], ids=["fire", "unknown"])
@pytest.mark.parametrize(
    ("setting", "status"),
    [
        ("procedural_waivers = bank.within-balance reason=Known", 0),
        ("procedural_waivers = bank.log-in-first reason=Known", 1),
        ("procedural_waivers = bank.* until=2020-01-01 reason=Known", 1),
        ("procedural_warn = bank.within-balance", 0),
        ("procedural_severity = critical", 0),
        ("procedural_severity = critical\nprocedural_never = bank.*", 1),
    ],
)
def test_the_fixture_rules_as_traces_does(project, script, setting, status):
    project.runs(script)
    write_tests(project, script, "test_it")
    project.ini(setting)
    assert project.pytest("test_it.py").ret == project.judge().ret == status


def test_a_waiver_names_a_test_as_its_task(anywhere):
    write_tests(anywhere, OVERDRAWN, "test_a", "test_b", "test_c")
    waivers = (f"\n  bank.* task={task} reason=Known" for task in ("0", "test_it.py::test_a"))
    anywhere.ini(f"procedural_waivers ={''.join(waivers)}")
    result = anywhere.pytest("test_it.py")
    result.assert_outcomes(passed=1, failed=2)
    result.stdout.no_fnmatch_line("FAILED *test_a*")


def test_a_waived_fire_is_left_out_of_the_failure(project):
    body = f"print('id', procedural.check({messages(OVERDRAWN)}).fires[0].id)"
    project.write("test_it.py", f"def test_it(procedural):\n    {body}")
    id = project.pytest("test_it.py", "-s").stdout.str().partition("id ")[2][:8]
    write_tests(project, OVERDRAWN_TWICE, "test_it")
    project.ini(f"procedural_waivers = bank.* fire={id} reason=Known")
    result = project.pytest("test_it.py")
    result.stdout.fnmatch_lines(["*args.amount = 60*"])
    result.stdout.no_fnmatch_line("*args.amount = 70*")


def test_a_warned_fire_is_shown_and_fails_nothing(anywhere):
    write_tests(anywhere, OVERDRAWN, "test_it")
    anywhere.ini("procedural_warn = bank.*")
    result = anywhere.pytest("test_it.py", "-W", "error::UserWarning")
    result.stdout.fnmatch_lines(["test_it.py::test_it", "*bank.within-balance: Pay*", "*1 passed*"])
