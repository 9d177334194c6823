"""Inspect AI's `.eval` files: zip archives with a header, and a member for each sample."""

import io
import sys
from pathlib import Path

from pytest_procedural._base.errors import InputError
from pytest_procedural._traces.readers import decoding, unpacking
from pytest_procedural._traces.readers.coercion import mapping
from pytest_procedural._traces.readers.decoding import JsonFile

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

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
            limit = min(decoding.MAX_BYTES, unpacking.unpacked_limit(len(data)))
            if sum(member.file_size for member in wanted.values()) > limit:
                raise unpacking.over_limit(path, limit)
            # Reading to the end would unpack all of a member whose stated size is too small.
            return {name: archive.open(m).read(m.file_size + 1) for name, m in wanted.items()}
    except (zipfile.BadZipFile, NotImplementedError, *unpacking.DAMAGE) as error:
        raise InputError(path, f"the archive is cut short or damaged ({error}).") from None
