import pytest

from pytest_procedural import InputError
from pytest_procedural._live.tau2 import builds


@pytest.mark.parametrize(
    ("missing", "advice"),
    [
        ("audioop", "audioop-lts"),
        ("pyaudioop", "audioop-lts"),
        ("litellm", "one of its two builds"),
    ],
)
def test_the_advice_follows_the_module_that_is_missing(monkeypatch, tmp_path, missing, advice):
    def import_module(name):
        raise ModuleNotFoundError("Worded in any way", name=missing)

    (tmp_path / "tau2/orchestrator").mkdir(parents=True)
    (tmp_path / "tau2/__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    monkeypatch.setattr(builds, "import_module", import_module)
    with pytest.raises(InputError, match=advice):
        builds.import_tau2()
