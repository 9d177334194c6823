"""A set of loaded packs, and the plan that it makes for each trace."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from pytest_procedural._base.errors import InputError, nearest
from pytest_procedural._engine.expressions.event import Header
from pytest_procedural._engine.expressions.values import Unknown
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.pack import ContractsById, Pack
from pytest_procedural._engine.monitor.plan import Plan
from pytest_procedural._engine.packs.discovery import pack_files, yaml_files
from pytest_procedural._engine.packs.domains import covers_domain, domains_of, infer_domains
from pytest_procedural._engine.packs.loader import BUILTIN_FOLDER, Loader
from pytest_procedural._engine.packs.planning import holds_in, make_plan
from pytest_procedural._engine.speech.acts import READER, SpeechReader
from pytest_procedural._traces.model import Gap, Trace

PackName = str | os.PathLike[str]
Functions = Mapping[str, Callable[..., Any]]


class Contracts:
    """Compiled packs, from `load_contracts`. They can be reused, and shared between threads."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection

    @property
    def ids(self) -> list[str]:
        """The ids of the contracts that are switched on."""
        return self._selection.ids

    def __repr__(self) -> str:
        return f"<Contracts of {', '.join(sorted({pack.name for pack in self._selection.packs}))}>"


#: The ways in which a user of the API may say which packs to use.
Packs = Contracts | PackName | Iterable[PackName]


def load_contracts(
    *packs: PackName,
    functions: Functions | None = None,
    root: str | os.PathLike[str] = ".",
    off: Collection[str] = (),
) -> Contracts:
    """Compile packs, each a built-in name, a file or a folder. A bad one raises `InputError`.

    With none given, or for the name `default`, these are the packs in `root`'s `contracts/`
    folder and the built-in ones. `functions` are added to expressions, and the contracts that
    `off` names, by id or `*` pattern, are left out.
    """
    return Contracts(select(packs, functions=functions, root=Path(root)).without(off))


def as_selection(packs: Packs | None, functions: Functions | None = None) -> Selection:
    if isinstance(packs, Contracts):
        return packs._selection
    names = [packs] if isinstance(packs, str | os.PathLike) else [*(packs or ())]
    return select(names, functions=functions)


def select(
    names: Sequence[PackName],
    *,
    functions: Functions | None = None,
    root: Path = Path(),
    opt_in: bool = False,
) -> Selection:
    """Loads the packs that these names stand for.

    A pack marked `opt_in` is loaded only if it is named itself, and not through its folder or
    `default`, unless the argument `opt_in` is true.
    """
    loader, roots, named = Loader(functions), [], []
    for name in names or ["default"]:
        if name == "default":
            files = [*pack_files(root / "contracts"), *yaml_files(BUILTIN_FOLDER)]
            found = [loader.file(file) for file in files]
        else:
            found = loader.named(name if isinstance(name, str) else Path(name), Path(), "contracts")
            if not found[0].place.file.is_relative_to(name) or not Path(name).is_dir():
                named += found
        roots += [pack for pack in found if opt_in or pack in named or not pack.spec.opt_in]
    return Selection(roots, named, speech=(functions or {}).get(READER))


def matching(patterns: Iterable[str], ids: Collection[str], where: object) -> set[str]:
    """The ids that the patterns name. One that names none is a misspelling."""
    found: set[str] = set()
    for pattern in patterns:
        if not (matched := {id for id in ids if fnmatchcase(id, pattern)}):
            raise InputError(where, f"no contract is called `{pattern}`.{nearest(pattern, ids)}")
        found |= matched
    return found


class Fit(NamedTuple):
    """The packs that fit a header, and their contracts that are switched on, sorted by id."""

    packs: tuple[Pack, ...]
    contracts: list[Contract]


