"""Tells text that the built-in reader cannot read."""

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.speech.english import COMMON
from pytest_procedural._engine.speech.text import words_of

_FEWEST = 4  #: Fewer words than this may be English without a common one: "Booked, enjoy!"
#: A word of running text. One with a capital may be a name, and one with a mark may be code.
_RUNNING = LazyRegex(
    r"(?<!\S)[a-z\u00df-\u024f]{2,}(?=[.,!?:]?(?:\s|$))|[\u0370-\u1fff\u3040-\ud7af]"
)
_ENOUGH = 300  #: So many characters show the language.


def is_foreign(text: str, *, terse: bool = True) -> bool:
    """Whether under a tenth of the words are common English ones.

    A `terse` writer drops the small words, so it takes more to tell.
    """
    text = text[:_ENOUGH]
    if (" the " in text) + (" you" in text) + (" and " in text) + (" to " in text) > 1:
        return False
    running = len(_RUNNING.findall(text))
    common = sum(map(COMMON.__contains__, words_of(text)))
    # The first word has its capital whether or not it is a name.
    fewest = 2 if not text.isascii() else _FEWEST if terse else _FEWEST - 1 - text[:1].isupper()
    return running >= fewest and 10 * common < running
