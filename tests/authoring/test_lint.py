import json
import random
import re
import textwrap
from pathlib import Path
from typing import get_args

import pytest

from pytest_procedural._authoring.diagnostics import DiagnosticName
from pytest_procedural._cli import main

ROOT = Path(__file__).resolve().parents[2]
TOOLS = """\
tools:
  get_order:
    effect: read
    parameters: {properties: {order_id: {type: string}}}
    returns:
      $defs: {item: {properties: {price: {type: number}, sku: {type: string}}}}
      properties:
        order_id: {type: string}
        status: {enum: [pending, delivered]}
        insured: {enum: [yes, no]}
        items: {type: array, items: {$ref: "#/$defs/item"}}
        cards: {additionalProperties: {properties: {balance: {type: [number, "null"]}}}}
  refund:
    effect: write
    parameters:
      properties: {order_id: {type: string}, amount: {type: number}, to: {enum: [card, gift]}}
  mail: {parameters: {properties: {address: {type: string}}}}
  reboot: {by: user}
"""
MEMORY = """\
facts:
  orders: {from: get_order, key: result.order_id, value: result}
let:
  order: orders[args.order_id]
"""
BASE = "  base: {says: Look first., when: {call: refund}, require: seen(order)}\n"
FINDING = re.compile(r"^(.+?):(\d+): (error|warning) ([a-z-]+): (.*)$", re.MULTILINE)


@pytest.fixture
def lint(tmp_path, monkeypatch, capsys):
    """Lints a pack, and gives each finding as its severity and name, its text, and its line."""
    monkeypatch.chdir(tmp_path)

    def run(body, *options):
        Path("shop.yaml").write_text(text := f"version: 1\npack: shop\n{body}", "utf-8")
        status = main(["lint", "shop.yaml", *options])
        output = capsys.readouterr()
        found = FINDING.findall(output.out)
        assert status == any(severity == "error" for _, _, severity, _, _ in found), output.err
        assert {file for file, *_ in found} <= {"shop.yaml"}
        return [(f"{s} {n}", why, text.splitlines()[int(at) - 1]) for _, at, s, n, why in found]

    return run


def contract(rule, says="A rule."):
    return f"  c:\n    says: {says}\n" + textwrap.indent(rule.replace("; ", "\n"), "    ") + "\n"


def shop(rule, memory=MEMORY, tools=TOOLS, **options):
    return f"{tools}{memory}contracts:\n{BASE}{contract(rule, **options)}"


def requiring(expression, tools="refund"):
    return f"when: {{call: {tools}}}; require: {json.dumps(expression)}"


@pytest.mark.parametrize(
    ("expression", "name", "advice"),
    [
        ("args.amont < 5", "unknown-argument", "Did you mean `amount`?"),
        ("args['reason'] != ''", "unknown-argument", "`refund` has no argument `reason`"),
        ("default(args.amont, 0) < 5", "unknown-argument", "Did you mean `amount`?"),
        ("order.state == 'pending'", "unknown-field", "Did you mean `status`?"),
        ("all(i.prize > 0 for i in order.items)", "unknown-field", "Did you mean `price`?"),
        ("order.items[0].skus != ''", "unknown-field", "Did you mean `sku`?"),
        ("order.cards[args.to].balanse > 0", "unknown-field", "Did you mean `balance`?"),
        ("any(o.statos == '' for o in values(orders))", "unknown-field", "`status`"),
        ("all(orders[id].statos == '' for id in orders)", "unknown-field", "`status`"),
        ("all(c.tol != '' for c in earlier_calls)", "unknown-field", "Did you mean `tool`?"),
        ("order.insured > 0", "wrong-type", "`order.insured` is text, but `0` is a number"),
        ("order.insured", "wrong-type", "true or false is needed"),
        ("args.amount == '5'", "wrong-type", "is a number"),
        ("args.amount in ['5']", "wrong-type", "each item"),
        ("args.order_id * 2 > 1", "wrong-type", "a number is needed"),
        ("len(args.amount) > 1", "wrong-type", "is a number"),
        ("sum(i.sku for i in order.items) > 1", "wrong-type", "is text"),
        ("any(x == 1 for x in order.status)", "wrong-type", "a list is needed"),
        ("order.items.price > 0", "wrong-type", "a record is needed"),
        ("seen(orders[args.amount])", "wrong-type", "a key of `orders` is text"),
        ("order.status == 'Pending'", "outside-enum", "Did you mean `pending`?"),
        ("args.to not in ['card', 'gif']", "outside-enum", "Did you mean `gift`?"),
        ("'true' != order.insured", "outside-enum", "Choose from: no, yes."),
        ("tool != 'refnud' and args.amount > 0", "unknown-tool", "Did you mean `refund`?"),
    ],
)
def test_an_expression_is_held_against_the_schemas(lint, expression, name, advice):
    ((found, text, line),) = lint(shop(requiring(expression)))
    assert found == f"error {name}"
    assert advice in text
    assert "require" in line


