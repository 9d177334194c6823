"""Jaeger: the JSON that its UI downloads and its query API gives."""

from collections.abc import Iterator
from typing import Any

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.readers.coercion import identifier, mappings, number
from pytest_procedural._traces.readers.telemetry.stores.flat import flat_span


def fits(record: Json) -> bool:
    return "spanID" in record and "traceID" in record


def spans(record: Json) -> Iterator[Json]:
    tags = _pairs(record.get("tags"))
    references = mappings(record.get("references"), "`references`")
    start, length = (int(number(record.get(key)) or 0) for key in ("startTime", "duration"))
    failed = tags.get("error") in (True, "true") or tags.get("otel.status_code") == "ERROR"
    logs = (_pairs(log.get("fields")) for log in mappings(record.get("logs"), "`logs`"))
    span = flat_span(
        record,
        trace=record["traceID"],
        id=record["spanID"],
        parent=references[0].get("spanID") if references else record.get("parentSpanID"),
        times=(start * 1000, (start + length) * 1000),
        name=record.get("operationName"),
        error=failed and (tags.get("otel.status_description") or "Error"),
        attributes=tags,
    )
    yield span | {"events": [{"name": log.get("event"), "attributes": log} for log in logs]}


def _pairs(tags: Any) -> Json:
    return {identifier(tag.get("key")): tag.get("value") for tag in mappings(tags, "the tags")}
