"""What became of each write, by its meaning."""

from collections.abc import Hashable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from secrets import token_hex
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from pytest_procedural._engine.expressions.functions import FUNCTIONS
from pytest_procedural._engine.expressions.values import BadArgument, Unknown, freeze
from pytest_procedural._engine.monitor.monitor import Monitor
from pytest_procedural._traces.answers.envelopes import read_answer
from pytest_procedural._traces.answers.timeouts import is_lost_answer
from pytest_procedural._traces.model import Call, Result
from pytest_procedural._traces.tool_names import ToolName

WriteState = Literal["done", "failed", "unknown"]
#: A call is `waiting` if a guard saw it proposed, and has not let it start or has seen it pause.
CallStage = Literal["unseen", "waiting", "started"]
_ids = FUNCTIONS["ids"].apply


class WriteKey(NamedTuple):
    """What a write changes, and what makes two calls the same write."""

    subject: Hashable
    meaning: Hashable


@dataclass(eq=False, slots=True)
class Attempt:
    """One call that was observed, and what is known of its outcome."""

    call: Call  #: No other unanswered call has this call's id.
    number: int = 0  #: Its position among the conversation's calls.
    #: Its name in a journal. Ids are reused, and after an outage guards may count differently.
    ref: str = field(default_factory=lambda: token_hex(6))
    stage: CallStage = "unseen"
    key: WriteKey | None = None  #: Set if its tool declares `idempotency`.
    outcome: WriteState = "unknown"
    result: str = ""
    lost: bool = False  #: The answer was lost, so a later error does not prove that it failed.
    answered: bool = False  #: Its result is in the transcript.
    failure: Result | None = None  #: That result, if it is a failure.
    expected: bool = False  #: A wrapper has yet to start the call.
    running: Future[None] | None = None
    #: What a wrapped function returned, which a repeat gets too. The tuple lets the value be None.
    returned: tuple[Any] | None = None
    raised: BaseException | None = None

    @property
    def is_under_way(self) -> bool:
        return self.expected or (self.stage == "started" and not self.answered)

    def as_told(self, result: Result) -> Result:
        """Its result, with what the guard was told of the outcome where the text says otherwise."""
        if self.outcome == "unknown" and not self.lost:
            return result
        lost, shown = self.outcome != "failed", is_lost_answer(read_answer(result.text).text)
        return replace(result, lost=None if lost == shown else lost)


