import json

import pytest
from bank import CLEAN, PACK
from projects import UPDATE
from scripting import messages, simulation, write_run


@pytest.mark.parametrize(
    ("traces", "cause"),
    [("missing", "missing: *"), ("empty", "empty: no trace found*"), ("odd", "*no contract fits*")],
)
def test_nothing_checked_is_not_green(project, traces, cause):
    project.write("contracts/bank.yaml", PACK + "fits: {domains: bank}\n")
    project.write("empty/README.md", "Nothing here.")
    write_run(project.path / "odd/a.json", [simulation(0, CLEAN)], domain="zoo")
    result = project.pytest(f"--traces={traces}", "--procedural-gate=off")
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines([f"error: {cause}"])


def test_a_run_in_which_the_agent_never_appears_is_not_green(project):
    project.runs("user: Hello?", "")
    result = project.judge()
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(["error: runs/a.json: nothing was checked*"])


@pytest.mark.parametrize(("named", "status"), [("get_acount", 1), ("un_get_account", 0)])
def test_a_misspelt_tool_is_not_green(project, named, status):
    project.runs(CLEAN)
    rule = f"  once: {{says: Look once., when: {{call: {named}}}, at_most: 1}}\n"
    pack = "version: 1\npack: bank\ncontracts:\n" + rule
    project.write("contracts/bank.yaml", pack)
    result = project.judge("--procedural-gate=off")
    assert result.ret == status
    assert ("Did you mean `get_account`?" in result.stdout.str()) == bool(status)


@pytest.mark.parametrize(("folder", "written"), [("logs-old", True), ("logs", False)])
@pytest.mark.parametrize("bad", ['{"messages": [', ""])
def test_a_bad_file_keeps_only_its_own_run_from_being_written(project, folder, written, bad):
    project.write("runs/logs/one.json", json.dumps(messages(CLEAN)))
    project.write(f"runs/{folder}/two.json", bad)
    assert project.judge(UPDATE).ret == pytest.ExitCode.TESTS_FAILED
    assert (project.path / "snapshots/logs.txt").exists() == written
