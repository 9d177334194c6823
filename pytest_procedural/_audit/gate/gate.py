"""Applies a gate to one run: a ruling on each fire and unknown, and what else fails the run."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

from pytest_procedural._audit.gate import snapshot_text
from pytest_procedural._audit.gate.before_and_after import before_and_after
from pytest_procedural._audit.gate.contract_changes import ContractChanges, add_digests
from pytest_procedural._audit.gate.floors import unmet_floors
from pytest_procedural._audit.gate.policy import UNKNOWN, FireKey, Policy, names_run
from pytest_procedural._audit.gate.regression_gate import regression_findings
from pytest_procedural._audit.gate.reordering import realigned
from pytest_procedural._audit.gate.ruling import (
    InSnapshot,
    Ruling,
    rule_on,
    rule_on_run,
    with_rulings,
)
from pytest_procedural._audit.gate.snapshot import Snapshot, TraceId, pair_of, take
from pytest_procedural._audit.gate.snapshot_gate import UPDATE, fires_gone, recorded_changes
from pytest_procedural._audit.gate.snapshot_store import SnapshotStore, may_hold, stems_in
from pytest_procedural._audit.results.findings import coverage_findings, listing, ruling_findings
from pytest_procedural._audit.results.ranking import finding_rank
from pytest_procedural._audit.results.regression import MAX_MISSING, TOO_SMALL, are_paired
from pytest_procedural._audit.results.report import (
    Change,
    ContractInfo,
    Finding,
    GateKind,
    GateResult,
    Level,
    RunReport,
)
from pytest_procedural._base.errors import InputError
from pytest_procedural._base.text import first_few, printable
from pytest_procedural._engine.packs.selection import Selection


@dataclass
class Assessment:
    """What the gate decided about one run, in the form that pytest's items need."""

    rulings: dict[FireKey, Ruling] = field(default_factory=dict)
    #: What fails the run's own items. An item that is not needed has no entry.
    failures: dict[Literal["snapshot", "floors", "coverage"], list[str]] = field(
        default_factory=dict
    )
    #: The run fails as a whole, even if the item that says so is deselected.
    fails_deselected: bool = False
    tasks_failing_deselected: set[str] = field(default_factory=set)
    path: Path = Path()  #: The snapshot's file, which may be a baseline's.
    text: str = ""  #: The snapshot that an update would write.
    writes: bool = False  #: This session is to write the snapshot.
    must_not_write: bool = False  #: The file is damaged, or the run was not read whole.
    shows_diff: bool = False  #: The snapshot should have the same text, so a diff is of use.
    lacks_snapshot: bool = False

    @property
    def failing_tasks(self) -> set[str]:
        return {fire.task for fire, ruling in self.rulings.items() if ruling.fails}

    def passes(self, tasks: Collection[str], *, with_run_items: bool = True) -> bool:
        """Whether the items of these tasks pass, and those about the whole run."""
        run_fails = with_run_items and any(self.failures.values())
        return not run_fails and self.failing_tasks.isdisjoint(tasks)


@dataclass(frozen=True)
class Gate:
    kind: GateKind
    policy: Policy
    folder: Path
    selection: Selection
    level: float = 0.05  #: The regression test's significance level.
    max_missing: float = MAX_MISSING
    update: Literal["all", "new"] | None = None

    @property
    def compares(self) -> bool:
        return self.kind in ("snapshot", "regression")

    def needs_whole(self, run: str, *, has_baseline: bool) -> bool:
        """Whether a ruling on this run may depend on more than one fire at a time."""
        has_floor = any(names_run(floor.run, run) for floor in self.policy.floors)
        has_snapshot = has_baseline or may_hold(self._snapshot_stems, run)
        return has_floor or bool(self.update) or has_snapshot

    @cached_property
    def _snapshot_stems(self) -> set[str]:
        return stems_in(self.folder)

    def assess(
        self,
        run: RunReport,
        info: Mapping[str, ContractInfo],
        store: SnapshotStore,
        *,
        whole: bool,
        divided: bool = False,
    ) -> tuple[RunReport, Assessment]:
        """The run with each fire's ruling, the gate's result and the figures that the gate used.

        A run that is not `whole`, since a file of it was unreadable, gets no snapshot written.
        Of one that is `divided` among shards, only a merge can say whether enough was checked.
        """
        return _Assessor(self, run, info, store, whole=whole).assess(divided=divided)


