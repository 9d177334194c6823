"""What each of a client's events asks, and how it is answered."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

from msgspec.structs import replace

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.json_data import Json
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._base.text import clip, printable
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.monitor.fires import to_fire
from pytest_procedural._engine.monitor.memory import Breach, UnknownReason
from pytest_procedural._engine.monitor.monitor import Monitor, Outcome
from pytest_procedural._engine.packs.selection import Functions, Selection, select
from pytest_procedural._live.hooks import own_files
from pytest_procedural._live.hooks.clients import CLIENTS, Client, client_of
from pytest_procedural._live.hooks.history import LiveSession
from pytest_procedural._live.hooks.judging import judge_step
from pytest_procedural._traces.answers.failure import STOPPED
from pytest_procedural._traces.model import Call, Message, Result
from pytest_procedural._traces.readers.coding.session import SENT_BACK
from pytest_procedural._traces.readers.coercion import string

#: These events may quote a call, and do not decide whether it runs.
_INFORMING = LazyRegex(
    r"(?i:post|after)|Permission|Notification|Session|Subagent|Task|Stop|UserPrompt|PreComp|Setup"
    r"|Before(Agent|Model|ToolSelection)"
)
#: Arguments may be JSON inside a text, and then their quotes are escaped.
_ACTING = LazyRegex(r'(?i)"(\w*command\w*|cmd|patch|diff|edits)\\*":|\*\*\* Begin Patch')


class HookOptions(NamedTuple):
    """What the command line says."""

    contracts: Sequence[str]
    off: Sequence[str]
    functions: Functions
    warn_only: bool
    unknown: Literal["ask", "block", "allow"]

    def select(self) -> Selection:
        return select(self.contracts, functions=self.functions).without(self.off)


class _Findings:
    def __init__(self, options: HookOptions) -> None:
        self._warn_only = options.warn_only
        self.blocking: list[str] = []
        self.undecided: list[str] = []
        self.warnings: list[str] = []

    def add(self, kind: list[str], line: str, contract: Contract | None = None) -> None:
        if (mode := contract and contract.spec.mode) != "observe":
            kept = self.warnings if self._warn_only or mode == "warn" else kind
            kept.append(printable(f"{contract.id}: {line}" if contract else line))

    def add_fires(self, outcome: Outcome, concerns: Callable[[Breach], bool]) -> None:
        for breach in filter(concerns, outcome.breaches):
            fire = to_fire(breach)
            line = f"{fire.explanation} {fire.hint or ''}".rstrip()
            self.add(self.blocking, line, breach.contract)

    def add_unknown(self, kind: list[str], contract: Contract, why: UnknownReason) -> None:
        line = f"{contract.says} This could not be checked: {why.reason}. {why.remedy}"
        self.add(kind, line, contract)

    @property
    def lines(self) -> list[str]:
        return [*dict.fromkeys([*self.blocking, *self.undecided, *self.warnings])]

    def as_text(self, opening: str) -> str:
        return "\n- ".join([opening, *self.lines])


def answer(event: Json, options: HookOptions) -> Json | None:
    """Nothing is ever answered with `allow`, which would bypass the user's own permissions."""
    client, name = client_of(event), string(event.get("hook_event_name")) or ""
    if name == client.stop:
        return _at_stop(client, event, options)
    if name != client.before and name not in client.after:
        _refuse_if_acting(name, event)
        return None
    if string(event.get("tool_name")) is None:
        raise InputError("standard input", "the event has no `tool_name`.")
    if not isinstance(event.get("tool_input"), dict | str):
        raise InputError("standard input", "the event has no `tool_input`.")
    return (_before_call if name == client.before else _after_call)(client, event, options)


def _refuse_if_acting(name: str, event: Json) -> None:
    if not _INFORMING.match(name) and _ACTING.search(json.dumps(event)):
        known = ", ".join(client.title for client in CLIENTS.values())
        what = f"the event `{clip(name, 60)}`" if name else "an event without `hook_event_name`"
        cause = f"{what} carries a command or a patch, and is of no known client ({known})."
        raise InputError("standard input", cause)


