"""Tells a look-up that the agent skipped from a value that the log fails to show."""

from collections.abc import Collection, Hashable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from pytest_procedural._engine.expressions.event import ANY_KEY, NO_KEY, Event, Fact
from pytest_procedural._engine.expressions.facts import field_values
from pytest_procedural._engine.expressions.node import Node
from pytest_procedural._engine.expressions.values import NeverShown, Unknown, Words, freeze
from pytest_procedural._engine.language.facts import DeclaredFact
from pytest_procedural._engine.monitor.elapsed import is_within
from pytest_procedural._engine.monitor.memory import (
    MISSING,
    BeforeBatch,
    Lookup,
    Replaced,
    RuleEvent,
)
from pytest_procedural._traces.tool_names import ToolName


def _lookup_for(fact: Fact, key: Hashable, event: RuleEvent) -> Lookup:
    """The look-up that would have shown this entry before the event. It may have no tool."""
    assert isinstance(fact, DeclaredFact)
    return Lookup(tuple(dict.fromkeys(fact.tools_that_show(event))), fact, key)


def who_is_at_fault(cause: Unknown, event: RuleEvent) -> Lookup | Unknown:
    """The look-up that the agent skipped, if that is the cause. Else the best reason to give."""
    if not (missing := cause.never_shown) or event.by != "agent":
        return cause
    fact, *key = missing.args
    answer = _answer_about(fact, key, event)
    if answer and (fact.window is None or is_within(fact.window, answer, event) is not False):
        return Unknown.because(
            f"`{answer.tool}` was called, but its answer in message {answer.message} did not "
            f"show {missing.entry}",
            f"Check that the fact `{fact.name}` fits what `{answer.tool}` returns.",
        )
    lookup = _lookup_for(*_fact_and_key(missing), event)
    return lookup if lookup.tools else cause


def what_was_skipped(missing: NeverShown, event: RuleEvent) -> str:
    fact, key = _fact_and_key(missing)
    lapse = event.memory.origins.get((fact, NO_KEY if key is ANY_KEY else key))
    if lapse and isinstance(fact, DeclaredFact) and fact.lapses:
        return f"After message {lapse.message} the agent did not look up {missing.entry} again"
    tools, wanted = _lookup_for(fact, key, event).tools, _parts([*missing.args[1:]])
    for failure in event.memory.failed.values():
        is_lookup = any(map(ToolName.of(failure.tool).matches, tools))
        if is_lookup and wanted <= {*map(str, field_values(failure.args))}:
            return f"Message {failure.message} is a failure, so the agent never saw {missing.entry}"
    listed = isinstance(fact, DeclaredFact) and fact.is_listing and event.memory.answers[fact]
    if listed and key is not ANY_KEY and fact.window is None:
        return f"No list that the agent asked for held {missing.entry}"
    return f"The agent never looked up {missing.entry}"


def _answer_about(fact: Fact, key: list[Any], event: RuleEvent) -> Event | None:
    """The result of a call that asked for this very entry. With no `key`, any will do."""
    answers = event.memory.answers[fact]
    if not key:
        return answers.get(NO_KEY)
    parts = _parts(key)
    found = (answers[part] for part in sorted(parts) if part in answers)
    return next((one for one in found if parts <= {*map(str, field_values(one.args))}), None)


def _parts(key: list[Any]) -> set[str]:
    return {*map(str, key[0] if key and type(key[0]) is list else key)}


def is_batched(call: RuleEvent) -> bool:
    """Whether the agent made other calls with this one, before any of them was answered."""
    return len(call.calls) > 1 and call.by == "agent" and not (call.turn and call.turn.in_order)


def note_answer(fact: Fact, values: Iterable[Hashable], result: RuleEvent) -> None:
    """Note that a look-up of the fact was answered, and which values it asked for."""
    memory, call, answers = result.memory, result.request, result.memory.answers[fact]
    noted = _batch_of(fact, call) if call and is_batched(call) else None
    for value in values:
        if noted and value not in noted.answers:
            memory.put(noted.answers, value, (answers.get(value, MISSING), None))
        memory.put(answers, value, result)


