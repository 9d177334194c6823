import copy
import pkgutil
import re
from importlib import import_module

import pytest_procedural
from pytest_procedural._base.regex import LazyRegex


def test_a_lazy_pattern_matches_as_a_compiled_one():
    pattern = LazyRegex("a(b+)", re.IGNORECASE)
    assert pattern.sub(r"\1", "xABBy") == "xBBy"
    assert copy.deepcopy(pattern).findall("ab aB") == ["b", "B"]


def test_every_pattern_of_the_package_compiles():
    """A mistake in one would otherwise show only when some trace first needs it."""
    modules = pkgutil.walk_packages(pytest_procedural.__path__, "pytest_procedural.")
    optional = re.compile(r"adapters|tau2\.|redis|__main__")
    names = [module.name for module in modules]
    patterns = [
        value
        for name in names
        if not optional.search(name)
        for held in vars(import_module(name)).values()
        for value in (
            held.values() if type(held) is dict else held if type(held) is list else [held]
        )
        if type(value) is LazyRegex
    ]
    assert len(patterns) > 200
    assert all(pattern.compiled.pattern == pattern.pattern for pattern in patterns)
