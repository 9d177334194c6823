"""A guard's journal: its log in pieces, one on each line, which is only ever added to."""

from typing import Any

from pytest_procedural._base.json_data import Json, loads
from pytest_procedural._traces.readers import coercion
from pytest_procedural._traces.readers.chat.conversation import GUARD_LOG_VERSION

JOURNAL, JOURNAL_VERSION = "guard_journal", 1
#: The pieces under these keys add up. Under any other, the latest holds.
_LISTS = ("messages", "blocked", "unread")
#: These tell other guards which calls may run or have, and are no part of the conversation.
_FOR_GUARDS = (JOURNAL, "refs", "origin", "allowed", "stage", "mark", "rewritten")


def is_journal(document: Any) -> bool:
    header = document[0] if isinstance(document, list) and document else document
    return isinstance(header, dict) and JOURNAL in header


def without_torn_line(data: bytes) -> bytes:
    """A guard that died as it wrote a line never acted on it. Any other file stays as it is."""
    if not data.startswith(f'{{"{JOURNAL}"'.encode()):
        return data
    whole, _, last = data.rpartition(b"\n")
    return whole if whole and isinstance(loads(last.decode(errors="replace")), str) else data


def as_log(document: Any) -> Json:
    """The guard's log that a journal's lines add up to, without its ledger."""
    entries = coercion.as_list(document)
    coercion.check_version("guard's journal", entries[0][JOURNAL], JOURNAL_VERSION)
    log: Json = {"guard_log": GUARD_LOG_VERSION, **{key: [] for key in _LISTS}}
    latest: dict[str, Json] = {}  # By each call's name in the journal, the last line about it.
    for number, entry in enumerate(entries):
        if not isinstance(entry, dict):
            raise coercion.wrong("a line of a guard's journal", "an object", entry)
        if number and JOURNAL in entry:
            raise coercion.Malformed("it holds several journals. Give each a file of its own.")
        if entry.get("messages"):
            log.update(ending=None, reward=None)  # A conversation that was closed has gone on.
        for key, value in entry.items():
            if key in _LISTS:
                log[key] += coercion.listed(value, f"`{key}`")
            elif key == "decided":
                _decide(log["messages"], coercion.mapping(value, "`decided`"))
            elif key not in _FOR_GUARDS:
                log[key] = value
        latest |= dict.fromkeys(map(str, coercion.as_list(entry.get("refs"))), entry)
        if isinstance(mark := entry.get("mark"), dict):
            _settle(latest.get(str(mark.get("call")), {}), mark)
    return log


def _decide(messages: list[Any], decided: Json) -> None:
    """Give the latest call with that id what a person made of it, and the time of that."""
    for message in reversed(messages):
        calls = coercion.dig(message, "tool_calls") or coercion.dig(message, "content")
        for call in coercion.as_list(calls):
            if isinstance(call, dict) and call.get("id") == decided.get("id"):
                call.update(approval=decided.get("approval"), timestamp=decided.get("timestamp"))
                return


def _settle(entry: Json, mark: Json) -> None:
    """Put what a guard was told later of a call's outcome into the line that has its result."""
    for message in coercion.as_list(entry.get("messages")):
        for part in (message, *coercion.as_list(coercion.dig(message, "content"))):
            id = coercion.dig(part, "tool_call_id") or coercion.dig(part, "tool_use_id")
            if id and id == mark.get("id"):
                part["answer_lost"] = mark.get("outcome") != "failed"
