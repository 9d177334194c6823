"""Asks and agreements that no list can hold, and that are known by their shape."""

from collections.abc import Iterator

from pytest_procedural._engine.forms.consent.english import (
    APPROVING,
    AUXILIARIES,
    DETERMINERS,
    GLUE,
    PERSONS,
    PRONOUNS,
    WH_WORDS,
)
from pytest_procedural._engine.forms.consent.wording import QUESTION, clause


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


def nods(words: list[str], *, opening: bool) -> Iterator[tuple[str, int, int]]:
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
