import json
import random
import re
from pathlib import Path

import jsonschema_rs
import pytest
from kit import load_yaml

from pytest_procedural import check
from pytest_procedural._cli import main
from pytest_procedural._engine.packs.selection import as_selection, load_contracts

PACK = Path("contracts/logs.yaml")
ODD = [
    *["", " ", "*", "a*", "[x]", "writes", "start", "class", "true", "1e3", "no", "a: b", "a #b"],
    *['"', "'", "\\", "{x}", "a\nb", "\0", "\x85", "\u2028", "\ufeff", "\ud800", "😀", "获取", "ﬁ"],
    *["x" * 2000, "mcp__a__", "mcp__a__mcp__b__c", "a-b", "a.b", "A_B", "ß", "-", "_", "a,b"],
]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def conversation(task, *calls, **beside):
    messages = [{"role": "user", "content": "Help."}]
    for tool, args, result in calls:
        call = {"id": "1", "function": {"name": tool, "arguments": json.dumps(args)}}
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": "1", "content": json.dumps(result)})
    return json.dumps({"task_id": task, "messages": messages, **beside})


def shop_logs():
    def search(id):
        return "search_orders", {"email": "a@example.com"}, [id]

    def read(id):
        return "get_order", {"id": id}, {"id": id, "total": 5}

    def refund(id):
        return "refund_order", {"order_id": id, "amount": 5}, "Done"

    rows = [conversation(f"good-{id}", search(id), read(id), refund(id)) for id in ("A1", "B2")]
    rows.append(conversation("blind", search("C3"), read("C3"), refund("D4")))
    rows.append(conversation("twice", search("E5"), read("E5"), refund("E5"), refund("E5")))
    Path("logs.jsonl").write_text("\n".join(rows))


def accepted(path):
    path.write_text(path.read_text("utf-8").replace("    enabled: false\n", ""), "utf-8")
    return load_contracts(path)


def test_proposals_are_off_and_their_comments_are_true():
    shop_logs()
    assert main(["init", "logs.jsonl"]) == 0
    assert load_contracts(PACK).ids == []
    assert main(["lint", "--traces=logs.jsonl"]) == 0
    text = PACK.read_text()
    assert text.count("# Holds in 3 of the 4 traces") == 3
    assert re.findall(r"# Counterexample: logs (\w+)/0, message (\d)", text) == [
        ("blind", "5"),
        ("blind", "5"),
        ("twice", "7"),
    ]
    (run,) = check("logs.jsonl", accepted(PACK)).runs
    assert {(fire.contract, fire.task) for fire in run.fires} == {
        ("logs.get-order-before-refund-order", "blind"),
        ("logs.refund-order-order-id-from-a-result", "blind"),
        ("logs.refund-order-once", "twice"),
    }


def test_a_guess_that_mostly_fails_is_not_proposed():
    again = ("send_mail", {"user_id": "u"}, "Sent")
    Path("logs.jsonl").write_text("\n".join(conversation(n, again, again) for n in range(2)))
    assert main(["init", "logs.jsonl"]) == 0
    assert as_selection(PACK).contracts == {}


def test_nothing_is_overwritten_unless_asked(capsys):
    shop_logs()
    PACK.parent.mkdir()
    for own in (PACK, PACK.with_name("procedural.schema.json")):
        own.write_text("mine")
        assert main(["init", "logs.jsonl"]) == 2
        assert "--force" in capsys.readouterr().err
        assert [path.read_text() for path in PACK.parent.iterdir()] == ["mine"]
        own.unlink()
    assert main(["init", "logs.jsonl"]) == 0
    first = PACK.read_bytes()
    assert main(["init", "logs.jsonl", "--force"]) == 0
    assert PACK.read_bytes() == first
    assert main(["init", "logs.jsonl", "--name=other"]) == 0


SCHEMA = {
    "type": "object",
    "description": "Left out.",
    "properties": {"order_id": {"type": "string"}, "title": {"type": "string"}},
    "required": ["order_id"],
}


