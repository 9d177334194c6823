"""A conversation: a list of messages, bare or with what is known of it beside it."""

from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from typing import Any, get_args

import msgspec
from msgspec.structs import replace

from pytest_procedural._base.errors import InputError, nearest
from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.model import (
    CALLS,
    BlockedDraft,
    Gap,
    Item,
    Message,
    Tokens,
    Trace,
    Unread,
)
from pytest_procedural._traces.readers import coercion
from pytest_procedural._traces.readers.chat import adk, agents_sdk
from pytest_procedural._traces.readers.chat.approvals import Approvals, unrecorded_edits
from pytest_procedural._traces.readers.chat.exchange import (
    REPLIES,
    REQUESTS,
    messages_of,
    replies_in,
    reply_of,
)
from pytest_procedural._traces.readers.chat.history import claimed_history, missing_history
from pytest_procedural._traces.readers.chat.messages import is_message, read_messages
from pytest_procedural._traces.readers.chat.parts import prompt_of
from pytest_procedural._traces.readers.chat.tagged import with_tagged_calls
from pytest_procedural._traces.readers.coercion import (
    Malformed,
    decoded,
    dig,
    first,
    number,
    plain,
    string,
)
from pytest_procedural._traces.readers.completeness.check import mark_unread, stopped_to_call
from pytest_procedural._traces.readers.definitions import recorded_tools
from pytest_procedural._traces.readers.streams import joined
from pytest_procedural._traces.readers.usage import read_tokens, tokens_of, total_tokens

GUARD_LOG_VERSION = 2
RECORDING, RECORDING_VERSION = "procedural_recording", 2

#: What may stand beside the messages, other than `task_id`.
FIELDS = (
    *("trial", "reward", "model", "domain", "termination_reason", "ending"),
    *("policy", "system", "instructions", "solo", "ticket", "tools", "cost", "duration"),
    "tokens",
)

SYSTEM_KEYS = ("system", "instructions", "systemInstruction", "system_instruction", "system_prompt")

#: Any other ending counts as cut off, which leaves open obligations `unknown`.
_NORMAL_ENDINGS = frozenset(
    {"user_stop", "agent_stop", "stop", "end_turn", "done", "complete", "completed"}
    | {"finished", "success", "transfer"}
)


def read_conversation(conversation: Any, *, where: str) -> Trace:
    """One trace from a list of messages, or from a dict that holds one."""
    return read_alone(lambda: read(conversation), where=where)


def read_alone(read: Callable[[], Trace], *, where: str) -> Trace:
    """A trace that is in no file, and so is the first trial of the first task."""
    try:
        trace = read()
    except Malformed as error:
        raise InputError(where, str(error)) from None
    trace.default_task("0")
    trace.trial = max(trace.trial, 0)
    return trace


def fits(record: Any) -> bool:
    if isinstance(record, list):
        return any(map(is_message, record))
    if not isinstance(record, dict):
        return False
    messages = messages_of(record)
    return "guard_log" in record or record.get("messages") == [] or fits(messages)


def read(record: Any) -> Trace:
    trace, messages, rest = read_without_check(record)
    # A guard's log has every result that there was, so a call without one is still under way.
    mark_unread(trace, turns=messages, rest=rest, answered="guard_log" not in rest)
    return trace


