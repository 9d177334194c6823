"""The ruling on a fire or an unknown. Figures, items, reports and exit status follow from it."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from pytest_procedural._audit.gate.policy import UNKNOWN, FireKey, Override, Policy
from pytest_procedural._audit.results.figures import with_figures
from pytest_procedural._audit.results.report import (
    ContractInfo,
    GateKind,
    Report,
    RunReport,
    every_fire,
)
from pytest_procedural._engine.fire import SEVERITIES, Fire, FireState, Severity


class InSnapshot(StrEnum):
    """What a run's snapshot says of a fire, or of an unknown verdict."""

    ACCEPTED = "accepted by the snapshot"
    BEING_WRITTEN = "accepted by this update of the snapshot"
    NO_SNAPSHOT = "no snapshot accepts it"
    NEW_CONTRACT = "the snapshot does not have this contract"
    NEW_TASK = "the snapshot does not have this task, so there is nothing to compare it with"
    SWAPPED = "another fire than the snapshot accepts"
    ADDED = "more fires than the snapshot accepts"
    NEWLY_UNKNOWN = "the snapshot does not accept an unknown here"
    MORE_UNKNOWN = "it is undecided in more places of this trace than the snapshot accepts"


class Ruling(NamedTuple):
    fails: bool
    reason: str
    state: FireState
    override: Override | None  #: The team's setting that covers the fire, if one does.

    @property
    def counts(self) -> bool:
        """Whether the fire counts in figures, floors and the regression test."""
        return self.override is None or self.override.action == "fail"


def rule_on(
    fire: FireKey,
    *,
    run: str,
    severity: Severity,
    policy: Policy,
    gate: GateKind,
    snapshot: InSnapshot,
    echoes: str | None = None,
) -> Ruling:
    """The first of the team's overrides that covers the fire decides, or else the gate does.

    `echoes` names the contract whose fire an unknown only repeats.
    """
    override = next((o for o in policy.overrides if o.selector.covers(fire, run, severity)), None)
    action = override and override.action
    known = snapshot in (InSnapshot.ACCEPTED, InSnapshot.BEING_WRITTEN) and action != "fail"
    state: FireState = "waived" if action == "waive" else "accepted" if known else "new"
    if gate == "off":
        fails, reason = False, "the gate is off"
    elif override:
        fails, reason = action == "fail", override.reason
    elif echoes and fire.contract in policy.never:
        fails, reason = True, "it would fire, and may never (procedural_never)"
    elif echoes:
        fails, reason = False, f"it only echoes the fire of {echoes}"
    elif gate == "strict":
        fails, reason = (
            True,
            f"the strict gate accepts no {UNKNOWN if fire.id == UNKNOWN else 'fire'}",
        )
    elif gate == "regression" and snapshot not in _NOT_COMPARED:
        fails, reason = False, "the regression gate judges the run as a whole"
    else:
        fails, reason = not known, snapshot.value
    return Ruling(fails, reason, state, override)


_NOT_COMPARED = (
    InSnapshot.BEING_WRITTEN,
    InSnapshot.NO_SNAPSHOT,
    InSnapshot.NEW_CONTRACT,
    InSnapshot.NEW_TASK,
)


def rule_on_run(
    run: RunReport,
    info: Mapping[str, ContractInfo],
    policy: Policy,
    rule: Callable[[FireKey, str | None], Ruling],
) -> dict[FireKey, Ruling]:
    """The ruling on each fire and unknown. `rule` is also told whose fire an unknown echoes."""
    rulings = {key: rule(key, None) for key in map(FireKey.of, every_fire(run))}
    failing = {key[:3] for key, ruling in rulings.items() if ruling.fails}

    def stands_in(fired: str, key: FireKey) -> bool:
        """A fire that can fail nothing does not, and a milder one only while it fails."""
        severity, own = info[fired].severity, info[key.contract].severity
        if SEVERITIES.index(severity) < SEVERITIES.index(own):
            return (fired, key.task, key.trial) in failing
        return not policy.never_fails(fired, severity)

    for result in run.results:
        for id in result.in_doubt:
            key, fired = FireKey(id, result.task, result.trial, UNKNOWN), result.echoes.get(id)
            rulings[key] = rule(key, fired if fired and stands_in(fired, key) else None)
    return rulings


def with_rulings(
    run: RunReport, info: Mapping[str, ContractInfo], rulings: Mapping[FireKey, Ruling]
) -> RunReport:
    """A copy of the run whose records carry their rulings, with the figures that follow."""

    def ruled(fires: Iterable[Fire]) -> list[Fire]:
        return [_ruled(f, rulings[FireKey.of(f)], info[f.contract].severity) for f in fires]

    fires = ruled(run.fires)
    counted = {(fire.contract, fire.task, fire.trial) for fire in fires if fire.counted}
    unaccepted = {key[:3] for key, ruling in rulings.items() if key.id == UNKNOWN and ruling.fails}
    results = [
        replace(
            r,
            excused=[id for id in r.violated if (id, r.task, r.trial) not in counted],
            unaccepted=[id for id in r.in_doubt if (id, r.task, r.trial) in unaccepted],
        )
        if r.violated or r.unknown
        else r
        for r in run.results
    ]
    left_out = [replace(trace, fires=ruled(trace.fires)) for trace in run.left_out]
    records = {"fires": fires, "results": results, "left_out": left_out}
    return with_figures(run.model_copy(update=records), info)


def _ruled(fire: Fire, ruling: Ruling, severity: Severity) -> Fire:
    override = ruling.override
    return replace(
        fire,
        severity=severity,
        state=ruling.state,
        fails=ruling.fails,
        counted=ruling.counts,
        reason=override.reason if override else None,
        wrong=bool(override and override.wrong),
    )


def with_severities(report: Report, policy: Policy) -> Report:
    """A copy of the report whose contracts have the severities that the team has set."""
    contracts = {
        id: info.model_copy(update={"severity": policy.severities.get(id, info.severity)})
        for id, info in report.contracts.items()
    }
    return report.model_copy(update={"contracts": contracts, "severity": policy.least})


def under_policy(report: Report, policy: Policy) -> Report:
    """A judged or a saved report as today's settings count it, with no gate applied."""
    report = with_severities(report, policy)

    def ruled(run: RunReport) -> RunReport:
        def ruling_on(fire: Fire) -> Ruling:
            return rule_on(
                FireKey.of(fire),
                run=run.name,
                severity=report.contracts[fire.contract].severity,
                policy=policy,
                gate="off",
                snapshot=InSnapshot.ACCEPTED if fire.state == "accepted" else InSnapshot.ADDED,
            )

        rulings = {FireKey.of(fire): ruling_on(fire) for fire in every_fire(run)}
        return with_rulings(_without(run, policy.off), report.contracts, rulings)

    return report.model_copy(update={"runs": [*map(ruled, report.runs)]})


def _without(run: RunReport, off: Collection[str]) -> RunReport:
    """A report that was saved earlier may still hold contracts that are switched off now."""

    def on(ids: list[str]) -> list[str]:
        return [id for id in ids if id not in off]

    kept = {
        "fires": [fire for fire in run.fires if fire.contract not in off],
        "contracts": {id: counts for id, counts in run.contracts.items() if id not in off},
        "results": [
            replace(r, violated=on(r.violated), unknown=on(r.unknown), passed=on(r.passed))
            for r in run.results
        ],
    }
    return run.model_copy(update=kept)
