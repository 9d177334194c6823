"""The events of Google's Agent Development Kit, each of which may hold a Gemini message."""

from typing import Any

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.readers.coercion import dig, first, plain, string


def is_event(value: Any) -> bool:
    if not string(dig(value, "author")) or "role" in value:
        return False
    in_invocation = first(value, "invocation_id", "invocationId", "actions") is not None
    return in_invocation or isinstance(dig(value, "content", "parts"), list)


def as_chat(event: Json) -> Json | None:
    """The event's message, or None if this is not an event."""
    if not is_event(event):
        return None
    content = event.get("content")
    # A streamed piece is repeated by the event that ends the stream.
    if event.get("partial") is True or not content:
        return {"role": "system"}
    role = "user" if event["author"] == "user" else "assistant"
    parts = dig(content, "parts") if isinstance(content, dict) else content
    return (
        {
            "role": role,
            "content": parts,
            "agent": event["author"],
            "timestamp": event.get("timestamp"),
        }
        if parts
        else {"role": "system"}
    )


def lack_the_user(messages: list[Any]) -> bool:
    """Whether these are ADK's events without the user's, as a runner yields them."""
    events = map(plain, messages)
    return bool(messages) and all(is_event(e) and e["author"] != "user" for e in events)
