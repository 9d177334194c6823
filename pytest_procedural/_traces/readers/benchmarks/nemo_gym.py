"""NeMo Gym's rollouts. Those on tau2-bench keep the whole simulation beside the Responses items."""

from typing import Any

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.model import Trace
from pytest_procedural._traces.readers import coercion
from pytest_procedural._traces.readers.benchmarks import tau2
from pytest_procedural._traces.readers.chat import conversation
from pytest_procedural._traces.readers.coercion import dig, string
from pytest_procedural._traces.readers.completeness.check import mark_unread
from pytest_procedural._traces.readers.definitions import recorded_tools


def fits(record: Any) -> bool:
    return bool(dig(record, "responses_create_params")) and tau2.fits(record.get("result"))


def read(record: Json) -> Trace:
    header = tau2.ResultsHeader(
        domain=string(dig(record, "config", "domain")),
        model=string(dig(record, "response", "model")),
    )
    trace = tau2.read(record["result"], header)
    trace.trial = coercion.trial(record.get("_ng_rollout_index"))
    trace.tools = recorded_tools(dig(record, "responses_create_params", "tools"))
    mark_unread(trace, copies=record.get("response"), bare_calls=False)
    return trace


def fits_rollout(record: Any) -> bool:
    return dig(record, "_ng_task_index") is not None and conversation.fits(record)


def read_rollout(record: Json) -> Trace:
    """A rollout in any other environment, which has only the Responses items."""
    response = record.get("response")
    known = {
        "task_id": record["_ng_task_index"],
        "trial": record.get("_ng_rollout_index"),
        "domain": dig(record, "config", "domain"),
        "ending": dig(response, "incomplete_details", "reason") or dig(response, "status"),
    }
    return conversation.read(known | {k: v for k, v in record.items() if v is not None})
