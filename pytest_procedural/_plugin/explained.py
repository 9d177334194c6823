"""What all our nodes share: they pass for ordinary tests, and their failures are text."""

import sys
from functools import cached_property
from typing import Any

import pytest

from pytest_procedural._base.text import for_log


class Explained(Exception):
    """A failure that is all in its text."""


def procedural_check() -> None:
    """A check by pytest-procedural."""


class OrdinaryNode:
    """What conftests and plugins read of a node, since they take it to come from a Python file."""

    module = sys.modules[__name__]
    obj: Any = module
    cls = instance = None


class ExplainedItem(OrdinaryNode, pytest.Item):
    """To a hook, this is a test function without arguments. No fixture ever runs for it."""

    function = obj = staticmethod(procedural_check)

    @cached_property
    def originalname(self) -> str:
        return self.name

    @cached_property
    def fixturenames(self) -> list[str]:
        return []

    @cached_property
    def funcargs(self) -> dict[str, object]:
        return {}

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        # pytest's own method takes tens of milliseconds to format a traceback that nobody needs.
        if isinstance(excinfo.value, Explained | pytest.xfail.Exception):
            return for_log(str(excinfo.value))
        return super().repr_failure(excinfo, style)
