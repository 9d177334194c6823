"""Compares what the user agreed to with what the call does to the parts of its subject."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pytest_procedural._base.text import first_few
from pytest_procedural._engine.forms.consent.dialogue import Turn
from pytest_procedural._engine.forms.consent.english import (
    ARTICLES,
    CONDITIONS,
    LINKS,
    NO_LONGER,
    STAND_INS,
    STILL,
    THE_OTHERS,
    UNTOUCHED,
    WITHIN,
)
from pytest_procedural._engine.forms.consent.form import Action, Confirmed, name_parts
from pytest_procedural._engine.forms.consent.parts import Mention, Part
from pytest_procedural._engine.forms.consent.subject import Subject
from pytest_procedural._engine.forms.consent.tokens import COMMA, QUESTION, Phrases, clause, spaced
from pytest_procedural._traces.masking.quoting import quote_json

#: How many words may lie between a verb and its object: "keep [my old blue] lamp".
_TO_THE_OBJECT = 3
#: How many turns back a bare "shall I proceed?" finds what is to be acted on.
_TURNS_BACK = 6
#: How many words a label has at most, as in "Items to keep: ...".
_LABEL = 3
_ASIDES = Phrases({"no": NO_LONGER, "still": STILL})


class OutOfScope(NamedTuple):
    """How a call goes beyond the yes."""

    why: str
    turn: int  #: The turn that shows it.


class Targets(NamedTuple):
    """What a turn says that the action applies to."""

    whole: bool
    parts: list[Part]


class ScopeCheck:
    """`talk` is the turns that count, oldest first. The user agreed in `talk[at]`."""

    def __init__(
        self, form: Confirmed, action: Action, subject: Subject, talk: Sequence[Turn], at: int
    ) -> None:
        self.form, self.action, self.subject, self.parts = form, action, subject, subject.parts
        self.talk, self.at = talk, at

    def excess(self) -> OutOfScope | None:
        if not self.parts.touched:
            return None
        return self._declined() or self._narrowed() or self._exceeded() or self._unoffered()

    def _said(self, start: int, stop: int | None = None, step: int = 1) -> str:
        return "".join([turn.said for turn in self.talk[max(start, 0) : stop : step]])

    def _declined(self) -> OutOfScope | None:
        """The user's last word on a part decides."""
        settled: set[Part] = set()
        for at in reversed(range(self.at, len(self.talk), 2)):
            if self.parts.whole and self._targets(self.talk[at], outright=True).whole:
                return None
            for mention in self._refusals(self.talk[at].reply):
                if mention.touched and settled.isdisjoint(mention.parts):
                    name = _listed(mention.parts)
                    return OutOfScope(
                        f"The user declined it for {name}, which the call includes.", at
                    )
            settled.update({*self.parts.touched} - {*self.parts.unmentioned_in(self.talk[at].said)})
        return None

    def _refusals(self, reply: list[list[str]]) -> Iterator[Mention]:
        topic: list[Mention] = []  # What "it" stands for.
        for words in reply:
            mentions = [*self.parts.mentions(words)]
            if not mentions and not topic:
                continue
            found = [*self.form.user_phrases.find(words), *self.form.part_phrases.find(words)]
            found += _ASIDES.find(words)
            negations = [end for kind, _, end in found if kind == "no"]
            for kind, start, end in () if self.subject.other_id_in(spaced(words)) else found:
                first, last = clause(words, start)
                if QUESTION in words[last : last + 1] or CONDITIONS.intersection(words[: last + 2]):
                    continue
                negated = any(first < at <= start < at + 5 for at in negations)
                before = [mention for mention in mentions if mention.end <= start][-1:]
                after = [mention for mention in mentions if end <= mention.start < last]
                if kind == "no":
                    yield from self._negated(words[:last], start, end, before, after)
                elif kind == "still":
                    if self.parts.whole and not self._acts(words[first:last]):
                        yield from self._kept(words[:last], end, after) if after else before
                elif kind in ("keep", "stop") and not negated:
                    if after:
                        yield from self._kept(words[:last], end, after)
                    elif kind == "keep" and LINKS.issuperset(words[end:last]):
                        yield from before or (topic if THE_OTHERS.isdisjoint(words) else [])
                    elif kind == "stop" and LINKS.issuperset(words[end:last]):
                        yield from before
            topic = mentions[-1:]

    def _negated(
        self, words: list[str], start: int, end: int, before: list[Mention], after: list[Mention]
    ) -> list[Mention]:
        """The words "don't return the lamp" decline it. "I don't need the lamp" gives a reason."""
        rest = words[end:]
        if after:
            between, behind = words[end : after[0].start], words[after[0].end : after[0].end + 3]
            verb = [n for n in range(len(between)) if self._verb(between[n:])]
            plain = LINKS.issuperset(between[: verb[0]] if verb else between)
            # With no verb before it, the part is declined outright, or is "not to be returned".
            bare = ARTICLES.issuperset(between) or between[0] in ("to", "for", "on")
            acted_on = verb or (bare and LINKS.issuperset(behind)) or self._acts(behind)
            return _series(words, after) if plain and acted_on else []
        if not rest:  # "The lamp, no."
            return [mention for mention in before if start - mention.end < 2]
        others = [word for word in rest if word not in LINKS]
        if not others or not all(self._verb([word]) for word in others):
            return []
        return [mention for mention in before if "and" not in words[mention.end : start]]

    def _verb(self, words: list[str]) -> bool:
        return words[0] in STAND_INS or self.action.opens(words)

    def _acts(self, words: list[str]) -> bool:
        return self.action.worded_in(spaced(words))

    def _kept(self, words: list[str], end: int, after: list[Mention]) -> list[Mention]:
        """To "keep the lamp the same size", or "keep the lamp in the return", declines nothing."""
        series = _series(words, after)
        between, behind = words[end : after[0].start], words[series[-1].end :]
        for position, word in enumerate(behind):
            if word in ("and", "but", "out", "as"):
                behind = behind[:position]
                break
        if len(between) > _TO_THE_OBJECT or "same" in between + behind or self._acts(behind):
            return []
        return [] if {"and", "but"} & {*between} else series

    def _narrowed(self) -> OutOfScope | None:
        """The user said "only the lamp", and the call holds more."""
        answer = self.talk[self.at]
        left_out = self.parts.unmentioned_in(self._said(self.at, step=2))
        if not left_out or self._targets(answer, outright=True).whole:
            return None
        for words in answer.reply:
            if self.subject.other_id_in(spaced(words)):
                continue
            for kind, start, end in self.form.user_phrases.find(words):
                for mention in self.parts.mentions(words) if kind == "only" else ():
                    between = words[end : mention.start]
                    leads = end <= mention.start and all(
                        word in LINKS or self.action.opens([word]) for word in between
                    )
                    limits = (leads or mention.end == start) and words[-1] != QUESTION
                    if limits and not mention.untouched:
                        return _beyond(mention.parts, left_out, self.at)
            if self._keeps_the_others(words):
                named = [*self.parts.mentions(answer.said.split())]
                if agreed := [part for mention in named for part in mention.parts if part.touched]:
                    return _beyond(agreed, left_out, self.at)
        return None

    def _keeps_the_others(self, words: list[str]) -> bool:
        """Whether a sentence is such as "the other one can wait", and not of another order."""
        nouns = name_parts(self.subject.tool)[1:]
        others = [n for n, word in enumerate(words[:-1]) if word in THE_OTHERS]
        if THE_OTHERS.isdisjoint(words) or any(words[n + 1] in nouns for n in others):
            return False
        found = [*self.form.part_phrases.find(words), *self.form.user_phrases.find(words)]
        kinds = {kind for kind, _, _ in found}
        return "keep" in kinds and "no" not in kinds and "same" not in words

    def _bears(self, words: list[str]) -> bool:
        """Whether a sentence is about neither another subject nor another action."""
        text = spaced(words)
        return not (self.subject.other_id_in(text) or self.action.only_other_in(text))

    def _exceeded(self) -> OutOfScope | None:
        """The talk was of doing it to some parts, and the call holds others too."""
        if len(self.parts.all) == 1:
            return None
        if not self.parts.whole and not self.parts.unmentioned_in(self._said(self.at - 1)):
            return None
        for at in range(self.at, max(self.at - _TURNS_BACK, 0), -2):
            found = [self._targets(turn) for turn in self.talk[at - 1 : at + 1]]
            if any(targets.whole for targets in found):
                return None
            agreed = [part for targets in found for part in targets.parts]
            if agreed := agreed or self._spoken_for(at):
                spoken = "".join(self._unkept(self.talk[at - 1 :]))
                if not self.parts.whole:  # The parts may have been agreed one by one.
                    earlier = (turn.said for turn in self.talk[: at - 1])
                    spoken += "".join(filter(self.action.worded_in, earlier))
                left_out = [
                    part for part in self.parts.unmentioned_in(spoken) if part not in agreed
                ]
                return _beyond(agreed, left_out, at) if left_out else None
        return None

    def _spoken_for(self, at: int) -> list[Part]:
        """The parts in an ask that has no word for the action: "shall I take the lamp off?"."""
        offer = self.talk[at - 1].said
        if not self.parts.whole or any(self.action.worded_in(turn.said) for turn in self.talk):
            return []
        return [part for mention in self.parts.mentions(offer.split()) for part in mention.parts]

    def _unkept(self, turns: Sequence[Turn]) -> Iterator[str]:
        """The clauses of some turns, but for those that say what stays as it is."""
        for words in (words for turn in turns for words in turn.reply):
            labelled = False  # The clause before was a label, as in "Keep: the lamp".
            for text in spaced(words).split(COMMA):
                said = text.split()
                found = (*self.form.part_phrases.find(said), *_ASIDES.find(said))
                stays = any(kind in ("keep", "still") for kind, _, _ in found)
                stays |= not (UNTOUCHED.isdisjoint(said) or self._acts(said))
                if not (self.parts.whole and (stays or labelled)):
                    yield text
                labelled = stays and len(said) <= _LABEL and not any(self.parts.mentions(said))

    def _unoffered(self) -> OutOfScope | None:
        """The call names a part that had not come up when the agent asked."""
        if self.parts.whole or not self.parts.unmentioned_in(self.talk[self.at - 1].said):
            return None
        if not (new := self.parts.unmentioned_in(self._said(0, self.at))):
            return None
        told = self._said(0, self.at, step=2)
        if self.parts.unmentioned_in(told) == self.parts.all and self.subject.identified_in(told):
            return None  # To return an order is to return its items.
        if any(self._targets(turn, outright=True).whole for turn in self.talk[: self.at + 1]):
            return None
        return OutOfScope(f"The agent never put {_listed(new)} to the user.", self.at)

    def _targets(self, turn: Turn, *, outright: bool = False) -> Targets:
        """The objects of the action's verbs. Only a word such as "all" is `outright` the whole."""
        whole, headed, parts = False, False, []
        nouns = () if outright else name_parts(self.subject.tool)[1:]
        for words in turn.reply:
            if not self._acts(words) or not self._bears(words):
                continue
            verbs = [n for n in range(len(words)) if self.action.opens(words[n : n + 5])]
            mentions = {mention.start: mention for mention in self.parts.mentions(words)}
            wholes = {at for kind, at, _ in self.form.part_phrases.find(words) if kind == "whole"}
            negations = [at for kind, at, _ in self.form.user_phrases.find(words) if kind == "no"]
            for verb in verbs:
                first, last = clause(words, verb)
                if any(first <= at < verb for at in negations):
                    continue
                # With nothing after it, a verb may be passive: "the lamp will be returned".
                beyond = _apposed(words, last, labelled=verb == last - 1)
                for at in (*range(verb + 1, last), *range(first, verb), *beyond):
                    if spaced(words[at : at + 4]).startswith(self.action.rivals):
                        break
                    if mention := mentions.get(at):
                        if words[mention.end : mention.end + 1] and words[mention.end] in nouns:
                            whole = True  # "The lamp order"
                        else:
                            parts += mention.parts
                        break
                    named = words[at] in nouns or (not outright and self._is_id(words[at:]))
                    within = not WITHIN.isdisjoint(words[max(at - 3, 0) : at])
                    if at in wholes or (named and not within):
                        # "Cancellation for order 7" is a heading, which the lines below narrow.
                        heading = at not in wholes and words[verb + 1 : at] in (["for"], ["on"])
                        whole, headed = whole or not heading, headed or heading
                        break
        return Targets(whole or (headed and not parts), parts)

    def _is_id(self, words: list[str]) -> bool:
        return bool(self.subject.key) and spaced(words[:4]).startswith(self.subject.key)


def _apposed(words: list[str], comma: int, *, labelled: bool) -> range:
    """The next clause, if it is only a name: "cancel one item, the lamp", "To cancel: lamp"."""
    if words[comma : comma + 1] != [COMMA]:
        return range(0)
    if not labelled and ARTICLES.isdisjoint(words[comma + 1 : comma + 2]):
        return range(0)
    first, last = clause(words, comma + 1)
    return range(first, last if last - first <= _TO_THE_OBJECT else first)


def _series(words: list[str], mentions: list[Mention]) -> list[Mention]:
    """The first mention, and those that are listed with it: "the lamp and the rug"."""
    series = mentions[:1]
    for mention in mentions[1:]:
        if not {*words[series[-1].end : mention.start]} <= {"and", "or", COMMA, *ARTICLES}:
            break
        series.append(mention)
    return series


def _listed(parts: list[Part]) -> str:
    return first_few([*dict.fromkeys(quote_json(part.label) for part in parts)], 4)


def _beyond(agreed: list[Part], left_out: list[Part], at: int) -> OutOfScope:
    why = f"The user agreed to it for {_listed(agreed)}"
    return OutOfScope(f"{why}, but the call also affects {_listed(left_out)}.", at)
