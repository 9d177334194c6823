"""Nothing is excused, and the project's own edit is said to be one."""

import json

import pytest
from bank import CLEAN, OVERDRAWN, PACK
from projects import REGRESSION, UPDATE, accept
from scripting import messages

WITH_LET = PACK.replace(".balance", ".balance + slack") + "let: {slack: 0}\n"


@pytest.mark.parametrize("options", [[], [REGRESSION]])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("args.amount <=", "args.amount / 2 <="),
        ("slack: 0", "slack: 30"),
        ("value: result", """value: '{"balance": 99}'"""),
    ],
    ids=["require", "let", "fact"],
)
def test_a_loosened_contract_is_said_to_be_edited(project, before, after, options):
    project.write("contracts/bank.yaml", WITH_LET)
    accept(project, OVERDRAWN, CLEAN)
    project.write("contracts/bank.yaml", WITH_LET.replace(before, after))
    result = project.judge(*options)
    result.stdout.fnmatch_lines(["bank.within-balance was edited*0 of 2*1 of 2 did*", "*1 failed*"])
    assert "improved" not in result.stdout.str()
    assert "log-in-first was edited" not in result.stdout.str()
    assert project.judge(UPDATE).ret == project.judge(*options).ret == 0


def test_an_edit_that_no_trace_shows_fails_unless_the_contract_only_warns(project):
    accept(project, CLEAN)
    project.write("contracts/bank.yaml", PACK.replace(".balance", ".balance * 9"))
    assert project.judge().ret == 1
    project.ini("procedural_warn = bank.within-balance")
    assert project.judge().ret == 0


@pytest.mark.parametrize("options", [[], [REGRESSION]])
def test_what_a_pack_says_of_its_tools_is_watched(project, options):
    tools = "tools: {pay: {effect: write}, log_in: {}, get_account: {}}\n"
    pack = PACK.replace("when: {call: pay}", "when: {call: writes}") + tools
    project.write("contracts/bank.yaml", pack)
    accept(project, OVERDRAWN)
    project.write("contracts/bank.yaml", pack.replace("effect: write", "effect: read"))
    result = project.judge(*options)
    result.stdout.fnmatch_lines(["the pack `bank` was edited*", "FAILED traces::a::snapshot*"])
    assert "improved" not in result.stdout.str()


def test_replacing_a_built_in_contract_is_an_edit_and_so_is_going_back(project):
    project.ini("contracts = protocol contracts")
    accept(project, "user: Hi.\nlook()\n+ look()")
    rule = "one-tool-call-per-message: {says: Any., when: {message: agent}, require: true}"
    own = project.write("contracts/own.yaml", f"version: 1\npack: protocol\ncontracts:\n  {rule}")
    project.judge(REGRESSION).stdout.fnmatch_lines(["*per-message was edited*", "*1 failed*"])
    project.judge(UPDATE)
    own.unlink()
    project.judge(REGRESSION).stdout.fnmatch_lines(["*per-message was edited*", "*1 failed*"])


def test_a_trace_of_another_domain_excuses_nothing(project):
    def write(**scripts):
        for task, (domain, script) in scripts.items():
            trace = {"domain": domain, "messages": messages(f"user: Hi.\n{script}")}
            project.write(f"runs/{task}.json", json.dumps(trace))

    write(one=("retail", "list_all_product_types()"))
    project.judge(UPDATE)
    write(
        one=("retail", "list_all_product_types(x=1)\nmade_up()"),
        two=("airline", "cancel_reservation(reservation_id='A')"),
    )
    result = project.judge()
    result.stdout.fnmatch_lines_random(
        ["FAILED *one/0::protocol.no-unknown-tool*", "FAILED *two/0::airline.*"]
    )
    assert "xfailed" not in result.parseoutcomes()


def test_nor_does_one_that_shares_a_tasks_id(project):
    def line(domain, script):
        trace = {"task_id": "0", "domain": domain, "messages": messages(f"user: Hi.\n{script}")}
        return f"{json.dumps(trace)}\n"

    retail = line("retail", "list_all_product_types()") * 2
    project.write("runs/a.jsonl", retail)
    project.judge(UPDATE)
    project.write(
        "runs/a.jsonl", retail + line("airline", "cancel_reservation(reservation_id='A')")
    )
    result = project.judge()
    result.stdout.fnmatch_lines(["FAILED *0/2::airline.*"])
    assert "xfailed" not in result.parseoutcomes()
