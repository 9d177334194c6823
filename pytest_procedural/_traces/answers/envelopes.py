"""Takes a tool's own answer out of the envelopes that protocols and frameworks put around it."""

import re
from typing import Any, NamedTuple

from pytest_procedural._base.json_data import as_json_text
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.answers.ambiguity import Ambiguity, find_ambiguity
from pytest_procedural._traces.answers.failure import (
    is_flagged,
    is_harness_error,
    looks_like_error,
    normalized_key,
)
from pytest_procedural._traces.answers.parsing import parse_result

_MOST_ENVELOPES = 5
_BLOCK_TYPES = ("text", "input_text", "output_text", "image", "audio", "resource", "resource_link")
_BLOCK_KEYS = frozenset({"type", "text", "annotations", "meta", "id", "iserror"})
_MCP_KEYS = frozenset({"content", "structuredcontent", "iserror", "meta", "resulttype"})
#: A record with `content` and one of these keys is a whole tool message.
_CALL_IDS = frozenset({"toolcallid", "tooluseid"})
#: Vercel's AI SDK gives an output's kind beside its value. These kinds say whether it failed.
_OUTPUT_KINDS = {
    **dict.fromkeys(("text", "json", "content"), False),
    **dict.fromkeys(("error-text", "error-json", "execution-denied"), True),
}
#: Only a record with one of these keys can be an envelope.
_ENVELOPE_KEYS = frozenset(
    {"content", "structuredcontent", "jsonrpc", "lc", "type", "response", "functionresponse"}
    | {"toolresult"}
)
_FENCED = LazyRegex(r"\s*```json\n(.*)\n```\s*", re.DOTALL)


class Answer(NamedTuple):
    text: str  #: The tool's own words, or its data as JSON.
    flagged: bool  #: The harness says that the call failed.
    looks_failed: bool  #: The answer itself has a usual shape of failure.
    #: The data beside the words, as in MCP's `structuredContent`, else the record or list in them.
    data: Any = None
    ambiguity: Ambiguity | None = None  #: What else in the answer may mean failure.

    @property
    def value(self) -> Any:
        """What `result` is in an expression."""
        return parse_result(self.text) if self.data is None else self.data


class _Unwrapped(NamedTuple):
    payload: Any
    flagged: bool = False
    data: Any = None


def read_answer(text: str) -> Answer:
    flagged, data, value = False, None, _parsed(text)
    for _ in range(_MOST_ENVELOPES):
        inner = _unwrap_text(value, text) if isinstance(value, str) else _unwrap(value)
        if inner is None:
            break
        flagged = flagged or inner.flagged
        data = data if inner.data is None else inner.data
        text = as_json_text(inner.payload)
        value = _parsed(text)
    flagged = flagged or (isinstance(value, str) and is_harness_error(value.strip()))
    looks_failed = looks_like_error(value) or (data is not None and looks_like_error(data))
    # A Python function often returns whether it worked, and then its answer or its reason.
    is_false = data is False or (isinstance(value, list) and text.startswith("(False, "))
    ambiguity = find_ambiguity(value) or find_ambiguity("false" if is_false else data)
    data = value if data is None and not isinstance(value, str) else data
    return Answer(text, flagged, looks_failed, data, ambiguity)


def without_wrapper(response: Any) -> Any:
    """Gemini, and MCP's structured content, demand a record, and so put other values in one."""
    wrapped = isinstance(response, dict) and response.keys() in ({"result"}, {"output"})
    return next(iter(response.values())) if wrapped else response


def _parsed(text: str) -> Any:
    """The record, list or quoted string in a text. Anything else stays the text that it is."""
    value = parse_result(text.lstrip())
    return value if isinstance(value, dict | list | str) else text


def _unwrap_text(value: str, written: str) -> _Unwrapped | None:
    """The data in JSON that was encoded twice, or that stands alone in a Markdown fence."""
    inner = fenced[1] if (fenced := _FENCED.fullmatch(value)) else value
    if inner.strip() == written.strip() or not isinstance(parse_result(inner), dict | list):
        return None
    return _Unwrapped(inner)


def _unwrap(value: Any) -> _Unwrapped | None:
    """What an envelope holds, or None if the value is a tool's own answer."""
    # Several records that each hold only a `text` are likelier a tool's own list than Bedrock's.
    if _are_blocks(value) and (len(value) == 1 or all("type" in block for block in value)):
        texts = [block.get("text", block.get("json")) for block in value]
        if any(text is not None for text in texts):
            joined = "\n".join(as_json_text(text) for text in texts if text is not None)
            return _Unwrapped(joined, is_flagged({"content": value}))
    if not isinstance(value, dict) or _ENVELOPE_KEYS.isdisjoint(map(normalized_key, value)):
        return None
    fields = {normalized_key(key): item for key, item in value.items()}
    content, kind = fields.get("content"), fields.get("type")
    if "content" in fields and (fields.keys() & _CALL_IDS or fields.get("role") == "tool"):
        return _Unwrapped(content, is_flagged(value))
    if _is_mcp_result(fields):
        data = without_wrapper(fields.get("structuredcontent"))
        if isinstance(data, dict) and data.keys() == {"content"}:  # As the reference servers do.
            repeats = content in (data["content"], [{"type": "text", "text": data["content"]}])
            data = None if repeats else data
        if isinstance(data, str):  # The tool returned text, which may itself be JSON.
            return _Unwrapped(data, is_flagged(value))
        return _Unwrapped(content or data, is_flagged(value), data)
    if "jsonrpc" in fields:
        return _Unwrapped(fields.get("error") or fields.get("result"), bool(fields.get("error")))
    if fields.keys() <= {"id", "name", "response"} and isinstance(fields.get("response"), dict):
        return _Unwrapped(without_wrapper(fields["response"])) if "name" in fields else None
    if fields.keys() <= {"type", "value", "reason"} and str(kind) in _OUTPUT_KINDS:
        return _Unwrapped(fields.get("value", fields.get("reason")), _OUTPUT_KINDS[str(kind)])
    if kind == "text" and "text" in fields and fields.keys() <= _BLOCK_KEYS - {"id"}:
        return _Unwrapped([value])
    # These hold a whole message: LangChain's `dumpd` and `messages_to_dict`, Bedrock and Gemini.
    for key in ("kwargs", "data", "toolresult", "functionresponse"):
        is_holder = key not in ("kwargs", "data") or kind in ("constructor", "tool")
        if is_holder and isinstance(inner := fields.get(key), dict):
            return _unwrap({key: item for key, item in inner.items() if item is not None})
    return None


def _is_mcp_result(fields: dict[str, Any]) -> bool:
    if fields.keys() & {"iserror", "structuredcontent"}:
        return fields.keys() <= _MCP_KEYS or _are_blocks(fields.get("content"))
    return (
        fields.keys() <= _MCP_KEYS
        and bool(fields.get("content"))
        and _are_blocks(fields["content"])
    )


def _are_blocks(value: Any) -> bool:
    """Whether a value is a list of content blocks, and not of a tool's own records."""
    return isinstance(value, list) and all(map(_is_block, value))


def _is_block(block: Any) -> bool:
    if not isinstance(block, dict):
        return False
    if "text" in block and "type" in block:
        return block["type"] in _BLOCK_TYPES and {*map(normalized_key, block)} <= _BLOCK_KEYS
    # Bedrock's blocks have no type, and only one key.
    return block.get("type") in _BLOCK_TYPES or block.keys() in ({"json"}, {"text"})
