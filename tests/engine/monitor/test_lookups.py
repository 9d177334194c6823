"""Not looking is the agent's fault, and not showing is the log's."""

import pytest
from kit import load, monitor, one, outcome, script, verdict
from msgspec.structs import replace

from pytest_procedural._engine.monitor.fires import to_fire
from pytest_procedural._traces.model import BEFORE, CALLS, Unread

ORDERS = {"orders": {"from": "get_order", "key": "result.id", "value": "result"}}
PENDING = 'orders[args.id].status == "pending"'
ON_CANCEL = {"call": "cancel"}
CANCEL = 'cancel(id="A")'
READ = 'get_order(id="A") -> {"id": "A", "status": "pending"}'
REOPEN = READ.replace("get_order", "reopen")


def pending(facts=ORDERS, pack=None, **keys):
    return one({"when": ON_CANCEL, "require": PENDING, **keys}, facts=facts, **(pack or {}))


def reason(contracts, *lines):
    (why,) = outcome(contracts, script(*lines)).unknown.values()
    return why


def test_the_fire_says_what_was_never_looked_up_and_which_call_would_have_shown_it():
    (fire,) = map(to_fire, outcome(pending(), script(CANCEL)).breaches)
    assert (fire.unchecked, fire.blockable, fire.tool) == (True, True, "cancel")
    assert fire.explanation == (
        'A rule. The agent never looked up `orders` for "A", which a call of `get_order` would '
        "have shown."
    )
    assert fire.hint.startswith("Call `get_order` first")
    (checked,) = outcome(pending(), script(READ.replace("pending", "sent"), CANCEL)).breaches
    assert not to_fire(checked).unchecked


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([READ, CANCEL], "passed"),
        (['get_order(id="A") -> Error: busy', CANCEL], "violated"),
        ([READ.replace('"A"', '"B"'), CANCEL], "violated"),
        ([READ, f"+ {CANCEL}"], "violated"),
        ([CANCEL, READ], "violated"),
        ([CANCEL, "..."], "violated"),
        (['get_order(id="A") -> It is pending.', CANCEL], "unknown"),
        (['get_order(id="A") -> {"order": "A"}', CANCEL], "unknown"),
        (['get_order(id="A") -> {"id": "A", "state": "pending"}', CANCEL], "unknown"),
        (['get_order(id="A") -> {"id": "#A", "status": "pending"}', CANCEL], "unknown"),
        (['tools: {"cancel": {}}', CANCEL], "unknown"),
        (['tools: {"cancel": {}, "mcp__shop__get_order": {}}', CANCEL], "violated"),
    ],
)
def test_who_is_at_fault(lines, expected):
    assert verdict(pending(), *lines) == expected


@pytest.mark.parametrize(
    "lacking",
    [
        {"gaps": frozenset({"results"})},
        {"unread": (Unread("it began earlier", CALLS, BEFORE),)},
        {"unread": (Unread("a call was not read", CALLS),)},
    ],
)
def test_a_log_that_could_hide_the_look_up_gives_unknown(lacking):
    assert verdict(pending(), replace(script(CANCEL), **lacking)) == "unknown"


def test_an_unread_part_that_cannot_hold_the_look_up_excuses_nothing():
    later, other = Unread("later", CALLS, 5), Unread("other", CALLS, tools=frozenset({"mail"}))
    assert verdict(pending(), replace(script(CANCEL), unread=(later, other))) == "violated"


@pytest.mark.parametrize(
    ("feed", "tools"),
    [
        ({"from": {"message": "user"}, "key": "text"}, {}),
        ({"from": {"result": "get_order", "by": "user"}, "key": "result.id"}, {}),
        ({"from": "cancel", "key": "result.id"}, {}),
        ({"from": "refund", "key": "args.id", "value": "1", "keep": "sum"}, {}),
        ({"from": "edit", "key": "result.id"}, {"edit": {"effect": "write"}, "cancel": {}}),
        ({"from": "peek", "key": "result.id"}, {"peek": {"by": "user"}, "cancel": {}}),
    ],
    ids=["words", "the user's call", "itself", "a total", "a write", "the user's tool"],
)
def test_a_fact_that_no_look_up_of_the_agents_shows_stays_unknown(feed, tools):
    assert verdict(pending({"orders": feed}, {"tools": tools}), CANCEL) == "unknown"


