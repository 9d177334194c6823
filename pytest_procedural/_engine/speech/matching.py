"""Finds a whole value in a text: `bob@corp.com` is not in `jim.bob@corp.com.example`."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.speech.text import LETTER, SPACELESS, scalars, spaced, words_of

#: A URL, a number with thousands, or a word with all that an address, an id or a path joins to it.
_TOKEN = LazyRegex(
    rf"""(?<!{LETTER})[a-z][a-z0-9+]{{0,15}}://[^\s"'<>`\])\u3000-\uffef{SPACELESS}]*(?:{LETTER}|=)
    | \d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?(?!(?:{LETTER}|,)\d)
    | {LETTER}+(?:(?:[.@+/%-]{{1,3}}|'(?!s\b)){LETTER}+)* | [{SPACELESS}]""",
    re.VERBOSE,
)
_PRICED = LazyRegex(
    rf"\d+(?:,\d{{3}})*(?:\.\d+)?|[^\W\d{SPACELESS}]+|[$\u00a3\u00a5\u20ac%{SPACELESS}]"
)
_NUMBER = LazyRegex(r"[\d,]+(\.\d+)?")
_HOST = LazyRegex(r"(?:\w+://)?(?:[^/?#]*@)?([^/?#:]+\.[^/?#:]+)")
_GAPS = str.maketrans("", "", "-.")
_FEWEST_DIGITS = 7  #: People write a number that is this long in groups, as they see fit.


def as_text(value: str | float) -> str:
    too_long = type(value) is int and value.bit_length() > 1000  # Python refuses to write it out.
    return "a very large number" if too_long else str(value)


class ValueMatcher:
    def __init__(self, same: Mapping[str, str]) -> None:
        """`same` gives the word that a short form stands for."""
        self._same = same
        self._tokens = lru_cache(maxsize=512)(self._split)

    def reveals(self, data: Any, value: str, *, sent: Any = None) -> bool:
        """Whether some data holds the value. A tool that hands back what it was `sent` does not."""
        shown = (self.holds(as_text(part), value) for part in scalars(data, keys=True))
        return any(shown) and not any(self.holds(as_text(part), value) for part in scalars(sent))

    def holds(self, text: str, value: str) -> bool:
        """Whether the text has the value's words in a row, whatever their case and punctuation."""
        wanted, tokens = self._tokens(value), self._tokens(text)
        if not wanted:
            return value.strip() in text.split()
        starts = (at for at, token in enumerate(tokens) if token == wanted[0])
        if any(tokens[at : at + len(wanted)] == wanted for at in starts):
            return True
        if len(wanted) == 1 and "." in wanted[0] and wanted[0] in map(_host_of, tokens):
            return True
        return _regrouped(wanted, tokens)

    def _split(self, text: str) -> tuple[str, ...]:
        return tuple(map(self._normal, _TOKEN.findall(text.casefold())))

    def _normal(self, token: str) -> str:
        if number := _NUMBER.fullmatch(token):
            token = token.replace(",", "")
            return token.rstrip("0").rstrip(".") if number[1] else token
        if "@" in token:  # Without its scheme, such a URL would look like an e-mail address.
            return token
        return self._same.get(token) or token.removeprefix("https://").removeprefix("http://")


def _host_of(token: str) -> str | None:
    """The host of a URL. That of an e-mail address is only a part of the address."""
    found = _HOST.match(token) if "/" in token or ":" in token or "?" in token else None
    return found[1] if found else None


def _regrouped(wanted: tuple[str, ...], tokens: tuple[str, ...]) -> bool:
    """Whether a long number is there with other gaps: 555 010 2030 for 555-010-2030."""
    whole = "".join(wanted).translate(_GAPS)
    is_decimal = len(wanted) == 1 and wanted[0].count(".") in (1, 3)  # Or an IP address.
    if is_decimal or not whole.isalnum() or sum(map(str.isdigit, whole)) < _FEWEST_DIGITS:
        return False
    groups = [token.replace("-", "") for token in tokens]
    for start in range(len(groups)):
        joined, end = "", start
        while end < len(groups) and whole.startswith(joined + groups[end]):
            joined, end = joined + groups[end], end + 1
        beside = (*groups[max(start - 1, 0) : start], *groups[end : end + 1])
        if joined == whole and not any(map(str.isdigit, beside)):
            return True
    return False


def how_surely_said(spellings: Sequence[str], texts: Sequence[str]) -> bool | None:
    """Whether some text has one of the spellings, or None if it has only a part of a name."""
    wanted, read = [*map(_with_amounts, spellings)], []
    for text in texts:
        read.append(said := _with_amounts(text))
        if any(map(said.__contains__, wanted)):
            return True
    heard = {word for said in read for word in said.split()}
    shares = [0.0]
    for words in map(words_of, spellings):
        # A name may be misspelt or shortened, and a figure may not.
        if names := [word for word in words if len(word) > 2 and word.isalpha()]:
            figures = all(word in heard for word in words if word.isdigit())
            near = [w for w in names if w in heard or get_close_matches(w, heard, 1, 0.85)]
            shares.append(len(near) / len(names) * ((figures and len(words) > 1) or not words[1:]))
    return True if max(shares) == 1 else None if max(shares) >= 0.5 else False


def _with_amounts(text: str) -> str:
    """`spaced` text that keeps currency signs, and spells `1,200.50` and `1200.5` alike."""
    return spaced(
        token.replace(",", "").rstrip("0").rstrip(".") if "." in token else token.replace(",", "")
        for token in _PRICED.findall(text.casefold())
    )
