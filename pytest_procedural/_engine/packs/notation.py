"""The notation of the short conversations inside a contract."""

import ast
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple, get_args

from msgspec.structs import replace

from pytest_procedural._base.errors import nearest
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.expressions.compiler import LITERALS, parse
from pytest_procedural._engine.expressions.node import CompileError
from pytest_procedural._traces.model import (
    Approval,
    Call,
    Folders,
    Item,
    Message,
    Party,
    Result,
    Tokens,
    Trace,
)
from pytest_procedural._traces.times import DURATION, read_duration, read_time

_SPEECH = LazyRegex(r"(user|agent|policy|ticket|domain|cwd|as|time|wait):\s?(.*)", re.DOTALL)
_RECORDED = LazyRegex(
    r"(task|metadata|tools|cost|duration|(?:input_|output_)?tokens):\s*(.*)", re.DOTALL
)
_CALL = LazyRegex(rf"(\+ )?(?:(user|{'|'.join(get_args(Approval))}) )?([\w./-]+)\(")
MAX_LINES = 10_000
#: When an example begins, if it says that time passes and not what time it is.
_DEFAULT_START = datetime(2026, 1, 1, 12, tzinfo=UTC)


class _ScriptedTurn(NamedTuple):
    by: Party
    text: str
    calls: list[tuple[Call, str | None]]  #: Each with its answer, if it got one.
    time: datetime | None
    agent: str | None


def read_script(script: str, scenes: dict[str, str] | None = None) -> Trace:
    trace = Trace(complete=True, task_recorded=False)
    turns: list[_ScriptedTurn] = []
    folders: Folders | None = None
    now: datetime | None = None
    agent: str | None = None
    for count, line in enumerate(_lines(script, scenes or {})):
        if count > MAX_LINES:
            raise CompileError(f"an example may have {MAX_LINES:,} lines, with its scenes.")
        if line == "...":
            trace.complete = False
        elif line == "voice":
            trace.voice = True
        elif speech := _SPEECH.fullmatch(line):
            if speech[1] in ("user", "agent"):
                turns.append(
                    _ScriptedTurn(
                        "user" if speech[1] == "user" else "agent", speech[2], [], now, agent
                    )
                )
            elif speech[1] == "as":
                agent = speech[2]
            elif speech[1] == "time":
                if (now := read_time(speech[2])) is None:
                    raise CompileError("`time` should be a time such as `2026-03-01T15:00Z`.")
            elif speech[1] == "wait":
                if not re.match(DURATION, speech[2]):
                    raise CompileError("`wait` should be a length of time such as `15m`.")
                if now is None:
                    turns = [turn._replace(time=_DEFAULT_START) for turn in turns]
                now = _later(now or _DEFAULT_START, speech[2])
            elif speech[1] == "cwd":
                # Between two turns, it is the client that has moved the session.
                is_between = bool(turns) and turns[-1].by == "agent" and not turns[-1].calls
                here = folders or Folders(speech[2], speech[2])
                folders = here.moved(speech[2], by_client=is_between)
            else:
                setattr(trace, speech[1], speech[2])
                trace.solo |= speech[1] == "ticket"
        elif recorded := _RECORDED.fullmatch(line):
            _record(trace, *recorded.groups())
        elif head := _CALL.match(line):
            if not head[1]:
                by: Party = "user" if head[2] == "user" else "agent"
                turns.append(_ScriptedTurn(by, "", [], now, agent))
            elif not turns:
                raise CompileError("`+` adds a call to the line before, and there is none.")
            call, answer = _call(head[3], line[head.end() :])
            approval = None if head[2] == "user" else head[2]
            turns[-1].calls.append((replace(call, folders=folders, approval=approval), answer))
        else:
            raise CompileError(
                f"cannot read `{line}`. Write `user: ...`, `agent: ...` or `tool(a=1) -> ...`."
            )
    trace.messages = _as_items(turns)
    return trace


def _later(now: datetime, duration: str) -> datetime:
    try:
        return now + read_duration(duration)
    except OverflowError:
        raise CompileError(f"`wait: {duration}` goes beyond the last date.") from None


