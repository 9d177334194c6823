"""The arguments that a tool ran with, from those that a model gave and those in the tool's span."""

import re
from typing import Any

from pytest_procedural._base.json_data import Json, dumps
from pytest_procedural._traces.readers.coercion import decoded

#: The keys under which a tool's span may keep the arguments.
_WRAPPERS = ("kwargs", "inputs", "arguments", "args", "input", "input_str", "params")


def arguments_that_ran(asked: Json | str, ran: Json | str, schema: Any) -> Json | str | None:
    """The arguments that ran, or None if the model's and the span's cannot be reconciled.

    `schema` has the parameters that the tool declares. A tool's span may wrap the arguments, hide
    them, or add those that its framework injects.
    """
    if not isinstance(ran, dict) or not isinstance(asked, dict):
        return asked
    if asked.keys().isdisjoint(given := ran):
        wrapped = (decoded(ran[key]) for key in _WRAPPERS if key in ran)
        ran = next((inner for inner in wrapped if isinstance(inner, dict)), ran)
        if asked.keys().isdisjoint(ran):
            return _despite_other_keys(asked, given)
    if isinstance(schema, dict):
        ran = {key: value for key, value in ran.items() if key in schema or key in asked}
    return ran or asked


def _despite_other_keys(asked: Json, ran: Json) -> Json | None:
    """The arguments, if a span that shares no key with them still shows their values."""
    if not asked:
        return ran if ran.keys().isdisjoint(_WRAPPERS) else asked
    shown = _tokens(dumps(ran))
    return asked if not ran or _tokens(dumps([*asked.values()])) <= shown else None


def _tokens(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
