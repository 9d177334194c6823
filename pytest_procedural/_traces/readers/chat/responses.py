"""Items of OpenAI's Responses API, other than plain messages."""

from typing import Any

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.answers.failure import is_flagged
from pytest_procedural._traces.model import Item, Message, Result
from pytest_procedural._traces.readers.chat.parts import text_of, with_approval
from pytest_procedural._traces.readers.coercion import call, first, identifier, string
from pytest_procedural._traces.tool_names import on_server

_SILENT = frozenset(
    {"reasoning", "reasoning_deadline", "compaction", "compaction_trigger", "item_reference"}
    | {"additional_tools", "configuration_update", "current_time_reminder"}
    | {"mcp_list_tools", "mcp_approval_request", "mcp_approval_response"}
)
#: These tools run on the provider's side, so one item holds both the call and its outcome.
_HOSTED = frozenset(
    {"mcp_call", "web_search_call", "file_search_call"}
    | {"code_interpreter_call", "image_generation_call"}
)
_CALLS = _HOSTED | {
    *("function_call", "custom_tool_call", "computer_call", "tool_search_call", "program"),
    *("shell_call", "local_shell_call", "apply_patch_call"),
    *("clock_call", "video_metadata_call", "video_read_call"),
}
#: The Agents SDK for JavaScript says `function_call_result`.
_OUTPUTS = {"tool_search_output", "program_output", "function_call_result"}
_OUTPUTS |= {f"{kind}_output" for kind in _CALLS}
_ITEMS = _SILENT | _CALLS | _OUTPUTS
_OUTCOME = ("error", "output", "outputs", "result", "results", "tools")
_NOT_ARGUMENTS = {"type", "id", "call_id", "name", "status", "execution", "fingerprint", *_OUTCOME}
_NOT_ARGUMENTS |= {"agent", "approval", "timestamp"}


def is_item(item: Json) -> bool:
    return string(item.get("type")) in _ITEMS


def is_call(item: Any) -> bool:
    return string(item.get("type")) in _CALLS


def read_item(item: Json, index: int) -> list[Item]:
    kind = item["type"]
    if kind in _SILENT:
        return []
    id = identifier(first(item, "call_id", "callId", "id"))
    failed = is_flagged(item)
    if kind in _OUTPUTS:
        return [Result(index, text_of(first(item, *_OUTCOME)), id, failed)]
    name = item.get("name")
    if isinstance(name, str):
        name = on_server(name, item.get("server_label"))
    args = first(item, "arguments", "action", "operation")
    if kind not in ("function_call", "mcp_call"):  # A built-in tool's arguments are its fields.
        name = name or kind.removesuffix("_call")
        args = args or {k: v for k, v in item.items() if k not in _NOT_ARGUMENTS and v is not None}
    asked = Message(index, "agent", "", (with_approval(call(name, args, id), item),))
    if kind not in _HOSTED:
        return [asked]
    return [asked, Result(index, text_of(first(item, *_OUTCOME)), id, failed)]
