"""Where observed messages and wrapped tools meet, so that each call is judged and counted once.

A wrapper that finds its call among those just observed takes that call's token. One that does
not proposes the call itself. Either way it records the result, and whatever the caller later
observes of the same call is skipped as already recorded.
"""

from collections import deque
from collections.abc import Container, Iterable, Mapping, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple, NoReturn

from msgspec.structs import replace

from pytest_procedural._engine.expressions.values import freeze
from pytest_procedural._live.guard.decision import Blocked, Decision
from pytest_procedural._live.guard.journal import logger
from pytest_procedural._live.guard.ledger import Attempt, CallStage, WriteState
from pytest_procedural._live.guard.modes import ERROR, LEDGER, SCHEMA, TOKEN
from pytest_procedural._live.guard.review import Duplicate, Review
from pytest_procedural._live.guard.state import Arrival, ConversationState
from pytest_procedural._traces.model import Approval, Call, Item, Message, Pairing, Result
from pytest_procedural._traces.tool_names import ToolName

_MOST_PROPOSED = 1000
_NO_TOKEN = "This exact call is not one that the guard allowed and that has yet to run."
_NEVER_RAN = "Error: the call never ran, since the conversation went on without it."
_REPLACED = "Error: the call was changed before it ran."


class WrappedCall(NamedTuple):
    """A call of a wrapped function."""

    call: Call
    defaults: Mapping[str, Any]
    strict: bool = False
    argument_error: str | None = None  #: Why the function cannot take these arguments.
    agent: str | None = None


class Grant(NamedTuple):
    """What a wrapped call may do: run on its token, or take the answer of an earlier write."""

    attempt: Attempt | None  #: None for a repeat that is in no message.
    token: object = None
    first: Attempt | None = None  #: The write whose answer this one gets in place of running.


class _Expected(NamedTuple):
    """An observed call that a wrapper has yet to start. It has no token if it was vetoed."""

    attempt: Attempt
    token: object
    review: Review


