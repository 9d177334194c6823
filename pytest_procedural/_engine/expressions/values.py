"""The values of expressions, and the two ways in which one can fail to exist."""

import re
from collections.abc import Hashable
from datetime import datetime
from functools import cached_property
from itertools import chain, islice
from json.encoder import encode_basestring
from typing import Any, Self

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._base.text import as_json, printable
from pytest_procedural._engine.speech.text import LETTER, SPACELESS
from pytest_procedural._traces.masking.quoting import SEARCH_MARGIN, masked
from pytest_procedural._traces.times import spell_duration


class Unknown(Exception):
    """The trace does not show what is needed. The text says why, in terms of the conversation."""

    #: What would decide the contract.
    remedy = "Record what the contract needs, or have it read what the log holds."
    #: Set if nothing is wrong but that a fact had no entry, which may be the agent's fault.
    never_shown: "NeverShown | None" = None

    @classmethod
    def because(cls, reason: str, remedy: str) -> Self:
        unknown = cls(reason)
        unknown.remedy = remedy
        return unknown


def weightier(first: Unknown | None, second: Unknown | None) -> Unknown | None:
    """Of two causes, the one to report. The agent is blamed only if the log is at no fault."""
    if first is None or (second and first.never_shown and not second.never_shown):
        return second
    return first


class NotProvided(Unknown):
    """The set-up lacks something, such as a judge, so no step of the agent's could decide it."""


class Unnamed(Unknown):
    """Nothing says which agent acted. A guard holds back even a read, or nobody would notice."""

    remedy = "Give each of its messages an `agent`."


class BadArgument(Exception):
    """The agent's call lacks an argument that is needed, or has one of the wrong type."""


class MissingArgument(BadArgument):
    """The kind of bad argument that `seen` and `default` may test for."""


class LostValue(Unknown):
    """A value was seen but not read, so `seen` and `default` must not take it for absent."""

    remedy = "Have the fact read what the tool really returns. `record` and `find` read text."


class NotStructured(Unknown):
    """A record or a list was needed, and the trace shows something else, such as prose."""

    remedy = LostValue.remedy


class Unseen(Unknown):
    """Raised with a record and the field that it lacks. Most are caught, and never formatted."""

    remedy = "Check the field's name. If it may be absent, read it with `default`."

    def __str__(self) -> str:
        record, field = self.args
        return f"there is no {preview(field)} in {preview(record, 80)}"


class IndexOutOfRange(Unseen):
    """A list was read whole, and is too short. Raised with it, the index and the facts it is of."""

    remedy = "If the list may be this short, test its `len` first."

    def __str__(self) -> str:
        items, index, facts = self.args
        if facts and not items:
            names = " or ".join(sorted(f"`{fact.name}`" for fact in facts))
            return f"nothing that the conversation had shown of {names} is what the rule looks for"
        return f"the list {preview(items, 80)} has no item {index}"


class NeverShown(Unseen):
    """Raised with a fact that has no value yet, and with the key if it lacks just one."""

    remedy = "Log the event that shows it. If it may be absent, read it with `default`."

    @property
    def never_shown(self) -> "NeverShown":  # type: ignore[override]
        return self

    @cached_property
    def entry(self) -> str:
        """What is missing, in words."""
        fact, *key = self.args
        entry = f"`{fact.name}` for {preview(key[0])}" if key else f"`{fact.name}`"
        return (
            entry if fact.window is None else f"{entry} in the last {spell_duration(fact.window)}"
        )

    def __str__(self) -> str:
        return f"the conversation had not shown {self.entry}"


class NeverListed(NeverShown):
    """A fact holds the items of a list, and is empty only because nobody asked for that list."""


class Opaque:
    """A word of a shell line whose value is settled only when the line runs, such as `$DIR`.

    It can stand in a list among known words. To compare it, or to use it, is unknown.
    """

    __slots__ = ("is_name", "shape", "source", "start")

    def __init__(
        self, source: str, start: str = "", shape: str = "", *, is_name: bool = False
    ) -> None:
        self.source = source
        self.start = start  #: The text that it is known to start with.
        self.shape = shape or f"{start}*"  #: Its text, with `*` for what is not known.
        self.is_name = is_name  #: Such as a date or a branch: no flag, and no path from the root.

    def unknown(self) -> Unknown:
        reason = f"{preview(self.source, 60)} cannot be known before it runs"
        return Unknown.because(reason, "Write the value out in the command.")

    def __eq__(self, other: object) -> bool:
        raise self.unknown()

    def __str__(self) -> str:
        return self.source


_WORD = LazyRegex(f"{LETTER}+|[{SPACELESS}]")
_LETTER = LazyRegex(LETTER)


