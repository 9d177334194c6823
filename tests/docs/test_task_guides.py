"""The guides to coding agents, contracts and the guard, each followed from an empty folder."""

import json

import pytest
from guides import follow, steps

from pytest_procedural import check
from tests.docs.test_docs import shell


def test_the_guide_to_coding_agents(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path))
    follow(steps("coding-agents.md"), tmp_path)
    assert "no-false-test-claim" in (tmp_path / "report.html").read_text("utf-8")

    entries = json.loads((tmp_path / ".claude/settings.json").read_text())["hooks"].values()
    (hook,) = {entry["hooks"][0]["command"] for (entry,) in entries}
    assert '"deny"' in shell(f"{hook} < event.json", tmp_path).stdout
    warned = shell(f"{hook} --mode=warn < event.json", tmp_path).stdout
    assert "Leave releases to CI." in warned
    assert "deny" not in warned


def test_the_guide_to_contracts(tmp_path):
    follow(steps("contracts.md"), tmp_path)
    pack = tmp_path / "contracts/shop.yaml"
    pack.write_text(pack.read_text().replace("args.amount <=", "args.amont <="))
    assert "Did you mean `amount`?" in shell("procedural lint --traces logs", tmp_path).stdout


@pytest.fixture
def guarded(tmp_path):
    """`tests/frameworks` takes the last step, which needs LangChain."""
    follow(steps("guard.md", before="## 5."), tmp_path)
    return tmp_path


def test_a_pack_that_blocked_a_call_is_not_said_to_have_checked_nothing(guarded):
    [run] = check(guarded / "logs", guarded / "shop.yaml").runs
    assert (run.blocked, run.fires, run.warnings) == (2, [], [])


@pytest.mark.parametrize(
    ("options", "fired"),
    [
        ('mode="observe"', ["shop.only-pending", "shop.only-pending"]),
        ('mode="observe", modes={"shop.only-pending": "block"}', []),
    ],
)
def test_the_guard_starts_without_blocking(guarded, options, fired):
    agent = guarded / "agent.py"
    agent.write_text(agent.read_text().replace('"shop.yaml"', f'"shop.yaml", {options}'))
    assert shell("python agent.py", guarded).stdout.count("Cancelled A1") == len(fired)
    [run] = check(guarded / "logs", guarded / "shop.yaml").runs
    assert [fire.contract for fire in run.fires] == fired
