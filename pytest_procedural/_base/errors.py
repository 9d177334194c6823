"""The errors that bad input raises."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from pytest_procedural._base.text import for_log


class InputError(Exception):
    """A trace, pack, snapshot or setting that cannot be used. The text names it and the cause."""

    def __init__(self, where: object, cause: str) -> None:
        super().__init__(str(where), cause)
        self.where = str(where)
        self.cause = cause
        #: The file or folder at fault, where that is known.
        self.path = where if isinstance(where, Path) else None

    def __str__(self) -> str:
        return for_log(f"{self.where}: {self.cause}")


def closest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The choice that the word is likely a misspelling of."""
    return next(iter(get_close_matches(word, sorted(choices), n=1, cutoff=cutoff)), None)


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to an error: the nearest valid spelling, else the valid ones."""
    valid = sorted(choices)
    if (close := closest(word, valid)) is not None:
        return f" Did you mean `{close}`?"
    return f" Choose from: {', '.join(valid)}." if 0 < len(valid) <= 24 else ""
