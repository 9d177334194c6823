"""Whether one event came within some time of another.

An event without a time of its own lies between the nearest messages that have one.
"""

from bisect import bisect_left
from datetime import datetime, timedelta
from operator import itemgetter

from pytest_procedural._engine.expressions.event import Event
from pytest_procedural._engine.expressions.values import Unknown
from pytest_procedural._traces.times import spell_duration

_REMEDY = "Give each message a `timestamp` with its offset. A live agent can repeat the step."


def is_within(window: timedelta, earlier: Event, now: Event) -> bool | Unknown:
    """A window includes both of its ends. Where the times do not tell, this gives the reason."""
    if earlier is now:
        return True
    (first, last), (soonest, latest) = _bounds(earlier), _bounds(now)
    least, most = _between(last, soonest), _between(first, latest)
    if least is not None and least > window:
        return False
    if most is not None and -window <= most <= window:
        return True
    if most is None and earlier.item is not None and earlier.item is now.item:
        return True
    if most is not None and most < -window:
        cause = "the log's times run backwards"
    elif first and latest and most is None:
        cause = "only one of the two times has an offset from UTC"
    else:
        cause = f"message {(now if earlier.time else earlier).message} has no time"
    what = (
        f"message {now.message} came within {spell_duration(window)} of message {earlier.message}"
    )
    return Unknown.because(f"it is not known whether {what}, since {cause}", _REMEDY)


def time_between(earlier: Event, now: Event) -> str:
    """In words, the least time that passed between two events."""
    least = _between(_bounds(earlier)[1], _bounds(now)[0]) or timedelta()
    return ("" if earlier.time and now.time else "at least ") + spell_duration(least)


def _bounds(event: Event) -> tuple[datetime | None, datetime | None]:
    """The earliest and the latest time at which the event can have happened."""
    if time := event.time:
        return time, time
    times = event.memory.times
    at = bisect_left(times, event.message, key=itemgetter(0))
    index, after = times[at] if at < len(times) else (None, None)
    # The start is at the first message, which the monitor marks even if it has no time.
    if index == event.message or event.kind == "start":
        if after:
            return after, after
        after = times[at + 1][1] if at + 1 < len(times) else None
    return times[at - 1][1] if at else None, after


def _between(start: datetime | None, end: datetime | None) -> timedelta | None:
    if start is None or end is None or (start.tzinfo is None) != (end.tzinfo is None):
        return None
    return end - start
