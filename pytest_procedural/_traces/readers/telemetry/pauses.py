"""What spans say of a call that waited for a person."""

from collections.abc import Iterable

from pytest_procedural._traces.model import Approval
from pytest_procedural._traces.readers.chat.langchain import is_persons_answer
from pytest_procedural._traces.readers.coercion import as_list, decoded, dig, identifier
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


def answered_by_people(spans: Iterable[Span]) -> set[str]:
    """The ids of calls that a reviewer answered. Only LangChain's state tells, and no request."""
    outputs = (get(span.attributes, "output.value") for span in spans)
    states = (decoded(text) for text in outputs if isinstance(text, str) and '"respond"' in text)
    return {
        identifier(fields.get("tool_call_id"))
        for state in states
        for message in as_list(dig(state, "messages"))
        if is_persons_answer(fields := dig(message, "data"))
    }


def deferral(span: Span) -> str | None:
    """Why a tool's span ended before the tool had run, if it says so."""
    if reason := get(span.attributes, "pydantic_ai.tool.deferral.name"):
        return str(reason)
    raised = [span.error or "", *(str(fields.get("exception.type")) for _, fields in span.events)]
    return next((name for name in _DEFERRALS for text in raised if name in text[:60]), None)


#: What a tool raises in LangGraph and in pydantic-ai, so as to be run again later.
_DEFERRALS = ("GraphInterrupt", "ApprovalRequired", "CallDeferred")
