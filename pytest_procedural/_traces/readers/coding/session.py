"""What the readers of coding agents' logs share: a session that is put together line by line."""

from collections.abc import Callable, Hashable
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from pytest_procedural._traces.model import Call, Folders, Item, Message, Result, Trace, Unread
from pytest_procedural._traces.readers.coercion import NO_TRIAL
from pytest_procedural._traces.readers.completeness.check import mark_unread
from pytest_procedural._traces.readers.contents import Contents
from pytest_procedural._traces.times import read_time

#: A log that does not give its folder's path still starts each command in that folder.
UNRECORDED = Folders(".", ".")
#: The hook's answer to a stop starts so. Some clients log it as if the user had said it.
SENT_BACK = "Before you finish:"


def one_session(
    read: Callable[[], Trace], path: Path, contents: Contents | None = None
) -> Contents:
    contents = contents or Contents()
    contents.add(read, where=path)
    if any(not (trace.messages or trace.unread) for trace in contents.traces):
        return Contents(skipped="a session without messages", is_idle=True)
    return contents


class SessionBuilder:
    """Numbers messages as they come, since most lines of these logs are no message."""

    def __init__(self, *, in_order: bool = False) -> None:
        self._in_order = in_order
        self.folders = UNRECORDED
        self._now: datetime | None = None  # The time of the line that is being read.
        self.delegated = False  #: That line is a sub-agent's.
        self.unread: list[Unread] = []
        self.calls: dict[str, Call] = {}
        self.answered: set[str] = set()
        self.length = 0  #: The number of messages so far.
        self._items: list[Item | None] = []
        self._turns: dict[Hashable, int] = {}  # Where each of the model's turns stands.
        self._running: dict[str, tuple[int, list[str]]] = {}  # See `start_process`.

    def move_to(self, cwd: object, *, by_client: bool = False) -> None:
        """Set the working folder. The first folder that a log names is also the workspace."""
        if isinstance(cwd, str) and cwd and cwd != self.folders.cwd:
            is_first = self.folders is UNRECORDED
            self.folders = (
                Folders(cwd, cwd) if is_first else self.folders.moved(cwd, by_client=by_client)
            )

    def set_time(self, timestamp: object) -> None:
        """The time of whatever is added next."""
        self._now = read_time(timestamp)

    def user(self, text: str) -> None:
        if text.strip() and not text.startswith(f"{SENT_BACK}\n- "):
            self._add(Message(self.length, "user", text))

    def agent(self, text: str, calls: tuple[Call, ...], *, turn: Hashable = None) -> None:
        """Add the agent's words and calls. Parts that have the same `turn` make one message."""
        calls = tuple(replace(call, folders=self.folders) for call in calls)
        self.calls |= {call.id: call for call in calls}
        if (place := self._turns.get(turn)) is not None:
            start = self._items[place]
            assert isinstance(start, Message)
            whole = "\n".join(filter(None, (start.text, text)))
            self._items[place] = replace(start, text=whole, calls=start.calls + calls)
        elif text.strip() or calls:
            if turn is not None:
                self._turns[turn] = len(self._items)
            message = Message(self.length, "agent", text, calls, delegated=self.delegated)
            self._add(replace(message, in_order=self._in_order))

    def result(self, id: str, text: str, *, error: bool = False) -> None:
        self.answered.add(id)
        self._add(Result(self.length, text, id, error))

    def _add(self, item: Item) -> None:
        self._items.append(replace(item, time=self._now))
        self.length += 1

    def start_process(self, process: str, output: str) -> None:
        """Note that the latest result only started a process, which `add_output` will complete."""
        self._running[process] = len(self._items) - 1, [output]

    def is_waiting(self, id: str) -> bool:
        """Whether the call with this id has no result yet."""
        return id in self.calls and id not in self.answered

    def is_running(self, process: str) -> bool:
        return process in self._running

    def add_output(self, process: str, output: str, *, exit_code: int | None) -> None:
        """Add to a process's output. On exit, all of it answers the call that started it."""
        if process not in self._running:
            return
        place, outputs = self._running[process]
        outputs.append(output)
        if exit_code is not None:
            early = self._items[place]
            assert isinstance(early, Result)
            self._items[place] = None
            text = f"Exit code {exit_code}\n{''.join(outputs)}"
            self.result(early.id, text, error=exit_code != 0)
            del self._running[process]

    @property
    def ends_turn(self) -> bool:
        """Whether the last word is the agent's, with nothing left for it to wait for."""
        last = self._items[-1] if self._items else None
        return isinstance(last, Message) and last.by == "agent" and not last.calls

    def trace(self, *, source: list[Any], **fields: Any) -> Trace:
        """The finished trace. `source`, a part of the log, is searched for missed calls."""
        items = tuple(filter(None, self._items))
        trace = Trace(task="", trial=NO_TRIAL, messages=items, unread=(*self.unread,), **fields)
        trace.gaps, trace.folders = frozenset({"user_calls"}), self.folders
        # A coding agent shows code and JSON to its user all the time, and they are no calls.
        mark_unread(trace, copies=source, bare_calls=False)
        return trace
