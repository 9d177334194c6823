"""Compares the agent's policy with the original's sentence hashes, ignoring formatting."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.language.passages.hashed_policy import HashedPolicy
from pytest_procedural._engine.language.passages.outline import NEW_ITEM
from pytest_procedural._engine.language.passages.search import Search
from pytest_procedural._engine.language.passages.stems import TokenizedText, stems_of

#: A sentence that is added after a rule, with one of these, makes an exception to it.
EXCEPTION = LazyRegex(
    r"\b(?<!\bno )(?<!without )(except\w*|exempt\w*|unless|however|waived?|overrid\w+)\b"
    r"|\b(no longer|not (apply|required))\b"
    r"|\b(can|may) also\b|\balso (allowed|accept\w*|permitted|fine)\b|^but\b",
    re.IGNORECASE,
)
#: Words that are added to a rule's own sentence change it if they hold one of these.
_QUALIFIERS = {
    *stems_of("unless except but however or if when for only not no also including"),
    *stems_of("ignore disregard deprecated obsolete removed suspended optional"),
}
#: These may lead into a rule's own sentence, and leave it as it is.
_EMPHASIS = {*stems_of("remember note always important keep in mind again first next then finally")}
#: A label such as "Ignore this:" belongs to the sentence after it.
_LABEL_COLON = LazyRegex(r"\**:[\w *]*")
_ENDS_LABEL = LazyRegex(r"[:\])|*\u2013\u2014-]|\n")
_ENDS_SENTENCE = LazyRegex(r"[.!?:#]|\n\s*\n")
_OPENS_ASIDE = LazyRegex(r"[(\u2013\u2014]|--")
_ASIDE = LazyRegex(r"\([^()]*\)")
_SHORT = 4  # A sentence with fewer words than this may well occur by chance.
#: For each word, the number of the original's sentence that it belongs to, or None if it is new.
#: One more None stands last, and so for what lies beyond either end of the text.
_Owners = list[int | None]


class PolicyDiff(NamedTuple):
    original: HashedPolicy
    changed: set[int]  #: The original's sentences that were dropped or changed.
    #: The policy's new text, by the number of the original's sentence that it follows, or -1.
    added: dict[int, list[str]]


def diff_policy(policy: str, originals: Iterable[HashedPolicy]) -> PolicyDiff | None:
    """The diff from the most similar original. None if the policy is like none of them."""
    tokens = TokenizedText(policy)
    best = max((Search(tokens, o) for o in originals), key=lambda s: s.similarity, default=None)
    if best is None or best.similarity < 0.5:
        return None
    alignment = _Alignment(best)
    changed = alignment.changed()
    if changed and (bare := _ASIDE.sub(lambda m: _unless_remark(m[0]), policy)) != policy:
        changed &= _Alignment(Search(TokenizedText(bare), best.original)).changed()
    return PolicyDiff(best.original, changed, alignment.added(changed))


def _unless_remark(aside: str) -> str:
    """Words in brackets that qualify nothing are left out."""
    return aside if _qualifies(stems_of(aside)) else " "


def _qualifies(stems: Iterable[str]) -> bool:
    return not _QUALIFIERS.isdisjoint(stems)


class _Alignment:
    """Tells the words of a policy that belong to the original's sentences from the new ones."""

    def __init__(self, search: Search) -> None:
        self._tokens, self._original = search.tokens, search.original
        self._index = search.index
        self._placed = [*self._place(search)]
        self._owners = self._find_owners()
        self._excepted = {*self._find_excepted()}

    def changed(self) -> set[int]:
        """The sentences that are not intact. Of a repeated one, any copy may stand for another."""
        intact = Counter([found[2] for found in self._placed if not self._is_qualified(*found)])
        return {
            number
            for copies in self._index.copies.values()
            for number in copies
            if number not in intact and sum(intact[copy] for copy in copies) < len(copies)
        }

    def added(self, changed: set[int]) -> dict[int, list[str]]:
        kept = [None if number in changed else number for number in self._owners]
        added = defaultdict(list)
        for span in _new_stretches(kept):
            before = kept[span.start - 1]
            added[-1 if before is None else before].append(self._tokens.quote(span))
        return added

    def _place(self, search: Search) -> Iterator[tuple[int, int, int]]:
        """Each sentence that was found: where it starts and stops, and its number in the original.

        Where the original repeats a sentence, the copy after the last unique sentence is taken.
        """
        found = search.found()
        counts, last = Counter([first for _, first in found]), -1
        for start, first in found:
            number, copies = first, self._index.copies[first]
            if len(copies) > 1:
                number = copies[bisect_left(copies, last, hi=len(copies) - 1)]
            elif counts[first] == 1:
                last = first
            yield start, start + self._index.sizes[first], number

    def _find_owners(self) -> _Owners:
        """Each word belongs to the longest sentence that was found over it."""
        bounds = [*self._tokens.breaks]
        for start, stop, _ in self._placed:
            if stop - start >= _SHORT:
                bounds[start] = bounds[stop] = True
        owners: _Owners = [None] * len(bounds)
        for start, stop, number in sorted(self._placed, key=lambda found: found[1] - found[0]):
            if bounds[start] and bounds[stop]:
                owners[start:stop] = [number] * (stop - start)
        return owners

    def _find_excepted(self) -> Iterator[int]:
        """The old words that lead to an exception, with no end of a sentence before any of them."""
        for span in _new_stretches(self._owners):
            if self._is_exception(span):
                at = span.start - 1
                while self._owners[at] is not None and not any(
                    mark.search(self._tokens.gaps[at]) for mark in (_ENDS_SENTENCE, NEW_ITEM)
                ):
                    yield at
                    at -= 1

    def _is_qualified(self, start: int, stop: int, number: int) -> bool:
        """Whether new words around a sentence change what it demands."""
        tokens, owners, before, after = self._tokens, self._owners, start, stop
        while owners[before - 1] is None and (
            not tokens.breaks[before] or _LABEL_COLON.fullmatch(tokens.gaps[before])
        ):
            before -= 1
        while owners[after] is None and not tokens.breaks[after]:
            after += 1
        if before < start or after > stop:
            lead = tokens.stems[before:start]
            if _qualifies(lead + tokens.stems[stop:after]):
                return True
            if not _EMPHASIS.issuperset(lead) and not _ENDS_LABEL.search(tokens.gaps[start]):
                return True
            if after > stop and not _OPENS_ASIDE.search(tokens.gaps[stop]):
                return True
        if owners[after] is not None:
            return after in self._excepted
        if not (following := _new_words(after, owners)):
            return False
        if number in self._original.items and NEW_ITEM.search(tokens.gaps[after]):
            return True
        return self._is_exception(following)

    def _is_exception(self, new: range) -> bool:
        """Whether the first sentence of these new words makes an exception."""
        stop = next((at for at in new[1:] if "." in self._tokens.gaps[at]), new.stop)
        return bool(EXCEPTION.search(self._tokens.quote(range(new.start, stop))))


def _new_words(start: int, owners: _Owners) -> range:
    stop, end = start, len(owners) - 1
    while stop < end and owners[stop] is None:
        stop += 1
    return range(start, stop)


def _new_stretches(owners: _Owners) -> Iterator[range]:
    stop = 0
    while span := _new_words(owners.index(None, stop), owners):
        yield span
        stop = span.stop