@pytest.mark.parametrize("condition", [f"{PENDING} or {{}}", f"{{}} or {PENDING}"])
def test_the_agent_is_blamed_only_if_nothing_else_is_unknown(condition):
    assert verdict(pending(require=condition.format("cost < 1")), CANCEL) == "unknown"
    assert verdict(pending(require=condition.format("1 > 2")), CANCEL) == "violated"
    assert verdict(pending(require=condition.format("1 < 2")), CANCEL) == "passed"


@pytest.mark.parametrize(
    "form",
    [
        {"require": "args.id == 'B'"},
        {"at_most": 0},
        {"preceded_by": {"result": "ask"}},
        {"eventually": {"call": "mail"}},
        {"confirmed": {}},
    ],
)
def test_every_form_fires_where_the_look_up_would_have_said_whether_it_applies(form):
    contracts = one({"when": {**ON_CANCEL, "if": PENDING}, **form}, facts=ORDERS)
    assert [bool(b.unchecked) for b in outcome(contracts, script(CANCEL)).breaches] == [True]


def test_a_look_up_is_not_needed_where_the_rule_holds_either_way():
    contracts = one({"when": {**ON_CANCEL, "if": PENDING}, "require": "true"}, facts=ORDERS)
    assert verdict(contracts, CANCEL) == "passed"


def test_a_fact_without_a_key_a_derived_one_and_a_search_of_an_empty_one():
    facts = {
        "limit": {"from": "get_limit", "value": "result"},
        "left": [
            {"from": "get_left", "value": "result"},
            {"from": "pay", "value": "left - args.amount"},
        ],
        **ORDERS,
    }
    for condition in ("limit > 0", "left > 0", "[o for o in values(orders) if o.new][0].new"):
        assert verdict(pending(facts, require=condition), "pay(amount=1)", CANCEL) == "violated"


def test_an_optional_look_up_is_unknown_and_says_what_would_settle_it():
    why = reason(pending(if_unseen="unknown"), CANCEL)
    assert str(why) == 'message 0: the agent never looked up `orders` for "A"'
    assert why.remedy == "A call of `get_order` would show it."


def test_a_reason_speaks_of_the_conversation():
    why = reason(pending(), 'get_order(id="A") -> {"id": "A", "state": "new"}', CANCEL)
    assert why.reason == 'there is no "status" in {"id": "A", "state": "new"}'
    sought = pending(require="[o for o in values(orders) if o.status == 'x'][0].new")
    assert reason(sought, READ, CANCEL).reason.startswith("nothing that the conversation had shown")
    said = pending(require='unknown("it rains", "Wait.")')
    assert reason(said, CANCEL)[:2] == ("it rains", "Wait.")


def charged(contracts, *lines, facts=ORDERS):
    """The contracts that fire, and for each unknown one the fire that it echoes."""
    named = {id: {"says": "A rule.", "when": ON_CANCEL, **keys} for id, keys in contracts.items()}
    found = outcome(load({"facts": facts, "contracts": named}), script(*lines))
    echoes = {c.id[2:]: why.echoes and why.echoes.id[2:] for c, why in found.unknown.items()}
    return sorted(breach.contract.id[2:] for breach in found.breaches), echoes


@pytest.mark.parametrize(
    "twin",
    [
        {"require": "seen(orders[args.id])"},
        {"require": "args.id in orders"},
        {"require": "len(orders) > 0"},
        {"preceded_by": {"result": "get_*"}},
    ],
)
def test_a_contract_that_demands_the_look_up_takes_the_fire(twin):
    rules = {"a": {"require": PENDING, "severity": "critical"}, "twin": twin}
    assert charged(rules, CANCEL) == (["twin"], {"a": "twin"})


