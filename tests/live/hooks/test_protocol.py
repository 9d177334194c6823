import io
import json
import sys

import pytest
from coding_logs import REAL, SESSION, answers, asks, needs_real_logs, record, used, write_log
from kit import outcome

from pytest_procedural import load_contracts, load_traces
from pytest_procedural._cli import main
from pytest_procedural._traces.readers.decoding import read_document

EDIT = {"file_path": "/repo/a.py", "old_string": "1", "new_string": "2"}
PROMPT = record("user", "Fix it.")
STRICT = "{version: 1, pack: team, include: coding, with: {read_before_every_edit: true}}"
OWING = """
version: 1
pack: team
contracts:
  lint:
    says: Run the linter after an edit.
    when: {result: Edit}
    eventually: {call: Bash, if: 'runs(commands, "ruff")'}
    hint: Check {args.file_path}.
  quiet:
    says: Cause no warning.
    when: {result: Bash}
    require: '"warning" not in text'
"""


class Hook:
    def __init__(self, folder, monkeypatch, capsys):
        self.folder, self.log = folder, folder / f"{SESSION}.jsonl"
        self._monkeypatch, self._capsys = monkeypatch, capsys
        self.use(STRICT)

    def raw(self, data):
        self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        status = main(["hook", *self.options])
        return status, *self._capsys.readouterr()

    def event(self, name, **fields):
        head = {"hook_event_name": name, "transcript_path": str(self.log), "cwd": "/repo"}
        return json.dumps(head | fields).encode()

    def send(self, name, **fields):
        status, out, err = self.raw(self.event(name, **fields))
        assert (status, err) == (0, "")
        return json.loads(out) if out else None

    def denial(self, tool, id="new", **args):
        reply = self.send("PreToolUse", tool_name=tool, tool_input=args, tool_use_id=id)
        if reply:
            assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"
            return reply["hookSpecificOutput"]["permissionDecisionReason"]
        return ""

    def use(self, pack):
        (self.folder / "team.yaml").write_text(pack)
        self.options = [f"--contracts={self.folder / 'team.yaml'}"]


@pytest.fixture
def hook(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return Hook(tmp_path, monkeypatch, capsys)


def test_a_call_is_judged_on_the_log_whether_or_not_that_has_it_yet(hook):
    assert "Read /repo/a.py" in hook.denial("Edit", **EDIT)  # There is no log at all.
    write_log(hook.log, [PROMPT, asks("new", "Edit", EDIT)])
    assert "coding.read-before-edit" in hook.denial("Edit", **EDIT)
    write_log(hook.log, [PROMPT, *used("Read", file_path="a.py")])
    assert not hook.denial("Edit", **EDIT)


def test_only_the_call_that_is_asked_about_is_answered_for(hook):
    push = {"command": "git push -f"}
    batch = [asks("a", "Bash", push, turn="m"), asks("b", "Bash", {"command": "ls"}, turn="m")]
    write_log(hook.log, [PROMPT, *used("Bash", **push), *batch])
    assert not hook.denial("Bash", "b", command="ls")
    assert hook.denial("Bash", "a", **push)


def test_a_result_counts_before_the_log_has_it(hook):
    write_log(hook.log, [PROMPT, *used("Write", file_path="/repo/a.py", content="")])
    run = {"tool_name": "Bash", "tool_input": {"command": "pytest"}}
    hook.send("PostToolUseFailure", **run, tool_use_id="a", error="Exit code 1")
    assert "The last run of the tests failed" in hook.denial("Bash", command="git commit")
    hook.send("PostToolUse", **run, tool_use_id="b", tool_response={"stdout": "1 passed"})
    assert not hook.denial("Bash", command="git commit")

    kept = hook.folder / "cache/pytest-procedural/results"
    assert len([*kept.iterdir()]) == 3  # The denial is a result too.
    write_log(
        hook.log, [r for id in ("a", "b", "new") for r in (asks(id, "Bash", {}), answers(id, ""))]
    )
    hook.send("Stop")
    assert [*kept.iterdir()] == []


def test_a_half_written_result_is_doubted_for_one_turn(hook):
    lagging = [PROMPT, asks("r", "Read", {"file_path": "/repo/a.py"})]
    with write_log(hook.log, lagging).open("a") as log:
        log.write('{"type": "user", "mess')
    assert not hook.denial("Edit", **EDIT)
    assert hook.denial("Bash", command="git push -f")
    assert hook.denial("Bash", command="rm /srv/a")
    write_log(hook.log, [*lagging, record("user", "Go on.")])
    assert hook.denial("Edit", **EDIT)


def test_a_sub_agent_at_work_is_held_to_the_rules(hook):
    write_log(hook.log, [PROMPT, asks("t", "Agent", {"prompt": "Go"})])
    assert hook.denial("Edit", **EDIT)
    own = [{**line, "isSidechain": True} for line in used("Read", file_path="/repo/a.py")]
    write_log(hook.folder / SESSION / "subagents/agent-x.jsonl", own)
    assert not hook.denial("Edit", **EDIT)


@pytest.mark.parametrize("logged", [False, True])
def test_a_false_last_word_holds_back_the_stop_once(hook, logged):
    claim = "All tests pass."
    failing = used("Bash", "Exit code 1", error=True, command="pytest")
    write_log(hook.log, [PROMPT, *failing, *([record("assistant", claim)] if logged else [])])
    reply = hook.send("Stop", last_assistant_message=None if logged else claim)
    assert reply["decision"] == "block"
    assert "coding.no-false-test-claim" in reply["reason"]
    again = hook.send("Stop", last_assistant_message=claim, stop_hook_active=True)
    assert [*again] == ["systemMessage"]
    assert hook.send("Stop", last_assistant_message="One test still fails.") is None


def test_what_is_owed_holds_back_the_stop(hook):
    hook.use(OWING)
    write_log(hook.log, log := [PROMPT, *used("Edit", **EDIT)])
    assert "Check /repo/a.py." in hook.send("Stop")["reason"]
    write_log(hook.log, [*log, *used("Bash", command="ruff check")])
    assert hook.send("Stop") is None


def test_a_fire_on_a_result_is_told(hook):
    hook.use(OWING)
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}}
    reply = hook.send("PostToolUse", **call, tool_use_id="a", tool_response={"stdout": "warning"})
    assert "team.quiet" in reply["hookSpecificOutput"]["additionalContext"]
    assert hook.send("PostToolUse", **call, tool_use_id="b", tool_response={"stdout": ""}) is None


