import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from kit import HEAD, load, outcome
from shop_pack import PACK, TRACE, saved

from pytest_procedural._base.errors import InputError
from pytest_procedural._engine.packs import loader
from pytest_procedural._engine.packs.examples import examples, run_example
from pytest_procedural._engine.packs.selection import as_selection, load_contracts, select
from pytest_procedural._traces.model import Trace


@pytest.mark.parametrize(
    ("good", "bad", "line", "advice"),
    [
        ("contracts:", "contract:", 15, "Did you mean `contracts`?"),
        ("at_most:", "atmost:", 35, "Did you mean `at_most`?"),
        ("{call: money}", "{cal: money}", 19, "Did you mean `call`?"),
        ("{call: money}", "{call: mony}", 19, "Did you mean `money`?"),
        ("{call: money}", "{call: refnd}", 19, "Did you mean `refund`?"),
        ("{call: money}", "refund", 19, "A call is `{call: refund}`."),
        ("{call: money}", "{call: []}", 19, "is empty"),
        ("{call: money}", "{message: agent}", 20, "`args` does not exist at a `message` event"),
        ("{effect: read}", "{efect: read}", 4, "Did you mean `effect`?"),
        ("keep: latest", "keep: lates", 11, "Did you mean `latest`?"),
        ("from: get_order", "from: get_orders", 11, "Did you mean `get_order`?"),
        ("argument_spec", "argument_specs", 18, "Did you mean `argument_spec`?"),
        ("abs(", "abss(", 20, "Did you mean `abs`?"),
        ("limits[", "limit[", 20, "Did you mean `limits`?"),
        ("order: orders[", "order: ordrs[", 20, "Did you mean `orders`?"),
        ("order: orders[", "order: ordrs[", 20, "shop.yaml:13"),
        ("order: orders[args.id]", "order: order", 20, "in terms of itself"),
        ("order: orders[args.id]", "order: orders[", 13, "cannot read"),
        ("abs(args.amount) <= limits[order.insured]", 'len(text) == "1"', 20, "is a number"),
        ("abs(args.amount) <= limits[order.insured]", "len(text)", 20, "true or false"),
        ("{args.amount}", "{args.amount", 22, "brace"),
        ("once(looked)", "once(loked)", 31, "Did you mean `looked`?"),
        ("once(looked)", "onse(looked)", 31, "Did you mean `once`?"),
        ("once(looked)", "next(looked)", 31, "which kind of event"),
        ("once(looked)", "next(eventually(looked), looked)", 31, "cannot look ahead"),
        ("once(looked)", "once(eventually(looked))", 31, "a past operator"),
        ("once(looked)", " or ".join(["eventually(looked)"] * 13), 31, "Split the contract"),
        ("    at_most: 1\n", "", 32, "checks nothing"),
        ("at_most: 1", "at_most: 1\n    next: looked", 32, "has `at_most` and `next`"),
        ("at_most: 1", "at_most: 1\n    within: 2", 36, "a length of time"),
        ("at_most: 1", "at_most: -1", 35, "cannot be -1"),
        ("at_most: 1", "at_most: 1\n    enabled: no", 36, 'cannot be "no"'),
        ("    says: Refund once.\n", "", 32, "needs `says`"),
        ("  once:", "  small:", 32, "already set on line 16"),
        ("  money: [refund]", "  all: [money]\n  money: [refund]", 7, "must stand above"),
        ("pack: shop", "pack: shop\ninclude: retial", 3, "Did you mean `retail`?"),
        ("pack: shop", "pack: shop\ninclude: []", 3, "is empty"),
        ("pack: shop", "pack: shop\ninclude: ''", 3, "is no built-in pack"),
        ("version: 1", "version: 2", 1, "newer than this release"),
        ("{type: object}", "{type: thing}", 5, "JSON Schema"),
        ("    at_most: 1", "\tat_most: 1", 35, "not tabs"),
        ("version: 1", "version:\xa01", 2, "non-breaking space"),
        ("version: 1", "```yaml\nversion: 1", 1, "Remove the ```"),
        ("at_most: 1", "at_most: !!python/object:os.system 1", 35, "tags"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_mistake_is_given_with_file_line_and_fix(tmp_path, good, bad, line, advice):
    assert PACK.count(good) == 1
    with pytest.raises(InputError) as error:
        load_contracts(path := saved(tmp_path, PACK.replace(good, bad)))
    assert error.value.where == f"{path}:{line}"
    assert advice in error.value.cause


@pytest.mark.parametrize("text", ["", "# Nothing.", "[]", HEAD, HEAD + "contracts: {}"])
def test_a_pack_that_checks_nothing_is_an_error(tmp_path, text):
    with pytest.raises(InputError, match=r"shop\.yaml:\d"):
        load_contracts(saved(tmp_path, text))


def test_includes_are_relative_and_cannot_go_round(tmp_path):
    saved(tmp_path, PACK)
    outer = saved(tmp_path, HEAD + "include: shop.yaml", name="outer.yaml")
    assert load_contracts(outer).ids == ["shop.looked-first", "shop.once", "shop.small"]
    saved(tmp_path, PACK + "include: outer.yaml")
    with pytest.raises(InputError, match="includes itself"):
        load_contracts(outer)


def test_an_empty_folder_is_no_include(tmp_path):
    (tmp_path / "more").mkdir()
    with pytest.raises(InputError, match=r"holds no \.yaml"):
        load_contracts(saved(tmp_path, PACK + "include: more"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("hello", "cannot read"),
        ("refund(1)", "name each argument"),
        ("refund(id=A)", "needs quotes"),
        ("refund(id=1", "closing bracket"),
        ("+ refund()", "there is none"),
        ("@intor", "Did you mean `intro`?"),
        ("@loop", "refers to itself"),
    ],
)
def test_a_bad_example_is_given_with_its_line(line, cause):
    contracts = load(f"""
        scenes: {{intro: "user: Hello.", loop: "@loop"}}
        contracts:
          c: {{says: A., when: start, at_most: 1, examples: {{pass: "{line}"}}}}
    """)
    with pytest.raises(InputError, match=rf"p\.yaml:5: .*{re.escape(cause)}"):
        list(examples(as_selection(contracts).packs[0]))


SCRAPS = [
    *"[]{}():,.*&!|>'\"#-@%`\\\n\t\0é",
    *[
        "null",
        "true",
        "0",
        "-1",
        "1e999",
        "[]",
        "{}",
        "start",
        "end",
        "text",
        "result",
        "args",
        "calls",
        "not",
        "seen(",
        "any(",
        "in",
        "if",
    ],
    *["9" * 400, "\\ud800", "<<: ", "? ", "per: ", "if: ", "for: ", "key: ", "any_key: true"],
]


@pytest.mark.slow
def test_a_damaged_pack_ends_in_a_verdict_or_a_clear_error(tmp_path):
    rng, loaded = random.Random(0), 0
    pieces = re.findall(r"\w+|\s+|.", PACK)
    words = [position for position, piece in enumerate(pieces) if piece[0].isalnum()]
    for _ in range(600):
        damaged = [*pieces]
        for _ in range(rng.choice([1, 1, 2])):
            position = rng.choice(rng.choice([words, words, range(len(pieces))]))
            damaged[position] = rng.choice(rng.choice([SCRAPS, [pieces[rng.choice(words)]], [""]]))
        path = saved(tmp_path, "".join(damaged))
        try:
            contracts = load_contracts(path)
            outcome(contracts, TRACE)
            for example in examples(pack := as_selection(contracts).packs[0]):
                run_example(pack, example)
            loaded += 1
        except InputError as error:
            where = error.where
            assert where.startswith(str(path))
    assert 40 < loaded < 560


def test_a_built_in_pack_that_fits_no_trace_is_not_compiled(monkeypatch):
    compiled, parts = [], loader._parts
    monkeypatch.setattr(loader, "_BUILTIN", {})
    monkeypatch.setattr(loader, "_parts", lambda p, *a: compiled.append(p.name) or parts(p, *a))
    selection = select(["retail", "airline"]).without(["airline.*"])
    assert "retail.authenticate-first" in selection.ids
    assert compiled == []
    with ThreadPoolExecutor(4) as pool:
        plans = [*pool.map(selection.plan_for, [Trace()] * 4, ["retail"] * 4)]
    assert sorted(compiled) == ["protocol", "retail"]
    assert all(plan.contracts == plans[0].contracts for plan in plans)
