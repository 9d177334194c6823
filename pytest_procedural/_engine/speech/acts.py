"""What a reader makes of a message."""

from collections.abc import Callable, Iterable
from typing import Literal, get_args

from msgspec import Struct

from pytest_procedural._base.errors import InputError
from pytest_procedural._engine.speech.text import spaced, words_of

ActKind = Literal[
    "ask", "look", "claim",  # The agent's.
    "agree", "refuse", "only", "amend", "request",  # The user's.
    "question", "statement", "unread",  # Either party's.
]  # fmt: skip
#: Among the functions that a project adds, this name is that of its reader.
READER = "read_speech"


class Act(Struct, frozen=True):
    """One thing that a message does, such as to agree."""

    kind: ActKind
    text: str  #: The sentence, as it was written.
    sure: bool = True
    about: str = ""  #: The words that say what is asked, refused or reported.
    verb: str = ""  #: Of a claim: what was done to that, such as "cancelled".
    own: bool = False  #: Of a claim: the agent says that it did so itself.


#: A project's reader takes a text and "agent" or "user". None leaves the text to the built-in one.
SpeechReader = Callable[[str, str], Iterable[Act] | None]


def read_with(reader: SpeechReader | None, text: str, speaker: str) -> list[Act] | None:
    """The acts that a project's reader finds, with their words as the built-in one gives them."""
    try:
        if reader is None or (found := reader(text, speaker)) is None:
            return None
        acts = [
            Act(a.kind, a.text, a.sure, _words(a.about or _default(a)), _words(a.verb), a.own)
            for a in found
        ]
    except Exception as error:
        raise InputError(READER, f"{type(error).__name__}: {error}") from error
    if odd := [act.kind for act in acts if act.kind not in get_args(ActKind)]:
        raise InputError(READER, f"`{odd[0]}` is none of {', '.join(get_args(ActKind))}.")
    return acts


def _default(act: Act) -> str:
    """A refusal that names nothing is of whatever was asked."""
    return "" if act.kind in ("refuse", "agree") else act.text


def _words(text: str) -> str:
    return spaced(words_of(text)) if text else ""
