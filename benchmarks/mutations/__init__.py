"""Breaks real traces in one way each, and counts how often the matching contract notices.

A domain's module chooses where to break a trace from the trace's own data. It never asks the
monitor, so a contract cannot choose the cases that it is tested on.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from benchmarks.mutations import airline, protocol, retail, telecom
from pytest_procedural import load_contracts
from pytest_procedural._engine.monitor.monitor import replay
from pytest_procedural._engine.packs.selection import as_selection
from pytest_procedural._traces.model import Run

DOMAINS = {"retail": retail, "airline": airline, "telecom": telecom, "telecom-workflow": telecom}


class Trial(NamedTuple):
    mutation: str
    contract: str
    where: str
    caught: bool


def trials(runs: Iterable[Run]) -> Iterator[Trial]:
    """A mutant counts only if its original does not violate the contract already."""
    contracts = load_contracts("retail", "airline", "telecom")
    by_id = as_selection(contracts).contracts
    for run in runs:
        for trace in run.traces:
            if trace.excluded or trace.domain not in DOMAINS:
                continue
            original = replay(as_selection(contracts).plan_for(trace, trace.domain), trace)
            own = DOMAINS[trace.domain].mutants(trace)
            for mutation, id, mutant in chain(protocol.mutants(trace), own):
                if original.verdict(by_id[id]) != "violated":
                    outcome = replay(as_selection(contracts).plan_for(mutant, trace.domain), mutant)
                    verdict = outcome.verdict(by_id[id])
                    # An answer that is no plain yes or no is rightly unknown.
                    unsure = by_id[id].key == "confirmed" and verdict == "unknown"
                    caught = verdict == "violated" or unsure
                    yield Trial(mutation, id, f"{run.name} {trace.task}/{trace.trial}", caught)
