"""A pack's `settings`, and the values that a pack which includes it gives them under `with`."""

from collections.abc import Iterable, Mapping
from typing import Any

from pytest_procedural._base.errors import InputError, nearest
from pytest_procedural._base.place import Place
from pytest_procedural._engine.expressions.node import Let
from pytest_procedural._engine.expressions.values import type_of
from pytest_procedural._engine.language.context import Context, at
from pytest_procedural._engine.language.pack import Pack, SettingOverride


def read_overrides(
    values: Mapping[str, Any], place: Place, includes: Iterable[Pack]
) -> list[SettingOverride]:
    known = {name for top in includes for pack in top.closure() for name in pack.spec.settings}
    for name in values:
        if name not in known:
            cause = f"no included pack has the setting `{name}`.{nearest(name, known)}"
            raise InputError(place / name, cause)
    return [SettingOverride(name, value, place / name) for name, value in values.items()]


def define_settings(
    defaults: Mapping[str, Any],
    place: Place,
    overrides: Iterable[SettingOverride],
    context: Context,
) -> None:
    """Defines each setting as a name in expressions, with its default or its override.

    Each override replaces the value before it. In a list, `...` stands for that value.
    """
    values = dict(defaults)
    for name, value, where in (override for override in overrides if override.name in defaults):
        if isinstance(values[name], list):
            given = value if isinstance(value, list) else [value]
            value = [x for item in given for x in (values[name] if item == "..." else [item])]
            kinds = {*map(type_of, defaults[name])}
            if wrong := sorted({*map(type_of, value)} - kinds if kinds else ()):
                raise InputError(where, f"each of `{name}` must be {min(kinds)}, not {wrong[0]}.")
        elif type_of(value) != type_of(values[name]):
            cause = f"`{name}` must be {type_of(values[name])}, not {type_of(value)}."
            raise InputError(where, cause)
        values[name] = value
    for name, value in values.items():
        with at(place / name):
            body = repr(value) if isinstance(value, str) else value  # Bare text would be code.
            context.define(name, Let(body, None, context.scope, place / name))
