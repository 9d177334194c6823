"""One conversation as a guard knows it: the monitor, the ledger and the transcript in step."""

import traceback
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from operator import attrgetter
from threading import RLock
from typing import Any, Literal, cast

import msgspec
from msgspec.structs import replace

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.json_data import Json, detached
from pytest_procedural._base.text import clip
from pytest_procedural._engine.expressions.event import Judge
from pytest_procedural._engine.expressions.values import Unknown
from pytest_procedural._engine.fire import Fire
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.monitor.memory import Breach, UnknownReason, Unknowns
from pytest_procedural._engine.monitor.monitor import Monitor, Outcome
from pytest_procedural._live.guard.journal import GuardJournal, logger
from pytest_procedural._live.guard.ledger import Attempt, Ledger, WriteKey, WriteState
from pytest_procedural._live.guard.log import LedgerEntry, as_messages
from pytest_procedural._live.guard.modes import ERROR, SCHEMA, Modes
from pytest_procedural._live.guard.review import Duplicate, Review, call_in, check_fire
from pytest_procedural._traces.masking.quoting import MaskScope
from pytest_procedural._traces.masking.stand_ins import StandIns
from pytest_procedural._traces.model import (
    Approval,
    BlockedDraft,
    Call,
    Item,
    Message,
    Result,
    Unread,
)
from pytest_procedural._traces.times import read_time

#: How items came: observed as they happened, read from a history, or through a guarded call.
Arrival = Literal["observed", "history", "call"]
Clock = Callable[[], datetime]


def system_clock() -> datetime:
    return datetime.now(UTC)


