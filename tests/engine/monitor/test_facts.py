import random

import pytest
from kit import fires, monitor, one, outcome, script, told, verdict

from pytest_procedural._engine.packs.selection import as_selection
from pytest_procedural._traces.answers import parsing

READS = [
    'get() -> {"id": "A", "n": 1}',
    'get() -> {"id": "B", "n": 5}',
    'get() -> Error: {"id": "A", "n": 9}',
    'get() -> {"id": "A", "n": 2}',
]
UNREADABLE = 'get() -> {"id": "A"}'
FEED = {"from": "get", "value": "result.n"}
KEYED = FEED | {"key": "result.id"}


def remembered(feed, lines, shown="fact", **facts):
    contract = {"when": {"call": "show"}, "require": "false", "explain": f"{{{shown}}}"}
    ((_, detail),) = fires(one(contract, facts={"fact": feed, **facts}), *lines, "show()")
    return detail


def requiring(expression, feed):
    return one({"when": {"call": "act"}, "require": expression}, facts={"fact": feed})


@pytest.mark.parametrize(
    ("keep", "at_first", "whole", "by_key"),
    [
        ("latest", "(not seen)", "2", '{"A": 2, "B": 5}'),
        ("first", "(not seen)", "1", '{"A": 1, "B": 5}'),
        ("all", "[]", "[1, 5, 2]", '{"A": [1, 2], "B": [5]}'),
        ("sum", "0", "8", '{"A": 3, "B": 5}'),
        ("count", "0", "3", '{"A": 2, "B": 1}'),
    ],
)
def test_each_way_of_keeping(keep, at_first, whole, by_key):
    assert remembered(FEED | {"keep": keep}, []) == at_first
    assert remembered(FEED | {"keep": keep}, READS) == whole
    assert remembered(KEYED | {"keep": keep}, READS) == by_key


@pytest.mark.parametrize("filler", [0, 200])
@pytest.mark.parametrize(
    ("word", "said"), [("#W123", True), ("w123", True), ("W12", False), ("", False), ("Zoë", True)]
)
def test_words_are_whole_and_of_any_case(word, said, filler):
    feed = {"from": {"message": "user"}, "value": "text", "keep": "words"}
    lines = ["user: I am ZOË, order W123.", *["user: So."] * filler, f"act(id={word!r})"]
    assert verdict(requiring("args.id in fact", feed), *lines) == ("passed" if said else "violated")


def test_a_newer_value_that_cannot_be_read_does_not_leave_the_older_one_standing():
    contracts = requiring('fact["A"] == 2', KEYED)
    assert verdict(contracts, *READS, "act()") == "passed"
    assert verdict(contracts, *READS, UNREADABLE, "act()") == "unknown"
    assert verdict(contracts, UNREADABLE, *READS, "act()") == "passed"


@pytest.mark.parametrize(
    ("feed", "expression"),
    [
        (FEED, "fact < 100"),
        (FEED, "default(fact, 0) < 100"),
        (KEYED, 'default(fact["A"], 0) < 100'),
        (KEYED, 'not seen(fact["A"])'),
        (KEYED, '"A" not in fact'),
        (KEYED, "sum(values(fact)) < 100"),
    ],
)
def test_a_total_that_missed_a_value_is_unknown_and_not_zero(feed, expression):
    contracts = requiring(expression, feed | {"keep": "sum"})
    assert verdict(contracts, UNREADABLE, *READS, "act()") == "unknown"


def test_a_missed_value_spoils_only_its_own_key():
    contracts = requiring('fact["B"] == 5 and not seen(fact["C"])', KEYED | {"keep": "sum"})
    assert verdict(contracts, UNREADABLE, *READS, "act()") == "passed"


def test_a_list_that_cannot_be_read_spoils_a_count_of_its_items():
    feed = {"from": "get", "for": "item in result", "if": "item > 1", "keep": "count"}
    assert remembered(feed, ["get() -> [2, 3, 1]"]) == "2"
    assert remembered(feed, ["get() -> [2, 3, 1]", "get() -> none"]) == "(not seen)"


def test_one_sure_source_outweighs_a_doubtful_one():
    sources = [{"result": "get", "if": "result.no"}, {"result": "get", "if": "result.n > 0"}]
    assert remembered(FEED | {"from": sources}, READS) == "2"


