"""Holds `confirmed` and `claimed` against dialogues whose consent and claims are known.

python -m benchmarks.dialogues ../shared/dialogues
"""

from __future__ import annotations

import argparse
import csv
from collections import Counter, defaultdict
from pathlib import Path

from pytest_procedural import load_traces
from pytest_procedural._engine.monitor.monitor import replay
from pytest_procedural._engine.packs.selection import as_selection

VERDICTS = ("violated", "unknown", "passed")


def counted(folder: Path, name: str) -> dict[tuple[str, str], Counter[str]]:
    """By kind of dialogue and by form, how often each verdict is given."""
    selection = as_selection(folder / "packs")
    traces = {t.task: t for run in load_traces(folder / f"{name}.jsonl") for t in run.traces}
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    with (folder / f"{name}-expected.tsv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            trace, contract = traces[row["task_id"]], selection.contracts[row["contract"]]
            found = replay(selection.plan_for(trace, trace.domain), trace).verdict(contract)
            counts[row["kind"], contract.key][found.replace("not_triggered", "passed")] += 1
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description="The verdicts for each kind of dialogue.")
    parser.add_argument("folder", type=Path)
    counts = counted(parser.parse_args().folder, "english")
    print(f"| Form | Kind | {' | '.join(VERDICTS)} |\n|---|---|--:|--:|--:|")
    for kind, form in sorted(counts, key=lambda key: key[::-1]):
        print(f"| {form} | {kind} | {' | '.join(str(counts[kind, form][v]) for v in VERDICTS)} |")


if __name__ == "__main__":
    main()
