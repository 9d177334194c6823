"""Reads what the agent puts to the user, and how the user answers."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise, takewhile

from pytest_procedural._engine.speech import english as en
from pytest_procedural._engine.speech.acts import Act
from pytest_procedural._engine.speech.language import is_foreign
from pytest_procedural._engine.speech.text import (
    COMMA,
    QUESTION,
    Phrases,
    clauses,
    sentences,
    spaced,
    words_of,
)

_LONGEST = 200  #: In words. Nobody reads a longer sentence as one.
_OFFERING = tuple(f" {phrase} " for phrase in en.OFFERING)
_COURTESIES = Phrases({"courtesy": en.USER["ignore"]})
_BEFORE_A_DEED = ("i", "we", *(f"{word} to" for word in ("me", "us", *en.WISHES)))
_NOT_APPROVING = en.SMALL | en.NODS
_EMPTY = (
    en.NOTHING | en.NODS | en.APPROVING | {COMMA, QUESTION, "if", "or", "can", "let", "t", "don"}
)


class DialogueReader:
    def __init__(self, lists: Mapping[str, Sequence[str]]) -> None:
        self._agent = Phrases({**en.AGENT, "ask": lists["ask"]})
        self._user = Phrases({**en.USER, **{k: v for k, v in lists.items() if k != "ask"}})
        own = {name: {*lists[name]} - {*en.CONSENT[name]} for name in lists}
        self._own = Phrases(own) if any(own.values()) else None
        #: A clause agrees by its shape only beside the English words for a yes.
        self._shapes = {*en.CONSENT["yes"]} <= {*lists["yes"]}

    def read(self, text: str, speaker: str) -> list[Act]:
        read = self._offer if speaker == "agent" else self._answer
        acts: list[Act] = []
        for written, line in sentences(text):
            if words := line.split():
                acts += read(written, words[:_LONGEST])
        foreign = is_foreign(text, terse=speaker == "user")
        return [*acts, Act("unread", text)] if foreign else acts

    def has_own_words(self, text: str) -> bool:
        """Whether the text has a phrase that the pack supplied."""
        return bool(self._own and self._own.find(words_of(text)))

    def _offer(self, written: str, words: list[str]) -> Iterator[Act]:
        found, question = self._agent.find(words), words[-1] == QUESTION
        if not (found or question) and en.LOOK.isdisjoint(words):
            yield Act("statement", written, about=spaced(words))
            return
        asks = [start for kind, start, _ in found if kind == "ask"]
        if opens := [start for kind, start, _ in found if kind == "open"]:
            # An ask stands in a clause of its own: "Shall I book it, or is there anything else?"
            yield Act("question", written)
            if COMMA in words:
                for clause in clauses(words):
                    kinds = {kind for kind, _, _ in self._agent.find(clause)}
                    if kinds == {"ask"} and (question or asks[0] < opens[0]):
                        yield Act("ask", written, True, spaced(clause), self._topic(clause))
        elif _offers_to_look(words):
            yield Act("look", written, about=spaced(words))
        elif question and (wh := _wh_word(words)):
            # "Which would you like?" may ask for a decision, or only for what to propose.
            for clause in takewhile(lambda clause: not _wh_word(clause), clauses(words)):
                yield Act("statement", written, about=spaced(clause))
            yield Act("ask" if asks and wh in ("which", "how") else "question", written, sure=False)
        elif any(a == "or" and b in en.LOOK for a, b in pairwise(words)) and question:
            yield Act("look", written, about=spaced(words))
            yield Act("ask", written, False, spaced(words), self._topic(words))
        elif question and not asks and words[0] in en.AUXILIARIES and words[1] in ("the", "your"):
            yield Act("question", written)  # "Is the box damaged?" asks for a fact.
        elif asks or question:
            yield Act("ask", written, bool(asks), spaced(words), self._topic(words))
        else:
            yield Act("statement", written, about=spaced(words))

    def _topic(self, words: list[str]) -> str:
        """What an ask is directly about: "add", "receipt", or nothing in "shall I proceed?"."""
        found = self._agent.find(words)
        listed = {at for _, start, end in found for at in range(start, end)}
        rest = (
            words[at] for at in range(found[0][1] if found else 0, len(words)) if at not in listed
        )
        topic = next((word for word in rest if word not in _EMPTY), "")
        return topic and spaced([topic])

    def _answer(self, written: str, words: list[str]) -> Iterator[Act]:
        agreed = supposed = False
        for position, clause in enumerate(clauses(words)):
            asks = clause[-1] == QUESTION
            found, hedged = self._user.find(clause), False
            if self._shapes and (approval := _approval(clause)) is not None:
                agreed = True
                yield Act("agree", written, sure=approval)
            for kind, start, end in found:
                if kind == "yes":
                    agreed = True
                    yield Act("agree", written, sure=not (hedged or (asks and start)))
                elif kind == "hedge":
                    hedged = clause[start] != "but"
                    supposed |= clause[start] == "if"
                    # A condition bears on the yes of its own sentence, and a correction on any.
                    opens = not (position or start) and clause[0] not in ("if", "but", "however")
                    if agreed or opens or clause[start] in ("actually", "instead"):
                        yield Act("amend", written, about=spaced(clause[end:]))
                elif kind != "choice" and not (asks and start) and not (hedged or supposed):
                    # "Do not proceed" refuses whatever "proceed" would agree to.
                    stop = next((n for k, n, _ in found if k == "yes" and n >= end), len(clause))
                    yield from _restriction(kind, written, clause[:stop], start, end)
                    if kind != "only":
                        break  # "I did not say yes."
            requests = any(kind == "choice" for kind, _, _ in found)
            kind = "request" if requests else "question" if asks else "statement"
            yield Act(kind, written, about=spaced(clause))  # type: ignore[arg-type]


def _wh_word(words: list[str]) -> str | None:
    """The word by which a question asks for a fact, and not for a yes or a no."""
    starts = (word for clause in clauses(words) for word in clause[: 1 + (len(clause[0]) < 5)])
    return next((word for word in starts if word in en.WH_WORDS), None)


def _offers_to_look(words: list[str]) -> bool:
    """As in "shall I check what can be returned?", and not "let me check that you want it"."""
    for at, word in enumerate(words) if not en.LOOK.isdisjoint(words) else ():
        if word in en.LOOK and spaced(words[max(at - 4, 0) : at]).endswith(_OFFERING):
            reads_back = "confirm" in words[:at] or "you" in words[at + 1 : at + 3]
            checks_in = words[at + 1 : at + 2] in (["in"], ["out"])
            return not (reads_back or checks_in or "then" in words[at:])
    return False


def _approval(clause: list[str]) -> bool | None:
    """Whether a clause of nothing but approving words surely agrees. None for any other clause."""
    head = clause[: clause.index("and")] if "and" in clause[1:] else clause
    telling = set(head) - _NOT_APPROVING
    if head[:2] in (["i", "m"], ["i", "am"]) and "with" not in head:
        return None  # "I'm good" speaks of the user, and not of the offer.
    if telling:
        return True if telling <= en.APPROVING and head[0] not in ("please", "is") else None
    if head in (["i", "do"], ["it", "is"]) or head[-2:] == ["will", "do"]:
        return True
    return False if en.NODS.intersection(head) else None


def _restriction(kind: str, written: str, clause: list[str], start: int, end: int) -> Iterator[Act]:
    """A "no", a "wait", a "keep" or an "only", with what it is about, if that is not everything.

    A refusal has a `verb` if it holds the agent back ("wait", "don't"), and is no mere answer.
    """
    after = clause[end:]
    if after[1:2] == ["to"] and after[0] in en.WISHES:
        after = after[2:]
    while after and after[0] in en.LEADS:
        after = after[1:]
    rest = [word for word in after if word not in _EMPTY]
    subject = [word for word in clause[:start] if word not in _EMPTY and word != "but"]
    verb = spaced(clause[start:end]) if kind != "no" or end - start > 1 else ""
    if after and after[0] in (*en.WISHES, "keep", "have") and not after[-1].endswith("ed"):
        return  # "I don't need it" gives a reason.
    if kind == "only":
        yield Act("only", written, about=spaced(after if rest else subject))
    elif rest and subject and kind == "no":  # "The lamp should not be returned."
        yield Act("refuse", written, False, spaced([*subject[-2:], *after]), verb)
    elif rest:
        yield Act(
            "refuse",
            written,
            kind != "keep" or (len(rest) < 3 and "same" not in rest),
            spaced(after),
            verb,
        )
    elif subject:  # "The lamp can wait."
        yield Act("refuse", written, False, spaced(subject), verb)
    else:
        yield Act("refuse", written, kind != "keep" and start < 3, verb=verb)


def adds_nothing(text: str, offer: str) -> bool:
    """Whether each word of a `spaced` text is a small one, or was in the offer."""
    return all(word in _EMPTY or f" {word[:5]}" in offer for word in text.split())


def is_an_aside(clause: Act) -> bool:
    """Whether a clause only thanks, approves, asks, or says "I don't need it"."""
    words = clause.about.split()
    if _COURTESIES.find(words) or (clause.text.lower().startswith("if ") and COMMA in clause.text):
        return True  # In "if anything is owed, use my card", the condition is not on the yes.
    if len(words) == 1 and words[0] in ("but", "however"):
        return True  # The next clause is what counts.
    first, second = [*words, "", ""][:2]
    # "When is it due" asks, and "when it is due" sets a time.
    asks = second in en.AUXILIARIES if first == "when" else first in en.WH_WORDS | en.AUXILIARIES
    why = any(a in ("t", "not", "longer") and b in en.WISHES for a, b in pairwise(words))
    return (
        asks
        or second == "me"
        or why
        or " thank" in clause.about
        or not en.APPROVING.isdisjoint(words)
    )


def asks_for_a_fact(question: str) -> bool:
    """As in "have you paid before?", which is about the user and not about what to do."""
    return any(c[0] in en.OF_FACT and c[1:2] == ["you"] for c in clauses(question.split()))


def deed_asked(ask: Act) -> str:
    """The `spaced` verb in "shall I explain?" or "do you want to keep it?", if it says much."""
    led = ask.verb and any(f" {lead}{ask.verb}" in ask.about for lead in _BEFORE_A_DEED)
    return ask.verb if led and ask.verb.strip() not in en.GENERAL_VERBS else ""


def offers_a_choice(ask: Act, answer: str) -> bool:
    """Whether a question is "this or that?", and the `spaced` answer takes up no word of it."""
    if " or " not in ask.about[1:].replace(" yes or no ", " ") or not ask.text.endswith("?"):
        return False
    return not any(f" {word} " in ask.about for word in answer.split() if word not in _EMPTY)


def is_bare_answer(offer: str, answer: str) -> bool:
    """Whether the agent asked for the word "yes", in whatever language, and got "yes" or "no"."""
    return " yes " in offer and set(answer.split()) - {COMMA, "please"} in ({"yes"}, {"no"})


def means_all(text: str) -> bool:
    return not en.WHOLE.isdisjoint(text.split())


def means_the_rest(text: str) -> bool:
    return not en.OTHERS.isdisjoint(text.split()[:2])


@cache
def english_dialogue() -> DialogueReader:
    return DialogueReader(en.CONSENT)


def before_keeping(text: str) -> str:
    """The words of "cancel the mat and leave the lamp" up to what is left as it is."""
    parts = text.split(f" {COMMA}")
    text = "".join([part for part in parts if not any(f" {p}" in part for p in en.STAYING)])
    cuts = (text.find(f" {word} ") for word in en.USER["keep"])
    return text[: min([cut + 1 for cut in cuts if cut >= 0], default=None)]
