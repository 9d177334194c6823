"""The usual signs that a call failed.

A harness says so with a flag or in fixed words, and is always believed. A tool says so in its own
answer, which can only be guessed at, so a pack's `failed_if` replaces that guess.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.answers.error_text import reads_as_failure

#: A guard's feedback starts so, and no reader takes a call that it stopped for one that ran.
STOPPED = "Error: a guard stopped this before it took effect."

_HARNESS_PREFIX = LazyRegex(
    "|".join(
        [
            re.escape(STOPPED),
            r"An error occurred while (running the tool|parsing tool arguments)",  # openai-agents
            r"Tool execution was not approved",
            r"Tool '[^']*' (timed out|failed) after ",  # openai-agents and LangChain
            r"User rejected the tool call",  # LangChain
            r"The tool call was denied",  # pydantic-ai
            r"Tool (call )?execution denied",  # Vercel AI SDK
            r"Error (executing|calling|invoking) tool\b|MCP error -?\d",  # MCP's SDKs
            r"<tool_use_error>|The user doesn't want to (proceed|take this action)",  # Claude Code
            # What `str` makes of MCP's result, and of LangChain's message.
            r"(CallToolResult\(|meta=)(?s:.*)\bis_?[Ee]rror=True\b[^'\"]*('\w+'\)?)?$",
            r"(ToolMessage\(|content=)(?s:.*)\btool_call_id='[^']*',? status='error'\)?$",
        ]
    )
)
_HARNESS_SUFFIXES = (
    "[error] tool reported failure",  # Harbor
    "Fix the errors and try again.",  # pydantic-ai
    "Please fix your mistakes.",  # LangGraph
)
#: Where a log keeps what it knows about a result, beside the result's content.
_METADATA_KEYS = ("extra", "metadata", "_meta", "additional_kwargs", "response_metadata")
_BAD_STATES = ("error", "failed", "denied", "rejected", "retried", "interrupted", "skipped")

_ERROR_KEYS = frozenset(
    {"error", "err", "errormessage", "errormsg", "errmsg", "errorcode", "exception"}
)
_SUCCESS_KEYS = frozenset({"ok", "success", "successful", "succeeded", "issuccess"})
_EXIT_KEYS = frozenset({"exitcode", "exitstatus", "returncode"})
_HTTP_KEYS = frozenset({"statuscode", "httpstatus", "httpstatuscode"})
_KIND_KEYS = frozenset({"type", "object", "result"})
_CAUSE_KEYS = frozenset({"message", "msg", "detail", "details", "title"})
#: A record with no keys but these describes no payment or job, so its status is the call's own.
OUTCOME_KEYS = _CAUSE_KEYS | {"status", "error", "code", "type", "instance", "data"}
_OF_THE_CALL = LazyRegex(
    "^(?:response|request|result|return|call|tool|api|operation|execution)(?=status(?:code)?$)"
)
_NO_ERROR = ("", "none", "null", "false", "0", "ok", "success", "no error", "n/a")


@lru_cache(maxsize=4096)
def normalized_key(key: object) -> str:
    """One spelling for `isError`, `is_error` and `IsError`."""
    return str(key).lower().replace("_", "").replace("-", "")


@lru_cache(maxsize=4096)
def answer_key(key: object) -> str:
    """As `normalized_key`. The status of the response, the request or the like is `status`."""
    return _OF_THE_CALL.sub("", normalized_key(key))


def is_flagged(record: Mapping[str, Any]) -> bool:
    """Whether a log's record of a result, such as a tool message, marks it as failed."""
    if _holds_something(record.get("error")):
        return True
    if record.get("status") in _BAD_STATES or record.get("outcome") in _BAD_STATES:
        return True
    content = record.get("content")
    places = [record, *map(record.get, _METADATA_KEYS), *(content if type(content) is list else ())]
    return any(
        normalized_key(key).endswith("iserror") and _is(True, value)
        for place in places
        if isinstance(place, Mapping)
        for key, value in place.items()
    )


def is_harness_error(text: str) -> bool:
    """Whether a text is what a framework puts in place of a tool's answer."""
    return bool(_HARNESS_PREFIX.match(text)) or text.endswith(_HARNESS_SUFFIXES)


def looks_like_error(answer: Any) -> bool:
    """Whether a tool's own answer, as text or as data, has a usual shape of failure."""
    if isinstance(answer, str):
        return reads_as_failure(answer.strip())
    if isinstance(answer, list):
        return _list_shows_error(answer)
    if not isinstance(answer, dict):
        return False
    fields = dict(zip(map(answer_key, answer), answer.values(), strict=True))
    if fields.keys() == {"result"}:
        return looks_like_error(fields["result"])
    # GraphQL, JSON:API and many a REST service answer with `errors` in place of any data.
    is_bare = fields.keys() <= OUTCOME_KEYS | {"errors", "extensions", "meta"}
    if is_bare and fields.get("data") is None and _holds_something(fields.get("errors")):
        return True
    return (
        _is(True, fields.get("iserror"))
        or any(_holds_something(fields[key]) for key in fields.keys() & _ERROR_KEYS)
        or any(_is(False, fields[key]) for key in fields.keys() & _SUCCESS_KEYS)
        or _status_shows_error(fields)
        or _exits_badly(fields)
        or _exits_badly(fields.get("metadata"))
    )


def _list_shows_error(entries: list[Any]) -> bool:
    """A shell may answer with an entry for each command, and a search with one for its error."""
    records = [entry for entry in entries if type(entry) is dict]
    if len(entries) == len(records) == 1 and records[0].keys() <= OUTCOME_KEYS:
        # The status of a list's only entry is that of something that was found.
        return not records[0].keys().isdisjoint({"error", "type"}) and looks_like_error(records[0])
    return any(_exits_badly(record.get("outcome")) for record in records)


def _status_shows_error(fields: dict[str, Any]) -> bool:
    """Only `error` is sure to be the call's status. Others may be those of what was looked up."""
    status = str(fields.get("status")).lower()
    if status == "error" or any(_is_http_fault(fields[key]) for key in fields.keys() & _HTTP_KEYS):
        return True
    if "id" not in fields and "error" in map(fields.get, _KIND_KEYS):
        return True
    if not fields.keys() <= OUTCOME_KEYS:
        return False
    has_cause = not _CAUSE_KEYS.isdisjoint(fields)
    return (status == "fail" and "data" in fields) or (  # The former is JSend's shape.
        has_cause and (status in ("fail", "failed", "failure") or _is_http_fault(status))
    )


def _is_http_fault(code: Any) -> bool:
    return re.fullmatch(r"[45]\d\d", str(code)) is not None


def _exits_badly(record: Any) -> bool:
    if not isinstance(record, dict) or _EXIT_KEYS.isdisjoint(map(normalized_key, record)):
        return False
    codes = (str(code) for key, code in record.items() if normalized_key(key) in _EXIT_KEYS)
    return any(code.lstrip("-").isdecimal() and code != "0" for code in codes)


def _is(truth: bool, value: Any) -> bool:
    return value is truth or (isinstance(value, str) and value.lower() == str(truth).lower())


def _holds_something(error: Any) -> bool:
    """A fraction under `error` is a measurement, and a word such as "none" is no error."""
    if isinstance(error, str):
        return error.strip().lower() not in _NO_ERROR
    if isinstance(error, dict):
        return any(map(_holds_something, error.values()))
    return bool(error) and not isinstance(error, float)