@pytest.mark.parametrize("severity", ["major", "critical"])
def test_a_minor_contract_does_not_take_the_fire_from_a_graver_one(severity):
    graver = {"require": PENDING, "severity": severity}
    twin = {"require": "seen(orders[args.id])", "severity": "minor"}
    rules = {"a": graver, "b": graver, "twin": twin}
    assert charged(rules, CANCEL) == (["a", "twin"], {"b": "a"})


def test_the_most_severe_takes_it_and_an_optional_one_never_does():
    rules = {
        "a": {"require": PENDING},
        "b": {"require": PENDING, "severity": "critical", "if_unseen": "unknown"},
        "c": {"require": PENDING, "severity": "critical"},
    }
    assert charged(rules, CANCEL) == (["c"], {"a": "c", "b": "c"})


def test_two_facts_of_one_call_are_one_look_up():
    facts = {**ORDERS, "totals": {"from": "get_order", "key": "result.id", "value": "result.total"}}
    rules = {"a": {"require": PENDING}, "b": {"require": "totals[args.id] < 9"}}
    assert charged(rules, CANCEL, facts=facts) == (["a"], {"b": "a"})


def test_another_look_up_another_call_or_another_cause_is_another_fire():
    rules = {"a": {"require": PENDING}, "b": {"require": 'orders["B"].new'}, "c": {"at_most": 0}}
    assert charged(rules, CANCEL) == (["a", "b", "c"], {})
    assert charged({"a": rules["a"]}, CANCEL, 'cancel(id="C")') == (["a", "a"], {})


def test_an_echo_hides_no_other_reason():
    rules = {"a": {"require": PENDING}, "twin": {"preceded_by": {"result": "get_order"}}}
    assert charged(rules, CANCEL, 'get_order(id="A") -> Fine.', CANCEL) == (["twin"], {"a": None})


def listed(**fact):
    return {"listed": {"from": "list_holds", "for": "h in result", **fact}}


@pytest.mark.parametrize(
    ("facts", "condition"),
    [
        (listed(key="h.id"), "args.id not in listed"),
        (listed(value="h.id", keep="all"), "args.id not in listed"),
        (listed(value="h.due", keep="sum"), "listed == 0"),
        (listed(key="h.id", value="h"), "all(h.id != args.id for h in values(listed))"),
        (listed(key="args.user", value="h.id", keep="all"), 'args.id not in listed["u"]'),
    ],
)
def test_a_list_that_was_never_asked_for_is_not_an_empty_one(facts, condition):
    contracts = one({"when": ON_CANCEL, "require": condition}, facts=facts)
    (blind,) = outcome(contracts, script(CANCEL)).breaches
    assert blind.unchecked
    assert verdict(contracts, script('list_holds(user="u") -> []', CANCEL)) == "passed"
    held = 'list_holds(user="u") -> [{"id": "A", "due": 5}]'
    (seen,) = outcome(contracts, script(held, CANCEL)).breaches
    assert not seen.unchecked


def test_a_trigger_needs_its_list_too():
    when = {**ON_CANCEL, "if": "args.id in listed"}
    contracts = one({"when": when, "at_most": 0}, facts=listed(key="h.id"))
    assert verdict(contracts, script(CANCEL)) == "violated"
    assert verdict(contracts, script("list_holds() -> []", CANCEL)) == "not_triggered"


def test_what_a_declared_write_lists_is_empty_until_it_runs():
    tools = {"list_holds": {"effect": "write"}, "cancel": {}}
    keys = {"when": ON_CANCEL, "require": "args.id not in listed"}
    assert verdict(one(keys, facts=listed(key="h.id"), tools=tools), script(CANCEL)) == "passed"


