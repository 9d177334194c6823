"""Shows a short piece of a trace. Credentials are hidden before the cut, so no half of one stays.

Messages are formatted deep inside expressions, which know of no conversation, so the caller sets
the mask with a `MaskScope`. Without one, credentials are still found by name and shape.
"""

from contextvars import ContextVar
from typing import Any

from pytest_procedural._base.text import as_json, clip
from pytest_procedural._traces.masking.mask import Mask

#: How far beyond a cut a text is searched, for the end of a credential that starts before it.
SEARCH_MARGIN = 10_000
_CURRENT_MASK: ContextVar[Mask] = ContextVar("mask")
_BY_NAME_AND_SHAPE = Mask()


class MaskScope:
    """A block in which all quoting uses this mask."""

    __slots__ = ("_mask", "_token")

    def __init__(self, mask: Mask) -> None:
        self._mask = mask

    def __enter__(self) -> None:
        self._token = _CURRENT_MASK.set(self._mask)

    def __exit__(self, *_: object) -> None:
        _CURRENT_MASK.reset(self._token)


def masked(value: Any) -> Any:
    """Text or data, whole but for its credentials."""
    return _CURRENT_MASK.get(_BY_NAME_AND_SHAPE).data(value)


def quote(text: str, width: int) -> str:
    """`clip`, for text that may hold a credential."""
    return clip(masked(text[: width + SEARCH_MARGIN]), width)


def quote_json(value: object, width: int = 120) -> str:
    """`as_json`, for data that may hold a credential."""
    return as_json(masked(value), width)
