"""Finds the packs in a folder, where other people's YAML may lie too.

A pack with a mistake in it must be found, so that it is refused. The rule therefore asks what a
file is meant to be, and does not need it to be valid.

PyYAML is imported only once a file is looked into, so the hook for Claude Code starts quickly.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pytest_procedural._base.errors import InputError, closest
from pytest_procedural._base.files import MAX_YAML_BYTES
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.forms.table import FORMS
from pytest_procedural._engine.language.spec import PackSpec, keys_of

SUFFIXES = (".yaml", ".yml")

#: A document's top-level keys, each with its text, or with `[` or `{` if it holds a collection.
TopLevel = dict[str, str]

_KEY = r"""(?:^|[\s{,])["']?(?:%s)["']?[ \t]*:"""
_SAYS, _WHEN, _FORM = (LazyRegex(_KEY % keys) for keys in ("says", "when", "|".join(FORMS)))
_ENTRY = LazyRegex(r"""^([ \t\xa0{-]*)["']?(\w+)["']?[ \t]*:[ \t\xa0]*["']?([^\s"',]*)""", re.M)
_IDENTITY_KEYS = {
    "version",
    "pack",
    "about",
}  #: Keys that say what a pack is, and add nothing to it.


def pack_files(folder: Path) -> list[Path]:
    return [*filter(is_pack, yaml_files(folder))]


def yaml_files(folder: Path) -> list[Path]:
    """The YAML files in and below a folder, through links, but for hidden ones."""
    if not os.path.isdir(folder):  # noqa: PTH112 (unlike Path.is_dir, this never raises)
        return []
    found, visited = [], set()
    for parent, folders, files in os.walk(folder, onerror=_refuse, followlinks=True):
        if (real := Path(parent).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found += [Path(parent, name) for name in files if not name.startswith(".")]
    return sorted((path for path in found if path.suffix.lower() in SUFFIXES), key=Path.as_posix)


def _refuse(error: OSError) -> None:
    raise InputError(error.filename, f"cannot be read: {error.strerror}.")


def is_pack(path: Path) -> bool:
    """Whether the file is meant as a pack. One that cannot be read raises `InputError`."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_YAML_BYTES)
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}.") from None
    text = data.decode(json.detect_encoding(data), "replace").replace("\r", "\n")
    has_contract = bool(_SAYS.search(text) or (_WHEN.search(text) and _FORM.search(text)))
    return any(
        _looks_like_pack(top_level, has_contract=has_contract) for top_level in _top_levels(text)
    )


def _looks_like_pack(top_level: TopLevel, *, has_contract: bool) -> bool:
    """`has_contract` says that the document's file has a contract's keys somewhere."""
    keys = [_pack_key(key, value, has_contract=has_contract) for key, value in top_level.items()]
    ours, foreign = {key for key in keys if key}, keys.count(None)
    if has_contract and (ours & {"pack", "contracts"} or ("version" in ours and len(ours) > 1)):
        return True
    if "pack" in ours and ours - _IDENTITY_KEYS:
        return "version" in ours or len(ours) > foreign
    return "version" in ours and not foreign and bool(ours & {"pack", "include"})


def _pack_key(key: str, value: str, *, has_contract: bool) -> str | None:
    """The key of a pack that this one is, or is a typo for, if its value could be that key's."""
    keys = [field.encode_name for field in keys_of(PackSpec)]
    close = closest(key.lower(), keys, cutoff=0.75)
    match close:
        case "version":
            fits = value.isdigit()
        case "pack":
            fits = has_contract or value not in ("[", "{")
        case "contracts":
            fits = has_contract or value in ("{", "")
        case _:
            fits = True
    return close if fits else None


def _top_levels(text: str) -> Iterator[TopLevel]:
    """Each document's top level, from YAML events, so that no tag or alias is resolved.

    Where that fails or finds no mapping, the least indented lines give a top level too.
    """
    import yaml

    from pytest_procedural._base.yaml_loader import MAX_DEPTH, parse_events

    documents: list[list[str]] = []  # The keys and values of each, in turn.
    depth, in_mapping, whole = 0, False, False
    with suppress(yaml.YAMLError):
        for event in parse_events(text):
            if depth == 0 and (in_mapping := isinstance(event, yaml.MappingStartEvent)):
                documents.append([])
            elif depth == 1 and in_mapping and isinstance(event, yaml.NodeEvent):
                opening = "[" if isinstance(event, yaml.SequenceStartEvent) else "{"
                documents[-1].append(getattr(event, "value", opening))
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                break
        whole = depth == 0
    for entries in documents:
        yield dict(zip(entries[::2], entries[1::2], strict=False))
    if not (whole and documents):
        lines = _ENTRY.findall(text)
        least = min((len(indent) for indent, _, _ in lines), default=0)
        yield {key: value or "{" for indent, key, value in lines if len(indent) == least}
