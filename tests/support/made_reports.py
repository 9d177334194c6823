"""Small runs, judged by one small pack, for the tests of the reports."""

import json
from pathlib import Path

from pytest_procedural import check
from pytest_procedural._audit.results import sharding
from pytest_procedural._traces.model import Call, Message, Result, Run, Trace

PACK = Path(__file__).with_name("shop.yaml")


def trace(task, trial=0, *, status="pending", refused=False, chatty=False, said="Hi", **fields):
    """Cancels an order. It fires unless the order is pending, and again if the agent is chatty."""
    order = {"order_id": "#W1"}
    messages = (
        Message(0, "user", said),
        Message(1, "agent", "One moment." if chatty else "", (Call("get_order", order),)),
        Result(2, json.dumps({**order, "status": status})),
        Message(3, "agent", "", (Call("cancel_order", order),)),
        Result(4, "Error: too late" if refused else "done"),
        Message(5, "agent", "Goodbye."),
    )
    fields = {"reward": 1.0, "complete": True, **fields}
    return Trace(task=str(task), trial=trial, messages=messages, **fields)


def run(name, *traces):
    return Run(name=name, traces=list(traces))


def judged(*runs, **options):
    return check(runs, PACK, **options)


def made(tasks=range(7), status="sent"):
    many = [trace(t, i, status=status if t % 3 else "pending") for t in tasks for i in range(2)]
    return judged(run("a", *many, trace("x", excluded="crashed")), run("b", trace(1, cost=0.1)))


def shard(report, part):
    """A shard's report, as a gate that needs whole runs leaves it."""
    assignment = sharding.ShardAssignment(part, divides=lambda run: False)
    for one in report.runs:
        assignment.add(one.name, [(r.task, r.trial, b"") for r in (*one.results, *one.left_out)])
    return sharding.shard(report, assignment)


def write_shards(folder, report, shards):
    paths = [folder / f"{index}.json" for index in range(1, shards + 1)]
    for index, path in enumerate(paths, 1):
        path.write_text(shard(report, (index, shards)).model_dump_json(), "utf-8")
    return [str(path) for path in paths]


def nights(*bad_of_40):
    """Runs that share no conversation."""
    return [
        run(
            f"night-{n}",
            *(trace(f"{n}-{t}", status="sent" if t < bad else "pending") for t in range(40)),
        )
        for n, bad in enumerate(bad_of_40, 8)
    ]
