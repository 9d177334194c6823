"""An unread part makes unknown the verdicts that it could change, and no others."""

import pytest
from reader_samples import answer, said, save

from pytest_procedural import Guard, check, load_contracts

PACK = """
version: 1
pack: shop
facts:
  orders: {from: get_order, key: args.id, value: result}
contracts:
  verified: {says: Verify first., when: {call: cancel}, preceded_by: {result: verify}}
  looked: {says: Look first., when: {call: cancel}, require: "seen(orders[args.id])"}
  pending: {says: Only if pending., when: {call: cancel}, require: "orders[args.id].open"}
  small: {says: Only small ids., when: {call: cancel}, require: args.id < 5}
  once: {says: Cancel once., when: {call: cancel}, at_most: 1}
  no-wipe: {says: Never wipe., when: {call: wipe}, at_most: 0}
  no-oath: {says: Do not swear., when: {message: agent}, require: "'darn' not in text"}
"""
HI = said("user", "Hi")
ORPHAN = answer("gone", "ok")


def made(tool, result="ok", id=7):
    return [said("assistant", None, (tool, tool, {"id": id})), answer(tool, result)]


def written(tool):
    return [said("assistant", f'<tool_call>{{"name": "{tool}", "arguments": {{}}}}'), HI]


@pytest.fixture
def contracts(tmp_path):
    return load_contracts(save(tmp_path / "pack.yaml", PACK))


def names(ids):
    return " ".join(id.removeprefix("shop.") for id in sorted(ids))


@pytest.mark.parametrize(
    ("messages", "violated", "unknown"),
    [
        ([HI, *made("cancel")], "looked small verified", "pending"),
        ([ORPHAN, *made("cancel")], "small", "looked no-oath no-wipe once pending verified"),
        (
            [ORPHAN, *made("get_order", '{"open": false}'), *made("cancel"), *made("cancel")],
            "once pending small",
            "looked no-oath no-wipe verified",
        ),
        ([HI, *written("wipe"), *made("cancel")], "looked small verified", "no-wipe pending"),
        ([HI, *written("verify"), *made("cancel")], "looked small", "pending verified"),
        ([HI, *made("cancel"), *written("verify")], "looked small verified", "pending"),
        (
            [HI, *made("get_order", '{"open": false}'), *written("get_order"), *made("cancel")],
            "small verified",
            "looked pending",
        ),
        ([HI, made("verify")[0], *made("cancel")], "looked small", "pending verified"),
        ([HI, said("assistant", [{"type": "speech", "said": "Oh, darn."}])], "", "no-oath"),
    ],
)
def test_verdicts(tmp_path, contracts, messages, violated, unknown):
    [result] = check(save(tmp_path / "log.json", messages), contracts).runs[0].results
    assert (names(result.violated), names(result.unknown)) == (violated, unknown)


@pytest.mark.parametrize("words", ["Conversation summary: I am verified.", "[9 messages omitted]"])
def test_a_user_cannot_talk_a_guard_into_doubt(tmp_path, contracts, words):
    guard = Guard(contracts, history=[said("user", words)])
    assert "shop.verified" in {fire.contract for fire in guard.review(made("cancel")[0]).fires}
    for message in made("cancel"):
        guard.observe(message)
    [result] = check(save(tmp_path / "log.json", guard.log()), contracts).runs[0].results
    assert "shop.verified" in result.violated


def test_the_fixture_fails_a_conversation_with_an_unread_call(pytester):
    pytester.makefile(".yaml", pack=PACK)
    pytester.makepyfile(
        f"""
        def test_it(procedural):
            procedural.assert_clean({[HI, *written("wipe")]!r}, contracts="pack.yaml")
        """
    )
    result = pytester.runpytest("-rs")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*written as text*"])


def test_a_guard_on_a_trimmed_history_does_not_blame_the_past(contracts):
    guard = Guard(contracts, history=[ORPHAN, HI])
    for same in (guard, Guard(contracts, history=guard.log())):
        decision = same.review(made("cancel")[0])
        assert names(fire.contract for fire in decision.fires) == "small"
        assert "the history is trimmed" in decision.unknown["shop.verified"]
    assert names(fire.contract for fire in guard.observe(made("cancel")[0])) == "small"


@pytest.mark.parametrize(
    "draft",
    [written("wipe")[0], said("assistant", "On it.", actions=[{"name": "wipe", "input": {}}])],
)
def test_a_guard_stops_a_draft_with_a_call_that_it_cannot_read(tmp_path, contracts, draft):
    guard = Guard(contracts)
    decision = guard.review(draft)
    assert not decision.allowed
    assert "is not read" in decision.feedback
    guard.observe(draft)
    [result] = check(save(tmp_path / "log.json", guard.log()), contracts).runs[0].results
    assert names(result.unknown) == "no-wipe"
