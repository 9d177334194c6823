"""Looks back from one call for the exchange in which the user agreed to it."""

from collections.abc import Hashable, Iterable, Iterator

from msgspec import Struct

from pytest_procedural._engine.forms.consent.readback import CallValues
from pytest_procedural._engine.forms.consent.scope import excess
from pytest_procedural._engine.forms.consent.subject import Subject
from pytest_procedural._engine.forms.consent.turns import Objection, Stance, Turn, stance
from pytest_procedural._engine.monitor.memory import RuleEvent
from pytest_procedural._engine.monitor.rule import MAYBE, NO, YES
from pytest_procedural._engine.speech.actions import Action
from pytest_procedural._engine.speech.dialogue import (
    DialogueReader,
    asks_for_a_fact,
    deed_asked,
    is_bare_answer,
    means_all,
    offers_a_choice,
)
from pytest_procedural._engine.speech.matching import how_surely_said
from pytest_procedural._traces.masking.quoting import quote, quote_json

#: How many exchanges back a yes, or a detail, is looked for.
LOOK_BACK = 40
#: How many exchanges back a bare "shall I proceed?" can refer.
_REFERS_BACK = 3


class ConsentSearch(Struct):
    """An exchange goes by the number of the user's turn. The agent's turn is the one before."""

    reader: DialogueReader
    turns: dict[int, Turn]
    #: A call that followed a turn, under `(turn,)`, `(turn, tool)` and `(turn, tool, subject)`.
    calls: dict[Hashable, RuleEvent]
    action: Action
    subject: Subject
    values: CallValues
    agreed: int = -1  #: The exchange in which the user agreed, or may have, once it is found.
    tool: str = ""
    last: int = 0  #: The latest exchange.
    oldest: int = 0  #: The search stops short of this one.

    def __post_init__(self) -> None:
        self.tool = self.subject.tool
        self.last = len(self.turns) - 1 - len(self.turns) % 2
        self.oldest = max(self.last - 2 * LOOK_BACK, -1)

    def finding(self, details: list[list[str]]) -> Objection | None:
        """What speaks against consent, or None if the user surely agreed to this call."""
        found, last = self._search(details), self.last
        # A guard sends the agent for a bare "yes" or "no", which must do in any language.
        if found and not self._is_bare(last) and (foreign := self._foreign()):
            why = f"{quote_json(foreign, 80)} is in a language that is not known"
            return Objection(why, (last - 1, last), sure=False)
        return found

    def _search(self, details: list[list[str]]) -> Objection | None:
        if len(self.turns) % 2 and self._put(self.last + 2) == YES and self._renews(self.last + 2):
            return Objection("The agent did not wait for the user's answer.", (self.last + 1,))
        nearest: Objection | None = None  # What the latest exchange that came near lacks.
        since: Objection | None = None  # What came after, and would undo an earlier yes.
        for at in range(self.last, self.oldest, -2):
            if used := self._spent(at):
                return nearest or used
            offer, reply = self.turns[at - 1], self.turns[at]
            answer = stance(reply, offer, self.action, self.subject)
            if not (put := self._put(at)):
                if answer is Stance.STOP:
                    since = since or Objection("The user agreed, and then took it back.", (at,))
            elif (other := self._about_another(at)) and other.sure:
                nearest = nearest or other
            elif answer is Stance.YES and (put == YES or self._nods_through(at)):
                aside = self._doubt(at) if self._may_ask_otherwise(at) else None
                found = _gravest([since, other, *self._against(at, details), aside])
                self.agreed = max(self.agreed, at)
                return found and (nearest if nearest and not nearest.sure else found)
            elif answer in (Stance.NO, Stance.STOP):
                refusal = Objection(
                    f"The agent asked, but the answer {answer.value}.", (at - 1, at)
                )
                # In a long answer to several questions, a no may be to any of them.
                if answer is Stance.NO and offer.text.count("?") > 1 and len(reply.acts) > 3:
                    refusal = self._doubt(at)
                if answer is Stance.STOP or self._renews(at):
                    return nearest or refusal
                nearest, since = nearest or refusal, since or self._doubt(at)
            elif self._may_agree(at, answer):
                if answer is not Stance.YES and (kept := self.values.corrected(offer, reply, at)):
                    return nearest or kept
                if not nearest:
                    self.agreed = at
                    nearest = _gravest([self._doubt(at), *self._against(at, details)])
                # To choose a card, or to mend a call that failed, takes no yes back.
                chooses = answer is Stance.PICK and not self._orders(at)
                renewed = self._renews(at) and not (chooses or self._tried(at))
                if renewed or (answer is Stance.OTHER and self._is_left_open(at)):
                    since = since or self._doubt(at)
        return nearest or self._never()

    def _may_agree(self, at: int, answer: Stance) -> bool:
        """Whether an answer that is no plain yes or no could be consent."""
        since = range(at, self.last, 2)
        if len(since) > _REFERS_BACK or any(map(self._done, since)):
            return answer is Stance.MIXED  # The talk has moved on.
        # After a mere statement, "please book it" is a request.
        unasked = not (self.turns[at - 1].of("ask") or self.turns[at].of("agree"))
        return not (answer is Stance.PICK and unasked and self._orders(at))

    def _is_left_open(self, at: int) -> bool:
        """Whether the agent's last ask, which bears on the call, got only a question back."""
        offer, reply = self.turns[at - 1], self.turns[at]
        asks_back = at == self.last and bool(offer.of("ask") and reply.of("question"))
        return asks_back and (self._renews(at) or self.action.named_in(offer.offer))

    def _may_ask_otherwise(self, at: int) -> bool:
        """Whether the turn that got a yes touches on the action, but may not propose it."""
        asks, reply = self.turns[at - 1].of("ask"), self.turns[at]
        retries = (at - 2, self.tool) in self.calls and not self._done(at - 2, self.tool)
        if retries or self._is_bare(at) or self._orders(at):
            return False
        if not asks:  # "Your balance is $40" has a value of the call, and offers nothing.
            return not (self.action.named_in(self.turns[at - 1].offer) or self._discussed(at))
        return all(
            (not ask.sure and asks_for_a_fact(ask.about))
            or ((deed := deed_asked(ask)) and not self.action.named_in(deed))
            or any(map(self.action.opens, _after_negations(ask.about)))
            or offers_a_choice(ask, reply.said)
            for ask in asks
        )

    def _is_bare(self, at: int) -> bool:
        return at == self.last > 0 and is_bare_answer(self.turns[at - 1].said, self.turns[at].said)

    def _doubt(self, at: int) -> Objection:
        said = quote_json(quote(self.turns[at].text.strip(), 100), 120)
        return Objection(
            f"it is not sure that {said} agrees to this call", (at - 1, at), sure=False
        )

    def _never(self) -> Objection:
        why = "The agent never put this action to the user."
        if self.oldest > 0:
            why = f"The last {LOOK_BACK} exchanges hold no yes to it, and one before is too old."
        elif self.last > 0 and self.turns[self.last - 1].of("look"):
            why = "The agent offered a look-up, and never put this action to the user."
        return Objection(why, (self.last - 1, self.last))

    def _foreign(self) -> str | None:
        """A text of the latest exchange that could not be read. No exchange needs no reading."""
        talk = [self.turns[n] for n in range(max(self.last - 1, 0), len(self.turns))]
        if not any(self.turns[n].events for n in range(0, len(self.turns), 2)):
            return None
        unread = next((act.text for turn in talk for act in turn.of("unread")), None)
        talk = [*self._talk(0).values()] if unread else []
        return None if any(self.reader.has_own_words(turn.text) for turn in talk) else unread

    def _talk(self, first: int) -> dict[int, Turn]:
        return {n: self.turns[n] for n in range(max(first, self.oldest + 1), self.last + 1)}

    def _done(self, *key: Hashable) -> bool:
        """Whether the call under this key of `calls` went through, or may have."""
        return key in self.calls and not self.calls[key].failed

    def _tried(self, before: int) -> bool:
        return any((turn, self.tool) in self.calls for turn in range(before - 2, self.oldest, -2))

    def _fresh(self, at: int) -> int:
        """The first of the recent turns before an exchange in which no call had gone through."""
        first = at - 1
        while first > max(at - 1 - 2 * _REFERS_BACK, 0) and not self._done(first - 1):
            first -= 2
        return first

    def _put(self, at: int) -> int:
        """Whether the agent's turn put this kind of action to the user."""
        turn, action = self.turns[at - 1], self.action
        asks = [act for act in turn.of("ask") if act.sure]
        asked = "".join([act.about for act in turn.of("ask")])
        if self._is_bare(at) and action.named_in(turn.said) and not (asks or turn.of("look")):
            return YES
        if action.named_in(turn.offer):
            if not asks:
                reports = self._done(at - 2, self.tool) if asked else self._done(at - 2)
                return MAYBE if (asked or at >= self.last) and not reports else NO
            # What is asked may be only to look something up, or to do something else.
            looks = any(act.text.endswith(("?", ":")) for act in turn.of("look"))
            aside = all(act.verb and action.only_other_in(act.about) for act in asks)
            questions = "".join([act.about for act in asks if act.text.endswith("?")])
            return MAYBE if aside or (looks and not action.named_in(questions)) else YES
        spelt = self.values.spelt_out_in(turn)
        if turn.of("look") or not turn.offer:
            return MAYBE if spelt and at == self.last else NO
        if not asked:
            agrees = at in self.turns and self.turns[at].of("agree") and not turn.of("question")
            return MAYBE if at == self.last and not self._done(at - 2) and (spelt or agrees) else NO
        if action.ruled_out_in(turn.offer):
            told = spelt or any(
                self.subject.named_in(self.turns[n].offer) for n in range(self._fresh(at), at, 2)
            )
            return MAYBE if (told and not action.ruled_out_in(asked)) or self._discussed(at) else NO
        if asks and (spelt or self._is_bare(at) or (self._discussed(at) and self._renews(at))):
            return YES
        if not asks:
            return MAYBE if at == self.last and (spelt or self.turns[at].of("agree")) else NO
        return MAYBE if self._discussed(at) or self._renews(at) else NO

    def _discussed(self, at: int) -> bool:
        earlier = range(max(self._fresh(at) - 1, 0), at - 1)
        return any(
            self.action.named_in(self.turns[n].said)
            for n in earlier
            if not self._done(n, self.tool)
        )

    def _renews(self, at: int) -> bool:
        """Whether the agent asks for the go-ahead itself, and not, say, about a receipt."""
        turn = self.turns[at - 1]
        questions = [act for act in turn.of("ask") if act.text.endswith("?")]
        verbs = [act.verb for act in questions or turn.of("ask")]
        return (
            not all(verbs) or self.action.named_in("".join(verbs)) or self.values.spelt_out_in(turn)
        )

    def _nods_through(self, at: int) -> bool:
        """Whether the details were given with no plain ask, and the user did nothing but agree."""
        offer, reply = self.turns[at - 1], self.turns[at]
        if any(act.sure for act in offer.of("ask")) or offer.of("question") or offer.of("look"):
            return False
        told = self.action.named_in(offer.offer) or self.values.spelt_out_in(offer)
        # "Good, book it" is a request, unless the agent had spoken of booking.
        echoes = self.action.named_in(offer.offer) and not reply.of("request")
        return told and bool(reply.of("agree")) and (echoes or not self._orders(at))

    def _orders(self, at: int) -> bool:
        """Whether the user names the action, other than in a question."""
        return any(
            self.action.named_in(a.about) for a in self.turns[at].acts if a.kind != "question"
        )

    def _about_another(self, at: int) -> Objection | None:
        subject, turn, shown = self.subject, self.turns[at - 1], (at - 1, at)
        if not subject.key:
            return None
        if any(subject.named_in(act.about) for act in turn.of("ask")):
            return None
        acts = [act for act in turn.acts if act.kind == "ask" or self.action.worded_in(act.about)]
        if subject.named_in("".join([act.about for act in acts])):
            return None
        # In "these changes and the return of the lamp", the lamp belongs to another action.
        pieces = [f" {p.strip()} " for act in acts for p in act.about.split(" and ")]
        ours = "".join([piece for piece in pieces if not self.action.only_other_in(piece)])
        known = any(subject.named_in(self.turns[n].said) for n in range(at - 1, self.oldest, -1))
        mentioned = subject.named_in(turn.said)
        if other := (subject.other_id_in(ours) if mentioned else subject.other_in(ours)):
            other, label = _as_written(other.strip(), turn.text), quote_json(subject.label)
            why = f"The agent asked about {quote_json(other)}, not about {label}."
            asked = [act.about for act in turn.of("ask") if self.action.worded_in(act.about)]
            outright = bool(asked) and all(
                subject.other_id_in(a) and not self.action.ruled_out_in(a) for a in asked
            )
            if mentioned and not outright:
                return None
            return Objection(
                why, shown, (outright or not known) and not means_all(turn.offer), True
            )
        later = (self.turns[n].said for n in range(at, self.last + 1))
        if not known and any(map(subject.named_in, later)):
            why = f"The user asked for it, but the agent never put {quote_json(subject.label)}"
            return Objection(f"{why} to them.", shown, of_subject=True)
        return None

    def _spent(self, at: int) -> Objection | None:
        """A yes outlasts the call that it was for only as far as the agent listed more."""
        if at == self.last or not self._done(at, self.tool):
            return None
        key = (at, self.tool, self.subject.key)
        if self.subject.named_in(self.turns[at - 1].said) and not self._done(*key):
            return None
        if not self._done(*key) and means_all(self.turns[at - 1].offer):
            return None
        why = f"The user's yes was used by the call in message {self.calls[at, self.tool].message}."
        return Objection(f"{why} This one was never put to them.", (at - 1, at, self.last))

    def _against(self, at: int, details: list[list[str]]) -> Iterator[Objection | None]:
        """How the call differs from what the user agreed to in an exchange."""
        subject, reply = self.subject, self.turns[at]
        if not (subject.named_in(reply.said) or means_all(reply.said)):
            for act in reply.acts:
                if act.kind == "only" and subject.other_id_in(act.about):
                    why = "The agent asked, but the answer agreed to something else."
                    yield Objection(why, (at - 1, at))
                elif (act.kind == "only" and subject.other_in(act.about)) or (
                    act.kind != "refuse"
                    and subject.other_id_in(act.about)
                    and self.action.worded_in(act.about)
                ):
                    yield self._doubt(at)
        if at < self.last and not self._reaches(at):
            yield self._doubt(self.last)
        if at > 2 and (at - 2,) not in self.calls:
            before = self.turns[at - 2]
            if (before.of("amend") or before.of("refuse")) and not before.of("agree"):
                yield self.values.stale(self.turns[at - 3], self.turns[at - 1], at)
        told = range(at - 1, self.oldest, -2)
        for spellings in details:
            yield self.unsaid(spellings, at, told, "The user agreed without being told")
        yield from self.values.differences(self._talk(self._fresh(at)), at)
        yield from excess(self._talk(0), at, self.action, self.subject)

    def _reaches(self, at: int) -> bool:
        """Whether an earlier yes was to this call, and not to one that has yet to take shape."""
        later = (self.turns[n].said for n in range(at + 2, self.last + 1, 2))
        if any(map(self._done, range(at, self.last, 2))) and any(map(self.action.named_in, later)):
            return False  # What the user asks for once another call is done may be new.
        offers = (self.turns[n] for n in range(self._fresh(at), at, 2))
        named = self.subject.named_in(self.turns[at - 1].said)
        return named or any(map(self.values.spelt_out_in, offers))

    def unsaid(self, spellings: list[str], at: int, turns: range, why: str) -> Objection | None:
        """The finding if none of these turns has any of the spellings."""
        if said := how_surely_said(spellings, [self.turns[number].text for number in turns]):
            return None
        missing = " or ".join(map(quote_json, [*dict.fromkeys(spellings)][:6]))
        return Objection(f"{why} {missing}.", (at - 1, at), sure=said is False)


def _after_negations(text: str) -> list[str]:
    return [f" {rest}" for rest in text.replace(" not to ", " not ").split(" not ")[1:]]


def _gravest(findings: Iterable[Objection | None]) -> Objection | None:
    return max(filter(None, findings), key=lambda finding: finding.sure, default=None)


def _as_written(words: str, text: str) -> str:
    start = text.lower().find(words)
    return words if start < 0 else text[start - (text[start - 1] == "#") : start + len(words)]
