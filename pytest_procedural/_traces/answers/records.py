"""Reads a text as a record, whether it is JSON, a Python literal, YAML or `key: value` lines."""

import re
from collections import Counter
from contextlib import suppress
from typing import Any

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.answers.parsing import parse_result

_FENCED = LazyRegex(r"```\w*\n(.*)\n```", re.DOTALL)
_LINE = LazyRegex(r"(?:[-*] +)?([^\W\d][^:]{0,80}):(?:[ \t]+(.*))?")
#: An indented line after a key without a value, a list's item, or the start of a document.
_NESTED = LazyRegex(r":[ \t]*[|>]?-?\r?\n[ \t-]|^(?:- |---|[{\[])")
_COMMENT = LazyRegex(r"\s# .*")


def read_record(text: str) -> dict[str, Any] | list[Any] | None:
    """The record or the list that a text holds, if it holds one."""
    text = text.strip()
    text = fenced[1] if (fenced := _FENCED.fullmatch(text)) else text
    data = parse_result(text)
    if type(data) is str and data != text:  # JSON that was encoded twice.
        return read_record(data)
    if type(data) is str and _NESTED.search(text):
        data = _yaml(text)
    if isinstance(data, dict | list):
        return data
    lines = [found for line in text.splitlines() if (found := _LINE.fullmatch(line.strip()))]
    # A key that has two lines has no one value.
    counts = Counter(line[1] for line in lines)
    return {
        line[1].strip(): _value(line[2] or "") for line in lines if counts[line[1]] == 1
    } or None


def _value(text: str) -> Any:
    """As YAML reads it, but `#W1` is no comment, `02134` is no number, and `a: b` is no record."""
    text = _COMMENT.sub("", text).strip()
    if text[:1] == "#" or (text[:1] == "0" and text[1:2].isdigit()):
        return text
    value = _yaml(text)
    if isinstance(value, dict | list | str):
        return value if text[:1] in "[{\"'" else text
    return text if " " in text else value


def _yaml(text: str) -> Any:
    """The text's value, or the text itself if it is no YAML."""
    from pytest_procedural._base.yaml_loader import parse_yaml  # A hook has no time for PyYAML.

    with suppress(InputError):
        return parse_yaml(text)
    return text
