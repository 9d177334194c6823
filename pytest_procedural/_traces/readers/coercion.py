"""Taking values of the expected kind out of decoded JSON."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from pytest_procedural._base.files import version_problem
from pytest_procedural._base.json_data import Json, as_json_text, loads, too_deep
from pytest_procedural._base.json_data import as_list as as_list
from pytest_procedural._traces.masking.quoting import quote_json
from pytest_procedural._traces.model import Call

#: The deepest nesting of arguments and schemas, which later stages walk recursively.
MAX_DEPTH = 100

#: The trial of a trace whose source gives none, until the trace joins a run.
NO_TRIAL = -1


class Malformed(Exception):
    """The cause of an `InputError`, raised where the file is not known."""


def wrong(what: str, expected: str, value: object) -> Malformed:
    # Containers are not shown, because they may hold credentials.
    kind = "an object" if isinstance(value, dict) else "a list" if isinstance(value, list) else ""
    return Malformed(f"{what} should be {expected}, not {kind or quote_json(value, 40)}.")


def plain(value: Any) -> Any:
    """An SDK's object, or any mapping, as a dict. Anything else is left as it is."""
    if value is None or isinstance(value, dict):
        return value
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name, None) for field in fields(value)}
    return dict(value) if isinstance(value, Mapping) else value


def decoded(value: Any) -> Any:
    """A structure that is given either as such or as JSON text."""
    return loads(value) if isinstance(value, str) else value


def mapping(value: Any, what: str) -> Json:
    """An object, which is empty if absent."""
    found = {} if value is None else plain(value)
    if not isinstance(found, dict):
        raise wrong(what, "an object", value)
    return found


def listed(value: Any, what: str) -> list[Any]:
    """A list, which is empty if absent."""
    if value is not None and not isinstance(value, list | tuple):
        raise wrong(what, "a list", value)
    return list(value or ())


def mappings(value: Any, what: str) -> list[Json]:
    entries = value if type(value) is list else listed(value, what)
    return [e if type(e) is dict else mapping(e, f"each of {what}") for e in entries]


def dig(value: Any, *keys: str) -> Any:
    """What lies under these keys in turn, else None."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def first(source: Json, *keys: str) -> Any:
    """The first of these keys' values that is not null."""
    for key in keys:
        if (value := source.get(key)) is not None:
            return value
    return None


def string(value: Any) -> str | None:
    return value if isinstance(value, str) and value else None


def identifier(value: Any) -> str:
    """An id as text, so that 7, 7.0 and "7" are one."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value) if isinstance(value, int | float) and value == value else ""


def number(value: Any) -> float | None:
    """A finite number, also from text or a truth value."""
    try:
        found = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return found if math.isfinite(found) else None


def reward(value: Any) -> float | None:
    if not (value is None or value == "" or isinstance(value, float)) and number(value) is None:
        raise wrong("`reward`", "a number", value)
    return number(value)


def trial(value: Any) -> int:
    found = number(value)
    return int(found) if found is not None and found >= 0 and found.is_integer() else NO_TRIAL


def call(name: Any, args: Any, id: Any) -> Call:
    """A tool call. Arguments that are no JSON object stay text: that is the agent's fault."""
    if not isinstance(name, str):
        raise wrong("a tool call's name", "text", name)
    if isinstance(args, str):
        parsed = loads(args) if args.strip() else None
        if parsed is None or (isinstance(parsed, dict) and not too_deep(parsed, MAX_DEPTH)):
            args = parsed or {}
    elif not isinstance(args, dict):
        args = {} if args is None else as_json_text(args)
    elif too_deep(args, MAX_DEPTH):
        raise Malformed(f"a call's arguments are nested beyond the limit of {MAX_DEPTH} levels.")
    return Call(name, args, identifier(id))


def check_version(kind: str, version: Any, known: int) -> None:
    if problem := version_problem(kind, version, known):
        raise Malformed(problem)