@pytest.mark.parametrize("arguments", [["logs.json"], ["--tools=logs.json"]])
@pytest.mark.parametrize(
    "definitions",
    [
        [{"function": {"name": name, "parameters": SCHEMA}} for name in ("getOrder", "refund")],
        {"tools": [{"name": name, "inputSchema": SCHEMA} for name in ("getOrder", "refund")]},
    ],
    ids=["OpenAI", "MCP"],
)
def test_from_definitions_alone(definitions, arguments):
    Path("logs.json").write_text(json.dumps(definitions))
    assert main(["init", *arguments]) == 0
    tools = load_yaml(PACK)[0]["tools"]
    assert [tool["effect"] for tool in tools.values()] == ["read", "write"]
    assert tools["refund"]["parameters"] | {"description": "Left out."} == SCHEMA
    assert accepted(PACK).ids == [
        "logs.arguments-fit-schema",
        "logs.getorder-before-refund",
        "logs.known-tools-only",
        "logs.refund-once",
    ]


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["nowhere"],
        ["chat.json"],
        ["other.json"],
        ["logs.jsonl", "--name=../x"],
        ["logs.jsonl", "--output=x.txt"],
    ],
)
def test_bad_input_writes_nothing(arguments, capsys):
    shop_logs()
    Path("chat.json").write_text(conversation("quiet"))
    Path("other.json").write_text('{"settings": {"colour": "red"}}')
    assert main(["init", *arguments]) == 2
    assert capsys.readouterr().err.startswith("error: ")
    assert not PACK.parent.exists()


@pytest.mark.slow
def test_the_pack_loads_whatever_text_the_traces_hold():
    rng, proposed = random.Random(0), 0

    def odd(usual):
        return rng.choice([usual, rng.choice(ODD), rng.choice(ODD) + usual])

    for _ in range(60):
        read, write, name, id = odd("_get"), odd("_set"), odd("_id"), odd("A1")
        calls = [
            ("find", {}, {odd("k"): id}),
            (read, {name: id}, {odd("k"): [id, float("nan")]}),
            (write, {name: id, odd("_ids"): [id], odd("x"): {odd("y"): None}}, id),
        ]
        beside = {"domain": odd("shop")}
        if rng.random() < 0.3:
            schema = {"properties": {name: {"enum": [id, float("inf")], "pattern": odd("a")}}}
            beside["tools"] = [{"name": tool, "parameters": schema} for tool, _, _ in calls if tool]
        rows = [conversation(odd("t"), *calls[n:], **beside) for n in (0, 0, 2)]
        Path("logs.jsonl").write_text("\n".join(rows))
        assert main(["init", "logs.jsonl", "--name=logs", "--force"]) == 0
        proposed += len(accepted(PACK).ids)
    assert proposed > 60


def test_a_starter_does_not_replace_a_built_in_pack(shared):
    traces = shared / "traces" / "tau2" / "retail-gpt-4.1.json"
    assert main(["init", str(traces)]) == 0
    ids = accepted(Path("contracts/my-retail.yaml")).ids
    assert "my-retail.get-order-details-before-cancel-pending-order" in ids
    assert main(["lint", f"--traces={traces}"]) == 0


def test_the_first_line_points_at_a_schema_that_the_pack_fits():
    shop_logs()
    assert main(["init", "logs.jsonl", "--output=rules/first.yml"]) == 0
    first = Path("rules/first.yml").read_text().splitlines()[0]
    schema = Path("rules", first.removeprefix("# yaml-language-server: $schema="))
    jsonschema_rs.validate(json.loads(schema.read_text()), load_yaml(Path("rules/first.yml"))[0])


def test_tools_whose_names_spell_alike_get_proposals_with_distinct_names():
    names = ("getOrder", "refund-order", "refund-order-3", "refund_order")
    Path("logs.json").write_text(json.dumps([{"name": n, "parameters": SCHEMA} for n in names]))
    assert main(["init", "logs.json"]) == 0
    assert [id for id in accepted(PACK).ids if "before" in id] == [
        "logs.getorder-before-refund-order",
        "logs.getorder-before-refund-order-3",
        "logs.getorder-before-refund-order-4",
    ]
