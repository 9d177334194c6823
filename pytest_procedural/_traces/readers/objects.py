"""What a framework returns, as a record that the readers know. No framework is imported."""

from collections.abc import Iterator
from typing import Any

from pytest_procedural._traces.model import Trace
from pytest_procedural._traces.readers.chat.conversation import read_alone
from pytest_procedural._traces.readers.coercion import Malformed, dig, plain, string
from pytest_procedural._traces.readers.formats import read_record


def read_object(conversation: Any, *, where: str) -> Trace:
    """One trace from a framework's result, its messages, or anything that a file holds."""
    return read_alone(
        lambda: read_record(_as_record(conversation), position=0, count=1), where=where
    )


def _as_record(value: Any) -> Any:
    if hasattr(value, "to_input_list"):
        return _of_agents_sdk(value)
    if hasattr(value, "get_interruptions"):  # The Agents SDK's `RunState`.
        return value.to_json()
    if hasattr(value, "service_session_id"):  # Agent Framework's session.
        return value.to_dict()
    if hasattr(value, "all_messages"):  # pydantic-ai's results.
        return value.all_messages()
    if hasattr(value, "interrupts"):
        # LangGraph's `StateSnapshot` and `GraphOutput`.
        for name in ("values", "value"):
            if hasattr(value, name) and not callable(state := getattr(value, name)):
                return _as_record(state)
    if hasattr(value, "stop_reason") and hasattr(value, "metrics"):
        raise Malformed("Strands' result has only the last message. Give `agent.messages`.")
    if hasattr(value, "memory") and hasattr(value.memory, "get_full_steps"):  # smolagents' agents.
        return {"steps": value.memory.get_full_steps(), "system": value.system_prompt}
    if isinstance(value, Iterator):  # ADK's runner yields its events.
        return [*value]
    record = plain(value)
    if not isinstance(record, dict) and hasattr(value, "messages"):
        # Strands' `Agent`, and Inspect's `TaskState`.
        return {"messages": value.messages, "system": string(getattr(value, "system_prompt", None))}
    return record


def _of_agents_sdk(result: Any) -> dict[str, Any]:
    """The result in the shape of a saved run, which would also hold the application's context."""
    items, approvals = [], {"approved": list[str](), "rejected": list[str]()}
    for item in result.new_items:
        raw = item.raw_item if item.type == "tool_approval_item" else item.to_input_item()
        origin = getattr(item, "tool_origin", None)
        made_by = {
            "agent": {"name": item.agent.name},
            "tool_origin": origin and {"type": origin.type.value},
        }
        items.append({"type": item.type, "raw_item": raw, **made_by})
        if (
            item.type == "tool_call_item"
            and (id := dig(raw, "call_id"))
            and (name := raw.get("name"))
        ):
            verdict = result.context_wrapper.is_tool_approved(name, id)
            if verdict is not None:
                approvals["approved" if verdict else "rejected"].append(id)
    return {
        "original_input": result.input,
        "generated_items": items,
        "context": {"approvals": {"": approvals}},
        "instructions": string(result.last_agent.instructions),
        # A history that the provider holds is not in the result.
        "previous_response_id": getattr(result, "_previous_response_id", None),
        "conversation": getattr(result, "_conversation_id", None),
        "tokens": result.context_wrapper.usage,
    }
