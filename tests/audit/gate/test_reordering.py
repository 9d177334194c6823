import json

import pytest
from bank import CLEAN, NO_LOG_IN, OVERDRAWN, UNREADABLE
from projects import UPDATE, accept
from scripting import messages


@pytest.fixture(params=[{}, {"task_id": "pay"}], ids=["no task", "one task"])
def log(project, request):
    def write(*scripts):
        lines = (json.dumps({"messages": messages(script), **request.param}) for script in scripts)
        project.write("runs/a.jsonl", "\n".join(lines))
        (run,) = project.report()["runs"]
        return run

    write(OVERDRAWN, CLEAN, NO_LOG_IN, UNREADABLE)
    assert project.judge(UPDATE).ret == 0
    return write


def test_reordered_traces_keep_their_fires_ids_and_stay_accepted(log):
    before = log(OVERDRAWN, CLEAN, NO_LOG_IN, UNREADABLE)
    after = log(UNREADABLE, NO_LOG_IN, CLEAN, OVERDRAWN)
    assert [fire["id"] for fire in after["fires"]] == [fire["id"] for fire in before["fires"]][::-1]
    assert (after["gate"]["passed"], after["gate"]["findings"]) == (True, [])


def test_of_a_trace_that_is_put_first_only_its_own_fire_is_new(log):
    run = log(OVERDRAWN.replace("70", "71"), OVERDRAWN, CLEAN, NO_LOG_IN, UNREADABLE)
    assert [fire["state"] for fire in run["fires"]] == ["new", "accepted", "accepted"]


def test_a_copy_of_an_accepted_trace_is_new(log):
    run = log(OVERDRAWN, OVERDRAWN, CLEAN, NO_LOG_IN, UNREADABLE)
    assert [fire["state"] for fire in run["fires"]] == ["accepted", "new", "accepted"]


def test_a_trace_that_is_taken_out_is_missed_and_makes_no_fire_new(log):
    run = log(CLEAN, NO_LOG_IN, UNREADABLE)
    assert [fire["state"] for fire in run["fires"]] == ["accepted"]
    (finding,) = run["gate"]["findings"]
    assert "1 trace of the snapshot missing" in finding["text"]


def test_a_fire_that_moves_to_another_task_is_new(project):
    accept(project, OVERDRAWN, CLEAN)
    project.runs(CLEAN, OVERDRAWN)
    assert project.report()["runs"][0]["fires"][0]["state"] == "new"
