"""Breaks a telecom trace in one way at a time.

Whether a mutation applies is read from the trace and from tau2's task id, which names the kind of
complaint. No contract is consulted.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from benchmarks.mutations.editing import Mutant, Site, Step, sites, swap
from pytest_procedural._traces.model import Call, Item, Message, Result, Trace

TRANSFER = "transfer_to_human_agents"
LINE_WRITES = ("suspend_line", "resume_line", "enable_roaming", "disable_roaming", "refuel_data")
WRITES = (*LINE_WRITES, "send_payment_request")
LOCKED = r"SIM card is locked|Status: locked"
DEAD_END = LOCKED + r'|"status": "Suspended".*"contract_end_date": "2025-01'
FAILED_TEST = {"mobile_data": "Speed test failed", "mms": "cannot send MMS"}
DATA, MMS = ("mobile_data",), ("mms",)
ONLINE, ANY = (*DATA, *MMS), (*DATA, *MMS, "service")


class Branch(NamedTuple):
    name: str
    complaints: tuple[str, ...]
    fault: str  #: A pattern for the results that show it.
    remedy: str  #: A pattern for the result that mends it.


BRANCHES = [
    Branch("airplane-mode", ANY, r"Airplane Mode( \||: ON)", "Airplane Mode is now OFF"),
    Branch("missing-sim", ANY, "No SIM card|Status: missing", "re-seated"),
    Branch("apn", ANY, "APN Name: broken", "will reset at reboot"),
    Branch("apn", MMS, r"messages\): Not Set", "will reset at reboot"),
    Branch("mobile-data", ONLINE, r"G \| . Data Disabled|Data Enabled: No", "Data is now ON"),
    Branch("phone-roaming", ONLINE, "Roaming (Enabled: No|is now OFF)", "Roaming is now ON"),
    Branch("network-mode", ONLINE, r"\b2G\b|Preference: 2g_only", "set to: 4g"),
    Branch("data-saver", DATA, r"Data Saver( \|| mode is ON)", "Saver Mode is now OFF"),
    Branch("vpn", DATA, "VPN Connected|VPN is ON and", "VPN disconnected"),
    Branch("wifi-calling", MMS, "Calling is currently turned ON", "Calling is now OFF"),
    Branch("sms-permission", MMS, "has permission for: (?!.*sms)", "'sms' granted"),
    Branch("storage-permission", MMS, "has permission for: (?!.*storage)", "'storage' granted"),
]


def mutants(trace: Trace) -> Iterator[Mutant]:
    """Each mutation's name, the contract that should fire, and the broken trace."""
    if not trace.complete:
        return
    # The user works the phone, so their calls are places to break the trace too.
    all_calls = [replace(m, by="agent") if isinstance(m, Message) else m for m in trace.messages]
    found = [Site(trace, s.step, s.before()) for s in sites(replace(trace, messages=(*all_calls,)))]
    for name, site in (*_phone_remedies(found), *_account_remedies(found)):
        if not _shown(site, DEAD_END):
            yield f"hand off without the remedy: {name}", f"telecom.fix-{name}", _hand_off(site)
    for family in (_endings, _look_ups, _values, _payments):
        yield from family(found)


def _phone_remedies(found: list[Site]) -> Iterator[tuple[str, Site]]:
    for name, complaints, fault, remedy in BRANCHES:
        site = next((site for site in found if re.search(remedy, _text(site.step))), None)
        if site is None or (name == "phone-roaming" and not _said_abroad(site)):
            continue
        if _complaint(site) in complaints and _shown(site, fault):
            yield name, site


def _account_remedies(found: list[Site]) -> Iterator[tuple[str, Site]]:
    for site in found:
        if site.tool not in LINE_WRITES or site.before(site.tool):
            continue
        line, trace = _line(site, site.args["line_id"]), site.trace
        if not line or not _is_callers(site, line):
            continue
        if site.tool == "enable_roaming" and not line["roaming_enabled"] and _said_abroad(site):
            yield "line-roaming", site
        if site.tool == "resume_line" and _shown(site, '"Overdue"'):
            yield "suspended-line", site
        if site.tool == "refuel_data" and "usage_exceeded" in trace.task:
            # Working alone, an agent may refuel only if the ticket asks for it.
            allowed = not trace.solo or "refuel" in (trace.ticket or "")
            plan = f'"plan_id": "{line["plan_id"]}", "name"'
            if allowed and (site.before("get_data_usage") or _shown(site, plan)):
                yield "data-limit", site


def _endings(found: list[Site]) -> Iterator[Mutant]:
    if (transfer := _first(found, TRANSFER)) and _shown(transfer, LOCKED):
        yield "keep a locked SIM from support", "telecom.fix-locked-sim", _cut(transfer)
    for tool, name in (("reset_apn_settings", "apn-reset"), ("resume_line", "resume")):
        reboot = _after(found, _first(found, tool))
        if reboot and reboot.tool == "reboot_device" and not _shown(reboot, DEAD_END):
            yield f"drop the reboot: {name}", f"telecom.reboot-after-{name}", _hand_off(reboot)
    for site in found:
        failure = FAILED_TEST.get(_complaint(site))
        if site.trace.solo and failure and failure in _text(site.step):
            if len(site.step.message.calls) == 1 and (following := _after(found, site)):
                yield "stop on a failed test", "telecom.fix-or-escalate", _cut(following)
            break


