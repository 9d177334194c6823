"""A write whose answer was lost, under contracts alone: live, after a restart and in the logs."""

import pytest
from guard_samples import calls, result, together, user

from pytest_procedural import Blocked, Guard, Guards, check

ORDER = {"order": "A"}
WRITE, READ = "tools: {refund: {effect: write}}", "tools: {refund: {effect: read}}"
AT_MOST, NEVER_AFTER = "at_most: 1", "never_after: {result: refund}"
ENDINGS = {
    "text": lambda permit: permit.finish("Error: 504 Gateway Timeout"),
    "exception": lambda permit: permit.finish(KeyError("receipt")),
    "refused": lambda permit: permit.finish("Error: the card was declined"),
    "told": lambda permit: permit.finish("Error: the hold timed out", outcome="failed"),
}


def pack(folder, declarations, rule):
    contract = f"{{says: Refund once., when: {{call: refund}}, {rule}}}"
    path = folder / "till.yaml"
    path.write_text(f"version: 1\npack: till\n{declarations}\ncontracts: {{once: {contract}}}\n")
    return path


def may_retry(guard, path, folder):
    """Whether a retry may run. Every way to come back to the conversation must say the same."""
    retry, log = calls("refund", "again", **ORDER), folder / "log.json"
    guard.log(log)
    [journal] = (folder / "logs").glob("*.jsonl")
    others = [Guard(path, history=log), Guard(path, history=journal)]
    others.append(Guards(path, logs=folder / "logs").open("ada"))
    verdicts = {bool(one.review(retry)) for one in (guard, *others)}
    guard.observe(user("Try again."))
    guard.observe(retry)
    guard.log(log)
    for file in (log, journal):
        [judged] = check(file, path).runs[0].results
        assert not judged.violated
        verdicts.add(not judged.unknown)
    [verdict] = verdicts
    return verdict


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("declarations", ["", WRITE, READ])
@pytest.mark.parametrize("rule", [AT_MOST, NEVER_AFTER])
def test_a_retry_runs_only_if_the_first_call_surely_did_not(declarations, rule, ending, tmp_path):
    path = pack(tmp_path, declarations, rule)
    guard = Guards(path, logs=tmp_path / "logs").open("ada")
    ENDINGS[ending](guard.admit("refund", ORDER))
    is_safe = declarations == READ or ending in ("refused", "told")
    assert may_retry(guard, path, tmp_path) == is_safe


@pytest.mark.parametrize("tools", ["", "tools: {refund: {effect: write, idempotency: {}}}"])
@pytest.mark.parametrize("rule", [AT_MOST, NEVER_AFTER])
@pytest.mark.parametrize(
    ("answer", "outcome"),
    [("Error: timed out", "failed"), ("Error: oops", "unknown"), ("Error: oops", "done")],
)
def test_contracts_heed_what_is_settled_later(tools, rule, answer, outcome, tmp_path):
    path = pack(tmp_path, tools, rule)
    guard = Guards(path, logs=tmp_path / "logs").open("ada")
    guard.observe(calls("refund", "1", **ORDER))
    guard.observe(result(answer, "1"))
    guard.settle("refund", ORDER, outcome=outcome)
    assert may_retry(guard, path, tmp_path) == (outcome == "failed")


@pytest.mark.parametrize("rule", [AT_MOST, NEVER_AFTER])
def test_the_agent_is_told_why(rule, tmp_path):
    guard = Guard(pack(tmp_path, "", rule))
    guard.admit("refund", ORDER).finish(TimeoutError())
    with pytest.raises(Blocked, match="the answer of `refund` was lost in message 1"):
        guard.admit("refund", ORDER)


def test_a_lost_answer_permits_nothing(tmp_path):
    guard = Guard(pack(tmp_path, "", "preceded_by: {result: verify}"))
    guard.admit("verify", {}).finish(TimeoutError())
    assert [fire.contract for fire in guard.review(calls("refund", "1")).fires] == ["till.once"]


