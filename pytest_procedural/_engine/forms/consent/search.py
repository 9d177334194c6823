"""Looks back from one call for the exchange in which the user agreed to it."""

import re
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from typing import NamedTuple

from pytest_procedural._engine.forms.consent.dialogue import (
    AGREEMENTS,
    Offer,
    Stance,
    Turn,
    has_id,
    seeks_approval,
    stance,
)
from pytest_procedural._engine.forms.consent.english import BESIDE, POINTERS, RECALLS
from pytest_procedural._engine.forms.consent.form import Action, Confirmed
from pytest_procedural._engine.forms.consent.lookups import only_to_look
from pytest_procedural._engine.forms.consent.scope import ScopeCheck
from pytest_procedural._engine.forms.consent.subject import Subject
from pytest_procedural._engine.forms.consent.tokens import COMMA, spaced, with_amounts, words_of
from pytest_procedural._engine.monitor.memory import RuleEvent
from pytest_procedural._traces.masking.quoting import quote_json

#: How many exchanges back a yes, or a detail, is looked for.
LOOK_BACK = 40
#: How many exchanges back a bare "shall I proceed?" can refer.
_REFERS_BACK = 3
_BESIDE = re.compile(f" (?:{'|'.join(BESIDE)}) ")
_HESITATIONS = (Stance.QUESTION, Stance.AMENDED)


class NoConsent(NamedTuple):
    """Why a call counts as unconfirmed."""

    why: str
    turns: tuple[int, ...] = ()  #: The turns to quote as evidence.
    of_subject: bool = False  #: The yes was about something else.


class CallValues(NamedTuple):
    """A call's values, by which an agent can propose it without naming its action."""

    arguments: list[str]  #: The arguments' names, and the texts in them.
    adds: list[str]  #: The names of what the call brings in.


