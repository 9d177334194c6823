"""The names by which an expression reads its event."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple

from pytest_procedural._engine.expressions import workspace
from pytest_procedural._engine.expressions.codegen import Emit, Writer, calling
from pytest_procedural._engine.expressions.event import UNPARSED, EvaluationState, Event, Kind
from pytest_procedural._engine.expressions.values import (
    BOOL,
    DATE,
    LIST,
    NUMBER,
    RECORD,
    TEXT,
    BadArgument,
    NotProvided,
    Unknown,
    Unnamed,
    preview,
)
from pytest_procedural._traces.answers.envelopes import read_answer
from pytest_procedural._traces.answers.parsing import parse_result
from pytest_procedural._traces.model import Gap, Trace


def arguments(event: Event) -> dict[str, Any]:
    if isinstance(event.args, str):
        raise BadArgument(f"the arguments are not a JSON object: {preview(event.args)}")
    return event.args


def _emit_args(w: Writer) -> str:
    return w.assign(f"e.args if type(e.args) is dict else {w.ref(arguments)}(e)")


def _emit_result(w: Writer) -> str:
    w.line(f"if e.parsed is {w.ref(UNPARSED)}: e.parsed = {w.ref(parse_result)}(e.text)")
    return "e.parsed"


def _calls(event: Event, stop: int | None = None) -> list[dict[str, Any]]:
    return [*map(event.memory.toolbox.describe, event.calls[:stop])]


def _earlier_calls(event: Event) -> list[dict[str, Any]]:
    return _calls(event, stop=event.call) if event.call else []


def _approval(event: Event) -> str | None:
    if event.approval in (None, "resumed"):
        raise Unknown.because(
            f"the log does not say whether a person approved this call of `{event.tool}`",
            "Have a person approve it, and record that as the call's `approval`.",
        )
    return None if event.approval == "unasked" else event.approval


def _agent(event: Event) -> str | None:
    if event.by == "user":
        return None
    if not (event.turn and event.turn.agent):
        raise Unnamed("the log does not name the agent that acted")
    return event.turn.agent


def _time(event: Event) -> datetime:
    if event.time is None:
        raise NotProvided.because(
            "the log gives no time for this", "Give each message a `timestamp`."
        )
    return event.time


def _recorded(name: str, get: Callable[[EvaluationState], Any]) -> Emit:
    def read(event: Event) -> Any:
        if (value := get(event.memory)) is None:
            raise NotProvided.because(f"the trace records no {name}", f"Record the {name} with it.")
        return value

    return calling(read)


def _of_record(name: str, get: Callable[[Trace], Any]) -> Emit:
    return _recorded(name, lambda known: known.record and get(known.record))


class Field(NamedTuple):
    emit: Emit
    type: str | None
    kinds: frozenset[Kind] | None = None  #: The events that have it; None for all.
    needs: frozenset[Gap] = frozenset()


_TOOL: frozenset[Kind] = frozenset({"call", "result", "error"})
_TURN: frozenset[Kind] = frozenset({"message", "call"})
_CALL: frozenset[Kind] = frozenset({"call"})
_ARGUMENTS: frozenset[Gap] = frozenset({"arguments"})
_BATCHES: frozenset[Gap] = frozenset({"batches"})


#: These fields are the same for every event of a trace, and for every trace under one policy.
HEADER = frozenset({"policy", "solo", "voice", "domain"})
#: Only a finished trace has these fields, so a guard cannot judge a contract that reads one.
OF_RECORD = frozenset({"task", "cost", "duration", "tokens", "input_tokens", "output_tokens"})
FIELDS = {
    "args": Field(_emit_args, RECORD, _TOOL, _ARGUMENTS),
    "result": Field(_emit_result, None, _TOOL - _CALL),
    "text": Field(lambda _: "e.text", TEXT, _TOOL | _TURN),
    "looks_failed": Field(calling(lambda e: read_answer(e.text).looks_failed), BOOL, _TOOL - _CALL),
    "tool": Field(lambda _: "e.tool", TEXT, _TOOL),
    "server": Field(lambda _: "e.server", None, _TOOL),
    "via": Field(calling(lambda e: e.memory.toolbox.via(e)), None, _TOOL),
    "by": Field(lambda _: "e.by", TEXT, _TOOL | _TURN),
    "agent": Field(calling(_agent), None, _TOOL | _TURN),
    "time": Field(calling(_time), DATE, _TOOL | _TURN),
    "approval": Field(calling(_approval), None, _TOOL),
    "calls": Field(calling(_calls), LIST, _TURN, _BATCHES),
    "earlier_calls": Field(calling(_earlier_calls), LIST, _CALL, _BATCHES),
    "known_tool": Field(calling(lambda e: e.memory.toolbox.knows(e)), BOOL, _TOOL),
    "schema_problems": Field(
        calling(lambda e: e.memory.toolbox.problems(e)), LIST, _TOOL, _ARGUMENTS
    ),
    "subject": Field(calling(lambda e: e.memory.toolbox.subject(e)), None, _TOOL, _ARGUMENTS),
    "meaning": Field(calling(lambda e: e.memory.toolbox.meaning(e)), None, _TOOL, _ARGUMENTS),
    "commands": Field(calling(workspace.commands), LIST, _TOOL, _ARGUMENTS),
    "files": Field(calling(workspace.files), LIST, _TOOL, _ARGUMENTS),
    "cwd": Field(calling(workspace.cwd), TEXT, _TOOL),
    "workspace": Field(calling(workspace.workspace), TEXT, _TOOL),
    "policy": Field(_recorded("policy", lambda known: known.header.policy), TEXT),
    "solo": Field(_recorded("solo", lambda known: known.header.solo), BOOL),
    "voice": Field(_recorded("voice", lambda known: known.header.voice), BOOL),
    "domain": Field(_recorded("domain", lambda known: known.header.domain), TEXT),
    "ticket": Field(_recorded("ticket", lambda known: known.ticket), TEXT),
    "task": Field(_of_record("task", lambda t: t.task if t.task_recorded else None), TEXT),
    "metadata": Field(_of_record("metadata", lambda t: t.metadata), RECORD),
    "cost": Field(_of_record("cost", lambda t: t.cost), NUMBER),
    "duration": Field(_of_record("duration", lambda t: t.duration), NUMBER),
    "tokens": Field(_of_record("tokens", lambda t: t.tokens and t.tokens.total), NUMBER),
    "input_tokens": Field(
        _of_record("input tokens", lambda t: t.tokens and t.tokens.input), NUMBER
    ),
    "output_tokens": Field(
        _of_record("output tokens", lambda t: t.tokens and t.tokens.output), NUMBER
    ),
}
