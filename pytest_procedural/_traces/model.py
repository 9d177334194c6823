"""The trace model: what readers produce and the monitor consumes."""

import hashlib
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal

from msgspec import Struct

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.answers.envelopes import read_answer

Party = Literal["agent", "user"]
#: What a person made of a call. `pending` is still held, and `unasked` was put to nobody.
#: `resumed` went on after a pause, and its source does not say whether a person decided.
Approval = Literal["approved", "edited", "rejected", "pending", "unasked", "resumed"]

#: What a format may leave out. A contract that needs one of these is `unknown` there.
Gap = Literal["user_text", "agent_text", "user_calls", "batches", "arguments", "results"]
GAP_NAMES: dict[Gap, str] = {
    "user_text": "the user's words",
    "agent_text": "the agent's words",
    "user_calls": "the user's own tool calls",
    "batches": "which calls shared a message",
    "arguments": "the calls' arguments",
    "results": "the tools' results",
}

#: What an unread part of a source may hold.
MissingKind = Literal["calls", "arguments", "results", "agent_text", "user_text"]
CALLS: frozenset[MissingKind] = frozenset({"calls", "results"})
EVERYTHING: frozenset[MissingKind] = CALLS | {"agent_text", "user_text"}
#: Values of `Unread.message` for a part that lies before the first message, or at no known place.
BEFORE, ANYWHERE = -2, -1


class Unread(Struct, frozen=True):
    """A part of a conversation that is in its source, or referred to there, but not in the trace.

    A `Gap` holds for a whole trace. An `Unread` has a place, so verdicts it cannot change stand.
    """

    reason: str
    lacks: frozenset[MissingKind]
    message: int = ANYWHERE  #: The first message that it may affect.
    tools: frozenset[str] = frozenset()  #: The tools that it may concern; empty for any.


#: Clients and people keep a repository's further checkouts in such a folder.
WORKTREE = LazyRegex(r"/\.?worktrees/[^/]+")


class Folders(Struct, frozen=True, gc=False):
    """Where a coding agent stood when it made a call. Each is `.` if its path was not recorded."""

    cwd: str
    workspace: str  #: The folder that it was set to work in.

    def moved(self, cwd: str, *, by_client: bool) -> "Folders":
        """If the client itself moves a session out, or into a worktree, the workspace follows."""
        new, old = (path.replace("\\", "/").rstrip("/") + "/" for path in (cwd, self.workspace))
        has_left = not new.startswith(old) or WORKTREE.search(new, len(old) - 1)
        follows = by_client and has_left and cwd != self.cwd
        return Folders(cwd, cwd if follows else self.workspace)


class Call(Struct, frozen=True, gc=False):
    """One tool call, however often its source shows it, with the arguments that ran.

    `args` is the text as sent where that was not a JSON object.
    """

    tool: str
    args: dict[str, Any] | str
    id: str = ""
    folders: Folders | None = None
    approval: Approval | None = None  #: None where the source does not tell.
    time: datetime | None = (
        None  #: When it ran, where the source tells that apart from its message.
    )


class Message(Struct, frozen=True, gc=False):
    """What the agent or the user said in one turn, with the calls made in it."""

    index: int  #: Position in the source's own message list, system messages included.
    by: Party
    text: str = ""
    calls: tuple[Call, ...] = ()
    time: datetime | None = None  #: Without an offset if the source gives none.
    agent: str | None = None  #: The name of the agent that wrote it.
    tools: tuple[str, ...] | None = None  #: That agent's own tools, if not all of the trace's.
    delegated: bool = False  #: It is a coding agent's sub-agent's, whose words the user never sees.
    in_order: bool = False  #: Each of its calls starts only once the one before it has ended.


class Result(Struct, frozen=True, gc=False):
    """A tool's final answer. `Pairing` finds the call that it answers."""

    index: int
    text: str = ""
    id: str = ""
    error: bool = False  #: The source's own flag; see `failed`.
    time: datetime | None = None
    in_doubt: bool = False  #: The source does not show that the tool ran and gave this.
    #: Whether a failed call may yet have taken effect, where a guard knew better than the text.
    lost: bool | None = None

    @property
    def failed(self) -> bool:
        """Whether the call failed by the usual signs. A pack's `failed_if` may say otherwise."""
        answer = read_answer(self.text)
        return self.error or answer.flagged or answer.looks_failed


