import json
from pathlib import Path

import pytest
import yaml
from bank import CLEAN, OVERDRAWN, OVERDRAWN_TWICE, PACK

from pytest_procedural import check
from pytest_procedural._cli import main
from pytest_procedural._engine.packs.examples import examples, run_example
from pytest_procedural._engine.packs.loader import BUILTIN_FOLDER, Loader

READ = 'get_account(id="A") -> {"id": "A", "balance": 50}'


def example(capsys, *arguments):
    assert main(["example", *map(str, arguments)]) == 0
    return capsys.readouterr().out


def test_only_what_the_fire_needs_is_left(project, capsys):
    chatty = OVERDRAWN.replace('"balance": 50', '"balance": 50, "owner": {"name": "Ann"}')
    project.runs(CLEAN, chatty + "agent: Sorry.")
    item = "traces::a::1/0::bank.within-balance"
    script = example(capsys, "runs", item)
    assert script == f'{READ}\npay(account="A", amount=70) -> Error: no funds\n'
    indented = "".join(f"        {line}\n" for line in script.splitlines())
    project.write("contracts/bank.yaml", f"{PACK}    examples:\n      fire: |\n{indented}")
    project.pytest("contracts").assert_outcomes(passed=1)


def test_a_fire_is_picked_by_its_id_and_messages_can_be_kept(project, capsys):
    project.runs(OVERDRAWN_TWICE)
    second = check("runs").runs[0].fires[1].id
    script = example(capsys, "runs", second, "--keep=0")
    assert script == f'user: Pay my bill.\n{READ}\npay(account="A", amount=60)\n'


def test_credentials_are_masked(project, capsys):
    project.runs(OVERDRAWN.replace("amount=70", 'amount=70, password="hunter2hunter2"'))
    assert 'password="***"' in example(capsys, "runs", "bank.within-balance")


@pytest.mark.parametrize(
    ("arguments", "contract", "shown"),
    [
        ('{"amount": ', "arguments-fit-schema", 'pay(**"{\\"amount\\": ")'),
        ('{"from": 1}', "arguments-fit-schema", 'pay(**{"from": 1})'),
    ],
)
def test_any_arguments_and_the_tools_on_offer_can_be_written(
    project, capsys, arguments, contract, shown
):
    call = {"id": "1", "function": {"name": "pay", "arguments": arguments}}
    schema = {"type": "object", "properties": {"from": {"type": "string"}}}
    tools = [{"type": "function", "function": {"name": "pay", "parameters": schema}}]
    log = {"tools": tools, "messages": [{"role": "assistant", "tool_calls": [call]}]}
    project.write("log.json", json.dumps(log))
    assert shown in example(capsys, "log.json", f"protocol.{contract}", "--contracts=protocol")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["bank.log-in-first"], "does not fire here"),
        (["bank.within-balanse"], "Did you mean `bank.within-balance`?"),
        (["bank.within-balance", "7"], "no trace is called `7`"),
        (["bank.within-balance", "--keep=99"], "has no message 99"),
    ],
)
def test_bad_input(project, capsys, arguments, cause):
    project.runs(OVERDRAWN)
    assert main(["example", "runs", *arguments]) == 2
    assert cause in capsys.readouterr().err


def test_each_built_in_contracts_example_fires_in_its_pack(shared, tmp_path, capsys):
    folder = shared / "traces/tau2"
    runs = sorted(check(folder, ["default", "advisory"]).runs, key=lambda run: -run.traces)
    places = {fire.contract: (run.name, fire) for run in runs for fire in run.fires}
    assert len(places) > 50
    scripts = {
        id: example(
            capsys,
            folder / f"{run}.json",
            fire.id,
            f"{fire.task}/{fire.trial}",
            *("--contracts=default", "--contracts=advisory"),
        )
        for id, (run, fire) in places.items()
    }
    verdicts = {}
    for name in {id.partition(".")[0] for id in scripts}:
        pack = yaml.safe_load(Path(BUILTIN_FOLDER, f"{name}.yaml").read_text("utf-8"))
        for key, contract in pack["contracts"].items():
            script = scripts.get(f"{name}.{key}")
            contract["examples"] = {"fire": script} if script else {}
        (path := tmp_path / f"{name}.yaml").write_text(yaml.safe_dump(pack, sort_keys=False))
        pasted = Loader().file(path)
        for one in examples(pasted):
            verdicts[one.contract.id] = run_example(pasted, one).verdict(one.contract)
    assert verdicts == dict.fromkeys(places, "violated")
