"""A project's own contracts, resting on the passages of its own policy."""

import random
import re

import pytest
from guard_samples import calls
from kit import outcome, script

from pytest_procedural import Guard, InputError, load_contracts
from pytest_procedural._audit.judging.opening import open_run
from pytest_procedural._cli import main
from pytest_procedural._engine.language.passages import stems
from pytest_procedural._engine.language.passages.hashed_policy import hash_policy
from pytest_procedural._engine.language.passages.policy_diff import diff_policy
from pytest_procedural._engine.packs.selection import as_selection
from pytest_procedural._traces.model import Run

POLICY = """# Shop

Greet every customer by name. Never discuss other shops, or what they charge.

## Refunds

Refund at most $100 at a time. Send a receipt for each refund by email.

## Credit

Give at most $100 at a time. Credit lapses after twelve months without a purchase.
"""
PACK = """version: 1
pack: p
policies: policy.md
contracts:
  limit:
    says: Pay out $100 at most.
    rests_on: {refund: Refunds > at most, give_credit: Credit > at most}
    when: {call: [refund, give_credit]}
    require: args.amount <= 100
  receipt:
    says: Send a receipt for each refund.
    rests_on: send a receipt
    when: {result: refund}
    eventually: {call: send_receipt}
"""


@pytest.fixture
def pack(tmp_path):
    (tmp_path / "policy.md").write_text(POLICY, "utf-8")
    (path := tmp_path / "p.yaml").write_text(PACK, "utf-8")
    return path


def verdicts(pack, policy, line):
    trace, contracts = script(line), load_contracts(pack)
    trace.policy = policy
    found = outcome(contracts, trace)
    return [found.verdict(c) for c in as_selection(contracts).contracts.values()], found


@pytest.mark.parametrize("policy", [POLICY, POLICY.replace("\n\n", "\n"), "Be brief.", None])
def test_contracts_hold_unless_their_own_policy_was_edited(pack, policy):
    assert verdicts(pack, policy, "refund(amount=500)")[0] == ["violated", "violated"]


def test_a_dropped_passage_makes_its_contract_unknown_and_says_why(pack):
    policy = POLICY.replace("Send a receipt for each refund by email.", "")
    told, found = verdicts(pack, policy, "refund(amount=500)")
    assert told == ["violated", "unknown"]
    assert [doubt.reason for doubt in found.unknown.values()] == [
        'this run\'s policy has changed the passage with "send a receipt", under "Refunds"'
    ]


def test_a_passage_for_one_tool_leaves_the_others_checked_also_in_a_guard(pack):
    policy = POLICY.replace("Give at most $100", "Give at most $50")
    assert verdicts(pack, policy, "refund(amount=500)")[0][0] == "violated"
    for amount in (80, 500):
        assert verdicts(pack, policy, f"give_credit(amount={amount})")[0][0] == "unknown"
    guard = Guard(pack, policy=policy)
    assert not guard.review(calls("refund", amount=500)).allowed
    decision = guard.review(calls("give_credit", amount=500))
    assert (decision.allowed, [*decision.unknown]) == (True, ["p.limit"])
    assert not guard.observe(calls("give_credit", amount=500))


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("send a receipt", "send a bill", "no sentence of the pack's `policies` holds"),
        ("policies: policy.md", "", "`rests_on` needs the policy's file"),
    ],
)
def test_lint_refuses_words_that_pick_no_passage(pack, capsys, old, new, told):
    assert main(["lint", str(pack)]) == 0
    pack.write_text(PACK.replace(old, new), "utf-8")
    assert main(["lint", str(pack)]) == 1
    assert f"unknown-passage: {told}" in capsys.readouterr().out


def test_opening_a_run_leaves_the_comparing_of_its_policies_to_the_jobs(pack):
    traces, selection = [script("refund(amount=5)") for _ in range(5)], as_selection(pack)
    for day, trace in enumerate(traces):
        trace.policy = f"{POLICY}\nToday is day {day}."
    report = open_run(Run(name="run", traces=traces), selection).report
    assert (len(report.policies), report.policy_drift) == (5, ["p"])
    assert [*report.contracts] == ["p.limit", "p.receipt"]
    assert selection.roots[0].originals.diff.cache_info().misses <= 1


def test_a_policy_file_without_a_word_switches_nothing_off(pack):
    pack.with_name("policy.md").write_text("---", "utf-8")
    assert verdicts(pack, POLICY, "refund(amount=500)")[0] == ["violated", "violated"]


def test_a_text_is_read_in_pieces_as_it_would_be_whole(monkeypatch):
    parts = ["have", "to", "To", "must", "not", "Not", "the", "1.", "Pay", "-", "x " * 300]
    joints, choose = [" ", ". ", "\n", "\n\n", "\n\n ", ".\n\n"], random.Random(0).choice
    texts = ["".join(choose(parts) + choose(joints) for _ in range(40)) for _ in range(100)]

    def read():
        return [(p.words, p.stems, p.gaps, p.breaks) for p in map(stems.TokenizedText, texts)]

    in_pieces = read()
    assert all(len(stems.TokenizedText(text).piece_starts) > 1 for text in texts)
    for name in ("_PARAGRAPH_END", "_SENTENCE_END"):
        monkeypatch.setattr(stems, name, re.compile("(?!)"))
    assert in_pieces == read()


def test_a_sentence_is_found_across_paragraphs_and_anew_when_its_end_changes():
    original = hash_policy(POLICY, ["send a receipt"])
    policy = POLICY.replace("a receipt for", "a receipt\n\nfor")
    assert diff_policy(policy, [original]).changed == set()
    diff = diff_policy(policy.replace("by email", "by post"), [original])
    assert diff.changed == {*original.passages["send a receipt"]}


def test_a_policy_file_that_is_missing_is_an_error(pack):
    pack.with_name("policy.md").unlink()
    with pytest.raises(InputError, match=r"p\.yaml:3: the policy `policy\.md` is no file"):
        load_contracts(pack)