class Ledger:
    """The writes that are done or may be, by their subject, against which repeats are found.

    Only a subject's latest write can be repeated, so A, B and A again are three writes.
    """

    def __init__(self, monitor: Monitor) -> None:
        self._monitor, self._toolbox = monitor, monitor.memory.toolbox
        #: Set if earlier credentials cannot be told from new ones, so that all count as equal.
        self.ignores_credentials = False
        self._servers: dict[str, set[str]] = {}  #: The servers that each tool was called on.
        self._done: dict[Hashable, Attempt] = {}
        self._pending: dict[Hashable, list[Attempt]] = {}
        self._latest: dict[WriteKey, Attempt] = {}
        self._creators: dict[str | int, Attempt] = {}  #: By the id of the record that each made.

    def __bool__(self) -> bool:
        return bool(self._latest)

    def __iter__(self) -> Iterator[Attempt]:
        yield from self._done.values()
        for attempts in self._pending.values():
            yield from attempts

    def key(self, call: Call) -> WriteKey | None:
        toolbox = self._toolbox
        if self.ignores_credentials:
            call = replace(call, args=self._monitor.mask.data(call.args))
        call = toolbox.unwrap(call)
        name = toolbox.identify(call.tool)
        if name.server is None and len(servers := self._servers.get(name.tool, ())) == 1:
            # A wrapped function, or the caller of `settle`, may not know the server's name.
            name = ToolName(name.tool, *servers)
        tool = name.lookup(toolbox.declared)
        if tool is None or tool.meaning is None:
            return None
        event = self._monitor.call_event(call)
        event.server = name.server
        try:
            return WriteKey(freeze(toolbox.subject(event)), freeze(toolbox.meaning(event)))
        except (BadArgument, Unknown):
            # The tool may accept what the pack cannot read. An exact copy is still a repeat.
            exact = (Call, name, freeze(call.args))
            return WriteKey(exact, exact)

    def rekey(self, monitor: Monitor, attempts: Iterable[Attempt], *, blind: bool) -> None:
        """Go on with a new monitor, after the history was amended."""
        self._monitor, self.ignores_credentials = monitor, blind
        held, self._latest = sorted(self, key=lambda attempt: attempt.number), {}
        for attempt in attempts:
            attempt.key = self.key(attempt.call)
            if attempt.key is not None:
                self._latest[attempt.key] = attempt
        self._done, self._pending = {}, {}
        for attempt in held:
            if attempt.key and attempt.outcome == "done":
                self._done[attempt.key.subject] = attempt
            elif attempt.key:
                self._pending.setdefault(attempt.key.subject, []).append(attempt)

    def find(self, key: WriteKey, *, sent_only: bool = False) -> Attempt | None:
        """The write that this one would repeat: one that is done, else one that may be."""
        pending = [a for a in self._pending.get(key.subject, ()) if not (sent_only and a.expected)]
        same = [attempt for attempt in pending if attempt.key == key]
        done = self._done.get(key.subject)
        if done and done.key == key and len(same) == len(pending):
            return done
        return same[0] if same else None

    def sent(self, attempt: Attempt) -> None:
        if attempt.key is not None:
            name = self._toolbox.identify(self._toolbox.unwrap(attempt.call).tool)
            self._servers.setdefault(name.tool, set()).update(filter(None, [name.server]))
            self._latest[attempt.key] = attempt
            self._pending.setdefault(attempt.key.subject, []).append(attempt)

    def answered(self, attempt: Attempt, result: Result) -> None:
        failed = self._monitor.failed(attempt.call, result)
        attempt.failure = result if failed else None
        if failed is False:
            self.mark(attempt, "done", result.text)
        elif failed and attempt.outcome == "unknown" and not attempt.lost:
            is_lost = is_lost_answer(read_answer(result.text).text, result.lost)
            self.mark(attempt, "unknown" if is_lost else "failed", result.text)

    def latest(self, key: WriteKey) -> Attempt | None:
        """The write that a caller who names this one means."""
        pending = [attempt for attempt in self._pending.get(key.subject, ()) if attempt.key == key]
        return pending[-1] if pending else self._latest.get(key)

    def mark(self, attempt: Attempt, outcome: WriteState, result: str = "") -> None:
        attempt.outcome, attempt.result, attempt.lost = outcome, result, outcome == "unknown"
        if outcome == "done":
            self._track_records(attempt)
        if attempt.key is None:
            return
        subject = attempt.key.subject
        if self._done.get(subject) is attempt:
            del self._done[subject]
        earlier = self._pending.pop(subject, [])
        pending = [other for other in earlier if other is not attempt]
        if outcome == "unknown":
            pending.append(attempt)
        elif outcome == "done":
            # Whatever became of the writes sent before it, the subject is now as this one left it.
            replaced = earlier[: earlier.index(attempt)] if attempt in earlier else []
            pending = [a for a in pending if a not in replaced or a.is_under_way]
            first = self._done.get(subject)
            if not first or first.key != attempt.key or any(a.key != first.key for a in replaced):
                self._done[subject] = attempt
        if pending:
            self._pending[subject] = pending

    def _track_records(self, attempt: Attempt) -> None:
        """Note the record that a write made, and forget the writes that made those it names.

        To book again is no repeat once another write has cancelled or changed the booking.
        """
        call = self._toolbox.unwrap(attempt.call)
        tool = self._toolbox.identify(call.tool).lookup(self._toolbox.declared)
        if tool is None or (tool.spec.effect != "write" and attempt.key is None):
            return
        named = _ids(call.args)
        for id in named:
            creator = self._creators.pop(id, None)
            if creator and creator.key and self._done.get(creator.key.subject) is creator:
                del self._done[creator.key.subject]
        if (
            attempt.key
            and (made := _ids(read_answer(attempt.result).value))
            and made[0] not in named
        ):
            self._creators[made[0]] = attempt
