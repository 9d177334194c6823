"""What a call acts on, and whether a text speaks of that or of something else of its kind."""

import string
from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

from pytest_procedural._engine.forms.consent.form import name_parts
from pytest_procedural._engine.forms.consent.parts import Parts
from pytest_procedural._engine.forms.consent.tokens import leaves, spaced, words_of

_DIGITS = str.maketrans(string.digits, "0" * 10)
_SHAPE = str.maketrans(string.digits + string.ascii_lowercase, "0" * 10 + "a" * 26)
_MOST_NAMES = 200
_LONGEST_NAME = 200


@lru_cache(maxsize=4096)
def _spaced(name: str) -> str:
    return spaced(words_of(name[:_LONGEST_NAME]))


def _names(value: Any) -> list[str]:
    return [*filter(str.strip, map(_spaced, leaves(value)[-_MOST_NAMES:]))]


def default_subject(tool: str, args: dict[str, Any]) -> Any:
    """The id argument that the tool is named after, else the first id argument."""
    ids = [key for key in args if name_parts(key)[-1:] in (["id"], ["ids"], ["number"])]
    named = (key for key in ids if name_parts(key)[0] in name_parts(tool))
    return args[next(named, ids[0])] if ids else None


class Subject:
    """What one call acts on. Its methods take `spaced` text, and `key` is its id in that form."""

    def __init__(
        self, tool: str, value: Any, others: Callable[[], Any] | None, parts: Parts
    ) -> None:
        self.tool, self.parts = tool, parts
        self._value, self._find_others = value, others
        first = value[0] if type(value) is list and value else value
        self.key = _spaced(first) if type(first) is str else ""
        if not self.key.strip():
            self.key = "".join(self._names[:1])

    @cached_property
    def _names(self) -> list[str]:
        return _names(self._value)

    @cached_property
    def _others(self) -> list[str]:
        found = _names(self._find_others()) if self._find_others else []
        return [name for name in dict.fromkeys(found) if name not in self._names]

    @property
    def label(self) -> str:
        return "".join(leaves(self._value)[:1])

    def identified_in(self, text: str) -> bool:
        return bool(self.key) and self.key in text

    def named_in(self, text: str) -> bool:
        """Whether the text has a name, or its last word: "boot" will do for "Hiking Boots"."""
        if self.identified_in(text):
            return True
        for name in self._names:
            last = name[name.rindex(" ", 0, -1) : -1]
            if name in text or (len(last) > 3 and last[1:].isalpha() and last.rstrip("s") in text):
                return True
        return False

    def only_other_in(self, text: str) -> bool:
        """Whether the text names something else of its kind, and not this."""
        return bool(self.key) and not self.named_in(text) and self.other_in(text) is not None

    def other_in(self, text: str) -> str | None:
        other = next(filter(text.__contains__, self._others), None) or self._lookalike(text)
        return other and other.strip()

    def other_id_in(self, text: str) -> bool:
        return not self.identified_in(text) and self._lookalike(text) is not None

    def _lookalike(self, text: str) -> str | None:
        """An id of the same shape. A bare number needs a word of the tool's name before it."""
        key = self.key
        if set(key).isdisjoint(string.digits):
            return None
        if key.strip().isdigit():
            pairs = pairwise(text.split())
            return next((b for a, b in pairs if b.isdigit() and a in name_parts(self.tool)), None)
        # In a pack that lists the others, letters must match too: HAT190 is no reservation.
        table = _SHAPE if key.count(" ") == 2 and not self._find_others else _DIGITS
        start = text.translate(table).find(key.translate(table))
        return text[start : start + len(key)] if start >= 0 else None
