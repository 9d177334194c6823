"""ShareGPT's turns, with the roles for tools that LLaMA-Factory and others add."""

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.readers.coercion import Malformed, as_list, decoded, first, string

_CALLS = ("function_call", "tool_call")
_KEYS = {"arguments", "parameters", "args", "function"}
_ROLES = {
    **dict.fromkeys(("human", "user"), "user"),
    **dict.fromkeys(("gpt", "chatgpt", "assistant", "model", *_CALLS), "assistant"),
    **dict.fromkeys(("observation", "tool", "function_response", "tool_response"), "tool"),
    "system": "system",
}


def as_chat(turn: Json) -> Json | None:
    """The same turn with a role, or None if it is not ShareGPT's."""
    speaker, value = string(first(turn, "from", "role")), first(turn, "value", "content")
    if speaker not in _ROLES or value is None:
        return None
    if speaker in _CALLS:
        calls = as_list(decoded(value))
        if not all(isinstance(made, dict) and _KEYS & made.keys() for made in calls):
            raise Malformed(f"a `{speaker}` turn should hold JSON with `name` and `arguments`.")
        return {"role": "assistant", "tool_calls": calls}
    return {**turn, "role": _ROLES[speaker], "content": value}
