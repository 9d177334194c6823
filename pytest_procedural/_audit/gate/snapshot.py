"""The snapshot of a run: what a gate accepts, and what it needs to see that evidence was lost."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from pytest_procedural._audit.gate.policy import FireKey
from pytest_procedural._audit.results.figures import pack_of
from pytest_procedural._audit.results.report import (
    ContractCounts,
    ContractInfo,
    RunReport,
    TraceResult,
    every_fire,
)
from pytest_procedural._base.installed import release
from pytest_procedural._base.text import clip
from pytest_procedural._engine.fire import Fire

VERSION = 3
_DESCRIPTION_WIDTH = 100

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
    release: str = ""  #: The release of this package that wrote it.
    origin: RunOrigin | None = None
    domain: str | None = None
    model: str | None = None
    planned_trials: int | None = None
    contracts: dict[str, ContractCounts] = field(default_factory=dict)
    #: The digests of built-in contracts, of the project's own, and of the rest of its packs.
    builtin: dict[str, str] = field(default_factory=dict)
    own: dict[str, str] = field(default_factory=dict)
    packs: dict[str, str] = field(default_factory=dict)
    #: A key stands for several fires only where fires have no ids.
    fires: Counter[FireKey] = field(default_factory=Counter)
    descriptions: dict[FireKey, str] = field(default_factory=dict)  #: A few words on each fire.
    #: Each judged trace's outcome, which the regression gate needs for pass^1 and joint^1.
    traces: dict[TraceId, TraceOutcome] = field(default_factory=dict)
    #: Per contract, the traces that passed or violated it, and those in which it is unknown.
    decided: dict[str, set[TraceId]] = field(default_factory=lambda: defaultdict(set))
    unknown: dict[str, set[TraceId]] = field(default_factory=lambda: defaultdict(set))
    #: In how many places a contract was undecided, where the verdict alone does not say so.
    undecided: dict[FiredPair, int] = field(default_factory=dict)
    left_out: set[TraceId] = field(default_factory=set)

    @property
    def scored(self) -> bool:
        return any(outcome.score != "unscored" for outcome in self.traces.values())

    @property
    def idle_packs(self) -> set[str]:
        """The packs of which no contract triggered."""
        busy = {pack_of(id) for id, counts in self.contracts.items() if counts.triggered}
        return {*map(pack_of, self.contracts)} - busy

    def adds_up(self, id: str) -> bool:
        """Whether the contract lists as many traces as its counts say. A merge can undo that."""
        listed = len(self.decided[id]) + len(self.unknown[id])
        return listed == self.contracts[id].triggered

    def times_undecided(self, pair: FiredPair) -> int:
        id, trace = pair
        return self.undecided.get(pair, int(trace in self.unknown[id]))

    def counted(self, counts: CountsForGate) -> Counter[FiredPair]:
        return Counter(pair_of(fire) for fire in self.fires.elements() if counts(fire))

    def beyond(self, other: "Snapshot") -> list[FireKey]:
        """The fires that `other` lacks."""
        return [*(self.fires - other.fires).elements()]


def pair_of(fire: FireKey | Fire) -> FiredPair:
    return fire.contract, (fire.task, fire.trial)


def take(run: RunReport, info: Mapping[str, ContractInfo]) -> Snapshot:
    """The snapshot of a run's report. The caller still has to set its origin and its digests."""
    snapshot = Snapshot(
        release=release(),
        contracts=run.contracts,
        domain=run.domain,
        model=run.model,
        planned_trials=run.planned_trials,
        left_out={(trace.task, trace.trial) for trace in run.left_out},
    )
    for fire in every_fire(run):
        snapshot.fires[key := FireKey.of(fire)] += 1
        snapshot.descriptions[key] = _description(fire, info[fire.contract].says)
    for result in run.results:
        snapshot.traces[trace := (result.task, result.trial)] = _outcome(result)
        for id in (*result.violated, *result.passed):
            snapshot.decided[id].add(trace)
        for id in result.unknown:
            snapshot.unknown[id].add(trace)
        for id, times in result.undecided.items():
            if times > snapshot.times_undecided((id, trace)):
                snapshot.undecided[id, trace] = times
    return snapshot


def _outcome(result: TraceResult) -> TraceOutcome:
    score = "unscored" if result.reward is None else "pass" if result.success else "fail"
    return TraceOutcome(score, idle=result.idle, cut_off=result.cut_off)


def _description(fire: Fire, says: str) -> str:
    """A few words on a fire. They leave out the rule's own sentence if there is more to say."""
    detail = fire.explanation.removeprefix(says).strip() or says
    if fire.tool and not detail.startswith(fire.tool):
        detail = f"{fire.tool}: {detail}"
    return clip(f"(refused) {detail}" if fire.refused else detail, _DESCRIPTION_WIDTH)
