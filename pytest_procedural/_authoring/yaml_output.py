"""Writes values as one line of YAML that the pack loader reads back unchanged."""

import json
import re
from typing import Any

from pytest_procedural._base.regex import LazyRegex

_BARE = LazyRegex(r"[A-Za-z_$][\w$./-]*", re.ASCII)
_BARE_LINE = LazyRegex(r"[A-Za-z_][\w .,()\[\]{}\"=/-]*[\w.)\]}]", re.ASCII)
# The last six are for editors, which may read YAML 1.1.
_WORDS = frozenset({"true", "false", "null", "yes", "no", "on", "off", "y", "n"})


def line(value: Any) -> str:
    """A value that follows its key on a line of its own, where fewer texts need quotes."""
    bare = type(value) is str and _BARE_LINE.fullmatch(value) and value.lower() not in _WORDS
    return value if bare else flow(value)


def flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(str(k))}: {flow(item)}" for k, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    if _BARE.fullmatch(value) and value.lower() not in _WORDS:
        return value
    return '"' + "".join(map(_character, value)) + '"'


def _character(character: str) -> str:
    if character.isprintable():
        return f"\\{character}" if character in '"\\' else character
    # YAML has no way to write a lone surrogate.
    return "\ufffd" if 0xD800 <= ord(character) <= 0xDFFF else f"\\U{ord(character):08x}"
