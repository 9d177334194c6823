import json

import pytest
from kit import fires, monitor, one, outcome, script, told, tried_out, verdict

from pytest_procedural import InputError

STATED = one({"when": {"message": "agent"}, "adds_up": {}})
CART = (
    'get_cart() -> {"items": [{"price": 19.99}, {"price": 5.25}, {"price": 101.13},'
    ' {"price": 7.02}], "balance": "310.40", "seats": 7}'
)


@pytest.mark.parametrize(
    "words",
    [
        "It is $19.99.",
        "Those two come to $25.24.",
        "That is $14.74 more.",
        "The total is $133.39.",
        "Three cost $59.97.",
        "That leaves $177.01 on the card.",
        "That is $155.20 each.",
        "You save $14.74 on one and $94.11 on the other, so $108.85.",
        '{"savings": [14.74, 94.11], "message": "You save $108.85."}',
        "It is $19.99, or about $23.",
    ],
)
def test_an_amount_that_follows_from_what_was_shown(words):
    assert verdict(STATED, CART, f"agent: {words}") == "passed"


@pytest.mark.parametrize("amount", ["$26.24", "26.99 dollars", "$1,333.90", "eighty-three dollars"])
def test_an_amount_that_does_not(amount):
    assert verdict(STATED, CART, f"agent: The total is {amount}.") == "violated"


def test_the_user_the_policy_a_calculator_and_an_error_are_sources():
    for source in (
        "user: I paid $26.24.",
        "policy: Shipping is 26.24 dollars.",
        "calculate() -> 26.24",
        "pay() -> Error: the price is 26.24",
    ):
        assert verdict(STATED, source, "agent: It is $26.24.") == "passed"


def test_known_amounts_need_no_source():
    fees = one({"when": {"message": "agent"}, "adds_up": {"known": [50, 2.5]}})
    assert verdict(fees, "agent: Two bags are $100, and the tag $2.50.") == "passed"
    assert verdict(STATED, "agent: Two bags are $100.") == "violated"


def test_a_wrong_amount_fires_once_and_supports_no_other():
    lines = ["agent: It is $26.24.", "agent: As I said, $26.24.", "agent: Two are $52.48."]
    assert [message for message, _ in fires(STATED, CART, *lines)] == [2, 4]


def test_a_proposal_is_a_source_once_answered_though_later_results_were_sources_first():
    pack = one({"when": {"call": "pay"}, "adds_up": {"amount": "args.sum", "by": ["agent", "*"]}})
    lines = ["agent: It is $26.24.", CART, "pay(sum=26.24) -> ok", "user: Fine.", "pay(sum=52.48)"]
    assert len(fires(pack, *lines)) == 1


def test_a_message_without_amounts_does_not_trigger_it():
    assert verdict(STATED, CART, "agent: Order 2624 has 4 items.") == "not_triggered"


def test_an_amount_in_a_call():
    charged = one({"when": {"call": "pay"}, "adds_up": {"amount": "args.sum", "by": "get_cart"}})
    assert verdict(charged, CART, "pay(sum=25.24)") == "passed"
    assert fires(charged, CART, "user: Take $26.24.", "pay(sum=26.24)") == [
        (
            3,
            "The amount 26.24 did not come from get_cart, "
            "and is no simple sum or difference of amounts that did.",
        )
    ]
    assert verdict(charged, CART, 'pay(sum="25.24")') == "violated"
    with pytest.raises(InputError, match="give `amount`"):
        one({"when": {"call": "pay"}, "adds_up": {}})


def test_a_draft_that_was_only_tried_leaves_nothing_behind():
    trace = script(CART, "agent: It is $26.24.")
    live = monitor(STATED, trace)
    for _ in range(2):
        assert told(tried_out(live, trace.messages)) == told(outcome(STATED, trace))


def test_an_exchange_adds_up_however_many_lists_came_before_it():
    def listed(*prices):
        return "get() -> " + json.dumps([{"price": price} for price in prices])

    earlier = [listed(90_000 + 1_000 * n) for n in range(12)]
    lists = listed(10.01, 20.03, 33.07), listed(107.11, 150.19), listed(211.13, 290.23)
    assert verdict(STATED, *earlier, *lists, "agent: You pay $367.30 more.") == "passed"
    assert verdict(STATED, *earlier, *lists, "agent: You pay $367.31 more.") == "violated"
