"""How an expression reads a fact."""

from collections.abc import Iterator
from typing import Any

from pytest_procedural._engine.expressions.codegen import Writer
from pytest_procedural._engine.expressions.event import ANY_KEY, NO_KEY, Event, Fact, Origin
from pytest_procedural._engine.expressions.node import Node, Reads
from pytest_procedural._engine.expressions.values import (
    RECORD,
    WORDS,
    NeverShown,
    NotStructured,
    freeze,
)


def fact_node(fact: Fact) -> Node:
    """The expression that consists of the fact's name."""

    def nothing_yet(event: Event) -> Any:
        if failure := event.memory.unknown_keys[fact].get(NO_KEY):
            raise fact.lost(failure)
        if fact.keep in ("latest", "first"):
            raise NeverShown(fact)
        fact.check_listed(event)
        return fact.empty()

    def emit(w: Writer) -> str:
        entries = entries_of(w, fact)
        if not fact.keyed:
            return w.assign(f"{entries}[{w.ref(NO_KEY)}] if {entries} else {w.ref(nothing_yet)}(e)")
        w.line(f"for f in m.unknown_keys[{w.ref(fact)}].values(): raise {w.ref(fact.lost)}(f)")
        w.line(f"if not {entries}: {w.ref(fact.check_listed)}(e)")
        return entries

    return Node(
        emit,
        fact.name,
        type=RECORD if fact.keyed else WORDS if fact.keep == "words" else None,
        reads=Reads(facts=frozenset({fact}), absence=fact.keyed or fact.keep != "latest"),
        origin=None if fact.keyed else lambda event: origin_of(fact, event, key=[]),
        fact=fact,
    ).with_operation("fact", operator=fact)


def entries_of(w: Writer, fact: Fact) -> str:
    name = w.ref(fact)
    if fact.window is not None:
        w.line(f"if {name} in m.windows: m.windows[{name}].move_to(e)")
    return w.assign(f"m.current_entries({name}) if {name} in m.backlog else m.entries[{name}]")


def origin_of(fact: Fact, event: Event, key: Any) -> Origin | None:
    """Where the fact's entry for this key last changed."""
    return event.memory.origins.get((fact, freeze(key)))


def check_not_missed(fact: Fact, event: Event, key: Any) -> None:
    """Raises `LostValue` if the fact may lack this key only because it misread an event."""
    unknown_keys = event.memory.unknown_keys[fact]
    if failure := unknown_keys.get(freeze(key)) or unknown_keys.get(ANY_KEY):
        raise fact.lost(failure)
    parts = {str(part) for part in (key if type(key) is list else [key])}
    for failure in event.memory.keyless_events.get(fact, ()):
        answer = failure.event
        named = {*map(str, field_values([answer.args, answer.parsed]))}
        prose = _letters(answer.text) if isinstance(failure.cause, NotStructured) else ""
        if all(part in named or (prose and _letters(part) in prose) for part in parts):
            raise fact.lost(failure)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


def field_values(value: Any) -> Iterator[Any]:
    """The texts and numbers under any key of a value. A list of ids only refers to records."""
    for item in value.values() if type(value) is dict else value if type(value) is list else ():
        if type(item) in (dict, list):
            yield from field_values(item)
        elif type(value) is dict:
            yield item
