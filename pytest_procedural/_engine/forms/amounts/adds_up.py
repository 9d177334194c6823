"""`adds_up`: an amount is one that the agent was shown, or follows from those by simple sums."""

from collections.abc import Iterator
from itertools import chain, takewhile

from msgspec import Struct, field

from pytest_procedural._base.errors import InputError
from pytest_procedural._engine.expressions.node import Node
from pytest_procedural._engine.expressions.values import NUMBER
from pytest_procedural._engine.fire import Evidence
from pytest_procedural._engine.forms.amounts.sums import Sums
from pytest_procedural._engine.forms.backing import BackingRule, BackingState, Unbacked, as_said
from pytest_procedural._engine.forms.sources import Sources, SourceText, sources
from pytest_procedural._engine.forms.wording import amount_reader
from pytest_procedural._engine.language.context import FormInputs, kinds_of
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.patterns import Pattern
from pytest_procedural._engine.monitor.memory import Memory, RuleEvent
from pytest_procedural._engine.speech.money import (
    AmountReader,
    decimals,
    format_cents,
    in_cents,
    is_written,
)
from pytest_procedural._engine.speech.text import scalars
from pytest_procedural._traces.model import Gap


class AddsUp(Struct, eq=False):
    nodes: list[Node]  #: The amounts. None are given where those of the message are meant.
    sources: Sources
    known: list[int]  #: Amounts that need no source.
    money: AmountReader
    patterns: list[Pattern]
    needs: frozenset[Gap]


def adds_up(inputs: FormInputs) -> AddsUp:
    keys, place = inputs.spec.adds_up, inputs.place / "adds_up"
    assert keys is not None
    if not keys.amount and any(p.kind != "message" or p.by != "agent" for p in inputs.when):
        cause = "give `amount`, unless `when` is the agent's messages: `{message: agent}`."
        raise InputError(place, cause)
    kinds, trusted = kinds_of(inputs.when), sources(inputs, keys.by, place / "by")
    return AddsUp(
        [inputs.context.value(s, kinds, place / "amount" / n) for n, s in enumerate(keys.amount)],
        sources=trusted,
        known=[cents for cents in map(in_cents, keys.known) if cents],
        money=amount_reader(keys.words, place / "words"),
        patterns=trusted.patterns,
        needs=frozenset() if keys.amount else frozenset({"agent_text"}),
    )


class _AddsUpState(BackingState):
    sums: Sums
    #: The texts that `sums` has been shown, each by its event if it has one.
    shown: dict[RuleEvent | str, str] = field(default_factory=dict)
    worked_out: dict[int, bool] = field(default_factory=dict)  #: Amounts that added up before.
    fired: dict[int, bool] = field(default_factory=dict)  #: Amounts that fired, and fire no more.


class AddsUpRule(BackingRule[_AddsUpState]):
    def __init__(self, contract: Contract) -> None:
        super().__init__(contract)
        assert isinstance(contract.form, AddsUp)
        self._form = contract.form

    def new_state(self, memory: Memory) -> _AddsUpState:
        return _AddsUpState(Sums(self._form.known))

    def judge(self, event: RuleEvent) -> Unbacked | None:
        memory, form = event.memory, self._form
        if not (amounts := self._amounts(event)):
            return None
        memory.triggered.add(self.contract)
        state = self.state(memory)
        sums, worked_out, fired = state.sums, state.worked_out, state.fired
        open_amounts = [cents for cents in amounts if form.nodes or cents not in fired]
        reached = open_amounts
        # Most amounts are copied from a source, and then nothing needs to be worked out.
        fresh = (cents for cents in open_amounts if cents not in worked_out)
        if all(self._is_written(cents, memory) for cents in fresh):
            open_amounts = []
            sums.add_terms(reached, memory)
        else:
            for source in reversed([*self._new_sources(memory)]):
                memory.put(state.shown, source.event or source.text, source.text)
                sums.show(form.money.shown(source.data), memory)
            reached = []
            open_amounts = sums.unreached(open_amounts, reached, memory)
            if open_amounts and not form.nodes:
                # The working may be shown in figures that have no currency beside them.
                open_amounts = sums.unreached(open_amounts, reached, memory, decimals(event.text))
        for cents in reached:
            memory.put(worked_out, cents, True)
        if not open_amounts:
            return None
        form.sources.check_recorded(memory)
        for cents in open_amounts:
            memory.put(fired, cents, True)
        cents = open_amounts[0]
        why = (
            f"The amount {format_cents(cents)} did not come from {form.sources}, "
            "and is no simple sum or difference of amounts that did."
        )
        if sentence := amounts[cents]:
            return Unbacked(why, [as_said(sentence, event.message)])
        return Unbacked(why, [Evidence("the amount", format_cents(cents), *event.origin)])

    def _amounts(self, event: RuleEvent) -> dict[int, str]:
        """The amounts to check, each with the sentence that states it, if one does."""
        if not self._form.nodes:
            stated = self._form.money.stated(event.text)
            return {a.cents: a.sentence for a in stated if a.cents and not a.rough}
        found = {}
        for node in self._form.nodes:
            value = node.run(event)
            for item in scalars(value) if type(value) is list else [value]:
                if type(item) is str or (cents := in_cents(item)) is None:
                    raise node.bad_value(item, NUMBER)
                found[cents] = ""
        return found

    def _is_written(self, cents: int, memory: Memory) -> bool:
        if any(is_written(cents, source.text) for source in self._new_sources(memory)):
            return True
        return is_written(cents, "\n".join(self.state(memory).shown.values()))

    def _new_sources(self, memory: Memory) -> Iterator[SourceText]:
        """Those that the sums have not been shown, the newest first."""
        state, trusted = self.state(memory), self._form.sources

        def is_recent(source: SourceText) -> bool:
            if (event := source.event) is None:
                return False
            # A proposal becomes a source only once it is answered, so later than some results.
            return event not in state.shown or (trusted.has_proposals and event.kind != "message")

        recent = takewhile(is_recent, trusted.known(memory, state.events))
        known = chain(recent, trusted.known(memory, ()))
        return (source for source in known if (source.event or source.text) not in state.shown)
