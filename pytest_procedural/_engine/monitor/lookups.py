"""Tells a look-up that the agent skipped from a value that the log fails to show."""

from collections.abc import Hashable, Iterable
from typing import Any

from pytest_procedural._engine.expressions.event import ANY_KEY, NO_KEY, Event, Fact
from pytest_procedural._engine.expressions.facts import field_values
from pytest_procedural._engine.expressions.node import Node
from pytest_procedural._engine.expressions.values import NeverShown, Unknown, freeze
from pytest_procedural._engine.language.facts import DeclaredFact
from pytest_procedural._engine.monitor.elapsed import is_within
from pytest_procedural._engine.monitor.memory import Lookup, RuleEvent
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
