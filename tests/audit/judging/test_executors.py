"""Wherever traces are judged, the report is the same bytes, and no worker stays behind."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor, wait
from pathlib import Path

import psutil
import pytest
from bank import CLEAN, NO_LOG_IN, OVERDRAWN, PACK, UNREADABLE
from model_server import ModelServer, refusal
from reader_samples import lines, save
from scripting import messages, simulation

from pytest_procedural import check, load_contracts, load_traces
from pytest_procedural._audit.judging import config
from pytest_procedural._cli import main
from pytest_procedural._engine.judge.judge import make_judge

SCRIPTS = (CLEAN, OVERDRAWN, UNREADABLE, NO_LOG_IN)


@pytest.fixture
def runs(project):
    project.runs(*SCRIPTS)
    project.write("runs/single.json", json.dumps(messages(NO_LOG_IN)))
    records = [simulation(n % 5, script) for n, script in enumerate(SCRIPTS * 5)]
    project.write("runs/lines.jsonl", lines(records))
    return project.path / "runs"


@pytest.fixture(scope="module")
def pool():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        yield executor


@pytest.fixture
def no_fallback(caplog):
    yield
    assert not [r for r in caplog.get_records("call") if r.name == "pytest_procedural"]


def test_the_standard_pool_changes_nothing(project, runs, request, monkeypatch, no_fallback):
    project.runs("", "", name="silent")
    project.write("runs/cut.jsonl", lines([simulation(0, CLEAN)] * 2) + '{"messages": [')
    assert main(["check", "runs", "--json=one.json", "--html=one.html"]) == 2
    request.getfixturevalue("in_pieces")
    monkeypatch.setattr("pytest_procedural._base.workers.POOL_SIZE", 1)
    assert main(["check", "runs", "--workers=3", "--json=pool.json", "--html=pool.html"]) == 2
    for suffix in ("json", "html"):
        assert Path(f"pool.{suffix}").read_bytes() == Path(f"one.{suffix}").read_bytes()


def test_a_worker_needs_no_file_of_the_project(project, runs, pool, in_pieces, no_fallback):
    own = """\
  small:
    says: Pay little.
    when: {call: pay}
    require: is_small(args.amount)
"""
    project.write("contracts/bank.yaml", PACK + own)
    project.write(
        "contracts/ours.yaml",
        "version: 1\npack: ours\ninclude: [bank.yaml, coding]\nwith: {test_commands: [pay]}\n",
    )
    functions = {"is_small": lambda amount: amount < 50}
    contracts = load_contracts("contracts/ours.yaml", functions=functions, off=["bank.log-*"])
    expected, loaded = check(runs, contracts).model_dump_json(), load_traces(runs)
    assert '"contract":"bank.small"' in expected
    assert check(runs, contracts, executor=pool).model_dump_json() == expected
    for file in [*Path("contracts").iterdir(), *runs.iterdir()]:
        file.unlink()
    contracts = type(contracts)(contracts._selection.without(["bank.log-*"]))  # Not yet sent.
    assert check(loaded, contracts, executor=pool).model_dump_json() == expected


@pytest.mark.parametrize("on_worker", [None, "Pay anything."])
def test_a_worker_is_sent_the_text_of_a_packs_policy(project, runs, pool, no_fallback, on_worker):
    policy = "Greet each customer by name, and thank them at the end. Pay little."
    own = """\
  small:
    says: Pay little.
    rests_on: pay little
    when: {call: pay}
    require: args.amount < 50
