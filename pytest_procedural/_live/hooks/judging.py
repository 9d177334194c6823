"""Judges the latest step of a session, with the same monitor that audits its log."""

from collections.abc import Sequence

from msgspec.structs import replace

from pytest_procedural._base.errors import InputError
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.for_each import PatternFilter
from pytest_procedural._engine.monitor.monitor import Monitor, Outcome
from pytest_procedural._engine.monitor.plan import Plan, Router
from pytest_procedural._engine.monitor.rule import Rule
from pytest_procedural._engine.packs.selection import Selection
from pytest_procedural._traces.model import Item, Trace


class _NoOpRule(Rule):
    """Takes the place of a rule that keeps no state, while the past is replayed."""

    def handler(self, covering: PatternFilter) -> None:
        return None


def judge_step(
    selection: Selection, session: Trace, step: Sequence[Item], *, ending: bool = False
) -> tuple[Monitor, Outcome]:
    """What `step` causes after the session's messages. With `ending`, also what is still owed."""
    plan = selection.plan_for(session, domain=None)
    if not plan.router.rules.keys() - plan.suspended.keys():
        raise InputError("--contracts", "no contract is in force, so all would be allowed.")
    monitor = Monitor(_replay_plan(plan), unread=session.unread, stands_in=_as_strict)
    # Only a rule with state explains anything in the past. Not explaining spares a search of the
    # whole log for credentials, and what the step itself holds is still masked.
    monitor.memory.explain = not all(map(_is_stateless, plan.router.rules))
    monitor.feed(session.messages)
    monitor.plan, monitor.memory.explain = plan, True
    # The process ends here, so it does not matter that a trial cannot undo what facts deferred.
    with monitor.trial() as outcome:
        monitor.feed(step)
        if ending:
            monitor.end(at=step[-1].index)
            outcome.breaches.extend(monitor.owed())
    return monitor, outcome


def _as_strict(contract: Contract, other: Contract) -> bool:
    return contract.spec.mode in (None, "block", other.spec.mode)


def _is_stateless(contract: Contract) -> bool:
    return contract.key in ("require", "claimed") and not contract.form.patterns


def _replay_plan(plan: Plan) -> Plan:
    """Facts process the past only if the step reads them, so most steps parse no earlier line."""
    rules = plan.router.rules

    def rule_for(contract: Contract) -> Rule:
        return _NoOpRule(contract) if _is_stateless(contract) else rules[contract]

    return replace(plan, router=Router(plan.packs, [*rules], rule_for, live=False))
