import json
import subprocess

import pytest

from pytest_procedural._cli import main
from pytest_procedural._live.hooks.clients import CLIENTS

THEIRS = {"type": "command", "command": "./format.sh"}
OLD = {"type": "command", "command": "procedural hook --contracts=coding"}


@pytest.fixture
def settings(tmp_path, monkeypatch):
    (project := tmp_path / "a project").mkdir()
    monkeypatch.chdir(project)
    (project / ".claude").mkdir()
    return project / ".claude/settings.json"


def test_what_is_there_is_kept_and_an_earlier_entry_is_replaced(settings):
    groups = [{"matcher": "Edit", "hooks": [THEIRS, OLD]}, {"hooks": [OLD]}]
    settings.write_text(json.dumps({"model": "é", "hooks": {"PreToolUse": groups, "Setup": []}}))
    for _ in range(2):
        assert main(["hook", "--install=claude-code", "--mode=warn"]) == 0
    saved = json.loads(settings.read_text("utf-8"))
    theirs, ours = saved["hooks"]["PreToolUse"]
    assert (saved["model"], saved["hooks"]["Setup"]) == ("é", [])
    assert theirs == {"matcher": "Edit", "hooks": [THEIRS]}
    assert ours["hooks"][0]["command"].endswith(" hook --contracts=coding --mode=warn")


@pytest.mark.parametrize("text", ["{// a note\n}", "[]", '{"hooks": []}', '{"hooks": {"Stop": 1}}'])
def test_settings_that_cannot_be_read_are_left_alone(settings, capsys, text):
    settings.write_text(text)
    assert main(["hook", "--install=claude-code"]) == 2
    assert "settings.json" in capsys.readouterr().err
    assert settings.read_text() == text


def test_a_pack_that_would_block_every_call_is_not_installed(settings):
    assert main(["hook", "--install=claude-code", "--contracts=missing.yaml"]) == 2
    assert not settings.exists()


@pytest.mark.slow
def test_the_command_finds_the_pack_from_another_folder(settings, monkeypatch):
    project = settings.parents[1]
    (project / "my team.yaml").write_text("{version: 1, pack: team, include: coding}")
    assert main(["hook", "--install=copilot", "--contracts=my team.yaml"]) == 0
    (hook,) = json.loads((project / CLIENTS["copilot"].settings).read_text())["hooks"]["PreToolUse"]
    monkeypatch.setenv("COPILOT_PROJECT_DIR", str(project))
    monkeypatch.setenv("COPILOT_HOME", str(project))
    call = {"tool_name": "Bash", "tool_input": {"command": "git push -f"}}
    event = json.dumps({"hook_event_name": "PreToolUse", "session_id": "1", **call})
    options = {"shell": True, "cwd": settings.parent, "input": event, "text": True}
    assert '"deny"' in subprocess.check_output(hook["command"], **options)
