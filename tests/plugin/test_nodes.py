"""Collecting, selecting and explaining."""

import json
import shlex
import subprocess
import sys
import xml.etree.ElementTree as ET

import pytest
from bank import CHAT, CLEAN, NO_LOG_IN, OVERDRAWN, PACK, UNREADABLE
from projects import ODD, UPDATE
from scripting import simulation, write_run


def test_each_verdict_has_its_outcome(anywhere):
    anywhere.runs(CLEAN, OVERDRAWN, UNREADABLE, CHAT)
    anywhere.judge().assert_outcomes(passed=6, failed=2)
    result = anywhere.judge("-rs", "-o", "procedural_allow_unknown=bank.*")
    result.assert_outcomes(passed=6, failed=1, skipped=1)
    result.stdout.fnmatch_lines(["SKIPPED*unknown: message 5: *get_account*accounts*"])
    result.stdout.fnmatch_lines(["*1 violated, 1 unknown, 4 passed, 2 not triggered"])


def test_a_failure_explains_itself_and_its_command_reruns_it(project):
    write_run(project.path / "runs/a.json", [simulation(ODD, OVERDRAWN), simulation(1, OVERDRAWN)])
    result = project.judge()
    result.stdout.fnmatch_lines(
        [
            "bank.within-balance: Pay no more than the balance.*",
            "  policy section: Payments",
            "  at message 5, call 0: pay (the tool refused it)",
            "    args.amount = 70  (message 5)",
            "    accounts[[]args.account[]].balance = 50  (message 4)",
            '*4 result {"id": "A", "balance": 50}',
            '  >   5 agent  calls pay(account="A", amount=70)',
            "*6 error  Error: no funds",
        ]
    )
    assert ".py" not in result.stdout.str()
    command = next(line for line in result.outlines if "rerun:" in line and ODD in line)
    project.pytest(*shlex.split(command)[2:]).assert_outcomes(failed=1)


def test_a_run_and_a_task_may_have_brackets(anywhere):
    use_the_name(anywhere, "model[1m]")


@pytest.mark.parametrize("name", ["a[1", "x[1]/a]b@ [c].py", "a::b"])
def test_a_run_and_a_task_may_have_any_name(project, name):
    use_the_name(project, name)


def use_the_name(project, name):
    def write(*scripts):
        tasks = map(simulation, (name, "other"), scripts)
        write_run(project.path / f"runs/{name}.json", [*tasks])

    project.runs(CLEAN, name="model1")
    write(CLEAN, OVERDRAWN)
    project.judge(UPDATE, "-Werror").assert_outcomes(passed=7, xfailed=1)
    write(OVERDRAWN, CLEAN)
    result = project.judge("--junitxml=out.xml")
    result.assert_outcomes(passed=6, failed=2)
    failed = ET.parse(project.path / "out.xml").iterfind(".//testcase[failure]")
    dotted = name.replace("::", ".")
    assert {(case.get("classname"), case.get("name")) for case in failed} == {
        (f"traces.{dotted}.{dotted}/0", "bank.within-balance"),
        (f"traces.{dotted}", "snapshot"),
    }
    project.judge("--lf").assert_outcomes(failed=2)
    command = next(line for line in result.outlines if "rerun:" in line)
    project.pytest(*shlex.split(command)[2:]).assert_outcomes(failed=1)
    both = (f"traces::{name}::snapshot", f"traces::{name}::other/0")
    project.judge(*both).assert_outcomes(passed=2, failed=1)
    assert len(project.ids("--traces=runs", f"traces::{name}")) == 5


def test_ids_do_not_depend_on_where_the_traces_lie(project, tmp_path):
    project.runs(CLEAN, name="x/a")
    write_run(tmp_path / "x/a.json", [simulation(0, CLEAN)])
    ids = ["traces::x/a::0/0::bank.log-in-first", "traces::x/a::0/0::bank.within-balance"]
    assert project.ids("--traces=runs") == project.ids(f"--traces={tmp_path}") == ids


