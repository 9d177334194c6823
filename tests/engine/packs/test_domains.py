import pytest
from kit import one, script, verdict

from pytest_procedural._engine.packs.selection import as_selection, load_contracts

RULE = "contracts: {c: {says: A., when: start, at_most: 0}}"
PACKS = {
    "manners": "opt_in: true",
    "shop": "include: manners.yaml\nfits: {domains: shop*}\ntools: {buy: {}, ship: {}, help: {}}",
    "bank": "fits: {domains: bank}\ntools: {pay: {}, help: {}}",
    "alone": "fits: {if: solo}",
    "strict": """fits: {if: '"strict" in policy'}""",
}


@pytest.fixture
def folder(tmp_path):
    for name, body in PACKS.items():
        (tmp_path / f"{name}.yaml").write_text(f"version: 1\npack: {name}\n{body}\n{RULE}")
    return tmp_path


def fitted(contracts, *scripts):
    plans = as_selection(contracts).plans_for([script(*text.split("; ")) for text in scripts])
    return [" ".join(plan.pack_names) for plan in plans]


@pytest.mark.parametrize(
    ("text", "packs"),
    [
        ("domain: shop", "manners shop"),
        ("domain: Shop-EU ", "manners shop"),
        ("domain: bank; buy()", "bank"),
        ("domain: store; buy(); ship()", "manners shop"),
        ("MCP__x__Pay()", "bank"),
        ("buy(); ship(); help(); invented()", "manners shop"),
        ("buy(); other(); another()", ""),
        ("help()", ""),
        ("domain: zoo", ""),
        ("ticket: Fix it.", "alone"),
        ("policy: Be strict.", "strict"),
        ("policy: Be kind.", ""),
    ],
)
def test_which_packs_fit(folder, text, packs):
    assert fitted(load_contracts(folder), text) == [packs]


def test_a_trace_that_shows_no_domain_goes_with_its_run(folder):
    assert fitted(load_contracts(folder), "pay()", "help()", "user: Hi.") == ["bank"] * 3


def test_a_run_may_mix_domains(folder):
    assert fitted(load_contracts(folder), "pay()", "buy()") == ["bank", "manners shop"]


def test_a_named_pack_is_taken_at_its_word_unless_the_trace_is_of_another_domain(folder):
    assert fitted(load_contracts(folder / "bank.yaml"), "other()", "domain: zoo") == ["bank", ""]
    assert fitted(load_contracts(folder / "manners.yaml"), "domain: zoo") == ["manners"]


def test_a_contract_applies_by_the_header():
    contracts = one({"applies": '"strict" in policy', "when": {"call": "f"}, "at_most": 0})
    assert verdict(contracts, "policy: Be strict.", "f()") == "violated"
    assert verdict(contracts, "policy: Be kind.", "f()") == "not_triggered"
    assert verdict(contracts, "f()") == "unknown"
