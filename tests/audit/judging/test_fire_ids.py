import pytest
from bank import CLEAN, OVERDRAWN, OVERDRAWN_TWICE, PACK
from scripting import simulation, write_run

from pytest_procedural import check, load_traces

OWED = """\
  receipts:
    says: Send a receipt for each account before hanging up.
    when: {call: pay}
    per: args.account
    eventually: {call: receipt}
    before: {call: hang_up, any_key: true}
  quiet:
    says: Promise nothing.
    when: {message: agent}
    require: '"promise" not in text'
"""


@pytest.fixture
def ids(tmp_path):
    def of(script, pack=PACK, task=0, trial=0, contract="bank."):
        (tmp_path / "bank.yaml").write_text(pack)
        path = write_run(tmp_path / "a.json", [simulation(task, script, trial)])
        (run,) = check(path, tmp_path / "bank.yaml").runs
        return [fire.id for fire in run.fires if fire.contract.startswith(contract)]

    return of


def test_an_id_survives_wording_position_trial_and_the_order_of_arguments(ids):
    (id,) = ids(OVERDRAWN)
    assert ids(OVERDRAWN, PACK.replace("Pay no more", "Never pay more") + "    explain: No.") == [
        id
    ]
    assert ids("user: Hi.\nagent: Hello.\n" + OVERDRAWN, trial=3) == [id]
    assert ids(OVERDRAWN.replace('account="A", amount=70', 'amount=70.0, account="A"')) == [id]


def test_other_arguments_words_tasks_and_contracts_give_other_ids(ids):
    found = [
        *ids(OVERDRAWN),
        *ids(OVERDRAWN.replace("70", "71")),
        *ids(OVERDRAWN, task=1),
        *ids(OVERDRAWN, PACK.replace("within-balance", "funded")),
        *ids("user: Hi.\nagent: I promise.", PACK + OWED),
        *ids("user: Hi.\nagent: I promise a refund.", PACK + OWED),
    ]
    assert len(set(found)) == 6


def test_equal_fires_are_numbered(ids):
    first, second = ids(OVERDRAWN + 'pay(account="A", amount=70)')
    assert second == f"{first}-2"


def test_fires_at_one_event_differ_by_their_keys(ids):
    def owed(*accounts):
        calls = "".join(f'pay(account="{account}", amount=1)\n' for account in accounts)
        return ids(f"user: Pay.\n{calls}hang_up()", PACK + OWED, contract="bank.receipts")

    assert sorted(owed("A", "B")) == sorted(owed("B") + owed("A"))
    assert owed("A") != owed("B")


def test_ids_are_the_same_in_a_group(tmp_path):
    (tmp_path / "bank.yaml").write_text(PACK + OWED)
    for name in "ab":
        script = OVERDRAWN_TWICE + "agent: I promise."
        write_run(tmp_path / f"runs/{name}.json", [simulation(0, script), simulation(1, CLEAN)])

    def found(**how):
        runs, packs = load_traces(tmp_path / "runs"), tmp_path / "bank.yaml"
        return sorted(fire.id for run in check(runs, packs, **how).runs for fire in run.fires)

    assert len(set(found())) == 5  # Two overdrafts, a promise, and a receipt in each task.
    assert found() == found(group_by=["model"])
