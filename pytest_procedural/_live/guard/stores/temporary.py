"""Journals that last as long as the process, where no `logs` are given."""

import sqlite3
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property

from pytest_procedural._live.guard.stores.store import StoreError
from pytest_procedural._traces.masking.stand_ins import users_key


class TemporaryStore:
    """A database without a name stays in memory while it is small, and never leaves a file."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        #: A conversation may have two guards, if its first was still in use when it left memory.
        self._lines: weakref.WeakValueDictionary[str, _TemporaryLines] = (
            weakref.WeakValueDictionary()
        )

    def lines(self, name: str) -> "_TemporaryLines":
        with self._lock:
            return self._lines.setdefault(name, _TemporaryLines(self, name))

    def key(self) -> str:
        return users_key()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._database as database:
                yield database
        except sqlite3.Error as error:
            raise StoreError(f"the temporary folder cannot hold the journals: {error}") from None

    @cached_property
    def _database(self) -> sqlite3.Connection:
        """Opened at its first use, so that a server's workers do not inherit it."""
        database = sqlite3.connect("", check_same_thread=False)
        database.execute("CREATE TABLE lines (name, number, line, PRIMARY KEY (name, number))")
        weakref.finalize(self, database.close)
        return database


class _TemporaryLines:
    def __init__(self, store: TemporaryStore, name: str) -> None:
        self._store, self._name, self._lock = store, name, threading.Lock()

    def locked(self) -> AbstractContextManager[object]:
        return self._lock

    def read(self, start: int) -> list[bytes]:
        query = "SELECT line FROM lines WHERE name = ? AND number >= ? ORDER BY number"
        with self._store.transaction() as database:
            return [line for (line,) in database.execute(query, (self._name, start))]

    def append(self, lines: Sequence[bytes], after: int) -> None:
        rows = [(self._name, number, line) for number, line in enumerate(lines, after)]
        with self._store.transaction() as database:
            database.executemany("REPLACE INTO lines VALUES (?, ?, ?)", rows)

    def replace(self, lines: Sequence[bytes]) -> None:
        self.append(lines, after=0)
