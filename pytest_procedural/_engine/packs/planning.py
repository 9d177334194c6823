"""Decides which contracts apply under a header, and which of them cannot be judged there."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from pytest_procedural._engine.expressions.event import EvaluationState, Event, Header
from pytest_procedural._engine.expressions.node import Node
from pytest_procedural._engine.expressions.values import Unknown
from pytest_procedural._engine.forms.table import rule_for
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.pack import Pack
from pytest_procedural._engine.language.toolbox import Spellings, Toolbox
from pytest_procedural._engine.monitor.memory import UnknownReason
from pytest_procedural._engine.monitor.plan import Plan, Router
from pytest_procedural._engine.speech.acts import SpeechReader
from pytest_procedural._traces.model import GAP_NAMES, Gap

_REVIEW = "Read the contract against the new policy, then replace it or switch it off."
_router = lru_cache(maxsize=64)(Router)


def holds_in(header: Header, condition: Node | None) -> bool:
    """Evaluate a condition on the header alone. It may raise Unknown."""
    known = EvaluationState(
        header, Toolbox(declared={}, spellings=Spellings(), offered=None, solo=header.solo)
    )
    return condition is None or bool(condition.run(Event(known, "start", "agent", message=0)))


def make_plan(
    packs: Sequence[Pack],
    contracts: Sequence[Contract],
    header: Header,
    *,
    tools: dict[str, dict[str, Any]] | None = None,
    gaps: frozenset[Gap] = frozenset(),
    live: bool = False,
    speech: SpeechReader | None = None,
) -> Plan:
    """The plan by which the monitor judges traces with this header.

    `tools` are those that the agent was offered, and `gaps` what the trace's format does not
    record. A `live` plan is for a guard.
    """
    lacking = "the guard does not see" if live else "the trace does not record"
    contracts = sorted(contracts, key=lambda contract: contract.id)
    if header.solo:
        gaps -= {"user_text", "user_calls"}
    active, suspended, always_unknown = [], {}, {}
    limits = dict(limit for pack in packs for limit in pack.limits(header.policy))
    for contract in contracts:
        if contract in limits and not limits[contract]:
            continue
        try:
            if not holds_in(header, contract.applies):
                continue
        except Unknown as unknown:
            suspended[contract] = UnknownReason(
                f"it is not known whether the contract applies: {unknown}", unknown.remedy
            )
        active.append(contract)
        if missing := sorted(contract.needs & gaps):
            what = GAP_NAMES[missing[0]]
            suspended[contract] = UnknownReason(f"{lacking} {what}", f"Use a log that has {what}.")
            if contract.trigger_needs & gaps:
                always_unknown[contract] = suspended[contract]
    suspended_for_tools = []
    for contract, changed in (
        found for pack in packs for found in pack.changed_passages(header.policy)
    ):
        reason = UnknownReason(changed.reason, _REVIEW)
        if contract in active and changed.passage.calls:
            suspended_for_tools.append((contract, changed.passage.calls, reason))
        elif contract in active:
            suspended.setdefault(contract, reason)
    router = _router(tuple(packs), tuple(active), rule_for, live, frozenset(limits.items()))
    toolbox = Toolbox(
        declared=router.tools, spellings=router.spellings, offered=tools, solo=header.solo
    )
    return Plan(
        packs,
        contracts,
        header,
        toolbox,
        router,
        suspended=suspended,
        always_unknown=always_unknown,
        suspended_for_tools=suspended_for_tools,
        speech=speech,
    )
