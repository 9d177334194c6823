"""The public face of the guard."""

import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NoReturn, TypedDict, TypeVar, Unpack, get_args, overload

import msgspec

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.files import write_text
from pytest_procedural._base.json_data import Json, detached, dumps
from pytest_procedural._base.text import clip, printable
from pytest_procedural._engine.expressions.event import Judge
from pytest_procedural._engine.fire import Fire, Mode
from pytest_procedural._engine.monitor.fires import to_fire
from pytest_procedural._engine.packs.selection import Contracts, Packs
from pytest_procedural._live.guard.decision import Decision
from pytest_procedural._live.guard.following import Follower
from pytest_procedural._live.guard.journal import GuardJournal, logger
from pytest_procedural._live.guard.ledger import WriteState
from pytest_procedural._live.guard.log import History, LoadedHistory, as_messages, open_history
from pytest_procedural._live.guard.modes import LEDGER, Modes, OnUnknown, one_of
from pytest_procedural._live.guard.permit import Permit
from pytest_procedural._live.guard.replaying import replay_entry
from pytest_procedural._live.guard.state import Clock, ConversationState, system_clock
from pytest_procedural._live.guard.tracker import CallTracker, same_call
from pytest_procedural._live.guard.wrapping import Refusals, ToolWrapper
from pytest_procedural._traces.masking.stand_ins import in_contents, users_key
from pytest_procedural._traces.model import Approval, Call, Gap, Item, Message, Trace
from pytest_procedural._traces.readers import coercion
from pytest_procedural._traces.readers.chat.conversation import GUARD_LOG_VERSION
from pytest_procedural._traces.readers.chat.messages import read_turn, unread_in
from pytest_procedural._traces.readers.coercion import number
from pytest_procedural._traces.readers.definitions import read_tools

_F = TypeVar("_F", bound=Callable[..., Any])

_NO_JUDGE = "the guard was given no `judge`, so it checks only what needs none"


class _WrapOptions(TypedDict, total=False):
    strict: bool
    refusals: Refusals
    ignore: Collection[str]


