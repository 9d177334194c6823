"""Spans that keep a function's input and output as they were, as tracing services do.

A model's input is then a request in any chat shape, and its output is a reply.
"""

from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.answers.envelopes import without_wrapper
from pytest_procedural._traces.answers.parsing import parse_result
from pytest_procedural._traces.readers.chat import conversation, exchange
from pytest_procedural._traces.readers.chat.messages import ROLES
from pytest_procedural._traces.readers.chat.parts import prompt_of
from pytest_procedural._traces.readers.chat.vercel import as_message
from pytest_procedural._traces.readers.coercion import (
    Malformed,
    as_list,
    decoded,
    dig,
    first,
    identifier,
    string,
)
from pytest_procedural._traces.readers.telemetry.spans import ModelCall, Span, ToolRun, get

#: Where each value is, in the spans that stores' records become, in MLflow's and in Langfuse's.
_KEYS = {
    "kind": ("traced.kind", "mlflow.spanType", "langfuse.observation.type"),
    "input": ("traced.input", "mlflow.spanInputs", "langfuse.observation.input"),
    "output": ("traced.output", "mlflow.spanOutputs", "langfuse.observation.output"),
    "model": ("traced.model", "mlflow.llm.model", "langfuse.observation.model.name"),
    "tools": ("traced.tools", "mlflow.chat.tools"),
}
MODEL_KINDS = ("llm", "chat_model", "generation")
#: These kinds wrap other spans, or do work that is neither a model's nor a tool's.
_OTHER_KINDS = (
    *("", "span", "event", "chain", "agent", "task", "eval", "function", "workflow", "unknown"),
    *("prompt", "parser", "retriever", "reranker", "embedding", "memory", "guardrail"),
)


def kind_of(span: Span) -> str:
    return (string(_value(span, "kind")) or "").lower()


def _value(span: Span, name: str) -> Any:
    return decoded(get(span.attributes, *_KEYS[name]))


def has_input(span: Span) -> bool:
    return get(span.attributes, *_KEYS["input"]) is not None


def is_of_unknown_kind(span: Span) -> bool:
    """Whether a span that was not read might be a model's, under a name that is new."""
    return kind_of(span) not in _OTHER_KINDS and has_messages(span)


def has_messages(span: Span) -> bool:
    return has_input(span) and any(_exchange(span))


def read(span: Span, other: ModelCall | ToolRun | None) -> ModelCall | ToolRun | None:
    """The span's model call or tool run, merged with `other`, which its other attributes give."""
    kind = kind_of(span)
    if isinstance(other, ToolRun) or (kind == "tool" and other is None):
        own = _tool_run(span)
        if other is None:
            return None if span.name.startswith(("handoff", "execute_tool (merged")) else own
        args = own.args if other.args is None else other.args
        return replace(
            other, args=args, result=own.result if other.result is None else other.result
        )
    if kind not in MODEL_KINDS:
        return other
    other = other or ModelCall([], [])
    inputs, outputs = _exchange(span)
    given, made = _value(span, "input"), _value(span, "output")
    request = conversation.info_of({"input": given, "output": made})
    offered = [entry["content"] for entry in inputs if _is_definition(entry)]
    return ModelCall(
        inputs=[_with_tool_role(entry) for entry in inputs if not _is_definition(entry)]
        or other.inputs
        or exchange.prompt_in({"input": given}),
        outputs=outputs or other.outputs or _bare_reply(span),
        model=string(_value(span, "model")) or other.model,
        system=prompt_of(first(request, *conversation.SYSTEM_KEYS)) or other.system,
        tools=_value(span, "tools") or offered or other.tools or conversation.tools_in(request),
    )


def _exchange(span: Span) -> tuple[list[Any], list[Any]]:
    asked = {"input": _value(span, "input")}
    answered = {"output": _value(span, "output")}
    inputs = exchange.messages_of(asked) or []
    with suppress(Malformed):
        # An agent's output may repeat its input, as LangGraph's state does.
        if inputs and (added := (exchange.messages_of(asked | answered) or [])[len(inputs) :]):
            return inputs, added
    return inputs, exchange.reply_of(answered) or []


def _bare_reply(span: Span) -> list[Json]:
    output = _value(span, "output")
    if output and all(dig(entry, "toolName") for entry in as_list(output)):
        return [as_message({"toolCalls": as_list(output)})]
    return [{"role": "assistant", "content": output}] if string(output) else []


def _is_definition(entry: Any) -> bool:
    """Whether this is a tool's definition, which Langfuse's LangChain handler logs as a turn."""
    content = dig(entry, "content")
    if dig(entry, "role") != "tool" or dig(entry, "tool_call_id") or not isinstance(content, dict):
        return False
    return bool(dig(content, "function", "name")) or {"name", "input_schema"} <= content.keys()


def _with_tool_role(entry: Any) -> Any:
    """Mend a result's role, for which Langfuse's JavaScript handler writes the tool's name."""
    is_result = dig(entry, "additional_kwargs") is not None and string(entry.get("role"))
    return {**entry, "role": "tool"} if is_result and entry["role"] not in ROLES else entry


def _tool_run(span: Span) -> ToolRun:
    given, result = _as_data(_value(span, "input")), without_wrapper(_value(span, "output"))
    id = get(span.attributes, "tool_call_id") or dig(result, "tool_call_id")
    if isinstance(given, dict) and given.keys() == {"input"}:
        given = inner if isinstance(inner := _as_data(given["input"]), dict) else given
    if dig(given, "type") == "tool_call":  # LangChain's tools may be given the whole call.
        id, given = given.get("id"), given.get("args")
    elif isinstance(given, dict) and {"args", "kwargs"} <= given.keys():
        given = None if given["args"] else given["kwargs"]
    args = given if isinstance(given, dict) else None
    return ToolRun(span.name, id=identifier(id), args=args, result=result, named=False)


def _as_data(value: Any) -> Any:
    return parse_result(value) if isinstance(value, str) else value
