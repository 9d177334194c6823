"""Reading users' text files, and writing ours."""

import json
import os
import shutil
import stat
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.text import as_json

MAX_YAML_BYTES = 4 << 20


def decode_text(data: bytes, path: Path, *, first_line: int = 1) -> str:
    """UTF-8, UTF-16 or UTF-32 as text. An error says where in `path` the bad byte lies."""
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding, "surrogatepass")
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(encoding, "surrogatepass")
        line, column = first_line + before.count("\n"), len(before) - before.rfind("\n")
        cause = "not UTF-8 text. Save the file as UTF-8."
        raise InputError(f"{path}:{line}:{column}", cause) from None


def read_text(path: Path, limit: int = 1 << 30) -> str:
    """The text of a file in UTF-8, UTF-16 or UTF-32, with any BOM and line endings."""
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size > limit:
                raise InputError(path, f"the file is over the limit of {limit >> 20} MiB.")
            data = file.read()
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}.") from None
    return decode_text(data, path).replace("\r\n", "\n").replace("\r", "\n")


def named_path(given: str, option: str, base: Path = Path()) -> Path:
    """The path that an option gives. An empty one, as from an unset variable, is an error."""
    if not given:
        raise InputError(option, "the path is empty.")
    return base / os.path.expanduser(given)  # noqa: PTH111 (`Path` raises on an unknown user)


def output_file(given: str, option: str, base: Path = Path()) -> Path:
    """The file that an option says to write, refused before any work is done if it can be none."""
    path = named_path(given, option, base)
    is_folder = os.path.basename(given) in ("", ".", "..")  # noqa: PTH119 (`Path` drops a last `/`)
    try:
        with suppress(FileNotFoundError):
            is_folder |= stat.S_ISDIR(path.stat().st_mode)
    except OSError as error:
        raise InputError(option, f"`{given}` cannot be written: {error.strerror}.") from None
    if is_folder:
        raise InputError(option, f"`{given}` is a folder. Name a file.")
    return path


def cache_folder() -> Path:
    """A folder of the user's own, since it holds packs, and tools' results for a moment."""
    try:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    except RuntimeError:  # A container's user may have no home.
        folder = Path(os.devnull)
    folder /= "pytest-procedural"
    with suppress(OSError):  # Whoever writes there reports the failure, if it matters.
        folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder


def write_text(path: Path, text: str, *, private: bool = False) -> None:
    """Replace a file whole or not at all, creating its folder. It keeps its mode and its links.

    A `private` file that is new is for its owner alone, and so is a new folder that holds it.
    """
    data = text.encode("utf-8", "backslashreplace")
    try:
        try:
            old = path.stat()
        except FileNotFoundError:
            old = None
        if old and not (stat.S_ISREG(old.st_mode) and old.st_nlink):
            path.write_bytes(data)  # A pipe, a device or a file with no name cannot be replaced.
        else:
            _replace(path.resolve(), data, old, private)
    except OSError as error:
        raise InputError(path, f"cannot be written: {error.strerror}.") from None


def _replace(path: Path, data: bytes, old: os.stat_result | None, private: bool) -> None:
    path.parent.mkdir(0o700 if private else 0o777, parents=True, exist_ok=True)
    scratch = path.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        scratch.touch(0o600 if old or private else 0o666)  # The old file may be private.
        scratch.write_bytes(data)
        if old and old.st_nlink > 1:
            shutil.copyfile(scratch, path)  # A rename would leave its other names the old text.
            return
        if old:
            # Not everyone may give a file away, and not every system has owners and modes.
            with suppress(OSError, AttributeError):
                os.chown(scratch, -1, old.st_gid)
                os.chown(scratch, old.st_uid, -1)
            with suppress(OSError):
                scratch.chmod(stat.S_IMODE(old.st_mode))
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def read_versioned(path: Path, kind: str, known: int) -> dict[str, Any]:
    """A JSON object whose `version`, 1 if it has none, is at most `known`."""
    try:
        document = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(path, f"the {kind} is not valid JSON: {error}.") from None
    if not isinstance(document, dict):
        raise InputError(path, f"not a {kind}: expected a JSON object.")
    if problem := version_problem(kind, document.get("version", 1), known):
        raise InputError(path, problem)
    return document


def version_problem(kind: str, version: object, known: int) -> str | None:
    """Why a stored `kind` of this version cannot be read by a release that reads up to `known`."""
    if type(version) is not int or version < 1:
        return f"the {kind}'s `version` must be a whole number from 1, not {as_json(version, 40)}."
    if version > known:
        newer = f"{kind} format {version} is newer than this release reads."
        return f"{newer} Upgrade pytest-procedural."
    return None
