"""Files that are packed with gzip, zstd, bzip2 or xz, and the limit on what they unpack to."""

import bz2
import gzip
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.regex import LazyRegex

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

#: Real traces pack about 10 to 1. Small files may exceed the ratio, since they cost nothing.
MAX_RATIO = 200
ANY_RATIO_BYTES = 64 << 20
#: What the libraries raise for data that is cut short or damaged.
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError)
SUFFIX = LazyRegex(r"(?<=.)\.(gz|gzip|zst|zstd|bz2|xz)$", re.IGNORECASE)

#: Each library, with the bytes that its files start with. zstd's may open with a skippable frame.
_LIBRARIES: dict[str, tuple[bytes, Callable[[IO[bytes]], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "zstd": (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", zstd.open),
    "bzip2": (rb"BZh[1-9](1AY&SY|\x17rE8P)", bz2.open),
    "xz": (rb"\xfd7zXZ\0", lzma.open),
}


def unpacked_name(path: Path) -> Path:
    """The name that a file would have once unpacked, in lower case."""
    return Path(SUFFIX.sub("", path.name.lower()))


@contextmanager
def open_unpacked(path: Path) -> Iterator[IO[bytes]]:
    """A file's content, packed or not. Whatever goes wrong in reading it is an `InputError`."""
    try:
        with path.open("rb") as file:
            start = file.read(10)
            file.seek(0)
            kind = next((k for k, (magic, _) in _LIBRARIES.items() if re.match(magic, start)), None)
            if kind is None:
                yield file
                return
            try:
                with _LIBRARIES[kind][1](file) as unpacked:
                    yield unpacked
            except DAMAGE as error:
                cause = f"the {kind} data is cut short or damaged ({error})."
                raise InputError(path, cause) from None
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}.") from None


def unpacked_size(path: Path, at_most: int = sys.maxsize) -> int:
    """The size of a file's content, found without holding it. Beyond the limit it is an error."""
    with open_unpacked(path) as file:
        limit = min(at_most, unpacked_limit(path.stat().st_size))
        # Seeking in packed data unpacks and discards it.
        file.seek(limit)
        if file.read(1):
            raise over_limit(path, limit)
        return file.seek(0, os.SEEK_END)


def unpacked_limit(packed: int) -> int:
    return max(ANY_RATIO_BYTES, MAX_RATIO * packed)


def over_limit(path: Path, limit: int) -> InputError:
    cause = f"unpacks to more than its limit of {limit >> 20} MiB."
    return InputError(path, f"{cause} If you trust it, unpack it yourself.")
