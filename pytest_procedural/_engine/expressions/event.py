"""An event, and all that an expression may know when it is evaluated at one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple, Protocol

from msgspec import Struct, field

from pytest_procedural._engine.expressions.values import (
    LostValue,
    NeverShown,
    NotProvided,
    Unknown,
    Words,
    freeze,
)
from pytest_procedural._traces.model import Approval, Call, Item, Message, Party, Trace

Kind = Literal["start", "message", "call", "result", "error", "end"]
#: A judge gives the probability of a yes to a question about some data, or raises Unknown.
Judge = Callable[[str, Any], float]
#: The key under which a fact without keys holds its one value.
NO_KEY = ()
#: Among a fact's unknown keys, this one says that a result could not be read at all.
ANY_KEY = object()
UNPARSED: Any = object()


class Origin(NamedTuple):
    """Where a value was seen. One message of a source can hold several calls, or their results."""

    message: int
    call: int | None  #: The position of the call, or of the call that a result answers.


class Event(Struct, eq=False):
    """One step of a trace."""

    memory: EvaluationState
    kind: Kind
    by: Party
    message: int
    text: str = ""
    calls: tuple[Call, ...] = ()  #: All the calls of the event's message.
    call: int | None = None  #: The position of a call among `calls`.
    tool: str = ""
    server: str | None = None
    args: dict[str, Any] | str = ""
    item: Item | None = None  #: The message or the result that it is of.
    failed: bool | None = None  #: A call has None here until its result arrives.
    request: Event | None = None  #: The call that a result answers.
    #: Why it is not known whether this result is a failure. It is then both, in doubt.
    why_unknown: Unknown | None = None
    #: Why a call that failed may have taken effect all the same.
    lost: Unknown | None = None
    envelope: str | None = None  #: A result's whole text, if `text` is only the answer inside it.
    parsed: Any = UNPARSED  #: The data in a result's text, cached on first use.
    meaning: Any = None  #: The tool's `idempotency.meaning` for this call, cached on first use.
    commands: Any = None  #: The commands that this call runs, cached on first use.
    files: Any = None  #: The files that this call touches, cached on first use.

    @property
    def origin(self) -> Origin:
        return Origin(self.message, (self.request or self).call)

    @property
    def turn(self) -> Message | None:
        """The event's message, or for a result that of its call."""
        item = (self.request or self).item
        return item if type(item) is Message else None

    @property
    def approval(self) -> Approval | None:
        asked = self.request or self
        return None if asked.call is None else asked.calls[asked.call].approval

    @property
    def time(self) -> datetime | None:
        ran = None if self.call is None else self.calls[self.call].time
        return ran or (self.item.time if self.item else None)


class Header(Struct, eq=False):
    """What a trace says of itself before its first message. A run's traces usually share one."""

    policy: str | None = None
    solo: bool = False
    domain: str | None = None
    voice: bool = False
    #: The values of the expressions that read nothing but the header.
    constants: dict[object, Any] = field(default_factory=dict)


class FailedUpdate(NamedTuple):
    """An event that a fact should have learnt from, and could not."""

    event: Event
    cause: Exception


class Fact(Struct, eq=False, kw_only=True):
    """A value that is remembered from earlier events, or one such value for each key."""

    name: str
    keep: str
    keyed: bool
    window: timedelta | None = None  #: How long an update counts.

    def lost(self, failure: FailedUpdate) -> LostValue:
        event, cause = failure
        source = f"the answer of `{event.tool}` in message" if event.request else "message"
        lost = LostValue(f"{source} {event.message} left `{self.name}` unknown: {cause}")
        lost.never_shown = cause.never_shown if isinstance(cause, Unknown) else None
        return lost

    def empty(self) -> Any:
        """What a fact that accumulates holds before its first event."""
        return [] if self.keep == "all" else Words() if self.keep == "words" else 0

    def can_be_looked_up(self, event: Event) -> bool:
        """Whether the agent is acting, and had a tool that would have shown the fact."""
        return False

    def check_listed(self, event: Event, *key: Any) -> None:
        """Raises `NeverListed` if the fact is empty only because nobody asked for its list."""


class Tools(Protocol):
    """What expressions ask about the tools of a conversation. A `Toolbox` answers."""

    def describe(self, call: Call) -> dict[str, Any]: ...
    def via(self, event: Event) -> str | None: ...
    def is_stated(self, event: Event, words: str) -> bool: ...
    def stated_number(self, event: Event, words: str) -> float: ...
    def knows(self, event: Event) -> bool: ...
    def may_look_up_with(self, written: str) -> bool: ...
    def problems(self, event: Event) -> list[str]: ...
    def subject(self, event: Event) -> Any: ...
    def meaning(self, event: Event) -> Any: ...


class Window(Protocol):
    """Keeps the entries of a fact that has a `window`."""

    def move_to(self, now: Event) -> None: ...


class EvaluationState:
    """All that an expression may read about one conversation, besides its own event."""

    def __init__(
        self, header: Header, toolbox: Tools, ticket: str | None = None, judge: Judge | None = None
    ) -> None:
        self.header = header
        self.toolbox = toolbox
        self.ticket = ticket
        self.record: Trace | None = None  #: The recorded trace, for what it says of itself.
        self.slots: dict[object, Any] = {}  #: The variables of comprehensions.
        self.entries: defaultdict[Fact, dict[Hashable, Any]] = defaultdict(dict)
        #: Where each entry of a fact came from.
        self.origins: dict[tuple[Fact, Hashable], Origin] = {}
        #: The keys for which a fact could not read a value, and is unknown. See `ANY_KEY`.
        self.unknown_keys: defaultdict[Fact, dict[Hashable, FailedUpdate]] = defaultdict(dict)
        #: The results in which a fact found no key. They may be records of another kind.
        self.keyless_events: defaultdict[Fact, list[FailedUpdate]] = defaultdict(list)
        #: By fact, the latest result of a call with each value among its arguments.
        self.answers: defaultdict[Fact, dict[Hashable, Event]] = defaultdict(dict)
        self.unlisted_is_empty = False  #: While this is true, nothing raises `NeverListed`.
        #: The updates that a fact has deferred. If nothing reads the fact, they are never made.
        self.backlog: defaultdict[Fact, list[Callable[[], None]]] = defaultdict(list)
        self.windows: dict[Fact, Window] = {}
        #: The time of each message that has one, by its index. It starts with the first message.
        self.times: list[tuple[int, datetime | None]] = []
        #: While this is a list, it gets each entry that `seen`, `default` or `in` finds absent.
        self.absent: list[NeverShown] | None = None
        self._judge = judge
        self._rulings: dict[Hashable, float | str] = {}

    def current_entries(self, fact: Fact) -> dict[Hashable, Any]:
        """The fact's entries, brought up to date."""
        for update in self.backlog.pop(fact, ()):
            update()
        return self.entries[fact]

    def note_absent(self, cause: Exception) -> None:
        if self.absent is not None and isinstance(cause, NeverShown):
            self.absent.append(cause)

    def ask(self, question: str, data: Any) -> float:
        """The judge is asked once, since an explanation evaluates the same expression again."""
        if self._judge is None:
            raise NotProvided.because(
                "no judge is configured", "Name one with --procedural-judge, or `judge=` in Python."
            )
        if (key := (question, freeze(data))) not in self._rulings:
            try:
                self._rulings[key] = self._judge(question, data)
            except Unknown as unknown:
                self._rulings[key] = str(unknown)
        if isinstance(answer := self._rulings[key], str):
            raise Unknown.because(answer, "Try again once the judge answers.")
        return answer
