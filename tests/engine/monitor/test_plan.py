import pytest
from kit import one, outcome, script, verdict

F = {"call": "f"}
FACTS = {
    "read": {"from": "f"},
    "said": {"from": {"message": "user"}, "value": "text", "keep": "words"},
}


@pytest.mark.parametrize(
    ("gap", "contract"),
    [
        ("user_text", {"when": {"message": "user"}, "at_most": 0}),
        ("user_text", {"when": F, "never_after": {"message": "anyone"}}),
        ("user_text", {"when": F, "require": '"x" in said'}),
        ("agent_text", {"when": {"message": "agent"}, "require": '"secret" not in text'}),
        ("agent_text", {"when": {"message": "agent"}, "at_most": 9}),
        ("agent_text", {"when": F, "require": 'text == ""'}),
        ("agent_text", {"when": F, "next": {"message": "agent"}}),
        ("user_calls", {"when": {"call": "g", "by": "user"}, "at_most": 0}),
        ("user_calls", {"when": F, "preceded_by": {"call": "g", "by": "anyone"}}),
        ("batches", {"when": {"message": "agent"}, "require": "len(calls) <= 1"}),
        ("batches", {"when": F, "require": "len(earlier_calls) == 0"}),
        ("arguments", {"when": F, "require": "args.n > 1"}),
        ("arguments", {"when": F, "at_most": 1, "per": "args.id"}),
        ("arguments", {"when": {"call": "f", "if": "seen(args.n)"}, "at_most": 0}),
        ("results", {"when": {"error": "f"}, "at_most": 0}),
        ("results", {"when": F, "never_after": {"result": "f"}}),
        ("results", {"when": F, "require": "seen(read)"}),
        ("results", {"when": F, "at_most": 1}),
    ],
    ids=str,
)
def test_a_contract_that_needs_what_the_format_leaves_out_is_unknown(gap, contract):
    contracts, trace = one(contract, facts=FACTS), script("f() -> ?", "f() -> ?")
    assert verdict(contracts, trace) != "unknown"
    trace.gaps = frozenset({gap})
    assert verdict(contracts, trace) == "unknown"
    assert "does not record" in str(outcome(contracts, trace).unknown.values())


def test_words_that_were_not_recorded_may_have_triggered_a_contract():
    trace = script("user: Hello.")
    trace.gaps = frozenset({"agent_text"})
    contracts = one({"when": {"message": "agent"}, "require": '"secret" not in text'})
    assert verdict(contracts, trace) == "unknown"


@pytest.mark.parametrize(
    ("contract", "expected"),
    [
        ({"when": F, "require": "args.n > 1", "explain": "{text}"}, "violated"),
        ({"when": F, "at_most": 1, "counting": "attempts"}, "passed"),
        ({"when": F, "at_most": 0}, "violated"),
        ({"when": {"message": "agent"}, "require": "len(calls) == 1"}, "passed"),
        ({"when": {"call": "g"}, "require": '"x" in said'}, "not_triggered"),
        ({"when": {"call": "f", "if": "args.n > 1"}, "require": "seen(read)"}, "not_triggered"),
    ],
    ids=str,
)
def test_a_gap_hides_no_more_than_it_must(contract, expected):
    trace = script("f(n=1) -> ?")
    trace.gaps = frozenset({"user_text", "agent_text", "user_calls", "results"})
    assert verdict(one(contract, facts=FACTS), trace) == expected
