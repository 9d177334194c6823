"""What lint learns from real traces, and from broken copies of them."""

import json
from pathlib import Path

import pytest
from kit import script

from pytest_procedural import check
from pytest_procedural._cli import main
from pytest_procedural._traces.model import Message


def save(*traces, name="logs.jsonl"):
    """Each trace is the lines of a script."""
    rows = []
    for task, lines in enumerate(traces):
        trace, messages = script(*lines), []
        for item in trace.messages:
            if isinstance(item, Message):
                calls = [
                    {"id": c.id, "function": {"name": c.tool, "arguments": json.dumps(c.args)}}
                    for c in item.calls
                ]
                role = "user" if item.by == "user" else "assistant"
                messages.append({"role": role, "content": item.text, "tool_calls": calls})
            else:
                messages.append({"role": "tool", "tool_call_id": item.id, "content": item.text})
        rows.append(json.dumps({"task_id": task, "ending": "completed", "messages": messages}))
    Path(name).write_text("\n".join(rows))


@pytest.fixture
def lint(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(contract, *traces, **pack):
        rule = {"says": "A rule.", "when": {"call": "pay"}, **contract}
        Path("p.yaml").write_text(
            json.dumps({"version": 1, "pack": "p", "contracts": {"c": rule}, **pack})
        )
        save(*traces)
        assert main(["lint", "p.yaml", "--traces=logs.jsonl", "-v"]) == 0
        return capsys.readouterr().out

    return run


USERS = {"users": {"from": "get", "key": "args.id", "value": "result"}}
GOOD = [
    "user: I am a.",
    'get(id="a") -> {"funds": 9, "gold": true, "ends": "May 13th, 2030", "to": "x", "has": ["b"]}',
    'pay(id="a", n=5, to="y")',
    "log()",
]


@pytest.mark.parametrize(
    ("condition", "how"),
    [
        ("u.funds >= args.n", "if `funds` in the answer of `get` is -1000000000"),
        ("u.gold", "if `gold` in the answer of `get` is false"),
        ('date(u.ends) > date("2025-01-01")', '"May 13th, 1904"'),
        ("u.to != args.to", 'if `to` in the answer of `get` is "y"'),
        ("args.to not in u.has", "if `has` in the answer of `get` is ["),
        ("u.gold or u.funds > 5", " and `"),
        ("seen(u)", 'is "something else"'),
    ],
)
def test_a_changed_value_shows_that_a_condition_bites(lint, condition, how):
    printed = lint({"require": condition}, GOOD, facts=USERS, let={"u": "users[args.id]"})
    assert how in printed
    assert "0 in the traces as they are and 1 in broken copies" in printed
    assert "0 warnings" in printed


@pytest.mark.parametrize(
    ("form", "how"),
    [
        ({"preceded_by": {"result": "get"}}, "without `get`"),
        ({"eventually": {"call": "log"}}, "without `log`"),
        ({"never_after": {"result": "log"}}, "if `pay` is called again at the end"),
        ({"at_most": 3}, "if `pay` is repeated"),
        ({"preceded_by": {"message": "user", "if": "len(text) > 0"}}, "if the user says nothing"),
    ],
)
def test_a_changed_order_shows_that_the_other_forms_bite(lint, form, how):
    assert f"`p.c` fires in logs 0/0 {how}." in lint(form, GOOD)


def test_a_skipped_look_up_does_not_vouch_for_a_condition_that_cannot_fail(lint):
    rule = {"require": "len(users[args.id].has) >= 0"}
    printed = lint(rule, GOOD, ['pay(id="a")'], facts=USERS)
    assert "warning never-fires: `p.c` fires in none of" in printed
    assert "It does fire without `get`" in printed
    assert "Fires for a skipped look-up are not counted" in printed
    assert main(["lint", "p.yaml", "--traces=logs.jsonl", "--strict"]) == 1


def test_an_example_is_told_from_a_real_trace(lint):
    rule = {"require": "args.n * 3 != 21 * 2", "examples": {"fire": "pay(n=14)"}}
    printed = lint(rule, GOOD)
    assert "Only its example shows" in printed
    assert "Shown to fire: 0 of 1" in printed


def test_a_contract_that_only_ever_fires(lint):
    printed = lint({"require": "users[args.to].gold"}, *[GOOD] * 5, facts=USERS)
    assert "never-passes: `p.c` fires in 5 traces, and passes in none. The agent never" in printed


def test_a_failed_if_that_cannot_decide_or_hides_a_failure(lint):
    rule, trace = {"preceded_by": {"result": "get"}}, ["get() -> False", "pay() -> KeyError: 'a'"]
    printed = lint(rule, trace, failed_if={"get": 'result == "False"', "pay": 'text == "False"'})
    assert (
        'undecided-failure: it cannot decide 1 of 1 result, such as "False" from `get`' in printed
    )
    assert "hidden-failure: it takes \"KeyError: 'a'\" from `pay`" in printed


@pytest.mark.parametrize(
    ("between", "until", "is_stale"),
    [('add(id="a")', {}, True), ('add(id="b")', {}, False), ('add(id="a") -> Error: no', {}, False),
     ('add(id="a")', {"until": "end"}, False)],
)  # fmt: skip
def test_a_fact_read_after_a_write(lint, between, until, is_stale):
    tools = {"get": {"effect": "read"}, "add": {"effect": "write"}, "pay": {"effect": "write"}}
    facts, trace = {"users": USERS["users"] | until}, [GOOD[1], between, GOOD[2]]
    printed = lint({"require": "users[args.id].gold"}, trace, facts=facts, tools=tools)
    assert ("stale-fact" in printed) == is_stale


class TestReportedFaults:
    @pytest.fixture
    def fault(self, shared, monkeypatch, capsys):
        def run(name):
            monkeypatch.chdir(shared / "faults" / name)
            assert main(["lint", "pack.yaml", "--traces=input.jsonl"]) == 0
            (judged,) = check("input.jsonl", "pack.yaml").runs
            return capsys.readouterr().out, {fire.task for fire in judged.fires}, judged

        return run

    def test_a_failed_if_reads_pythons_false(self, fault):
        printed, fired, judged = fault("failed-if-undecidable")
        assert fired == {"wrong-password", "no-login"}
        assert {fire.refused for fire in judged.fires} == {False}
        assert "0 warnings" in printed

    def test_a_flag_that_cannot_fire(self, fault):
        assert "never-fires" in fault("flag-fact-never-fires")[0]

    def test_a_python_tuple(self, fault):
        assert fault("python-tuple")[1] == {"tuple", "list"}

    def test_one_tools_bullet(self, fault):
        printed, fired, _ = fault("rests-on-bullets")
        assert fired == {"transfer-rule-kept"}
        assert "policy.md:8: warning uncovered-rule: renew > The user owns the vehicle." in printed
        assert "policy.md:13: warning uncovered-rule: transfer > The new owner exists." in printed
        assert "logged in" not in printed

    def test_a_stale_fact(self, fault):
        assert "Give it `until: [credit]`" in fault("stale-fact")[0]

    def test_nothing_is_in_an_empty_list(self, fault):
        _, fired, judged = fault("unknown-in-empty-list")
        assert fired == set()
        assert [result.passed for result in judged.results] == [["p.not-already"]] * 2

    def test_false_is_no_plain_success(self, fault):
        *_, judged = fault("false-is-success")
        assert {result.task for result in judged.results if result.passed} == {"right-password"}

    def test_two_runs_of_one_name(self, shared, monkeypatch):
        monkeypatch.chdir(shared / "faults" / "lint-names-absent-flag")
        assert main(["lint", "pack.yaml", "--traces=a/input.jsonl", "--traces=b/input.jsonl"]) == 0


@pytest.mark.parametrize(
    ("other", "is_reported"), [(GOOD, False), (['get(id="a") -> Error: no'], True)]
)
def test_a_fact_whose_tool_never_answers(lint, other, is_reported):
    printed = lint({"require": "users[args.id].gold"}, [GOOD[2]], other, facts=USERS)
    assert ("never-shown" in printed) == is_reported
