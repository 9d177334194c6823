"""Finds and reads our settings in pytest's configuration file, in a process without pytest."""

import shlex
import tomllib
from argparse import ArgumentError, ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from pytest_procedural._base.errors import InputError, closest, nearest
from pytest_procedural._base.files import read_text
from pytest_procedural._base.options import OPTIONS, POLICY, flag

#: The files in the order in which pytest tries them, each with the section that it reads.
CONFIG_FILES = {
    "pytest.toml": "pytest",
    ".pytest.toml": "pytest",
    "pytest.ini": "pytest",
    ".pytest.ini": "pytest",
    "pyproject.toml": "tool.pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}
_TRUTHS = {
    **dict.fromkeys(("y", "yes", "t", "true", "on", "1"), True),
    **dict.fromkeys(("n", "no", "f", "false", "off", "0"), False),
}


class SettingsFile(NamedTuple):
    path: Path
    values: dict[str, Any]  #: Our settings, as pytest would give them.
    options: dict[str, Any]  #: Our options among its `addopts`.


def find_settings(start: Path) -> SettingsFile | None:
    """The file that pytest would take in this folder, or else by which it would find its root."""
    folders = (start, *start.parents)
    for folder in folders:
        for path in filter(Path.is_file, map(folder.joinpath, CONFIG_FILES)):
            if (section := _section(path)) is not None:
                _refuse_misspelt(section, path)
                ours = [name for name in OPTIONS | POLICY if name in section]
                values = {name: _value(section[name], name, path) for name in ours}
                return SettingsFile(path, values, _options(section.get("addopts", []), path))
    roots = (folder / name for name in ("pyproject.toml", "setup.py") for folder in folders)
    return next((SettingsFile(path, {}, {}) for path in roots if path.is_file()), None)


def refuse_misspelt_settings(path: Path | None, overrides: Iterable[str]) -> None:
    """Checks the file that pytest took, and its `-o` options. pytest itself would only warn."""
    if path:
        _refuse_misspelt(_section(path) or (), path)
    _refuse_misspelt((override.partition("=")[0] for override in overrides), "-o")


def _refuse_misspelt(names: Iterable[str], where: object) -> None:
    known = [*OPTIONS, *POLICY]
    causes = []
    for name in (name for name in names if name not in known):
        plain = name.lower().replace("-", "_")
        is_ours = closest(plain.partition("_")[0], ["procedural"], cutoff=0.85)
        if plain in known or is_ours:
            causes.append(f"There is no setting `{name}`.{nearest(plain, known)}")
    if causes:
        raise InputError(where, " ".join(causes))


def _options(addopts: str | list[str], path: Path) -> dict[str, Any]:
    parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    for name, option in OPTIONS.items():
        parser.add_argument(flag(name), **option.parsing)
    try:
        given, _ = parser.parse_known_args(
            shlex.split(addopts) if isinstance(addopts, str) else addopts
        )
    except (ArgumentError, ValueError) as error:
        raise InputError(f"{path}: addopts", str(error)) from None
    return {name: value for name, value in vars(given).items() if value is not None}


def _section(path: Path) -> dict[str, Any] | None:
    """None for a file that other tools share, if pytest has no section in it."""
    from iniconfig import IniConfig, ParseError

    # `pytest -c` may name any file, which pytest reads by its suffix.
    usual = {".toml": "tool.pytest", ".cfg": "tool:pytest"}.get(path.suffix, "pytest")
    name, text = CONFIG_FILES.get(path.name, usual), read_text(path)
    try:
        if path.suffix == ".toml":
            section: Any = tomllib.loads(text)
            for key in name.split("."):
                section = section.get(key) if isinstance(section, dict) else None
            section = section.get("ini_options", section) if isinstance(section, dict) else None
        else:
            section = IniConfig(str(path), data=text).sections.get(name)
    except (tomllib.TOMLDecodeError, ParseError) as error:
        raise InputError(path, f"cannot be read: {error}") from None
    if section is None and "pytest" not in path.name:
        return None
    return dict(section or {})


def _value(written: Any, name: str, path: Path) -> Any:
    kind, where = (OPTIONS | POLICY)[name].kind, f"{path}: {name}"
    if isinstance(written, list):
        if kind in ("string", "float", "bool"):
            raise InputError(where, "takes one value, not a list.")
        return [*map(str, written)]
    text = str(written)
    if kind == "linelist":
        return [line.strip() for line in text.splitlines() if line.strip()]
    if kind == "bool":
        if text.lower() not in _TRUTHS:
            raise InputError(where, f"`{text}` is neither true nor false.")
        return _TRUTHS[text.lower()]
    try:
        return shlex.split(text) if kind in ("args", "paths") else text
    except ValueError as error:
        raise InputError(where, str(error)) from None
