import json

import pytest

from pytest_procedural import InputError, load_traces
from pytest_procedural._live.tau2.folder import FAILED, open_run

MANIFEST = {"tau2": {"build": "nvidia"}, "settings": {"seed": 1}}


HEADER = {"timestamp": "now", "info": {"environment_info": {"domain_name": "shop"}}, "tasks": []}


ORDER = [("a", 0), ("a", 1), ("b", 0)]


def episode(task, trial, ending="user_stop"):
    return {
        "task_id": task,
        "trial": trial,
        "termination_reason": ending,
        "reward_info": None if ending == FAILED else {"reward": 1.0},
        "messages": [{"role": "assistant", "content": "Hello."}],
    }


def judged(folder):
    (run,) = load_traces(folder)
    return [(trace.task, trace.trial) for trace in run.traces if not trace.excluded]


def test_a_resumed_run_keeps_what_was_scored_and_retries_what_failed(tmp_path):
    with open_run(tmp_path, MANIFEST, HEADER, ORDER) as results:
        results.add(episode("b", 0))
        results.add(episode("a", 1, FAILED))
    (tmp_path / ".0123.tmp").write_bytes(results.path.read_bytes())  # As a kill may leave.
    assert judged(tmp_path) == [("b", 0)]
    with open_run(tmp_path, MANIFEST, HEADER | {"timestamp": "later"}, ORDER) as results:
        assert results.pending == [("a", 0), ("a", 1)]
        results.add(episode("a", 1))
        results.add(episode("a", 0))
    saved = json.loads(results.path.read_text())
    assert saved == HEADER | {"simulations": [episode(*key) for key in ORDER]}
    assert judged(tmp_path) == ORDER


@pytest.fixture
def begun(tmp_path):
    with open_run(tmp_path, MANIFEST, HEADER, ORDER) as results:
        results.add(episode("a", 0))
    return tmp_path


def refusal(folder, manifest=MANIFEST):
    before = {file: file.read_bytes() for file in folder.iterdir()}
    with pytest.raises(InputError) as raised, open_run(folder, manifest, HEADER, ORDER):
        pass
    assert {file: file.read_bytes() for file in folder.iterdir()} == before
    return str(raised.value)


def test_changed_settings_are_named(begun):
    assert "settings.seed: was 1, now 2" in refusal(begun, MANIFEST | {"settings": {"seed": 2}})


def test_settings_may_change_while_no_episode_is_scored(tmp_path):
    with open_run(tmp_path, MANIFEST, HEADER, ORDER) as results:
        results.add(episode("a", 0, FAILED))
    with open_run(tmp_path, MANIFEST | {"settings": {}}, HEADER, ORDER) as results:
        assert (results.pending, results.failures) == (ORDER, {})


def test_results_that_are_not_ours_are_left_alone(begun):
    (begun / "manifest.json").unlink()
    assert "has no manifest" in refusal(begun)


def test_a_newer_manifest_is_an_error(begun):
    (begun / "manifest.json").write_text('{"version": 2}')
    assert "manifest format 2 is newer" in refusal(begun)


@pytest.mark.parametrize("simulations", [[episode("a", 0)] * 2, [episode("z", 0)], [{}], None])
def test_edited_results_do_not_resume(begun, simulations):
    (begun / "results.json").write_text(json.dumps({"simulations": simulations}))
    assert "cannot resume" in refusal(begun)


def test_one_process_writes_to_a_run_at_a_time(begun):
    with open_run(begun, MANIFEST, HEADER, ORDER):
        assert "another `procedural run`" in refusal(begun)
