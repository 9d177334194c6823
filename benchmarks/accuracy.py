"""Holds the built-in packs to what tau2-bench itself said of the same conversations.

A write that tau2's tool refused should have a fire, and one that went through in a trace with full
reward should seldom have one.

python -m benchmarks.accuracy TRACES
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.mutations.editing import Step, steps
from pytest_procedural import check, load_contracts, load_traces
from pytest_procedural._base.text import clip, printable
from pytest_procedural._engine.fire import Fire
from pytest_procedural._engine.packs.selection import as_selection
from pytest_procedural._traces.model import Run

TROUBLESHOOTING = "telecom.fix-"
TAKING_TURNS = {"protocol.no-text-with-tool-call", "protocol.one-tool-call-per-message"}


@dataclass
class Write:
    where: str
    step: Step
    fires: list[Fire]


@dataclass
class Accuracy:
    refused: list[Write] = field(default_factory=list)
    rewarded: list[Write] = field(default_factory=list)  #: Successful, in a reward-1 trace.
    #: By whether a telecom trace succeeded, whether each has a troubleshooting fire.
    telecom: dict[bool, list[bool]] = field(default_factory=lambda: {True: [], False: []})
    #: By whether a trace succeeded, whether each has a fire other than those on taking turns.
    traces: dict[bool, list[bool]] = field(default_factory=lambda: {True: [], False: []})


def counts(contract: str) -> bool:
    """General rules and confirmation fire on many calls for reasons that no tool checks."""
    return not contract.startswith("protocol.") and not contract.endswith(".confirm-before-write")


def measure(runs: Iterable[Run]) -> Accuracy:
    contracts = load_contracts("retail", "airline", "telecom")
    writes = {
        pack.name: {name for name, tool in pack.spec.tools.items() if tool.effect == "write"}
        for pack in as_selection(contracts).packs
        if pack.name in ("retail", "airline")
    }
    accuracy = Accuracy()
    for run in runs:
        (report,) = check(run, contracts).runs
        domain = report.domain or ""
        results = {(result.task, result.trial): result for result in report.results}
        fires = defaultdict(list)
        for fire in report.fires:
            if counts(fire.contract):
                fires[fire.task, fire.trial, fire.message, fire.call].append(fire)
        for trace in run.traces:
            if (result := results.get((trace.task, trace.trial))) is None:
                continue
            if result.success is not None:
                accuracy.traces[result.success].append(bool({*result.violated} - TAKING_TURNS))
            if domain.startswith("telecom") and result.success is not None:
                fired = any(id.startswith(TROUBLESHOOTING) for id in result.violated)
                accuracy.telecom[result.success].append(fired)
            for step in steps(trace):
                if step.call.tool not in writes.get(domain, ()) or step.result is None:
                    continue
                write = Write(
                    f"{run.name} {trace.task}/{trace.trial} message {step.message.index}",
                    step,
                    fires[trace.task, trace.trial, step.message.index, step.position],
                )
                if step.result.failed:
                    accuracy.refused.append(write)
                elif result.success:
                    accuracy.rewarded.append(write)
    return accuracy


def share(flags: Sequence[object]) -> str:
    count = sum(map(bool, flags))
    return f"{count} of {len(flags)} ({count / len(flags):.1%})" if flags else "none to judge"


def lines(accuracy: Accuracy) -> Iterator[str]:
    for success, flags in accuracy.traces.items():
        yield f"Reward-{success:d} traces with a fire: {share(flags)}"
    yield f"Refused writes with a fire: {share([w.fires for w in accuracy.refused])}"
    for write in accuracy.refused:
        if not write.fires and write.step.result:
            yield f"  missed: {write.where}: {clip(write.step.result.text, 100)}"
    yield f"Successful reward-1 writes with a fire: {share([w.fires for w in accuracy.rewarded])}"
    for write in accuracy.rewarded:
        for fire in write.fires:
            yield f"  {fire.contract}: {write.where}: {fire.explanation}"
    for success, flags in accuracy.telecom.items():
        yield f"Reward-{success:d} telecom traces with a troubleshooting fire: {share(flags)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("traces", type=Path, help="a tau2-bench results file, or a folder of them")
    for line in lines(measure(load_traces(parser.parse_args().traces))):
        print(printable(line))


if __name__ == "__main__":
    main()
