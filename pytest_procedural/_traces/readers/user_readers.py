"""Offering a file to the readers that a user added."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.text import clip
from pytest_procedural._traces.readers.contents import Contents
from pytest_procedural._traces.readers.formats import Reader, read_record


def try_readers(
    path: Path, readers: Sequence[Reader], document: Any, *older: Any
) -> Contents | None:
    """What the first of the user's readers to claim the file makes of it, if any claims it.

    `older` is the form in which the first release gave this document, where that was another.
    A reader that makes nothing of `document` is offered that too.
    """
    for reader in readers:
        answers: list[Contents | Exception | None] = []
        for form in (document, *older):
            answers.append(answer := _ask(reader, path, form))
            if isinstance(answer, Contents) and answer.traces:
                return answer
        # A reader may trip over the type of one form, as long as it has an answer for the other.
        fitting = [a for a in answers if not isinstance(a, AttributeError | TypeError | KeyError)]
        if isinstance(answer := next(filter(None, fitting or answers), None), Exception):
            cause = f"raised {type(answer).__name__}: {clip(str(answer), 300)}"
            raise InputError(path, f"the reader `{_name(reader)}` {cause}") from answer
        if answer:
            return answer
    return None


def _name(reader: Reader) -> str:
    return getattr(reader, "__name__", type(reader).__name__)


def _ask(reader: Reader, path: Path, document: Any) -> Contents | Exception | None:
    name = _name(reader)
    try:
        if (answer := reader(path, document)) is None:
            return None
        records = [answer] if isinstance(answer, Mapping) else list(answer)
    except Exception as error:
        return error
    contents = Contents(is_run=len(records) > 1)
    for position, record in enumerate(records):
        label = f"conversation {position} from the reader `{name}`"
        read = partial(read_record, record, position=position, count=len(records))
        contents.add(read, where=path, label=label)
    if not records:
        contents.skipped = f"the reader `{name}` found no conversation in it"
    return contents
