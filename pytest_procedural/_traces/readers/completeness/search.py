"""Finds what looks like a call, a result or a turn in any JSON. It knows no format."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from pytest_procedural._base.json_data import Json, loads
from pytest_procedural._traces.readers.coercion import decoded, identifier, plain, string
from pytest_procedural._traces.readers.completeness import keys
from pytest_procedural._traces.readers.completeness.keys import Speaker, has, kind_of, words
from pytest_procedural._traces.readers.injected import without_injected
from pytest_procedural._traces.readers.streams import joined

_TOOL_NAMES = {("tool",), ("tool", "name"), ("function",), ("function", "name"), ("fn",)}
_NAMES = {("name",), ("action",), ("method",), ("recipient",), ("recipient", "name")}
_ARGUMENTS = {
    ("argument",),
    *((owner, word) for owner in ("tool", "function", "action") for word in ("input", "arg")),
    *((owner, "argument") for owner in ("tool", "function")),
}
#: These are a call's arguments only where something else speaks of a call.
_LOOSE_ARGUMENTS = {("arg",), ("input",), ("parameter",), ("param",), ("kwarg",), ("payload",)}
_PASSED_OVER = keys.HYPOTHETICAL | {"system"}
_ABOUT = frozenset({"extra", "metadata", "meta"})
_DONE = frozenset({"executed", "actual", "ran", "performed", "called", "invoked"})
_BODIES = ("content", "parts", "text", "value", "message")


class Hit(NamedTuple):
    """A piece of a source's JSON that looks like a call, a result or a turn."""

    kind: Literal["call", "result", "turn"]
    key: str  #: The key that it was found under.
    record: Json
    by: Speaker | None = None
    in_reply: bool = False  #: It lies under a key such as `response`.
    tool: str = ""
    args: Any = None  #: None if no key of the record is one for arguments.
    ids: frozenset[str] = frozenset()


class _Visited(NamedTuple):
    value: Any
    key: str
    by: Speaker | None
    in_reply: bool
    ids: frozenset[str]  #: The ids of the object that holds the value.
    in_metadata: bool = False


def find_hits(source: Any, by: Speaker | None = None) -> Iterator[Hit]:
    """Each hit, in the source's order.

    The inside of a call or a result is not searched, and nothing in a user's turn is a call.
    """
    pending = [_Visited(source, "", by, False, frozenset())]
    met: dict[int, Any] = {}  # Live objects may hold themselves.
    while pending:
        node = pending.pop()
        value = node.value
        if isinstance(value, str):
            value = loads(value)  # Tables and spans keep structures as JSON text.
        if not isinstance(value := joined(plain(value)), dict | list | tuple) or id(value) in met:
            continue
        met[id(value)] = value
        if not isinstance(value, dict):
            yield from _names_of_calls(value, node)
            pending += [node._replace(value=v) for v in reversed(value) if _may_hold_hits(v)]
            continue
        own = keys.speaker(value)
        node = node._replace(by=own or node.by)
        if own == "system" or has(kind_of(value), keys.NOT_SPEECH - {"search", "file", "image"}):
            continue
        if hit := _call_or_result(value, node):
            yield hit
            continue
        if own and any(value.get(key) for key in _BODIES):
            yield Hit("turn", node.key, value, own, node.in_reply)
        pending += reversed([*_inside(value, node)])


def _may_hold_hits(value: Any) -> bool:
    if isinstance(value, str):
        return value.startswith(("{", "[", "data:", "event:"))
    return not isinstance(value, int | float | None)


def _inside(record: Json, node: _Visited) -> Iterator[_Visited]:
    ids = _ids(record)
    for key, value in record.items():
        # tau2's `raw_data` is the provider's answer before the harness decided what to run.
        if not _may_hold_hits(value) or key == "raw_data":
            continue
        if has(key, _PASSED_OVER) and not has(key, _DONE):
            continue
        if isinstance(value, str) and node.by and (key in _BODIES or has(key, keys.NOT_SPEECH)):
            continue  # What someone says or thinks is text, even if it is JSON.
        if key in ("choices", "candidates") and isinstance(value, list):
            value = value[:1]  # The others were never sent.
        in_reply = node.in_reply or (has(key, keys.REPLY) and not has(key, keys.TOOL))
        in_metadata = node.in_metadata or has(key, _ABOUT)
        yield _Visited(value, str(key), node.by, in_reply, ids, in_metadata)


def _names_of_calls(entries: Any, node: _Visited) -> Iterator[Hit]:
    """A list such as `tools_called`, which names the calls and says no more."""
    said = {*words(node.key)}
    if said & keys.TOOL and said & {"call", "called", "used"} and "id" not in said:
        for name in entries:
            if isinstance(name, str) and name[:1] not in "{[<":  # `<` opens an object's repr.
                yield Hit("call", node.key, {}, node.by, tool=name.partition("(")[0])


