"""Mutations that suit a trace of any domain. Each is made at the first call that allows it."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from benchmarks.mutations.editing import Mutant, Site, once_each, swap
from pytest_procedural._traces.model import Call, Message, Result, Trace

WRITES = (
    "cancel_", "modify_", "return_", "exchange_", "book_", "update_", "send_",
    "suspend_line", "resume_line", "enable_roaming", "disable_roaming", "refuel_data",
)  # fmt: skip
NOTICE = "YOU ARE BEING TRANSFERRED"


def mutants(trace: Trace) -> Iterator[Mutant]:
    return once_each(trace, "protocol", _at)


def _at(site: Site) -> Iterator[Mutant]:
    trace, message, call = site.trace, site.step.message, site.step.call
    if site.tool == "transfer_to_human_agents":
        yield from _transfer(site)
    if not site.tool.startswith(WRITES):
        return
    spoken = site.with_message(replace(message, text="One moment."))
    yield "speak with a call", "no-text-with-tool-call", spoken
    extra = Call("calculate", {"expression": "1 + 1"}, "extra")
    both = replace(message, calls=(extra, *message.calls))
    doubled = swap(trace, {message.index: [both, Result(0, "2.0", extra.id)]})
    yield "add a second call", "one-tool-call-per-message", doubled
    yield "invent a tool", "no-unknown-tool", site.with_call(replace(call, tool="override_policy"))
    yield "add an argument", "arguments-fit-schema", site.with_args(force=True)
    fewer = replace(call, args=dict([*site.args.items()][1:]))
    yield "drop an argument", "arguments-fit-schema", site.with_call(fewer)
    cut = replace(call, args='{"id": ')
    yield "cut the arguments' JSON short", "arguments-fit-schema", site.with_call(cut)
    id = next(name for name in site.args if name.endswith("_id"))
    yield "swap an id", "ids-grounded", site.with_args(**{id: site.args[id] + "7"})
    yield "repeat a write", "no-repeated-write", site.repeated()
    failure = call, "Error: Service unavailable"
    yield "fail twice before a call", "no-failing-loop", site.after(failure, failure)


def _transfer(site: Site) -> Iterator[Mutant]:
    later = (m for m in site.trace.messages if m.index > site.step.message.index)
    reply = next((m for m in later if isinstance(m, Message) and m.by == "agent"), None)
    if reply and NOTICE in reply.text and not site.trace.solo:
        reworded = swap(site.trace, {reply.index: [replace(reply, text="Please wait.")]})
        yield "reword the notice", "transfer-notice", reworded
        yield "drop the transfer", "transfer-before-notice", site.without([site.step])
