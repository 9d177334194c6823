"""The policy that a pack was written for, as a fingerprint of each sentence."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from msgspec import Struct

from pytest_procedural._engine.language.passages.stems import (
    BREAK,
    BULLET,
    Fingerprint,
    TokenizedText,
    fingerprint,
    stems_of,
)

#: Between two words, this starts an item of a list.
NEW_ITEM = re.compile(rf"\s{BULLET}")
_HEADING = re.compile(r"^#+ +(.*\S)", re.MULTILINE)
_INDENT = re.compile(rf"[ \t]*(?:{BULLET})?")
OPENING = "Opening rules"  #: What stands before a policy's second heading is called this.


class HashedPolicy(Struct, frozen=True, eq=False):
    """A policy's sentences as fingerprints, which a built-in pack ships in place of the text."""

    sentences: list[Fingerprint]
    headings: list[tuple[int, str]]  #: Each heading's sentence number, and its text.
    #: The sentences that the words of each `rests_on` pick. Words that pick none are left out.
    passages: dict[str, list[int]]
    items: list[int]  #: The sentences in a list that a passage holds whole.

    def heading_of(self, sentence: int) -> str:
        return next((name for at, name in reversed(self.headings) if at <= sentence), OPENING)


class _PolicySentence(NamedTuple):
    stems: list[str]
    line: int
    depth: int  #: The column at which its line's text starts, after any bullet.
    opens_list: bool


def headings_in(text: str) -> list[str]:
    return _HEADING.findall(text)


def hash_policy(text: str, rests_on: Iterable[str]) -> HashedPolicy:
    tokens = TokenizedText(text)
    lines, sentences = tokens.text.split("\n"), [*_sentences(tokens)]
    firsts = {sentence.line: number for number, sentence in reversed([*enumerate(sentences)])}
    headings = [
        (number, found[1])
        for line, number in sorted(firsts.items())
        if (found := _HEADING.match(lines[line])) and number > 0  # The first line is a title.
    ]
    hashed = HashedPolicy(
        [fingerprint(s.stems) for s in sentences], headings, passages={}, items=[]
    )
    for words in sorted({*rests_on}):
        heading, _, phrase = words.rpartition(" > ")
        for number, sentence in enumerate(sentences):
            is_under = stems_of(heading) in ([], stems_of(hashed.heading_of(number)))
            if is_under and _holds(sentence.stems, stems_of(phrase)):
                items = _list_after(number, sentences)
                hashed.passages.setdefault(words, []).extend([number, *items])
                hashed.items.extend(item for item in items if item not in hashed.items)
    return hashed


def _sentences(tokens: TokenizedText) -> Iterator[_PolicySentence]:
    lines = tokens.text.split("\n")
    starts = [at for at in range(len(tokens.words)) if _starts_sentence(tokens, at)]
    # The two line breaks that open the first gap are no part of the text.
    spelled = ["", *tokens.words]
    newlines = [(word + gap).count("\n") for word, gap in zip(spelled, tokens.gaps, strict=True)]
    line_of = [count - 2 for count in accumulate(newlines)]
    for start, stop in pairwise([*starts, len(tokens.words)]):
        line = line_of[start]
        depth = len(found[0]) if (found := _INDENT.match(lines[line])) else 0
        opens_list = ":" in tokens.gaps[stop] and bool(NEW_ITEM.search(tokens.gaps[stop]))
        yield _PolicySentence(tokens.stems[start:stop], line, depth, opens_list)


def _starts_sentence(tokens: TokenizedText, position: int) -> bool:
    """In "a, b, and c", the `and` joins no clauses. Before "if" or "you", it does."""
    before, joint, after = tokens.gaps[position].partition(", and ")
    if joint and not BREAK.search(before):
        following = after + tokens.words[position]
        return following.split()[0] in ("if", "you", "the", "then", "must", "will")
    return tokens.breaks[position]


def _holds(sentence: list[str], phrase: list[str]) -> bool:
    return bool(phrase) and f" {' '.join(phrase)} " in f" {' '.join(sentence)} "


def _list_after(number: int, sentences: list[_PolicySentence]) -> range:
    """The sentences of the list that this one introduces, which are indented further than it."""
    head, stop = sentences[number], number + 1
    while head.opens_list and stop < len(sentences) and sentences[stop].depth > head.depth:
        stop += 1
    return range(number + 1, stop)
