"""Finds amounts of money in what people write and in what tools show. All are in cents."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import Any

from msgspec import Struct

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.speech.english import REFUNDS
from pytest_procedural._engine.speech.text import (
    COMMA,
    LETTER,
    SPACELESS,
    name_parts,
    prose,
    scalars,
    sentences_of,
    spaced,
    words_of,
)
from pytest_procedural._traces.answers.parsing import parse_result

#: 1,200.50 and 1200.5, or 1.200,50 and 12,50.
_POINTED = r"\d{1,3}(?:,\d{3}){1,4}(?:\.\d{1,6})?|\d{1,15}(?:\.\d{1,6})?"
_WITH_COMMA = r"(?:\d{1,3}(?:\.\d{3}){1,4}|\d{1,15}),\d{1,2}(?!\d)"
_FIGURE = LazyRegex(f"(?<!{LETTER})(?<!\\.)(?:(?P<comma>{_WITH_COMMA})|{_POINTED})(?!\\d)")
_LARGEST = 1e15
_NEAR = 4  #: So many words on each side of an amount say what it is.


class Amount(Struct, dict=True):
    """An amount in a sentence. The words around it are read only if someone asks."""

    cents: int
    sentence: str
    start: int
    end: int
    money: AmountReader

    @cached_property
    def each(self) -> bool:
        """It is a price for one of several."""
        return self.money.has("each", words_of(self.sentence))

    @cached_property
    def several(self) -> bool:
        """It may be the total for several actions."""
        return self.money.has("several", words_of(self.sentence))

    @property
    def rough(self) -> bool:
        marked = "~" in self.sentence[max(self.start - 3, 0) : self.start]
        marked |= self.sentence[self.end :].startswith("+")
        return marked or spaced(self._before).endswith(self.money.phrases["rough"])

    @cached_property
    def change(self) -> bool:
        """The words beside it say that it is to be paid or refunded."""
        after = [*takewhile(COMMA.__ne__, self.money.words(self.sentence[self.end :][:80]))]
        # In "$90 is more than your $80", each amount is a price that is being compared.
        before = [*takewhile("than".__ne__, self._before[: -_NEAR - 1 : -1])][::-1]
        compared = "than" in after and after[0] in ("is", "are")
        near = [*before, COMMA, *(() if compared else after[:_NEAR])]
        return self.money.has("change", near) and not self.rough

    @property
    def refund(self) -> bool:
        """Its sentence speaks of money that comes back."""
        return not REFUNDS.isdisjoint(words_of(self.sentence))

    @cached_property
    def _before(self) -> list[str]:
        return self.money.words(self.sentence[max(self.start - 80, 0) : self.start])


class SourceAmounts(Struct, dict=True):
    """The numbers in one source."""

    data: Any
    money: set[int]
    columns: list[list[int]]  #: The money under one name in the rows of one list.

    @cached_property
    def numbers(self) -> set[int]:
        """All of them, money or not. Few amounts need these, so they are found on demand."""
        values = [*scalars(self.data)]
        text = "\n".join([value for value in values if type(value) is str])
        plain = [in_cents(value) for value in values if type(value) is not str]
        return {*map(_figure, _FIGURE.finditer(text)), *(c for c in plain if c is not None)}


def in_cents(value: object) -> int | None:
    """A number's size, whatever its sign. None for anything else."""
    if type(value) is str and (figure := _FIGURE.fullmatch(value.strip().lstrip("-"))):
        return _figure(figure)
    if type(value) in (int, float) and isinstance(value, int | float) and abs(value) < _LARGEST:
        return round(abs(value) * 100) if math.isfinite(value) else None
    return None


def decimals(text: str) -> list[int]:
    """The figures that have a decimal point, which may be money without saying so."""
    return [_figure(figure) for figure in _FIGURE.finditer(text) if "." in figure[0]]


def is_written(cents: int, text: str) -> bool:
    """Whether the text has this number as JSON would write it. This is quick, and may miss one."""
    digits = f"{cents / 100:.2f}".rstrip("0").rstrip(".")
    at = text.find(digits)
    while at >= 0:
        if (figure := _FIGURE.match(text, at)) and _figure(figure) == cents:
            return True
        at = text.find(digits, at + 1)
    return False


def format_cents(cents: int) -> str:
    return f"{cents / 100:,.2f}".removesuffix(".00")


def _figure(found: re.Match[str]) -> int:
    digits = found[0].replace(".", "").replace(",", ".") if found["comma"] else found[0]
    return round(float(digits.replace(",", "")) * 100)


