"""What the words of a key or of a `type` say, however they are spelt and joined."""

from functools import lru_cache
from typing import Any, Literal

from pytest_procedural._base.json_data import Json
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.readers.coercion import dig, first

Speaker = Literal["agent", "user", "tool", "system"]


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


TOOL = _set("tool function func mcp")
CALL = _set("call use invocation invoke action execution executable")
RESULT = _set("result response output return observation")
REPLY = _set("response output reply completion answer generation candidate choice prediction")
SPEECH = _set("text content part value message msg body transcript utterance completion reply")
#: Under these words lies what should or might have happened, and not what did.
HYPOTHETICAL = _set(
    "expected expectation gold golden truth reference target label criteria rubric solution "
    "example demo shot rejected blocked definition declaration schema spec reward score "
    "available allowed"
)
#: Under these lies what a model thought, or what is no text at all.
NOT_SPEECH = _set(
    "reasoning thinking thought signature image audio video file document blob uri url inline "
    "media citation annotation cache logprob resource compaction guard container listing search "
    "approval"
)
#: Under these lies what a log says about a message.
METADATA = _set(
    "id uuid role type kind name time timestamp date created at model status state reason usage "
    "metadata meta extra source author agent sender requestor error provider raw kwarg metric "
    "index idx cost task domain policy ticket ending instruction system description version"
)

_SPEAKERS: dict[str, Speaker] = {
    **dict.fromkeys(("assistant", "ai", "agent", "model", "gpt", "bot", "chatbot"), "agent"),
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("tool", "function", "observation"), "tool"),
    **dict.fromkeys(("system", "developer"), "system"),
}
#: A part of these kinds is what a framework tells the model, and is nobody's turn.
_FRAMEWORK_PARTS = _set("system instruction retry capability delta")
_WORD = LazyRegex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


@lru_cache(maxsize=4096)
def _split(key: str) -> tuple[str, ...]:
    found = (word.lower() for word in _WORD.findall(key))
    return tuple(word if word.endswith(("ss", "us")) else word.removesuffix("s") for word in found)


def words(key: object) -> tuple[str, ...]:
    """`toolCalls`, `tool_call` and `tool-calls` all give `tool` and `call`."""
    return _split(key[:100]) if isinstance(key, str) else ()


def has(key: object, vocabulary: frozenset[str]) -> bool:
    return not vocabulary.isdisjoint(words(key))


def kind_of(record: Json) -> str:
    """What an object says that it is."""
    kinds = [record.get(key) for key in ("type", "kind", "part_kind", "event", "span_kind")]
    kinds += [record[key] for key in ("from", "role") if has(record.get(key), CALL)]
    return " ".join(kind for kind in kinds if isinstance(kind, str))


def speaker(record: Json) -> Speaker | None:
    """Whose message an object is, if it says so."""
    found = _speaker(record)
    if found == "user":  # LangChain marks what it adds in that role.
        fields = first(record, "kwargs", "data") or record
        return "system" if dig(fields, "additional_kwargs", "lc_source") else found
    return found


def _speaker(record: Json) -> Speaker | None:
    for key in ("role", "source", "from", "speaker", "sender", "author"):
        if isinstance(name := record.get(key), str) and (found := _SPEAKERS.get(name.lower())):
            return found
    if has(record.get("part_kind"), _FRAMEWORK_PARTS) and not record.get("tool_name"):
        return "system"
    kind: Any = record.get("type")
    if kind == "constructor" and isinstance(path := record.get("id"), list) and path:
        kind = path[-1]
    named = words(kind)
    if named[1:] in ((), ("message",), ("message", "chunk")) and named:
        if named[0] in ("human", "ai", "system", "user", "assistant"):
            return _SPEAKERS[named[0]]
        if named[0] in ("tool", "function") and (named[1:] or "content" in record):
            return "tool"
    return None
