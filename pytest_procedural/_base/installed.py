"""What is installed: this package's release, and the pytest plugins with one of our hooks."""

import os
from functools import cache
from importlib.metadata import EntryPoint, entry_points, version
from importlib.util import find_spec
from pathlib import Path

HOOK_PREFIX = "pytest_procedural_"


@cache
def release() -> str:
    return version("pytest-procedural")


def installed_plugins() -> list[str]:
    """Each plugin as `module` or `module:object`, chosen by the same variables as in pytest."""
    named = [name for name in os.environ.get("PYTEST_PLUGINS", "").split(",") if name]
    if os.environ.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
        return named
    found = (entry for entry in entry_points(group="pytest11") if _may_have_hooks(entry))
    return named + sorted(entry.value for entry in found)


def _may_have_hooks(entry: EntryPoint) -> bool:
    """Search the plugin's source for our hooks, since importing a plugin can take seconds."""
    package = entry.module.partition(".")[0]
    if package == "pytest_procedural" or (spec := find_spec(package)) is None:
        return False
    folders = map(Path, spec.submodule_search_locations or ())
    files = [file for folder in folders for file in folder.rglob("*.py")] or [
        Path(f"{spec.origin}")
    ]
    return any(not file.is_file() or HOOK_PREFIX.encode() in file.read_bytes() for file in files)
