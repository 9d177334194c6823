"""The monitor, which judges a conversation one item at a time and never rereads an item."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple

from msgspec.structs import replace

from pytest_procedural._engine.expressions.event import UNPARSED, Judge
from pytest_procedural._engine.expressions.values import BadArgument, Unknown
from pytest_procedural._engine.expressions.workspace import is_understood
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.tools import narrow_result
from pytest_procedural._engine.monitor.ambiguous_result import AmbiguousResult
from pytest_procedural._engine.monitor.causes import StandsIn, charge_once
from pytest_procedural._engine.monitor.memory import (
    Breach,
    Memory,
    RuleEvent,
    UnknownReason,
    Unknowns,
)
from pytest_procedural._engine.monitor.plan import Handlers, Plan, Route
from pytest_procedural._engine.monitor.rule import unfinished
from pytest_procedural._engine.monitor.unread import UnreadParts
from pytest_procedural._traces.answers.envelopes import read_answer
from pytest_procedural._traces.answers.timeouts import is_lost_answer
from pytest_procedural._traces.masking.mask import Mask
from pytest_procedural._traces.masking.quoting import MaskScope
from pytest_procedural._traces.model import Call, Item, Message, Pairing, Result, Trace, Unread
from pytest_procedural._traces.tool_names import tool_key

Verdict = Literal["violated", "unknown", "passed", "not_triggered"]


class Outcome(NamedTuple):
    breaches: list[Breach]
    unknown: Unknowns
    triggered: set[Contract]

    def verdict(self, contract: Contract) -> Verdict:
        if any(breach.contract is contract for breach in self.breaches):
            return "violated"
        if contract in self.unknown:
            return "unknown"
        return "passed" if contract in self.triggered else "not_triggered"


class Monitor:
    def __init__(
        self,
        plan: Plan,
        ticket: str | None = None,
        judge: Judge | None = None,
        unread: Sequence[Unread] = (),
        record: Trace | None = None,
        stands_in: StandsIn = lambda _first, _second: True,
    ) -> None:
        self._stands_in = stands_in
        self.plan = plan
        self.unread = UnreadParts(plan, unread)
        self.mask = Mask(plan.secret_names, [plan.header.policy, ticket])
        self.memory = Memory(plan.header, plan.toolbox, ticket, judge, self.mask)
        self.memory.record = record
        self.memory.speech_reader = plan.speech
        self._pairing = Pairing()
        self._held: list[tuple[RuleEvent, Route]] = []  #: Calls that wait for an earlier one's end.
        self._tried: list[Call] = []  #: The calls that were fed in the present trial.
        self._last = 0  #: The index of the latest message.
        with MaskScope(self.mask):
            _notify(plan.router.start, RuleEvent(self.memory, "start", "agent", message=0))

    def feed(self, items: Iterable[Item]) -> None:
        items = [*items]
        if self.memory.explain:  # Otherwise nothing is shown, and the search can be spared.
            self.mask.add(items)
        with MaskScope(self.mask):
            for item in items:
                if item.time or not self.memory.times:
                    self.memory.append(self.memory.times, (item.index, item.time))
                if isinstance(item, Message):
                    self._take_message(item)
                else:
                    self._take_result(item)
                self._last = item.index
            self._release()

    def _release(self, through: RuleEvent | None = None) -> None:
        """Start the calls that were held: those up to this one, or else all."""
        while self._held and (through is None or any(e is through for e, _ in self._held)):
            self._start_call(*self._held.pop(0))

    def _start_call(self, event: RuleEvent, route: Route) -> None:
        _notify(route.call, event)
        if event.approval == "rejected":
            event.failed = True

    def _take_message(self, message: Message) -> None:
        if self._held:
            self._release()
        memory, router = self.memory, self.plan.router
        by, index, text, calls = message.by, message.index, message.text, message.calls
        if handlers := router.messages[by]:
            _notify(handlers, RuleEvent(memory, "message", by, index, text, calls, item=message))
        if not calls:
            return
        if memory.undo is not None:
            self._tried += calls
        asked = []
        for position, call in enumerate(map(memory.toolbox.unwrap, calls)):
            route = router.route(by, call.tool)
            event = RuleEvent(
                memory,
                "call",
                by,
                index,
                text,
                calls,
                position,
                route.tool,
                route.server,
                call.args,
                message,
            )
            if position and message.in_order:
                self._held.append((event, route))
            else:
                self._start_call(event, route)
            for contract, why in (
                self.plan.suspended_for(call.tool).items() if self.plan.suspended_for_tools else ()
            ):
                memory.unknown.add(contract, why._replace(message=index))
            asked.append((call.id, (event, route)))
        self._pairing.asked(asked)

    def _take_result(self, result: Result) -> None:
        if (answered := self._pairing.answered(result.id)) is None:
            return
        request, route = answered
        if self._held:
            self._release(through=request)
        event = _result_event(request, route, result)
        request.failed = event.failed
        if not event.failed:
            _notify(route.result, event)
        else:
            self.memory.put(self.memory.failed, event.tool, event)
            if lost := _why_lost(event, result):
                event.lost = lost
                _notify(route.lost, replace(event, failed=None, why_unknown=lost))
        if event.failed is not False:
            _notify(route.error, replace(event, kind="error"))

    def call_event(self, call: Call) -> RuleEvent:
        """An agent's call as an event that no rule is told of, for asking about the call alone."""
        event = RuleEvent(self.memory, "call", "agent", self._last, calls=(call,), call=0)
        route = self.plan.router.route("agent", (call := self.plan.toolbox.unwrap(call)).tool)
        return replace(event, tool=route.tool, server=route.server, args=call.args)

    def failed(self, call: Call, result: Result) -> bool | None:
        """Whether contracts take this result for a failure, or None if that is unknown."""
        return self.result_event(call, result).failed

    def result_event(self, call: Call, result: Result) -> RuleEvent:
        """The result of an agent's call, as an event that no rule is told of."""
        route = self.plan.router.route("agent", self.plan.toolbox.unwrap(call).tool)
        return _result_event(self.call_event(call), route, result)

    def end(self, at: int) -> None:
        """Tell the contracts that the conversation ended normally, with the message `at`."""
        with MaskScope(self.mask):
            _notify(self.plan.router.end, RuleEvent(self.memory, "end", "agent", message=at))

    @contextmanager
    def trial(self) -> Iterator[Outcome]:
        """Undoes all that is fed inside the block, and gives what that alone caused.

        The outcome is complete once the block has ended. A trial needs a live plan.
        """
        memory, outcome = self.memory, Outcome(breaches=[], unknown=Unknowns(), triggered=set())
        saved = memory.breaches, memory.unknown, memory.triggered, self._pairing, self._last
        memory.breaches, memory.unknown, memory.triggered = outcome
        self._pairing = Pairing()
        memory.undo, self._tried = [], []
        try:
            yield outcome
            self.conclude(outcome, self._tried)
        finally:
            undo, memory.undo = memory.undo, None
            for step in reversed(undo):
                step()
            memory.copied.clear()
            memory.breaches, memory.unknown, memory.triggered, self._pairing, self._last = saved

    def owed(self) -> list[Breach]:
        """The obligations that are open now."""
        rules = self.plan.router.rules.items()
        with MaskScope(self.mask):
            owed = [
                b for c, r in rules if c not in self.plan.suspended for b in r.owed(self.memory)
            ]
        return [b for b in owed if not self.unread.excuse_for(replace(b, at_end=True))]

    def finish(self, complete: bool | None) -> Outcome:
        """Close the trace and give its outcome. `complete` is as in `Trace.complete`."""
        memory, router = self.memory, self.plan.router
        if complete:
            self.end(at=self._last)
        else:
            why = unfinished("it is checked at the end", complete)
            for contract in router.awaiting_end:
                memory.unknown.add(contract, UnknownReason(str(why), why.remedy, self._last))
        with MaskScope(self.mask):
            for rule in router.closing:
                if rule in memory.state:
                    rule.close(memory, complete)
        outcome = Outcome(memory.breaches, memory.unknown, memory.triggered)
        self.conclude(outcome)
        outcome.unknown.update(self.plan.always_unknown)
        self.unread.mark_possible_triggers(outcome.unknown)
        # Events point back at the memory. Letting go of them here spares the cycle collector.
        memory.backlog.clear()
        memory.keyless_events.clear()
        memory.unknown_keys.clear()
        memory.answers.clear()
        memory.failed.clear()
        memory.state.clear()
        memory.windows.clear()
        memory.breaches = []
        return outcome

    def conclude(self, outcome: Outcome, calls: Sequence[Call] = ()) -> None:
        """Turns into unknowns what the rules found and cannot stand, and charges each cause once.

        An unread part, a gap of the format or an edit of the policy could excuse a breach.
        """
        breaches, unknown, triggered = outcome
        plan, toolbox = self.plan, self.memory.toolbox
        if self.unread.parts:
            writes = [call for call in calls if not toolbox.is_read(call)]
            self.unread.drop_unproven(breaches, unknown, triggered, writes)
        if plan.suspended_for_tools:
            breaches[:] = [
                b for b in breaches if b.contract not in plan.suspended_for(b.event.tool)
            ]
        if plan.suspended:
            involved = triggered | {breach.contract for breach in breaches}
            unknown.update({c: why for c, why in plan.suspended.items() if c in involved})
            breaches[:] = [b for b in breaches if b.contract not in plan.suspended]
        if breaches:
            charge_once(breaches, unknown, toolbox, self._stands_in)


