from kit import one, verdict

REFUND = {"call": "refund"}


def test_an_event_for_every_key_counts_towards_each():
    when = [REFUND, {"call": "refund_all", "any_key": True}]
    contracts = one({"when": when, "per": "args.id", "at_most": 1, "until": {"call": "reopen"}})
    assert verdict(contracts, "refund(id=1)", "refund_all()") == "violated"
    assert verdict(contracts, "refund_all()", "refund(id=1)") == "violated"
    assert verdict(contracts, "refund_all() -> Error", "refund(id=1)", "refund(id=2)") == "passed"
    assert verdict(contracts, "refund_all()", "reopen(id=1)", "refund(id=1)") == "passed"
