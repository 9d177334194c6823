"""What happens inside the agent's turn: vetoes, retries and faults.

tau2 scores an episode by running its recorded calls again, so the record must hold just what ran
and what it really returned. All else passes between this wrapper and the agent, and is noted in
the `raw_data` of the turn's message.
"""

import time
from collections import defaultdict
from collections.abc import Callable
from copy import copy
from typing import Any

import msgspec
from tau2.data_model.message import AssistantMessage, MultiToolMessage, ToolMessage, UserMessage
from tau2.utils.utils import get_now

from pytest_procedural._live.guard.guard import Guard
from pytest_procedural._live.guard.modes import ERROR
from pytest_procedural._live.guard.review import UNDELIVERED
from pytest_procedural._live.tau2.agents import add_costs, parts_of
from pytest_procedural._live.tau2.faults import TIMEOUT, Faults
from pytest_procedural._live.tau2.settings import Tau2Settings
from pytest_procedural._traces.readers.benchmarks.tau2 import NOTE_VERSION

#: The agent's message when every draft was vetoed. Raising would drop the episode from the figures.
GIVING_UP = "I'm sorry, I can't do that right now. How would you like to proceed?"


class AgentFault(Exception):
    """The agent raised, or its model's reply was no message. The cause says which."""


class GuardedAgent:
    """Any tau2 agent, behind the guard and the faults. A run without either uses it too."""

    def __init__(
        self, agent: Any, guard: Guard | None, faults: Faults, settings: Tau2Settings
    ) -> None:
        self._agent = agent
        self._guard = guard
        self._faults = faults
        self._enforce = settings.guard == "enforce"
        self._retries = settings.retries
        self._history: list[Any] = []  #: The conversation as the agent knows it.
        self._calls: list[Any] = []  #: The calls of the last message that was sent.
        # The drafts and notes of the turn under way:
        self._discarded: list[Any] = []
        self._notes: defaultdict[str, list[Any]] = defaultdict(list)

    def set_seed(self, seed: int) -> None:
        _as_agent(self._agent.set_seed, seed)

    def is_stop(self, message: Any) -> bool:
        return bool(_as_agent(self._agent.is_stop, message))

    def stop(self, message: Any = None, state: Any = None) -> None:
        _as_agent(self._agent.stop, message, state)

    def get_init_state(self, message_history: list[Any] | None = None) -> Any:
        self._history = list(message_history or ())
        for message in self._history:
            self._observe(message)
        return _as_agent(self._agent.get_init_state, list(self._history))

    def generate_next_message(self, message: Any, state: Any) -> tuple[Any, Any]:
        incoming = self._receive(parts_of(message))
        vetoes, timed_out = 0, False
        while True:
            start = time.perf_counter()
            self._history += incoming
            draft, state = _as_agent(self._draft, incoming, state)
            self._history.append(draft)
            if incoming := self._veto(draft, start):
                vetoes += 1
            elif not timed_out and (incoming := self._leave_unsent(draft)):
                timed_out = True  # Once a turn, so that the turn ends at any rate of faults.
            else:
                return self._send(draft), state
            self._discarded.append(draft)
            if vetoes > self._retries:
                apology = AssistantMessage(role="assistant", content=GIVING_UP, cost=0.0)
                # An agent's state is its own affair, and this is the one way to add to it.
                self._history += [*incoming, apology]
                state = _as_agent(self._agent.get_init_state, list(self._history))
                return self._send(apology), state

    def save_notes(self, messages: list[Any]) -> None:
        """After a turn that never ended, put what it cost on the agent's last message."""
        if own := [message for message in messages if message.role == "assistant"]:
            self._annotate(own[-1])

    def _receive(self, messages: list[Any]) -> list[Any]:
        """What reaches the agent of what tau2 delivered."""
        for message in messages:
            # The guard sees the true result, so that it judges as a replay of the record will.
            self._observe(message)
        calls, self._calls = self._calls, []
        for position, (call, result) in enumerate(zip(calls, messages, strict=False)):
            if not result.error and self._faults.lost(call.name, call.arguments):
                messages[position] = _result(call, TIMEOUT)
                self._note_fault("lost", call)
                if self._guard:  # The ledger knows no more of the write than the agent does.
                    self._guard.settle(call.name, call.arguments, outcome="unknown")
        return messages

    def _draft(self, incoming: list[Any], state: Any) -> tuple[Any, Any]:
        message = (
            MultiToolMessage(role="tool", tool_messages=incoming) if incoming[1:] else incoming[0]
        )
        draft, state = self._agent.generate_next_message(message, state)
        if not isinstance(draft, AssistantMessage):
            raise TypeError(f"expected an AssistantMessage, not a {type(draft).__name__}")
        draft.tool_calls = draft.tool_calls or None  # An empty list crashes the orchestrator.
        if not (draft.tool_calls or draft.has_text_content()):
            self._discarded.append(draft)
            raise ValueError("the agent's message has neither text nor a call")
        return draft, state

    def _veto(self, draft: Any, start: float) -> list[Any]:
        """What the agent receives in place of an answer, if the draft is stopped."""
        if self._guard is None or (decision := self._guard.review(draft)).allowed:
            return []
        review = decision._review
        if ERROR in review.blocked_by:
            raise RuntimeError(decision.fires[0].explanation)
        assert review.draft is not None
        seconds = time.perf_counter() - start
        veto = review.as_blocked(review.draft.index, cost=draft.cost, seconds=seconds)
        self._notes["blocked" if self._enforce else "observed"].append(msgspec.to_builtins(veto))
        if not self._enforce:
            return []
        replies = [reply["content"] for reply in self._guard.reject(decision)]
        if not draft.tool_calls:
            return [UserMessage(role="user", content=f"{UNDELIVERED}\n{replies[0]}")]
        return [_result(*pair) for pair in zip(draft.tool_calls, replies, strict=True)]

    def _leave_unsent(self, draft: Any) -> list[Any]:
        """The calls of one message travel together, so a fault in one keeps them all back."""
        calls = draft.tool_calls or ()
        faulty = [self._faults.unsent(call.name, call.arguments) for call in calls]
        if not any(faulty):
            return []
        for call in calls:
            self._note_fault("unsent", call)
        return [_result(call, TIMEOUT) for call in calls]

    def _send(self, draft: Any) -> Any:
        message = copy(draft)
        message.timestamp = get_now()  # tau2 sorts its record by this.
        self._observe(message)
        self._annotate(message)
        self._calls = message.tool_calls or []
        return message

    def _observe(self, message: Any) -> None:
        if self._guard:
            self._guard.observe(message)

    def _note_fault(self, kind: str, call: Any) -> None:
        self._notes["faults"].append({"kind": kind, "tool": call.name, "args": call.arguments})

    def _annotate(self, message: Any) -> None:
        add_costs(message, self._discarded)
        if self._notes:
            raw = message.raw_data or {}
            note = {"version": NOTE_VERSION, "blocked": [], **raw.get("procedural", {})}
            note |= {name: [*note.get(name, ()), *added] for name, added in self._notes.items()}
            message.raw_data = {**raw, "procedural": note}
        self._discarded, self._notes = [], defaultdict(list)


def _as_agent(method: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return method(*arguments)
    except Exception as error:
        raise AgentFault from error


def _result(call: Any, text: str) -> Any:
    # tau2 starts the text of a failed call with "Error", and a guard's reply follows that rule.
    return ToolMessage(id=call.id, role="tool", content=text, error=text.startswith("Error"))