def test_a_contract_that_demands_the_listing_keeps_its_own_fire():
    contracts = one({"when": ON_CANCEL, "require": "args.id in listed"}, facts=listed(key="h.id"))
    (fire,) = outcome(contracts, script(CANCEL)).breaches
    assert not fire.unchecked


@pytest.mark.parametrize(
    ("answer", "expected"),
    [("Order B not found.", "violated"), ("[]", "violated"), ("B became order a.", "unknown")],
)
def test_prose_about_one_record_is_no_look_up_of_another(answer, expected):
    assert verdict(pending(), script(f'get_order(id="B") -> {answer}', CANCEL)) == expected


def test_only_a_declared_read_is_recommended_without_a_caution():
    def hint(**pack):
        return outcome(pending(pack=pack), script(CANCEL)).breaches[0].hint

    assert (
        hint() == "Call `get_order` first, provided that it only reads, and act on what it shows."
    )
    declared = hint(tools={"get_order": {"effect": "read"}, "cancel": {}})
    assert declared == "Call `get_order` first, and act on what it shows."


@pytest.mark.parametrize(
    ("id", "words"),
    [("A", "Message 1 is a failure, so the agent never saw"), ("B", "never looked")],
)
def test_a_look_up_that_failed_is_not_said_never_to_have_been_made(id, words):
    (fire,) = outcome(pending(), script(f'get_order(id="{id}") -> Error: down', CANCEL)).breaches
    assert words in fire.detail


AT_RESULT = {"result": "cancel"}
SENT = {**AT_RESULT, "if": 'orders[args.id].status == "sent"'}


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize(
    ("keys", "unchecked"),
    [
        ({"when": AT_RESULT, "require": PENDING}, True),
        ({"when": AT_RESULT, "require": "seen(orders[args.id])"}, False),
        ({"when": AT_RESULT, "require": "args.id not in listed"}, True),
        ({"when": AT_RESULT, "preceded_by": {"result": "get_order"}}, False),
        ({"when": AT_RESULT, "per": "args.id", "preceded_by": {"result": "get_order"}}, False),
        ({"when": SENT, "require": "false"}, True),
        ({"when": SENT, "require": PENDING}, True),
        ({"when": SENT, "at_most": 0}, True),
        ({"when": SENT, "eventually": {"call": "mail"}}, True),
    ],
)
def test_a_look_up_in_the_message_of_the_call_comes_too_late_for_its_result(keys, unchecked, live):
    contracts = one(keys, facts=ORDERS | listed(key="h.id"))

    def fired(*lines):
        judge = monitor(contracts, trace := script(*lines), live=live)
        judge.feed(trace.messages)
        found = judge.finish(complete=True)
        assert not found.unknown
        return [(breach.event.message, bool(breach.unchecked)) for breach in found.breaches]

    holds = "+ list_holds() -> []"
    assert fired(READ, holds, f"+ {CANCEL}") == [(3, unchecked)]
    assert fired(READ, holds, f"+ {CANCEL}", CANCEL) == [(3, unchecked)]
    assert fired(READ, holds, CANCEL) == []
    assert fired(READ, holds, READ, holds, f"+ {CANCEL}") == []


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("keep", ["all", "words"])
def test_a_late_look_up_adds_nothing_to_what_earlier_ones_gathered(keep, live):
    facts = {"ids": {"from": "get_order", "value": "result.id", "keep": keep}}
    contracts = one({"when": AT_RESULT, "require": "args.id in ids"}, facts=facts)
    other = 'cancel(id="B")'
    trace = script(READ, READ.replace("A", "B"), f"+ {other}", f"+ {CANCEL}", other)
    (judge := monitor(contracts, trace, live=live)).feed(trace.messages)
    assert [breach.event.message for breach in judge.finish(complete=True).breaches] == [4]