def _call_or_result(record: Json, node: _Visited) -> Hit | None:
    fields = {words(key): value for key, value in record.items() if value is not None}
    said = {*words(node.key), *words(kind_of(record))}
    of_tool = not said.isdisjoint(keys.TOOL)
    ids = _ids(record)
    hit = Hit("call", node.key, record, node.by, node.in_reply, ids=ids or node.ids)
    if node.by == "tool" or ("observation" in said and "content" in record):
        return hit._replace(kind="result", ids=ids)
    if (of_tool or "call" in said) and _ends_in(keys.RESULT, node.key, kind_of(record)):
        return hit._replace(kind="result", ids=ids)
    if node.by == "user" or _is_definition(fields, ids):
        return None
    texts = {k: v for k, v in fields.items() if string(v) and not _may_hold_hits(v)}
    tool = next((v for k, v in texts.items() if k in _TOOL_NAMES), None)
    name = tool or next((v for k, v in texts.items() if k in _NAMES), None)
    sure = next((v for k, v in fields.items() if k in _ARGUMENTS), None)
    loose = next((v for k, v in fields.items() if k in _LOOSE_ARGUMENTS), None)
    given = loose if sure is None else sure
    args = parsed if isinstance(parsed := decoded(given), dict) else given
    of_call = not said.isdisjoint(keys.CALL) or any(map(_is_call_id, fields))
    acted = node.by == "agent" or node.in_reply
    if name and isinstance(args, dict | str):
        offered = words(node.key) in (("tool",), ("function",)) and ("parameter",) in fields
        if sure is not None or of_call or ((tool or of_tool or acted) and not offered):
            return hit._replace(tool=name, args=args)
    elif name and (of_tool or tool) and (of_call or acted) and "choice" not in said:
        if node.in_metadata and not of_call:  # A name alone, such as that of a model or a step.
            return None
        if acted or ids:  # Else it is a request's way of demanding a call.
            return hit._replace(tool=name)
    elif "executable" in said and acted:
        return hit
    elif isinstance(args, dict) and acted and any(map(_is_call_id, fields)):
        return hit._replace(args=args)  # Its tool may be named by its `type`.
    return None


def _ends_in(vocabulary: frozenset[str], *names: str) -> bool:
    return any(not vocabulary.isdisjoint(words(name)[-1:]) for name in names)


def _is_call_id(key: tuple[str, ...]) -> bool:
    return key[-1:] == ("id",) and "tool" in key and "parent" not in key


def _ids(record: Json) -> frozenset[str]:
    found = (value for key, value in record.items() if words(key)[-1:] == ("id",))
    return frozenset(filter(None, map(identifier, found)))


def _is_definition(fields: dict[tuple[str, ...], Any], ids: frozenset[str]) -> bool:
    if ("description",) in fields and not ids and ("argument",) not in fields:
        return True
    schema = decoded(fields.get(("parameter",)))
    return isinstance(schema, dict) and ("properties" in schema or schema.get("type") == "object")


def spoken_texts(turn: Any) -> Iterator[tuple[str, str]]:
    """The texts that a message seems to say, each with its key."""
    pending = [(turn, "")]
    met: dict[int, Any] = {}
    while pending:
        value, key = pending.pop()
        if isinstance(value := plain(value), str):
            value = without_injected(value)
            if value.strip() and (has(key, keys.SPEECH) or not key or " " in value.strip()):
                yield key, value
        elif isinstance(value, list | dict) and id(value) not in met:
            met[id(value)] = value
            if isinstance(value, list):
                pending += [(entry, key) for entry in reversed(value)]
            elif not _is_not_speech(value, key):
                pending += _spoken_fields(value)


def _is_not_speech(record: Json, key: str) -> bool:
    kind = kind_of(record)
    if record.get("thought") is True or keys.speaker(record) in ("tool", "system"):
        return True
    if has(kind, keys.NOT_SPEECH | keys.TOOL | keys.CALL) or "program" in kind:
        return True
    return _call_or_result(record, _Visited(record, key, "agent", False, frozenset())) is not None


def _spoken_fields(record: Json) -> Iterator[tuple[Any, str]]:
    """The fields that may hold a record's words. Beside a filled body, no other field does."""
    bodies = [key for key in _BODIES if record.get(key)]
    blank = any(key in record for key in _BODIES)
    for key in bodies[:1] or record:
        value = record[key]
        if key == "audio" and isinstance(value, dict):
            yield value.get("transcript"), "transcript"
        elif key in ("kwargs", "data", "output") and isinstance(value, dict | list):
            yield value, key
        elif has(key, keys.NOT_SPEECH | keys.METADATA | keys.TOOL | keys.CALL | keys.RESULT):
            continue
        elif has(key, keys.SPEECH) or not blank:
            yield value, str(key)
