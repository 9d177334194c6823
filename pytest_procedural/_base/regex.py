"""Regular expressions that are compiled when they are first used.

The package has hundreds, and a hook or a guard needs few of them before its first answer.
"""

import re
from functools import cached_property
from typing import TYPE_CHECKING


class LazyRegex:
    """Has the methods of a compiled pattern. Each is kept, so a later call costs nothing more."""

    def __init__(self, pattern: str, flags: int = 0) -> None:
        self.pattern, self._flags = pattern, flags

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern, self._flags)

    if TYPE_CHECKING:
        _any = re.compile("")
        match, fullmatch, search = _any.match, _any.fullmatch, _any.search
        findall, finditer, split, sub = _any.findall, _any.finditer, _any.split, _any.sub
    else:

        def __getattr__(self, name):
            if name.startswith("_"):  # `copy` and `pickle` ask an empty instance for their hooks.
                raise AttributeError(name)
            setattr(self, name, method := getattr(self.compiled, name))
            return method
