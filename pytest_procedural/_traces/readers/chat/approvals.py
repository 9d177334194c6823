"""Requests for a person's approval and their answers, where a format keeps them as messages.

They are no calls and no words. Each becomes a `CallDecision` on the call that it is about.
"""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.model import Approval, Item, Message, Unread
from pytest_procedural._traces.readers.chat import adk, agent_framework, pydantic_ai, vercel
from pytest_procedural._traces.readers.chat.calls import CallDecision, settled
from pytest_procedural._traces.readers.coercion import (
    as_list,
    call,
    decoded,
    dig,
    first,
    identifier,
    plain,
    string,
)
from pytest_procedural._traces.times import read_time

_CONFIRMATION = "adk_request_confirmation"


def _verdict(approved: Any) -> Approval:
    return "approved" if approved is True else "rejected" if approved is False else "pending"


class Approvals:
    """Takes them out of a conversation's messages, which keep their numbers."""

    def __init__(self, messages: Sequence[Any]) -> None:
        self._decisions: list[CallDecision] = []
        self._calls: dict[str, str] = {}  #: By the id of a request, that of its call.
        self._provisional: list[str] = []
        self._runs: dict[str, Any] = {}  #: By a call's id, the run of pydantic-ai that made it.
        self._records_all = False  #: The source would show it, had a person been asked.
        self._index = 0
        self.messages = []
        for self._index, message in enumerate(messages):
            self.messages.append(
                self._take(record) if isinstance(record := plain(message), dict) else message
            )

    def applied(self, items: Sequence[Item]) -> tuple[Item, ...]:
        found = settled(items, self._decisions, provisional=self._provisional)
        return tuple(map(_unless_asked, found)) if self._records_all else found

    def _decide(self, approval: Approval, id: Any, **known: Any) -> None:
        self._decisions.append(CallDecision(approval, identifier(id), self._index, **known))

    def _take(self, message: Json) -> Json:
        if "approval" in str(message.get("type")) or message.get("approval_request_id"):
            return self._of_hosted_mcp(message)
        if adk.is_event(message):
            return self._of_adk(message)
        if pydantic_ai.is_message(message):
            self._of_pydantic_ai(message)
        elif agent_framework.is_message(message):
            self._of_agent_framework(message)
        elif isinstance(parts := first(message, "parts", "content"), list):
            self._of_vercel(parts)
            if parts and all(dig(part, "type") == "tool-approval-response" for part in parts):
                return {"role": "system"}
        return message

    def _of_hosted_mcp(self, item: Json) -> Json:
        """The Responses API asks with an item of its own, and makes the call only after a yes."""
        request = identifier(item.get("approval_request_id"))
        if item.get("type") == "mcp_approval_request":
            id = identifier(item.get("id"))
            self._calls[id] = id
            return {**item, "type": "function_call", "call_id": id, "approval": "pending"}
        if item.get("type") == "mcp_approval_response":
            self._decide(_verdict(item.get("approve")), request)
        elif request in self._calls:
            outcome = {key: item.get(key) for key in ("output", "error", "status")}
            return {"type": "function_call_output", "call_id": request, **outcome}
        elif request:
            return {"approval": "approved", **item}
        return item

    def _of_adk(self, event: Json) -> Json:
        self._records_all = True
        ids = first(event, "long_running_tool_ids", "longRunningToolIds") or ()
        self._provisional += map(identifier, ids if isinstance(ids, set) else as_list(ids))
        if not isinstance(parts := dig(event, "content", "parts"), list):
            return event
        kept = [part for part in parts if not self._is_confirmation(part, event)]
        return event | {"content": event["content"] | {"parts": kept}}

    def _is_confirmation(self, part: Any, event: Json) -> bool:
        """ADK asks by a call of its own making, which the client answers."""
        asked = dig(part, "function_call") or dig(part, "functionCall")
        answered = dig(part, "function_response") or dig(part, "functionResponse")
        if dig(asked, "name") == _CONFIRMATION:
            id = identifier(dig(asked, "args", "originalFunctionCall", "id"))
            self._calls[identifier(asked.get("id"))] = id
            self._decide("pending", id)
        elif dig(answered, "name") == _CONFIRMATION:
            # ADK's web client wraps the answer once more, as JSON text.
            answer = decoded(dig(answered, "response", "response")) or answered.get("response")
            id, time = self._calls.get(identifier(answered.get("id")), ""), event.get("timestamp")
            self._decide(_verdict(dig(answer, "confirmed")), id, time=read_time(time))
        else:
            return False
        return True

    def _of_pydantic_ai(self, message: Json) -> None:
        """Its messages keep no approval. They only show that a call was answered in a later run."""
        run = message.get("run_id")
        for part in map(plain, as_list(message["parts"])):
            kind, id = dig(part, "part_kind"), identifier(dig(part, "tool_call_id"))
            if kind == "tool-call":
                self._runs[id] = run
            elif kind == "tool-return" and part.get("outcome") == "denied":
                self._decide("rejected", id)
            elif kind == "tool-return" and run and self._runs.get(id) not in (None, run):
                time = read_time(part.get("timestamp"))
                if part.get("outcome") not in ("interrupted", "skipped"):
                    self._decide("resumed", id, time=time)

    def _of_agent_framework(self, message: Json) -> None:
        for content in agent_framework.contents(message):
            if content["type"] in agent_framework.APPROVALS:
                self._records_all = True
                made = agent_framework.fields(first(content, "functioncall", "toolcall"))
                ran = call(made.get("name"), made.get("arguments"), "")
                self._decide(_verdict(content.get("approved")), made.get("callid"), ran=ran)

    def _of_vercel(self, parts: list[Any]) -> None:
        for part in parts:
            kind, request = dig(part, "type"), identifier(dig(part, "approvalId"))
            if kind == "tool-approval-request":
                self._calls[request] = identifier(part.get("toolCallId"))
                self._decide("pending", self._calls[request])
            elif kind == "tool-approval-response":
                self._decide(_verdict(part.get("approved")), self._calls.get(request))
            elif string(dig(part, "output", "type")) == "execution-denied":
                self._decide("rejected", part.get("toolCallId"))
            self._records_all |= bool(
                request or (dig(part, "approval", "id") and vercel.is_invocation(part))
            )


def _unless_asked(item: Item) -> Item:
    if not isinstance(item, Message) or not item.calls:
        return item
    calls = (made if made.approval else replace(made, approval="unasked") for made in item.calls)
    return replace(item, calls=tuple(calls))


def unrecorded_edits(items: Sequence[Item]) -> list[Unread]:
    """Whoever let a call go on may have changed its arguments, which messages do not show."""
    return [
        Unread(
            _MAY_BE_EDITED.format(made.tool, item.index),
            frozenset({"arguments"}),
            item.index,
            frozenset({made.tool}),
        )
        for item in items
        if isinstance(item, Message)
        for made in item.calls
        if made.approval == "resumed"
    ]


_MAY_BE_EDITED = (
    "`{:.60}` in message {} was held and ran later, and only its span would show if it was edited"
)
