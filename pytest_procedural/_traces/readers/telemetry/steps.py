"""The model calls and tool runs among spans, each once, and whose they are."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from msgspec.structs import replace

from pytest_procedural._base.json_data import dumps
from pytest_procedural._base.text import clip
from pytest_procedural._traces.model import Message
from pytest_procedural._traces.readers import coercion
from pytest_procedural._traces.readers.coercion import Malformed, decoded, dig, string
from pytest_procedural._traces.readers.telemetry import openinference, otel_genai, traced, vercel
from pytest_procedural._traces.readers.telemetry.doubles import without_doubles
from pytest_procedural._traces.readers.telemetry.spans import (
    ModelCall,
    Span,
    ToolRun,
    get,
    read_turns,
    sessions_of,
)
from pytest_procedural._traces.tool_names import tool_key

_AGENTS = ("agent", "invoke_agent")
_SpanKey = tuple[str, str]  # A span's trace and id.


@dataclass(eq=False)
class SpanStep:
    """A span that records a model call or a tool run."""

    span: Span
    action: ModelCall | ToolRun
    under: SpanStep | None = None  # What started the sub-agent that took this step.
    agent: str | None = None  # The name of the agent that took it.


def without_scorers(spans: list[Span]) -> list[Span]:
    """The spans without those of scorers, whose models and tools are not the agent's.

    In a conversation that records no single step, whatever holds messages stands for its model.
    """
    parents = {(span.trace, span.id): (span.trace, span.parent) for span in spans if span.parent}
    if scorers := {(s.trace, s.id) for s in spans if traced.kind_of(s) in ("score", "evaluator")}:
        spans = [s for s in spans if scorers.isdisjoint(_ancestry((s.trace, s.id), parents))]
    if not any(map(traced.has_input, spans)):
        return spans
    sessions = sessions_of(spans)
    stepped = {sessions.get(span.trace, span.trace) for span in spans if is_about_agent(span)}
    return [
        replace(span, attributes=span.attributes | {"traced.kind": "llm"})
        if sessions.get(span.trace, span.trace) not in stepped and traced.has_messages(span)
        else span
        for span in spans
    ]


def is_about_agent(span: Span) -> bool:
    try:
        return _action(span) is not None
    except Malformed:
        return True


def _action(span: Span) -> ModelCall | ToolRun | None:
    try:
        if openinference.fits(span):
            action = openinference.read(span)
        else:
            action = vercel.read(span) or otel_genai.read(span)
        action = traced.read(span, action)
    except Malformed as error:
        raise in_span(span, error) from None
    if span.dropped and isinstance(action, ModelCall):
        # Pieces of messages would be read as other messages, so the history is left unread.
        return replace(action, inputs=[], outputs=_whole(action.outputs), tools=None)
    return action


def _whole(messages: list[Any]) -> list[Any]:
    try:
        read_turns(messages)
    except Malformed:
        return []
    return messages


def in_span(span: Span, error: Malformed) -> Malformed:
    dropped = f" Note that {span.dropped}." if span.dropped else ""
    return Malformed(f"span {clip(span.id, 40)} ({clip(span.name, 40)}): {error}{dropped}")


def steps_of(spans: list[Span]) -> list[SpanStep]:
    """The model calls and tool runs, without those that another layer also recorded."""
    parents = {(span.trace, span.id): (span.trace, span.parent) for span in spans if span.parent}
    steps = [SpanStep(span, action) for span in spans if (action := _action(span))]
    _adopt_sub_agents(steps, spans, parents)
    nearest: dict[_SpanKey, SpanStep | None] = {
        (s.span.trace, s.span.id): s for s in steps if s.span.id
    }
    above = {step: _nearest(parents.get(_key(step)), parents, nearest) for step in steps}
    repeats = set()
    last_inside: dict[SpanStep, SpanStep] = {}  # For a model's span, the last such span in it.
    for step in steps:
        ancestors: list[SpanStep] = []
        outer = above[step]
        while outer and len(ancestors) < coercion.MAX_DEPTH:
            ancestors.append(outer)
            outer = above[outer]
        if step in ancestors:  # Clashing ids made a cycle, which says nothing of nesting.
            continue
        chain = list(takewhile(lambda other: isinstance(other.action, ModelCall), ancestors))
        step.under = next(iter(ancestors[len(chain) :]), None)
        if isinstance(step.action, ModelCall) and chain:
            last_inside[chain[0]] = step
        if isinstance(step.action, ToolRun):
            if not chain and step.under and _same_tool(step.action, step.under.action):
                repeats.add(step)
        elif _has_content(step):
            repeats.update(chain)
        elif any(map(_has_content, chain)):
            repeats.add(step)
    for outer, inner in last_inside.items():
        if outer in repeats and not inner.span.error and _lend_reply(outer, inner):
            repeats.discard(inner)
    kept = [step for step in steps if step not in repeats and not _is_middlewares(step)]
    _name_agents(kept, spans, parents)
    kept = [*without_doubles(kept)]
    _mark_nested_agents(kept, spans, parents)
    return kept


def _lend_reply(outer: SpanStep, last: SpanStep) -> bool:
    """Where the last step of a generation records no reply, that of the whole is its reply."""
    whole, part = outer.action, last.action
    assert isinstance(whole, ModelCall)
    assert isinstance(part, ModelCall)
    items = () if part.outputs else read_turns(_whole(whole.outputs))[0]
    if not items or not isinstance(reply := items[-1], Message) or reply.calls or not reply.text:
        return False
    last.action = replace(part, outputs=[{"role": "assistant", "content": reply.text}])
    return True


def _is_middlewares(step: SpanStep) -> bool:
    """Whether LangChain asked a model for its own ends, as to summarise or to choose tools."""
    metadata = decoded(get(step.span.attributes, "metadata"))
    return isinstance(step.action, ModelCall) and bool(dig(metadata, "lc_source"))


def _name_agents(
    steps: list[SpanStep], spans: list[Span], parents: dict[_SpanKey, _SpanKey]
) -> None:
    """A step's agent is the one that its span names, or else the nearest span above it."""
    names = {(span.trace, span.id): name for span in spans if (name := _agent_name(span))}
    for step in steps if names else ():
        step.agent = next(filter(None, map(names.get, _ancestry(_key(step), parents))), None)