def read_without_check(record: Any) -> tuple[Trace, list[Any], Json]:
    """A trace, with its messages and what lies around them, for a reader that will add to it."""
    record = plain(record)
    if isinstance(record, list | tuple):
        record = {"messages": list(record)}
    if not isinstance(record, dict):
        raise coercion.wrong("a conversation", "a list of messages", record)
    if "guard_log" in record:
        coercion.check_version("guard log", record["guard_log"], GUARD_LOG_VERSION)
    if RECORDING in record:
        coercion.check_version("recording", record[RECORDING], RECORDING_VERSION)
    if (messages := messages_of(record)) is None:
        raise Malformed("no list of messages found; expected one under `messages`.")
    rest, approvals = _without(record, messages), Approvals(messages)
    items, prompt = read_messages(messages := approvals.messages)
    if "guard_log" not in record:  # A guard blocks such text, or notes it as unread.
        items = with_tagged_calls(items)
    if not _is_ours(record):
        items = approvals.applied(items)
    info = record if _is_ours(record) else info_of(record)  # Our `metadata` is only the user's.
    ending = string(first(info, "termination_reason", "ending"))
    system = prompt_of(first(info, *SYSTEM_KEYS))
    trace = Trace(
        task=coercion.identifier(info.get("task_id")),
        trial=coercion.trial(info.get("trial")),
        messages=items,
        reward=coercion.reward(info.get("reward")),
        ending=ending,
        complete=ended_normally(ending),
        excluded=excluded(ending),
        domain=string(info.get("domain")),
        model=string(info.get("model")),
        policy=string(info.get("policy")) or system or prompt,
        solo=info.get("solo") is True,
        ticket=string(info.get("ticket")),
        tools=recorded_tools(tools_in(info)),
        blocked=read_blocked(record.get("blocked")) if _is_ours(record) else (),
        cost=number(info.get("cost")),
        duration=number(info.get("duration")),
        tokens=_tokens(record, info, messages=messages, items=items),
        metadata=metadata if isinstance(metadata := decoded(info.get("metadata")), dict) else None,
    )
    trace.gaps = _gaps(record, messages=messages, trace=trace)
    trace.unread = (*stated_unread(record), *missing_history(info, messages))
    if "guard_log" not in record:  # A guard takes nobody's word that there was more.
        trace.unread += tuple(claimed_history(messages))
    trace.unread += (
        *unrecorded_edits(() if _is_ours(record) else items),
        *_lost_calls(record, items),
        *agents_sdk.unrecorded_sub_agents(record, items),
    )
    if isinstance(requests := record.get("requests"), list):  # A log of every request, joined.
        _give_tools(trace, [request for request in requests if isinstance(request, dict)])
    return trace, messages, rest


def _lost_calls(record: Json, items: Sequence[Item]) -> list[Unread]:
    """A reply that finished in order to call a tool, and holds no call."""
    requests = record.get("requests")
    last = requests[-1] if isinstance(requests, list) and requests else record
    replies = [last, *(replies_in(last) if isinstance(last, dict) else ())]
    turns = [item for item in items if isinstance(item, Message) and item.by == "agent"]
    if not any(map(stopped_to_call, replies)) or (
        turns and turns[-1].calls and turns[-1] is items[-1]
    ):
        return []
    return [
        Unread(
            "the reply finished for a tool call, and holds none",
            CALLS,
            items[-1].index if items else 0,
        )
    ]


def _give_tools(trace: Trace, requests: list[Json]) -> None:
    """Give each call's message the tools of its own request, since agents may take turns."""
    offered: dict[str, dict[str, Json]] = {}
    for request in requests:
        tools = recorded_tools(tools_in(info_of(request))) or {}
        for item in read_messages(reply_of(request) or ())[0] if tools else ():
            offered |= {made.id: tools for made in getattr(item, "calls", ()) if made.id}
    every = {name: schema for tools in offered.values() for name, schema in tools.items()}
    trace.tools = every | trace.tools if trace.tools else None
    trace.messages = tuple(
        replace(item, tools=(*own,))
        if isinstance(item, Message)
        and item.calls
        and (own := offered.get(item.calls[0].id))
        and own != trace.tools
        else item
        for item in trace.messages
    )


def _is_ours(record: Mapping[str, Any]) -> bool:
    return "guard_log" in record or RECORDING in record


def tools_in(request: Json) -> Any:
    return first(request, "tools", "functions", "tool_definitions") or dig(
        request, "toolConfig", "tools"
    )


