"""Harbor's Agent Trajectory Interchange Format."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from pytest_procedural._base.json_data import Json
from pytest_procedural._traces.answers.failure import is_flagged
from pytest_procedural._traces.model import (
    CALLS,
    EVERYTHING,
    Call,
    Gap,
    Item,
    Message,
    Result,
    Trace,
    Unread,
)
from pytest_procedural._traces.readers import coercion
from pytest_procedural._traces.readers.chat.history import skipped_numbers
from pytest_procedural._traces.readers.chat.messages import without_stray_ids
from pytest_procedural._traces.readers.chat.parts import text_of
from pytest_procedural._traces.readers.coercion import Malformed, dig, identifier, mappings, string
from pytest_procedural._traces.readers.completeness.check import mark_unread
from pytest_procedural._traces.readers.definitions import recorded_tools
from pytest_procedural._traces.readers.injected import users_own
from pytest_procedural._traces.readers.usage import read_tokens
from pytest_procedural._traces.times import read_time

_SIDES = ("prompt", "completion")


def fits(record: Any) -> bool:
    return (string(dig(record, "schema_version")) or "").startswith("ATIF-")


def read(record: Json) -> Trace:
    if not record["schema_version"].startswith("ATIF-v1"):
        raise coercion.wrong("`schema_version`", "one of ATIF-v1", record["schema_version"])
    if "steps" not in record:
        raise Malformed("the trajectory has no `steps`.")
    steps = mappings(record["steps"], "`steps`")
    gaps: set[Gap] = {"user_calls"}
    items: list[Item] = []
    unread = [*skipped_numbers(step.get("step_id") for step in steps)]
    reader = _StepReader(gaps, unread)
    delegates, turns = _delegates(record), []
    agent = _agent(record)
    for index, step in enumerate(steps):
        try:
            repeats = reader.repeats(step)
            turns.append(None if repeats else step)
            items += () if repeats else reader.items(step, index, delegates, agent)
        except Malformed as error:
            raise Malformed(f"step {index}: {error}") from None
    prompts = (text_of(step.get("message")) for step in steps if step["source"] == "system")
    models = (dig(record, "agent", "model_name"), *(step.get("model_name") for step in steps))
    continued = bool(record.get("continued_trajectory_ref"))
    if continued:
        unread.append(Unread("the trajectory goes on in another file", EVERYTHING, len(steps)))
    trace = Trace(
        task=identifier(dig(record, "extra", "task_id")),
        trial=coercion.trial(dig(record, "extra", "trial")),
        messages=without_stray_ids(items),
        reward=coercion.reward(dig(record, "extra", "reward")),
        ending="continued" if continued else None,
        complete=False if continued else None,
        domain=string(dig(record, "extra", "domain")),
        model=next(filter(string, models), None),
        policy=next(filter(None, prompts), None),
        tools=_tools(record),
        gaps=frozenset(gaps),
        cost=coercion.number(dig(record, "final_metrics", "total_cost_usd")),
        tokens=read_tokens(
            {side: dig(record, "final_metrics", f"total_{side}_tokens") for side in _SIDES}
        ),
        metadata=extra if isinstance(extra := record.get("extra"), dict) else None,
        unread=tuple(unread),
    )
    mark_unread(
        trace, turns=turns, copies={**record, "steps": None}, answered="results" not in gaps
    )
    return trace


class _Agent(NamedTuple):
    name: str | None
    tools: tuple[str, ...] | None


def _agent(trajectory: Json) -> _Agent:
    tools = recorded_tools(dig(trajectory, "agent", "tool_definitions"))
    return _Agent(string(dig(trajectory, "agent", "name")), (*tools,) if tools else None)


def _delegates(record: Json) -> dict[str, Json]:
    embedded = mappings(record.get("subagent_trajectories"), "`subagent_trajectories`")
    return {identifier(entry.get("trajectory_id")): entry for entry in embedded}


def _tools(record: Json) -> dict[str, Json] | None:
    """The tools of the agent and its sub-agents, unless any of them does not list its own."""
    found = recorded_tools(dig(record, "agent", "tool_definitions"))
    for delegate in _delegates(record).values():
        theirs = _tools(delegate)
        found = theirs | found if theirs and found else None
    return found


def _calls(step: Json) -> tuple[Call, ...]:
    return tuple(
        coercion.call(entry.get("function_name"), entry.get("arguments"), entry.get("tool_call_id"))
        for entry in mappings(step.get("tool_calls"), "`tool_calls`")
    )


class _StepReader:
    """Reads the steps of a trajectory and of its sub-agents, noting what they leave out."""

    def __init__(self, gaps: set[Gap], unread: list[Unread]) -> None:
        self._gaps, self._unread = gaps, unread
        self._made: list[tuple[str, Any]] = []  # Each call so far, without its id.
        self._begun = False  # Whether there was a step that is no copy.

    def repeats(self, step: Json) -> bool:
        """Whether a step only copies context that was already read.

        The copies that open a continued trajectory are no repeats: the file has no other record.
        """
        if not step.get("is_copied_context"):
            self._begun |= step.get("source") != "system"
            return False
        return self._begun and all((call.tool, call.args) in self._made for call in _calls(step))

    def items(
        self, step: Json, index: int, delegates: dict[str, Json], agent: _Agent
    ) -> Iterator[Item]:
        source = step.get("source")
        if source not in ("system", "user", "agent"):
            raise coercion.wrong("`source`", "system, user or agent", source)
        calls, time = _calls(step), read_time(step.get("timestamp"))
        self._made += [(call.tool, call.args) for call in calls]
        if source != "system":
            text = text_of(step.get("message"))
            if source == "agent":
                yield Message(index, "agent", text, calls, time, *agent)
            else:
                yield Message(index, "user", users_own(text), calls, time)
        if calls and (coercion.number(step.get("llm_call_count")) or 1) > 1:
            self._gaps.add("batches")
        for result in mappings(dig(step, "observation", "results"), "the observation's `results`"):
            references = mappings(result.get("subagent_trajectory_ref"), "a sub-agent reference")
            for reference in references:
                yield from self._delegated(reference, index, delegates)
            id = identifier(result.get("source_call_id"))
            if not id and len(calls) > 1:  # One screen for several commands belongs to none.
                self._gaps.add("results")
            if id or calls or (source == "agent" and not references):
                yield Result(index, text_of(result.get("content")), id, is_flagged(result))

    def _delegated(self, reference: Json, index: int, delegates: dict[str, Json]) -> Iterator[Item]:
        """A sub-agent's calls and results, without its words, which never reach the user."""
        id = identifier(reference.get("trajectory_id"))
        if id not in delegates:
            reason = f"message {index} ran a sub-agent whose steps are not in this file"
            self._unread.append(Unread(reason, CALLS, index))
            return
        trajectory, delegates[id] = delegates[id], {}  # A second reference adds nothing.
        inner, agent = _delegates(trajectory), _agent(trajectory)
        for step in mappings(trajectory.get("steps"), "`steps`"):
            for item in () if self.repeats(step) else self.items(step, index, inner, agent):
                if isinstance(item, Result):
                    yield item
                elif item.calls:
                    yield replace(item, by="agent", text="")
