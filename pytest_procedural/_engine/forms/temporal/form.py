"""Compiles each way of writing a temporal contract to a formula over named events."""

from datetime import timedelta

from msgspec import Struct, field

from pytest_procedural._engine.expressions.compiler import parse
from pytest_procedural._engine.expressions.node import Node
from pytest_procedural._engine.forms.temporal.formulas import Formulas
from pytest_procedural._engine.language.context import FormInputs, at
from pytest_procedural._engine.language.patterns import Pattern
from pytest_procedural._traces.model import Gap


class Temporal(Struct, eq=False):
    key: str  #: The key that the contract was written with: `formula`, or that of a short form.
    formulas: Formulas = field(default_factory=Formulas)
    root: int = 0  #: The formula that must hold at each trigger.
    #: The events that the formula names. A short form's own come first, then `until` or `before`.
    events: list[list[Pattern]] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    needs: frozenset[Gap] = frozenset()
    window: timedelta | None = None  #: How near in time a short form's event must be.

    @property
    def patterns(self) -> list[Pattern]:
        return [pattern for event in self.events for pattern in event]

    def event(self, patterns: list[Pattern]) -> int:
        self.events.append(patterns)
        return self.formulas.add("event", len(self.events) - 1)


def past(inputs: FormInputs) -> Temporal:
    """`preceded_by` and `never_after`."""
    form = Temporal(inputs.key, window=inputs.window)
    wanted = form.event(inputs.patterns(inputs.key))
    earlier = form.formulas.earlier(wanted, form.event(inputs.patterns("until")))
    form.root = earlier if inputs.key == "preceded_by" else form.formulas.negate(earlier)
    return form


def future(inputs: FormInputs) -> Temporal:
    """`next` and `eventually`."""
    form, patterns = Temporal(inputs.key, window=inputs.window), inputs.patterns(inputs.key)
    wanted, deadline = form.event(patterns), form.event(inputs.patterns("before"))
    if isinstance(count := 1 if inputs.key == "next" else inputs.spec.within, int):
        # The next result is the next result, whether it succeeded or not.
        kinds = [
            Pattern(kind, p.by, p.place, loop=p.loop)
            for p in patterns
            for kind in (("result", "error") if p.kind in ("result", "error") else (p.kind,))
        ]
        form.root = form.formulas.within(count, form.event(kinds), wanted, deadline)
    else:
        form.root = form.formulas.later(wanted, deadline)
    return form


def formula(inputs: FormInputs) -> Temporal:
    form = Temporal(inputs.key)
    named: dict[str, int] = {}

    def event(name: str) -> int:
        if name not in named:
            named[name] = form.event(
                inputs.context.patterns([name], inputs.place / inputs.key, inputs.per)
            )
        return named[name]

    with at(inputs.place / inputs.key):
        form.root = form.formulas.read(parse(inputs.spec.formula or ""), event)
    return form
