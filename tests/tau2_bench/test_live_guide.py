"""The guide to live runs, followed from an empty folder."""

import subprocess
import sys

from guides import follow, steps
from model_server import ModelServer

from pytest_procedural import load_traces
from tests.docs.test_docs import shell

GUIDE = "live-runs.md"
PORT = "8765"  # The guide's port may be taken here, so the tests use any free one.


def on_port(port, steps):
    return [(lead, language, text.replace(PORT, port)) for lead, language, text in steps]


def test_the_guard_saves_the_scripted_episode(tmp_path):
    follow(on_port("0", setup := steps(GUIDE, before="## 3.")), tmp_path)
    command = [sys.executable, "models.py"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = server.stdout.readline().split()[-1]
            follow(on_port(port, steps(GUIDE)[len(setup) :]), tmp_path)
        finally:
            server.terminate()


def test_the_paid_commands_run_against_a_script(tmp_path):
    paid = [text for _, _, text in steps(GUIDE)[len(steps(GUIDE, before="## 4.")) :]]
    with ModelServer(lambda request: "Thank you. ###STOP###") as server:
        scripted = f"--num-tasks 1 --agent-url {server.url} --user-url {server.url}"
        script = "".join(paid)
        assert script.count('"$@"') == 1
        done = shell("set -e\n" + script.replace('"$@"', f'"$@" {scripted}'), tmp_path)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Paired on 1 task.") == 2
    assert [len(run.traces) for run in load_traces(tmp_path / "runs")] == [4] * 4
