"""Braintrust's spans, from its logs and its experiments."""

from collections.abc import Iterator

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.readers.coercion import as_list, dig, first
from pytest_procedural._traces.readers.telemetry.stores.flat import as_record, flat_span


def fits(record: Json) -> bool:
    return "span_id" in record and "root_span_id" in record


def spans(record: Json) -> Iterator[Json]:
    about, metadata = as_record(record.get("span_attributes")), as_record(record.get("metadata"))
    metrics = as_record(record.get("metrics"))
    yield flat_span(
        record,
        trace=record["root_span_id"],
        id=record["span_id"],
        parent=next(iter(as_list(record.get("span_parents"))), None),
        times=(metrics.get("start", record.get("created")), metrics.get("end")),
        name=about.get("name"),
        error=record.get("error"),
        session=first(metadata, "thread_id", "session_id", "conversation_id"),
        metadata=metadata,
        reward=dig(record, "scores", "reward"),
        kind="score" if about.get("purpose") == "scorer" else about.get("type"),
        input=record.get("input"),
        output=record.get("output"),
        model=metadata.get("model"),
        tools=metadata.get("tools") or dig(metadata, "invocation_params", "tools"),
        usage=metrics,
        cost=metrics.get("estimated_cost"),
    )
