"""What the gate and the audit have to say, as the lines of the page's notices."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pytest_procedural._audit.results.ranking import finding_rank
from pytest_procedural._audit.results.report import ContractInfo, Finding, Level, RunReport
from pytest_procedural._reports.html.links import link

#: What a reader wants to see of each kind of finding. For other kinds that is all the fires.
_LIKELY_LISTS = {
    "worse": ("new", "fires"),
    "improved": ("gone",),
    "edited": ("gone", "new", "fires"),
    "missing": ("unknown", "gone"),
    "changed": ("unknown", "triggered"),
}


class _List(NamedTuple):
    size: int
    words: str
    view: str
    filters: dict[str, str]


@dataclass(slots=True)
class Notice:
    text: str
    runs: Sequence[RunReport] = ()  #: The runs of which it is said.
    href: str | None = None  #: The list of what it speaks of.
    label: str | None = None  #: The words of that link.


def notices(
    info: Mapping[str, ContractInfo],
    runs: Iterable[RunReport],
    level: Level,
    general: Iterable[str] = (),
) -> list[Notice]:
    """A warning that several runs share takes one line. `general` ones are about no single run."""
    found: list[tuple[RunReport, Finding]] = []
    warned: dict[str, list[RunReport]] = defaultdict(list)
    for run in runs:
        findings = run.gate.findings if run.gate else []
        found += [(run, finding) for finding in findings if finding.level == level]
        for text in run.warnings if level == "warning" else ():
            warned[text].append(run)
    found.sort(key=lambda entry: finding_rank(entry[1], info))
    shared = [Notice(text, sharing) for text, sharing in warned.items()]
    # The few doubts about the input go before the gate's many findings, which they may explain.
    return [*map(Notice, general), *shared, *(_notice(*entry) for entry in found)]


def _notice(run: RunReport, finding: Finding) -> Notice:
    """A finding about a contract links to the first of its likely lists that is not empty."""
    id = finding.contract
    if id is None or id not in run.contracts:
        return Notice(finding.text, [run])
    counts = run.contracts[id]
    change = run.gate.change.contracts.get(id) if run.gate and run.gate.change else None
    new, gone = (change.new, change.fixed + change.lost) if change else (0, 0)
    lists = {
        "new": _List(new, "the new fires", "fires", {"state": "new"}),
        "gone": _List(gone, "the fires that are gone", "gone", {}),
        "waived": _List(counts.waived, "the waived fires", "fires", {"state": "waived"}),
        "fires": _List(counts.fires, "the fires", "fires", {}),
        "unknown": _List(counts.unknown, "where it is unknown", "traces", {"verdict": "unknown"}),
        "triggered": _List(counts.triggered, "its traces", "traces", {"verdict": "triggered"}),
    }
    of_a_waiver = finding.kind == "policy" and finding.level == "note"
    if finding.tasks:  # They have lost a verdict, so no list of the contract's own holds them.
        href = link("traces", run, task=finding.tasks)
        return Notice(finding.text, [run], href, label="See these tasks")
    for name in ("waived",) if of_a_waiver else _LIKELY_LISTS.get(finding.kind, ("fires",)):
        if (found := lists[name]).size:
            href = link(found.view, run, contract=id, **found.filters)
            return Notice(finding.text, [run], href, label=f"See {found.words}")
    return Notice(finding.text, [run])
