"""The skill that teaches a coding assistant to write packs."""

import re
import shlex
import textwrap
from pathlib import Path
from typing import get_args

import pytest
import yaml
from kit import HEAD

from pytest_procedural._authoring.diagnostics import DiagnosticName
from pytest_procedural._cli import main
from pytest_procedural._cli.init import SKILL

TEXT = SKILL.read_text("utf-8")
PACK, FACTS, KINDS, VARIED = re.findall(r"```yaml\n(.*?)```", TEXT, re.DOTALL)
(POLICY,) = re.findall(r"```markdown\n(.*?)```", TEXT, re.DOTALL)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_it_is_short_and_in_the_agent_skills_format():
    header = yaml.safe_load(TEXT.split("---\n")[1])
    assert header["name"] == SKILL.parent.name
    assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", header["name"])
    assert 0 < len(header["description"]) <= 1024
    assert len(TEXT.split()) < 2500


@pytest.mark.parametrize(
    "pack",
    [PACK + textwrap.indent(KINDS, "  "), HEAD + FACTS, VARIED],
    ids=["kinds", "facts", "varied"],
)
def test_its_packs_do_what_their_examples_say(pack, capsys):
    Path("pack.yaml").write_text(pack, "utf-8")
    Path("policy.md").write_text(POLICY, "utf-8")
    assert main(["lint", "pack.yaml", "--strict"]) == 0, capsys.readouterr()


def test_its_findings_exist():
    named = re.findall(r"`([a-z]+-[a-z]+)`", TEXT.partition("## When lint warns")[2])
    assert named
    assert {*named} <= {*get_args(DiagnosticName)}


def test_its_commands_run(capsys):
    assert main(["demo"]) == 0
    words = {"LOGS": "demo/logs", "NAME": "p", "TASK": "simple", "CONTRACT_ID": "p.c"}
    commands = re.findall(r"`procedural (\w+ [^`]+)`", TEXT)
    assert len(commands) == 6
    for command in commands:
        status = main([words.get(word, word) for word in shlex.split(command)])
        assert status in (0, 1), (command, capsys.readouterr().err)
        rule = "contracts: {c: {says: Never., when: {call: renew_loan}, at_most: 0}}"
        Path("contracts/p.yaml").write_text(HEAD + rule)


def test_init_writes_it_and_keeps_an_edited_copy(capsys):
    copy = Path(".agents/skills/procedural-contracts/SKILL.md")
    assert main(["init", "--skill"]) == main(["init", "--skill"]) == 0
    assert copy.read_text("utf-8") == TEXT
    copy.write_text("mine")
    assert (main(["init", "--skill"]), copy.read_text()) == (2, "mine")
    assert main(["init", "--skill", "--skills-folder=.claude/skills"]) == 0
    assert Path(".claude/skills/procedural-contracts/SKILL.md").is_file()
