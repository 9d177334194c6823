import os
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

# pytester forgets the modules that a run imported, and PyYAML's C part fails if imported anew.
import yaml  # noqa: F401

pytest_plugins = ["no_network", "projects"]

# `pytest --traces` in this folder loads this file too, and needs no test dependency.
with suppress(ImportError):
    from hypothesis import HealthCheck, settings

    settings.register_profile(
        "seeded",
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    settings.load_profile("seeded")


def pytest_itemcollected(item):
    """Mark what `make test-oldest` runs, and what `make test-quick` leaves out."""
    if "pytester" in item.fixturenames or item.nodeid.startswith(("tests/plugin", "tests/docs")):
        item.add_marker(pytest.mark.runs_pytest)
    starts_workers = "anywhere" in item.fixturenames and item.callspec.params["anywhere"]
    needs_more = item.nodeid.startswith(("tests/docs", "tests/reports/html"))
    if "shared" in item.fixturenames or starts_workers or needs_more:
        item.add_marker(pytest.mark.slow)


def pytest_configure(config):
    """Packs are loaded as tests are collected, and none is to be kept in the user's own cache."""
    patch = pytest.MonkeyPatch()
    config.add_cleanup(patch.undo)
    config.add_cleanup((folder := TemporaryDirectory()).cleanup)
    patch.setenv("XDG_CACHE_HOME", folder.name)


@pytest.fixture(autouse=True)
def _not_a_worker(monkeypatch):
    """A pytest that a test starts must not take itself for the xdist worker that runs the test."""
    for name in [name for name in os.environ if name.startswith("PYTEST_XDIST_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def in_pieces(monkeypatch):
    """Every JSON Lines file counts as large, and every line and trace is a job of its own."""
    monkeypatch.setattr("pytest_procedural._traces.readers.streaming.LARGE", 0)
    monkeypatch.setattr("pytest_procedural._base.workers.JOB_SIZE", 1)


@pytest.fixture(scope="session")
def shared():
    """The folder of real traces and expected results, which lies beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "traces").is_dir():
        reason = "needs the real traces in ../shared/traces"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    return folder
