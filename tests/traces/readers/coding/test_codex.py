import json

import pytest
from coding_logs import calls_of, exchanges, said, write_log

from pytest_procedural import load_traces


def item(kind, **fields):
    return {"type": "response_item", "payload": {"type": kind, **fields}}


def says(role, *texts):
    return item("message", role=role, content=[{"type": "input_text", "text": t} for t in texts])


def ran(id, name, output, namespace=None, **args):
    call = {"call_id": id, "name": name, "namespace": namespace, "arguments": json.dumps(args)}
    return [item("function_call", **call), item("function_call_output", call_id=id, output=output)]


def test_a_rollout(tmp_path):
    records = [
        {"type": "session_meta", "payload": {"cwd": "/repo"}},
        says("user", "# AGENTS.md instructions", "<user_instructions>a</user_instructions>"),
        says("user", "Run the tests."),
        {"type": "event_msg", "payload": {"type": "user_message", "message": "Run the tests."}},
        item("ghost_snapshot"),
        says("assistant", "Running."),
        *ran("a", "exec_command", "Process running with session ID 7\nOutput:\n..F", cmd="pytest"),
        *ran("b", "write_stdin", "Process exited with code 1\nOutput:\n1 failed", session_id=7),
        *ran("c", "shell_command", "Exit code: 0\nOutput:\nExit code: 3", command="cat log"),
        *ran("d", "shell", '{"output": "", "metadata": {"exit_code": 2}}', command=["false"]),
        *ran("e", "js", "1", namespace="mcp__node__", code="1"),
        says("assistant", "One fails."),
    ]
    (run,) = load_traces(write_log(tmp_path / "rollout.jsonl", records))
    (trace,) = run.traces
    assert [(call.tool, result.failed) for _, call, result in exchanges(trace)] == [
        ("write_stdin", True),
        ("exec_command", True),
        ("shell_command", False),
        ("shell", True),
        ("mcp__node__js", False),
    ]
    message, _, result = [*exchanges(trace)][1]
    assert (message.text, result.text) == ("Running.", "Exit code 1\n..F1 failed")
    assert said(trace, "user") == ["Run the tests."]
    assert {call.folders.workspace for call in calls_of(trace)} == {"/repo"}
    assert (trace.complete, trace.unread) == (True, ())


def rollout(folder, id, timed, parent=None, cwd="/repo"):
    """`timed` has the records that were written at each second."""
    source = {"subagent": {"thread_spawn": {"parent_thread_id": parent}}} if parent else "cli"
    header = {"type": "session_meta", "payload": {"id": id, "cwd": cwd, "source": source}}
    records = [{**r, "timestamp": f"2026-05-01T00:00:0{at}Z"} for at in timed for r in timed[at]]
    return write_log(folder / f"rollout-{id}.jsonl", [header, *records])


def shell(id):
    return ran(id, "shell_command", "Exit code: 0\nOutput:\n", command="ls")


@pytest.mark.parametrize("day", ["2026/05/01", "2026/06/01"])
@pytest.mark.parametrize("receipt", ['{"agent_id": "b"}', '{"task_name": "/root/b"}'])
def test_sub_agents_join_their_parent(tmp_path, day, receipt):
    opening = [says("user", "Fix it."), *shell("first"), *ran("spawn", "spawn_agent", receipt)]
    ending = [*shell("last"), says("assistant", "Done.")]
    rollout(tmp_path / "2026/05/01", "c", {1: opening, 5: ending})
    work = [says("user", "Look."), *ran("again", "spawn_agent", '{"agent_id": "a"}')]
    forked = {2: [*opening, *work], 4: [*shell("child"), says("assistant", "Seen.")]}
    rollout(tmp_path / day, "b", forked, parent="c", cwd="/tree")
    rollout(tmp_path / day, "a", {3: shell("grandchild")}, parent="b")
    (trace,) = [trace for run in load_traces(tmp_path) for trace in run.traces]
    assert [(call.id, call.folders.cwd) for _, call, _ in exchanges(trace)] == [
        ("first", "/repo"),
        ("spawn", "/repo"),
        ("again", "/tree"),
        ("grandchild", "/repo"),
        ("child", "/tree"),
        ("last", "/repo"),
    ]
    assert (said(trace, "user"), said(trace, "agent")) == (["Fix it."], ["Done."])
    assert (trace.complete, trace.unread) == (True, ())


def test_a_lost_sub_agent_is_unread_and_an_orphan_is_a_trace(tmp_path):
    spawns = [
        *ran("found", "spawn_agent", '{"agent_id": "b"}'),
        *ran("refused", "spawn_agent", "agent thread limit reached"),
        *ran("lost", "spawn_agent", '{"agent_id": "x"}'),
    ]
    rollout(tmp_path, "a", {1: spawns})
    rollout(tmp_path, "b", {2: shell("child")}, parent="a")
    rollout(tmp_path, "c", {2: [says("user", "Look."), *shell("orphan")]}, parent="y")
    (run,) = load_traces(tmp_path)
    parent, orphan = run.traces
    assert [part.message for part in parent.unread] == [5]
    assert (said(orphan, "user"), len(calls_of(orphan))) == (["Look."], 1)
