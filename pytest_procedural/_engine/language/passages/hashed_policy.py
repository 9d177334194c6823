"""The policy that a pack was written for, as a fingerprint of each sentence."""

from collections.abc import Iterable

from msgspec import Struct

from pytest_procedural._engine.language.passages.outline import OPENING, outline_of
from pytest_procedural._engine.language.passages.stems import Fingerprint, fingerprint


class HashedPolicy(Struct, frozen=True, eq=False):
    """A policy's sentences as fingerprints, which a built-in pack ships in place of the text."""

    sentences: list[Fingerprint]
    headings: list[tuple[int, str]]  #: Each heading's sentence number, and its text.
    #: The sentences that the words of each `rests_on` pick. Words that pick none are left out.
    passages: dict[str, list[int]]
    items: list[int]  #: The sentences in a list that a passage holds whole.

    def heading_of(self, sentence: int) -> str:
        return next((name for at, name in reversed(self.headings) if at <= sentence), OPENING)


def hash_policy(text: str, rests_on: Iterable[str]) -> HashedPolicy:
    outline = outline_of(text)
    fingerprints = [fingerprint(sentence.stems) for sentence in outline.sentences]
    hashed = HashedPolicy(fingerprints, outline.headings, passages={}, items=[])
    for words in sorted({*rests_on}):
        for number in outline.holding(words):
            items = outline.list_after(number)
            hashed.passages.setdefault(words, []).extend([number, *items])
            hashed.items.extend(item for item in items if item not in hashed.items)
    return hashed
