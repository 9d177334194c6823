"""A policy's rules: what accounts for each, and which of them a trace's own prompt has."""

import json
import re
from pathlib import Path

import pytest
from kit import HEAD, load_yaml, script, verdict

from pytest_procedural import load_contracts
from pytest_procedural._authoring.coverage import rules_of
from pytest_procedural._cli import main
from pytest_procedural._engine.language.passages.outline import Outline, outline_of

LOGIN, LIMIT = "- The user is logged in.\n", "- Lend 2 books at most. Count the late ones.\n"
POLICY = f"Be kind.\n\n* lend:\n{LOGIN}{LIMIT}\n* renew:\n{LOGIN}- The loan is not late.\n"
CONTRACT = """\
contracts:
  c:
    says: Log in.
    rests_on: is logged in
    when: {call: [lend, renew]}
    preceded_by: {result: login}
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("policy.md").write_text(POLICY)


def pack(body):
    Path("p.yaml").write_text(f"{HEAD}policies: policy.md\n{body}")
    return load_contracts("p.yaml")


def judged(contracts, prompt, call):
    trace = script(call)
    trace.policy = prompt
    return verdict(contracts, trace)


def test_a_rule_is_a_sentence_or_a_list_item():
    text = "# Title\nOne is so; it\nwraps. Two.\n\nDo these:\n"
    text += "1. First. More\n   of it.\n2. Last\n\n- a_tool\n"
    assert [(rule.line, rule.text) for rule in rules_of(Outline(text))] == [
        (2, "One is so; it wraps."),
        (3, "Two."),
        (6, "First. More of it."),
        (8, "Last"),
    ]


@pytest.mark.parametrize(("varies", "dropped"), [("false", "unknown"), ("true", "not_triggered")])
def test_dropping_one_tools_bullet_leaves_the_others_checked(varies, dropped):
    contracts = pack(f"policy_varies: {varies}\n{CONTRACT}")
    prompt = POLICY.replace(LOGIN, "", 1)
    assert judged(contracts, prompt, "lend()") == dropped
    assert judged(contracts, prompt, "renew()") == "violated"


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        (POLICY, "violated"),
        (None, "violated"),
        ("Something else entirely.", "violated"),
        (POLICY.replace(LIMIT, ""), "not_triggered"),
        ("Be kind.", "not_triggered"),
        (POLICY.replace("2 books", "3 books"), "unknown"),
        (POLICY.replace("Count the late", "Count 2 late"), "unknown"),
        (POLICY.replace(LIMIT, "- Nobody may hold a third volume.\n"), "unknown"),
        (POLICY.replace(LIMIT, f"{LIMIT}- Staff are exempt.\n"), "unknown"),
        (POLICY.replace("not late", "not overdue"), "violated"),
    ],
)
def test_a_trace_is_held_to_its_own_prompt(prompt, expected):
    rule = "c: {says: Two., rests_on: 2 books, when: {call: lend}, require: args.n <= 2}"
    contracts = pack(f"policy_varies: true\ncontracts: {{{rule}}}")
    assert judged(contracts, prompt, "lend(n=3)") == expected


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        ("2", "violated"),
        ("three", "passed"),
        ("1,000", "passed"),
        ("2.5", "violated"),
        ("few", "unknown"),
    ],
)
def test_a_number_is_read_from_the_traces_own_prompt(limit, expected):
    rule = "{says: A., rests_on: lend <n> books, when: {call: lend}, require: args.n <= most}"
    let = """let: {most: 'stated_number("lend <n> books")'}"""
    contracts = pack(f"policy_varies: true\n{let}\ncontracts: {{c: {rule}}}")
    assert judged(contracts, POLICY.replace("2", limit), "lend(n=3)") == expected


def test_stated_looks_only_at_the_called_tools_section():
    rule = """c: {says: A., when: {call: [lend, renew]}, require: 'not stated("not late")'}"""
    contracts = pack(f"tools: {{lend: {{}}, renew: {{}}}}\ncontracts: {{{rule}}}")
    assert judged(contracts, POLICY, "lend()") == "passed"
    assert judged(contracts, POLICY, "renew()") == "violated"


def test_lint_and_the_page_account_for_each_rule(capsys):
    reason = "undecidable: [{rests_on: Be kind, why: Tone.}]\n"
    pack(
        CONTRACT.replace("[lend, renew]", "lend")
        + reason
        + "tools: {lend: {}, renew: {}, login: {}}"
    )
    assert main(["lint", "p.yaml", "--docs=docs"]) == 0
    printed = capsys.readouterr().out
    assert "policy.md:8: warning uncovered-rule: renew > The user is logged in." in printed
    assert "1 of 5 rules have a contract, 1 a reason to have none, and 3 neither" in printed
    page = Path("docs/p.md").read_text()
    assert "| 4 | lend | The user is logged in. | `p.c` |" in page
    assert page.count("**Nothing**") == 3
    assert main(["lint", "p.yaml", "--strict"]) == 1


@pytest.mark.parametrize(
    "body",
    [
        "undecidable: [{rests_on: Be rude, why: Tone.}]",
        """contracts: {c: {says: A., when: {call: lend}, require: 'stated("be rude")'}}""",
    ],
)
def test_a_misquote_is_an_error(body, capsys):
    pack(body)
    assert main(["lint", "p.yaml"]) == 1
    assert "unknown-passage" in capsys.readouterr().out


def test_one_contract_for_two_numbers_is_suspect(capsys):
    Path("policy.md").write_text(POLICY.replace(LIMIT, LIMIT + LIMIT.replace("2", "5")))
    pack("policy_varies: true\n" + CONTRACT.replace("is logged in", "books at most"))
    assert main(["lint", "p.yaml"]) == 0
    assert "mixed-variants" in capsys.readouterr().out


def logs(*prompts):
    steps = [
        ("login", "True"),
        ("get_loan", "(True, {'due': '2024-01-02'})"),
        ("lend", "True"),
        ("renew", "False"),
    ]
    messages = []
    for tool, result in steps:
        call = {"id": "1", "function": {"name": tool, "arguments": '{"user": "a"}'}}
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": "1", "content": result})
    rows = [{"messages": [{"role": "system", "content": p}, *messages]} for p in prompts]
    Path("logs.jsonl").write_text("\n".join(map(json.dumps, rows)))


def test_init_starts_from_all_the_prompts(capsys):
    logs(
        POLICY.replace(LIMIT, ""),
        POLICY.replace(LOGIN, ""),
        POLICY.replace(LOGIN, "").replace("2", "5"),
    )
    assert main(["init", "logs.jsonl"]) == 0
    text = Path("contracts/logs.yaml").read_text()
    draft = load_yaml(Path("contracts/logs.yaml"))[0]
    assert draft["policy_varies"]
    assert draft["answer"] == "result[1] if result[0] == true else result"
    assert draft["facts"] == {"loan": {"from": "get_loan", "key": "args.user", "value": "result"}}
    assert [*draft["contracts"]] == ["login-first"]
    assert "#   when: {call: [lend, renew]}" in text
    assert text.count("# Open, from line") == 4
    assert "Lend <n> books at most" in text

    # With a form, each open entry is a contract that accounts for its own rule and no other.
    head, _, entries = text.partition("# Make each")
    entries = entries.partition("rule-1:")[2].partition("\n\n")[2]
    entries = re.sub(r"(?m)^  # ", "  ", entries)
    entries = entries.replace("  Open,", "  # Open,").replace(
        "    when:", "    at_most: 0\n    when:"
    )
    Path("contracts/logs.yaml").write_text(head + entries)
    main(["lint"])
    printed = capsys.readouterr().out
    assert "5 of 6 rules have a contract" in printed
    assert printed.count("mixed-variants") == 1


def test_init_points_at_a_given_policy_and_copies_no_credential():
    logs(*["Use the key sk-proj-abcdefghijklmnopqrstuvwxyz0123456789 for this."] * 2)
    assert main(["init", "logs.jsonl"]) == 0
    assert not any("abcdefghijk" in path.read_text() for path in Path("contracts").iterdir())
    assert main(["init", "logs.jsonl", "--policy=policy.md", "--name=own"]) == 0
    draft = load_yaml(Path("contracts/own.yaml"))[0]
    assert (draft["policies"], draft.get("policy_varies")) == ("../policy.md", None)
    assert main(["init", "logs.jsonl", "--policy=nowhere.md", "--name=other"]) == 2


def test_a_rule_does_not_end_with_the_number_of_the_next():
    outline = outline_of("1. Reveal no private information\n2. Answer in English\n")
    assert outline.quote(0, 0) == "Reveal no private information"
