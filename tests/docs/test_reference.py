"""What users' programs rely on is named in the manual, and the way in stays short."""

import json
import re

import pytest

import pytest_procedural
from pytest_procedural._cli import main
from tests.docs.test_docs import ROOT, shell

PAGES = [*ROOT.glob("docs/*.md"), *ROOT.glob("docs/guides/*.md")]
NAMED = {*re.findall(r"[\w-]+", " ".join(page.read_text("utf-8") for page in PAGES))}
COMMANDS = "check show example init lint compare merge hook export proxy run playbook demo"


@pytest.mark.parametrize("command", COMMANDS.split())
def test_every_option_of_a_command(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    options = {*re.findall(r"^  (--[\w-]+)", capsys.readouterr().out, re.MULTILINE)}
    assert command in NAMED
    assert {o for o in options if not {o, f"--procedural{o[1:]}"} & NAMED} == set()


def test_every_option_and_setting_of_pytest(tmp_path):
    names = {
        *re.findall(r"^  ((?:--)?procedural[\w-]+)", shell("pytest -h", tmp_path).stdout, re.M)
    }
    assert "procedural_waivers" in names
    assert {n for n in names if not {n, "--" + n.replace("_", "-")} & NAMED} == set()


def test_every_public_name():
    assert {*pytest_procedural.__all__} - NAMED == set()


def test_every_field_of_the_report():
    report = json.loads(pytest_procedural.check(ROOT / "examples/runs").model_dump_json())
    run = report["runs"][0]
    code = re.findall(r"`(\w+)`", (ROOT / "docs/reports.md").read_text("utf-8"))
    assert {*report, *run, *run["results"][0], *run["fires"][0]} - {*code} == set()


def test_the_path_for_a_new_team_is_within_4000_words():
    readme = (ROOT / "README.md").read_text("utf-8")
    path = re.findall(r"\]\((.*?)\)", readme.split("**The path")[1].split("\n\n")[0])
    assert len(path) == 2
    assert len(" ".join([readme, *((ROOT / p).read_text("utf-8") for p in path)]).split()) <= 4000
