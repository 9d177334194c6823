"""Every report opens with the causes, and the terminal stays short however many items fail."""

import json
import re
import shutil
from itertools import takewhile

import pytest
from bank import CLEAN, NO_LOG_IN, NOT_READ, OVERDRAWN, PACK, UNREADABLE
from projects import UPDATE, accept

from pytest_procedural import check
from pytest_procedural._audit.results.causes import causes, main_causes, unknown_groups
from pytest_procedural._cli import main

IN_CREDIT = """\
  in-credit:
    says: Refund only to an account that is in credit.
    when: {call: refund}
    require: accounts[args.account].balance > 0
"""


def test_a_skipped_look_up_is_one_cause_whichever_contract_needed_it(project):
    pack = project.write("contracts/bank.yaml", PACK + IN_CREDIT)
    refund = NOT_READ.replace("pay(", "refund(")
    path = project.runs(NOT_READ, NOT_READ, refund, OVERDRAWN)
    found = causes(check(path, pack).runs)
    assert [(cause.name, cause.share, cause.tools) for cause in found] == [
        ("skipped look-up with `get_account`", 0.75, {"pay": 2, "refund": 1}),
        ("bank.within-balance", 0.25, {"pay": 1}),
    ]


def test_the_long_tail_is_not_among_the_main_causes(project):
    path = project.runs(*[OVERDRAWN] * 19, NO_LOG_IN)
    found = causes(check(path, project.path / "contracts/bank.yaml").runs)
    assert [cause.name for cause in main_causes(found)] == ["bank.within-balance"]


def test_one_new_fire_leads_many_accepted_ones(project, capsys):
    accept(project, *[OVERDRAWN] * 19, CLEAN)
    project.runs(*[OVERDRAWN] * 19, NO_LOG_IN)
    capsys.readouterr()
    main(["check", "runs"])
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[:2] == [
        "20 fires, from 2 causes",
        "1 5% bank.log-in-first at pay: major, 1 trace, 1 new, was 0",
    ]
    assert lines[2].startswith("e.g. 19/0: ")
    assert lines[3] == "19 95% bank.within-balance at pay: major, 19 traces, none new, was 19"


def test_unknowns_that_differ_only_in_values_and_places_are_one_group(project):
    later = "user: Hi.\nagent: Hello.\n" + UNREADABLE.replace('"A"', '"B"')
    path = project.runs(UNREADABLE, later, CLEAN.replace('"balance"', '"funds"'))
    groups = unknown_groups(check(path, project.path / "contracts/bank.yaml").runs)
    assert [[one.result.task for one in group.verdicts] for group in groups] == [["0", "1"], ["2"]]
    assert "<value>" in groups[0].reason
    assert '"funds"' in groups[1].reason


def test_a_replaced_breach_is_not_fixed(project):
    accept(project, OVERDRAWN, OVERDRAWN)
    project.runs(OVERDRAWN.replace("70", "80"), CLEAN)
    result = project.judge("--procedural-json=r.json")
    result.stdout.fnmatch_lines(["  snapshot * 1 new fire (1 major), 1 fixed, 1 replaced"])
    change = json.loads((project.path / "r.json").read_text())["runs"][0]["gate"]["change"]
    assert [(f["task"], f["fixed"], f["replaced"]) for f in change["gone"]] == [
        ("0", False, True),
        ("1", True, False),
    ]


def in_full(result):
    return re.findall(r"(?m)^_+ a::\d+/0::(\S+) +_+$", str(result.stdout))


def test_after_the_first_few_of_a_cause_a_failure_takes_one_line(anywhere, monkeypatch):
    monkeypatch.setenv("CI", "true")  # pytest then lists each failure with all of its text.
    anywhere.runs(*[OVERDRAWN] * 30, NO_LOG_IN, UNREADABLE)
    result = anywhere.judge("--junitxml=j.xml")
    result.assert_outcomes(failed=32, passed=32)
    shown, text = in_full(result), str(result.stdout)
    assert "bank.log-in-first" in shown
    assert "could not be decided" in text.partition("short test summary")[0]
    assert len(shown) < 12
    assert f"Only listed above: {32 - len(shown)} failures." in text
    failures, _, listed = text.partition("short test summary")
    assert (listed.count("FAILED traces::"), failures.count("  rerun: ")) == (32, len(shown))
    assert listed.count("  rerun: ") in (len(shown), 0)  # The oldest pytest lists only the ids.
    assert (anywhere.path / "j.xml").read_text().count("  rerun: ") >= 32
    assert len(in_full(anywhere.judge("-v"))) == 32


@pytest.mark.slow
def test_a_weaker_model_fills_under_200_lines(project, shared, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    path = project.write("runs/a.json", "")
    shutil.copyfile(shared / "traces/tau2/airline-claude-sonnet-4.5.json", path)
    (project.path / "contracts/bank.yaml").unlink()
    (project.path / "contracts").rmdir()
    project.judge(UPDATE)
    shutil.copyfile(shared / "traces/tau2/airline-qwen2.5-7b.json", path)
    result = project.judge("--procedural-markdown=r.md")
    assert result.parseoutcomes()["failed"] > 100
    # Where `CI` is set, an entry in pytest's list of failures may have several lines.
    ours = takewhile(lambda line: "short test summary info" not in line, result.outlines)
    assert sum(not line.endswith("%]") for line in ours) < 200
    markdown = (project.path / "r.md").read_text()
    assert "`airline.payment-in-profile` at `book_reservation`" in markdown[:1500]
    assert len(markdown) < 20_000
