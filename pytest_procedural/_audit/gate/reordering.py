"""Finds a snapshot's traces again after they have changed places.

Trials are often numbered by their order, and so are the tasks of a log that names none.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import replace

from pytest_procedural._audit.gate.policy import FireKey
from pytest_procedural._audit.gate.snapshot import Snapshot, TraceId


def realigned(old: Snapshot, new: Snapshot, by_position: Collection[str]) -> Snapshot:
    """The old snapshot, with each trace under the name that it has in the new one.

    A trace moves only among its task's trials, or among the tasks that are named `by_position`,
    and only to where all that a snapshot records of it is the same. So no figure can differ.
    """
    shared = old.contracts.keys() & new.contracts.keys()
    before, after = _records(old, shared), _records(new, shared)
    groups: dict[str | None, list[TraceId]] = defaultdict(list)
    for trace in {**before, **after}:
        if before.get(trace) != after.get(trace):
            task = trace[0]
            # The last positions of a log that has become shorter are in the old snapshot alone.
            placed = task in by_position or (
                by_position and trace not in after and task.isdecimal()
            )
            groups[None if placed else task].append(trace)
    moves: dict[TraceId, TraceId] = {}
    for traces in groups.values():
        moves |= _moves(traces, before, after)
    return _renamed(old, moves) if any(was != now for was, now in moves.items()) else old


def _records(snapshot: Snapshot, contracts: Collection[str]) -> dict[TraceId, Hashable]:
    facts: dict[TraceId, set[tuple[str, Hashable]]] = defaultdict(set)
    for fire in snapshot.fires:
        if fire.contract in contracts:
            facts[fire.task, fire.trial].add((fire.contract, fire.id))
    for (id, trace), times in snapshot.undecided.items():
        if id in contracts:
            facts[trace].add((id, times))
    for verdict, traces in (("decided", snapshot.decided), ("unknown", snapshot.unknown)):
        for id in contracts:
            for trace in traces[id]:
                facts[trace].add((id, verdict))
    return {trace: (outcome, frozenset(facts[trace])) for trace, outcome in snapshot.traces.items()}


def _moves(
    traces: Iterable[TraceId], before: Mapping[TraceId, Hashable], after: Mapping[TraceId, Hashable]
) -> dict[TraceId, TraceId]:
    """Each old trace's new name, which is that of a new trace with an equal record.

    A trace that has no equal keeps its name if that is free, and else takes a name that is.
    """
    free = dict.fromkeys(sorted(traces, key=lambda trace: trace not in after))
    olds = [trace for trace in free if trace in before]
    equals: dict[Hashable, list[TraceId]] = defaultdict(list)
    for trace in filter(after.__contains__, reversed(free)):
        equals[after[trace]].append(trace)
    moves = {trace: equals[before[trace]].pop() for trace in olds if equals[before[trace]]}
    taken = set(moves.values())
    moves |= {trace: trace for trace in olds if trace not in moves and trace not in taken}
    taken.update(moves.values())
    spare = (trace for trace in free if trace not in taken)
    return moves | {trace: next(spare) for trace in olds if trace not in moves}


def _renamed(old: Snapshot, moves: Mapping[TraceId, TraceId]) -> Snapshot:
    def now(trace: TraceId) -> TraceId:
        return moves.get(trace, trace)

    def moved(fire: FireKey) -> FireKey:
        return FireKey(fire.contract, *now((fire.task, fire.trial)), fire.id)

    return replace(
        old,
        traces={now(trace): outcome for trace, outcome in old.traces.items()},
        fires=Counter(map(moved, old.fires.elements())),
        descriptions={moved(fire): words for fire, words in old.descriptions.items()},
        decided=defaultdict(set, {id: {*map(now, ts)} for id, ts in old.decided.items()}),
        unknown=defaultdict(set, {id: {*map(now, ts)} for id, ts in old.unknown.items()}),
        undecided={(id, now(trace)): times for (id, trace), times in old.undecided.items()},
    )
