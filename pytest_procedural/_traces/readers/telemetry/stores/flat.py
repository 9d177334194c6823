"""The plain span that each store's records become."""

from typing import Any

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.readers.coercion import decoded, identifier


def flat_span(
    source: Json,
    *,
    trace: Any,
    id: Any,
    parent: Any = None,
    times: tuple[Any, Any] = (None, None),
    name: Any = None,
    error: Any = None,
    attributes: Json | None = None,
    session: Any = None,
    metadata: Any = None,
    reward: Any = None,
    **traced: Any,
) -> Json:
    """A store's record as a plain span.

    `traced` has what `telemetry.traced` reads, such as `kind`, `input` and `output`. The span
    keeps its `source`, so that the completeness check sees what was not taken from it.
    """
    own = {"session.id": session, "metadata": as_record(metadata) or None, "reward": reward}
    own |= {f"traced.{key}": value for key, value in traced.items()}
    return {
        "trace_id": identifier(trace),
        "span_id": identifier(id),
        "parent_span_id": parent,
        "name": name or source.get("name"),
        "start_time": times[0],
        "end_time": times[1],
        "status": {"code": "ERROR" if error else "OK", "message": error},
        "attributes": (attributes or {}) | {k: v for k, v in own.items() if v is not None},
        "dropped_attributes_count": 0,
        "source": source,
    }


def as_record(value: Any) -> Json:
    """An object that may be kept as JSON text. Anything else counts as an empty one."""
    return found if isinstance(found := decoded(value), dict) else {}
