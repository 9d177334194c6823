"""What a coding agent's call runs and touches, and where. Each agent names its tools otherwise."""

from typing import Any, cast

from pytest_procedural._engine.expressions import paths
from pytest_procedural._engine.expressions.event import Event
from pytest_procedural._engine.expressions.shell.effects import (
    FileAccess,
    FileAction,
    files_in_patch,
    is_patch,
)
from pytest_procedural._engine.expressions.shell.matching import any_holds
from pytest_procedural._engine.expressions.shell.words import Command
from pytest_procedural._engine.expressions.values import NotProvided, Opaque, Unknown
from pytest_procedural._traces.model import Call, Folders
from pytest_procedural._traces.tool_names import tool_key

_SHELLS = frozenset(
    {"bash", "shell", "shell_command", "exec_command", "local_shell", "container.exec"}
    | {"bash_command", "execute_bash", "run_shell_command", "monitor"}
)
_LINE_KEYS = ("command", "cmd", "keystrokes")
#: A tool of any other name is taken for a shell if it has a text under one of these keys.
_COMMAND_KEYS = ("command", "cmd", "command_line", "commandLine", "CommandLine")
_NO_SHELLS = ("slashcommand", "skill", "memory")
_PATCH_KEYS = ("patch", "diff")
_PATH_KEYS = ("file_path", "notebook_path", "path", "filename")
#: What a tool does to the file that it names. An editor's `command` stands in for its name.
_FILE_TOOLS: dict[str, FileAction] = {
    **dict.fromkeys(("read", "notebookread", "read_file", "open", "view", "view_image"), "read"),
    **dict.fromkeys(("edit", "multiedit", "notebookedit", "str_replace", "insert"), "edit"),
    **dict.fromkeys(("write", "write_file", "create"), "write"),
    **dict.fromkeys(("read_text_file", "read_media_file"), "read"),
    **dict.fromkeys(("read_multiple_files", "read_many_files"), "read"),
    **dict.fromkeys(("replace", "edit_file"), "edit"),
    "create_directory": "change",
    "delete_file": "delete",
}
#: On an MCP server, these may as well be about a page, a row or a ticket.
_AMBIGUOUS = ("open", "view", "insert", "create", "replace")
_EDITORS = ("str_replace_editor", "str_replace_based_edit_tool")
_UNDERSTOOD = {*_SHELLS, *_FILE_TOOLS, *_EDITORS, "apply_patch", "move_file", "powershell"}


def is_understood(tool: str) -> bool:
    """Whether `commands` and `files` can see what a tool does."""
    return tool in _UNDERSTOOD


def may_act(tool: str, args: Any) -> bool:
    """Whether a call could have `commands` or `files` at all. Most agents' calls have neither."""
    given = isinstance(args, dict) and not args.keys().isdisjoint(("commands", *_COMMAND_KEYS))
    return given or tool_key(tool) in _UNDERSTOOD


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
    return paths.normalize(_text(event.args, "workdir", "working_directory", "dir_path"), folder)


def _text(args: Any, *keys: str) -> str:
    for key in keys if isinstance(args, dict) else ():
        if isinstance(value := args.get(key), str):
            return value
    return ""


def commands(event: Event) -> list[Command]:
    call = event.request or event
    if call.commands is None:
        call.commands = _commands(call)
    return cast("list[Command]", call.commands)


def _commands(event: Event) -> list[Command]:
    """The commands of a call to a shell tool, or to an unknown tool that is given a command."""
    if (tool := tool_key(event.tool)) == "powershell":
        return _parsed((tool,), _start_folder(event))
    args = event.args if isinstance(event.args, dict) else {}
    if tool not in _SHELLS and (is_understood(tool) or tool in _NO_SHELLS):
        return []
    if type(several := args.get("commands")) is list:
        return shell(event, "\n".join(map(str, several)))
    keys = _LINE_KEYS if tool in _SHELLS else _COMMAND_KEYS
    line = next((args[key] for key in keys if args.get(key) is not None), None)
    if tool not in _SHELLS and isinstance(line, str) and type(args.get("args")) is list:
        line = [line, *args["args"]]
    if isinstance(line, str | list):
        return shell(event, line)
    if tool not in _SHELLS or tool == "monitor":  # It can watch a socket instead.
        return []
    raise Unknown(f"the call to `{event.tool}` shows no command")


