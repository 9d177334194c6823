"""A fact with `within`, which holds only what its recent events gave."""

from bisect import bisect_left
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from pytest_procedural._engine.expressions.event import Event, Fact, FailedUpdate
from pytest_procedural._engine.expressions.values import Unknown
from pytest_procedural._engine.monitor.elapsed import is_within
from pytest_procedural._engine.monitor.memory import MISSING, Memory


class _Updates(NamedTuple):
    """The updates of one key, by their numbers."""

    numbers: list[int]
    values: list[Any]
    failed: list[int]  #: The value of each of these is a `FailedUpdate`.


class FactWindow:
    """One such fact in one conversation. It is moved to the present whenever the fact is read."""

    def __init__(self, fact: Fact, memory: Memory) -> None:
        assert fact.window is not None
        self._fact, self._length, self._memory = fact, fact.window, memory
        self._log: list[tuple[Event, Hashable]] = []
        self._by_key: dict[Hashable, _Updates] = {}
        #: The first update that may be in the window, and the first that surely is.
        self._edges = {"possible": 0, "sure": 0}
        self._stale: dict[Hashable, None] = {}

    @classmethod
    def of(cls, fact: Fact, memory: Memory) -> "FactWindow":
        if not isinstance(window := memory.windows.get(fact), cls):
            memory.put(memory.windows, fact, window := cls(fact, memory))
        return window

    def add(self, event: Event, key: Hashable, value: Any) -> None:
        memory, number = self._memory, len(self._log)
        if (updates := self._by_key.get(key)) is None:
            memory.put(self._by_key, key, updates := _Updates([], [], []))
        memory.append(self._log, (event, key))
        memory.append(updates.numbers, number)
        memory.append(updates.values, value)
        if type(value) is FailedUpdate:
            memory.append(updates.failed, number)
        memory.put(self._stale, key, None)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._by_key)

    def forget(self, key: Hashable, doubt: FailedUpdate | None) -> None:
        """Drop a key's updates. With a `doubt`, they may or may not have lapsed."""
        self._memory.put(self._by_key, key, MISSING)
        self._memory.put(self._stale, key, None)
        if doubt:
            self.add(doubt.event, key, doubt)

    def move_to(self, now: Event) -> None:
        memory, log = self._memory, self._log
        was_possible, was_sure = possible, sure = self._edges["possible"], self._edges["sure"]
        while possible < len(log) and self._holds(possible, now) is False:
            possible += 1
        sure = max(sure, possible)
        while sure > possible and self._holds(sure - 1, now) is True:
            sure -= 1
        while sure < len(log) and self._holds(sure, now) is not True:
            sure += 1
        memory.put(self._edges, "possible", possible)
        memory.put(self._edges, "sure", sure)
        crossed = log[was_possible:possible] + log[min(sure, was_sure) : max(sure, was_sure)]
        for key in {**self._stale, **{key: None for _, key in crossed}}:
            memory.discard(self._stale, key)
            self._work_out(key, now)

    def _holds(self, number: int, now: Event) -> bool | Unknown:
        return is_within(self._length, self._log[number][0], now)

    def _work_out(self, key: Hashable, now: Event) -> None:
        memory, fact = self._memory, self._fact
        numbers, values, failed = self._by_key.get(key) or _Updates([], [], [])
        start, end = bisect_left(numbers, self._edges["possible"]), len(numbers)
        value, failure = MISSING, MISSING
        if start < end:
            start = end - 1 if fact.keep == "latest" else start
            end = start + 1 if fact.keep == "first" else end
            oldest, newest = numbers[start], numbers[end - 1]
            unreadable = failed[(at := bisect_left(failed, oldest)) : at + 1]
            if unreadable and unreadable[0] <= newest:
                failure = values[bisect_left(numbers, unreadable[0])]
            elif isinstance(doubt := self._holds(oldest, now), Unknown):
                failure = FailedUpdate(self._log[oldest][0], doubt)
            else:
                value = self._combined(values[start:end])
            memory.put(memory.origins, (fact, key), self._log[newest][0].origin)
        memory.put(memory.entries[fact], key, value)
        memory.put(memory.unknown_keys[fact], key, failure)

    def _combined(self, values: list[Any]) -> Any:
        match self._fact.keep:
            case "sum":
                return sum(values)
            case "count":
                return len(values)
            case "all":
                return values
            case "words":
                words = self._fact.empty()
                words.texts += [str(value).lower() for value in values]
                return words
        return values[0]
