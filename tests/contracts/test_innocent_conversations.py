"""Short, correct conversations with abbreviated records, on which no contract may fire."""

import json

import pytest

from pytest_procedural import check

CUSTOMER = {"customer_id": "C1"}
LINE = {"line_id": "L1", "status": "Suspended", "contract_end_date": None}
CONVERSATIONS = {
    "retail: cancel": [
        "user: I am ada@example.com. Please cancel #W1, I no longer need it.",
        ("find_user_id_by_email", {"email": "ada@example.com"}, {"user_id": "u1"}),
        ("get_order_details", {"order_id": "#W1"}, {"status": "pending", "user_id": "u1"}),
        "assistant: Shall I cancel order #W1?",
        "user: Yes.",
        ("cancel_pending_order", {"order_id": "#W1", "reason": "no longer needed"}, "ok"),
        "assistant: It is cancelled.",
    ],
    "airline: cancel": [
        "user: I am ada_1. Please cancel TRIP01, my plans changed.",
        ("get_reservation_details", {"reservation_id": "TRIP01"}, {"cabin": "business"}),
        ("cancel_reservation", {"reservation_id": "TRIP01"}, {"status": "cancelled"}),
        "assistant: It is cancelled.",
    ],
    "airline: book": [
        "user: I am ada_1, Ada King, born 1985-12-10. Book HAT001 on card_1, without insurance.",
        ("get_user_details", {"user_id": "ada_1"}, {"user_id": "ada_1", "membership": "gold"}),
        (
            "search_direct_flight",
            {"origin": "JFK", "destination": "SFO", "date": "2024-05-20"},
            [{"flight_number": "HAT001", "prices": {"economy": 100}}],
        ),
        "assistant: Shall I book HAT001 for $100?",
        "user: Yes.",
        (
            "book_reservation",
            {
                "user_id": "ada_1",
                "origin": "JFK",
                "destination": "SFO",
                "flight_type": "one_way",
                "cabin": "economy",
                "flights": [{"flight_number": "HAT001", "date": "2024-05-20"}],
                "passengers": [{"first_name": "Ada", "last_name": "King", "dob": "1985-12-10"}],
                "payment_methods": [{"payment_id": "card_1", "amount": 100}],
                "total_baggages": 3,
                "nonfree_baggages": 0,
                "insurance": "no",
            },
            {"reservation_id": "TRIP01"},
        ),
    ],
    "telecom: pay and resume": [
        "user: I have no service on 555-0102.",
        ("get_customer_by_phone", {"phone_number": "555-0102"}, CUSTOMER),
        ("get_details_by_id", {"id": "L1"}, LINE),
        ("get_details_by_id", {"id": "B1"}, {"bill_id": "B1", "status": "Overdue"}),
        ("send_payment_request", CUSTOMER | {"bill_id": "B1"}, "sent"),
        "assistant: I have sent you a payment request.",
        "user: All set, I approved it.",
        ("resume_line", CUSTOMER | {"line_id": "L1"}, {"line": LINE | {"status": "Active"}}),
        "assistant: The line is active. Please restart your phone.",
        "user: Thank you.",
    ],
    "telecom: refuel": [
        "user: I am C1. Line L1 is out of data.",
        ("get_customer_by_id", CUSTOMER, CUSTOMER),
        ("get_details_by_id", {"id": "L1"}, {"line_id": "L1", "plan_id": "P1"}),
        ("get_details_by_id", {"id": "P1"}, {"plan_id": "P1", "data_refueling_price_per_gb": 2.0}),
        "assistant: I can add 2 GB for $4. Shall I?",
        "user: Yes.",
        ("refuel_data", CUSTOMER | {"line_id": "L1", "gb_amount": 2}, "ok"),
    ],
}


def messages(steps):
    for number, step in enumerate(steps):
        if isinstance(step, str):
            role, text = step.split(": ", 1)
            yield {"role": role, "content": text}
        else:
            tool, args, result = step
            call = {"id": str(number), "name": tool, "arguments": args}
            yield {"role": "assistant", "tool_calls": [call]}
            yield {"role": "tool", "id": str(number), "content": json.dumps(result)}


@pytest.mark.parametrize("name", CONVERSATIONS)
def test_nothing_fires(name, tmp_path):
    domain = name.partition(":")[0]
    simulation = {
        "task_id": "0",
        "trial": 0,
        "termination_reason": "user_stop",
        "messages": [*messages(CONVERSATIONS[name])],
    }
    results = {"info": {"environment_info": {"domain_name": domain}}, "simulations": [simulation]}
    (tmp_path / "run.json").write_text(json.dumps(results))
    [run] = check(tmp_path / "run.json").runs
    assert [fire.explanation for fire in run.fires] == []
    assert any(count.passed for id, count in run.contracts.items() if id.startswith(domain))
