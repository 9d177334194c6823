import pytest
from kit import fires, one, outcome, script, verdict

REFUND = {"call": "refund"}


def test_a_run_that_is_cut_off_on_an_unanswered_call_is_unknown():
    contracts = one({"when": REFUND, "next": {"result": "refund"}})
    assert verdict(contracts, "refund() -> ?", "...") == "unknown"
    assert verdict(contracts, "refund() -> ?") == "violated"


def test_an_open_obligation_points_at_the_event_that_opened_it():
    contracts = one({"when": REFUND, "eventually": {"call": "mail"}, "per": "args.id"})
    lines = ["refund(id=1)", "refund(id=2)", "refund(id=2)", "mail(id=1)", "agent: Bye."]
    assert fires(contracts, *lines) == [
        (2, "The agent owed a call to `mail` for 2. The conversation ended with this still open.")
    ]


@pytest.mark.parametrize("last", [[], ["close()"]])
def test_an_obligation_for_every_key_fires_once(last):
    contracts = one(
        {
            "events": {"mail": {"call": "mail"}, "close": {"call": "close", "any_key": True}},
            "when": "start",
            "per": "args.id",
            "formula": "always(implies(mail, once(mail))) and until(not close, false)",
        }
    )
    assert len(fires(contracts, "mail(id=1)", "mail(id=2)", *last)) == 1


def test_an_obligation_for_every_key_can_be_met_for_one_at_once():
    contracts = one(
        {
            "events": {"mail": {"call": "mail"}, "wipe": {"call": "wipe"}},
            "when": {"call": "mail", "any_key": True},
            "per": "args.id",
            "formula": "mail or always(not wipe)",
        }
    )
    assert verdict(contracts, "mail(id=1)", "wipe(id=1)") == "passed"
    assert verdict(contracts, "mail(id=1)", "wipe(id=2)") == "violated"


def test_keys_fire_in_the_order_in_which_they_came():
    contracts = one(
        {
            "when": REFUND,
            "per": "args.id",
            "eventually": {"call": "mail"},
            "before": {"call": "close", "any_key": True, "if": "args.really"},
            "within": 9,
        }
    )
    lines = ["refund(id=3)", "get()", "refund(id=1)", "get()", "refund(id=2)", "mail(id=1)"]
    assert fires(contracts, *lines, "close(really=true)") == [
        (12, f"The agent owed a call to `mail` for {id} within 9.") for id in (3, 2)
    ]


def test_evidence_has_the_latest_event_for_every_key():
    wipe = {"call": "wipe", "any_key": True}
    contracts = one(
        {"when": REFUND, "per": "args.id", "preceded_by": {"call": "get"}, "until": wipe}
    )
    trace = script("get(id=1)", "wipe()", "get(id=2)", "wipe()", "wipe()", "refund(id=1)")
    (breach,) = outcome(contracts, trace).breaches
    assert [(e.value, e.message) for e in breach.evidence] == [("get", 0), ("wipe", 8)]


def test_a_formula_about_the_end_is_unknown_without_one():
    contracts = one(
        {
            "events": {"mail": {"call": "mail"}},
            "when": "start",
            "formula": "always(implies(end, once(mail)))",
        }
    )
    assert verdict(contracts, "get()") == "violated"
    assert verdict(contracts, "get()", "...") == "unknown"
