"""`procedural check` and `show`, and the Python functions."""

import json
import os
import subprocess
import sys
from importlib.metadata import version

import pytest
from bank import CHAT, CLEAN, NO_LOG_IN, OVERDRAWN, OVERDRAWN_TWICE, UNREADABLE
from scripting import simulation, write_run

from pytest_procedural import InputError, check, load_contracts, load_traces
from pytest_procedural._cli import main


def test_check_is_the_same_audit_without_pytest(project):
    project.runs(CLEAN, OVERDRAWN, UNREADABLE)
    assert main(["check", "runs", "--json=check.json"]) == 1
    report = json.loads((project.path / "check.json").read_text())
    assert report == project.report()
    assert report["runs"][0]["gate"]["passed"] is False
    (run,) = report["runs"]  # The function applies no gate.
    run["gate"], run["fires"][0]["fails"], run["results"][2]["unaccepted"] = None, False, []
    assert report == check(load_traces("runs"), load_contracts("contracts")).model_dump(mode="json")


def test_exit_status(project, capsys):
    project.runs(CLEAN)
    assert main(["check", "runs"]) == 0
    project.write("runs/b.json", '{"simulations": [')
    assert main(["check", "runs"]) == 2
    assert "error: runs/b.json" in capsys.readouterr().out
    with pytest.raises(InputError, match=r"b\.json"):
        check("runs")


def test_the_figures(project):
    write_run(
        project.path / "runs/a.json",
        [
            simulation("x", CLEAN, 0),
            simulation("x", OVERDRAWN, 1),
            simulation("y", CLEAN, 0),
            simulation("y", UNREADABLE, 1),
            simulation("z", OVERDRAWN_TWICE, 0, reward=0),
            simulation("z", "user: Hello?", 1, reward=0, ending="max_steps"),
            simulation("z", "", 2, reward=None, ending="infrastructure_error"),
        ],
    )
    (run,) = check("runs").runs
    assert (run.traces, run.excluded, run.cut_off, run.with_unknown, run.idle) == (6, 1, 1, 1, 1)
    assert run.pass_k == {1: 2 / 3, 2: 2 / 3}
    assert run.clean_k == run.joint_k == {1: 1 / 2, 2: 1 / 3}
    assert run.tax_k == {1: 1 / 6, 2: 1 / 3}
    assert (dict(run.blind_spot), dict(run.recall)) == (
        {"count": 1, "of": 4},
        {"count": 1, "of": 2},
    )
    assert run.auc == (4 + 1.5) / 8
    assert run.categories == {"argument_spec": 1 / 3, "transition_spec": 0}
    guard = run.counterfactual
    assert (guard.stopped, guard.calls_after, guard.interrupted.count) == (2, 1, 1)
    assert (guard.tools, guard.contracts) == ({"pay": 3}, {"bank.within-balance": 3})
    assert (run.results[1].stop.message, run.results[1].stop.tool) == (5, "pay")


def test_what_was_not_recorded_is_null(project):
    write_run(project.path / "runs/a.json", [simulation(0, CLEAN, reward=None)])
    (run,) = check("runs").runs
    assert (run.pass_k, run.joint_k, run.clean_k) == ({1: None}, {1: None}, {1: 1})
    assert run.blind_spot is run.recall is run.auc is run.cost is None


def test_a_policy_that_a_pack_was_not_written_for_gets_one_warning(project, capsys):
    project.runs(CHAT, CHAT, domain="retail", policy="Be kind.")
    (run,) = check("runs", "retail").runs
    assert "retail" in run.policy_drift
    main(["check", "runs", "--contracts=retail"])
    assert capsys.readouterr().out.count("policy text") == 1


def test_the_same_bytes_under_any_hash_seed_and_locale(shared, tmp_path):
    outputs = set()
    for seed, locale in (("1", "C"), ("2", "C.UTF-8")):
        command = [sys.executable, "-m", "pytest_procedural", "check", shared / "traces/tau2"]
        environment = {**os.environ, "PYTHONHASHSEED": seed, "LC_ALL": locale}
        done = subprocess.run(
            [*command, "--json=r.json"], env=environment, cwd=tmp_path, capture_output=True
        )
        assert done.returncode == 1
        outputs.add((done.stdout, (tmp_path / "r.json").read_bytes()))
    assert len(outputs) == 1


def test_show_puts_fires_in_place(project, capsys):
    project.runs(CLEAN, NO_LOG_IN, UNREADABLE)
    assert main(["show", "runs", "traces::a::1/0::bank.log-in-first"]) == 1
    pytest.LineMatcher(capsys.readouterr().out.splitlines()).fnmatch_lines(
        [
            "a::1/0 (reward 1.0, ending user_stop, 1 fire)",
            "   0 user   Pay my bill.",
            "   3 agent  calls pay(*)",
            "  !! FIRE bank.log-in-first, at message 3, call 0: pay (it went through)",
            "  !!   Log the user in before paying. *",
            "   4 result ok",
        ]
    )
    assert main(["show", "runs", "2"]) == 1
    printed = capsys.readouterr().out
    assert "UNKNOWN bank.within-balance" in printed
    assert "??   fix: Have the fact read" in printed
    assert main(["show", "runs"]) == 2
    assert "3 traces match" in capsys.readouterr().err


@pytest.mark.parametrize("prefix", ["mcp__my_bank__", "mcp_my_bank_", "bank__", "bank.", "bank/"])
def test_a_servers_prefix_hides_no_call(project, prefix):
    path = project.runs(OVERDRAWN)
    path.write_text(path.read_text().replace('"name": "', f'"name": "{prefix}'))
    assert check("runs").runs[0].results[0].violated == ["bank.within-balance"]


@pytest.mark.parametrize(
    ("shown", "sent", "violated"), [("7", '"7"', True), ('"7"', "7", True), ("8", '"7"', False)]
)
def test_an_id_is_the_same_as_a_number_and_as_text(project, shown, sent, violated):
    project.runs(f'get_account() -> {{"id": {shown}, "balance": 5}}\npay(account={sent}, amount=9)')
    (run,) = check("runs").runs
    reasons = [fire.explanation for fire in run.fires if fire.contract == "bank.within-balance"]
    assert len(reasons) == 1
    assert [".balance` is 5" in reason for reason in reasons] == [violated]
    assert ("never looked up" in reasons[0]) != violated


def test_broken_arguments_fire_where_no_tool_is_known(project):
    call = {"id": "1", "function": {"name": "pay", "arguments": '{"amount": '}}
    project.write("log.json", json.dumps([{"role": "assistant", "tool_calls": [call]}]))
    (run,) = check("log.json", "protocol").runs
    assert run.results[0].violated == ["protocol.arguments-fit-schema"]


def test_the_summary_is_the_same_with_and_without_a_report(project, capsys):
    project.write(
        "contracts/bank.yaml",
        "version: 1\npack: bank\ncontracts:\n  close-first:\n    says: Close what you open.\n"
        "    when: {call: open}\n    per: args.id\n    eventually: {call: close}\n"
        "    before: {call: leave, any_key: true}\n    explain: An account is still open.\n",
    )
    project.runs('user: Hi.\nopen(id="A")\nopen(id="B")\nleave()')
    summaries = []
    for options in ([], ["--json=report.json"]):
        assert main(["check", "runs", *options]) == 1
        summaries.append(capsys.readouterr().out)
    assert summaries[0] == summaries[1]
    assert "accepted" not in summaries[0]


def test_the_version(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"procedural {version('pytest-procedural')}\n"
