"""Chat messages. OpenAI's and tau2's shape is the common one, and the others branch from it."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from pytest_procedural._base.errors import InputError, nearest
from pytest_procedural._base.json_data import Json, as_json_text
from pytest_procedural._base.text import clip
from pytest_procedural._traces.answers.failure import is_flagged
from pytest_procedural._traces.model import Call, Item, Message, Party, Result, Unread
from pytest_procedural._traces.readers import coercion
from pytest_procedural._traces.readers.chat import (
    adk,
    agent_framework,
    langchain,
    pydantic_ai,
    responses,
    sharegpt,
    vercel,
)
from pytest_procedural._traces.readers.chat.parts import (
    is_result_part,
    prompt_of,
    read_parts,
    stated_lost,
    text_of,
    with_approval,
)
from pytest_procedural._traces.readers.coercion import (
    Malformed,
    as_list,
    call,
    dig,
    first,
    identifier,
    plain,
    string,
)
from pytest_procedural._traces.readers.completeness.check import unread_in_turn
from pytest_procedural._traces.readers.injected import users_own, without_injected
from pytest_procedural._traces.times import read_time

ROLES = {
    **dict.fromkeys(("assistant", "ai", "agent", "model"), "agent"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("tool", "function"), "tool"),
    **dict.fromkeys(("system", "developer"), "system"),
}
#: Each gives a message of its own shape a `role`, and gives None for any other.
_DIALECTS = (
    langchain.as_chat,
    pydantic_ai.as_chat,
    adk.as_chat,
    agent_framework.as_chat,
    sharegpt.as_chat,
)
#: Where other logs keep calls. To ignore these keys would let the calls pass every contract.
_UNREAD_CALLS = frozenset(
    {"toolCalls", "toolInvocations", "functionCall", "function_calls"}
    | {"tool_call", "tool_use", "tool_uses", "tool_name"}
)
_BODIES = frozenset({"content", "contents", "parts", "tool_calls"})
_OF_DIALECTS = frozenset({"invalid_tool_calls", "contents"})
_UNREAD_TEXT = frozenset({"text", "message", "value", "body"})
_TIMES = ("timestamp", "created_at", "createdAt", "time")
_STAMPS = frozenset({*_TIMES, "agent", "name", "agent_tools"})


def read_message(message: Any, index: int) -> list[Item]:
    """The items in one message of any chat shape, given as a dict or as an SDK's object."""
    try:
        return _items(_with_role(message), index)
    except Malformed as error:
        raise InputError(f"message {index}", str(error)) from None


def read_turn(message: Any, index: int) -> list[Item]:
    """One message, or a list of the entries that make one turn, as the Responses API gives it."""
    if type(message) is not list:
        return read_message(message, index)
    items: list[Item] = []
    for position, entry in enumerate(message, index):
        for item in read_message(entry, position):
            _append(items, item, same_turn=True)
    return items


def unread_in(message: Any, items: list[Item], index: int) -> list[Unread]:
    """What a turn shows that the items which `read_turn` gave for it lack."""
    return unread_in_turn(message if type(message) is list else [message], items, index)


def is_message(value: Any) -> bool:
    """Whether a value is meant as a message, sound or not."""
    if not isinstance(value, dict):
        return False
    if "role" in value and (string(value["role"]) in ROLES or not _BODIES.isdisjoint(value)):
        return True
    try:
        return responses.is_item(value) or bool(_as_chat(value))
    except Malformed:
        return True


def read_messages(
    messages: Iterable[Any], *, keep_ids: bool = False, start: int = 0
) -> tuple[tuple[Item, ...], str | None]:
    """A conversation's items, and its first system prompt.

    With `keep_ids`, a result keeps an id that no earlier call has, as a fragment needs. `start`
    is the index of the first message.
    """
    items: list[Item] = []
    prompt = None
    in_response = False  # Whether the latest item came from an entry of the Responses API.
    for index, entry in enumerate(messages, start):
        try:
            message = _with_role(entry)
            found = _items(message, index)
        except Malformed as error:
            raise Malformed(f"message {index}: {error}") from None
        prompt = prompt or string(message.get("system_prompt"))
        if not found:
            if prompt is None and ROLES.get(message.get("role", "")) == "system":
                prompt = prompt_of(first(message, "content", "parts")) or None
            continue
        is_call = responses.is_call(message)
        from_responses = is_call or message.get("type") == "message"
        after_call = bool(items and isinstance(items[-1], Message) and items[-1].calls)
        same_turn = is_call or (in_response and (from_responses or after_call))
        _append(items, found[0], same_turn=same_turn)
        items += found[1:]
        in_response = from_responses
    return tuple(items) if keep_ids else without_stray_ids(items), prompt


