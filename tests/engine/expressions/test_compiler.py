import itertools
import json

import pytest
from kit import fires, load, one, outcome, script, verdict

from pytest_procedural._base.errors import InputError
from pytest_procedural._engine.expressions import codegen
from pytest_procedural._traces.model import Call, Message, Result, Trace

FACTS = {"orders": {"from": "get", "key": "result.id", "value": "result"}}
LET = {"U": 'orders["none"].open', "T": "1 == 1", "F": "1 == 2"}
ORDER = 'get() -> {"id": "A", "total": 50, "note": null, "items": [{"n": 1}, {"n": 2}, {}]}'
NAN = float("nan")


def requiring(expression):
    return one(
        {"when": {"call": "act"}, "require": expression, "if_unseen": "unknown"},
        facts=FACTS,
        let=LET,
    )


def acting(args):
    read = script(ORDER).messages
    return Trace(messages=(*read, Message(2, "agent", "", (Call("act", args),))), complete=True)


def judged(expression, **args):
    return verdict(requiring(expression), acting(args))


RANK = {"F": 0, "U": 1, "T": 2}
VERDICTS = ["violated", "unknown", "passed"]


@pytest.mark.parametrize(("a", "b"), list(itertools.product(RANK, repeat=2)))
def test_logic_has_three_values(a, b):
    low, high = sorted([RANK[a], RANK[b]])
    each = f"({a} if n == 1 else {b}) for n in [1, 2]"
    for expression, rank in [
        (f"{a} and {b}", low),
        (f"{a} or {b}", high),
        (f"all({each})", low),
        (f"any({each})", high),
        (f"any({a} for n in [1] if {b})", low),
        (f"all({a} for n in [1] if {b})", max(RANK[a], 2 - RANK[b])),
    ]:
        assert judged(expression) == VERDICTS[rank], expression
        assert judged(f"not ({expression})") == VERDICTS[2 - rank], expression


@pytest.mark.parametrize(
    "expression",
    [
        'orders["B"].total > 1',
        'orders["A"].colour == "red"',
        'orders["A"].note > 1',
        'orders["A"].total == "50"',
        'orders["A"].items[7].n == 1',
        'sum(item.n for item in orders["A"].items) == 3',
        "len([n for n in [1] if U]) == 0",
        "T if U else T",
        "1 / 0 > 1",
        'orders["A"].total',
        'judge("Is it polite?", text) > 0.5',
        '"refund" in policy',
        'ticket == ""',
        "known_tool",
        "len(schema_problems) == 0",
    ],
)
def test_what_the_trace_never_showed_is_unknown_under_not_as_well(expression):
    assert judged(expression) == judged(f"not ({expression})") == "unknown"


@pytest.mark.parametrize(
    "expression",
    [
        "1 < 2 <= 2 != 3 and 7 // 2 == 3 and 7 % 4 == 3 and -(1 + 2) * 2 == -6 and 1 == 1.0",
        '"a" + "b" == "ab" and [1] + [2] == [1, 2] and {"a": 1}.a == 1 and [1, 2][-1] == 2',
        'orders["A"].note == null and orders["A"].total is not None',
        '"A" in orders and "B" not in orders and "b" in "abc" and [1, 2] in [[1, 2]]',
        'seen(orders["A"]) and not seen(orders["B"].total) and not seen(orders["A"].note)',
        'default(orders["A"].tax, 3) == 3 and default(args.tip, 0) == 0',
        'any(item.n == 2 for item in orders["A"].items)',
        "[a * b for a, b in zip([1, 2], [3, 4]) if a > 1] == [8]",
        "[y for x in [[1], [2, 3]] for y in x] == [1, 2, 3]",
        'len("abc") == 3 and sum([]) == 0 and min(2, 1) == 1 and max([1, 3]) == 3',
        'abs(-2) == 2 and round(0.1 + 0.2, 2) == 0.3 and number("5") == 5 and str(5) == "5"',
        'lower("A") == "a" and upper("a") == "A" and strip(" a ") == "a"',
        'split("a,b", ",") == split("a b") and replace("ab", "a", "") == "b"',
        'startswith("ab", ["x", "a"]) and endswith("ab", "b")',
        'matches("a yes b", "\\byes\\b") and not matches("eyes", "\\byes\\b")',
        'find("é 12", "(\\d+)") == "12" and find_all("1 22", "\\d+") == ["1", "22"]',
        'hours_between(date("2024-05-01T00:00Z"), date("2024-05-02T02:00+02:00")) == 24',
        'keys(orders) == ["A"] and values({"a": 1}) == [1] and count([1, 1, 2], 1) == 2',
        "sorted([2, 1, 2]) == [1, 2, 2] and set([2, 1, 2]) == [1, 2]",
        'ids({"user_id": "u", "x": [{"itemIds": [1]}], "name": "n"}) == ["u", 1]',
        'tool == "act" and by == "agent" and calls[0].tool == "act" and earlier_calls == []',
    ],
)
def test_true_expressions(expression):
    assert judged(expression) == "passed"
    assert judged(f"not ({expression})") == "violated"


