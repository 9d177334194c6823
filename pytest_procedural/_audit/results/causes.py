"""Groups fires and unknowns by their cause, so that a report can open with the few that matter."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pytest_procedural._audit.results.figures import most_first
from pytest_procedural._audit.results.ranking import fire_rank, is_paired
from pytest_procedural._audit.results.report import RunReport, TraceResult
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.fire import Fire

_MOST_CAUSES = 8
_ENOUGH = 0.9  #: Once this share of the fires is explained, no further cause is named.
_PLACE = LazyRegex(r"^message \d+: ")
# Names stand in backticks. A string, a list, a record or a number is one trace's own.
_NAME_OR_VALUE = LazyRegex(r'(`[^`]*`)|"(?:[^"\\]|\\.)*"?|\[.*\]|\{.*\}|[\[{].*|\b\d[\d.]*\b')


def cause_of(fire: Fire) -> str:
    """The look-up that the agent skipped, whichever contract needed it, or else the contract."""
    return f"skipped look-up with {fire.lookup}" if fire.lookup else fire.contract


@dataclass
class Cause:
    name: str
    fires: list[tuple[RunReport, Fire]]  #: New ones first, and then the worst.
    share: float  #: Of all the fires that count.
    new: int | None  #: None if none of its runs has a snapshot of the same tasks.
    before: int | None  #: The contract's fires in the runs' snapshots, which record no look-ups.
    traces_before: int | None  #: The traces of those snapshots, unless the runs have as many.
    rise: float  #: Its fires beyond what the snapshots' rate would give.

    @property
    def example(self) -> tuple[RunReport, Fire]:
        return self.fires[0]

    @property
    def traces(self) -> int:
        return len({(run.name, fire.task, fire.trial) for run, fire in self.fires})

    @property
    def tools(self) -> dict[str, int]:
        return most_first(fire.tool for _, fire in self.fires if fire.tool)


def causes(runs: Sequence[RunReport]) -> list[Cause]:
    """Of the fires that count. Those with new fires lead, by their rise, and then the largest."""
    groups: dict[str, list[tuple[RunReport, Fire]]] = defaultdict(list)
    for run in runs:
        for fire in run.fires:
            if fire.counted:
                groups[cause_of(fire)].append((run, fire))
    total = sum(map(len, groups.values()))
    gates = [run.gate for run in runs if run.gate]
    snapshots = [gate.snapshot for gate in gates if gate.snapshot]
    was = sum(gate.change.traces_before for gate in gates if gate.change)
    now = sum(gate.change.traces_after for gate in gates if gate.change)
    found = []
    for name, fires in sorted(groups.items()):
        fires.sort(key=lambda entry: (not _is_new(*entry), fire_rank(entry[1])))
        is_compared = any(is_paired(run) for run, _ in fires)
        accepted = [snapshot[name].fires for snapshot in snapshots if name in snapshot]
        new = sum(_is_new(*entry) for entry in fires) if is_compared else None
        before = sum(accepted) if accepted else None
        rise = len(fires) - (before or 0) * now / (was or 1)
        size = None if was == now else was
        found.append(Cause(name, fires, len(fires) / total, new, before, size, rise))
    return sorted(
        found,
        key=lambda c: (
            not c.new,
            -max(c.rise, 0) * (c.new != 0),
            -len(c.fires),
            fire_rank(c.example[1]),
        ),
    )


def _is_new(run: RunReport, fire: Fire) -> bool:
    return fire.state == "new" and is_paired(run)


def main_causes(found: Iterable[Cause]) -> list[Cause]:
    """The first few, which are all that have new fires, or else those that explain most fires."""
    main: list[Cause] = []
    for cause in found:
        if len(main) == _MOST_CAUSES or (sum(c.share for c in main) >= _ENOUGH and not cause.new):
            break
        main.append(cause)
    return main


class UnknownVerdict(NamedTuple):
    run: RunReport
    result: TraceResult
    contract: str

    @property
    def reason(self) -> str:
        return _PLACE.sub("", self.result.reasons.get(self.contract, ""))


@dataclass
class UnknownGroup:
    reason: str  #: Without the values and the places that differ from trace to trace.
    remedy: str
    verdicts: list[UnknownVerdict]

    @property
    def unaccepted(self) -> int:
        return sum(one.contract in one.result.unaccepted for one in self.verdicts)


def unknown_groups(runs: Iterable[RunReport]) -> list[UnknownGroup]:
    """Those that fail the gate most lead. An unknown that only echoes a fire is in no group."""
    groups: dict[tuple[str, str], list[UnknownVerdict]] = defaultdict(list)
    for run in runs:
        for result in run.results:
            for id in result.in_doubt:
                if id not in result.echoes or id in result.unaccepted:
                    verdict = UnknownVerdict(run, result, id)
                    shape = _NAME_OR_VALUE.sub(lambda match: match[1] or "<value>", verdict.reason)
                    groups[shape, result.remedies.get(id, "")].append(verdict)
    found = []
    for (shape, remedy), verdicts in sorted(groups.items()):
        reason, *others = {verdict.reason for verdict in verdicts}
        found.append(UnknownGroup(shape if others else reason, remedy, verdicts))
    return sorted(found, key=lambda group: (-group.unaccepted, -len(group.verdicts)))
