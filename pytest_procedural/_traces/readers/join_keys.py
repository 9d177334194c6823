"""Finds the lines of a file that may be parts of one conversation, without holding the lines."""

import hashlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple


class JoinKeys(NamedTuple):
    """A line is grouped with each line that provides a key that it needs. Extra keys do no harm."""

    provides: "array[int]"
    needs: "array[int]"

    @classmethod
    def of(cls, *, provides: Iterable[int], needs: Iterable[int]) -> "JoinKeys":
        return cls(array("Q", provides), array("Q", needs))


def stable_key(*parts: object) -> int:
    """A number for these values, which is the same in every process."""
    return int.from_bytes(hashlib.sha256(ascii(parts).encode()).digest()[:8])


def prefix_keys(start: int, parts: Iterable[object]) -> Iterator[int]:
    """A key for each beginning of the parts, from the shortest on."""
    for part in parts:
        yield (start := stable_key(start, part))


def group_lines(lines: Mapping[int, JoinKeys]) -> dict[int, int]:
    """Union-find: for each line that is linked to another, the root line of its group."""
    providers: defaultdict[int, list[int]] = defaultdict(list)
    for position, keys in lines.items():
        for key in keys.provides:
            providers[key].append(position)
    parents: dict[int, int] = {}

    def root(position: int) -> int:
        while (parent := parents.setdefault(position, position)) != position:
            parents[position], position = parents[parent], parent
        return position

    for position, keys in lines.items():
        for needed in filter(providers.__contains__, keys.needs):
            for other in providers[needed]:
                if other != position:
                    parents[root(other)] = root(position)
            providers[needed] = [position]  # It now stands for all of them.
    return {position: root(position) for position in parents}
