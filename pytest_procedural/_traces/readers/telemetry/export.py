"""A file of spans: which conversations it holds, and what lies beside them."""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from typing import Any

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.json_data import Json
from pytest_procedural._base.text import clip
from pytest_procedural._traces.model import CALLS, EVERYTHING, Item, Message, Trace, Unread
from pytest_procedural._traces.readers import coercion, smolagents
from pytest_procedural._traces.readers.chat.repeats import Continuations, signatures
from pytest_procedural._traces.readers.coercion import Malformed, decoded, identifier, string
from pytest_procedural._traces.readers.completeness.check import mark_unread
from pytest_procedural._traces.readers.completeness.keys import words
from pytest_procedural._traces.readers.contents import NO_READER, Contents
from pytest_procedural._traces.readers.decoding import JsonFile
from pytest_procedural._traces.readers.telemetry import traced
from pytest_procedural._traces.readers.telemetry.costs import add_costs
from pytest_procedural._traces.readers.telemetry.openinference import is_of_smolagents
from pytest_procedural._traces.readers.telemetry.pauses import answered_by_people, decisions_in
from pytest_procedural._traces.readers.telemetry.spans import (
    ModelCall,
    Span,
    ToolRun,
    as_tree_with_events,
    beside_spans,
    get,
    read_spans,
    read_turns,
    sessions_of,
)
from pytest_procedural._traces.readers.telemetry.steps import (
    SpanStep,
    is_about_agent,
    steps_of,
    without_scorers,
)
from pytest_procedural._traces.readers.telemetry.stores import table
from pytest_procedural._traces.readers.telemetry.stores.flat import as_record
from pytest_procedural._traces.readers.telemetry.timeline import Timeline

_REAL_ID = 16  # A shorter id is made up, and other runs may have it too.


def read_export(file: JsonFile) -> Contents:
    records = table.flatten(file.document)
    spans = without_scorers(read_spans(records))
    groups = _conversations(spans)
    contents = Contents(is_run=len(groups) > 1, links=_links(spans, alone=len(groups) == 1))
    contents.span_ids = frozenset((s.trace, s.id) for s in spans if "made_up" not in s.record)
    if not groups:
        cause = f"no span has GenAI or OpenInference attributes, or a store's, so it {NO_READER}"
        contents.errors.append(InputError(file.path, cause))
        return contents
    used = {id(span) for group in groups.values() for span in group}
    others = [as_tree_with_events(span) for span in spans if id(span) not in used]
    contents.rest = [*others, *beside_spans(records)]
    for name, group in groups.items():
        contents.add(partial(_read, group, task=name if contents.is_run else ""), where=file.path)
    return contents


def _links(spans: list[Span], *, alone: bool) -> frozenset[tuple[str, ...]]:
    """What another file would share with this one if it held more of the same conversations.

    Two files of many conversations are likelier two runs, whose sessions are named alike.
    """
    info = _info(spans)
    scope = [identifier(info.get(key)) for key in ("task_id", "trial")] if alone else []
    sessions = {("session", session, *scope) for session in sessions_of(spans).values() if alone}
    traces = {("trace", span.trace) for span in spans if len(span.trace) >= _REAL_ID}
    return frozenset(sessions | traces)


def _conversations(spans: list[Span]) -> dict[str, list[Span]]:
    """The spans of each conversation: a trace, or all the traces that share a session."""
    sessions = sessions_of(spans)
    groups: defaultdict[str, list[Span]] = defaultdict(list)
    for span in spans:
        groups[sessions.get(span.trace, span.trace)].append(span)
    found = {name: group for name, group in groups.items() if any(map(is_about_agent, group))}
    return _join_continued(found, apart=set(sessions.values())) if len(found) > 1 else found


