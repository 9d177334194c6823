"""From a word as it is written to what the program would be given."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.expressions.shell.syntax import (
    Characters,
    Expansion,
    Substitution,
    Word,
    WordPart,
)
from pytest_procedural._engine.expressions.shell.words import ShellWord
from pytest_procedural._engine.expressions.values import Opaque

_BRACES = LazyRegex(r"(?<![\\$])\{([^{}]*,[^{}]*)\}")
#: These hold a number or a plain name, whatever their value. Arithmetic has no name.
_NAMES = frozenset({"", "$", "?", "!", "#", "RANDOM", "SECONDS", "PPID", "UID", "USER", "LOGNAME"})
_NO_NAME = ("-", "+", "/", "~", "..")
_MAX_WORDS = 64  # Braces that would give more words than this are left as they are.
_MAX_LENGTH = 1 << 20  # A variable that is doubled again and again must not fill the memory.


class Expander(NamedTuple):
    variables: Mapping[str, ShellWord]
    #: Takes note of the commands in a substitution, and gives what is known of their output.
    substitute: Callable[[Substitution], ShellWord | None]

    def words(self, word: Word) -> list[ShellWord]:
        """A variable outside quotes, and braces, may give several words."""
        first, *others = word.parts
        if isinstance(first, Characters) and not others and "{" not in first.text:
            return [first.text]
        value = self.word(word)
        if isinstance(value, Opaque):
            return [value]
        bare = [part for part in word.parts if not part.is_quoted]
        if any(isinstance(part, Characters) and "{" in part.text for part in bare):
            return [*_expand_braces(value)]
        splits = len(bare) == len(word.parts) and any(type(p) is not Characters for p in bare)
        return [*value.split()] if splits else [value]

    def word(self, word: Word) -> ShellWord:
        return _joined([*map(self._part, word.parts)], word.source)

    def _part(self, part: WordPart) -> ShellWord:
        if isinstance(part, Characters):
            return part.text
        if isinstance(part, Expansion):
            return self._variable(part)
        output = self.substitute(part)
        if part.gives_file:
            return "/dev/fd/63"
        if isinstance(output, str):
            return output.rstrip("\n")
        return _joined([output], part.source) if output else Opaque(part.source)

    def _variable(self, part: Expansion) -> ShellWord:
        value = self.variables.get(part.name, Opaque(part.source, is_name=part.name in _NAMES))
        if part.rest is None:
            return value
        self.word(part.rest)  # It may hold a substitution.
        operator, is_empty = part.rest.source, isinstance(value, str) and not value
        if part.name in ("", "#") or operator.startswith("##*/"):
            return Opaque(part.source, is_name=True)
        if operator.startswith((":-", ":=", ":?", "-", "?", "[")) and not is_empty:
            return value
        if operator.startswith(("%", "/", "^", ",")):  # It stays in its folder, as a rule.
            folder = one_of([value], part.source)
            start = folder.start[: folder.start.rfind("/") + 1]
            return Opaque(part.source, start, is_name=folder.is_name)
        return Opaque(part.source)


def one_of(words: Sequence[ShellWord], source: str) -> Opaque:
    """A word that is any of these."""
    starts = [word.start if isinstance(word, Opaque) else word for word in words]
    is_name = bool(words) and all(
        (isinstance(word, Opaque) and word.is_name) or (start and not start.startswith(_NO_NAME))
        for word, start in zip(words, starts, strict=True)
    )
    start = os.path.commonprefix(starts)  # noqa: RUF071 (they are words, and need not be paths)
    return Opaque(source, start, is_name=is_name)


def _joined(pieces: list[ShellWord], source: str) -> ShellWord:
    shapes = [piece.shape if isinstance(piece, Opaque) else piece for piece in pieces]
    if sum(map(len, shapes)) > _MAX_LENGTH:
        return Opaque(source)
    for position, piece in enumerate(pieces):
        if isinstance(piece, Opaque):
            start = "".join(shapes[:position])
            is_name = piece.is_name and not start
            return Opaque(source, start + piece.start, "".join(shapes), is_name=is_name)
    return "".join(shapes)


def _expand_braces(word: str) -> list[str]:
    words = [word]
    for text in words:  # Grows by each choice that is written out.
        if (braces := _BRACES.search(text)) and len(words) <= _MAX_WORDS:
            before, after = text[: braces.start()], text[braces.end() :]
            words += [before + choice + after for choice in braces[1].split(",")]
    return [word] if len(words) > _MAX_WORDS else [w for w in words if not _BRACES.search(w)]
