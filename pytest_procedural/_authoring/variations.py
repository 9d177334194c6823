"""The fields of a result or of a call's arguments, and other values that each could have had."""

from collections.abc import Iterator, Sequence
from typing import Any

from pytest_procedural._base.regex import LazyRegex

#: A key at any depth, a position in a short list such as `(True, 3)`, or "" for the whole value.
FieldKey = str | int
_SHORT = 3
_MOST_HINTS = 6
_HUGE = 10**9
_YEAR = LazyRegex(r"(?<!\d)(19|20)\d\d(?!\d)")
_NUMBER = LazyRegex(r"\d+(\.\d+)?")


def fields_in(data: Any, field: FieldKey = "") -> Iterator[tuple[FieldKey, Any]]:
    """Every value in the data, under the nearest key. The items of a list have the list's."""
    if isinstance(data, list):
        for position, item in enumerate(data):
            yield from fields_in(item, position if _is_tuple(data, field) else field)
    yield field, data
    if isinstance(data, dict):
        for key, item in data.items():
            yield from fields_in(item, key)


def with_field(data: Any, wanted: FieldKey, value: Any, field: FieldKey = "") -> Any:
    if field == wanted:
        return value
    if isinstance(data, dict):
        return {key: with_field(item, wanted, value, key) for key, item in data.items()}
    if isinstance(data, list):
        is_tuple = _is_tuple(data, field)
        return [with_field(x, wanted, value, n if is_tuple else field) for n, x in enumerate(data)]
    return data


def _is_tuple(items: list[Any], field: FieldKey) -> bool:
    return field == "" and len(items) <= _SHORT


def other_values(value: Any, hints: Sequence[Any]) -> list[Any]:
    """The likeliest to break a rule come first. `hints` are values that it may be compared with."""
    alike = [
        *dict.fromkeys(hint for hint in hints if type(hint) is type(value) and _is_scalar(hint))
    ]
    scalars = [*dict.fromkeys(hint for hint in hints if _is_scalar(hint))]
    others: list[Any]
    if isinstance(value, bool):
        others = [not value]
    elif isinstance(value, int | float):
        others = [_HUGE, -_HUGE, 0, *alike[-_MOST_HINTS:]]
    elif isinstance(value, str):
        others = [_YEAR.sub(year, value) for year in ("1904", "2996")]
        others += ["something else", *(_NUMBER.sub(str(n), value) for n in (_HUGE, 0)), None]
        others += [*alike[-_MOST_HINTS:], *alike[:_MOST_HINTS]]
    elif isinstance(value, list):
        others = [[], [*value, *scalars], (value or [0]) * 20, ["something else"]]
    elif isinstance(value, dict):
        others = [{}, value | dict.fromkeys(map(str, scalars), True)]
    else:
        others = ["something else", True, _HUGE]
    return [x for n, x in enumerate(others) if x != value and x not in others[:n]]


def _is_scalar(value: Any) -> bool:
    return type(value) in (str, int, float)
