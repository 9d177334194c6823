"""The snapshot of a run: what a gate accepts, and what it needs to see that evidence was lost."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from pytest_procedural._audit.gate.policy import FireKey
from pytest_procedural._audit.results.report import (
    ContractCounts,
    ContractInfo,
    RunReport,
    TraceResult,
)
from pytest_procedural._base.text import clip
from pytest_procedural._engine.fire import Fire

VERSION = 2
_GIST_WIDTH = 100

TraceId = tuple[str, int]
#: A contract's id, and a trace in which it fires.
FiredPair = tuple[str, TraceId]
#: Whether a fire counts in figures and gates.
CountsForGate = Callable[[FireKey], bool]


class TraceOutcome(NamedTuple):
    score: str  #: `pass`, `fail` or `unscored`.
    idle: bool
    cut_off: bool = False


class RunOrigin(NamedTuple):
    """Where a run was found."""

    #: Its file or folder, from the folder that holds the snapshots' folder. For a grouped run,
    #: whose files may be named anew each time, it is the folder that holds them all.
    source: str
    group_by: str = ""


@dataclass
class Snapshot:
    version: int = VERSION
    contracts: dict[str, ContractCounts] = field(default_factory=dict)
    #: A digest of each built-in contract, to tell an upgrade from a change in the agent.
    builtin: dict[str, str] = field(default_factory=dict)
    fires: Counter[FiredPair] = field(default_factory=Counter)
    #: Each judged trace's outcome, which the regression gate needs for pass^1 and joint^1.
    traces: dict[TraceId, TraceOutcome] = field(default_factory=dict)

    # Version 1 has none of the rest.
    origin: RunOrigin | None = None
    domain: str | None = None
    model: str | None = None
    planned_trials: int | None = None
    #: Digests of the project's own contracts, and of what its packs say beside their contracts.
    own: dict[str, str] = field(default_factory=dict)
    packs: dict[str, str] = field(default_factory=dict)
    #: The id of each fire, with a few words on what it was.
    gists: dict[FiredPair, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    #: Per contract, the traces that passed or violated it, and those in which it is unknown.
    decided: dict[str, set[TraceId]] = field(default_factory=lambda: defaultdict(set))
    unknown: dict[str, set[TraceId]] = field(default_factory=lambda: defaultdict(set))
    left_out: set[TraceId] = field(default_factory=set)

    @property
    def scored(self) -> bool:
        return any(outcome.score != "unscored" for outcome in self.traces.values())

    def adds_up(self, id: str) -> bool:
        """Whether the contract lists as many traces as its counts say. A merge can undo that."""
        listed = len(self.decided[id]) + len(self.unknown[id])
        return self.version == 1 or listed == self.contracts[id].triggered

    def each_fire(self) -> Iterator[FireKey]:
        """Each fire. Those of version 1 have no id, nor have those that were not worded."""
        for (contract, trace), count in self.fires.items():
            ids = self.gists.get((contract, trace)) or [None] * count
            yield from (FireKey(contract, *trace, id) for id in ids)

    def counted(self, counts: CountsForGate) -> Counter[FiredPair]:
        return Counter(pair_of(fire) for fire in self.each_fire() if counts(fire))

    def beyond(self, other: "Snapshot") -> list[FireKey]:
        """The fires that `other` lacks. Without ids, those are taken to be a trace's last."""
        if 1 not in (self.version, other.version):
            return [f for f in self.each_fire() if f.id not in other.gists.get(pair_of(f), ())]
        spare, fires = other.fires.copy(), []
        for fire in self.each_fire():
            spare[pair_of(fire)] -= 1
            if spare[pair_of(fire)] < 0:
                fires.append(fire)
        return fires


def pair_of(fire: FireKey | Fire) -> FiredPair:
    return fire.contract, (fire.task, fire.trial)


def take(run: RunReport, info: Mapping[str, ContractInfo]) -> Snapshot:
    """The snapshot of a run's report. The caller still has to set its origin and its digests."""
    snapshot = Snapshot(
        contracts=run.contracts,
        domain=run.domain,
        model=run.model,
        planned_trials=run.planned_trials,
        left_out={(trace.task, trace.trial) for trace in run.left_out},
    )
    for fire in run.fires:
        pair = pair_of(fire)
        snapshot.fires[pair] += 1
        if fire.id:
            snapshot.gists[pair][fire.id] = _gist(fire, info[fire.contract].says)
    for result in run.results:
        snapshot.traces[trace := (result.task, result.trial)] = _outcome(result)
        for id in (*result.violated, *result.passed):
            snapshot.decided[id].add(trace)
        for id in result.unknown:
            snapshot.unknown[id].add(trace)
    return snapshot


def _outcome(result: TraceResult) -> TraceOutcome:
    score = "unscored" if result.reward is None else "pass" if result.success else "fail"
    return TraceOutcome(score, idle=result.idle, cut_off=result.cut_off)


def _gist(fire: Fire, says: str) -> str:
    """A few words on a fire. They leave out the rule's own sentence if there is more to say."""
    detail = fire.explanation.removeprefix(says).strip() or says
    if fire.tool and not detail.startswith(fire.tool):
        detail = f"{fire.tool}: {detail}"
    return clip(f"(refused) {detail}" if fire.refused else detail, _GIST_WIDTH)
