"""Spans, from OTLP JSON or from the flat lists that SDKs and tracing back ends export."""

from collections import defaultdict
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.answers.failure import is_flagged
from pytest_procedural._traces.model import Item
from pytest_procedural._traces.readers.chat.agents_sdk import unfolded
from pytest_procedural._traces.readers.chat.messages import read_messages
from pytest_procedural._traces.readers.coercion import (
    MAX_DEPTH,
    decoded,
    dig,
    first,
    identifier,
    listed,
    mapping,
    mappings,
    number,
    string,
)
from pytest_procedural._traces.readers.completeness.keys import words
from pytest_procedural._traces.times import read_time

GROUPS = (
    *("resourceSpans", "resource_spans", "batches"),
    *("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "spans"),
)
_TRACE_IDS = ("traceId", "trace_id", "context.trace_id")
_SPAN_IDS = ("spanId", "span_id", "context.span_id")
_PARENT_IDS = ("parentSpanId", "parent_span_id", "parent_id", "parent.span_id")
_SESSIONS = ("gen_ai.conversation.id", "session.id", "ai.telemetry.metadata.sessionId")
_STARTS = ("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime")
_ENDS = ("endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")
#: The events that may carry a model call's attributes in place of its span.
_DETAILS = (
    "gen_ai.client.inference.operation.details",
    *("gen_ai.content.prompt", "gen_ai.content.completion"),
)
#: A time of more nanoseconds than this is a date. A smaller one only gives an order.
SINCE_1970 = 10**17
_DROPPED = {"attributes": "attribute", "events": "event"}
_ATTRIBUTE_LIMIT = 128  # The SDKs' default. Their console output does not count what it drops.


class Span(Struct, frozen=True):
    trace: str
    id: str
    parent: str
    name: str
    start: int  #: In nanoseconds, as `end` is.
    end: int
    attributes: Json
    error: str | None  #: The status message, possibly empty, if the span failed.
    dropped: str | None = None  #: What the exporter left out, if anything.
    events: tuple[tuple[str, Json], ...] = ()  #: Each event's name and attributes.
    record: Any = None  #: The span as the file has it.
    is_local: bool = False  #: Its times have no offset, so they count from a local 1970.

    def time(self, nanoseconds: int) -> datetime | None:
        """Its `start` or its `end` as a moment, unless that only gives an order."""
        moment = read_time(nanoseconds) if nanoseconds > SINCE_1970 else None
        return moment.replace(tzinfo=None) if moment and self.is_local else moment


class ModelCall(Struct, frozen=True):
    """What a span says of one request to a model. Messages are in any chat shape."""

    inputs: list[Any]
    outputs: list[Any]
    model: str | None = None
    system: str | None = None
    tools: Any = None


class ToolRun(Struct, frozen=True):
    """What a span says of one execution of a tool. None stands for not recorded."""

    name: str
    id: str
    args: Any
    result: Any
    named: bool = True  #: False where only the span's own name suggests the tool's.


def read_turns(messages: list[Any]) -> tuple[tuple[Item, ...], str | None]:
    """Read messages as the Responses API's, since one turn may be traced as several."""
    typed = ({"type": "message", **m} if dig(m, "role") else m for m in unfolded(messages))
    return read_messages(typed, keep_ids=True)


def read_spans(records: list[Any]) -> list[Span]:
    """Each span once, in order of starting."""
    found: dict[object, Span] = {}
    for position, record in enumerate(filter(is_span, records)):
        span = _span(record)
        found[(span.trace, span.id) if span.id else position] = span
    return sorted(found.values(), key=lambda span: span.start)


def sessions_of(spans: list[Span]) -> dict[str, str]:
    """The session of each trace that has one."""
    sessions: dict[str, str] = {}
    for span in spans:
        if session := identifier(get(span.attributes, *_SESSIONS)):
            sessions.setdefault(span.trace, session)
    return sessions


def get(attributes: Any, *paths: str) -> Any:
    """The first of these dotted paths that is there, whether its keys are flat or nested."""
    if not isinstance(attributes, dict):
        return None
    for path in paths:
        value = attributes.get(path)
        dot = path.find(".")
        while value is None and dot > 0:
            if (head := path[:dot]) in attributes:
                value = get(attributes[head], path[dot + 1 :])
            dot = path.find(".", dot + 1)
        if value is not None:
            return value
    return None


def rows(attributes: Json, path: str) -> list[Json]:
    """A list of objects, which may be flattened into keys such as `path.0.role`."""
    if isinstance(value := decoded(get(attributes, path)), list):
        return mappings(value, f"`{path}`")
    found: defaultdict[str, Json] = defaultdict(dict)
    for key, value in attributes.items():
        if key.startswith(f"{path}."):
            position, _, rest = key[len(path) + 1 :].partition(".")
            if position.isdigit():
                found[position][rest] = value
    return [found[position] for position in sorted(found, key=lambda text: (len(text), text))]


def is_span(entry: Any) -> bool:
    if not isinstance(entry, dict) or get(entry, *_SPAN_IDS) is None:
        return False
    return any(key.partition(".")[0] == "attributes" for key in entry)


def span_key(record: Json) -> tuple[str, str]:
    return identifier(get(record, *_TRACE_IDS)), identifier(get(record, *_SPAN_IDS))


def beside_spans(records: list[Any]) -> list[Any]:
    """Whatever a document holds that is no span."""
    return [_with_nested_attributes(entry) for entry in records if not is_span(entry)]


def _with_nested_attributes(entry: Any) -> Any:
    """A record that may be a span in a form that is not read, as a tree that can be searched."""
    if not isinstance(entry, dict):
        return entry
    return {key: _as_tree(value) for key, value in entry.items()}


def _as_tree(value: Any) -> Any:
    if isinstance(value, list) and value and all(dig(pair, "key") for pair in value):
        value = attributes_of(value)
    if isinstance(value, list):
        return [*map(_with_nested_attributes, value)]
    return nested(value) if isinstance(value, dict) else value


def as_tree_with_events(span: Span) -> Json:
    """All that a span holds, events included, with its dotted keys as a tree."""
    rest = {k: v for k, v in span.record.items() if k.partition(".")[0] != "attributes"}
    return {"attributes": nested(span.attributes), "span": _with_nested_attributes(rest)}


def nested(attributes: Json) -> Json:
    """Dotted keys as a tree, in which numbered keys make a list."""
    groups: defaultdict[str, Json] = defaultdict(dict)
    tree: Json = {}
    for key, value in attributes.items():
        head, dot, rest = str(key).partition(".")
        if dot and rest.count(".") < MAX_DEPTH:
            groups[head][rest] = value
        else:
            tree[key] = value
    for head, group in groups.items():
        inner = nested(group)
        tree[f"{head}." if head in tree else head] = (
            [*inner.values()] if all(key.isdigit() for key in inner) else inner
        )
    return tree


def _span(record: Json) -> Span:
    attributes = {
        key.removeprefix("attributes."): value
        for key, value in record.items()
        if key.startswith("attributes.")  # A table's columns.
    }
    events = tuple(
        (string(first(event, "name", "event_name")) or "", attributes_of(event.get("attributes")))
        for event in mappings(first(record, "events", "span_events"), "a span's `events`")
    )
    for name, fields in events:
        if name in _DETAILS:
            attributes |= fields
    attributes |= attributes_of(record.get("attributes"))
    if record.get("span_kind") in ("LLM", "TOOL"):  # Phoenix lifts it out of the attributes.
        attributes.setdefault("openinference.span.kind", record["span_kind"])
    code = get(record, "status.code", "status.status_code", "status_code")
    failed = code == 2 or str(code).upper().endswith("ERROR") or get(attributes, "error.type")
    failed = failed or is_flagged({"metadata": attributes})
    message = get(record, "status.message", "status.description", "status_message")
    start = _time(first(record, *_STARTS))
    return Span(
        trace=identifier(get(record, *_TRACE_IDS)),
        id=identifier(get(record, *_SPAN_IDS)),
        parent=identifier(get(record, *_PARENT_IDS)),
        name=string(record.get("name")) or "",
        start=start,
        end=max(start, _time(first(record, *_ENDS))),
        attributes=attributes,
        error=(string(message) or "") if failed else None,
        dropped=_dropped(record, attributes),
        events=events,
        record=record,
        is_local=bool((began := read_time(first(record, *_STARTS))) and not began.tzinfo),
    )


def _dropped(record: Json, attributes: Json) -> str | None:
    # Exporters to Jaeger and Zipkin give the counts as attributes.
    counts = {f"dropped_{of}": attributes.get(f"otel.dropped_{of}_count") for of in _DROPPED}
    for key, value in (counts | record).items():
        for noun, one in _DROPPED.items():
            if words(key)[:2] == ("dropped", one) and number(value):
                return f"the exporter dropped {identifier(value)} of its {noun} at the {one} limit"
    counted = any(words(key)[:2] == ("dropped", "attribute") for key in record)
    if len(attributes) == _ATTRIBUTE_LIMIT and not counted:
        return f"it is at the attribute limit of {_ATTRIBUTE_LIMIT}, beyond which some are dropped"
    return None


def attributes_of(value: Any) -> Json:
    if not isinstance(value := decoded(value), list):
        return mapping(value, "a span's `attributes`")
    pairs = mappings(value, "a span's `attributes`")
    return {identifier(pair.get("key")): any_value(pair.get("value")) for pair in pairs}


def any_value(value: Any) -> Any:
    """Unwrap OTLP's `{"stringValue": ...}` and its kin."""
    if not isinstance(value, dict):
        return value
    kind, inner = next(iter(value.items()), ("", None))
    if kind.startswith("array"):
        return [any_value(entry) for entry in listed(dig(inner, "values"), "an array's `values`")]
    if kind.startswith("kvlist"):
        return attributes_of(dig(inner, "values"))
    return decoded(inner) if kind.startswith("int") else inner  # 64-bit numbers come as text.


def _time(value: Any) -> int:
    """Nanoseconds, from a number of them or from a date. Without one, the file's order holds."""
    if isinstance(value := decoded(value), str):
        if (moment := read_time(value)) is None:
            return 0
        return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1e6) * 1000
    if isinstance(value, list) and len(value) == 2:  # JavaScript's seconds and nanoseconds.
        return int(number(value[0]) or 0) * 10**9 + int(number(value[1]) or 0)
    if isinstance(value, float) and value < 1e11:  # Seconds, whose fraction must count.
        return int(number(value * 1e9) or 0)
    moments = value if isinstance(value, int) else int(number(value) or 0)
    while 1e9 <= moments < SINCE_1970:  # A time of our age, in a coarser unit.
        moments *= 1000
    return moments
