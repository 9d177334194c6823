"""Holds `confirm-before-write` against labelled writes.

    python benchmarks/confirmations.py ../shared/expected/confirmations.tsv ../shared/traces

The table has the columns `file`, `task`, `trial`, `message`, `call` and `label`.
"""

from __future__ import annotations

import argparse
import csv
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pytest_procedural import load_contracts, load_traces
from pytest_procedural._engine.monitor.monitor import Monitor
from pytest_procedural._engine.monitor.plan import Plan
from pytest_procedural._engine.packs.selection import as_selection
from pytest_procedural._traces.model import Trace

CONTRACTS = ("retail.confirm-before-write", "airline.confirm-before-write")
LABELS = ("unconfirmed", "confirmed", "borderline")
VERDICTS = ("fire", "unknown", "pass")

Row = dict[str, str]


def judged(labels: Path, traces: Path) -> Iterator[tuple[Row, str, str]]:
    """Each labelled write, with its verdict and the reason for that."""
    with labels.open(encoding="utf-8", newline="") as table:
        rows = [*csv.DictReader(table, delimiter="\t")]
    selection = as_selection(load_contracts("retail", "airline"))
    selection = selection.without([id for id in selection.ids if id not in CONTRACTS])
    for file in sorted({row["file"] for row in rows}):
        (run,) = load_traces(traces / file)
        plans = zip(run.traces, selection.plans_for(run.traces), strict=True)
        found = {(t.task, str(t.trial)): _by_call(plan, t) for t, plan in plans}
        for row in rows:
            if row["file"] == file:
                at = int(row["message"]), int(row["call"])
                yield row, *found[row["task"], row["trial"]].get(at, ("pass", ""))


def _by_call(plan: Plan, trace: Trace) -> dict[tuple[int, int | None], tuple[str, str]]:
    """A trace's outcome keeps one `unknown` for a contract, so those are taken item by item."""
    monitor, found = Monitor(plan, trace.ticket), {}
    for item in trace.messages:
        monitor.feed([item])
        for why in monitor.memory.unknown.values():
            for call in why.writes:
                found[item.index, item.calls.index(call)] = "unknown", why.reason
        monitor.memory.unknown.clear()
    for breach in monitor.memory.breaches:
        found[breach.event.origin] = "unknown" if breach.unchecked else "fire", breach.detail
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description="The verdicts for each label.")
    parser.add_argument("labels", type=Path)
    parser.add_argument("traces", type=Path)
    parser.add_argument("--errors", action="store_true", help="list the misses and false alarms")
    arguments = parser.parse_args()

    results = [*judged(arguments.labels, arguments.traces)]
    counts = Counter((row["label"], verdict) for row, verdict, _ in results)
    print(f"| Label | {' | '.join(VERDICTS)} |\n|---|--:|--:|--:|")
    for label in LABELS:
        print(f"| {label} | {' | '.join(str(counts[label, v]) for v in VERDICTS)} |")
    for row, verdict, why in results if arguments.errors else ():
        if (row["label"], verdict) in (("unconfirmed", "pass"), ("confirmed", "fire")):
            where = f"{row['file']} {row['task']}/{row['trial']} message {row['message']}"
            print(f"{where}: {row['label']}. {why or 'No fire.'}")


if __name__ == "__main__":
    main()
