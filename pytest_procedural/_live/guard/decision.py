"""What users of a guard are told about a message."""

from pytest_procedural._engine.fire import Fire
from pytest_procedural._live.guard.review import Review


class Decision:
    """What `Guard.review` says about a proposed message."""

    __slots__ = ("_review",)

    def __init__(self, review: Review) -> None:
        self._review = review

    @property
    def allowed(self) -> bool:
        """Whether the message may be sent and its calls run."""
        return not self._review.vetoes

    @property
    def fires(self) -> list[Fire]:
        """The message's fires, whatever their mode. Those of the arguments' schema come first."""
        return self._review.fires

    @property
    def unknown(self) -> dict[str, str]:
        """The contracts that could not be decided for the message, with the reason."""
        return self._review.reasons

    @property
    def repeats(self) -> dict[int, str]:
        """By position in the message, the calls that are already done, with the first result."""
        return {at: d.result for at, d in self._review.duplicates.items() if d.kind == "done"}

    @property
    def unsettled(self) -> list[int]:
        """The positions of the calls that repeat a write whose outcome is unknown."""
        return [at for at, d in self._review.duplicates.items() if d.kind == "unknown"]

    @property
    def feedback(self) -> str:
        """What to tell the agent. It is empty where nothing blocks or warns."""
        return self._review.feedback

    def __reduce__(self) -> tuple[object, ...]:
        return Decision, (self._review,)

    def __bool__(self) -> bool:
        return self.allowed

    def __repr__(self) -> str:
        verdict = "allowed" if self.allowed else f"blocked by {', '.join(self._review.blocked_by)}"
        return f"<Decision: {verdict}>"


class Blocked(Exception):
    """Raised in place of running a call. Its text is the feedback for the agent."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision.feedback)
        self.decision = decision

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.decision,)
