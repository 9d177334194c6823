"""SWE-agent's `.traj` files, from runs with function calling and from those without."""

from typing import Any

from msgspec.structs import replace

from pytest_procedural._base.json_data import Json
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.model import Call, Message, Trace
from pytest_procedural._traces.readers.chat.messages import read_message
from pytest_procedural._traces.readers.chat.parts import text_of
from pytest_procedural._traces.readers.coding.session import SessionBuilder
from pytest_procedural._traces.readers.coercion import (
    as_list,
    decoded,
    dig,
    identifier,
    mappings,
    number,
    string,
)

#: SWE-agent's own commands. Any other action goes to the shell.
_COMMANDS = frozenset(
    {"open", "create", "edit", "insert", "goto", "scroll_up", "scroll_down", "submit"}
    | {"search_dir", "search_file", "find_file", "str_replace_editor", "filemap"}
)
_ON_OPEN_FILE = ("edit", "insert")
_WORD = LazyRegex(r""""([^"]*)"|'([^']*)'|(\S+)""")
_STATE = LazyRegex(r"\(Open file: (.*)\)\s+\(Current directory: (.*)\)\s+bash-\$\s*\Z")
_REFUSED = LazyRegex(
    r"\s*(Your proposed edit has introduced|Your edit was not applied|No file open"
    r"|No replacement was performed|File \S+ not found|Your output was not formatted correctly)"
)


def fits(record: Any) -> bool:
    steps, history = dig(record, "trajectory"), dig(record, "history")
    return isinstance(steps, list) and isinstance(history, list) and "environment" in record


def read(record: Json) -> Trace:
    history = [m for m in mappings(record["history"], "`history`") if not m.get("is_demo")]
    states = [decoded(step.get("state")) for step in mappings(record["trajectory"], "`trajectory`")]
    session, policy = SessionBuilder(), None
    session.move_to(dig(next(iter(states), None), "working_dir"))
    open_file, steps = None, 0
    waiting: list[str] = []
    for entry in history:
        text = text_of(entry.get("content"))
        if entry.get("role") == "system":
            policy = policy or text
        elif entry.get("role") == "assistant":
            calls = [_with_file(call, open_file) for call in _calls(entry, f"step-{steps}")]
            session.agent(string(entry.get("thought")) or text, tuple(calls))
            waiting, steps = [call.id for call in calls], steps + 1
        elif waiting:
            named = identifier(next(iter(as_list(entry.get("tool_call_ids") or "")), ""))
            id = waiting.pop(waiting.index(named) if named in waiting else 0)
            session.result(id, text, error=bool(_REFUSED.match(text.removeprefix("OBSERVATION:"))))
        elif not steps:  # Nobody but the harness answers once the agent has begun.
            session.user(text)
        if entry.get("role") != "assistant":
            # Where the observation does not say, a step records the state that it left.
            shown, state = _STATE.search(text[-2000:]), states[steps - 1 : steps]
            open_file = shown[1] if shown else dig(next(iter(state), None), "open_file")
            session.move_to(shown[2] if shown else dig(next(iter(state), None), "working_dir"))
    ending = string(dig(record, "info", "exit_status"))
    return session.trace(
        source=history,
        ending=ending,
        complete=ending == "submitted" if ending else None,
        policy=policy,
        model=string(dig(decoded(record.get("replay_config")), "agent", "model", "name")),
        cost=number(dig(record, "info", "model_stats", "instance_cost")),
    )


def _calls(entry: Json, id: str) -> list[Call]:
    messages = (item for item in read_message(entry, 0) if isinstance(item, Message))
    if calls := [call for message in messages for call in message.calls]:
        return calls
    if not (action := (string(entry.get("action")) or "").strip()):
        return []
    head, _, body = action.partition("\n")
    name, *words = ("".join(groups) for groups in _WORD.findall(head))
    if name not in _COMMANDS:
        return [Call("bash", {"command": action}, id)]
    keys = {"open": ["path"], "create": ["filename"], "str_replace_editor": ["command", "path"]}
    args: Json = {"action": action, **dict(zip(keys.get(name, ()), words, strict=False))}
    if name == "edit":
        args["replacement_text"] = body.removesuffix("end_of_edit")
    return [Call(name, args, id)]


def _with_file(call: Call, open_file: object) -> Call:
    """Give `edit` and `insert` the `path` of the open file, which they do not name."""
    is_open = open_file not in (None, "n/a")
    if is_open and call.tool in _ON_OPEN_FILE and isinstance(call.args, dict):
        return replace(call, args={"path": open_file, **call.args})
    return call