def _batch_of(fact: Fact, call: RuleEvent) -> BeforeBatch:
    memory = call.memory
    if (noted := memory.before_batch.get(fact)) is None or noted.message != call.message:
        if fact in memory.windows:
            memory.windows[fact].move_to(call)
        memory.put(memory.before_batch, fact, noted := BeforeBatch(call.message, {}, {}))
    return noted


def note_change(fact: DeclaredFact, key: Hashable, event: RuleEvent) -> None:
    """Call this before an event changes an entry, since a late look-up may have to be hidden."""
    memory, call = event.memory, event.request
    if not (call and (noted := memory.before_batch.get(fact)) and noted.message == call.message):
        return
    if memory.answers[fact].get(NO_KEY) is not event:  # It is no look-up, and so counts at once.
        if fact.keep == "latest":
            memory.discard(noted.entries, key)
    elif key not in noted.entries:
        entry = memory.entries[fact].get(key, MISSING)
        grows = entry is not MISSING and fact.keep in ("all", "words")
        length = len(entry if fact.keep == "all" else entry.texts) if grows else None
        memory.put(noted.entries, key, (entry, length))


def looked_up_late(facts: Collection[Fact], result: RuleEvent) -> list[Fact]:
    """Those of the facts that were looked up in the message of the call that this answers."""
    memory, call = result.memory, result.request
    if call is None or not is_batched(call):
        return []
    for fact in facts:  # Or an update that is still to be made would undo the hiding.
        memory.current_entries(fact)
        if fact in memory.windows:
            memory.windows[fact].move_to(result)
    noted = memory.before_batch
    return [fact for fact in facts if fact in noted and noted[fact].message == call.message]


@contextmanager
def as_known_at_call(late: Iterable[Fact], event: RuleEvent) -> Iterator[None]:
    """Hides what those look-ups showed, since the agent did not wait for them."""
    memory, noted = event.memory, event.memory.before_batch
    with ExitStack() as hidden:
        for fact in late:
            _put_back(memory.entries[fact], noted[fact].entries, hidden)
            _put_back(memory.answers[fact], noted[fact].answers, hidden)
        memory.before_batch = {}
        hidden.callback(setattr, memory, "before_batch", noted)
        yield


def _put_back(mapping: dict[Hashable, Any], earlier: Replaced, until: ExitStack) -> None:
    present = {key: mapping[key] for key in earlier if key in mapping}
    until.callback(mapping.update, present)
    for key in present:
        value, length = earlier[key]
        if value is MISSING:
            del mapping[key]
        else:
            mapping[key] = value if length is None else _first(length, value)


def _first(count: int, kept: list[Any] | Words) -> list[Any] | Words:
    if isinstance(kept, list):
        return kept[:count]
    words = Words()
    words.texts += kept.texts[:count]
    return words


def absent_lookups(condition: Node, event: RuleEvent) -> list[Lookup]:
    """The look-ups whose absence a false condition noticed, as `seen` and `in` do."""
    memory = event.memory
    absent: list[NeverShown] = []
    memory.absent = absent
    try:
        condition.run(event)
    finally:
        memory.absent = None
    empty = (fact for fact in condition.reads.facts if not memory.current_entries(fact))
    keys = [*map(_fact_and_key, absent)] or [(fact, ANY_KEY) for fact in empty]
    return [_lookup_for(fact, key, event) for fact, key in keys]


def _fact_and_key(missing: NeverShown) -> tuple[Fact, Hashable]:
    fact, *key = missing.args
    return fact, freeze(key[0]) if key else ANY_KEY


def any_of(tools: Iterable[str]) -> str:
    names = [{"reads": "a read", "*": "some tool"}.get(name, f"`{name}`") for name in tools]
    return " or ".join(names if len(names) < 4 else [*names[:2], "the like"])
