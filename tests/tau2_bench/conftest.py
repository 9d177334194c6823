"""These tests need tau2, and fail without it. See docs/guides/live-runs.md."""

import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from live_scripts import AGENT, USER
from model_server import ModelServer
from no_network import _stays_on_loopback  # noqa: F401

from pytest_procedural import check
from pytest_procedural._cli import main
from pytest_procedural._live.tau2.builds import build, import_tau2

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
import_tau2()


def pytest_report_header():
    return "tau2: {build} {version}".format(**build())


class Outcome(NamedTuple):
    status: int
    folder: Path
    server: ModelServer
    stderr: str

    @property
    def saved(self):
        return json.loads((self.folder / "results.json").read_text())

    @property
    def simulations(self):
        return self.saved["simulations"]

    @property
    def rewards(self):
        return [simulation["reward_info"]["reward"] for simulation in self.simulations]

    @property
    def messages(self):
        return [message for simulation in self.simulations for message in simulation["messages"]]

    @property
    def report(self):
        return check(self.folder).runs[0]

    def calls(self, tool):
        made = [call for message in self.messages for call in message.get("tool_calls") or ()]
        return [call["arguments"] for call in made if call["name"] == tool]

    def notes(self, kind):
        raw = [message.get("raw_data") or {} for message in self.messages]
        return [note for data in raw for note in data.get("procedural", {}).get(kind, ())]


@pytest.fixture
def command(tmp_path, monkeypatch):
    """The words of a run whose every model is behind `server`."""
    monkeypatch.chdir(tmp_path)

    def command(server, *options, name="run"):
        agent = [f"--agent-model={AGENT}", f"--agent-url={server.url}"]
        user = [f"--user-model={USER}", f"--user-url={server.url}"]
        return ["run", *agent, *user, f"--name={name}", *options]

    return command


@pytest.fixture
def run(command, tmp_path, capsys):
    """Runs a scene, on a server of its own unless one is given."""

    def run(scene, *options, name="run", script=None, server=None):
        if server is None:
            with ModelServer(script or scene) as server:
                return run(scene, *options, name=name, server=server)
        status = main(command(server, *scene.options, *options, name=name))
        return Outcome(status, tmp_path / "runs" / name, server, capsys.readouterr().err)

    return run
