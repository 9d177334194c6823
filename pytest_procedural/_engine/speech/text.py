"""Sentences, words and phrases: the one way in which text is split and searched."""

import re
import string
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.answers.parsing import parse_result

#: What ends a clause, and a question, among the words of a sentence.
COMMA, QUESTION = ",", "?"
#: Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces, so each letter counts as a word.
SPACELESS = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
#: A pattern for one letter or digit of a script that has spaces.
LETTER = rf"[^\W{SPACELESS}]"

_MARKS = {
    **dict.fromkeys(string.punctuation.replace("_", ""), " "),
    **dict.fromkeys(",;:()", COMMA),
    "?": QUESTION,
    **{letter: letter.lower() for letter in string.ascii_uppercase},
}
_TABLE = bytes.maketrans("".join(_MARKS).encode(), "".join(_MARKS.values()).encode())
_WIDE_MARKS = {
    **dict.fromkeys("\u2013\u2014\u2026\u060c\u3001\uff0c\uff1a\uff1b", COMMA),
    **dict.fromkeys("\u061f\uff1f", QUESTION),
    **dict.fromkeys("\U0001f44c\U0001f44d", " ok "),  # The OK hand, and thumbs up.
}
_ENDS = (". ", "! ", "?", ".** ", "!** ", "\u3002", "\uff01", "\uff1f")
#: What a simulated user appends for its harness, such as `###STOP###`. Nobody says it.
_SIGNAL = LazyRegex(r"###[A-Z_-]+###")
#: Names in code are read as their words, as in {"request": "confirm_return"}. An id has digits.
_SNAKE_JOINT = LazyRegex(r"_(?<=[A-Za-z]_)(?=[A-Za-z][A-Za-z_]*+(?!\d))")
_CAMEL_JOINT = LazyRegex(r"(?<=[a-z])(?=[A-Z])")
_CAMEL_NAME = LazyRegex(r'"[a-z]++[A-Z][A-Za-z]++"')
_WIDE = LazyRegex(r"[^\x00-\x7f]")
_SPACELESS = LazyRegex(f"[{SPACELESS}]")


@lru_cache(maxsize=4096)
def _narrow(letter: str) -> str:
    if _SPACELESS.match(letter):
        return f" {letter} "
    return letter.casefold() if letter.isalnum() else _WIDE_MARKS.get(letter, " ")


def plain(text: str) -> str:
    """The text without case or punctuation, but for line ends, and `,` and `?` as words."""
    if "_" in text:
        text = _SNAKE_JOINT.sub(" ", text)
    if not text.isascii():
        text = text.replace("\u2019", "'")
        text = _WIDE.sub(lambda letter: _narrow(letter[0]), text)
    return text.encode().translate(_TABLE).replace(b",", b" , ").replace(b"?", b" ?").decode()


def words_of(text: str) -> list[str]:
    return plain(text).split()


def spaced(words: Iterable[str]) -> str:
    """The words with a space on each side, so that `in` finds whole words and their beginnings."""
    return f" {' '.join(words)} "


def sentences_of(text: str) -> list[str]:
    """The sentences and lines of a text, as they were written."""
    if "\\" in text:  # Some agents answer in JSON.
        text = text.replace("\\n", "\n")
    if "###" in text:
        text = _SIGNAL.sub("\n", text)
    for end in _ENDS:
        if end in text:
            text = text.replace(end, f"{end}\n")
    return [*filter(None, map(str.strip, text.split("\n")))]


def sentences(text: str) -> list[tuple[str, str]]:
    """Each sentence, as it was written and in `plain` form."""
    written = sentences_of(text)
    lines = "\n".join(written)
    lines = plain(_CAMEL_NAME.sub(_spelt, lines) if "{" in lines else lines)
    return [*zip(written, lines.split("\n"), strict=False)]


def _spelt(name: re.Match[str]) -> str:
    return _CAMEL_JOINT.sub(" ", name[0])


def clauses(words: list[str]) -> Iterator[list[str]]:
    return filter(None, map(str.split, " ".join(words).split(COMMA)))


@lru_cache(maxsize=1024)
def name_parts(name: str) -> list[str]:
    """The words of `cancel_order`, `cancelOrder` or `mcp__shop__cancel-order`."""
    return words_of(_CAMEL_JOINT.sub(" ", name.rpartition("__")[2]).replace("_", " "))


def stem(phrase: str) -> str:
    """What `spaced` text holds wherever it has the phrase in some form: exchange, exchanging."""
    text = spaced(words_of(phrase))[:-1]
    return text[:-1] if len(text) > 4 and text[-1] in "ey" else text


@lru_cache(maxsize=4096)
def forms(word: str) -> frozenset[str]:
    """A word with its endings: bag and bags; cancel, cancelled and cancellation."""
    roots = {word, word.removesuffix("s"), word.removesuffix("e"), word + word[-1]}
    if word.endswith("y"):
        roots.add(word[:-1] + "i")
    endings = ("s", "es", "ed", "ing", "ings", "ment", "ments", "age", "ages", "ation", "ations")
    return frozenset({word, word.removesuffix("s"), *(r + end for r in roots for end in endings)})


def scalars(value: Any, *, keys: bool = False) -> list[Any]:
    """The texts and numbers at any depth of a value, and with `keys` its records' keys too."""
    todo, found = [value], []
    while todo:
        if (kind := type(item := todo.pop())) in (str, int, float):
            found.append(item)
        elif kind is list:
            todo += item[::-1]
        elif kind is dict:
            found += item if keys else ()
            todo += reversed(item.values())
    return found


def leaves(value: Any) -> list[str]:
    """The `scalars` as texts, less the empty ones."""
    return [*filter(str.strip, map(str, scalars(value)))]


def prose(text: str) -> str:
    """What a message says. Some agents answer in JSON, and then it is the texts inside."""
    if text.lstrip().startswith("{") and type(data := parse_result(text)) is dict:
        return "\n".join(part for part in scalars(data) if type(part) is str)
    return text


def word_list(text: str) -> tuple[str, ...]:
    """The phrases between the commas of a text."""
    return tuple(" ".join(phrase.split()) for phrase in text.split(","))


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


class Phrases:
    """Finds listed phrases in one pass. Where two begin at the same word, the longer wins."""

    def __init__(self, lists: Mapping[str, Iterable[str]]) -> None:
        self._tree: dict[str, Any] = {}  #: A trie of words. The key "" holds a phrase's list.
        self._longest_words: set[str] = set()  #: Most sentences have none, and so no phrase.
        for kind, phrases in lists.items():
            for line in plain("\n".join([p.replace("\n", " ") for p in phrases])).split("\n"):
                branch = self._tree
                for word in line.split():
                    branch = branch.setdefault(word, {})
                branch[""] = kind
                self._longest_words.add(max(line.split(), key=len, default=""))

    def find(self, words: list[str]) -> list[tuple[str, int, int]]:
        """Each phrase's list, start and end. An `ignore` phrase hides the phrases within it."""
        if self._longest_words.isdisjoint(words):
            return []
        tree, count, taken, found = self._tree, len(words), 0, []
        for start in [n for n, word in enumerate(words) if word in tree]:
            branch, kind, at = tree, "", start
            while start >= taken and at < count and words[at] in branch:
                branch, at = branch[words[at]], at + 1
                if "" in branch:
                    kind, end = branch[""], at
            if kind:
                taken = end
                if kind != "ignore":
                    found.append((kind, start, end))
        return found
