"""Dates, times, counts and amounts: those that a text states, and those that a call holds."""

import re
from collections.abc import Collection, Hashable, Iterator
from datetime import date
from typing import Any, Literal, NamedTuple

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.speech.english import MONEY
from pytest_procedural._engine.speech.text import name_parts, word_set

#: A `figure` has no currency and is no count. It can agree with a call's value, never differ.
ValueKind = Literal["date", "time", "count", "amount", "figure"]
#: The reading of a date such as "tomorrow", which nothing in a trace can place.
RELATIVE = "relative"

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_DAYS = "mon tues wednes thurs fri satur sun".split()  # noqa: SIM905
_NUMBERS = {p.partition(" ")[0]: n for n, p in enumerate(MONEY["numbers"][:21])}
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_NUMBER = rf"(?:\d{{1,2}}|{'|'.join(_NUMBERS)})"
_MONEY = r"\d+(?:,\d{3})*(?:\.\d+)?"
_VALUE = rf"""(?<![\w.#-])(?:
    \d{{4}}-(?P<iso>\d\d-\d\d) | (?P<slashed>\d\d?/\d\d?)(?:/\d+)?
  | (?P<month>{_MONTH})\.?\ (?:the\ )?(?P<day>\d\d?)(?:st|nd|rd|th)?\b(?!:\d)
  | (?P<day2>\d\d?)(?:st|nd|rd|th)?\ (?:of\ )?(?P<month2>{_MONTH})(?!\ \d\d?(?:\b|[a-z]))
  | (?P<ordinal>\d\d?)(?:st|nd|rd|th)\b
  | (?P<weekday>{"|".join(_DAYS)})day(?!,?\ (?:the\ )?(?:{_MONTH}|\d\d?(?:st|nd|rd|th|\ {_MONTH})))
  | (?P<relative>today|tonight|(?:day\ after\ )?tomorrow)
  | (?:(?P<part>half|quarter)\ (?P<way>past|to)\ )?(?P<hour>{_NUMBER})
    (?: (?:[:.](?P<minute>\d\d))?\ ?(?P<half>[ap])\.?m\b | :(?P<minute2>\d\d)
      | \ o.?clock | \ in\ the\ (?:morning|afternoon|evening) | (?(part)|(?!)) )
  | [$\u20ac\u00a3]\ ?(?P<amount>{_MONEY}) | (?P<amount2>{_MONEY})\ ?(?:dollars|bucks|euros|usd)
  | (?P<count>{_NUMBER})\b(?![.,:)-]\d|%|[.)]\ (?<![^\n]\d..))
  | (?P<figure>\d{{1,12}}\.\d+|\d{{3,12}})\b(?![.,:/-]\d|%) )"""
_ISO = LazyRegex(r"(\d{4}-\d\d-\d\d)?(?:(?:^|[T ])(\d\d?):(\d\d)(?::[\d.]+)?(Z|[+-][\d:]+)?)?")
_FIGURE = LazyRegex(r"\d{1,12}(?:\.\d{1,6})?")
_AMOUNT_NAMES = word_set("amount price cost fee fare")
_NO_COUNTS = word_set("id ids code zip pin version page limit index priority address1 address2")
_LARGEST_COUNT = 99


class Value(NamedTuple):
    kind: ValueKind
    text: str  #: As it was written.
    #: A stated value and a call's agree if they share a reading: "the 3rd" fits two dates.
    readings: frozenset[Hashable]
    name: str = ""  #: The argument that holds it.
    in_a_list: bool = False

    def fits(self, other: "Value") -> bool:
        return not self.readings.isdisjoint(other.readings)


def stated_values(text: str, kinds: Collection[ValueKind]) -> list[Value]:
    """The values in a text, which is read only if some `kinds` are wanted."""
    found = re.finditer(_VALUE, text.lower(), re.VERBOSE) if kinds else ()
    return [*map(_value, found)]


def _value(found: re.Match[str]) -> Value:
    def value(kind: ValueKind, *readings: Hashable) -> Value:
        return Value(kind, found[0].strip(), frozenset(readings))

    if figures := found["iso"] or found["slashed"]:
        first, second = map(int, re.split("[-/]", figures))
        return value("date", ("date", first, second), found["slashed"] and ("date", second, first))
    if month := found["month"] or found["month2"]:
        day = int(found["day"] or found["day2"])
        return value("date", ("date", _MONTHS.index(month[:3]) + 1, day))
    if found["ordinal"]:
        return value("date", ("day", int(found["ordinal"])))
    if found["weekday"] or found["relative"]:
        return value("date", found["weekday"] or RELATIVE)
    if amount := found["amount"] or found["amount2"]:
        return value("amount", round(float(amount[:20].replace(",", "")), 2))
    if found["figure"]:
        return value("figure", round(float(found["figure"]), 2))
    number = _NUMBERS.get(word := found["count"] or found["hour"])
    number = int(word) if number is None else number
    if found["count"]:  # "At 7" is a time.
        return value("count", number, ("time", number * 60), ("time", (number + 12) * 60))
    minutes = int(found["minute"] or found["minute2"] or 0)
    if found["part"]:
        minutes += (30 if found["part"] == "half" else 15) * (-1 if found["way"] == "to" else 1)
    halves = {"a": [0], "p": [12], None: [0, 12]}[found["half"]]
    hours = [number] if number > 12 else [number % 12 + half for half in halves]
    return value("time", *(("time", hour * 60 + minutes) for hour in hours))


def held_values(data: Any, name: str = "") -> Iterator[Value]:
    """The values among a call's arguments, known by their form and by the argument's name."""
    if type(data) is dict:
        for key, item in data.items():
            yield from held_values(item, str(key))
    elif type(data) is list:
        for item in data:
            yield from (value._replace(in_a_list=True) for value in held_values(item, name))
    elif type(data) in (str, float) or (type(data) is int and data.bit_length() < 64):
        yield from _held(str(data), name)


def _held(text: str, name: str) -> Iterator[Value]:
    if not text[:1].isdigit():
        return
    if _FIGURE.fullmatch(text):
        number, parts = round(float(text), 2), name_parts(name)
        if number and parts and parts[-1] not in _NO_COUNTS and parts[-1] != "number":
            if _AMOUNT_NAMES.intersection(parts):
                yield Value("amount", text, frozenset({number}), name)
            elif number <= _LARGEST_COUNT and number.is_integer():
                yield Value("count", text, frozenset({number}), name)
    # A time with a zone may have been told to the user in another.
    elif (found := _ISO.fullmatch(text)) and not found[4]:
        if found[2]:
            yield Value(
                "time", text, frozenset({("time", int(found[2]) * 60 + int(found[3]))}), name
            )
        try:
            day = date.fromisoformat(found[1] or "")
        except ValueError:
            return
        readings = {("date", day.month, day.day), ("day", day.day), _DAYS[day.weekday()]}
        yield Value("date", text, frozenset(readings), name)