@pytest.mark.parametrize(
    "rule",
    [
        requiring("args.to in ['card', 'gift'] and args.amount <= order.cards[args.to].balance"),
        requiring("sum(i.price for i in order.items if i.sku != '') >= args.amount"),
        requiring("order.cards.visa.balance != null"),
        requiring("not seen(args.amount) or args.amount < 5", "[refund, mail]"),
        requiring("tool == 'mail' or args.amount < 5", "[refund, mail]"),
        requiring("args.amount < 5 if startswith(tool, 'ref') else true", "[refund, mail]"),
        requiring("tool in ['get_order', 'refund', 'mail', 'reboot']", '"*"'),
        "when: {call: [refund, mail], if: tool != 'mail'}; require: args.amount < 5",
        "when: {call: [refund, mail]}; at_most: 0; explain: To {args.address}.",
        "let: {opt(x): 'default(x, 0)'}; " + requiring("opt(args.amount) < 5", "[refund, mail]"),
        "when: {call: refund}; per: args.order_id; preceded_by: {result: mail, any_key: true}",
        "when: {call: writes}; formula: eventually(m); events: {m: {call: mail}}",
        "when: start; formula: always(not m); events: {m: {call: mail}}",
        "when: {call: reboot, by: user}; at_most: 1",
    ],
)
def test_a_sound_contract_has_no_finding(lint, rule):
    assert lint(shop(rule)) == []


@pytest.mark.parametrize(
    ("rule", "name", "where"),
    [
        (requiring("args.amount < 5", "[refund, mail]"), "unknown-argument", "require"),
        (requiring("order.status == 'pending'", "mail"), "unknown-argument", "require"),
        ("when: {call: refund, if: args.amont > 1}; at_most: 0", "unknown-argument", "when"),
        ("when: {call: refund}; at_most: 0; hint: Try {args.too}.", "unknown-argument", "hint"),
        ("when: {result: get_order}; require: result.totl > 1", "unknown-field", "require"),
        ("let: {n: order.total}; " + requiring("n > 1"), "unknown-field", "let"),
        ("when: {call: [refund, mail]}; at_most: 1; per: args.order_id", "missing-key", "when"),
        ("when: {call: refund}; per: args.order_id; next: {call: mail}", "missing-key", "next"),
        (requiring("args.amount == args.amount"), "never-fires", "c:"),
        (requiring("args.amount < 5 or 1 < 2"), "never-fires", "c:"),
        ("when: {call: refund, if: tool == 'mail'}; at_most: 0", "never-fires", "c:"),
        ("when: {call: idempotent}; at_most: 0", "never-fires", "c:"),
        ("when: {call: refund, by: user}; at_most: 0", "never-fires", "c:"),
        ("when: {call: refund}; never_after: {call: idempotent}", "never-fires", "c:"),
        ("when: {call: refund}; at_most: 1; until: {call: refund}", "never-fires", "c:"),
        ("when: end; at_most: 1", "never-fires", "c:"),
        (
            "when: start; events: {m: {call: mail}}; formula: always(implies(m, once(m)))",
            "never-fires",
            "c:",
        ),
        ("when: {call: [Refund]}; require: seen( order )", "duplicate", "c:"),
        ("when: {call: mail}; at_most: 1; examples:;   fire: mail()", "failing-example", "fire"),
    ],
)
def test_a_defect_is_given_with_its_line(lint, rule, name, where):
    ((found, _, line),) = lint(shop(rule))
    assert found == f"error {name}"
    assert line.strip().startswith(where)


