"""A fire as users meet it: in a report, in a guard's decision and in the fixture."""

from dataclasses import dataclass, field
from typing import Literal, get_args

#: How much a breach of a contract matters, from least to most.
Severity = Literal["minor", "major", "critical"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
#: What a guard does on a fire.
Mode = Literal["block", "warn", "observe"]
#: A fire is new unless a snapshot accepts it or a waiver covers it.
FireState = Literal["new", "accepted", "waived"]


@dataclass(slots=True)
class Evidence:
    """A value that decided a fire."""

    name: str
    value: str | None  #: Short JSON; None where it was never seen.
    message: int | None  #: The message that showed it.
    #: The position of the call that showed it, or whose result did, among its message's calls.
    call: int | None = None


@dataclass(slots=True)
class Fire:
    """One breach of one contract at one event."""

    contract: str
    task: str
    trial: int
    message: int
    call: int | None
    tool: str | None
    refused: bool | None  #: None where there is no call, or it got no answer.
    explanation: str
    evidence: list[Evidence] = field(default_factory=list)
    hint: str | None = None
    at_end: bool = False  #: An obligation that this event opened and nothing met.
    blockable: bool = False  #: A guard in block mode would have stopped this message.
    judged: bool = False  #: A model's answer had a part in it.
    id: str | None = None  #: Stable, and unique in its trace. A guard's fires have none.
    severity: Severity = "major"
    effect: Literal["read", "write"] | None = None  #: What a pack declares that the tool does.
    answers: int | None = None  #: For a fire at a result, the position of the call it answers.
    state: FireState | None = None  #: A guard's fires have none.
    counted: bool = True  #: It counts in figures and gates.
    reason: str | None = None  #: What the team's policy says of it, if anything.
    wrong: bool = False  #: Its waiver says that the contract should not have fired.
    fails: bool = False  #: It fails its test item.
    unchecked: bool = False  #: The agent acted without looking up what the contract needs.
    lookup: str | None = None  #: The tools that would have shown it, in words.
    partly: bool = False  #: A line of several commands failed, so `refused` is not known.