class ConsentSearch:
    """An exchange goes by the number of the user's turn. The agent's turn is the one before."""

    def __init__(
        self,
        form: Confirmed,
        turns: dict[int, Turn],
        calls: dict[Hashable, RuleEvent],
        tool: str,
        action: Action,
        subject: Subject,
        call_values: Callable[[], CallValues],
    ) -> None:
        self._find_call_values = call_values
        self.form, self.turns = form, turns
        #: A call that followed a turn, under `(turn,)`, `(turn, tool)` and `(turn, tool, subject)`.
        self.calls = calls
        self.tool, self.action, self.subject = tool, action, subject
        self.last = len(turns) - 1 - len(turns) % 2  #: The latest exchange.
        self.agreed = -1  #: The exchange in which the user agreed, once `fault` has found it.
        self.oldest = max(self.last - 2 * LOOK_BACK, -1)  #: The search stops short of this one.

    def fault(self, details: list[list[str]]) -> NoConsent | None:
        """What is missing, at the latest exchange that came near; None if the user agreed."""
        unanswered = self._offer(self.last + 2) if len(self.turns) % 2 else None
        hasty = NoConsent("The agent did not wait for the user's answer.", (self.last + 1,))
        if (
            unanswered
            and self._seeks_yes(unanswered)
            and not self.action.only_other_in(unanswered.text)
            and not self.subject.only_other_in(unanswered.text)
        ):
            return hasty
        nearest: NoConsent | None = None
        objection: int | None = None  # A later turn that would take an earlier yes back.
        # A choice, unlike a yes, does not survive an ask that went unanswered.
        unanswered_ask = False
        renewed = False  # That ask was for the go-ahead itself.
        for at in range(self.last, self.oldest, -2):
            offer = self._offer(at)
            answer = stance(self.turns[at].reply, self.form, self.action, self.subject)
            if only_to_look(offer, self.turns[at].reply, answer, self.form, self.action):
                if answer in (*AGREEMENTS, Stance.CHOICE) and not nearest and at == self.last:
                    why = "The user agreed to a look-up, and this action was not put to them."
                    nearest = NoConsent(why, (at - 1, at))
            elif self._proposes(at, offer, answer):
                fault = self._about_another(at, offer) or self._unanswered(at, offer, answer)
                if fault is None:
                    # To "shall I add the bag?", an "okay" is as good as a yes.
                    if answer is Stance.CHOICE and not renewed and self._asks_outright(offer):
                        answer = Stance.YES
                    if objection or (answer is Stance.CHOICE and unanswered_ask):
                        return nearest or NoConsent(
                            "The user agreed, and then took it back.",
                            (at - 1, at, objection or self.last),
                        )
                    fault = self._spent(at, offer) or self._outdated(at, offer, answer)
                    fault = fault or self._unsaid(at, details) or self._excess(at)
                    self.agreed = at
                    return fault and (nearest or fault)
                if not fault.of_subject and not self._tried(at):
                    unanswered_ask, renewed = True, renewed or self._seeks_yes(offer)
                # Where the user has only just asked for it, older talk explains nothing.
                if at == self.last or not self.action.named_in(self._said(self.last)):
                    nearest = nearest or fault
                if not fault.of_subject and self._reopened(at, offer, answer):
                    return nearest or self._never()
            if answer is Stance.STOP or (answer is Stance.AMENDED and self._amends(at)):
                objection = objection or at
        if nearest:
            return nearest
        return hasty if unanswered and self.action.named_in(unanswered.text) else self._never()

    def _never(self) -> NoConsent:
        why = "The agent never put this action to the user."
        if self.oldest > 0:
            why = f"The last {LOOK_BACK} exchanges hold no yes to it, and one before is too old."
        return NoConsent(why, (self.last - 1, self.last))

    def _stale(self, at: int) -> NoConsent:
        why = "The user's yes is too old: the talk has moved on, and the agent did not ask again."
        return NoConsent(why, (at - 1, at, self.last))

    def _offer(self, at: int) -> Offer:
        return self.turns[at - 1].offer(self.form)

    def _said(self, at: int) -> str:
        return self.turns[at].said

    def _done(self, *key: Hashable) -> bool:
        """Whether the call under this key of `calls` went through, or may have."""
        return key in self.calls and not self.calls[key].failed

    def _failed(self, turn: int) -> bool:
        return (turn, self.tool) in self.calls and not self._done(turn, self.tool)

    def _tried(self, before: int) -> bool:
        return any((turn, self.tool) in self.calls for turn in range(before - 2, self.oldest, -2))

    def _reopened(self, at: int, offer: Offer, answer: Stance) -> bool:
        """Whether the agent asked for the go-ahead itself and did not get it."""
        if answer is not Stance.NO and (answer not in _HESITATIONS or self._tried(at)):
            return False
        if (answer is not Stance.NO or self._tried(at)) and self._suggests(at):
            return False
        return self._seeks_yes(offer, refused=answer is Stance.NO)

    def _seeks_yes(self, offer: Offer, *, refused: bool = False) -> bool:
        """Whether an ask is about the action, or has the words of a yes, such as "proceed"."""
        if self.action.named_in("".join(offer.objects)) or " ? " in offer.objects:  # "Proceed?"
            return True
        # A no answers the question itself: "Would you like insurance? Reply yes or no."
        questions = [ask for ask in offer.asks if ask.endswith("? ")]
        for ask in (refused and questions) or offer.asks:
            for kind, start, end in self.form.user_phrases.find(words := ask.split()):
                # "Confirm" is a word of both parties.
                mutual = kind == "choice" and any(self.form.agent_phrases.find(words[start:end]))
                if kind == "yes" or (mutual and ask in questions):
                    return True
        return False

    def _asks_outright(self, offer: Offer) -> bool:
        """Whether the turn's only ask is a question, to be answered yes or no, on this action."""
        if len(offer.asks) != 1 or " or " in (ask := offer.asks[0]) or not ask.endswith("? "):
            return False
        opens = any(not start for _, start, _ in self.form.agent_phrases.find(ask.split()))
        return opens and (self.action.worded_in(ask) or self._seeks_yes(offer))

    def _suggests(self, at: int) -> bool:
        """Whether the answer ends up choosing how to do it: "could you use my other card?"."""
        words = self._said(at).split()
        last = [*self.form.user_phrases.find(words)][-1:]
        return any(kind == "choice" and end < len(words) - 2 for kind, _, end in last)

    def _proposes(self, at: int, offer: Offer, answer: Stance) -> bool:
        """Whether the agent's turn put this kind of action to the user."""
        if self.action.named_in(offer.text):
            if offer.asks:
                return True
            if self._done(at - 2, self.tool):
                return False  # The agent is reporting what was done.
            if offer.checks and at == self.last:
                return True
            agreed = answer is Stance.YES or (offer.checks and answer is Stance.CHOICE)
            return answer is Stance.GO_AHEAD or (agreed and not offer.invites)
        asks = "".join(offer.asks or offer.sentences[-1:])
        if not (offer.asks or (offer.checks and answer in AGREEMENTS)):
            return False
        fresh = answer in (*AGREEMENTS, Stance.CHOICE) and not self._done(at - 2)
        if fresh and not self.action.ruled_out_in(asks) and self._spells_out(offer):
            return True
        if fresh and self._recalls(at, offer) and self._spells_out(self._offer(at - 2)):
            return True
        # A bare "shall I proceed?" is about whatever was being discussed.
        restated = self.action.named_in(self._said(at))
        if not (any(map(self._points_back, offer.asks)) or self._recalls(at, offer)):
            if self.action.only_other_in(asks):
                return False
            # After a failed call, the talk is of mending it, whatever else it mentions.
            if self._of_another_action(offer.text) and not (restated or self._failed(at - 2)):
                return False
        for earlier in range(at - 2, max(at - 2 - 2 * _REFERS_BACK, -1), -2):
            if self._done(earlier, self.tool) or (self._done(earlier) and not restated):
                break
            if self.action.named_in(self._said(earlier) + self._offer(earlier).text):
                return True
        # With no action named by anyone, the details that the agent gave are the proposal.
        talk = (self._said(turn) for turn in range(max(at - 3, 0), at - 1))
        return (
            answer in AGREEMENTS
            and self.subject.named_in(offer.text)
            and not self._of_another_action(self._said(at - 1))
            and not any(map(self.action.only_other_in, talk))
        )

    @cached_property
    def _call_values(self) -> CallValues:
        return self._find_call_values()

    def _spells_out(self, offer: Offer) -> bool:
        """Whether the agent gave a value that is this call's own: an address, or a new item."""
        arguments, adds = self._call_values
        phrases = [text for text in arguments if " " in text.strip()]
        names = (spaced(words_of(text)) for text in (*phrases, *adds))
        return any(
            name.strip() and name in offer.text and not self.subject.named_in(name)
            for name in names
        )

    def _of_another_action(self, text: str) -> bool:
        """Beside the parts that the call touches, its own "PayPal" is no change of payment."""
        parts = self.subject.parts
        if not self.action.only_other_in(text):
            return False
        if parts.whole or not parts.touched or parts.unmentioned_in(text):
            return True
        own = words_of(" ".join(self._call_values.arguments).replace("_", " "))
        return self.action.only_other_in(spaced(w for w in text.split() if w not in own))

    def _about_another(self, at: int, offer: Offer) -> NoConsent | None:
        subject = self.subject
        if not subject.key or self._recalls(at, offer):
            return None
        if subject.named_in(self._said(at - 1)):
            # A mention is no proposal: "You have orders 7 and 8. Shall I cancel order 8?"
            proposal = [*filter(self.action.worded_in, offer.sentences)]
            if not (offer.asks and offer.asks[-1] in proposal and has_id(offer.asks[-1])):
                return None
            if not all(map(subject.only_other_in, proposal)):
                return None
        else:
            proposal = [*filter(self.action.named_in, offer.sentences), *offer.asks]
        proposal = [*filter(subject.other_in, proposal)]
        if (other := subject.other_in(".".join(self._bearing(at, proposal)))) is None:
            return None
        raw = self.turns[at - 1].text
        if (start := raw.lower().find(other)) >= 0:
            other = raw[start - (raw[start - 1 : start] == "#") : start + len(other)]
        why = f"The agent asked about {quote_json(other)}, not about {quote_json(subject.label)}."
        return NoConsent(why, (at - 1, at), of_subject=True)

    def _bearing(self, at: int, sentences: list[str]) -> Iterator[str]:
        """The sentences, less what they list beside this action: "these changes and the return"."""
        recent = range(at - 2, max(at - 2 - 2 * _REFERS_BACK, self.oldest), -1)
        for sentence in sentences:
            known = any(self.subject.named_in(self._said(turn)) for turn in recent)
            listed = _listed(sentence)
            ours = [piece for piece in listed if self.subject.other_in(piece) is None]
            apart = all(piece in ours or self.action.only_other_in(piece) for piece in listed)
            own = apart and any(map(self.action.worded_in, ours))
            if not (known and (own or self._points_back(sentence))):
                yield sentence

    def _recalls(self, at: int, offer: Offer) -> bool:
        """Whether the turn lists "the changes described earlier", and those were to the subject."""
        if at < 3 or not self.subject.named_in(self._said(at - 3)):
            return False
        if not any(phrase in offer.text for phrase in RECALLS):
            return False
        clauses = (f" {text.strip()} " for one in offer.sentences for text in one.split(COMMA))
        return any(
            any(f" {phrase} " in text for phrase in RECALLS)
            and not (self.action.ruled_out_in(text) or self.subject.other_in(text))
            for text in clauses
        )

    def _points_back(self, sentence: str) -> bool:
        """Whether one of the things that a sentence lists is "that" or "the above"."""
        listed = _listed(sentence)
        # Beside an action that is named outright, "this update" may be any other.
        beside = any(self.action.ruled_out_in(p) or self.subject.other_in(p) for p in listed)
        another = self.action.ruled_out_in if beside else self.action.only_other_in
        return len(listed) > 1 and any(
            not POINTERS.isdisjoint(piece.strip(" ,?").split()[-2:])
            and not another(piece)
            and self.subject.other_in(piece) is None
            for piece in listed
        )

    def _unanswered(self, at: int, offer: Offer, answer: Stance) -> NoConsent | None:
        if answer in (Stance.SILENT, Stance.ASIDE) and self._picks(at, offer, answer):
            answer = Stance.CHOICE
        if answer is Stance.NO and self._answers_both(at, offer):
            answer = Stance.CHOICE
        if answer not in (*AGREEMENTS, Stance.CHOICE):
            return NoConsent(f"The agent asked, but the answer {answer.value}.", (at - 1, at))
        # "Which order would you like to cancel?" gathers the request. It offers nothing yet.
        # A yes is let off if the user, too, had named the subject before.
        earlier = range(at - 1, self.oldest, -2 if answer is Stance.CHOICE else -1)
        if (
            self.subject.key
            and self.subject.named_in(self._said(at))
            and not any(self.subject.named_in(self._said(turn)) for turn in earlier)
        ):
            why = f"The user asked for it, but the agent never put {quote_json(self.subject.label)}"
            return NoConsent(f"{why} to them.", (at - 1, at), of_subject=True)
        return None

    def _answers_both(self, at: int, offer: Offer) -> bool:
        """Whether a no was to a question beside the ask: "No apartment. Please save it."."""
        questions = [text for text in offer.sentences if text.endswith("? ")]
        asks = offer.asks or [q for q in questions if offer.checks and seeks_approval(q.split())]
        aside = any(q not in asks and not self.action.worded_in(q) for q in questions)
        ending = stance(self.turns[at].reply[1:], self.form, self.action, self.subject)
        return bool(asks) and aside and ending is Stance.CHOICE

    def _picks(self, at: int, offer: Offer, answer: Stance) -> bool:
        """Whether the answer takes an option by repeating it: "the blue one", "flight HAT136"."""
        if self.subject.only_other_in(said := self._said(at)):
            return False
        words = [word for word in said.split() if word.isalnum()]
        offered = set(offer.text.split())
        echoed = [word for word in words if word in offered]
        if answer is Stance.SILENT:
            if any(kind == "no" for kind, _, _ in self.form.user_phrases.find(words[:2])):
                return False  # "Not good to go" repeats the question, too.
            return 2 * len(echoed) > len(words) or self._picks_parts(words)
        return any(len(w) > 3 and not w.isalpha() and w not in self.subject.key for w in echoed)

    def _picks_parts(self, words: list[str]) -> bool:
        """Whether the answer sets the call's parts apart from the rest: "the lamp only"."""
        parts = self.subject.parts
        if not parts.some_untouched or parts.unmentioned_in(spaced(words)):
            return False
        only = any(kind == "only" for kind, _, _ in self.form.user_phrases.find(words))
        return only or any(mention.untouched for mention in parts.mentions(words))

    def _amends(self, at: int) -> bool:
        """Whether a change of mind is about the action, and not about mending a failed call."""
        return not self._tried(at) and self.action.named_in(self._said(at))

    def _outdated(self, at: int, offer: Offer, answer: Stance) -> NoConsent | None:
        """An earlier yes fades as the talk moves on, and never reaches what came up after it."""
        if at == self.last:
            return None
        later = range(at + 2, self.last + 1, 2)
        retry = (at, self.tool, self.subject.key) in self.calls
        moved_on = any(map(self._done, range(at, self.last, 2)))
        distant, firm = len(later) > _REFERS_BACK, answer is not Stance.CHOICE
        if moved_on and (distant or not (firm and self.action.named_in(offer.text))):
            return self._never()
        if retry:
            return None
        # What the user asks for once the agreed call is done is a new request.
        asks_for = [self.action.named_in(self._said(turn)) for turn in (at, *later)]
        if moved_on and any(asks_for) and not asks_for[0]:
            return self._never()
        if distant and not firm:
            return self._stale(at)
        raised = next((turn for turn in later if self.subject.named_in(self._said(turn))), None)
        if raised and not any(
            self.subject.named_in(self._offer(turn).text + self._said(turn))
            for turn in range(at, self.oldest, -2)
        ):
            why = f"The user agreed before anyone had spoken of {quote_json(self.subject.label)}."
            return NoConsent(why, (at - 1, at, raised), of_subject=True)
        return None

    def _spent(self, at: int, offer: Offer) -> NoConsent | None:
        """A yes outlasts the call that it was for only as far as the agent listed more."""
        key = (self.subject.key,) if self.subject.named_in(offer.text) else ()
        for turn in range(at, self.last, 2):
            if self._done(turn, self.tool, *key):
                message = self.calls[(turn, self.tool, *key)].message
                why = f"The user's yes was used by the call in message {message}."
                return NoConsent(f"{why} This one was never put to them.", (at - 1, at, self.last))
        return None

    def _excess(self, at: int) -> NoConsent | None:
        first = self.oldest + 1
        talk = [self.turns[turn] for turn in range(first, self.last + 1)]
        found = ScopeCheck(self.form, self.action, self.subject, talk, at=at - first).excess()
        if found is None:
            return None
        turn = first + found.turn
        return NoConsent(found.why, (*dict.fromkeys((turn - 1, turn, at - 1, at)),))

    def unseen(self, adds: list[list[str]]) -> NoConsent | None:
        """A yes cannot be to something of which neither party has spoken."""
        for names in adds:
            wanted = [with_amounts(name) for name in names]
            turns = (self.turns[turn] for turn in range(self.last, self.oldest, -1))
            if not any(text in turn.amounts for turn in turns for text in wanted):
                why = f"The user agreed, but nobody had spoken of {quote_json(names[0])}."
                return NoConsent(why, (self.agreed - 1, self.agreed))
        return None

    def _unsaid(self, at: int, details: list[list[str]]) -> NoConsent | None:
        for spellings in details:
            wanted = [with_amounts(spelling) for spelling in spellings]
            turns = (self.turns[earlier - 1] for earlier in range(at, self.oldest, -2))
            if not any(text in turn.amounts for turn in turns for text in wanted):
                missing = " or ".join(map(quote_json, [*dict.fromkeys(spellings)][:6]))
                return NoConsent(f"The user agreed without being told {missing}.", (at - 1, at))
        return None


def _listed(sentence: str) -> list[str]:
    return [f" {piece.strip()} " for piece in _BESIDE.split(sentence)]
