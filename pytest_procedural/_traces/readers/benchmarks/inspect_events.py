"""The events of an Inspect sample, which have the calls that its messages leave out."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.model import Approval, Call, Item, Message, Result
from pytest_procedural._traces.readers import coercion
from pytest_procedural._traces.readers.chat.parts import text_of
from pytest_procedural._traces.readers.coercion import dig, identifier, mappings
from pytest_procedural._traces.times import read_time

_DECISIONS: dict[str, Approval] = {
    "approve": "approved",
    "modify": "edited",
    "reject": "rejected",
    "terminate": "rejected",
}


class _ToolEvent(NamedTuple):
    call: Call
    result: Result
    within: tuple[str, ...]  #: The ids of the calls that it ran inside, the outermost first.


def without_scorers(events: list[Json]) -> list[Json]:
    """The events without those of scorers, whose models and tools are not the agent's."""
    scoring, kept = set(), []
    in_step = False  # Older logs have steps in place of spans.
    for event in events:
        scores = event.get("type") in ("scorer", "scorers")
        if event.get("event") == "step" and scores:
            in_step = event.get("action") == "begin"
        elif event.get("event") == "span_begin" and (
            scores or identifier(event.get("parent_id")) in scoring
        ):
            scoring.add(identifier(event.get("id")) or "?")
        elif not in_step and identifier(event.get("span_id")) not in scoring:
            kept.append(event)
    return kept


def with_runs(items: tuple[Item, ...], events: list[Json]) -> tuple[Item, ...]:
    """The items with the arguments that ran, and with the runs that no message has."""
    runs = [*_runs(events, within=())]
    ran = {run.call.id: run.call for run in runs if run.call.id}
    ended = {run.call.id: run.result.time for run in runs if run.call.id}
    merged = [
        replace(item, time=ended.get(item.id)) if isinstance(item, Result) else _as_ran(item, ran)
        for item in items
    ]
    known = {call.id for item in merged if isinstance(item, Message) for call in item.calls}
    after = next((n for n, item in enumerate(merged) if _is_agents(item)), len(merged))
    for run in runs:
        if run.call.id in known:
            after = _place_of_result(merged, run.call.id, default=after - 1) + 1
            continue
        outer = next((id for id in reversed(run.within) if id in known), None)
        place = after if outer is None else _place_of_result(merged, outer, default=after)
        index = merged[place - 1].index if place else 0
        merged[place:place] = (
            Message(index, "agent", "", (run.call,)),
            replace(run.result, index=index),
        )
        after += 2 if place <= after else 0
    return tuple(merged)


def _is_agents(item: Item) -> bool:
    return isinstance(item, Result) or item.by == "agent"


def _as_ran(item: Message, ran: dict[str, Call]) -> Item:
    # Arguments that are text are the parser's complaint, so nothing ran with any.
    calls = (
        replace(ran[call.id], tool=call.tool, args=ran[call.id].args or call.args)
        if call.id in ran and type(call.args) is dict
        else call
        for call in item.calls
    )
    return replace(item, calls=tuple(calls))


def _place_of_result(items: list[Item], id: str, *, default: int) -> int:
    places = (n for n, item in enumerate(items) if isinstance(item, Result) and item.id == id)
    return next(places, default)


def _runs(events: list[Json], within: tuple[str, ...]) -> Iterator[_ToolEvent]:
    modified = {
        identifier(dig(event, "call", "id")): event["modified"].get("arguments")
        for event in events
        if event.get("event") == "approval" and isinstance(event.get("modified"), dict)
    }
    decided = {
        identifier(dig(event, "call", "id")): _DECISIONS.get(str(event.get("decision")))
        for event in events
        if event.get("event") == "approval" and event.get("approver") == "human"
    }
    spans: dict[str, list[str]] = {}  # For each open span of a tool, its call, once that is met.
    for event in events:
        kind, inside = (
            event.get("event"),
            (*within, *(id for span in spans.values() for id in span)),
        )
        if kind == "span_begin" and event.get("type") == "tool":
            spans[identifier(event.get("id"))] = []
        elif kind == "span_end":
            spans.pop(identifier(event.get("id")), None)
        elif kind == "tool":
            id = identifier(event.get("id"))
            args = modified.get(id, event.get("arguments"))
            error = dig(event, "error", "message")
            result = Result(0, text_of(event.get("result") or error), id, bool(event.get("error")))
            made = coercion.call(event.get("function"), args, id)
            made = replace(made, approval=decided.get(id), time=read_time(event.get("timestamp")))
            yield _ToolEvent(made, replace(result, time=read_time(event.get("completed"))), inside)
            if spans and not (latest := next(reversed(spans.values()))):
                latest.append(id)
            inside = (*inside, id)
        if kind in ("tool", "subtask"):  # Older logs nest a sub-agent's events.
            yield from _runs(mappings(event.get("events"), "`events`"), inside)