def ended_normally(ending: str | None) -> bool | None:
    return ending.strip().lower() in _NORMAL_ENDINGS if ending else None


def excluded(ending: str | None) -> str | None:
    """The ending, if it means that tau2's own machinery broke. tau2 does not count such traces."""
    return ending if ending == "infrastructure_error" else None


def read_blocked(entries: Any) -> tuple[BlockedDraft, ...]:
    try:
        return msgspec.convert(entries or (), tuple[BlockedDraft, ...])
    except (msgspec.ValidationError, UnicodeError) as error:
        raise Malformed(f"the guard's `blocked` record is damaged: {error}.") from None


def _tokens(
    record: Json, info: Json, *, messages: list[Any], items: tuple[Item, ...]
) -> Tokens | None:
    """The stated total, else the sum over the model's turns, if each has its count."""
    if info.get("tokens") is not None:
        return read_tokens(info["tokens"])
    if isinstance(requests := record.get("requests"), list):  # A log of every request, joined.
        return total_tokens(tokens_of(info_of(r)) for r in requests if isinstance(r, dict))
    if "generated_items" in record:  # The Agents SDK's saved run.
        return tokens_of(record.get("context"))
    turns = model_turns(items)
    # Beside a reply, `usage` counts that one request alone.
    if (stated := tokens_of(info)) and (len(turns) == 1 or reply_of(record) is None):
        return stated
    return total_tokens(tokens_of(messages[index]) for index in turns)


def model_turns(items: Sequence[Item]) -> list[int]:
    """The agent's messages, without a greeting, which harnesses put in the agent's mouth."""
    return sorted(
        {
            item.index
            for position, item in enumerate(items)
            if isinstance(item, Message) and item.by == "agent" and (position or item.calls)
        }
    )


def stated_unread(record: Mapping[str, Any]) -> tuple[Unread, ...]:
    """What a guard's log or a recording says could not be read when it was made."""
    try:
        stated = record.get("unread") if _is_ours(record) else None
        return msgspec.convert(stated or (), tuple[Unread, ...])
    except (msgspec.ValidationError, UnicodeError) as error:
        raise Malformed(f"the guard's `unread` record is damaged: {error}.") from None


def _without(record: Json, messages: list[Any]) -> Json:
    """What lies around the messages. Nested ones stay, and are checked as copies."""
    own = messages[0] if messages else None
    return {
        key: value
        for key, value in record.items()
        if not (isinstance(value, list) and value and value[0] is own and value[-1] is messages[-1])
    }


def info_of(record: Json) -> Json:
    """The fields beside the messages, such as the task and reward. The nearest value wins."""
    places = [
        record,
        *(plain(joined(record.get(key))) for key in ("metadata", *REQUESTS, *REPLIES)),
    ]
    places += [dig(place, key) for key in ("metadata", "config") for place in places[1:]]
    known = [
        {key: value for key, value in place.items() if value is not None}
        for place in places
        if isinstance(place, dict)
    ]
    return dict(ChainMap(*known))


def _gaps(record: Json, *, messages: list[Any], trace: Trace) -> frozenset[Gap]:
    if record.get("gaps") is not None:
        stated = coercion.listed(record["gaps"], "`gaps`")
        for gap in stated:
            if gap not in get_args(Gap):
                hint = nearest(str(gap)[:40], get_args(Gap))
                raise Malformed(f"{coercion.wrong('each of `gaps`', 'a known gap', gap)}{hint}")
        return frozenset(stated)
    gaps: set[Gap] = set()
    from_tau2 = any("turn_idx" in m or "requestor" in m for m in map(plain, messages))
    users_call = any(isinstance(m, Message) and m.by == "user" and m.calls for m in trace.messages)
    if not (from_tau2 or users_call):
        gaps.add("user_calls")
    if adk.lack_the_user(messages):
        gaps.add("user_text")
    return frozenset(gaps)
