"""Adds the hook to a project's settings for one client, and keeps whatever else is there."""

import json
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.files import read_text, write_text
from pytest_procedural._base.json_data import Json
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._live.hooks.clients import CLIENTS, Client

_OURS = LazyRegex(r"""procedural(\.exe)?["']? hook\b""")


def install(client: Client, options: Sequence[tuple[str, str]], project: Path) -> Path:
    """An earlier entry of this hook is replaced. Gives the file that was written."""
    path = project / client.settings
    settings = _read(path) if path.exists() else {}
    hook = {"type": "command", "command": _command(client, options, project)}
    is_flat = client is CLIENTS["copilot"]  # The others put hooks in groups that share a matcher.
    if is_flat:
        settings.setdefault("version", 1)
    if not isinstance(hooks := settings.setdefault("hooks", {}), dict):
        raise InputError(path, "`hooks` should be an object.")
    for event in (client.before, *client.after, client.stop):
        if not isinstance(entries := hooks.get(event, []), list):
            raise InputError(path, f"`hooks.{event}` should be a list.")
        hooks[event] = [*_without_ours(entries), hook if is_flat else {"hooks": [hook]}]
    write_text(path, json.dumps(settings, indent=2, ensure_ascii=False) + "\n")
    return path


def _read(path: Path) -> Json:
    try:
        settings = json.loads(read_text(path).strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise InputError(path, f"not valid JSON, so it was left as it is: {error}.") from None
    if not isinstance(settings, dict):
        raise InputError(path, "the settings should be a JSON object.")
    return settings


def _without_ours(entries: list[Any]) -> list[Any]:
    kept = []
    for entry in entries:
        if isinstance(entry, dict) and isinstance(inner := entry.get("hooks"), list) and inner:
            kept += [entry | {"hooks": others}] if (others := _without_ours(inner)) else []
        elif not (isinstance(entry, dict) and _OURS.search(str(entry.get("command")))):
            kept.append(entry)
    return kept


def _command(client: Client, options: Sequence[tuple[str, str]], project: Path) -> str:
    """A client that cannot start a hook lets calls through, so the PATH is not relied on."""

    def spelled(path: Path) -> str:
        if not (path := path.absolute()).is_relative_to(project):
            return shlex.quote(path.as_posix())
        return f'"{client.root}"/{shlex.quote(path.relative_to(project).as_posix())}'

    words = [shlex.quote(Path(sys.executable).as_posix()), "-P -m pytest_procedural hook"]
    for flag, value in options:
        is_file = flag == "--contracts" and Path(value).exists()
        words.append(f"{flag}={spelled(Path(value)) if is_file else shlex.quote(value)}")
    return " ".join(words)
