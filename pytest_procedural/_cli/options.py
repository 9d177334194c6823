"""Gives a subcommand its share of the options, and the project that they describe."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from pytest_procedural._audit.project import Plugins, Project
from pytest_procedural._audit.settings_file import SettingsFile, find_settings
from pytest_procedural._base.errors import InputError
from pytest_procedural._base.options import OPTIONS, flag
from pytest_procedural._base.text import first_few, printable

REPORTS = ("json", "markdown", "html")
JUDGE = ("judge", "judge_url", "cassettes", "replay")
TOOLS_HELP = "OpenAI, Anthropic or MCP tool definitions"
#: These settings say what a pytest run reads, writes and imports. A command is told that itself.
_ONE_RUN = ("items", "shard", "executor", *REPORTS)
_FOR_PYTEST = {"traces", *(f"procedural_{name}" for name in _ONE_RUN)}
#: These change what is judged, or what can be.
_JUDGING = {"contracts", "procedural_off", "procedural_group_by", "procedural_judge"}


class Configured(Project):
    """The project as a command's options and, behind them, pytest's configuration describe it."""

    def __init__(
        self, options: Mapping[str, Any], plugins: Plugins, file: SettingsFile | None
    ) -> None:
        super().__init__(options, plugins)
        self.enforces = options.get("procedural_gate") is not None
        self.some_packs = bool(options.get("contracts"))
        self.settings: dict[str, Any] = {}
        if file:
            self.settings = {k: v for k, v in file.values.items() if k not in _FOR_PYTEST}
            self.settings_file = os.path.relpath(file.path)

    def setting(self, name: str) -> Any:
        return self.settings.get(name)

    @cached_property
    def root(self) -> Path:
        return Path(self.settings_file).parent if self.settings else self.here

    @property
    def judges_otherwise(self) -> bool:
        """Whether the same traces could have other fires without the settings."""
        return bool(self.settings.keys() & _JUDGING) or self.root != self.here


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
    """The project with its settings. Bad ones stop only a command that was asked to gate."""
    bare = project(arguments)
    if arguments.no_settings:
        return bare
    try:
        found = Configured(vars(arguments), Plugins(arguments.plugin), find_settings(Path.cwd()))
        if found.settings:
            _ = found.gate, found.group_by, found.judge
    except InputError as error:
        if bare.enforces:
            raise
        _ = bare.gate, bare.group_by, bare.judge  # The fault may lie in an option or a pack.
        print(f"warning: the project's settings were not used: {error}", file=sys.stderr)
        return bare
    if found.settings and announce:
        used = f"{found.settings_file}: {first_few(sorted(found.settings), 6)}"
        print(
            printable(f"Using the settings in {used}. --no-settings ignores them."), file=sys.stderr
        )
    return found
