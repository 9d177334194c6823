"""Dates as people write them, and the calendar days and years between two."""

import re
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.expressions.values import Unknown, preview

_LONGEST = 80
#: A part that the text leaves out is taken from one of these, and so differs between readings.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 2))
#: dateutil reads `UTC+2` as POSIX does, which is two hours behind.
_BEFORE_OFFSET = LazyRegex(r"\b(?:UTC|GMT) ?(?=[+-]\d)")


def read_date(text: str, format: str | None = None) -> datetime:
    """Raises ValueError if the text is no date, and Unknown if it could be several."""
    text = text.strip()
    if format is not None:
        with suppress(re.error):  # The format repeats a directive.
            return datetime.strptime(text, format)
        raise ValueError(format)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if len(text) > _LONGEST or text.isdecimal():
        raise ValueError(text)
    if (moment := _only_reading(text)) is None:
        raise Unknown.because(
            f"{preview(text)} could be more than one date",
            'Give `date` the format, as in `date(x, "%d/%m/%Y")`.',
        )
    return moment


@lru_cache(maxsize=1024)
def _only_reading(text: str) -> datetime | None:
    from dateutil.parser import parse  # A hook has no time to import it.

    zones: list[str] = []

    def offset(name: str | None, seconds: int | None) -> int | None:
        if name and seconds is None:  # `CST` is in America and in China.
            zones.append(name)
        return seconds

    text = _BEFORE_OFFSET.sub("", text)
    orders = [False] if text[:4].isdigit() else [False, True]  # Nobody writes year, day, month.
    first, *others = (
        parse(text, default=default, dayfirst=dayfirst, tzinfos=offset)
        for default in _DEFAULTS
        for dayfirst in orders
    )
    has_century = f"{first.year:04}" in text
    return first if has_century and not zones and {*others} == {first} else None


def days_between(start: datetime, end: datetime) -> int:
    if start.tzinfo and end.tzinfo:
        end = end.astimezone(start.tzinfo)  # Both are counted on one calendar.
    return (end.date() - start.date()).days


def years_between(start: datetime, end: datetime) -> int:
    """Whole years, as an age is counted."""
    if end.date() < start.date():
        return -years_between(end, start)
    return end.year - start.year - ((end.month, end.day) < (start.month, start.day))
