"""A project's contracts, plugins, judge and team policy, for pytest and the command alike."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager, suppress
from datetime import date
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal, get_args

import pluggy

from pytest_procedural._audit.gate.gate import Gate
from pytest_procedural._audit.gate.policy import Policy, names_run, read_policy
from pytest_procedural._audit.results.grouping import group_fields
from pytest_procedural._audit.results.regression import MAX_MISSING
from pytest_procedural._audit.results.report import GateKind
from pytest_procedural._audit.results.sharding import ShardAssignment, parse_shard
from pytest_procedural._base.errors import InputError, nearest
from pytest_procedural._base.files import named_path, output_file
from pytest_procedural._base.installed import HOOK_PREFIX, installed_plugins
from pytest_procedural._base.options import flag
from pytest_procedural._base.workers import Workers, workers_for
from pytest_procedural._engine.expressions.event import Judge
from pytest_procedural._engine.fire import SEVERITIES
from pytest_procedural._engine.packs.loader import builtin_names
from pytest_procedural._engine.packs.selection import Functions, Selection, select
from pytest_procedural._engine.speech.acts import READER
from pytest_procedural._traces.readers.formats import Reader


class Project:
    """A project's choices, each from an option if one was given, else from a setting.

    By itself a project has only the options of a command line. A front that has a configuration
    file overrides `setting`, and `root`, from which a setting's paths start.
    """

    here = Path()  #: The folder that an option's paths start from.
    settings_file = "configuration"  #: What an error calls the file that holds the settings.

    def __init__(self, options: Mapping[str, Any], plugins: pluggy.PluginManager) -> None:
        """`options` go by their names in `OPTIONS`. One that was not given is None, or absent."""
        self._options = options
        self._plugins = plugins

    def setting(self, name: str) -> Any:
        """A setting's value in the configuration file, or None if it is not set."""
        return None

    @cached_property
    def root(self) -> Path:
        return self.here

    def get(self, name: str) -> Any:
        value = self._options.get(name)
        return self.setting(name) if value is None else value

    def choice(self, name: str, choices: tuple[str, ...]) -> Any:
        """The value, which must be one of the choices. The first of them is the default."""
        if (value := self.get(name) or choices[0]) not in choices:
            cause = f"`{value}` is not valid.{nearest(value, choices)}"
            raise InputError(self.option_name(name), cause)
        return value

    def _share(self, name: str, default: float, *, ends_allowed: bool) -> float:
        if (given := self.get(name)) is None:
            return default
        with suppress(ValueError):
            if 0 < (share := float(given)) < 1 or (ends_allowed and share in (0, 1)):
                return share
        raise InputError(self.option_name(name), f"`{given}` is not a number between 0 and 1.")

    def option_name(self, name: str) -> str:
        """The option as the user of this front types it."""
        return flag(name.removeprefix("procedural_"))

    def path(self, name: str, read: Callable[[str, str, Path], Path] = named_path) -> Path | None:
        if (given := self._options.get(name)) is not None:
            return read(given, self.option_name(name), self.here)
        value = self.setting(name)  # pytest gives an empty text for some settings that are unset.
        return read(value, f"{self.settings_file}: {name}", self.root) if value else None

    def shown(self, path: Path) -> Path:
        """The path relative to `here` if it lies below, so that messages suit any machine."""
        return path.relative_to(self.here) if path.is_relative_to(self.here) else path

    @property
    def group_by(self) -> tuple[str, ...]:
        return group_fields(self.get("procedural_group_by"))

    def shard_assignment(self) -> ShardAssignment | None:
        """A fresh assignment of tasks, if this machine is one shard of several."""
        if not (text := self.get("procedural_shard")):
            return None

        def divides(run: str) -> bool:
            has_baseline = any(names_run(pattern, run) for _, pattern in self.baselines)
            return not self.gate.needs_whole(run, has_baseline=has_baseline)

        return ShardAssignment(parse_shard(text), divides)

    @contextmanager
    def workers(self) -> Iterator[Workers]:
        """The executor that the project names, or else as many processes as it allows."""
        name, number = self.get("procedural_executor"), self.get("procedural_workers")
        if number and not re.fullmatch(r"[1-9][0-9]{0,3}", str(number)):
            cause = f"`{number}` is not a number of processes, such as 4."
            raise InputError(self.option_name("procedural_workers"), cause)
        with ExitStack() as stack:
            executor = self._executor(name, stack) if name else None
            yield stack.enter_context(workers_for(executor, int(number) if number else None))

    def _executor(self, name: str, stack: ExitStack) -> Executor:
        """An executor that the name stands for is left running. One that it makes is shut down."""
        where = self.option_name("procedural_executor")
        _import_from_here()
        try:
            found = resolve_name(name)
            executor = found if isinstance(found, Executor) else stack.enter_context(found())
        except Exception as error:
            cause = f"`{name}` gave no executor: {type(error).__name__}: {error}"
            raise InputError(where, cause) from error
        if not isinstance(executor, Executor):
            raise InputError(where, f"`{name}` gave a {type(executor).__name__}, and no executor.")
        return executor

    @cached_property
    def report_paths(self) -> tuple[Path | None, Path | None, Path | None]:
        """Where to write the JSON, the Markdown and the HTML report."""
        return (
            self.path("procedural_json", output_file),
            self.path("procedural_markdown", output_file),
            self.path("procedural_html", output_file),
        )

    @property
    def readers(self) -> list[Reader]:
        return [reader for added in self._ask_plugins("readers") for reader in added]

    @property
    def functions(self) -> Functions:
        found = {name: f for added in self._ask_plugins("functions") for name, f in added.items()}
        return found | dict(zip([READER], self._ask_plugins("speech"), strict=False))

    def _ask_plugins(self, subject: str) -> list[Any]:
        name = f"pytest_procedural_{subject}"
        try:
            # Without pytest there is no hook's spec, so a hook exists only if a plugin has it.
            hook = getattr(self._plugins.hook, name, None)
            return [*hook()] if hook else []
        except Exception as error:
            raise InputError(name, f"{type(error).__name__}: {error}") from error

    @cached_property
    def judge(self) -> Judge | None:
        model, url = self.get("procedural_judge"), self.get("procedural_judge_url")
        replay = bool(self.get("procedural_replay"))
        if not model:
            if url or replay:
                raise InputError("judge", "no model is named to go with its other options.")
            return None
        from pytest_procedural._engine.judge.judge import make_judge

        cassettes = self.path("procedural_cassettes")
        return make_judge(model, base_url=url, cassettes=cassettes, replay=replay)

    def _select(self, names: Sequence[str | Path] | None) -> Selection:
        """The packs with these names, or without any those that the settings name."""
        names = names or [
            name if name in ("default", *builtin_names()) else self.shown(self.root / name)
            for name in self.setting("contracts") or ()
        ]
        return select(names, functions=self.functions, root=self.shown(self.root))

    @cached_property
    def _loaded(self) -> Selection:
        return self._select(self._options.get("contracts"))

    def _pack_exists(self, name: str) -> bool:
        """Whether a pack is built in or the project's, even if an option has chosen other packs."""
        return name in builtin_names() or any(p.name == name for p in self._select(None).packs)

    @cached_property
    def policy(self) -> Policy:
        return read_policy(
            lambda name: self.setting(name) or [],
            {id: spec.severity for id, spec in self._loaded.contracts.specs.items()},
            self.settings_file,
            least=self.choice("procedural_severity", SEVERITIES),
            today=date.today(),
            pack_exists=self._pack_exists,
        )

    @cached_property
    def selection(self) -> Selection:
        """The packs, without the contracts that the team's policy switches off."""
        return self._loaded.without(self.policy.off)

    @property
    def update(self) -> Literal["all", "new"] | None:
        """Which snapshots are to be written."""
        return None

    @property
    def baselines(self) -> list[tuple[str, str]]:
        """Each snapshot named as a baseline, with the pattern of the runs that it is for."""
        entries = (entry.partition(" run=") for entry in self.get("procedural_baseline") or ())
        return [(name.strip(), runs.strip() or "*") for name, _, runs in entries]

    @cached_property
    def gate(self) -> Gate:
        return Gate(
            kind=self.choice("procedural_gate", get_args(GateKind)),
            policy=self.policy,
            folder=self.shown(self.path("procedural_snapshots") or self.root / "snapshots"),
            selection=self.selection,
            level=self._share("procedural_level", 0.05, ends_allowed=False),
            max_missing=self._share("procedural_max_missing", MAX_MISSING, ends_allowed=True),
            update=self.update,
        )