def test_contracts_that_differ_only_in_a_let_are_no_duplicates(lint):
    rule = "let:;   order: orders[lower(args.order_id)]; " + requiring("seen(order)")
    assert lint(shop(rule)) == []


def test_facts_are_checked_and_must_be_fed_and_read(lint):
    facts = """facts:
  skus: {from: get_order, for: item in result.items, key: item.sky}
  never: {from: idempotent, value: text}
  spare: {from: mail}
  status: {from: get_order, value: result.status}
"""
    rule = requiring("args.order_id in skus and seen(never) and status != 'shipped'")
    found = lint(shop(rule, memory=MEMORY.replace("facts:\n", facts)))
    assert [(name, line.split(":")[0].strip()) for name, _, line in found] == [
        ("error unknown-field", "skus"),
        ("error unfed-fact", "never"),
        ("warning unread-fact", "spare"),
        ("error outside-enum", "require"),
    ]


def test_what_nothing_uses_is_still_compiled(lint):
    unused = "  big(n): n > limt\n  like(p): matches(text, p)\nevents: {e: {call: refnd}}\n"
    found = lint(shop(requiring("args.amount > 0"), memory=MEMORY + unused))
    assert [name for name, _, _ in found] == [
        "error does-not-compile",
        "warning unused-let",
        "warning unused-let",
        "error does-not-compile",
    ]
    assert "unknown name `limt`" in found[0][1]


def test_idempotency_is_checked(lint):
    tools = TOOLS.replace("effect: write", "effect: write\n    idempotency: {meaning: args.order}")
    ((name, text, _),) = lint(shop(requiring("args.amount > 0"), tools=tools))
    assert name == "error unknown-argument"
    assert "`order_id`" in text


def test_a_cap_on_the_conversation_where_the_rule_says_per_order(lint):
    ((name, text, _),) = lint(
        shop("when: {call: refund}; at_most: 1", says="One refund per order.")
    )
    assert name == "warning missing-per"
    assert "`per: args.order_id`" in text


def test_a_contract_without_a_source_among_those_with_one(lint):
    ((name, text, _),) = lint(shop("source: Refunds; when: {call: refund}; at_most: 1"))
    assert (name, text) == ("warning no-source", "`shop.base` cites no `source`.")


@pytest.mark.parametrize(
    "wrap",
    [
        lambda name, schema: [
            {"type": "function", "function": {"name": name, "parameters": schema}}
        ],
        lambda name, schema: {"tools": [{"name": name, "inputSchema": schema}]},
    ],
    ids=["OpenAI", "MCP"],
)
def test_definitions_from_a_file(lint, wrap):
    schema = {"type": "object", "properties": {"cents": {"type": "integer"}}}
    Path("tools.json").write_text(json.dumps(wrap("refund", schema)))
    body = "contracts:\n" + contract(requiring("args.amount < 5", "[refund, refund_all]"))
    assert lint(body) == []
    names = [name for name, _, _ in lint(body, "--tools=tools.json")]
    assert names == ["error unknown-tool", "error unknown-argument"]
    declared = [
        text for _, text, _ in lint(shop(requiring("args.cents > 0")), "--tools=tools.json")
    ]
    assert "`mail` is not among the definitions. Choose from: refund." in declared


def write_log():
    def turn(tool, args, result):
        call = {"id": "1", "function": {"name": tool, "arguments": json.dumps(args)}}
        return [
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "1", "content": json.dumps(result)},
        ]

    order = {"order_id": "A", "status": "pending", "cards": {"card_123": {"balance": 5}}}
    messages = [
        {"role": "system", "content": "# Shop\n## Giving refunds\nBe fair."},
        {"role": "user", "content": "A refund, please."},
        *turn("get_order", {"order_id": "A"}, order),
        *turn("refund", {"order_id": "A", "amount": 5}, "Done"),
    ]
    Path("log.json").write_text(json.dumps(messages))