def test_a_late_look_up_counts_for_no_call_of_its_message_though_its_fact_is_read_last():
    facts = ORDERS | {"users": {**ORDERS["orders"], "from": "get_user"}}
    either = "seen(orders[args.id]) or seen(users[args.id])"
    contracts = one({"when": AT_RESULT, "require": either}, facts=facts)
    lines = READ, f"+ {READ.replace('order', 'user')}", f"+ {CANCEL}", f"+ {CANCEL}"
    assert [breach.event.message for breach in outcome(contracts, script(*lines)).breaches] == [
        3,
        4,
    ]


def test_a_late_look_up_that_shows_a_breach_keeps_that_fire():
    lines = READ.replace("pending", "sent"), f"+ {CANCEL}"
    (fire,) = outcome(pending(when=AT_RESULT), script(*lines)).breaches
    assert not fire.unchecked


def test_calls_that_code_makes_in_order_know_each_others_results():
    asked, *results = (trace := script(READ, f"+ {CANCEL}")).messages
    in_order = replace(trace, messages=(replace(asked, in_order=True), *results))
    assert verdict(pending(when=AT_RESULT), in_order) == "passed"


def test_a_write_in_the_same_message_does_precede_a_result():
    tools = {"pay": {"effect": "write"}, "cancel": {}}
    contracts = one({"when": AT_RESULT, "preceded_by": {"result": "pay"}}, tools=tools)
    assert verdict(contracts, "pay() -> ok", f"+ {CANCEL}") == "passed"


@pytest.mark.parametrize(("id", "expected"), [("A", "passed"), ("B", "violated")])
def test_a_late_look_up_for_every_key_leaves_each_key_as_it_was(id, expected):
    wanted = [{"result": "get_order"}, {"result": "get_all", "any_key": True}]
    contracts = one({"when": AT_RESULT, "per": "args.id", "preceded_by": wanted})
    lines = READ, "get_all() -> []", f'+ get_order(id="{id}") -> ok', f'+ cancel(id="{id}")'
    assert verdict(contracts, *lines) == expected


BARE = 'get_order(id="A") -> {"id": "A"}'


def test_the_remedy_for_a_missing_field_is_default():
    assert "read it with `default`" in reason(pending(), BARE, CANCEL).remedy


@pytest.mark.parametrize(
    "keys",
    [
        {"require": 'default(orders[args.id].status, "pending") == "pending"'},
        {"require": "not default(orders[args.id].hold.active, false)"},
        {"require": "not default(order.held, false)", "let": {"order": "orders[args.id]"}},
        {"require": "not default(last.held, false)"},
        {"require": "false", "when": {**ON_CANCEL, "if": "default(orders[args.id].held, false)"}},
    ],
)
def test_default_covers_a_missing_field_and_not_a_skipped_look_up(keys):
    contracts = pending({**ORDERS, "last": {"from": "get_order", "value": "result"}}, **keys)
    assert verdict(contracts, BARE, CANCEL) in ("passed", "not_triggered")
    for lines in ([CANCEL], ['get_order(id="A") -> Error: busy', CANCEL], [BARE, f"+ {CANCEL}"]):
        (fire,) = map(to_fire, outcome(contracts, script(*lines)).breaches)
        assert fire.unchecked


