import pytest
from kit import one, script, verdict


@pytest.mark.parametrize(
    ("offered", "sent", "expected"),
    [("2.5", 2.5, "passed"), ("250", 250, "passed"), ("2.5", 3.5, "violated")],
)
def test_an_amount_that_was_read_back_without_a_currency_is_not_held_to_the_price(
    offered, sent, expected
):
    contracts = one({"when": {"call": "add_data"}, "confirmed": {}})
    offer = f"agent: Shall I add {offered} GB of data for $4.00?"
    assert verdict(contracts, script(offer, "user: Yes.", f"add_data(amount={sent})")) == expected
