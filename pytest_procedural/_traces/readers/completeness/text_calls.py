"""Calls that a model wrote into its text, in a chat template's tags or as a prompt taught it."""

import ast
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.readers.completeness.search import find_hits

_TAGS = LazyRegex(
    r"""
    <(?:\w+:|start_)?(?:tool|function|use_mcp)[_-]?(?:calls?|use|code|tool|request)?>
        \s*(?:[{\[<`]|[\w.:-]+\s*[({<\n])
    | <(?:\w+:)?(?:function|tool|tool_call|invoke|call)(?:=|\s+(?:name|id|tool)=)
    | <execute_\w+>
    | <[|\uff5c][^>]{0,20}(?:tool.?call|python_tag|action_start|function.?call)
    | \[TOOL_(?:CALLS?|REQUEST)\]
    | \bto=functions\. | ^[ \t]*functions\.[\w-]+\(\{
    | ```(?:tool|function)_\w+
    | ^[ \t*]*Action(?:\ \d+)?\**:.*\n[\s*]*Action[ _]Input\b
    | ^[ \t]*Action(?:\ \d+)?:\s*(?:\{|[\w.-]+[(\[])
    | ^[ \t*]*Tool(?:[ _]name)?\**:[ *]*[\w.-]+\s*\n[\s*]*(?:Tool[ _])?(?:Arg(?:ument)?s|Input)\**:
    | ^[ \t*\[]*(?:Tool|Function)[ _]call\**:[ *]*(?:\{|[\w.-]+\s*[({])
    | ^Calling\ tools:\s*\[
    """,
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
#: What stands between these tags, unless they are being talked about inside backticks.
CALL_BLOCK = LazyRegex(r"(?<!`)<tool_call>((?:(?!<tool_call>).)*?)</tool_call>", re.DOTALL)
RESULT_BLOCK = LazyRegex(r"<tool_response>((?:(?!<tool_response>).)*?)</tool_response>", re.DOTALL)
_ACTION = LazyRegex(r"action[ \d*]*:")
_INLINE_CODE = LazyRegex(r"(?<!`)`[^`\n]+`(?!`)")
_OPENING = LazyRegex(r'\{\s*"')
#: A whole message that is `name(key=...)` or a list of such, as Llama writes its calls.
_ONLY_CALLS = LazyRegex(r"\s*\[?[\w.]+\((?:\w+=.*|\{.*|\), .*)?\)\]?\s*", re.DOTALL)
_CALLED = LazyRegex(r"([A-Za-z_]\w*)\((?:\w+=|[{)])")
_NAME = LazyRegex(r"[A-Za-z_][\w.-]*")
#: A line that is nothing but `name(...)` or `<name>`, perhaps in a list or a `print`.
_INVOCATION = LazyRegex(r"^[ \t]*(?:(?:\[|print\(|\w+ = )?([\w.-]+)\(.*\)\]?|<([\w.-]+)>.*)$", re.M)
_OUTPUT = LazyRegex(r"\s*[{\[<`]|.{0,40}\b(?:observation|output|result|response|returned)\b", re.I)
_OBSERVATION = LazyRegex(
    r"\s*(?:<(?:returncode|output|observation|(?:tool|function)_(?:response|result|output)s?)>"
    r"|(?:observation|(?:api|tool|function|command|execution) (?:output|result|response))"
    r"\b.{0,40}:)",
    re.IGNORECASE,
)
_MOST_OBJECTS = 50
_scan = json.JSONDecoder().raw_decode


def count_tags(text: str) -> int:
    """How many calls are marked as such. One inside backticks is being talked about."""
    return len(_TAGS.findall(_INLINE_CODE.sub("", text))) if _may_have_tags(text) else 0


def _may_have_tags(text: str) -> bool:
    """A test that spares nearly every message the search."""
    if "<" in text or "```" in text:
        return True
    lower = text.lower()
    if "tool" in lower or "function" in lower:
        return True
    return "action" in lower and bool(_ACTION.search(lower))


def unmarked(text: str, tools: Collection[str]) -> Iterator[str]:
    """The tools that are called by bare data or code. Amid prose, code must name one of `tools`."""
    if _ONLY_CALLS.fullmatch(text):
        yield from _CALLED.findall(text)
    if not any(mark in text for mark in "{(<"):
        return
    text = _INLINE_CODE.sub("", text)
    for line in _INVOCATION.finditer(text) if tools else ():
        if (name := line[1] or line[2]) in tools:
            yield name
    for value in _objects(text):
        yield from (hit.tool for hit in find_hits(value, "agent") if hit.args is not None)


def _objects(text: str) -> Iterator[object]:
    """The JSON objects in a text, and a dict as Python prints it."""
    if (start := text.find("{'")) >= 0:
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            yield ast.literal_eval(text[start : text.rfind("}") + 1])
    end = 0
    for _ in range(_MOST_OBJECTS):
        if not (opening := _OPENING.search(text, end)):
            break
        try:
            value, end = _scan(text, opening.start())
        except (ValueError, RecursionError):
            end = opening.end()
        else:
            yield value


def is_output(text: str) -> bool:
    """Whether a message reads like a tool's answer, put in the user's mouth."""
    return bool(_OUTPUT.match(text))


def was_run(text: str, following: str) -> bool:
    """Whether a text has something like code, and a harness's labelled output follows it."""
    return bool(_OBSERVATION.match(following)) and any(mark in text for mark in "`{<([")


def names_in(text: str) -> frozenset[str]:
    """Every word that could be the tool's name, since each template puts it somewhere else."""
    names = {name.rstrip(".-") for name in _NAME.findall(text)}
    return frozenset(names | {name.rpartition(".")[2] for name in names})
