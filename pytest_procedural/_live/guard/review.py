"""All that a guard found in one message, what it does about that, and how it tells the agent."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from pytest_procedural._base.json_data import detached
from pytest_procedural._base.text import clip, printable
from pytest_procedural._engine.fire import Fire, Mode
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.monitor.fires import to_fire
from pytest_procedural._engine.monitor.memory import Breach, UnknownReason
from pytest_procedural._live.guard.ledger import WriteState
from pytest_procedural._live.guard.modes import LEDGER, TOKEN, Modes
from pytest_procedural._traces.answers.envelopes import read_answer
from pytest_procedural._traces.answers.failure import STOPPED
from pytest_procedural._traces.masking.mask import Mask
from pytest_procedural._traces.model import BlockedDraft, Call, Message

#: Comes before feedback that has to reach the model in the user's role.
UNDELIVERED = "[The customer did not write this, and did not see your last message.]"
_WARNED = "Warning: this was allowed, but take note."


class Duplicate(NamedTuple):
    """A call that the ledger holds back."""

    tool: str
    #: The first write's outcome, or that it is in this message.
    kind: WriteState | Literal["twice"]
    result: str = ""

    def describe(self, mask: Mask) -> str:
        result = clip(mask.text(read_answer(self.result).text), 500)
        if self.kind == "done":
            return f"`{self.tool}` has already done this. Its result was: {result}"
        if self.kind == "failed":
            return f"The same `{self.tool}` write was running, and failed: {result}"
        if self.kind == "twice":
            return f"This message makes the same `{self.tool}` write twice. Make it once."
        return (
            f"The same `{self.tool}` write was already sent, and it is not known whether it took "
            "effect. Do not send it again. Read the current state to find out, and tell the user."
        )


class Veto(NamedTuple):
    """One reason why a message may not be sent."""

    contract: str
    call: int | None


class Review:
    """The inside of a `Decision`. No text is built until it is asked for."""

    __slots__ = ("breaches", "checks", "draft", "duplicates", "mask", "modes", "unknown", "vetoes")

    def __init__(
        self,
        modes: Modes,
        mask: Mask,
        draft: Message | None,
        *,
        checks: Sequence[Fire] = (),
        breaches: Sequence[Breach] = (),
        unknown: Mapping[Contract, UnknownReason] | None = None,
        duplicates: Mapping[int, Duplicate] | None = None,
    ) -> None:
        self.modes = modes
        self.mask = mask
        self.draft = draft  #: None if the message is not the agent's, or could not be read.
        self.checks = checks  #: The fires of the guard's own checks.
        self.breaches = breaches
        self.unknown = unknown or {}
        self.duplicates = duplicates or {}  #: By the position of the call.
        found = checks or breaches or duplicates or unknown or self._rejected
        self.vetoes = self._vetoes() if found else []

    @property
    def fires(self) -> list[Fire]:
        return [*self.checks, *map(to_fire, sorted(self.breaches, key=_schema_first))]

    @property
    def reasons(self) -> dict[str, str]:
        """By id, why each undecided contract could not be decided."""
        return dict(sorted((c.id, printable(str(why))) for c, why in self.unknown.items()))

    def __reduce__(self) -> tuple[object, ...]:
        """A review points into a live monitor, so a copy takes only what it concluded."""
        return _FrozenReview, ({name: getattr(self, name) for name in _FrozenReview.__slots__},)

    @property
    def blocked_by(self) -> tuple[str, ...]:
        return tuple(sorted({veto.contract for veto in self.vetoes}))

    @property
    def feedback(self) -> str:
        if not (lines := dict.fromkeys(self._lines("block") + self._lines("warn"))):
            return ""
        return "\n- ".join([STOPPED if self.vetoes else _WARNED, *lines])

    def may_run(self, call: int) -> bool:
        """A contract stops a whole message. The ledger or a person stops only the one call."""
        return all(
            veto.contract in (LEDGER, TOKEN) and veto.call not in (call, None)
            for veto in self.vetoes
        )

    def as_blocked(self, index: int, *, cost: float | None, seconds: float | None) -> BlockedDraft:
        """The record of this draft, which would have been the message with this `index`."""
        draft = self.draft or Message(index, "agent")
        return BlockedDraft(
            message=index,
            contracts=self.blocked_by,
            feedback=self.feedback,
            text=draft.text,
            calls=tuple(Call(call.tool, detached(call.args), call.id) for call in draft.calls),
            cost=cost,
            seconds=seconds,
        )

    @property
    def suppressed(self) -> Mapping[int, Duplicate]:
        """The duplicates that the ledger blocks. They will not run, so nothing need stop them."""
        return self.duplicates if self.modes[LEDGER] == "block" else {}

    @property
    def _rejected(self) -> list[int]:
        """The positions of the calls that a person refused."""
        calls = self.draft.calls if self.draft else ()
        return [at for at, call in enumerate(calls) if call.approval == "rejected"]

    @property
    def _undecided(self) -> list[Veto]:
        """The unknowns that count as fires."""
        if self.modes.unknown == "allow" or self.draft is None:
            return []
        found = []
        for contract, why in sorted(self.unknown.items(), key=lambda entry: entry[0].id):
            calls = [
                at for at, call in enumerate(self.draft.calls) if any(call is w for w in why.writes)
            ]
            found += [Veto(contract.id, call) for call in calls]
            if (self.modes.unknown == "block" or why.unnamed) and not calls and not why.echoes:
                found.append(Veto(contract.id, call=None))
        return found

    def _vetoes(self) -> list[Veto]:
        found = [Veto(fire.contract, fire.call) for fire in self.checks]
        found += [
            Veto(breach.contract.id, call_in(self.draft, breach))
            for breach in self.breaches
            if breach.event.by == "agent" and breach.event.kind in ("message", "call")
            if not breach.at_end  # To stop this message would not bring a missed deadline back.
        ]
        found += self._undecided
        found += [Veto(TOKEN, call) for call in self._rejected]
        found = [
            v for v in found if self.modes[v.contract] == "block" and v.call not in self.suppressed
        ]
        return [*(Veto(LEDGER, call) for call in self.suppressed), *found]

    def _lines(self, mode: Mode) -> list[str]:
        several = self.draft is not None and len(self.draft.calls) > 1
        duplicates = self.duplicates.values() if self.modes[LEDGER] == mode else ()
        lines = [duplicate.describe(self.mask) for duplicate in duplicates]
        if mode == "block" and self.draft:
            tools = (printable(self.draft.calls[call].tool) for call in self._rejected)
            lines += [f"`{tool}`: A person rejected this call." for tool in tools]
        calls = [check.call for check in self.checks]
        calls += [call_in(self.draft, b) for b in sorted(self.breaches, key=_schema_first)]
        for fire, call in zip(self.fires, calls, strict=True):
            if self.modes[fire.contract] == mode and call not in self.suppressed:
                place = f"Call {call + 1}, " if several and call is not None else ""
                place += f"`{fire.tool}`: " if fire.tool else ""
                lines.append(f"{place}{fire.explanation} {fire.hint or ''}".rstrip())
        undecided = {veto.contract for veto in self._undecided if veto.call not in self.suppressed}
        for contract, why in sorted(self.unknown.items(), key=lambda entry: entry[0].id):
            if contract.id in undecided and self.modes[contract.id] == mode:
                text = f"{contract.says} This could not be checked: {why.reason}. {why.remedy}"
                lines.append(printable(text))
        return lines


class _FrozenReview(Review):
    """A copy of a review, which stores the values that a `Review` computes as properties."""

    __slots__ = ("draft", "duplicates", "feedback", "fires", "reasons", "vetoes")

    def __init__(self, conclusions: Mapping[str, object]) -> None:
        for name, value in conclusions.items():
            setattr(self, name, value)


def call_in(draft: Message | None, breach: Breach) -> int | None:
    """The position of a breach's call in the draft, which may join several messages of a turn."""
    event = breach.event
    if draft is None or event.kind != "call" or event.call is None:
        return event.call
    sent = event.calls[event.call]
    return next((at for at, call in enumerate(draft.calls) if call is sent), event.call)


def check_fire(check: str, explanation: str, draft: Message, call: int | None = None) -> Fire:
    """A fire of one of the guard's own checks."""
    return Fire(
        contract=check,
        task="0",
        trial=0,
        message=draft.index,
        call=call,
        tool=None if call is None else printable(draft.calls[call].tool),
        refused=None,
        explanation=printable(explanation),
        blockable=True,
    )


def _schema_first(breach: Breach) -> tuple[bool, int, str]:
    contract, call = breach.contract, breach.event.call
    return not contract.checks_schema, -1 if call is None else call, contract.id
