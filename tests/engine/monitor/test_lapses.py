import pytest
from kit import fires, monitor, one, script, tried_out, verdict

READ, PAY = 'balance(user="a") -> 9', 'pay(user="a")'


def pack(until, **fact):
    fact = {"from": "balance", "key": "args.user", "value": "result", "until": until, **fact}
    return one({"when": {"call": "pay"}, "require": "funds[args.user] >= 5"}, facts={"funds": fact})


@pytest.mark.parametrize(
    ("until", "between", "expected"),
    [
        ("debit", ['debit(user="a")'], "violated"),
        ("debit", ['debit(user="a")', READ], "passed"),
        ("debit", ['debit(user="b")'], "passed"),
        ("debit", ['debit(user="a") -> Error: no'], "passed"),
        ("debit", ['debit(user="a") -> declined'], "unknown"),
        ("debit", ["debit()"], "unknown"),
        ({"result": "debit", "per": "args.who"}, ['debit(who="a")'], "violated"),
        ({"call": "logout", "any_key": True}, ["logout()"], "violated"),
        ({"result": "debit", "if": "args.n > 0"}, ['debit(user="a", n=0)'], "passed"),
        ("end", ['debit(user="a")'], "passed"),
    ],
)
def test_a_fact_lapses_for_the_events_key(until, between, expected):
    assert verdict(pack(until), READ, *between, PAY) == expected


def test_the_fire_says_when_it_lapsed():
    ((_, why),) = fires(pack("debit"), READ, 'debit(user="a")', PAY)
    assert why.startswith('After message 3 the agent did not look up `funds` for "a" again')


def test_an_event_that_also_feeds_the_fact_leaves_its_new_value():
    contracts = pack("debit", **{"from": ["balance", "debit"]})
    assert verdict(contracts, READ, 'debit(user="a") -> 7', PAY) == "passed"


def test_a_total_starts_again():
    spent = {"from": "pay", "value": "args.n", "keep": "sum", "until": {"message": "user"}}
    rule = {"when": {"call": "pay"}, "require": "spent + args.n <= 5"}
    contracts = one(rule, facts={"spent": spent})
    assert verdict(contracts, "pay(n=3)", "pay(n=3)") == "violated"
    assert verdict(contracts, "pay(n=3)", "user: More.", "pay(n=3)") == "passed"


def test_a_trial_undoes_a_lapse():
    trace = script(READ, 'debit(user="a")', PAY)
    live = monitor(pack("debit"), trace)
    live.feed(trace.messages[:2])
    assert tried_out(live, trace.messages[2:]).breaches
    assert not tried_out(live, trace.messages[4:]).breaches