@pytest.mark.parametrize(
    "condition",
    [
        "not default(default(orders[args.id], {}).held, false)",
        "not (orders[args.id].held if seen(orders[args.id].held) else false)",
        "default(refunds[args.id].amount, 0) == 0",
        'default(orders[args.id].status, listed.status) == "pending"',
    ],
)
def test_default_covers_a_record_that_the_agent_need_not_look_up(condition):
    facts = {
        **ORDERS,
        "refunds": {"from": "refund", "key": "args.id", "value": "result"},
        "listed": {"from": "get_latest", "value": "result"},
    }
    tools = {"refund": {"effect": "write"}, "get_order": {}, "get_latest": {}, "cancel": {}}
    contracts = pending(facts, {"tools": tools}, require=condition)
    assert verdict(contracts, READ.replace("get_order", "get_latest"), CANCEL) == "passed"


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("more", [{}, {"within": "1h"}, {"until": "edit"}])
@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ((READ.replace("pending", "sent"), READ, f"+ {CANCEL}"), "violated"),
        ((READ, READ, f"+ {CANCEL}"), "passed"),
        ((READ.replace("A", "B"), READ, '+ edit(id="B")', f"+ {CANCEL}"), "violated"),
        ((READ.replace("pending", "sent"), READ, f"+ {REOPEN}", f"+ {CANCEL}"), "passed"),
        ((READ.replace("A", "B"), f"+ {REOPEN}", f"+ {CANCEL}"), "passed"),
    ],
)
def test_a_late_look_up_replaces_nothing_and_a_write_beside_it_does(lines, expected, more, live):
    fact = {"from": ["get_order", "reopen"], "key": "args.id", "value": "result", **more}
    tools = {name: {"effect": "write"} for name in ("reopen", "edit", "cancel")}
    pack = {"tools": tools | {"get_order": {"effect": "read"}}}
    contracts = pending({"orders": fact}, pack, when=AT_RESULT)
    trace = script("time: 2026-03-01T15:00Z", *lines)
    (judge := monitor(contracts, trace, live=live)).feed(trace.messages)
    (contract,) = judge.plan.contracts
    assert judge.finish(complete=True).verdict(contract) == expected


def test_a_late_look_up_does_not_bring_back_an_entry_that_lapsed_beside_it():
    facts = {"orders": {**ORDERS["orders"], "key": "args.id", "until": "edit"}}
    lines = READ, READ, '+ edit(id="A")', f"+ {READ}", f"+ {CANCEL}"
    assert verdict(pending(facts, when=AT_RESULT), script(*lines)) == "violated"


def beside_a_late_look_up(fact, require, *lines):
    tools = {"get": {"effect": "read"}, "put": {"effect": "write"}, "cancel": {"effect": "write"}}
    contracts = one({"when": AT_RESULT, "require": require}, facts={"f": fact}, tools=tools)
    return verdict(contracts, script("time: 2026-03-01T15:00Z", *lines, f"+ {CANCEL}"))


@pytest.mark.parametrize("more", [{}, {"within": "1h"}])
@pytest.mark.parametrize(
    ("keep", "known"),
    [("all", "f == [1, 10]"), ("sum", "f == 11"), ("count", "f == 2"), ("words", '"5" not in f')],
)
def test_a_write_after_a_late_look_up_adds_to_what_was_known(keep, known, more):
    fact = {"from": ["get", "put"], "for": "n in result", "value": "n", "keep": keep, **more}
    lines = "get() -> [1]", "get() -> [5]", "+ put() -> [10]"
    present = "10 in f" if keep == "all" else '"10" in f' if keep == "words" else "f > 1"
    assert beside_a_late_look_up(fact, present, *lines) == "passed"
    assert beside_a_late_look_up(fact, f"not ({known})", *lines) == "violated"


@pytest.mark.parametrize(
    ("earlier", "expected"),
    [((), "violated"), (("get() -> 3",), "violated"), (("get() -> 9",), "passed")],
)
def test_a_value_that_is_worked_out_from_a_late_look_up_is_late_too(earlier, expected):
    fact = [{"from": "get", "value": "result"}, {"from": "put", "value": "f - args.n"}]
    assert beside_a_late_look_up(fact, "f > 0", *earlier, "get() -> 10", "+ put(n=5)") == expected


def test_hiding_a_late_look_up_leaves_the_keys_in_their_order():
    fact = {"from": ["get", "put"], "key": "args.id", "value": "result"}
    lines = 'get(id="A") -> 1', '+ put(id="B") -> 2', f"+ {CANCEL}"
    assert beside_a_late_look_up(fact, 'keys(f)[-1] == "B"', *lines) == "passed"
