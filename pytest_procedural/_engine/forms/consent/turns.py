"""A turn of talk, and what it says of one call."""

from enum import Enum
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from pytest_procedural._engine.forms.consent.subject import Subject
from pytest_procedural._engine.monitor.memory import RuleEvent
from pytest_procedural._engine.speech.actions import Action
from pytest_procedural._engine.speech.acts import Act, read_with
from pytest_procedural._engine.speech.dialogue import DialogueReader, adds_nothing, is_an_aside
from pytest_procedural._engine.speech.text import spaced, words_of

_SHORT = 20  #: In words. A longer answer goes on to other matters.


class Objection(NamedTuple):
    """Why a call counts as unconfirmed or, if that is not `sure`, why it may."""

    why: str
    turns: tuple[int, ...] = ()  #: The turns to quote as evidence.
    sure: bool = True
    of_subject: bool = False  #: The yes was about something else.


class Turn:
    """What one party said before the other spoke. It is read once, when first needed."""

    def __init__(self, events: tuple[RuleEvent, ...], reader: DialogueReader) -> None:
        self.events, self._reader = events, reader

    @property
    def text(self) -> str:
        return "\n".join([event.text for event in self.events])

    @cached_property
    def said(self) -> str:
        """The whole turn, `spaced`."""
        return spaced(words_of(self.text.replace("\\n", " ")))

    @cached_property
    def acts(self) -> list[Act]:
        acts = []
        for event in self.events:
            own = read_with(event.memory.speech_reader, event.text, event.by)
            acts += self._reader.read(event.text, event.by) if own is None else own
        return acts

    def of(self, kind: str) -> list[Act]:
        return self._by_kind.get(kind, [])

    @cached_property
    def _by_kind(self) -> dict[str, list[Act]]:
        found: dict[str, list[Act]] = {}
        for act in self.acts:
            found.setdefault(act.kind, []).append(act)
        return found

    @cached_property
    def offer(self) -> str:
        """What the agent stated or asked, less its open questions and its offers to look."""
        return ".".join([act.about for act in self.acts if act.kind in ("ask", "statement")])


class Stance(Enum):
    """What an answer says about one call."""

    YES = "was a yes"
    NO = "was a no"  # It answers whatever was asked.
    STOP = "told the agent to stop or wait"
    MIXED = "may or may not be a yes"  # It agrees, with a condition, a correction or a no.
    PICK = "was a choice or a request"
    OTHER = "is no plain yes or no"


def stance(reply: Turn, offer: Turn, action: Action, subject: Subject) -> Stance:
    """Goes through an answer in order, since "wait, yes" and "yes, wait" differ."""
    found, nodded, amended = None, False, False
    for act in reply.acts:
        if act.kind == "agree" and act.sure:
            found = Stance.YES if found in (None, Stance.YES) else Stance.MIXED
        elif act.kind == "agree":
            nodded = True
        elif act.kind == "amend":
            amended |= not _of_another(act.about, subject)
        elif act.kind == "refuse" and (refusal := _refusal(act, action, subject)):
            if found is None or (refusal is Stance.STOP and found is not Stance.MIXED):
                found = refusal
            elif found is Stance.YES:
                found = Stance.MIXED
    rest = [act for act in reply.acts if act.kind in ("request", "question", "statement")]
    orders = [act for act in rest if act.kind != "question" and action.worded_in(act.about)]
    if found is Stance.YES:
        return Stance.MIXED if amended or _adds_a_rider(reply, offer, subject) else found
    if found is Stance.NO and any(adds_nothing(act.about, offer.said) for act in orders):
        return Stance.MIXED  # "No, that is all. Please cancel it."
    if found or amended:
        return found or Stance.MIXED
    # An "okay", or the offer in the user's own mouth, agrees if nothing new comes with it.
    if (nodded or orders) and all(
        a.kind != "question" and adds_nothing(a.about, offer.said) for a in rest
    ):
        return Stance.YES
    return Stance.PICK if orders or reply.of("request") else Stance.OTHER


def _adds_a_rider(reply: Turn, offer: Turn, subject: Subject) -> bool:
    """Whether a short yes goes on to state something new, which may be a condition or a change."""
    if len(reply.said.split()) > _SHORT or offer.of("unread"):
        return False
    # A clause's own act follows whatever was found in it, such as a yes or a reason.
    return any(
        act.kind == "statement"
        and before.kind not in ("agree", "refuse", "only")
        and not (is_an_aside(act) or adds_nothing(act.about, offer.said))
        and not any(subject.parts_in(act.about))  # That is for `scope.py`.
        for before, act in pairwise(reply.acts)
    )


def _of_another(text: str, subject: Subject) -> bool:
    """Whether a text is about another subject, or about parts that the call leaves alone."""
    parts = [part for _, parts in subject.parts_in(text) for part in parts]
    if parts:
        return not any(part.touched for part in parts)
    return subject.only_other_in(text)


def _refusal(act: Act, action: Action, subject: Subject) -> Stance | None:
    """What a refusal does to the call as a whole. One that names a part is for `scope.py`."""
    if not act.about:
        if any(subject.parts_in(spaced(words_of(act.text)))):
            return Stance.MIXED  # "As for the lamp, hold off."
        return Stance.MIXED if not act.sure else Stance.STOP if act.verb else Stance.NO
    if (
        any(subject.parts_in(act.about))
        or _of_another(act.about, subject)
        or action.only_other_in(act.about)
    ):
        return None
    words = act.about.split()
    if not (action.worded_in(spaced(words[:2])) or subject.named_in(spaced(words[:2]))):
        return None
    # "Don't cancel it" stops the call. "No second address line" only waives a detail.
    if (
        act.verb
        and act.sure
        and adds_nothing(spaced(words[1:]), subject.key + spaced(words_of(subject.tool)))
    ):
        return Stance.STOP
    return Stance.MIXED if act.verb else None
