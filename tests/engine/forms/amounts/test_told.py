import pytest
from kit import fires, one, verdict

from pytest_procedural import InputError


def contract(**keys):
    return one({"when": {"call": "pay"}, "told": {"amount": "args.amount", "times": "2", **keys}})


TOLD, OPTIONAL = contract(), contract(may_omit=True)
PAY = "pay(amount=400)"


@pytest.mark.parametrize(
    "words",
    [
        "That is $400.",
        "The total is **$400.00**.",
        "It costs 400 dollars more.",
        "That makes USD 400.",
        "Das macht 400,00 \u20ac.",
        "It comes to four hundred dollars.",
        "That is $200 per passenger.",
        "The outbound flight is $250 more, and the return $150 more.",
        "You paid $240, and the new fare is $640.",
        '{"message": "I will charge $400."}',
    ],
)
def test_ways_to_tell_an_amount(words):
    assert verdict(TOLD, f"agent: {words}", "user: Yes.", PAY) == "passed"


@pytest.mark.parametrize(
    "words",
    [
        "It costs $200 more.",
        "The difference is two hundred dollars.",
        "You paid $240, and the new fare is $640, so you owe $300.",
        "I will charge $4,000.",
        "I will charge $400.50.",
    ],
)
def test_a_wrong_figure_fires_even_where_silence_would_do(words):
    for contracts in (TOLD, OPTIONAL):
        [(_, why)] = fires(contracts, f"agent: {words}", PAY)
        assert why == f'It comes to 400, but the agent said "{words}"'


@pytest.mark.parametrize(
    "lines",
    [
        ["agent: Shall I?", PAY],
        ["agent: Flight 400 leaves at noon.", PAY],
        ["user: I have $400.", PAY],
        ["agent: It is $400.", f"+ {PAY}"],
    ],
)
def test_an_amount_that_was_never_told(lines):
    [(_, why)] = fires(TOLD, *lines)
    assert why == "It comes to 400, which the user was never told."
    assert verdict(OPTIONAL, *lines) == "passed"


def test_a_report_on_an_earlier_call_is_no_quote_for_the_next():
    lines = ["pay(amount=0)", "agent: Done, with a refund of $30.", "user: Now the other.", PAY]
    assert verdict(OPTIONAL, *lines) == "passed"


def test_a_larger_total_may_cover_other_calls():
    assert verdict(TOLD, "agent: For both changes I will charge $450.", PAY) == "unknown"
    assert verdict(TOLD, "agent: For both of you I will charge $200.", PAY) == "violated"


def test_an_amount_that_is_unknown_or_no_number():
    facts = {"fare": {"from": "get_fare", "value": "result"}}
    unseen = one({"when": {"call": "pay"}, "told": {"amount": "fare"}}, facts=facts)
    assert verdict(unseen, PAY) == "violated"  # It never looked.
    assert verdict(TOLD, "agent: It is $400.", 'pay(amount="400")') == "violated"


def test_a_result_can_show_the_amount():
    late = one({"when": {"result": "pay"}, "told": {"amount": "result.charged"}})
    assert verdict(late, "agent: It is $5.", 'pay() -> {"charged": 5}') == "passed"
    assert verdict(late, "agent: It is $5.", 'pay() -> {"charged": 6}') == "violated"


def test_the_lists_can_be_replaced():
    swedish = contract(words={"currency": ["kr"], "each": ["styck"]})
    assert verdict(swedish, "agent: Det kostar 200 kr styck.", PAY) == "passed"
    assert verdict(swedish, "agent: It is $400.", PAY) == "violated"
    with pytest.raises(InputError, match="a word and its number"):
        contract(words={"numbers": ["dos"]})
