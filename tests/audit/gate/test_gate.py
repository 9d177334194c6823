import difflib
import re

import pytest
from bank import CLEAN, NO_LOG_IN, OVERDRAWN, PACK
from projects import UPDATE, accept

from pytest_procedural._base.installed import release


def test_a_new_fire_fails_its_own_item_and_changes_two_lines(anywhere):
    path = accept(anywhere, CLEAN, OVERDRAWN)
    before = path.read_text()
    anywhere.judge().assert_outcomes(passed=4, xfailed=1)
    anywhere.runs(NO_LOG_IN, OVERDRAWN)
    result = anywhere.judge()
    result.assert_outcomes(passed=3, xfailed=1, failed=1)
    result.stdout.fnmatch_lines(["FAILED traces::a::0/0::bank.log-in-first*"])
    assert path.read_text() == before
    anywhere.judge(UPDATE)
    diff = difflib.ndiff(before.splitlines(), path.read_text().splitlines())
    counts, fire = (line for line in diff if line.startswith("+"))
    assert counts.startswith("+ contract bank.log-in-first fires=1 violated=1/2 unknown=0")
    assert re.fullmatch(
        r"\+   bank.log-in-first 0/0:\w{8} # pay: This was not preceded by .*", fire
    )


def test_one_fire_swapped_for_another_fails_its_own_item(anywhere):
    accept(anywhere, OVERDRAWN)
    anywhere.runs(OVERDRAWN.replace("70", "7000"))
    result = anywhere.judge()
    result.assert_outcomes(passed=2, failed=1)
    result.stdout.fnmatch_lines(["*another fire than the snapshot*", "FAILED traces::a::0/0::*"])


def test_a_fire_that_moves_or_is_reworded_stays_accepted(project):
    accept(project, OVERDRAWN)
    project.runs("user: Hi.\nagent: Hello.\n" + OVERDRAWN)
    project.write("contracts/bank.yaml", PACK.replace("Pay no", "Send no") + "    explain: Much.")
    project.judge().assert_outcomes(passed=2, xfailed=1)


def test_without_a_snapshot_nothing_is_accepted(project):
    project.runs(OVERDRAWN)
    for gate in ("snapshot", "regression"):
        result = project.judge(f"--procedural-gate={gate}")
        result.assert_outcomes(passed=1, failed=1)
        result.stdout.fnmatch_lines(["No snapshot for 1 run*--snapshot-update*"])


def test_strict_ignores_the_snapshot_and_off_accepts_all(project):
    accept(project, OVERDRAWN)
    project.judge("--procedural-gate=strict").assert_outcomes(passed=1, failed=1)
    project.runs(NO_LOG_IN)
    project.ini("procedural_never = bank.*\nprocedural_floors = joint^1 >= 1")
    assert project.judge("--procedural-gate=off").ret == 0


@pytest.mark.parametrize("gate", ["snapshot", "regression"])
@pytest.mark.parametrize(
    ("digest", "release", "note"),
    [
        (None, release(), "*The contract was added or switched on since the snapshot. Review*"),
        ("000000", release(), "*The contract has changed since the snapshot. Review*"),
        ("000000", "0.2.9", f"*from release 0.2.9, and this is {release()}*--snapshot-update*"),
    ],
)
def test_a_new_fire_fails_whatever_changed_and_says_what_did(project, gate, digest, release, note):
    project.ini(f"contracts = protocol\nprocedural_gate = {gate}")
    path = accept(project, *["user: Hi.\nlook()\n+ look()"] * 12)
    rule = "protocol.one-tool-call-per-message"
    older = f"contract {rule} fires=0 violated=0/0 unknown=0 builtin={digest}\n" if digest else ""
    text = re.sub(rf".*{rule}.*\n", "", path.read_text()).replace("\ntask 0", f"{older}\ntask 0")
    path.write_text(re.sub(r"release=\S+", f"release={release}", text))
    result = project.judge()
    assert result.ret == 1
    result.stdout.fnmatch_lines([note])
    assert project.judge(UPDATE).ret == project.judge().ret == 0


def test_another_release_with_the_same_verdicts_is_green(project):
    project.ini("contracts = protocol contracts")
    path = accept(project, OVERDRAWN)
    text = re.sub(r"builtin=\w+", "builtin=0", path.read_text())
    path.write_text(text.replace(f"release={release()}", "release=0.2.9"))
    assert project.judge().ret == 0


def test_a_contract_that_is_switched_back_on_is_not_excused(project):
    project.runs("user: Hi.\nlook()\n+ look()")
    project.ini("contracts = protocol")
    project.judge(UPDATE, "-o", "procedural_off=protocol.one-tool-call-per-message")
    assert project.judge().parseoutcomes()["failed"] == 1


def test_a_new_contract_of_the_projects_own_is_not_excused(project):
    project.write("contracts/bank.yaml", PACK[: PACK.index("  within-balance")])
    accept(project, OVERDRAWN)
    project.write("contracts/bank.yaml", PACK)
    project.judge().assert_outcomes(passed=2, failed=1)


def test_a_group_with_an_unreadable_file_is_not_written_down(project):
    project.write("runs/b.json", project.runs(OVERDRAWN).read_text()[:-20])
    result = project.judge(UPDATE, "--procedural-group-by=model")
    result.stdout.fnmatch_lines(["*left as it is*"])
    assert not (project.path / "snapshots").exists()
