"""OpenTelemetry's GenAI attributes, with the dialects of OpenLLMetry, Google ADK and any-agent."""

from typing import Any

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.readers.chat.parts import text_of
from pytest_procedural._traces.readers.coercion import (
    Malformed,
    decoded,
    dig,
    identifier,
    listed,
    number,
    string,
)
from pytest_procedural._traces.readers.telemetry import events
from pytest_procedural._traces.readers.telemetry.spans import ModelCall, Span, ToolRun, get, rows

_MODEL_OPERATIONS = ("chat", "generate_content", "text_completion", "call_llm")
_ADK = "gcp.vertex.agent."


def read(span: Span) -> ModelCall | ToolRun | None:
    attributes = span.attributes
    operation = get(attributes, "gen_ai.operation.name")
    if operation == "execute_tool" or (operation is None and get(attributes, "gen_ai.tool.name")):
        return _tool_run(span)
    if operation not in (None, *_MODEL_OPERATIONS, "invoke_agent"):
        return None
    request = decoded(get(attributes, f"{_ADK}llm_request"))
    sent, answered = events.messages(span)
    inputs = (
        _messages(attributes, "gen_ai.input.messages")
        or [_flat_message(row, "user") for row in rows(attributes, "gen_ai.prompt")]
        or listed(dig(request, "contents"), "the request's `contents`")
        or sent
    )
    outputs = _outputs(attributes) or answered
    if not (inputs or outputs or operation in _MODEL_OPERATIONS):
        return None
    choices = number(get(attributes, "gen_ai.request.choice.count")) or 1
    system = decoded(get(attributes, "gen_ai.system_instructions"))
    return ModelCall(
        inputs=inputs,
        outputs=outputs[:1] if choices > 1 else outputs,
        model=string(get(attributes, "gen_ai.request.model", "gen_ai.response.model")),
        system=text_of(system or dig(request, "config", "system_instruction")),
        tools=decoded(get(attributes, "gen_ai.tool.definitions"))
        or rows(attributes, "llm.request.functions"),
    )


def _tool_run(span: Span) -> ToolRun | None:
    attributes = span.attributes
    given = string(get(attributes, "gen_ai.tool.name"))
    name = given or span.name.removeprefix("execute_tool ")
    if name.startswith("(merged"):  # ADK's summary of a batch whose calls have their own spans.
        return None
    arguments = ("gen_ai.tool.call.arguments", "gen_ai.tool.args", "tool_arguments")
    results = ("gen_ai.tool.call.result", "gen_ai.output", "tool_response")
    args = get(attributes, *arguments, f"{_ADK}tool_call_args")
    result = get(attributes, *results, f"{_ADK}tool_response")
    if args is None and result is None:
        args, result = events.tool_values(span)
    return ToolRun(
        name=name,
        id=identifier(get(attributes, "gen_ai.tool.call.id")),
        args=args,
        result=result,
        named=given is not None,
    )


def _messages(attributes: Json, key: str) -> list[Any]:
    value = decoded(get(attributes, key))
    if value and isinstance(value, str):
        raise Malformed(f"`{key}` is not valid JSON. Did a limit on attribute length cut it short?")
    return listed(value or None, f"`{key}`")


def _outputs(attributes: Json) -> list[Any]:
    if messages := _messages(attributes, "gen_ai.output.messages"):
        return messages
    if flat := rows(attributes, "gen_ai.completion"):
        return [_flat_message(row, "assistant") for row in flat]
    if content := dig(decoded(get(attributes, f"{_ADK}llm_response")), "content"):
        return [content]
    if (output := string(attributes.get("gen_ai.output"))) is None:
        return []
    entries = decoded(output)
    if isinstance(entries, list) and entries and all(dig(entry, "tool.name") for entry in entries):
        calls = [{"name": entry["tool.name"], "args": entry.get("tool.args")} for entry in entries]
        return [{"role": "assistant", "tool_calls": calls}]
    return [{"role": "assistant", "content": output}]


def _flat_message(row: Json, role: str) -> Json:
    calls = [
        {
            "id": entry.get("id"),
            "name": get(entry, "name", "function.name"),
            "arguments": get(entry, "arguments", "function.arguments"),
        }
        for entry in rows(row, "tool_calls")
    ]
    content = row.get("content")
    # A list of parts is stored as JSON text.
    parts = decoded(content)
    if isinstance(parts, list) and parts and all(dig(part, "type") for part in parts):
        content = content if row.get("role") == "tool" else parts
    return {**row, "role": row.get("role") or role, "content": content, "tool_calls": calls}
