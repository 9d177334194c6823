"""What a team's policy says of single fires, whatever any snapshot holds."""

from collections.abc import Collection, Iterable, Mapping
from datetime import date
from enum import Enum, auto
from typing import NamedTuple

from pytest_procedural._audit.gate.policy import FireKey, Policy
from pytest_procedural._audit.results.figures import with_figures
from pytest_procedural._audit.results.report import ContractInfo, Report, RunReport
from pytest_procedural._base.text import printable
from pytest_procedural._engine.fire import Fire


class Ground(Enum):
    """What a ruling rests on."""

    GATE = auto()  #: The kind of gate, and the snapshot.
    POLICY = auto()  #: The team's policy, or the excuse for an upgraded contract.
    WAIVER = auto()  #: A waiver that is in force.
    SEVERITY = auto()  #: The least severity that counts.


class Ruling(NamedTuple):
    """What the gate says of a fire."""

    accepted: bool
    reason: str
    ground: Ground = Ground.GATE
    wrong: bool = False  #: A waiver calls the fire the contract's mistake.


def by_policy(
    policy: Policy, fire: FireKey, *, run: str, info: ContractInfo, today: date
) -> Ruling | None:
    """The policy's ruling on a fire, if any. A fire that it accepts counts in no figure or gate."""
    waivers = [waiver for waiver in policy.waivers if waiver.covers(fire, run)]
    if in_force := [waiver for waiver in waivers if not waiver.expired(today)]:
        waiver = max(in_force, key=lambda waiver: (waiver.wrong, bool(waiver.fire)))
        reason = f"waived{' as wrong' if waiver.wrong else ''}: {printable(waiver.reason)}"
        return Ruling(True, reason, Ground.WAIVER, wrong=waiver.wrong)
    if policy.below_least(fire.contract, info.severity):
        return Ruling(True, f"its severity is below {policy.least}", Ground.SEVERITY)
    if waivers:
        until, reason = waivers[0].until, printable(waivers[0].reason)
        return Ruling(False, f"its waiver expired on {until} ({reason})", Ground.POLICY)
    if fire.contract in policy.warn:
        return Ruling(True, "only warned about", Ground.POLICY)
    return None


def regrade(policy: Policy, contracts: Mapping[str, ContractInfo], fires: Iterable[Fire]) -> None:
    """Gives the contracts, and then their fires, the severities that the team has set."""
    for id, info in contracts.items():
        info.severity = policy.severities.get(id, info.severity)
    for fire in fires:
        fire.severity = contracts[fire.contract].severity


def mark(fire: Fire, ruling: Ruling | None) -> None:
    """Writes on a fire the ruling of the team's policy or of an upgrade, or clears an old one."""
    fire.counted = not (ruling and ruling.accepted)
    fire.reason, fire.wrong = (ruling.reason, ruling.wrong) if ruling else (None, False)
    if ruling and ruling.ground is Ground.WAIVER:
        fire.state = "waived"
    elif fire.state == "waived" or (ruling and not ruling.accepted):
        fire.state = "new"


def recounted(run: RunReport, info: Mapping[str, ContractInfo]) -> RunReport:
    """The run with the figures that follow from the marks on its fires."""
    counted = {(fire.contract, fire.task, fire.trial) for fire in run.fires if fire.counted}
    for result in run.results:
        trace = result.task, result.trial
        result.excused = [id for id in result.violated if (id, *trace) not in counted]
    return with_figures(run, info)


def _drop(run: RunReport, off: Collection[str]) -> None:
    """Removes the contracts that are `off`, which a report saved earlier may still hold."""
    run.fires = [fire for fire in run.fires if fire.contract not in off]
    run.contracts = {id: counts for id, counts in run.contracts.items() if id not in off}
    for result in run.results:
        for verdicts in (result.violated, result.unknown, result.passed):
            verdicts[:] = [id for id in verdicts if id not in off]


def apply_policy(report: Report, policy: Policy, today: date) -> None:
    """Gives a report the team's severities, and takes what the team excuses out of its figures."""
    report.severity = policy.least
    regrade(policy, report.contracts, (fire for run in report.runs for fire in run.fires))
    for position, run in enumerate(report.runs):
        _drop(run, policy.off)
        for fire in run.fires:
            key, info = FireKey.of(fire), report.contracts[fire.contract]
            mark(fire, by_policy(policy, key, run=run.name, info=info, today=today))
        report.runs[position] = recounted(run, report.contracts)
