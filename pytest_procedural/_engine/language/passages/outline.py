"""The outline of the policy that a pack was written for: its sentences, as fingerprints."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from msgspec import Struct

from pytest_procedural._engine.language.passages.gist import (
    BREAK,
    BULLET,
    Fingerprint,
    Prose,
    fingerprint,
    gists_of,
)

#: Between two words, this starts an item of a list.
NEW_ITEM = re.compile(rf"\s{BULLET}")
_HEADING = re.compile(r"^#+ +(.*\S)", re.MULTILINE)
_INDENT = re.compile(rf"[ \t]*(?:{BULLET})?")
OPENING = "Opening rules"  #: What stands before a policy's second heading is called this.


class PolicyOutline(Struct, frozen=True, eq=False):
    """A policy's sentences as fingerprints, which a built-in pack ships in place of the text."""

    sentences: list[Fingerprint]
    headings: list[tuple[int, str]]  #: Each heading's sentence number, and its text.
    #: The sentences that the words of each `rests_on` pick. Words that pick none are left out.
    passages: dict[str, list[int]]
    items: list[int]  #: The sentences in a list that a passage holds whole.

    def heading_of(self, sentence: int) -> str:
        return next((name for at, name in reversed(self.headings) if at <= sentence), OPENING)


class _PolicySentence(NamedTuple):
    gists: list[str]
    line: int
    depth: int  #: The column at which its line's text starts, after any bullet.
    opens_list: bool


def headings_in(text: str) -> list[str]:
    return _HEADING.findall(text)


def outline(text: str, rests_on: Iterable[str]) -> PolicyOutline:
    prose = Prose(text)
    lines, sentences = prose.text.split("\n"), [*_sentences(prose)]
    firsts = {sentence.line: number for number, sentence in reversed([*enumerate(sentences)])}
    headings = [
        (number, found[1])
        for line, number in sorted(firsts.items())
        if (found := _HEADING.match(lines[line])) and number > 0  # The first line is a title.
    ]
    made = PolicyOutline([fingerprint(s.gists) for s in sentences], headings, passages={}, items=[])
    for words in sorted({*rests_on}):
        heading, _, phrase = words.rpartition(" > ")
        for number, sentence in enumerate(sentences):
            is_under = gists_of(heading) in ([], gists_of(made.heading_of(number)))
            if is_under and _holds(sentence.gists, gists_of(phrase)):
                items = _list_after(number, sentences)
                made.passages.setdefault(words, []).extend([number, *items])
                made.items.extend(item for item in items if item not in made.items)
    return made


def _sentences(prose: Prose) -> Iterator[_PolicySentence]:
    lines = prose.text.split("\n")
    starts = [at for at in range(len(prose.words)) if _starts_sentence(prose, at)]
    # The two line breaks that open the first gap are no part of the text.
    spelled = ["", *prose.words]
    newlines = [(word + gap).count("\n") for word, gap in zip(spelled, prose.gaps, strict=True)]
    line_of = [count - 2 for count in accumulate(newlines)]
    for start, stop in pairwise([*starts, len(prose.words)]):
        line = line_of[start]
        depth = len(found[0]) if (found := _INDENT.match(lines[line])) else 0
        opens_list = ":" in prose.gaps[stop] and bool(NEW_ITEM.search(prose.gaps[stop]))
        yield _PolicySentence(prose.gists[start:stop], line, depth, opens_list)


def _starts_sentence(prose: Prose, position: int) -> bool:
    """In "a, b, and c", the `and` joins no clauses. Before "if" or "you", it does."""
    before, joint, after = prose.gaps[position].partition(", and ")
    if joint and not BREAK.search(before):
        following = after + prose.words[position]
        return following.split()[0] in ("if", "you", "the", "then", "must", "will")
    return prose.breaks[position]


def _holds(sentence: list[str], phrase: list[str]) -> bool:
    return bool(phrase) and f" {' '.join(phrase)} " in f" {' '.join(sentence)} "


def _list_after(number: int, sentences: list[_PolicySentence]) -> range:
    """The sentences of the list that this one introduces, which are indented further than it."""
    head, stop = sentences[number], number + 1
    while head.opens_list and stop < len(sentences) and sentences[stop].depth > head.depth:
        stop += 1
    return range(number + 1, stop)
