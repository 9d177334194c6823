"""Compares what the user agreed to with what the call does to the parts of its subject."""

from collections.abc import Iterator, Sequence

from pytest_procedural._base.text import first_few
from pytest_procedural._engine.forms.consent.subject import Part, Subject
from pytest_procedural._engine.forms.consent.turns import Objection, Turn
from pytest_procedural._engine.speech.actions import Action
from pytest_procedural._engine.speech.dialogue import before_keeping, means_all, means_the_rest
from pytest_procedural._engine.speech.text import name_parts, spaced
from pytest_procedural._traces.masking.quoting import quote_json

_TO_THE_OBJECT = 4  #: How many words may lie between a verb and its object.


def excess(talk: dict[int, Turn], at: int, action: Action, subject: Subject) -> Iterator[Objection]:
    """How the call may go beyond the yes in `talk[at]`. `talk` is the turns that count."""
    if not (touched := [part for part in subject.parts if part.touched]):
        return
    answers = [turn for n, turn in talk.items() if n >= at and n % 2]
    answered, shown = "".join([turn.said for turn in answers]), (at - 1, at)
    unnamed = [part for part in touched if not part.hinted_in(answered)]
    acts = [act for turn in answers for act in turn.acts]
    for act in acts:
        if act.kind not in ("refuse", "only") or subject.other_id_in(act.about):
            continue
        position, parts = next(subject.parts_in(act.about), (0, []))
        # The part follows at once, or after the action's verb: "don't return the lamp".
        direct = not position or (position <= _TO_THE_OBJECT and action.opens(act.about))
        if not parts and act.kind == "refuse" and means_the_rest(act.about) and unnamed != touched:
            parts = unnamed
        if not parts or not all(part.touched for part in parts) or position > _TO_THE_OBJECT:
            continue
        if act.kind == "only":
            if direct and unnamed and not means_all(answered):
                yield _beyond(parts, unnamed, shown, sure=True)
        elif direct or act.verb:
            # To "keep the lamp in the return" declines nothing.
            outright = position or not action.worded_in(act.about)
            sure = (
                act.sure
                and direct
                and bool(outright)
                and parts is not unnamed
                and not means_all(answered)
            )
            why = f"The user {'declined' if sure else 'may have declined'} it for {_listed(parts)}"
            yield Objection(f"{why}, which the call includes.", shown, sure)
    # The sentences that agree name some parts, and another comes up only beside them.
    agreeing = {a.text for a in acts if a.kind == "agree" or action.worded_in(a.about)}
    agreed = "".join([act.about for act in acts if act.text in agreeing])
    apart = [part for part in touched if part not in unnamed and not part.hinted_in(agreed)]
    if apart and (named := [part for part in touched if part.position_in(agreed) is not None]):
        yield _beyond(named, apart, shown, sure=False)
    if subject.whole:
        yield from _of_parts_only(talk[at - 1], talk[at], action, subject, shown)
        return
    told = "".join([turn.said for n, turn in talk.items() if n < at and not n % 2])
    before = "".join([turn.said for n, turn in talk.items() if n < at and n % 2])
    if new := [part for part in touched if not part.hinted_in(told)]:
        others = any(part.hinted_in(told) for part in subject.parts)
        # To return an order is to return its items.
        if others or subject.key not in told:
            late = [part for part in new if part not in unnamed and not part.hinted_in(before)]
            yield Objection(
                f"The agent never put {_listed(late or new)} to the user.", shown, bool(late)
            )


def _of_parts_only(
    offer: Turn, answer: Turn, action: Action, subject: Subject, shown: tuple[int, ...]
) -> Iterator[Objection]:
    """The talk was of doing it to some parts, and the call does it to the whole."""
    agreed: list[Part] = []
    named, whole = "", False
    nouns = tuple(f" {noun}" for noun in name_parts(subject.tool)[1:])
    for act in (*offer.acts, *answer.acts):
        if (
            act.kind == "refuse"
            or not action.worded_in(act.about)
            or subject.other_id_in(act.about)
        ):
            continue
        if means_all(act.about):
            return
        named += before_keeping(act.about)
        words = act.about.split()
        verb = next((n for n in range(len(words)) if action.opens(spaced(words[n:]))), 0)
        for position, parts in subject.parts_in(act.about):
            # "Cancel the order with the lamp" and "cancel the lamp order" are of the whole.
            near = spaced(words[min(verb, position) : position + 3])
            ahead = spaced(words[verb:position])
            if not (
                any(n in ahead for n in nouns)
                or subject.key in ahead
                or any(mark + n[1:] in near for p in parts for mark in p.marks for n in nouns)
            ):
                agreed += parts
        rest = spaced(words[verb : verb + _TO_THE_OBJECT])
        heading = act.text.endswith(":")  # The lines below it may narrow it.
        whole |= not (heading or any(subject.parts_in(act.about))) and (
            subject.key in rest or any(n in rest for n in nouns)
        )
    left_out = [part for part in subject.parts if not part.hinted_in(named)]
    if agreed and left_out:
        listed = all(part.hinted_in(offer.said) for part in left_out)
        if not (whole and listed):
            yield _beyond(agreed, left_out, shown, sure=not whole)


def _beyond(
    agreed: list[Part], more: list[Part], shown: tuple[int, ...], *, sure: bool
) -> Objection:
    verb = "agreed to it" if sure else "may have agreed to it only"
    why = f"The user {verb} for {_listed(agreed)}, but the call also affects {_listed(more)}."
    return Objection(why, shown, sure)


def _listed(parts: Sequence[Part]) -> str:
    return first_few([*dict.fromkeys(quote_json(part.label) for part in parts)], 3)
