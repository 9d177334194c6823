"""The permission to run one call, through which its result comes back to the guard."""

from typing import Any, Literal

from pytest_procedural._base.json_data import dumps
from pytest_procedural._live.guard.ledger import Attempt
from pytest_procedural._live.guard.modes import one_of
from pytest_procedural._live.guard.tracker import CallTracker


class Permit:
    """What `Guard.admit` gives for a call that may run."""

    __slots__ = ("_attempt", "_tracker")

    def __init__(self, tracker: CallTracker, attempt: Attempt) -> None:
        self._tracker = tracker
        self._attempt = attempt

    def pause(self) -> None:
        """Record that the call waits, as for an approval, so that it may be admitted again."""
        self._tracker.set_stage(self._attempt, "waiting")

    def finish(
        self,
        result: Any,
        *,
        outcome: Literal["failed", "unknown"] | None = None,
        error: bool = False,
    ) -> None:
        """Record what the call returned, as text or data, or the exception that it raised.

        Without an `outcome`, the result's own signs say whether the call failed, and an exception
        leaves that `unknown`, since a timeout looks like any other. `error` is a framework's flag:
        the call failed, unless the result tells of a timeout.
        """
        if isinstance(result, BaseException):
            result, outcome = f"Error: {str(result) or type(result).__name__}", outcome or "unknown"
        if outcome is not None:
            one_of("outcome", outcome, ("failed", "unknown"))
        self._tracker.finish(
            self._attempt, _as_text(result), error=error or outcome is not None, outcome=outcome
        )


def _as_text(value: Any) -> str:
    try:
        return value if isinstance(value, str) else dumps(value)
    except (TypeError, ValueError, RecursionError):
        return str(value)