class Words:
    """Texts that answer "was this said, as whole words?" in time independent of their number.

    Most questions are answered by a recent text, so texts are indexed only once they are many.
    """

    def __init__(self) -> None:
        self.texts: list[str] = []  #: In lower case.
        self.indexed = 0  #: So many of them are in the index.
        self._index: dict[str, list[str]] = {}  #: The texts that have each word.

    def index(self) -> None:
        for text in self.texts[self.indexed :]:
            for word in set(_WORD.findall(text)):
                self._index.setdefault(word, []).append(text)
        self.indexed = len(self.texts)

    def __contains__(self, phrase: str) -> bool:
        pieces = [piece for piece in phrase.lower().split() if _WORD.search(piece)]
        return bool(pieces) and all(map(self._has, pieces))

    def _has(self, piece: str) -> bool:
        """The words of a piece without spaces, such as `a-2`, must have stood in a row."""
        words = _WORD.findall(piece)
        indexed = min((self._index.get(word, ()) for word in words), key=len)
        texts = chain(reversed(self.texts[self.indexed :]), reversed(indexed))
        return any(_has_in_a_row(words, text, whole="@" in piece) for text in texts)

    def __str__(self) -> str:
        return "the words seen so far"


def _has_in_a_row(words: list[str], text: str, *, whole: bool) -> bool:
    """If they must be `whole`, as an address must, no dot or dash may join more to them."""
    reach, start = sum(map(len, words)) + 3 * len(words), text.find(words[0])
    while start >= 0:
        if not (start and _LETTER.match(text, start - 1) and _LETTER.match(text, start)):
            found = [*islice(_WORD.finditer(text, start, start + reach), len(words))]
            if [word[0] for word in found] == words:
                around = text[max(start - 2, 0) : start][::-1], text[found[-1].end() :][:2]
                if not (whole and any(re.match(rf"[.+-]{LETTER}", side) for side in around)):
                    return True
        start = text.find(words[0], start + 1)
    return False


# The types of the language, each named as an error message would say it.
TEXT, NUMBER, BOOL, NULL = "text", "a number", "true or false", "null"
LIST, RECORD, DATE, WORDS = "a list", "a record", "a date", "a set of words"
TYPES: dict[type, str] = {
    str: TEXT,
    int: NUMBER,
    float: NUMBER,
    bool: BOOL,
    list: LIST,
    dict: RECORD,
    datetime: DATE,
    type(None): NULL,
    Words: WORDS,
}


def type_of(value: object) -> str:
    # NaN fails every comparison, so as a number it would slip past `not amount > limit`.
    return TYPES.get(type(value), "something else") if value == value else "not a number"


def check_comparable(*values: Any) -> None:
    """Raises if some of the dates have an offset from UTC and others do not."""
    dates = {value.tzinfo is None: value for value in values if type(value) is datetime}
    if len(dates) > 1:
        raise Unknown.because(
            f"{dates[True]} is a local time of an unknown zone, and {dates[False]} is not",
            'Give both an offset, as in `date(start + "+09:00")`.',
        )


def freeze(value: Any) -> Hashable:
    """A key that is equal for equal values, whatever the order of a record's fields."""
    kind = type(value)
    if kind is str:
        return value  # type: ignore[no-any-return]
    if kind is list:
        return tuple([item if type(item) is str else freeze(item) for item in value])
    if kind is dict:
        fields = [(key, item if type(item) is str else freeze(item)) for key, item in value.items()]
        try:
            fields.sort()
        except TypeError:
            fields.sort(key=repr)
        return (dict, *fields)
    if kind is Opaque:
        raise value.unknown()
    if kind is float and value.is_integer():
        return int(value)
    return (bool, value) if kind is bool else value


def thaw(key: Any) -> Any:
    """The value that `freeze` made a key of."""
    if type(key) is not tuple:
        return key
    if key and key[0] is dict:
        return {name: thaw(item) for name, item in key[1:]}
    return key[1] if key and key[0] is bool else [thaw(item) for item in key]


def preview(value: Any, width: int = 120) -> str:
    """A value for a person to read, masked, at a cost that does not grow with its size."""
    if type(value) is int and value.bit_length() > 1000:
        return "a very large number"
    value = masked(_trimmed(value, width, 4))
    kind = type(value)
    if kind is str and len(text := encode_basestring(value[:width])) <= width:
        return printable(text)
    if kind is int:
        return str(value)
    if kind is float:
        return f"{value:.12g}"
    return as_json(value, width)


def _trimmed(value: Any, width: int, depth: int) -> Any:
    kind = type(value)
    if kind is str:
        return value[: width + SEARCH_MARGIN]
    if kind in (datetime, Opaque):
        return str(value)
    if kind not in (list, dict):
        return value
    if not depth:
        return "..."
    if kind is list:
        return [_trimmed(item, width, depth - 1) for item in value[: width // 3]]
    fields = islice(value.items(), width // 8)
    return {str(thaw(key)): _trimmed(item, width, depth - 1) for key, item in fields}