def test_selection(anywhere):
    runs = [simulation(ODD, OVERDRAWN), simulation(1, NO_LOG_IN), simulation(11, CLEAN)]
    write_run(anywhere.path / "runs/a.json", runs)
    anywhere.judge("-k", "PERSONA:Hard and balance").assert_outcomes(failed=1)
    anywhere.judge("-m", "transition_spec", "--strict-markers").assert_outcomes(failed=1, passed=2)
    anywhere.judge(f"--deselect=traces::a::{ODD}/0::bank.within-balance").assert_outcomes(
        failed=1, passed=4
    )
    anywhere.judge("traces::a::1/0").assert_outcomes(failed=1, passed=1)
    anywhere.judge().assert_outcomes(failed=2, passed=4)
    anywhere.judge("--lf").assert_outcomes(failed=2)


def test_one_item_per_trace_gives_the_same_report(project):
    project.runs(CLEAN, OVERDRAWN, UNREADABLE, CHAT)
    project.judge("--procedural-items=trace").assert_outcomes(passed=2, failed=2)
    assert project.report("--procedural-items=trace") == project.report()
    assert project.ids("--traces=runs", "--procedural-items=trace")[0] == "traces::a::0/0"


def test_hooks_add_readers_and_functions(project):
    project.write("runs/a.json", json.dumps({"steps": ["pay", "PAY!"]}))
    project.write(
        "contracts/bank.yaml",
        "version: 1\npack: bank\ncontracts:\n"
        "  calm: {says: Do not shout., when: {message: agent}, require: not loud(text)}",
    )
    project.write(
        "conftest.py",
        """
def read(path, document):
    if isinstance(document, dict) and "steps" in document:
        return [
            {"task_id": n, "messages": [{"role": "assistant", "content": text}]}
            for n, text in enumerate(document["steps"])
        ]

def pytest_procedural_readers():
    return [read]

def pytest_procedural_functions():
    return {"loud": str.isupper}
""",
    )
    project.judge().assert_outcomes(passed=1, failed=1)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--procedural-gate=strikt", "*Did you mean `strict`?"),
        ("--procedural-items=pairs", "*Did you mean `pair`?"),
        ("--procedural-level=2", "*between 0 and 1*"),
        ("--procedural-group-by=domian", "*Did you mean `domain`?"),
        ("--contracts=retial", "*Did you mean `retail`?"),
    ],
)
def test_bad_options(project, option, cause):
    project.runs(CLEAN)
    project.judge(option).stderr.fnmatch_lines([cause])


def test_a_report_without_traces_is_an_error(project):
    project.pytest("--procedural-json=r.json").stderr.fnmatch_lines(["*--traces=PATH*"])


def test_without_traces_pytest_loads_one_small_module(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import sys\n"
        "def test_it():\n"
        "    ours = {name for name in sys.modules if name.startswith('pytest_procedural.')}\n"
        "    names = '_entry', '_base', '_base.options'\n"
        "    assert ours == {f'pytest_procedural.{name}' for name in names}\n"
    )
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout


def test_pytest_does_not_rewrite_our_modules(tmp_path):
    # The call does what pytest does for a plugin that was installed from a wheel.
    (tmp_path / "conftest.py").write_text(
        "import pytest\npytest.register_assert_rewrite('pytest_procedural._engine.fire', 'other')\n"
    )
    (tmp_path / "other.py").write_text("")
    (tmp_path / "test_it.py").write_text(
        "import other\n"
        "from pytest_procedural._engine import fire as _fire\n"
        "def test_it():\n"
        "    assert type(other.__loader__).__name__ == 'AssertionRewritingHook'\n"
        "    assert type(_fire.__loader__).__name__ == 'SourceFileLoader'\n"
    )
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout


def test_a_run_leaves_the_collector_and_the_importers_as_they_were(project):
    project.runs(OVERDRAWN)
    program = (
        "import gc, sys, pytest\n"
        "finders = [*sys.meta_path]\n"
        "assert pytest.main(['--traces=runs']) == 1\n"
        "assert (gc.get_freeze_count(), sys.meta_path) == (0, finders)\n"
    )
    assert project.pytester.runpython_c(program).ret == 0


def test_a_category_cannot_be_one_of_pytests_markers(project):
    project.runs(OVERDRAWN)
    project.write("contracts/bank.yaml", PACK + "    category: skip\n")
    project.judge().stderr.fnmatch_lines(["*bank.yaml:16: `skip` has a meaning of its own*"])
