"""Compares a call's values with those that were read back to the user."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from pytest_procedural._engine.forms.consent.subject import as_words
from pytest_procedural._engine.forms.consent.turns import Objection, Turn
from pytest_procedural._engine.speech.text import leaves, name_parts
from pytest_procedural._engine.speech.values import RELATIVE, Value, held_values, stated_values
from pytest_procedural._traces.masking.quoting import quote_json

_MOST_VALUES = 50


class CallValues:
    """What a call's arguments hold."""

    def __init__(self, args: dict[str, Any], failed: Any = None) -> None:
        """`failed` are the arguments of the call that this one tries again, if any."""
        self._args, self._failed = args, failed
        self._stated: dict[Turn, list[Value]] = {}

    @cached_property
    def _held(self) -> list[Value]:
        return [*dict.fromkeys(held_values(self._args))][:_MOST_VALUES]

    @cached_property
    def _texts(self) -> dict[str, str]:
        """Each with its `spaced` words."""
        texts = leaves(self._args)[:_MOST_VALUES]
        return {
            text: as_words(text)
            for text in texts
            if (text[1:] and text.lower() != text.upper()) or not text.isascii()
        }

    def _in(self, turn: Turn) -> list[Value]:
        """The values that a turn states, other than within a name such as "37 North"."""
        if turn not in self._stated:
            text = turn.text.lower()
            for name in self._texts:
                text = text.replace(name.lower(), " ") if " " in name else text
            self._stated[turn] = stated_values(text, {value.kind for value in self._held})
        return self._stated[turn]

    def spelt_out_in(self, turn: Turn) -> bool:
        """Whether the agent gave one of the values, by which it can propose a call unnamed."""
        return any(map(turn.offer.__contains__, self._texts.values())) or bool(self._spelt(turn))

    def _spelt(self, turn: Turn) -> set[str]:
        texts = {text for text, words in self._texts.items() if words in turn.offer}
        return texts | {held.text for held in self._held if any(map(held.fits, self._in(turn)))}

    def corrected(self, offer: Turn, answer: Turn, at: int) -> Objection | None:
        """The user answered with another value, and the call keeps the one that was offered."""
        for held in self._unmatched(self._held, answer):
            others = [v for v in self._rivals(held, answer) if RELATIVE not in v.readings]
            if others and not held.in_a_list and any(map(held.fits, self._in(offer))):
                why = f"The user answered with {quote_json(others[0].text)}, but {_has(held)}."
                return Objection(why, (at - 1, at))
        return None

    def stale(self, refused: Turn, accepted: Turn, at: int) -> Objection | None:
        """The user corrected a read-back, and the call has nothing that was not in that one."""
        before, after = self._spelt(refused), self._spelt(accepted)
        left = [text for text in before - after if not (text.isupper() and text[4:])]
        if after < before and left:  # An id goes without saying.
            old = quote_json(min(left))
            why = f"The call has {old}, from a read-back that the user then corrected."
            return Objection(why, (at - 3, at - 2, at - 1, at), sure=False)
        return None

    def differences(self, talk: dict[int, Turn], at: int) -> Iterator[Objection]:
        """A value is held to the latest read-back that gives one of its kind.

        `talk` is the turns since the last agreed call, and the user agreed in `talk[at]`.
        """
        unheard = self._held
        for number in range(at - 1, min(talk) - 1, -2):
            # An earlier turn counts if it was a read-back, which the user then corrected in part.
            turn = talk[number]
            if not unheard:
                return
            if not (number == at - 1 or (turn.of("ask") and self.spelt_out_in(turn))):
                continue
            unheard = self._unmatched(unheard, turn)
            for held in unheard:
                if spare := self._rivals(held, turn):
                    yield from self._difference(held, spare, talk, number, at)
            # The rows of a list are held to the latest read-back alone.
            unheard = [v for v in unheard if not (v.in_a_list or self._rivals(v, turn))]
        answers = [turn for number, turn in talk.items() if number >= at and number % 2]
        for held in unheard:
            if any(held.fits(v) for turn in answers for v in self._in(turn)):
                why = f"The agent never read back that {_has(held)}."
                yield Objection(why, (at - 1, at), sure=False)

    def _rivals(self, held: Value, turn: Turn) -> list[Value]:
        """The values in a turn that may be meant for this one, and fit none of the call's."""
        kin = [value for value in self._held if value.kind == held.kind]
        stated = {value.readings: value for value in self._in(turn) if value.kind == held.kind}
        # A total may include what was there before: "add 2 bags" can make a total of 3.
        if held.kind == "count" and any("total" in name_parts(value.name) for value in kin):
            return []
        # An offer to try again is full of other numbers, and seldom repeats what stays the same.
        if held.kind == "count" and held in held_values(self._failed):
            return []
        # Of a list, people give the sum, or only the rows that change.
        if held.in_a_list and (len(stated) != len(kin) or len({v.name for v in kin}) > 1):
            return []
        return [value for value in stated.values() if not any(map(value.fits, self._held))]

    def _difference(
        self, held: Value, rivals: list[Value], talk: dict[int, Turn], number: int, at: int
    ) -> Iterator[Objection]:
        shown = (*dict.fromkeys((number, at - 1, at)),)
        if not any(RELATIVE in value.readings for value in rivals):
            # Among more values than the call has, the spare one may be of something else.
            lacking = [v for v in self._unmatched(self._held, talk[number]) if v.kind == held.kind]
            why = f"The agent said {quote_json(rivals[0].text)}, but {_has(held)}."
            answers = (talk[n] for n in range(number + 1, at, 2))
            mended = any(held.fits(value) for answer in answers for value in self._in(answer))
            yield Objection(
                why, shown, len(rivals) <= len(lacking) and not (held.in_a_list or mended)
            )
            return
        # "Tomorrow" cannot be placed, but the user may have given that day by its date.
        for earlier in range(number - 1, min(talk), -2):
            if dates := [value for value in self._in(talk[earlier]) if value.kind == "date"]:
                placed = not any(RELATIVE in v.readings or v.fits(held) for v in dates)
                offered = any(map(held.fits, self._in(talk[earlier - 1])))
                if (placed and self._rivals(held, talk[earlier])) or (
                    offered and not any(map(held.fits, dates))
                ):
                    why = f"The user said {quote_json(dates[0].text)}, but {_has(held)}."
                    yield Objection(why, (earlier, *shown), sure=False)
                return

    def _unmatched(self, values: Sequence[Value], turn: Turn) -> list[Value]:
        """Each stated count stands for one of the call's, so "2" is not both rooms and nights."""
        stated, left = [*self._in(turn)] if values else [], []
        for held in values:
            if (match := next(filter(held.fits, stated), None)) is None:
                left.append(held)
            elif held.kind == "count":
                stated.remove(match)
        return left


def _has(held: Value) -> str:
    return f"the call has {quote_json(held.text)} as {quote_json(held.name)}"