policies: [policy.md]
"""
    project.write("contracts/bank.yaml", PACK + own)
    project.write("contracts/policy.md", policy)
    contracts, loaded = load_contracts("contracts/bank.yaml"), load_traces(runs)
    for trace in (trace for run in loaded for trace in run.traces):
        trace.policy = policy.replace("little", "much")
    expected = check(loaded, contracts).model_dump_json()
    assert "has changed the passage" in expected
    Path("contracts/policy.md").unlink()
    if on_worker:
        project.write("contracts/policy.md", on_worker)
    assert check(loaded, contracts, executor=pool).model_dump_json() == expected


def test_real_traces_are_judged_alike_in_another_process(shared, pool, no_fallback):
    traces = load_traces(shared / "traces/tau2/airline-grok-3-4trials.json")
    assert check(traces, executor=pool).model_dump_json() == check(traces).model_dump_json()


def test_a_users_functions_stay_in_this_process_by_default(project, runs, monkeypatch, in_pieces):
    monkeypatch.setattr("pytest_procedural._base.workers.POOL_SIZE", 1)
    project.write("contracts/bank.yaml", PACK.replace("args.amount <=", "seen(args.amount) <="))
    amounts = []
    check(runs, load_contracts(functions={"seen": lambda n: amounts.append(n) or n}))
    assert amounts.count(70) >= 6


JUDGED = """\
  polite:
    says: Pay politely.
    when: {call: pay}
    require: judge("Is it polite?", args) >= 0.5
"""


def test_a_question_that_a_worker_cannot_ask_is_asked_here(
    project, runs, pool, monkeypatch, caplog
):
    project.write("contracts/bank.yaml", PACK + JUDGED)
    pool.submit(int).result()  # The worker starts without the key.
    monkeypatch.setenv("PROCEDURAL_JUDGE_API_KEY", "the-key")

    def answer(request):
        key, *_ = server.keys
        server.keys.clear()
        return "no" if key == "Bearer the-key" else refusal(401, "No key.")

    class OneAtATime(Executor):
        def submit(self, fn):
            wait([future := pool.submit(fn)])
            return future

    with ModelServer(answer) as server:
        judge = make_judge("model", base_url=server.url)
        expected = check(runs, judge=judge)
        assert check(runs, judge=judge, executor=OneAtATime()) == expected
    assert expected.runs[0].contracts["bank.polite"].violated
    assert "HTTP 401" in caplog.text


def test_a_worker_forgets_an_earlier_runs_failures_and_keeps_cassettes(project, runs, pool, caplog):
    project.write("contracts/bank.yaml", PACK + JUDGED)
    contracts, cassettes = load_contracts(), project.path / "cassettes"

    def fires(**options):
        judge = make_judge("model", base_url=server.url, cassettes=cassettes, **options)
        return check(runs, contracts, judge=judge, executor=pool).runs[0].contracts["bank.polite"]

    with ModelServer(lambda request: refusal(401, "Not yet.")) as server:
        assert fires().unknown
        caplog.clear()
        server.script = lambda request: "no"
        recorded = fires()
    assert recorded.violated
    assert fires(replay=True) == recorded
    assert not caplog.messages


def test_a_worker_with_another_release_is_not_trusted(runs, pool, monkeypatch, caplog):
    monkeypatch.setattr(config, "release", lambda: "0.0.1")
    assert check(runs, executor=pool) == check(runs)
    assert "and not 0.0.1" in caplog.text


def test_the_pool_survives_a_killed_worker(runs, in_pieces, caplog):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        worker = psutil.Process(executor.submit(os.getpid).result())
        assert check(runs, executor=Sabotaged(executor, worker.kill)) == check(runs)
    assert "BrokenProcessPool" in caplog.text


class Sabotaged(Executor):
    """Calls `kill` once, midway: after the first jobs are done, and with others under way."""

    def __init__(self, executor, kill):
        self.executor, self.kill, self.futures = executor, kill, []

    def submit(self, fn):
        if len(self.futures) == 25:
            self.futures[-1].result()
        self.futures.append(future := self.executor.submit(fn))
        if len(self.futures) == 30:
            self.kill()
        return future


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_bytes_though_a_worker_is_killed(tmp_path, in_pieces):
    # Dask patches the import system, which `pytester` would half undo, so this test has no project.
    from distributed import Client, LocalCluster

    records = [simulation(n % 5, script) for n, script in enumerate(SCRIPTS * 6)]
    inputs = save(tmp_path / "runs.jsonl", lines(records)), save(tmp_path / "bank.yaml", PACK)
    expected = check(*inputs).model_dump_json()
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
        Client(cluster) as client,
    ):
        victim = psutil.Process(min(client.run(os.getpid).values()))
        executor = Sabotaged(client.get_executor(), victim.kill)
        assert check(*inputs, executor=executor).model_dump_json() == expected
        assert not psutil.wait_procs([victim], timeout=60)[1]
        assert len(executor.futures) > 40
        assert all(future.exception() is None for future in executor.futures)


EXECUTORS = """\
from concurrent.futures import ThreadPoolExecutor

