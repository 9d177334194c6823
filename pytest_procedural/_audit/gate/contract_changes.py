"""What differs between a snapshot and today, apart from the agent: contracts, and the release."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from pytest_procedural._audit.gate.snapshot import Snapshot, TraceId
from pytest_procedural._audit.results.figures import pack_of
from pytest_procedural._audit.results.report import Finding, RunReport
from pytest_procedural._base.text import printable
from pytest_procedural._engine.packs.digests import contract_digest, pack_digest
from pytest_procedural._engine.packs.selection import Selection

_REVIEW = "Review the change, then run with --snapshot-update."


def add_digests(snapshot: Snapshot, run: RunReport, selection: Selection) -> None:
    judging = _packs_that_judge(run, snapshot.traces)
    for pack in selection.packs:
        if pack.name not in judging:
            continue
        if not pack.builtin and (digest := pack_digest(pack)):
            snapshot.packs[pack.name] = digest
        digests = snapshot.builtin if pack.builtin else snapshot.own
        for contract in pack.contracts:
            if contract.id in run.contracts and selection.contracts[contract.id] is contract:
                digests[contract.id] = contract_digest(pack, contract)


def _packs_that_judge(run: RunReport, traces: Collection[TraceId]) -> set[str]:
    return {name for r in run.results if (r.task, r.trial) in traces for name in r.packs}


@dataclass
class ContractChanges:
    """None of these changes excuses a fire. They explain a failure, and an edit is one itself."""

    old: Snapshot
    new: Snapshot
    edited: set[str]  #: The project's own contracts that it has changed.
    edited_packs: set[
        str
    ]  #: Its packs that differ in their settings, tools, `failed_if` or `fits`.
    builtin: set[str]  #: The built-in contracts that are defined differently.

    @classmethod
    def between(cls, old: Snapshot, new: Snapshot, run: RunReport) -> "ContractChanges":
        # A pack that judges only new traces came with them, and was not edited.
        packs = _packs_that_judge(run, old.traces) | {*map(pack_of, old.contracts), *old.packs}
        shared = old.contracts.keys() & new.contracts.keys()
        return cls(
            old,
            new,
            edited={id for id in shared if old.own.get(id) != new.own.get(id)},
            edited_packs={name for name in packs if old.packs.get(name) != new.packs.get(name)},
            builtin={
                id for id, digest in new.builtin.items() if old.builtin.get(id, digest) != digest
            },
        )

    def may_be_looser(self, id: str) -> bool:
        return id in self.edited or id in self.builtin or bool(self.edited_packs)

    def note(self, id: str | None) -> str:
        """Sentences for a failure that may be no fault of the agent's, or else an empty text."""
        causes = []
        if id in self.edited or id in self.builtin:
            causes.append("The contract has changed since the snapshot.")
        elif id in self.new.contracts and id not in self.old.contracts:
            causes.append("The contract was added or switched on since the snapshot.")
        elif id and self.edited_packs:
            causes.append(f"The pack `{min(self.edited_packs)}` has changed since the snapshot.")
        if self.old.release != self.new.release:
            causes.append(
                f"The snapshot is from release {printable(self.old.release)}, and this is "
                f"{self.new.release}, which may judge differently."
            )
        return f" {' '.join(causes)} {_REVIEW}" if causes else ""

    def findings(self, never_failing: Collection[str]) -> Iterator[Finding]:
        """An edit fails whatever it did to these traces: it may hide what others would show."""
        for id in sorted(self.edited):
            was, now = self.old.contracts[id], self.new.contracts[id]
            text = (
                f"{id} was edited since the snapshot, and may be looser: {now.violated} of "
                f"{now.triggered} traces violate it, where {was.violated} of {was.triggered} did."
            )
            yield Finding(
                level="warning" if id in never_failing else "failure",
                kind="edited",
                text=f"{text} {_REVIEW}",
                contract=id,
            )
        for name in sorted(self.edited_packs):
            text = (
                f"the pack `{name}` was edited since the snapshot, in its settings or in what it "
                "says of tools, of failure or of the traces that it fits. "
                "Any contract may be looser for that."
            )
            yield Finding(level="failure", kind="edited", text=f"{text} {_REVIEW}")
