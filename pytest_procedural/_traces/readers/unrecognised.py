"""A file that fits no format is skipped, unless it looks like a trace."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.json_data import Json
from pytest_procedural._base.text import clip
from pytest_procedural._traces.readers.coercion import decoded, dig, first
from pytest_procedural._traces.readers.completeness.search import find_hits
from pytest_procedural._traces.readers.contents import NO_READER, Contents

_TRACE_LISTS = frozenset(
    {"messages", "simulations", "traj", "trajectory", "conversation", "conversations", "turns"}
    | {"transcript", "dialogue", "history", "spans", "tool_calls", "toolCalls", "function_calls"}
)
_TRACE_KEYS = (
    {"role", "content"},
    {"role", "parts"},
    {"role", "text"},
    {"speaker"},
    {"from", "value"},
    {"prompt", "completion"},
    {"prompt", "response"},
    {"user", "assistant"},
    {"tool_call_id"},
    {"tool", "args"},
    {"tool", "arguments"},
    {"tool", "input"},
    {"tool_name", "arguments"},
    {"tool_name", "tool_input"},
)


def skip_or_refuse(path: Path, document: Any) -> Contents:
    if document == []:
        raise InputError(path, "an empty list: it holds no conversation.")
    if reason := _known_other(path, document):
        return Contents(skipped=reason)
    if key := trace_key(document):
        raise InputError(path, f"looks like a trace, since it has `{key}`, but {NO_READER}")
    return Contents(skipped="holds no messages")


def _known_other(path: Path, document: Any) -> str | None:
    """Names a file that is known to lie among traces and may quote from them."""
    if dig(document, "version") is not None and _are_run_reports(document.get("runs")):
        return "a report"
    if path.name.lower() == "manifest.json":
        return "a manifest"
    if dig(document, "cassette", "request") is not None:
        return "a recorded model call"
    if dig(document, "paper_rates") is not None:
        return "a summary"
    if isinstance(document, list) and dig(document[0], "user_scenario"):
        return "tau2 task definitions"
    return None


def _are_run_reports(runs: Any) -> bool:
    """Whether `runs` is from one of our reports, and not from a tracing service's export."""
    entries = runs.values() if isinstance(runs, dict) else runs if isinstance(runs, list) else None
    return entries is not None and not any(map(_is_traced_run, entries))


def _is_traced_run(run: Any) -> bool:
    return dig(run, "fires") is None and dig(run, "results") is None and bool(trace_key(run))


def trace_key(document: Any) -> str | None:
    """A key, at any depth, that only a record of a conversation would have."""
    level = [document]
    while level:
        level = [decoded(v) if isinstance(v, str) and v[:1] in "{[" else v for v in level]
        if key := next(filter(None, map(_speakers_key, level)), None):
            return key
        objects = [value for value in level if isinstance(value, dict)]
        for found in objects:
            for key in sorted(_TRACE_LISTS.intersection(found)):
                if isinstance(found[key], list) and any(isinstance(v, dict) for v in found[key]):
                    return key
            names = (*found, found.get("key"), found.get("eventName"))
            if attribute := next(filter(_is_agents_attribute, names), None):
                return clip(attribute, 60)
            if _is_traced_step(found):
                return "`, `".join(key for key in ("input", "inputs", "output") if key in found)
            for keys in _TRACE_KEYS:
                # In a JSON Schema these are property names, whose values are objects.
                if keys <= found.keys() and any(isinstance(found[key], str) for key in keys):
                    return "`, `".join(sorted(keys))
        level = [entry for value in level if isinstance(value, list) for entry in value]
        level += [entry for found in objects for entry in found.values()]
    return next((hit.key or hit.tool or "role" for hit in find_hits(document)), None)


def _speakers_key(entries: Any) -> str | None:
    """The key, whatever its name, under which a list's entries take turns as user and assistant."""
    said: defaultdict[str, set[str]] = defaultdict(set)
    for entry in entries if isinstance(entries, list) else ():
        for key, value in entry.items() if isinstance(entry, dict) else ():
            if isinstance(value, str) and len(value) < 12:
                said[key].add(value.lower())
    asking, answering = {"user", "human", "customer"}, {"assistant", "ai", "bot", "tool-call"}
    return next((clip(k, 60) for k, v in said.items() if v & asking and v & answering), None)


def _is_agents_attribute(key: Any) -> bool:
    prefixes = ("gen_ai.", "openinference.", "llm.input_messages", "llm.output_messages")
    return isinstance(key, str) and key.startswith(prefixes)


def _is_traced_step(record: Json) -> bool:
    """A tracing service's record of one model call or tool run."""
    kind = first(record, "type", "run_type", "span_type", "kind")
    traced = str(kind).lower() in ("generation", "llm", "tool", "chat_model", "agent")
    traced |= first(record, "traceId", "trace_id") is not None
    return traced and first(record, "input", "inputs", "output") is not None
