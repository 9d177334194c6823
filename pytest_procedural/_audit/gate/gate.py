"""Decides, for one run, which fires are accepted and what else fails it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

from pytest_procedural._audit.gate import snapshot_text
from pytest_procedural._audit.gate.before_and_after import before_and_after
from pytest_procedural._audit.gate.chance import chance_changes
from pytest_procedural._audit.gate.changes import UPDATE, fires_gone, recorded_changes
from pytest_procedural._audit.gate.excuses import Ground, Ruling, by_policy, mark, recounted
from pytest_procedural._audit.gate.floors import shortfalls
from pytest_procedural._audit.gate.policy import FireKey, Policy, names_run
from pytest_procedural._audit.gate.redefinitions import Redefined, add_digests, edits, redefined
from pytest_procedural._audit.gate.reordering import realigned
from pytest_procedural._audit.gate.snapshot import Snapshot, TraceId, pair_of, take
from pytest_procedural._audit.gate.snapshot_store import SnapshotStore, may_hold, stems_in
from pytest_procedural._audit.results.ranking import finding_rank
from pytest_procedural._audit.results.regression import MAX_MISSING
from pytest_procedural._audit.results.report import (
    Change,
    ContractInfo,
    Finding,
    GateKind,
    GateResult,
    Level,
    RunReport,
)
from pytest_procedural._audit.results.warnings import listing, policy_findings
from pytest_procedural._base.errors import InputError
from pytest_procedural._base.text import first_few, printable
from pytest_procedural._engine.packs.selection import Selection

_NEWER_DOUBTS = "a trace is partly unread, or has a malformed call or an edited policy."
_FIRST_VERSION = (
    "the snapshot is of version 1. After --snapshot-update the gate also catches a swapped fire, "
    "a lost run, an edited contract and missing evidence."
)


_accept, _refuse = partial(Ruling, True), partial(Ruling, False)


@dataclass
class Assessment:
    """What the gate decided about one run, in the form that pytest's items need."""

    rulings: dict[FireKey, Ruling] = field(default_factory=dict)
    #: What fails the run's own items. An item that is not needed has no entry.
    failures: dict[Literal["snapshot", "floors"], list[str]] = field(default_factory=dict)
    #: The run fails as a whole, even if the item that says so is deselected.
    binding: bool = False
    binding_tasks: set[str] = field(default_factory=set)  #: Tasks that fail even if deselected.
    path: Path = Path()  #: The snapshot's file, which may be a baseline's.
    text: str = ""  #: The snapshot that an update would write.
    writes: bool = False  #: This session is to write the snapshot.
    untouchable: bool = False  #: The file is damaged, or the run was not read whole.
    recorded: bool = False  #: The snapshot should have the same text, so a diff is of use.
    lacks_snapshot: bool = False


