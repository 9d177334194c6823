"""Keeps packs that were validated, as Python keeps bytecode.

A process that finds its packs here imports neither pydantic nor PyYAML for them.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.files import MAX_YAML_BYTES, cache_folder, read_text, write_text
from pytest_procedural._base.place import Place

if TYPE_CHECKING:
    from pytest_procedural._engine.language.spec import PackSpec

_PACKAGE = Path(__file__).parents[2]
#: These files decide what is kept of a pack's text. A change to one makes every entry stale.
_MAKERS = (
    "_engine/language/spec.py",
    "_engine/fire.py",
    "_base/yaml_loader.py",
    "_engine/packs/cache.py",
)


class KeptSpec(SimpleNamespace):
    """Stands in for a `Spec`, with the same fields. Every loaded pack is made of these."""

    __slots__ = ("_model_name", "model_fields_set")
    _model_name: str
    model_fields_set: set[str]

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        return iter(vars(self).items())

    def __reduce__(self) -> tuple[Any, ...]:
        return KeptSpec, (), (vars(self), {name: getattr(self, name) for name in self.__slots__})

    def model_dump(self, **options: Any) -> Any:
        return _as_model(self).model_dump(**options)


def read_spec(path: Path) -> tuple[PackSpec, Place]:
    """A pack's validated keys, from the cache if it holds them for this very text."""
    text = read_text(path, MAX_YAML_BYTES)
    digest = hashlib.sha256(_makers() + text.encode("utf-8", "surrogatepass")).hexdigest()
    # Files of one name share 256 entries, so neither edits nor temporary packs pile up.
    slot = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:2]
    entry = cache_folder() / "packs" / f"{path.stem}-{slot}.json"
    with suppress(OSError, ValueError, TypeError, LookupError):
        kept_digest, _, kept = entry.read_text("ascii").partition("\n")
        if kept_digest == digest:
            return _restored(kept, path, mark=digest)
    kept = _validated(text, path, mark=digest)
    with suppress(InputError):  # Without a cache a process starts more slowly, and is as right.
        write_text(entry, f"{digest}\n{kept}")
    return _restored(kept, path, mark=digest)


@cache
def _makers() -> bytes:
    return hashlib.sha256(b"".join((_PACKAGE / maker).read_bytes() for maker in _MAKERS)).digest()


def _validated(text: str, path: Path, *, mark: str) -> str:
    """The pack's spec and the lines of its keys, as JSON.

    The key `mark` tells a spec from the pack's own data, which cannot hold the pack's digest.
    """
    from pytest_procedural._base.yaml_loader import read_yaml
    from pytest_procedural._engine.language.spec import Spec, validate

    def marked(spec: Spec) -> dict[str, Any]:
        return {mark: [type(spec).__name__, sorted(spec.model_fields_set)], **vars(spec)}

    data, place = read_yaml(text, path)
    return json.dumps([validate(data, place), [*place.lines.items()]], default=marked)


def _restored(kept: str, path: Path, *, mark: str) -> tuple[PackSpec, Place]:
    spec, lines = json.loads(kept, object_hook=partial(_as_kept, mark))
    return spec, Place(path, {tuple(steps): line for steps, line in lines})


def _as_kept(mark: str, fields: dict[str, Any]) -> KeptSpec | dict[str, Any]:
    if mark not in fields:
        return fields
    name, given = fields.pop(mark)
    spec = KeptSpec(**fields)
    spec._model_name, spec.model_fields_set = name, {*given}
    return spec


def _as_model(value: Any) -> Any:
    """The value with pydantic's own model in place of each `KeptSpec`."""
    if isinstance(value, KeptSpec):
        from pytest_procedural._engine.language import spec

        model = getattr(spec, value._model_name)
        return model.model_construct(value.model_fields_set, **_as_model(vars(value)))
    if isinstance(value, dict):
        return {key: _as_model(item) for key, item in value.items()}
    return [*map(_as_model, value)] if isinstance(value, list) else value
