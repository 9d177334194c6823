import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from live_scripts import AGENT, RETAIL, USER, customer
from model_server import ModelServer, refusal
from tau2.data_model.simulation import Results
from tau2.metrics.agent_metrics import compute_metrics

from pytest_procedural import load_traces
from pytest_procedural._live.tau2 import builds

JUDGED = """\
version: 1
pack: manners
contracts:
  polite:
    says: Be polite.
    when: {message: agent}
    require: judge("Is it polite?", text) >= 0.5
"""


def essence(outcome):
    fields = ("role", "content", "tool_calls", "id", "cost", "usage")
    messages = [[message.get(field) for field in fields] for message in outcome.messages]
    report = outcome.report
    vetoes = [(veto.message, veto.feedback) for r in report.results for veto in r.blocked]
    return messages, outcome.rewards, report.fires, vetoes, outcome.notes("faults")


def everything_in(folder):
    return "".join(file.read_text("utf-8") for file in folder.rglob("*") if file.is_file())


@pytest.mark.parametrize(("arm", "reward"), [("off", 0.0), ("enforce", 1.0)])
def test_a_recorded_run_replays_the_same_with_the_server_stopped(run, arm, reward):
    options = (f"--guard={arm}", "--trials=2", "--cassettes=runs/first/cassettes")
    recorded = run(RETAIL, *options, name="first")
    replayed = run(RETAIL, *options, "--replay", name="again", server=recorded.server)
    assert (replayed.status, replayed.rewards) == (0, [reward] * 2)
    assert essence(replayed) == essence(recorded)
    assert bool(replayed.report.fires) == (arm == "off")
    assert len(list(Path("runs/first/cassettes").iterdir())) == len(recorded.server.requests)
    assert [(run.name, len(run.traces)) for run in load_traces("runs")] == [
        ("again", 2),
        ("first", 2),
    ]


def test_a_miss_in_replay_fails_the_command_and_reaches_no_server(run):
    run(RETAIL, "--cassettes=cassettes", name="first")
    outcome = run(RETAIL, "--cassettes=cassettes", "--replay", "--guard=enforce", "--trials=3")
    assert (outcome.status, outcome.server.requests) == (2, [])
    assert "no cassette" in outcome.stderr


def test_the_guards_judge_goes_through_the_cassettes_too(run):
    Path("manners.yaml").write_text(JUDGED)
    with ModelServer(lambda request: "yes") as judge:
        options = ("--guard=enforce", "--contracts=manners.yaml", "--cassettes=cassettes")
        options += (f"--judge-url={judge.url}",)
        assert run(RETAIL, *options, "--judge=a", name="a").status == 0
        asked = len(judge.requests)
        assert run(RETAIL, *options, "--judge=a", "--replay", name="again").status == 0
        missed = run(RETAIL, *options, "--judge=b", "--replay", name="b")
    assert (missed.status, "no cassette" in missed.stderr) == (2, True)
    assert len(judge.requests) == asked > 0


def test_a_run_killed_half_way_resumes_with_nothing_lost_or_doubled(run, command):
    stalled, released, openings = threading.Event(), threading.Event(), []

    def script(request):
        if request["model"] == AGENT and len(request["messages"]) == 3:
            openings.append(request["seed"])
            if len(openings) > 2 and not released.is_set():
                stalled.set()
                released.wait(120)
        return RETAIL(request)

    def saved():
        path = Path("runs/run/results.json")
        return json.loads(path.read_text())["simulations"] if path.exists() else []

    options = ("--guard=enforce", "--trials=4")
    code = "import no_network, sys, pytest_procedural._cli as cli; sys.exit(cli.main())"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with ModelServer(script) as server:
        words = command(server, *RETAIL.options, *options, "--concurrency=2")
        with subprocess.Popen([sys.executable, "-c", code, *words], env=environment) as process:
            try:
                while process.poll() is None and not (stalled.is_set() and len(saved()) == 2):
                    time.sleep(0.05)
            finally:
                process.kill()
                released.set()
        assert process.returncode == -signal.SIGKILL
        before, openings[:] = saved(), []
        assert len(load_traces("runs")[0].traces) == 2

        changed = run(RETAIL, *options, "--seed=1", server=server)
        assert (changed.status, "settings.seed: was 300, now 1" in changed.stderr) == (2, True)
        resumed = run(RETAIL, *options, server=server)
        assert run(RETAIL, *options, server=server).simulations == resumed.simulations
    assert (resumed.status, resumed.rewards) == (0, [1.0] * 4)
    assert [simulation["trial"] for simulation in resumed.simulations] == [0, 1, 2, 3]
    assert all(simulation in resumed.simulations for simulation in before)
    assert len(openings) == 2


