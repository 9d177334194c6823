"""Warnings computed from a run's results, and recomputed after a merge."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from pytest_procedural._audit.results.figures import pack_of
from pytest_procedural._audit.results.report import Finding, Level, RunReport
from pytest_procedural._base.text import first_few, plural
from pytest_procedural._engine.fire import SEVERITIES, Fire, Severity


def listing(traces: Iterable[tuple[str, int]]) -> str:
    return first_few([f"{task}/{trial}" for task, trial in traces], 5)


def coverage_warnings(run: RunReport, *, of_part: bool = False) -> Iterator[str]:
    """Warns of packs that checked nothing and of unknown tools. Call it after `with_figures`.

    A part of a run cannot show that a pack checked nothing.
    """
    triggered = {pack_of(id) for id, counts in run.contracts.items() if counts.triggered}
    # What a guard blocked is not among the messages, but the pack did check it.
    triggered |= {pack_of(id) for r in run.results for draft in r.blocked for id in draft.contracts}
    for pack in () if of_part else sorted({*map(pack_of, run.contracts)} - triggered):
        yield f"no contract of `{pack}` triggered, so that pack checked nothing in this run."
    if tools := [f"`{name}`" for name in run.unknown_tools]:
        yield (
            f"the agent called {plural(len(tools), 'tool')} that no contract knows: "
            f"{first_few(tools, 10)}. If a tool needs no rule, list it under a pack's `tools`."
        )


def policy_findings(fires: Iterable[Fire], least: Severity) -> Iterator[Finding]:
    """What the team's policy has marked on these fires, but for their being below `least`."""
    groups: dict[tuple[str, Level, str], dict[tuple[str, int], None]] = defaultdict(dict)
    for fire in fires:
        accepted: Level = "note" if fire.state == "waived" else "warning"
        level: Level = "failure" if fire.counted else accepted
        is_mild = level == "warning" and SEVERITIES.index(fire.severity) < SEVERITIES.index(least)
        if fire.reason and not is_mild:
            groups[fire.contract, level, fire.reason][fire.task, fire.trial] = None
    for (id, level, reason), traces in sorted(groups.items(), key=lambda group: group[0][0]):
        text = f"{id} fires in {listing(traces)}: {reason}."
        yield Finding(level=level, kind="policy", text=text, contract=id)
