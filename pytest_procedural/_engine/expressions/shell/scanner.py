"""Reads the words of a Bash line, with their quotes, expansions and here-documents."""

import re
from abc import ABC, abstractmethod
from typing import NamedTuple, Self

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.expressions.shell.syntax import (
    Block,
    Characters,
    Expansion,
    Redirect,
    Substitution,
    Word,
    WordPart,
)

_BLANK = LazyRegex(r"(?:[ \t\r]|\\\n)*(?:#[^\n]*)?")
#: Each of these matches a run of the characters that mean only themselves in some place.
_IN_WORD = LazyRegex(r"""[^ \t\r\n;&|()<>\\'"$`]+""")
_IN_QUOTES = LazyRegex(r'[^"\\$`]+')
_IN_DOCUMENT = LazyRegex(r"[^\\$`]+")
_IN_BRACES = LazyRegex(r"""[^}\\'"$`]+""")
_IN_PARENTHESES = LazyRegex(r"""[^()\\'"$`]+""")
IN_TEST = LazyRegex(r"""(?:(?!\s\]\])[^\\'"$`])+""")

_NAME = LazyRegex(r"[A-Za-z_]\w*|[0-9?$!#@*-]")
_NAME_IN_BRACES = LazyRegex(r"\w+|[?$!#@*-]|")
_SINGLE_QUOTED = LazyRegex(r"'([^']*)'")
_C_QUOTED = LazyRegex(r"\$'((?:[^'\\]|\\.)*+)'", re.DOTALL)
_C_ESCAPE = LazyRegex(r"\\(?:x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{1,4})|([0-7]{1,3})|(.))", re.DOTALL)
_C_LETTERS = dict(zip("abefnrtv\\'\"", "\a\b\x1b\f\n\r\t\v\\'\"", strict=True))
_BACKTICKS = LazyRegex(r"`((?:[^`\\]|\\.)*+)`", re.DOTALL)
_LINE = LazyRegex(r"[^\n]*\n?")
_CONTINUED_LINE = LazyRegex(r"(?:[^\n\\]|\\.?)*+\n?", re.DOTALL)


class NotBash(Exception):
    """Bash would report a syntax error."""


class _Document(NamedTuple):
    redirect: Redirect
    delimiter: str
    is_quoted: bool


