"""Keeping the credentials of a model's provider out of files and messages."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.masking.mask import Mask

#: The settings that are left out of a request. Cassettes are named by the rest, so this is fixed.
_SECRET = LazyRegex(
    r"(^|[_-])(api_?key|key(_id)?|token|secret|password|credentials?|auth(orization)?|headers)$",
    re.IGNORECASE,
)
#: The parts of a request that the model reads. A tool may well have an argument called `password`.
_CONTENT = ("messages", "tools", "tool_choice", "response_format")
_URL = LazyRegex(r"(https?://)(?:[^/\s]*@)?([^?#\s]*)\S*")
_MIN_KEY_LENGTH = 8  # Local servers take any key, and hiding "x" would garble a message.


def without_secrets(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A model's settings, or a request, without the credentials."""
    return {
        name: value if name in _CONTENT else _scrubbed(value)
        for name, value in settings.items()
        if not _SECRET.search(str(name))
    }


def redact(text: str, settings: Mapping[str, Any]) -> str:
    """A provider's error message may quote the key that it was sent."""
    keys = [
        key for key in (*_secrets(settings), *_secrets(os.environ)) if len(key) >= _MIN_KEY_LENGTH
    ]
    return Mask(parts=[{"secrets": keys}]).text(_URL.sub(r"\1\2", text))


def _scrubbed(value: Any) -> Any:
    if isinstance(value, Mapping):
        return without_secrets(value)
    if isinstance(value, list):
        return [_scrubbed(item) for item in value]
    return _URL.sub(r"\1\2", value) if isinstance(value, str) else value


def _secrets(settings: Mapping[str, Any], *, within: bool = False) -> Iterator[str]:
    for name, value in settings.items():
        secret = within or bool(_SECRET.search(str(name)))
        if isinstance(value, Mapping):
            yield from _secrets(value, within=secret)
        elif secret and isinstance(value, str):
            yield value