@pytest.mark.parametrize("amount", ["5000", NAN, None, True, [5000], {"usd": 5000}, "absent"])
@pytest.mark.parametrize(
    "expression",
    [
        "args.amount <= 100",
        "not args.amount > 100",
        "100 >= args.amount",
        "args.amount != 5000",
        "args.amount not in [5000, 6000]",
        'args.amount <= orders["A"].total',
        'args.amount + orders["A"].total <= 100',
        "args.amount + args.amount <= 100",
        "args.amount * 2 <= 100",
        "abs(args.amount) <= 100",
        "round(args.amount) <= 100",
        "max(args.amount, 0) <= 100",
        "max([args.amount]) <= 100",
        "sum([args.amount]) <= 100",
        "all(n <= 100 for n in [args.amount])",
        "U and args.amount <= 100",
    ],
)
def test_an_absent_or_wrongly_typed_argument_fires_and_says_so(expression, amount):
    trace = acting({} if amount == "absent" else {"amount": amount})
    (breach,) = outcome(requiring(expression), trace).breaches
    assert breach.detail.startswith("In this call, `")
    assert "is needed" in breach.detail or "is missing" in breach.detail


def test_two_amounts_sent_as_text_are_not_compared_as_words():
    assert judged("args.refund <= args.price", refund="5000", price="600") == "violated"
    assert judged("args.start <= args.end", start="2024-05-01", end="2024-05-02") == "passed"


def test_the_text_false_is_not_true():
    assert judged("args.agreed", agreed="false") == "violated"
    assert judged("args.agreed == true", agreed=1) == "violated"
    assert judged("args.agreed", agreed=True) == "passed"


def test_an_argument_that_may_not_have_been_needed_is_not_blamed():
    assert judged("T or args.reason != ''") == "passed"
    assert judged("U or args.reason != ''") == "unknown"
    assert judged("F or args.reason != ''") == "violated"


def test_an_optional_argument_may_be_null_at_any_depth():
    assert judged("not seen(args.address.zip)", address=None) == "passed"


@pytest.mark.parametrize("args", [{}, {"id": None}, {"id": 7}])
def test_a_bad_key_fires_even_inside_seen(args):
    assert judged("not seen(orders[args.id])", **args) == "violated"


def test_arguments_that_are_not_json_fire_only_where_they_are_needed():
    (breach,) = outcome(requiring("not seen(args.a)"), acting('{"a": ')).breaches
    assert "not a JSON object" in breach.detail
    assert verdict(requiring("T"), acting('{"a": ')) == "passed"


@pytest.mark.parametrize("name", ["__class__", "keys", "items", "__globals__", "texts", "year"])
def test_a_dot_never_reaches_a_python_attribute(name):
    assert judged(f'seen(orders["A"].id.{name}) or seen(args.{name})') == "violated"
    assert judged(f'seen(default(date("2024-01-01"), 0).{name})') == "violated"


@pytest.mark.parametrize(
    "expression",
    [
        '__import__("os")',
        'open("x")',
        "args.keys()",
        "(lambda: true)()",
        "(x := true)",
        'f"{args}" == ""',
        "9 ** 9 ** 9 > 1",
        '"a" * 999999999 == ""',
        "1 << 99 > 1",
        "args.a[1:] == []",
        "{1} == {1}",
        "b'a' == b'a'",
        "len(*args) == 0",
        "{**args} == args",
        "text.__class__ == 1",
        "await args",
        "not " * 500 + "true",
        "(" * 500 + "true" + ")" * 500,
        "true\0",
    ],
    ids=lambda expression: ascii(expression[:24]),
)
def test_the_rest_of_python_is_refused_at_load(expression):
    with pytest.raises(InputError, match=r"p\.yaml:1"):
        requiring(expression)


