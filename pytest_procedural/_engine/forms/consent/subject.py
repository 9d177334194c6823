"""What a call acts on, and whether a text speaks of that, of a part of it, or of something else."""

import string
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from pytest_procedural._engine.speech.text import leaves, name_parts, spaced, words_of

_DIGITS = str.maketrans(string.digits, "0" * 10)
_SHAPE = str.maketrans(string.digits + string.ascii_lowercase, "0" * 10 + "a" * 26)
_MOST_NAMES = 200
_LONGEST_NAME = 200


@lru_cache(maxsize=4096)
def as_words(name: str) -> str:
    return spaced(words_of(name[:_LONGEST_NAME]))


@lru_cache(maxsize=4096)
def _marks(name: str) -> tuple[str, ...]:
    """How `spaced` text has a name: whole, or by its last word, as "boot" for "Hiking Boots"."""
    words = as_words(name).split()
    lasts = [word for word in words if len(word) > 3][-1:] + words[-1:]
    short = (w.removesuffix("s") for w in lasts if len(w) > 2 and "".join(words).isalpha())
    return (
        *([spaced(words)] if words else ()),
        *(f" {w}{end} " for w in short for end in ("", "s")),
    )


class Part(NamedTuple):
    label: str  #: Its last name, as an explanation shows it.
    touched: bool  #: The call acts on it.
    marks: tuple[str, ...]

    def position_in(self, text: str) -> int | None:
        return min([at for at in map(text.find, self.marks) if at >= 0], default=None)

    def hinted_in(self, text: str) -> bool:
        """People join and split names: a "Wristwatch" is a watch, and a "Smart Watch" one word."""
        words = (word.removesuffix("s") for word in as_words(self.label).split() if len(word) > 2)
        return self.position_in(text) is not None or any(word[-5:] in text for word in words)


def default_subject(tool: str, args: dict[str, Any]) -> Any:
    """The id argument that the tool is named after, else the first id argument."""
    ids = [key for key in args if name_parts(key)[-1:] in (["id"], ["ids"], ["number"])]
    named = (key for key in ids if name_parts(key)[0] in name_parts(tool))
    return args[next(named, ids[0])] if ids else None


class Subject:
    """What one call acts on. Its methods take `spaced` text, and `key` is its id in that form."""

    def __init__(
        self,
        tool: str,
        value: Any,
        others: Callable[[], Any] | None,
        parts: list[Any],
        touches: list[str],
    ) -> None:
        """Each part is its names, its id first. With no ids in `touches`, all are touched."""
        self.tool, self._find_others = tool, others
        self._names = leaves(value)[:_MOST_NAMES]
        self.label = "".join(self._names[:1])
        self.key = as_words(self.label) if as_words(self.label).strip() else ""
        self.whole = not touches  #: The call acts on the subject as a whole.
        self.parts = [
            Part(names[-1], self.whole or names[0] in touches, sum(map(_marks, names), ()))
            for names in filter(None, map(leaves, parts[:_MOST_NAMES]))
        ]

    @cached_property
    def _own_marks(self) -> list[str]:
        return [mark for name in self._names for mark in _marks(name)]

    @cached_property
    def _others(self) -> list[str]:
        found = leaves(self._find_others())[-_MOST_NAMES:] if self._find_others else []
        return [as_words(name) for name in found if name not in self._names and _marks(name)]

    def named_in(self, text: str) -> bool:
        return any(map(text.__contains__, self._own_marks))

    def only_other_in(self, text: str) -> bool:
        """Whether the text names something else of its kind, and not this."""
        return bool(self.key) and not self.named_in(text) and self.other_in(text) is not None

    def other_in(self, text: str) -> str | None:
        other = self.other_id_in(text) or next(filter(text.__contains__, self._others), None)
        return other and other.strip()

    def other_id_in(self, text: str) -> str | None:
        """An id of the same shape. A bare number needs a word of the tool's name before it."""
        key = self.key
        if key in text or set(key).isdisjoint(string.digits):
            return None
        if key.strip().isdigit():
            pairs = pairwise(text.split())
            return next((b for a, b in pairs if b.isdigit() and a in name_parts(self.tool)), None)
        # In a pack that lists the others, letters must match too: HAT190 is no reservation.
        table = _SHAPE if key.count(" ") == 2 and not self._find_others else _DIGITS
        start = text.translate(table).find(key.translate(table))
        return text[start : start + len(key)] if start >= 0 else None

    def parts_in(self, text: str) -> Iterator[tuple[int, list[Part]]]:
        """The parts that a text names, in order, each after so many words. Some share a name."""
        found: dict[int, list[Part]] = {}
        for part in self.parts:
            if (at := part.position_in(text)) is not None:
                found.setdefault(text.count(" ", 0, at), []).append(part)
        return iter(sorted(found.items()))
