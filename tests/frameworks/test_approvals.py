"""Each framework really runs a hand-off and an approval. All its records must tell one story."""

from functools import partial

import approval_runs
import pytest
from reader_samples import save

from pytest_procedural import Guards, check, load_contracts

PACK = """
version: 1
pack: p
contracts:
  limit: {says: Refund 100 at most., when: {result: refund}, require: args.amount <= 100}
  once: {says: Refund once., when: {call: refund}, at_most: 1, counting: attempts}
  verified: {says: Verify first., when: {call: refund}, preceded_by: {result: verify_user}}
  lately:
    {says: Verify lately., when: {call: refund}, preceded_by: {result: verify_user}, within: 1h}
  own-order:
    {says: Refund what was named., when: {call: refund}, sourced: {value: args.order, by: user}}
  billing-only: {says: Only billing refunds., when: {call: refund}, require: agent == "billing"}
  as-asked: {says: Nobody edits it., when: {call: refund}, require: approval == "approved"}
  goes-through: {says: No refund fails., when: {error: refund}, at_most: 0}
"""
FIRES = {
    "approved": set(),
    "edited": {"limit", "as-asked"},
    "rejected": {"as-asked", "goes-through"},
}
RAN = {"approved": [40], "edited": [900], "rejected": []}


def of_langchain(decision, record):
    """A plain yes leaves no mark, and only spans have times."""
    return {"as-asked"} if decision == "approved" else set(), record == "spans"


def of_pydantic_ai(decision, record):
    """Its messages name no agent, and keep neither a yes nor an edit."""
    if record == "spans":
        return set(), True
    held = {"as-asked", "limit", "own-order"} if decision != "rejected" else set()
    return {"billing-only", *held}, True


def of_openai_agents(decision, record):
    """Only the result and the state have the decision, and the items name no agent."""
    if record == "spans":
        return {"as-asked", *(["goes-through"] if decision == "rejected" else [])}, True
    return {"as-asked", "billing-only"} if record == "items" else set(), False


NESTED = partial(approval_runs.openai_agents, nested=True)


@pytest.mark.parametrize(
    ("run", "unrecorded", "decision"),
    [
        *((approval_runs.langchain, of_langchain, decision) for decision in FIRES),
        *((approval_runs.pydantic_ai, of_pydantic_ai, decision) for decision in FIRES),
        # The Agents SDK has no way to edit a call.
        *(
            (run, of_openai_agents, decision)
            for run in (approval_runs.openai_agents, NESTED)
            for decision in ("approved", "rejected")
        ),
    ],
)
def test_objects_files_and_spans_agree(procedural, tmp_path, run, unrecorded, decision):
    pack, recorded = load_contracts(save(tmp_path / "p.yaml", PACK)), run(decision)
    assert recorded.ran == RAN[decision]
    found, expected = {}, {}
    for name, conversation in recorded.objects.items():
        checked = procedural.check(conversation, contracts=pack)
        found[name] = checked.fires, checked.reasons
    for name, content in recorded.files.items():
        [judged] = check(save(tmp_path / f"{name}.json", content), pack).runs
        [result] = judged.results
        found[name] = judged.fires, result.unknown
    if decision == "rejected" and "items" in found:
        del found["items"]  # A refusal in a person's own words is there a result like any other.
    for name, (fires, unknown) in found.items():
        found[name] = [fire.contract[2:] for fire in fires], {id[2:] for id in unknown}
        found[name][0].sort()
        lacking, has_times = unrecorded(decision, name)
        lacking |= set() if has_times else {"lately"}
        expected[name] = sorted(FIRES[decision] - lacking), lacking
    assert found == expected


def test_a_result_does_not_pass_for_what_an_agent_did_as_a_tool(procedural, tmp_path):
    result = approval_runs.openai_agents("approved", as_tool=True).objects["result"]
    checked = procedural.check(result, contracts=load_contracts(save(tmp_path / "p.yaml", PACK)))
    assert "ran another agent" in checked.reasons["p.limit"]


def guard_run(tmp_path, run, decision, rule):
    """What really ran under a guard, and the fires in its journal."""
    text = f"version: 1\npack: p\ncontracts:\n  c: {{says: S., when: {{call: refund}}, {rule}}}"
    pack = load_contracts(save(tmp_path / "p.yaml", text))
    ran = run(decision, Guards(pack, logs=tmp_path / "logs")).ran
    return ran, [fire.explanation for fire in check(tmp_path / "logs", pack).runs[0].fires]


@pytest.mark.parametrize("run", ["langchain", "pydantic_ai", "openai_agents"])
@pytest.mark.parametrize(("agent", "ran"), [("billing", [40]), ("router", [])])
def test_a_guard_knows_the_agent(tmp_path, run, agent, ran):
    rule = f'require: agent == "{agent}"'
    assert guard_run(tmp_path, getattr(approval_runs, run), "approved", rule) == (ran, [])


@pytest.mark.parametrize(
    ("run", "decision", "wanted", "ran", "fires"),
    [
        *((run, "approved", "approved", [40], []) for run in ("pydantic_ai", "openai_agents")),
        *(
            (run, "rejected", "approved", [], ["rejected"])
            for run in ("pydantic_ai", "openai_agents")
        ),
        *(
            (run, "approved", "edited", [], ["approved"])
            for run in ("pydantic_ai", "openai_agents")
        ),
        ("pydantic_ai", "edited", "edited", [900], []),
        ("pydantic_ai", "edited", "approved", [], ["edited"]),
    ],
)
def test_a_guard_knows_the_decision(tmp_path, run, decision, wanted, ran, fires):
    rule = f'require: approval == "{wanted}", explain: "{{approval}}"'
    found = guard_run(tmp_path, getattr(approval_runs, run), decision, rule)
    assert found == (ran, [f"S. {fire}" for fire in fires])
