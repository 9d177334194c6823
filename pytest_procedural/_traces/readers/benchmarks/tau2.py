"""Results of tau2-bench, 0.1 to 1.0.

Files as tau2 writes them are decoded straight into structs, which skips most of their bytes.
Any other goes through the general readers, which give the same traces more slowly.
"""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import msgspec
from msgspec import Struct

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.json_data import Json
from pytest_procedural._base.text import plural
from pytest_procedural._traces.model import (
    BlockedDraft,
    Call,
    Item,
    Message,
    Party,
    Result,
    Tokens,
    Trace,
)
from pytest_procedural._traces.readers import coercion
from pytest_procedural._traces.readers.benchmarks import voice
from pytest_procedural._traces.readers.chat import conversation
from pytest_procedural._traces.readers.chat.history import (
    claimed_history,
    may_claim_history,
    missing_history,
)
from pytest_procedural._traces.readers.chat.messages import read_messages
from pytest_procedural._traces.readers.coercion import dig, first, identifier, number, string
from pytest_procedural._traces.readers.completeness.check import mark_unread
from pytest_procedural._traces.readers.completeness.text_calls import count_tags
from pytest_procedural._traces.readers.contents import Contents
from pytest_procedural._traces.readers.decoding import JsonFile, read_document
from pytest_procedural._traces.readers.definitions import recorded_tools
from pytest_procedural._traces.readers.unpacking import unpacked_name
from pytest_procedural._traces.readers.usage import read_tokens, total_tokens
from pytest_procedural._traces.times import read_time

NOTE_VERSION = 1

if TYPE_CHECKING:
    _QuickArgument = Any
else:
    # Typed to a fixed depth, so that the decoder itself hands deep nesting to the checked path.
    _QuickArgument = _Scalar = str | int | float | bool | None
    for _ in range(5):
        _QuickArgument = _Scalar | list[_QuickArgument] | dict[str, _QuickArgument]


class ResultsHeader(Struct, frozen=True):
    """What a results file says of all its simulations."""

    domain: str | None = None
    model: str | None = None
    policy: str | None = None
    solo: bool | None = None
    tickets: dict[str, str | None] = {}
    trials: int | None = None
    tools: dict[str, Json] | None = None


#: Fields that tau2 writes, and that say nothing of what happened. Both readers pass over them.
#: Any field that is neither here nor in a struct below sends the file to the general reader.
_IDLE_IN_MESSAGE = (
    *("cost", "requestor", "reasoning", "errors", "generation_time_seconds"),
    *("is_audio", "audio_content", "audio_format", "audio_path", "audio_script_gold"),
    *("speech_effects", "source_effects", "channel_effects", "turn_taking_action"),
    *("utterance_ids", "chunk_id", "is_final_chunk", "source", "contains_speech"),
)
_IDLE_IN_SIMULATION = (
    *("id", "timestamp", "start_time", "end_time", "user_cost", "seed", "info", "review"),
    *("user_only_review", "speech_environment", "auth_classification", "effect_timeline"),
    *("hallucination_retries_used", "hallucination_check", "provider_session_id", "skipped"),
)

if TYPE_CHECKING:
    _IdleMessage = Struct
    _IdleSimulation = Struct
else:
    _IdleMessage, _IdleSimulation = (
        msgspec.defstruct(
            "Idle",
            [(name, msgspec.Raw, msgspec.Raw()) for name in names],
            kw_only=True,
            forbid_unknown_fields=True,
            gc=False,
        )
        for names in (_IDLE_IN_MESSAGE, _IDLE_IN_SIMULATION)
    )


class _NotQuick(Exception):
    """A simulation holds something that only the general reader handles."""


class _QuickCall(Struct, gc=False, forbid_unknown_fields=True):
    id: str
    name: str
    arguments: dict[str, _QuickArgument]
    requestor: str | None = None


class _QuickRawData(Struct, gc=False):
    procedural: Any = None


class _QuickUsage(Struct, gc=False, forbid_unknown_fields=True):
    prompt_tokens: int
    completion_tokens: int


class _QuickMessage(_IdleMessage):
    role: Literal["assistant", "user", "tool"]
    content: str | None
    tool_calls: list[_QuickCall] | None = None
    raw_data: _QuickRawData | None = None
    id: str | None = None
    error: bool | None = None
    turn_idx: int | None = None
    usage: _QuickUsage | None = None
    timestamp: Any = None


class _QuickReward(Struct, gc=False):
    reward: float | None = None


class _QuickSimulation(_IdleSimulation):
    messages: list[_QuickMessage]
    reward_info: _QuickReward | None
    task_id: Any = None
    trial: Any = None
    termination_reason: Any = None
    agent_cost: Any = None
    duration: Any = None
    policy: Any = None
    mode: Any = None
    ticks: tuple[()] | None = None


class _QuickTask(Struct, gc=False):
    id: Any = None
    ticket: Any = None


