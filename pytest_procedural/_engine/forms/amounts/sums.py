"""What can be worked out from the amounts that were shown."""

from collections.abc import Iterable, Sequence
from itertools import combinations, permutations

from pytest_procedural._engine.speech.money import SourceAmounts

_MOST_TIMES = 9  #: A price may be taken for this many people or pieces.
_MOST_TERMS = 10  #: Of more amounts than this, only the total and pairs are tried.
_MOST_STEPS = 100


class Sums:
    def __init__(self, shown: Sequence[SourceAmounts], worked_out: Iterable[int]) -> None:
        """`worked_out` are amounts that need no source, or that added up in earlier messages."""
        self.reached: list[int] = []  #: The amounts of this message that add up.
        self._shown = shown
        self._terms = {0, *worked_out}.union(*(source.money for source in shown))
        self._totals = {total for s in shown for column in s.columns for total in _totals(column)}

    def unreached(self, amounts: list[int], steps: Sequence[int] = ()) -> list[int]:
        """Those that do not add up. One may rest on another, or on a step that adds up itself."""
        todo = [*dict.fromkeys((*amounts, *steps[:_MOST_STEPS]))]
        while todo:
            near = _totals(self.reached[-_MOST_TERMS:])
            wholes = self._terms | self._totals | near
            if not (found := [cents for cents in todo if self._reaches(cents, near, wholes)]):
                break
            self.reached += found
            self._terms.update(found)
            todo = [cents for cents in todo if cents not in found]
        return [cents for cents in amounts if cents in todo]

    def _reaches(self, cents: int, near: set[int], wholes: set[int]) -> bool:
        """`near` are the totals within this message, and `wholes` those and all other totals."""
        terms = self._terms
        for times in range(1, _MOST_TIMES + 1):
            one, rest = divmod(cents, times)
            # A total, give or take one more amount.
            if not rest and any(one + t in wholes or abs(one - t) in wholes for t in terms):
                return True
            if cents * times in terms:  # One person's share.
                return True
        if any(cents + total in near for total in near):
            return True
        return any(cents in source.numbers for source in self._shown) or self._is_net(cents)

    def _is_net(self, cents: int) -> bool:
        """Whether two rows of one list, exchanged for a price from each of two others, give it."""
        columns = [c for s in self._shown for c in s.columns if len(c) <= 3 * _MOST_TERMS]
        for old, first, second in permutations(columns[-_MOST_TERMS:], 3):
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
