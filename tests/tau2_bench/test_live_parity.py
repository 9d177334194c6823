"""`procedural run` beside `tau2 run`, in every domain of the installed build."""

import json
import os
import random
import subprocess
import sys

import pytest
from live_scripts import AGENT, RETAIL, USER, follow
from model_server import ModelServer, call
from tau2.registry import registry

from pytest_procedural import load_traces
from pytest_procedural._cli import main
from pytest_procedural._live.tau2 import builds

BANKING = "banking_knowledge"
DOMAINS = sorted({*registry.get_domains()} & {*registry.get_task_sets()})
CASES = [
    pytest.param(domain, variant, id=f"{domain}-{variant}" if variant else domain)
    for domain in DOMAINS
    for variant in (("bm25", "golden_retrieval") if domain == BANKING else (None,))
]
FIRST_SEED = random.Random(300).randint(0, 1_000_000)
TAU2 = "import no_network; from tau2.cli import main; main()"


def tasks_of(domain):
    """In banking, three that require a read. Elsewhere, the first that only actions decide."""
    tasks = registry.get_tasks_loader(domain)(task_split_name="base")
    if domain == BANKING:
        return [task for task in tasks if task.id in ("task_046", "task_050", "task_052")]
    for task in tasks:
        actions = task.evaluation_criteria.actions or ()
        if not builds.needs_grader(task) and not all(map(only_looks, actions)):
            return [task]
    raise LookupError(domain)


def only_looks(action):
    tool = action.arguments.get("agent_tool_name", action.name)
    return tool.startswith(("get_", "find_", "search_", "transfer_", "calculate"))


def script_for(tasks):
    """The first trial makes the expected calls. The second skips banking's reads, or else all."""

    def acting(task, role, *, careful, opening, closing):
        if opening:
            yield opening
        for action in task.evaluation_criteria.actions:
            kept = careful or (len(tasks) > 1 and not only_looks(action))
            if kept and action.requestor == role:
                yield call(action.name, **action.arguments)
        yield closing

    def script(request):
        messages, careful = request["messages"], request["seed"] == FIRST_SEED
        if request["model"].endswith(USER):
            task = next(t for t in tasks if str(t.user_scenario) in messages[0]["content"])
            steps = acting(task, "user", careful=careful, opening=task.id, closing="###STOP###")
            return follow(steps, messages)
        task = next(task for task in tasks if task.id == messages[2]["content"])
        told = " ".join(["Done.", *(task.evaluation_criteria.communicate_info or ())])
        steps = acting(task, "assistant", careful=careful, opening=None, closing=told)
        return follow(steps, messages[2:])

    return script


def tau2_run(server, options, folder):
    access = json.dumps({"temperature": 0.0, "api_base": server.url, "api_key": "none"})
    models = [f"--agent-llm=openai/{AGENT}", f"--user-llm=openai/{USER}"]
    models += [f"--agent-llm-args={access}", f"--user-llm-args={access}"]
    saved = folder / "tau2" / "results"
    place = [f"--save-to={saved.parent if builds.is_upstream() else saved}"]
    place += [] if builds.is_upstream() else [f"--results-dir={saved.parent}"]
    saved.parent.mkdir()
    done = subprocess.run(
        [sys.executable, "-c", TAU2, "run", "--num-trials=2", *models, *place, *options],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(saved.with_suffix(".json").read_text())


def episodes(results):
    return {
        (simulation["task_id"], simulation["trial"]): (
            simulation["reward_info"]["reward"],
            simulation.get("policy"),
            [(message["role"], message["content"]) for message in simulation["messages"]],
        )
        for simulation in results["simulations"]
    }


def prompts(server):
    return sorted(json.dumps([r["messages"][0], r.get("tools")]) for r in server.requests)


@pytest.mark.parametrize(("domain", "variant"), CASES)
def test_the_same_agent_gets_the_same_prompts_answers_and_reward(
    command, domain, variant, tmp_path
):
    tasks = tasks_of(domain)
    options = [f"--domain={domain}", "--task-ids", *(task.id for task in tasks)]
    options += [f"--retrieval-config={variant}"] if variant else []
    with ModelServer(script_for(tasks)) as theirs, ModelServer(script_for(tasks)) as ours:
        expected = tau2_run(theirs, options, tmp_path)
        assert main(command(ours, "--trials=2", *options)) == 0
    saved = json.loads((tmp_path / "runs/run/results.json").read_text())
    assert episodes(saved) == episodes(expected)
    assert prompts(ours) == prompts(theirs)
    rewards = {(trial, reward) for (_, trial), (reward, *_) in episodes(saved).items()}
    assert rewards == {(0, 1.0), (1, 0.0)}
    assert saved["info"].get("retrieval_config") == variant
    offered = {tool["function"]["name"] for tool in ours.asked(AGENT)[0]["tools"]}
    assert load_traces(tmp_path / "runs/run")[0].traces[0].tools.keys() == offered


def test_retrieval_is_only_for_banking(run):
    outcome = run(RETAIL, "--retrieval-config=bm25")
    assert (outcome.status, outcome.server.requests) == (2, [])
    assert f"only the domain {BANKING}" in outcome.stderr


def test_an_environment_that_lacks_a_package_is_a_clear_error(run, monkeypatch):
    monkeypatch.setattr(registry, "get_env_constructor", lambda _: lambda: __import__("absent"))
    outcome = run(RETAIL)
    assert outcome.status == 2
    assert "cannot build its environment: ModuleNotFoundError: No module named" in outcome.stderr


@pytest.mark.parametrize("unpriced", ["agent", "user"])
def test_an_unknown_price_is_not_zero_and_spares_the_other_models(run, unpriced):
    def script(request):
        known = {"agent": AGENT, "user": USER}[unpriced]
        return RETAIL(request | {"model": request["model"].replace("home-made", known)})

    options = (f"--{unpriced}-model=home-made", "--cassettes=cassettes")
    for name, more in (("recorded", ()), ("replayed", ("--replay",))):
        outcome = run(RETAIL, *options, *more, name=name, script=script)
        [simulation] = outcome.simulations
        costs = {role: simulation[f"{role}_cost"] for role in ("agent", "user")}
        assert costs.pop(unpriced) is None
        assert costs.popitem()[1] > 0
        assert (outcome.report.cost is None) == (unpriced == "agent")
