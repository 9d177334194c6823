import json
import xml.etree.ElementTree as ET

import pytest
from bank import CLEAN, OVERDRAWN, UNREADABLE
from projects import ODD
from scripting import simulation, write_run


def test_junit_names_each_case_and_survives_any_text(anywhere):
    nasty = "\x00\x1b[31m\ud800 ]]> <b>\ufffe"
    simulations = [simulation(task, OVERDRAWN) for task in (ODD, nasty)]
    for one in simulations:
        one["messages"][4]["content"] = json.dumps({"id": "A", "balance": 50, "note": nasty})
        one["messages"][5]["tool_calls"][0]["arguments"]["memo"] = nasty
        one["messages"][6]["content"] = nasty
    write_run(anywhere.path / "runs/a.json", simulations, model=nasty)
    result = anywhere.judge("--junitxml=out.xml", "--procedural-json=out.json")
    result.assert_outcomes(passed=2, failed=2)
    assert "\x1b" not in result.stdout.str()
    suite = ET.parse(anywhere.path / "out.xml").find("testsuite")

    def properties(node):
        return {p.get("name"): p.get("value") for p in node.findall("properties/property")}

    (case,) = [c for c in suite.iterfind("testcase[failure]") if properties(c)["task"] == ODD]
    assert (case.get("classname"), case.get("name")) == (f"traces.a.{ODD}/0", "bank.within-balance")
    assert properties(case) == {
        "run": "a",
        "task": ODD,
        "trial": "0",
        "contract": "bank.within-balance",
        "category": "argument_spec",
    }
    assert properties(suite).items() >= {("a.pass^1", "1.0"), ("a.joint^1", "0.0")}
    for name in ("out.xml", "out.json"):
        assert "sk-secret" not in (anywhere.path / name).read_text()


@pytest.mark.parametrize("traces", ["runs", "missing"])
def test_junit_holds_every_case_once_beside_ordinary_tests(anywhere, traces):
    anywhere.runs(CLEAN, OVERDRAWN, UNREADABLE)
    anywhere.write("test_own.py", "def test_own(): assert 'é' == ''")
    for paths in ([], ["test_own.py"]):
        anywhere.pytest(f"--traces={traces}", "--junitxml=out.xml", *paths)
        suite = ET.parse(anywhere.path / "out.xml").find("testsuite")
        cases = {(case.get("classname"), case.get("name")) for case in suite.iter("testcase")}
        assert len(cases) == int(suite.get("tests")) == (6 if traces == "runs" else 1) + len(paths)
        assert len(suite.findall("testcase/failure")) == int(suite.get("failures"))


def test_a_file_too_large_for_gitlab_gets_a_warning(project, monkeypatch):
    project.runs("user: Hi.\nagent: Hello.")
    project.judge("--junitxml=j.xml").stdout.no_fnmatch_line("*GitLab*")
    size = (project.path / "j.xml").stat().st_size
    monkeypatch.setattr("pytest_procedural._plugin.junit.GITLAB_LIMIT", size // 2)
    project.judge("--junitxml=j.xml").stdout.fnmatch_lines(["warning: j.xml has*GitLab*=trace*"])
