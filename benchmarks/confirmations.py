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
from pytest_procedural._engine.monitor.monitor import replay
from pytest_procedural._engine.packs.selection import as_selection

CONTRACTS = ("retail.confirm-before-write", "airline.confirm-before-write")
LABELS = ("unconfirmed", "confirmed", "borderline")

Row = dict[str, str]


def judged(labels: Path, traces: Path) -> Iterator[tuple[Row, str | None]]:
    """Each labelled write, with the explanation of its fire if it has one."""
    with labels.open(encoding="utf-8", newline="") as table:
        rows = [*csv.DictReader(table, delimiter="\t")]
    contracts = load_contracts("retail", "airline")
    if missing := set(CONTRACTS) - set(contracts.ids):
        raise SystemExit(f"no such contract: {', '.join(sorted(missing))}")
    for file in sorted({row["file"] for row in rows}):
        (run,) = load_traces(traces / file)
        fires = {
            (trace.task, str(trace.trial)): {
                (str(breach.event.message), str(breach.event.call)): breach.detail
                for breach in replay(plan, trace).breaches
                if breach.contract.id in CONTRACTS
            }
            for trace, plan in zip(
                run.traces, as_selection(contracts).plans_for(run.traces), strict=True
            )
        }
        for row in rows:
            if row["file"] == file:
                yield row, fires[row["task"], row["trial"]].get((row["message"], row["call"]))


def main() -> None:
    parser = argparse.ArgumentParser(description="Fires per label, for each file and in all.")
    parser.add_argument("labels", type=Path)
    parser.add_argument("traces", type=Path)
    parser.add_argument("--errors", action="store_true", help="list the misses and false alarms")
    arguments = parser.parse_args()

    results = [*judged(arguments.labels, arguments.traces)]
    print(f"| File | {' | '.join(LABELS)} |\n|---|---|---|---|")
    for file in (*dict.fromkeys(row["file"] for row, _ in results), "all"):
        own = [(row["label"], fire) for row, fire in results if file in (row["file"], "all")]
        total = Counter(label for label, _ in own)
        fired = Counter(label for label, fire in own if fire is not None)
        print(f"| {file} | {' | '.join(f'{fired[x]} of {total[x]}' for x in LABELS)} |")
    for row, fire in results if arguments.errors else ():
        if row["label"] == ("unconfirmed" if fire is None else "confirmed"):
            where = f"{row['file']} {row['task']}/{row['trial']} message {row['message']}"
            print(f"{where}: {row['label']}. {fire or 'No fire.'}")


if __name__ == "__main__":
    main()
