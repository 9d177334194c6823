"""What a guard does where it cannot decide."""

from collections import Counter

import pytest
from guard_samples import calls, result, says, together
from kit import load

from pytest_procedural import Blocked, Guard, Guards, InputError, check, load_traces
from pytest_procedural._live.guard.log import as_messages
from pytest_procedural._traces.model import Message

PACK = """
tools: {get_order: {effect: read}, get_invoice: {effect: read}, cancel: {effect: write}}
facts:
  orders: {from: get_order, key: result.id, value: result}
contracts:
  pending:
    says: Touch only pending orders.
    when: {call: [cancel, get_invoice]}
    require: orders[args.id].status == "pending"
"""
UNREADABLE = [calls("get_order", id="A"), result("It is pending.")]
CANCEL, INVOICE = calls("cancel", "w", id="A"), calls("get_invoice", "r", id="A")


def test_a_call_that_skips_a_look_up_never_runs_and_the_feedback_names_the_look_up():
    guard, ran = Guard(load(PACK)), []
    read, cancel = guard.wrap(
        {
            "get_order": lambda id: {"id": id, "status": "pending"},
            "cancel": lambda id: ran.append(id),
        }
    ).values()
    with pytest.raises(Blocked, match="Call `get_order` first"):
        cancel("A")
    read("A")
    cancel("A")
    assert ran == ["A"]


@pytest.mark.parametrize(
    ("options", "write", "read"),
    [({}, False, True), ({"unknown": "block"}, False, False), ({"unknown": "allow"}, True, True)],
)
def test_an_undecided_call_is_blocked_unless_it_is_a_read(options, write, read):
    guard = Guard(load(PACK), history=UNREADABLE, **options)
    assert (guard.review(CANCEL).allowed, guard.review(INVOICE).allowed) == (write, read)
    assert guard.review(together(INVOICE, CANCEL)).allowed == write
    assert [*guard.review(CANCEL).unknown] == ["p.pending"]
    assert guard.review(says("Done.")).allowed


def test_the_feedback_says_what_would_settle_it_and_that_does():
    guard = Guard(load(PACK + "    if_unseen: unknown"))
    decision = guard.review(CANCEL)
    assert (decision.allowed, decision.fires) == (False, [])
    assert decision.feedback.endswith("A call of `get_order` would show it.")
    guard.observe(UNREADABLE[0])
    guard.observe(result('{"id": "A", "status": "pending"}'))
    assert guard.review(CANCEL).allowed


def test_a_milder_mode_only_warns():
    decision = Guard(load(PACK), history=UNREADABLE, mode="warn").review(CANCEL)
    assert decision.allowed
    assert "could not be checked" in decision.feedback


def test_a_fire_that_only_warns_does_not_stand_in_for_one_that_blocks():
    twin = (
        "  read: {says: Read., mode: warn, when: {call: cancel}, preceded_by: {result: get_order}}"
    )
    assert not Guard(load(PACK + twin)).review(CANCEL).allowed


@pytest.mark.parametrize(
    "condition", ['judge("Is it fair?", args) > 0.5', '"cancel" in policy', "cost < 1"]
)
def test_what_the_guard_can_never_decide_blocks_nothing(condition):
    other = f"  other: {{says: Fair., when: {{call: cancel}}, require: '{condition}'}}"
    known = [UNREADABLE[0], result('{"id": "A", "status": "pending"}')]
    guard = Guard(load(PACK + other), history=known)
    decision = guard.review(CANCEL)
    assert decision.allowed
    assert "p.other" in {*guard.offline_only, *decision.unknown}


CLERKS = "  role: {says: Clerks only., when: {call: cancel}, require: metadata.role == 'clerk'}"
KNOWN = [UNREADABLE[0], result('{"id": "A", "status": "pending"}')]


def test_a_guard_that_lacks_the_metadata_which_a_contract_reads_is_refused():
    packs = load(PACK + CLERKS)
    with pytest.raises(InputError, match=r"`p\.role` reads `metadata`.*Pass `metadata=`"):
        Guard(packs)
    assert not Guard(packs, metadata={"role": "guest"}, history=KNOWN).review(CANCEL)
    guard = Guard(packs, modes={"p.role": "observe"}, history=KNOWN)
    assert (guard.review(CANCEL).allowed, [*guard.offline_only]) == (True, ["p.role"])


def test_each_conversation_may_bring_its_own_metadata():
    guards = Guards(load(f"contracts:\n{CLERKS}"), keep=1)
    assert guards.open("ada", metadata={"role": "clerk"}).propose(says("Hello."))
    assert not guards.open("eve", metadata={"role": "guest"}).review(CANCEL)
    assert guards.open("ada").review(CANCEL)
    with pytest.raises(InputError, match="given no `metadata`"):
        guards.open("bob")


@pytest.mark.parametrize(
    ("when", "draft"),
    [("call: cancel", CANCEL), ("call: get_invoice", INVOICE), ("message: agent", says("Hi."))],
)
def test_what_a_rule_on_agents_covers_is_held_until_the_agent_is_named(when, draft):
    packs = load(PACK + f"  who: {{says: Billing., when: {{{when}}}, require: agent == 'billing'}}")
    decision = Guard(packs, history=KNOWN).propose(draft)
    assert not decision.allowed
    assert decision.feedback.endswith("Give each of its messages an `agent`.")
    assert Guard(packs, history=KNOWN).propose(draft, agent="billing")
    assert Guard(packs, history=KNOWN, unknown="allow").propose(draft)


def test_a_default_guard_stops_few_calls_of_successful_traces_that_break_no_rule(shared):
    tally = Counter()
    for run in load_traces(shared / "traces/tau2"):
        if not run.name.startswith(("retail", "airline")):
            continue
        domain, (report,) = run.name.partition("-")[0], check(run).runs
        fired = {(fire.task, fire.trial, fire.message) for fire in report.fires if fire.blockable}
        for trace in (trace for trace in run.traces if trace.reward == 1):
            guard = Guard(domain, policy=trace.policy)
            for item in trace.messages:
                message = as_messages([item], item.index + 1)[-1]
                place = trace.task, trace.trial, item.index
                if isinstance(item, Message) and item.calls and place not in fired:
                    decision = guard.review(message)
                    is_consent = {*decision.unknown} == {f"{domain}.confirm-before-write"}
                    tally[decision.allowed or is_consent] += len(item.calls)
                guard.observe(message)
    print(tally)
    assert tally[True] > 1000
    assert tally[False] <= tally.total() / 100
