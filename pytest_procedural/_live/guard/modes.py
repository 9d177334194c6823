"""Which contracts a guard holds an agent to, and how strictly."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Literal, get_args

from msgspec.structs import replace

from pytest_procedural._base.errors import InputError, nearest
from pytest_procedural._base.json_data import Json
from pytest_procedural._engine.expressions.fields import OF_RECORD
from pytest_procedural._engine.fire import Mode
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.monitor.memory import UnknownReason
from pytest_procedural._engine.packs.domains import domains_of
from pytest_procedural._engine.packs.loader import builtin_names
from pytest_procedural._engine.packs.selection import (
    Contracts,
    Packs,
    Selection,
    as_selection,
    matching,
    select,
)
from pytest_procedural._traces.model import Trace

#: The guard's own checks. They are named like contracts, so that modes and logs can name them.
SCHEMA, LEDGER, TOKEN, ERROR = "guard.schema", "guard.ledger", "guard.token", "guard.error"

#: What a guard does where it cannot decide. `block_writes` spares words and declared reads.
OnUnknown = Literal["block_writes", "block", "allow"]
_STRICTEST_FIRST: tuple[Mode, ...] = ("block", "warn", "observe")
_LOOKING_BACK = ("preceded_by", "never_after", "confirmed", "told", "adds_up", "sourced")
_NOT_LIVE = UnknownReason(
    "it reads what only a recorded trace has, such as its task or its cost", "Check the log."
)
_NO_TICKET = UnknownReason("the guard was given no `ticket`", "Pass `ticket=`.")
_NO_METADATA = UnknownReason("the guard was given no `metadata`", "Pass `metadata=`.")
_GIVE_METADATA = (
    "reads `metadata`, and the guard was given no `metadata`. Pass `metadata=`, or set the "
    "contract's mode to `observe` to check it on the log alone."
)


class Modes:
    """`modes[id]` is what a fire of that contract, or of one of the guard's own checks, does."""

    def __init__(
        self, packs: Packs, header: Trace, *, mode: Mode, modes: Mapping[str, Mode], unknown: str
    ) -> None:
        self.selection = selection = load(packs)
        self.header = header
        plan = selection.plan_for(header, header.domain, live=True)
        if header.solo and header.ticket is None:
            # Replay finds the ticket in the run's file, so it decides what this guard cannot.
            unread = {c: _NO_TICKET for c in plan.router.rules if "ticket" in c.reads.fields}
            plan = replace(plan, suspended=unread | plan.suspended)
        described = [c for c in plan.router.rules if "metadata" in c.reads.fields]
        if described and header.metadata is None:
            plan = replace(plan, suspended=dict.fromkeys(described, _NO_METADATA) | plan.suspended)
        if recorded := [c for c in plan.router.rules if c.reads.fields & OF_RECORD]:
            plan = replace(plan, suspended=dict.fromkeys(recorded, _NOT_LIVE) | plan.suspended)
        self.plan, self.toolbox = plan, plan.toolbox
        in_force = [contract for contract in plan.router.rules if contract not in plan.suspended]
        if not in_force:
            raise InputError("Guard", self._nothing_in_force(selection))
        #: A built-in schema contract covers every call, so checking again would only cost time.
        self.checks_schema = not any(c.builtin and c.checks_schema for c in in_force)
        self.unknown = one_of("unknown", unknown, get_args(OnUnknown))

        one_of("mode", mode, _STRICTEST_FIRST)
        self._modes: dict[str, Mode] = {SCHEMA: mode, LEDGER: mode}
        for contract in (*in_force, *described):
            own = contract.spec.mode
            self._modes[contract.id] = max(mode, own, key=_STRICTEST_FIRST.index) if own else mode
        if not isinstance(modes, Mapping):
            raise InputError("modes", "give a mapping from contract ids to modes.")
        for pattern, chosen in modes.items():
            one_of(f"modes[{pattern!r}]", chosen, _STRICTEST_FIRST)
            named = matching([str(pattern)], [*selection.ids, SCHEMA, LEDGER], "modes")
            self._modes.update(dict.fromkeys(named & self._modes.keys(), chosen))
        for contract in described:
            if plan.suspended.get(contract) is _NO_METADATA and self[contract.id] != "observe":
                raise InputError("Guard", f"`{contract.id}` {_GIVE_METADATA}")
        # An error may hide a fire of any contract, so it is taken as the strictest would be.
        self._modes[ERROR] = min(self._modes.values(), key=_STRICTEST_FIRST.index)
        self._modes[TOKEN] = "block"

        self.judges_words = any(self[c.id] == "block" and _can_stop_words(c) for c in in_force)

    def __getitem__(self, id: str) -> Mode:
        return self._modes[id]

    def as_strict(self, contract: Contract, other: Contract) -> bool:
        """Whether a fire of `contract` does at least what one of `other` would."""
        return _STRICTEST_FIRST.index(self[contract.id]) <= _STRICTEST_FIRST.index(self[other.id])

    def add_tools(self, tools: Mapping[str, Json]) -> None:
        header = self.header
        self.header = header = replace(header, tools={**(header.tools or {}), **tools})
        self.toolbox = self.selection.plan_for(header, header.domain, live=True).toolbox

    @property
    def domain(self) -> str | None:
        """The domain as given, else the one that the packs are for, so a log chooses them again."""
        own = {domains_of(pack)[0] for pack in self.plan.packs if domains_of(pack)}
        return self.header.domain or (own.pop() if len(own) == 1 else None)

    def _nothing_in_force(self, selection: Selection) -> str:
        cause = "no contract is in force, so this guard would allow everything."
        if suspended := self.plan.suspended:
            first = next(iter(suspended))
            return f"{cause} `{first.id}` is offline only: {suspended[first]}."
        known = sorted({domain for pack in selection.packs for domain in domains_of(pack)})
        if known and not self.plan.packs:
            given = self.header.domain or "not given"
            return f"{cause} `domain` is {given}, and the packs fit: {', '.join(known)}."
        return f"{cause} Switch one on, or give the `policy` and `solo` to which one applies."


def _can_stop_words(contract: Contract) -> bool:
    """A contract on calls may read what the agent said before, and still stops only the call."""
    if "agent_text" not in contract.needs:
        return False
    at_calls = all(pattern.kind == "call" for pattern in contract.when)
    return not at_calls or contract.key not in _LOOKING_BACK


def one_of(name: str, value: str, choices: tuple[str, ...]) -> str:
    if value not in choices:
        raise InputError(name, f"cannot be {value!r}.{nearest(str(value), choices)}")
    return value


def load(packs: Packs) -> Selection:
    if isinstance(packs, Contracts):
        return as_selection(packs)
    names = [*packs] if isinstance(packs, Iterable) and not isinstance(packs, str) else [packs]
    if not names or not all(isinstance(name, str | os.PathLike) for name in names):
        raise InputError("Guard", "give a pack's name or path, a list of them, or `Contracts`.")
    # A user's files may change between two guards. Built-in ones do not.
    if _builtin_names().issuperset(names):
        return _builtin(tuple(map(str, names)))
    return select(names)


_builtin = lru_cache(maxsize=32)(select)
_builtin_names = lru_cache(maxsize=1)(lambda: frozenset(builtin_names()))
