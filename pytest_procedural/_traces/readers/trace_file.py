"""Reading one file: by a user's reader if one claims it, else by its format."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.workers import Workers
from pytest_procedural._traces.readers import decoding, formats, streaming, unpacking
from pytest_procedural._traces.readers.benchmarks import inspect_ai
from pytest_procedural._traces.readers.chat.journal import without_torn_line
from pytest_procedural._traces.readers.coding.claude_files import is_side_file, is_unused_log
from pytest_procedural._traces.readers.contents import Contents, as_input_error
from pytest_procedural._traces.readers.formats import Reader
from pytest_procedural._traces.readers.not_json import refuse_conversations
from pytest_procedural._traces.readers.unrecognised import trace_key
from pytest_procedural._traces.readers.user_readers import try_readers

_JSON_SUFFIXES = (".json", ".traj", *decoding.LINE_SUFFIXES)
#: Files with these suffixes are read if they turn out to hold JSON.
_LOOSE_SUFFIXES = ("", ".txt", ".log")
#: Editors and tools leave these beside the file that they copy or quote.
_BACKUP_SUFFIXES = (".bak", ".orig", ".old", ".tmp", ".swp", ".ipynb", ".json~", ".jsonl~")


def read_file(path: Path, readers: Sequence[Reader], workers: Workers, *, named: bool) -> Contents:
    """The traces in a file. One that was `named` outright is read whatever its extension."""
    try:
        return _read_file(path, readers, workers, named=named)
    except Exception as error:
        return Contents(errors=[as_input_error(error, path)])


def read_together(paths: Sequence[Path]) -> Contents:
    """The conversations whose spans are spread over these files."""
    try:
        files = [decoding.decode(decoding.read_bytes(path), path) for path in paths]
        whole = decoding.JsonFile(paths[0], [file.document for file in files], None, errors=[])
        contents = formats.read_json(whole)
    except Exception as error:
        return Contents(errors=[as_input_error(error, paths[0])])
    contents.errors[:0] = [error for file in files for error in file.errors]
    return contents


def _read_file(path: Path, readers: Sequence[Reader], workers: Workers, *, named: bool) -> Contents:
    if path.is_symlink() and not path.exists():
        cause = f"cannot be read: it is a link to `{path.readlink()}`, which leads to nothing."
        raise InputError(path, f"{cause} Restore or mount that, or remove the link.")
    if not named and is_side_file(path):
        return Contents(skipped="a side file of Claude Code")
    suffix = unpacking.unpacked_name(path).suffix
    if suffix == ".eval":
        return try_readers(path, readers, None) or _read_inspect_log(path)
    expected = named or suffix in _JSON_SUFFIXES
    if not (expected or (suffix in _LOOSE_SUFFIXES and decoding.starts_like_json(path))):
        return _read_other(path, readers, suffix)
    # A user's reader is promised the whole document.
    may_stream = suffix in decoding.LINE_SUFFIXES and not readers and streaming.is_large(path)
    if may_stream and (contents := streaming.read_streamed(path, workers)):
        return contents
    data = decoding.read_bytes(path)
    data = without_torn_line(data)
    if is_unused_log(path, data):
        return Contents(skipped="an empty log", is_idle=True)
    if not readers and (contents := formats.read_bytes(data)):
        return contents
    try:
        file = decoding.decode(data, path)
    except InputError:
        if contents := try_readers(path, readers, None):
            return contents
        if suffix not in _JSON_SUFFIXES:
            refuse_conversations(path)
        raise
    del data
    is_one_line = suffix in decoding.LINE_SUFFIXES and file.places is None
    document = [file.document] if is_one_line else file.document
    claimed = try_readers(path, readers, document)
    contents = claimed or formats.read_json(file)
    if file.errors and (expected or not contents.skipped):
        contents.errors[:0] = file.errors
        contents.skipped = None
    elif file.errors and not claimed:
        refuse_conversations(path)
    return contents


def _read_inspect_log(path: Path) -> Contents:
    from pytest_procedural._traces.readers.benchmarks import inspect_archive

    contents = inspect_ai.read_log(file := inspect_archive.unpack(path))
    contents.errors[:0] = file.errors
    return contents


def _read_other(path: Path, readers: Sequence[Reader], suffix: str) -> Contents:
    """Offer a file of another extension to users' readers. An unclaimed trace is an error."""
    document = None
    if suffix not in _BACKUP_SUFFIXES and decoding.starts_like_json(path):
        with suppress(InputError):
            file = decoding.decode(decoding.read_bytes(path), path)
            document = file.document
    if contents := try_readers(path, readers, document):
        contents.errors[:0] = [] if document is None else file.errors
        return contents
    if trace_key(document):
        cause = f"looks like a trace, but `{suffix}` files are read only if given directly."
        return Contents(errors=[InputError(path, f"{cause} Rename it, or move it away.")])
    refuse_conversations(path)
    return Contents(skipped="not a JSON file")
