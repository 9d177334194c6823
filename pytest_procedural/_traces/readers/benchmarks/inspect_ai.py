"""Inspect AI's evaluation logs, in their JSON form."""

from functools import partial
from typing import Any

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.model import Message, Trace
from pytest_procedural._traces.readers import coercion
from pytest_procedural._traces.readers.benchmarks import inspect_events
from pytest_procedural._traces.readers.chat import conversation
from pytest_procedural._traces.readers.coercion import (
    dig,
    first,
    listed,
    mapping,
    mappings,
    number,
    string,
)
from pytest_procedural._traces.readers.completeness.check import mark_unread
from pytest_procedural._traces.readers.contents import Contents
from pytest_procedural._traces.readers.decoding import JsonFile
from pytest_procedural._traces.readers.usage import read_tokens, total_of, total_tokens

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
#: The fields of a sample, and the kinds of event, that are read elsewhere or only set the task.
_NOT_THE_AGENTS = (
    *("messages", "events", "transcript", "attachments", "input", "metadata", "error_retries"),
    *("sample_init", "state", "score"),
)
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


def fits_log(document: Any) -> bool:
    return string(dig(document, "eval", "task")) is not None and "status" in document


def read_log(file: JsonFile) -> Contents:
    if not (samples := listed(file.document.get("samples"), "`samples`")):
        raise InputError(file.path, "an Inspect log with no samples. Were they logged?")
    contents = Contents(is_run=True)
    for n, sample in enumerate(samples):
        contents.add(partial(_read, sample, file.document), where=file.path, label=f"sample {n}")
    return contents


def _read(record: Any, log: Json) -> Trace:
    """One sample. A sample's epochs, which count from 1, are its trials."""
    sample = mapping(record, "a sample")
    attachments = mapping(sample.get("attachments"), "`attachments`")
    messages = mappings(_attached(sample.get("messages"), attachments), "`messages`")
    logged = _attached(first(sample, "events") or dig(sample, "transcript", "events"), attachments)
    events = inspect_events.without_scorers(mappings(logged, "`events`"))
    requests = [event for event in events if event.get("event") == "model"]
    used = [dig(request, "output", "usage") for request in requests if not request.get("error")]
    trace, turns, _ = conversation.read_without_check(
        {
            "messages": [_as_chat(message) for message in messages],
            "task_id": sample.get("id"),
            "trial": coercion.trial(sample.get("epoch")) - 1,
            "reward": _reward(mapping(sample.get("scores"), "`scores`")),
            "ending": _ending(sample),
            "model": dig(log, "eval", "model"),
            "domain": dig(sample, "metadata", "domain"),
            "tools": [tool for e in requests for tool in listed(e.get("tools"), "`tools`")],
            "duration": sample.get("total_time"),
            "cost": total_of(number(dig(usage, "total_cost")) for usage in used),
        }
    )
    trace.tokens = total_tokens(map(read_tokens, used))
    trace.metadata = mapping(sample.get("metadata"), "`metadata`")
    asked = [call for item in trace.messages if isinstance(item, Message) for call in item.calls]
    trace.messages = inspect_events.with_runs(trace.messages, events)
    rest = {key: value for key, value in sample.items() if key not in _NOT_THE_AGENTS}
    acts = [event for event in events if event.get("event") not in _NOT_THE_AGENTS]
    mark_unread(trace, turns=turns, copies=[rest, acts], aliases=asked)
    return trace


def _attached(value: Any, attachments: Json) -> Any:
    """Put back the long texts that the log stores once and refers to."""
    if isinstance(value, dict):
        return {key: _attached(entry, attachments) for key, entry in value.items()}
    if isinstance(value, list):
        return [_attached(entry, attachments) for entry in value]
    if isinstance(value, str) and value.startswith("attachment://"):
        return attachments.get(value.removeprefix("attachment://"), value)
    return value


def _as_chat(message: Json) -> Json:
    # Inspect keeps the parser's complaint in place of arguments that were not JSON.
    calls = [
        {**entry, "arguments": entry.get("parse_error") or entry.get("arguments")}
        for entry in mappings(message.get("tool_calls"), "`tool_calls`")
    ]
    content = message.get("content")
    if isinstance(content, list):
        content = [piece for part in content for piece in _with_result(part)]
    return {**message, "content": content, "tool_calls": calls}


def _with_result(part: Any) -> list[Any]:
    """Split the part of a provider's own tool, which holds both the call and its result."""
    if dig(part, "type") != "tool_use":
        return [part]
    error, id = part.get("error"), part.get("id")
    text = part.get("result") or error
    return [part, {"type": "tool_result", "id": id, "content": text, "is_error": error}]


def _reward(scores: Json) -> float | None:
    """The first scorer's value, on Inspect's own scale."""
    value = dig(next(iter(scores.values()), None), "value")
    if isinstance(value, str):
        value = _GRADES.get(value, _WORDS.get(value.lower(), value))
    return number(value)


def _ending(sample: Json) -> str:
    if sample.get("error"):
        return "error"
    limit = string(dig(sample, "limit", "type"))
    return f"{limit}_limit" if limit else "completed"
