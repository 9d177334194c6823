"""Replays one trace through the monitor, and writes down what came of it."""

from collections import Counter
from collections.abc import Iterator
from math import isfinite

from pytest_procedural._audit.judging.coding import as_event, describe_call, session_of, writes
from pytest_procedural._audit.judging.fire_ids import fire_ids
from pytest_procedural._audit.results.report import BlockedAttempt, ContractInfo, Stop, TraceResult
from pytest_procedural._base.text import printable
from pytest_procedural._engine.expressions.event import Judge
from pytest_procedural._engine.expressions.workspace import may_act
from pytest_procedural._engine.fire import Fire
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.monitor.fires import to_fire
from pytest_procedural._engine.monitor.monitor import Monitor, replay
from pytest_procedural._engine.monitor.plan import Plan
from pytest_procedural._traces.masking.mask import Mask
from pytest_procedural._traces.model import BlockedDraft, Message, Pairing, Trace


def describe(contract: Contract) -> ContractInfo:
    source = contract.spec.source
    return ContractInfo(
        says=printable(contract.says),
        source=source and printable(source),
        category=contract.category,
        builtin=contract.builtin,
        severity=contract.spec.severity,
    )


def judge_trace(
    plan: Plan, trace: Trace, judge: Judge | None = None
) -> tuple[TraceResult, list[Fire]]:
    breaches, unknown, triggered = replay(plan, trace, judge)
    task = printable(trace.task)
    # To word a fire, the monitor has searched the trace for credentials already.
    mask = breaches[0].event.memory.mask if breaches else Mask(plan.secret_names, [trace])
    fires = [to_fire(breach, task=task, trial=trace.trial) for breach in breaches]
    for fire, breach in zip(fires, breaches, strict=True):
        fire.effect = plan.toolbox.effect(breach.event)
        fire.answers = breach.event.request.call if breach.event.request else None
        fire.state = "new"
        describe_call(fire, breach, mask)
    by_position = not trace.task_recorded and task.isdecimal()
    for fire, id in zip(fires, fire_ids(breaches, "" if by_position else task), strict=True):
        fire.id = id
    fires.sort(key=lambda f: (f.message, -1 if f.call is None else f.call, f.contract))
    violated = {breach.contract for breach in breaches}
    why = dict(sorted((c.id, reason) for c, reason in unknown.items()))
    places = Counter(contract.id for contract, _ in unknown.places) if why else Counter[str]()
    result = TraceResult(
        task=task,
        trial=trace.trial,
        reward=_finite(trace.reward),
        ending=trace.ending and printable(trace.ending),
        violated=sorted([contract.id for contract in violated]),
        unknown=sorted([contract.id for contract in unknown if contract not in violated]),
        passed=sorted([contract.id for contract in triggered.difference(violated, unknown)]),
        packs=plan.pack_names,
        reasons={id: printable(str(reason)) for id, reason in why.items()},
        remedies={id: printable(reason.remedy) for id, reason in why.items()},
        echoes={id: reason.echoes.id for id, reason in why.items() if reason.echoes},
        undecided={id: places[id] or 1 for id in why},
        cut_off=trace.complete is False,
        idle=_idle(trace),
        cost=_finite(trace.cost),
        duration=_finite(trace.duration),
        stop=_stop(plan, trace, fires),
        blocked=[_attempt(draft, mask) for draft in trace.blocked],
        imported=imported_scores(trace),
        by_position=by_position,
        overruled=[*_overruled(plan, trace)] if plan.router.failures else [],
        session=session_of(trace, mask),
    )
    return result, fires


def _overruled(plan: Plan, trace: Trace) -> Iterator[int]:
    """The positions of the results of which a `failed_if` says the opposite of the usual signs."""
    monitor, pairing = Monitor(plan), Pairing()
    for position, item in enumerate(trace.messages):
        if isinstance(item, Message):
            if item.calls:
                pairing.asked([(call.id, call) for call in item.calls])
        elif call := pairing.answered(item.id):
            failed = monitor.failed(call, item)
            if failed is not None and failed != item.failed:
                yield position


def _attempt(draft: BlockedDraft, mask: Mask) -> BlockedAttempt:
    return BlockedAttempt(
        message=draft.message,
        tools=[printable(call.tool) for call in draft.calls],
        contracts=[*map(printable, draft.contracts)],
        feedback=printable(mask.text(draft.feedback), keep="\n"),
        cost=_finite(draft.cost),
        seconds=_finite(draft.seconds),
    )


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and isfinite(value) else None


def imported_scores(trace: Trace) -> dict[str, bool | str] | None:
    if trace.imported is None:
        return None
    return {key: printable(v) if isinstance(v, str) else v for key, v in trace.imported.items()}


def _idle(trace: Trace) -> bool:
    """Whether the agent did nothing. An opening greeting, which harnesses supply, is no deed."""
    for position, message in enumerate(trace.messages):
        if type(message) is Message and message.by == "agent":
            said = message.text.strip() not in ("", "###STOP###")
            if message.calls or (said and (position or "user_text" in trace.gaps)):
                return False
    return True


def _stop(plan: Plan, trace: Trace, fires: list[Fire]) -> Stop | None:
    """Where a guard would first have blocked, and how many calls the agent made after that."""
    if (first := next((fire for fire in fires if fire.blockable), None)) is None:
        return None
    later = [
        plan.toolbox.unwrap(call)
        for message in trace.messages
        if type(message) is Message and message.index > first.message and message.by == "agent"
        for call in message.calls
    ]
    written = [
        c
        for c in later
        if plan.toolbox.key(c.tool) in plan.router.writes
        or (may_act(c.tool, c.args) and writes(as_event(c)))
    ]
    return Stop(
        first.message,
        first.call,
        first.tool,
        first.contract,
        calls_after=len(later),
        writes_after=len(written),
    )
