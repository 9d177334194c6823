"""The commands and the project's settings."""

import json
from unittest.mock import Mock

import pytest
from bank import CLEAN, NO_LOG_IN, OVERDRAWN, PACK
from projects import accept

from pytest_procedural._audit.judging import batch
from pytest_procedural._cli import main


def checked(project, *options):
    status = main(["check", "runs", "--json=c.json", *options])
    return status, json.loads((project.path / "c.json").read_text())


def test_check_gives_pytests_report(project, capsys):
    accept(project, OVERDRAWN, CLEAN, CLEAN)
    project.runs(OVERDRAWN, OVERDRAWN, NO_LOG_IN)
    project.ini("procedural_warn = bank.log-*\nprocedural_floors = joint^1 >= 0.5")
    status, report = checked(project, "--gate=snapshot")
    assert "settings in pytest.ini: procedural_floors, procedural_warn" in capsys.readouterr().err
    assert (status, report) == (1, project.report())
    assert checked(project) == (1, report)
    assert checked(project, "--no-settings")[1]["runs"][0]["clean_k"] == {"1": 0}


#: A setting, what the snapshot accepts, today's traces, and the exit status of `check` and `show`.
PROJECTS = [
    ("", None, [CLEAN], 0, 0),
    ("", None, [NO_LOG_IN], 1, 1),
    ("", [NO_LOG_IN], [NO_LOG_IN], 0, 0),
    ("", [CLEAN], [NO_LOG_IN], 1, 1),
    ("", [NO_LOG_IN], [CLEAN], 1, 0),
    ("", [CLEAN, CLEAN], [CLEAN], 1, 0),
    ("procedural_gate = off", None, [NO_LOG_IN], 0, 0),
    ("procedural_gate = off\nprocedural_floors = pass^2 >= 1", None, [CLEAN], 0, 0),
    ("procedural_gate = strict", [NO_LOG_IN], [NO_LOG_IN], 1, 1),
    ("addopts = -q --procedural-gate strict", [NO_LOG_IN], [NO_LOG_IN], 1, 1),
    ("procedural_gate = regression", [CLEAN] * 12, [NO_LOG_IN, *[CLEAN] * 11], 0, 0),
    ("procedural_gate = regression", [CLEAN] * 12, [NO_LOG_IN] * 12, 1, 0),
    ("procedural_gate = regression", None, [NO_LOG_IN], 1, 1),
    ("procedural_never = bank.*", [NO_LOG_IN], [NO_LOG_IN], 1, 1),
    ("procedural_warn = bank.*", None, [NO_LOG_IN], 0, 0),
    ("procedural_off = bank.log-in-first", None, [NO_LOG_IN], 0, 0),
    ("procedural_severity = critical", None, [NO_LOG_IN], 0, 0),
    ("procedural_waivers = bank.* reason=Known", None, [NO_LOG_IN], 0, 0),
    ("procedural_waivers = bank.* task=0 reason=Known", None, [NO_LOG_IN] * 2, 1, 0),
    ("procedural_waivers = bank.* until=2020-01-01 reason=Old", [NO_LOG_IN], [NO_LOG_IN], 1, 1),
    ("procedural_floors = pass^2 >= 1", [CLEAN], [CLEAN], 1, 0),
    ("procedural_floors = joint^1 >= 1", [NO_LOG_IN], [NO_LOG_IN], 1, 0),
    ("procedural_snapshots = elsewhere", [NO_LOG_IN], [NO_LOG_IN], 1, 1),
    ("contracts = stricter.yaml", None, [CLEAN], 1, 1),
    ("addopts = --contracts=stricter.yaml", None, [CLEAN], 1, 1),
    ("procedural_baseline = absent", None, [CLEAN], 2, 0),
    ("procedural_group_by = policy", None, [CLEAN], 2, 2),
    ("procedural_never = bank.misspelt", None, [CLEAN], 2, 2),
    ("procedural_never = bnak.*\naddopts = --contracts=contracts", None, [CLEAN], 2, 2),
    ("this is no setting", None, [CLEAN], 2, 2),
]