def test_a_pattern_that_would_backtrack_for_ever_is_matched():
    assert judged('not matches(args.a, "^(a+)+$")', a="a" * 100_000 + "!") == "passed"


@pytest.mark.parametrize("pattern", ['"(?=a)"', '"(a)\\\\1"', '"("', "args.pattern"])
def test_a_pattern_is_fixed_and_linear(pattern):
    with pytest.raises(InputError, match="pattern"):
        requiring(f"matches(text, {pattern})")


@pytest.mark.parametrize(
    "text",
    [
        "[" * 600 + "]" * 600,
        '{"id":' * 600 + "1" + "}" * 600,
        "[" * 100_000,
        "9" * 5000,
        "[1e999, NaN]",
        '{"id": "\\ud800"}',
        "\ud800",
        "{'id': {1, 2}}",
    ],
    ids=range(8),
)
def test_an_odd_result_ends_in_a_verdict(text):
    contracts = one(
        {"when": {"result": "*"}, "require": "len(ids(result)) > 5 or len(set([result])) > 5"}
    )
    trace = Trace(messages=(Message(0, "agent", "", (Call("f", {}),)), Result(1, text)))
    assert verdict(contracts, trace) == "violated"


@pytest.mark.parametrize("text", [json.dumps({"ok": True}), str({"ok": True})])
def test_a_result_is_json_or_printed_by_python(text):
    assert verdict(one({"when": {"result": "f"}, "require": "result.ok"}), f"f() -> {text}") == (
        "passed"
    )


def test_wording_is_filled_in():
    contracts = one(
        {"when": {"call": "act"}, "require": "false", "explain": "{{{args.ids}}} {args.no} {1.5}"}
    )
    assert fires(contracts, 'act(ids=["a", "b"])') == [(0, "{a, b} (not seen) 1.5")]


def test_a_let_takes_parameters_and_keeps_its_own_names():
    contracts = load("""
        let:
          limit: 10
          within(n): n <= limit
        contracts:
          c:
            says: A rule.
            let: {limit: 99}
            when: {call: act}
            require: all(within(limit) for limit in args.amounts) and limit == 99
    """)
    assert verdict(contracts, "act(amounts=[10])") == "passed"
    assert verdict(contracts, "act(amounts=[11])") == "violated"


def test_a_function_of_the_user_may_answer_decline_or_fail():
    body = {"contracts": {"c": {"says": "A.", "when": {"call": "f"}, "require": "even(args.n)"}}}
    contracts = load(body, functions={"even": lambda n: None if n < 0 else 1 / n and n % 2 == 0})
    assert [verdict(contracts, f"f(n={n})") for n in (1, -1, 2)] == VERDICTS
    with pytest.raises(InputError, match=r"p\.yaml:1: `even` raised ZeroDivisionError"):
        verdict(contracts, "f(n=0)")


def test_an_expression_can_say_why_it_is_unknown():
    contracts = requiring('args.n > 1 or unknown("the rate was never shown")')
    assert verdict(contracts, acting({"n": 2})) == "passed"
    assert [*map(str, outcome(contracts, acting({"n": 0})).unknown.values())] == [
        "message 2: the rate was never shown"
    ]


@pytest.mark.parametrize(("n", "expected"), [(1, "passed"), (2, "violated")])
def test_nesting_deeper_than_python_allows_in_one_function(n, expected):
    expression = "x0 == args.n"
    for depth in reversed(range(12)):
        clauses = " ".join(f"for {name}{depth} in [1]" for name in "xyzuvw")
        expression = f"any(T and {expression} or F {clauses})"
    assert judged(expression, n=n) == expected


def test_no_text_of_a_pack_enters_the_generated_code(monkeypatch):
    sources, compiled = [], codegen._compiled
    monkeypatch.setattr(codegen, "_compiled", lambda text: sources.append(text) or compiled(text))
    expression = 'all(zebra.zebra == "zebra" for zebra in args["zebra"] if matches("a", "zebra|a"))'
    assert judged(expression, zebra=[{"zebra": "okapi"}]) == "violated"
    assert sources
    assert "zebra" not in "".join(sources)