def test_a_key_may_have_several_parts_and_a_fact_several_feeds():
    feeds = [
        {"from": "get", "key": ["args.a", "args.b"], "value": "text"},
        {"from": "list", "for": "row in result", "key": ["row.a", "row.b"], "value": "row.v"},
    ]
    lines = ['get(a="x", b=1.0) -> one', 'list() -> [{"a": "x", "b": 2, "v": "two"}]']
    assert remembered(feeds, lines, '[fact["x", 1], fact["x", 2]]') == "one, two"


def test_a_fact_may_read_itself():
    assert remembered(FEED | {"value": "max(default(fact, 0), result.n)"}, READS) == "5"


def test_what_a_fact_took_from_another_does_not_grow_with_it():
    feed = {"from": "mark", "value": "history"}
    lines = [READS[0], "mark()", READS[1]]
    assert remembered(feed, lines, "[fact, history]", history=FEED | {"keep": "all"}) == (
        "[[1], [1, 5]]"
    )


def test_a_call_is_not_judged_on_a_result_of_its_own_message():
    contracts = requiring('seen(fact["A"])', KEYED)
    assert verdict(contracts, READS[0], "act()") == "passed"
    assert verdict(contracts, READS[0], "+ act()") == "violated"


def test_a_contract_sees_a_fact_as_it_was_before_the_event():
    contracts = requiring("fact == 0", {"from": {"call": "act"}, "keep": "count"})
    assert [message for message, _ in fires(contracts, "act()", "act()")] == [2]


@pytest.fixture
def decoded(monkeypatch):
    texts, decode = [], parsing.loads
    monkeypatch.setattr(parsing, "loads", lambda text: texts.append(text) or decode(text))
    return texts


def test_a_result_is_parsed_once_however_often_it_is_read(decoded):
    contracts = one(
        {"when": {"call": "act"}, "require": 'a["A"] == b["A"]'},
        facts={"a": KEYED, "b": KEYED, "unread": {"from": "other", "value": "result"}},
    )
    assert verdict(contracts, *READS, "other() -> {}") == "not_triggered"
    assert len(decoded) == len({*decoded}) == len(READS) + 1
    decoded.clear()
    assert verdict(contracts, READS[0], "other() -> {}", "act()", "act()", READS[1]) == "passed"
    assert decoded == ['{"id": "A", "n": 1}', "{}", "ok", "ok", '{"id": "B", "n": 5}']


def test_a_live_monitor_keeps_no_backlog(decoded):
    trace = script(*READS)
    (live := monitor(requiring("len(fact) > 0", KEYED), trace)).feed(trace.messages)
    assert len(decoded) == len(READS)
    assert not live.memory.backlog


LOOKED = ["args.id in orders", "seen(orders[args.id])", 'default(orders[args.id], "") != ""']


@pytest.mark.parametrize("require", LOOKED)
@pytest.mark.parametrize("key", ["result.id", "args.id"])
@pytest.mark.parametrize("answer", ["Order A is pending.", '{"id": "A", "state": 1}', "pending"])
def test_a_result_that_cannot_be_read_is_not_taken_for_none(require, key, answer):
    facts = {"orders": {"from": "get", "key": key, "value": "result.status"}}
    contracts = one({"when": {"call": "cancel"}, "require": require}, facts=facts)
    readable = 'get(id="A") -> {"id": "A", "status": "pending"}'
    assert verdict(contracts, f'get(id="A") -> {answer}', 'cancel(id="A")') == "unknown"
    assert verdict(contracts, f'get(id="A") -> {answer}', readable, 'cancel(id="A")') == "passed"
    assert verdict(contracts, readable, 'cancel(id="B")') == "violated"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [("Orders A and B.", "unknown"), ("ok", "violated"), ('{"user": "ada"}', "violated")],
)
def test_only_the_keys_that_a_result_could_be_about_become_unknown(answer, expected):
    facts = {"orders": {"from": "get", "key": "result.id"}}
    contracts = one({"when": {"call": "cancel"}, "require": LOOKED[0]}, facts=facts)
    assert verdict(contracts, f'get(id="A") -> {answer}', 'cancel(id="B")') == expected