class ConversationState:
    """Keeps one conversation's monitor, ledger and transcript in step.

    Callers hold `lock`, even to review: a trial changes the monitor before it undoes itself.
    """

    def __init__(
        self,
        modes: Modes,
        judge: Judge | None,
        clock: Clock,
        journal: GuardJournal | None,
        key: Callable[[], str],
    ) -> None:
        self.journal = journal
        self.lock = journal or RLock()
        self.modes = modes
        self._clock, self._judge = clock, judge
        self.monitor = self._new_monitor(modes.header.unread)
        self.mask = self.monitor.mask
        self.stand_ins = StandIns(self.mask, key)
        self.ledger = Ledger(self.monitor)
        self.items: list[Item] = []
        self._fed: list[Item] = []  #: The items, less the results that answer no call.
        self.length = 0  #: The number of messages so far, with those that hold no item.
        self.blocked: list[BlockedDraft] = []
        self._attempts: list[Attempt] = []
        self.by_ref: dict[str, Attempt] = {}
        self.unanswered: dict[str, Attempt] = {}
        self._fatal_error: str | None = None

    def _new_monitor(self, unread: Sequence[Unread]) -> Monitor:
        modes, header = self.modes, self.modes.header
        monitor = Monitor(modes.plan, header.ticket, self._judge, unread, header, modes.as_strict)
        monitor.memory.is_guarded = True
        return monitor

    def note(self, **entry: Any) -> Json:
        """Add an entry to the journal, if there is one."""
        if self.journal:
            self.journal.add(entry)
        return entry

    def recognise(self, items: Sequence[Item]) -> None:
        """Where these items hold a credential, put it in the place of its earlier stand-ins."""
        if not self.stand_ins.has_unmet:
            return
        self.mask.add([*items])
        contents = [[item.text, *(c.args for c in getattr(item, "calls", ()))] for item in items]
        is_blind = self.stand_ins.has_foreign
        if not self.stand_ins.recognise(contents) and is_blind == self.ledger.ignores_credentials:
            return
        restore = self.stand_ins.restore
        for attempt in self._attempts:
            attempt.call = replace(attempt.call, args=restore(attempt.call.args))
            attempt.result = restore(attempt.result)
        self.items[:] = [_restored(item, restore) for item in self.items]
        self.blocked[:] = [_restored(draft, restore) for draft in self.blocked]
        self._start_over([_restored(item, restore) for item in self._fed])
        self.ledger.rekey(self.monitor, self._attempts, blind=is_blind)

    def _start_over(self, items: Sequence[Item]) -> None:
        self.monitor = self._new_monitor(self.monitor.unread.parts)
        self.monitor.mask = self.monitor.memory.mask = self.mask
        self.monitor.memory.toolbox = self.modes.toolbox
        self.monitor.feed(items)

    def decide(self, attempt: Attempt, approval: Approval, time: datetime) -> Review:
        """Record what became of a call that has yet to run, and judge it again."""
        id, stamp = attempt.call.id, time.isoformat()
        self.note(decided={"call": attempt.ref, "id": id, "approval": approval, "timestamp": stamp})
        attempt.call = call = replace(attempt.call, approval=approval, time=time)
        _put(call, self.items)
        self._fed = [_restored(item, self.stand_ins.restore) for item in self._fed]
        place = _put(call, self._fed)
        message = cast(Message, self._fed[place])
        self._start_over(self._fed[:place])
        with self.monitor.trial() as outcome:
            self.monitor.feed([message])
        self.monitor.feed(self._fed[place:])
        self.ledger.rekey(self.monitor, self._attempts, blind=self.ledger.ignores_credentials)
        own = [
            b
            for b in outcome.breaches
            if b.event.call is not None and b.event.calls[b.event.call] is call
        ]
        return self._decide(replace(message, calls=(call,)), own, outcome.unknown, {})

    def unrecorded(self, draft: Message | None) -> Review | None:
        """Saves the journal. If that fails, the refusal of a draft that may write."""
        if self.journal is None or draft is None:
            return None
        toolbox = self.monitor.memory.toolbox
        if all(map(toolbox.is_read, draft.calls)):
            return None
        self.journal.save()
        if (problem := self.journal.problem) is None or self.modes[ERROR] != "block":
            return None
        return self.refusal(ERROR, f"The guard cannot record a write, since {problem}.", draft)

    def now(self) -> datetime:
        if (now := read_time(reading := self._clock())) is None:
            raise InputError("clock", f"should give a datetime, not {reading!r}.")
        return now

    def stamped(self, items: Sequence[Item]) -> list[Item]:
        """Items that happen now, with the clock's time unless they bring their own."""
        return [item if item.time else replace(item, time=self.now()) for item in items]

    def review(self, items: Sequence[Item]) -> Review:
        messages = [item for item in self.stamped(items) if type(item) is Message]
        draft = _draft(messages)
        if self._fatal_error and draft:
            return self.refusal(ERROR, self._fatal_error, draft)
        if refusal := self.unrecorded(draft):
            return refusal
        try:
            self.recognise(messages)
            duplicates = self._duplicates(draft)
            with self.monitor.trial() as outcome:
                self.monitor.feed(messages)
            return self._decide(draft, outcome.breaches, outcome.unknown, duplicates)
        except Exception as error:  # Whatever went wrong, the message was not judged.
            self.mask.add(messages)
            return self.failure(error, draft)

    def open(self, call: Call, ref: str = "") -> Attempt:
        """Start an attempt for a call, under a new id if its own is empty or in use.

        Wrapped calls finish in any order, so only a unique id can pair a result with its call.
        """
        id, number = call.id, len(self._attempts)
        while not id or id in self.unanswered:
            id = f"{id or 'guard'}-{number}"
        attempt = Attempt(replace(call, args=detached(call.args), id=id), number)
        attempt.ref = ref or attempt.ref
        self._attempts.append(attempt)
        self.by_ref[attempt.ref] = attempt
        self.unanswered[id] = attempt
        return attempt

    def record(self, items: Sequence[Item], count: int, origin: Arrival) -> Review:
        """Take what happened. Calls come from `open`, and results bear those calls' ids."""
        entry: Json = {}
        if self.journal and count:
            ids = [part.id for item in items for part in getattr(item, "calls", [item])]
            refs = [attempt.ref if (attempt := self.unanswered.get(id)) else "" for id in ids]
            messages = as_messages(items, self.length + count, self.length)
            entry = self.note(messages=messages, refs=refs, origin=origin)
        review = self._take(items, count)
        if origin != "call" and not review.vetoes and review.draft and review.draft.calls:
            entry["allowed"] = True
        return review

    def _take(self, items: Sequence[Item], count: int) -> Review:
        self.items += items
        self.length += count
        draft, memory = _draft(items), self.monitor.memory
        memory.breaches, memory.unknown = [], Unknowns()
        try:
            duplicates = self._duplicates(draft)
            known = [item for item in items if self._update_ledger(item)]
            self._fed += known
            self.monitor.feed(known)
            self.monitor.conclude(Outcome(memory.breaches, memory.unknown, triggered=set()))
            review = self._decide(draft, memory.breaches, memory.unknown, duplicates)
        except Exception as error:
            self.mask.add([*items])
            # The monitor took in part of the message, so no later verdict can be trusted.
            self._fatal_error = self._fatal_error or (
                f"The guard failed on message {self.length - count}, and cannot judge what "
                f"follows it: {self._cause(error)}"
            )
            # With `exc_info`, a handler would print the error's own text, credentials and all.
            logger.error("%s\n%s", self._fatal_error, self.mask.text(traceback.format_exc()))
            return self.refusal(ERROR, self._fatal_error, draft)
        return (
            self.refusal(ERROR, self._fatal_error, draft) if self._fatal_error and draft else review
        )

    def reject(
        self, review: Review, *, cost: float | None = None, seconds: float | None = None
    ) -> None:
        self.add_blocked(review.as_blocked(self.length, cost=cost, seconds=seconds))

    def add_blocked(self, draft: BlockedDraft) -> None:
        self.blocked.append(draft)
        self.mask.add(draft)
        self.note(blocked=[msgspec.to_builtins(draft)])

    def add_unread(self, parts: Sequence[Unread]) -> None:
        if parts:
            self.monitor.unread.parts += parts
            self.note(unread=msgspec.to_builtins(parts, order="deterministic"))

    def mark(
        self, attempt: Attempt, outcome: WriteState, result: str = "", *, lost: bool | None = None
    ) -> None:
        """Set a write's outcome to what its result alone would not give."""
        self.ledger.mark(attempt, outcome, result)
        attempt.lost = attempt.lost if lost is None else lost
        names = {"call": attempt.ref, "id": attempt.call.id}
        self.note(mark=names | {"outcome": outcome, "result": result, "lost": attempt.lost})
        if (old := attempt.failure) and (new := attempt.as_told(old)) != old:
            attempt.failure = new
            for items in (self.items, self._fed):
                for at, item in enumerate(items):
                    if isinstance(item, Result) and (item.index, item.id) == (old.index, old.id):
                        items[at] = replace(item, lost=new.lost)
            self._start_over([_restored(item, self.stand_ins.restore) for item in self._fed])
            self.ledger.rekey(self.monitor, self._attempts, blind=self.ledger.ignores_credentials)

    def refusal(self, check: str, why: str, draft: Message | None) -> Review:
        fire = check_fire(check, why, draft or Message(self.length, "agent"))
        return Review(self.modes, self.mask, draft, checks=[fire])

    def failure(self, error: Exception, draft: Message | None) -> Review:
        return self.refusal(ERROR, f"The guard could not judge it: {self._cause(error)}", draft)

    def add_tools(self, tools: Mapping[str, Json]) -> None:
        """Add to the tools' schemas, which a server may tell only once calls are under way."""
        with self.lock:
            if any((self.modes.header.tools or {}).get(name) != tools[name] for name in tools):
                self.modes.add_tools(tools)
                self.monitor.memory.toolbox = self.modes.toolbox
                self.note(tools=self.header()["tools"])

    def header(self) -> Json:
        """What a log says of the conversation, beside what happened in it."""
        header = self.modes.header
        return {
            "domain": self.modes.domain,
            "policy": header.policy,
            "solo": header.solo,
            "ticket": header.ticket,
            "tools": [{"name": n, "parameters": s} for n, s in (header.tools or {}).items()],
            "gaps": sorted(header.gaps),
        } | ({} if header.metadata is None else {"metadata": header.metadata})

    def unmet_at_end(self) -> list[Breach]:
        """What the contracts that are checked at the end would say if it came now."""
        with self.monitor.trial() as outcome:
            self.monitor.end(at=max(self.length - 1, 0))
        return outcome.breaches

    def entries(self) -> list[LedgerEntry]:
        return [
            LedgerEntry(a.number, a.outcome, a.result, a.lost)
            for a in sorted(self.ledger, key=attrgetter("number"))
        ]

    def restore(self, entries: Sequence[LedgerEntry]) -> None:
        """Put a saved ledger in place of the one that the messages alone gave."""
        for attempt in [*self.ledger]:
            self.mark(attempt, "failed")
        for entry in entries:
            if not 0 <= entry.call < len(self._attempts):
                cause = f"the guard's `ledger` names call {entry.call}, which the messages lack."
                raise InputError("history", cause)
            self.mark(self._attempts[entry.call], entry.outcome, entry.result, lost=entry.lost)

    def _cause(self, error: Exception) -> str:
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        return clip(self.mask.text(f"{kind}{error}"), 300)

    def _update_ledger(self, item: Item) -> bool:
        """Tell the ledger of an item. Gives False for a result that answers no call."""
        if isinstance(item, Result):
            if (attempt := self.unanswered.pop(item.id, None)) is None:
                return False
            attempt.answered, attempt.expected = True, False
            self.ledger.answered(attempt, item)
            return True
        for call in item.calls:
            attempt = self.unanswered[call.id]
            attempt.key = self.ledger.key(call)
            self.ledger.sent(attempt)
        return True

    def _duplicates(self, draft: Message | None) -> dict[int, Duplicate]:
        found: dict[int, Duplicate] = {}
        if draft is None or (len(draft.calls) < 2 and not self.ledger):
            return found
        before: dict[Hashable, WriteKey] = {}  # By subject, the latest write of this same message.
        for position, call in enumerate(draft.calls):
            if (key := self.ledger.key(call)) is None:
                continue
            first, sibling = self.ledger.find(key), before.get(key.subject)
            if first and first.outcome == "unknown":
                found[position] = Duplicate(call.tool, "unknown")
            elif first and sibling is None:
                found[position] = Duplicate(call.tool, "done", first.result)
            elif sibling == key:
                found[position] = Duplicate(call.tool, "twice")
            else:
                before[key.subject] = key
        return found

    def _decide(
        self,
        draft: Message | None,
        breaches: list[Breach],
        unknown: Mapping[Contract, UnknownReason],
        duplicates: Mapping[int, Duplicate],
    ) -> Review:
        modes = self.modes
        unknown = {c: why for c, why in unknown.items() if c not in modes.plan.suspended}
        breaches = [breach for breach in breaches if not _awaits_person(breach)]
        schema_fires = (
            [*self._schema_fires(draft, breaches)] if draft and modes.checks_schema else ()
        )
        return Review(
            modes,
            self.mask,
            draft,
            checks=schema_fires,
            breaches=breaches,
            unknown=unknown,
            duplicates=duplicates,
        )

    def _schema_fires(self, draft: Message, breaches: Sequence[Breach]) -> Iterator[Fire]:
        reported = {call_in(draft, breach) for breach in breaches if breach.contract.checks_schema}
        for position, call in enumerate(draft.calls):
            try:
                with MaskScope(self.mask):
                    problems = self.monitor.memory.toolbox.problems(self.monitor.call_event(call))
            except Unknown:
                continue
            if problems and position not in reported:
                why = f"The arguments do not fit the tool's schema: {'; '.join(problems)}."
                yield check_fire(SCHEMA, why, draft, position)


