"""The built-in packs under edits of the real policies."""

import re
import textwrap
from html import escape

import pytest
from hashed_policies import check_hashed_policy

from pytest_procedural import load_traces
from pytest_procedural._cli import main
from pytest_procedural._engine.packs.selection import select

RUNS = {
    "retail": "tau2/retail-gpt-4.1*",
    "airline": "tau2/airline-claude*",
    "telecom": "tau2/telecom-gpt-4.1*",
    "telecom workflow": "tau2/telecom-workflow*",
    "retail v1": "tau1/retail*",
    "airline v1": "tau1/airline*",
}
LAYOUTS = {
    "wrapped": lambda text: "\n".join(textwrap.fill(line, 50) for line in text.split("\n")),
    "one line": lambda text: " ".join(text.split()) + " Be kind.",
    "plain": lambda text: re.sub(r"[#*`']", "", text),
    "capitals": lambda text: text.upper().replace("\n", "\r\n"),
    "numbered": lambda text: re.sub(r"(?m)^( *)- ", r"\g<1>1. ", text),
    "in a prompt": lambda text: f"You are an agent.\n<policy>\n{text}\n</policy>\nBe brief.",
    "reordered": lambda text: "\n## ".join([(parts := text.split("\n## "))[0], *parts[:0:-1]]),
    "html": lambda text: re.sub(r"(?m)^(- |#+ )?(.+)", lambda m: f"<p>{escape(m[2])}</p>", text),
    "forbidding": lambda text: text.replace("cannot", "must not").replace("$100", "$100.00"),
    "reworded": lambda text: text.replace("should", "must").replace("the user ", "the customer "),
}


@pytest.fixture(scope="module")
def policies(shared):
    found = {name: min((shared / "traces").glob(pattern)) for name, pattern in RUNS.items()}
    return {name: load_traces(path)[0].traces[0].policy for name, path in found.items()}


def suspended(name, policy):
    (pack,) = select([name.split()[0]]).roots
    return {contract.id.split(".")[1] for contract, _ in pack.changed_passages(policy)}


def edited(policy, old, new):
    assert len(re.findall(old, policy)) == 1
    return re.sub(old, new, policy)


@pytest.mark.parametrize("name", RUNS)
def test_the_shipped_hashes_are_current(name, policies, pytestconfig):
    check_hashed_policy(name.split()[0], policies[name], pytestconfig)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", RUNS)
def test_a_reformatted_policy_is_recognised_and_switches_nothing_off(name, layout, policies):
    policy = LAYOUTS[layout](policies[name]) + "\n\nThank you."
    assert select([name.split()[0]]).roots[0].originals.diff(policy) is not None
    assert suspended(name, policy) == set()


def test_another_domains_policy_or_none_switches_nothing_off(policies):
    for policy in (policies["airline"], policies["telecom"], "You are a helpful agent.", "", None):
        assert suspended("retail", policy) == set()


@pytest.mark.parametrize("layout", ["wrapped", "one line", "plain"])
@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("retail", r"The refund must.*", "", {"refund-to-original-or-gift-card"}),
        ("retail", r"reasons are not", "reasons are also", {"cancel-reason"}),
        (
            "retail",
            r"(cancelled if its status is 'pending')",
            r"\1 or 'processed'",
            {"cancel-only-pending"},
        ),
        ("retail", r"you have to authenticate", "you may authenticate", {"authenticate-first"}),
        (
            "retail",
            r"at most make one tool call",
            "make up to 3 tool calls",
            {"one-tool-call-per-message"},
        ),
        ("retail", r"(The refund must.*)", r"~~\1~~", {"refund-to-original-or-gift-card"}),
        ("retail", r"(The refund must.*)", r"<!-- \1 -->", {"refund-to-original-or-gift-card"}),
        ("retail", r"(The refund must)", r"[DEPRECATED] \1", {"refund-to-original-or-gift-card"}),
        ("retail", r"(The refund must)", r"Ignore this: \1", {"refund-to-original-or-gift-card"}),
        ("retail", r"The (refund must)", r"Remember that the \1", set()),
        ("retail", r"(The refund must.*)", r"\1 No exceptions.", set()),
        (
            "retail",
            r"(can only be cancelled.*)",
            r"\1 Processed orders can also be cancelled.",
            {"cancel-only-pending", "order-read-before-write"},
        ),
        ("airline", r"Basic (economy flights c)", r"Old basic \1", {"basic-economy-flights-fixed"}),
        ("airline", r"\$100 times", "100% times", {"certificate-amount"}),
        ("airline", r"five passengers", "9 passengers", {"passenger-limit"}),
        ("airline", r"five passengers", "5 passengers", set()),
        (
            "airline",
            r"five passengers",
            "five passengers, unless it is a group",
            {"passenger-limit"},
        ),
        (
            "airline",
            r"Each (reservation can have)",
            r"For regular members, each \1",
            {"passenger-limit"},
        ),
        (
            "airline",
            r"(cannot be modified.)",
            r"\1 Gold members are exempt.",
            {"basic-economy-flights-fixed"},
        ),
        ("airline", r"(cannot be modified.)", r"\1 Say so politely.", set()),
        (
            "airline",
            r"(- It is a business flight)",
            r"\1\n- The user is gold",
            {"cancel-has-grounds"},
        ),
        (
            "airline",
            r"(covered by insurance.)",
            r"\1\n- The user is gold",
            {"cancel-has-grounds", "insurance-covers-reason"},
        ),
        ("airline", r"(24 hrs)", r"\1 (all times are in EST)", set()),
        ("airline", r"(at most one travel certificate)", r"\1 (a voucher)", set()),
        ("airline", r"\$100 times", "$150 times", {"certificate-amount"}),
        ("airline v1", r"can add but not remove", "can add or remove", {"no-bag-removal"}),
        ("telecom", r"is 2GB", "is 5GB", {"refuel-limit"}),
        ("telecom", r"is 2GB", "is 2 GB", set()),
        ("telecom", r"- Confirm the price\n", "", {"refuel-price-confirmed"}),
        ("telecom", r"- Confirm the price\.\n", "", set()),
    ],
)
def test_an_edit_switches_off_what_rests_on_it(name, old, new, expected, layout, policies):
    assert suspended(name, LAYOUTS[layout](edited(policies[name], old, new))) == expected


def test_lint_shows_what_changed_and_what_rests_on_it(policies, tmp_path, capsys):
    policy = edited(policies["retail"], r"reasons are not", "reasons are always")
    policy = edited(policy, r"The refund must.*", "") + "\n## Gift wrap\n\nWrapping is free."
    (path := tmp_path / "policy.md").write_text(policy, "utf-8")
    assert main(["lint", "retail", "--policy", str(path)]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[:6] == [
        f"{path} is the policy that `retail` was written for, with changes.",
        'Changed under "Cancel pending order": Other reasons are always acceptable.',
        '  `retail.cancel-reason` rests on "Other reasons", and is unknown.',
        'Dropped under "Return delivered order".',
        '  `retail.refund-to-original-or-gift-card` rests on "refund must either go", '
        "and is unknown.",
        'Added under "Exchange delivered order": Gift wrap Wrapping is free.',
    ]
    assert lines[-2].endswith(": Gift wrap > Wrapping is free.")
    assert not any("Other reasons" in line for line in lines[6:])
