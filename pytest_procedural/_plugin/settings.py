"""The options and settings, read and checked."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import pytest

from pytest_procedural._audit.project import Project
from pytest_procedural._audit.settings_file import CONFIG_FILES
from pytest_procedural._base.errors import InputError
from pytest_procedural._base.options import OPTIONS, POLICY, flag
from pytest_procedural._base.text import printable

#: The options that decide what an item is called and how it comes out.
_FOR_RERUN = (
    *("items", "gate", "severity", "level", "max_missing", "snapshots", "group_by"),
    *("judge", "judge_url", "cassettes"),
)


@contextmanager
def usage_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise pytest.UsageError(str(error)) from None


class Settings(Project):
    """The project as pytest's options and configuration file describe it."""

    def __init__(self, config: pytest.Config) -> None:
        super().__init__(vars(config.option), config.pluginmanager)
        self._config = config
        self.here = config.invocation_params.dir
        if config.inipath:
            self.settings_file = config.inipath.name

    def setting(self, name: str) -> Any:
        where = f"{self._config.inipath}: {name}"
        try:
            value = self._config.getini(name)
        except (TypeError, ValueError) as error:
            raise InputError(where, str(error)) from None
        if isinstance(value, list) and (OPTIONS | POLICY)[name].kind in ("string", "float", "bool"):
            raise InputError(where, "takes one value, not a list.")
        return value

    def option_name(self, name: str) -> str:
        return flag(name)

    @cached_property
    def root(self) -> Path:
        """pytest's rootdir, unless pytest took the `dir` of `--traces dir` for a test path."""
        config = self._config
        spaced = {"--traces", "--contracts"}.intersection(config.invocation_params.args)
        found = config.inipath and self.here.is_relative_to(config.rootpath)
        if not spaced or found or config.option.rootdir or config.option.inifilename:
            return config.rootpath
        for folder in (self.here, *self.here.parents):
            for file in filter(Path.is_file, map(folder.joinpath, CONFIG_FILES)):
                if b"procedural_" in file.read_bytes():
                    cause = f"pytest passed over {file}, as it took the path for a folder of tests."
                    raise InputError(
                        option := min(spaced), f"{cause} Write {option}=PATH, with `=`."
                    )
                return folder
        return self.here

    @property
    def traces(self) -> list[Path]:
        if not all(map(str, given := self.get("traces"))):
            raise InputError("--traces", "the path is empty.")
        return [self.shown(Path(path).expanduser()) for path in given]

    @cached_property
    def per_trace(self) -> bool:
        return bool(self.choice("procedural_items", ("pair", "trace")) == "trace")

    @property
    def update(self) -> Literal["all", "new"] | None:
        if self._config.getoption("--snapshot-update", False):
            return "all"
        return "new" if self._config.getoption("--snapshot-update-new-only", False) else None

    @cached_property
    def command(self) -> str:
        """What to type before an item's id to run that item again."""
        option = self._config.option
        words = ["pytest", "-c", option.inifilename] if option.inifilename else ["pytest"]
        for name in ("traces", "contracts", "procedural_baseline"):
            words += [f"{flag(name)}={value}" for value in getattr(option, name) or ()]
        for name in (f"procedural_{short}" for short in _FOR_RERUN):
            if (value := getattr(option, name)) and (name, value) != ("procedural_gate", "off"):
                words.append(f"{flag(name)}={value}")
        if option.procedural_replay:
            words.append(flag("procedural_replay"))
        return printable(shlex.join(words))
