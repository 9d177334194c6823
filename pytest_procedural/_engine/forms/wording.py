"""What the forms that read words share: a pack's lists, and the settling of what is unsure."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from msgspec.structs import asdict

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.place import Place
from pytest_procedural._engine.expressions.values import NotProvided, Unknown
from pytest_procedural._engine.language.patterns import DECLARED_GROUPS
from pytest_procedural._engine.speech.english import MONEY
from pytest_procedural._engine.speech.money import AmountReader
from pytest_procedural._traces.masking.quoting import masked

if TYPE_CHECKING:
    from pytest_procedural._engine.language.context import Context
    from pytest_procedural._engine.language.spec import Spec
    from pytest_procedural._engine.monitor.memory import Memory

_DEFAULTS = "..."  #: In a pack's list of words, this stands for the English ones.


def plain_phrases(phrases: list[str], place: Place, *, skip: str | None = None) -> list[str]:
    for position, phrase in enumerate(phrases):
        wordless = not any(map(str.isalnum, phrase))
        if phrase != skip and (wordless or not set(phrase).isdisjoint("\\|*^[]")):
            cause = f"`{phrase}` is not a plain word or phrase."
            raise InputError(place / position, f"{cause} List each one; there are no patterns.")
    return [phrase for phrase in phrases if phrase != skip]


def word_lists(
    defaults: Mapping[str, tuple[str, ...]], given: Spec, place: Place, signs: Collection[str] = ()
) -> dict[str, tuple[str, ...]]:
    """The English lists, each replaced or extended by the pack's own list of that name.

    The lists named in `signs` may hold entries that are no words, such as `$`.
    """
    lists = dict(defaults)
    for field, phrases in asdict(given).items():
        if phrases is None:
            continue
        name = field.removesuffix("_")  # A key such as `if` is no name in Python.
        if name not in lists:
            text = f"{place / name}: the list `{name}` is no longer read. Remove it."
            warnings.warn(text, FutureWarning, stacklevel=1)
            continue
        own = [phrase for phrase in phrases if phrase != _DEFAULTS and phrase.strip()]
        if name not in signs:
            plain_phrases(phrases, place / name, skip=_DEFAULTS)
        # A list of the pack's own goes last, so that it wins a phrase that two lists have.
        english = lists.pop(name)
        lists[name] = (*own, *(english if _DEFAULTS in phrases else ()))
    return lists


def action_words(
    given: Mapping[str, list[str]], context: Context, place: Place
) -> Iterator[tuple[str, str]]:
    """Each tool or `*` pattern under `action`, with each of its phrases."""
    for name, phrases in given.items():
        for tool in context.tool_names([name], place / name):
            if tool in DECLARED_GROUPS:
                cause = f"`{tool}` is no one action. Name tools, or your own group."
                raise InputError(place / name, cause)
            yield from ((tool, phrase) for phrase in plain_phrases(phrases, place / name))


def settle(memory: Memory, doubt: Unknown, question: str, data: Any) -> bool:
    """The judge's answer to what the reader is unsure of. With no judge, raises the doubt."""
    try:
        return memory.ask(question, masked(data)) >= 0.5
    except NotProvided:
        raise doubt from None
    except Unknown as failure:
        raise Unknown.because(f"{doubt}, and {failure}", doubt.remedy) from None


def amount_reader(given: Spec, place: Place) -> AmountReader:
    try:
        return _amount_reader(tuple(word_lists(MONEY, given, place, signs={"currency"}).items()))
    except ValueError as error:
        raise InputError(place / "numbers", str(error)) from None


@lru_cache(maxsize=32)
def _amount_reader(lists: tuple[tuple[str, tuple[str, ...]], ...]) -> AmountReader:
    """Contracts with the same lists share a reader, and so read each message once."""
    return AmountReader(dict(lists))
