"""A reply that was saved as the chunks of its stream, put together again."""

from typing import Any

from pytest_procedural._base.json_data import Json, loads
from pytest_procedural._traces.readers.coercion import dig, first, plain, string

#: A chunk repeats these whole, or gives them once. Any other text comes in pieces.
_WHOLE = frozenset({"id", "role", "type", "finish_reason", "finishReason", "object", "model"})


def joined(value: Any) -> Any:
    """The reply as it would have come in one piece. Any other value is given back as it is."""
    chunks = _events(value) if isinstance(value, str) else value
    if not (isinstance(chunks, list) and chunks and isinstance(head := plain(chunks[0]), dict)):
        return value
    kind = string(head.get("type")) or ""
    if kind == "message_start":
        join = _of_anthropic
    elif kind.startswith("response."):
        join = _of_responses
    elif "messageStart" in head:
        join = _of_bedrock
    elif "candidates" in head:
        join = _of_gemini
    elif isinstance(choices := head.get("choices"), list) and all(
        dig(choice, "delta") is not None for choice in choices
    ):
        join = _of_openai
    else:
        return value
    records = [plain(chunk) for chunk in chunks if chunk != "[DONE]"]
    return join(records) if all(isinstance(record, dict) for record in records) else value


def _events(text: str) -> list[Any] | None:
    """The data of server-sent events."""
    if not text.startswith(("data:", "event:")):
        return None
    return [loads(line[5:].strip()) for line in text.split("\n") if line.startswith("data:")]


def _add(whole: Json, piece: Any) -> None:
    for key, value in piece.items() if isinstance(piece, dict) else ():
        old = whole.get(key)
        if isinstance(value, dict):
            _add(whole.setdefault(key, {}) if isinstance(old, dict | None) else {}, value)
        elif isinstance(value, list):
            whole[key] = _with_entries(old if isinstance(old, list) else [], value)
        elif isinstance(old, str) and isinstance(value, str):
            repeated = key in _WHOLE or (key == "name" and old == value)
            whole[key] = (old or value) if repeated else old + value
        elif value is not None:
            whole[key] = value


def _with_entries(entries: list[Any], pieces: list[Any]) -> list[Any]:
    """A piece goes on with the last entry of its `index`, unless it has an id of its own."""
    for piece in pieces:
        if not isinstance(piece, dict):
            entries.append(piece)
            continue
        same = (e for e in reversed(entries) if dig(e, "index") == piece.get("index"))
        entry = next(same, None)
        if not isinstance(entry, dict) or piece.get("id") not in (None, "", entry.get("id")):
            entries.append(entry := {})
        _add(entry, piece)
    return entries


def _of_openai(chunks: list[Json]) -> Json:
    reply: Json = {}
    for chunk in chunks:
        _add(reply, {key: chunk.get(key) for key in ("id", "model", "choices", "usage")})
    for choice in reply["choices"]:
        if isinstance(choice, dict) and isinstance(choice.get("delta"), dict):
            choice["message"] = {"role": "assistant", "content": None} | choice.pop("delta")
    return reply


def _of_anthropic(chunks: list[Json]) -> Json:
    reply: Json = {"role": "assistant"}
    blocks: dict[str, Json] = {}
    for event in chunks:
        delta = event.get("delta")
        if "index" in event:
            _add(block := blocks.setdefault(str(event["index"]), {}), event.get("content_block"))
            _add(block, delta)
        else:
            _add(reply, event.get("message") or delta)
            _add(reply, {"usage": event.get("usage")})
    for block in blocks.values():
        if arguments := block.pop("partial_json", None):
            block["input"] = arguments
    return reply | {"content": [*blocks.values()]}


def _of_bedrock(chunks: list[Json]) -> Json:
    reply: Json = {}
    blocks: dict[str, Json] = {}
    for event in chunks:
        if isinstance(part := first(event, "contentBlockStart", "contentBlockDelta"), dict):
            block = blocks.setdefault(str(part.get("contentBlockIndex")), {})
            _add(block, first(part, "start", "delta"))
        else:
            _add(reply, first(event, "messageStop", "metadata"))
    return reply | {"output": {"message": {"role": "assistant", "content": [*blocks.values()]}}}


def _of_responses(chunks: list[Json]) -> Json:
    """The last event has the whole response, though some servers leave its `output` empty."""
    reply: Json = {}
    items: dict[str, Json] = {}
    for event in chunks:
        at = str(event.get("output_index"))
        if isinstance(event.get("response"), dict):
            reply = event["response"]
        elif isinstance(event.get("item"), dict):
            items[at] = {**event["item"]}
        elif at in items and event.get("type") == "response.function_call_arguments.delta":
            _add(items[at], {"arguments": event.get("delta")})
        elif at in items and event.get("type") == "response.output_text.delta":
            _add(items[at], {"content": event.get("delta")})
    return reply | {"output": reply.get("output") or [*items.values()]}


def _of_gemini(chunks: list[Json]) -> Json:
    parts: list[Any] = []
    candidate: Json = {}
    for chunk in chunks:
        candidates = chunk.get("candidates")
        if isinstance(candidates, list) and candidates and isinstance(candidates[0], dict):
            candidate = candidates[0]
            pieces = dig(candidate, "content", "parts")
            for piece in pieces if isinstance(pieces, list) else ():
                if parts and _is_speech(parts[-1]) and _is_speech(piece):
                    parts[-1] = {"text": parts[-1]["text"] + piece["text"]}
                else:
                    parts.append(piece)
    return chunks[-1] | {"candidates": [candidate | {"content": {"role": "model", "parts": parts}}]}


def _is_speech(part: Any) -> bool:
    return isinstance(dig(part, "text"), str) and not part.get("thought")
