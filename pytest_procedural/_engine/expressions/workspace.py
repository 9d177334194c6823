"""What a coding agent's call runs and touches, and where. Each agent names its tools otherwise."""

from typing import Any

from pytest_procedural._engine.expressions import paths
from pytest_procedural._engine.expressions.event import Event
from pytest_procedural._engine.expressions.shell.effects import (
    FileAccess,
    FileAction,
    files_in_patch,
)
from pytest_procedural._engine.expressions.shell.line import Command, commands_in
from pytest_procedural._engine.expressions.shell.matching import any_holds
from pytest_procedural._engine.expressions.values import NotProvided, Opaque, Unknown
from pytest_procedural._traces.model import Call, Folders
from pytest_procedural._traces.tool_names import tool_key

_SHELLS = frozenset(
    {"bash", "shell", "shell_command", "exec_command", "local_shell", "container.exec"}
    | {"bash_command", "execute_bash", "run_shell_command"}
)
_LINE_KEYS = ("command", "cmd", "keystrokes")
_PATH_KEYS = ("file_path", "notebook_path", "path", "filename")
#: What a tool does to the file that it names. An editor's `command` stands in for its name.
_FILE_TOOLS: dict[str, FileAction] = {
    **dict.fromkeys(("read", "notebookread", "read_file", "open", "view", "view_image"), "read"),
    **dict.fromkeys(("edit", "multiedit", "notebookedit", "str_replace", "insert"), "edit"),
    **dict.fromkeys(("write", "write_file", "create"), "write"),
}
#: On an MCP server, these may as well be about a page, a row or a ticket.
_AMBIGUOUS = ("open", "view", "insert", "create")
_EDITORS = ("str_replace_editor", "str_replace_based_edit_tool")


def is_understood(tool: str) -> bool:
    """Whether `commands` and `files` can see what a tool does."""
    return tool in {*_SHELLS, *_FILE_TOOLS, *_EDITORS, "apply_patch"}


def _call(event: Event) -> Call | None:
    request = event.request or event
    return None if request.call is None else request.calls[request.call]


def _folders(event: Event) -> Folders | None:
    return call.folders if (call := _call(event)) else None


def cwd(event: Event) -> str:
    """The folder that a call starts in."""
    if _folders(event) is None:
        raise NotProvided("the trace records no working folder")
    return _start_folder(event)


def workspace(event: Event) -> str:
    if (folders := _folders(event)) is None:
        raise NotProvided("the trace records no working folder")
    return paths.normalize(folders.workspace)


def _start_folder(event: Event) -> str:
    folder = paths.normalize(folders.cwd) if (folders := _folders(event)) else paths.HERE
    return paths.normalize(_text(event.args, "workdir", "working_directory"), folder)


def _text(args: Any, *keys: str) -> str:
    for key in keys if isinstance(args, dict) else ():
        if isinstance(value := args.get(key), str):
            return value
    return ""


def commands(event: Event) -> list[Command]:
    """The commands of a call to a shell tool. Any other call has none."""
    if (tool := tool_key(event.tool)) == "powershell":
        return commands_in((tool,), _start_folder(event))
    if tool not in _SHELLS:
        return []
    args = event.args if isinstance(event.args, dict) else {}
    if type(several := args.get("commands")) is list:
        return shell(event, "\n".join(map(str, several)))
    line = next((args[key] for key in _LINE_KEYS if args.get(key) is not None), None)
    if not isinstance(line, str | list):
        raise Unknown(f"the call to `{event.tool}` shows no command")
    return shell(event, line)


def shell(event: Event, line: str | list[Any]) -> list[Command]:
    return commands_in(
        line if isinstance(line, str) else (*map(str, line),) or "", _start_folder(event)
    )


def files(event: Event) -> Any:
    call = event.request or event
    if call.files is None:
        call.files = _files(call)
    return call.files


def _files(event: Event) -> list[dict[str, Any]]:
    tool, args = tool_key(event.tool), event.args
    if tool in _AMBIGUOUS and (call := _call(event)) and call.tool.startswith("mcp__"):
        return []
    if tool == "apply_patch":
        touched = [
            *files_in_patch(args if isinstance(args, str) else _text(args, "input", "patch"))
        ]
        touched = touched or [FileAccess("edit", Opaque("a patch that names no file"))]
    elif action := _FILE_TOOLS.get(_text(args, "command") if tool in _EDITORS else tool):
        touched = [_file_access(action, args)]
    elif tool == "grep" and _text(args, "output_mode") == "content" and _text(args, "path"):
        touched = [
            FileAccess("load", _text(args, "path"))
        ]  # Claude Code does not take it for a read.
    else:
        return [file for command in commands(event) for file in command["files"]]
    return [access.record(_start_folder(event)) for access in touched]


def _file_access(action: FileAction, args: Any) -> FileAccess:
    edits = args.get("edits") if isinstance(args, dict) else None
    edits = edits if isinstance(edits, list) else [args]
    removed = "\n".join(_text(edit, "old_string", "old_str", "search") for edit in edits)
    keys = ("new_string", "new_str", "replace", "replacement_text", "content", "file_text")
    if edits and isinstance(edits[0], dict) and edits[0].get("old_string") == "":
        action = "write"  # Claude Code's way to make a file with an edit.
    return FileAccess(
        action,
        _text(args, *_PATH_KEYS) or Opaque("the file of a call that names none"),
        removed=removed,
        added="\n".join(_text(edit, *keys) for edit in edits),
    )


def path(event: Event, text: str) -> str:
    return paths.normalize(text, _start_folder(event))


def inside(event: Event, text: str, folders: str | list[Any]) -> bool:
    own = path(event, text)
    return any_holds(lambda folder: paths.inside(own, path(event, folder)), _texts(folders))


def glob(event: Event, text: str, patterns: str | list[Any]) -> bool:
    return paths.matches_any(path(event, text), (*_texts(patterns),), _start_folder(event))


def _texts(given: str | list[Any]) -> list[str]:
    return [given] if isinstance(given, str) else [*map(str, given)]
