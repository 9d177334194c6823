"""What a conversation's spans say that it cost, in money, tokens and time."""

from collections import defaultdict
from typing import Any

from pytest_procedural._traces.model import Tokens, Trace
from pytest_procedural._traces.readers.coercion import decoded, dig, number
from pytest_procedural._traces.readers.telemetry.spans import (
    SINCE_1970,
    ModelCall,
    Span,
    get,
    nested,
)
from pytest_procedural._traces.readers.telemetry.steps import SpanStep
from pytest_procedural._traces.readers.usage import read_tokens, tokens_of, total_of, total_tokens

_USAGES = (
    *("traced.usage", "mlflow.chat.tokenUsage", "langfuse.observation.usage_details"),
    *("gen_ai.usage", "llm.token_count", "ai.usage"),
)
_COSTS = ("traced.cost", "llm.cost.total", "gen_ai.usage.cost", "operation.cost")


def add_costs(trace: Trace, spans: list[Span], steps: list[SpanStep]) -> None:
    calls = [
        (step.span, step.action.outputs)
        for step in steps
        if isinstance(step.action, ModelCall) and step.span.error is None
    ]
    trace.tokens = total_tokens(_tokens(span, reply) for span, reply in calls)
    trace.cost = total_of(_cost(span) for span, _ in calls)
    # The time between two traces of a session is the user's.
    times: defaultdict[str, list[int]] = defaultdict(list)
    for span in spans:
        times[span.trace] += (time for time in (span.start, span.end) if time > SINCE_1970)
    lengths = ((max(found) - min(found)) / 1e9 if found else 0 for found in times.values())
    trace.duration = total_of(length or None for length in lengths)


def _tokens(span: Span, reply: list[Any]) -> Tokens | None:
    counts = nested({k: v for k, v in span.attributes.items() if k.startswith(_USAGES)})
    found = (get(counts, path) or get(span.attributes, path) for path in _USAGES)
    stated = next(filter(None, map(read_tokens, found)), None)
    return stated or total_tokens(map(tokens_of, reply))


def _cost(span: Span) -> float | None:
    of_mlflow = dig(decoded(get(span.attributes, "mlflow.llm.cost")), "total_cost")
    return number(get(span.attributes, *_COSTS) if of_mlflow is None else of_mlflow)