def _before_call(client: Client, event: Json, options: HookOptions) -> Json | None:
    history, selection, found = LiveSession(client, event), options.select(), _Findings(options)
    at, message, position = place = history.ask(asked := client.call(event))
    results = takewhile(lambda item: isinstance(item, Result), history.items[at + 1 :])
    past = history.before(at)
    monitor, outcome = judge_step(selection, past, [message, *results])
    found.add_fires(outcome, lambda b: b.event.kind == "call" and b.event.call == position)
    for line in _own_file_changes(monitor, selection, place.call):
        found.add(found.blocking, line)
    lagging = {part.reason for part in past.unread}
    for contract, why in outcome.unknown.items() if options.unknown != "allow" else ():
        is_held = any(call is place.call for call in why.writes)
        if is_held and not why.echoes and why.reason not in lagging:
            found.add_unknown(found.undecided, contract, why)
    if not (found.blocking or found.undecided):
        return _note(client.before, found)
    if not found.blocking and options.unknown == "ask" and client.can_ask:
        return _decision(client, "ask", found.as_text("This call needs a person's approval."))
    history.end(asked, reason := found.as_text(STOPPED), failed=True)
    return _decision(client, "deny", reason)


def _own_file_changes(monitor: Monitor, selection: Selection, call: Call) -> Iterator[str]:
    packs = (pack.place.file for pack in selection.packs)
    if path := own_files.changed_by(monitor.call_event(call), packs):
        yield f"{path} sets the rules that you work under. Tell the user what should change there."


def _decision(client: Client, decision: str, reason: str) -> Json:
    if client is CLIENTS["gemini"]:
        return {"decision": decision, "reason": reason}
    return _hook_output(client.before, permissionDecision=decision, permissionDecisionReason=reason)


def _after_call(client: Client, event: Json, options: HookOptions) -> Json | None:
    def is_about_result(breach: Breach) -> bool:
        asked = breach.event.request
        return asked is not None and asked.calls[asked.call or 0].id == place.call.id

    history, found = LiveSession(client, event), _Findings(options)
    text, failed = client.outcome(event)
    place = history.end(client.call(event), text, failed=failed)
    _, outcome = judge_step(options.select(), history.before(place.at), history.items[place.at :])
    found.add_fires(outcome, is_about_result)
    reply = _note(event["hook_event_name"], found)
    return reply["hookSpecificOutput"] if reply and client is CLIENTS["copilot"] else reply


def _at_stop(client: Client, event: Json, options: HookOptions) -> Json | None:
    """The log may not have the last message yet, so the event's own copy goes first."""
    history, found = LiveSession(client, event), _Findings(options)
    if client.last_message is None:
        history.wait_for_turn_end()
    items, text = history.items, string(event.get(client.last_message or ""))
    at, last = len(items), Message(items[-1].index + 1 if items else 0, "agent", text or "")
    if history.ends_turn and isinstance(logged := items[-1], Message):
        at, last = at - 1, replace(logged, text=text or logged.text)
    _, outcome = judge_step(options.select(), history.before(at), [last], ending=True)
    found.add_fires(outcome, lambda _: True)
    for contract, why in outcome.unknown.items() if options.unknown == "block" else ():
        if not why.echoes:
            found.add_unknown(found.blocking, contract, why)
    if found.blocking and not event.get("stop_hook_active"):
        return {"decision": "block", "reason": found.as_text(SENT_BACK)}
    # A stop is held back once. After that it is the user who is told.
    told = found.as_text("The turn ended with this open:")
    return {"systemMessage": told} if found.lines else None


def _note(name: str, found: _Findings) -> Json | None:
    text = found.as_text("Warning: this was allowed, but take note.")
    return _hook_output(name, additionalContext=text) if found.lines else None


def _hook_output(name: str, **fields: str) -> Json:
    return {"hookSpecificOutput": {"hookEventName": name, **fields}}
