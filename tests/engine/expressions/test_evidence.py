from kit import one, outcome, script, verdict

from pytest_procedural._traces.model import Call, Message, Trace

FACTS = {"orders": {"from": "get", "key": "result.id", "value": "result"}}
LET = {"U": 'orders["none"].open', "T": "1 == 1", "F": "1 == 2"}
ORDER = 'get() -> {"id": "A", "total": 50, "note": null, "items": [{"n": 1}, {"n": 2}, {}]}'


def requiring(expression):
    return one({"when": {"call": "act"}, "require": expression}, facts=FACTS, let=LET)


def acting(args):
    read = script(ORDER).messages
    return Trace(messages=(*read, Message(2, "agent", "", (Call("act", args),))), complete=True)


def judged(expression, **args):
    return verdict(requiring(expression), acting(args))


def test_a_fire_shows_the_deciding_values_and_where_they_came_from():
    contracts = requiring("T and all(n <= orders[args.id].total for n in args.amounts)")
    (breach,) = outcome(contracts, acting({"id": "A", "amounts": [10, 70, 90]})).breaches
    assert [(e.name, e.value, e.message) for e in breach.evidence] == [
        ("args.amounts[*]", "70", 2),
        ("orders[args.id].total", "50", 1),
        ("args.id", '"A"', 2),
    ]


def test_a_quantifier_that_never_ran_can_be_explained():
    assert judged('default(any(item.n > 0 for item in orders["B"].items), false)') == "violated"
