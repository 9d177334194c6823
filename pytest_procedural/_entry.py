"""The module that pytest loads on every run. It imports the rest only when that is needed."""

from __future__ import annotations

import re
import sys
import tomllib
from importlib.machinery import ModuleSpec, PathFinder
from typing import TYPE_CHECKING

import pytest

from pytest_procedural._base.options import OPTIONS, POLICY, flag

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from pathlib import Path
    from typing import Any

    from pytest_procedural._audit.results.report import Report
    from pytest_procedural._plugin.fixture import Procedural


class Hooks:
    @pytest.hookspec
    def pytest_procedural_summary(self, config: pytest.Config, report: Report) -> None:
        """Receive the typed report: once per pytest run, and under xdist on the controller."""

    @pytest.hookspec
    def pytest_procedural_readers(self) -> Iterable[Callable[[Path, Any], Any]] | None:
        """Return readers for formats of your own. They are tried before the built-in ones."""

    @pytest.hookspec
    def pytest_procedural_functions(self) -> Mapping[str, Callable[..., Any]] | None:
        """Return functions, by name, that the expressions of your packs may call."""

    @pytest.hookspec
    def pytest_procedural_speech(self) -> Callable[[str, str], Any] | None:
        """Return a function that reads a text and its speaker into `Act`s, or gives None."""


class _OwnModules:
    """Finds this package's modules before pytest does, which would rewrite them as it does tests.

    That ignores the installed bytecode, and so compiles the package again in each new environment.
    """

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith("pytest_procedural.") else None


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(Hooks)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("procedural", "judging an agent's procedure")
    for name, option in OPTIONS.items():
        group.addoption(flag(name), **option.parsing)
        # Before 8.4 pytest has no such type, and gives every setting as text.
        as_text = option.kind == "float" and pytest.version_tuple < (8, 4)
        kind = None if as_text else option.kind
        parser.addini(name, option.help, kind, default=None)
    for name, option in POLICY.items():
        parser.addini(name, option.help, option.kind)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    if early_config.known_args_namespace.traces or early_config.getini("traces"):
        from pytest_procedural._plugin.quarantine import quarantine_conftests

        quarantine_conftests(early_config)


def pytest_configure(config: pytest.Config) -> None:
    sys.meta_path.insert(0, finder := _OwnModules())
    config.add_cleanup(lambda: sys.meta_path.remove(finder))
    _refuse_misspelt_settings(config)
    if pytest.version_tuple < (9,):
        _refuse_unread_settings(config)
    config.addinivalue_line("markers", "procedural_trials(k): run the test k times, as trials")
    if config.option.procedural_record is not None or config.getini("procedural_record"):
        from pytest_procedural._plugin.fixture import start_recording

        start_recording(config)
    if config.option.traces or config.getini("traces"):
        from pytest_procedural._base.collector import without_collector

        with without_collector():
            from pytest_procedural._plugin.session import TracesPlugin

            config.pluginmanager.register(TracesPlugin(config), "procedural-traces")
        return
    reports = ("procedural_json", "procedural_markdown", "procedural_html", "procedural_gate")
    if any(map(config.getoption, reports)) or any(a.startswith("traces::") for a in config.args):
        raise pytest.UsageError("there are no traces to judge. Name them with --traces=PATH.")


def _refuse_misspelt_settings(config: pytest.Config) -> None:
    overrides = config.option.override_ini or ()
    text = config.inipath.read_bytes() if config.inipath else b""
    if re.search(rb"(?i)proc\w+[_-]|traces|contracts", text + ascii(overrides).encode()):
        from pytest_procedural._audit.settings_file import refuse_misspelt_settings
        from pytest_procedural._base.errors import InputError

        try:
            refuse_misspelt_settings(config.inipath, overrides)
        except InputError as error:
            raise pytest.UsageError(str(error)) from None


def _refuse_unread_settings(config: pytest.Config) -> None:
    """Refuses our settings in the tables that pytest 9 added, which pytest 8 silently ignores."""
    tables = {"pyproject.toml": "tool.pytest", "pytest.toml": "pytest", ".pytest.toml": "pytest"}
    for name, table in tables.items():
        try:
            settings = tomllib.loads((path := config.rootpath / name).read_text("utf-8"))
        except (OSError, ValueError):
            continue
        for key in table.split("."):
            settings = settings.get(key, {})
        if unread := [key for key in OPTIONS | POLICY if key in settings]:
            raise pytest.UsageError(
                f"{path}: pytest {pytest.__version__} does not read `{unread[0]}` from [{table}]. "
                "Move it to [tool.pytest.ini_options] in pyproject.toml, or use pytest 9."
            )


@pytest.hookimpl(trylast=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if marker := metafunc.definition.get_closest_marker("procedural_trials"):
        from pytest_procedural._plugin.trials import repeat

        repeat(metafunc, marker)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() not in (".yaml", ".yml"):
        return None
    from pytest_procedural._plugin.discovery import is_collected

    if not is_collected(file_path, parent.session):
        return None
    from pytest_procedural._plugin.pack_items import PackFile

    return PackFile.from_parent(parent, path=file_path)


@pytest.fixture(scope="session")
def procedural(pytestconfig: pytest.Config) -> Procedural:
    """Judge a conversation by the contracts: `procedural.assert_clean(messages)`."""
    from pytest_procedural._plugin.fixture import Procedural

    return Procedural(pytestconfig)
