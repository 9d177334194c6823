"""A CI runner reads a job's log for commands, and must find none of a trace's there."""

import json
import re

import pytest
from bank import NO_LOG_IN
from scripting import simulation, write_run

from pytest_procedural._base.text import for_log, printable
from pytest_procedural._cli import main

COMMANDS = "::error::x ##vso[task.complete]x ##[error]x ##teamcity[buildProblem]"


def obeyed(log):
    return re.findall(r"(?m)^\s*::.*|##(?:vso|teamcity)?\[.*", log)


@pytest.fixture
def hostile(project):
    script = NO_LOG_IN.replace("Pay my bill.", "::error::x " * 40 + COMMANDS)
    script = script.replace("amount=20", f"amount=20, note={json.dumps(COMMANDS)}")
    simulations = [simulation(task, script) for task in (COMMANDS, "b")]
    path = write_run(project.path / "runs/a.json", simulations)
    path.with_name("::warning::run.json").write_bytes(path.read_bytes())
    return project


@pytest.mark.parametrize("options", [(), ("-vv", "-rA")])
def test_pytest_prints_no_command(hostile, monkeypatch, options):
    monkeypatch.setenv("CI", "true")
    log = str(hostile.judge(*options).stdout)
    assert "##vso\\x5btask.complete]" in log
    assert obeyed(log) == []


@pytest.mark.parametrize(
    "words",
    [
        ("check", "runs"),
        ("show", "runs/a.json", "b", "--full"),
        ("compare", "runs/::warning::run.json", "runs/a.json"),
        ("example", "runs/a.json", "bank.log-in-first"),
    ],
)
def test_no_subcommand_prints_a_command(hostile, capsys, words):
    assert main(words) != 2
    log = "".join(capsys.readouterr())
    assert log
    assert obeyed(log) == []


def test_other_text_is_left_alone():
    text = "## Title [1] a::b\n  x[0] ###STOP###"
    assert for_log(text) == printable(text, keep="\n") == text
    assert for_log("a", "\u00a0 ::group::b") == "a\n\u00a0 \\x3a:group::b"