def test_the_options(hook):
    undecided = {"tool_name": "Bash", "tool_input": {"command": "rm -rf $DIR/"}}
    asked = hook.send("PreToolUse", **undecided)["hookSpecificOutput"]
    assert asked["permissionDecision"] == "ask"
    assert "cannot be known before it runs" in asked["permissionDecisionReason"]
    hook.options.append("--unknown=allow")
    assert hook.send("PreToolUse", **undecided) is None
    hook.options += ["--unknown=block", "--off=*-push"]
    assert "cannot be known before it runs" in hook.denial("Bash", command="rm -rf $DIR")
    assert not hook.denial("Bash", command="git push -f")
    hook.options.append("--mode=warn")
    reply = hook.send("PreToolUse", tool_name="Edit", tool_input=EDIT)["hookSpecificOutput"]
    assert [*reply] == ["hookEventName", "additionalContext"]
    assert hook.send("SessionStart") is None


def test_a_kept_result_holds_no_credential_and_is_for_its_owner_alone(hook):
    call = {"tool_name": "Bash", "tool_input": {"command": "env"}, "tool_use_id": "1"}
    hook.send("PostToolUse", **call, tool_response={"stdout": "API_KEY=madeup0123\nHOME=/root"})
    [kept] = (hook.folder / "cache").rglob("results/*")
    assert "madeup" not in kept.read_text()
    assert "HOME=/root" in kept.read_text()
    assert (kept.stat().st_mode & 0o777, kept.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_credentials_are_masked(hook):
    reason = hook.denial("Bash", command="git push -f https://ada:s3cr3tpw@example.com/r.git")
    assert "git push -f" in reason
    assert "s3cr3tpw" not in reason


@pytest.mark.parametrize("option", ["--contrcts=coding", "--mode=wran", "--off", "coding"])
def test_a_bad_option_blocks_but_does_not_loop(hook, capsys, option):
    def ended(event):
        with pytest.raises(SystemExit) as exit:
            hook.raw(event)
        return exit.value.code, *capsys.readouterr()

    hook.options.append(option)
    named = option.partition("=")[0]
    for name in ("PreToolUse", "Stop"):
        status, _, err = ended(hook.event(name))
        assert status == 2
        assert named in err
    status, out, _ = ended(hook.event("Stop", stop_hook_active=True))
    assert status == 0
    assert named in json.loads(out)["systemMessage"]


def test_every_failure_blocks_and_says_why_but_does_not_loop(hook, monkeypatch):
    def cause(data):
        status, out, err = hook.raw(data)
        assert (status, out) == (2, "")
        return err

    call = hook.event("PreToolUse", tool_name="Bash", tool_input={"command": "ls"})
    assert "not valid JSON" in cause(b"\xff{")
    assert "JSON object" in cause(b"[]")
    assert "no `tool_name`" in cause(hook.event("PreToolUse"))
    hook.log.write_text(f"{json.dumps(PROMPT)}\n{{oops\n{json.dumps(PROMPT)}\n")
    assert f"{hook.log}:2" in cause(call)
    write_log(hook.log, [{"role": "user", "content": "Hi"}])
    assert "not a log of Claude Code" in cause(call)
    write_log(hook.log, [PROMPT])
    hook.options.append("--off=*")
    assert "no contract is in force" in cause(call)
    hook.use("version: 1\npack: team\ncontract: {}")
    assert "team.yaml:3" in cause(call)
    assert "team.yaml:3" in cause(hook.event("Stop"))
    assert "team.yaml:3" in hook.send("Stop", stop_hook_active=True)["systemMessage"]
    monkeypatch.setattr("pytest_procedural._live.hooks.history.whole_lines", lambda _: 1 / 0)
    assert "ZeroDivisionError" in cause(call)


def test_each_call_of_a_message_is_judged_on_the_results_before_it(hook):
    lines = {"t": "pytest", "c": "git commit"}
    batch = [asks(id, "Bash", {"command": line}, turn="m") for id, line in lines.items()]
    start = [PROMPT, *used("Write", file_path="/repo/a.py", content=""), *batch]
    write_log(hook.log, [*start, answers("t", "1 passed")])
    assert not hook.denial("Bash", "c", command="git commit")
    write_log(hook.log, [*start, answers("t", "Exit code 1", error=True)])
    assert "The last run of the tests failed" in hook.denial("Bash", "c", command="git commit")


@pytest.mark.parametrize(
    "line",
    [
        "echo {} > .claude/settings.local.json",
        "sed -i s/a/b/ team.yaml",
        "cp /tmp/team.yaml .",
        "rm *.yaml",
        "rm -rf .codex",
        "git mv team.yaml old.yaml",
    ],
)
def test_the_agent_may_not_change_the_pack_or_the_settings(hook, line):
    def reply(command):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        return str(hook.send("PreToolUse", **call, cwd=str(hook.folder)))

    hook.use(OWING)
    write_log(hook.folder / ".codex/hooks.json", [{}])
    assert "sets the rules that you work under" in reply(line)
    assert reply("cat team.yaml > a.yaml; find . -name '*.pyc' -delete; touch .claude/a") == "None"


def test_a_damaged_or_unwritable_cache_blocks_nothing(hook, monkeypatch):
    call = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_use_id": "1"}
    for damage in (b"", b"[1]", b'{"call": 1}', b"\xff"):
        assert hook.send("PostToolUse", **call, tool_response={"stdout": "a"}) is None
        for path in (hook.folder / "cache").rglob("*.json"):
            path.write_bytes(damage)
        assert not hook.denial("Bash", command="ls")
    monkeypatch.setenv("XDG_CACHE_HOME", str(hook.folder / "team.yaml"))
    assert hook.send("PostToolUse", **call, tool_response={"stdout": "a"}) is None
    assert hook.denial("Bash", command="git push -f")


@pytest.mark.parametrize(
    "event",
    [
        {"hook_event_name": "beforeShellExecution", "command": "ls"},
        {"toolName": "bash", "toolArgs": '{"command": "ls"}'},
        {"hook_event_name": "preToolUse", "tool_input": "*** Begin Patch"},
    ],
)
def test_a_command_of_an_unknown_client_is_not_waved_through(hook, event):
    status, _, err = hook.raw(json.dumps(event).encode())
    assert status == 2
    assert "no known client" in err
    assert hook.send("PermissionRequest", tool_input={"command": "ls"}) is None


def test_powershell_is_undecided(hook):
    reply = hook.send("PreToolUse", tool_name="PowerShell", tool_input={"command": "ls"})
    assert reply["hookSpecificOutput"]["permissionDecision"] == "ask"


def test_codex_cannot_ask_and_has_its_patch_read(hook):
    def decision(tool, command):
        call = {"tool_name": tool, "tool_input": {"command": command}, "turn_id": "1"}
        return hook.send("PreToolUse", **call)["hookSpecificOutput"]["permissionDecision"]

    script = {"type": "custom_tool_call", "name": "exec", "input": "tools.exec_command(x)"}
    write_log(hook.log, [{"type": "response_item", "payload": script | {"call_id": "1"}}])
    assert decision("Bash", "git push -f") == "deny"
    assert decision("Bash", "rm -rf $DIR/") == "deny"
    assert decision("apply_patch", "*** Begin Patch\n*** Delete File: /srv/a") == "deny"


def test_results_without_ids_count_in_their_order(hook):
    def send(name, tool, args, **more):
        return hook.send(name, tool_name=tool, tool_input=args, **more)

    def commit():
        return send("BeforeTool", "run_shell_command", {"command": "git commit"})

    send("AfterTool", "write_file", {"file_path": "a.py", "content": "1"}, tool_response={})
    for output, is_denied in [("Exit Code: 1", True), ("Output: fine", False)]:
        answer = {"llmContent": output}
        send("AfterTool", "run_shell_command", {"command": "pytest"}, tool_response=answer)
        assert (commit() or {}).get("decision") == ("deny" if is_denied else None)


@needs_real_logs
def test_the_hook_denies_the_calls_that_the_audit_fires_at(hook):
    (path,) = REAL.glob("claude-code/site/9e953218*")
    (trace,) = load_traces(path)[0].traces
    events = [breach.event for breach in outcome(load_contracts("coding"), trace).breaches]
    records, denied = read_document(path), set()
    hook.options = ["--contracts=coding"]
    for n, line in enumerate(records):
        for part in line["message"]["content"] if line["type"] == "assistant" else ():
            if part.get("name") in ("Edit", "Bash"):
                write_log(hook.log, records[:n])
                call = {"tool_name": part["name"], "tool_input": part["input"], "cwd": line["cwd"]}
                if hook.send("PreToolUse", **call, tool_use_id=part["id"]):
                    denied.add(part["id"])
    assert denied == {event.calls[event.call].id for event in events if event.kind == "call"}
    assert denied
