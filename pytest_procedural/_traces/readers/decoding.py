"""From a file to JSON values: any Unicode encoding, JSON Lines, and the limits."""

import codecs
import json
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.files import decode_text
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.readers.unpacking import open_unpacked, unpacked_size

MAX_BYTES = 1 << 30
MAX_BAD_LINES = 100
LINE_SUFFIXES = (".jsonl", ".ndjson")
TOO_DEEP = "the JSON is nested beyond the limit."

#: A file that unpacks to more than this is measured before it is held in memory.
_UNMEASURED_BYTES = 8 << 20
_CONTENT = LazyRegex(r"[^ \t\r\n\ufeff]")
#: A byte-order mark and NULs are allowed for, so that this matches in any Unicode encoding.
_JSON_START = re.compile(rb'(\xef\xbb\xbf|\xff\xfe|\0*\xfe\xff)?[\s\0\[]*\{[\s\0]*"')
#: The end of a record that another follows, in UTF-8. This cannot occur inside one JSON value.
_BETWEEN_RECORDS = re.compile(rb'(?<=\})(?=[ \r]*\n\s*\{["\s])')
_NEXT_RECORD = LazyRegex(r"[\r\n](?=[{\[])")


class JsonFile(NamedTuple):
    path: Path
    document: Any  #: For JSON Lines, the list of the lines that could be decoded.
    #: For JSON Lines, each entry's line, and its position among the entries good and bad.
    places: list[tuple[int, int]] | None
    errors: list[InputError]  #: One for each line that could not be decoded.


def read_document(path: Path) -> Any:
    """The JSON in a file. JSON Lines give a list."""
    file = decode(read_bytes(path), path)
    if file.errors:
        raise file.errors[0]
    return file.document


def read_object(path: Path) -> dict[str, Any]:
    if not isinstance(document := read_document(path), dict):
        raise InputError(path, "should hold one JSON object.")
    return document


def read_bytes(path: Path) -> bytes:
    """A file's bytes, unpacked."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(path, "not a regular file. Save its content to a file first.")
        if status.st_size > MAX_BYTES:
            cause = f"the file is over the limit of {MAX_BYTES >> 20} MiB."
            fix = (
                "Split it. Only UTF-8 JSON Lines with a whole conversation on each line may be "
                "larger, and only if the project has no reader of its own."
            )
            raise InputError(path, f"{cause} {fix}")
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}.") from None
    with open_unpacked(path) as file:
        data = file.read(_UNMEASURED_BYTES)
        if file.read(1):
            file.seek(0)
            data = file.read(unpacked_size(path, MAX_BYTES))
    data = data.removeprefix(codecs.BOM_UTF8)
    if data.startswith(b"version https://git-lfs"):
        raise InputError(path, "a Git LFS pointer, not the file itself. Run `git lfs pull`.")
    return data


def is_present(path: Path) -> bool:
    """Whether there is a file, a folder or even a dangling link. `path` may be in an archive."""
    try:
        return path.exists() or path.is_symlink()
    except OSError:
        return False


def starts_like_json(path: Path) -> bool:
    """Whether a file opens with an object, or a list of them. Only its first bytes are read."""
    try:
        if not path.is_file():
            return False
        with open_unpacked(path) as file:
            return bool(_JSON_START.match(file.read(4096)))
    except (OSError, InputError):
        return True  # Reading the file in full will say what is wrong.


def decode(data: bytes, path: Path, *, first_line: int = 1) -> JsonFile:
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        return JsonFile(path, msgspec.json.decode(data), places=None, errors=[])
    by_line = bool({*LINE_SUFFIXES} & {suffix.lower() for suffix in path.suffixes})
    values: list[Any] = []
    places: list[tuple[int, int]] = []
    errors: list[InputError] = []
    for position, (line, value) in enumerate(_records(data, path, first_line, by_line=by_line)):
        if not isinstance(value, InputError):
            places.append((line, position))
            values.append(value)
            continue
        errors.append(value)
        if len(errors) == MAX_BAD_LINES:
            cause = f"{MAX_BAD_LINES} lines are not JSON, so the rest was not read."
            errors.append(InputError(f"{path}:{line}", cause))
            break
    if not values:
        raise errors[0] if errors else InputError(path, "the file is empty.")
    if len(values) == 1 and not (errors and by_line):
        return JsonFile(path, values[0], places=None, errors=errors)
    return JsonFile(path, values, places=places, errors=errors)


def _records(data: bytes, path: Path, line: int, *, by_line: bool) -> Iterator[tuple[int, Any]]:
    """Each value or its error, with its line. This covers JSON Lines and indented records alike."""
    scan = json.JSONDecoder().raw_decode
    # Records become text one by one, so that a bad byte costs only its own.
    for piece in _BETWEEN_RECORDS.split(data):
        try:
            text = decode_text(piece, path, first_line=line)
        except InputError as error:
            yield line, error
            line += piece.count(b"\n")
            continue
        start = end = 0
        while content := _CONTENT.search(text, end):
            line += text.count("\n", start, content.start())
            start = content.start()
            try:
                value, end = scan(text, start)
                by_line = True  # Whatever follows a whole value is another record.
            except (ValueError, RecursionError) as error:
                following = _NEXT_RECORD.search(text, start) if by_line else None
                end = following.start() if following else len(text)
                value = _explain(error, text, span=(start, end), path=path, line=line)
            yield line, value
        line += text.count("\n", start)


def _explain(
    error: Exception, text: str, *, span: tuple[int, int], path: Path, line: int
) -> InputError:
    """Why a record is not JSON. The record starts on `line`."""
    start, end = span
    if isinstance(error, RecursionError):
        return InputError(f"{path}:{line}", TOO_DEEP)
    if not isinstance(error, json.JSONDecodeError):
        return InputError(f"{path}:{line}", "a number has more digits than the limit.")
    last = start + len(text[start:end].rstrip())
    at = min(error.pos, last)
    line += text.count("\n", start, at)
    column = at - text.rfind("\n", 0, at)
    if at == last or error.msg.startswith("Unterminated"):
        cause = "the JSON is cut short. Was it still being written, or copied in part?"
    else:
        cause = f"not valid JSON: {error.msg.removesuffix(' at').lower()}."
    return InputError(f"{path}:{line}:{column}", cause)
