"""OpenTelemetry's log records, which carry a model call's messages in place of its span."""

from collections.abc import Iterator
from typing import Any

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.readers.coercion import first, identifier, mappings, string
from pytest_procedural._traces.readers.telemetry.spans import any_value, attributes_of, span_key
from pytest_procedural._traces.readers.telemetry.stores.flat import as_record

_TIMES = ("timeUnixNano", "timestamp", "observedTimeUnixNano", "observed_timestamp")


def fits(record: Json) -> bool:
    is_log = "body" in record or any(key in record for key in _TIMES[2:])
    return is_log and (_name(record) or "").startswith("gen_ai.")


def _name(record: Json) -> str | None:
    named = first(record, "eventName", "event_name")
    return string(named or attributes_of(record.get("attributes")).get("event.name"))


def spans(record: Json) -> Iterator[Json]:
    """A log record, as the event of a span that `joined` will look for."""
    body = record.get("body")
    is_typed = isinstance(body, dict) and len(body) == 1 and next(iter(body)).endswith("Value")
    fields = attributes_of(record.get("attributes")) | as_record(
        any_value(body) if is_typed else body
    )
    trace, id = span_key(record)
    time = next(filter(None, map(record.get, _TIMES)), None)
    event = {"name": _name(record), "attributes": fields}
    yield {"trace_id": trace, "span_id": id, "start_time": time, "log_event": event}


def joined(records: list[Any]) -> list[Any]:
    """The records, with each log record among its span's events. A span that is absent is made."""
    found = [r for r in records if not (isinstance(r, dict) and "log_event" in r)]
    if len(found) == len(records):
        return records
    places = {span_key(r): n for n, r in enumerate(found) if isinstance(r, dict)}
    replies = 0
    for log in (r for r in records if isinstance(r, dict) and "log_event" in r):
        event, (trace, id) = log["log_event"], span_key(log)
        if not identifier(id).strip("0x"):  # Outside any span, a reply ends each model call.
            trace, id = trace if trace.strip("0x") else f"logs-{replies}", f"logs-{replies}"
            replies += not event["name"].endswith(".message")
        if (trace, id) not in places:
            places[trace, id] = len(found)
            ids = {"trace_id": trace, "span_id": id, "start_time": log["start_time"]}
            found.append({**ids, "name": "log records", "attributes": {}, "made_up": True})
        span = found[places[trace, id]]
        events = [*mappings(span.get("events"), "a span's `events`"), event]
        found[places[trace, id]] = {**span, "events": events}
    return found
