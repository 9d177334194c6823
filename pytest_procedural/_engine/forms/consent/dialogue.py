"""Reads one turn of talk: what the agent put to the user, or how the user answered."""

import re
from collections.abc import Iterator
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from pytest_procedural._engine.forms.consent.english import (
    APPROVING,
    AUXILIARIES,
    DETERMINERS,
    GLUE,
    LIGHT_VERBS,
    NEEDLESS,
    PERSONS,
    PRONOUNS,
    THE_OTHERS,
    WH_WORDS,
)
from pytest_procedural._engine.forms.consent.form import Action, Confirmed
from pytest_procedural._engine.forms.consent.parts import Mention
from pytest_procedural._engine.forms.consent.subject import Subject
from pytest_procedural._engine.forms.consent.tokens import (
    COMMA,
    QUESTION,
    clause,
    plain,
    sentences,
    spaced,
    with_amounts,
)
from pytest_procedural._engine.monitor.memory import RuleEvent

#: How many words after a "not" it still governs, as in "I do not think I want to go ahead".
_REACH = 6
#: Longer sentences are read in pieces, since each phrase looks at the words around it.
_LONGEST = 100
_Found = list[tuple[str, int, int]]  #: The list, start and end of each phrase in a sentence.
#: "Change it" is about whatever was offered, and names no other action.
_CHANGE_IT = re.compile(f" (?:{'|'.join(LIGHT_VERBS)}) (?:it|that|them) ")
_DIGIT = re.compile(r"\d")


class Offer(NamedTuple):
    """The agent's turn, less its open invitations ("anything else?"). Texts are `spaced`."""

    text: str
    sentences: list[str]
    asks: list[str]  #: The sentences that ask for a decision.
    #: What each ask is directly about: "to add insurance to", not the booking that comes later.
    objects: list[str]
    invites: bool  #: The turn has an open question, which a bare yes may be answering.
    checks: bool  #: It has no listed ask, but ends on a question shaped like one: "Good to go?"


class Turn:
    """What one party said before the other spoke. Each reading is made once, when first needed."""

    def __init__(self, events: tuple[RuleEvent, ...]) -> None:
        self.events = events
        self._offer: Offer | None = None

    @property
    def text(self) -> str:
        return "\n".join([event.text for event in self.events])

    @cached_property
    def _plain(self) -> str:
        return plain(self.text)

    @cached_property
    def said(self) -> str:
        """The whole turn, `spaced`."""
        return spaced(self._plain.replace("\n", ".").split())

    @cached_property
    def amounts(self) -> str:
        return with_amounts(self.text)

    @cached_property
    def reply(self) -> list[list[str]]:
        return [
            words[start : start + _LONGEST]
            for words in sentences(self._plain)
            for start in range(0, len(words), _LONGEST)
        ]

    def offer(self, form: Confirmed) -> Offer:
        self._offer = self._offer or _read_offer(self._plain, form)
        return self._offer


def _read_offer(text: str, form: Confirmed) -> Offer:
    kept, asks, objects, invites = [], [], [], False
    for words in sentences(text):
        rest, about = _read_sentence(words, form)
        kept.append(sentence := spaced(rest))
        if about is not None:
            asks.append(sentence)
            objects.append(spaced(about))
        elif words[-1] == QUESTION:
            objects.append(spaced(rest[:2]))
            invites |= len(rest) < len(words)
    closing = () if asks or invites or "ask" not in form.english else map(str.split, kept[-2:])
    return Offer(".".join(kept), kept, asks, objects, invites, any(map(seeks_approval, closing)))


def _read_sentence(words: list[str], form: Confirmed) -> tuple[list[str], list[str] | None]:
    """The words outside an open invitation, and those just after the ask, if there is one."""
    found = form.agent_phrases.find(words)
    if not form.invitations.matches(words):
        return words, next((words[end : end + 4] for _, _, end in found), None)
    asked = about = None
    cut = resume = len(words)
    for kind, start, end in found:
        if kind == "open":
            if start < cut:
                first, last = clause(words, start)
                resume = last if last - first > end - start else resume
                # An ask well before the invitation stands: "shall I book it for you, or ...?"
                cut = start if asked is not None and asked < start - _REACH else first
                if asked is not None and asked >= cut:
                    asked = about = None
        elif start > resume:
            # An ask in a later clause stands too: "anything else, or shall I book it?"
            return words[:cut] + words[resume:], about or words[end : end + 4]
        elif asked is None and start < cut:
            asked, about = start, words[end : end + 4]
    return words[:cut], about


