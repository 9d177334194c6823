"""The parts of a subject, such as an order's items, and where a text speaks of them."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from pytest_procedural._engine.forms.consent.tokens import leaves, spaced, words_of

_MOST_PARTS = 200


class Part(NamedTuple):
    label: str  #: Its last name, as an explanation shows it.
    touched: bool  #: The call acts on it.
    #: The runs of words that point at it: its id, and "boot" for "Hiking Boots".
    marks: tuple[tuple[str, ...], ...]
    hints: tuple[str, ...]  #: `spaced` text with any of these may be speaking of it.


class Mention(NamedTuple):
    start: int
    end: int
    parts: list[Part]  #: Several parts may go by one name.

    @property
    def touched(self) -> bool:
        return all(part.touched for part in self.parts)

    @property
    def untouched(self) -> bool:
        return not any(part.touched for part in self.parts)


class Parts:
    def __init__(self, parts: list[Any], touches: list[str]) -> None:
        """Each part is its names, its id first. With no ids in `touches`, all are touched."""
        self.whole = not touches  #: The call acts on the subject as a whole.
        named = filter(None, map(leaves, parts[:_MOST_PARTS]))
        self.all = [
            _part(tuple(names), touched=self.whole or names[0] in touches) for names in named
        ]
        self.touched = [part for part in self.all if part.touched]
        self.some_untouched = len(self.touched) < len(self.all)
        firsts = {mark[0] for part in self.all for mark in part.marks}
        self._firsts = firsts | {f"{word}s" for word in firsts}

    def mentions(self, words: list[str]) -> Iterator[Mention]:
        if self._firsts.isdisjoint(words):
            return
        singular = [*map(_singular, words)]
        for start, word in enumerate(singular):
            if word not in self._firsts:
                continue
            found = [
                (len(mark), part)
                for part in self.all
                for mark in part.marks
                if mark[0] == word and tuple(singular[start : start + len(mark)]) == mark
            ]
            if found:
                length = max(length for length, _ in found)
                if not (length == 1 and self._ends_a_name(singular, start)):
                    yield Mention(start, start + length, [p for n, p in found if n == length])

    def _ends_a_name(self, words: list[str], at: int) -> bool:
        """Whether the word is the last of a longer name, which has been found already."""
        marks = (mark for part in self.all for mark in part.marks if len(mark) > 1)
        return any(tuple(words[max(at + 1 - len(mark), 0) : at + 1]) == mark for mark in marks)

    def only_untouched_in(self, text: str) -> bool:
        """Whether the text names parts, and the call leaves all of those alone."""
        found = [] if self.whole else [*self.mentions(text.split())]
        return bool(found) and all(mention.untouched for mention in found)

    def unmentioned_in(self, text: str) -> list[Part]:
        """The touched parts at which the text does not even hint."""
        return [part for part in self.touched if not any(map(text.__contains__, part.hints))]


def _singular(word: str) -> str:
    return word.removesuffix("s")


@lru_cache(maxsize=4096)
def _part(names: tuple[str, ...], *, touched: bool) -> Part:
    marks: list[tuple[str, ...]] = []
    hints: list[str] = []
    for words in filter(None, map(words_of, names)):
        marks.append(mark := tuple(map(_singular, words)))
        if "".join(words).isalpha():
            long = [word for word in mark if len(word) > 3]
            marks += [(word,) for word in {mark[-1], *long[-1:]} if len(word) > 2]
            hints += [f" {word}" for word in mark if len(word) > 2]
            # People join and split names: a "Wristwatch" is a watch, and a "Smart Watch" one word.
            hints += [f"{word[-5:]}{end} " for word in long for end in ("", "s")]
        hints.append(spaced(words))
    return Part(names[-1], touched, tuple(dict.fromkeys(marks)), tuple(hints))
