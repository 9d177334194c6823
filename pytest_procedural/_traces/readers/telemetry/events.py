"""A model call's messages as one event each, among a span's events or in log records."""

from typing import Any

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.readers.coercion import as_list, decoded, dig, first, number
from pytest_procedural._traces.readers.telemetry.spans import Span, get

_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_CHOICE = "gen_ai.choice"
_PART_KEYS = {"type", "text", "toolUse", "toolResult", "reasoningContent", "image", "document"}


def messages(span: Span) -> tuple[list[Json], list[Json]]:
    """What the model was sent, and what it answered."""
    events = _events(span)
    inputs = [_message(fields, _ROLES[name]) for name, fields in events if name in _ROLES]
    outputs = [_choice(f) for name, f in events if name == _CHOICE and not number(f.get("index"))]
    # With the capture of content switched off, the events name the calls and omit their arguments.
    if all(message.get("content") in (None, "<elided>") for message in inputs + outputs):
        return [], []
    return inputs, outputs


def tool_values(span: Span) -> tuple[Any, Any]:
    """The arguments and the result, which Strands gives a tool's span as two such events."""
    events = dict(_events(span))
    args = dig(events, "gen_ai.tool.message", "content")
    return args, dig(events, _CHOICE, "message")


def _events(span: Span) -> list[tuple[str, Json]]:
    # pydantic-ai's first instrumentation kept the events in an attribute.
    kept = as_list(decoded(get(span.attributes, "events")))
    events = [*span.events, *((str(e.get("event.name")), e) for e in kept if isinstance(e, dict))]
    bodies = (decoded(fields.get("gen_ai.event.content")) for _, fields in events)  # Azure's.
    return [
        (name, body if isinstance(body, dict) else fields)
        for (name, fields), body in zip(events, bodies, strict=True)
    ]


def _choice(fields: Json) -> Json:
    message = first(fields, "message", "content")
    if isinstance(inner := decoded(message), dict):
        return _message({"tool_calls": fields.get("tool_calls"), **inner}, "assistant")
    return _message({**fields, "content": message}, "assistant")


def _message(fields: Json, role: str) -> Json:
    content = first(fields, "content", "parts")
    if dig(content, "parts") is not None:  # Gemini's message, whole.
        return {"role": content.get("role") or role, "content": content["parts"]}
    parts = decoded(content)
    if isinstance(parts, list) and parts and all(map(_is_part, parts)):
        content = parts
    calls = decoded(fields.get("tool_calls"))
    id = first(fields, "id", "tool_call_id")
    return {"role": role, "content": content, "tool_calls": calls, "tool_call_id": id}


def _is_part(part: Any) -> bool:
    return isinstance(part, dict) and not _PART_KEYS.isdisjoint(part)
