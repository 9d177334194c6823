"""Validates a pack's data with pydantic, and words what is wrong with it."""

from functools import cache
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, create_model

from pytest_procedural._base.errors import InputError, closest, nearest
from pytest_procedural._base.files import version_problem
from pytest_procedural._base.place import Place
from pytest_procedural._base.text import as_json
from pytest_procedural._engine.language.spec import Limits, PackSpec, Spec, default_of, keys_of

VERSION = 1
_CONFIG = ConfigDict(extra="forbid", strict=True, defer_build=True)


@cache
def model_of(record: type[Spec]) -> type[BaseModel]:
    """The pydantic model that has a record's keys."""
    keys: dict[str, Any] = {}
    for key in keys_of(record):
        default = ... if key.required else default_of(key)
        how: Any = {"default": default}
        if isinstance(default, Spec):  # A factory also keeps the default out of the JSON Schema.
            how = {"default_factory": model_of(type(default)).model_construct}
        keys[key.name] = _for_pydantic(key.type), Field(alias=key.encode_name, **how)
    return create_model(record.__name__, __config__=_CONFIG, __doc__=record.__doc__, **keys)


def _for_pydantic(annotation: Any) -> Any:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return Annotated[_for_pydantic(parts[0]), *map(_as_metadata, parts[1:])]
    if origin in (list, dict, Union, UnionType):
        generic: Any = Union if origin is UnionType else origin
        return generic[*map(_for_pydantic, parts)]
    is_record = isinstance(annotation, type) and issubclass(annotation, Spec)
    return model_of(annotation) if is_record else annotation


def _as_metadata(note: Any) -> Any:
    if isinstance(note, Limits):
        return Field(**{name: limit for name, limit in note._asdict().items() if limit is not None})
    return Field(description=note) if isinstance(note, str) else BeforeValidator(note)


def validate(data: Any, place: Place) -> dict[str, Any]:
    """A pack's data in the one form that converts to a `PackSpec`, or else `InputError`."""
    if not isinstance(data, dict):
        raise InputError(place, "a pack is a mapping with `version`, `pack` and `contracts`.")
    if "version" in data and (problem := version_problem("pack", data["version"], VERSION)):
        raise InputError(place / "version", problem)
    try:
        pack = model_of(PackSpec).model_validate(data)
    except ValidationError as error:
        # A misspelt key also shows as a missing one, and a union reports each of its branches.
        worst = min(error.errors(), key=lambda e: (e["type"] != "extra_forbidden", -len(e["loc"])))
        raise _explain(worst, place) from None
    return dict(_as_json(pack))


def _as_json(value: Any) -> Any:
    if isinstance(value, BaseModel):
        keys, given = type(value).model_fields, sorted(value.model_fields_set)
        found = {keys[name].alias: _as_json(getattr(value, name)) for name in given}
        return found | {"keys_given": given}
    if isinstance(value, dict):
        return {key: _as_json(item) for key, item in value.items()}
    return [*map(_as_json, value)] if isinstance(value, list) else value


def _explain(error: Any, place: Place) -> InputError:
    for step in error["loc"]:
        place /= step
    last = error["loc"][-1]
    owner = next((f"`{step}`" for step in reversed(place.steps) if isinstance(step, str)), "a pack")
    if error["type"] == "extra_forbidden":
        valid = _keys(error["loc"][:-1])
        hint = nearest(str(last), valid)
        if error["input"] is None and closest(str(last), valid) is None:
            hint = " Inside `{...}`, an expression with a comma needs quotes around it."
        return InputError(place, f"unknown key `{last}`.{hint}")
    if error["type"] == "missing":
        return InputError(place, f"{owner} needs `{last}`.")
    if error["type"] == "too_short":
        return InputError(place, f"{owner} is empty.")
    if "within" in error["loc"][-2:] and isinstance(error["input"], str):
        return InputError(
            place, "`within` should be a length of time, such as `90s`, `15m` or `1d 12h`."
        )
    if error["type"] == "string_pattern_mismatch":
        return InputError(place, f"`{error['input']}` must match {error['ctx']['pattern']}.")
    cause = f"{owner} cannot be {as_json(error['input'], 60)}."
    if error["type"] == "literal_error":
        valid = error["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return InputError(place, cause + nearest(str(error["input"]), valid))
    wanted = "Input should be a mapping" if error["type"] == "model_type" else error["msg"]
    return InputError(place, f"{cause} {wanted}.")


def _keys(steps: tuple[str | int, ...]) -> list[str]:
    """The keys that are valid at a position of pydantic's."""
    model = model_of(PackSpec)
    skip = False
    for step in steps:
        fields = {field.alias or name: field for name, field in model.model_fields.items()}
        if not skip and step in fields:
            annotation = fields[str(step)].annotation
            model, skip = _inner(annotation) or model, get_origin(annotation) is dict
        else:
            skip = False
    return [field.alias or name for name, field in model.model_fields.items()]


def _inner(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_inner, get_args(annotation))), None)
