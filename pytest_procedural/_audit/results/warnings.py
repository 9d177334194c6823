"""Warnings computed from a run's results, and recomputed after a merge."""

from collections.abc import Iterator

from pytest_procedural._audit.results.figures import pack_of
from pytest_procedural._audit.results.report import RunReport
from pytest_procedural._base.text import first_few, plural


def idle_packs(run: RunReport) -> list[str]:
    """The packs of which no contract triggered. Call it after `with_figures`."""
    triggered = {pack_of(id) for id, counts in run.contracts.items() if counts.triggered}
    # What a guard blocked is not among the messages, but the pack did check it.
    triggered |= {pack_of(id) for r in run.results for draft in r.blocked for id in draft.contracts}
    return sorted({*map(pack_of, run.contracts)} - triggered)


def coverage_warnings(run: RunReport, *, of_part: bool = False) -> Iterator[str]:
    """Warns of idle packs and unknown tools. A part of a run cannot show that a pack is idle."""
    for pack in () if of_part else idle_packs(run):
        yield f"no contract of `{pack}` triggered, so that pack checked nothing in this run."
    if tools := [f"`{name}`" for name in run.unknown_tools]:
        yield (
            f"the agent called {plural(len(tools), 'tool')} that no contract knows: "
            f"{first_few(tools, 10)}. If a tool needs no rule, list it under a pack's `tools`."
        )