class _QuickResults(Struct, gc=False, forbid_unknown_fields=True):
    simulations: list[_QuickSimulation]
    info: Any = None
    tasks: list[_QuickTask] | None = None
    domain: Any = None
    model: Any = None
    timestamp: Any = None
    simulation_index: msgspec.Raw = msgspec.Raw()


_decode = msgspec.json.Decoder(_QuickResults).decode


def read_quickly(data: bytes) -> Contents | None:
    """A whole results file, or None if anything in it needs the general readers."""
    try:
        results = _decode(data)
        tasks = [msgspec.structs.asdict(task) for task in results.tasks or ()]
        header = read_header({**msgspec.structs.asdict(results), "tasks": tasks})
        traces = [_read_quick_simulation(simulation, header) for simulation in results.simulations]
    except (msgspec.DecodeError, UnicodeError, RecursionError, coercion.Malformed, _NotQuick):
        return None
    return Contents(traces=traces, is_run=True, trials=header.trials) if traces else None


def fits_results(document: Any) -> bool:
    if not isinstance(document, dict):
        return False
    if dig(document, "info", "environment_info") and "tasks" in document:
        return True
    simulations = document.get("simulations")
    return isinstance(document.get("simulation_index"), list) or (
        isinstance(simulations, list) and (not simulations or any(map(fits, simulations)))
    )


def read_results(file: JsonFile) -> Contents:
    """A results file, whose simulations lie in it or in a folder beside it."""
    path, results = file.path, file.document
    header = read_header(results)
    contents = Contents(is_run=True, trials=header.trials)
    contents.rest = _without(results, ("simulations", "tasks", "info", "procedural"))
    failed = coercion.listed(dig(results, "procedural", "failed"), "`procedural.failed`")
    if simulations := coercion.listed(results.get("simulations") or None, "`simulations`") + failed:
        for position, simulation in enumerate(simulations):
            label = f"simulation {position}"
            contents.add(partial(read, simulation, header), where=path, label=label)
        return contents
    contents.parts = sorted(
        part
        for part in (path.parent / "simulations").glob("[!.]*")
        if unpacked_name(part).suffix == ".json"
    )
    if not contents.parts:
        raise InputError(path, "holds no simulation, and no `simulations` folder beside it does.")
    for part in contents.parts:
        contents.add(partial(_read_part, part, header), where=part)
    index = results.get("simulation_index")
    ids = {identifier(dig(entry, "id")) for entry in index} if isinstance(index, list) else set()
    if missing := sorted(ids - {part.name.partition(".")[0] for part in contents.parts}):
        cause = f"its index lists {plural(len(missing), 'simulation')} with no file, such as"
        contents.errors.append(InputError(path, f"{cause} simulations/{missing[0]}.json."))
    return contents


def _read_part(path: Path, header: ResultsHeader) -> Trace:
    return read(read_document(path), header)


def fits(record: Any) -> bool:
    return (
        isinstance(record, dict)
        and ("messages" in record or "ticks" in record)
        and ("reward_info" in record or "agent_cost" in record or "ticks" in record)
    )


def read_header(results: Json) -> ResultsHeader:
    agent = dig(results, "info", "agent_info")
    environment = dig(results, "info", "environment_info")
    implementation = string(dig(agent, "implementation"))
    user = dig(results, "info", "user_info", "implementation")
    tasks = results["tasks"] if isinstance(results.get("tasks"), list) else []
    trials = coercion.trial(dig(results, "info", "num_trials"))
    return ResultsHeader(
        domain=string(dig(environment, "domain_name")) or string(results.get("domain")),
        model=string(dig(agent, "llm")) or string(results.get("model")),
        policy=string(dig(environment, "policy")),
        solo=("solo" in implementation or user == "dummy_user") if implementation else None,
        tickets={identifier(dig(task, "id")): string(dig(task, "ticket")) for task in tasks},
        trials=trials if trials > 0 else None,
        tools=tool_schemas(dig(environment, "tool_defs")),
    )


def tool_schemas(definitions: Any) -> dict[str, Json] | None:
    """The tools' schemas, closed to other arguments, which tau2's Python functions refuse."""
    tools = [
        {"name": name, "parameters": dig(signature, "params")}
        for name, signature in coercion.mapping(definitions, "`tool_defs`").items()
    ]
    schemas = recorded_tools(tools) or {}
    return {n: s and {"additionalProperties": False, **s} for n, s in schemas.items()} or None


