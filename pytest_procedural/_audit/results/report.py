"""The report: what the hook receives and `--procedural-json` writes.

The many small records are dataclasses, which take a fifth of a model's memory. All text in a
report is printable, and every figure can be recomputed from `results` and `fires`.
"""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, ConfigDict

from pytest_procedural._engine.fire import Fire, Severity

VERSION = 1
PerK = dict[int, float | None]
Level = Literal["failure", "warning", "note"]
GateKind = Literal["snapshot", "strict", "regression", "off"]


class _Model(BaseModel):
    model_config = ConfigDict(defer_build=True)


@dataclass(slots=True)
class Stop:
    """Where a guard would first have blocked, and what the agent did from there on."""

    message: int
    call: int | None
    tool: str | None
    contract: str
    calls_after: int
    writes_after: int


@dataclass(slots=True)
class BlockedAttempt:
    """A draft that a live guard stopped. It is no fire, since it never ran."""

    message: int
    tools: list[str]
    contracts: list[str]
    feedback: str
    cost: float | None = None
    seconds: float | None = None


@dataclass(slots=True)
class Session:
    """What tells a person which conversation this is, where its id says nothing."""

    started: str | None  #: ISO 8601, with the offset that the source gives, if any.
    project: str | None  #: The name of the folder that a coding agent worked in.
    prompt: str | None  #: The start of the user's first request.


@dataclass(slots=True)
class TraceResult:
    task: str
    trial: int
    reward: float | None
    ending: str | None
    violated: list[str]
    unknown: list[str]
    #: The other contracts of `packs` were not triggered.
    passed: list[str] = field(default_factory=list)
    packs: list[str] = field(default_factory=list)
    reasons: dict[str, str] = field(default_factory=dict)  #: For each contract in `in_doubt`.
    cut_off: bool = False
    idle: bool = False  #: The agent did nothing.
    cost: float | None = None
    duration: float | None = None
    stop: Stop | None = None
    blocked: list[BlockedAttempt] = field(default_factory=list)
    imported: dict[str, bool | str] | None = None
    source: tuple[str, int] | None = None  #: The trace's run and trial before grouping.
    #: The results that a pack's `failed_if` judges against the usual signs of failure, by their
    #: positions among the trace's messages and results.
    overruled: list[int] = field(default_factory=list)
    by_position: bool = False  #: The source names no task, so the trace's position stands in.
    #: The contracts in `violated` of which no fire counts, for example because all are waived.
    excused: list[str] = field(default_factory=list)
    remedies: dict[str, str] = field(default_factory=dict)  #: What would decide each unknown.
    #: The unknown contracts that only echo a fire, each with the contract that fired.
    echoes: dict[str, str] = field(default_factory=dict)
    unaccepted: list[str] = field(default_factory=list)  #: The unknown ones that fail the gate.
    session: Session | None = None
    #: In how many places each contract was undecided. A violated one may be so as well.
    undecided: dict[str, int] = field(default_factory=dict)

    @property
    def own_unknowns(self) -> int:
        """How many of its unknown verdicts do more than echo a fire."""
        return sum(id not in self.echoes for id in self.unknown)

    @property
    def in_doubt(self) -> list[str]:
        """The unknown contracts, and those that fire in one place and are undecided in another."""
        return self.unknown + [id for id in self.violated if id in self.undecided]

    @property
    def success(self) -> bool:
        return self.reward is not None and 1 - 1e-6 <= self.reward <= 1 + 1e-6

    @property
    def counted(self) -> list[str]:
        """The violated contracts that count in figures and gates."""
        return [id for id in self.violated if id not in self.excused]

    @property
    def clean(self) -> bool:
        return not self.counted and not self.idle


@dataclass(slots=True)
class LeftOut:
    task: str
    trial: int
    reason: str
    imported: dict[str, bool | str] | None = None
    fires: list[Fire] = field(default_factory=list)  #: They are in no figure, but a gate sees them.
    source: tuple[str, int] | None = None  #: As in `TraceResult`.


class Share(_Model):
    count: int
    of: int


class ContractInfo(_Model):
    says: str
    source: str | None = None
    category: str
    builtin: bool = False
    severity: Severity = "major"


class ContractCounts(_Model):
    """Traces per verdict, and fires."""

    violated: int = 0
    unknown: int = 0
    passed: int = 0
    not_triggered: int = 0
    fires: int = 0
    waived: int = 0
    wrong: int = 0  #: The waived fires that the team has marked as the contract's mistakes.

    @property
    def triggered(self) -> int:
        return self.violated + self.unknown + self.passed


class Headline(_Model):
    """A run's main figures, under some choice of the fires that count."""

    pass_k: PerK
    clean_k: PerK
    joint_k: PerK
    tax_k: PerK
    blind_spot: Share | None


class Counterfactual(_Model):
    """What a guard would have stopped. It says nothing of what the agent would have done next."""

    stopped: int
    calls_after: int
    writes_after: int
    interrupted: Share | None  #: The successful traces that would have been stopped.
    tools: dict[str, int]  #: Blocked calls per tool, most first.
    contracts: dict[str, int]


class Imported(_Model):
    """A benchmark's own scores, copied from its files and not recomputed."""

    rates: dict[str, Share]
    labels: dict[str, int]


class Finding(_Model):
    """One thing that the gate has to say about a run."""

    level: Level
    kind: Literal[
        "worse", "improved", "changed", "missing", "edited", "policy", "snapshot", "sample"
    ]
    text: str
    contract: str | None = None
    tasks: list[str] = []  #: Those in which the contract is decided less often than it was.


