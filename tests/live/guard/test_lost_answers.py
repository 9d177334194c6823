"""A write whose answer was lost, under contracts alone: live, after a restart and in the logs."""

import pytest
from guard_samples import calls, result, user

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
