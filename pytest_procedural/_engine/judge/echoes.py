"""The credentials that a model's response repeats from its request.

A replay is given the real request again, so a cassette says only where each one is found in it.
"""

import json
import re
from collections.abc import Callable
from typing import Any

from pytest_procedural._base.json_data import Json, as_json_text, loads
from pytest_procedural._traces.masking.mask import Mask
from pytest_procedural._traces.masking.stand_ins import NumberedStandIns
from pytest_procedural._traces.model import Message


def request_mask(messages: list[Any], response: Json) -> Mask:
    """Knows the credentials of a request, and those that only the response shows to be such."""
    chat = [message for message in messages if isinstance(message, dict)]
    texts = [as_json_text(message.get("content")) for message in chat]
    said = [
        Message(0, "agent" if message.get("role") == "assistant" else "user", text)
        for message, text in zip(chat, texts, strict=True)
        if message.get("role") in ("assistant", "user")
    ]
    return Mask(parts=[messages, said, response])


def without_echoes(response: Json, messages: list[Any], mask: Mask) -> tuple[Json, Json]:
    """The response with stand-ins, and by each its text's number, its start, its end and its form.

    What the request does not hold, the model made up. That stays, since nothing could restore it.
    """
    places: Json = {}
    texts, numbered = _texts(messages), NumberedStandIns(mask)

    def cover(value: str) -> str:
        if (place := _place(value, texts)) is None:
            return value
        places[stand_in := numbered.of(value)] = place
        return stand_in

    return _in_texts(response, lambda text: mask.text(text, cover)), places


def with_echoes(response: Json, messages: list[Any], places: Json) -> Json:
    texts, values = _texts(messages), {}
    for stand_in, (number, start, end, form) in places.items():
        found = texts[number][start:end]
        values[stand_in] = form.format(*re.findall(r"\d", found)) if form else found
    any_of = re.compile("|".join(map(re.escape, values)))
    restored: Json = _in_texts(response, lambda text: any_of.sub(lambda m: values[m[0]], text))
    return restored


def _place(value: str, texts: list[str]) -> list[Any] | None:
    """A model may group a number's digits in its own way, which the form then gives."""
    is_number = re.fullmatch(r"[\d -]+", value)
    pattern = "[ -]?".join(re.findall(r"\d", value)) if is_number else re.escape(value)
    for number, text in enumerate(texts):
        if found := re.search(pattern, text):
            return [number, *found.span(), re.sub(r"\d", "{}", value) if is_number else None]
    return None


def _texts(value: Any) -> list[str]:
    """Each text in some data, and then as JSON would spell it, in an order that never changes."""
    if isinstance(value, dict):
        return _texts([value[key] for key in sorted(value)])
    if isinstance(value, list):
        return [text for item in value for text in _texts(item)]
    if not isinstance(value, str):
        return []
    inner = _texts(data) if isinstance(data := loads(value), dict | list) else []
    return [value, json.dumps(value), json.dumps(value, ensure_ascii=False), *inner]


def _in_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _in_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_in_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
