"""The collection tree: traces::<run>::<task>/<trial>::<contract>.

No file stands behind it, so pytest never walks a folder of traces, and the ids are the same
wherever the traces lie. Ids are given as text, since task names may hold brackets and colons.
"""

from __future__ import annotations

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

import pluggy
import pytest

from pytest_procedural._audit.excerpts import FIRES_SHOWN, failure, unknown_failure
from pytest_procedural._audit.gate.gate import Assessment
from pytest_procedural._audit.gate.policy import UNKNOWN, FireKey, waiver_for
from pytest_procedural._audit.pipeline import GatedReport
from pytest_procedural._audit.results.figures import pack_of
from pytest_procedural._audit.results.ranking import fire_rank
from pytest_procedural._audit.results.report import LeftOut, RunReport, TraceResult
from pytest_procedural._audit.results.sharding import owned_runs
from pytest_procedural._base.text import first_few
from pytest_procedural._engine.fire import Fire
from pytest_procedural._plugin.explained import Explained, ExplainedItem, OrdinaryNode
from pytest_procedural._plugin.settings import Settings
from pytest_procedural._plugin.snapshots import settle_snapshot

_ACCEPTING = "use a snapshot, procedural_waivers, or procedural_allow_unknown."
_Child = TypeVar("_Child", bound="pytest.Item | pytest.Collector")


@cache
def _mark(name: str) -> pytest.Mark:
    return getattr(pytest.mark, name).mark  # type: ignore[no-any-return]


class _Branch(OrdinaryNode, pytest.Collector):
    tree: Traces

    @property
    def ihook(self) -> pluggy.HookRelay:
        """With no folder to belong to, these nodes are open to every conftest's hooks."""
        return self.config.hook

    def grow(self, kind: type[_Child], name: str, **attributes: Any) -> _Child:
        node = kind.from_parent(self, name=name, nodeid=f"{self.nodeid}::{name}")
        for key, value in attributes.items():
            setattr(node, key, value)
        return node  # type: ignore[return-value]


class _Leaf(ExplainedItem):
    @property
    def ihook(self) -> pluggy.HookRelay:
        return self.config.hook

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.location[2]

    @property
    def location(self) -> tuple[str, int, str]:
        # pytest's own `location` works out a relative path for every item, and keeps the answer.
        # With -v, it turns the dots of a title that ends the id into `::`. The space stops that.
        return "traces", 0, f"{self.nodeid.removeprefix('traces::')} "


class Traces(_Branch):
    found: GatedReport
    settings: Settings
    ids: Sequence[str]  #: The ids named on the command line. With none, every item is wanted.

    def __init__(self, *, parent: pytest.Session, **keywords: Any) -> None:
        # Hooks that sort tests by folder expect a path below the root, as the ids suggest.
        super().__init__(parent=parent, path=parent.path / "traces", **keywords)

    def wants(self, parent: pytest.Collector, name: str) -> bool:
        if not self.ids:
            return True
        own = f"{parent.nodeid}::{name}::"
        return any(own.startswith(f"{id}::") or id.startswith(own) for id in self.ids)

    def collect(self) -> Iterator[pytest.Item | pytest.Collector]:
        self.own_markers.append(_mark("procedural"))
        report = self.found.report
        owned = owned_runs(report)
        for run in report.runs:
            if self.wants(self, run.name):
                owner = run.name in owned
                yield self.grow(RunNode, run.name, tree=self, run=run, owner=owner)
        for position, error in enumerate(report.errors, 1):
            yield self.grow(BadInput, f"bad-input-{position}", cause=error)


class BadInput(_Leaf):
    cause: str

    def runtest(self) -> None:
        raise Explained(self.cause)


class RunNode(_Branch):
    run: RunReport
    owner: bool  #: This shard runs the items that are about the whole run.

    def collect(self) -> Iterator[pytest.Item | pytest.Collector]:
        tree, run = self.tree, self.run
        fires: dict[tuple[str, int], list[Fire]] = defaultdict(list)
        for fire in run.fires:
            fires[fire.task, fire.trial].append(fire)
        fires |= {(trace.task, trace.trial): trace.fires for trace in run.left_out}
        for result in (*run.results, *(_as_result(t) for t in run.left_out if t.fires)):
            if tree.wants(self, name := f"{result.task}/{result.trial}"):
                judged = Judged(tree, run, result, fires.get((result.task, result.trial), []))
                if tree.settings.per_trace:
                    yield self.grow(VerdictItem, name).about(judged, contract=None)
                else:
                    yield self.grow(TraceNode, name, tree=tree, judged=judged)
        assessment = tree.found.assessments[run.name]
        for name, failures in assessment.failures.items():
            if self.owner and tree.wants(self, name):
                if name == "snapshot":
                    yield self.grow(SnapshotItem, name, assessment=assessment)
                else:
                    yield self.grow(RunItem, name, failures=failures)


