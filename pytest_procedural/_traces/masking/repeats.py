"""Finds known credentials in a text, at a cost that does not grow with their number."""

from collections.abc import Iterator

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.masking.detection import TextRange

#: A shorter value is hidden only beside its name, and one below `_DISTINCT` only as a whole word.
SHORTEST, _DISTINCT = 3, 8
#: Up to this many, a search for each is quicker than one pass in Python.
_FEW = 100
_WITHIN_WORD = LazyRegex(r"(?<!\\[nrt])(?<=[^\W_])[^\W_]")


class KnownValues:
    """One thread may add values while others search."""

    def __init__(self) -> None:
        self.in_order: list[str] = []
        self._all: set[str] = set()
        self._lengths: dict[str, frozenset[int]] = {}  #: By the characters that they start with.

    def __contains__(self, value: str) -> bool:
        return value in self._all

    def add(self, value: str) -> None:
        if value not in self._all:
            start = value[:SHORTEST]
            self._lengths[start] = self._lengths.get(start, frozenset()) | {len(value)}
            self._all.add(value)
            self.in_order.append(value)

    def find(self, text: str) -> Iterator[TextRange]:
        for start, end in self._each(text) if len(self._all) <= _FEW else self._in_one_pass(text):
            joined = _WITHIN_WORD.match(text, start) or _WITHIN_WORD.match(text, end)
            if end - start >= _DISTINCT or not joined:
                yield start, end

    def _each(self, text: str) -> Iterator[TextRange]:
        for value in self.in_order:
            end = 0
            while (start := text.find(value, end)) >= 0:
                yield start, (end := start + len(value))

    def _in_one_pass(self, text: str) -> Iterator[TextRange]:
        for start in range(len(text)):
            for length in self._lengths.get(text[start : start + SHORTEST], ()):
                if start + length <= len(text) and text[start : start + length] in self._all:
                    yield start, start + length