@pytest.mark.parametrize("condition", ["", ", if: result.ok", ", if: '\"ok\" in text'"])
@pytest.mark.parametrize(("answer", "then"), [('{"ok": true}', False), ("Error: declined", True)])
def test_a_repeat_waits_for_the_call_that_is_still_running(condition, answer, then, tmp_path):
    rule = f"per: args.order, never_after: {{result: refund{condition}}}"
    guard = Guard(pack(tmp_path, "", rule))
    running = guard.admit("refund", ORDER)
    with pytest.raises(Blocked, match="`refund` in message 0 has no answer yet"):
        guard.admit("refund", ORDER)
    assert guard.review(calls("refund", "2", order="B"))
    running.finish(answer)
    assert guard.review(calls("refund", "2", **ORDER)).allowed == then


@pytest.mark.parametrize(("declarations", "allowed"), [("", False), (WRITE, False), (READ, True)])
def test_a_repeat_in_the_same_message_is_held_too(declarations, allowed, tmp_path):
    guard = Guard(pack(tmp_path, declarations, NEVER_AFTER))
    first = calls("refund", "1", **ORDER)
    assert guard.review(together(first, calls("refund", "2", **ORDER))).allowed == allowed
    assert guard.review(first)


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("declarations", ["", WRITE])
@pytest.mark.parametrize(
    ("fact", "condition"),
    [
        ("from: refund, keep: count", "done == 0"),
        ("from: refund, key: args.order, value: 'true'", "args.order not in done"),
        ("from: refund, if: '\"ok\" in text', keep: count", "done == 0"),
        ("from: refund, key: result.order, keep: count", "args.order not in done"),
    ],
)
def test_a_fact_does_not_take_a_lost_answer_for_a_failure(
    fact, condition, declarations, ending, tmp_path
):
    path = pack(tmp_path, f"{declarations}\nfacts: {{done: {{{fact}}}}}", f"require: {condition}")
    guard = Guards(path, logs=tmp_path / "logs").open("ada")
    ENDINGS[ending](guard.admit("refund", ORDER))
    assert may_retry(guard, path, tmp_path) == (ending in ("refused", "told"))


def test_a_record_is_in_doubt_after_a_lost_write_until_it_is_read_again(tmp_path):
    facts = "facts: {orders: {from: [get_order, refund], key: result.id, value: result}}"
    tools = "tools: {refund: {effect: write}, get_order: {}}"
    guard = Guard(pack(tmp_path, f"{tools}\n{facts}", "require: 'orders[args.order].paid'"))
    retry, paid = calls("refund", "again", **ORDER), '{"id": "A", "paid": true}'
    guard.admit("get_order", ORDER).finish(paid)
    guard.admit("get_order", ORDER).finish(TimeoutError())
    guard.admit("refund", ORDER).finish(TimeoutError())
    assert "the answer of `refund` was lost" in guard.review(retry).feedback
    guard.admit("get_order", ORDER).finish(paid)
    assert guard.review(retry)


@pytest.mark.parametrize(
    ("fact", "condition"),
    [
        ("from: [get_order, refund], value: text, keep: words", '"paid" in seen_so_far'),
        ("from: [get_order, refund], key: result.id", "len(seen_so_far) == 1"),
        ("from: [refund, {error: refund, if: 'false'}], keep: count", "seen_so_far == 0"),
        ("from: refund, value: result.id, keep: first", "not seen(seen_so_far)"),
    ],
    ids=["words", "the records that were seen", "errors of its own", "the first that was shown"],
)
def test_what_a_lost_answer_leaves_as_it_was(fact, condition, tmp_path):
    tools = "tools: {refund: {effect: write}, get_order: {}}"
    facts = f"facts: {{seen_so_far: {{{fact}}}}}"
    guard = Guard(pack(tmp_path, f"{tools}\n{facts}", f"require: '{condition}'"))
    guard.admit("get_order", ORDER).finish('{"id": "A", "paid": true}')
    guard.admit("refund", {"order": "B"}).finish(TimeoutError())
    assert guard.review(calls("refund", "again", **ORDER))
