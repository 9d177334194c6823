import json

import pytest

from pytest_procedural import InputError
from pytest_procedural._cli import main
from pytest_procedural._live.tau2.playbook import SUPPORT, load_playbook, with_guidelines

PACK = """\
version: 1
pack: shop
contracts:
  small: {says: Refund 100 € at most., when: {call: refund}, require: args.amount <= 100}
  small-again: {says: Refund 100 € at most., when: {call: refund}, require: args.amount < 101}
  once: {says: Refund once., when: {call: refund}, at_most: 1}
  positive: {says: Refund something., when: {call: refund}, require: args.amount > 0}
"""


def trace(task, *amounts):
    calls = [{"name": "refund", "arguments": {"amount": amount}} for amount in amounts]
    messages = [{"role": "assistant", "tool_calls": [call]} for call in calls]
    return {"task_id": task, "domain": "shop", "messages": messages}


@pytest.fixture
def learn(tmp_path, capsys):
    def learn(*traces):
        (tmp_path / "shop.yaml").write_text(PACK, "utf-8")
        (tmp_path / "run.json").write_text(json.dumps(traces))
        assert main(["playbook", f"{tmp_path}/run.json", f"--contracts={tmp_path}/shop.yaml"]) == 0
        (tmp_path / "playbook.json").write_text(capsys.readouterr().out)
        return tmp_path / "playbook.json"

    return learn


def test_support_counts_traces_and_not_fires_most_first(learn):
    path = learn(trace("a", 500, 500, 500), trace("b", 1, 1), trace("b", 1, 1), trace("c", 1))
    assert json.loads(path.read_text()) == {
        "version": 1,
        "entries": [{"r": "Refund once.", "n": 3}, {"r": "Refund 100 € at most.", "n": 1}],
        "learned_from": {"shop": ["a", "b", "c"]},
    }


def test_clean_traces_give_an_empty_playbook(learn):
    assert load_playbook(learn(trace("a", 1))).entries == []


def test_it_knows_the_tasks_it_was_learned_from(learn):
    playbook = load_playbook(learn(trace("a", 500), trace("b", 1)))
    assert playbook.overlap("shop", ["b", "z"]) == ["b"]
    assert playbook.overlap("airline", ["b", "z"]) == []


def test_a_bad_trace_file_gives_no_playbook(tmp_path, capsys):
    (tmp_path / "good.json").write_text(json.dumps([trace("a", 1), trace("b", 1)]))
    (tmp_path / "bad.json").write_text('{"messages": [')
    assert main(["playbook", str(tmp_path), "--contracts=protocol"]) == 2
    out, err = capsys.readouterr()
    assert (out, "bad.json" in err) == ("", True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_type_keeps_its_support_in_a_playbook_without_a_version(tmp_path, encoding):
    entries = [{"r": "c", "n": 3}, {"r": "b", "n": 2}, {"r": "a", "n": 1}, {"r": "-", "n": 0}]
    (tmp_path / "p.json").write_text(json.dumps({"entries": entries}), encoding)
    playbook = load_playbook(tmp_path / "p.json")
    kept = {kind: "".join(playbook.rules(least)) for kind, least in SUPPORT.items()}
    assert kept == {"lossless": "cba", "sup2": "cb", "sup3": "c"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": 2, "entries": []}', "format 2 is newer"),
        ('{"runs": []}', "missing required field `entries`"),
        ('{"entries": [{"r": "a", "n": "3"}]}', r"entries\[0\]\.n"),
        ('{"entries": [{"r": " ", "n": 3}]}', r"entries\[0\]\.r"),
        ("", "not valid JSON"),
    ],
)
def test_a_bad_playbook_is_named_with_its_cause(tmp_path, text, cause):
    (tmp_path / "p.json").write_text(text)
    with pytest.raises(InputError, match=f"p.json: .*{cause}"):
        load_playbook(tmp_path / "p.json")


def test_guidelines_follow_the_policy_or_stand_alone():
    alone = with_guidelines("", ["One.", "Two."])
    assert alone.startswith("# Guidelines")
    assert alone.endswith("\n- One.\n- Two.")
    assert with_guidelines("Policy.\n", ["One.", "Two."]) == f"Policy.\n\n{alone}"
    assert with_guidelines("Policy.\n", []) == "Policy.\n"
