"""A compiled pack."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from msgspec import Struct

from pytest_procedural._base.place import Place
from pytest_procedural._engine.expressions.node import Node
from pytest_procedural._engine.language.context import Context
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.facts import DeclaredFact
from pytest_procedural._engine.language.passages.outline import Outline
from pytest_procedural._engine.language.passages.rests_on import (
    ChangedPassage,
    OriginalPolicies,
    changed_passages,
)
from pytest_procedural._engine.language.passages.standing import Pick, Prompt, Sections
from pytest_procedural._engine.language.patterns import Pattern
from pytest_procedural._engine.language.spec import ContractSpec, PackSpec
from pytest_procedural._engine.language.tools import Tool
from pytest_procedural._traces.tool_names import ToolName


class SettingOverride(NamedTuple):
    """A value that was given to a setting."""

    name: str
    value: Any
    place: Place


class PackParts(NamedTuple):
    """What takes time to compile, and is not needed to tell whether the pack fits a trace."""

    tools: dict[ToolName, Tool]
    failures: list[Pattern]
    answers: list[Pattern]
    originals: OriginalPolicies
    facts: list[DeclaredFact]
    contracts: list[Contract]


class Pack(Struct, eq=False, kw_only=True, dict=True):
    name: str
    spec: PackSpec
    place: Place
    builtin: bool
    includes: list[Pack]
    context: Context
    condition: Node | None  #: The condition under `fits.if`.
    parts: Callable[[], PackParts]  #: Compiles them when it is first called.
    overrides: Sequence[
        SettingOverride
    ] = ()  #: The values that including packs gave this pack's settings.

    @property
    def tools(self) -> dict[ToolName, Tool]:
        """The tools that this file declares."""
        return self.parts().tools

    @property
    def failures(self) -> list[Pattern]:
        """Each names some tools, and its condition says when they failed."""
        return self.parts().failures

    @property
    def answers(self) -> list[Pattern]:
        """Each names some tools, and its condition gives the part of a result that they mean."""
        return self.parts().answers

    @property
    def originals(self) -> OriginalPolicies:
        return self.parts().originals

    @property
    def facts(self) -> list[DeclaredFact]:
        return self.parts().facts

    @property
    def contracts(self) -> list[Contract]:
        """This file's contracts, with those that are switched off."""
        return self.parts().contracts

    @property
    def specs(self) -> dict[str, ContractSpec]:
        """The keys of those contracts, by id. This compiles nothing."""
        return {f"{self.name}.{name}": spec for name, spec in self.spec.contracts.items()}

    def closure(self) -> Iterator[Pack]:
        """The packs that this one includes, at any depth, and then this one."""
        yield from dict.fromkeys(pack for inner in self.includes for pack in inner.closure())
        yield self

    @cached_property
    def sections(self) -> Sections:
        packs = [*self.closure()]
        named = [name for p in packs for c in p.contracts for one in c.when for name in one.names]
        declared = {tool.name: tool.groups for pack in packs for tool in pack.tools.values()}
        return Sections(dict.fromkeys(named, frozenset[str]()) | declared)

    def picks(self, contract: Contract, *outlines: Outline) -> list[Pick]:
        """The sentences of these policies that the contract rests on."""
        return [
            pick
            for outline in outlines
            for passage in contract.passages
            for pick in self.sections.picks(passage, contract.when, outline)
        ]

    def changed_passages(self, policy: str | None) -> Iterator[tuple[Contract, ChangedPassage]]:
        """The contracts, included ones too, whose passages this edit of its policy has changed."""
        if self.spec.policy_varies:
            for contract, picks, prompt in self._against(policy):
                yield from ((contract, p.as_changed()) for p in picks if prompt.may_have_changed(p))
        elif policy and (diff := self.originals.diff(policy)):
            outline = self.originals.outline_for(diff.original)
            edited = Prompt(policy, [outline], self.sections) if outline else None
            for contract in (contract for pack in self.closure() for contract in pack.contracts):
                found: Iterable[ChangedPassage] = changed_passages(contract.passages, diff)
                if outline and edited:
                    found = map(
                        Pick.as_changed, edited.changed(self.picks(contract, outline), diff)
                    )
                yield from ((contract, changed) for changed in found)

    def limits(self, policy: str | None) -> Iterator[tuple[Contract, frozenset[str]]]:
        """Under `policy_varies`, the contracts that this policy states for only these tools."""
        for contract, picks, prompt in self._against(policy) if self.spec.policy_varies else ():
            if (tools := prompt.tools_in_force(picks, contract.when)) is not None:
                yield contract, frozenset(tools)

    def _against(self, policy: str | None) -> Iterator[tuple[Contract, list[Pick], Prompt]]:
        outlines = self.originals.outlines
        if policy and (prompt := Prompt(policy, outlines, self.sections)).is_related:
            for contract in (contract for pack in self.closure() for contract in pack.contracts):
                yield contract, self.picks(contract, *outlines), prompt


class ContractsById(Mapping[str, Contract]):
    """The contracts of some packs. Of two with one id, that of the later pack counts.

    Only a look-up compiles the contract's pack.
    """

    def __init__(self, packs: Sequence[Pack]) -> None:
        self._packs = {id: pack for pack in packs for id in pack.specs}
        self.specs = {id: spec for pack in packs for id, spec in pack.specs.items()}

    def __getitem__(self, id: str) -> Contract:
        return next(contract for contract in self._packs[id].contracts if contract.id == id)

    def __iter__(self) -> Iterator[str]:
        return iter(self._packs)

    def __len__(self) -> int:
        return len(self._packs)


def secret_names(packs: Iterable[Pack]) -> list[str]:
    """The names that these packs, and those that they include, declare to be of credentials."""
    return sorted({name for top in packs for pack in top.closure() for name in pack.spec.secrets})
