"""The ruling on a fire. Figures, items, reports and the exit status all follow from it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from pytest_procedural._audit.gate.policy import FireKey, Override, Policy
from pytest_procedural._audit.results.figures import with_figures
from pytest_procedural._audit.results.report import ContractInfo, GateKind, Report, RunReport
from pytest_procedural._engine.fire import Fire, FireState, Severity


class InSnapshot(StrEnum):
    """What a run's snapshot says of a fire."""

    ACCEPTED = "accepted by the snapshot"
    BEING_WRITTEN = "accepted by this update of the snapshot"
    NO_SNAPSHOT = "no snapshot accepts it"
    NEW_CONTRACT = "the snapshot does not have this contract"
    SWAPPED = "another fire than the snapshot accepts"
    ADDED = "more fires than the snapshot accepts"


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
) -> Ruling:
    """The first of the team's overrides that covers the fire decides, or else the gate does."""
    override = next((o for o in policy.overrides if o.selector.covers(fire, run, severity)), None)
    action = override and override.action
    known = snapshot in (InSnapshot.ACCEPTED, InSnapshot.BEING_WRITTEN) and action != "fail"
    state: FireState = "waived" if action == "waive" else "accepted" if known else "new"
    if gate == "off":
        fails, reason = False, "the gate is off"
    elif override:
        fails, reason = action == "fail", override.reason
    elif gate == "strict":
        fails, reason = True, "the strict gate accepts no fire"
    elif gate == "regression" and snapshot not in _NOT_COMPARED:
        fails, reason = False, "the regression gate judges the run as a whole"
    else:
        fails, reason = not known, snapshot.value
    return Ruling(fails, reason, state, override)


_NOT_COMPARED = (InSnapshot.BEING_WRITTEN, InSnapshot.NO_SNAPSHOT, InSnapshot.NEW_CONTRACT)


def with_rulings(
    run: RunReport, info: Mapping[str, ContractInfo], ruling_on: Callable[[Fire], Ruling]
) -> RunReport:
    """A copy of the run whose fires carry their rulings, with the figures that follow."""
    fires = [_ruled(fire, ruling_on(fire), info[fire.contract].severity) for fire in run.fires]
    counted = {(fire.contract, fire.task, fire.trial) for fire in fires if fire.counted}
    results = [
        replace(r, excused=[id for id in r.violated if (id, r.task, r.trial) not in counted])
        if r.violated
        else r
        for r in run.results
    ]
    return with_figures(run.model_copy(update={"fires": fires, "results": results}), info)


def _ruled(fire: Fire, ruling: Ruling, severity: Severity) -> Fire:
    override = ruling.override
    return replace(
        fire,
        severity=severity,
        state=ruling.state,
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

        return with_rulings(_without(run, policy.off), report.contracts, ruling_on)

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
