"""What a reader needs to know of a coding agent's session and of its calls."""

import re
from contextlib import suppress
from typing import Any

from pytest_procedural._audit.results.report import Session
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._base.text import as_json, clip
from pytest_procedural._engine.expressions import workspace
from pytest_procedural._engine.expressions.event import Event
from pytest_procedural._engine.expressions.shell.matching import runs
from pytest_procedural._engine.expressions.values import Unknown
from pytest_procedural._engine.fire import Evidence, Fire
from pytest_procedural._engine.monitor.memory import Breach
from pytest_procedural._traces.masking.mask import Mask
from pytest_procedural._traces.model import Call, Message, Trace
from pytest_procedural._traces.tool_names import tool_key

_CHANGES = ("edit", "write", "change", "delete")
_RECORDING = ["git commit", "git push", "git merge", "git rebase", "git cherry-pick", "git revert"]
_SLASH_COMMAND = LazyRegex(r"/[\w:-]+")


def session_of(trace: Trace, mask: Mask) -> Session | None:
    """None unless the trace records a time, or a folder that the agent worked in."""
    messages = [item for item in trace.messages if type(item) is Message]
    started = next((message.time for message in messages if message.time), None)
    folders = next((c.folders for m in messages for c in m.calls if c.folders), None)
    if not (started or folders):
        return None
    said = [text for m in messages if m.by == "user" and (text := m.text.strip())]
    prompt = next((text for text in said if not _SLASH_COMMAND.fullmatch(text)), None)
    project = folders and re.split(r"[/\\]", folders.workspace.rstrip("/\\"))[-1]
    return Session(
        started=started.isoformat(timespec="seconds") if started else None,
        project=clip(mask.text(project), 80) if project and project != "." else None,
        prompt=clip(mask.text(prompt or said[0]), 200) if said else None,
    )


def as_event(call: Call) -> Event:
    """A call by itself, of which `files` and `commands` can be asked. They read no memory."""
    nothing: Any = None
    return Event(nothing, "call", "agent", 0, calls=(call,), call=0, tool=call.tool, args=call.args)


def files_of(event: Event) -> list[dict[str, Any]]:
    with suppress(Unknown):
        return [*workspace.files(event)] if workspace.is_understood(tool_key(event.tool)) else []
    return []


def commands_of(event: Event) -> list[dict[str, Any]]:
    with suppress(Unknown):
        return workspace.commands(event)
    return []


def command_line(event: Event) -> str | None:
    """The line that a shell tool was given, as it was written."""
    if not isinstance(event.args, dict) or not (commands := commands_of(event)):
        return None
    written = next((event.args[key] for key in ("command", "cmd") if key in event.args), None)
    return written if isinstance(written, str) else "\n".join(str(c["text"]) for c in commands)


def writes(event: Event) -> bool:
    """Whether a call is sure to ask for a change to a file, or to a repository's history."""
    if any(type(f["action"]) is str and f["action"] in _CHANGES for f in files_of(event)):
        return True
    with suppress(Unknown):
        return runs(commands, _RECORDING) if (commands := commands_of(event)) else False
    return False


def describe_call(fire: Fire, breach: Breach, mask: Mask) -> None:
    """Adds what a fire at a shell or a file tool can say of its call."""
    call = breach.event.request or breach.event
    if call.call is None or not workspace.is_understood(tool_key(call.tool)):
        return
    if fire.effect is None and writes(call):
        fire.effect = "write"
    # One error stands for the whole line, so it does not say which of its commands went through.
    if fire.refused and call.approval != "rejected" and len(commands_of(call)) > 1:
        fire.refused, fire.partly = None, True
    paths = [file["path"] for file in files_of(call) if isinstance(file["path"], str)]
    named = (
        [("command", line)] if (line := command_line(call)) else [("file", p) for p in paths[:3]]
    )
    shown = [
        Evidence(n, as_json(mask.text(text), 200), call.message, call.call) for n, text in named
    ]
    # A contract's own names help its author, and mean nothing to the user of a built-in pack.
    is_replaced = shown and breach.contract.builtin and not fire.unchecked
    fire.evidence = shown if is_replaced else [*shown, *fire.evidence]
