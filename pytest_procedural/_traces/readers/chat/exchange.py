"""Finds the messages in a record, which may be split between a request and its reply."""

from typing import Any

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.readers import coercion
from pytest_procedural._traces.readers.chat import agent_framework, agents_sdk, vercel
from pytest_procedural._traces.readers.chat.messages import is_message, read_messages
from pytest_procedural._traces.readers.coercion import (
    Malformed,
    as_list,
    decoded,
    dig,
    first,
    plain,
    string,
)
from pytest_procedural._traces.readers.streams import joined

_LISTS = (
    *("messages", "conversation", "traj", "trajectory", "history", "chat_history"),
    *("items", "contents", "conversations", "events", "message_history", "responseMessages"),
)
REQUESTS = (
    "request",
    "responses_create_params",
    "body",
    "input",
    "inputs",
    "query",
    "inputs.query",
)
REPLIES = ("response", "output", "outputs", "inputs.response", "chunks")
#: LangGraph's snapshot and checkpoint, and a row of Azure's evaluations.
_STATES = ("values", "channel_values", "conversation")
#: Where a request has the user's words as bare text.
_PROMPTS = ("input", "prompt", "user_prompt", "contents")


def messages_of(record: Json) -> list[Any] | None:
    """The messages of a record, which may be split between a request and its response."""
    messages = _messages_of(record)
    return messages and agents_sdk.unfolded(messages)


def _messages_of(record: Json) -> list[Any] | None:
    asked = agents_sdk.run_state(record) or _message_list(record)
    if asked is None:
        asked = agent_framework.messages_in_session(record)
    for key in (*REQUESTS, *_STATES):
        if asked is None:
            asked = _messages_in(record.get(key), "input", "prompt")
    if asked is None and record.get("scope") == "agent":  # Strands' snapshot.
        asked = _messages_in(record.get("data"))
    replied = reply_of(record)
    if replied is None:
        return asked
    if asked is None:
        asked = prompt_in(record)
    # LangGraph's output repeats its input, and some logs repeat the last reply.
    if _starts_with(replied, asked):
        return replied
    return asked if _starts_with(asked[-len(replied) :], replied) else asked + replied


def prompt_in(record: Json) -> list[Json]:
    """The user's message in a request that is only a text."""
    inner = (dig(decoded(record.get(key)), name) for key in REQUESTS for name in _PROMPTS)
    texts = filter(string, (*inner, *map(record.get, ("input", "query", "inputs.query"))))
    return [{"role": "user", "content": text} for text in texts][:1]


def _message_list(record: Json) -> list[Any] | None:
    for key in _LISTS:
        value = coercion.decoded(record.get(key))  # A table exports the list as JSON text.
        if isinstance(value, list) and len(value) == 1 and isinstance(value[0], list):
            value = value[0]  # LangChain's batch of one.
        if isinstance(value, list | tuple) and (key == "messages" or _are_messages(value)):
            return list(value)
    return None


def _messages_in(value: Any, *keys: str) -> list[Any] | None:
    if isinstance(value := plain(decoded(value)), dict):
        value = [value] if is_message(value) else _message_list(value) or first(value, *keys)
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], list):
        value = value[0]  # LangChain's batch of one.
    return value if isinstance(value, list) and _are_messages(value) else None


def replies_in(record: Json) -> list[Any]:
    """Whatever stands under the keys that may hold a reply."""
    return [plain(joined(decoded(record[key]))) for key in REPLIES if key in record]


def reply_of(record: Json) -> list[Any] | None:
    for reply in (*replies_in(record), record):
        if reply is not record and is_message(reply):
            return [reply]
        if chosen := _first_choice(reply):
            return [chosen]
        if reply is not record and (found := _messages_in(reply, "output")):
            return found
        if reply is not record and (found := _of_framework(reply)):
            return found
    return _of_azure(record) or None


def _of_azure(row: Json) -> list[Json]:
    """A row of Azure's evaluations whose reply is a text, perhaps with its calls beside it."""
    calls = [made for made in as_list(row.get("tool_calls")) if dig(made, "type") == "tool_call"]
    if not (isinstance(row.get("query"), list) or (calls and row.get("query"))):
        return []
    return [{"role": "assistant", "content": c} for c in (calls, string(row.get("response"))) if c]


def _of_framework(reply: Any) -> list[Any] | None:
    """A reply as Vercel's SDK, ADK or a tracer of pydantic-ai keeps it."""
    if not isinstance(reply, dict):
        return None
    if found := _messages_in(reply.get("response")):
        return found
    if is_message(content := reply.get("content")):
        return [content]
    steps = [s for s in as_list(reply.get("steps") or reply) if dig(s, "finishReason")]
    return [*map(vercel.as_message, steps)] or None


def _first_choice(reply: Any) -> Json | None:
    """The message of OpenAI's choices, Gemini's candidates, LangChain's generations or Bedrock."""
    choice = reply
    if isinstance(reply, dict):
        choice = first(reply, "choices", "candidates", "generations") or reply.get("output")
    while isinstance(choice, list) and choice:
        choice = choice[0]
    if isinstance(choice, dict) and not is_message(choice):
        return next(filter(is_message, (choice.get("message"), choice.get("content"))), None)
    return None


def _are_messages(entries: Any) -> bool:
    return any(is_message(plain(entry)) for entry in entries)


def _starts_with(messages: list[Any], start: list[Any]) -> bool:
    try:
        whole, part = read_messages(messages)[0], read_messages(start)[0]
    except Malformed:
        return False  # The fault is reported when the two lists are read as one.
    return bool(part) and whole[: len(part)] == part
