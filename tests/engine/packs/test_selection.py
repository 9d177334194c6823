import pytest
from scripting import simulation, write_run

from pytest_procedural import check
from pytest_procedural._base.errors import InputError
from pytest_procedural._engine.packs.selection import load_contracts

RULE = "contracts: {c: {says: A., when: start, at_most: 0}}"
PACKS = {
    "manners": "opt_in: true",
    "shop": "include: manners.yaml\nfits: {domains: shop*}\ntools: {buy: {}, ship: {}, help: {}}",
    "bank": "fits: {domains: bank}\ntools: {pay: {}, help: {}}",
    "alone": "fits: {if: solo}",
    "strict": """fits: {if: '"strict" in policy'}""",
}


@pytest.fixture
def folder(tmp_path):
    for name, body in PACKS.items():
        (tmp_path / f"{name}.yaml").write_text(f"version: 1\npack: {name}\n{body}\n{RULE}")
    return tmp_path


def test_a_projects_pack_adds_to_the_built_in_one_of_its_name(tmp_path):
    (tmp_path / "contracts").mkdir()
    lenient = "  cancel-reason: {says: Any., when: {call: cancel_pending_order}, require: true}"
    (tmp_path / "contracts" / "mine.yaml").write_text(
        f"version: 1\npack: retail\ncontracts:\n{lenient}\n{lenient.replace('cancel-reason', 'c')}"
    )
    rash = simulation(0, 'cancel_pending_order(order_id="#W1", reason="bored")')
    path = write_run(tmp_path / "run.json", [rash], domain="retail")
    (result,) = check(path, load_contracts(root=tmp_path)).runs[0].results
    assert {"retail.c", "retail.cancel-reason", "protocol.no-unknown-tool"} <= set(result.passed)
    assert "retail.authenticate-first" in result.violated


def test_two_packs_cannot_share_a_name(folder):
    (folder / "copy.yaml").write_text(f"version: 1\npack: bank\n{RULE}")
    with pytest.raises(InputError, match="also the name of"):
        load_contracts(folder)


def test_switching_off_what_does_not_exist_is_an_error(folder):
    assert "bank.c" not in load_contracts(folder, off=["ba*"]).ids
    with pytest.raises(InputError, match=r"Did you mean `bank\.c`"):
        load_contracts(folder, off=["bnk.c"])
