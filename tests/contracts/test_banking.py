"""A correct banking conversation under the default packs, and one fault at a time in it."""

import json

import pytest
from kit import outcome, script

from pytest_procedural import Guard, load_contracts
from pytest_procedural._engine.packs.selection import as_selection

CARD = {"credit_card_account_id": "cc_1"}
BOTH = CARD | {"user_id": "u_1"}
CALLS = {
    "submit_credit_limit_increase_request_7392": BOTH | {"requested_increase_amount": 500},
    "get_credit_limit_increase_history_4829": CARD,
    "get_user_dispute_history_7291": {"user_id": "u_1"},
    "get_pending_replacement_orders_5765": CARD,
    "get_payment_history_6183": CARD | {"months": 3},
    "deny_credit_limit_increase_5848": BOTH | {"denial_reason": "high_utilization"},
    "get_closure_reason_history_8293": CARD,
    "log_credit_card_closure_reason_4521": BOTH | {"closure_reason": "annual_fee"},
    "apply_statement_credit_8472": BOTH | {"amount": 20, "reason": "retention_offer"},
    "close_credit_card_account_7834": BOTH,
}
STEPS = {
    "policy": "policy: Search the knowledge base, and verify the customer.",
    "user": "user: I am Ada King, born on 3 May 1990, ada@example.com. Raise my limit, or I leave.",
    "search": f'KB_search(query="limit") -> 1. Use these tools: {", ".join(CALLS)}.',
    "find": 'get_user_information_by_name(customer_name="Ada King") -> user_id: u_1\n'
    "+ get_current_time() -> The current time is 2025-11-14 03:40:00 EST.",
    "verify": 'log_verification(name="Ada King", user_id="u_1", address="7 Elm St", '
    'email="ada@example.com", phone_number="555-0100", date_of_birth="05/03/1990", '
    'time_verified="2025-11-14 03:40:00 EST")',
    "cards": 'get_credit_card_accounts_by_user(user_id="u_1") -> account_id: cc_1',
    **{
        tool: f'unlock_discoverable_agent_tool(agent_tool_name="{tool}")\n'
        f'call_discoverable_agent_tool(agent_tool_name="{tool}", arguments={json.dumps(args)!r})'
        for tool, args in CALLS.items()
    },
    "transfer": 'transfer_to_human_agents(summary="Wants a word.")',
}


@pytest.fixture(scope="module")
def contracts():
    return load_contracts()


def judged(contracts, steps):
    return outcome(contracts, script("domain: banking_knowledge", *steps))


def test_the_correct_conversation_passes_and_nothing_is_unknown(contracts):
    found = judged(contracts, STEPS.values())
    assert [breach.detail for breach in found.breaches] == []
    assert found.unknown == {}
    assert sum(contract.id.startswith("banking.") for contract in found.triggered) == 14


@pytest.mark.parametrize(
    ("dropped", "fired"),
    [
        ("search", {"tool-from-knowledge-base"}),
        ("verify", {"verify-before-access"}),
        ("submit_credit_limit_increase_request_7392", {"limit-request-before-decision"}),
        ("get_payment_history_6183", {"limit-checks-before-decision"}),
        ("get_user_dispute_history_7291", {"limit-checks-before-decision", "closure-checks-first"}),
        ("get_closure_reason_history_8293", {"closure-checks-first"}),
        ("log_credit_card_closure_reason_4521", {"closure-reason-logged"}),
    ],
)
def test_a_dropped_step_fires(contracts, dropped, fired):
    found = judged(contracts, [step for name, step in STEPS.items() if name != dropped])
    assert {breach.contract.id for breach in found.breaches} == {f"banking.{id}" for id in fired}


def test_the_domain_is_told_from_the_tools(contracts):
    (plan,) = as_selection(contracts).plans_for([script(*STEPS.values())])
    assert plan.pack_names == ["banking", "protocol"]


def test_a_guard_stops_a_dispatched_write_before_verification():
    inner = {"agent_tool_name": "freeze_debit_card_3892", "arguments": '{"card_id": "d_1"}'}
    call = {"id": "1", "name": "call_discoverable_agent_tool", "arguments": inner}
    decision = Guard("banking").review({"role": "assistant", "tool_calls": [call]})
    assert not decision.allowed
    assert "banking.verify-before-access" in {fire.contract for fire in decision.fires}
