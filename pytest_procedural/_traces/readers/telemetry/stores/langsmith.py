"""LangSmith's runs, flat or with their `child_runs`."""

from collections.abc import Iterator

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.readers.coercion import dig, first, mappings
from pytest_procedural._traces.readers.telemetry.stores.flat import as_record, flat_span


def fits(record: Json) -> bool:
    return "run_type" in record and first(record, "id", "run_id") is not None


def spans(run: Json, parent: Json | None = None) -> Iterator[Json]:
    metadata = as_record(dig(run, "extra", "metadata") or run.get("metadata"))
    id, above = first(run, "id", "run_id"), run.get("parent_run_id") or dig(parent, "span_id")
    span = flat_span(
        {**run, "child_runs": None},
        trace=dig(parent, "trace_id") or run.get("trace_id") or above or id,
        id=id,
        parent=above,
        times=(run.get("start_time"), run.get("end_time")),
        error=run.get("error"),
        # A run's own `session_id` is its project.
        session=first(metadata, "thread_id", "session_id", "conversation_id"),
        metadata=metadata,
        reward=dig(run, "feedback_stats", "reward", "avg"),
        kind=run.get("run_type"),
        input=run.get("inputs"),
        output=run.get("outputs"),
        model=metadata.get("ls_model_name"),
        tools=dig(run, "extra", "invocation_params", "tools"),
        usage={key: run.get(f"{key}_tokens") for key in ("prompt", "completion", "total")},
        cost=run.get("total_cost"),
    )
    yield span
    for child in mappings(run.get("child_runs"), "`child_runs`"):
        yield from spans(child, span)
