import json

import pytest
from coding_logs import exchanges, said

from pytest_procedural import load_traces


def read(path, document):
    path.write_text(json.dumps(document))
    ((trace,),) = (run.traces for run in load_traces(path.parent))
    assert trace.unread == ()
    return trace


def test_swe_agents_edit_gets_the_open_file(tmp_path):
    def step(action, output):
        shown = f"{output}\n(Open file: /r/a.py)\n(Current directory: /r)\nbash-$"
        return [{"role": "assistant", "action": action, "content": "Next."}, user(shown)]

    history = [
        user("Shown how.") | {"is_demo": True},
        user("Fix it."),
        *step("open a.py 3", "1: a"),
    ]
    history += [*step("edit 1:1\nb\nend_of_edit", "Your proposed edit has introduced errors")]
    history += step("python a.py", "")
    steps = [{"state": '{"working_dir": "/r"}'}]
    trace = read(tmp_path / "a.traj", {"environment": "", "trajectory": steps, "history": history})
    assert [
        (c.tool, c.args.get("path"), c.folders.cwd, r.failed) for _, c, r in exchanges(trace)
    ] == [
        ("open", "a.py", "/r", False),
        ("edit", "/r/a.py", "/r", True),
        ("bash", None, "/r", False),
    ]
    assert said(trace, "user") == ["Fix it."]


def user(text):
    return {"role": "user", "content": text}


FENCED = [
    {"role": "assistant", "content": "```bash\nrm a\n```\n```bash\nrm b\n```"},
    user("Please always provide EXACTLY ONE action."),
    {"role": "assistant", "content": "Look.\n```bash\nls x\n```"},
    user("<returncode>2</returncode>\n<output>\n</output>"),
]
CALL = {"id": "1", "function": {"name": "bash", "arguments": '{"command": "ls x"}'}}
CALLED = [
    {"role": "assistant", "content": "Look.", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "1", "content": '{"returncode": 2, "output": ""}'},
    {"role": "exit", "content": ""},
]
INFO = {"exit_status": "LimitsExceeded", "config": {"environment": {"cwd": "/testbed"}}}


@pytest.mark.parametrize(("steps", "bare"), [(FENCED, True), (FENCED, False), (CALLED, False)])
def test_mini_swe_agent(tmp_path, steps, bare):
    messages = [user("Fix it."), *steps]
    wrapped = {"trajectory_format": "mini-swe-agent-1", "messages": messages, "info": INFO}
    trace = read(tmp_path / "a.traj.json", messages if bare else wrapped)
    ((message, call, result),) = exchanges(trace)
    assert (message.text, call.args, result.failed) == ("Look.", {"command": "ls x"}, True)
    assert (call.folders.cwd, trace.complete) == ((".", None) if bare else ("/testbed", False))
    assert said(trace, "user") == ["Fix it."]
