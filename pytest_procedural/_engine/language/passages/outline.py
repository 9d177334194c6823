"""A policy as sentences, each under the headings and list items that it belongs to."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.language.passages.stems import BREAK, BULLET, TokenizedText, stems_of

#: Between two words, this starts an item of a list.
NEW_ITEM = LazyRegex(rf"\s{BULLET}")
OPENING = "Opening rules"  #: What stands before a policy's second heading is called this.
ANY_NUMBER = "<n>"  #: In a quote, this stands for a number.
_HEADING = LazyRegex(r"^#+ +(.*\S)", re.MULTILINE)
_START = LazyRegex(rf"([ \t]*)({BULLET}|#+ )?")
_LABEL = LazyRegex(r"([^:]{1,80}):[*_`]*(?:\s|$)")
_IDENTIFIER = LazyRegex(r"[^\W_]+(_[^\W_]+)+")
_MARKUP = " \t*`'\""


class PolicySentence(NamedTuple):
    """A sentence, or a clause that could stand alone."""

    stems: tuple[str, ...]
    span: range  #: Its words among the policy's.
    line: int
    depth: int  #: The column at which its line's text starts, after any bullet.
    leads_in: bool  #: It is a heading or a name, or its line ends with a colon after it.


class _PolicyLine(NamedTuple):
    number: int
    indent: int
    marker: str  #: A bullet, `1` for any number, a heading's `#`s, or nothing.
    label: str  #: The heading, or the words before a colon.
    opens: bool  #: It ends with a colon.

    def is_closed_by(self, line: "_PolicyLine", *, after_blank: bool) -> bool:
        if self.marker.startswith("#"):
            return line.marker.startswith("#") and len(line.marker) <= len(self.marker)
        if line.marker.startswith("#") or line.indent < self.indent:
            return True
        if line.indent > self.indent:
            return False
        if line.marker or not self.opens:
            return line.marker == self.marker or not self.opens
        return after_blank or (not self.marker and line.opens and len(line.label.split()) < 3)


class Outline:
    def __init__(self, text: str) -> None:
        self.tokens = TokenizedText(text)
        self._lines = self.tokens.text.split("\n")
        #: For each line, those that it stands under, and then itself.
        self._paths = [*self._nest()]
        self.sentences = [*self._split()]
        self._spelled = [f" {' '.join(sentence.stems)} " for sentence in self.sentences]
        self.pick = lru_cache(maxsize=1024)(self._pick)

    def _nest(self) -> Iterator[tuple[_PolicyLine, ...]]:
        path: tuple[_PolicyLine, ...] = ()
        for number, text in enumerate(self._lines):
            if text.strip():
                line = _read_line(number, text)
                blank = not self._lines[number - 1].strip()
                closed = (
                    n for n, up in enumerate(path) if up.is_closed_by(line, after_blank=blank)
                )
                path = (*path[: next(closed, len(path))], line)
            yield path

    def _split(self) -> Iterator[PolicySentence]:
        tokens = self.tokens
        starts = [at for at in range(len(tokens.words)) if _starts_sentence(tokens, at)]
        # The two line breaks that open the first gap are no part of the text.
        pieces = zip(["", *tokens.words], tokens.gaps, strict=True)
        line_of = [n - 2 for n in accumulate((word + gap).count("\n") for word, gap in pieces)]
        for start, stop in pairwise([*starts, len(tokens.words)]):
            line = self._paths[line_of[start]][-1]
            text = self._lines[line.number]
            bullet = re.match(rf"[ \t]*(?:{BULLET})?", text)
            leads_in = (
                line.marker.startswith("#")
                or bool(re.match(r"[^\n]*:[*_` ]*\n", tokens.gaps[stop]))
                or bool(_IDENTIFIER.fullmatch(_content(text).strip(_MARKUP)))
            )
            depth = len(bullet[0]) if bullet else 0
            stems = tuple(tokens.stems[start:stop])
            yield PolicySentence(stems, range(start, stop), line.number, depth, leads_in)

    @cached_property
    def headings(self) -> list[tuple[int, str]]:
        """Each heading's sentence number, and its text. The first line is a title."""
        firsts = {s.line: number for number, s in reversed([*enumerate(self.sentences)])}
        return [
            (number, found[1])
            for line, number in sorted(firsts.items())
            if (found := _HEADING.match(self._lines[line])) and number > 0
        ]

    def heading_of(self, number: int) -> str:
        return next((name for at, name in reversed(self.headings) if at <= number), OPENING)

    def labels_of(self, number: int) -> list[str]:
        """The headings and labels that a sentence stands under, outermost first."""
        return self.labels_at(self.sentences[number].line)

    def labels_at(self, line: int) -> list[str]:
        return [above.label for above in self._paths[line] if above.label]

    def tool_of(self, number: int, tools: Mapping[str, str]) -> str | None:
        """The tool under whose name a sentence stands. `tools` has names by their `label_key`."""
        for label in reversed(self.labels_of(number)):
            if (key := label_key(label)) in tools or _IDENTIFIER.fullmatch(label):
                return tools.get(key, label)
        return None

    def item_of(self, number: int) -> int | None:
        """The line at which the sentence's list item starts, if it is in the item's own text."""
        *above, line = self._paths[self.sentences[number].line]
        is_wrapped = above and not above[-1].opens and not line.marker
        item = above[-1] if is_wrapped else line
        return item.number if item.marker and not item.marker.startswith("#") else None

    def quote(self, first: int, last: int) -> str:
        """These sentences as the policy has them."""
        span = range(self.sentences[first].span.start, self.sentences[last].span.stop)
        # The last words may be filler, as in "pay for it."
        tail = NEW_ITEM.split(self.tokens.gaps[span.stop])[0]
        rest = re.match(r"(\s[\w']+)+[.!?]", " ".join(["", *tail.split()]))
        has_rest = rest and self.tokens.gaps[span.stop][0].isspace()
        return (self.tokens.quote(span) + (rest[0] if rest and has_rest else "")).replace("**", "")

    def _pick(self, words: str) -> list[int]:
        """The sentences that a `rests_on` means, with the lists that they introduce."""
        return [n for head in self.holding(words) for n in (head, *self.list_after(head))]

    def holding(self, words: str) -> Iterator[int]:
        *places, phrase = words.split(" > ")
        wanted = _pattern(phrase)
        if wanted is None and not (places and phrase.strip() == "*"):
            return
        for number, sentence in enumerate(self._spelled):
            if wanted is None or wanted.search(sentence):
                above = [self.heading_of(number), *self.labels_of(number)] if places else []
                if all(_stems(place) in [(), *map(_stems, above)] for place in places):
                    yield number

    def numbers_for(self, words: str, sentence: int) -> list[float]:
        """What the sentence has where the words have their first `ANY_NUMBER`."""
        wanted = _pattern(words.rpartition(" > ")[2])
        found = wanted.finditer(self._spelled[sentence]) if wanted and wanted.groups else ()
        return [float(match[1].replace(" ", "")) for match in found]

    def list_after(self, number: int) -> range:
        """The sentences of the list that this one introduces, which are indented further."""
        sentences, stop = self.sentences, number + 1
        head = sentences[number]
        gap, outer = self.tokens.gaps[head.span.stop], self._paths[head.line][:-1]
        while (
            ":" in gap
            and NEW_ITEM.search(gap)
            and stop < len(sentences)
            and sentences[stop].depth > head.depth
            and all(line in self._paths[sentences[stop].line] for line in outer if line.opens)
        ):
            stop += 1
        return range(number + 1, stop)


