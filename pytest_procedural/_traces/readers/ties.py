"""Finds the lines of a file that may be parts of one conversation, without holding the lines."""

import hashlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple


class Ties(NamedTuple):
    """A line is tied to each line that offers a key which it seeks. A needless tie does no harm."""

    offers: "array[int]"
    seeks: "array[int]"

    @classmethod
    def of(cls, *, offers: Iterable[int], seeks: Iterable[int]) -> "Ties":
        return cls(array("Q", offers), array("Q", seeks))


def tie_key(*parts: object) -> int:
    """A number for these values, which is the same in every process."""
    return int.from_bytes(hashlib.sha256(ascii(parts).encode()).digest()[:8])


def chained_keys(start: int, parts: Iterable[object]) -> Iterator[int]:
    """A key for each beginning of the parts, from the shortest on."""
    for part in parts:
        yield (start := tie_key(start, part))


def tied_together(lines: Mapping[int, Ties]) -> dict[int, int]:
    """For each line that is tied to another, one line that stands for all that are tied to it."""
    offering: defaultdict[int, list[int]] = defaultdict(list)
    for position, ties in lines.items():
        for offer in ties.offers:
            offering[offer].append(position)
    above: dict[int, int] = {}

    def leader(position: int) -> int:
        while (parent := above.setdefault(position, position)) != position:
            above[position], position = above[parent], parent
        return position

    for position, ties in lines.items():
        for sought in filter(offering.__contains__, ties.seeks):
            for other in offering[sought]:
                if other != position:
                    above[leader(other)] = leader(position)
            offering[sought] = [position]  # It now stands for all of them.
    return {position: leader(position) for position in above}
