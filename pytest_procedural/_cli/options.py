"""Gives a subcommand its share of the options, and the project that they describe."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pytest_procedural._audit.project import Plugins, Project
from pytest_procedural._audit.settings_file import SettingsFile, find_settings
from pytest_procedural._base.options import OPTIONS, flag
from pytest_procedural._base.text import first_few, printable

REPORTS = ("json", "markdown", "html")
JUDGE = ("judge", "judge_url", "cassettes", "replay")
TOOLS_HELP = "OpenAI, Anthropic or MCP tool definitions"
#: These settings say what a pytest run reads, writes and imports. A command is told that itself.
_ONE_RUN = ("items", "shard", "executor", *REPORTS)
_FOR_PYTEST = {"traces", *(f"procedural_{name}" for name in _ONE_RUN)}


class Configured(Project):
    """The project as a command's options and, behind them, pytest's configuration describe it."""

    def __init__(
        self, options: Mapping[str, Any], plugins: Plugins, file: SettingsFile | None
    ) -> None:
        self.settings, added = (
            _for_commands(values) for values in (file[1:] if file else ({}, {}))
        )
        given = {name: value for name, value in options.items() if value is not None}
        # As in pytest, a repeatable option adds to those of `addopts`, and any other replaces it.
        both = {k: [*v, *given.get(k, ())] for k, v in added.items() if isinstance(v, list)}
        super().__init__(added | given | both, plugins)
        self.in_use = sorted({*self.settings, *map(flag, added)})  #: What is taken from the file.
        if file:
            self.settings_file = os.path.relpath(file.path)
            self.root = Path(self.settings_file).parent

    def setting(self, name: str) -> Any:
        return self.settings.get(name)


def _for_commands(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name not in _FOR_PYTEST}


def add(parser: ArgumentParser, *names: str, settings: bool = False) -> None:
    """Add `--plugin`, and these options of the table, named without `procedural_`.

    A command that reads the project's `settings` also gets `--no-settings`.
    """
    for name in names:
        full = name if name in OPTIONS else f"procedural_{name}"
        parser.add_argument(flag(name), dest=full, **OPTIONS[full].parsing)
    parser.add_argument(
        "--plugin",
        action="append",
        default=[],
        metavar="MODULE",
        help="a module, such as conftest, whose hooks add readers or functions; repeatable",
    )
    if settings:
        parser.add_argument(
            "--no-settings",
            action="store_true",
            help="ignore the settings in pytest's configuration",
        )


def project(arguments: Namespace) -> Configured:
    """The project without its settings."""
    return Configured(vars(arguments), Plugins(arguments.plugin), file=None)


def configured(arguments: Namespace, *, announce: bool = True) -> Configured:
    """The project with its settings."""
    file = None if arguments.no_settings else find_settings(Path.cwd())
    found = Configured(vars(arguments), Plugins(arguments.plugin), file)
    if found.in_use and announce:
        used = f"{found.settings_file}: {first_few(found.in_use, 6)}"
        print(
            printable(f"Using the settings in {used}. --no-settings ignores them."), file=sys.stderr
        )
    return found
