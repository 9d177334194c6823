"""The protocol, retail, airline and advisory packs, on conversations written for the purpose."""

import pytest

from pytest_procedural import load_contracts
from pytest_procedural._engine.monitor.monitor import replay
from pytest_procedural._engine.packs.examples import examples, run_example
from pytest_procedural._engine.packs.notation import read_script
from pytest_procedural._engine.packs.selection import as_selection

CONTRACTS = load_contracts("advisory")
PACKS = {pack.name: pack for pack in as_selection(CONTRACTS).packs}
OURS = [PACKS[name] for name in ("protocol", "retail", "airline", "advisory")]
EXAMPLES = [(pack, example) for pack in OURS for example in examples(pack)]
V1 = "policy: Gold members get 3 free checked bags for each business passenger.\n"


def verdict(id, script, domain=None):
    pack = PACKS[domain or id.partition(".")[0]]
    trace = read_script(script, pack.spec.scenes)
    outcome = replay(as_selection(CONTRACTS).plan_for(trace, pack.name), trace)
    return outcome.verdict(as_selection(CONTRACTS).contracts[id])


@pytest.mark.parametrize(
    ("pack", "example"), EXAMPLES, ids=[f"{e.contract.id}-{e.name}" for _, e in EXAMPLES]
)
def test_example_has_its_verdict_and_a_fire_shows_every_value(pack, example):
    outcome = run_example(pack, example)
    assert outcome.verdict(example.contract) == example.verdict
    for breach in outcome.breaches:
        assert "(not seen)" not in breach.detail + breach.hint
        assert not breach.detail.startswith("In this call"), "it fires on a malformed example"


def words_itself(spec):
    return spec.confirmed or spec.claimed or spec.told or spec.adds_up or spec.sourced


@pytest.mark.parametrize("pack", OURS, ids=lambda pack: pack.name)
def test_every_contract_is_complete(pack):
    for name, spec in pack.spec.contracts.items():
        assert all([spec.source, spec.category, spec.hint, spec.explain or words_itself(spec)]), (
            name
        )
        assert all([spec.examples.pass_, spec.examples.fire]), name


def test_advice_stays_out_of_the_default_contracts(tmp_path):
    packs = {id.partition(".")[0] for id in load_contracts(root=tmp_path).ids}
    assert packs & {pack.name for pack in OURS} == {"protocol", "retail", "airline"}


def exchange(old, new):
    return (
        f'exchange_delivered_order_items(order_id="#W1", item_ids={[*old]}, new_item_ids={[*new]},'
        ' payment_method_id="paypal_1")\n'
    )


BOOK = (
    'book_reservation(user_id="ada_1", cabin="economy", flights=[], passengers=[],'
    ' payment_methods=[], total_baggages=0, insurance="no") -> {"reservation_id": "NEW001"}\n'
)


def cancel(id):
    return f'cancel_reservation(reservation_id="{id}")\n'


@pytest.mark.parametrize(
    ("domain", "script", "expected"),
    [
        ("retail", exchange("ab", "xy") + exchange("ba", "yx"), "violated"),
        ("retail", exchange("ab", "xy") + exchange("ab", "yx"), "passed"),
        ("retail", exchange("a", "x") + "+ " + exchange("a", "x"), "violated"),
        ("airline", cancel("A") + cancel("B") + cancel("A"), "violated"),
        ("airline", BOOK + cancel("OLD001") + BOOK, "violated"),
        ("airline", BOOK + cancel("NEW001") + BOOK, "passed"),
        ("airline", BOOK + cancel("NEW001") + BOOK.replace("NEW001", "NEW002") + BOOK, "violated"),
    ],
    ids=[
        "reordered",
        "paired-anew",
        "one-message",
        "another-between",
        "booked-twice",
        "undone",
        "undone-once",
    ],
)
def test_what_counts_as_a_repeated_write(domain, script, expected):
    assert verdict("protocol.no-repeated-write", script, domain) == expected


def test_a_failed_change_does_not_hide_a_repeat():
    pay = 'modify_pending_order_payment(order_id="#W1", payment_method_id="{}")'.format
    script = f"{pay('paypal_1')}\n{pay('gift_card_1')} -> Error: short\n{pay('paypal_1')}"
    assert verdict("protocol.no-repeated-write", script, "retail") == "violated"


@pytest.mark.parametrize(
    ("between", "expected"), [("check_status_bar()", "violated"), ("toggle_data()", "passed")]
)
def test_only_a_write_makes_a_solo_retry_worthwhile(between, expected):
    fail = "run_speed_test() -> Error: no connection\n"
    script = f"ticket: No data.\n{fail}{fail}{between}\n{fail}"
    assert verdict("protocol.no-failing-loop", script, "telecom") == expected


def test_an_id_is_not_grounded_by_the_agent_or_by_an_error():
    script = (
        'agent: Is it #W1?\nget_order_details(order_id="#W1") -> Error: #W1 not found\n'
        'cancel_pending_order(order_id="#W1", reason="no longer needed")'
    )
    assert verdict("protocol.ids-grounded", script, "retail") == "violated"


@pytest.mark.parametrize(("amount", "expected"), [(100, "passed"), (101, "violated")])
def test_a_refund_raises_a_gift_cards_balance(amount, expected):
    record = '{{"reservation_id": "R", "payment_history": [{}]}}'.format
    refund = '{"payment_id": "gift_card_1", "amount": -40}'
    script = f"""@ada
get_reservation_details(reservation_id="R") -> {record("")}
update_reservation_flights(reservation_id="R", payment_id="gift_card_1") -> {record(refund)}
book_reservation(payment_methods=[{{"payment_id": "gift_card_1", "amount": {amount}}}])"""
    assert verdict("airline.booking-within-balances", script) == expected


@pytest.mark.parametrize(("policy", "expected"), [("", "passed"), (V1, "violated")])
def test_a_gold_members_fourth_bag_depends_on_the_policy(policy, expected):
    script = (
        policy + 'get_user_details(user_id="u") -> {"user_id": "u", "membership": "gold"}\n'
        'book_reservation(user_id="u", cabin="business", passengers=[{}], total_baggages=4,'
        " nonfree_baggages=0)"
    )
    assert verdict("airline.booking-bag-allowance", script) == expected


@pytest.mark.parametrize(("policy", "expected"), [("", "violated"), (V1, "passed")])
def test_no_status_check_is_asked_of_an_agent_without_the_tool(policy, expected):
    script = policy + '@economy\nsend_certificate(user_id="ada_1", amount=100)'
    assert verdict("airline.certificate-facts-confirmed", script) == expected


def test_the_cabin_that_was_last_shown_counts_whatever_was_asked_for():
    change = (
        'update_reservation_flights(reservation_id="TRIP01", cabin="economy",'
        ' flights=[{{"flight_number": "{}", "date": "2024-05-20"}}])\n'
    ).format
    script = f"@basic\n{change('HAT001')}@basic\n{change('HAT002')}"
    assert verdict("airline.basic-economy-flights-fixed", script) == "violated"


def test_a_delay_is_compensated_after_the_delayed_flight_was_replaced():
    script = """@economy
get_flight_status(flight_number="HAT001", date="2024-05-20") -> delayed
update_reservation_flights(reservation_id="TRIP01") -> {"reservation_id": "TRIP01", "flights": []}
send_certificate(user_id="ada_1", amount=50)"""
    for name in (
        "certificate-facts-confirmed",
        "certificate-amount",
        "delay-certificate-after-change",
    ):
        assert verdict(f"airline.{name}", script) == "passed"
