"""Plain words and phrases, and how they are found in what people write."""

import re
import string
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

#: What ends a clause, and a question, among the words of a sentence.
COMMA, QUESTION = ",", "?"

_MARKS = {
    **dict.fromkeys(string.punctuation.replace("_", ""), " "),
    **dict.fromkeys(",;:()", COMMA),
    "!": "\n",
    "?": QUESTION,
    **{letter: letter.lower() for letter in string.ascii_uppercase},
}
_TABLE = bytes.maketrans("".join(_MARKS).encode(), "".join(_MARKS.values()).encode())
_WIDE_MARKS = {
    **dict.fromkeys("\u2013\u2014\u2026\u060c\u3001\uff0c\uff1a\uff1b", COMMA),
    **dict.fromkeys("\u3002\uff01", "\n"),
    **dict.fromkeys("\u061f\uff1f", QUESTION),
    **dict.fromkeys("\U0001f44c\U0001f44d", " ok "),  # The OK hand, and thumbs up.
}
#: What a simulated user appends for its harness, such as `###STOP###`. Nobody says it.
_SIGNAL = re.compile(r"###[A-Z_-]+###")
#: Names in code are read as their words, as in {"request": "confirm_return"}. An id has digits.
_SNAKE_JOINT = re.compile(r"_(?<=[A-Za-z]_)(?=[A-Za-z][A-Za-z_]*+(?!\d))")
_CAMEL_NAME = re.compile(r'"[a-z]++[A-Z][A-Za-z]++"')
_WIDE = re.compile(r"[^\x00-\x7f]")
_PRICED = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?|[^\W\d]+|[$\u00a3\u00a5\u20ac%]")


def _with_ascii_marks(text: str) -> str:
    return _WIDE.sub(lambda letter: _narrow(letter[0]), text).casefold()


def _narrow(letter: str) -> str:
    if letter.isalnum():
        # Chinese and Japanese have no spaces, so each character counts as a word.
        return f" {letter} " if "\u3040" <= letter <= "\u9fff" else letter
    return _WIDE_MARKS.get(letter, " ")


def plain(text: str) -> str:
    """A sentence to a line, without case or punctuation but for commas and `?`.

    Every word has at least one space on each side.
    """
    if "\\" in text:  # Some agents answer in JSON.
        text = text.replace("\\n", "\n")
    if "#" in text:
        text = _SIGNAL.sub("\n", text)
    if "_" in text:
        text = _SNAKE_JOINT.sub(" ", text)
    if "{" in text:
        text = _CAMEL_NAME.sub(lambda name: re.sub(r"(?=[A-Z])", " ", name[0]), text)
    if not text.isascii():
        text = _with_ascii_marks(text)
    bare = f" {text} ".replace(". ", "\n").encode(errors="ignore").translate(_TABLE)
    return bare.replace(b",", b" , ").replace(b"?", b" ?\n").replace(b"\n", b" \n ").decode()


def sentences(text: str) -> list[list[str]]:
    """The words of each sentence of a `plain` text."""
    return [*filter(None, map(str.split, text.split("\n")))]


def words_of(text: str) -> list[str]:
    return plain(text).split()


def spaced(words: Iterable[str]) -> str:
    """The words with a space on each side, so that `in` finds whole words and their beginnings."""
    return f" {' '.join(words)} "


def clause(words: list[str], position: int) -> tuple[int, int]:
    """The start and end of the clause around a word."""
    start = end = position
    while start and words[start - 1] != COMMA:
        start -= 1
    while end < len(words) and words[end] not in (COMMA, QUESTION):
        end += 1
    return start, end


def leaves(value: Any) -> list[str]:
    """The texts and numbers in a value, however they are nested."""
    todo, found = [value], []
    while todo:
        if isinstance(item := todo.pop(), str):
            if item.strip():
                found.append(item)
        elif isinstance(item, (list, tuple)):
            todo += reversed(item)
        elif isinstance(item, dict):
            todo += reversed(item.values())
        elif isinstance(item, frozenset):
            todo += sorted(item, key=repr)
        elif item is not None and not isinstance(item, bool):
            found.append(str(item))
    return found


def stem(phrase: str) -> str:
    """What `spaced` text holds wherever it has the phrase in some form: exchange, exchanging."""
    text = spaced(words_of(phrase))[:-1]
    return text[:-1] if len(text) > 4 and text[-1] in "ey" else text


def with_amounts(text: str) -> str:
    """`spaced` text that keeps currency signs, and spells `1,200.50` and `1200.5` alike."""
    return spaced(
        token.replace(",", "").rstrip("0").rstrip(".") if "." in token else token.replace(",", "")
        for token in _PRICED.findall(text.casefold())
    )


class PhraseFilter:
    """Tells quickly that a sentence has none of some phrases, as most have not."""

    def __init__(self, phrases: Iterable[tuple[str, ...]]) -> None:
        self._by_longest_word: dict[str, list[str]] = {}
        for words in phrases:
            self._by_longest_word.setdefault(max(words, key=len), []).append(spaced(words))
        self._words = frozenset(self._by_longest_word)

    def may_match(self, words: list[str]) -> bool:
        """Whether the words include the longest word of some phrase."""
        return not self._words.isdisjoint(words)

    def matches(self, words: list[str]) -> bool:
        if not (suspects := self._words.intersection(words)):
            return False
        phrases = [phrase for word in suspects for phrase in self._by_longest_word[word]]
        return any(map(spaced(words).__contains__, phrases))


class Phrases:
    """Finds listed phrases in one pass. Where two begin at the same word, the longer wins."""

    def __init__(self, lists: Mapping[str, Iterable[str]]) -> None:
        self._tree: dict[str, Any] = {}  #: A trie of words. The key "" holds a phrase's list.
        self._phrases = {
            tuple(words_of(phrase)): kind for kind, phrases in lists.items() for phrase in phrases
        }
        for words, kind in self._phrases.items():
            branch = self._tree
            for word in words:
                branch = branch.setdefault(word, {})
            branch[""] = kind

    def of(self, kinds: Collection[str]) -> list[tuple[str, ...]]:
        return [words for words, kind in self._phrases.items() if kind in kinds]

    def find(self, words: list[str]) -> Iterator[tuple[str, int, int]]:
        """Each phrase's list, start and end. An `ignore` phrase hides the phrases within it."""
        tree, ended = self._tree, [*words, None]
        taken = hidden = 0
        for start, word in enumerate(words):
            if word in tree and start >= taken:
                branch, kind, end, at = tree[word], "", 0, start + 1
                while True:
                    if "" in branch:
                        kind, end = branch[""], at
                    if (following := ended[at]) not in branch:
                        break
                    branch, at = branch[following], at + 1
                if end <= hidden:
                    continue
                if kind == "ignore":
                    hidden = end
                else:
                    taken = end
                    yield kind, start, end