class CallTracker:
    """Decides which calls may run, and records each call and its result once."""

    def __init__(self, state: ConversationState) -> None:
        self._state = state
        #: A token is a bare object, with nothing to copy or guess. Each is good for one call, once.
        self._tokens: dict[object, Attempt] = {}
        self._pairing = Pairing()
        self._call_ids: set[str] = set()
        self._expected: list[_Expected] = []  #: The calls of the latest observed message.
        #: The calls that wrappers have proposed since the latest observed message.
        self._proposed: deque[WrappedCall] = deque(maxlen=_MOST_PROPOSED)
        #: By id, the calls of the latest message that may run, or run again after a pause.
        self._admitted: dict[str, Attempt] = {}
        self._rejected: Review | None = None  #: The latest proposal, if it was blocked.

    def propose(self, items: Sequence[Item], *, count: int = 1) -> Review:
        """Take a message of the agent if it is allowed, and log it as blocked if not."""
        items = self._state.stamped(items)  # Once, so that what is logged is what was judged.
        if (review := self._state.review(items)).vetoes:
            return self.reject(review)
        self._proposed.clear()  # None of its calls has run, so none is recorded already.
        self.observe(items, count=count)
        if refusal := self._state.unrecorded(review.draft):
            for attempt in [entry.attempt for entry in self._expected]:
                self.finish(attempt, refusal.feedback, error=True)
            self._rejected = refusal
        return refusal or review

    def reject(self, review: Review) -> Review:
        self._state.reject(review)
        self._rejected = review
        return review

    def observe(self, items: Sequence[Item], *, count: int, live: bool = True) -> Review:
        """Take the items of `count` messages. Calls that are not `live` may have run already."""
        attempts: list[Attempt] = []
        items = self._state.stamped(items) if live else items
        self._state.recognise(items)
        parts = [
            self._new_part(e, attempts) if isinstance(e, Message) else self._pair_result(e)
            for e in items
        ]
        fresh = [item for item in parts if item is not None]
        count = count if fresh or not items else 0
        review = self._state.record(fresh, count, "observed" if live else "history")
        if live:
            for position, attempt in enumerate(attempts):
                self._expected.append(self._expect(attempt, review, review.may_run(position)))
            self._warn(review)
        else:
            allowed = (a for position, a in enumerate(attempts) if review.may_run(position))
            self._admitted |= {attempt.call.id: attempt for attempt in allowed}
        return review

    def take_over(
        self, items: Sequence[Item], count: int, refs: Sequence[str], origin: Arrival, allowed: bool
    ) -> None:
        """Take what another guard recorded. `refs` name the attempt of each call and result."""
        state, names = self._state, iter(refs)
        taken: list[Item] = []
        attempts: list[Attempt] = []
        for item in items:
            if isinstance(item, Result):
                answered = state.by_ref.get(next(names))
                if origin == "observed":
                    self._pairing.answered(item.id if item.id in self._call_ids else "")
                if not (answered and answered.answered):
                    taken.append(replace(item, id=answered.call.id if answered else item.id))
                continue
            opened = [state.open(call, next(names)) for call in item.calls]
            taken.append(replace(item, calls=tuple(attempt.call for attempt in opened)))
            if origin != "call":
                self._move_on([(attempt.call.id, attempt) for attempt in opened])
                attempts += opened if item.by == "agent" else ()
        state.recognise(taken)
        review = state.record(taken, count, origin)
        # The other guard's verdict holds, since it knew the credentials that are stand-ins here.
        for position, attempt in enumerate(attempts):
            may_run = allowed or review.may_run(position)
            if origin == "observed":
                self._expected.append(self._expect(attempt, review, may_run))
            elif may_run:
                self._admitted[attempt.call.id] = attempt

    def set_stage(self, attempt: Attempt, stage: CallStage) -> None:
        """Record that a call starts, or that it has paused and may be admitted again."""
        with self._state.lock:
            self._state.note(stage={"call": attempt.ref, "to": stage})
            attempt.stage, attempt.expected = stage, False
            self._expected = [entry for entry in self._expected if entry.attempt is not attempt]
            self._admitted[attempt.call.id] = attempt

    def withdraw(self, tools: Container[str] | None = None) -> None:
        """Answer the calls that still wait, of `tools` or all, which never run unless admitted."""
        with self._state.lock:
            for attempt in [*self._state.unanswered.values()]:
                if attempt.stage == "waiting" and (tools is None or attempt.call.tool in tools):
                    self.finish(attempt, _NEVER_RAN, error=True)

    def _new_part(self, message: Message, attempts: list[Attempt]) -> Message | None:
        """The message less the calls that wrappers recorded, or None if it holds nothing else.

        An attempt for each of the agent's new calls is added to `attempts`.
        """
        asked, calls = [], []
        for call in message.calls:
            if message.by == "agent" and self._pop_proposed(call):
                asked.append((call.id, Attempt(call, answered=True)))
                continue
            asked.append((call.id, attempt := self._state.open(call)))
            calls.append(attempt.call)
            if message.by == "agent":
                attempts.append(attempt)
        if len(calls) == len(message.calls):
            self._proposed.clear()
        elif not calls and not message.text:
            self._asked(asked)
            return None
        self._move_on(asked)
        return replace(message, calls=tuple(calls))

    def _asked(self, calls: list[tuple[str, Attempt]]) -> None:
        if calls:
            self._pairing.asked(calls)
            self._call_ids.update(id for id, _ in calls)

    def _move_on(self, calls: list[tuple[str, Attempt]]) -> None:
        """A new message has come, and the grounds for the earlier tokens have gone."""
        self._asked(calls)
        for attempt, token, _ in self._expected:
            attempt.expected = False
            self._tokens.pop(token, None)
        self._expected.clear()
        self._admitted, self._rejected = {}, None

    def _pop_proposed(self, call: Call) -> bool:
        """Whether a wrapper has recorded this call. Each recording matches only once."""
        for position, request in enumerate(self._proposed):
            if same_call(request.call, call, request.defaults):
                del self._proposed[position]
                return True
        return False

    def _pair_result(self, result: Result) -> Result | None:
        """The result under the id that the guard gave its call, or None if it is recorded."""
        # As the readers do, an id that no call has is ignored, and the result pairs by position.
        id = result.id if result.id in self._call_ids else ""
        if (attempt := self._pairing.answered(id)) is None:
            return None if self._proposed else replace(result, id=id)
        return None if attempt.answered else attempt.as_told(replace(result, id=attempt.call.id))

    def _expect(self, attempt: Attempt, review: Review, may_run: bool) -> _Expected:
        attempt.expected, attempt.stage = not attempt.answered, "waiting"
        token = object() if may_run else None
        if token is not None:
            self._tokens[token] = attempt
        return _Expected(attempt, token, review)

    def _warn(self, review: Review) -> None:
        for fire in review.fires:
            if self._state.modes[fire.contract] == "warn":
                logger.warning(
                    "%s at message %d: %s", fire.contract, fire.message, fire.explanation
                )

    def refused(self, ids: Iterable[str]) -> None:
        """Record that a person rejected these calls, of which some may be answered already."""
        with self._state.lock:
            for attempt in filter(None, map(self._state.unanswered.get, ids)):
                if attempt.stage == "waiting" and attempt.call.approval != "rejected":
                    self._state.decide(attempt, "rejected", self._state.now())

    def _take_decision(self, attempt: Attempt, approval: Approval | None) -> None:
        """Raises `Blocked` if a contract forbids the call now, or if the person does."""
        was = attempt.call.approval
        if was == "pending" and approval is None:
            approval = "resumed"
        if was == "rejected" or (was, approval) == ("edited", "approved"):
            approval = was
        if approval is None or (approval == was and was != "rejected"):
            return
        review = self._state.decide(attempt, approval, self._state.now())
        if review.vetoes:
            self._refuse(attempt, review)

    def admit_by_id(self, call: Call, agent: str | None = None) -> Attempt:
        """Let a call run that a framework makes itself, and may know by id. Raises `Blocked`."""
        request = WrappedCall(call, defaults={}, agent=agent)
        with self._state.lock:
            self._refuse_if_rejected(call)
            draft = Message(self._state.length, "agent", calls=(call,))
            self._state.recognise([draft])
            if known := self._state.unanswered.get(call.id):
                admitted = not known.lost and self._admitted.get(call.id) is known
                started = known.stage == "started"
                is_repeat = started and self._earlier_write(call) is not None
                if admitted and not is_repeat and same_call(known.call, call, defaults={}):
                    self._take_decision(known, call.approval)
                    self._start(known, draft)  # It goes on after a pause, such as for an approval.
                    return known
                waiting = known.expected or (admitted and not started)
                if waiting and not self._expected_as(request):  # Its arguments were edited.
                    if call.approval in ("approved", "edited"):
                        self._state.decide(known, "edited", self._state.now())
                        request = request._replace(call=replace(call, approval="edited"))
                    self.finish(known, _REPLACED, error=True)
            grant = self.admit(request)
            if grant.first:
                self._refuse(grant.attempt, self._duplicate_review(grant.first, request))
            return self.use_token(grant, request)

    def _start(self, attempt: Attempt, draft: Message) -> None:
        """Record a call before it runs. Raises `Blocked` if it may write and is not recorded."""
        self.set_stage(attempt, "started")
        if refusal := self._state.unrecorded(draft):
            self._refuse(attempt, refusal)

    def _refuse_if_rejected(self, call: Call) -> None:
        """Raise `Blocked` for a call of the latest blocked proposal, which is logged already."""
        rejected = self._rejected
        drafted = rejected.draft.calls if rejected and rejected.draft else ()
        if rejected and any(same_call(one, call, defaults={}) for one in drafted):
            raise Blocked(Decision(rejected))

    def admit(self, request: WrappedCall) -> Grant:
        """A token to run the call, or the earlier write that answers it. Raises `Blocked`."""
        state = self._state
        with state.lock:
            draft = Message(
                state.length, "agent", calls=(request.call,), time=state.now(), agent=request.agent
            )
            state.recognise([draft])
            expected = self._claim(request)
            attempt = expected.attempt if expected else None
            if expected is None:
                if request.strict:
                    self._refuse(None, state.refusal(TOKEN, _NO_TOKEN, draft))
                self._proposed.append(request)
            if request.argument_error and state.modes[SCHEMA] == "block":
                self._refuse(attempt, state.refusal(SCHEMA, request.argument_error, draft))
            try:
                first = self._earlier_write(attempt.call if attempt else request.call)
            except Exception as error:
                first = None
                if state.modes[ERROR] == "block":
                    self._refuse(attempt, state.failure(error, draft))
            if first is not None:
                self._tokens.pop(expected.token if expected else None, None)
                return Grant(attempt, first=first)
            if expected is None:
                if (review := state.review([draft])).vetoes:
                    self._refuse(None, review)
                attempt = state.open(request.call)
                review = state.record([replace(draft, calls=(attempt.call,))], 1, "call")
                self._warn(review)
                expected = self._expect(attempt, review, review.may_run(0))
            if expected.token is None:
                self._refuse(attempt, expected.review)
            self._take_decision(expected.attempt, request.call.approval)
            self._start(expected.attempt, draft)
            expected.attempt.running = Future()
            expected.attempt.running.set_running_or_notify_cancel()  # No waiter may cancel it.
            return Grant(attempt, expected.token)

    def use_token(self, grant: Grant, request: WrappedCall) -> Attempt:
        """The last step before a function runs. Raises `Blocked` without a good token."""
        state = self._state
        bound = self._tokens.pop(grant.token, None)  # Of several threads, one gets it.
        if bound is None or not same_call(bound.call, request.call, request.defaults):
            with state.lock:
                draft = Message(state.length, "agent", calls=(request.call,))
                self._refuse(None, state.refusal(TOKEN, _NO_TOKEN, draft))
        return bound

    def finish(
        self,
        attempt: Attempt,
        text: str,
        *,
        error: bool = False,
        outcome: WriteState | None = None,
        past: Result | None = None,
    ) -> None:
        """Record a call's answer, which comes now unless it is a `past` one from a history.

        An `outcome` overrules what the text says of a write.
        """
        state = self._state
        with state.lock:
            running, attempt.running = attempt.running, None
            try:
                is_late = attempt.answered and attempt.lost and not outcome
                if past and attempt.stage == "started" and self._failed(attempt, text, error):
                    outcome = "unknown"  # The framework gave up on it, and it may still be running.
                elif is_late and self._failed(attempt, text, error) is False:
                    state.mark(attempt, "done", text)
                settled = attempt.lost or attempt.outcome != "unknown"
                if outcome == "unknown" or (outcome and not settled and not attempt.answered):
                    state.mark(attempt, outcome, text if outcome == "failed" else "")
                if not attempt.answered:
                    time = past.time if past else state.now()
                    result = Result(state.length, text, attempt.call.id, error, time)
                    result = attempt.as_told(result) if error or attempt.lost else result
                    state.recognise([result])
                    self._warn(state.record([result], 1, "call"))
            finally:
                if running:
                    running.set_result(None)

    def _failed(self, attempt: Attempt, text: str, error: bool) -> bool | None:
        result = Result(self._state.length, text, attempt.call.id, error)
        return self._state.monitor.failed(attempt.call, result)

    def repeat(self, grant: Grant, request: WrappedCall) -> Attempt:
        """Note a duplicate whose first write has finished. Raises `Blocked` if that was lost."""
        state, (attempt, _, first) = self._state, grant
        assert first is not None
        with state.lock:
            review = self._duplicate_review(first, request)
            if first.outcome == "unknown":
                self._refuse(attempt, review)
            if attempt is None:
                state.reject(review)
            else:
                self.finish(attempt, first.result, error=first.outcome == "failed")
            return first

    def _duplicate_review(self, first: Attempt, request: WrappedCall) -> Review:
        state = self._state
        draft = Message(state.length, "agent", calls=(request.call,))
        duplicate = Duplicate(request.call.tool, first.outcome, first.result)
        return Review(state.modes, state.mask, draft, duplicates={0: duplicate})

    def _claim(self, request: WrappedCall) -> _Expected | None:
        if entry := self._expected_as(request):
            self._expected.remove(entry)
        return entry

    def _expected_as(self, request: WrappedCall) -> _Expected | None:
        """The observed call that this one is. Of several alike, the one with its id."""
        for entry in sorted(self._expected, key=lambda e: e.attempt.call.id != request.call.id):
            attempt = entry.attempt
            if attempt.expected and same_call(attempt.call, request.call, request.defaults):
                return entry
        return None

    def _earlier_write(self, call: Call) -> Attempt | None:
        ledger = self._state.ledger
        if self._state.modes[LEDGER] != "block" or (key := ledger.key(call)) is None:
            return None
        return ledger.find(key, sent_only=True)

    def _refuse(self, attempt: Attempt | None, review: Review) -> NoReturn:
        """Raise `Blocked`. An observed call gets an error result, and any other is logged."""
        if attempt is None:
            self._state.reject(review)
        else:
            self.finish(attempt, review.feedback, error=True)
        raise Blocked(Decision(review))


def same_call(one: Call, other: Call, defaults: Mapping[str, Any]) -> bool:
    """Whether two calls have the same tool and arguments, once `defaults` are filled in."""
    first, second = ToolName.of(one.tool), ToolName.of(other.tool)
    if first.tool != second.tool or len({first.server, second.server} - {None}) > 1:
        return False
    if isinstance(one.args, str) or isinstance(other.args, str):
        return one.args == other.args
    return freeze({**defaults, **one.args}) == freeze({**defaults, **other.args})