def read(record: Any, header: ResultsHeader | None = None) -> Trace:
    """One simulation, with its file's header if it has one."""
    simulation = coercion.mapping(record, "a simulation")
    if "messages" not in simulation and "ticks" not in simulation:
        raise coercion.Malformed("the simulation has no `messages`.")
    messages = coercion.listed(simulation.get("messages"), "`messages`")
    if simulation.get("ticks"):
        items, prompt = voice.read(simulation["ticks"]), None
    else:
        items, prompt = read_messages(messages)
    blocked = [
        entry
        for index, message in enumerate(messages)
        if (note := dig(message, "raw_data", "procedural")) is not None
        for entry in _blocked(note, index)
    ]
    rewards = coercion.mapping(simulation.get("reward_info"), "`reward_info`")
    reward = coercion.reward(first({**simulation, **rewards}, "reward"))
    header = header or read_header(simulation)
    trace = _trace(simulation, header, items=items, reward=reward, blocked=blocked)
    trace.policy = trace.policy or prompt
    ticks = simulation.get("ticks")
    turns = [] if ticks else [_without(m, (*_IDLE_IN_MESSAGE, "usage")) for m in messages]
    if not ticks:
        used = (dig(messages[index], "usage") for index in conversation.model_turns(items))
        trace.tokens = total_tokens(map(read_tokens, used))
    rest = _without(simulation, (*_IDLE_IN_SIMULATION, "messages", "ticks"))
    trace.unread = (*missing_history(rest, turns), *claimed_history(turns))
    # tau2 runs only the calls that a model makes as calls, and gives the user all of its text.
    mark_unread(trace, turns=turns, rest=rest, copies=ticks and [ticks, messages], bare_calls=False)
    return trace


def _without(record: Any, idle: tuple[str, ...]) -> Any:
    if not isinstance(record, dict):
        return record
    return {key: value for key, value in record.items() if key not in idle}


def _read_quick_simulation(simulation: _QuickSimulation, header: ResultsHeader) -> Trace:
    items: list[Item] = []
    blocked: list[BlockedDraft] = []
    waiting: list[str] = []  # The ids of the calls that have no result yet, the next one last.
    for index, message in enumerate(simulation.messages):
        role, text = message.role, message.content or ""
        time = read_time(message.timestamp)
        if message.turn_idx is not None and message.turn_idx != index:
            raise _NotQuick
        if message.raw_data is not None and message.raw_data.procedural is not None:
            blocked += _blocked(message.raw_data.procedural, index)
        if role == "tool":
            if not waiting or message.id != waiting.pop() or message.tool_calls:
                raise _NotQuick
            items.append(Result(index, text, message.id, message.error is True, time))
            continue
        if waiting or may_claim_history(text) or (role == "assistant" and count_tags(text)):
            raise _NotQuick
        calls: tuple[Call, ...] = ()
        if message.tool_calls:
            waiting = [made.id for made in reversed(message.tool_calls)]
            calls = tuple([Call(made.name, made.arguments, made.id) for made in message.tool_calls])
        by: Party = "user" if role == "user" else "agent"
        items.append(Message(index, by, text, calls, time))
    reward = simulation.reward_info.reward if simulation.reward_info else None
    fields = msgspec.structs.asdict(simulation)
    trace = _trace(fields, header, items=tuple(items), reward=reward, blocked=blocked)
    trace.tokens = _quick_tokens(simulation.messages)
    return trace


def _quick_tokens(messages: list[_QuickMessage]) -> Tokens | None:
    given = made = 0
    for position, message in enumerate(messages):
        if message.role == "assistant" and (position or message.tool_calls):
            if not (usage := message.usage) or not usage.prompt_tokens + usage.completion_tokens:
                return None
            given, made = given + usage.prompt_tokens, made + usage.completion_tokens
    return Tokens(given + made, given, made) if given + made else None


def _trace(
    simulation: Json,
    header: ResultsHeader,
    *,
    items: tuple[Item, ...],
    reward: float | None,
    blocked: list[BlockedDraft],
) -> Trace:
    task = identifier(simulation.get("task_id"))
    ending = string(simulation.get("termination_reason"))
    policy = string(simulation.get("policy"))
    solo = header.solo
    if solo is None:  # A normal run opens with a greeting and has a user; a solo run has neither.
        turns = [item for item in items if isinstance(item, Message)]
        solo = bool(turns and turns[0].calls) and all(turn.by == "agent" for turn in turns)
    return Trace(
        task=task,
        trial=coercion.trial(simulation.get("trial")),
        messages=items,
        reward=reward,
        ending=ending,
        complete=conversation.ended_normally(ending),
        excluded=conversation.excluded(ending),
        domain=header.domain,
        model=header.model,
        policy=policy or header.policy,
        solo=solo,
        voice=bool(simulation.get("ticks")) or simulation.get("mode") == "full_duplex",
        ticket=header.tickets.get(task) if solo else None,
        tools=None if solo else header.tools,  # A solo agent has the user's tools too.
        blocked=tuple(blocked),
        cost=number(simulation.get("agent_cost")),
        duration=number(simulation.get("duration")),
    )


def _blocked(note: Any, index: int) -> tuple[BlockedDraft, ...]:
    """The drafts that a guard stopped before this message, from its note in `raw_data`."""
    coercion.check_version("`raw_data.procedural` note", dig(note, "version"), NOTE_VERSION)
    entries = coercion.mappings(note.get("blocked"), "`blocked`")
    return conversation.read_blocked([{**entry, "message": index} for entry in entries])
