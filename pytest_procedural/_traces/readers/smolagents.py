"""smolagents' memory, as its steps or as the messages that it writes of them."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from pytest_procedural._base.json_data import Json, as_json_text
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.answers.parsing import parse_result
from pytest_procedural._traces.model import CALLS, Item, Message, Result, Trace, Unread
from pytest_procedural._traces.readers.chat import conversation
from pytest_procedural._traces.readers.chat.parts import text_of
from pytest_procedural._traces.readers.coercion import (
    decoded,
    dig,
    first,
    mapping,
    mappings,
    number,
    plain,
)
from pytest_procedural._traces.readers.completeness.check import mark_unread
from pytest_procedural._traces.readers.usage import tokens_of, total_of, total_tokens

_ROLES = ("tool-call", "tool-response")
_RESPONSE = LazyRegex(r"(?:Call id: .*\n)?(?:Observation:\n|(?=(Error):\n))?")
_CODE, _ANSWER = "python_interpreter", "final_answer"


def fits(record: Any) -> bool:
    return has_own_roles(entries := _entries(record)) or any(map(_is_action, entries))


def has_own_roles(messages: list[Any]) -> bool:
    return any(dig(plain(message), "role") in _ROLES for message in messages)


def _entries(record: Any) -> list[Any]:
    entries = first(record, "steps", "messages") if isinstance(record, dict) else record
    return entries if isinstance(entries, list) else []


def _is_action(step: Any) -> bool:
    return isinstance(step := plain(step), dict) and {"step_number", "observations"} <= step.keys()


def read(record: Any) -> Trace:
    entries = mappings(_entries(record), "the steps")
    info = {**record, "steps": None} if isinstance(record, dict) else {}
    steps = [] if has_own_roles(entries) else entries
    messages = [turn for step in steps for turn in _turns(step)] if steps else as_chat(entries)
    trace, turns, rest = conversation.read_without_check({**info, "messages": messages})
    # The code that a `CodeAgent` runs calls tools, and only spans record those calls.
    trace.unread += tuple(
        Unread(f"message {item.index} runs code, whose calls are not recorded", CALLS, item.index)
        for item in trace.messages
        if isinstance(item, Message) and any(call.tool == _CODE for call in item.calls)
    )
    mark_unread(trace, turns=turns, rest=rest, copies=[*map(_without_prompt, steps)])
    if actions := [step for step in steps if "timing" in step]:
        trace.tokens = total_tokens(map(tokens_of, actions))
        trace.duration = total_of(number(dig(step, "timing", "duration")) for step in actions)
    trace.messages = with_answers_as_text(trace.messages)
    if trace.complete is None and steps and steps[-1].get("is_final_answer"):
        trace.complete = True
    return trace


def _without_prompt(step: Json) -> Json:
    return {**step, "model_input_messages": None}


def _turns(step: Json) -> Iterator[Json]:
    if "task" in step or "system_prompt" in step:
        role = "user" if "task" in step else "system"
        yield {"role": role, "content": first(step, "task", "system_prompt")}
    # A step that failed keeps its calls only in the model's own message.
    calls = step.get("tool_calls") or dig(plain(step.get("model_output_message")), "tool_calls")
    if calls := [*map(_call, mappings(calls, "`tool_calls`"))]:
        yield {"role": "assistant", "tool_calls": calls}
    # An error without a call is about the model's own output.
    error = calls and (dig(step, "error", "message") or step.get("error"))
    if error or step.get("observations") is not None:
        yield _results(calls, f"{error or step['observations']}", failed=bool(error))


def as_chat(messages: list[Json]) -> list[Json]:
    """The messages, each in its place, with real calls and results in place of their text."""
    chat: list[Json] = []
    calls: list[Json] = []
    for message in messages:
        role, text = message.get("role"), text_of(message.get("content"))
        if role == "tool-call":
            listed = parse_result(text.removeprefix("Calling tools:").strip())
            calls = [*map(_call, mappings(listed, "a `tool-call` message's text"))]
            if chat and chat[-1].get("role") == "assistant":
                chat[-1] = {"role": "system"}  # What led to a call is thought, and nobody hears it.
            chat.append({"role": "assistant", "tool_calls": calls} if calls else {"role": "system"})
        elif role == "tool-response" and (head := _RESPONSE.match(text)):
            chat.append(_results(calls, text[head.end() :], failed=bool(head[1])))
            calls = calls if _CODE in (made["name"] for made in calls) else []
        else:
            chat.append(message)
    return chat


def _call(entry: Json) -> Json:
    function = mapping(entry.get("function", entry), "a call's `function`")
    name, args = function.get("name"), function.get("arguments")
    if name in (_CODE, _ANSWER) and not isinstance(decoded(args), dict):
        args = {"code" if name == _CODE else "answer": args}
    return {**function, "id": entry.get("id"), "name": name, "arguments": args}


def _results(calls: list[Json], text: str, *, failed: bool) -> Json:
    """Split a step's one text among its calls: it has a line for each, or the error of one."""
    if len(calls) <= 1:
        answers = [(calls[0] if calls else {"id": "?"}, text)]
    elif failed:
        blamed = (c for c in calls if f"'{c['name']}' with arguments {c['arguments']}" in text)
        answers = [(made, text) for made in blamed]
    else:
        lines = text.split("\n")
        answers = [*zip(calls, lines, strict=True)] if len(lines) == len(calls) else []
    results = [{"id": made["id"], "content": own, "error": failed} for made, own in answers]
    return {"role": "tool", "tool_messages": results} if results else {"role": "system"}


def with_answers_as_text(items: tuple[Item, ...]) -> tuple[Item, ...]:
    """An agent speaks to the user by calling `final_answer`, so that call is its message."""
    found: list[Item] = []
    answers: set[str] = set()
    for item in items:
        if isinstance(item, Result):
            found += [] if item.id in answers else [item]
            continue
        spoken = [call for call in item.calls if call.tool == _ANSWER]
        answers = {call.id for call in spoken}
        texts = (as_json_text(dig(call.args, "answer") or call.args) for call in spoken)
        calls = tuple(call for call in item.calls if call.tool != _ANSWER)
        found.append(replace(item, text="\n".join(texts), calls=calls) if spoken else item)
    return tuple(found)
