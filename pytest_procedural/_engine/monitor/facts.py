"""Keeps facts up to date."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import partial
from typing import Any

from msgspec.structs import replace

from pytest_procedural._engine.expressions.builders import join_conditions
from pytest_procedural._engine.expressions.event import ANY_KEY, NO_KEY, FailedUpdate
from pytest_procedural._engine.expressions.facts import field_values
from pytest_procedural._engine.expressions.node import Node, reads_of
from pytest_procedural._engine.expressions.values import (
    NUMBER,
    BadArgument,
    IndexOutOfRange,
    LostValue,
    NeverShown,
    NotStructured,
    Unknown,
    Unseen,
    Words,
    freeze,
    type_of,
)
from pytest_procedural._engine.language.facts import DeclaredFact, Feed
from pytest_procedural._engine.language.patterns import Pattern, reads_answer
from pytest_procedural._engine.monitor.ambiguous_result import AmbiguousResult
from pytest_procedural._engine.monitor.fact_window import FactWindow
from pytest_procedural._engine.monitor.late_lookups import (
    as_known_at_call,
    batch_of,
    looked_up_late,
    note_answer,
    note_entry,
)
from pytest_procedural._engine.monitor.memory import (
    MISSING,
    BeforeBatch,
    Handler,
    Memory,
    RuleEvent,
)

_MOST_UNINDEXED = 128
#: These answers say that a call worked, and nothing of any record.
_ACKNOWLEDGEMENTS = ("ok", "done", "success")
#: No entry has this key, so a failure under it makes only the fact as a whole unknown.
_SOME_KEY = object()


class FactUpdater:
    """Updates a fact from the events that some of a feed's patterns cover."""

    def __init__(
        self, fact: DeclaredFact, feed: Feed, patterns: list[Pattern], *, live: bool
    ) -> None:
        self._fact, self._feed, self._live = fact, feed, live
        self._condition = _conditions(patterns)
        self._shows = feed in fact.showing_feeds
        self._facts_read = reads_of(fact.nodes).facts
        self._optional_field = _optional_field(feed.value)
        self._is_one_list_for_a_key = (
            feed.lists_a_result
            and fact.keep not in ("latest", "first")
            and fact.window is None
            and feed.key is not None
            and not _has_variable(feed.key)
        )
        # Offline, a fact that depends on its events alone is updated only when it is read.
        at_once = live or self._facts_read or fact.window is not None
        self.handler: Handler = self._update if at_once else self._defer

    def _defer(self, event: RuleEvent) -> None:
        """Queue the event, to be applied when an expression next reads the fact."""
        event.memory.backlog[self._fact].append(partial(self._update, event))

    def _update(self, event: RuleEvent) -> None:
        fact, loop = self._fact, self._feed.loop
        if fact.keep == "first" and not fact.keyed and self._is_final(NO_KEY, event):
            return
        if self._is_look_up(event):
            asked_for = map(str, field_values(event.args) if fact.keyed else ())
            note_answer(fact, (NO_KEY, *asked_for), event)
        why_unknown: Exception | None = event.why_unknown
        if isinstance(why_unknown, AmbiguousResult) and event.kind == "result":
            nodes = [*self._feed.nodes, *filter(None, [self._condition])]
            why_unknown = None if why_unknown.is_kept_by(nodes) else why_unknown
        try:
            if self._condition is not None and not self._condition.run(event):
                return
        except (Unknown, BadArgument) as cause:
            why_unknown = cause
        if loop is None:
            self._add_entry(event, why_unknown)
            return
        try:
            if self._is_one_list_for_a_key and why_unknown is None:
                self._start_entry(event)
            for item_unknown in loop.run(event):
                self._add_entry(event, why_unknown or item_unknown)
        except (Unknown, BadArgument) as cause:
            if fact.keyed:
                self._note_keyless(event, cause)
            else:
                self._invalidate(NO_KEY, event, cause)

    def _is_look_up(self, event: RuleEvent) -> bool:
        toolbox = event.memory.toolbox
        return self._shows and event.kind == "result" and toolbox.effect(event) != "write"

    def _start_entry(self, event: RuleEvent) -> None:
        """An empty list is an answer too."""
        assert self._feed.key
        entries, key = event.memory.entries[self._fact], freeze(self._feed.key.run(event))
        if key is not None and key not in entries and not self._is_final(key, event):
            if (noted := batch_of(self._fact, event)) and self._is_look_up(event):
                note_entry(self._fact, key, noted, event)
            event.memory.put(entries, key, self._fact.empty())
            event.memory.put(event.memory.origins, (self._fact, key), event.origin)

    def _add_entry(self, event: RuleEvent, why_unknown: Exception | None) -> None:
        """Make one entry. With `why_unknown`, the event may not count, so the value is unknown."""
        feed = self._feed
        try:
            if feed.condition is not None and not feed.condition.run(event):
                return
        except (Unknown, BadArgument) as cause:
            why_unknown = cause
        try:
            key = NO_KEY if feed.key is None else freeze(feed.key.run(event))
        except (Unknown, BadArgument) as cause:
            self._note_keyless(event, cause)
            return
        if key is None or self._is_final(key, event):
            return
        if why_unknown is None:
            try:
                if self._optional_field and _is_prose(event):
                    self._optional_field.run(event)  # A record may lack it, but prose may hide it.
                self._store(key, feed.value.run(event), event)
                return
            except (Unknown, BadArgument) as cause:
                why_unknown = cause
        self._invalidate(key, event, why_unknown)

    def _note_keyless(self, event: RuleEvent, cause: Exception) -> None:
        """An event without a key must not make a record that was shown seem never to have been."""
        memory, fact, failure = event.memory, self._fact, FailedUpdate(event, cause)
        if isinstance(cause, NotStructured | LostValue):
            if event.text.isalpha():  # One word tells only of what the call named.
                memory.append(memory.keyless_events[fact], failure)
                if event.text.lower() in _ACKNOWLEDGEMENTS:
                    return
            elif isinstance(cause, NotStructured) and self._feed.loop is None and event.args:
                # The answer to a request for one record is about a key that one of them names.
                memory.append(memory.keyless_events[fact], failure)
                memory.put(memory.unknown_keys[fact], _SOME_KEY, failure)
            else:
                memory.put(memory.unknown_keys[fact], ANY_KEY, failure)
            # What was known of the records that the call named may be out of date.
            for key in [key for key in field_values(event.args) if key in memory.entries[fact]]:
                self._invalidate(key, event, cause)
        elif type(cause) in (Unseen, NeverShown) and event.kind == "result":
            # One tool may return several kinds of record, so only the keys in it become unknown.
            memory.append(memory.keyless_events[fact], failure)

    def _is_final(self, key: Hashable, event: RuleEvent) -> bool:
        """Whether no later event can change what the fact says for this key."""
        memory, fact = event.memory, self._fact
        if fact.window is not None:
            return False
        if fact.keep == "first" and key in memory.entries[fact]:
            return True
        return fact.keep != "latest" and key in memory.unknown_keys[fact]

    def _invalidate(self, key: Hashable, event: RuleEvent, cause: Exception) -> None:
        """A newer event that cannot be read makes the older value unknown, not current."""
        memory, fact = event.memory, self._fact
        if fact.window is not None:
            FactWindow.of(fact, memory).add(event, key, FailedUpdate(event, cause))
        elif not self._is_final(key, event):
            memory.put(memory.entries[fact], key, MISSING)
            memory.put(memory.origins, (fact, key), event.origin)
            misread = event.kind == "result" and not isinstance(cause, IndexOutOfRange)
            if misread or fact.keep != "latest":
                memory.put(memory.unknown_keys[fact], key, FailedUpdate(event, cause))

    def _store(self, key: Hashable, value: Any, event: RuleEvent) -> None:
        memory, fact = event.memory, self._fact
        value = self._checked(value)
        if fact in memory.before_batch and (noted := batch_of(fact, event)):
            self._store_without_late_look_ups(key, value, noted, event)
        if fact.window is not None:
            FactWindow.of(fact, memory).add(event, key, value)
        else:
            self._keep(memory.entries[fact], key, value, memory)
            if fact.keep in ("latest", "first") and key in memory.unknown_keys[fact]:
                memory.put(memory.unknown_keys[fact], key, MISSING)
        memory.put(memory.origins, (fact, key), event.origin)

    def _store_without_late_look_ups(
        self, key: Hashable, value: Any, noted: BeforeBatch, event: RuleEvent
    ) -> None:
        """Keeps up what the entry would be if the look-ups of this message had not been made."""
        is_look_up = self._is_look_up(event)
        if is_look_up or self._facts_read:
            note_entry(self._fact, key, noted, event)
        if is_look_up or (entry := noted.entries.get(key)) is None:
            return
        try:
            if self._facts_read:
                with as_known_at_call(looked_up_late(self._facts_read, event), event):
                    value = self._checked(self._feed.value.run(event))
            if self._fact.keep != "first" or not entry:
                self._keep(entry, key, value, event.memory)
        except (Unknown, BadArgument):
            event.memory.discard(entry, key)

    def _checked(self, value: Any) -> Any:
        if self._fact.keep == "sum" and type_of(value) != NUMBER:
            raise self._feed.value.bad_value(value, NUMBER)
        # It may share a list with a fact, which goes on growing.
        is_shared = self._facts_read and type(value) in (list, dict, Words)
        return deepcopy(value) if is_shared else value

    def _keep(
        self, entries: dict[Hashable, Any], key: Hashable, value: Any, memory: Memory
    ) -> None:
        keep = self._fact.keep
        if keep in ("latest", "first"):
            memory.put(entries, key, value)
        elif keep in ("sum", "count"):
            try:
                memory.put(entries, key, entries.get(key, 0) + (value if keep == "sum" else 1))
            except OverflowError:
                raise Unknown("the sum is too large") from None
        else:
            if (kept := entries.get(key)) is None:
                memory.put(entries, key, kept := self._fact.empty())
            if keep == "all":
                memory.append(kept, value)
            else:
                memory.append(kept.texts, str(value).lower())
                # A trial could not undo the indexing.
                is_due = self._live or len(kept.texts) - kept.indexed > _MOST_UNINDEXED
                if memory.undo is None and is_due:
                    kept.index()


