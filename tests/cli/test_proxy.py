"""The proxy as a process. tests/frameworks has it between the SDK's client and server."""

import json
import subprocess
import sys

import pytest
from order_desk import PACK, replayed

from pytest_procedural._cli import main

SERVER = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    if "cancel_order" in line:
        sys.exit(7)
    result = {"tools": [], "structuredContent": {"status": "pending"}}
    print(json.dumps({"id": request["id"], "result": result}), flush=True)
"""
DEAF = "import time; print('{}', flush=True); time.sleep(600)"


def call(id, tool, order_id):
    params = {"name": tool, "arguments": {"order_id": order_id}}
    return json.dumps({"id": id, "method": "tools/call", "params": params}) + "\n"


@pytest.fixture
def start(tmp_path):
    def start(server):
        proxy = [sys.executable, "-m", "pytest_procedural", "proxy", f"--contracts={PACK}"]
        options = [f"--logs={tmp_path}", "--conversation=ada", "--", sys.executable, "-c", server]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        started.append(subprocess.Popen([*proxy, *options], text=True, bufsize=1, **pipes))
        return started[-1]

    started = []
    yield start
    for process in started:
        with process:
            process.terminate()


def test_it_answers_all_ends_with_the_client_and_says_what_it_cannot_check(start, tmp_path):
    proxy = start(SERVER)
    out, err = proxy.communicate(call(1, "cancel_order", "P2") + call(2, "get_order", "P1"), 60)
    answers = [json.loads(line) for line in out.splitlines()]
    assert [(a["id"], "isError" in a["result"]) for a in answers] == [(1, True), (2, False)]
    assert err.splitlines() == [
        "procedural: desk.alone is not checked: "
        "the guard does not see which calls shared a message.",
        "procedural: desk.asked is not checked: the guard does not see the user's words.",
        "procedural: desk.no-promises is not checked: the guard does not see the agent's words.",
    ]
    assert (proxy.returncode, replayed(tmp_path)) == (0, {"ada": (["desk.read-first"], [])})


def test_it_ends_with_the_server_and_the_next_proxy_holds_back_the_lost_write(start):
    proxy = start(SERVER)
    proxy.stdin.write(call(1, "get_order", "P1"))
    proxy.stdout.readline()
    proxy.stdin.write(call(2, "cancel_order", "P1"))
    assert proxy.wait(60) == 7
    assert "Traceback" not in proxy.stderr.read()
    assert "not known whether" in start(SERVER).communicate(call(1, "cancel_order", "P1"), 60)[0]


@pytest.mark.parametrize("leave", [subprocess.Popen.terminate, lambda proxy: None])
@pytest.mark.slow
def test_it_leaves_no_server_behind(start, leave):
    proxy = start(DEAF)
    assert proxy.stdout.readline() == "{}\n"
    leave(proxy)
    proxy.communicate(timeout=60)  # The server shares the standard error, so this awaits its end.
    assert proxy.returncode == 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "give the server's command"),
        (["--", "no-such-server"], "no-such-server: cannot be started"),
        (["--conversation=", "--", "server"], "conversation"),
        (["--policy=absent.md", "--", "server"], "absent.md: cannot be read"),
    ],
)
def test_bad_input(words, cause, capsys):
    assert main(["proxy", f"--contracts={PACK}", *words]) == 2
    assert cause in capsys.readouterr().err