def _import_from_here() -> None:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))


class Plugins(pluggy.PluginManager):
    """Loads the given modules and the installed plugins, to call their hooks without pytest."""

    def __init__(self, modules: Sequence[str]) -> None:
        super().__init__("pytest")
        if modules:
            _import_from_here()
        given = [module.removesuffix(".py") for module in modules]
        # pluggy asks the newest plugin first.
        for name in reversed(dict.fromkeys([*given, *installed_plugins()])):
            try:
                self._load(name)
            except Exception as error:
                where = f"--plugin {name}" if name in given else f"the installed plugin {name}"
                raise InputError(where, f"{type(error).__name__}: {error}") from error

    def _load(self, name: str) -> None:
        if not self.is_registered(plugin := resolve_name(name)):
            self.register(plugin)
            others = getattr(plugin, "pytest_plugins", ())
            for other in others.split(",") if isinstance(others, str) else others:
                # A plugin that only pytest can find, such as `pytester`, has none of our hooks.
                with suppress(ModuleNotFoundError):
                    self._load(other)

    def parse_hookimpl_opts(self, plugin: object, name: str) -> Any:
        """As in pytest, a function's name is enough to make it a hook."""
        if name.startswith(HOOK_PREFIX):
            return super().parse_hookimpl_opts(plugin, name) or {}
        return None
