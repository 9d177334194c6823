"""Inspect AI's `.eval` files: zip archives with a header, and a member for each sample."""

import io
import sys
import zlib
from pathlib import Path

from pytest_procedural._base.errors import InputError
from pytest_procedural._traces.readers import decoding
from pytest_procedural._traces.readers.coercion import mapping
from pytest_procedural._traces.readers.decoding import JsonFile

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

#: A log whose evaluation is still running, or was killed, has only the journal's header.
_HEADERS = ("header.json", "_journal/start.json")


def unpack(path: Path) -> JsonFile:
    """The log as its JSON form would have it."""
    members = _members(path)
    if (header := next((name for name in _HEADERS if name in members), None)) is None:
        raise InputError(path, "not an Inspect log: the archive has no `header.json`.")
    if any(name.count("/") > 1 for name in members):
        cause = "its samples are in chunks. Convert it with `inspect log convert --to json`."
        raise InputError(path, cause)
    documents, errors = {}, []
    for name, data in members.items():
        try:
            documents[name] = decoding.decode(data, path / name).document
        except InputError as error:
            errors.append(error)
    samples = [document for name, document in documents.items() if name not in _HEADERS]
    log = {"status": "started", **mapping(documents.get(header), "the header"), "samples": samples}
    return JsonFile(path, log, places=None, errors=errors)


def _members(path: Path) -> dict[str, bytes]:
    data = decoding.read_bytes(path)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # A sample that was logged again has two members, and the later one counts.
            wanted = {
                member.filename: member
                for member in archive.infolist()
                if member.filename in _HEADERS or member.filename.startswith("samples/")
                if not member.is_dir()
            }
            limit = decoding.unpacked_limit(len(data))
            if sum(member.file_size for member in wanted.values()) > limit:
                raise InputError(path, f"unpacks to more than its limit of {limit >> 20} MiB.")
            return {name: archive.read(member) for name, member in wanted.items()}
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, NotImplementedError) as error:
        raise InputError(path, f"the archive is cut short or damaged ({error}).") from None