class FactDoubter(FactUpdater):
    """Makes unknown what a call would have changed, where its answer was lost."""

    def __init__(
        self, fact: DeclaredFact, feed: Feed, patterns: list[Pattern], *, live: bool
    ) -> None:
        shown = feed.loop, feed.key, feed.value
        self._only_shows = feed in fact.showing_feeds and any(map(reads_answer, shown))
        if reads_answer(feed.condition):
            feed = replace(feed, condition=None)
        super().__init__(fact, feed, [p.whatever_the_answer(p.kind) for p in patterns], live=live)
        self._shows = False

    def _update(self, event: RuleEvent) -> None:
        memory, fact, feed = event.memory, self._fact, self._feed
        # A lost answer has shown nothing. Only a write may outdate what earlier ones showed.
        if self._only_shows and (fact.keep == "first" or memory.toolbox.effect(event) != "write"):
            return
        if not fact.keyed or not (reads_answer(feed.key) or reads_answer(feed.loop)):
            super()._update(event)
            return
        with suppress(Unknown, BadArgument):
            if self._condition is not None and not self._condition.run(event):
                return
        # Only the answer would have given the key. It is taken to be one that the call names.
        assert event.lost
        failure = FailedUpdate(event, event.lost)
        memory.append(memory.keyless_events[fact], failure)
        named = [key for key in field_values(event.args) if key in memory.entries[fact]]
        for key in named:
            self._invalidate(key, event, event.lost)
        # A fact that look-ups feed holds only the records that were seen, and so lacks none.
        if not named and not any(fact.tools_that_show(event)):
            memory.put(memory.unknown_keys[fact], _SOME_KEY, failure)


def _optional_field(value: Node) -> Node | None:
    """The `result.name` of `default(result.name, fixed)`."""
    if value.operation != "default" or reads_answer(value.operands[1]):
        return None
    field = value.operands[0]
    is_of_result = field.record and field.record.role == "field" and field.record.source == "result"
    return field if is_of_result else None


def _is_prose(result: RuleEvent) -> bool:
    return type(result.parsed) not in (dict, list) and len(result.text.split(maxsplit=1)) > 1


def _has_variable(node: Node) -> bool:
    return node.operation == "variable" or any(map(_has_variable, (*node.parts, *node.operands)))


def _conditions(patterns: Sequence[Pattern]) -> Node | None:
    """The patterns' conditions joined by `or`, or None if one of the patterns has no condition."""
    found = tuple(pattern.condition for pattern in patterns if pattern.condition)
    return join_conditions("or", found) if len(found) == len(patterns) else None