def without_stray_ids(items: list[Item]) -> tuple[Item, ...]:
    """Blank each result's id that no earlier call has, so that it pairs by position."""
    asked = {""}
    for position, item in enumerate(items):
        if isinstance(item, Message):
            asked.update(made.id for made in item.calls)
        elif item.id not in asked:
            items[position] = replace(item, id="")
    return tuple(items)


def _append(items: list[Item], item: Item, *, same_turn: bool) -> None:
    """Add an item. Two messages of the agent in a row become one if they share a turn."""
    last = items[-1] if same_turn and items else None
    if isinstance(last, Message) and isinstance(item, Message) and last.by == item.by == "agent":
        text = "\n".join(filter(None, (last.text, item.text)))
        items[-1] = replace(
            last, text=text, calls=last.calls + item.calls, time=item.time or last.time
        )
    else:
        items.append(item)


def _call(entry: Json) -> Call:
    made = _bare_call(entry)
    return with_approval(made, entry)


def _bare_call(entry: Json) -> Call:
    inner = coercion.decoded(entry.get("function"))
    if isinstance(inner, dict):
        return call(inner.get("name"), inner.get("arguments"), entry.get("id"))
    if isinstance(custom := entry.get("custom"), dict):  # A custom tool takes free text.
        return call(custom.get("name"), {"input": custom.get("input")}, entry.get("id"))
    args = first(entry, "arguments", "args", "input", "parameters")
    return call(entry.get("name", inner), args, first(entry, "id", "call_id", "tool_call_id"))


def _as_chat(message: Json) -> Json | None:
    return next(filter(None, (convert(message) for convert in _DIALECTS)), None)


def _with_role(value: Any) -> Json:
    """A message with one of the known roles, or else a Responses item with none."""
    message = value if type(value) is dict else plain(value)
    if isinstance(message, tuple) and len(message) == 2:  # LangChain's shorthand.
        message = {"role": message[0], "content": message[1]}
    if not isinstance(message, dict):
        raise coercion.wrong("a message", "an object", value)
    role = message.get("role")
    if type(role) is str and role in ROLES and _OF_DIALECTS.isdisjoint(message):
        return message
    if responses.is_item(message):
        return {key: value for key, value in message.items() if key != "role"}
    message = _as_chat(message) or message
    if not (role := string(message.get("role"))):
        raise Malformed("not a message: it has no `role`, nor a `type` that a reader knows.")
    if (known := role.strip().lower()) not in ROLES:
        raise Malformed(f"unknown role `{clip(role, 40)}`.{nearest(known[:40], ROLES)}")
    return {**message, "role": known}


def _items(message: Json, index: int) -> list[Item]:
    items = _bare_items(message, index)
    if isinstance(metadata := message.get("metadata"), dict):
        message = {key: metadata[key] for key in _TIMES if key in metadata} | message
    if _STAMPS.isdisjoint(message):
        return items
    return [_stamped(item, message) for item in items]


def _stamped(item: Item, message: Json) -> Item:
    """The item with the time that its message gives, and the agent."""
    time = item.time or read_time(first(message, *_TIMES))
    if isinstance(item, Result) or item.by == "user":
        return replace(item, time=time)
    # In a call of the Responses API, `name` is the tool's.
    agent = string(message.get("agent")) or ("role" in message and string(message.get("name")))
    tools = message.get("agent_tools")
    own = tuple(map(str, tools)) if isinstance(tools, list) else None
    return replace(item, time=time, agent=agent or None, tools=own)


