import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from kit import load_yaml

from pytest_procedural._cli import main
from pytest_procedural._engine.language import spec, validation
from pytest_procedural._engine.packs import cache
from pytest_procedural._engine.packs.cache import read_spec
from pytest_procedural._engine.packs.loader import BUILTIN_FOLDER, builtin_names

PACK = "version: 1\npack: p\nlet: {data: %s}\n"
LIMIT = "{says: Refund 100 at most., when: {call: refund}, require: args.amount <= 100}"
SLOW = {"pydantic", "yaml", "pytest", "pluggy", "jinja2", "asyncio"}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs owners and modes")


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
    calls, validate = [], validation.validate
    monkeypatch.setattr(validation, "validate", lambda *given: calls.append(1) or validate(*given))
    return calls


def test_an_entry_serves_only_for_the_text_that_was_validated(path, folder, validations):
    assert read_spec(path) == read_spec(path)
    assert len(validations) == 1
    path.write_text(PACK % 2)
    assert read_spec(path)[0].let == {"data": 2}
    assert len([*folder.glob("packs/*")]) == 1


def test_an_entry_of_another_release_is_not_used(path, validations, monkeypatch):
    read_spec(path)
    monkeypatch.setattr(cache, "_code_digest", lambda: b"other code")
    read_spec(path)
    assert len(validations) == 2


@pytest.mark.parametrize("kept", [0, 30, 65, 200, -1])
def test_an_entry_that_was_cut_short_is_made_again(path, folder, kept):
    first = read_spec(path)
    (entry,) = folder.glob("packs/*")
    entry.write_bytes((whole := entry.read_bytes())[:kept])
    assert (read_spec(path), entry.read_bytes()) == (first, whole)


@pytest.fixture
def entry(path, folder):
    """The entry of a pack that allows a refund of 100."""
    path.write_text(f"{PACK % 1}contracts:\n  limit: {LIMIT}\n")
    read_spec(path)
    (entry,) = folder.glob("packs/*")
    return entry


def demand(path):
    return read_spec(path)[0].contracts["limit"].require


@pytest.mark.parametrize(
    ("good", "bad"),
    [(b"<= 100", b"<= 900"), (b'"require": ', b'"requird": '), (b"<= 100", b"<= \xb100")],
)
def test_a_damaged_entry_is_made_again(path, entry, good, bad):
    whole = entry.read_bytes()
    assert good in whole
    entry.write_bytes(whole.replace(good, bad))
    assert (demand(path), entry.read_bytes()) == (["args.amount <= 100"], whole)


def test_a_damaged_entry_leaves_a_red_build_red(path, entry, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    call = {"id": "1", "function": {"name": "refund", "arguments": '{"amount": 500}'}}
    messages = [{"role": "user", "content": "Hi."}, {"role": "assistant", "tool_calls": [call]}]
    Path("run.json").write_text(json.dumps(messages))
    entry.write_text(entry.read_text().replace("<= 100", "<= 900"))
    assert main(["check", "run.json", f"--contracts={path}", "--gate=strict"]) == 1


@pytest.fixture
def laxer_entry(path, entry, monkeypatch):
    """An entry that says 900, with the right checksum."""
    laxer = cache._validated(path.read_text().replace("<= 100", "<= 900"), path)
    entry.unlink()
    with monkeypatch.context() as patch:
        patch.setattr(cache, "_validated", lambda *_: laxer)
        read_spec(path)
    assert demand(path) == ["args.amount <= 900"]
    return entry


@posix_only
@pytest.mark.parametrize("mode", [0o620, 0o602])
def test_an_entry_that_others_can_write_is_made_again(path, laxer_entry, mode):
    laxer_entry.chmod(mode)
    assert demand(path) == ["args.amount <= 100"]
    assert laxer_entry.stat().st_mode & 0o777 == 0o600


@posix_only
def test_the_cache_of_another_user_is_neither_read_nor_written(path, laxer_entry, monkeypatch):
    before, other = laxer_entry.read_bytes(), os.geteuid() + 1
    monkeypatch.setattr(os, "geteuid", lambda: other)
    assert (demand(path), laxer_entry.read_bytes()) == (["args.amount <= 100"], before)
    monkeypatch.setattr(cache, "_entry_for", lambda _: laxer_entry)  # In a folder of one's own.
    assert demand(path) == ["args.amount <= 100"]


@posix_only
@pytest.mark.parametrize("linked", ["entry", "folder"])
def test_a_link_is_neither_read_nor_written_through(path, laxer_entry, tmp_path, linked):
    link = laxer_entry if linked == "entry" else laxer_entry.parent
    before, target = laxer_entry.read_bytes(), link.rename(tmp_path / "elsewhere")
    link.symlink_to(target)
    assert demand(path) == ["args.amount <= 100"]
    assert (target if linked == "entry" else target / laxer_entry.name).read_bytes() == before


@posix_only
def test_a_folder_that_others_can_write_is_closed_to_them(path, entry):
    entry.parent.chmod(0o777)
    read_spec(path)
    assert entry.parent.stat().st_mode & 0o777 == 0o700


def test_a_cache_that_cannot_be_written_is_done_without(path, tmp_path):
    (tmp_path / "cache").write_text("A file.")
    assert read_spec(path)[0].pack == "p"


def test_a_user_without_a_home_does_without_a_cache(path, monkeypatch):
    def home():
        raise RuntimeError("Could not determine home directory.")

    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.setattr(Path, "home", home)
    assert read_spec(path)[0].pack == "p"


def assert_alike(record, model):
    if isinstance(record, spec.Spec):
        assert type(record).__name__ == type(model).__name__
        assert getattr(record, "keys_given", model.model_fields_set) == model.model_fields_set
        record = {key.name: getattr(record, key.name) for key in spec.keys_of(type(record))}
        model = dict(model)
    if isinstance(record, list):
        record, model = dict(enumerate(record)), dict(enumerate(model))
    if isinstance(record, dict):
        assert [*record] == [*model]
        for key in record:
            assert_alike(record[key], model[key])
    else:
        assert (record, type(record)) == (model, type(model))


@pytest.mark.parametrize("name", builtin_names())
def test_a_kept_pack_is_the_one_that_was_validated(name):
    data, place = load_yaml(path := BUILTIN_FOLDER / f"{name}.yaml")
    validated = validation.model_of(spec.PackSpec).model_validate(data)
    for kept, kept_place in (read_spec(path), read_spec(path)):
        assert kept_place == place
        assert_alike(kept, validated)
        defaults_aside = validated.model_dump(exclude_defaults=True)
        assert spec.as_data(kept) == defaults_aside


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
    assert "msgspec" in imported
    assert not imported & {*SLOW, "jsonschema_rs"}


def test_a_guard_with_a_kept_pack_imports_nothing_slow():
    message = {"role": "assistant", "content": "Your order has been cancelled."}
    code = f"from pytest_procedural import Guard; print(Guard('retail').review({message}).fires)"
    printed, imported = second_start("-c", code)
    assert "retail.report-only-what-was-done" in printed
    assert "msgspec" in imported
    assert not imported & SLOW
