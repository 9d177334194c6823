"""The table of stores. A new one is a module with `fits` and `spans`, and a row of `STORES`."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from pytest_procedural._traces.readers.coercion import as_list, dig
from pytest_procedural._traces.readers.telemetry.spans import GROUPS, is_span
from pytest_procedural._traces.readers.telemetry.stores import (
    braintrust,
    jaeger,
    langfuse,
    langsmith,
    logs,
    mlflow,
)

STORES = (mlflow, langfuse, langsmith, braintrust, jaeger, logs)
#: The keys under which exports and pages of an API keep their records.
_LISTS = (
    *GROUPS,
    *("data", "traces", "runs", "events", "rows"),
    *("resourceLogs", "resource_logs", "scopeLogs", "scope_logs", "logRecords", "log_records"),
)


def fits(document: Any) -> bool:
    traces: Counter[str] = Counter()
    for record, store in _entries(document):
        if store in (langsmith, braintrust):
            # A record that is alone in its trace holds a whole conversation, as a chat log does.
            trace = _trace_id(record) or str(id(record))
            traces[trace] += 1
            kind = record.get("run_type") or dig(record, "span_attributes", "type")
            if traces[trace] > 1 or kind == "tool" or record.get("child_runs"):
                return True
        elif store or is_span(record):
            return True
    return False


def trace_ids(document: Any) -> Iterator[str]:
    """The trace of each record that is a span only if another record has that trace too."""
    records = (record for record, store in _entries(document) if store in (langsmith, braintrust))
    return filter(None, map(_trace_id, records))


def _trace_id(record: Any) -> str:
    return str(record.get("root_span_id") or record.get("trace_id") or "")


def flatten(document: Any) -> list[Any]:
    """A document's spans, and whatever lies beside them, as one list."""
    found: list[Any] = []
    for record, store in _entries(document):
        found += store.spans(record) if store else [record]
    return logs.joined(found)


def _entries(value: Any) -> Iterator[tuple[Any, Any]]:
    """Each record with its store, if it has one. A wrapper comes without the records in it."""
    for entry in as_list(value):
        if isinstance(entry, list):
            yield from _entries(entry)
        elif not isinstance(entry, dict):
            yield entry, None
        elif store := next((store for store in STORES if store.fits(entry)), None):
            yield entry, store
        else:
            keys = [] if is_span(entry) else [k for k in _LISTS if isinstance(entry.get(k), list)]
            yield (entry | dict.fromkeys(keys) if keys else entry), None
            for key in keys:
                yield from _entries(entry[key])
