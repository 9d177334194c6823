"""Codex's `exec` tool, whose input is JavaScript that calls the other tools.

The rollout has an item for each call that ran to its end. One that was refused, or is still
running, shows only in the script's text.
"""

import re
import shlex
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urlsplit

from pytest_procedural._base.json_data import Json, as_json_text
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.model import Call, Result
from pytest_procedural._traces.readers.coercion import as_list, dig, identifier, mapping, string
from pytest_procedural._traces.tool_names import on_server

_STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`(?:[^`\\]|\\.)*+`"""
#: Comments and other strings are matched too, so that nothing inside them is taken for a call.
_TOKEN = LazyRegex(
    rf"//[^\n]*|/\*.*?(?:\*/|\Z)|(?:\b(cmd|workdir)[\"']?|[\"'](cmd|workdir)[\"'])\s*:\s*({_STRING})"
    rf"(?=\s*[,}}])|({_STRING})|\btools\.(exec_command)\b",
    re.DOTALL,
)
_ESCAPE = LazyRegex(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_HEADS = {"add": "Add File", "delete": "Delete File"}
#: A script's output holds one of these if one of its calls was not run.
REFUSAL = LazyRegex(
    r"blocked by PreToolUse hook|apply_patch verification failed|(exec command|patch) rejected"
)
ACTS = LazyRegex(r"\btools\W+(exec_command|apply_patch)\b")


def written_calls(script: str) -> list[Call]:
    """The commands and patches that a script spells out, in order."""
    found: list[dict[str, Any]] = []
    for key, quoted_key, value, text, opening in _TOKEN.findall(script):
        if opening:
            found.append({})
        elif value and (literal := _literal(value)) is not None:
            if not found or (key or quoted_key) in found[-1] or "input" in found[-1]:
                found.append({})
            found[-1][key or quoted_key] = literal
        elif text[1:].lstrip().startswith("*** Begin Patch") and (patch := _literal(text)):
            found.append({"input": patch})
    tools = {"cmd": "exec_command", "input": "apply_patch"}
    return [Call(tool, args) for args in found for key, tool in tools.items() if key in args]


def _literal(source: str) -> str | None:
    if source[0] == "`" and re.search(r"(?<!\\)\$\{", source):
        return None
    return _ESCAPE.sub(
        lambda m: chr(int(m[1][1:], 16)) if m[1][1:] else _ESCAPED.get(m[1], m[1]), source[1:-1]
    )


def completed(item: Json) -> tuple[Call, Result] | None:
    """The call that an item tells of, under the name by which a script makes it."""
    id, kind = identifier(item.get("id")), item.get("type")
    failed = item.get("status") != "completed"
    if kind == "CommandExecution" and item.get("source") != "user_shell":
        words = [*map(str, as_list(item.get("command")))]
        is_line = len(words) == 3 and words[1] in ("-c", "-lc") and words[0].endswith("sh")
        args = {"cmd": words[2] if is_line else shlex.join(words)}
        if folder := string(item.get("cwd")):
            path = unquote(urlsplit(folder).path) if folder.startswith("file:") else folder
            args["workdir"] = re.sub(r"^/(?=[A-Za-z]:)", "", path)
        text, code = string(item.get("aggregated_output")) or "", item.get("exit_code")
        text = f"Exit code {code}\n{text}" if code else text
        return Call("exec_command", args, id), Result(0, text, id, failed or bool(code))
    if kind == "FileChange":
        patch = "\n".join(_patch_lines(mapping(item.get("changes"), "`changes`")))
        text = "".join(string(item.get(key)) or "" for key in ("stdout", "stderr"))
        return Call("apply_patch", {"input": patch}, id), Result(0, text, id, failed)
    if kind == "McpToolCall":
        tool = on_server(identifier(item.get("tool")), item.get("server"))
        given = item.get("arguments") or {}
        call = Call(tool, given if isinstance(given, dict) else as_json_text(given), id)
        return call, Result(0, as_json_text(item.get("error") or item.get("result")), id, failed)
    return None


def _patch_lines(changes: Json) -> Iterator[str]:
    yield "*** Begin Patch"
    for path, change in changes.items():
        kind = identifier(dig(change, "type"))
        yield f"*** {_HEADS.get(kind, 'Update File')}: {path}"
        if moved := string(dig(change, "move_path")):
            yield f"*** Move to: {moved}"
        if kind == "add":
            yield from (f"+{line}" for line in identifier(dig(change, "content")).splitlines())
        yield from identifier(dig(change, "unified_diff")).splitlines()
    yield "*** End Patch"
