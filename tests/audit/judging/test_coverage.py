import pytest
from bank import CLEAN, PACK

from pytest_procedural import check
from pytest_procedural._cli import main

RENAMED = CLEAN.replace("pay(", "send_money(")
WARNINGS = ["*no contract of `bank` triggered*", "*1 tool that no contract knows: `send_money`*"]


@pytest.mark.parametrize("gate", ["snapshot", "regression", "strict", "off"])
def test_a_renamed_tool_is_named_under_every_gate(project, gate):
    project.runs(RENAMED)
    result = project.judge(f"--procedural-gate={gate}")
    assert result.ret == (gate != "off")
    result.stdout.fnmatch_lines(WARNINGS)


def test_the_command_warns_too_and_once_for_a_group(project, capsys):
    project.runs(RENAMED)
    project.runs(RENAMED, name="b")
    assert main(["check", "runs", "--group-by=model"]) == 1
    lines = capsys.readouterr().out.splitlines()
    pytest.LineMatcher(lines).fnmatch_lines(WARNINGS)
    assert sum("warning" in line for line in lines) == 2


@pytest.mark.parametrize(
    ("addition", "unknown"),
    [
        ("", ["find_branch"]),
        ("include: protocol", ["find_branch"]),
        ("tools: {pay: {}, log_in: {}, get_account: {}, find_branch: {}}", []),
        ("  few: {says: Search little., when: {call: find_*}, at_most: 9}", []),
        ("  any: {says: Fine., when: {call: '*'}, require: tool != 'find_branch'}", []),
    ],
)
def test_which_tools_are_known(project, addition, unknown):
    project.write("contracts/bank.yaml", PACK + addition)
    (run,) = check(project.runs(CLEAN.replace("pay(", "mcp__bank__pay(") + "find_branch()")).runs
    assert run.unknown_tools == unknown
    assert len(run.warnings) == len(unknown)


def test_sound_real_runs_get_neither_warning(shared):
    report = check(shared / "traces/tau2/retail-gpt-4o-repeats")
    assert [text for run in report.runs for text in run.warnings if "no contract" in text] == []
