"""`require`: conditions that must be true at the trigger."""

from contextlib import suppress
from functools import partial

from msgspec import Struct, field

from pytest_procedural._engine.expressions.evidence import evidence
from pytest_procedural._engine.expressions.node import Node
from pytest_procedural._engine.expressions.values import (
    BadArgument,
    NeverListed,
    Unknown,
    weightier,
)
from pytest_procedural._engine.fire import Evidence
from pytest_procedural._engine.language.context import FormInputs, kinds_of
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.patterns import Pattern
from pytest_procedural._engine.monitor.ambiguous_result import AmbiguousResult
from pytest_procedural._engine.monitor.late_lookups import as_known_at_call, looked_up_late
from pytest_procedural._engine.monitor.lookups import absent_lookups
from pytest_procedural._engine.monitor.memory import Breach, Handler, RuleEvent
from pytest_procedural._engine.monitor.rule import MAYBE, YES, PatternFilter, Rule
from pytest_procedural._traces.model import Gap


class Require(Struct, eq=False):
    nodes: list[Node]  #: One node, in which the conditions are joined.
    patterns: list[Pattern] = field(default_factory=list)
    needs: frozenset[Gap] = frozenset()


def require(inputs: FormInputs) -> Require:
    place = inputs.place / "require"
    return Require([inputs.context.condition(inputs.spec.require, kinds_of(inputs.when), place)])


class RequireRule(Rule):
    def __init__(self, contract: Contract) -> None:
        super().__init__(contract)
        (self._condition,) = contract.form.nodes

    def handler(self, covering: PatternFilter) -> Handler | None:
        if not (when := covering(self.contract.when)):
            return None
        # Only a result or an item of a `for` can be unknown by itself; see `Event.why_unknown`.
        if any(not (p.condition or p.loop) and p.kind not in ("result", "error") for p in when):
            return self._check
        return partial(self._check_if, when)

    def _check(self, event: RuleEvent) -> None:
        event.memory.triggered.add(self.contract)
        try:
            if not self._condition.run(event):
                self._fire(event)
            elif event.request and (late := looked_up_late(self.contract.reads.facts, event)):
                with as_known_at_call(late, event):
                    self._check(event)
        except Unknown as unknown:
            if not (isinstance(unknown, NeverListed) and self._fires_on_empty_lists(event)):
                self.undecided(event, unknown)
        except BadArgument as bad:
            self.blame(event, bad)

    def _fires_on_empty_lists(self, event: RuleEvent) -> bool:
        """A contract such as `x in listed` demands the look-up itself, so its fire is no guess."""
        event.memory.unlisted_is_empty = True
        try:
            if is_false := not self._condition.run(event):
                self._fire(event)
        except (Unknown, BadArgument):
            return False
        finally:
            event.memory.unlisted_is_empty = False
        return is_false

    def _check_if(self, when: list[Pattern], event: RuleEvent) -> None:
        found = self.trigger(when, event)
        is_about_answer = (
            isinstance(found.cause, AmbiguousResult)
            and event.kind == "result"
            and found.cause.is_tested_by(self._condition)
        )
        if found.truth == YES or is_about_answer:
            self._check(event)
        elif found.truth == MAYBE:
            # If the condition holds, it does not matter whether the contract was triggered.
            cause = found.cause
            try:
                with as_known_at_call(looked_up_late(self.contract.reads.facts, event), event):
                    if self._condition.run(event):
                        return
            except Unknown as unknown:
                cause = weightier(cause, unknown) if isinstance(cause, Unknown) else cause
            except BadArgument:
                pass
            self.undecided(event, cause)

    def _fire(self, event: RuleEvent) -> None:
        shown = evidence(self._condition, event) if event.memory.explain else []
        clauses = "" if self.contract.explain else "; ".join(map(_as_clause, shown))
        detail = f"Here {clauses}." if clauses else ""
        breach = self.breach(event, detail, shown)
        if earlier := self._same_breach_at_call(breach):
            breach = earlier
        else:
            event.memory.breaches.append(breach)
        breach.self_evident = bool(self.contract.reads.facts) and self._fails_by_itself(event)
        if self._condition.reads.absence and not breach.self_evident:
            breach.lookups = absent_lookups(self._condition, event)

    def _same_breach_at_call(self, breach: Breach) -> Breach | None:
        """A call and its result that fire in the same words make one fire."""
        call = breach.event.request
        if call is None or not any(pattern.kind == "call" for pattern in self.contract.when):
            return None
        same = (b for b in call.memory.breaches if b.event is call and b.contract is self.contract)
        return next((b for b in same if b.detail == breach.detail), None)

    def _fails_by_itself(self, event: RuleEvent) -> bool:
        """Whether the trigger, and one condition that is false, read no fact."""
        when = (pattern for pattern in self.contract.when if pattern.kind == event.kind)
        if any(node.reads.facts for pattern in when for node in pattern.nodes):
            return False
        for part in self._condition.parts if self._condition.role == "and" else ():
            with suppress(Unknown, BadArgument):
                if not part.reads.facts and part.run(event) is False:
                    return True
        return False


def _as_clause(item: Evidence) -> str:
    return f"`{item.name}` " + ("was never seen" if item.value is None else f"is {item.value}")
