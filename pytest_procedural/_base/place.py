"""A position in a YAML file, for error messages."""

from __future__ import annotations

from pathlib import Path

from msgspec import Struct

Steps = tuple[str | int, ...]


class Place(Struct, frozen=True):
    """A position in a YAML file. `place / "key"` is the position of that key."""

    file: Path
    lines: dict[Steps, int]
    steps: Steps = ()

    def __truediv__(self, step: str | int) -> Place:
        # A step that is not in the file (a list of one written bare, a default) stays put.
        steps = (*self.steps, step)
        return Place(self.file, self.lines, steps) if steps in self.lines else self

    @property
    def line(self) -> int:
        return self.lines.get(self.steps, 1)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    def __repr__(self) -> str:
        return f"<Place {self}>"