def test_an_empty_list_was_read_and_holds_nothing():
    facts = {"first": {"from": "search", "value": "result[0]"}}
    contracts = one({"when": {"call": "book"}, "require": "seen(first)"}, facts=facts)
    assert verdict(contracts, "search() -> []", "book()") == "violated"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [("Order A is pending.", "unknown"), ('[{"n": 1}]', "unknown"), ('{"id": "A"}', "violated")],
)
@pytest.mark.parametrize("looked", ["seen(orders[args.id].n)", "args.id in copies"])
def test_a_fact_that_kept_no_record_does_not_show_that_nobody_looked(looked, answer, expected):
    facts = {
        "orders": {"from": "get", "key": "args.id", "value": "result"},
        "copies": {"from": {"call": "pin"}, "key": "orders[args.id].n"},
    }
    contracts = one({"when": {"call": "cancel"}, "require": looked}, facts=facts)
    lines = f'get(id="A") -> {answer}', 'pin(id="A")', 'cancel(id="A")'
    assert verdict(contracts, *lines) == expected


def test_the_reason_names_the_result_that_could_not_be_read():
    facts = {"orders": {"from": "get", "key": "result.id"}}
    contracts = one({"when": {"call": "cancel"}, "require": LOOKED[0]}, facts=facts)
    (doubt,) = outcome(contracts, script("get() -> Order A.", 'cancel(id="A")')).unknown.values()
    assert doubt.reason == (
        "the answer of `get` in message 1 left `orders` unknown: "
        '`result` is "Order A.", where a record is needed'
    )


@pytest.mark.parametrize("seed", range(40))
def test_a_long_backlog_gives_what_taking_in_each_event_would(seed):
    feeds = [
        {"from": "get", "for": "x in result", "if": "x.on", "value": "x.n"},
        {"from": {"call": "put"}, "value": "args.n"},
    ]
    pack = one({"when": {"call": "ask"}, "require": "default(last, 0) < 0"}, facts={"last": feeds})
    lines = ['get() -> [{"on": true, "n": 1}]', 'get() -> [{"on": true, "n": 2}, {"on": true}]']
    lines += ["get() -> prose", "put(n=3)", "put()", "ask()", *["get() -> []"] * (6 + seed)]
    trace = script(*random.Random(seed).choices(lines, k=60), "ask()")
    found = []
    for live in (True, False):
        (watching := monitor(pack, trace, live=live)).feed(trace.messages)
        found.append(told(watching.finish(complete=True)))
    assert found[0] == found[1]


@pytest.mark.parametrize(("answer", "expected"), [("ok", "passed"), ("shipped", "unknown")])
def test_an_acknowledgement_leaves_what_was_known(answer, expected):
    facts = {"orders": {"from": "get", "key": "result.id", "value": "result.status"}}
    contracts = one({"when": {"call": "act"}, "require": 'orders["A"] == "open"'}, facts=facts)
    lines = 'get() -> {"id": "A", "status": "open"}', f'get(id="A") -> {answer}', "act()"
    assert verdict(contracts, *lines) == expected


@pytest.mark.parametrize(
    ("value", "answer", "expected"),
    [
        ("default(result.recall, false)", '{"make": "Ford"}', "passed"),
        ("default(result.recall, false)", "ok", "passed"),
        ("default(result.recall, false)", "It has a recall.", "unknown"),
        ('default(result.recall, "a recall" in text)', "It has a recall.", "violated"),
    ],
)
def test_prose_is_not_a_record_that_lacks_an_optional_field(value, answer, expected):
    pack = requiring("not fact", {"from": "get", "value": value})
    assert verdict(pack, f"get() -> {answer}", "act()") == expected


def test_the_sources_of_a_contract_have_one_order_in_every_run():
    """Lint tries its mutants in this order, and stops after so many."""
    facts = {name: {"from": f"get_{name}"} for name in "dhbfagce"}
    pack = one({"when": {"call": "act"}, "require": " and ".join(facts)}, facts=facts)
    (contract,) = as_selection(pack).contracts.values()
    tools = [pattern.tools for pattern in contract.sources]
    assert tools == [(f"get_{name}",) for name in "hgfedcba"]
