"""OpenInference's span attributes."""

from typing import Any

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.readers import smolagents
from pytest_procedural._traces.readers.coercion import (
    decoded,
    dig,
    identifier,
    listed,
    mapping,
    string,
)
from pytest_procedural._traces.readers.completeness.keys import NOT_SPEECH, has
from pytest_procedural._traces.readers.telemetry.spans import ModelCall, Span, ToolRun, get, rows


def fits(span: Span) -> bool:
    return _kind(span) is not None


def _kind(span: Span) -> str | None:
    """The span's kind. If an exporter at its limit dropped that, messages show it to be `LLM`."""
    if (kind := get(span.attributes, "openinference.span.kind")) is not None:
        return str(kind).upper()
    messages = ("llm.input_messages.", "llm.output_messages.")
    return "LLM" if any(key.startswith(messages) for key in span.attributes) else None


def read(span: Span) -> ModelCall | ToolRun | None:
    attributes, kind = span.attributes, _kind(span)
    if kind == "LLM":
        inputs = [_message(row, "user") for row in rows(attributes, "llm.input_messages")]
        return ModelCall(
            inputs=smolagents.as_chat(inputs) if smolagents.has_own_roles(inputs) else inputs,
            outputs=[_message(row, "assistant") for row in rows(attributes, "llm.output_messages")],
            model=string(get(attributes, "llm.model_name")),
            tools=[tool for row in rows(attributes, "llm.tools") if (tool := _tool(row))],
        )
    name = string(get(attributes, "tool.name"))
    # The OpenAI Agents SDK marks a hand-off with a TOOL span that names no tool.
    if kind != "TOOL" or (name is None and span.name.startswith("handoff")):
        return None
    arguments = get(attributes, "input.value")
    if not isinstance(decoded(arguments), dict):  # A lone argument, or a Python repr.
        arguments = None
    elif is_of_smolagents(span):
        arguments = _by_name(decoded(arguments), decoded(get(attributes, "tool.parameters")))
    result = get(attributes, "output.value")
    # LangChain's span has the id only in its result, which is a whole tool message.
    id = identifier(
        get(attributes, "tool.id", "tool_call.id") or dig(decoded(result), "data", "tool_call_id")
    )
    return ToolRun(name or span.name, id=id, args=arguments, result=result, named=bool(name))


def is_of_smolagents(span: Span) -> bool:
    return '"sanitize_inputs_outputs"' in str(get(span.attributes, "input.value"))


def _by_name(given: Json, parameters: Any) -> Json | None:
    """A Python call's arguments, with those given by position named after the tool's parameters."""
    by_position = listed(given.get("args"), "`args`")
    if len(by_position) > len(names := [*parameters] if isinstance(parameters, dict) else []):
        return None
    return dict(zip(names, by_position, strict=False)) | mapping(given.get("kwargs"), "`kwargs`")


def _message(row: Json, role: str) -> Json:
    parts = rows(row, "message.contents")
    texts = [
        {"type": "text", "text": get(part, "message_content.text")}
        for part in parts
        if not has(get(part, "message_content.type"), NOT_SPEECH)
    ]
    # Calls among the parts repeat those under `tool_calls`, where there are any.
    entries = rows(row, "message.tool_calls") or [
        part for part in parts if get(part, "tool_call.function.name")
    ]
    calls = [
        {
            "id": get(entry, "tool_call.id"),
            "name": get(entry, "tool_call.function.name"),
            "arguments": get(entry, "tool_call.function.arguments"),
        }
        for entry in entries
    ]
    if not calls and (name := get(row, "message.function_call_name")):
        calls = [{"name": name, "arguments": get(row, "message.function_call_arguments_json")}]
    id = get(row, "message.tool_call_id")
    return {
        "role": "tool" if id else get(row, "message.role") or role,
        "content": get(row, "message.content") or texts or "",
        "tool_calls": calls,
        "tool_call_id": id,
    }


def _tool(row: Json) -> Any:
    definition = decoded(get(row, "tool.json_schema"))
    if dig(definition, "name") or dig(definition, "function", "name"):
        return definition
    name = get(row, "tool.name")
    return name and {"name": name, "parameters": definition}
