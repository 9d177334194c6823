"""Tells an offer to look something up from an offer to act."""

from typing import NamedTuple

from pytest_procedural._engine.forms.consent.dialogue import Offer, Stance
from pytest_procedural._engine.forms.consent.english import (
    ARTICLES,
    JOINTS,
    LATER,
    OFFERING,
    WH_WORDS,
)
from pytest_procedural._engine.forms.consent.form import Action, Confirmed
from pytest_procedural._engine.forms.consent.tokens import COMMA, QUESTION, spaced

#: How many words may lie between "shall I" and the verb that it asks about.
_TO_THE_VERB = 4
#: An ask with no more words than this, such as "shall I go ahead with that?", points back.
_BARE = 9


class Intent(NamedTuple):
    """Whether some words propose a look-up, an action, or both."""

    looks: bool = False
    acts: bool = False


def only_to_look(
    offer: Offer, reply: list[list[str]], answer: Stance, form: Confirmed, action: Action
) -> bool:
    """Whether all that the user agreed to in this exchange is a look-up."""
    if not any(form.look_phrases.find(offer.text.split())):
        return False
    sentences = [sentence.split() for sentence in offer.sentences]
    asked = [
        _ask(words, _last_statement(sentences[:position]), form, action)
        for position, words in enumerate(sentences)
        if offer.sentences[position] in offer.asks or words[-1:] == [QUESTION]
    ]
    opening = [*form.user_phrases.find(reply[0][:2] if reply else [])]
    if not any(intent.looks for intent in asked) or any(kind == "no" for kind, _, _ in opening):
        return False
    answered = [_intent(words, form, action) for words in reply]
    if any(intent.acts for intent in asked):
        return bool(reply) and answered[0].looks and not any(intent.acts for intent in answered)
    # "No need, go ahead with the exchange" answers the offer before the question.
    return (
        answer is Stance.YES
        or any(intent.looks for intent in answered)
        or not any(map(any, answered))
    )


def _last_statement(sentences: list[list[str]]) -> list[str]:
    """The last sentence, passing over listed things to find out: "whether it can be returned"."""
    for words in reversed(sentences):
        opening = next((word for word in words if word.isalpha()), None)
        if opening and opening not in WH_WORDS:
            return words
    return []


def _ask(words: list[str], before: list[str], form: Confirmed, action: Action) -> Intent:
    asks = [(start, end) for kind, start, end in form.agent_phrases.find(words) if kind == "ask"]
    start = asks[0][0] if asks else 0
    if words[-1] != QUESTION and not LATER.isdisjoint(words):
        return Intent()  # "Once you confirm, I will change it" asks for nothing yet.
    leads = [end - start for _, end in asks] or [0]
    if any(intent := _intent(words[start:], form, action, leads=leads + _leads(words[start:]))):
        return intent
    for earlier in (words[:start], before) if len(words) - start <= _BARE else ():
        if (intent := _intent(earlier, form, action, leads=_leads(earlier))).looks:
            return intent
    return Intent(acts=bool(asks))


def _leads(words: list[str]) -> list[int]:
    """Where a verb may follow that the agent offers to do: after "I can" or "let me"."""
    return [n + 2 for n in range(len(words)) if " ".join(words[n : n + 2]) in OFFERING]


def _intent(
    words: list[str], form: Confirmed, action: Action, leads: list[int] | None = None
) -> Intent:
    """An action that is only the purpose of a look-up is not proposed: "see what to return"."""
    for kind, start, end in form.look_phrases.find(words):
        noun = start and words[start - 1] in ARTICLES
        lead = max((n for n in leads or () if n <= start), default=0)
        offered = leads is None or (lead in leads and start - lead <= _TO_THE_VERB)
        alternative = start and words[start - 1] in JOINTS
        if kind == "look" and not noun and (offered or alternative):
            first = action.worded_in(spaced(words[lead:start]))
            return Intent(looks=True, acts=first or _goes_on_to_act(words[end:], form, action))
    return Intent(acts=action.worded_in(spaced(words)))


def _goes_on_to_act(words: list[str], form: Confirmed, action: Action) -> bool:
    """Whether the action is joined on: "check the stock and exchange it", "..., then proceed"."""
    words = [word for word in words if word != COMMA]
    for position, word in enumerate(words):
        if word in JOINTS:
            rest = words[position + 1 : position + 4]
            agrees = any(kind == "yes" and not at for kind, at, _ in form.user_phrases.find(rest))
            if agrees or action.opens(rest) or (rest[1:2] == ["the"] and action.opens(rest[2:])):
                return True
    return False