@pytest.mark.parametrize("model", [AGENT, USER])
def test_a_providers_failure_counts_against_no_one_and_is_tried_again(run, model):
    seeds, down = [], True

    def script(request):
        seeds.append(request["seed"])
        failing = down and request["model"] == model and request["seed"] != seeds[0]
        return refusal(503, "overloaded") if failing else RETAIL(request)

    options = ("--guard=enforce", "--trials=2", "--concurrency=1")
    with ModelServer(script) as server:
        outcome = run(RETAIL, *options, server=server)
        assert (outcome.status, outcome.rewards) == (2, [1.0])
        (failed,) = outcome.saved["procedural"]["failed"]
        assert failed["termination_reason"] == "infrastructure_error"
        assert "overloaded" in failed["info"]["error"]
        assert (outcome.report.traces, outcome.report.pass_k[1]) == (1, 1.0)
        assert compute_metrics(Results.load(outcome.folder / "results.json")).avg_reward == 1

        down = False
        outcome = run(RETAIL, *options, server=server)
    assert (outcome.status, outcome.rewards, "procedural" in outcome.saved) == (0, [1.0] * 2, False)


def test_each_model_gets_its_own_endpoint_and_key_and_no_key_is_saved(run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "s3cret-of-openai")
    monkeypatch.setenv("PROCEDURAL_AGENT_API_KEY", "s3cret-of-the-agent")
    headers = '--agent-args={"extra_headers": {"X-Team": "s3cret-of-the-team"}}'
    with ModelServer(RETAIL) as users:
        outcome = run(RETAIL, f"--user-url={users.url}", headers, "--cassettes=runs/run/cassettes")
    assert (outcome.server.keys, users.keys) == ({"Bearer s3cret-of-the-agent"}, {"Bearer none"})
    assert {request["model"] for request in users.requests} == {USER}

    def quoting(request):
        return (
            refusal(401, "bad key s3cret-of-the-agent") if "tools" in request else RETAIL(request)
        )

    refused = run(RETAIL, name="refused", script=quoting)
    assert "bad key ***" in refused.stderr
    assert "s3cret" not in everything_in(Path("runs")) + refused.stderr


def test_the_manifest_pins_the_build_policy_tasks_and_packs(run):
    Path("manners.yaml").write_text(JUDGED)
    options = ("--contracts=manners.yaml", "--contracts=retail", "--guard=observe")
    with ModelServer(RETAIL) as server:
        outcome = run(RETAIL, *options, server=server)
        Path("manners.yaml").write_text(JUDGED.replace("0.5", "0.9"))
        assert "packs.manners: was" in run(RETAIL, *options, server=server).stderr
    manifest = json.loads((outcome.folder / "manifest.json").read_text())
    assert (manifest["version"], manifest["tau2"]) == (1, builds.build())
    assert [manifest["policy"]] == outcome.report.policies
    assert list(manifest["tasks"]) == ["69"]
    assert manifest["packs"].keys() >= {"manners", "protocol", "retail"}


def test_an_agent_that_never_finishes_meets_the_time_limit(run):
    def script(request):
        time.sleep(0.05)
        return "Go on."

    outcome = run(RETAIL, "--time-limit=4", script=script)
    assert (outcome.status, outcome.rewards) == (0, [0.0])
    (simulation,) = Results.load(outcome.folder / "results.json").simulations
    assert simulation.termination_reason == builds.out_of_time()
    assert "time limit" in simulation.reward_info.info["cause"]
    assert outcome.report.cut_off == 1


def test_a_provider_that_hangs_is_not_the_agents_timeout(run):
    released = threading.Event()
    with ModelServer(lambda request: str(released.wait(60))) as server:
        outcome = run(RETAIL, "--time-limit=2", server=server)
        released.set()
    assert (outcome.status, outcome.simulations) == (2, [])
    assert "over half of the time limit" in outcome.stderr


def test_the_first_tasks_of_a_split_are_scored_with_the_grader_where_tau2_has_one(run):
    scene = RETAIL._replace(options=("--domain=retail",), user=customer("###STOP###"))
    with ModelServer(lambda request: scene(request | {"model": "grader"})) as grader:
        outcome = run(scene, "--num-tasks=3", "--grader-model=g", f"--grader-url={grader.url}")
    assert [simulation["task_id"] for simulation in outcome.simulations] == ["0", "1", "2"]
    assert (outcome.status, len(grader.requests)) == (0, 1 if builds.is_upstream() else 0)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--domain=retial", "Did you mean `retail`?"),
        ("--split=tset", "Did you mean `test`?"),
        ("--task-ids=999", "has no task `999`"),
        ("--agent=absent:Agent", "No module named 'absent'"),
        ("--agent=builtins:dict", "it has no `get_init_state`"),
        ("--contracts=airline", "no contract is in force"),
    ],
)
def test_bad_input_starts_nothing(run, option, cause):
    outcome = run(RETAIL, "--guard=enforce", option)
    assert (outcome.status, outcome.server.requests, outcome.folder.exists()) == (2, [], False)
    assert cause in outcome.stderr
