import pytest
from guard_samples import BANK, OPENING, bank, pay, result

from pytest_procedural import Guards, InputError, check


def paid(guards, conversation):
    guards.open(conversation).follow([*OPENING, pay(5, "p"), result("Paid.", "p")])


def test_each_conversation_has_one_guard_with_the_options():
    guards = Guards(bank(), mode="observe")
    paid(guards, "ada")
    assert guards.open("ada") is guards.open("ada") is not guards.open("bob")
    assert [*guards] == ["ada", "bob"]
    decision = guards.open("ada").review(pay(500))
    assert (decision.allowed, len(decision.fires)) == (True, 1)
    assert guards.open("bob").log()["messages"] == []


def test_any_id_gets_a_log_of_its_own_inside_the_folder(tmp_path):
    ids = ["ada", "Ada", "../ada", ".", "results", "a" * 999, "a" * 998, "é\n"]
    guards = Guards(bank(), logs=tmp_path / "logs")
    for id in ids:
        paid(guards, id)
    assert len({path.name.lower() for path in (tmp_path / "logs").glob("*.jsonl")}) == len(ids)
    [run] = check(tmp_path / "logs", BANK).runs
    assert len(run.results) == len(ids)


def test_a_guard_comes_back_from_its_log(tmp_path):
    guards = Guards(bank(), logs=tmp_path, keep=1)
    paid(guards, "ada")
    guards.open("bob")
    assert [*guards] == ["bob"]
    assert guards.open("ada").review(pay(5)).repeats == {0: "Paid."}
    assert guards.close("ada", ending="done", reward=1)["task_id"] == "ada"
    assert not [*guards]
    assert Guards(bank(), logs=tmp_path).open("ada").review(pay(5)).repeats == {0: "Paid."}


def test_bad_input_is_refused_at_once():
    for options in ({"mode": "blok"}, {"history": []}, {"keep": 0}, {"logs": BANK}):
        with pytest.raises(InputError):
            Guards(bank(), **options)
    for id in (None, ""):
        with pytest.raises(InputError, match="conversation"):
            Guards(bank()).open(id)
    with pytest.raises(InputError, match="no conversation"):
        Guards(bank()).close("ada")


def test_closing_a_forgotten_conversation_leaves_the_open_ones_alone(tmp_path):
    guards = Guards(bank(), logs=tmp_path, keep=1)
    paid(guards, "ada")
    guard = guards.open("bob")
    assert guards.close("ada", ending="done")["ledger"]
    assert guards.open("bob") is guard
