"""The OpenAI Agents SDK's saved run, and the history that a hand-off folds into one message."""

from collections.abc import Sequence
from typing import Any

from pytest_procedural._base.json_data import Json, loads
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._base.text import clip
from pytest_procedural._traces.model import CALLS, Approval, Item, Message, Unread
from pytest_procedural._traces.readers.chat.parts import text_of
from pytest_procedural._traces.readers.coercion import (
    as_list,
    dig,
    identifier,
    mapping,
    mappings,
    plain,
)
from pytest_procedural._traces.readers.injected import HANDED_OVER

_SAID = LazyRegex(r"(user|assistant|system|developer)(?: \(([^)]*)\))?: ?(.*)")
_SUB_AGENT = "`{}` in message {} ran another agent, whose calls only spans would show"
_LISTED = ("function_tool_approvals", "hosted_mcp_approvals")


def run_state(record: Json) -> list[Any] | None:
    """A saved run's input, and then each item that it made, with its agent and its approval."""
    if "original_input" not in record or not isinstance(record.get("generated_items"), list):
        return None
    start = record["original_input"]
    made = mappings(record.get("session_items") or record["generated_items"], "the run's items")
    # Such an item repeats the call that it is about.
    held = {
        _call_id(entry.get("raw_item"))
        for entry in made
        if entry.get("type") == "tool_approval_item"
    }
    decisions = _decisions(record.get("context"))
    messages = [*start] if isinstance(start, list) else [{"role": "user", "content": start}]
    for entry in (entry for entry in made if entry.get("type") != "tool_approval_item"):
        item = mapping(entry.get("raw_item"), "a `raw_item`") | {
            "agent": dig(entry, "agent", "name")
        }
        if (
            decisions is not None
            and str(item.get("type")).endswith("_call")
            and (id := _call_id(item))
        ):
            for_all = decisions.get(f"all {item.get('name')}")
            item["approval"] = (
                decisions.get(id) or for_all or ("pending" if id in held else "unasked")
            )
        messages.append(item)
    return messages


def unrecorded_sub_agents(record: Json, items: Sequence[Item]) -> list[Unread]:
    """Of an agent that is used as a tool, a saved run keeps only the answer."""
    ids = {
        _call_id(entry.get("raw_item"))
        for entry in as_list(record.get("session_items") or record.get("generated_items"))
        if dig(entry, "tool_origin", "type") == "agent_as_tool"
    }
    return [
        Unread(_SUB_AGENT.format(clip(made.tool, 60), item.index), CALLS, item.index)
        for item in (items if ids else ())
        if isinstance(item, Message)
        for made in item.calls
        if made.id in ids
    ]


def _call_id(item: Any) -> str:
    return identifier(dig(plain(item), "call_id"))


def _decisions(context: Any) -> dict[str, Approval] | None:
    """By a call's id, or by `all` and a tool's name where the person decided once for all."""
    if not isinstance(by_tool := dig(context, "approvals"), dict):
        return None
    listed = (entry for key in _LISTED for entry in as_list(context.get(key)))
    records = [*by_tool.items(), *((dig(e, "tool_key"), dig(e, "decision")) for e in listed)]
    found: dict[str, Approval] = {}
    verdicts: dict[Approval, bool] = {"approved": True, "rejected": False}
    for tool, record in records:
        for verdict, default in verdicts.items():
            ids = dig(record, verdict)
            if ids is True or dig(record, "default_decision") is default:
                found[f"all {tool}"] = verdict
            found |= dict.fromkeys(map(identifier, ids if isinstance(ids, list) else ()), verdict)
    return found


def unfolded(messages: list[Any]) -> list[Any]:
    """The messages with a folded history written out, less what the rest of them repeat.

    The SDK puts it first. Anywhere else it may be the model's own words, and proves nothing.
    """
    for position, message in enumerate(map(plain, messages)):
        if dig(message, "role") in ("system", "developer"):
            continue
        if dig(message, "role") != "assistant":
            break
        if not (
            folded := HANDED_OVER.match(text_of(message.get("content") or message.get("parts")))
        ):
            break
        entries = [_entry(line.partition(". ")[2]) for line in folded[1].split("\n")]
        if None in entries:
            break
        rest = messages[position + 1 :]
        repeated = {
            _identity(plain(entry)) for entry in rest if dig(plain(entry), "role") != "user"
        }
        return [*messages[:position], *(e for e in entries if _identity(e) not in repeated), *rest]
    return messages


def _entry(line: str) -> Json | None:
    if said := _SAID.fullmatch(line):
        return {"role": said[1], "name": said[2], "content": said[3]}
    return entry if isinstance(entry := loads(line), dict) else None


def _identity(item: Any) -> tuple[str, ...]:
    if id := _call_id(item):
        return str(item.get("type")), id, str(item.get("name")), str(item.get("arguments"))
    return str(dig(item, "role")), text_of(dig(item, "content"))