def shell(event: Event, line: str | list[Any]) -> list[Command]:
    given, start = line if isinstance(line, str) else (*map(str, line),) or "", _start_folder(event)
    return _parsed(given, start, checkout(event, start))


def _parsed(line: str | tuple[str, ...], *folders: str) -> list[Command]:
    """Most agents run no shell, and are spared the import of its parser."""
    from pytest_procedural._engine.expressions.shell.line import commands_in

    return commands_in(line, *folders)


def checkout(event: Event, text: str) -> str:
    """The worktree that a path belongs to. Outside the workspace, the folder that parts from it."""
    own, folders = path(event, text), _folders(event)
    home = paths.normalize(folders.workspace) if folders else paths.HERE
    return paths.checkout(own, home)


def files(event: Event) -> Any:
    call = event.request or event
    if call.files is None:
        call.files = _files(call)
    return call.files


def _files(event: Event) -> list[dict[str, Any]]:
    tool, args = tool_key(event.tool), event.args
    if tool in _AMBIGUOUS and (call := _call(event)) and call.tool.startswith("mcp__"):
        return []
    if (patch := _patch(tool, args)) is not None:
        named = _text(args, *_PATH_KEYS) or Opaque("a patch that names no file")
        touched = [*files_in_patch(patch)] or [FileAccess("edit", named)]
    elif action := _FILE_TOOLS.get(_text(args, "command") if tool in _EDITORS else tool):
        several = (args.get("paths") or args.get("include")) if isinstance(args, dict) else None
        listed = [FileAccess(action, str(p)) for p in several] if type(several) is list else []
        touched = listed or [_file_access(action, args)]
    elif tool == "move_file" and (source := _text(args, "source")):
        target = _text(args, "destination")
        touched = [FileAccess("delete", source), FileAccess("change", target, source=source)]
    elif tool == "grep" and _text(args, "output_mode") == "content" and _text(args, "path"):
        touched = [
            FileAccess("load", _text(args, "path"))
        ]  # Claude Code does not take it for a read.
    else:
        return [file for command in commands(event) for file in command["files"]]
    return [access.record(_start_folder(event)) for access in touched]


def _patch(tool: str, args: Any) -> str | None:
    """The patch that `apply_patch` is given, or that an unknown tool is."""
    if tool == "apply_patch":
        return args if isinstance(args, str) else _text(args, "input", "patch", "command")
    if is_understood(tool):
        return None
    for key, value in args.items() if isinstance(args, dict) else [("", args)]:
        if isinstance(value, str) and is_patch(value, is_expected=key in _PATCH_KEYS):
            return value
    return None


def _file_access(action: FileAction, args: Any) -> FileAccess:
    edits = args.get("edits") if isinstance(args, dict) else None
    edits = edits if isinstance(edits, list) else [args]
    old = ("old_string", "old_str", "oldText", "search")
    removed = "\n".join(_text(edit, *old) for edit in edits)
    keys = (
        *("new_string", "new_str", "newText", "replace", "replacement_text"),
        *("content", "file_text"),
    )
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


def parents(event: Event, text: str) -> list[str]:
    """The path, and each folder above it."""
    parts = path(event, text).split("/")
    return ["/".join(parts[:end]) or "/" for end in range(len(parts), 0, -1)]


def inside(event: Event, text: str, folders: str | list[Any]) -> bool:
    own = path(event, text)
    return any_holds(lambda folder: paths.inside(own, path(event, folder)), _texts(folders))


def glob(event: Event, text: str, patterns: str | list[Any]) -> bool:
    return paths.matches_any(path(event, text), (*_texts(patterns),), _start_folder(event))


def _texts(given: str | list[Any]) -> list[str]:
    return [given] if isinstance(given, str) else [*map(str, given)]
