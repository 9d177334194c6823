"""Microsoft Agent Framework's messages and sessions, as Python or .NET saves them."""

from typing import Any

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.answers.failure import normalized_key
from pytest_procedural._traces.readers.coercion import dig, first, mapping, mappings, plain, string

APPROVALS = frozenset(
    f"{of}approval{step}" for of in ("function", "tool") for step in ("request", "response")
)
_SILENT = APPROVALS | {
    *("textreasoning", "reasoning", "usage", "data", "uri", "error"),
    *("hostedfile", "hostedvectorstore", "oauthconsentrequest"),
}
_ARGUMENTS = ("arguments", "inputs", "commands", "actions")
_OUTCOME = ("result", "output", "outputs", "items", "exception")


def is_message(value: Any) -> bool:
    return isinstance(dig(value, "contents"), list) and "role" in value and "content" not in value


def messages_in_session(record: Json) -> list[Any] | None:
    """A session keeps them in the state of its history provider, under that one's name."""
    state = first(record, "state", "stateBag")
    providers = [*state.values()] if isinstance(state, dict) else []
    providers += [first(record, "chat_message_store_state", "storeState")]
    lists = (dig(provider, "messages") for provider in providers)
    return next(
        (m for m in lists if isinstance(m, list) and any(map(is_message, map(plain, m)))), None
    )


def fields(record: Any) -> Json:
    return {normalized_key(key): value for key, value in mapping(record, "a content").items()}


def contents(message: Json) -> list[Json]:
    """Each content with plain keys and a plain `type`."""
    found = map(fields, mappings(message["contents"], "`contents`"))
    return [c | {"type": normalized_key(first(c, "type", "$type"))} for c in found]


def as_chat(message: Json) -> Json | None:
    """The same message with content parts, or None if it is not Agent Framework's."""
    if not is_message(message):
        return None
    own, role = fields(message), dig(message, "role", "value") or message["role"]
    parts = [_part(content) for content in contents(message) if content["type"] not in _SILENT]
    if not parts:
        return {"role": "system"}
    stamps = {"agent": own.get("authorname"), "timestamp": own.get("createdat")}
    return {"role": role, "content": parts, **stamps}


def _part(content: Json) -> Json:
    kind, id = content["type"], first(content, "callid", "imageid")
    if kind.endswith("call"):
        name = string(first(content, "name", "toolname")) or kind.removesuffix("toolcall")
        given = {key: content[key] for key in _ARGUMENTS if content.get(key) is not None}
        server = {"server_name": content.get("servername")}
        return {
            "type": "tool_use",
            "id": id,
            "name": name,
            "input": given.get("arguments", given),
            **server,
        }
    if kind.endswith("result"):
        failed = bool(content.get("exception"))
        return {
            "type": "tool_result",
            "id": id,
            "content": first(content, *_OUTCOME),
            "is_error": failed,
        }
    return content
