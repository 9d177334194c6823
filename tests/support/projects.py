"""The fixtures `project` and `anywhere`: a folder in which a test runs pytest."""

import json

import pytest
from bank import PACK
from scripting import simulation, write_run

# pytester forgets the modules that a run imports, and native ones cannot be loaded twice.
import pytest_procedural._base.yaml_loader
import pytest_procedural._engine.language.validation
import pytest_procedural._plugin.fixture
import pytest_procedural._plugin.pack_items
import pytest_procedural._plugin.session  # noqa: F401

# The plugin for unraisable exceptions collects garbage five times over at the end of each run.
PLUGINS = "-p no:unraisableexception -p procedural"


class Project:
    """A folder with the bank pack, in which pytest is run."""

    def __init__(self, pytester):
        self.pytester, self.path, self.options = pytester, pytester.path, []
        self.write("contracts/bank.yaml", PACK)

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def runs(self, *scripts, name="a", **header):
        simulations = [simulation(task, script) for task, script in enumerate(scripts)]
        return write_run(self.path / f"runs/{name}.json", simulations, **header)

    def ini(self, text):
        self.write("pytest.ini", f"[pytest]\n{text}\n")

    def pytest(self, *arguments):
        return self.pytester.runpytest(*self.options, *arguments)

    def judge(self, *arguments):
        return self.pytest("--traces=runs", *arguments)

    def ids(self, *arguments):
        result = self.pytester.runpytest("--collect-only", "-q", *arguments)
        return [line for line in result.outlines if "::" in line]

    def report(self, *arguments):
        self.judge("--procedural-json=report.json", *arguments)
        return json.loads((self.path / "report.json").read_text())


@pytest.fixture
def project(pytester, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    # Only the plugins that matter here, since some of the others take seconds to load.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_ADDOPTS", f"{PLUGINS} -p syrupy -p xdist")
    return Project(pytester)


@pytest.fixture(params=[(), ("-n2",)], ids=["serial", "xdist"])
def anywhere(project, request, monkeypatch):
    """The same project, without xdist and with two workers."""
    project.options = request.param
    if not request.param:
        monkeypatch.setenv("PYTEST_ADDOPTS", f"{PLUGINS} -p syrupy")
    return project


UPDATE = "--snapshot-update"
REGRESSION = "--procedural-gate=regression"


def accept(project, *scripts):
    project.runs(*scripts)
    assert project.judge(UPDATE).ret == 0
    return project.path / "snapshots/a.txt"


ODD = "[mms_issue]airplane_on|bad_apn[PERSONA:Hard]"
