"""Where observed messages and wrapped tools meet, so that each call is judged and counted once.

A wrapper that finds its call among those just observed takes that call's token. One that does
not proposes the call itself. Either way it records the result, and whatever the caller later
observes of the same call is skipped as already recorded.
"""

from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple, NoReturn

from msgspec.structs import replace

from pytest_procedural._engine.expressions.values import freeze
from pytest_procedural._live.guard.decision import Blocked, Decision
from pytest_procedural._live.guard.ledger import Attempt
from pytest_procedural._live.guard.modes import ERROR, LEDGER, SCHEMA, TOKEN
from pytest_procedural._live.guard.review import Duplicate, Review
from pytest_procedural._live.guard.state import ConversationState, logger
from pytest_procedural._traces.model import Call, Item, Message, Pairing, Result
from pytest_procedural._traces.tool_names import ToolName

_MOST_PROPOSED = 1000
_NO_TOKEN = "This exact call is not one that the guard allowed and that has yet to run."
_REPLACED = "Error: the call was changed before it ran."


class WrappedCall(NamedTuple):
    """A call of a wrapped function."""

    call: Call
    defaults: Mapping[str, Any]
    strict: bool = False
    argument_error: str | None = None  #: Why the function cannot take these arguments.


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
        self._tokens: dict[object, Call] = {}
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
        return review

    def reject(self, review: Review) -> Review:
        self._state.reject(review)
        self._rejected = review
        return review

    def observe(self, items: Sequence[Item], *, count: int, live: bool = True) -> Review:
        """Take the items of `count` messages. Calls that are not `live` may have run already."""
        attempts: list[Attempt] = []
        items = self._state.stamped(items) if live else items
        parts = [
            self._new_part(e, attempts) if isinstance(e, Message) else self._pair_result(e)
            for e in items
        ]
        fresh = [item for item in parts if item is not None]
        review = self._state.record(fresh, count if fresh or not items else 0)
        if live:
            for position, attempt in enumerate(attempts):
                self._expected.append(self._expect(attempt, review, position))
            self._warn(review)
        else:
            allowed = (a for position, a in enumerate(attempts) if review.may_run(position))
            self._admitted |= {attempt.call.id: attempt for attempt in allowed}
        return review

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
        if asked:
            self._pairing.asked(asked)
            self._call_ids.update(id for id, _ in asked)
        if len(calls) == len(message.calls):
            self._proposed.clear()
        elif not calls and not message.text:
            return None
        # The conversation has moved on, and the grounds for the earlier tokens with it.
        for attempt, token, _ in self._expected:
            attempt.expected = False
            self._tokens.pop(token, None)
        self._expected.clear()
        self._admitted, self._rejected = {}, None
        return replace(message, calls=tuple(calls))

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
        return None if attempt.answered else replace(result, id=attempt.call.id)

    def _expect(self, attempt: Attempt, review: Review, position: int) -> _Expected:
        attempt.expected = not attempt.answered
        token = object() if review.may_run(position) else None
        if token is not None:
            self._tokens[token] = attempt.call
        return _Expected(attempt, token, review)

    def _warn(self, review: Review) -> None:
        for fire in review.fires:
            if self._state.modes[fire.contract] == "warn":
                logger.warning(
                    "%s at message %d: %s", fire.contract, fire.message, fire.explanation
                )

    def admit_by_id(self, call: Call) -> Attempt:
        """Let a call run that a framework makes itself, and may know by id. Raises `Blocked`."""
        request = WrappedCall(call, defaults={})
        with self._state.lock:
            self._refuse_if_rejected(call)
            if known := self._state.unanswered.get(call.id):
                admitted = not known.lost and self._admitted.get(call.id) is known
                if admitted and same_call(known.call, call, defaults={}):
                    return known  # The call goes on after a pause, such as for an approval.
                waiting = known.expected or (admitted and not known.running)
                if waiting and not self._expected_as(request):  # Its arguments were edited.
                    self.finish(known, _REPLACED, error=True)
            grant = self.admit(request)
            if grant.first:
                self._refuse(grant.attempt, self._duplicate_review(grant.first, request))
            attempt = self.use_token(grant, request)
            if call.id:
                self._admitted[call.id] = attempt
            return attempt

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
            draft = Message(state.length, "agent", calls=(request.call,), time=state.now())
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
                review = state.record([replace(draft, calls=(attempt.call,))])
                self._warn(review)
                expected = self._expect(attempt, review, position=0)
            if expected.token is None:
                self._refuse(attempt, expected.review)
            expected.attempt.expected = False
            expected.attempt.running = Future()
            expected.attempt.running.set_running_or_notify_cancel()  # No waiter may cancel it.
            return Grant(attempt, expected.token)

    def use_token(self, grant: Grant, request: WrappedCall) -> Attempt:
        """The last step before a function runs. Raises `Blocked` without a good token."""
        state = self._state
        with state.lock:
            bound = self._tokens.pop(grant.token, None)
            spent = bound is not None and same_call(bound, request.call, request.defaults)
            if not spent or grant.attempt is None:
                draft = Message(state.length, "agent", calls=(request.call,))
                self._refuse(None, state.refusal(TOKEN, _NO_TOKEN, draft))
            return grant.attempt

    def finish(
        self,
        attempt: Attempt,
        text: str,
        *,
        error: bool = False,
        lost: bool = False,
        past: Result | None = None,
    ) -> None:
        """Record a call's answer, which comes now unless it is a `past` one from a history."""
        state = self._state
        with state.lock:
            running, attempt.running = attempt.running, None
            try:
                if lost:
                    state.ledger.mark(attempt, "unknown")
                if not attempt.answered:
                    time = past.time if past else state.now()
                    result = Result(state.length, text, attempt.call.id, error, time)
                    self._warn(state.record([result]))
            finally:
                if running:
                    running.set_result(None)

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
