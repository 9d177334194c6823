"""pydantic-ai's `ModelRequest` and `ModelResponse`, as objects or as JSON."""

from typing import Any

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.readers.coercion import dig, mapping, mappings, plain, string

_ROLES = {"request": "user", "response": "assistant"}


def is_message(value: Any) -> bool:
    return string(dig(value, "kind")) in _ROLES and "parts" in value


def as_chat(message: Json) -> Json | None:
    """The same message with a role, or None if it is not pydantic-ai's."""
    if not isinstance(parts := message.get("parts"), list | tuple):
        return None
    kinds = [string(dig(plain(part), "part_kind")) for part in parts]
    kind = string(message.get("kind"))
    if kind is None and not {"text", "tool-call"}.isdisjoint(kinds):
        kind = "response"  # Tracing services keep only a response's parts.
    if kind not in _ROLES or (parts and not any(kinds)):
        return None
    parts = mappings(parts, "`parts`")
    prompts = [part.get("content") for part in parts if part.get("part_kind") == "system-prompt"]
    prompt = "\n\n".join(filter(None, map(string, (*prompts, message.get("instructions")))))
    content = [piece for part in parts for piece in _pieces(part)]
    if kind == "request" and not content:
        return {"role": "system", "content": prompt}
    return {
        "role": _ROLES[kind],
        "content": content,
        "system_prompt": prompt,
        "timestamp": message.get("timestamp")
        or next(filter(None, (part.get("timestamp") for part in parts)), None),
    }


def _made_from_code(metadata: Any) -> list[Any]:
    """In code mode, the result of the code keeps the calls that it made, and their results."""
    if dig(metadata, "code_mode") is not True:
        return []
    results = mapping(metadata.get("tool_returns"), "`tool_returns`")
    pieces = []
    for id, made in mapping(metadata.get("tool_calls"), "`tool_calls`").items():
        pieces.append({**mapping(made, "a call"), "type": "tool_use", "from_code": True})
        pieces += _pieces(mapping(results.get(id), "a result"))
    return pieces


def _pieces(part: Json) -> list[Any]:
    """A part as the content parts that chat messages have."""
    kind, content = string(part.get("part_kind")) or "", part.get("content")
    if kind == "user-prompt":
        pieces = content if isinstance(content, list | tuple) else [content]
        texts = (dig(plain(piece), "content") or piece for piece in pieces)
        return [text for text in texts if isinstance(text, str)] or [""]
    if kind in ("text", "speech"):
        return [{"type": "text", "text": content or part.get("transcript")}]
    if kind.endswith("tool-call"):
        return [{**part, "type": "tool_use"}]
    if kind.endswith("tool-return"):
        return [*_made_from_code(part.get("metadata")), {**part, "type": "tool_result"}]
    if kind == "retry-prompt" and part.get("tool_name"):  # How 1.x says that a call failed.
        return [{**part, "type": "tool_result", "is_error": True}]
    return []
