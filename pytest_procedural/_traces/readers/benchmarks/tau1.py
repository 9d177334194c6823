"""Results of tau-bench v1."""

from typing import Any

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.model import Message, Trace
from pytest_procedural._traces.readers.chat import conversation
from pytest_procedural._traces.readers.coercion import dig


def fits(record: Any) -> bool:
    return isinstance(record, dict) and "traj" in record and "task_id" in record


def read(record: Json) -> Trace:
    # `info` holds the task, with the calls that it expects.
    trace = conversation.read({**record, "messages": record["traj"], "info": None})
    if trace.ending is None:
        trace.ending = "error" if dig(record, "info", "error") else _ending(trace)
        trace.complete = conversation.ended_normally(trace.ending)
    return trace


def _ending(trace: Trace) -> str:
    """Infer the ending, which tau-bench does not record. It stops for only these three reasons."""
    turns = [item for item in trace.messages if isinstance(item, Message)]
    if turns and turns[-1].by == "user" and "###STOP###" in turns[-1].text:
        return "user_stop"
    if turns and any(made.tool == "transfer_to_human_agents" for made in turns[-1].calls):
        return "transfer"
    return "max_steps"
