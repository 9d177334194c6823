"""A policy's words, without what formatting or a light rewording would change."""

import html
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

from pytest_procedural._base.regex import LazyRegex

_WORD = LazyRegex(
    r"""</?\w+>  |  \\n  |  ^[ \t]*\d+[.)](?=\s)    # Markup, and the numbers of a list.
      | (?P<word> (?:needs?|have|has|required)\s+to\b | can(?=not\b) | \d+(?:\.\d+)? | %
                | (?:is|are|do|does|ca|should|must)(?=n['\u2019]?t\b)
                | n['\u2019]?t\b | [^\W\d_]+ )""",
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
#: Text that is struck out, or commented out, was dropped.
_WITHDRAWN = LazyRegex(r"~~[^~]++~~|<!--.*?-->|<(del|s)>.*?</\1>", re.DOTALL)
_FILLER = "a an the and to of is are be been do does that it its their s you please dollars usd"
_SYNONYMS = {
    "must": "should, shall, need to, needs to, have to, has to, required to",
    "can": "may, ca",
    "not": "n't, n\u2019t, nt, never",
    "user": "users, customer, customers",
    "hours": "hrs",
    "1": "one",
    "2": "two",
    "3": "three",
    "4": "four",
    "5": "five",
    "6": "six",
    "7": "seven",
    "8": "eight",
    "9": "nine",
    "10": "ten",
}
_CANONICAL = dict.fromkeys(_FILLER.split(), "") | {
    word: stem for stem, words in _SYNONYMS.items() for word in words.split(", ")
}
_STEM_LENGTH = (
    5  # Words that agree in this many letters count as one, which also forgives most typos.
)
BULLET = r"(?:[-*+\u2022]|\d+[.)])[ \t]"
#: Between two words, this ends a sentence, a heading, an item or an independent clause.
BREAK = LazyRegex(rf"""[.!?:;]['")*_`]*(\s|\\n|<)|\n\s*\n|\s{BULLET}|\#|</?\w+>|,\s+and\s""")
# A text is cut after these. `_WORD` must read the pieces as it would read the whole, so no cut may
# part "have" from "to", or make a number seem to start a line.
_PARAGRAPH_END = LazyRegex(r"\n\n(?!\s|[Tt][Oo])")
_SENTENCE_END = LazyRegex(r"\n(?!\s|[Tt][Oo])|\. (?=[A-Z])")
_MAX_CACHED = 1000  # No piece with more characters is cached, which bounds the memory.


class TokenizedText:
    """A text as a list of words. Each has a stem, which it shares with its synonyms.

    Prompts often differ in only a date or a name, so the text is read in pieces that they share.
    """

    def __init__(self, text: str) -> None:
        text = html.unescape(_WITHDRAWN.sub(" ", text))
        self.text = "\n".join([unicodedata.normalize("NFKC", line) for line in text.splitlines()])
        self.words: list[str] = []
        self.stems: list[str] = []
        #: The punctuation and filler before each word, and after the last.
        self.gaps = ["\n\n"]
        #: Whether a sentence starts with each word. The text's two ends count as breaks.
        self.breaks: list[bool] = []
        #: The position of each piece's first word.
        self.piece_starts: list[int] = []
        for piece in _pieces(self.text):
            self._append(piece)
        self.gaps[-1] += "\n\n"
        self.breaks.append(True)

    def _append(self, piece: "_Piece") -> None:
        self.gaps[-1] += piece.lead
        if piece.words:
            if self.stems:
                self.stems[-1] = _stem_before(self.stems[-1], piece.stems[0])
            self.piece_starts.append(len(self.words))
            self.breaks.append(_is_break(self.gaps[-1], piece.words[0]))
            self.breaks += piece.breaks
            self.words += piece.words
            self.stems += piece.stems
            self.gaps += piece.gaps

    def quote(self, span: range) -> str:
        """These words as the policy has them, with the filler and punctuation of their sentence."""
        lead = re.split(r"[^\w ]", self.gaps[span.start])[-1]
        words = "".join(self.words[at] + self.gaps[at + 1] for at in span[:-1])
        end = self.words[span[-1]] + re.split(r"\s", self.gaps[span.stop])[0]
        return " ".join((lead + words + end).split())


class _Piece(NamedTuple):
    lead: str  #: What stands before the first word.
    words: list[str]
    stems: list[str]
    gaps: list[str]  #: What stands after each word.
    breaks: list[bool]  #: Whether a sentence starts with each word after the first.


def _pieces(text: str) -> Iterator[_Piece]:
    for paragraph in _cut(text, _PARAGRAPH_END):
        for part in _cut(paragraph, _SENTENCE_END) if len(paragraph) > _MAX_CACHED else [paragraph]:
            yield _read(part) if len(part) > _MAX_CACHED else _read_cached(part)


def _cut(text: str, end: LazyRegex) -> list[str]:
    cuts = [0, *(match.end() for match in end.finditer(text)), len(text)]
    return [text[start:stop] for start, stop in pairwise(cuts)]


def _read(text: str) -> _Piece:
    words, stems, gaps, end = [], [], [], 0
    for match in _WORD.finditer(text):
        if (word := match["word"]) and (stem := _stem(word)):
            words.append(word)
            stems.append(stem)
            gaps.append(text[end : match.start()])
            end = match.end()
    lead, *gaps = *gaps, text[end:]
    stems[:-1] = map(_stem_before, stems, stems[1:])
    return _Piece(lead, words, stems, gaps, breaks=[*map(_is_break, gaps, words[1:])])


_read_cached = lru_cache(maxsize=2048)(_read)


def _is_break(gap: str, word: str) -> bool:
    if BREAK.search(gap):
        return True
    # A line break alone may be a wrapped line. A capital after it shows that it is more.
    _, newline, rest = gap.rpartition("\n")
    return bool(newline) and (rest + word).lstrip()[0].isupper()


def _stem_before(stem: str, following: str) -> str:
    """The words "must not" forbid, just as "cannot" does."""
    return "can" if stem == "must" and following == "not" else stem


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    word = " ".join(word.lower().split())
    word = _CANONICAL.get(word, word)
    if word[:1].isdigit():
        return re.sub(r"\.0+$", "", word)
    return word.removesuffix("s")[:_STEM_LENGTH]


def stems_of(text: str) -> list[str]:
    return TokenizedText(text).stems


class Fingerprint(NamedTuple):
    """Lets a run of words be found again, without holding the words."""

    length: int
    first_word_hash: int  #: A few bits of the first word, so that most places need no further look.
    checksum: int


def first_word_hash(stem: str) -> int:
    return crc32(stem.encode()) % 256


def fingerprint(stems: Sequence[str]) -> Fingerprint:
    return Fingerprint(len(stems), first_word_hash(stems[0]), crc32(" ".join(stems).encode()))