class _Assessor:
    """Applies a gate to one run."""

    def __init__(
        self,
        gate: Gate,
        run: RunReport,
        info: Mapping[str, ContractInfo],
        store: SnapshotStore,
        *,
        whole: bool,
    ) -> None:
        self._gate, self._run, self._info, self._policy = gate, run, info, gate.policy
        self._floors = [floor for floor in gate.policy.floors if names_run(floor.run, run.name)]
        self._path = store.paths[run.name]
        self._writes = gate.update == "all" or (gate.update == "new" and not self._path.exists())
        self._baseline = None
        if run.name in store.baselines and not self._writes:
            self._baseline, self._path = store.baselines[run.name]
        self._new = take(run, info)
        self._new.origin = store.origins[run.name]
        self._problem: str | None = None  #: Why the snapshot can be neither used nor written.
        if self._writes or self._path.exists():
            add_digests(self._new, run, gate.selection)
        old = self._load()
        if self._writes and not whole:
            self._problem = "the snapshot was left as it is: some of the run could not be read."
        self._writes = self._writes and not self._problem
        self._old = None if self._writes or gate.kind == "strict" else old
        # Even the strict gate heeds this, since a pack of prohibitions is idle in every good run.
        self._accepted_idle = (self._new if self._writes else old or Snapshot()).idle_packs
        self._changes = self._old and ContractChanges.between(self._old, self._new, run)
        self._fires_before = Counter(map(pair_of, old.fires.elements() if old else ()))
        self._fires_now = Counter(map(pair_of, self._new.fires.elements()))
        self._never_failing = {
            id for id in run.contracts if gate.policy.never_fails(id, info[id].severity)
        }

    def _load(self) -> Snapshot | None:
        gate = self._gate
        if not self._path.exists():
            return None
        try:
            old = snapshot_text.load(self._path, today=self._new)
        except InputError as error:
            self._problem = str(error) if gate.compares or self._writes else None
            return None
        # The regression test pairs traces by their tasks, which must not depend on their verdicts.
        if gate.kind == "regression":
            return old
        return realigned(old, self._new, {r.task for r in self._run.results if r.by_position})

    def assess(self, *, divided: bool) -> tuple[RunReport, Assessment]:
        gate = self._gate
        old = self._old if gate.compares else None
        rulings = rule_on_run(self._run, self._info, self._policy, self._rule)
        run = with_rulings(self._run, self._info, rulings)
        assessment = Assessment(
            rulings=rulings,
            path=self._path,
            writes=self._writes,
            must_not_write=bool(self._problem),
            shows_diff=gate.kind == "snapshot" and not self._baseline,
            lacks_snapshot=gate.compares and not (old or self._writes or self._problem),
        )
        if old or self._writes:
            assessment.text = snapshot_text.render(self._new, brief=gate.kind == "regression")
        failing_tasks = assessment.failing_tasks
        of_snapshot = [*map(self._with_note, self._snapshot_findings(old, rulings))] if old else []
        if self._problem:
            of_snapshot.append(Finding(level="failure", kind="snapshot", text=self._problem))
        of_floors = [*self._floor_findings(run)]
        of_coverage = [] if divided or gate.kind == "off" else self._coverage_findings(run)
        failures = (f for f in (*of_snapshot, *of_floors, *of_coverage) if f.level == "failure")
        assessment.fails_deselected = any(finding.kind != "improved" for finding in failures)
        # Under the other gates, selecting items is the way to look at only some fires.
        assessment.tasks_failing_deselected = failing_tasks if gate.kind == "regression" else set()
        if failing_tasks and gate.kind == "snapshot":
            of_snapshot = [*map(_beside_a_failing_item, of_snapshot)]
        if old or self._writes or self._problem:
            assessment.failures["snapshot"] = [f.text for f in of_snapshot if f.level == "failure"]
        if self._floors:
            assessment.failures["floors"] = [f.text for f in of_floors if f.level == "failure"]
        if of_coverage:
            assessment.failures["coverage"] = [finding.text for finding in of_coverage]
        run.gate = GateResult(
            gate=gate.kind,
            passed=assessment.passes(failing_tasks),
            findings=sorted(
                [*self._fire_findings(run, rulings), *of_snapshot, *of_floors, *of_coverage],
                key=partial(finding_rank, info=self._info),
            ),
            snapshot=self._old.contracts if self._old else None,
            change=self._change(run),
            tested=self._compared(old) if old and gate.kind == "regression" else [],
            too_small=any(finding.text.startswith(TOO_SMALL) for finding in of_snapshot),
        )
        return run, assessment

    def _rule(self, fire: FireKey, echoes: str | None = None) -> Ruling:
        ruling = rule_on(
            fire,
            run=self._run.name,
            severity=self._info[fire.contract].severity,
            policy=self._policy,
            gate=self._gate.kind,
            snapshot=self._in_snapshot(fire),
            echoes=echoes,
        )
        if ruling.fails and not ruling.override and self._changes:
            note = self._changes.note(fire.contract)
            return ruling._replace(reason=f"{ruling.reason}.{note}".removesuffix("."))
        return ruling

    def _in_snapshot(self, fire: FireKey) -> InSnapshot:
        if self._writes:
            return InSnapshot.BEING_WRITTEN
        if self._old is None:
            return InSnapshot.NO_SNAPSHOT
        if fire.contract not in self._old.contracts:
            return InSnapshot.NEW_CONTRACT
        if fire.task in self._untested_tasks:
            return InSnapshot.NEW_TASK
        if fire.id == UNKNOWN:
            before, now = (side.times_undecided(pair_of(fire)) for side in (self._old, self._new))
            if not before:
                return InSnapshot.NEWLY_UNKNOWN
            return InSnapshot.MORE_UNKNOWN if now > before else InSnapshot.ACCEPTED
        if fire in self._old.fires:
            return InSnapshot.ACCEPTED
        more = self._fires_now[pair_of(fire)] > self._fires_before[pair_of(fire)]
        return InSnapshot.ADDED if more else InSnapshot.SWAPPED

    @cached_property
    def _untested_tasks(self) -> set[str]:
        """The tasks that the paired regression test leaves out, as only this run has them."""
        if self._old is None or self._gate.kind != "regression":
            return set()
        old, new = ({task for task, _ in side.traces} for side in (self._old, self._new))
        return (
            new - old - {task for task, _ in self._old.left_out} if are_paired(old, new) else set()
        )

    def _counts(self, fire: FireKey) -> bool:
        """Whether a fire of either side counts today."""
        return fire.contract in self._run.contracts and self._rule(fire).counts

    def _compared(self, old: Snapshot) -> list[str]:
        return sorted((old.contracts.keys() & self._new.contracts.keys()) - self._never_failing)

    def _change(self, run: RunReport) -> Change | None:
        if not self._changes:
            return None
        return before_and_after(
            self._changes, run, self._info, counts=self._counts, baseline=self._baseline
        )

    def _with_note(self, finding: Finding) -> Finding:
        assert self._changes
        if finding.level != "failure" or finding.kind == "edited":
            return finding
        if not (note := self._changes.note(finding.contract)):
            return finding
        return finding.model_copy(update={"text": finding.text.removesuffix(f" {UPDATE}") + note})

    def _fire_findings(
        self, run: RunReport, rulings: Mapping[FireKey, Ruling]
    ) -> Iterator[Finding]:
        if self._gate.kind != "off":
            yield from ruling_findings(run, self._policy.least)
        groups: dict[tuple[str, str], dict[TraceId, None]] = defaultdict(dict)
        for fire, ruling in rulings.items():
            is_listed = fire.id != UNKNOWN and (fire.task, fire.trial) in self._new.traces
            if self._old and is_listed and ruling.fails and not ruling.override:
                groups[fire.contract, ruling.reason][fire.task, fire.trial] = None
        for (id, reason), traces in sorted(groups.items(), key=lambda group: group[0][0]):
            text = f"{id} fires in {listing(traces)}: {reason}."
            yield Finding(level="failure", kind="worse", text=text, contract=id)

    def _snapshot_findings(
        self, old: Snapshot, rulings: Mapping[FireKey, Ruling]
    ) -> Iterator[Finding]:
        assert self._changes
        gate, new = self._gate, self._new
        yield from self._changes.findings(self._never_failing)
        if self._baseline and old.domain and new.domain and old.domain != new.domain:
            text = f"the baseline is of the domain {old.domain}, and this run of {new.domain}."
            yield Finding(level="failure", kind="snapshot", text=printable(text))
        if gone := sorted(old.contracts.keys() - new.contracts.keys() - self._policy.off):
            text = f"accepted contracts did not judge this run: {first_few(gone, 5)}. {UPDATE}"
            yield Finding(level="failure", kind="changed", text=text)
        if added := sorted((new.contracts.keys() - old.contracts.keys()) | self._changes.builtin):
            text = f"newer than the snapshot: {first_few(added, 5)}. {UPDATE}"
            yield Finding(level="warning", kind="snapshot", text=text)
        compared = self._compared(old)
        if odd := [id for id in compared if not old.adds_up(id)]:
            text = f"the snapshot's `checked` lines do not fit the counts of {first_few(odd, 5)}."
            yield Finding(level="failure", kind="snapshot", text=f"{text} {UPDATE}")
        if gate.kind == "regression":
            severities = {id: self._info[id].severity for id in compared}
            yield from regression_findings(
                old, new, severities, self._counts, level=gate.level, max_missing=gate.max_missing
            )
            return
        for finding in fires_gone(old, new, compared, self._counts, self._changes.may_be_looser):
            # No update changes another run's snapshot, so a gain cannot be made to stay.
            if not (self._baseline and finding.kind == "improved"):
                yield finding
        yield from recorded_changes(old, new, compared, lambda key: not rulings[key].counts)

    def _coverage_findings(self, run: RunReport) -> list[Finding]:
        allowed, idle = self._gate.max_missing, self._accepted_idle
        return [*coverage_findings(run, self._info, max_missing=allowed, accepted_idle=idle)]

    def _floor_findings(self, run: RunReport) -> Iterator[Finding]:
        level: Level = "warning" if self._gate.kind == "off" else "failure"
        for text in unmet_floors(self._floors, run, self._info):
            yield Finding(level=level, kind="policy", text=text)


def _beside_a_failing_item(finding: Finding) -> Finding:
    """A new fire or unknown often shifts contracts' counts, and one cause should fail one item."""
    shifted = finding.kind == "changed" and finding.contract
    return finding.model_copy(update={"level": "warning"}) if shifted else finding