@pytest.mark.parametrize(
    ("rule", "names"),
    [
        (
            requiring("order.status == 'delivered' or order.cards.card_9.balance > 0"),
            "W never-decided",
        ),
        (requiring("order.status != 'delivered'"), ""),
        (requiring("order.status == 'Pending'"), "E outside-enum"),
        (requiring("order.status != 'pendng'"), "W outside-enum"),
        (requiring("order.statos == 'pending'"), "W never-decided, E unknown-field"),
        (requiring("default(order.tip, 0) < args.amount"), "W unknown-field"),
        (requiring("args.amount == order.status"), "E wrong-type"),
        ("when: {call: refnud}; at_most: 0", "W never-triggered, E unknown-tool"),
        ("when: {call: wipe}; at_most: 0", "W never-triggered, W unknown-tool"),
        (
            "source: Giving refund rules; " + requiring("args.amount > 0"),
            "W no-source, W unknown-source",
        ),
    ],
)
def test_real_traces_stand_in_for_schemas(lint, rule, names):
    write_log()
    found = lint(shop(rule, tools=""), "--traces=log.json")
    assert ", ".join(f"{name[0].upper()} {name.split()[1]}" for name, _, _ in found) == names


def test_a_pack_that_fits_no_trace(lint):
    write_log()
    body = "fits: {if: solo}\n" + shop(requiring("args.amount > 0"))
    assert [name for name, _, _ in lint(body, "--traces=log.json")] == ["warning fits-no-trace"]


def test_the_tools_of_an_unrelated_pack_are_not_taken_for_all_there_are(lint):
    assert lint("contracts:\n" + contract("when: {call: wipe}; at_most: 0"), "retail") == []


def test_a_contract_is_held_against_an_included_pack(lint):
    rule = requiring("order.status == 'shiped'", "cancel_pending_order")
    ((name, _, _),) = lint("include: retail\ncontracts:\n" + contract(rule))
    assert name == "error outside-enum"


@pytest.mark.parametrize(
    "arguments",
    [["retial"], ["bad.yaml"], ["retail", "--tools=bad.yaml"], ["retail", "--traces=nowhere"]],
)
def test_bad_input_exits_with_2(lint, capsys, arguments):
    Path("bad.yaml").write_text("version: 1\npack: [")
    assert main(["lint", *arguments]) == 2
    assert capsys.readouterr().err.startswith("error: ")


def test_by_default_the_projects_packs_are_linted_even_if_opt_in(lint, capsys):
    Path("contracts").mkdir()
    body = "version: 1\npack: shop\nopt_in: true\n" + shop(requiring("args.amont > 0"))
    Path("contracts/shop.yaml").write_text(body)
    assert main(["lint"]) == 1
    assert capsys.readouterr().out.endswith("2 contracts in 1 pack: 1 error, 0 warnings.\n")


@pytest.mark.slow
def test_the_built_in_packs_have_no_finding(lint, capsys):
    assert main(["lint"]) == 0
    assert FINDING.findall(capsys.readouterr().out) == []


def test_the_built_in_packs_have_no_defect_against_real_traces(lint, capsys, shared):
    assert main(["lint", f"--traces={shared}/traces/tau2"]) == 0, capsys.readouterr().out


@pytest.mark.slow
def test_a_damaged_pack_is_linted_or_refused(lint, capsys):
    rng, statuses = random.Random(0), set()
    rule = requiring(
        "all(i.price <= default(args.amount, 0) for i in order.items) or args.to in ['card']"
    )
    pieces = re.findall(r"\w+|\W", "version: 1\npack: shop\n" + shop(rule))
    words = [position for position, piece in enumerate(pieces) if piece[0].isalpha()]
    scraps = ["null", "true", "[]", "{}", "1", "''", "text", "calls", "zip", "keys", "startswith"]
    for _ in range(300):
        damaged = [*pieces]
        damaged[rng.choice(words)] = rng.choice([rng.choice(scraps), pieces[rng.choice(words)]])
        Path("shop.yaml").write_text("".join(damaged))
        statuses.add(main(["lint", "shop.yaml"]))
    assert statuses == {0, 1, 2}


def test_the_manual_explains_every_finding():
    manual = (ROOT / "docs" / "authoring.md").read_text("utf-8")
    assert re.findall(r"^\| `([a-z][a-z-]+)` \|", manual, re.MULTILINE) == list(
        get_args(DiagnosticName)
    )
