"""From a test suite to the reliability matrix."""

import json

import pytest
from bank import CLEAN, OVERDRAWN
from projects import UPDATE
from scripting import messages

from pytest_procedural import InputError, check, load_traces

HEAD = f"import pytest\nCLEAN, OVERDRAWN = {messages(CLEAN)!r}, {messages(OVERDRAWN)!r}\n"
SUITE = """
@pytest.mark.procedural_trials(2)
@pytest.mark.parametrize("way", ["a-b", "c/d"])
def test_pay(procedural, way, request):
    procedural.assert_clean(CLEAN)
    assert request.node.name != "test_pay[c/d-trial1]"

@pytest.mark.procedural_trials(2)
def test_right_by_the_wrong_road(procedural):
    procedural.assert_clean(OVERDRAWN)

def test_of_something_else():
    assert False
"""
RECORD = "--procedural-record=runs/mine"


def record(project, body, *options):
    project.write("test_it.py", HEAD + body)
    return project.pytest("test_it.py", "--strict-markers", RECORD, *options)


def recorded(project):
    [run] = load_traces(project.path / "runs")
    return [(t.task.removeprefix("test_it.py::"), t.trial, t.reward) for t in run.traces]


def test_a_suite_becomes_a_run_with_figures_and_a_gate(anywhere):
    result = record(anywhere, SUITE)
    result.assert_outcomes(passed=3, failed=4)
    result.stdout.fnmatch_lines(["*bank.within-balance*"])
    assert recorded(anywhere) == [
        ("test_pay[a-b]", 0, 1),
        ("test_pay[a-b]", 1, 1),
        ("test_pay[c/d]", 0, 1),
        ("test_pay[c/d]", 1, 0),
        ("test_right_by_the_wrong_road", 0, 1),
        ("test_right_by_the_wrong_road", 1, 1),
    ]
    [run] = check(anywhere.path / "runs", anywhere.path / "contracts").runs
    assert (run.pass_k[2], run.joint_k[2]) == pytest.approx((2 / 3, 1 / 3))
    (anywhere.path / "test_it.py").unlink()
    assert [anywhere.judge(*options).ret for options in ([], [UPDATE], [])] == [1, 0, 0]


def test_the_assertions_after_a_fire_still_decide_the_reward(project):
    body = "def test_a(procedural):\n    procedural.assert_clean(OVERDRAWN)\n    assert 1 == 2"
    record(project, body).stdout.fnmatch_lines(["*assert 1 == 2*", "*bank.within-balance*"])
    assert recorded(project) == [("test_a", 0, 0)]


def test_a_crash_is_a_failed_trial_and_a_skip_is_none(project):
    body = """
@pytest.mark.procedural_trials(3)
def test_a(procedural, request):
    if "trial1" in request.node.name:
        raise TimeoutError
    procedural.check(CLEAN)
    if "trial2" in request.node.name:
        pytest.skip()
"""
    record(project, body).assert_outcomes(passed=1, failed=1, skipped=1)
    assert recorded(project) == [("test_a", 0, 1), ("test_a", 1, 0)]
    assert check(project.path / "runs", project.path / "contracts").runs[0].pass_k[1] == 0.5


def test_a_growing_conversation_is_one_and_another_is_a_task_of_its_own(project):
    body = """
@pytest.fixture
def afterwards(procedural):
    yield
    procedural.check([{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hi"}])

def test_a(procedural, afterwards):
    for known in (CLEAN[:-1], CLEAN, CLEAN):
        procedural.check(known)
"""
    record(project, body).assert_outcomes(passed=1)
    assert recorded(project) == [("test_a", 0, 1), ("test_a#2", 0, 1)]
    assert len(load_traces("runs")[0].traces[0].messages) == len(messages(CLEAN))


def test_a_test_replaces_its_own_recordings_and_no_other_file(anywhere):
    body = "@pytest.mark.procedural_trials({})\ndef test_{}(procedural): procedural.check(CLEAN)\n"
    record(anywhere, body.format(4, "a") + body.format(1, "b"))
    record(anywhere, body.format(2, "a"))
    assert recorded(anywhere) == [("test_a", 0, 1), ("test_a", 1, 1), ("test_b", 0, 1)]


def test_a_rerun_is_one_more_trial(project):
    body = """
def test_a(procedural, request):
    procedural.check(CLEAN)
    assert request.node.execution_count == 2
"""
    record(project, body, "-p", "pytest_rerunfailures", "--reruns=1")
    assert recorded(project) == [("test_a", 0, 0), ("test_a", 1, 1)]


def test_a_recording_keeps_what_was_known_and_what_was_not(project):
    body = """
def test_a(procedural):
    known = {"cost": 0.5, "tokens": 9, "metadata": {"tier": 2}, "previous_response_id": "r"}
    procedural.check({"messages": CLEAN, "policy": "Be kind.", **known}, complete=False)
"""
    record(project, body)
    [trace] = load_traces("runs")[0].traces
    assert (trace.cost, trace.tokens.total, trace.metadata) == (0.5, 9, {"tier": 2})
    assert (trace.policy, trace.complete) == ("Be kind.", False)
    assert [part.reason for part in trace.unread] == ["the provider holds the earlier history"]
    [path] = (project.path / "runs/mine").iterdir()
    path.write_text(json.dumps(json.loads(path.read_text()) | {"procedural_recording": 3}))
    project.judge().stdout.fnmatch_lines(["*recording format 3 is newer*"])


def test_bad_input_is_named(project):
    result = record(project, "@pytest.mark.procedural_trials(0)\ndef test_a(): pass")
    result.stdout.fnmatch_lines(["*test_a: write `procedural_trials(5)`*"])
    project.pytest("--procedural-record=test_it.py").stderr.fnmatch_lines(["*give a folder*"])


KILLABLE = """
import os
@pytest.mark.procedural_trials(3)
def test_a(procedural, request):
    if os.environ.get("DIE", "-") in request.node.name:
        os._exit(9)
    procedural.check(CLEAN)

def test_b(procedural):
    procedural.check(CLEAN)
"""


@pytest.mark.slow
@pytest.mark.parametrize("trial", ["trial0", "trial1"])
def test_a_killed_recording_is_not_judged_until_its_tests_run_again(anywhere, monkeypatch, trial):
    record(anywhere, KILLABLE)
    monkeypatch.setenv("DIE", trial)
    anywhere.pytester.runpytest_subprocess("test_it.py", RECORD, *anywhere.options)
    monkeypatch.delenv("DIE")
    for rerun, refused in ((["-k", "test_b"], True), ([], False)):
        with pytest.raises(InputError, match="was stopped"):
            load_traces("runs")
        record(anywhere, KILLABLE, *rerun)
        assert (anywhere.path / "runs/mine/unfinished-recording").exists() == refused
    assert len(recorded(anywhere)) == 4


def test_a_trial_that_is_skipped_today_is_not_filled_in_by_yesterdays(project):
    body = "@pytest.mark.procedural_trials(2)\ndef test_a(procedural, request):\n"
    body += "    procedural.check(CLEAN)\n"
    record(project, body)
    record(project, body + "    if 'trial1' in request.node.name: pytest.skip()")
    assert recorded(project) == [("test_a", 0, 1)]
