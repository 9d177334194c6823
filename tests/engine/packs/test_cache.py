import json
import subprocess
import sys
from pathlib import Path

import pytest
from kit import load_yaml

from pytest_procedural._engine.language import spec
from pytest_procedural._engine.packs import cache
from pytest_procedural._engine.packs.cache import read_spec
from pytest_procedural._engine.packs.loader import BUILTIN_FOLDER, builtin_names

PACK = "version: 1\npack: p\nlet: {data: %s}\n"
SLOW = {"pydantic", "yaml", "pytest", "pluggy", "jinja2", "asyncio"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/pytest-procedural"


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "p.yaml").write_text(PACK % 1)
    return path


@pytest.fixture
def validations(monkeypatch):
    calls, validate = [], spec.validate
    monkeypatch.setattr(spec, "validate", lambda *given: calls.append(1) or validate(*given))
    return calls


def test_an_entry_serves_only_for_the_text_that_was_validated(path, folder, validations):
    assert read_spec(path) == read_spec(path)
    assert len(validations) == 1
    path.write_text(PACK % 2)
    assert read_spec(path)[0].let == {"data": 2}
    assert len([*folder.glob("packs/*")]) == 1


def test_an_entry_of_another_release_is_not_used(path, validations, monkeypatch):
    read_spec(path)
    monkeypatch.setattr(cache, "_makers", lambda: b"other code")
    read_spec(path)
    assert len(validations) == 2


@pytest.mark.parametrize("kept", [0, 30, 65, 200, -1])
def test_an_entry_that_was_cut_short_is_made_again(path, folder, kept):
    first = read_spec(path)
    (entry,) = folder.glob("packs/*")
    entry.write_bytes((whole := entry.read_bytes())[:kept])
    assert (read_spec(path), entry.read_bytes()) == (first, whole)


def test_a_cache_that_cannot_be_written_is_done_without(path, tmp_path):
    (tmp_path / "cache").write_text("A file.")
    assert read_spec(path)[0].pack == "p"


def test_a_user_without_a_home_does_without_a_cache(path, monkeypatch):
    def home():
        raise RuntimeError("Could not determine home directory.")

    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.setattr(Path, "home", home)
    assert read_spec(path)[0].pack == "p"


@pytest.mark.parametrize("name", builtin_names())
def test_a_kept_pack_is_the_one_that_was_validated(name):
    data, place = load_yaml(path := BUILTIN_FOLDER / f"{name}.yaml")
    validated = spec.validate(data, place)
    for kept, kept_place in (read_spec(path), read_spec(path)):
        assert kept_place == place
        for options in ({}, {"exclude_defaults": True}, {"exclude_unset": True}):
            assert kept.model_dump(**options) == validated.model_dump(**options)


def second_start(*arguments, input=""):
    """What Python prints and imports, once an earlier process has kept the packs."""
    command = [sys.executable, "-X", "importtime", *arguments]
    for _ in range(2):
        done = subprocess.run(command, input=input, capture_output=True, text=True, check=True)
    return done.stdout, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_a_hook_with_a_kept_pack_imports_nothing_slow(tmp_path):
    call = {"tool_name": "Bash", "tool_input": {"command": "git push -f"}}
    event = {"hook_event_name": "PreToolUse", "transcript_path": str(tmp_path / "log"), **call}
    hook = ("-m", "pytest_procedural", "hook", "--contracts=coding")
    printed, imported = second_start(*hook, input=json.dumps(event))
    assert '"deny"' in printed
    assert "tree_sitter" in imported
    assert not imported & {*SLOW, "jsonschema_rs"}


def test_a_guard_with_a_kept_pack_imports_nothing_slow():
    message = {"role": "assistant", "content": "Your order has been cancelled."}
    code = f"from pytest_procedural import Guard; print(Guard('retail').review({message}).fires)"
    printed, imported = second_start("-c", code)
    assert "retail.report-only-what-was-done" in printed
    assert "msgspec" in imported
    assert not imported & SLOW
