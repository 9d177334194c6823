"""The records of formats that have a schema. Whatever else such a record holds is unread.

A text or a number under an unknown key cannot be a call, so only fields that hold a list or an
object are listed, and only those count. Keys are spelt as `normalized_key` gives them.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from pytest_procedural._base.json_data import Json
from pytest_procedural._base.text import clip
from pytest_procedural._traces.answers.failure import normalized_key
from pytest_procedural._traces.model import CALLS, EVERYTHING, Unread
from pytest_procedural._traces.readers.coercion import as_list, first, plain, string

#: Every one of these formats has such fields, for what its users say about a record.
_FREE_FORM = (
    "metadata",
    "usage",
    "extra",
    "providerdata",
    "providerdetails",
    "additionalproperties",
)


class _Record(NamedTuple):
    """The fields that may hold a structure, and among them those whose records are typed too."""

    fields: str
    inner: Mapping[str, "_Record | _Union"] = {}


class _Union(NamedTuple):
    """Records that are told apart by a tag. A member that is None may hold anything."""

    tags: tuple[str, ...]
    members: Mapping[str, _Record | None]


def _any_of(kinds: str) -> dict[str, _Record | None]:
    return dict.fromkeys(kinds.split())


_ATIF_STEP = _Record(
    "message metrics reasoningcontent",
    {
        "toolcalls": _Record("arguments"),
        "observation": _Record("", {"results": _Record("content error subagenttrajectoryref")}),
    },
)
_ADK_EVENT = _Record(
    "content actions output nodeinfo longrunningtoolids livesessionresumptionupdate goaway "
    "voiceactivity inputtranscription outputtranscription logprobsresult"
)
_PYDANTIC_CALL, _PYDANTIC_RESULT = _Record("args"), _Record("content retry")
_PYDANTIC_AI = _Record(
    "workspaceref failedattempts vendordetails",
    {
        "parts": _Union(
            ("partkind",),
            {
                **dict.fromkeys(("toolcall", "builtintoolcall"), _PYDANTIC_CALL),
                **dict.fromkeys(("toolreturn", "builtintoolreturn"), _PYDANTIC_RESULT),
                "text": _Record("citations"),
                **_any_of(
                    "systemprompt userprompt retryprompt retryfeedback thinking compaction file "
                    "speech capability instruction instructiondelta instructionbaseline "
                    "toolavailabilitydelta capabilityloaddelta modelsettingsdelta"
                ),
            },
        )
    },
)
_AGENT_FRAMEWORK = _Record(
    "role",
    {
        "contents": _Union(
            ("type", "$type"),
            {
                "text": _Record("annotations"),
                "functioncall": _Record("arguments annotations"),
                "functionresult": _Record("result items exception annotations"),
                **_any_of(
                    "textreasoning reasoning data uri error usage hostedfile hostedvectorstore "
                    "oauthconsentrequest functionapprovalrequest functionapprovalresponse "
                    "toolapprovalrequest toolapprovalresponse"
                ),
                **{
                    f"{tool}tool{step}": None
                    for tool in (
                        "codeinterpreter",
                        "imagegeneration",
                        "mcpserver",
                        "search",
                        "shell",
                        "computer",
                    )
                    for step in ("call", "result")
                },
            },
        )
    },
)
_RESPONSES = {
    "function_call": _Record("arguments caller approval"),
    "function_call_output": _Record("output caller error"),
}


def outside_schema(turn: Json, index: int) -> Iterator[Unread]:
    """What a message holds that its format's schema does not name, if it has one."""
    schema = _RESPONSES.get(string(turn.get("type")) or "")
    if "step_id" in turn and "source" in turn:
        schema = _ATIF_STEP
    elif "author" in turn and "actions" in turn:
        schema = _ADK_EVENT
    elif turn.get("kind") in ("request", "response") and "parts" in turn:
        schema = _PYDANTIC_AI
    elif "contents" in turn and "role" in turn and "content" not in turn:
        schema = _AGENT_FRAMEWORK
    for what in _unknown(turn, schema) if schema else ():
        yield Unread(f"message {index} has {what}, which is not read", CALLS, index)


def unknown_item(item: Json, index: int) -> list[Unread]:
    """An item of a type that its reader does not know, unless there is nothing in it."""
    if not any(value for key, value in item.items() if key not in ("type", "id")):
        return []
    what = f"an item of the type `{clip(str(item.get('type')), 40)}`"
    return [Unread(f"the log has {what}, which is not read", EVERYTHING, index)]


def _unknown(record: Json, schema: _Record | _Union) -> Iterator[str]:
    fields = {normalized_key(key): (key, value) for key, value in record.items()}
    if isinstance(schema, _Union):
        kind = first({name: value for name, (_, value) in fields.items()}, *schema.tags)
        if normalized_key(kind) not in schema.members:
            if sum(bool(value) for value in record.values()) > 1:
                yield f"a part of the type `{clip(str(kind), 40)}`"
        elif member := schema.members[normalized_key(kind)]:
            yield from _unknown(record, member)
        return
    for name, (key, value) in fields.items():
        if name in schema.inner:
            for entry in map(plain, as_list([*value] if isinstance(value, tuple) else value)):
                yield from _unknown(entry, schema.inner[name]) if isinstance(entry, dict) else ()
        elif (
            _holds_record(value)
            and not name.endswith(_FREE_FORM)
            and name not in schema.fields.split()
        ):
            yield f"the field `{clip(str(key), 40)}`"


def _holds_record(value: Any) -> bool:
    return any(isinstance(entry, dict) and any(entry.values()) for entry in as_list(value))
