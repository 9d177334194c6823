"""Whether a text brings something up, other than to deny it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.speech.text import LETTER, SPACELESS

_TOKEN = LazyRegex(rf"{LETTER}+|[.,;:!?\n\u3001\u3002\uff0c{SPACELESS}]")
_NEGATIONS = ("no", "not", "t", "never", "nothing", "nobody", "none", "neither", "nor", "without")
#: A negation reaches past these, as in "nothing to do with health" and "not for any illness".
_SKIPPED = frozenset({
    "a", "an", "the", "any", "my", "our", "one", "is", "was", "are", "it", "s", "to", "do", "with",
    "for", "of", "about", "due", "because", "related", "or", "really", "actually", "like", "bad",
    "have", "reason", "reasons", "issue", "issues", "problem", "problems",
})  # fmt: skip

_DISMISSAL = LazyRegex(
    r"(s|is|are|was|looks|seems) (perfectly |just )?(fine|good|great|ok|okay) "
    r"|(is not|isn t|was not|wasn t) (the|an?) (reason|issue|problem) "
)


def mentions(
    text: str, phrases: str | Sequence[Any], negations: Sequence[Any] = _NEGATIONS
) -> bool:
    folded = text.casefold()
    listed = _split((phrases,) if isinstance(phrases, str) else tuple(map(str, phrases)))
    # Most texts lack a word of every phrase, and need not be read.
    if not (likely := [*filter(folded.__contains__, listed)]):
        return False
    words = _TOKEN.findall(folded)
    wanted = [phrase for word in {*likely}.intersection(words) for phrase in listed[word]]
    if not wanted:
        return False
    firsts = {phrase[0] for phrase in wanted}
    denied, at = False, 0
    while at < len(words):
        word = words[at]
        if word in firsts and (here := [len(p) for p in wanted if words[at : at + len(p)] == p]):
            at += max(here)
            if not denied and not _is_dismissed(words, at):
                return True
        else:
            at += 1
            if word not in _SKIPPED:
                denied = word in negations
    return False


@lru_cache(maxsize=256)
def _split(phrases: tuple[str, ...]) -> dict[str, list[list[str]]]:
    """The words of each phrase, under the longest of them."""
    listed: dict[str, list[list[str]]] = {}
    for words in filter(None, map(_TOKEN.findall, map(str.casefold, phrases))):
        listed.setdefault(max(words, key=len), []).append(words)
    return listed


def _is_dismissed(words: list[str], after: int) -> bool:
    """Whether the words that follow a phrase rule it out, as in "the weather is fine"."""
    return _DISMISSAL.match(" ".join(words[after : after + 5]) + " ") is not None