def seeks_approval(words: list[str]) -> bool:
    """Whether a sentence asks for a yes or a no, and not for a fact.

    "Ready to book?" and "Are we set?" do. "Why?" and "Is the box damaged?" do not.
    """
    if words[-1:] != [QUESTION]:
        return False
    first, last = clause(words, len(words) - 1)
    asked = words[first:last]
    if not asked or asked[0] in (*WH_WORDS, "or"):
        return False
    if asked[0] not in AUXILIARIES:
        return asked[0] != "any"  # To "any objections?", a yes is no consent.
    return DETERMINERS.isdisjoint(asked)


def _agreeing_clauses(words: list[str], *, opening: bool) -> Iterator[tuple[str, int, int]]:
    """The clauses that do nothing but agree, each as the list it counts for, its start and end."""
    first = 0
    while first < len(words):
        last = clause(words, first)[1]
        said = words[first:last]
        if said and words[last : last + 1] != [QUESTION]:
            if len(said) == 2 and said[0] in PRONOUNS and said[1] in AUXILIARIES:
                if opening and not first:
                    # "I do" is a bare yes, and so counts as one word. "It is" may state a fact.
                    yield ("yes" if said[0] in PERSONS else "choice"), 0, 1
            elif (telling := set(said) - GLUE) and telling <= APPROVING:
                yield "choice", first, last
        first = last + 1


def has_id(text: str) -> bool:
    return _DIGIT.search(text) is not None


class Stance(Enum):
    """What an answer says about one action. The value completes "the answer ..."."""

    GO_AHEAD = "told the agent to act"
    YES = "was a yes"  # It answers whatever was asked.
    CHOICE = "was a choice or a request"
    NO = "was a no"  # It answers whatever was asked.
    STOP = "told the agent to stop or wait"
    AMENDED = "changed the request or set a condition"
    ELSEWHERE = "agreed to something else"
    ASIDE = "asked for something else"
    QUESTION = "was a question"
    SILENT = "did not agree to it"


AGREEMENTS = (Stance.GO_AHEAD, Stance.YES)


def stance(reply: list[list[str]], form: Confirmed, action: Action, subject: Subject) -> Stance:
    reading = _ReplyReader(action, subject)
    for words in reply:
        if reading.firm is not Stance.GO_AHEAD or form.objections.matches(words):
            reading.take(words, _phrases(words, form, opening=not reading.begun))
        reading.topic = [*subject.parts.mentions(words)][-1:]
    if reading.narrowed:
        reading.named = any(subject.named_in(spaced(words)) for words in reply)
    return reading.stance()


def _phrases(words: list[str], form: Confirmed, *, opening: bool) -> _Found:
    """The listed phrases of a sentence, and the clauses that agree without any."""
    found = [*form.user_phrases.find(words)]
    for kind, first, last in _agreeing_clauses(words, opening=opening):
        if kind in form.english and not any(first <= start < last for _, start, _ in found):
            found.append((kind, first, last))
    return sorted(found, key=lambda phrase: phrase[1])


def _other_order(words: list[str], action: Action, subject: Subject) -> int | None:
    """Where a sentence ends by ordering the action on another id, as in "cancel order 7"."""
    tail = spaced(words[-4:])
    for word in action.words if has_id(tail) else ():
        if (start := tail.find(word)) >= 0:
            found = subject.only_other_in(tail[start:])
            return len(words) + 1 - tail.count(" ", start) if found else None
    return None


