"""LangChain and LangGraph messages, from `model_dump`, `messages_to_dict` or `dumpd`."""

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.readers.coercion import dig, listed, string

_ROLES = {
    "human": "user",
    "ai": "assistant",
    "system": "system",
    "tool": "tool",
    "function": "function",
    "chat": None,  # A `ChatMessage` names its own role.
}


def is_persons_answer(fields: Json) -> bool:
    """Whether a reviewer wrote this result in the tool's place, so that the tool never ran."""
    return bool(dig(fields, "additional_kwargs", "lc_data", "decision") == "respond")


def as_chat(message: Json) -> Json | None:
    """The same message with a role, or None if it is not LangChain's."""
    kind, fields = message.get("type"), message
    if kind == "constructor" and isinstance(path := message.get("id"), list) and path:
        kind, fields = path[-1], message.get("kwargs", {})
    elif isinstance(message.get("data"), dict):
        fields = message["data"]
    kind = (string(kind) or "").lower().removesuffix("chunk").removesuffix("message")
    if kind not in _ROLES or not isinstance(fields, dict):
        return None
    if "content" not in fields and "tool_calls" not in fields:
        return None
    # A call whose arguments did not parse was still attempted.
    calls = [
        *listed(fields.get("tool_calls"), "`tool_calls`"),
        *listed(fields.get("invalid_tool_calls"), "`invalid_tool_calls`"),
    ]
    return {
        **fields,
        "role": _ROLES[kind] or fields.get("role"),
        "tool_calls": calls,
        "function_call": dig(fields, "additional_kwargs", "function_call"),
    }
