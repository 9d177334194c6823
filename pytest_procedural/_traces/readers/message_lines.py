"""A bare list of messages, or one on each line, which may log several conversations."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Any

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.readers.chat import conversation, pydantic_ai
from pytest_procedural._traces.readers.chat.messages import is_message
from pytest_procedural._traces.readers.coercion import as_list, dig, identifier
from pytest_procedural._traces.readers.completeness.keys import TOOL, has, speaker, words
from pytest_procedural._traces.readers.contents import Contents
from pytest_procedural._traces.readers.decoding import JsonFile
from pytest_procedural._traces.readers.unrecognised import trace_key

CONVERSATION_KEYS = tuple(
    f"{name}_id" for name in ("conversation", "session", "thread", "chat", "dialog", "dialogue")
)
_KNOWN = frozenset({*CONVERSATION_KEYS, "trace_id", "episode_id", "run_id"})
#: The last word of a key that holds an id.
_ID_WORDS = frozenset({"id", "sid", "cid", "uuid", "guid"})
#: A key that is one of these words alone holds an id too.
_UNITS = frozenset({"case", "sample", "conv", *(key.removesuffix("_id") for key in _KNOWN)})
_BODIES = frozenset({"content", "parts", "output", "result", "arguments", "input", "artifact"})
#: An id with one of these words changes within a conversation.
_WITHIN_ONE = frozenset(
    {"turn", "step", "round", "exchange", "invocation", "prompt", "request", "response"}
    | {"message", "parent", "span", "tool", "agent", "model", "llm", "completion"}
)


def fits(document: Any) -> bool:
    return any(map(is_message, as_list(document)))


def read(file: JsonFile) -> Contents:
    entries = as_list(file.document)
    # One list of pydantic-ai's is one history, whose ids are random and may change at a fork.
    is_history = file.places is None and pydantic_ai.is_message(entries[0])
    records = [{"messages": entries}] if is_history else _conversations(entries)
    contents = Contents(is_run=len(records) > 1)
    for record in records:
        contents.add(partial(conversation.read, record), where=file.path)
    return contents


def _ids(entry: Any) -> dict[str, str]:
    """The ids on a line or in an object on it, each under a name such as `session_id`."""
    line = entry if isinstance(entry, dict) else {}
    nested = [
        (f"{owner}_id" if key == "id" else key, value)
        for owner, inner in line.items()
        if isinstance(inner, dict) and owner not in _BODIES and not has(owner, TOOL)
        for key, value in inner.items()
    ]
    named = ((_id_name(words(key)), value) for key, value in (*nested, *line.items()))
    return {name: id for name, value in named if name and (id := identifier(value))}


def _id_name(key: tuple[str, ...]) -> str | None:
    if len(key) > 1 and key[-1] in _ID_WORDS:
        return "_".join((*key[:-1], "id"))
    if len(key) == 1 and key[0] in _UNITS | _ID_WORDS:
        return f"{key[0]}_id"
    return None


def _splitting_key(ids: list[dict[str, str]], entries: list[Any]) -> str:
    """The id that tells conversations apart: a known one, else one that behaves as such."""
    values: defaultdict[str, defaultdict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for found, entry in zip(ids, entries, strict=True):
        for key, value in found.items():
            values[key][value].append(entry)
    if known := [key for key in CONVERSATION_KEYS if key in values]:
        return max(known, key=lambda key: len(values[key]))
    if "trace_id" in values:
        return "trace_id"
    lines = sum(map(is_message, entries))
    for key, groups in values.items():
        on_each = sum(is_message(entry) for group in groups.values() for entry in group) == lines
        eligible = on_each and len(groups) > 1 and not has(key, _WITHIN_ONE) and key != "task_id"
        if eligible and _are_whole(groups.values()):
            return key
    return ""


def _are_whole(groups: Iterable[list[Any]]) -> bool:
    """Whether each group opens as a conversation does: with a prompt, or all with a greeting."""
    speakers = [[speaker(line) for line in lines if is_message(line)] for lines in groups]
    speakers = [turns for turns in speakers if turns]
    if all(turns[0] in ("system", "user") for turns in speakers):
        return any(len(turns) > 1 for turns in speakers)
    return all(turns[:2] == ["agent", "user"] and len(turns) > 2 for turns in speakers)


def _conversations(entries: list[Any]) -> list[Json]:
    """Split a list of messages by the ids beside them."""
    records: dict[tuple[str, ...], Json] = {}
    key: tuple[str, ...] = ("", "", "")
    splitter = _splitting_key([_ids(entry) for entry in entries], entries)
    for entry in entries:
        fields = entry if isinstance(entry, dict) else {}
        session = _ids(entry).get(splitter)
        ids = tuple(map(identifier, (fields.get("task_id"), fields.get("trial"), session)))
        if any(ids):
            if not any(key) and records:  # What came before the first id belongs with it.
                records[ids] = records.pop(key)
            key = ids
        record = records.setdefault(key, {"messages": []})
        record["task_id"] = key[0] or key[2]
        info = {name: fields[name] for name in conversation.FIELDS if dig(fields, name) is not None}
        if is_message(entry):
            record["messages"].append(entry)
            record |= {name: info[name] for name in info.keys() - {"cost", "duration", "tokens"}}
        elif info and not trace_key(entry) and "content" not in fields:
            record |= info  # A header or a footer line.
            record.setdefault("lines", []).append(entry)
        else:
            record["messages"].append(entry)
    return list(records.values())
