import json
from pathlib import Path

import pytest
from live_scripts import AGENT, PRICE, RETAIL
from model_server import refusal

from pytest_procedural._cli import main

OWN_AGENT = """\
from litellm import completion
from tau2.agent.llm_agent import LLMAgent

class Pondering(LLMAgent):
    def generate_next_message(self, message, state):
        completion(model=self.llm, messages=[{"role": "user", "content": "Hm."}], **self.llm_args)
        return super().generate_next_message(message, state)

class Crashing(LLMAgent):
    def generate_next_message(self, message, state):
        raise KeyError("a bug of the agent's")
"""
POLICY = "# Retail agent policy"


def prompts(outcome):
    return {request["messages"][0]["content"] for request in outcome.server.asked(AGENT)}


def test_react_thinks_without_tools_and_then_acts_under_the_guard(run):
    outcome = run(RETAIL, "--agent=react", "--guard=enforce")
    assert (outcome.rewards, outcome.report.blocked) == ([1.0], 1)
    requests = outcome.server.asked(AGENT)
    assert ["tools" in request for request in requests] == [False, True] * 7
    assert all("A scripted thought." in r["messages"][-1]["content"] for r in requests[1::2])
    assert not any("thought" in (message["content"] or "") for message in outcome.messages)
    assert outcome.report.cost == pytest.approx(14 * PRICE)


def test_a_model_that_rejects_a_temperature_still_works(run):
    def script(request):
        if request["model"] == AGENT and "temperature" in request:
            return refusal(400, "Unsupported value: 'temperature' does not support 0.")
        return RETAIL(request)

    outcome = run(RETAIL, "--agent=react", "--guard=enforce", script=script)
    assert outcome.rewards == [1.0]
    assert sum("temperature" in request for request in outcome.server.asked(AGENT)) == 1
    assert f"{AGENT} refused `temperature`" in outcome.stderr


def test_an_agent_of_ones_own_is_guarded_and_recorded(run):
    Path("own_agents.py").write_text(OWN_AGENT)
    options = ("--agent=own_agents:Pondering", "--guard=enforce", "--cassettes=cassettes")
    assert run(RETAIL, *options).rewards == [1.0]
    replayed = run(RETAIL, *options, "--replay", name="again")
    assert (replayed.rewards, replayed.server.requests) == ([1.0], [])


def test_an_agent_that_raises_scores_0(run):
    Path("own_agents.py").write_text(OWN_AGENT)
    outcome = run(RETAIL, "--agent=own_agents:Crashing")
    (simulation,) = outcome.simulations
    assert (outcome.status, outcome.rewards) == (0, [0.0])
    assert simulation["termination_reason"] == "agent_error"
    assert "a bug of the agent's" in simulation["reward_info"]["info"]["cause"]


@pytest.mark.parametrize(
    "reply",
    ["", {"tool_calls": [{"type": "function", "function": {"name": "a", "arguments": "{"}}]}],
    ids=["empty", "broken arguments"],
)
def test_a_reply_that_is_no_message_is_the_agents_failure(run, reply):
    outcome = run(RETAIL, script=lambda r: reply if r["model"] == AGENT else RETAIL(r))
    assert [simulation["termination_reason"] for simulation in outcome.simulations] == [
        "agent_error"
    ]


def test_a_playbook_learned_from_a_run_follows_the_policy_and_warns_on_its_own_tasks(run, capsys):
    assert main(["playbook", str(run(RETAIL, name="learn").folder)]) == 0
    Path("playbook.json").write_text(capsys.readouterr().out)
    outcome = run(RETAIL, "--agent=react", "--playbook=playbook.json")
    (prompt,) = prompts(outcome)  # Of both phases.
    assert prompt.index(POLICY) < prompt.index("- Read an order before changing it.")
    assert "warning: the playbook was learned from 1 of this run's 1 task (69)" in outcome.stderr


def test_a_playbook_can_stand_alone(run):
    entries = [{"r": "Often broken.", "n": 2}, {"r": "Seldom broken.", "n": 1}]
    playbook = {"entries": entries, "learned_from": {"retail": ["1"], "airline": ["69"]}}
    Path("playbook.json").write_text(json.dumps(playbook))
    options = ("--playbook=playbook.json", "--guidelines-type=sup2", "--no-domain-policy")
    outcome = run(RETAIL, *options)
    (prompt,) = prompts(outcome)
    assert ["Often" in prompt, "Seldom" in prompt, POLICY in prompt] == [True, False, False]
    assert "warning" not in outcome.stderr
    assert RETAIL.breaks in outcome.report.results[0].violated  # The policy still judges it.