class AmountReader:
    def __init__(self, lists: Mapping[str, Sequence[str]]) -> None:
        """Raises ValueError if the list `numbers` is malformed."""
        self.phrases = {name: tuple(spaced(words_of(p)) for p in lists[name]) for name in lists}
        self._money = frozenset(word for p in lists["money"] for word in words_of(p))
        self._numbers = _numbers(lists["numbers"])
        signs = _any_of(sorted(lists["currency"], key=len, reverse=True))
        self._signs = [sign.casefold() for sign in lists["currency"]]
        self._sign = LazyRegex(signs, re.IGNORECASE)
        self._before = LazyRegex(f"(?:{signs})[ *-]{{0,3}}$", re.IGNORECASE)
        self._after = LazyRegex(f"[ *-]{{0,3}}(?:{signs})(?! ?\\d)", re.IGNORECASE)
        self.stated = lru_cache(maxsize=512)(self._stated)
        self._names_money = lru_cache(maxsize=1024)(self._is_money_name)

    def _stated(self, text: str) -> tuple[Amount, ...]:
        """The amounts in a text, which are the numbers that have a currency beside them."""
        found = []
        if text.startswith("{") and type(data := parse_result(text)) is dict:
            # In a JSON reply, the name of a field shows that its number is money.
            for key, value in data.items():
                if type(value) is not str and self._names_money(key) and (cents := in_cents(value)):
                    found.append(Amount(cents, f"{key}: {value}", len(key) + 2, len(text), self))
        if not (signs := self._signs_in(text)):
            return tuple(found)
        if (said := prose(text)) is not text:
            signs = self._signs_in(said)
        spelt_out = [sign for sign in signs if sign.isalpha()]
        for sentence in sentences_of(said):
            holds = sentence.casefold().__contains__
            if any(map(holds, signs)):
                places = [*self._in_figures(sentence)]
                places += self._in_words(sentence) if any(map(holds, spelt_out)) else ()
                found += [Amount(cents, sentence, start, end, self) for start, end, cents in places]
        return tuple(found)

    def _signs_in(self, text: str) -> list[str]:
        return [*filter(text.casefold().__contains__, self._signs)]

    def words(self, text: str) -> list[str]:
        return words_of(self._sign.sub(" ", text))

    def has(self, name: str, words: list[str]) -> bool:
        return any(map(spaced(words).__contains__, self.phrases[name]))

    def _in_figures(self, sentence: str) -> Iterator[tuple[int, int, int]]:
        for figure in _FIGURE.finditer(sentence):
            start, end = figure.span()
            before = sentence[start - 1 : start] in self._signs
            if (
                before
                or self._before.search(sentence, max(start - 16, 0), start)
                or self._after.match(sentence, end)
            ):
                yield start, end, _figure(figure)

    def _in_words(self, sentence: str) -> Iterator[tuple[int, int, int]]:
        """As in "four hundred and twenty dollars"."""
        start, thousands, rest = None, 0, 0
        for word in re.finditer(r"[^\W\d]+|[^\s-]", sentence):
            if (number := self._numbers.get(word[0].casefold())) is None:
                if start is not None and self._sign.fullmatch(word[0]) and word[0].isalpha():
                    yield start, word.start(), (thousands + rest) * 100
                start, thousands, rest = None, 0, 0
            elif number or start is not None:
                start = word.start() if start is None else start
                if number >= 1000:
                    thousands, rest = thousands + max(rest, 1) * number, 0
                else:
                    rest = min(max(rest, 1) * number if number == 100 else rest + number, 10**9)

    def shown(self, data: Any) -> SourceAmounts:
        texts: list[str] = []
        columns: dict[object, list[int]] = {}

        def walk(value: Any, column: tuple[object, ...], is_money: bool) -> None:
            if type(value) is dict:
                for key, item in value.items():
                    # In {"prices": {"economy": 120}} the outer name counts for the inner number.
                    named = self._names_money(key) or (is_money and type(item) in (int, float))
                    if named or type(item) in (dict, list):
                        walk(item, (*column, key), named)
                    elif type(item) is str:
                        texts.append(item)
            elif type(value) is list:
                for item in value:
                    walk(item, (id(value),), is_money)
            elif is_money and (cents := in_cents(value)) is not None:
                columns.setdefault(column, []).append(cents)
            elif type(value) is str:
                texts.append(value)

        walk(data, (), is_money=type(data) is not dict)  # A bare number is a calculator's answer.
        money = {cents for column in columns.values() for cents in column}
        if self._signs_in("\n".join(texts)):
            money.update(amount.cents for text in texts for amount in self.stated(text))
        return SourceAmounts(data, money, [*columns.values()])

    def _is_money_name(self, key: object) -> bool:
        parts = {part.removesuffix("s") for part in name_parts(str(key))}
        return not self._money.isdisjoint(parts) and "id" not in parts


def _any_of(signs: Sequence[str]) -> str:
    """A pattern for these signs. One that is a word must stand as a whole word."""
    spelt = [s for s in signs if s.isalpha() and not re.match(f"[{SPACELESS}]", s)]
    words = "|".join(map(re.escape, spelt)) or "(?!)"
    marks = [re.escape(sign) for sign in signs if sign not in spelt]
    return "|".join([*marks, rf"(?<![^\W\d{SPACELESS}])(?:{words})(?![^\W\d{SPACELESS}])"])


def _numbers(pairs: Sequence[str]) -> Mapping[str, int]:
    numbers = {}
    for pair in pairs:
        word, _, digits = map(str.strip, pair.casefold().partition("="))
        if not (word.isalpha() and digits.isdecimal() and len(digits) < 10):
            raise ValueError(f"`{pair}` is not a word and its number, as in `two = 2`.")
        numbers[word] = int(digits)
    return numbers
