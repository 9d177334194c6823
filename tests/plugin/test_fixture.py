from bank import CLEAN, OVERDRAWN, UNREADABLE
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