@pytest.mark.parametrize(("setting", "accepted", "scripts", "status", "of_first_trace"), PROJECTS)
def test_pytest_and_the_command_agree(project, setting, accepted, scripts, status, of_first_trace):
    if accepted:
        accept(project, *accepted)
    project.runs(*scripts)
    project.write("stricter.yaml", PACK.replace("args.amount", "1000"))
    project.ini(setting)
    assert main(["check", "runs", "--json=c.json"]) == status
    assert main(["show", "runs", "0"]) == of_first_trace
    assert bool(project.judge("--procedural-json=p.json").ret) == bool(status)
    if status < 2:
        assert (project.path / "c.json").read_text() == (project.path / "p.json").read_text()
        assert main(["check", "runs", "--shard=1/1", "--json=c.json"]) == status
        assert main(["merge", "c.json"]) == status


def test_they_agree_on_a_lost_run(project):
    other = project.runs(CLEAN, name="b")
    accept(project, CLEAN)
    other.unlink()
    assert (main(["check", "runs"]), project.judge().ret) == (2, 1)


def test_they_agree_on_each_shard_of_a_run_that_is_judged_whole(project):
    accept(project, CLEAN, CLEAN)
    project.runs(CLEAN, NO_LOG_IN)
    for shard, status in ((1, 0), (2, 1)):
        assert main(["check", "runs", f"--shard={shard}/2", f"--json={shard}.json"]) == status
        assert project.judge(f"--procedural-shard={shard}/2").ret == status
    assert main(["merge", "1.json", "2.json"]) == 1


def test_they_agree_on_the_root_of_a_project_without_settings(project, monkeypatch):
    project.ini("")
    accept(project, NO_LOG_IN)
    monkeypatch.chdir("runs")
    assert main(["check", "."]) == project.pytest("--traces=.").ret == 0


def test_check_judges_once(project, monkeypatch):
    project.runs(NO_LOG_IN, CLEAN)
    project.ini("procedural_off = bank.log-in-first")
    monkeypatch.setattr(batch, "judge_trace", judging := Mock(wraps=batch.judge_trace))
    assert (main(["check", "runs"]), judging.call_count) == (0, 2)


def test_check_and_merge_go_by_the_least_severity(project):
    project.runs(OVERDRAWN)
    for severity, status in (("major", 1), ("critical", 0)):
        assert checked(project, f"--severity={severity}", "--shard=1/1")[0] == status
        assert main(["merge", "c.json"]) == status


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pytest.ini", "[pytest]\nprocedural_off = bank.log-in-first"),
        ("tox.ini", "[pytest]\nprocedural_off =\n  bank.log-in-first"),
        ("setup.cfg", "[tool:pytest]\nprocedural_off = 'bank.log-*'"),
        ("pytest.toml", "[pytest]\nprocedural_off = ['bank.log-in-first']"),
        ("pyproject.toml", "[tool.pytest]\nprocedural_off = ['bank.log-in-first']"),
        ("pyproject.toml", "[tool.pytest.ini_options]\nprocedural_off = 'bank.log-in-first'"),
    ],
)
def test_each_of_pytests_files_is_found_from_a_folder_below(project, monkeypatch, name, text):
    project.runs(NO_LOG_IN)
    project.write(name, text)
    project.write("deep/pyproject.toml", "[tool.ruff]")
    monkeypatch.chdir("deep")
    assert main(["check", "../runs", "--json=../c.json"]) == 0
    assert [*json.loads((project.path / "c.json").read_text())["contracts"]] == [
        "bank.within-balance"
    ]


def test_check_leaves_pytests_report_files_alone_and_takes_other_packs(project, capsys):
    project.runs(NO_LOG_IN)
    project.write("other.yaml", PACK.replace("pack: bank", "pack: other"))
    project.ini("procedural_json = r.json\nprocedural_warn = bank.* other.log-in-first")
    assert checked(project, "--contracts=other.yaml")[1]["runs"][0]["clean_k"] == {"1": 1}
    assert not (project.path / "r.json").exists()


def test_a_playbook_has_the_worst_rule_first_and_none_that_is_excused(project, capsys):
    def rules(*options):
        assert main(["playbook", "runs", *options]) == 0
        return [entry["r"].split()[0] for entry in json.loads(capsys.readouterr().out)["entries"]]

    project.runs(NO_LOG_IN, NO_LOG_IN, OVERDRAWN)
    project.ini("procedural_severities = bank.log-in-first = minor")
    assert rules() == ["Pay", "Log"]
    assert rules("--severity=major") == ["Pay"]
    assert rules("--no-settings") == ["Log", "Pay"]
