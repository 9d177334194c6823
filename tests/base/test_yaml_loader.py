import pytest
from kit import load, outcome, told
from shop_pack import PACK, TRACE, saved

from pytest_procedural._base.errors import InputError
from pytest_procedural._engine.packs.examples import examples, run_example
from pytest_procedural._engine.packs.selection import as_selection, load_contracts


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\r\n", "\r", "  \r\n\r\n"])
def test_a_pack_saved_on_windows_means_the_same(tmp_path, encoding, newline):
    expected = told(outcome(load_contracts(saved(tmp_path, PACK)), TRACE))
    assert [fire[0] for fire in expected[0]] == [
        "shop.small",
        "shop.looked-first",
        "shop.once",
        "shop.small",
    ]
    (folder := tmp_path / "windows").mkdir()
    saved(folder, PACK.replace("\n", newline), encoding, "SHOP.YML")
    contracts = load_contracts(folder)
    assert told(outcome(contracts, TRACE)) == expected
    (example,) = examples(pack := as_selection(contracts).packs[0])
    assert run_example(pack, example).verdict(example.contract) == "violated"


def test_a_legacy_code_page_is_named_and_not_guessed(tmp_path):
    with pytest.raises(InputError, match=r"shop\.yaml:17:\d+: not UTF-8"):
        load_contracts(saved(tmp_path, PACK, "cp1252"))


def chained(first, link, count):
    links = (f"  a{n}: &a{n} {link.replace('*', f'*a{n - 1}')}\n" for n in range(1, count))
    return f"let:\n  a0: &a0 {first}\n" + "".join(links)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (chained("[1]", "[*, *, *, *, *, *, *, *]", 30), "counting aliases"),
        (chained("[1]", "[" * 50 + "*" + "]" * 50, 60), "nested more than"),
        ("let: &a {x: *a}", "no anchor"),
        ("let: {x: " + "[" * 100_000, "nest"),
        ("# " + "x" * (4 << 20), "over the limit of 4 MiB"),
        ("let: {x: 1}\n---\nlet: {x: 1}", "one YAML document"),
        (
            "let:\n  a0: '1'\n"
            + "".join(f"  a{n}: a{n - 1} + a{n - 1}\n" for n in range(1, 30))
            + "contracts: {c: {says: A., when: start, require: a29 > 0}}",
            "too large",
        ),
        (
            "events: {a: b, b: a}\ncontracts: {c: {says: A., when: a, at_most: 1}}",
            "refers to itself",
        ),
    ],
    ids=lambda value: value[:16],
)
def test_limits(body, cause):
    with pytest.raises(InputError, match=cause):
        load(body)


def test_aliases_within_the_limits_work():
    contracts = load("contracts: {a: &rule {says: A., when: start, at_most: 0}, b: *rule}")
    assert len(outcome(contracts, TRACE).breaches) == 2
