import os

import pytest
from reader_samples import outcome, results, save

from pytest_procedural._traces.readers.runs import load_traces

posix = pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")


def test_the_current_folder_has_its_name(tmp_path, monkeypatch):
    save(tmp_path / "results.json", results())
    monkeypatch.chdir(tmp_path)
    assert [load_traces(path)[0].name for path in (".", "results.json")] == [tmp_path.name] * 2


@posix
def test_links_and_pipes(tmp_path):
    save(tmp_path / "run-7/results.json", results())
    (tmp_path / "latest").symlink_to("run-7")
    (tmp_path / "run-7/up").symlink_to("..")
    (tmp_path / "loop.json").symlink_to("loop.json")
    os.mkfifo(tmp_path / "pipe.json")
    os.mkfifo(tmp_path / "socket")
    runs, (pipe, loop), skipped = outcome(tmp_path)
    assert (list(runs), skipped) == (["run-7"], ["socket"])
    assert "pipe.json: not a regular file" in pipe
    assert "loop.json: cannot be read" in loop


@posix
@pytest.mark.parametrize("name", ["more", "more.json", "more.zip", "notes.md"])
def test_a_dangling_link_is_an_error(tmp_path, name):
    save(tmp_path / "results.json", results())
    (tmp_path / name).symlink_to("unmounted/runs")
    runs, [error], skipped = outcome(tmp_path)
    assert (len(runs), skipped) == (1, [])
    assert f"{name}: cannot be read: it is a link to `unmounted/runs`" in error
