"""The manual's commands and code, run as written."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from pytest_procedural import check

ROOT = Path(__file__).parents[2]


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    return [(language, text) for language, text in found if language in languages]


def shell(command, folder):
    variables = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTEST_ADDOPTS": "-p procedural -p syrupy",
        "COLUMNS": "100",
    }
    return subprocess.run(
        command, shell=True, cwd=folder, env=os.environ | variables, capture_output=True, text=True
    )


def run_session(text, folder):
    """Each command must print the lines that are shown after it. Returns where a `cd` has led."""
    for step in text.split("$ ")[1:]:
        command, *shown = step.splitlines()
        if command.startswith("cd "):
            folder /= command.removeprefix("cd ")
            continue
        done = shell(command, folder)
        assert not done.stderr, command
        for line in shown:
            assert line.strip() in done.stdout, f"{line}\nis not from {command}\n{done.stdout}"
        fails = re.search(r"\d failed|FIRE|worst fires", step)
        assert done.returncode == bool(fails), f"{command}\n{done.stdout}"
    return folder


def follow(page, folder):
    """Run a page's `console` blocks, and write each block that it says to save or to add."""
    text = (ROOT / page).read_text()
    steps = re.findall(r"(.*?)^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    for before, language, block in steps:
        lead = " ".join(before.strip().rpartition("\n\n")[2].split())
        if language == "console":
            folder = run_session(block, folder)
        elif named := re.search(r"this (as|to the end of) `([^`]+)`", lead):
            (path := folder / named[2]).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block if named[1] == "as" else path.read_text() + block)
    return folder


@pytest.fixture
def project(tmp_path):
    shutil.copytree(ROOT / "examples/runs", tmp_path / "runs")
    shutil.copytree(ROOT / "snapshots", tmp_path / "snapshots")
    return tmp_path


class TestFromAnEmptyFolder:
    """`.ci/installed` runs these too, where only the package and what it needs are installed."""

    def test_the_readme(self, tmp_path):
        folder = follow("README.md", tmp_path)
        ((_, pack),) = blocks("README.md", "yaml")
        (folder / "shop.yaml").write_text(pack)
        assert "1 contract in 1 pack: 0 errors" in shell("procedural lint shop.yaml", folder).stdout

    def test_the_guide_to_tau2(self, tmp_path):
        folder = follow("docs/guides/tau2.md", tmp_path)
        assert "retail.confirm-before-write" in (folder / "report.html").read_text()

    def test_the_guide_to_your_own_agent(self, tmp_path):
        folder = follow("docs/guides/your-agent.md", tmp_path)
        (run,) = check(folder / "logs/mine.jsonl", folder / "contracts").runs
        assert (run.pass_k, run.cut_off) == ({1: 1.0}, 0)

    def test_the_guide_to_ci(self, tmp_path):
        folder = follow("docs/guides/ci.md", tmp_path)
        github = yaml.safe_load((folder / ".github/workflows/procedure.yml").read_text())
        gitlab = yaml.safe_load((folder / ".gitlab-ci.yml").read_text())["procedure"]
        command = gitlab["script"][-1]
        assert command in [step.get("run") for step in github["jobs"]["traces"]["steps"]]
        assert shell(command, folder).returncode == 0
        for path in (*gitlab["artifacts"]["paths"], gitlab["artifacts"]["reports"]["junit"]):
            assert (folder / path).stat().st_size


def test_the_team_policy(project):
    ((_, settings),) = blocks("docs/ci.md", "toml")
    (project / "pyproject.toml").write_text(settings)
    done = shell("pytest --traces=runs -rx", project)
    assert done.returncode == 0, done.stdout
    assert "waived: A new prompt is in review" in done.stdout


def test_the_shards(project):
    ((_, commands),) = blocks("docs/usage.md", "sh")
    done = shell(f"set -e\n{commands}", project)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "retail.confirm-before-write" in (project / "report.html").read_text()


def test_the_hooks_and_the_python_api(project):
    *_, (_, hooks), (_, program) = blocks("docs/usage.md", "python")
    (project / "conftest.py").write_text(hooks)
    assert "retail-careful 0.88" in shell("pytest --traces=runs", project).stdout
    assert shell(f"python -c {shlex.quote(program)}", project).stdout.startswith("0.88")


@pytest.mark.parametrize(
    "page",
    sorted(str(p.relative_to(ROOT)) for p in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]),
)
def test_links_lead_somewhere(page):
    text = re.sub(r"```.*?```|`.*?`", "", (ROOT / page).read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