class Scanner(ABC):
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0
        self._documents: list[_Document] = []  # Their texts start after the next line break.
        self._depth = 0
        self._no_arithmetic: set[int] = set()

    @abstractmethod
    def block(self) -> Block:
        """The statements up to whatever closes them."""

    @abstractmethod
    def whole(self) -> Block:
        """All of the text. A syntax error ends it."""

    def _inner(self, text: str) -> Self:
        return type(self)(text)

    def peek(self, pattern: LazyRegex) -> re.Match[str] | None:
        self.take(_BLANK)
        return pattern.match(self.text, self.at)

    def take(self, pattern: LazyRegex) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def token(self, pattern: LazyRegex) -> re.Match[str] | None:
        self.take(_BLANK)
        return self.take(pattern)

    def symbol(self, text: str) -> bool:
        self.take(_BLANK)
        return self._skip(text)

    def _skip(self, text: str) -> bool:
        if found := self.text.startswith(text, self.at):
            self.at += len(text)
        return found

    def expect(self, found: object) -> None:
        if not found:
            raise NotBash

    def line_breaks(self) -> bool:
        found = False
        while self.symbol("\n"):
            found, documents, self._documents = True, self._documents, []
            for document in documents:
                self._read_document(document)
        return found

    def await_document(self, redirect: Redirect) -> None:
        parts = redirect.target.parts
        delimiter = "".join(p.text if isinstance(p, Characters) else p.source for p in parts)
        self._documents.append(_Document(redirect, delimiter, any(p.is_quoted for p in parts)))
        redirect.target = Word("", [])

    def _read_document(self, document: _Document) -> None:
        redirect, delimiter, is_quoted = document
        lines = []
        while (found := self.take(_LINE if is_quoted else _CONTINUED_LINE)) and found[0]:
            line = found[0].lstrip("\t") if redirect.sign == "<<-" else found[0]
            if line.rstrip("\r\n") == delimiter:
                break
            if self._depth and line.startswith(f"{delimiter})"):
                self.at -= len(line) - len(delimiter)
                break
            lines.append(line)
        text = "".join(lines)
        parts = [Characters(text, True)] if is_quoted else self._inner(text).parts(_IN_DOCUMENT)
        redirect.target = Word(text, [*parts])

    def word(self) -> Word | None:
        self.take(_BLANK)
        return self.joined_word()

    def joined_word(self) -> Word | None:
        """The word that starts just here."""
        start = self.at
        parts = self.parts(_IN_WORD)
        while True:
            if self._skip("<(") or self._skip(">("):
                parts.append(self._substitution(self.at - 2, is_quoted=False, gives_file=True))
            elif parts and self.text[self.at - 1] in "!@*+?" and self._skip("("):
                parts += self.parenthesised()  # An extended glob, such as `!(a|b)`.
            else:
                return Word(self.text[start : self.at], parts) if parts else None
            parts += self.parts(_IN_WORD)

    def parts(self, plain: LazyRegex, *, is_quoted: bool = False) -> list[WordPart]:
        """Reads on until a character comes that is neither `plain` nor starts a part."""
        in_text = plain in (_IN_QUOTES, _IN_DOCUMENT)
        is_quoted |= in_text
        parts: list[WordPart] = []
        while True:
            if found := self.take(plain):
                parts.append(Characters(found[0], is_quoted))
            first = self.text[self.at : self.at + 1]
            if first == "\\":
                parts += self._escaped(plain)
            elif first == "`":
                parts.append(self._backticks(plain, is_quoted=is_quoted))
            elif not in_text and (found := self.take(_C_QUOTED)):
                parts.append(Characters(_C_ESCAPE.sub(_c_character, found[1]), True))
            elif not in_text and (self._skip('"') or self._skip('$"')):
                parts += self.parts(_IN_QUOTES) or [Characters("", True)]
                self.expect(self._skip('"'))
            elif first == "$":
                parts.append(self._dollar(is_quoted=is_quoted))
            elif first == "'" and is_quoted:  # In `"${a:-'$(b)'}"`, it hides nothing.
                parts.append(Characters(self.text[self.at], True))
                self.at += 1
            elif first == "'":
                self.expect(found := self.take(_SINGLE_QUOTED))
                parts.append(Characters(found[1] if found else "", True))
            else:
                return parts

    def _escaped(self, plain: LazyRegex) -> list[WordPart]:
        character = self.text[self.at + 1 : self.at + 2]
        self.at += 1 + len(character)
        special = {_IN_QUOTES: '$`"\\', _IN_DOCUMENT: "$`\\"}.get(plain, character)
        text = character if character and character in special else f"\\{character}"
        return [] if character == "\n" else [Characters(text, True)]

    def _backticks(self, plain: LazyRegex, *, is_quoted: bool) -> WordPart:
        if not (found := self.take(_BACKTICKS)):
            raise NotBash
        escapes = r'\\([$`\\"])' if plain is _IN_QUOTES else r"\\([$`\\])"
        inner = self._inner(re.sub(escapes, r"\1", found[1]))
        return Substitution(found[0], is_quoted, inner.whole())

    def _dollar(self, *, is_quoted: bool) -> WordPart:
        start, name, rest = self.at, "", None
        self.at += 1
        if self._skip("{"):
            name = found[0] if (found := self.take(_NAME_IN_BRACES)) else ""
            middle, parts = self.at, self.parts(_IN_BRACES, is_quoted=is_quoted)
            rest = Word(self.text[middle : self.at], parts) if parts else None
            self.expect(self._skip("}"))
        elif found := self.take(_NAME):
            name = found[0]
        elif not (rest := self.arithmetic()):
            if self._skip("("):
                return self._substitution(start, is_quoted=is_quoted)
            return Characters("$", is_quoted)
        return Expansion(self.text[start : self.at], is_quoted, name, rest)

    def _substitution(self, start: int, *, is_quoted: bool, gives_file: bool = False) -> WordPart:
        outer, self._documents = self._documents, []
        self._depth += 1
        block = self.block()
        self.expect(self.symbol(")"))
        self._depth -= 1
        self._documents = outer + self._documents
        return Substitution(self.text[start : self.at], is_quoted, block, gives_file)

    def arithmetic(self) -> Word | None:
        """`((...))`. It is None, and nothing is read, for a subshell that starts with another."""
        start, documents = self.at, [*self._documents]
        if start not in self._no_arithmetic and self._skip("(("):
            try:
                parts = self.parenthesised()
                self.expect(self._skip(")"))
                return Word(self.text[start : self.at], parts)
            except NotBash:
                self._no_arithmetic.add(start)  # Or each level of nesting would double the work.
                self.at, self._documents = start, documents
        return None

    def parenthesised(self) -> list[WordPart]:
        """What follows an opening parenthesis, up to the one that closes it."""
        parts: list[WordPart] = [Characters("(", True), *self.parts(_IN_PARENTHESES)]
        while self._skip("("):
            parts += [*self.parenthesised(), *self.parts(_IN_PARENTHESES)]
        self.expect(self._skip(")"))
        return [*parts, Characters(")", True)]


def _c_character(escape: re.Match[str]) -> str:
    if escape[4]:
        return _C_LETTERS.get(escape[4], escape[0])
    return chr(int(escape[3], 8) if escape[3] else int(escape[1] or escape[2], 16))
