"""What can be worked out from the amounts that were shown."""

from collections.abc import Iterable, Sequence
from itertools import chain, combinations, permutations

from pytest_procedural._engine.monitor.memory import Memory
from pytest_procedural._engine.speech.money import SourceAmounts

_MOST_TIMES = 9  #: A price may be taken for this many people or pieces.
_MOST_TERMS = 10  #: Of more amounts than this, only the total and pairs are tried.
_MOST_STEPS = 100


class Sums:
    """One conversation's amounts. They change only through a `Memory`, so a trial is undone."""

    def __init__(self, known: Iterable[int]) -> None:
        """`known` are the amounts that need no source."""
        self._terms = {0, *known}
        self._wholes = {*self._terms}  #: The terms, and the totals of each column.
        #: The wholes as they were added, by the number of bits of the largest in each batch.
        self._by_size = {max(self._wholes).bit_length(): [{*self._wholes}]}
        self._columns: list[list[int]] = []  #: The short ones.
        self._numbers: set[int] = set()  #: Those of all sources but the `_unread`.
        self._unread: dict[int, SourceAmounts] = {}

    def show(self, source: SourceAmounts, memory: Memory) -> None:
        self.add_terms(source.money, memory)
        memory.put(self._unread, id(source), source)
        for column in reversed(source.columns):
            self._add_wholes(_totals(column), memory)
            if len(column) <= 3 * _MOST_TERMS:
                memory.append(self._columns, column)

    def add_terms(self, amounts: Iterable[int], memory: Memory) -> None:
        self._add_wholes(memory.include(self._terms, amounts), memory)

    def _add_wholes(self, amounts: set[int], memory: Memory) -> None:
        if new := memory.include(self._wholes, amounts):
            if (size := max(new).bit_length()) not in self._by_size:
                memory.put(self._by_size, size, [])
            memory.append(self._by_size[size], new)

    def unreached(
        self, amounts: list[int], reached: list[int], memory: Memory, steps: Sequence[int] = ()
    ) -> list[int]:
        """Those that do not add up. One may rest on another, or on a step that adds up itself.

        `reached` are the amounts of this message that add up. Those that are found join them.
        """
        todo = dict.fromkeys((*amounts, *steps[:_MOST_STEPS]))
        while todo:
            near = _totals(reached[-_MOST_TERMS:])
            if not (found := [cents for cents in todo if self._reaches(cents, near, memory)]):
                break
            reached += found
            self.add_terms(found, memory)
            for cents in found:
                del todo[cents]
        return [cents for cents in amounts if cents in todo]

    def _reaches(self, cents: int, near: set[int], memory: Memory) -> bool:
        """`near` are the totals within this message."""
        for times in range(1, _MOST_TIMES + 1):
            one, rest = divmod(cents, times)
            if not rest and self._is_whole_and_term(one, near):
                return True
            if cents * times in self._terms:  # One person's share.
                return True
        if any(cents + total in near for total in near):
            return True
        return self._is_number(cents, memory) or self._is_net(cents)

    def _is_whole_and_term(self, cents: int, near: set[int]) -> bool:
        """Whether it is a total, give or take one more amount.

        The larger of those two is at least half of it, so the smaller amounts need not be tried.
        """
        terms, wholes, least = self._terms, self._wholes, (cents // 2).bit_length()
        large = (batches for size, batches in self._by_size.items() if size >= least)
        return any(
            (other := abs(one - cents)) in terms
            or (one in terms and (other in wholes or other in near))
            for one in chain.from_iterable(chain([near], *large))
        )

    def _is_number(self, cents: int, memory: Memory) -> bool:
        """Whether a source has it, as money or not. Sources are read only until one does."""
        while cents not in self._numbers and self._unread:
            key, source = next(reversed(self._unread.items()))
            memory.discard(self._unread, key)
            memory.include(self._numbers, source.numbers)
        return cents in self._numbers

    def _is_net(self, cents: int) -> bool:
        """Whether two rows of one list, exchanged for a price from each of two others, give it."""
        for old, first, second in permutations(self._columns[-_MOST_TERMS:], 3):
            if len(old) <= _MOST_TERMS // 2:
                new = {a + b for a in first for b in second}
                if any(
                    a + b + net in new for a, b in combinations(old, 2) for net in (cents, -cents)
                ):
                    return True
        return False


def _totals(amounts: Sequence[int]) -> set[int]:
    """The sums of any of the amounts."""
    if len(amounts) > _MOST_TERMS:
        return {sum(amounts)}
    totals = {0}
    for cents in amounts:
        totals |= {total + cents for total in totals}
    return totals