def _result_event(request: RuleEvent, route: Route, result: Result) -> RuleEvent:
    answer = read_answer(result.text)
    flagged = result.error or answer.flagged or request.approval == "rejected"
    event = RuleEvent(
        request.memory,
        kind="result",
        by=request.by,
        message=result.index,
        text=answer.text,
        tool=request.tool,
        server=request.server,
        args=request.args,
        item=result,
        failed=flagged or answer.looks_failed,
        request=request,
        envelope=None if answer.text == result.text else result.text,
        parsed=UNPARSED if answer.data is None else answer.data,
    )
    if route.failed_if and route.failed_if.condition and not flagged:
        try:
            event.failed = route.failed_if.condition.run(event)
        except (Unknown, BadArgument) as cause:
            # A tool that raised gives no record to test, and then the usual signs must do.
            if not event.failed:
                reason = f"`failed_if` cannot tell whether `{request.tool}` failed: {cause}"
                event.failed = None
                event.why_unknown = Unknown.because(reason, "Have `failed_if` cover this answer.")
    # A shell or a file may print anything. The harness or an exit code says whether that failed.
    elif answer.ambiguity and not event.failed and not is_understood(tool_key(request.tool)):
        effect = request.memory.toolbox.effect(request)
        event.failed = answer.ambiguity.failed(request.tool, request.args, effect)
        if event.failed is None:
            event.why_unknown = AmbiguousResult(
                request.tool, answer.ambiguity, is_write=effect == "write"
            )
    if result.in_doubt and event.failed is False:
        reason = f"the answer to `{request.tool}` may be a person's, given in place of running it"
        event.failed = None
        event.why_unknown = Unknown.because(
            reason, "Record the call's `approval`, as a saved run does."
        )
    if not event.failed:
        narrow_result(route.answer, event)
    return event


def _why_lost(event: RuleEvent, failure: Result) -> Unknown | None:
    """Why a failure does not show that the call had no effect, if it does not."""
    if event.approval == "rejected" or event.memory.toolbox.effect(event) == "read":
        return None
    # A shell that prints of a timeout has run, and answered.
    if not failure.lost and is_understood(tool_key(event.tool)):
        return None
    if not is_lost_answer(event.text, failure.lost):  # Last, since it reads the whole text.
        return None
    return Unknown.because(
        f"the answer of `{event.tool}` was lost in message {failure.index}, so the call may "
        "have taken effect",
        "Find out whether it did, and do not send it again until then.",
    )


def _notify(handlers: Handlers, event: RuleEvent) -> None:
    for handle in handlers:
        handle(event)


def replay(
    plan: Plan, trace: Trace, judge: Judge | None = None, *, explain: bool = True
) -> Outcome:
    """Judge a recorded trace from start to end. Without `explain`, fires are only counted."""
    monitor = Monitor(plan, trace.ticket, judge, trace.unread, record=trace)
    monitor.memory.explain = explain
    monitor.mask.add([*trace.blocked])
    monitor.feed(trace.messages)
    return monitor.finish(trace.complete)
