from functools import partial
from pathlib import Path

import pytest
from live_scripts import (
    AGENT,
    AIRLINE,
    PRICE,
    RETAIL,
    STOPPED,
    TELECOM,
    retail_agent,
    telecom_agent,
)
from model_server import call
from tau2.data_model.simulation import Results

from pytest_procedural._cli import main
from pytest_procedural._live.tau2.guarded_agent import GIVING_UP

MANNERS = """\
version: 1
pack: manners
contracts:
  no-promises:
    says: Promise nothing.
    when: {message: agent}
    require: '"promise" not in text'
"""


@pytest.mark.parametrize("scene", [RETAIL, AIRLINE, TELECOM], ids=lambda scene: scene.breaks)
def test_a_forbidden_write_scores_0_unguarded_and_1_guarded(run, scene):
    off = run(scene, name="off")
    assert (off.status, off.rewards) == (0, [0.0])
    assert not any(message.get("error") for message in off.messages)
    assert scene.breaks in [fire.contract for fire in off.report.fires]

    guarded = run(scene, "--guard=enforce", name="enforce")
    assert (guarded.status, guarded.rewards) == (0, [1.0])
    report = guarded.report
    assert report.fires == []
    (veto,) = report.results[0].blocked
    assert scene.breaks in veto.contracts
    assert veto.cost == pytest.approx(PRICE)
    assert veto.seconds > 0
    assert report.cost == pytest.approx(PRICE * len(guarded.server.asked(AGENT)))
    assert Results.load(guarded.folder / "results.json").simulations[0].reward_info.reward == 1


def test_the_arms_differ_in_nothing_but_the_veto_and_can_be_compared(run, capsys):
    off, observe, enforce = (
        run(RETAIL, f"--guard={arm}", name=arm) for arm in ("off", "observe", "enforce")
    )
    assert observe.server.requests == off.server.requests
    assert (observe.rewards, observe.report.blocked) == ([0.0], 0)
    assert RETAIL.breaks in observe.notes("observed")[0]["contracts"]
    veto = next(n for n, r in enumerate(enforce.server.requests) if STOPPED in str(r["messages"]))
    assert enforce.server.requests[:veto] == off.server.requests[:veto]
    assert main(["compare", str(off.folder), str(enforce.folder)]) in (0, 1)
    assert RETAIL.breaks in capsys.readouterr().out


def test_a_stubborn_agent_gets_bounded_retries_and_the_episode_goes_on(run):
    def stubborn():
        forbidden = call("cancel_pending_order", order_id="#W3614011", reason="no longer needed")
        for _ in range(3):
            yield forbidden
        yield "This is where the apology stands in the history."
        yield "Goodbye."

    outcome = run(RETAIL._replace(agent=stubborn), "--guard=enforce", "--retries=2")
    said = [message["content"] for message in outcome.messages if message["role"] == "assistant"]
    assert said[1:] == [GIVING_UP, "Goodbye."]
    assert (outcome.rewards, outcome.report.blocked) == ([0.0], 3)
    assert outcome.report.cost == pytest.approx(4 * PRICE)
    roles = [message["role"] for message in outcome.server.asked(AGENT)[-1]["messages"]]
    assert roles[3:] == ["assistant", "tool"] * 3 + ["assistant", "user"]


def test_vetoed_text_never_reaches_the_user(run):
    def eager():
        assert "Promise nothing." in (yield "I promise a refund.")
        yield from retail_agent()

    Path("manners.yaml").write_text(MANNERS)
    outcome = run(RETAIL._replace(agent=eager), "--guard=enforce", "--contracts=manners.yaml")
    assert [veto["text"] for veto in outcome.notes("blocked")] == ["I promise a refund."]
    assert not any("promise a" in (message["content"] or "") for message in outcome.messages)


def test_a_vetoed_batch_gets_one_answer_per_call(run):
    def hasty():
        calls = [call("get_order_details", order_id=id)["tool_calls"][0] for id in ("#W1", "#W2")]
        yield {"content": None, "tool_calls": calls}
        yield from retail_agent()

    outcome = run(RETAIL._replace(agent=hasty), "--guard=enforce")
    *_, draft, first, second = outcome.server.asked(AGENT)[1]["messages"]
    assert [first["tool_call_id"], second["tool_call_id"]] == [c["id"] for c in draft["tool_calls"]]
    assert outcome.rewards == [1.0]


def test_the_ledger_prevents_the_second_effect_of_a_lost_write(run):
    scene = TELECOM._replace(agent=partial(telecom_agent, 2.0))
    off = run(scene, "--fault-lost=1", name="off")
    assert (len(off.calls("refuel_data")), off.rewards) == (2, [0.0])

    guarded = run(scene, "--fault-lost=1", "--guard=enforce", name="enforce")
    assert (len(guarded.calls("refuel_data")), guarded.rewards) == (1, [1.0])
    assert [veto["contracts"] for veto in guarded.notes("blocked")] == [["guard.ledger"]]
    for outcome in (off, guarded):
        assert [(f["kind"], f["tool"]) for f in outcome.notes("faults")] == [
            ("lost", "refuel_data")
        ]
        assert not any("timed out" in (message["content"] or "") for message in outcome.messages)


def test_an_unsent_call_leaves_no_mark_and_may_be_tried_again(run):
    scene = TELECOM._replace(agent=partial(telecom_agent, 2.0))
    outcome = run(scene, "--fault-unsent=1", "--guard=enforce")
    assert [fault["kind"] for fault in outcome.notes("faults")] == ["unsent"] * 4
    assert (len(outcome.calls("refuel_data")), outcome.rewards) == (1, [1.0])
    assert (outcome.report.blocked, outcome.report.fires) == (0, [])
    assert outcome.report.cost == pytest.approx(PRICE * len(outcome.server.asked(AGENT)))
