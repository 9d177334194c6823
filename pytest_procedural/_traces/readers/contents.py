"""What a reader makes of one file: its traces, and an error for each that is bad."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct

from pytest_procedural._base.errors import InputError
from pytest_procedural._traces.model import Trace
from pytest_procedural._traces.readers.coercion import Malformed
from pytest_procedural._traces.readers.decoding import TOO_DEEP

SIMPLEST_LOG = (
    'Save each conversation as a line of a .jsonl file, {"messages": [...]}, with OpenAI chat '
    "messages, or add a reader with the hook `pytest_procedural_readers`."
)
NO_READER = f"fits no reader. {SIMPLEST_LOG}"


class Contents(Struct, kw_only=True):
    traces: list[Trace] = []
    errors: list[InputError] = []
    is_run: bool = False  #: The file is a run of its own, however few traces it has.
    trials: int | None = None  #: How many trials of each task the file says were planned.
    skipped: str | None = None  #: Why the file is plainly not a trace.
    is_idle: bool = False  #: The skipped file is the log of a session in which nothing happened.
    parts: list[Path] = []  #: Other files that were read as part of this one.
    #: The ids by which other files' spans may belong to the same conversations.
    links: frozenset[tuple[str, ...]] = frozenset()
    span_ids: frozenset[tuple[str, str]] = frozenset()
    rest: Any = None  #: What of the file's JSON went into no trace, and so must hold no turn.

    def add(self, read: Callable[[], Trace], *, where: object, label: str = "") -> None:
        """Read one trace, so that a bad one costs only itself. `label` says which it was."""
        try:
            self.traces.append(read())
        except Exception as error:
            self.errors.append(as_input_error(error, where, label))


def as_input_error(error: Exception, where: object, label: str = "") -> InputError:
    """Any error as an `InputError`. It is a new one, as a traceback keeps the file in memory."""
    if isinstance(error, InputError):
        return InputError(error.where, error.cause)
    if isinstance(error, Malformed):
        cause = str(error)
    elif isinstance(error, RecursionError):
        cause = TOO_DEEP
    else:  # A fault of ours must not stop the other files from being judged.
        cause = f"an unexpected {type(error).__name__} in the reader. Please report it."
    return InputError(where, f"{label}: {cause}" if label else cause)
