"""YAML as the 1.2 core schema reads it, with the line of every key."""

import re
from pathlib import Path
from typing import Any

import yaml

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.place import Place, Steps
from pytest_procedural._base.regex import LazyRegex

MAX_DEPTH = 64
MAX_NODES = 200_000  # The limit counts every alias written out.

_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_INTEGER = LazyRegex(r"[-+]?[0-9]{1,100}")
_FLOAT = LazyRegex(r"[-+]?(\.[0-9]{1,100}|[0-9]{1,100}(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_QUOTING = (
    " If the line holds an expression that starts with a quote or a bracket, contains `: `, or"
    " has a comma or a bracket inside `{...}`, put the whole expression in single quotes."
)
#: Advice for what pasting from elsewhere leaves behind, by a pattern that finds it.
_SLIPS = {
    "(?m)^ *\t": " Indent with spaces, not tabs.",
    "(?m)(^ *|:)\xa0": " Replace the non-breaking space on this line or the one before.",
    "(?m)^```": " Remove the ``` lines around the pack.",
}


def read_yaml(text: str, path: Path) -> tuple[Any, Place]:
    """The value of a file's text, and the place from which the line of each key is found."""
    try:
        builder = _Builder(path, text)
        return builder.document(), Place(path, builder.lines)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        near = "\n".join(text.split("\n")[max(line - 2, 0) : line])
        advice = next((said for slip, said in _SLIPS.items() if re.search(slip, near)), _QUOTING)
        raise InputError(f"{path}:{line}", f"not valid YAML: {error.problem}.{advice}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise InputError(path, f"not valid YAML: {str(error).splitlines()[0]}.") from None


def parse_yaml(text: str) -> Any:
    """The value of a text that comes from no file, under the same rules and limits."""
    try:
        return _Builder(Path("text"), text).document()
    except (yaml.YAMLError, UnicodeError) as error:
        raise InputError("text", "not valid YAML.") from error


def parse_events(text: str) -> Any:
    return yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))


class _Builder:
    """Builds values from parser events, since PyYAML's own constructor follows YAML 1.1."""

    def __init__(self, path: Path, text: str) -> None:
        self.lines: dict[Steps, int] = {}
        self._path = path
        self._events = parse_events(text)
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # Value, size and height, by name.
        self._nodes = 0
        self._deepest = 0  # The greatest depth within the value being built.

    def document(self) -> Any:
        found = []
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                found.append(self._value(next(self._events), ()))
                if len(found) > 1 and found[-1] is not None:
                    raise self._error(event, "a file holds one YAML document.")
        return found[0] if found else None

    def _error(self, event: Any, cause: str) -> InputError:
        return InputError(f"{self._path}:{event.start_mark.line + 1}", cause)

    def _value(self, event: Any, steps: Steps) -> Any:
        self.lines.setdefault(steps, event.start_mark.line + 1)
        before, depth, deepest = self._nodes, len(steps), self._deepest
        self._reach(event, depth)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(event, f"no anchor `&{event.anchor}` is complete before this.")
            value, size, height = self._anchors[event.anchor]
            self._reach(event, depth + height)
            self._nodes += size
        else:
            self._nodes += 1
            value = self._build(event, steps)
            if event.anchor:
                self._anchors[event.anchor] = value, self._nodes - before, self._deepest - depth
        self._deepest = max(self._deepest, deepest)
        if self._nodes > MAX_NODES:
            raise self._error(event, f"more than {MAX_NODES:,} values, counting aliases in full.")
        return value

    def _reach(self, event: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self._error(event, f"nested more than {MAX_DEPTH} deep.")
        self._deepest = depth

    def _build(self, event: Any, steps: Steps) -> Any:
        if event.tag:
            cause = "YAML tags are not supported. Quote text that starts with `!`."
            raise self._error(event, cause)
        if isinstance(event, yaml.ScalarEvent):
            return event.value if event.style else _plain(event.value)
        if isinstance(event, yaml.SequenceStartEvent):
            items: list[Any] = []
            while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
                items.append(self._value(item, (*steps, len(items))))
            return items
        mapping: dict[str, Any] = {}
        while not isinstance(key := next(self._events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise self._error(key, f"a key must be plain text.{_QUOTING}")
            inner = (*steps, key.value)
            if key.value in mapping:
                raise self._error(key, f"`{key.value}` is already set on line {self.lines[inner]}.")
            self.lines[inner] = key.start_mark.line + 1 if key.start_mark else 1
            mapping[key.value] = self._value(next(self._events), inner)
        return mapping


def _plain(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else text
