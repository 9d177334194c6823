"""Calls and results that a chat template writes into the text, as Hermes's and Qwen's do."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from pytest_procedural._base.json_data import as_json_text
from pytest_procedural._traces.answers.parsing import parse_result
from pytest_procedural._traces.model import Call, Item, Message, Result
from pytest_procedural._traces.readers.coercion import call, dig, first, string
from pytest_procedural._traces.readers.completeness.text_calls import CALL_BLOCK, RESULT_BLOCK

_ARGUMENTS = ("arguments", "parameters", "args")


def with_tagged_calls(items: tuple[Item, ...]) -> tuple[Item, ...]:
    """The items, with what `<tool_call>` and `<tool_response>` hold as calls and results."""
    if not any("<tool_call>" in item.text for item in items):
        return items
    return tuple(_items(items))


def _items(items: tuple[Item, ...]) -> Iterator[Item]:
    waiting = False  # A tagged result counts only after tagged calls, as a user could type one.
    for item in items:
        if isinstance(item, Message) and item.by == "agent":
            calls = () if item.calls else _calls(item.text)
            waiting = bool(calls)
            text = CALL_BLOCK.sub("", item.text).strip()
            yield replace(item, text=text, calls=calls) if calls else item
        elif waiting and (blocks := RESULT_BLOCK.findall(item.text)):
            failed = isinstance(item, Result) and item.error
            yield from (Result(item.index, _answer(block), error=failed) for block in blocks)
            if isinstance(item, Message) and (said := RESULT_BLOCK.sub("", item.text).strip()):
                yield Message(item.index, "user", said)
        else:
            waiting = waiting and isinstance(item, Result)
            yield item


def _calls(text: str) -> tuple[Call, ...]:
    """All of a text's calls. If any is in another notation, they are all left unread."""
    found = [parse_result(block.strip()) for block in CALL_BLOCK.findall(text)]
    if not all(map(_is_call, found)):
        return ()
    return tuple(call(made["name"], first(made, *_ARGUMENTS), None) for made in found)


def _is_call(value: Any) -> bool:
    return bool(string(dig(value, "name"))) and value.keys() <= {"name", "id", "type", *_ARGUMENTS}


def _answer(block: str) -> str:
    """Hermes puts the answer under `content`, beside the tool's name."""
    value = parse_result(block := block.strip())
    is_wrapped = isinstance(value, dict) and value.keys() - {"tool_call_id"} == {"name", "content"}
    return as_json_text(value["content"]) if is_wrapped else block
