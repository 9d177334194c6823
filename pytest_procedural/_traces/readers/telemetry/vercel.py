"""The Vercel AI SDK's telemetry."""

from typing import Any

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.readers.chat.vercel import as_message
from pytest_procedural._traces.readers.coercion import (
    Malformed,
    decoded,
    identifier,
    listed,
    string,
)
from pytest_procedural._traces.readers.telemetry.spans import ModelCall, Span, ToolRun, get


def read(span: Span) -> ModelCall | ToolRun | None:
    attributes = span.attributes
    if name := string(get(attributes, "ai.toolCall.name")):
        return ToolRun(
            name,
            id=identifier(get(attributes, "ai.toolCall.id")),
            args=get(attributes, "ai.toolCall.args", "ai.toolCall.input"),
            result=decoded(get(attributes, "ai.toolCall.result", "ai.toolCall.output")),
        )
    # The span of a whole `generateText` only repeats those of its requests.
    if not str(get(attributes, "ai.operationId")).endswith((".doGenerate", ".doStream")):
        return None
    text = get(attributes, "ai.response.text", "ai.response.object", "ai.result.text")
    calls = _list(attributes, "ai.response.toolCalls") or _list(attributes, "ai.result.toolCalls")
    return ModelCall(
        inputs=_list(attributes, "ai.prompt.messages"),
        outputs=[as_message({"text": text, "toolCalls": calls})]
        if text is not None or calls
        else [],
        model=string(get(attributes, "ai.model.id", "gen_ai.request.model")),
        tools=[*map(decoded, _list(attributes, "ai.prompt.tools"))],
    )


def _list(attributes: Json, key: str) -> list[Any]:
    if isinstance(value := decoded(get(attributes, key)), str) and value:
        raise Malformed(f"`{key}` is not valid JSON. Did a limit on attribute length cut it short?")
    return listed(value or None, f"`{key}`")
