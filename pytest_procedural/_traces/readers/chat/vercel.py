"""The Vercel AI SDK's steps, and its UI messages, where one part has a call and its result."""

from collections.abc import Iterator
from typing import Any

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.answers.failure import normalized_key
from pytest_procedural._traces.readers.coercion import (
    Malformed,
    dig,
    first,
    mapping,
    mappings,
    string,
)


def as_message(step: Json) -> Json:
    """One step of a generation, which has either `content`, or its text and calls apart."""
    parts = step.get("content") or [
        {"type": "text", "text": step.get("text")},
        *({**made, "type": "tool-call"} for made in _listed(step, "toolCalls")),
        *({**result, "type": "tool-result"} for result in _listed(step, "toolResults")),
    ]
    return {"role": "assistant", "content": parts}


def _listed(step: Json, key: str) -> list[Json]:
    return mappings(step.get(key), f"`{key}`")


def is_invocation(part: Any) -> bool:
    kind = string(dig(part, "type")) or ""
    is_tools = kind == "dynamic-tool" or kind.startswith("tool-")
    return is_tools and ("state" in part or "toolInvocation" in part)


def with_results_apart(parts: list[Any]) -> Iterator[Any]:
    """The parts, with each step's results after its calls, as the model was shown them."""
    has_steps = any(dig(part, "type") == "step-start" for part in parts)
    results: list[Json] = []
    for part in parts:
        if is_invocation(part):
            # pydantic-ai's copy of these types may spell the keys `tool_call_id` and so on.
            given = mapping(part.get("toolInvocation", part), "`toolInvocation`")
            made = {normalized_key(key): value for key, value in given.items()}
            named = part["type"].startswith("tool-") and given is part
            name = made.get("toolname") or (part["type"].removeprefix("tool-") if named else None)
            args = first(made, "input", "args", "rawinput")
            if args is None and made.get("state") in ("output-available", "result"):
                raise Malformed("a tool's part has an output, and no `input`.")
            denied = made.get("state") == "output-denied"
            yield {
                "type": "tool_use",
                "id": made.get("toolcallid"),
                "name": name,
                "input": args,
                "approval": "rejected" if denied else made.get("approval"),
            }
            results += _results(made)
            continue
        if dig(part, "type") == ("step-start" if has_steps else "text"):
            yield from results
            results = []
        yield part
    yield from results


def parts_of_invocations(message: Json) -> list[Any]:
    """The parts of a version 4 message, which keeps its calls beside its text, by step."""
    parts: list[Any] = []
    step = None
    for made in message["toolInvocations"]:
        if step != (step := dig(made, "step")):
            parts.append({"type": "step-start"})
        parts.append({"type": "tool-invocation", "toolInvocation": made})
    return [*parts, {"type": "step-start"}, {"type": "text", "text": message.get("content")}]


def _results(made: Json) -> list[Json]:
    state, result = made.get("state"), {"type": "tool_result", "id": made.get("toolcallid")}
    if state in ("output-error", "output-denied"):
        why = made.get("errortext") or dig(made, "approval", "reason")
        return [{**result, "content": why or "Tool execution denied.", "is_error": True}]
    if state in ("output-available", "result"):
        return [{**result, "content": first(made, "output", "result")}]
    return []
