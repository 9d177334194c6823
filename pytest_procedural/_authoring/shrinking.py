"""Shrinks the trace behind a fire to a short example that fires for the same reason."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

from pytest_procedural._authoring.scripts import Script, ScriptTurn, Sentences, as_script
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.expressions.event import Judge
from pytest_procedural._engine.expressions.node import CompileError
from pytest_procedural._engine.fire import Fire
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.monitor.memory import Breach
from pytest_procedural._engine.monitor.plan import Plan
from pytest_procedural._engine.packs.examples import Example, run_example
from pytest_procedural._engine.packs.notation import read_script
from pytest_procedural._traces.masking.mask import Mask
from pytest_procedural._traces.model import Message, Trace

_MESSAGE_NUMBER = LazyRegex(r"(?<=message )\d+")
#: Whether the script, as it is now, still shows the fire.
_StillFires = Callable[[], bool]


def shrink(
    plan: Plan, trace: Trace, fire: Fire, *, keep: Collection[int] = (), judge: Judge | None = None
) -> str | None:
    """A script from which no message, call, sentence or field of a result can be taken.

    The messages numbered in `keep` stay whole. None if the notation cannot show the fire.
    """
    contract = next(contract for contract in plan.contracts if contract.id == fire.contract)
    # A pack for no domain in particular borrows its examples' tools from a built-in one.
    domains = dict.fromkeys([plan.header.domain, *(p.name for p in plan.packs if p.builtin)])
    for domain in domains:
        script = as_script(trace, domain, Mask(plan.secret_names, [trace]))
        if holds := _test_for(script, fire, contract, plan, judge):
            kept = [turn for turn in script.turns if _numbers(turn).intersection(keep)]
            before = None
            while before != (before := str(script)):  # One removal can make another possible.
                _minimize_script(script, holds, kept)
            return before
    return None


def _numbers(turn: ScriptTurn) -> set[int | None]:
    return {turn.index, *(call.answered_at for call in turn.calls)}


def _test_for(
    script: Script, fire: Fire, contract: Contract, plan: Plan, judge: Judge | None
) -> _StillFires | None:
    """None unless the whole script has a fire of the contract in the place of this one."""
    pack = next(pack for pack in plan.packs if contract in pack.contracts)
    fire_turn = next((turn for turn in script.turns if fire.message in _numbers(turn)), None)

    def breaches_in_place() -> Iterator[Breach]:
        try:
            trace = read_script(str(script))
        except CompileError:
            return
        example = Example(contract, "fire", "violated", trace, contract.place)
        messages = [item.index for item in trace.messages if isinstance(item, Message)]
        turns = dict(zip(messages, script.turns, strict=False))
        for breach in run_example(pack, example, judge).breaches:
            event = breach.event.request or breach.event
            if event.kind in ("start", "end") or turns.get(event.message) is fire_turn:
                yield breach

    def similarity(breach: Breach) -> tuple[bool, bool]:
        event = breach.event.request or breach.event
        same_call = event.call == (fire.call if fire.answers is None else fire.answers)
        return same_call, _without_numbers(fire.explanation).endswith(
            _without_numbers(breach.detail)
        )

    if (breach := max(breaches_in_place(), key=similarity, default=None)) is None:
        return None
    wanted = _reasons(breach)
    return lambda: wanted in map(_reasons, breaches_in_place())


def _without_numbers(text: str) -> str:
    return _MESSAGE_NUMBER.sub("", " ".join(text.split()))


def _reasons(breach: Breach) -> object:
    """What must stay the same: the call, its result, the explanation and the deciding values."""
    event = breach.event.request or breach.event
    call = None if event.call is None else event.calls[event.call]
    evidence = [(item.name, item.value) for item in breach.evidence]
    action = call and (call.tool, call.args, breach.event.failed)
    return breach.event.kind, action, _without_numbers(breach.detail), evidence


def _minimize_script(script: Script, holds: _StillFires, kept: Collection[ScriptTurn]) -> None:
    _minimize(script.turns, lambda: all(turn in script.turns for turn in kept) and holds())
    _minimize_nested(script.header, holds)
    for turn in script.turns:
        if turn not in kept:
            _minimize(turn.calls, holds)
            # A message without words or calls would be no message that anyone sends.
            _minimize(turn.text, holds, least=0 if turn.calls else 1)
            for call in turn.calls:
                if isinstance(call.answer, Sentences):
                    _minimize(call.answer, holds, least=1)  # Without any, it would read as `ok`.
                else:
                    _minimize_nested(call.answer, holds)


def _minimize_nested(value: Any, holds: _StillFires) -> None:
    if isinstance(value, dict | list):
        _minimize(value, holds)
        for inner in value.values() if isinstance(value, dict) else value:
            _minimize_nested(inner, holds)


def _minimize(parts: list[Any] | dict[str, Any], holds: _StillFires, least: int = 0) -> None:
    """Removes in place each stretch that is not needed: all, then halves, and so on."""
    entries = [*parts.items()] if isinstance(parts, dict) else [*parts]

    def become(new: list[Any]) -> None:
        parts.clear()
        if isinstance(parts, dict):
            parts.update(new)
        else:
            parts.extend(new)

    size = len(entries)
    while size:
        end = len(entries)
        while end > 0:
            start = max(end - size, 0)
            become(fewer := entries[:start] + entries[end:])
            if len(fewer) >= least and holds():
                entries = fewer
            end = start
        size //= 2
    become(entries)
