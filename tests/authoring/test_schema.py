import json
from pathlib import Path

import jsonschema_rs
import pytest
from kit import load_yaml

from pytest_procedural._authoring.schema import pack_schema
from pytest_procedural._base.errors import InputError
from pytest_procedural._engine.language.validation import validate
from pytest_procedural._engine.packs.discovery import pack_files
from pytest_procedural._engine.packs.loader import BUILTIN_FOLDER


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def validator():
    return jsonschema_rs.validator_for(json.loads(pack_schema()))


@pytest.mark.parametrize("path", pack_files(BUILTIN_FOLDER), ids=lambda path: path.stem)
def test_the_schema_accepts_the_built_in_packs(validator, path):
    validator.validate(load_yaml(path)[0])


def test_the_schema_and_the_loader_agree(validator):
    Path("x.yaml").write_text("a: 1")
    place, agreed = load_yaml(Path("x.yaml"))[1], set()
    event = {"call": "f"}
    values = [
        None,
        True,
        0,
        2.5,
        "",
        "x",
        "a b",
        [],
        ["x"],
        [1],
        [["x"]],
        {},
        event,
        [event],
        {"a b": "x"},
    ]
    keys = [
        "when",
        "require",
        "per",
        "at_most",
        "within",
        "formula",
        "events",
        "confirmed",
        "atmost",
    ]
    for value in values:
        packs = [{"contracts": {"c": {"says": "A.", "when": "start", key: value}}} for key in keys]
        packs += [{key: value} for key in ("include", "groups", "facts", "fits", "pack")]
        packs += [{"facts": {"f": {"from": "f", key: value}}} for key in ("from", "key", "value")]
        for pack in ({"version": 1, "pack": "p"} | pack for pack in packs):
            try:
                loads = bool(validate(pack, place))
            except InputError:
                loads = False
            assert validator.is_valid(pack) == loads, pack
            agreed.add(loads)
    assert agreed == {True, False}