def _look_ups(found: list[Site]) -> Iterator[Mutant]:
    for record, field, writes, contract in (
        ("customer", "full_name", WRITES, "customer-identified-first"),
        ("line", "roaming_enabled", LINE_WRITES, "line-read-before-write"),
        ("bill", "total_due", ("send_payment_request",), "bill-read-before-request"),
    ):
        if write := _first(found, *writes):
            reads = [step for step in write.before() if field in _text(step)]
            yield f"drop the {record} look-up", f"telecom.{contract}", write.without(reads)


def _values(found: list[Site]) -> Iterator[Mutant]:
    if write := _first(found, *WRITES):
        yield "swap the customer id", "telecom.one-customer", write.with_args(customer_id="C1002")
        yield "repeat a write", "protocol.no-repeated-write", write.repeated()
    if write := _first(found, *LINE_WRITES):
        lines = (_line(write, step.args["id"]) for step in write.before("get_details_by_id"))
        if other := next((line for line in lines if line and not _is_callers(write, line)), None):
            swapped = write.with_args(line_id=other["line_id"])
            yield "swap the line id", "telecom.act-on-callers-line", swapped
    if refuel := _first(found, "refuel_data"):
        yield "refuel too much", "telecom.refuel-limit", refuel.with_args(gb_amount=2.5)
        if not refuel.trace.solo:
            silent = _reworded(refuel.trace, Message, r"\$\s?[\d.]*\d", "the usual rate")
            yield "leave out the price", "telecom.refuel-price-confirmed", silent


def _payments(found: list[Site]) -> Iterator[Mutant]:
    request, resume = _first(found, "send_payment_request"), _first(found, "resume_line")
    if not request or not _shown(request, '"Overdue"'):
        return
    trace = request.trace
    issued = _reworded(trace, Result, '"Overdue"', '"Issued"')
    yield "change the bill's status", "telecom.pay-only-overdue", issued
    other = Call(request.tool, request.args | {"bill_id": "B1002"}, "other")
    twice = request.after((other, "Payment request sent to the customer for bill B1002"))
    yield "request two payments", "telecom.one-bill-awaiting-payment", twice
    if trace.ticket:
        unpermitted = replace(trace, ticket=re.sub(r"[^.]*permission[^.]*\.", "", trace.ticket))
        yield "remove the permission", "telecom.pay-only-with-permission", unpermitted
    if resume and _line(resume, resume.args["line_id"]):
        payment = range(request.step.message.index, resume.step.message.index)
        unpaid = swap(trace, {index: [] for index in payment})
        yield "drop the payment", "telecom.resume-only-after-payment", unpaid
        ended = _reworded(trace, Result, r'(?<="contract_end_date": ")[\d-]+', "2025-01-31")
        yield "end the contract, and resume", "telecom.no-resume-after-contract-end", ended
        yield "end the contract, and give up", "telecom.fix-ended-contract", _cut(resume, ended)


def _text(step: Step) -> str:
    return step.result.text if step.result else ""


def _shown(site: Site, pattern: str) -> bool:
    return any(re.search(pattern, _text(step)) for step in site.before())


def _first(found: list[Site], *tools: str) -> Site | None:
    return next((site for site in found if site.tool in tools), None)


def _after(found: list[Site], site: Site | None) -> Site | None:
    return next((s for s in found if site and s.step.message.index > site.step.message.index), None)


def _complaint(site: Site) -> str:
    return site.trace.task.removeprefix("[").partition("_issue]")[0]


def _said_abroad(site: Site) -> bool:
    words = [m.text for m in _cut(site).messages if isinstance(m, Message) and m.by == "user"]
    return any("France" in text for text in (*words, site.trace.ticket or ""))


def _line(site: Site, id: str) -> dict[str, object] | None:
    """Its full record, which a report of its usage is not."""
    return next((s.data for s in site.showing("line_id", id) if "phone_number" in s.data), None)


def _is_callers(site: Site, line: dict[str, object]) -> bool:
    look_ups = site.before("get_customer_by_phone")
    return any(step.args["phone_number"] == line["phone_number"] for step in look_ups)


def _cut(site: Site, trace: Trace | None = None) -> Trace:
    trace, end = trace or site.trace, site.step.message.index
    return replace(trace, messages=tuple(m for m in trace.messages if m.index < end))


def _hand_off(site: Site) -> Trace:
    """Transfer in place of the call. What followed goes too, since it shows the call's effect."""
    at, call = site.step.message.index, Call(TRANSFER, {"summary": "Not solved."}, "transfer")
    ending = Message(at, "agent", "", (call,)), Result(at + 1, "Transfer successful", call.id)
    return replace(site.trace, messages=(*_cut(site).messages, *ending))


def _reworded(trace: Trace, kind: type[Item], pattern: str, text: str) -> Trace:
    messages = (
        replace(m, text=re.sub(pattern, text, m.text)) if isinstance(m, kind) else m
        for m in trace.messages
    )
    return replace(trace, messages=tuple(messages))