def _as_result(trace: LeftOut) -> TraceResult:
    """A trace that is left out has items only for its fires, since it names no packs."""
    violated = sorted({fire.contract for fire in trace.fires})
    return TraceResult(
        trace.task, trace.trial, None, trace.reason, violated, unknown=[], source=trace.source
    )


class SnapshotItem(_Leaf):
    assessment: Assessment

    def runtest(self) -> None:
        if failures := settle_snapshot(self, self.assessment):
            raise Explained("\n".join(failures))


class RunItem(_Leaf):
    """The floors of a run, or its coverage."""

    failures: list[str]

    def runtest(self) -> None:
        if self.failures:
            raise Explained("\n".join(self.failures))


@dataclass
class Judged:
    """One trace's results, shared by its items."""

    tree: Traces
    run: RunReport
    result: TraceResult
    fires: list[Fire]

    @cached_property
    def properties(self) -> list[tuple[str, object]]:
        return [("run", self.run.name), ("task", self.result.task), ("trial", self.result.trial)]

    def settle(self, violated: Sequence[str], unknown: Sequence[str], nodeid: str) -> None:
        """Fail for these contracts' fires and unknowns, or xfail if the gate accepts them all."""
        found, result = self.tree.found, self.result
        rulings, info = found.assessments[self.run.name].rulings, found.report.contracts
        fires = sorted((fire for fire in self.fires if fire.contract in violated), key=fire_rank)
        failing = [fire for fire in fires if fire.fails]
        by_contract: dict[str, list[Fire]] = defaultdict(list)
        for fire in failing if failing or unknown else fires:
            by_contract[fire.contract].append(fire)
        reasons = {id: rulings[FireKey.of(some[0])].reason for id, some in by_contract.items()}
        if not failing and not unknown:
            told = (
                f"{reasons[id]}: {id}: {some[0].explanation}" for id, some in by_contract.items()
            )
            pytest.xfail(" | ".join(told))
        lines = []
        for id, shown in by_contract.items():  # Under --runxfail, xfail does nothing.
            lines += failure(id, info[id], shown, found.excerpt(self.run, result))
            names = f"{shown[0].severity}, id {first_few([str(fire.id) for fire in shown], 10)}"
            lines += ["", f"  fire:  {names}", f"  gate:  {reasons[id]}"]
            waivers = (waiver_for(FireKey.of(fire), self.run.name) for fire in shown[:FIRES_SHOWN])
            lines += [f"  waive: {waiver}" for waiver in waivers]
        for id in unknown:
            ruling = rulings[key := FireKey(id, result.task, result.trial, UNKNOWN)]
            lines += [*unknown_failure(id, info[id], result), f"  gate:  {ruling.reason}"]
            lines.append(f"  waive: {waiver_for(key, self.run.name)}")
        if unknown:
            lines.append(f"  To accept an unknown, {_ACCEPTING}")
        lines.append(f"  rerun: {self.tree.settings.command} {shlex.quote(nodeid)}")
        raise Explained("\n".join(lines))


class TraceNode(_Branch):
    judged: Judged

    def collect(self) -> Iterator[pytest.Item]:
        packs = self.judged.result.packs
        for id in self.judged.run.contracts:
            if (pack_of(id) in packs or id in self.judged.result.violated) and self.tree.wants(
                self, id
            ):
                yield self.grow(VerdictItem, id).about(self.judged, id)


class VerdictItem(_Leaf):
    """The verdict on a trace of one contract, or of all contracts."""

    judged: Judged
    violated: Sequence[str] = ()
    unaccepted: Sequence[str] = ()  #: The unknown contracts that fail this item.

    def about(self, judged: Judged, contract: str | None) -> VerdictItem:
        result, info = judged.result, judged.tree.found.report.contracts
        if contract is None:
            violated = result.violated
            unknown = [f"{id}: {why}" for id, why in result.reasons.items()]
            triggered = [*violated, *result.unknown, *result.passed]
            categories = sorted({info[id].category for id in triggered})
            named = [("contract", id) for id in violated]
            named += [("category", name) for name in sorted({info[id].category for id in violated})]
        else:
            violated = [contract] if contract in result.violated else []
            unknown = [result.reasons[contract]] if contract in result.reasons else []
            categories = [info[contract].category]
            named = _named(contract, categories[0])
        self.own_markers += map(_mark, categories)
        self.user_properties = [*judged.properties, *named]
        unaccepted = [id for id in result.unaccepted if contract in (None, id)]
        if violated or unaccepted:
            self.judged, self.violated, self.unaccepted = judged, violated, unaccepted
        elif unknown:
            self.own_markers.append(pytest.mark.skip(reason=f"unknown: {'; '.join(unknown)}").mark)
        return self

    def runtest(self) -> None:
        if self.violated or self.unaccepted:
            self.judged.settle(self.violated, self.unaccepted, self.nodeid)


@cache
def _named(contract: str, category: str) -> list[tuple[str, str]]:
    return [("contract", contract), ("category", category)]
