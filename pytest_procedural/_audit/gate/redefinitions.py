"""Tells a change in the contracts from a change in the agent: an upgrade, or the project's edit."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from pytest_procedural._audit.gate.snapshot import Snapshot, TraceId
from pytest_procedural._audit.results.figures import pack_of
from pytest_procedural._audit.results.report import Finding, RunReport, TraceResult
from pytest_procedural._engine.language.misfits import is_schema_rule
from pytest_procedural._engine.packs.digests import contract_digest, pack_digest
from pytest_procedural._engine.packs.first_digests import first_digests
from pytest_procedural._engine.packs.selection import Selection
from pytest_procedural._traces.model import Trace

_UPDATE = "Review the edit, then run with --snapshot-update."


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
class Redefined:
    """What does not mean today what it meant when the snapshot was written."""

    upgraded: set[str] = field(default_factory=set)  #: Built-in contracts, new or changed.
    edited: set[str] = field(default_factory=set)  #: Contracts that the project changed.
    #: The project's packs with other settings, or other words on tools, failure or what they fit.
    packs: set[str] = field(default_factory=set)

    def may_be_looser(self, id: str) -> bool:
        return id in self.edited or bool(self.packs)


def redefined(old: Snapshot, new: Snapshot, run: RunReport, selection: Selection) -> Redefined:
    if old.version == 1:
        judging = _packs_that_judge(run, new.traces)
        digests = first_digests([pack for pack in selection.packs if pack.name in judging])
        return Redefined(upgraded={id for id in new.builtin if digests[id] != old.builtin.get(id)})
    # A pack that judges only new traces came with them, and not with an upgrade or an edit.
    known = _packs_that_judge(run, old.traces) | {*map(pack_of, old.contracts), *old.packs}
    shared = old.contracts.keys() & new.contracts.keys()
    edited = {id for id in shared if old.own.get(id) != new.own.get(id)}
    changed = {id for id, _ in new.builtin.items() - old.builtin.items() if pack_of(id) in known}
    return Redefined(
        upgraded=changed - edited,
        edited=edited,
        packs={name for name in known if old.packs.get(name) != new.packs.get(name)},
    )


def has_newer_doubts(trace: Trace, result: TraceResult, selection: Selection) -> bool:
    """Whether the trace has a cause of `unknown` that is newer than snapshots of version 1."""
    packs = [pack for pack in selection.packs if pack.name in result.packs]
    return (
        bool(trace.unread)
        or any(is_schema_rule(selection.contracts[id]) for id in result.violated)
        or any(any(pack.lapses(trace.policy)) for pack in packs)
    )


def edits(
    old: Snapshot, new: Snapshot, found: Redefined, only_warned: Collection[str]
) -> Iterator[Finding]:
    """A finding for each contract and pack that the project has edited since the snapshot.

    An edit fails whatever it did to these traces, since it may hide what others would show. An edit
    to a contract that is `only_warned` about is a warning.
    """
    for id in sorted(found.edited):
        was, now = old.contracts[id], new.contracts[id]
        text = (
            f"{id} was edited since the snapshot, and may be looser: {now.violated} of "
            f"{now.triggered} traces violate it, where {was.violated} of {was.triggered} did."
        )
        yield Finding(
            level="warning" if id in only_warned else "failure",
            kind="edited",
            text=f"{text} {_UPDATE}",
            contract=id,
        )
    for name in sorted(found.packs):
        text = (
            f"the pack `{name}` was edited since the snapshot, in its settings or in what it says "
            "of tools, of failure or of the traces that it fits. "
            "Any contract may be looser for that."
        )
        yield Finding(level="failure", kind="edited", text=f"{text} {_UPDATE}")
