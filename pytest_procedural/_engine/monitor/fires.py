"""Turns the monitor's breaches into the fires that users see."""

from dataclasses import replace

from pytest_procedural._base.text import printable
from pytest_procedural._engine.fire import Fire
from pytest_procedural._engine.monitor.lookups import any_of
from pytest_procedural._engine.monitor.memory import Breach


def to_fire(breach: Breach, *, task: str = "0", trial: int = 0) -> Fire:
    contract, event = breach.contract, breach.event
    # A guard stands on the agent's side, so it never sees the user's own tool calls.
    offline_only = "user_calls" in contract.needs and not event.memory.header.solo
    return Fire(
        contract=contract.id,
        task=task,
        trial=trial,
        message=event.message,
        call=event.call,
        tool=printable(event.tool) if event.kind in ("call", "result", "error") else None,
        refused=event.failed,
        explanation=printable(f"{contract.says} {breach.detail}".rstrip()),
        evidence=[replace(e, value=e.value and printable(e.value)) for e in breach.evidence],
        hint=breach.hint and printable(breach.hint),
        at_end=breach.at_end,
        blockable=not breach.at_end
        and event.by == "agent"
        and event.kind in ("message", "call")
        and contract.spec.mode in (None, "block")
        and not offline_only,
        judged=contract.reads.asks_judge,
        unchecked=breach.unchecked is not None,
        lookup=printable(any_of(breach.lookups[0].tools)) if breach.unchecked else None,
        severity=contract.spec.severity,
    )
