"""MLflow: `Trace.to_json()`, and the rows that `search_traces` gives."""

from collections.abc import Iterator

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.readers.coercion import decoded, dig, first, mappings
from pytest_procedural._traces.readers.telemetry.stores.flat import as_record


def fits(record: Json) -> bool:
    is_row = "trace_metadata" in record and isinstance(record.get("spans"), list)
    return is_row or ("info" in record and isinstance(dig(record, "data", "spans"), list))


def spans(record: Json) -> Iterator[Json]:
    info = as_record(record.get("info")) or record
    stated = as_record(first(info, "trace_metadata", "request_metadata"))
    labels = stated | as_record(info.get("tags"))
    metadata = {key: value for key, value in labels.items() if not key.startswith("mlflow.")}
    of_trace = {"session.id": stated.get("mlflow.trace.session"), "reward": _reward(info)}
    for span in mappings(record.get("spans") or dig(record, "data", "spans"), "`spans`"):
        # Every attribute is JSON text, even one that is text.
        attributes = {k: decoded(v) for k, v in as_record(span.get("attributes")).items()}
        own = {**of_trace, "metadata": as_record(attributes.get("metadata")) | metadata or None}
        yield {**span, "attributes": attributes | {k: v for k, v in own.items() if v is not None}}


def _reward(info: Json) -> object:
    assessments = mappings(info.get("assessments"), "`assessments`")
    named = (a for a in assessments if first(a, "assessment_name", "name") == "reward")
    return next((dig(assessment, "feedback", "value") for assessment in named), None)
