"""The state of a temporal contract for each key.

An event that counts for every key would cost a step for each. So keys that stand alike sleep in
one group, which takes a single step. A key wakes when an event names it, or when one of its
obligations is opened or settled.
"""

from collections.abc import Callable, Hashable, Iterable
from itertools import count

from msgspec import Struct

from pytest_procedural._engine.forms.temporal.automaton import Residue, Truths
from pytest_procedural._engine.monitor.memory import Breach, Memory, RuleEvent

#: All of a key's state that bears on verdicts: its past, and each debt's residue and certainty.
Standing = tuple[Truths, tuple[tuple[Residue, bool], ...]]
_CLOCK = count()  # Only the order of its readings matters, so all conversations can share it.


class Debt(Struct, frozen=True):
    """An obligation that a trigger opened, and that is neither met nor broken yet."""

    residue: Residue
    sure: bool  #: False where the trigger's own condition was unknown.
    breach: Breach  #: Worded when the debt was opened, from the facts of that time.


class KeyState(Struct, frozen=True):
    """The state for one key. The key None has seen only the events that count for every key."""

    past: Truths
    latest: tuple[RuleEvent | None, ...]  #: The last match of each named event, for evidence.
    debts: tuple[Debt, ...] = ()
    doubt: str = ""  #: Why the latest unknown match was unknown.


States = dict[Hashable, KeyState]


class _Group(Struct, eq=False):
    asleep_since: dict[Hashable, int]  #: For each of its keys.


class Sleepers:
    """The groups of one contract in one conversation. The key None never sleeps."""

    def __init__(self, memory: Memory, states: States) -> None:
        """In `states`, a sleeping key keeps the state with which it fell asleep."""
        self._memory, self._states = memory, states
        self._arrived: dict[Hashable, int] = {}  #: When each key came, which orders the fires.
        self._awake: dict[Hashable, None] = {}
        self._group_of: dict[Hashable, _Group] = {}
        self._standings: dict[_Group, Standing] = {}
        # What the sleepers missed, with its time: the last match of each named event, and doubt.
        self._matches: dict[int, tuple[int, RuleEvent]] = {}
        self._doubt: dict[None, tuple[int, str]] = {}

    def in_order(self, keys: Iterable[Hashable]) -> list[Hashable]:
        return sorted(keys, key=self._arrived.__getitem__)

    def state(self, key: Hashable) -> KeyState:
        """A key's state as it is now, whether the key sleeps or not."""
        old = self._states[key]
        if (group := self._group_of.get(key)) is None:
            return old
        (past, owed), since = self._standings[group], group.asleep_since[key]
        missed = {number: event for number, (at, event) in self._matches.items() if at > since}
        return KeyState(
            past,
            latest=tuple([missed.get(number, own) for number, own in enumerate(old.latest)]),
            debts=tuple([Debt(*now, d.breach) for now, d in zip(owed, old.debts, strict=True)]),
            doubt=next((why for at, why in self._doubt.values() if at > since), old.doubt),
        )

    def wake(self, key: Hashable) -> None:
        """Bring a key's entry in `states` up to date, so that it can take a step of its own."""
        memory = self._memory
        if key not in self._states:
            memory.put(self._arrived, key, next(_CLOCK))
        elif (group := self._group_of.get(key)) is not None:
            memory.put(self._states, key, self.state(key))
            memory.discard(self._group_of, key)
            memory.discard(group.asleep_since, key)
            if not group.asleep_since:
                memory.discard(self._standings, group)
        if key is not None:
            memory.put(self._awake, key, None)

    def move(self, step: Callable[[Standing], Standing | None]) -> list[Hashable]:
        """Step each group, or wake it where `step` gives None. Returns the keys that are awake."""
        moved: dict[Standing, _Group] = {}
        for group, before in [*self._standings.items()]:
            if (standing := step(before)) is None:
                for key in [*group.asleep_since]:
                    self.wake(key)
            else:
                moved[standing] = (
                    self._merged(moved[standing], group) if standing in moved else group
                )
                self._memory.put(self._standings, moved[standing], standing)
        return self.in_order(key for key in self._awake if key in self._states)

    def note(self, event: RuleEvent, matched: Iterable[int], doubt: str | None) -> None:
        """Keep, for those who slept through it, what an event for every key showed."""
        for number in matched:
            self._memory.put(self._matches, number, (next(_CLOCK), event))
        if doubt is not None:
            self._memory.put(self._doubt, None, (next(_CLOCK), doubt))

    def sleep(self) -> None:
        """Put each key that is awake into the group that stands as it does."""
        groups = {standing: group for group, standing in self._standings.items()}
        for key in [*self._awake]:
            self._memory.discard(self._awake, key)
            if (state := self._states.get(key)) is not None:
                standing = state.past, tuple([(debt.residue, debt.sure) for debt in state.debts])
                if standing not in groups:
                    groups[standing] = _Group({})
                    self._memory.put(self._standings, groups[standing], standing)
                self._join(groups[standing], key, since=next(_CLOCK))

    def _merged(self, *groups: _Group) -> _Group:
        smaller, larger = sorted(groups, key=lambda group: len(group.asleep_since))
        for key, since in smaller.asleep_since.items():
            self._join(larger, key, since=since)
        self._memory.discard(self._standings, smaller)
        return larger

    def _join(self, group: _Group, key: Hashable, *, since: int) -> None:
        self._memory.put(group.asleep_since, key, since)
        self._memory.put(self._group_of, key, group)
