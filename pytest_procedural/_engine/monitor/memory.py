"""All that a monitor knows about one conversation so far."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from msgspec import Struct

from pytest_procedural._engine.expressions.event import (
    ANY_KEY,
    EvaluationState,
    Event,
    Fact,
    Header,
    Judge,
    Origin,
)
from pytest_procedural._engine.expressions.values import NeverShown
from pytest_procedural._engine.fire import Evidence
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.toolbox import Toolbox
from pytest_procedural._engine.speech.acts import SpeechReader
from pytest_procedural._traces.masking.mask import Mask
from pytest_procedural._traces.model import Call
from pytest_procedural._traces.tool_names import ToolName

MISSING: Any = object()


class RuleEvent(Event):
    """An event as rules and facts receive it. Unlike an expression, they may change its memory."""

    memory: Memory
    request: RuleEvent | None = None


Handler = Callable[[RuleEvent], None]


class Lookup(NamedTuple):
    """A call by which the agent could have learnt something."""

    tools: tuple[str, ...]  #: Names or patterns. Any of these tools would do.
    fact: Fact | None = None
    key: Hashable = ANY_KEY

    def is_same_as(self, other: Lookup) -> bool:
        if self.fact and self.fact is other.fact:
            return self.key == other.key or ANY_KEY in (self.key, other.key)
        pairs = [*product(self.tools, other.tools), *product(other.tools, self.tools)]
        return any(ToolName.of(name).matches(pattern) for name, pattern in pairs)


class Breach(Struct):
    """A fire, as the monitor holds it. Whether the call was refused is known only later."""

    contract: Contract
    event: RuleEvent
    detail: str
    evidence: Sequence[Evidence] = ()
    hint: str | None = None
    at_end: bool = False  #: An obligation that `event` opened and nothing met.
    key: Hashable = None  #: The value of the contract's `per`.
    for_bad_argument: bool = False  #: The contract could not read an argument that it needs.
    self_evident: bool = False  #: The event shows it, whatever happened before.
    #: The entry for want of which the contract could not be decided, since the agent never looked.
    unchecked: NeverShown | None = None
    lookups: Sequence[Lookup] = ()  #: The skipped look-ups that it fires for.


class UnknownReason(NamedTuple):
    """Why a contract is unknown."""

    reason: str
    remedy: str  #: What would decide it.
    message: int | None = None  #: None if the reason holds for the whole trace.
    echoes: Contract | None = None  #: The contract that fires for the same cause.
    #: The calls that it leaves undecided, reads aside. A guard holds those back.
    writes: tuple[Call, ...] = ()
    unnamed: bool = False  #: It is for want of the agent's name.
    place: Origin | None = None  #: The message or the call that it leaves undecided.

    @classmethod
    def at(cls, event: RuleEvent, reason: str, remedy: str) -> UnknownReason:
        calls = () if event.kind != "call" or event.call is None else (event.calls[event.call],)
        writes = tuple(call for call in calls if not event.memory.toolbox.is_read(call))
        return cls(
            reason, remedy, event.message, writes=writes, place=(event.request or event).origin
        )

    def __str__(self) -> str:
        return self.reason if self.message is None else f"message {self.message}: {self.reason}"


class Unknowns(dict[Contract, UnknownReason]):
    def __init__(self) -> None:
        #: Each place at which a contract was undecided, though only one reason is kept.
        self.places: set[tuple[Contract, Origin | int | None]] = set()

    def add(self, contract: Contract, reason: UnknownReason) -> None:
        """Keeps the first reason, but prefers any to an echo, and one at a write to any other."""
        self.places.add((contract, reason.place or reason.message))
        old = self.get(contract)
        if old is None or (old.echoes and not reason.echoes) or (reason.writes and not old.writes):
            self[contract] = reason
        elif reason.writes and reason.message == old.message:
            self[contract] = old._replace(writes=(*old.writes, *reason.writes))


#: By key, a mapping that has what the key would hold, or is empty if the key would be absent.
Replaced = dict[Hashable, dict[Hashable, Any]]


class BeforeBatch(NamedTuple):
    """A fact without the look-ups of the latest message that made them beside other calls."""

    message: int
    entries: Replaced
    answers: Replaced


class Memory(EvaluationState):
    """Rules and facts change state only through these methods, so a trial can be undone."""

    toolbox: Toolbox

    def __init__(
        self, header: Header, toolbox: Toolbox, ticket: str | None, judge: Judge | None, mask: Mask
    ) -> None:
        super().__init__(header, toolbox, ticket, judge)
        self.mask = mask  #: Knows the credentials in all that was fed, in a trial too.
        self.state: dict[object, Any] = {}  #: By rule; see `StatefulRule`.
        self.undo: list[Callable[[], object]] | None = None  #: The undo log of a trial under way.
        self.copied: set[int] = set()  #: The ids of the mappings that `undo` holds whole.
        self.triggered: set[Contract] = set()
        self.unknown = Unknowns()
        self.failed: dict[str, RuleEvent] = {}  #: The latest failure of each tool.
        self.before_batch: dict[Fact, BeforeBatch] = {}
        self.breaches: list[Breach] = []
        self.speech_reader: SpeechReader | None = None  #: The project's own, if it has one.
        self.is_guarded = False  #: The calls that it is fed may still be running.
        self.explain = True  #: False where fires are only counted.

    def put(self, mapping: dict[Any, Any], key: Hashable, value: Any) -> None:
        """Set a key, or remove it with the value `MISSING`."""
        if (undo := self.undo) is not None:
            if value is not MISSING:
                undo.append(partial(self.put, mapping, key, mapping.get(key, MISSING)))
            elif key in mapping and id(mapping) not in self.copied:
                # Putting the key back would change the order, which shows in `keys` and in fires.
                self.copied.add(id(mapping))
                undo += (partial(mapping.update, mapping.copy()), mapping.clear)
        if value is MISSING:
            mapping.pop(key, None)
        else:
            mapping[key] = value

    def discard(self, mapping: dict[Any, Any], key: Hashable) -> None:
        """Remove a key from a mapping whose order means nothing, which spares a trial the copy."""
        if (value := mapping.pop(key, MISSING)) is not MISSING and self.undo is not None:
            self.undo.append(partial(mapping.__setitem__, key, value))

    def include(self, members: set[Any], items: Iterable[Any]) -> set[Any]:
        """Add to a set, and return what was new to it."""
        members |= (new := {*items} - members)
        if self.undo is not None:
            self.undo.append(partial(members.difference_update, new))
        return new

    def append(self, items: list[Any], item: Any) -> None:
        if self.undo is not None:
            self.undo.append(items.pop)
        items.append(item)
