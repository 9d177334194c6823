"""Sets a run beside its snapshot for a reviewer: each figure, each contract, and what is gone."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping

from pytest_procedural._audit.gate.contract_changes import ContractChanges
from pytest_procedural._audit.gate.policy import FireKey
from pytest_procedural._audit.gate.snapshot import CountsForGate, Snapshot, TraceId, pair_of
from pytest_procedural._audit.results import figures
from pytest_procedural._audit.results.figures import FiredTest, Tasks
from pytest_procedural._audit.results.ranking import rank
from pytest_procedural._audit.results.regression import are_paired
from pytest_procedural._audit.results.report import (
    Change,
    ContractChange,
    ContractInfo,
    FigureChange,
    GoneFire,
    RunReport,
    TraceResult,
)
from pytest_procedural._base.text import printable

_REWARDS = {"pass": 1.0, "fail": 0.0}


def before_and_after(
    changes: ContractChanges,
    run: RunReport,
    info: Mapping[str, ContractInfo],
    *,
    counts: CountsForGate,
    baseline: str | None,
) -> Change:
    """What changed since the snapshot. Both sides go by today's policy and today's contracts."""
    old, new = changes.old, changes.new
    paired = are_paired(*({task for task, _ in side.traces} for side in (old, new)))
    anew = {*map(pair_of, new.beyond(old))}
    gone = [
        _gone(fire, changes, replaced=pair_of(fire) in anew)
        for fire in (old.beyond(new) if paired else ())
        if fire.contract in run.contracts and (fire.task, fire.trial) in old.traces
    ]
    unwaived = (FireKey.of(fire) for fire in run.fires if fire.state != "waived")
    came = Counter(fire.contract for fire in unwaived if fire not in old.fires)
    went = Counter((fire.contract, fire.state) for fire in gone)
    changed = {*came, *(id for id, _ in went)}
    if not paired:
        changed |= {id for id, was in old.contracts.items() if was.fires and id in run.contracts}
    before, after = figures.by_task(_results(old, counts)), figures.by_task(run.results)
    most_k = min(max(figures.k_values(before, old.planned_trials)), max(run.clean_k))
    return Change(
        baseline=baseline,
        former_model=old.model and printable(old.model),
        traces_before=len(old.traces),
        traces_after=len(new.traces),
        figures=[*_figures(before, after, {1, most_k}, info)],
        contracts={
            id: ContractChange(
                violated_before=old.contracts[id].violated if id in old.contracts else None,
                violated_after=run.contracts[id].violated,
                new=came[id],
                fixed=went[id, "fixed"],
                lost=went[id, "lost"],
                replaced=went[id, "replaced"],
            )
            for id in sorted(changed, key=lambda id: (rank(info[id]), -came[id], id))
        },
        gone=sorted(gone, key=lambda fire: rank(info[fire.contract])),
        paired=paired,
    )


def _gone(fire: FireKey, changes: ContractChanges, *, replaced: bool) -> GoneFire:
    (id, trace), old, new = pair_of(fire), changes.old, changes.new
    is_lost = trace not in new.traces or trace in new.unknown[id] or changes.may_be_looser(id)
    return GoneFire(
        contract=id,
        task=printable(fire.task),
        trial=fire.trial,
        id=fire.id,
        gist=printable(old.descriptions.get(fire, "")),
        fixed=not (is_lost or replaced),
        replaced=replaced,
    )


def _results(snapshot: Snapshot, counts: CountsForGate) -> Iterator[TraceResult]:
    """As much of each trace's result as the figures need."""
    violated: dict[TraceId, list[str]] = defaultdict(list)
    for id, trace in snapshot.counted(counts):
        violated[trace].append(id)
    for trace, outcome in snapshot.traces.items():
        yield TraceResult(
            *trace,
            reward=_REWARDS.get(outcome.score),
            ending=None,
            violated=violated[trace],
            unknown=[],
            idle=outcome.idle,
        )


def _figures(
    before: Tasks, after: Tasks, ks: Collection[int], info: Mapping[str, ContractInfo]
) -> Iterator[FigureChange]:
    """Each figure at each k, and again without minor fires where they change either side."""
    for k in sorted(ks):
        for name in figures.FIGURES:
            whole = _figure(before, after, name, k, figures.has_counted_fire)
            if whole.before is None and whole.after is None:
                continue
            yield whole
            if (part := _figure(before, after, name, k, figures.above_minor(info))) != whole:
                yield part.model_copy(update={"without_minor": True})


def _figure(before: Tasks, after: Tasks, name: str, k: int, fired: FiredTest) -> FigureChange:
    old, new = (figures.good_trials(side, name, fired) for side in (before, after))
    was, now = (figures.all_of_k(side.values(), k) for side in (old, new))
    moves = [
        (figures.all_of_k([new[task]], k) or 0) - (figures.all_of_k([old[task]], k) or 0)
        for task in old.keys() & new.keys()
        if old[task] != new[task]
    ]
    return FigureChange(
        name=f"{name}^{k}",
        before=None if was is None else float(was),
        after=None if now is None else float(now),
        better=sum(move > 0 for move in moves),
        worse=sum(move < 0 for move in moves),
    )
