"""The frameworks are installed here, so this is where importing one by mistake would go unseen."""

import subprocess
import sys

FRAMEWORKS = {"agents", "inspect_ai", "langchain", "langchain_core", "mcp", "pydantic_ai"}
PROGRAM = """
import sys
import pytest_procedural._plugin.fixture
from pytest_procedural import Guard
print(*sys.modules)
"""


def test_neither_the_fixture_nor_the_guard_imports_a_framework():
    command = [sys.executable, "-c", PROGRAM]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "pytest_procedural._live.guard.guard" in imported
    assert not FRAMEWORKS.intersection(imported)