def _record(trace: Trace, field: str, text: str) -> None:
    if field == "task":
        trace.task, trace.task_recorded = text, True
        return
    value = _literal(parse(text))
    is_record = field in ("metadata", "tools")
    if type(value) not in ((dict,) if is_record else (int, float)):
        raise CompileError(f"`{field}` should be {'a record' if is_record else 'a number'}.")
    if field == "tools" and not all(isinstance(schema, dict) for schema in value.values()):
        raise CompileError("`tools` should give each tool's name the JSON Schema of its arguments.")
    if field == "tokens":
        trace.tokens = replace(trace.tokens or Tokens(0), total=value)
    elif field.endswith("_tokens"):
        used = trace.tokens or Tokens(0)
        trace.tokens = replace(used, total=used.total + value, **{field.split("_")[0]: value})
    else:
        setattr(trace, field, value)


def _as_items(turns: list[_ScriptedTurn]) -> tuple[Item, ...]:
    messages: list[Item] = []
    for by, text, calls, time, agent in turns:
        ids = [f"{len(messages)}.{position}" for position in range(len(calls))]
        made = tuple(replace(c, id=id) for (c, _), id in zip(calls, ids, strict=True))
        messages.append(
            Message(len(messages), by, text, made, time, agent if by == "agent" else None)
        )
        for (_, answer), id in zip(calls, ids, strict=True):
            if answer is not None:
                messages.append(Result(len(messages), answer, id, time=time))
    return tuple(messages)


def _lines(script: str, scenes: dict[str, str]) -> Iterator[str]:
    """An indented line continues the one before."""
    for block in re.split(r"\n(?=\S)", script.strip()):
        line = "\n".join(part.strip() for part in block.strip().splitlines())
        if line.startswith("@"):
            if line[1:] not in scenes:
                raise CompileError(f"unknown scene `{line[1:]}`.{nearest(line[1:], scenes)}")
            yield from _lines(scenes[line[1:]], scenes)
        elif line and not line.startswith("#"):
            yield line


def _call(tool: str, rest: str) -> tuple[Call, str | None]:
    """Tries each `) ->` as the end of the arguments, since one may stand inside a text."""
    failure = CompileError(f"the call to `{tool}` has no closing bracket.")
    for end in re.finditer(r"\)\s*(->\s*|\Z)", rest):
        try:
            tree = parse(f"f({rest[: end.start()]})")
        except CompileError as error:
            failure = error
            continue
        if not isinstance(tree, ast.Call) or tree.args:
            raise CompileError(f"name each argument: `{tool}(name=value)`.")
        args = _arguments(tool, tree.keywords)
        answer = rest[end.end() :] if end[1] else "ok"
        return Call(tool, args), None if answer == "?" else answer
    raise failure


def _arguments(tool: str, keywords: list[ast.keyword]) -> dict[str, Any] | str:
    """A call's arguments. After `**` stands a record of all, or the raw text that was sent."""
    if all(keyword.arg for keyword in keywords):
        return {str(keyword.arg): _literal(keyword.value) for keyword in keywords}
    if len(keywords) > 1 or not isinstance(whole := _literal(keywords[0].value), dict | str):
        raise CompileError(f"name each argument: `{tool}(name=value)`.")
    return whole


def _literal(tree: ast.expr) -> Any:
    if isinstance(tree, ast.Name) and tree.id in LITERALS:
        return LITERALS[tree.id]
    if isinstance(tree, ast.List):
        return [_literal(item) for item in tree.elts]
    if isinstance(tree, ast.Dict) and all(tree.keys):
        pairs = zip(tree.keys, tree.values, strict=True)
        return {str(_literal(key)): _literal(value) for key, value in pairs if key}
    if isinstance(tree, ast.UnaryOp) and isinstance(tree.op, ast.USub):
        if type(number := _literal(tree.operand)) in (int, float):
            return -number
    elif isinstance(tree, ast.Constant) and isinstance(tree.value, str | int | float | None):
        return tree.value
    raise CompileError(f"`{ast.unparse(tree)}` is not a JSON value. Text needs quotes.")
