"""JSON text to values and back, as leniently as real logs demand."""

import json
from collections.abc import Mapping
from functools import partial
from typing import Any

import msgspec

from pytest_procedural._base.regex import LazyRegex

Json = dict[str, Any]

_JSON_START = LazyRegex(r'\s*(?:[\[{"\d-]|true|false|null|NaN|Infinity)')
_decode = msgspec.json.Decoder().decode


def loads(text: str) -> Any:
    """JSON text as a value, NaN and lone surrogates included. Other text comes back as it is."""
    if not _JSON_START.match(text):  # Two decoders would each take the time to raise.
        return text
    try:
        try:
            return _decode(text)
        except (msgspec.DecodeError, UnicodeError, TypeError):  # msgspec refuses `str` subclasses.
            return json.loads(text)
    except (ValueError, RecursionError):
        return text


def dumps(value: Any, *, as_given: bool = False) -> str:
    """Any Python value as JSON. With `as_given`, what a model's defaults filled in is left out."""
    return _ENCODERS[as_given].encode(value)


def as_json_text(value: Any) -> str:
    """Text stays as it is, None becomes empty text, and any other value becomes JSON."""
    if value is None or isinstance(value, str):
        return value or ""
    return dumps(value)


def detached(args: Json | str) -> Json | str:
    """A copy of a call's arguments as JSON data, which the caller's later changes do not reach."""
    return args if isinstance(args, str) else json.loads(dumps(args, as_given=True))


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def too_deep(value: Any, limit: int) -> bool:
    """Whether lists and objects are nested more than `limit` levels deep."""
    level = [value]
    for _ in range(limit + 1):
        nested = [item for item in level if isinstance(item, dict | list)]
        if not nested:
            return False
        level = [x for item in nested for x in (item.values() if isinstance(item, dict) else item)]
    return True


def _as_data(value: Any, as_given: bool) -> Any:
    """The nearest JSON data to a value that the `json` module does not know."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_unset=as_given)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, BaseException):
        return f"{type(value).__name__}: {value}"
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)  # No output may depend on the hash seed.
    try:
        return msgspec.to_builtins(value, enc_hook=partial(_as_field, as_given=as_given))
    except TypeError:
        return str(value)


def _as_field(value: Any, as_given: bool) -> Any:
    return _as_data(value, as_given) if hasattr(value, "model_dump") else str(value)


_ENCODERS = {
    as_given: json.JSONEncoder(
        ensure_ascii=False, default=partial(_as_data, as_given=as_given), skipkeys=True
    )
    for as_given in (False, True)
}
