"""The gate's findings that follow from a run's records alone, so that a merge can find them too."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from pytest_procedural._audit.results.figures import most_first, pack_of
from pytest_procedural._audit.results.regression import TOO_MUCH_MISSING
from pytest_procedural._audit.results.report import ContractInfo, Finding, Level, RunReport
from pytest_procedural._audit.results.warnings import idle_packs
from pytest_procedural._base.text import clip, first_few, plural
from pytest_procedural._engine.fire import SEVERITIES, Severity


def listing(traces: Iterable[tuple[str, int]]) -> str:
    return first_few([f"{task}/{trial}" for task, trial in traces], 5)


def ruling_findings(run: RunReport, least: Severity) -> Iterator[Finding]:
    """The rulings that a reader of the list of fires would miss."""
    yield from _overridden_fires(run, least)
    left_out: dict[str, dict[tuple[str, int], None]] = defaultdict(dict)
    for fire in (fire for trace in run.left_out for fire in trace.fires if fire.fails):
        left_out[fire.contract][fire.task, fire.trial] = None
    for id, traces in sorted(left_out.items()):
        text = (
            f"{id} fires in {listing(traces)}, which the figures leave out and the gate does not."
        )
        yield Finding(level="failure", kind="worse", text=text, contract=id)
    unknown = defaultdict(list)
    for result in run.results:
        for id in result.unaccepted:
            unknown[id].append(result)
    for id, results in sorted(unknown.items()):
        where, reason = listing((r.task, r.trial) for r in results), results[0].reasons[id]
        text = f"{id} is unknown in {where}, and nothing accepts that: {clip(reason, 300)}."
        yield Finding(level="failure", kind="missing", text=text, contract=id)


def _overridden_fires(run: RunReport, least: Severity) -> Iterator[Finding]:
    """What the team's settings did with fires, but for their being below `least`."""
    groups: dict[tuple[str, Level, str], dict[tuple[str, int], None]] = defaultdict(dict)
    for fire in run.fires:
        accepted: Level = "note" if fire.state == "waived" else "warning"
        level: Level = "failure" if fire.counted else accepted
        is_mild = level == "warning" and SEVERITIES.index(fire.severity) < SEVERITIES.index(least)
        if fire.reason and not is_mild:
            groups[fire.contract, level, fire.reason][fire.task, fire.trial] = None
    for (id, level, reason), traces in sorted(groups.items(), key=lambda group: group[0][0]):
        text = f"{id} fires in {listing(traces)}: {reason}."
        yield Finding(level=level, kind="policy", text=text, contract=id)


def coverage_findings(
    run: RunReport,
    info: Mapping[str, ContractInfo],
    *,
    max_missing: float,
    accepted_idle: Collection[str] = (),
) -> Iterator[Finding]:
    """A failure for each way in which too little of a whole run was checked.

    `accepted_idle` names the packs of which a snapshot accepts that they check nothing.
    """
    own = {pack_of(id) for id in run.contracts if not info[id].builtin}
    for pack in sorted(own.intersection(idle_packs(run)).difference(accepted_idle)):
        text = (
            f"no contract of your pack `{pack}` triggered, so it checked nothing. Was a tool "
            "renamed? If this is as it should be, run with --snapshot-update to accept it."
        )
        yield Finding(level="failure", kind="missing", text=text)
    tried = len(run.results) + len(run.left_out)
    if round(len(run.left_out) / (tried or 1), 9) > max_missing:
        reasons = first_few([*most_first(trace.reason for trace in run.left_out)], 3)
        text = (
            f"{len(run.left_out)} of {plural(tried, 'trace')} were left out ({reasons}). "
            f"{TOO_MUCH_MISSING.format(max_missing)}"
        )
        yield Finding(level="failure", kind="missing", text=text)
