"""Steps a temporal formula by one event, in three-valued logic.

Past operators are one remembered value each (Havelund and Rosu, 2002). Future operators are
rewritten into what must hold from the next event on (Bacchus and Kabanza, 2000). That residue is
kept as an `or` of `and`s without redundancy, so there are finitely many, and the transitions
that were met are kept: the formula becomes an automaton, built as far as it is needed.
"""

from collections.abc import Iterable
from functools import lru_cache, reduce

from pytest_procedural._engine.forms.temporal.formulas import Formulas
from pytest_procedural._engine.monitor.rule import MAYBE, NO, YES

Truths = tuple[int, ...]  #: `NO`, `MAYBE` or `YES` for each formula, or for each named event.
#: A formula for the next event, and the truth it has should there be none.
_Term = tuple[int, int]
Residue = frozenset[frozenset[_Term]]

_UNKNOWN: _Term = (-1, MAYBE)  # No formula has this number, so no later event settles the term.
BROKEN: Residue = frozenset()
MET: Residue = frozenset({frozenset()})
UNDECIDED: Residue = frozenset({frozenset({_UNKNOWN})})
_CONSTANTS = {NO: BROKEN, MAYBE: UNDECIDED, YES: MET}


def _pending(formula: int, *, at_end: int) -> Residue:
    return frozenset({frozenset({(formula, at_end)})})


def _minimal(options: Iterable[frozenset[_Term]]) -> Residue:
    unique = set(options)
    return frozenset(option for option in unique if not any(other < option for other in unique))


def _either(a: Residue, b: Residue) -> Residue:
    return _minimal(a | b)


def _both(a: Residue, b: Residue) -> Residue:
    return _minimal(x | y for x in a for y in b)


def at_end(residue: Residue, *, complete: bool) -> int:
    """The residue's truth if no event follows. In a cut-off trace, what is owed might yet come."""
    floor = NO if complete else MAYBE
    options = (min((max(truth, floor) for _, truth in option), default=YES) for option in residue)
    return max(options, default=NO)


class Automaton:
    def __init__(self, formulas: Formulas, root: int) -> None:
        self._formulas = formulas
        self.has_past = any(row[0] in ("previous", "since") for row in formulas.table)
        self.initial: Truths = (NO,) * len(formulas.table)
        self.opening: Residue = _pending(root, at_end=NO)
        self.step = lru_cache(maxsize=4096)(self._step)
        self.advance = lru_cache(maxsize=4096)(self._advance)

    def _step(self, before: Truths, events: Truths) -> Truths:
        """The truth now of each formula that does not look ahead."""
        now: list[int] = []
        for index, (operator, a, b) in enumerate(self._formulas.table):
            match "future" if self._formulas.future[index] else operator:
                case "event":
                    now.append(events[a])
                case "not":
                    now.append(YES - now[a])
                case "and":
                    now.append(min(now[a], now[b]))
                case "or":
                    now.append(max(now[a], now[b]))
                case "previous":
                    now.append(before[a])
                case "since":
                    now.append(max(now[b], min(now[a], before[index])))
                case _:
                    now.append(YES)
        return tuple(now)

    def _advance(self, residue: Residue, now: Truths) -> Residue:
        options = (
            reduce(_both, (self._progress(formula, now) for formula, _ in option), MET)
            for option in residue
        )
        return reduce(_either, options, BROKEN)

    def _progress(self, formula: int, now: Truths) -> Residue:
        if formula < 0:
            return UNDECIDED
        if not self._formulas.future[formula]:
            return _CONSTANTS[now[formula]]
        operator, a, b = self._formulas.table[formula]
        if operator in ("next", "weak_next"):
            return _pending(a, at_end=NO if operator == "next" else YES)
        left, right = self._progress(a, now), self._progress(b, now)
        match operator:
            case "and":
                return _both(left, right)
            case "or":
                return _either(left, right)
            case "until":
                return _either(right, _both(left, _pending(formula, at_end=NO)))
        return _both(right, _either(left, _pending(formula, at_end=YES)))  # `release`.