def _bare_items(message: Json, index: int) -> list[Item]:
    if "role" not in message:
        return responses.read_item(message, index)
    role = ROLES[message["role"]]
    if role == "system":
        return []
    if role == "tool":
        return _results(message, index)
    by: Party = "agent" if role == "agent" else "user"
    if (parts := _ui_parts(message)) is not None:
        return read_parts(parts, index, by)
    calls: tuple[Call, ...] = ()
    if entries := message.get("tool_calls") or dig(message, "additional_kwargs", "tool_calls"):
        calls = tuple(map(_call, coercion.mappings(entries, "`tool_calls`")))
    elif legacy := message.get("function_call"):
        calls = (_call(coercion.mapping(legacy, "`function_call`")),)
    elif not _UNREAD_CALLS.isdisjoint(message):
        _refuse(message, _UNREAD_CALLS, "tool_calls")
    content = message.get("content")
    if content is None:
        content = message.get("parts") or message.get("refusal") or ""
        if not content and "content" not in message:
            _refuse(message, _UNREAD_TEXT, "content")
    if by == "user" and not calls and _is_frameworks(message, content):
        return []
    if isinstance(content, str):
        return [Message(index, by, users_own(content) if by == "user" else content, calls)]
    if isinstance(content, dict) and "type" in content:
        content = [content]
    if not isinstance(content, list):
        return [Message(index, by, as_json_text(content), calls)]
    return _with_calls(read_parts(content, index, by), calls, index=index, by=by)


def _is_frameworks(message: Json, content: Any) -> bool:
    """Whether the whole of a message in the user's role is a framework's."""
    if dig(message, "additional_kwargs", "lc_source"):
        return True
    texts = [
        p if isinstance(p, str) else dig(p, "text") or dig(p, "content") for p in as_list(content)
    ]
    results = isinstance(content, list) and any(map(is_result_part, content))
    return (
        bool(texts)
        and not results
        and all(isinstance(t, str) and t.strip() and not without_injected(t) for t in texts)
    )


def _ui_parts(message: Json) -> list[Any] | None:
    """The parts of one of Vercel's UI messages, whose `content` only repeats their text."""
    if isinstance(parts := message.get("parts"), list) and any(map(vercel.is_invocation, parts)):
        return parts
    made = message.get("toolInvocations")
    return vercel.parts_of_invocations(message) if made and isinstance(made, list) else None


def _with_calls(items: list[Item], calls: tuple[Call, ...], *, index: int, by: Party) -> list[Item]:
    """Add `tool_calls` to a message's parts, among which LangChain repeats them."""
    if not calls:
        return items
    if not isinstance(last := items[-1], Message):
        return [*items, Message(index, by, "", calls)]
    ids = {made.id for made in calls}
    asked = [(made.tool, made.args) for made in calls]
    others = tuple(
        made
        for made in last.calls
        if not (made.id and made.id in ids) and (made.tool, made.args) not in asked
    )
    return [*items[:-1], Message(index, by, last.text, others + calls)]


def _refuse(message: Json, keys: frozenset[str], expected: str) -> None:
    for key in sorted(keys):
        if message.get(key):
            raise Malformed(f"no reader knows `{key}` in a message; expected `{expected}`.")


def _results(message: Json, index: int) -> list[Item]:
    if "tool_messages" in message:
        batch = coercion.mappings(message["tool_messages"], "`tool_messages`")
        return [_result(entry, index) for entry in batch]
    content = first(message, "content", "parts")
    if isinstance(content, list) and any(map(is_result_part, content)):
        found = [item for item in read_parts(content, index, "user") if isinstance(item, Result)]
        id = identifier(message.get("tool_call_id"))
        return [replace(result, id=result.id or id) for result in found]
    return [_result(message, index)]


def _result(message: Json, index: int) -> Result:
    content = first(message, "content", "parts", "output", "result")
    error = message.get("error")
    if not content and isinstance(error, str | dict):
        content = error.get("message") if isinstance(error, dict) else error
    content = content or first(message, "structuredContent", "structured_content") or content
    id = identifier(first(message, "tool_call_id", "call_id", "id"))
    text = content if type(content) is str else text_of(content)
    in_doubt = "additional_kwargs" in message and langchain.is_persons_answer(message)
    return Result(
        index, text, id, is_flagged(message), in_doubt=in_doubt, lost=stated_lost(message)
    )