class _ReplyReader:
    """Goes through an answer in order, since "wait, yes" and "yes, wait" differ."""

    def __init__(self, action: Action, subject: Subject) -> None:
        self.action, self.subject = action, subject
        self.firm: Stance | None = None  #: The last yes or stop.
        self.requests: list[str] = []  #: The sentences that choose or order something.
        self.topic: list[Mention] = []  #: The part that the sentence before ended on.
        self.refusal = ""  #: The sentences that open with a no.
        self.refused = self.hedged = self.asked = self.begun = False
        self.narrowed = self.named = False  #: "Only B" was said; the subject was named.

    def stance(self) -> Stance:
        if self.narrowed and not self.named:
            return Stance.ELSEWHERE
        if self.firm:
            return self.firm
        if self.hedged:
            return Stance.AMENDED
        # Beside a question or a no, a bare "okay" or "please" is mere politeness.
        least = 4 if self.asked or self.refused else 0
        if request := "".join(r for r in self.requests if r.count(" ") > least):
            if self.refused and not self.action.named_in(request):
                return Stance.NO
            if not self.action.named_in(request):
                request = _CHANGE_IT.sub(" ", request)
            return Stance.ASIDE if self._elsewhere(self.refusal + request) else Stance.CHOICE
        return Stance.NO if self.refused else Stance.QUESTION if self.asked else Stance.SILENT

    def _elsewhere(self, text: str) -> bool:
        return (
            self.action.only_other_in(text)
            or self.subject.only_other_in(text)
            or self.subject.parts.only_untouched_in(text)
        )

    def _of_an_untouched_part(self, words: list[str], start: int) -> bool:
        """Whether a stop or a no is about a part that the call leaves alone."""
        mentions = [*self.subject.parts.mentions(words)]
        first, last = clause(words, start)
        if self.subject.parts.some_untouched and not THE_OTHERS.isdisjoint(words[first:last]):
            return True
        after = [mention for mention in mentions if start < mention.start < last]
        before = [mention for mention in mentions if mention.start < start]
        # "Hold off on it" reaches back to the sentence before. A bare "wait" does not.
        nearest = after[:1] or before[-1:] or (self.topic if last - start > 2 else [])
        return bool(nearest) and nearest[0].untouched

    def _of_a_detail(self, words: list[str]) -> bool:
        """Whether a clause only waives a detail: "no Address2 needed", "no second address line"."""
        for position in range(len(words)):
            if self.action.opens(words[position:]):
                numbered = any(map(has_id, words[position : position + 2]))
                a_verb = words[position - 1 : position] == ["to"]
                modified = "no" in words[: max(position - 1, 0)]
                waived = not a_verb and (modified or not NEEDLESS.isdisjoint(words))
                if (numbered or waived) and not self.subject.identified_in(spaced(words)):
                    return True
        return False

    def take(self, words: list[str], found: _Found) -> None:
        question = words[-1] == QUESTION
        self.asked |= question
        before = self.firm
        negated_to = hedge_end = -1
        agreed = chose = False
        for kind, start, end in found:
            if kind in ("yes", "choice") and start < negated_to and start != hedge_end:
                self.refused, chose = True, False
                continue
            if kind == "choice":
                chose = True
                continue
            first, last = clause(words, start)
            if kind == "yes":
                # "Yes, and when will it come?" agrees. "If I go ahead, when?" does not.
                if question and start > first and (last == len(words) - 1 or hedge_end > first):
                    continue
                bare = not self.begun and end == 1
                self.firm, agreed = Stance.YES if bare else Stance.GO_AHEAD, True
                self.narrowed |= bare and self._redirects(words, found)
            elif kind == "no":
                negated_to = min(last, end + _REACH)
                self._negation(words, found, start, end)
            elif kind == "stop":
                if self._stops(words, start, end):
                    self.firm, negated_to = Stance.STOP, last
            elif kind == "only":
                part = spaced(words[end:last][:_REACH] or words[first:start])
                # Once agreed, "just the lamp" is a remark on one order. It takes an id to narrow.
                limits = not question and (before not in AGREEMENTS or has_id(part))
                if limits and not self.action.only_other_in(spaced(words)):
                    self.narrowed |= self.subject.only_other_in(part)
            elif not agreed:  # This phrase, as in the next branch, is a hedge.
                hedge_end = end
                # A one-word hedge counts if it opens the answer ("maybe") or ends a clause.
                marked = (start == first and start < 3) or end == last
                aside = self.requests or (question and start)
                self.hedged |= end - start > 1 or (marked and not aside)
            elif before not in AGREEMENTS and self._qualifies(words, found, start, end):
                self.firm = Stance.AMENDED
        self.begun = True
        if not (self.firm or question) and (chose or self._commands(words)):
            self.requests.append(spaced(words))

    def _redirects(self, words: list[str], found: _Found) -> bool:
        """Whether a yes is for B alone: "yes, go ahead and cancel B", not "yes, and cancel B"."""
        if (order := _other_order(words, self.action, self.subject)) is None:
            return False
        reached = 0
        for _, start, end in found:
            if start < order and set(words[reached:start]) <= {COMMA}:
                reached = end
        return words[reached:order] in ([], [COMMA]) or (reached > 1 and order - reached == 1)

    def _stops(self, words: list[str], start: int, end: int) -> bool:
        """Whether a stop phrase stops the agent: "wait" does, "I can wait for it" does not."""
        first, last = clause(words, start)
        if self._of_an_untouched_part(words, start) or self._of_a_detail(words[end:last]):
            return False
        if not (end - start > 1 or start == first or (last == end and start - first < 2)):
            return False
        if self.firm not in AGREEMENTS:
            return not self._elsewhere(spaced(words[end : min(last, end + 4)]))
        # After a yes, a stop with its own object is about that: "hold off on the transfer".
        rest = spaced(words[end:last])
        ours = last - end < 3 or self.action.worded_in(rest) or self.subject.named_in(rest)
        return ours and not self._elsewhere(spaced(words[start:]))

    def _commands(self, words: list[str]) -> bool:
        """Whether the sentence orders the action, as "Cancel it" and "Just cancel it" do."""
        return self.action.opens(words) or self.action.opens(words[1:])

    def _negation(self, words: list[str], found: _Found, start: int, end: int) -> None:
        first, last = clause(words, start)
        if start < 3 and last - end < 2:
            self.refused = True
            self.refusal += spaced(words)
            # "Actually, no" takes a yes back. A lone "no" answers another question of a list.
            listed = sum(to - at for _, at, to in found) + words.count(COMMA)
            if self.firm and len(found) > 1 and listed == len(words):
                self.firm = Stance.STOP
        rest = words[end:last]
        governed = spaced(rest[:_REACH])
        acts = any(map(governed.__contains__, self.action.words))
        if not (acts or self.subject.identified_in(governed)) or self._elsewhere(spaced(rest)):
            return
        if self._of_an_untouched_part(words, start) or self._of_a_detail(words[first:last]):
            return
        if self.firm is None:
            self.refused |= acts
        # After a yes, only a plain "don't cancel it" or "not order 7" takes it back.
        if start - first < 3 and not self.subject.only_other_in(spaced(words)):
            acts = any(map(spaced(rest[:3]).__contains__, self.action.words))
            short = any(map(spaced(rest[-2:]).__contains__, self.action.words))
            named = spaced(rest if acts else rest[:3])
            if (acts and short) or self.subject.identified_in(named):
                self.firm = Stance.STOP

    def _qualifies(self, words: list[str], found: _Found, start: int, end: int) -> bool:
        """Whether a hedge after a yes bears on it: "yes, but ...", "do it as long as ..."."""
        remark = words[-1] == QUESTION or (words[start - 1] != COMMA and start > 3)
        if remark and end - start == 1:
            return False
        rest = spaced(words[end:])
        # "Yes, but not the other one" leaves this one standing.
        if any(kind in ("no", "stop") and at >= end for kind, at, _ in found):
            return not (self._elsewhere(rest) or self._of_a_detail(words[end:]))
        # "But keep the lamp" amends nothing if the call leaves the lamp alone.
        untouched = self.subject.parts.only_untouched_in(rest)
        return not (untouched or self.subject.only_other_in(rest) or self._of_a_detail(words[end:]))