outline_of = lru_cache(maxsize=64)(Outline)


def headings_in(text: str) -> list[str]:
    return _HEADING.findall(text)


def label_key(name: str) -> str:
    """One spelling for the tool `cancel_order` and the heading "Cancel order"."""
    return re.sub(r"[\W_]", "", name.casefold())


@lru_cache(maxsize=4096)
def _stems(text: str) -> tuple[str, ...]:
    return tuple(stems_of(text))


@lru_cache(maxsize=4096)
def _pattern(phrase: str) -> re.Pattern[str] | None:
    """What finds a phrase among a sentence's stems. Those of 1,000 are `1` and `000`."""
    parts = ["".join(f"{re.escape(s)} " for s in stems_of(p)) for p in phrase.split(ANY_NUMBER)]
    return re.compile(" " + r"(\d+(?: \d{3})*(?:\.\d+)?) ".join(parts)) if any(parts) else None


def without_numbers(stems: Iterable[str]) -> tuple[str, ...]:
    return tuple(stem for stem in stems if not stem[0].isdigit())


def _content(line: str) -> str:
    return _START.sub("", line, count=1).strip()


def _read_line(number: int, text: str) -> _PolicyLine:
    start = _START.match(text)
    assert start
    marker, content = re.sub(r"\d+", "1", start[2] or "").strip(), _content(text)
    found = _LABEL.match(content)
    label = found[1] if found else content if marker.startswith("#") else ""
    if _IDENTIFIER.fullmatch(content.strip(_MARKUP)):
        label = content
    opens = content.rstrip(_MARKUP).endswith(":")
    return _PolicyLine(number, len(start[1].expandtabs(4)), marker, label.strip(_MARKUP), opens)


def _starts_sentence(tokens: TokenizedText, position: int) -> bool:
    """In "a, b, and c", the `and` joins no clauses. Before "if" or "you", it does."""
    before, joint, after = tokens.gaps[position].partition(", and ")
    if joint and not BREAK.search(before):
        following = after + tokens.words[position]
        return following.split()[0] in ("if", "you", "the", "then", "must", "will")
    return tokens.breaks[position]
