"""Moments and lengths of time, as logs and packs write them.

A time without an offset stays without one: it is some local time, and is never taken for UTC.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from pytest_procedural._base.regex import LazyRegex

#: `fromisoformat` alone would take a bare day for its midnight, and `2026-03-01-07:00` for 7 am.
_DAY_AND_HOUR = LazyRegex(r"\d{4}-?\d\d-?\d\d[T ]\d\d:?\d\d")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
#: The years 2000 to 2100. The range is narrow enough for a number's size to give its unit.
_PLAUSIBLE_SECONDS = (946_684_800, 4_102_444_800)
_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
DURATION = r"^([0-9]{1,6}(\.[0-9]{1,6})?[dhms] ?){1,4}$"


def read_time(value: Any) -> datetime | None:
    """The moment in an ISO 8601 text, or in seconds to nanoseconds since 1970. Else None."""
    if isinstance(value, datetime):
        value = value.isoformat()  # A named zone becomes an offset, so differences are true.
    with suppress(ValueError, OverflowError):
        if isinstance(value, str):
            text = value.strip().upper()
            if not _DAY_AND_HOUR.match(text):
                return _since_1970(float(text))
            if text.endswith(("UTC", "GMT")):
                text = f"{text[:-3].rstrip()}Z"
            moment = datetime.fromisoformat(text)
            is_unset = moment.year in (1, 9999) or moment == _EPOCH  # A field's default value.
            return None if is_unset else moment
        if isinstance(value, int | float):
            return _since_1970(value)
    return None


def _since_1970(count: float) -> datetime | None:
    low, high = _PLAUSIBLE_SECONDS
    for per_second in (1, 10**3, 10**6, 10**9):
        if low <= count / per_second < high:
            return _EPOCH + timedelta(microseconds=count * 10**6 / per_second)
    return None


def read_duration(text: str) -> timedelta:
    """The length of a text that matches `DURATION`, such as `15m` or `1h 30m`."""
    parts = re.findall(r"([0-9.]+)([dhms])", text)
    return timedelta(seconds=sum(float(count) * _SECONDS[unit] for count, unit in parts))


def spell_duration(length: timedelta) -> str:
    """A length of time as a pack would write it."""
    rest, parts = round(length.total_seconds(), 6), []
    for unit, size in _SECONDS.items():
        count, rest = divmod(rest, size) if size > 1 else (rest, 0)
        if count:
            parts.append(f"{count:f}".rstrip("0").removesuffix(".") + unit)
    return " ".join(parts) or "0s"
