"""Codex's scripts, Gemini CLI and Copilot CLI. `tests/clients` reads the real clients' logs."""

import hashlib
import json

import pytest
from coding_logs import SESSION, calls_of, exchanges, record, said, write_log

from pytest_procedural import load_traces
from pytest_procedural._traces.readers.coding.codex_scripts import written_calls

PATCH = "*** Begin Patch\n*** Delete File: a\n*** End Patch"


def read(path, records):
    (run,) = load_traces(write_log(path, records))
    (trace,) = run.traces
    return trace


def ends(trace, but=None):
    return [(call.args, result.error) for _, call, result in exchanges(trace) if call.tool != but]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ('tools.exec_command({"cmd": "a \\"b\\"\\n"})', [{"cmd": 'a "b"\n'}]),
        ("tools.exec_command({workdir: '/x', cmd: `a`})", [{"cmd": "a", "workdir": "/x"}]),
        ("const p = `" + PATCH + "`; tools.apply_patch(p)", [{"input": PATCH}]),
        ("// tools.exec_command({cmd: 'a'})\ntext(\"{cmd: 'b'}\")", []),
        ("tools.exec_command({cmd: `a ${b}`}); tools.exec_command({cmd: 'a' + b})", []),
    ],
)
def test_the_calls_that_a_script_spells_out(script, expected):
    assert [call.args for call in written_calls(script)] == expected


def rollout(tmp_path, script, *between, output="Script completed", after=()):
    def item(**payload):
        return {"type": "response_item", "payload": {"call_id": "1", **payload}}

    records = [
        {"type": "session_meta", "payload": {"id": SESSION, "cwd": "/repo"}},
        item(type="custom_tool_call", name="exec", input=script),
        *between,
        item(type="custom_tool_call_output", output=output),
        *after,
    ]
    return read(tmp_path / "rollout-1.jsonl", records)


def ran(line, code=0, **more):
    item = {"type": "CommandExecution", "id": line, "command": ["/bin/bash", "-lc", line]}
    item |= {"exit_code": code, "status": "failed" if code else "completed", **more}
    return {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}


def script_of(*lines):
    return ";".join(f"await tools.exec_command({json.dumps({'cmd': line})})" for line in lines)


def running(process):
    state = {"command_sessions": {"sessions": {process: {"status": "Running"}}}}
    return {"type": "world_state", "payload": {"state": state}}


def test_a_scripts_calls_are_those_that_ran_and_the_one_that_was_refused(tmp_path):
    refusal = "Script failed\nScript error:\nCommand blocked by PreToolUse hook: no"
    first = ran("a", 1, cwd="file:///repo/my%20app")
    trace = rollout(tmp_path, script_of("a", "b", "c"), first, output=refusal)
    expected = [({"cmd": "a", "workdir": "/repo/my app"}, True), ({"cmd": "b"}, True)]
    assert (ends(trace, but="exec"), trace.unread) == (expected, ())


def test_a_command_that_outlives_its_script_ends_later(tmp_path):
    after = [running("7"), ran("b", 1, process_id="7")]
    trace = rollout(tmp_path, script_of("a", "b"), ran("a"), after=after)
    assert ends(trace, but="exec") == [({"cmd": "a"}, False), ({"cmd": "b"}, True)]


def test_what_a_script_ran_unseen_is_an_unread_part(tmp_path):
    assert rollout(tmp_path, script_of("a")).unread
    assert rollout(tmp_path, "tools.exec_command(x)", ran("a"), after=[running("7")]).unread
    assert not rollout(tmp_path, "text(1 + 1)").unread
    assert not rollout(tmp_path, "tools.write_stdin({})", after=[ran("a")]).unread


def test_a_chat_of_gemini_cli(tmp_path):
    (tmp_path / ".project_root").write_text("/repo")
    call = {"id": "c", "name": "run_shell_command", "args": {"command": "make"}}
    output = (
        "<untrusted_context>\nOutput: no\nExit Code: 2\nProcess Group PGID: 1\n</untrusted_context>"
    )
    done = {"status": "success", "result": [{"functionResponse": {"response": {"output": output}}}]}
    trace = read(
        tmp_path / "chats/session-1.jsonl",
        [
            {"sessionId": SESSION, "projectHash": hashlib.sha256(b"/repo").hexdigest()},
            {"id": "0", "type": "user", "content": "<session_context>x</session_context>"},
            {"id": "1", "type": "user", "content": [{"text": "Build it."}]},
            {"id": "2", "type": "gemini", "toolCalls": [call | {"status": "scheduled"}]},
            {"$set": {"lastUpdated": "now"}},
            {"id": "2", "type": "gemini", "toolCalls": [call | done]},
            {"id": "3", "type": "gemini", "content": "It fails."},
            {"id": "4", "type": "user", "content": "Before you finish:\n- a: b"},
        ],
    )
    assert (said(trace, "user"), trace.complete) == (["Build it."], True)
    assert ends(trace) == [({"command": "make"}, True)]
    assert calls_of(trace)[0].folders.workspace == "/repo"


def test_the_events_of_copilot_cli(tmp_path):
    call = {"toolCallId": "c", "arguments": {"command": "make"}}
    result = {"content": "no\n<shellId: 0 completed with exit code 2>"}
    events = {
        "session.start": {"sessionId": SESSION, "context": {"cwd": "/r/a", "gitRoot": "/r"}},
        "user.message": {"content": "Build it."},
        "assistant.message": {"toolRequests": [call | {"name": "bash"}]},
        "tool.execution_start": call | {"toolName": "bash"},
        "tool.execution_complete": {"toolCallId": "c", "success": True, "result": result},
    }
    trace = read(tmp_path / "events.jsonl", [{"type": t, "data": d} for t, d in events.items()])
    assert (trace.task, ends(trace)) == (SESSION, [({"command": "make"}, True)])
    assert (calls_of(trace)[0].folders.cwd, calls_of(trace)[0].folders.workspace) == ("/r/a", "/r")


def test_claude_codes_side_files_are_no_traces(tmp_path):
    for name in ("subagents/model-calls/calls.jsonl.record", "tool-results/1.txt"):
        write_log(tmp_path / SESSION / name, [{"messages": [{"role": "user", "content": "a"}]}])
    write_log(tmp_path / f"{SESSION}.jsonl", [record("user", "Go.")])
    assert [len(run.traces) for run in load_traces(tmp_path)] == [1]
