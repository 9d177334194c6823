"""What the OpenAI Agents SDK knows of the present run, and tells none of its hooks.

All of this leans on the SDK's insides. If they move, tests/frameworks fails.
"""

import inspect
from typing import Any

from agents import ItemHelpers, RunResultStreaming
from agents.run_internal.run_steps import NextStepInterruption, QueueCompleteSentinel


def resumed_history() -> list[Any]:
    """The conversation up to the calls that the run is about to resume. Else it is empty."""
    state = _callers_variable("run_state")
    if state is None or not isinstance(state._current_step, NextStepInterruption):
        return []
    items = [i.to_input_item() for i in state._generated_items if i.type != "tool_approval_item"]
    return [*ItemHelpers.input_to_new_input_list(state._original_input), *items]


def streamed_run() -> RunResultStreaming | None:
    """The run, if it is streamed. Its model and its provider may be any, and are left alone."""
    run: RunResultStreaming | None = _callers_variable("streamed_result")
    return run


def _callers_variable(name: str) -> Any:
    """The SDK's loop awaits `get_all_tools` itself, so from there its frames are on the stack."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        is_sdks = frame.f_globals.get("__name__", "").startswith("agents.")
        if is_sdks and (value := frame.f_locals.get(name)) is not None:
            return value
    return None


class HeldEvents:
    """Stands before a run's queue of events, and keeps a reply's back until it is judged."""

    def __init__(self, run: RunResultStreaming) -> None:
        self._held: list[Any] | None = None
        self._put = run._event_queue.put_nowait
        run._event_queue.put_nowait = self._take  # type: ignore[method-assign]

    def hold(self) -> None:
        self._held = []

    def release(self, *, with_text: bool) -> None:
        held, self._held = self._held or [], None
        for event in held:
            is_item = getattr(event, "type", None) == "run_item_stream_event"
            if with_text or (is_item and event.item.type != "message_output_item"):
                self._put(event)

    def _take(self, item: Any) -> None:
        if self._held is None or isinstance(item, QueueCompleteSentinel):
            self._put(item)
        else:
            self._held.append(item)
