"""The coding agents whose hooks are answered, with one row of differences for each."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.json_data import Json, as_json_text
from pytest_procedural._live.hooks.log_lines import whole_lines
from pytest_procedural._traces.model import Call, Trace
from pytest_procedural._traces.readers.coding import (
    claude_code,
    claude_files,
    codex,
    codex_files,
    copilot,
    gemini,
)
from pytest_procedural._traces.readers.coercion import dig, identifier, string


class Client(NamedTuple):
    title: str
    settings: str  #: The project's file that lists its hooks.
    root: str  #: How a hook's command line spells the project's folder.
    read: Callable[[Path, list[Any], Json], Trace]  #: Takes the log, its records and the event.
    fits: Callable[[list[Any]], bool]
    outcome: Callable[[Json], tuple[str, bool]]  #: A result's text, and whether it is a failure.
    before: str = "PreToolUse"
    after: tuple[str, ...] = ("PostToolUse", "PostToolUseFailure")
    stop: str = "Stop"
    last_message: str | None = "last_assistant_message"  #: The key, in the event of a stop.
    can_ask: bool = True  #: It can put a call to the person.
    log_lags: bool = True
    #: The log's name for each tool that events call otherwise, and for its `command`.
    renamed: Mapping[str, tuple[str, str]] = {}
    outer_tools: tuple[str, ...] = ()  #: While one of these runs, it makes other calls.

    def call(self, event: Json) -> Call:
        """The call that an event is about, as the log will have it."""
        name, args = event["tool_name"], event["tool_input"]
        tool, key = self.renamed.get(name, (name, "command"))
        args = args if isinstance(args, dict) else {"input": args}
        args = {key if own == "command" else own: value for own, value in args.items()}
        return Call(tool, args, identifier(event.get("tool_use_id")))


def _read_claude_code(log: Path, own: list[Any], _: Json) -> Trace:
    delegates = [*map(whole_lines, claude_files.sub_agents(log, own))] if own else []
    return claude_code.read_session(claude_files.merged(own, delegates), search_turns=False)


def _read_codex(log: Path, own: list[Any], _: Json) -> Trace:
    delegates = map(whole_lines, codex_files.sub_agents(log, own[0]) if codex.spawns(own) else ())
    return codex.read_session([own or [{"payload": {}}], *filter(None, delegates)])


def _claude_code_outcome(event: Json) -> tuple[str, bool]:
    response, failed = event.get("tool_response"), event["hook_event_name"] != "PostToolUse"
    if process := dig(response, "backgroundTaskId"):
        return f"Command running in background with ID: {process}", False
    if isinstance(dig(response, "stdout"), str):
        return "\n".join(filter(None, (dig(response, "stdout"), dig(response, "stderr")))), failed
    return as_json_text(event.get("error") if failed else response), failed


def _gemini_outcome(event: Json) -> tuple[str, bool]:
    text, failed = gemini.outcome(event["tool_name"], dig(event, "tool_response", "llmContent"))
    return text, failed or bool(dig(event, "tool_response", "error"))


def _copilot_outcome(event: Json) -> tuple[str, bool]:
    if event["hook_event_name"] != "PostToolUse":
        return as_json_text(event.get("error")), True
    text = as_json_text(dig(event, "tool_result", "text_result_for_llm"))
    return text, event["tool_name"] == "Bash" and bool(copilot.exit_code(text))


CLIENTS = {
    "claude-code": Client(
        "Claude Code",
        settings=".claude/settings.json",
        root="${CLAUDE_PROJECT_DIR}",
        read=_read_claude_code,
        fits=lambda own: claude_code.fits(own) or all(dig(record, "type") for record in own),
        outcome=_claude_code_outcome,
        outer_tools=claude_code.DELEGATING,
    ),
    "codex": Client(
        "Codex",
        settings=".codex/hooks.json",
        root="$(git rev-parse --show-toplevel 2>/dev/null || pwd)",
        read=_read_codex,
        fits=codex.fits,
        outcome=lambda event: (as_json_text(event.get("tool_response")), False),
        after=("PostToolUse",),
        can_ask=False,  # It takes `ask` for no answer, and runs the call.
        log_lags=False,
        renamed={"Bash": ("exec_command", "cmd"), "apply_patch": ("apply_patch", "input")},
        outer_tools=codex.SCRIPTING,
    ),
    "gemini": Client(
        "Gemini CLI",
        settings=".gemini/settings.json",
        root="${GEMINI_PROJECT_DIR}",
        read=lambda _, own, event: gemini.read_session(own, string(event.get("cwd"))),
        fits=gemini.fits,
        outcome=_gemini_outcome,
        before="BeforeTool",
        after=("AfterTool",),
        stop="AfterAgent",
        last_message=None,  # `prompt_response` joins all the messages of the turn.
        can_ask=False,
        outer_tools=gemini.DELEGATING,
    ),
    "copilot": Client(
        "Copilot CLI",
        settings=".github/hooks/procedural.json",
        root="${COPILOT_PROJECT_DIR}",
        read=lambda _, own, __: copilot.read_session(own),
        fits=copilot.fits,
        outcome=_copilot_outcome,
        last_message=None,
        renamed={"Read": ("view", "command"), "Write": ("create", "command")},
        outer_tools=copilot.DELEGATING,
    ),
}


def client_of(event: Json) -> Client:
    """The event must tell, since a client may run the hooks in another's settings."""
    gemini_cli, name = CLIENTS["gemini"], event.get("hook_event_name")
    log = Path(string(event.get("transcript_path")) or "")
    if name in (gemini_cli.before, *gemini_cli.after, gemini_cli.stop):
        return gemini_cli
    if "turn_id" in event or log.match("rollout-*"):
        return CLIENTS["codex"]
    is_copilot = "transcript_path" not in event or log.name == "events.jsonl"
    return CLIENTS["copilot" if is_copilot else "claude-code"]


def log_of(client: Client, event: Json) -> Path:
    """The file need not exist. Codex names none for a session that it does not keep."""
    if given := string(event.get("transcript_path")):
        return Path(given).expanduser()
    if not (session := identifier(event.get("session_id"))):
        raise InputError("standard input", "the event has no `transcript_path` or `session_id`.")
    if client is not CLIENTS["copilot"]:
        return Path(os.devnull, session)
    home = Path(os.environ.get("COPILOT_HOME") or "~/.copilot").expanduser()
    return home / "session-state" / session / "events.jsonl"
