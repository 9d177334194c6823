"""Claude Code's protocol: what each event asks, and how it is answered."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.json_data import Json
from pytest_procedural._base.text import printable
from pytest_procedural._engine.monitor.fires import to_fire
from pytest_procedural._engine.monitor.memory import Breach
from pytest_procedural._engine.packs.selection import Functions, select
from pytest_procedural._live.hooks import history
from pytest_procedural._live.hooks.judging import judge_step
from pytest_procedural._traces.answers.failure import STOPPED
from pytest_procedural._traces.model import Item, Message, Result, Trace
from pytest_procedural._traces.readers.coding.claude_code import DELEGATING, read_session
from pytest_procedural._traces.readers.coercion import identifier, string

_AFTER_CALL = ("PostToolUse", "PostToolUseFailure")


class HookOptions(NamedTuple):
    """What the command line says."""

    contracts: Sequence[str]
    off: Sequence[str]
    functions: Functions
    warn_only: bool
    blocks_unknown: bool


class _Findings(NamedTuple):
    blocking: list[str]
    warnings: list[str]

    def as_text(self, opening: str) -> str:
        return "\n- ".join([opening, *dict.fromkeys([*self.blocking, *self.warnings])])


def answer(event: Json, options: HookOptions) -> Json | None:
    """Nothing is ever answered with `allow`, which would bypass the user's own permissions."""
    name = _field(event, "hook_event_name")
    if name not in ("PreToolUse", *_AFTER_CALL, "Stop"):
        return None
    log = Path(_field(event, "transcript_path")).expanduser()
    records, journal = history.logged(log), history.Journal(log)
    answered = history.answered_ids(records)
    records += (kept := journal.not_yet_logged(answered))
    answered |= history.answered_ids(kept)
    if name == "Stop":
        return _at_stop(event, _read(records), options)
    _field(event, "tool_name")
    if not isinstance(event.get("tool_input"), dict):
        raise InputError("standard input", "the event has no `tool_input`.")
    id = identifier(event.get("tool_use_id"))
    if name in _AFTER_CALL:
        if not id:
            return None  # The result could not be told from the log's own copy.
        exchange = [history.call_record(event, id), history.result_record(event, id)]
        if id not in answered:
            journal.add(id, exchange)
        return _after_call(name, _read([*records, *exchange]), id, options)
    if not id or id in answered:
        id = f"asked-{len(records)}"
    return _before_call(event, _read([*records, history.call_record(event, id)]), id, options)


def _field(event: Json, key: str) -> str:
    if (value := string(event.get(key))) is None:
        raise InputError("standard input", f"the event has no `{key}`.")
    return value


def _read(records: list[Json]) -> Trace:
    """What the log lacks gives the benefit of the doubt only in the present turn.

    An older gap will never be filled, and would switch rules off for the rest of the session.
    A sub-agent that is at work has no result yet, and that hides nothing.
    """
    session = read_session(records, search_turns=False)
    prompts = (m.index for m in session.messages if isinstance(m, Message) and m.by == "user")
    start = max(prompts, default=0)
    recent = (part for part in session.unread if part.message >= start)
    session.unread = tuple(u for u in recent if not (u.tools and u.tools <= {*DELEGATING}))
    return session


def _find_call(session: Trace, id: str) -> tuple[int, Message, int]:
    """Where among the items a call's message is, that message, and the call's position in it."""
    return next(
        (at, item, position)
        for at, item in enumerate(session.messages)
        if isinstance(item, Message)
        for position, call in enumerate(item.calls)
        if call.id == id
    )


def _before_call(event: Json, session: Trace, id: str, options: HookOptions) -> Json | None:
    at, message, position = _find_call(session, id)
    # Another hook may have changed the input, and an earlier call of the batch the folder.
    call = replace(message.calls[position], tool=event["tool_name"], args=event["tool_input"])
    if call.folders and (cwd := string(event.get("cwd"))):
        call = replace(call, folders=replace(call.folders, cwd=cwd))
    step = replace(message, calls=(*message.calls[:position], call))
    found = _judge(options, session, at, [step], lambda breach: breach.event.call == position)
    if found.blocking:
        reason = found.as_text(STOPPED)
        return _hook_output(
            "PreToolUse", permissionDecision="deny", permissionDecisionReason=reason
        )
    return _note("PreToolUse", found)


def _after_call(name: str, session: Trace, id: str, options: HookOptions) -> Json | None:
    def is_about_result(breach: Breach) -> bool:
        call = breach.event.request
        return call is not None and call.calls[call.call or 0].id == id

    at = _find_call(session, id)[0]
    return _note(name, _judge(options, session, at, session.messages[at:], is_about_result))


def _at_stop(event: Json, session: Trace, options: HookOptions) -> Json | None:
    """The log may not have the last message yet, so the event's own copy goes first."""
    items, text = session.messages, string(event.get("last_assistant_message"))
    at, last = len(items), Message(items[-1].index + 1 if items else 0, "agent", text or "")
    if session.complete and not isinstance(items[-1], Result):
        at, last = at - 1, replace(items[-1], text=text or items[-1].text)
    found = _judge(options, session, at, [last], lambda _: True, ending=True)
    if found.blocking and not event.get("stop_hook_active"):
        return {"decision": "block", "reason": found.as_text("Before you finish:")}
    # A stop is held back once. After that it is the user who is told.
    return (
        {"systemMessage": found.as_text("The turn ended with this open:")} if any(found) else None
    )


def _judge(
    options: HookOptions,
    session: Trace,
    at: int,
    step: Sequence[Item],
    concerns: Callable[[Breach], bool],
    *,
    ending: bool = False,
) -> _Findings:
    """Judge `step` after the first `at` items of the session."""
    selection = select(options.contracts, functions=options.functions).without(options.off)
    past = replace(session, messages=session.messages[:at])
    outcome = judge_step(selection, past, step, ending=ending)
    fires = [(breach.contract, to_fire(breach)) for breach in outcome.breaches if concerns(breach)]
    lines = [(c, f"{fire.explanation} {fire.hint or ''}".rstrip()) for c, fire in fires]
    for contract, why in outcome.unknown.items() if options.blocks_unknown else ():
        if not isinstance(step[-1], Result) and not why.echoes:
            lines.append((contract, f"{contract.says} This could not be checked: {why.reason}."))
    found = _Findings([], [])
    for contract, line in lines:
        if (mode := contract.spec.mode) != "observe":
            is_warning = options.warn_only or mode == "warn"
            kept = found.warnings if is_warning else found.blocking
            kept.append(printable(f"{contract.id}: {line}"))
    return found


def _note(name: str, found: _Findings) -> Json | None:
    text = found.as_text("Warning: this was allowed, but take note.")
    return _hook_output(name, additionalContext=text) if any(found) else None


def _hook_output(name: str, **fields: str) -> Json:
    return {"hookSpecificOutput": {"hookEventName": name, **fields}}
