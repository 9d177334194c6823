import pytest
from reader_samples import MESSAGES, save

from pytest_procedural._cli import main

READER = f"""
def pytest_procedural_readers():
    found = [{{"messages": {MESSAGES!r}}}]
    return [lambda path, document: found if path.suffix == ".mine" else None]
"""


@pytest.fixture
def install(project, monkeypatch, tmp_path):
    def install(name, **modules):
        save(tmp_path / f"{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: 1\n")
        save(tmp_path / f"{name}-1.dist-info/entry_points.txt", f"[pytest11]\n{name} = {name}\n")
        for module, source in modules.items():
            save(tmp_path / name / f"{module}.py", source)
        monkeypatch.syspath_prepend(tmp_path)

    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", raising=False)
    project.ini("procedural_gate = off")
    project.write("runs/a.mine", "a format of the team's own")
    return install


def test_the_command_finds_an_installed_plugin(install, monkeypatch):
    assert main(["check", "runs"]) == 2
    install("ours", __init__="pytest_plugins = ['ours.hooks', 'pytester']", hooks=READER)
    install("unrelated", __init__="raise RuntimeError('it has no hook, so it is not imported')")
    assert main(["check", "runs"]) == 0
    assert main(["check", "runs", "--plugin=ours"]) == 0
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    assert main(["check", "runs"]) == 2
    monkeypatch.setenv("PYTEST_PLUGINS", "ours.hooks")
    assert main(["check", "runs"]) == 0


def test_an_installed_plugin_that_is_broken_is_named(install, capsys):
    install("broken", __init__=f"{READER}\n1 / 0")
    assert main(["check", "runs"]) == 2
    assert "the installed plugin broken: ZeroDivisionError" in capsys.readouterr().err
