"""Compiles and judges `sourced`."""

from collections.abc import Iterable

from msgspec import Struct, field

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.text import series
from pytest_procedural._engine.expressions.hidden import hidden_value
from pytest_procedural._engine.expressions.node import Node
from pytest_procedural._engine.expressions.values import preview
from pytest_procedural._engine.fire import Evidence
from pytest_procedural._engine.forms.backing import BackingRule, BackingState, Unbacked
from pytest_procedural._engine.forms.sources import Sources, SourceText, sources
from pytest_procedural._engine.forms.wording import word_lists
from pytest_procedural._engine.language.context import FormInputs, kinds_of
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.patterns import Pattern
from pytest_procedural._engine.monitor.memory import Handler, Memory, RuleEvent
from pytest_procedural._engine.monitor.rule import PatternFilter
from pytest_procedural._engine.speech.english import SHORT_FORMS
from pytest_procedural._engine.speech.matching import ValueMatcher, as_text
from pytest_procedural._engine.speech.text import scalars
from pytest_procedural._traces.masking.detection import STAND_IN_START, is_stand_in
from pytest_procedural._traces.model import Gap

_MOST_SHOWN = 8  #: In the evidence.
_MOST_NAMED = 3  #: In the explanation.


class Sourced(Struct, eq=False):
    nodes: list[Node]
    sources: Sources
    matcher: ValueMatcher
    patterns: list[Pattern]
    needs: frozenset[Gap] = frozenset()


def sourced(inputs: FormInputs) -> Sourced:
    keys, place = inputs.spec.sourced, inputs.place / "sourced"
    assert keys is not None
    kinds = kinds_of(inputs.when)
    nodes = [inputs.context.value(s, kinds, place / "value" / n) for n, s in enumerate(keys.value)]
    same = {}
    for pair in word_lists(SHORT_FORMS, keys.words, place / "words")["same"]:
        short, _, long = map(str.strip, pair.casefold().partition("="))
        if not (short.isalnum() and long.isalnum()):
            cause = f"`{pair}` is not two words with `=` between them, as in `st = street`."
            raise InputError(place / "words" / "same", cause)
        same[short] = long
    trusted = sources(inputs, keys.by, place / "by")
    return Sourced(nodes, trusted, ValueMatcher(same), patterns=trusted.patterns)


class _SourcedState(BackingState):
    untrusted: list[RuleEvent] = field(default_factory=list)


class SourcedRule(BackingRule[_SourcedState]):
    """It also keeps what it does not trust, to say where a value did come from."""

    def __init__(self, contract: Contract) -> None:
        super().__init__(contract)
        assert isinstance(contract.form, Sourced)
        self._form = contract.form
        place = contract.place
        self._anywhere = [
            Pattern("message", "anyone", place),
            *(Pattern(kind, "agent", place) for kind in ("result", "error")),
        ]

    def new_state(self, memory: Memory) -> _SourcedState:
        return _SourcedState()

    def handler(self, covering: PatternFilter) -> Handler | None:
        handle = super().handler(covering)
        if covering(self._form.patterns) or not covering(self._anywhere):
            return handle

        def handle_untrusted(event: RuleEvent) -> None:
            if handle:
                handle(event)
            event.memory.append(self.state(event.memory).untrusted, event)

        return handle_untrusted

    def judge(self, event: RuleEvent) -> Unbacked | None:
        memory, form, state = event.memory, self._form, self.state(event.memory)
        values = [value for node in form.nodes for value in scalars(node.run(event))]
        texts = dict.fromkeys(filter(str.strip, map(as_text, values)))
        if texts:
            memory.triggered.add(self.contract)
        trusted = [*form.sources.known(memory, state.events)]
        origins = {text: self._origin(text, trusted) for text in texts}
        if not (lacking := [text for text in texts if origins[text] is None]):
            return None
        form.sources.check_recorded(memory)
        if all(map(is_stand_in, lacking)) and any(STAND_IN_START in str(s.data) for s in trusted):
            raise hidden_value()  # The source may have spelt it in another way.
        others = [*map(SourceText.of, state.untrusted)]
        origins |= {text: self._origin(text, others) for text in lacking}
        more = [f"{len(lacking) - _MOST_NAMED} more"] if lacking[_MOST_NAMED:] else []
        listed = series([*map(preview, lacking[:_MOST_NAMED]), *more], "and")
        why = f"{listed} did not come from {form.sources}."
        if (first := origins[lacking[0]]) and first.event:
            subject = "It" if len(lacking) == 1 else preview(lacking[0])
            why += f" {subject} came from {first.name}, in message {first.event.message}."
        in_order = [*dict.fromkeys([*lacking, *texts])][:_MOST_SHOWN]
        return Unbacked(why, [_evidence(text, origins[text], event) for text in in_order])

    def _origin(self, value: str, among: Iterable[SourceText]) -> SourceText | None:
        for source in among:
            sent = source.event.args if source.event else None
            if self._form.matcher.reveals(source.data, value, sent=sent):
                return source
        return None


def _evidence(value: str, origin: SourceText | None, event: RuleEvent) -> Evidence:
    if origin is None:
        return Evidence("given by nobody", preview(value), *event.origin)
    where = origin.event.origin if origin.event else (None, None)
    return Evidence(f"given by {origin.name}", preview(value), *where)
