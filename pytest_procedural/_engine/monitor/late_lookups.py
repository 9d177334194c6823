"""Hides a look-up from the other calls of its message, which did not wait for its answer."""

from collections.abc import Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from pytest_procedural._engine.expressions.event import Fact
from pytest_procedural._engine.expressions.values import Words
from pytest_procedural._engine.language.facts import DeclaredFact
from pytest_procedural._engine.monitor.memory import MISSING, BeforeBatch, Replaced, RuleEvent


def is_batched(call: RuleEvent) -> bool:
    """Whether the agent made other calls with this one, before any of them was answered."""
    return len(call.calls) > 1 and call.by == "agent" and not (call.turn and call.turn.in_order)


def note_answer(fact: Fact, values: Iterable[Hashable], result: RuleEvent) -> None:
    """Note that a look-up of the fact was answered, and which values it asked for."""
    memory, call, answers = result.memory, result.request, result.memory.answers[fact]
    noted = batch_of(fact, result)
    if noted is None and call and is_batched(call):
        memory.put(memory.before_batch, fact, noted := BeforeBatch(call.message, {}, {}))
    for value in values:
        if noted and value not in noted.answers:
            memory.put(noted.answers, value, {value: answers[value]} if value in answers else {})
        memory.put(answers, value, result)


def batch_of(fact: Fact, result: RuleEvent) -> BeforeBatch | None:
    """What was noted of the fact, if it was looked up in the message of this result's call."""
    noted, call = result.memory.before_batch.get(fact), result.request
    return noted if noted and call and noted.message == call.message else None


def note_entry(fact: DeclaredFact, key: Hashable, noted: BeforeBatch, event: RuleEvent) -> None:
    """Keep a copy of an entry that a late look-up is about to change."""
    if key in noted.entries:
        return
    if fact in (memory := event.memory).windows:
        memory.windows[fact].move_to(event)
    entry = memory.entries[fact].get(key, MISSING)
    if isinstance(entry, Words):
        texts, entry = entry.texts, Words()
        entry.texts += texts
    elif isinstance(entry, list) and fact.keep == "all":
        entry = [*entry]
    memory.put(noted.entries, key, {} if entry is MISSING else {key: entry})


def looked_up_late(facts: Collection[Fact], result: RuleEvent) -> list[Fact]:
    """Those of the facts that were looked up in the message of the call that this answers."""
    if result.request is None or not is_batched(result.request):
        return []
    for fact in facts:
        result.memory.current_entries(fact)  # A deferred update has noted nothing yet.
    return [fact for fact in facts if batch_of(fact, result)]


@contextmanager
def as_known_at_call(late: Collection[Fact], event: RuleEvent) -> Iterator[None]:
    """Hides what those look-ups showed, since the agent did not wait for them."""
    memory, noted = event.memory, event.memory.before_batch
    present = {fact: (memory.entries[fact], memory.answers[fact]) for fact in late}
    for fact, (entries, answers) in present.items():
        if fact in memory.windows:  # Or it would update the copy.
            memory.windows[fact].move_to(event)
        memory.entries[fact] = _as_it_was(entries, noted[fact].entries)
        memory.answers[fact] = _as_it_was(answers, noted[fact].answers)
    memory.before_batch = {}
    try:
        yield
    finally:
        memory.before_batch = noted
        for fact, (entries, answers) in present.items():
            memory.entries[fact], memory.answers[fact] = entries, answers


def _as_it_was(mapping: dict[Hashable, Any], replaced: Replaced) -> dict[Hashable, Any]:
    copy = mapping.copy()
    for key in filter(mapping.__contains__, replaced):
        if replaced[key]:
            copy |= replaced[key]
        else:
            del copy[key]
    return copy
