"""Compiles pack files, with what they include."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from pytest_procedural._base.collector import without_collector
from pytest_procedural._base.errors import InputError, nearest
from pytest_procedural._base.place import Place
from pytest_procedural._engine.expressions.node import CompileError, Scope
from pytest_procedural._engine.forms.table import compile_contract
from pytest_procedural._engine.language.context import Context, at
from pytest_procedural._engine.language.facts import DeclaredFact
from pytest_procedural._engine.language.pack import Pack, PackParts, SettingOverride
from pytest_procedural._engine.language.passages.rests_on import OriginalPolicies, read_policies
from pytest_procedural._engine.language.spec import PackSpec
from pytest_procedural._engine.language.tools import compile_per_tool, compile_tool
from pytest_procedural._engine.packs.cache import read_spec
from pytest_procedural._engine.packs.discovery import pack_files, yaml_files
from pytest_procedural._engine.packs.settings import define_settings, read_overrides
from pytest_procedural._traces.times import read_duration
from pytest_procedural._traces.tool_names import ToolName, tool_key

_PACKAGE = Path(__file__).resolve().parents[2]
# The wheel carries the packs inside the package. In a checkout they lie beside it.
_IN_WHEEL = _PACKAGE / "_contracts"
BUILTIN_FOLDER = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parent / "contracts"
# A user's files may change while a process runs. Built-in ones do not.
_BUILTIN: dict[Path, Pack] = {}
_LOCK = threading.RLock()


def builtin_names() -> list[str]:
    return [path.stem for path in yaml_files(BUILTIN_FOLDER)]


class Loader:
    """Compiles each file once, however often it is named or included."""

    def __init__(self, functions: Mapping[str, Callable[..., Any]] | None = None) -> None:
        self._functions = functions or {}
        self._packs: dict[Path, Pack | None] = {}  #: None while a pack is being compiled.

    def named(self, name: str | Path, base: Path, where: object) -> list[Pack]:
        """The packs that a built-in name, a file or a folder stands for."""
        if isinstance(name, str) and name in builtin_names():
            return [self.file(BUILTIN_FOLDER / f"{name}.yaml")]
        path = base / name
        try:
            is_folder, is_file = path.is_dir(), path.is_file()
        except (OSError, ValueError):
            is_folder = is_file = False
        if is_file:
            return [self.file(path)]
        if not is_folder or not str(name).strip():
            hint = nearest(str(name), builtin_names())
            raise InputError(where, f"`{name}` is no built-in pack, file or folder.{hint}")
        if not (files := pack_files(path)):
            lacking = "pack among its YAML files" if yaml_files(path) else ".yaml file"
            raise InputError(where, f"the folder `{name}` holds no {lacking}.")
        return [self.file(file) for file in files]

    def file(self, path: Path) -> Pack:
        real = path.resolve()
        if real.parent == BUILTIN_FOLDER:
            with _LOCK:
                if real not in _BUILTIN:
                    _BUILTIN[real] = self._compile(real, builtin=True)
            return _BUILTIN[real]
        if real not in self._packs:
            self._packs[real] = None
            self._packs[real] = self._compile(path, builtin=False)
        if (pack := self._packs[real]) is None:
            raise InputError(path, "this pack includes itself.")
        return pack

    def _compile(self, path: Path, builtin: bool) -> Pack:
        spec, place = read_spec(path)
        includes = [
            pack
            for position, name in enumerate(spec.include)
            for pack in self.named(name, path.parent, place / "include" / position)
        ]
        declares = spec.tools or spec.facts or spec.let or spec.failed_if or spec.secrets
        if not (spec.contracts or includes or declares or spec.answer or spec.policies):
            raise InputError(place / "contracts", "this pack has no contracts.")
        overrides = read_overrides(spec.with_, place / "with", includes)
        includes = [self._with_overrides(pack, overrides) for pack in includes]
        policies = read_policies(spec.policies, place / "policies")
        if spec.policy_varies and not policies:
            cause = "it needs a file under `policies` that has every rule of the prompts."
            raise InputError(place / "policy_varies", cause)
        return self._build(spec, place, includes, policies, builtin=builtin)

    def _with_overrides(self, pack: Pack, overrides: Sequence[SettingOverride]) -> Pack:
        """The pack compiled again, if it or one that it includes has any of these settings."""
        if not any(c.name in inner.spec.settings for c in overrides for inner in pack.closure()):
            return pack
        includes = [self._with_overrides(inner, overrides) for inner in pack.includes]
        overrides = [*pack.overrides, *overrides]
        policies = read_policies(pack.spec.policies, pack.place / "policies")
        return self._build(
            pack.spec, pack.place, includes, policies, builtin=pack.builtin, overrides=overrides
        )

    def _build(
        self,
        spec: PackSpec,
        place: Place,
        includes: list[Pack],
        policies: Mapping[str, str],
        *,
        builtin: bool,
        overrides: Sequence[SettingOverride] = (),
    ) -> Pack:
        # A user's function must not change what a built-in pack means.
        context = Context(Scope(functions={} if builtin else self._functions))
        for included in includes:
            context.inherit(included.context)
        for name in spec.tools:
            context.tools[tool_key(name)] = name.strip()
        for name, members in spec.groups.items():
            if later := sorted({*members} & spec.groups.keys() - context.groups.keys() - {name}):
                cause = f"the group `{later[0]}` must stand above `{name}`, which uses it."
                raise InputError(place / "groups" / name, cause)
            context.groups[name] = [*context.tool_names(members, place / "groups" / name)]
        define_settings(spec.settings, place / "settings", overrides, context)
        context = context.extended(spec, place)
        fits_if = spec.fits.if_ if spec.fits else None
        facts = _declared_facts(spec, place / "facts", context)
        pack: Pack = Pack(
            name=spec.pack,
            spec=spec,
            place=place,
            builtin=builtin,
            includes=includes,
            context=context,
            condition=context.on_header(fits_if, place / "fits" / "if"),
            parts=_once(lambda: _parts(pack, facts, policies)),
            overrides=overrides,
        )
        # What a user wrote is refused now if it is wrong. A built-in pack waits until it is needed.
        if overrides or not builtin:
            pack.parts()
        return pack


def reduce_pack(pack: Pack) -> tuple[Any, ...]:
    """How to compile a pack again in a process that lacks its files, as `__reduce__` gives it."""
    if pack.builtin and not pack.overrides:
        return _builtin, (pack.place.file.name,)
    source = (
        pack.spec,
        pack.place,
        pack.includes,
        pack.originals.texts,
        pack.builtin,
        pack.overrides,
    )
    return _rebuilt, (*source, pack.context.scope.functions)


def _builtin(file_name: str) -> Pack:
    return Loader().file(BUILTIN_FOLDER / file_name)


def _rebuilt(
    spec: PackSpec,
    place: Place,
    includes: list[Pack],
    policies: Mapping[str, str],
    builtin: bool,
    overrides: Sequence[SettingOverride],
    functions: Mapping[str, Callable[..., Any]],
) -> Pack:
    return Loader(functions)._build(
        spec, place, includes, policies, builtin=builtin, overrides=overrides
    )


def _once(compile: Callable[[], PackParts]) -> Callable[[], PackParts]:
    """Threads share packs, and must all get the same parts."""
    compiled = cache(compile)

    def parts() -> PackParts:
        with _LOCK:
            return compiled()

    return parts


@without_collector()
def _parts(pack: Pack, facts: list[DeclaredFact], policies: Mapping[str, str]) -> PackParts:
    spec, place, context = pack.spec, pack.place, pack.context
    # This comes first, since it gives their feeds to the included packs' facts.
    included = [c for top in pack.includes for inner in top.closure() for c in inner.contracts]
    for fact in facts:
        feeds = enumerate(spec.facts[fact.name])
        fact.feeds = [context.feed(feed, fact.place / position) for position, feed in feeds]
    tools = {
        ToolName.of(name): compile_tool(name.strip(), tool, place / "tools" / name, context)
        for name, tool in spec.tools.items()
    }
    contracts = [
        compile_contract(
            f"{spec.pack}.{name}", c, place / "contracts" / name, context, builtin=pack.builtin
        )
        for name, c in spec.contracts.items()
    ]
    passages = [passage for c in (*included, *contracts) for passage in c.passages]
    return PackParts(
        tools=tools,
        failures=compile_per_tool("failed_if", spec, place, context),
        answers=compile_per_tool("answer", spec, place, context),
        originals=OriginalPolicies(spec.policies, policies, passages),
        facts=facts,
        contracts=contracts,
    )


def _declared_facts(spec: PackSpec, place: Place, context: Context) -> list[DeclaredFact]:
    """Names a pack's facts before any feed is compiled, since one may read another, or itself."""
    facts = []
    for name, feeds in spec.facts.items():
        with at(place / name):
            if name in spec.let:
                raise CompileError(f"`{name}` is both a fact and a `let`.")
            if len({(feed.keep, len(feed.key)) for feed in feeds}) > 1:
                raise CompileError(
                    f"the entries of `{name}` must agree on `keep` and on having a `key`."
                )
            window, *others = {
                read_duration(feed.within) if feed.within else None for feed in feeds
            }
            if others:
                raise CompileError(f"the entries of `{name}` must agree on `within`.")
            keep, keyed = feeds[0].keep, bool(feeds[0].key)
            facts.append(
                DeclaredFact(place / name, name=name, keep=keep, keyed=keyed, window=window)
            )
            context.define(name, facts[-1])
    return facts
