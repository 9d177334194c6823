"""One step that two instrumentors recorded, in spans that are not nested."""

from collections.abc import Iterator
from typing import Protocol, TypeVar

from msgspec.structs import replace

from pytest_procedural._traces.model import Item, Message
from pytest_procedural._traces.readers.chat.repeats import signatures
from pytest_procedural._traces.readers.coercion import Malformed, decoded
from pytest_procedural._traces.readers.telemetry.spans import ModelCall, Span, ToolRun, read_turns
from pytest_procedural._traces.tool_names import tool_key

_MOST_AT_ONCE = 16  # A double starts right after its original, so no older step need be kept.


class _Step(Protocol):
    span: Span
    action: ModelCall | ToolRun
    agent: str | None


_S = TypeVar("_S", bound=_Step)


def without_doubles(steps: list[_S]) -> Iterator[_S]:
    """The first of two doubles stays, with whatever only the second recorded."""
    running: list[_S] = []
    for step in steps:
        running = [other for other in running[-_MOST_AT_ONCE:] if other.span.end > step.span.start]
        for other in running:
            if merged := _merged(other, step):
                other.action, other.agent = merged, other.agent or step.agent
                running.remove(other)
                break
        else:
            running.append(step)
            yield step


def _merged(first: _Step, second: _Step) -> ModelCall | ToolRun | None:
    one, other = first.action, second.action
    if (
        len({first.agent, second.agent} - {None}) > 1
        and first.span.parent != second.span.parent
        and _alike(first.span, second.span)
    ):
        return None  # Two agents may do the same at once.
    if isinstance(one, ModelCall) and isinstance(other, ModelCall):
        return _one_request(one, other, by_one_instrumentor=_alike(first.span, second.span))
    if not (isinstance(one, ToolRun) and isinstance(other, ToolRun)):
        return None
    if tool_key(one.name) != tool_key(other.name) or len({one.id, other.id} - {""}) > 1:
        return None
    if None not in (one.args, other.args) and decoded(one.args) != decoded(other.args):
        return None
    if _alike(first.span, second.span):
        return None  # One instrumentor saw both, so the agent made the same call twice.
    args, result = (other.args if one.args is None else one.args), one.result
    return replace(
        one, id=one.id or other.id, args=args, result=other.result if result is None else result
    )


def _alike(one: Span, other: Span) -> bool:
    """Whether one instrumentor seems to have made both spans."""
    return (one.name, one.attributes.keys()) == (other.name, other.attributes.keys())


def _one_request(
    one: ModelCall, other: ModelCall, *, by_one_instrumentor: bool
) -> ModelCall | None:
    """The fuller of two records of one request, or None if they are of two."""
    try:
        replies = [read_turns(request.outputs)[0] for request in (one, other)]
        sent = [signatures(read_turns(request.inputs)[0][-1:]) for request in (one, other)]
    except Malformed:
        return None  # The fault is reported when the request is read.
    if all(sent) and sent[0] != sent[1]:
        return None
    ids = [_call_ids(reply) for reply in replies]
    is_same = bool(replies[0]) and signatures(replies[0]) == signatures(replies[1])
    # One of two instrumentors may have lost the arguments of a streamed call, or all of the reply.
    is_part = not by_one_instrumentor and (
        (ids[0] and ids[0] == ids[1]) or (all(sent) and not all(replies))
    )
    if not (is_same or is_part):
        return None
    fullness = [
        (len(str(signatures(r))), bool(s), len(i))
        for r, s, i in zip(replies, sent, ids, strict=True)
    ]
    if fullness[1] > fullness[0]:
        one, other = other, one
    return replace(
        one,
        inputs=one.inputs or other.inputs,
        tools=one.tools or other.tools,
        system=one.system or other.system,
    )


def _call_ids(reply: tuple[Item, ...]) -> list[str]:
    return [
        made.id for item in reply if isinstance(item, Message) for made in item.calls if made.id
    ]