def _awaits_person(breach: Breach) -> bool:
    """Whether it may be broken only because the person has yet to answer."""
    event = breach.event
    is_held = event.kind == "call" and event.approval == "pending"
    return is_held and "approval" in breach.contract.reads.fields


def _put(call: Call, items: list[Item]) -> int:
    """Put a call in the place of the latest one with its id, and give its message's position."""
    place, message = next(
        (place, item)
        for place, item in reversed([*enumerate(items)])
        if isinstance(item, Message) and any(one.id == call.id for one in item.calls)
    )
    calls = tuple(call if one.id == call.id else one for one in message.calls)
    items[place] = replace(message, calls=calls)
    return place


def _restored(item: Any, restore: Callable[[Any], Any]) -> Any:
    """An item or a blocked draft, with the credentials that have been met."""
    if isinstance(item, Result):
        return replace(item, text=restore(item.text))
    calls = tuple(replace(call, args=restore(call.args)) for call in item.calls)
    return replace(item, text=restore(item.text), calls=calls)


def _draft(items: Sequence[Item]) -> Message | None:
    """All that the agent said and called in these items."""
    draft = None
    for item in items:
        if type(item) is Message and item.by == "agent":
            draft = _joined(draft, item) if draft else item
    return draft


def _joined(first: Message, second: Message) -> Message:
    text = "\n".join(filter(None, (first.text, second.text)))
    return replace(first, text=text, calls=first.calls + second.calls)
