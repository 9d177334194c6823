"""Langfuse: the download of a trace, the API's traces and observations, and batch exports."""

from collections.abc import Iterator
from typing import Any

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.answers.failure import normalized_key
from pytest_procedural._traces.readers.coercion import as_list, dig, first, mappings
from pytest_procedural._traces.readers.telemetry.stores.flat import as_record, flat_span

#: Langfuse keeps in `metadata` what came with an OpenTelemetry span.
_OF_OTEL = ("attributes", "resourceAttributes", "scope")


def fits(record: Json) -> bool:
    return _is_observation(record) or any(map(_is_observation, _observations(record)))


def _observations(record: Json) -> list[Any]:
    return as_list(record.get("observations") or dig(record, "trace", "observations"))


def _is_observation(record: Any) -> bool:
    if not isinstance(record, dict) or not str(record.get("type")).isupper():
        return False
    return {"id", "traceid", "starttime"} <= {*map(normalized_key, record)}


def spans(record: Json) -> Iterator[Json]:
    if _is_observation(record):
        yield _span(record, trace={})
        return
    header = {**as_record(record.get("trace")), **record, "trace": None, "observations": None}
    trace = _fields(header)
    observations = mappings(_observations(record), "`observations`")
    scores = as_list(trace.get("scores"))
    yield flat_span(
        header,
        trace=trace.get("id") or _fields(observations[0]).get("traceid"),
        id="trace",
        reward=next((s.get("value") for s in scores if dig(s, "name") == "reward"), None),
        session=trace.get("sessionid"),
        metadata=_own_metadata(trace),
        input=trace.get("input"),
        output=trace.get("output"),
    ) | {"made_up": True}
    yield from (_span(observation, trace) for observation in observations)


def _span(observation: Json, trace: Json) -> Json:
    fields = _fields(observation)
    failed = fields.get("level") == "ERROR"
    return flat_span(
        observation,
        trace=trace.get("id") or fields.get("traceid"),
        id=fields.get("id"),
        parent=fields.get("parentobservationid") or "trace",
        times=(fields.get("starttime"), fields.get("endtime")),
        error=failed and (fields.get("statusmessage") or "Error"),
        attributes=as_record(as_record(fields.get("metadata")).get("attributes")),
        session=fields.get("sessionid") or None,
        metadata=_own_metadata(fields),
        kind=fields.get("type"),
        input=fields.get("input"),
        output=fields.get("output"),
        model=first(fields, "model", "providedmodelname"),
        usage=fields.get("usagedetails") or fields.get("usage"),
        # Langfuse gives 0 for a model whose price it does not know.
        cost=as_record(fields.get("costdetails")).get("total")
        or first(fields, "calculatedtotalcost", "totalcost")
        or None,
    )


def _fields(record: Json) -> Json:
    """The record with plain keys, since the API writes `startTime` and the SDK `start_time`."""
    return {normalized_key(key): value for key, value in record.items()}


def _own_metadata(fields: Json) -> Json:
    return {k: v for k, v in as_record(fields.get("metadata")).items() if k not in _OF_OTEL}
