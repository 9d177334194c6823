"""Finds an original's sentences anywhere among a policy's words, however those are laid out."""

from collections import defaultdict
from functools import lru_cache
from itertools import pairwise

from pytest_procedural._engine.language.passages.hashed_policy import HashedPolicy
from pytest_procedural._engine.language.passages.stems import (
    Fingerprint,
    TokenizedText,
    fingerprint,
    first_word_hash,
)

_WINDOW = 200  # No more starting places are searched at once, which bounds what is cached.


class SentenceIndex:
    """An original's sentences, arranged to be looked up."""

    def __init__(self, original: HashedPolicy) -> None:
        #: For each sentence, the number of its first copy in the original, which may repeat it.
        self.firsts: dict[Fingerprint, int] = {}
        #: For each first copy, the numbers of all copies.
        self.copies: dict[int, list[int]] = defaultdict(list)
        for number, sentence in enumerate(original.sentences):
            self.copies[self.firsts.setdefault(sentence, number)].append(number)
        self.sizes = [sentence.length for sentence in original.sentences]
        #: The lengths of the sentences with each `first_word_hash`, shortest first.
        self.lengths: dict[int, list[int]] = defaultdict(list)
        for length, bits in sorted({(s.length, s.first_word_hash) for s in self.firsts}):
            self.lengths[bits].append(length)
        self.longest = max(self.sizes, default=0)
        self.size = sum(sentence.length for sentence in self.firsts)


_index = lru_cache(maxsize=64)(SentenceIndex)


class Search:
    """One original's sentences in one text."""

    def __init__(self, tokens: TokenizedText, original: HashedPolicy) -> None:
        self.tokens, self.original, self.index = tokens, original, _index(original)
        # The windows follow the text's pieces, so an edit leaves the other windows as they were.
        stems, self._windows = tuple(tokens.stems), []
        for begin, end in pairwise([*tokens.piece_starts, len(stems)]):
            for start in range(begin, end, _WINDOW):
                places = min(end - start, _WINDOW)
                window = stems[start : start + places + self.index.longest]
                self._windows.append((start, _search(self.index, window, places)))
        kept = {first for _, found in self._windows for _, first in found}
        #: The share of the original's words that stand in sentences which the text has.
        self.similarity = sum([self.index.sizes[first] for first in kept]) / (self.index.size or 1)

    def found(self) -> list[tuple[int, int]]:
        """For each sentence that was found, its position in the text and its first copy."""
        return [(start + at, first) for start, found in self._windows for at, first in found]


@lru_cache(maxsize=8192)
def _search(index: SentenceIndex, stems: tuple[str, ...], places: int) -> list[tuple[int, int]]:
    """The sentences that start at the first so many places. They may reach beyond those."""
    return [
        (start, index.firsts[seen])
        for start in range(places)
        for length in index.lengths.get(first_word_hash(stems[start]), ())
        if (seen := fingerprint(stems[start : start + length])) in index.firsts
    ]
