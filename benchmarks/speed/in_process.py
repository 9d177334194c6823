"""The monitor and the guard, timed inside one process."""

from __future__ import annotations

import gc
import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import mean, median
from time import perf_counter, process_time

from benchmarks.speed.peer import Sponsio
from benchmarks.speed.row import Row
from benchmarks.speed.workload import sources
from pytest_procedural import Contracts, Guard, check, load_contracts, load_traces
from pytest_procedural._engine.monitor.monitor import replay
from pytest_procedural._engine.monitor.plan import Plan
from pytest_procedural._engine.packs.selection import as_selection
from pytest_procedural._traces.model import Call, Message, Trace

#: Each order is a key, and `pause` and `resume` count for every order.
_ORDERS = """
version: 1
pack: orders
events:
  open: {call: open}
  close: {call: close}
  pause: {call: pause, any_key: true}
  resume: {call: resume, any_key: true}
contracts:
  rule: {says: A rule., per: args.id, when: %s, formula: "%s"}
"""
_FORMULAS = [
    ("close", "once(open) and not since(not resume, pause)"),
    ("open", "eventually(close) and always(implies(pause, eventually(resume)))"),
    ("open", "eventually(close or (pause and resume))"),
    ("pause", "implies(once(close), once(open))"),
]


def _replay(plan: Plan, trace: Trace) -> float:
    start = process_time()
    replay(plan, trace, explain=True)
    return process_time() - start


def monitor(traces: Path, workload: Path, scratch: Path) -> Iterator[Row]:
    """Sponsio is given the calls alone, so the last row leaves out what reads anyone's words."""
    default, peer = load_contracts(root=scratch), Sponsio(scratch)
    on_words = [
        id
        for id, contract in as_selection(default).contracts.items()
        if contract.needs & {"agent_text", "user_text"}
    ]
    on_calls = load_contracts(root=scratch, off=on_words)
    for contracts in (default, on_calls):
        check(sources(traces), contracts)  # Compiles them. The peer's set-up is untimed too.
    rows = {
        "The monitor with the default packs, against Sponsio's": (default, "1"),
        "... on calls and results alone": (on_calls, "4"),
    }
    ours, theirs, count = dict.fromkeys(rows, 0.0), 0.0, 0
    for file in sorted(workload.iterdir()):
        (run,) = load_traces(file)
        domain = str(run.traces[0].domain).split("-")[0]
        gc.collect()
        gc.disable()  # As an audit does, and here for both sides.
        for name, (contracts, _) in rows.items():
            plans = as_selection(contracts).plans_for(run.traces)
            ours[name] += sum(map(_replay, plans, run.traces))
        theirs += sum(peer.check(domain, trace) for trace in run.traces)
        gc.enable()
        count += len(run.traces)
    for name, spent in ours.items():
        a, b = (f"{seconds / count * 1e6:,.0f} µs a trace" for seconds in (spent, theirs))
        yield Row(name, a, b, f"{theirs / spent:.2f} times as fast", rows[name][1])


def guard(traces: Path, scratch: Path, per_file: int = 12) -> Iterator[Row]:
    """A few traces of each run, since making one of Sponsio's guards is slow."""
    peer, ours, theirs = Sponsio(scratch), [], []
    for file in sources(traces):
        results = json.loads(file.read_bytes())
        environment = results["info"]["environment_info"]
        domain = environment["domain_name"].split("-")[0]
        solo = "solo" in results["info"]["agent_info"]["implementation"]
        tickets = {task["id"]: task.get("ticket") for task in results["tasks"]}
        for simulation in results["simulations"][:per_file]:
            ticket = tickets[simulation["task_id"]] if solo else None
            own = Guard(domain, policy=environment["policy"], solo=solo, ticket=ticket)
            other = peer.guard(domain)
            for message in simulation["messages"]:
                if message["role"] == "assistant" and (calls := message.get("tool_calls")):
                    start = perf_counter()
                    own.review(message)
                    ours += [(perf_counter() - start) / len(calls)] * len(calls)
                own.observe(message)
            pending = []
            for message in simulation["messages"]:
                if message["role"] == "assistant":
                    for call in message.get("tool_calls") or ():
                        start = perf_counter()
                        other.guard_before(call["name"], call["arguments"])
                        theirs.append(perf_counter() - start)
                        pending.append(call["name"])
                elif message["role"] == "tool" and pending:
                    other.guard_after(pending.pop(0), message["content"] or "")
    a, b = median(ours), median(theirs)
    times = (f"{seconds * 1e6:,.0f} µs a call" for seconds in (a, b))
    yield Row("`Guard.review`, against Sponsio's", *times, f"{b / a:.0f} times as fast", "40")


def many_keys(scratch: Path, orders: int = 50) -> Iterator[Row]:
    """Ten times as many orders in a trace, against that trace. The worst formula is shown."""
    packs = []
    for number, written in enumerate(_FORMULAS):
        (path := scratch / f"orders-{number}.yaml").write_text(_ORDERS % written)
        packs.append(load_contracts(path))
    for where, spent in {"offline": _offline, "in the guard": _guarded}.items():
        ratio, long, short = max(_tenfold(partial(spent, pack), orders) for pack in packs)
        name = f"A formula with `per` and `any_key`, on a trace ten times as long, {where}"
        yield name, f"{long * 1e3:.0f} ms", f"{short * 1e3:.1f} ms", f"{ratio:.1f} times the time"


def _tenfold(spent: Callable[[list[Call]], float], orders: int) -> tuple[float, float, float]:
    """The median round's ratio, with its two times."""
    gc.collect()
    gc.disable()
    rounds = [
        (spent(_orders(10 * orders)), mean(spent(_orders(orders)) for _ in range(10)))
        for _ in range(5)
    ]
    gc.enable()
    return sorted((long / short, long, short) for long, short in rounds)[2]


def _orders(count: int) -> list[Call]:
    """All orders are opened before any is closed, so that all are alive at once."""
    return [
        call
        for tool in ("open", "close")
        for id in range(count)
        for call in (Call(tool, {"id": f"W{id}"}), Call("pause", {}), Call("resume", {}))
    ]


def _offline(pack: Contracts, calls: list[Call]) -> float:
    messages = tuple(Message(at, "agent", calls=(call,)) for at, call in enumerate(calls))
    trace = Trace(messages=messages, complete=True)
    (plan,) = as_selection(pack).plans_for([trace])
    return _replay(plan, trace)


def _guarded(pack: Contracts, calls: list[Call]) -> float:
    own, start = Guard(pack), process_time()
    for at, call in enumerate(calls):
        sent = {"id": str(at), "name": call.tool, "arguments": call.args}
        own.review(message := {"role": "assistant", "tool_calls": [sent]})
        own.observe(message)
        own.observe({"role": "tool", "tool_call_id": str(at), "content": "Done."})
    return process_time() - start
