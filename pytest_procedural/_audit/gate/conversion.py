"""Brings a snapshot of an older version up to the present one, so that there is one gate."""

from collections import Counter, defaultdict
from dataclasses import replace

from pytest_procedural._audit.gate.policy import FireKey
from pytest_procedural._audit.gate.snapshot import Snapshot, pair_of


def converted(old: Snapshot, version: int, today: Snapshot) -> Snapshot:
    """What a version did not record is taken from `today`'s run, as far as its counts allow."""
    if version < 3:  # Their digests of built-in contracts were made in other ways.
        old = replace(old, release=f"0.{version}.0", builtin={})
    if version < 2:
        old = replace(old, own=today.own, packs=today.packs, fires=_with_ids(old, today))
        old.planned_trials, old.left_out = today.planned_trials, today.left_out - old.traces.keys()
        old.undecided = today.undecided
        for id in old.contracts:
            _place_verdicts(old, today, id)
    return old


def _with_ids(old: Snapshot, today: Snapshot) -> Counter[FireKey]:
    """Version 1 only counts a trace's fires. They are taken to be the first that it has today."""
    current = defaultdict(list)
    for fire in reversed(today.fires):
        current[pair_of(fire)].append(fire)
    return Counter(
        same.pop() if (same := current[pair_of(fire)]) else fire for fire in old.fires.elements()
    )


def _place_verdicts(old: Snapshot, today: Snapshot, id: str) -> None:
    """Version 1 only counts the traces that passed a contract, and those where it was unknown."""
    counts = old.contracts[id]
    decided = {(fire.task, fire.trial) for fire in old.fires if fire.contract == id}
    others = [trace for trace in old.traces if trace not in decided]
    others.sort(key=lambda trace: (trace in today.decided[id]) - (trace in today.unknown[id]))
    old.unknown[id] = {*others[: counts.unknown]}
    old.decided[id] = decided.union(others[counts.unknown :][::-1][: counts.passed])
