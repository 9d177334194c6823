import pytest
from kit import fires, one, verdict

ORDERS = {"orders": {"from": "get", "key": "args.id", "value": "result"}}
REFUND = {"call": "refund"}


@pytest.mark.parametrize(
    ("contract", "keeps", "breaks"),
    [
        pytest.param(
            {"when": REFUND, "preceded_by": {"result": "get"}, "per": "args.id"},
            ["get(id=1)", "refund(id=1)"],
            ["get(id=2)", "get(id=1) -> Error: down", "refund(id=1)", "get(id=1)"],
            id="must precede",
        ),
        pytest.param(
            {"when": REFUND, "require": 'args.to in ["card", "gift"]'},
            ['refund(to="card")'],
            ['refund(to="cash") -> Error: refused'],
            id="allow list",
        ),
        pytest.param(
            {"when": {"call": "sql"}, "require": 'not matches(args.q, "(?i)drop|truncate")'},
            ['sql(q="select 1")'],
            ['sql(q="DROP table")'],
            id="deny list",
        ),
        pytest.param(
            {"when": REFUND, "require": "0 < args.amount <= 100"},
            ["refund(amount=100)"],
            ["refund(amount=100.01)"],
            id="value range",
        ),
        pytest.param(
            {"when": REFUND, "at_most": 2, "until": {"message": "user"}},
            ["refund()", "refund()", "user: More.", "refund()"],
            ["refund()", "refund()", "refund()"],
            id="rate limit",
        ),
        pytest.param(
            {"when": REFUND, "at_most": 1, "per": "args"},
            ["refund(a=1, b=2) -> Error: down", "refund(a=1, b=2)", "refund(a=2, b=2)"],
            ["refund(a=1, b=2)", "refund(b=2.0, a=1)"],
            id="idempotence",
        ),
        pytest.param(
            {"when": {"result": "refund"}, "next": {"call": "get"}, "per": "args.id"},
            ["refund(id=1)", "agent: Done.", "get(id=1)"],
            ["refund(id=1)", "get(id=2)", "get(id=1)"],
            id="workflow step",
        ),
        pytest.param(
            {"when": REFUND, "require": "seen(orders[args.id])"},
            ["get(id=1)", "refund(id=1)"],
            ["refund(id=1)"],
            id="required context",
        ),
        pytest.param(
            {"when": REFUND, "require": "len(args.old) == len(args.new) and args.old != args.new"},
            ["refund(old=[1], new=[2])"],
            ["refund(old=[1], new=[2, 3])"],
            id="values and lengths",
        ),
        pytest.param(
            {"when": REFUND, "require": "args.amount <= orders[args.id].paid"},
            ['get(id=1) -> {"paid": 5}', "refund(id=1, amount=5)"],
            ['get(id=1) -> {"paid": 9}', 'get(id=1) -> {"paid": 4}', "refund(id=1, amount=5)"],
            id="remembered value",
        ),
        pytest.param(
            {"when": {"call": "*"}, "never_after": {"result": "transfer"}},
            ["transfer() -> Error: busy", "refund()"],
            ["transfer()", "refund()"],
            id="never after",
        ),
        pytest.param(
            {"when": REFUND, "at_most": 1},
            ["refund(id=1)"],
            ["refund(id=1)", "+ refund(id=1)"],
            id="two identical calls are two",
        ),
        pytest.param(
            {"when": {"message": "agent"}, "require": "len(calls) <= 1"},
            ["get(id=1)", "get(id=2)"],
            ["get(id=1)", "+ get(id=2)"],
            id="parallel is not sequential",
        ),
        pytest.param(
            {"when": REFUND, "next": {"result": "refund"}},
            ["refund()"],
            ["refund() -> Error: declined"],
            id="a call succeeded",
        ),
        pytest.param(
            {"when": {"call": "transfer"}, "preceded_by": {"call": "reboot", "by": "user"}},
            ["user reboot()", "transfer()"],
            ["reboot()", "transfer()"],
            id="the user's own call",
        ),
        pytest.param(
            {"when": "start", "eventually": {"call": "transfer"}},
            ["user: A person, please.", "transfer()"],
            ["user: A person, please.", "agent: No."],
            id="a skipped hand-off",
        ),
    ],
)
def test_each_kind_of_rule_fires_with_a_reason(contract, keeps, breaks):
    contracts = one(contract, facts=ORDERS)
    assert verdict(contracts, *keeps) == "passed"
    ((_, reason),) = fires(contracts, *breaks)
    assert len(reason) > 20
