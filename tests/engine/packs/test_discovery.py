import pytest
from bank import PACK
from yaml_samples import FOREIGN, MISTAKEN, VALID, write

from pytest_procedural._base.errors import InputError
from pytest_procedural._engine.packs.discovery import is_pack
from pytest_procedural._engine.packs.selection import load_contracts


@pytest.mark.parametrize("kind", FOREIGN)
def test_foreign_yaml_is_passed_over_unless_it_is_named(tmp_path, kind):
    write(tmp_path / "contracts/bank.yaml", PACK)
    path = write(tmp_path / "contracts/api/other.yaml", FOREIGN[kind])
    assert load_contracts(tmp_path / "contracts").ids == [
        "bank.log-in-first",
        "bank.within-balance",
    ]
    with pytest.raises(InputError, match=r"other\.yaml"):
        load_contracts(path)
    with pytest.raises(InputError, match="holds no pack"):
        load_contracts(path.parent)


@pytest.mark.parametrize("kind", MISTAKEN)
def test_a_pack_with_a_mistake_is_refused(tmp_path, kind):
    write(tmp_path / "contracts/mine.yaml", MISTAKEN[kind])
    with pytest.raises(InputError, match=r"mine\.yaml"):
        load_contracts(root=tmp_path)


@pytest.mark.parametrize("kind", VALID)
def test_a_pack_is_found_however_it_is_written(tmp_path, kind):
    write(tmp_path / "bank.yaml", PACK)
    write(tmp_path / "contracts/mine.YML", VALID[kind])
    assert "bank.log-in-first" in load_contracts(root=tmp_path).ids


def test_no_one_lost_line_or_character_hides_a_pack(tmp_path):
    lines = PACK.splitlines(keepends=True)
    for pieces in (lines, PACK):
        for lost in range(len(pieces)):
            text = "".join([*pieces[:lost], *pieces[lost + 1 :]])
            assert is_pack(write(tmp_path / "a.yaml", text)), text


def test_linked_folders_are_searched_once(tmp_path):
    write(tmp_path / "elsewhere/bank.yaml", PACK)
    write(tmp_path / "contracts/.old/bank.yaml", PACK)
    (tmp_path / "contracts/team").symlink_to("../elsewhere")
    (tmp_path / "contracts/again").symlink_to(".")
    assert "bank.log-in-first" in load_contracts(root=tmp_path).ids


def test_a_file_that_cannot_be_read_may_be_a_pack(tmp_path):
    (tmp_path / "contracts").mkdir()
    (tmp_path / "contracts/bank.yaml").symlink_to("gone.yaml")
    with pytest.raises(InputError, match=r"bank\.yaml: cannot be read"):
        load_contracts(root=tmp_path)
