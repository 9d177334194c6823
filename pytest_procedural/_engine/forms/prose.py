"""What the forms that read the agent's words share: its prose, and a pack's lists of words."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from msgspec.structs import asdict

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.place import Place
from pytest_procedural._traces.answers.parsing import parse_result

if TYPE_CHECKING:
    from pytest_procedural._engine.language.spec import Spec


_DEFAULTS = "..."  #: In a pack's list of words, this stands for the English ones.
_SENTENCE_END = re.compile(r"(?<=[.!?])[*_]*\s+|\n|\\n")


def word_list(text: str) -> tuple[str, ...]:
    """The phrases between the commas of a text."""
    return tuple(" ".join(phrase.split()) for phrase in text.split(","))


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
        own = [phrase for phrase in phrases if phrase != _DEFAULTS and phrase.strip()]
        if name not in signs:
            plain_phrases(phrases, place / name, skip=_DEFAULTS)
        # A list of the pack's own goes last, so that it wins a phrase that two lists have.
        english = lists.pop(name)
        lists[name] = (*own, *(english if _DEFAULTS in phrases else ()))
    return lists


def scalars(value: Any, *, keys: bool = False) -> Iterator[Any]:
    """The texts and numbers at any depth of a value, and with `keys` its records' keys too."""
    if type(value) is dict:
        yield from value if keys else ()
        value = [*value.values()]
    if type(value) is list:
        for item in value:
            yield from scalars(item, keys=keys)
    elif type(value) in (str, int, float):
        yield value


def prose(text: str) -> str:
    """What a message says. Some agents answer in JSON, and then it is the texts inside."""
    if text.lstrip().startswith("{") and type(data := parse_result(text)) is dict:
        return "\n".join(part for part in scalars(data) if type(part) is str)
    return text


def sentences_of(text: str) -> list[str]:
    """The sentences and lines of a text, as they were written."""
    return _SENTENCE_END.split(text)
