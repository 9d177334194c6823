"""Judges `claimed` at each of the agent's messages."""

from dataclasses import dataclass

from pytest_procedural._engine.expressions.evidence import evidence
from pytest_procedural._engine.fire import Evidence
from pytest_procedural._engine.forms.backing import (
    BackingRule,
    BackingState,
    Unbacked,
    as_said,
    quoted,
    with_full_stop,
)
from pytest_procedural._engine.forms.claims.call_index import CallIndex
from pytest_procedural._engine.forms.claims.checking import ClaimChecker
from pytest_procedural._engine.forms.claims.form import Claimed
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.monitor.memory import Memory, RuleEvent
from pytest_procedural._traces.masking.quoting import quote_json


@dataclass
class _ClaimState(BackingState):
    index: CallIndex


class ClaimRule(BackingRule[_ClaimState]):
    def __init__(self, contract: Contract) -> None:
        super().__init__(contract)
        assert isinstance(contract.form, Claimed)
        self._form = contract.form

    def new_state(self, memory: Memory) -> _ClaimState:
        return _ClaimState(CallIndex(memory))

    def judge(self, event: RuleEvent) -> Unbacked | None:
        if not event.text:
            return None
        return self._judge_state(event) if self._form.states else self._judge_deeds(event)

    def _judge_state(self, event: RuleEvent) -> Unbacked | None:
        sentence = next(self._form.reader.states(event.text, self._form.states), None)
        if sentence is None:
            return None
        event.memory.triggered.add(self.contract)
        (condition,) = self._form.nodes
        if condition.run(event):
            return None
        why = "The trace does not bear that out."
        return _unbacked(event, sentence, why, evidence(condition, event))

    def _judge_deeds(self, event: RuleEvent) -> Unbacked | None:
        if not (report := self._form.reader.report(event.text)).claims:
            return None
        state = self.state(event.memory)
        state.index.catch_up(state.events)
        for claim, finding in ClaimChecker(self._form, event, state.index).findings(report):
            event.memory.triggered.add(self.contract)
            if finding and finding.unknown:
                self.undecided(event, finding.why)
            elif finding:
                calls = [finding.call] if finding.call else []
                shown = [
                    Evidence(f"the call to {c.tool}", quote_json(c.args), *c.origin) for c in calls
                ]
                return _unbacked(event, claim.sentence, finding.why, shown)
        return None


def _unbacked(event: RuleEvent, sentence: str, why: str, shown: list[Evidence]) -> Unbacked:
    words = quoted(sentence)
    shown = [as_said(sentence, event.message), *shown]
    return Unbacked(f"The agent said {with_full_stop(words)} {why}", shown)
