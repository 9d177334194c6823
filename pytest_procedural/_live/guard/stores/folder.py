"""Journals as JSON Lines files in a folder, for the processes of one host."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO

import portalocker

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.files import write_text
from pytest_procedural._base.json_data import loads
from pytest_procedural._live.guard.stores.store import WAIT_SECONDS, StoreError, shortened
from pytest_procedural._traces.masking.stand_ins import key_in

_for_owner = partial(os.open, mode=0o600)
_LOCKS = ".locks"


class FolderStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            (self.folder / _LOCKS).mkdir(0o700, exist_ok=True)
        except OSError as error:
            raise InputError(folder, f"cannot hold the logs: {error.strerror}.") from None

    def lines(self, name: str) -> "_FileLines":
        return _FileLines(self.folder / f"{name}.jsonl", self.folder / _LOCKS / name)

    def key(self) -> str:
        with _as_store_error(self.folder):
            return key_in(self.folder)


class _FileLines:
    def __init__(self, path: Path, lock: Path) -> None:
        self._path, self._lock = path, lock
        #: How many lines have been read or written, where they end, and the last of them.
        self._count, self._end, self._last = 0, 0, b""

    @contextmanager
    def locked(self) -> Iterator[None]:
        with ExitStack() as held:
            with _as_store_error(self._path):
                file = held.enter_context(open(self._lock, "ab", buffering=0, opener=_for_owner))
                _wait_for(file)
            held.callback(portalocker.unlock, file)
            yield

    def read(self, start: int) -> list[bytes]:
        with _as_store_error(self._path):
            data = self._from(self._end - len(self._last))
            if start != self._count or not data.startswith(self._last):  # It has been replaced.
                self._count, self._end, self._last, data = 0, 0, b"", self._from(0)
            # What follows the last line break is from a guard that died before it acted.
            *lines, rest = data[len(self._last) :].split(b"\n")
            if rest and isinstance(loads(rest.decode(errors="replace")), dict):
                with self._path.open("ab") as file:  # Only the break is gone, as editors do it.
                    file.write(b"\n")
                lines.append(rest)
            if not (lines or self._count) and self._path.exists():  # First lines arrive whole.
                raise StoreError(f"{self._path} holds no whole line")
        if (known := start - self._count) > len(lines):
            raise shortened(self._path)
        self._passed(lines)
        return lines[known:]

    def append(self, lines: Sequence[bytes], after: int) -> None:
        if not after:  # The first lines may be all of an older log, which must not arrive in part.
            self.replace(lines)
            return
        with _as_store_error(self._path), open(self._path, "ab", opener=_for_owner) as file:
            if file.tell() > self._end:
                file.truncate(self._end)
            file.write(b"\n".join([*lines, b""]))
        self._passed(lines)

    def replace(self, lines: Sequence[bytes]) -> None:
        try:
            write_text(self._path, b"\n".join([*lines, b""]).decode(), private=True)
        except InputError as error:
            raise StoreError(str(error).rstrip(".")) from None
        self._count = self._end = 0
        self._passed(lines)

    def _from(self, offset: int) -> bytes:
        try:
            with self._path.open("rb", buffering=0) as file:
                file.seek(offset)
                return file.read()
        except FileNotFoundError:
            return b""

    def _passed(self, lines: Sequence[bytes]) -> None:
        if lines:
            self._count += len(lines)
            self._end += sum(map(len, lines)) + len(lines)
            self._last = lines[-1] + b"\n"


def _wait_for(lock: IO[bytes]) -> None:
    """The system frees the lock of a process that dies, but not that of one that hangs."""
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        try:
            portalocker.lock(lock, portalocker.LOCK_EX | portalocker.LOCK_NB)
            return
        except portalocker.AlreadyLocked:
            time.sleep(0.002)
    raise StoreError(f"other guards have held its journal for {WAIT_SECONDS:.0f} s")


@contextmanager
def _as_store_error(path: Path) -> Iterator[None]:
    try:
        yield
    except portalocker.LockException as error:
        raise StoreError(f"{path} cannot be locked: {error}") from None
    except OSError as error:
        raise StoreError(f"{path} cannot be written: {error.strerror}") from None
