"""What a trace records of itself: its task, its metadata and what it spent."""

import pytest
from kit import load, one, verdict

from pytest_procedural import Guard


@pytest.mark.parametrize(
    ("condition", "good", "bad"),
    [
        ("task != 'refund'", "task: 7", "task: refund"),
        ("tool in metadata.may", "metadata: {'may': ['pay']}", "metadata: {'may': []}"),
        ("cost <= 0.5", "cost: 0", "cost: 0.51"),
        ("duration < 60", "duration: 2.5", "duration: 60"),
        ("tokens <= 10", "tokens: 10", "input_tokens: 8\noutput_tokens: 3"),
        ("input_tokens <= 10", "input_tokens: 0", "input_tokens: 11"),
        ("output_tokens <= 10", "output_tokens: 10", "output_tokens: 11"),
    ],
)
def test_a_field_is_read_where_it_is_recorded_and_unknown_elsewhere(condition, good, bad):
    pack = one({"when": {"call": "pay"}, "require": condition})
    found = [verdict(pack, header, "pay()") for header in (good, bad, "# nothing")]
    assert found == ["passed", "violated", "unknown"]


def test_a_key_that_the_metadata_lacks_is_unknown():
    pack = one({"when": "start", "require": "metadata.tier == 2"})
    assert verdict(pack, "metadata: {'other': 1}", "pay()") == "unknown"


def test_a_packs_own_name_goes_before_a_field():
    facts = {"cost": {"from": "quote", "value": "result"}}
    pack = one({"when": {"call": "pay"}, "require": "cost < 5"}, facts=facts)
    assert verdict(pack, "cost: 1", "quote() -> 9", "pay()") == "violated"


def test_a_guard_leaves_a_budget_to_the_audit():
    budget = {"says": "Be cheap.", "when": {"call": "pay"}, "require": "cost < 1"}
    other = {"says": "Never wipe.", "when": {"call": "wipe"}, "at_most": 0}
    guard = Guard(load({"contracts": {"budget": budget, "other": other}}), unknown="block")
    assert guard.review({"role": "assistant", "tool_calls": [{"name": "pay"}]}).allowed