class FigureChange(_Model):
    """One figure of the snapshot and of the run, each over all of its own tasks."""

    name: str  #: Such as `joint^1`.
    without_minor: bool = False
    before: float | None
    after: float | None
    better: int  #: The shared tasks on which the figure rose.
    worse: int


class ContractChange(_Model):
    violated_before: int | None  #: Traces. None if the snapshot lacks the contract.
    violated_after: int
    new: int  #: Fires that the snapshot lacks, waived ones aside.
    fixed: int  #: The snapshot's fires that are gone from traces which still have a verdict.
    lost: int  #: Its fires whose trace is gone, or whose contract is unknown there or was edited.
    replaced: int = 0  #: Its fires that are gone from a trace in which the contract fires anew.


@dataclass(slots=True)
class GoneFire:
    """A fire of the snapshot that the run lacks."""

    contract: str
    task: str
    trial: int
    id: str | None  #: None from a snapshot of version 1.
    gist: str  #: The snapshot's few words on it, if it has any.
    fixed: bool  #: If false, the fire is lost or replaced, as `ContractChange` describes it.
    replaced: bool = False

    @property
    def state(self) -> Literal["fixed", "replaced", "lost"]:
        return "fixed" if self.fixed else "replaced" if self.replaced else "lost"


class Change(_Model):
    """A run beside its snapshot. Gains and losses stand apart, so that neither hides the other."""

    baseline: str | None  #: The snapshot's name, if it is not the run's own.
    former_model: str | None
    traces_before: int
    traces_after: int
    figures: list[FigureChange]
    contracts: dict[str, ContractChange]  #: Contracts whose fires changed, worst first.
    gone: list[GoneFire]
    paired: bool = True  #: If false, the run has other tasks, so only its rates can be compared.


class GateResult(_Model):
    gate: GateKind
    passed: bool
    findings: list[Finding] = []  #: Failures first.
    snapshot: dict[str, ContractCounts] | None = None  #: The counts that were accepted.
    change: Change | None = None
    tested: list[str] = []  #: The contracts whose fires the regression test covered.
    too_small: bool = False  #: The run is too small for that test, so any worsening failed.
    enforced: bool = True  #: False only in a report that an earlier release saved.


class RunReport(_Model):
    name: str
    domain: str | None
    model: str | None
    solo: bool = False
    policies: list[str] = []  #: Hashes of the policy texts.
    policy_drift: list[str] = []  #: Packs that were written for other texts.
    planned_trials: int | None = None
    unknown_tools: list[str] = []  #: Called by the agent, and named by no pack.
    traces: int = 0
    tasks: int = 0
    excluded: int = 0
    cut_off: int = 0
    with_unknown: int = 0
    idle: int = 0
    blocked: int = 0
    pass_k: PerK = {}
    clean_k: PerK = {}
    joint_k: PerK = {}
    tax_k: PerK = {}
    blind_spot: Share | None = None  #: The successful traces that have a fire.
    recall: Share | None = None  #: The failed traces that have a fire.
    auc: float | None = None  #: How well a trace's number of fires tells failure from success.
    #: The figures if no minor fire counted, and if every fire did. Each is None unless it differs.
    without_minor: Headline | None = None
    with_all: Headline | None = None
    cost: float | None = None  #: Means per trace, over those that record one.
    duration: float | None = None
    categories: dict[str, float | None] = {}
    contracts: dict[str, ContractCounts] = {}
    counterfactual: Counterfactual | None = None
    imported: Imported | None = None
    gate: GateResult | None = None
    warnings: list[str] = []
    left_out: list[LeftOut] = []
    results: list[TraceResult] = []
    fires: list[Fire] = []


def every_fire(run: RunReport) -> list[Fire]:
    """The run's fires, with those of the traces that its figures leave out."""
    return [*run.fires, *(fire for trace in run.left_out for fire in trace.fires)]


def origin_of_trace(run: RunReport, result: TraceResult | LeftOut) -> tuple[str, str, int]:
    """A trace's run, task and trial as they were read, before any grouping."""
    name, trial = result.source or (run.name, result.trial)
    return name, result.task, trial


class ShardInfo(_Model):
    """What a shard records, so that `merge` can tell which shards belong together."""

    traces: dict[str, str]  #: For each run, a digest of all its traces, whichever shard has them.
    contracts: str  #: A digest of the release, and of what the project's own packs mean.
    divided: list[str]  #: The runs of which this shard judged and gated only its own tasks.
    #: The warning for each waiver, by its position, that covers none of the fires seen here.
    idle_waivers: dict[int, str]
    max_missing: float | None = None  #: The share of a divided run that may be left out.


class Report(_Model):
    """The verdicts and figures of every run. `model_dump_json()` gives the JSON report."""

    version: int = VERSION
    shard: tuple[int, int] | None = None
    portion: ShardInfo | None = None
    severity: Severity = "minor"  #: The least severity that counts.
    runs: list[RunReport] = []
    contracts: dict[str, ContractInfo] = {}
    errors: list[str] = []  #: Input that could not be judged.
    skipped: list[str] = []  #: Files that hold no traces.
    secrets: list[str] = []  #: The names that packs declare, for masking the transcripts.
    warnings: list[str] = []


def exit_status(report: Report) -> int:
    """2 for bad input, and 1 if a gate failed. Without a gate, any fire that counts fails."""

    def fails(run: RunReport) -> bool:
        return not run.gate.passed if run.gate else any(fire.counted for fire in run.fires)

    return 2 if report.errors else int(any(map(fails, report.runs)))