#: One entry of a trace.
Item = Message | Result


class BlockedDraft(Struct, frozen=True):
    """A draft that a guard stopped. It never ran, so it is not among the messages."""

    message: int  #: Index of the message that came after it.
    contracts: tuple[str, ...]
    feedback: str
    text: str = ""
    calls: tuple[Call, ...] = ()
    cost: float | None = None
    seconds: float | None = None


class Tokens(Struct, frozen=True):
    """What the agent's model calls used. A source may give only the total."""

    total: int
    input: int | None = None
    output: int | None = None


class Trace(Struct, kw_only=True):
    """One conversation."""

    task: str = "0"
    task_recorded: bool = True  #: False where a file's name or a position stands in for the task.
    trial: int = 0
    messages: tuple[Item, ...] = ()
    reward: float | None = None
    ending: str | None = None  #: The source's own word for why it stopped.
    complete: bool | None = None  #: Ended normally, was cut off, or None where not recorded.
    excluded: str | None = None  #: Why it is left out of every figure, if it is.
    domain: str | None = None
    model: str | None = None
    policy: str | None = None  #: The policy text, else the system prompt.
    solo: bool = False
    voice: bool = False  #: The parties spoke, on a line that a transfer hangs up.
    ticket: str | None = None  #: The written request that a solo agent works from.
    tools: dict[str, dict[str, Any]] | None = None  #: Tool name to its arguments' JSON Schema.
    gaps: frozenset[Gap] = frozenset()
    unread: tuple[Unread, ...] = ()
    blocked: tuple[BlockedDraft, ...] = ()
    folders: Folders | None = None  #: Where a coding agent stood at the end.
    cost: float | None = None  #: What the agent's model calls cost, in US dollars.
    duration: float | None = None  #: Seconds.
    tokens: Tokens | None = None
    metadata: dict[str, Any] | None = None  #: What the source's own `metadata` holds.
    #: A benchmark's own verdicts: a bool becomes a rate in the report, and a label is counted.
    imported: dict[str, bool | str] | None = None

    def default_task(self, stand_in: str) -> None:
        if not self.task:
            self.task, self.task_recorded = stand_in, False


class Run(Struct, kw_only=True):
    """One evaluation of one agent. No two of its traces share a task and a trial."""

    name: str
    traces: list[Trace]
    source: str = ""  #: The file or folder, for error messages. It reaches no report.
    trials: int | None = None  #: The planned number of trials, which caps k.


def tools_called(traces: Iterable[Trace]) -> set[str]:
    return {c.tool for t in traces for m in t.messages if type(m) is Message for c in m.calls}


class Pairing:
    """Matches results to calls as they arrive.

    Ids are reused and left empty in real traces, so the latest message's calls come first, in
    order, and an id only chooses among calls that are still unanswered.
    """

    __slots__ = ("_latest", "_older")

    def __init__(self) -> None:
        self._latest: list[tuple[str, Any]] = []
        self._older: dict[str, Any] = {}

    def asked(self, calls: list[tuple[str, Any]]) -> None:
        """Take one message's calls, each as its id and whatever `answered` should give back."""
        if self._latest:
            self._older.update(entry for entry in self._latest if entry[0])
        self._latest = calls

    def answered(self, id: str) -> Any:
        """What was given for the call that a result with this id answers, else None."""
        latest = self._latest
        for position, entry in enumerate(latest):
            if entry[0] == id:
                return latest.pop(position)[1]
        if id in self._older:
            return self._older.pop(id)
        for position, entry in enumerate(latest):
            if not id or not entry[0]:
                return latest.pop(position)[1]
        return None


@lru_cache(maxsize=64)
def policy_hash(policy: str) -> str:
    """Identifies a policy text, whatever its line endings and spacing."""
    words = " ".join(policy.split())
    return hashlib.sha256(words.encode("utf-8", "surrogatepass")).hexdigest()[:12]
