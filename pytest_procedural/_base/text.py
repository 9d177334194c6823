"""Showing untrusted text."""

import re
from collections.abc import Sequence

from pytest_procedural._base.json_data import dumps
from pytest_procedural._base.regex import LazyRegex

# Controls, lone surrogates, line separators, direction overrides and XML's two non-characters.
_UNSAFE = LazyRegex(
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# GitHub Actions, Azure Pipelines and TeamCity obey these anywhere in a line of a job's log.
_RUNNER_COMMAND = LazyRegex(r"(##(?:vso|teamcity)?)\[", re.IGNORECASE)
# GitHub Actions also obeys a line that starts so, however it is indented.
_RUNNER_LINE = LazyRegex(r"^([^\S\n]*):(?=:)", re.MULTILINE)


def printable(text: str, keep: str = "") -> str:
    """Spell out what a terminal or a CI runner would obey, or XML and UTF-8 cannot hold."""
    if "##" in text:
        text = _RUNNER_COMMAND.sub(r"\1\\x5b", text)
    if text.isprintable():
        return text
    return _UNSAFE.sub(lambda m: m[0] if m[0] in keep else ascii(m[0])[1:-1], text)


def for_log(*lines: str) -> str:
    """Whole lines as one printable text. It comes last, since wrapping decides how lines start."""
    return _RUNNER_LINE.sub(r"\1\\x3a", printable("\n".join(lines), keep="\n"))


def clip(text: str, width: int) -> str:
    """One printable line of about `width` characters."""
    line = " ".join(text[: width * 4].split())
    if len(line) > width or len(text) > width * 4:
        line = line[: width - 3] + "..."
    return printable(line)


def as_json(value: object, width: int = 120) -> str:
    """A value as one short printable line of JSON."""
    text = dumps(value)
    return printable(text if len(text) <= width else text[: width - 3] + "...")


def first_few(names: Sequence[str], most: int) -> str:
    """A short list, such as "a, b and 3 more"."""
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def series(names: Sequence[str], joint: str) -> str:
    """A list as prose, such as "a, b or c"."""
    return f" {joint} ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
