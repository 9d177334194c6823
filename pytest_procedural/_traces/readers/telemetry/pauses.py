"""What spans say of a call that waited for a person."""

from collections.abc import Iterable

from pytest_procedural._traces.model import Approval
from pytest_procedural._traces.readers.coercion import identifier
from pytest_procedural._traces.readers.telemetry.spans import Span, get


def decisions_in(spans: Iterable[Span]) -> dict[str, Approval]:
    """By a call's id. pydantic-ai records each as an event, on whichever span is open."""
    return {
        identifier(get(fields, "gen_ai.tool.call.id")): (
            "approved" if get(fields, "pydantic_ai.approval.approved") is True else "rejected"
        )
        for span in spans
        for name, fields in span.events
        if name == "pydantic_ai.approval.decision"
    }


def deferral(span: Span) -> str | None:
    """Why a tool's span ended before the tool had run, if it says so."""
    if reason := get(span.attributes, "pydantic_ai.tool.deferral.name"):
        return str(reason)
    raised = [span.error or "", *(str(fields.get("exception.type")) for _, fields in span.events)]
    return next((name for name in _DEFERRALS for text in raised if name in text[:60]), None)


#: What a tool raises in LangGraph and in pydantic-ai, so as to be run again later.
_DEFERRALS = ("GraphInterrupt", "ApprovalRequired", "CallDeferred")