@dataclass(frozen=True)
class Gate:
    kind: GateKind
    policy: Policy
    folder: Path
    selection: Selection
    today: date
    level: float = 0.05  #: The regression test's significance level.
    max_missing: float = MAX_MISSING
    update: Literal["all", "new"] | None = None
    enforced: bool = True  #: The gate decides the exit status. Else it only tells what is new.

    @property
    def compares(self) -> bool:
        return self.kind in ("snapshot", "regression")

    def needs_whole(self, run: str, *, has_baseline: bool) -> bool:
        """Whether a ruling on this run may depend on more than one fire at a time."""
        has_floor = any(names_run(floor.run, run) for floor in self.policy.floors)
        has_snapshot = has_baseline or may_hold(self._snapshot_stems, run)
        return has_floor or bool(self.update) or (has_snapshot and self.kind != "strict")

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
        in_doubt: Collection[str],
    ) -> tuple[RunReport, Assessment]:
        """The run with each fire's state, the gate's result and the figures that the gate used.

        A run that is not `whole`, since a file of it was unreadable, gets no snapshot written.

        The contracts `in_doubt` are unknown in some trace that `has_newer_doubts`. Against a
        snapshot of version 1, the snapshot gate looks only at their new fires.
        """
        return _Assessor(self, run, info, store, whole=whole, in_doubt=in_doubt).assess()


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
        in_doubt: Collection[str],
    ) -> None:
        self._gate, self._run, self._info, self._policy = gate, run, info, gate.policy
        self._in_doubt = in_doubt
        self._path = store.paths[run.name]
        self._floors = [floor for floor in gate.policy.floors if names_run(floor.run, run.name)]
        self._old: Snapshot | None = None
        self._problem: str | None = None
        self._writes = gate.update == "all" or (gate.update == "new" and not self._path.exists())
        self._baseline = None
        if run.name in store.baselines and not self._writes:
            self._baseline, self._path = store.baselines[run.name]
        if self._path.exists() and (gate.kind != "strict" or self._writes):
            try:
                self._old = snapshot_text.load(self._path)
            except InputError as error:
                self._problem = str(error) if gate.compares or self._writes else None
        if self._writes and not whole:
            self._problem = "the snapshot was left as it is: some of the run could not be read."
        self._writes = self._writes and not self._problem
        if self._writes:
            self._old = None
        self._new = new = take(run, info)
        new.origin = store.origins[run.name]
        # The regression test pairs traces by their tasks, which must not depend on their verdicts.
        if self._old and gate.kind != "regression":
            self._old = realigned(self._old, new, {r.task for r in run.results if r.by_position})
        if self._old or self._writes:
            add_digests(new, run, gate.selection)
        self._redefined = (
            redefined(self._old, new, run, gate.selection) if self._old else Redefined()
        )
        #: The run's fires that the snapshot lacks.
        self._unseen = set(new.beyond(self._old) if self._old else new.each_fire())
        #: The contracts that can fail nothing.
        self._ignored = gate.policy.warn | {
            id for id in run.contracts if gate.policy.below_least(id, info[id].severity)
        }

    def assess(self) -> tuple[RunReport, Assessment]:
        gate = self._gate
        old = self._old if gate.compares else None
        run = self._marked_run()
        rulings = {fire: self._rule(fire) for fire in self._new.each_fire()}
        assessment = Assessment(
            rulings=rulings,
            path=self._path,
            writes=self._writes,
            untouchable=bool(self._problem),
            recorded=gate.kind == "snapshot"
            and not (old and old.version == 1)
            and not self._baseline,
            lacks_snapshot=gate.compares and not (old or self._writes or self._problem),
        )
        if old or self._writes:
            assessment.text = snapshot_text.render(self._new, brief=gate.kind == "regression")
        refused = {fire.task for fire, ruling in rulings.items() if not ruling.accepted}
        of_snapshot = [*self._of_snapshot(old, red=bool(refused))] if old else []
        if self._problem:
            of_snapshot.append(Finding(level="failure", kind="snapshot", text=self._problem))
        if old or self._writes or self._problem:
            assessment.failures["snapshot"] = [f.text for f in of_snapshot if f.level == "failure"]
        of_floors = [*self._of_floors(run)]
        if self._floors:
            assessment.failures["floors"] = [f.text for f in of_floors if f.level == "failure"]
        if not (old and old.version == 1):
            if old and refused and gate.kind == "snapshot":
                # What only warns beside a new fire must fail if that fire's item is deselected.
                of_whole_run = [*self._of_snapshot(old, red=False), *of_floors]
            else:
                of_whole_run = [*of_snapshot, *of_floors]
            failures = (finding for finding in of_whole_run if finding.level == "failure")
            assessment.binding = any(finding.kind != "improved" for finding in failures)
            # Under the other gates, selecting items is the way to look at only some fires.
            assessment.binding_tasks = refused if gate.kind == "regression" else set()
        if self._old or self._problem or self._policy != Policy():
            run.gate = GateResult(
                gate=gate.kind,
                passed=not refused and not any(assessment.failures.values()),
                findings=sorted(
                    [*self._of_fires(rulings), *of_snapshot, *of_floors],
                    key=partial(finding_rank, info=self._info),
                ),
                snapshot=self._old.contracts if self._old else None,
                change=self._change(self._old, run) if self._old else None,
                tested=self._compared(old) if old and gate.kind == "regression" else [],
                enforced=gate.enforced,
            )
        return run, assessment

    def _change(self, old: Snapshot, run: RunReport) -> Change:
        return before_and_after(
            old,
            self._new,
            run,
            self._info,
            counts=self._counts,
            may_be_looser=self._redefined.may_be_looser,
            baseline=self._baseline,
        )

    def _marked_run(self) -> RunReport:
        for fire in self._run.fires:
            key = FireKey.of(fire)
            known = self._writes or key not in self._unseen
            fire.state = "accepted" if known else "new"
            mark(fire, self._excuse(key))
        return recounted(self._run, self._info)

    def _excuse(self, fire: FireKey) -> Ruling | None:
        """What the policy or an upgrade says of a fire, under any gate."""
        policy, id = self._policy, fire.contract
        run, today = self._run.name, self._gate.today
        if ruling := by_policy(policy, fire, run=run, info=self._info[id], today=today):
            return ruling
        # A contract that the team has named in full did not come as a surprise.
        if id in self._redefined.upgraded and fire in self._unseen and id not in policy.spelled_out:
            return _accept("a built-in contract that is newer than the snapshot", Ground.POLICY)
        if id in policy.never:
            return _refuse("it may never fire (procedural_never)", Ground.POLICY)
        return None

    def _counts(self, fire: FireKey) -> bool:
        """Whether a fire counts: its contract still judges the run, and nothing excuses it."""
        if fire.contract not in self._run.contracts:
            return False
        return not ((excuse := self._excuse(fire)) and excuse.accepted)

    def _rule(self, fire: FireKey) -> Ruling:
        kind, old = self._gate.kind, self._old
        if kind == "off":
            return _accept("the gate is off")
        if excuse := self._excuse(fire):
            return excuse
        if kind == "strict":
            return _refuse("the strict gate accepts no fire")
        if self._writes:
            return _accept("accepted by this update of the snapshot")
        if old is None:
            return _refuse("no snapshot accepts it")
        if fire.contract not in old.contracts:
            return _refuse("the snapshot does not have this contract")
        if kind == "regression":
            return _accept("the regression gate judges the run as a whole")
        if fire not in self._unseen:
            return _accept("accepted by the snapshot")
        if self._new.fires[pair_of(fire)] <= old.fires[pair_of(fire)]:
            return _refuse("another fire than the snapshot accepts")
        return _refuse("more fires than the snapshot accepts")

    def _of_fires(self, rulings: Mapping[FireKey, Ruling]) -> Iterator[Finding]:
        if self._gate.kind != "off":
            yield from policy_findings(self._run.fires, self._policy.least)
        groups: dict[tuple[str, str], dict[TraceId, None]] = defaultdict(dict)
        for fire, ruling in rulings.items():
            if self._old and ruling.ground is Ground.GATE and not ruling.accepted:
                groups[fire.contract, ruling.reason][fire.task, fire.trial] = None
        for (id, reason), traces in sorted(groups.items(), key=lambda group: group[0][0]):
            text = f"{id} fires in {listing(traces)}: {reason}."
            yield Finding(level="failure", kind="worse", text=text, contract=id)

    def _compared(self, old: Snapshot) -> list[str]:
        shared = old.contracts.keys() & self._new.contracts.keys()
        return sorted(shared - self._redefined.upgraded - self._ignored)

    def _of_snapshot(self, old: Snapshot, *, red: bool) -> Iterator[Finding]:
        gate, new, found = self._gate, self._new, self._redefined
        yield from edits(old, new, found, only_warned=self._ignored)
        if self._baseline and old.domain and new.domain and old.domain != new.domain:
            text = f"the baseline is of the domain {old.domain}, and this run of {new.domain}."
            yield Finding(level="failure", kind="snapshot", text=printable(text))
        if gone := sorted(old.contracts.keys() - new.contracts.keys() - self._policy.off):
            text = f"accepted contracts did not judge this run: {first_few(gone, 5)}. {UPDATE}"
            yield Finding(level="failure", kind="changed", text=text)
        if added := sorted((new.contracts.keys() - old.contracts.keys()) | found.upgraded):
            text = f"newer than the snapshot: {first_few(added, 5)}. {UPDATE}"
            yield Finding(level="warning", kind="snapshot", text=text)
        compared = self._compared(old)
        if odd := [id for id in compared if not old.adds_up(id)]:
            text = f"the snapshot's `checked` lines do not fit the counts of {first_few(odd, 5)}."
            yield Finding(level="failure", kind="snapshot", text=f"{text} {UPDATE}")
        if gate.kind == "regression":
            yield from chance_changes(
                old, new, compared, self._counts, level=gate.level, max_missing=gate.max_missing
            )
        else:
            if old.version == 1 and (doubted := [id for id in compared if id in self._in_doubt]):
                text = f"only new fires count for {first_few(doubted, 5)}: {_NEWER_DOUBTS}"
                yield Finding(level="warning", kind="snapshot", text=f"{text} {UPDATE}")
                compared = [id for id in compared if id not in doubted]
            for finding in fires_gone(old, new, compared, self._counts, found.may_be_looser):
                # No update changes another run's snapshot, so a gain cannot be made to stay.
                if not (self._baseline and finding.kind == "improved"):
                    yield finding
            yield from recorded_changes(old, new, compared, red=red)
        if old.version == 1:
            yield Finding(level="warning", kind="snapshot", text=_FIRST_VERSION)

    def _of_floors(self, run: RunReport) -> Iterator[Finding]:
        level: Level = "warning" if self._gate.kind == "off" else "failure"
        for text in shortfalls(self._floors, run, self._info):
            yield Finding(level=level, kind="policy", text=text)
