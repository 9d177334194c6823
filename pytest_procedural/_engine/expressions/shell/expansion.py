"""From a word as it is written to what the program would be given."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from pytest_procedural._engine.expressions.shell.grammar import text_of
from pytest_procedural._engine.expressions.shell.words import ShellWord
from pytest_procedural._engine.expressions.values import Opaque

if TYPE_CHECKING:
    from tree_sitter import Node

_ESCAPE = re.compile(r"\\(?:\n|(.))")
_ESCAPE_IN_QUOTES = re.compile(r'\\(?:\n|([$`"\\]))')
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}")
_BRACES = re.compile(r"(?<![\\$])\{([^{}]*,[^{}]*)\}")
_MAX_WORDS = 64  # Braces that would give more words than this are left as they are.
_MAX_LENGTH = 1 << 20  # A variable that is doubled again and again must not fill the memory.


class Expander(NamedTuple):
    variables: Mapping[str, ShellWord]
    #: Takes note of the commands in a substitution, and gives their output if that is certain.
    substitute: Callable[[Node], str | None]

    def words(self, node: Node) -> list[ShellWord]:
        """A variable outside quotes, and braces, may give several words."""
        if node.type == "concatenation" and all(p.type == "word" for p in node.children):
            return [_ESCAPE.sub(r"\1", word) for word in _expand_braces(text_of(node))]
        word = self.word(node)
        if node.type in ("simple_expansion", "expansion") and isinstance(word, str):
            return [*word.split()]
        return [word]

    def word(self, node: Node) -> ShellWord:
        kind, text = node.type, text_of(node)
        if kind in ("word", "number") and not node.named_child_count:
            return _ESCAPE.sub(r"\1", text) if "\\" in text else text
        if kind == "raw_string":
            return text[1:-1]
        if kind == "ansi_c_string" and "\\" not in text.replace("\\n", ""):
            return text[2:-1].replace("\\n", "\n")
        if kind == "string":
            return self._quoted(node, margin=1)
        if kind in ("concatenation", "command_name"):
            return _joined([*map(self.word, node.children)], text)
        if kind in ("command_substitution", "process_substitution"):
            output = self.substitute(node)
            if kind == "process_substitution":
                return "/dev/fd/63"
            return Opaque(text.strip()) if output is None else output.rstrip("\n")
        if variable := _VARIABLE.fullmatch(text.strip()):
            return self.variables.get(variable[1] or variable[2], Opaque(text.strip()))
        if not node.is_named or kind in ("variable_name", "test_operator"):
            return text
        for child in node.named_children:  # It may hold a substitution.
            self.word(child)
        return Opaque(text)

    def here_document(self, redirect: Node) -> ShellWord:
        parts = {child.type: child for child in redirect.children}
        if (body := parts.get("heredoc_body")) is None:
            return ""
        is_quoted = "heredoc_start" in parts and {*text_of(parts["heredoc_start"])} & {*"'\"\\"}
        return text_of(body) if is_quoted else self._quoted(body, margin=0)

    def _quoted(self, node: Node, *, margin: int) -> ShellWord:
        """Text in which only `$`, backticks and some backslashes are special."""
        source, at = node.text or b"", margin
        pieces: list[ShellWord] = []
        for child in node.named_children:
            if not child.type.endswith("_content"):
                # The tree may count the spaces before an expansion as a part of it.
                start = child.end_byte - node.start_byte - len((child.text or b"").lstrip())
                pieces += [_unescaped(source[at:start]), self.word(child)]
                at = child.end_byte - node.start_byte
        pieces.append(_unescaped(source[at : len(source) - margin]))
        return _joined(pieces, text_of(node))


def _unescaped(source: bytes) -> str:
    return _ESCAPE_IN_QUOTES.sub(r"\1", source.decode("utf-8", "replace"))


def _joined(pieces: list[ShellWord], source: str) -> ShellWord:
    start = ""
    for piece in pieces:
        if isinstance(piece, Opaque):
            return Opaque(source, start=start + piece.start)
        if len(start := start + piece) > _MAX_LENGTH:
            return Opaque(source)
    return start


def _expand_braces(word: str) -> list[str]:
    words = [word]
    for text in words:  # Grows by each choice that is written out.
        if (braces := _BRACES.search(text)) and len(words) <= _MAX_WORDS:
            before, after = text[: braces.start()], text[braces.end() :]
            words += [before + choice + after for choice in braces[1].split(",")]
    return [word] if len(words) > _MAX_WORDS else [w for w in words if not _BRACES.search(w)]
