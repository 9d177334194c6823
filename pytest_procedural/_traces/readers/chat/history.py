"""Signs that a conversation began before its first message in the source."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from pytest_procedural._base.json_data import Json
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.model import BEFORE, EVERYTHING, Unread
from pytest_procedural._traces.readers.coercion import dig, first, identifier, number, plain
from pytest_procedural._traces.readers.completeness.keys import speaker

#: The keys by which a request names the reply that it follows.
_PREVIOUS = (
    *("previous_response_id", "previousResponseId", "previous_message_id"),
    *("previous_interaction_id", "previousInteractionId"),
)
#: The keys by which a request names a history that the provider stores.
_STORED = ("conversation", "cachedContent", "cached_content")
#: How frameworks open the message that they put in place of earlier ones.
_SUMMARY = LazyRegex(
    r"\W*(?:(?:here is a |the )?summary of (?:\w+ ){0,2}(?:conversation|messages)[\w ]{0,20}:"
    r"|(?:\w+ )?conversation summary\W*:|this session is being continued from)",
    re.IGNORECASE,
)
#: How frameworks mark the place of messages that they cut out, in brackets or after dots.
_CUT = LazyRegex(
    r"\s*[\[(<.…]\W{0,9}(?:\d+ (?:\w+ )?|earlier |older |previous )messages (?:\w+ ){0,2}"
    r"(?:trimmed|truncated|omitted|removed|dropped)",
    re.IGNORECASE,
)
_TEXTS = ("text", "input_text", "output_text")
_FLAGS = ("trimmed", "history_truncated", "messages_truncated", "dropped_messages")
#: These say that messages are missing, and not at which end.
_PAGE_FLAGS = ("has_more", "hasMore")


def previous_reply(info: Json) -> str:
    """The id of the reply that a request follows, if the provider holds the history."""
    return identifier(first(info, *_PREVIOUS) or dig(info, "thread", "previous_message_id"))


def stored_history(info: Json) -> str:
    stored = first(info, *_STORED)
    name = identifier(dig(stored, "id") or stored)
    return "" if name.startswith("[") else name  # A table exports the messages as JSON text.


def missing_history(info: Json, messages: Sequence[Any]) -> Iterator[Unread]:
    if previous_reply(info) or stored_history(info):
        yield Unread("the provider holds the earlier history", EVERYTHING, BEFORE)
    for flag in _FLAGS:
        if isinstance(info.get(flag), int) and info[flag]:
            yield Unread(f"the history is trimmed, as `{flag}` says", EVERYTHING, BEFORE)
    for flag in _PAGE_FLAGS:
        if info.get(flag) is True:
            yield Unread(f"the messages are only one page, as `{flag}` says", EVERYTHING, BEFORE)
    messages = [*map(plain, messages)]
    yield from skipped_numbers(dig(message, "turn_idx") for message in messages)
    yield from _placeholders(messages, _marked)


def claimed_history(messages: Sequence[Any]) -> Iterator[Unread]:
    """Messages whose words say that they replace others. A user could type such words."""
    return _placeholders([*map(plain, messages)], _worded)


def may_claim_history(text: str) -> bool:
    return bool(_SUMMARY.match(text) or _CUT.match(text))


def skipped_numbers(numbers: Iterable[Any]) -> Iterator[Unread]:
    """An unread part for each jump in a source's message numbers, which start at 0 or at 1."""
    previous: float | None = 0
    for index, found in enumerate(map(number, numbers)):
        if found is not None and previous is not None and found > previous + 1:
            which = f"message {index}" if index else "its first message"
            reason = f"the history is trimmed: {which} has the number {found:g}"
            yield Unread(reason, EVERYTHING, index or BEFORE)
        previous = found


def _placeholders(
    messages: Sequence[Any], kind_of: Callable[[Json, bool], str | None]
) -> Iterator[Unread]:
    begun = False  # A summary that follows the turns which it sums up hides nothing.
    for index, message in enumerate(messages):
        if not isinstance(message, dict):
            continue
        if kind := kind_of(message, begun):
            reason = f"message {index} stands for history that the trace lacks ({kind})"
            yield Unread(reason, EVERYTHING, index if begun else BEFORE)
        begun = begun or speaker(message) == "agent" or "call_id" in message


def _marked(message: Json, begun: bool) -> str | None:
    if message.get("type") == "item_reference":
        return "item_reference"
    if begun:
        return None
    if dig(_fields(message), "additional_kwargs", "lc_source") == "summarization":
        return "summary"
    parts = content if isinstance(content := message.get("content"), list) else []
    compacts = any(dig(entry, "type") == "compaction" for entry in (message, *parts))
    return "compaction" if compacts else None


def _worded(message: Json, begun: bool) -> str | None:
    content = first(_fields(message), "content", "parts")
    if isinstance(content, list) and content and dig(content[0], "type") in (None, *_TEXTS):
        content = dig(content[0], "text") or dig(content[0], "content") or content[0]
    if not isinstance(content, str):
        return None
    if _CUT.match(content) and speaker(message) != "tool":
        return "a note of the cut"
    return "summary" if not begun and _SUMMARY.match(content) else None


def _fields(message: Json) -> Json:
    inner = first(message, "kwargs", "data")
    return inner if isinstance(inner, dict) else message
