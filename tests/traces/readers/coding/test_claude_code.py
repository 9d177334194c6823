import pytest
from coding_logs import SESSION, answers, asks, calls_of, exchanges, record, said, used, write_log

from pytest_procedural import InputError, load_traces
from pytest_procedural._traces.model import Folders
from pytest_procedural._traces.readers.folders import Skipped
from pytest_procedural._traces.readers.runs import read_runs


@pytest.fixture
def read(tmp_path):
    def read(*records):
        write_log(tmp_path / f"{SESSION}.jsonl", records)
        ((trace,),) = (run.traces for run in load_traces(tmp_path))
        return trace

    return read


def test_the_lines_of_one_turn_are_one_message(read):
    first = asks("a", "Read", {"file_path": "a"}, turn="m")
    trace = read(
        record("assistant", [{"type": "thinking", "thinking": "Hm."}], turn="m"),
        record("assistant", [{"type": "text", "text": "Looking."}], turn="m"),
        first,
        answers("a", "text"),
        first,
        asks("b", "Bash", {"command": "ls"}, turn="m"),
        answers("b", "Exit code 2", error=True),
        asks("c", "Bash", {"command": "ls"}, cwd="/repo/src"),
    )
    assert [(m.index, m.text, c.id, r.failed) for m, c, r in exchanges(trace)] == [
        (0, "Looking.", "a", False),
        (0, "Looking.", "b", True),
    ]
    assert calls_of(trace)[-1].folders == Folders("/repo/src", workspace="/repo")
    assert (trace.complete, trace.unread) == (False, ())


def test_injected_text_is_not_the_users(read):
    trace = read(
        record("user", "Caveat: generated.", isMeta=True),
        record("user", "<ide_opened_file>yes</ide_opened_file>Fix <b>it</b>."),
        record("user", "<local-command-stdout>yes</local-command-stdout>"),
        record("user", "<command-name>/review</command-name>"),
        record("user", "[Request interrupted by user]"),
        record("user", "Stop hook feedback:\nyes"),
        record("user", "A summary.", isCompactSummary=True),
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "And this."}},
        record("assistant", "Done."),
    )
    assert said(trace, "user") == ["Fix <b>it</b>.", "/review", "And this."]
    assert trace.complete


@pytest.mark.parametrize(
    "ending",
    [
        used("BashOutput", "<status>failed</status>\n<exit_code>1</exit_code>", bash_id="b1"),
        [record("user", "<task-notification><task-id>b1</task-id> (exit code 1)")],
    ],
)
def test_a_background_command_is_answered_when_it_exits(read, ending):
    trace = read(
        *used("Bash", "Command running in background with ID: b1", command="pytest"),
        *used("BashOutput", "<status>running</status> 1 failed", bash_id="b1"),
        *ending,
    )
    *_, (_, call, result) = exchanges(trace)
    assert (call.tool, result.failed, "1 failed" in result.text) == ("Bash", True, True)


def delegating(agent):
    outcome = {"status": "completed", "agentId": agent}
    return [asks("t", "Task", {"prompt": "Go"}), answers("t", "Found.", toolUseResult=outcome)]


@pytest.mark.parametrize("place", ["agent-x.jsonl", f"{SESSION}/subagents/agent-x.jsonl"])
def test_a_sub_agent_is_joined_to_its_parent(read, tmp_path, place):
    own = [record("user", "Go"), *used("Grep", pattern="a"), record("assistant", "Found.")]
    write_log(tmp_path / place, [{**line, "isSidechain": True, "agentId": "x"} for line in own])
    trace = read(record("user", "Find it."), *delegating("x"))
    assert [call.tool for _, call, _ in exchanges(trace)] == ["Grep", "Task"]
    assert (said(trace, "user"), said(trace, "agent"), trace.unread) == (["Find it."], [], ())


def test_what_is_in_another_file_is_unread(read):
    trace = read(record("user", "A summary.", isCompactSummary=True), *delegating("x"))
    assert ["summary" in u.reason or "sub-agent" in u.reason for u in trace.unread] == [True, True]


def test_a_call_in_a_form_that_is_not_known_is_unread(read):
    part = {"type": "action", "name": "Bash", "input": {"command": "ls"}}
    trace = read(record("user", "Go."), record("assistant", [part]))
    assert "a call of `Bash`" in trace.unread[0].reason


def test_empty_and_message_less_logs_are_skipped_and_counted(tmp_path):
    write_log(tmp_path / f"{SESSION}.jsonl", [record("user", "One line.")])
    write_log(tmp_path / "empty.jsonl", [])
    write_log(tmp_path / "summary.jsonl", [{"type": "summary", "summary": "A", "leafUuid": "1"}])
    *skipped, run = read_runs([tmp_path])
    assert skipped == [
        Skipped("empty.jsonl", "an empty log"),
        Skipped("summary.jsonl", "a session without messages"),
    ]
    assert len(run.traces) == 1
    with pytest.raises(InputError, match="no trace found"):
        load_traces(tmp_path / "empty.jsonl", tmp_path / "summary.jsonl")


def test_an_empty_file_elsewhere_is_still_an_error(tmp_path):
    write_log(tmp_path / "empty.jsonl", [])
    with pytest.raises(InputError, match="the file is empty"):
        load_traces(tmp_path)


def test_streams(tmp_path):
    def stream(id, ending):
        init = {"type": "system", "subtype": "init", "session_id": id, "cwd": "/w"}
        result = {"type": "result", "subtype": ending, "session_id": id, "total_cost_usd": 0.5}
        return [init, *({**line, "cwd": None} for line in used("Bash", command="ls")), result]

    path = write_log(
        tmp_path / "out.jsonl", stream("a", "success") + stream("b", "error_max_turns")
    )
    (run,) = load_traces(path)
    assert [(t.complete, t.cost) for t in run.traces] == [(True, 0.5), (False, 0.5)]
    assert calls_of(run.traces[0])[0].folders == Folders("/w", "/w")
