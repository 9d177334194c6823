"""What a journal needs of the place where it is kept."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Protocol

#: How long a guard waits for another to finish deciding on the same conversation.
WAIT_SECONDS = 30.0


class StoreError(Exception):
    """A journal cannot be read or written. The text names the store and the cause."""


class StoredLines(Protocol):
    """One conversation's lines, without their line breaks. Any method may raise `StoreError`."""

    def locked(self) -> AbstractContextManager[object]:
        """Keeps other guards out. A guard calls the other methods only inside it."""

    def read(self, start: int) -> list[bytes]:
        """The lines after the first `start`."""

    def append(self, lines: Sequence[bytes], after: int) -> None:
        """Add lines to the `after` lines that have been read."""

    def replace(self, lines: Sequence[bytes]) -> None:
        """Put as many other lines in the place of all, or change nothing."""


class Store(Protocol):
    def lines(self, name: str) -> StoredLines: ...

    def key(self) -> str:
        """The key of the stand-ins, which all who share the store must share."""


def shortened(where: object) -> StoreError:
    return StoreError(f"{where} has lost lines that this guard had read")
