"""`told`: the agent stated the amount that a call charges or refunds."""

from contextlib import suppress
from itertools import combinations

from msgspec import Struct, field

from pytest_procedural._base.errors import InputError
from pytest_procedural._engine.expressions.node import Node
from pytest_procedural._engine.expressions.values import NUMBER, Unknown, type_of
from pytest_procedural._engine.fire import Evidence
from pytest_procedural._engine.forms.backing import (
    BackingRule,
    BackingState,
    Unbacked,
    as_said,
    quoted,
    with_full_stop,
)
from pytest_procedural._engine.forms.wording import amount_reader, settle
from pytest_procedural._engine.language.context import FormInputs, kinds_of
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.patterns import Pattern
from pytest_procedural._engine.monitor.memory import Memory, RuleEvent
from pytest_procedural._engine.speech.language import is_foreign
from pytest_procedural._engine.speech.money import Amount, AmountReader, format_cents, in_cents
from pytest_procedural._traces.masking.quoting import quote_json
from pytest_procedural._traces.model import Gap

_MOST_PARTS = 12  #: A message with more amounts than this is a price list, and no bill.


class Told(Struct, eq=False):
    amount: Node
    times: Node
    may_omit: Node
    money: AmountReader
    patterns: list[Pattern]
    needs: frozenset[Gap] = frozenset()

    @property
    def nodes(self) -> list[Node]:
        return [self.amount, self.times, self.may_omit]


def told(inputs: FormInputs) -> Told:
    keys, place, context = inputs.spec.told, inputs.place / "told", inputs.context
    assert keys is not None
    kinds = kinds_of(inputs.when)
    if not kinds <= {"call", "result"}:
        raise InputError(inputs.place / "when", "`told` is about calls or their results.")
    return Told(
        amount=context.value(keys.amount, kinds, place / "amount"),
        times=context.value(keys.times, kinds, place / "times"),
        may_omit=context.condition(keys.may_omit, kinds, place / "may_omit"),
        money=amount_reader(keys.words, place / "words"),
        patterns=[Pattern("message", "agent", place)],
    )


class _ToldState(BackingState):
    calls: list[int] = field(default_factory=list)  #: The messages of earlier triggers.


class ToldRule(BackingRule[_ToldState]):
    def __init__(self, contract: Contract) -> None:
        super().__init__(contract)
        assert isinstance(contract.form, Told)
        self._form = contract.form

    def new_state(self, memory: Memory) -> _ToldState:
        return _ToldState()

    def judge(self, event: RuleEvent) -> Unbacked | None:
        form, memory, state = self._form, event.memory, self.state(event.memory)
        # Words beside the call come too late for the user to object.
        asked = (event.request or event).message
        said = [e for e in state.events if e.message < asked and e.text]
        bills = [(e, amounts) for e in reversed(said) if (amounts := form.money.stated(e.text))]
        # The first message after an earlier call reports on that, and quotes nothing for this one.
        last = max((call for call in state.calls if call < asked), default=None)
        memory.append(state.calls, asked)
        report = next((e.message for e in said if last is not None and e.message > last), last)
        fresh = (bill for bill in bills if report is None or bill[0].message > report)
        quote = next(((e, a) for e, amounts in fresh for a in amounts[::-1] if a.change), None)
        if quote is None and self._surely_optional(event):
            return None
        cents = _cents(form.amount, event)
        if not cents or any(self._states(amounts, cents, event) for _, amounts in bills):
            return None
        if any(a.several and a.change and a.cents > cents for _, amounts in bills for a in amounts):
            raise Unknown("the user was told a larger total, which may cover several actions")
        unread = (e.text for e in said[-3:] if is_foreign(e.text))
        if not bills and (text := next(unread, None)):
            reason = f"{quote_json(text, 100)} is in a language that is not known"
            if _heard(event, reason, text, cents):
                return None
        elif quote and self._surely_optional(event) and form.amount.run(event) < 0:
            # Where a refund need not be told, a charge that is quoted may be for something else.
            reason = f"{quoted(quote[1].sentence)} may or may not be about this call"
            if not quote[1].refund and not _misquoted(event, reason, quote[0].text):
                return None
        shown = [Evidence("the amount", format_cents(cents), *event.origin)]
        if quote:
            words = quoted(quote[1].sentence)
            shown.append(as_said(quote[1].sentence, quote[0].message))
            why = f"It comes to {format_cents(cents)}, but the agent said {with_full_stop(words)}"
            return Unbacked(why, shown)
        if form.may_omit.run(event) or any(_differ_by(amounts, cents) for _, amounts in bills):
            return None
        return Unbacked(f"It comes to {format_cents(cents)}, which the user was never told.", shown)

    def _surely_optional(self, event: RuleEvent) -> bool:
        with suppress(Unknown):
            return bool(self._form.may_omit.run(event))
        return False

    def _states(self, amounts: tuple[Amount, ...], cents: int, event: RuleEvent) -> bool:
        """Whether a message gives the amount whole, in parts, or as a price for each of several."""
        if any(amount.cents == cents for amount in amounts):
            return True
        values = [amount.cents for amount in amounts]
        if any(amount.each for amount in amounts):
            times = _cents(self._form.times, event) / 100
            values = [round(a.cents * times) if a.each else a.cents for a in amounts]
        sizes = (1, 2, 3) if len(values) <= _MOST_PARTS else (1,)
        return any(sum(parts) == cents for size in sizes for parts in combinations(values, size))


def _heard(event: RuleEvent, reason: str, text: str, cents: int) -> bool:
    doubt = Unknown.because(reason, "State the amount as a figure with its currency sign.")
    question = "Does the `message` tell the user of this `amount` of money?"
    return settle(event.memory, doubt, question, {"message": text, "amount": cents / 100})


def _misquoted(event: RuleEvent, reason: str, text: str) -> bool:
    doubt = Unknown.because(reason, "Tell the user what this call refunds.")
    question = "Does the `message` say that the user will be charged for this `call`?"
    call = {"tool": event.tool, "args": event.args}
    return settle(event.memory, doubt, question, {"message": text, "call": call})


def _cents(node: Node, event: RuleEvent) -> int:
    value = node.run(event)
    if type_of(value) != NUMBER or (cents := in_cents(value)) is None:
        raise node.bad_value(value, NUMBER)
    return cents


def _differ_by(amounts: tuple[Amount, ...], cents: int) -> bool:
    """An old price beside a new one tells the difference, where none is quoted."""
    values = {amount.cents for amount in amounts}
    return any(value + cents in values for value in values)
