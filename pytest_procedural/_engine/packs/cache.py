"""Caches packs that were validated, as Python caches bytecode.

A process that finds its packs here imports neither pydantic nor PyYAML for them. An entry decides
verdicts, so it is used only if it is intact and nobody but this user could have written it.
"""

import hashlib
import json
import os
import stat
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.files import MAX_YAML_BYTES, cache_folder, read_text, write_text
from pytest_procedural._base.place import Place
from pytest_procedural._engine.language.spec import PackSpec

_PACKAGE = Path(__file__).parents[2]
#: These files decide what is cached of a pack's text. A change to one makes every entry stale.
_VALIDATING_CODE = (
    "_engine/language/spec.py",
    "_engine/language/validation.py",
    "_engine/fire.py",
    "_base/yaml_loader.py",
    "_engine/packs/cache.py",
)


def read_spec(path: Path) -> tuple[PackSpec, Place]:
    """A pack's validated keys, from the cache if it holds them for this very text."""
    text = read_text(path, MAX_YAML_BYTES)
    key = hashlib.sha256(_code_digest() + text.encode("utf-8", "surrogatepass")).digest()
    entry = _entry_for(path)
    if not (entry and (content := _read(entry, key))):
        content = _validated(text, path)
        if entry:
            _write(entry, key, content)
    data, lines = json.loads(content)
    place = Place(path, {tuple(steps): line for steps, line in lines})
    return msgspec.convert(data, PackSpec), place


@cache
def _code_digest() -> bytes:
    code = b"".join((_PACKAGE / name).read_bytes() for name in _VALIDATING_CODE)
    return hashlib.sha256(code).digest()


def _validated(text: str, path: Path) -> str:
    """The pack's data and the lines of its keys, as JSON."""
    from pytest_procedural._base.yaml_loader import read_yaml
    from pytest_procedural._engine.language.validation import validate

    data, place = read_yaml(text, path)
    return json.dumps([validate(data, place), [*place.lines.items()]])


def _entry_for(path: Path) -> Path | None:
    """Where the pack is cached. None if there is no folder that only this user can write."""
    folder = cache_folder() / "packs"
    try:
        folder.mkdir(0o700, exist_ok=True)
        if not _is_private(status := folder.lstat()):
            if folder.is_symlink() or status.st_uid != os.geteuid():
                return None
            folder.chmod(0o700)
    except OSError:
        return None
    # Files of one name share 256 entries, so neither edits nor temporary packs pile up.
    slot = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:2]
    return folder / f"{path.stem}-{slot}.json"


def _is_private(status: os.stat_result) -> bool:
    """Windows gives no owner or mode here, and keeps a user's home private by other means."""
    shared = status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    return os.name != "posix" or (status.st_uid == os.geteuid() and not shared)


def _checksum(key: bytes, content: str) -> str:
    return hashlib.sha256(key + content.encode()).hexdigest()


def _read(entry: Path, key: bytes) -> str | None:
    with suppress(OSError, ValueError):
        if stat.S_ISREG(entry.lstat().st_mode):
            with entry.open(encoding="ascii") as file:
                # The open file is asked, since its name may lead to another by now.
                if _is_private(os.fstat(file.fileno())):
                    checksum, _, content = file.read().partition("\n")
                    return content if checksum == _checksum(key, content) else None
    return None


def _write(entry: Path, key: bytes, content: str) -> None:
    # Without a cache a process starts more slowly, and is as right.
    with suppress(InputError, OSError):
        entry.unlink(missing_ok=True)  # `write_text` would keep its owner, mode and links.
        write_text(entry, f"{_checksum(key, content)}\n{content}")
        entry.chmod(0o600)
