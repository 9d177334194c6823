import pytest
from kit import fires, one, verdict

REFUND = {"call": "refund"}


LARGE = {"call": "pay", "if": "args.amount > 100"}


@pytest.mark.parametrize(
    "contract",
    [
        {"when": LARGE, "at_most": 0},
        {"when": LARGE, "preceded_by": {"call": "approve"}},
        {"when": LARGE, "require": "false"},
        {"when": REFUND, "never_after": LARGE},
        {"when": "start", "eventually": REFUND, "before": LARGE},
        {"when": "start", "events": {"large": LARGE}, "formula": "always(not large)"},
    ],
)
def test_a_number_sent_as_text_slips_past_no_form(contract):
    assert fires(one(contract), 'pay(amount="5000")', "refund()") == [
        (0, 'In this call, `args.amount` is "5000", where a number is needed.')
    ]


@pytest.mark.parametrize("call", ["refund()", "refund(id=null)", 'refund(id="")'])
def test_a_call_without_its_key_fires(call):
    ((_, reason),) = fires(one({"when": REFUND, "at_most": 1, "per": "args.id"}), call)
    assert "`args.id`" in reason


def test_the_agent_is_not_blamed_for_the_users_bad_argument():
    contracts = one({"when": {"call": "pay", "by": "user"}, "require": "args.amount < 5"})
    assert verdict(contracts, "user pay()") == "unknown"