def _agent_name(span: Span) -> str | None:
    named = get(span.attributes, "gen_ai.agent.name", "agent.name")
    named = named or dig(decoded(get(span.attributes, "metadata")), "lc_agent_name")
    return string(named) or (span.name.removeprefix("invoke_agent ") if _is_agents(span) else None)


def _mark_nested_agents(
    steps: list[SpanStep], spans: list[Span], parents: dict[_SpanKey, _SpanKey]
) -> None:
    """An agent that runs inside the first one's span, on a prompt of its own, is a sub-agent."""
    agents = {(span.trace, span.id) for span in spans if _is_agents(span)}
    main: _SpanKey | None = None
    prompts: set[str] = set()
    opened: dict[_SpanKey, SpanStep] = {}  # Each sub-agent's first step, which stands for it.
    for step in steps if len(agents) > 1 else ():
        line = [key for key in _ancestry(_key(step), parents) if key in agents]
        if step.under or not line:
            continue
        if isinstance(step.action, ModelCall) and line[0] not in opened:
            said = _said_to(step.action)
            if said and prompts and main in line[1:] and prompts.isdisjoint(said):
                opened[line[0]] = SpanStep(step.span, step.action)
            else:
                main = main if main in line else line[0]
                prompts.update(said)
        step.under = opened.get(line[0])


def _is_agents(span: Span) -> bool:
    kinds = ("openinference.span.kind", "traceloop.span.kind", "gen_ai.operation.name")
    return str(get(span.attributes, *kinds) or traced.kind_of(span)).lower() in _AGENTS


def _adopt_sub_agents(
    steps: list[SpanStep], spans: list[Span], parents: dict[_SpanKey, _SpanKey]
) -> None:
    """Put under a tool's span the agents that ran within its time, on a prompt of their own.

    Some instrumentation makes such an agent a child of the whole workflow.
    """
    by_key = {(span.trace, span.id): span for span in spans}
    running: list[SpanStep] = []
    prompts: set[str] = set()  # What was said to the agent that talks with the user.
    for step in steps:
        if not step.span.id:
            continue
        running = [run for run in running if run.span.end >= step.span.start]
        if isinstance(step.action, ToolRun):
            running.append(step)
            continue
        around = [run for run in running if _encloses(run.span, step.span)]
        said = _said_to(step.action) if around or not prompts else []
        line = _ancestry(_key(step), parents)
        if not around:
            prompts.update(said)
        elif said and said[0] not in prompts and not any(_key(run) in line for run in around):
            asked = (run for run in around if dumps(said[0])[1:-1] in dumps(_args(run)))
            tool = next(asked, around[-1])
            shared = _ancestry(_key(tool), parents)
            inside = [
                key
                for key in line
                if key not in shared and key in by_key and _encloses(tool.span, by_key[key])
            ]
            parents[inside[-1] if inside else _key(step)] = _key(tool)


def _args(run: SpanStep) -> Any:
    return decoded(run.action.args) if isinstance(run.action, ToolRun) else None


def _said_to(request: ModelCall) -> list[str]:
    try:
        items = read_turns(request.inputs)[0]
    except Malformed:
        return []  # The fault is reported when the request is read.
    return [item.text for item in items if isinstance(item, Message) and item.by == "user"]


def _encloses(outer: Span, inner: Span) -> bool:
    return outer.start <= inner.start <= inner.end <= outer.end and outer.start < outer.end


def _ancestry(key: _SpanKey, parents: dict[_SpanKey, _SpanKey]) -> list[_SpanKey]:
    line = [key]
    while line[-1] in parents and len(line) < coercion.MAX_DEPTH:
        line.append(parents[line[-1]])
    return line


def _key(step: SpanStep) -> _SpanKey:
    return step.span.trace, step.span.id


def _nearest(
    key: _SpanKey | None, parents: dict[_SpanKey, _SpanKey], known: dict[_SpanKey, SpanStep | None]
) -> SpanStep | None:
    """The step at or above a span. The way there is remembered, which also ends any cycle."""
    path = []
    while key is not None and key not in known:
        known[key] = None
        path.append(key)
        key = parents.get(key)
    found = None if key is None else known[key]
    known.update(dict.fromkeys(path, found))
    return found


def _has_content(step: SpanStep) -> bool:
    return isinstance(step.action, ModelCall) and bool(step.action.inputs or step.action.outputs)


def _same_tool(run: ToolRun, other: ModelCall | ToolRun) -> bool:
    return isinstance(other, ToolRun) and tool_key(run.name) == tool_key(other.name)
