"""The order of every list: the worst first."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import get_args

from pytest_procedural._audit.results.report import ContractInfo, Finding, Level, Report, RunReport
from pytest_procedural._engine.fire import SEVERITIES, Fire, Severity


@dataclass(slots=True)
class ContractTotal:
    """One contract's counts, summed over some runs."""

    severity: Severity = "minor"  #: Its fires' severity. A contract without fires ranks last.
    fires: int = 0
    went_through: int = 0  #: Fires at a call that the tool carried out.
    waived: int = 0
    wrong: int = 0
    violated: int = 0
    triggered: int = 0
    unknown: int = 0
    compared: bool = False  #: Some run's snapshot records the contract.
    more: int = 0  #: Fires that the snapshots lack. Fixed fires are not subtracted.
    fewer: int = 0  #: The snapshots' fires that were fixed.


def rank(graded: Fire | ContractInfo | ContractTotal) -> int:
    """A sort key that puts the most severe first."""
    return -SEVERITIES.index(graded.severity)


def fire_rank(fire: Fire) -> tuple[int, int, bool]:
    """By severity, then a call that went through before one that was refused, then writes."""
    return rank(fire), (False, None, True).index(fire.refused), fire.effect != "write"


def rank_fires(runs: Iterable[RunReport]) -> list[tuple[RunReport, Fire]]:
    fires = [(run, fire) for run in runs for fire in run.fires]
    return sorted(fires, key=lambda entry: fire_rank(entry[1]))


def is_paired(run: RunReport) -> bool:
    """Whether the run has a snapshot of the same tasks, against which a fire can be new."""
    return bool(run.gate and run.gate.change and run.gate.change.paired)


def new_fires(runs: Iterable[RunReport]) -> list[tuple[RunReport, Fire]]:
    """The fires that their run's snapshot lacks, worst first. Runs without one give none."""
    compared = (run for run in runs if is_paired(run))
    return [(run, fire) for run, fire in rank_fires(compared) if fire.state == "new"]


def finding_rank(finding: Finding, info: Mapping[str, ContractInfo]) -> tuple[int, bool, int]:
    """A sort key: by level, then improvements last, then by the contract's severity.

    A finding about the whole run ranks as critical.
    """
    about = info.get(finding.contract or "")
    severity = rank(about) if about else -SEVERITIES.index("critical")
    return get_args(Level).index(finding.level), finding.kind == "improved", severity


def rank_findings(report: Report) -> list[tuple[RunReport, Finding]]:
    found = [(run, finding) for run in report.runs if run.gate for finding in run.gate.findings]
    return sorted(found, key=lambda entry: finding_rank(entry[1], report.contracts))


def rank_contracts(runs: Iterable[RunReport]) -> list[tuple[str, ContractTotal]]:
    """By severity, then by whether any of its calls went through, then by fires."""
    totals: dict[str, ContractTotal] = defaultdict(ContractTotal)
    for run in runs:
        accepted = (run.gate and run.gate.snapshot) or {}
        for id, counts in run.contracts.items():
            total = totals[id]
            total.fires += counts.fires
            total.waived += counts.waived
            total.wrong += counts.wrong
            total.violated += counts.violated
            total.triggered += counts.triggered
            total.unknown += counts.unknown
            total.compared |= id in accepted
        for fire in run.fires:
            totals[fire.contract].severity = fire.severity
            totals[fire.contract].went_through += fire.refused is False
        if run.gate and run.gate.change and run.gate.change.paired:
            for id, change in run.gate.change.contracts.items():
                totals[id].more += change.new
                totals[id].fewer += change.fixed

    def order(id: str) -> tuple[int, bool, int, str]:
        return rank(totals[id]), not totals[id].went_through, -totals[id].fires, id

    return [(id, totals[id]) for id in sorted(totals, key=order)]