def _join_continued(groups: dict[str, list[Span]], apart: set[str]) -> dict[str, list[Span]]:
    """Join a trace to the one whose whole conversation its first request repeats."""
    names, joined = [*groups], dict[str, list[Span]]()
    transcripts = Continuations()
    waiting: dict[str, int] = {}  # The group that last asked for each call, by the call's id.
    for number, (name, group) in enumerate(groups.items()):
        if name in apart or not (steps := _top_steps(group)):
            joined[name] = group
            continue
        requests = [step.action for step in steps if isinstance(step.action, ModelCall)]
        runs = [step.action for step in steps if isinstance(step.action, ToolRun)]
        info = _info(group)
        scope = identifier(info.get("task_id")), identifier(info.get("trial"))
        if requests:
            earlier = transcripts.take(signatures(_items(requests[0].inputs)), scope)
        else:  # A tool's span that has no parent is a trace of its own.
            earlier = waiting.pop(runs[0].id, None)
        own = number if earlier is None else earlier
        joined.setdefault(names[own], []).extend(group)
        if requests and (reply := _items(requests[-1].outputs)):
            transcripts.open(own, signatures([*_items(requests[-1].inputs), *reply]), scope)
            calls = (call for item in reply if isinstance(item, Message) for call in item.calls)
            waiting |= {call.id: own for call in calls if call.id}
    return joined


def _top_steps(spans: list[Span]) -> list[SpanStep]:
    try:
        return [step for step in steps_of(spans) if not step.under]
    except Malformed:
        return []  # The fault is reported when the spans are read.


def _items(messages: list[Any]) -> tuple[Item, ...]:
    try:
        return read_turns(messages)[0]
    except Malformed:
        return ()


def _info(spans: list[Span]) -> Json:
    """The task, trial, reward, domain and metadata that the spans state. The earliest wins."""
    info: Json = {}
    for span in reversed(spans):
        metadata = _metadata(span)
        if metadata:
            info["metadata"] = info.get("metadata", {}) | metadata
        for place in (metadata, span.attributes):
            for key in ("task_id", "trial", "reward", "domain"):
                if (value := get(place, key)) is not None:
                    info[key] = value
    return info


def _metadata(span: Span) -> Json:
    prefixes = ("ai.telemetry.metadata.", "langfuse.trace.metadata.", "metadata.")
    flat = {
        key.removeprefix(prefix): value
        for key, value in span.attributes.items()
        for prefix in prefixes
        if key.startswith(prefix)
    }
    return flat | as_record(get(span.attributes, "metadata"))


def _read(spans: list[Span], task: str) -> Trace:
    info, steps, timeline = _info(spans), steps_of(spans), Timeline()
    trace = timeline.read(steps, decisions_in(spans), answered_by_people(spans))
    # What a tool's span holds, besides its call, is the tool's own data.
    runs = {id(step.span) for step in steps if isinstance(step.action, ToolRun)}
    others = [span for span in spans if id(span) not in runs]
    unknown = [span for span in others if not is_about_agent(span)]
    trace.unread += tuple(filter(None, map(_unread_span, unknown)))
    copies = [*map(as_tree_with_events, others)]
    answered = "results" not in trace.gaps
    mark_unread(trace, copies=copies, aliases=timeline.aliases, answered=answered)
    trace.task = identifier(info.get("task_id"))
    trace.default_task(task)
    trace.trial = coercion.trial(info.get("trial"))
    trace.reward = coercion.reward(info.get("reward"))
    trace.domain = string(info.get("domain"))
    trace.metadata = info.get("metadata")
    add_costs(trace, spans, steps)
    if any(is_of_smolagents(step.span) for step in steps if id(step.span) in runs):
        trace.messages = smolagents.with_answers_as_text(trace.messages)
    return trace


def _unread_span(span: Span) -> Unread | None:
    """A span that was read as neither a model call nor a tool run, and yet seems to be one."""
    where = f"span {clip(span.id, 40)} ({clip(span.name, 40)})"
    spoken = [words(key) for key in span.attributes]
    if span.dropped and any(key[:1] in (("gen",), ("llm",), ("tool",), ("ai",)) for key in spoken):
        return Unread(f"{where} is not whole: {span.dropped}", EVERYTHING)
    if traced.is_of_unknown_kind(span):
        return Unread(f"{where} has messages, and a kind that is not read", EVERYTHING)
    if span.name.startswith("handoff") or "(merged" in span.name:
        return None
    kinds = (v for k, v in span.attributes.items() if words(k)[-1:] in (("kind",), ("type",)))
    # A list of names is the tools that an agent has.
    single = (words(k) for k, v in span.attributes.items() if not isinstance(decoded(v), list))
    names_tool = any("tool" in key and key[-1] in ("name", "argument", "arg") for key in single)
    if names_tool or any(str(kind).strip('"').lower() == "tool" for kind in kinds):
        return Unread(f"{where} is a tool's, in a form that is not read", CALLS)
    return None