class Guard:
    """Holds one live conversation to the contracts that judge recorded ones. Thread-safe.

    `packs` is a built-in name, a path, a list of them, or what `load_contracts` gave.
    `policy`, `solo`, `tools`, `domain`, `ticket` and `metadata` say what a trace's header would.
    `mode` is the most that any contract may do, and `modes` sets it by id or `*` pattern.
    `user_calls` promises that the user's own tool calls will be observed too.
    `gaps` names whatever else the guard will not see, such as `user_text`.
    `history` is the conversation so far: its messages, a guard's log, or the path of either.
    `clock` gives the time of whatever comes without a `timestamp`.
    """

    def __init__(
        self,
        packs: Packs,
        *,
        policy: str | None = None,
        solo: bool = False,
        tools: Any = None,
        domain: str | None = None,
        ticket: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        mode: Mode = "block",
        modes: Mapping[str, Mode] | None = None,
        unknown: OnUnknown = "block_writes",
        user_calls: bool = False,
        gaps: Collection[Gap] = (),
        judge: Judge | None = None,
        history: History | None = None,
        clock: Clock = system_clock,
        _journal: GuardJournal | None = None,
    ) -> None:
        for name, text in {"policy": policy, "domain": domain, "ticket": ticket}.items():
            if text is not None and not isinstance(text, str):
                raise InputError(name, f"should be text, not a {type(text).__name__}.")
        if metadata is not None and not isinstance(metadata, Mapping):
            raise InputError("metadata", f"should be a mapping, not a {type(metadata).__name__}.")
        if not callable(clock):
            raise InputError("clock", "should be a function that gives a datetime.")
        unseen = frozenset(gaps)
        for gap in unseen:
            one_of("gaps", gap, get_args(Gap))
        if _journal and _journal.header:
            history = _journal.header
        past, key = (_NO_HISTORY, users_key) if history is None else open_history(history)
        key = _journal.key if _journal else key
        logged = past.trace
        header = Trace(
            policy=policy or logged.policy,
            solo=bool(solo) or logged.solo,
            tools=read_tools(tools) if tools else logged.tools,
            domain=domain or logged.domain,
            ticket=ticket or logged.ticket,
            metadata=logged.metadata if metadata is None else json.loads(dumps({**metadata})),
            gaps=unseen | (logged.gaps - {"user_calls"} if user_calls else logged.gaps),
            # A result that the history lacks may yet be observed.
            unread=tuple(part for part in logged.unread if part.lacks != {"results"}),
        )
        self._modes = Modes(packs, header, mode=mode, modes=modes or {}, unknown=unknown)
        self._state = ConversationState(self._modes, judge, clock, _journal, key)
        #: The options that a log does not restore.
        self._options: dict[str, Any] = {
            "mode": mode,
            "modes": modes,
            "unknown": unknown,
            "judge": judge,
            "clock": clock,
        }
        self._tracker = CallTracker(self._state)
        self._follower = Follower(self._state, self._tracker)
        replay = partial(replay_entry, self._state, self._tracker)
        if _journal:
            first_line = {"task_id": _journal.conversation, **self._state.header()}
            _journal.attach(first_line, self._state.stand_ins, replay)
            if header.unread:
                self._state.note(unread=msgspec.to_builtins(header.unread, order="deterministic"))
        self._resume(past, replay)
        if offline := self.offline_only:
            logger.info("offline only: %s", ", ".join(offline))

    def _resume(self, past: LoadedHistory, replay: Callable[[Json], None]) -> None:
        state, start = self._state, self._state.length
        state.stand_ins.restore(past.contents)  # This notes its stand-ins.
        for entry in past.entries:
            replay(entry)
        for index, items in groupby(past.trace.messages, lambda item: item.index):
            self._tracker.observe([], count=start + index - state.length, live=False)
            self._tracker.observe([*items], count=1, live=False)
        if past.length:
            self._tracker.observe([], count=start + past.length - state.length, live=False)
        for draft in past.trace.blocked:
            state.add_blocked(draft)
        if past.ledger is not None:
            state.restore(past.ledger)

    def __copy__(self) -> "Guard":
        """A guard that knows what this one does, and from now on goes its own way."""
        with self._state.lock:
            log = self._log()
        return Guard(Contracts(self._modes.selection), history=log, **self._options)

    def __deepcopy__(self, memo: object) -> "Guard":
        return self.__copy__()

    def __reduce__(self) -> NoReturn:
        raise TypeError("A Guard cannot be pickled. Keep its `log()`, and give that as `history=`.")

    @property
    def offline_only(self) -> dict[str, str]:
        """The contracts that need what this guard cannot see, with the reason. They never fire."""
        plan = self._modes.plan
        unasked = () if self._options["judge"] else plan.router.rules
        reasons = {c.id: _NO_JUDGE for c in unasked if c.reads.asks_judge}
        return reasons | {c.id: why.reason for c, why in plan.suspended.items()}

    @property
    def judges_words(self) -> bool:
        """Whether what the agent says can be blocked, so that it must not be streamed unjudged."""
        return self._modes.judges_words

    def review(self, message: Any, *, agent: str | None = None) -> Decision:
        """Judge a message that the agent proposes, with all its calls. This changes nothing."""
        state = self._state
        with state.lock:
            try:
                items = self._read_whole(message)
            except Exception as error:  # A message that cannot be read was not judged.
                return Decision(state.failure(error, draft=None))
            return Decision(state.review(_marked(items, agent) if agent else items))

    def _read_whole(self, message: Any) -> list[Item]:
        items = read_turn(message, self._state.length)
        for part in unread_in(message, items, self._state.length):
            raise InputError("review", f"{part.reason}.")
        return items

    def observe(self, message: Any) -> list[Fire]:
        """Record a message that really happened, from anyone, and give the fires it caused."""
        count = len(message) if type(message) is list else 1
        with self._state.lock:
            items = read_turn(message, self._state.length)
            self._state.add_unread(unread_in(message, items, self._state.length))
            return self._tracker.observe(items, count=count).fires

    def reject(
        self, decision: Decision, *, cost: float | None = None, seconds: float | None = None
    ) -> list[dict[str, Any]]:
        """Log a blocked draft, and give the replies that follow it in the model's history.

        They are in OpenAI's shape: one result per call, else one system message. A repeated
        write's reply is its first result. Observe neither the draft nor the replies.
        """
        if decision.allowed:
            raise InputError("reject", "this message was allowed. Send it, and observe it.")
        with self._state.lock:
            self._state.reject(decision._review, cost=number(cost), seconds=number(seconds))
        draft, feedback = decision._review.draft, decision.feedback
        if draft is None or not draft.calls:
            return [{"role": "system", "content": feedback}]
        repeats = decision.repeats if self._modes[LEDGER] == "block" else {}
        return [
            {"role": "tool", "tool_call_id": call.id, "content": repeats.get(position, feedback)}
            for position, call in enumerate(draft.calls)
        ]

    def follow(self, history: Iterable[Any], *, agent: str | None = None) -> None:
        """Observe whatever is new in a framework's list of messages, which may come many times.

        `agent` names the author of a last message whose calls have yet to run.
        """
        if isinstance(history, str | Mapping) or not isinstance(history, Iterable):
            raise InputError("follow", "give a list of messages.")
        with self._state.lock:
            self._follower.follow([*history], agent)

    def propose(
        self, message: Any, *, agent: str | None = None, held: Collection[str] = ()
    ) -> Decision:
        """Review a message of the agent, and then observe it if it is allowed, or reject it.

        `agent` names its author. `held` are the tools whose calls will be put to a person.
        """
        with self._state.lock:
            try:
                items = self._read_whole(message)
            except Exception:  # `review` says why, and the mode whether that blocks.
                if not (decision := self.review(message)):
                    self._tracker.reject(decision._review)
                else:
                    with suppress(InputError):
                        self.observe(message)
                return decision
            count = len(message) if type(message) is list else 1
            return Decision(self._tracker.propose(_marked(items, agent, held), count=count))

    def admit(
        self,
        tool: str,
        args: Mapping[str, Any] | str,
        *,
        id: str = "",
        agent: str | None = None,
        approval: Approval | None = None,
    ) -> Permit:
        """The permission to run a call. Raises `Blocked`, whose text is the feedback for the agent.

        A call of the message last proposed shares that message's verdict. Any other is judged as
        a message of its own. To ask again with the `id` of an unfinished call counts nothing twice.
        A call that was held is judged again, with the person's `approval`.
        """
        if approval is not None:
            one_of("approval", approval, get_args(Approval))
        call = msgspec.structs.replace(_call(tool, args, id), approval=approval)
        return Permit(self._tracker, self._tracker.admit_by_id(call, agent))

    def owed(self) -> list[Fire]:
        """What would fire if the conversation ended now, the oldest first."""
        with self._state.lock:
            owed = sorted(self._state.monitor.owed(), key=lambda breach: breach.event.message)
            fires = [replace(to_fire(breach), at_end=True, blockable=False) for breach in owed]
            return [*fires, *map(to_fire, self._state.unmet_at_end())]

    def next_step(self) -> str | None:
        """What the agent now owes, in words for it, the newest first. None if it owes nothing."""
        with self._state.lock:
            owed = sorted(self._state.monitor.owed(), key=lambda breach: -breach.event.message)
        told = [breach for breach in owed if self._modes[breach.contract.id] != "observe"]
        steps = [
            breach.hint or f"{breach.contract.says} {breach.detail}".rstrip() for breach in told
        ]
        return "\n".join(map(printable, dict.fromkeys(steps))) or None

    def settle(
        self, tool: str, args: Mapping[str, Any] | str, *, outcome: WriteState, result: str = ""
    ) -> None:
        """Tell the guard what became of a write that was observed, whatever its result says.

        `unknown`: it was sent and its answer was lost. `failed`: it had no effect, or was never
        sent. `done`: it took effect, with this `result`.
        """
        one_of("outcome", outcome, get_args(WriteState))
        if not isinstance(result, str):
            raise InputError("result", f"should be text, not a {type(result).__name__}.")
        call = _call(tool, args)
        with self._state.lock:
            ledger = self._state.ledger
            self._state.recognise([Message(self._state.length, "agent", result, (call,))])
            key = ledger.key(call)
            alike = (
                a for a in reversed(self._state.by_ref.values()) if same_call(a.call, call, {})
            )
            if attempt := ledger.latest(key) if key else next(alike, None):
                attempt.returned = attempt.raised = None
                self._state.mark(attempt, outcome, result)
            if key and attempt is None and outcome != "failed":
                raise InputError("settle", f"no such `{clip(tool, 60)}` write was observed.")
            if attempt and outcome != "unknown" and not attempt.running:
                # Until a call is answered, contracts too count it as one that may have run.
                failed = outcome == "failed"
                self._tracker.finish(
                    attempt, result or (_NO_EFFECT if failed else ""), error=failed
                )

    @overload
    def wrap(self, tools: Mapping[str, _F], **options: Unpack[_WrapOptions]) -> dict[str, _F]: ...
    @overload
    def wrap(self, tools: _F, **options: Unpack[_WrapOptions]) -> _F: ...
    @overload
    def wrap(self, tools: Iterable[_F], **options: Unpack[_WrapOptions]) -> list[_F]: ...
    def wrap(
        self,
        tools: Any,
        *,
        strict: bool = False,
        refusals: Refusals = (),
        ignore: Collection[str] = (),
    ) -> Any:
        """Guard a function, a list of them, or a mapping from tool names to them.

        A blocked call raises `Blocked` and never runs. With `strict`, only the calls of the
        message last observed can run. `refusals` are the exceptions that mean "no effect"; any
        other leaves a write's outcome unknown. `ignore` names parameters that are not the model's,
        other than a framework's context, which is ignored anyway.
        """
        kinds = refusals if isinstance(refusals, tuple) else (refusals,)
        if not all(isinstance(kind, type) and issubclass(kind, BaseException) for kind in kinds):
            raise InputError("refusals", "give an exception class, or a tuple of them.")
        ignored = frozenset([ignore] if isinstance(ignore, str) else ignore)
        wrap = ToolWrapper(self._tracker, strict, refusals, ignored).wrap
        if isinstance(tools, Mapping):
            return {name: wrap(function, name) for name, function in tools.items()}
        # LangChain's tool is a pydantic model, which iterates over its fields.
        if isinstance(tools, Iterable) and not callable(tools) and not hasattr(tools, "model_dump"):
            return [wrap(function) for function in tools]
        return wrap(tools)

    def log(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        task_id: str | int | None = None,
        trial: int | None = None,
        reward: float | None = None,
        ending: str | None = None,
    ) -> dict[str, Any]:
        """The conversation and its blocked attempts as JSON data, also written to `path` if given.

        `pytest --traces` reads it, and `history` takes it. Give `ending="done"` where the
        conversation ended normally, so that what is still owed fires. Credentials are stand-ins.
        """
        with self._state.lock:
            task = None if task_id is None else str(task_id)
            log = self._log(task_id=task, trial=trial, reward=number(reward), ending=ending)
            hidden: Json = in_contents(log, self._state.stand_ins.hide)
            if path is not None:
                write_text(Path(path), json.dumps(hidden, indent=1) + "\n", private=True)
        return hidden

    def _log(self, **outcome: Any) -> Json:
        """The log with the credentials that this guard has met."""
        state = self._state
        log = {
            "guard_log": GUARD_LOG_VERSION,
            **outcome,
            **state.header(),
            "messages": as_messages(state.items, state.length),
            "blocked": state.blocked,
            "ledger": state.entries(),
        }
        if parts := state.monitor.unread.parts:
            log["unread"] = msgspec.to_builtins(parts, order="deterministic")
        return json.loads(json.dumps(log, default=msgspec.to_builtins))  # type: ignore[no-any-return]


def _marked(items: list[Item], agent: str | None, held: Collection[str] = ()) -> list[Item]:
    return [_mark(item, agent, held) if isinstance(item, Message) else item for item in items]


def _mark(message: Message, agent: str | None, held: Collection[str]) -> Message:
    calls = (
        msgspec.structs.replace(call, approval="pending")
        if call.tool in held and not call.approval
        else call
        for call in message.calls
    )
    return msgspec.structs.replace(message, agent=agent or message.agent, calls=tuple(calls))


def _call(tool: str, args: Any, id: str = "") -> Call:
    """The call as a reader would give it, so that it equals the one in its message."""
    try:
        return coercion.call(tool, detached({**args}) if isinstance(args, Mapping) else args, id)
    except coercion.Malformed as error:
        raise InputError("call", str(error)) from None


_NO_HISTORY = LoadedHistory(Trace(gaps=frozenset({"user_calls"})), length=0)
_NO_EFFECT = "Error: the call had no effect."
