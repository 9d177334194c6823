import pytest
from kit import fires, one, verdict

from pytest_procedural import InputError

EACH = {"call": "f", "for": "x in args.xs"}


def test_each_item_fires_for_itself():
    pack = one({"when": EACH, "require": "x < 2", "explain": "{x}"})
    assert fires(pack, "f(xs=[1, 2, 3])") == [(0, "2"), (0, "3")]
    assert verdict(pack, "f(xs=[])") == "not_triggered"
    assert fires(pack, "f()") == [(0, "In this call, `args.xs` is missing.")]


def test_a_list_that_is_unknown_leaves_the_contract_unknown():
    pack = one({"when": {"result": "f", "for": "x in result.xs"}, "require": "x < 2"})
    assert verdict(pack, "f() -> {}") == "unknown"


def test_items_keep_their_order():
    pack = one({"when": {**EACH, "if": "x == 2"}, "preceded_by": {**EACH, "if": "x == 1"}})
    assert verdict(pack, "f(xs=[1, 2])") == "passed"
    assert verdict(pack, "f(xs=[2, 1])") == "violated"


def test_a_failed_call_takes_back_each_of_its_items():
    pack = one({"when": EACH, "per": "x", "at_most": 1})
    assert verdict(pack, "f(xs=[1, 2]) -> Error: no", "f(xs=[1, 2])") == "passed"
    assert len(fires(pack, "f(xs=[1, 2])", "f(xs=[1, 2, 3])")) == 2


def test_the_next_item_is_the_next_event():
    pack = one({"when": {**EACH, "if": "x == 1"}, "next": {**EACH, "if": "x == 2"}})
    assert verdict(pack, "f(xs=[1])", "f(xs=[2])") == "passed"
    assert verdict(pack, "f(xs=[1, 3, 2])") == "violated"


def test_a_variable_must_belong_to_every_trigger():
    with pytest.raises(InputError, match="unknown name `x`"):
        one({"when": [EACH, {"call": "g"}], "require": "x < 2"})


def test_a_fact_has_its_own_for():
    with pytest.raises(InputError, match="Give the fact the `for`"):
        one({"when": "end", "require": "seen(a)"}, facts={"a": {"from": EACH}})


def test_a_turn_ends_with_a_message_that_makes_no_call():
    pack = one({"when": {"call": "edit"}, "eventually": {"call": "test"}, "before": "turn_end"})
    assert verdict(pack, "edit()", "agent: Testing.", "+ test()", "agent: Done.") == "passed"
    assert [at for at, _ in fires(pack, "edit()", "agent: Done.", "user: Ok.", "test()")] == [2]
