"""What lint reports."""

from pathlib import Path
from typing import Literal, NamedTuple

from pytest_procedural._base.place import Place
from pytest_procedural._base.text import printable

DiagnosticName = Literal[
    "unknown-tool",
    "unknown-argument",
    "unknown-field",
    "wrong-type",
    "outside-enum",
    "missing-key",
    "never-fires",
    "duplicate",
    "unfed-fact",
    "does-not-compile",
    "failing-example",
    "unread-fact",
    "unused-let",
    "missing-per",
    "no-source",
    "unknown-source",
    "unknown-passage",
    "uncovered-rule",
    "mixed-variants",
    "fits-no-trace",
    "never-triggered",
    "never-decided",
    "never-passes",
    "undecided-failure",
    "hidden-failure",
    "never-shown",
    "stale-fact",
]


class Diagnostic(NamedTuple):
    file: Path
    line: int
    name: DiagnosticName
    text: str
    is_error: bool  #: False for a warning, which a sound pack may earn.
    misspelt: bool = False  #: The text already suggests another spelling.

    def __str__(self) -> str:
        severity = "error" if self.is_error else "warning"
        here = Path.cwd()
        file = self.file.relative_to(here) if self.file.is_relative_to(here) else self.file
        return printable(f"{file}:{self.line}: {severity} {self.name}: {self.text}")


def error(place: Place, name: DiagnosticName, text: str, *, sure: bool = True) -> Diagnostic:
    return Diagnostic(place.file, place.line, name, text, is_error=sure)


def warning(place: Place, name: DiagnosticName, text: str) -> Diagnostic:
    return error(place, name, text, sure=False)
