"""Content as a list of parts: Anthropic's blocks, and the like of OpenAI, LangChain and OTel."""

from typing import Any, get_args

from msgspec.structs import replace

from pytest_procedural._base.json_data import Json, as_json_text
from pytest_procedural._base.text import as_json
from pytest_procedural._traces.answers.envelopes import without_wrapper
from pytest_procedural._traces.answers.failure import is_flagged
from pytest_procedural._traces.model import Approval, Call, Item, Message, Party, Result
from pytest_procedural._traces.readers.chat import vercel
from pytest_procedural._traces.readers.coercion import (
    Malformed,
    as_list,
    call,
    dig,
    first,
    identifier,
    mapping,
    plain,
    string,
)
from pytest_procedural._traces.readers.injected import users_own
from pytest_procedural._traces.times import read_time
from pytest_procedural._traces.tool_names import on_server

_TEXTS = frozenset({"text", "input_text", "output_text", "refusal"})
_MEDIA = frozenset(
    {"image", "image_url", "input_image", "audio", "input_audio", "file", "input_file"}
    | {
        "document",
        "search_result",
        "resource",
        "resource_link",
        "tool_reference",
        "mcp_tool_listing",
    }
)
#: Gemini's and Bedrock's parts have no `type`: a key says what they are.
_KEYED = {
    **dict.fromkeys(("function_call", "functionCall", "toolUse"), "tool_use"),
    **dict.fromkeys(("function_response", "functionResponse", "toolResult"), "tool_result"),
    **dict.fromkeys(("executable_code", "executableCode"), "code"),
    **dict.fromkeys(("code_execution_result", "codeExecutionResult"), "code_result"),
}
#: Vercel's parts about a call that waits for a person. The call has a part of its own.
_APPROVALS = frozenset({"tool_approval_request", "tool_approval_response"})
_CALL_IDS = ("tool_use_id", "tool_call_id", "toolUseId", "toolCallId", "id")
_RESULTS = ("tool_result", "tool_call_response", "tool_error")


def read_parts(parts: list[Any], index: int, by: Party) -> list[Item]:
    """One message's parts. A result among them ends the turn that was under way."""
    items: list[Item] = []
    texts: list[str] = []
    calls: list[Call] = []
    for entry in vercel.with_results_apart(parts):
        part = {"text": entry} if isinstance(entry, str) else mapping(entry, "a content part")
        kind = _kind(part)
        if kind in _KEYED and kind in part:
            kind, part = _KEYED[kind], mapping(part.get(kind), f"`{kind}`")
        if kind in _TEXTS:
            texts.append(users_own(_text(part)) if by == "user" else _text(part))
        elif kind == "code":
            calls.append(call("code_execution", part, part.get("id")))
        elif kind.endswith(("tool_use", "_call")):
            if isinstance(inner := dig(part, "tool_call", "function"), dict):  # Azure's older rows.
                part = mapping(part["tool_call"], "`tool_call`") | inner
            args = first(part, "input", "arguments", "args", "action", "server_tool_call")
            built_in = None if _mentions_tool(kind) else kind.removesuffix("_call")
            name = part.get("name", first(part, "toolName", "tool_name") or built_in)
            if isinstance(name, str):
                name = on_server(name, part.get("server_name"))
            made = with_approval(call(name, args, first(part, "call_id", *_CALL_IDS)), part)
            if part.get("from_code") is True:  # It stands among results, and is still the agent's.
                items.append(Message(index, "agent", "", (made,)))
            else:
                calls.append(made)
        elif kind.endswith(_RESULTS) or kind == "code_result":
            if calls:
                items.append(Message(index, by, _join(texts), tuple(calls)))
                texts, calls = [], []
            items.append(_result(part, index))
        elif kind not in _MEDIA | _APPROVALS and _mentions_tool(kind):
            # Dropping a call that is not understood would let it pass every contract.
            raise Malformed(f"no reader knows the content part {as_json(kind, 40)}.")
    if any(texts) or calls or not items:
        items.append(Message(index, by, _join(texts), tuple(calls)))
    return items


def with_approval(made: Call, entry: Json) -> Call:
    """The call with its entry's `timestamp` and `approval`: our word, or a record of Vercel's."""
    if "approval" not in entry and "timestamp" not in entry:
        return made
    stated = entry.get("approval")
    if isinstance(stated, dict):
        stated = stated.get("approved", "pending")
    if isinstance(stated, bool):
        stated = "approved" if stated else "rejected"
    return replace(
        made,
        approval=stated if stated in get_args(Approval) else None,
        time=read_time(entry.get("timestamp")),
    )


def text_of(content: Any) -> str:
    """A prompt's or a result's content as text. Data that is not a list of parts becomes JSON."""
    if isinstance(content, list) and content:
        parts = [plain(part) for part in content]
        if all(_is_part(part) for part in parts):
            return _join([_text(part) for part in parts if part["type"] in _TEXTS])
    return as_json_text(content)


def is_result_part(part: Any) -> bool:
    kind = _kind(part) if isinstance(part, dict) else ""
    return kind in (*_RESULTS, *_APPROVALS) or _KEYED.get(kind) == "tool_result"


def prompt_of(content: Any) -> str:
    """A system prompt, which Gemini and Bedrock give as parts with no `type`."""
    parts = as_list(dig(content, "parts") or content)
    texts = [string(dig(plain(part), "text")) or "" for part in parts]
    return _join(texts) or text_of(content)


def _mentions_tool(kind: str) -> bool:
    return "tool" in kind.lower() or "function" in kind.lower()


def _result(part: Json, index: int) -> Result:
    content = first(
        part, "content", "response", "result", "output", "server_tool_call_response", "tool_result"
    )
    if content is part.get("response"):
        content = without_wrapper(content)
    failed = is_flagged(part) or _kind(part) == "tool_error"
    failed = failed or part.get("outcome") in ("OUTCOME_FAILED", "OUTCOME_DEADLINE_EXCEEDED")
    content = part.get("error") if content is None else content
    if isinstance(content, dict) and _kind(content).endswith("tool_result_error"):
        failed = True
    id = identifier(first(part, *_CALL_IDS))
    time = read_time(part.get("timestamp"))
    return Result(index, text_of(content), id, failed, time, lost=stated_lost(part))


def stated_lost(result: Json) -> bool | None:
    return lost if isinstance(lost := result.get("answer_lost"), bool) else None


def _is_part(part: Any) -> bool:
    """Tells a content part from a tool's own record that happens to have a `type`."""
    if not isinstance(part, dict) or not (kind := string(part.get("type"))):
        return False
    if kind in _TEXTS:
        return isinstance(first(part, "text", "content", "refusal"), str)
    payloads = {"source", "data", "image", "image_url", "file_id", "file_data", "resource", "uri"}
    return kind in _MEDIA and not payloads.isdisjoint(part)


def _kind(part: Json) -> str:
    if kind := string(part.get("type")):
        return kind.replace("-", "_")
    keys = [str(key) for key, value in part.items() if value is not None]
    if part.get("thought"):
        return "reasoning"
    return next((key for key in keys if key == "text" or key in _KEYED), " ".join(keys))


def _text(part: Json) -> str:
    return as_json_text(first(part, "text", "content", "refusal", "value"))


def _join(texts: list[str]) -> str:
    return "\n".join(filter(None, texts))