class Counting(ThreadPoolExecutor):
    def submit(self, job):
        print("a job")
        return super().submit(job)

    def shutdown(self, **how):
        print("shut down")

ready = Counting()
number = lambda: 7
"""


@pytest.mark.parametrize(("name", "shut_down"), [("Counting", True), ("ready", False)])
def test_the_command_takes_an_executor_or_what_makes_one(project, runs, capsys, name, shut_down):
    project.write("executors.py", EXECUTORS)
    assert main(["check", "runs", f"--executor=executors:{name}"]) == 1
    output = capsys.readouterr().out
    assert (output.count("a job"), "shut down" in output) == (3, shut_down)


def test_pytest_takes_an_executor_too(anywhere, runs):
    anywhere.write("executors.py", EXECUTORS)
    plain = anywhere.report()
    result = anywhere.judge("--procedural-executor=executors:ready", "--procedural-json=other.json")
    result.stdout.fnmatch_lines(["a job", "*pay(*amount=70*"])
    assert json.loads(Path("other.json").read_text()) == plain


@pytest.mark.parametrize(
    ("option", "error"),
    [
        ("--executor=absent:x", "--executor: `absent:x` gave no executor: ModuleNotFoundError"),
        ("--executor=executors:number", "--executor: `executors:number` gave no executor"),
        ("--executor=io:StringIO", "gave a StringIO, and no executor"),
        ("--workers=0", "--workers: `0` is not a number of processes"),
        ("--workers=many", "--workers: `many` is not a number of processes"),
    ],
)
def test_a_bad_executor_is_named(project, runs, capsys, option, error):
    project.write("executors.py", EXECUTORS)
    assert main(["check", "runs", option]) == 2
    assert error in capsys.readouterr().err


def test_threads_may_share_the_contracts(runs, in_pieces, no_fallback):
    with ThreadPoolExecutor(4) as executor:
        assert check(runs, executor=executor) == check(runs)


SMALL_JOBS = """\
import os, sys
from pytest_procedural._base import workers
workers.JOB_SIZE = workers.POOL_SIZE = 1
os.sched_getaffinity = lambda _: {0, 1, 2}
"""


def test_a_script_without_a_main_guard_is_not_run_again_by_the_workers(project, runs):
    script = "from pytest_procedural import check\nprint('ran', len(check('runs').runs))"
    project.write("script.py", f"{SMALL_JOBS}print('started')\n{script}")
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("started\nran 3\n", "")


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM", "SIGINT"])
@pytest.mark.slow
def test_killing_the_command_leaves_no_process_behind(project, runs, name):
    # The command stands still once its pool has done a job, until it is killed.
    pause = """\
import signal, time
from pytest_procedural._audit.judging import runs
from pytest_procedural._cli import script
signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background jobs ignore it.
runs._Auditor.take = lambda *_: (print("judging", flush=True), time.sleep(120), sys.exit())
sys.exit(script())
"""
    project.write("script.py", SMALL_JOBS + pause)
    command = [sys.executable, "script.py", "check", "runs"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout.readline() == b"judging\n"
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(getattr(signal, name))
        assert process.stdout.read() == b""  # Each child holds the pipe for as long as it lives.
    assert len(children) >= 2
    alive = psutil.wait_procs(children, timeout=1)[1]
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
