"""Keeps the agent from changing the files that say what the hook checks, and whether it runs."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pytest_procedural._engine.expressions import paths
from pytest_procedural._engine.expressions.event import Event
from pytest_procedural._engine.expressions.values import Unknown
from pytest_procedural._engine.expressions.workspace import cwd, files, workspace
from pytest_procedural._live.hooks.clients import CLIENTS

#: In a project's folder or the user's, each of these can hold the hook or switch it off.
_SETTINGS = (
    *(client.settings for client in CLIENTS.values()),
    *(".claude/settings.local.json", ".codex/config.toml", ".copilot/config.json"),
    *(".copilot/settings.json", ".github/copilot/settings.json"),
    ".github/copilot/settings.local.json",
)


def changed_by(call: Event, packs: Iterable[Path]) -> str | None:
    """One of these files that the call would change or remove, if there is any."""
    with suppress(Unknown):  # Whether that is let through is for the contracts to say.
        known = [f for f in files(call) if type(f["path"]) is str and type(f["action"]) is str]
        if not (changes := [f for f in known if f["action"] not in ("read", "load")]):
            return None
        roots = {workspace(call), cwd(call), "~", os.environ.get("CLAUDE_PROJECT_DIR", "~")}
        own = [f"{os.path.expanduser(root)}/{name}" for root in roots for name in _SETTINGS]  # noqa: PTH111
        own += [str(spelling) for pack in packs for spelling in (pack.absolute(), pack.resolve())]
        for path in sorted(map(paths.normalize, own)):
            if any(_reaches(file, path) for file in changes):
                return path
    return None


def _reaches(file: dict[str, str], own: str) -> bool:
    path = paths.normalize(os.path.expanduser(file["path"]))  # noqa: PTH111
    source = str(file["source"]).rpartition("/")[2]  # What is copied into a folder keeps its name.
    if own in (path, f"{path}/{source}"):
        return True
    steps, parts = path.split("/"), own.split("/")
    if "**" in path or path.endswith("/*") or not Path(own).exists():
        return False  # It stands for some files of a folder, and which is not known.
    may_cover = len(steps) == len(parts) or (len(steps) < len(parts) and file["action"] == "delete")
    return may_cover and all(map(paths.matches_glob, parts, steps))
