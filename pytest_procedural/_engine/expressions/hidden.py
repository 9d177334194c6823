"""What a stand-in cannot tell of its credential: anything but whether it equals another."""

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.expressions.values import Unknown
from pytest_procedural._traces.masking.detection import STAND_IN, STAND_IN_START, is_stand_in

#: What sets a search for a number or a token apart from a search for words.
_SEEKS_SHAPE = LazyRegex(r"\\[dwS]|[\d_]|-(?![a-z]{3})|\[.-.|[A-Z]{4}")


def hidden_value() -> Unknown:
    return Unknown.because(
        "it needs a credential's real value, and the log holds a stand-in",
        "Check this live, or on a trace that holds the real value.",
    )


def check_shown(*values: object) -> None:
    if any(map(is_stand_in, values)):
        raise hidden_value()


def check_not_within(sought: str, text: str) -> None:
    """Raises if what was not found in a text may have been in a credential that it held."""
    if STAND_IN_START in text and STAND_IN.search(text) and not is_stand_in(sought):
        check_shown(text)
        if _SEEKS_SHAPE.search(sought):
            raise hidden_value()


def without_stand_ins(text: str) -> str:
    return STAND_IN.sub("\0", text) if STAND_IN_START in text else text