class Selection:
    """The packs that were asked for. `Contracts` is its public face."""

    def __init__(
        self,
        roots: Iterable[Pack],
        named: Iterable[Pack],
        off: Collection[str] = (),
        speech: SpeechReader | None = None,
    ) -> None:
        self.speech = speech  #: The project's own reader of words, for the built-in packs too.
        self.roots, self._named = [*dict.fromkeys(roots)], set(named)
        #: The roots, and all that they include.
        self.packs = [*dict.fromkeys(pack for root in self.roots for pack in root.closure())]
        own: dict[str, Pack] = {}
        overridden: dict[Path, Pack] = {}
        for pack in self.packs:
            if (
                pack.overrides
                and (other := overridden.setdefault(pack.place.file, pack)) is not pack
            ):
                cause = f"{other.overrides[-1].place} tunes `{pack.name}` too. Do that in one pack."
                raise InputError(pack.overrides[-1].place, cause)
            other = pack if pack.builtin else own.setdefault(pack.name, pack)
            if other.spec is not pack.spec:
                cause = f"`{pack.name}` is also the name of {other.place.file}. Rename one pack."
                raise InputError(pack.place / "pack", cause)
        in_order = sorted(self.packs, key=lambda pack: (not pack.builtin, bool(pack.overrides)))
        #: Every contract, on or off. A project's contract replaces the built-in one of its id.
        self.contracts = ContractsById(in_order)
        self._off = matching(off, self.contracts, "the contracts switched off")
        self._off |= {id for id, spec in self.contracts.specs.items() if not spec.enabled}
        self._plan = lru_cache(maxsize=256)(self._make_plan)
        self._fit = lru_cache(maxsize=64)(self._make_fit)

    def __reduce__(self) -> tuple[Any, ...]:
        return Selection, (self.roots, self._named, self._off, self.speech)

    @property
    def ids(self) -> list[str]:
        return sorted(self.contracts.specs.keys() - self._off)

    def without(self, off: Collection[str]) -> Selection:
        return Selection(self.roots, self._named, off, self.speech) if off else self

    def plan_for(self, trace: Trace, domain: str | None, *, live: bool = False) -> Plan:
        """The plan for a trace's header. If it has no `contracts`, nothing fits the trace."""
        tools = json.dumps(trace.tools) if trace.tools else None
        return self._plan(domain, trace.policy, trace.solo, trace.voice, tools, trace.gaps, live)

    def plans_for(self, traces: Sequence[Trace]) -> list[Plan]:
        domains = infer_domains(self.packs, traces)
        return [self.plan_for(trace, domain) for trace, domain in zip(traces, domains, strict=True)]

    def fit_for(self, header: Header) -> Fit:
        """What a plan for this header would hold. This compares no policy with the packs' own."""
        packs = (pack for root in self.roots for pack in self._fitting(root, header))
        return self._fit(tuple(dict.fromkeys(packs)))

    def _make_fit(self, packs: tuple[Pack, ...]) -> Fit:
        contracts = [c for pack in packs for c in pack.contracts if self.contracts[c.id] is c]
        contracts = [contract for contract in contracts if contract.id not in self._off]
        return Fit(packs, sorted(contracts, key=lambda contract: contract.id))

    def _make_plan(
        self,
        domain: str | None,
        policy: str | None,
        solo: bool,
        voice: bool,
        tools: str | None,
        gaps: frozenset[Gap],
        live: bool,
    ) -> Plan:
        header = Header(policy, solo, domain, voice)
        packs, contracts = self.fit_for(header)
        offered = json.loads(tools) if tools else None
        return make_plan(
            packs, contracts, header, tools=offered, gaps=gaps, live=live, speech=self.speech
        )

    def _fitting(self, pack: Pack, header: Header) -> list[Pack]:
        """The pack with the includes that it brings, or nothing if it does not fit the header.

        Where no domain is known, a pack that was asked for by name fits whatever domains it lists.
        """
        domain = header.domain
        if (
            domains_of(pack)
            and not covers_domain(pack, domain)
            and (domain or pack not in self._named)
        ):
            return []
        try:
            if not holds_in(header, pack.condition):
                return []
        except Unknown:
            return []
        return [
            *(
                p
                for included in pack.includes
                for p in self._included_packs(included, pack, header)
            ),
            pack,
        ]

    def _included_packs(self, included: Pack, by: Pack, header: Header) -> list[Pack]:
        """The packs that come with one include of the pack `by`.

        A pack for a domain of its own brings all its includes. A general pack brings those that
        fit, and, where no domain is known, its one include with domains if it has exactly one.
        """
        if domains_of(by) or (header.domain is None and _only_domain(by) is included):
            return [*included.closure()]
        return self._fitting(included, header)


def _only_domain(pack: Pack) -> Pack | None:
    specific = [included for included in pack.includes if domains_of(included)]
    return specific[0] if len(specific) == 1 else None
