"""The state of a temporal contract for each key.

An event that counts for every key would cost a step for each. So keys with the same signature
form one group, which takes a single step. A key is detached from its group when an event names it,
or when one of its obligations is opened or settled.
"""

from collections.abc import Callable, Hashable, Iterable
from itertools import count

from msgspec import Struct

from pytest_procedural._engine.forms.temporal.automaton import Residue, Truths
from pytest_procedural._engine.monitor.memory import Breach, Memory, RuleEvent

#: The part of a key's state that decides verdicts: its past, and each residue with its `sure`.
KeySignature = tuple[Truths, tuple[tuple[Residue, bool], ...]]
_CLOCK = count()  # Only the order of its readings matters, so all conversations can share it.


class Obligation(Struct, frozen=True):
    """What a trigger demands of later events, while it is neither met nor broken yet."""

    residue: Residue
    sure: bool  #: False where the trigger's own condition was unknown.
    breach: Breach  #: Explained when it was opened, from the facts of that time.


class KeyState(Struct, frozen=True):
    """The state for one key. The key None has seen only the events that count for every key."""

    past: Truths
    latest: tuple[RuleEvent | None, ...]  #: The last match of each named event, for evidence.
    obligations: tuple[Obligation, ...] = ()
    why_unknown: Exception | None = None  #: Why the latest unknown match was unknown.


States = dict[Hashable, KeyState]


class _Group(Struct, eq=False):
    joined_at: dict[Hashable, int]  #: For each of its keys.


class KeyStates:
    """The states of one contract's keys in one conversation. The key None is in no group."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self.by_key: States = {}  #: A key in a group keeps the state with which it joined.
        #: In a guard, the unanswered calls whose results `never_after` names, each with its key.
        self.running: dict[RuleEvent, list[Hashable]] = {}
        #: By key, the latest message that looked up beside other calls, and the state before it.
        self.before_batch: dict[Hashable, tuple[int, KeyState]] = {}
        self._first_seen: dict[Hashable, int] = {}  #: When each key came, which orders the fires.
        self._detached: dict[Hashable, None] = {}
        self._group_of: dict[Hashable, _Group] = {}
        self._signatures: dict[_Group, KeySignature] = {}
        # What grouped keys missed, with its time: each named event's last match, and an unknown.
        self._matches: dict[int, tuple[int, RuleEvent]] = {}
        self._why_unknown: dict[None, tuple[int, Exception]] = {}

    def in_order(self, keys: Iterable[Hashable]) -> list[Hashable]:
        return sorted(keys, key=self._first_seen.__getitem__)

    def state(self, key: Hashable) -> KeyState:
        """A key's state as it is now, whether it is in a group or not."""
        old = self.by_key[key]
        if (group := self._group_of.get(key)) is None:
            return old
        (past, owed), since = self._signatures[group], group.joined_at[key]
        missed = {number: event for number, (at, event) in self._matches.items() if at > since}
        return KeyState(
            past,
            latest=tuple([missed.get(number, own) for number, own in enumerate(old.latest)]),
            obligations=tuple(
                [Obligation(*now, d.breach) for now, d in zip(owed, old.obligations, strict=True)]
            ),
            why_unknown=next(
                (why for at, why in self._why_unknown.values() if at > since), old.why_unknown
            ),
        )

    def detach(self, key: Hashable) -> None:
        """Bring a key's entry in `by_key` up to date, so that it can take a step of its own."""
        memory = self._memory
        if key not in self.by_key:
            memory.put(self._first_seen, key, next(_CLOCK))
        elif (group := self._group_of.get(key)) is not None:
            memory.put(self.by_key, key, self.state(key))
            memory.discard(self._group_of, key)
            memory.discard(group.joined_at, key)
            if not group.joined_at:
                memory.discard(self._signatures, group)
        if key is not None:
            memory.put(self._detached, key, None)

    def step_groups(self, step: Callable[[KeySignature], KeySignature | None]) -> list[Hashable]:
        """Step each group, or dissolve it where `step` gives None. Returns the detached keys."""
        moved: dict[KeySignature, _Group] = {}
        for group, before in [*self._signatures.items()]:
            if (signature := step(before)) is None:
                for key in [*group.joined_at]:
                    self.detach(key)
            else:
                moved[signature] = (
                    self._merged(moved[signature], group) if signature in moved else group
                )
                self._memory.put(self._signatures, moved[signature], signature)
        return self.in_order(key for key in self._detached if key in self.by_key)

    def record_shared_event(
        self, event: RuleEvent, matched: Iterable[int], why_unknown: Exception | None
    ) -> None:
        """Keep, for the keys in groups, what an event for every key showed."""
        for number in matched:
            self._memory.put(self._matches, number, (next(_CLOCK), event))
        if why_unknown is not None:
            self._memory.put(self._why_unknown, None, (next(_CLOCK), why_unknown))

    def regroup(self) -> None:
        """Put each detached key into the group with its signature."""
        groups = {signature: group for group, signature in self._signatures.items()}
        for key in [*self._detached]:
            self._memory.discard(self._detached, key)
            if (state := self.by_key.get(key)) is not None:
                signature = (
                    state.past,
                    tuple(
                        [(obligation.residue, obligation.sure) for obligation in state.obligations]
                    ),
                )
                if signature not in groups:
                    groups[signature] = _Group({})
                    self._memory.put(self._signatures, groups[signature], signature)
                self._join(groups[signature], key, since=next(_CLOCK))

    def _merged(self, *groups: _Group) -> _Group:
        smaller, larger = sorted(groups, key=lambda group: len(group.joined_at))
        for key, since in smaller.joined_at.items():
            self._join(larger, key, since=since)
        self._memory.discard(self._signatures, smaller)
        return larger

    def _join(self, group: _Group, key: Hashable, *, since: int) -> None:
        self._memory.put(group.joined_at, key, since)
        self._memory.put(self._group_of, key, group)
