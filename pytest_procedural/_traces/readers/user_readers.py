"""Offering a file to the readers that a user added."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.text import clip
from pytest_procedural._traces.readers.contents import Contents
from pytest_procedural._traces.readers.formats import Reader, read_record


def try_readers(path: Path, readers: Sequence[Reader], document: Any) -> Contents | None:
    """What the first of the user's readers to claim the file makes of it, if any claims it."""
    for reader in readers:
        name = getattr(reader, "__name__", type(reader).__name__)
        try:
            if (answer := reader(path, document)) is None:
                continue
            records = [answer] if isinstance(answer, Mapping) else list(answer)
        except Exception as error:
            cause = f"raised {type(error).__name__}: {clip(str(error), 300)}"
            raise InputError(path, f"the reader `{name}` {cause}") from error
        return _read_records(path, name, records)
    return None


def _read_records(path: Path, name: str, records: Sequence[Any]) -> Contents:
    contents = Contents(is_run=len(records) > 1)
    for position, record in enumerate(records):
        label = f"conversation {position} from the reader `{name}`"
        read = partial(read_record, record, position=position, count=len(records))
        contents.add(read, where=path, label=label)
    if not records:
        contents.skipped = f"the reader `{name}` found no conversation in it"
    return contents
