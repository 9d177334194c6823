import ast
import shutil

import pytest
from bank import PACK

from pytest_procedural._engine.packs import digests, engine
from pytest_procedural._engine.packs.selection import select


def digests_of(*names, functions=None):
    packs = select(names, functions=functions).packs
    return {c.id: digests.contract_digest(pack, c) for pack in packs for c in pack.contracts}


def forget():
    digests.contract_digest.cache_clear()
    engine._definitions.cache_clear()


@pytest.fixture
def changed_by(tmp_path, monkeypatch):
    """The retail contracts whose digests change when a copy of the package's source is edited."""

    def edit(file, old, new):
        before = digests_of("retail")
        package = tmp_path / "pytest_procedural"
        shutil.copytree(engine._PACKAGE, package, ignore=shutil.ignore_patterns("__pycache__"))
        text = (package / file).read_text()
        assert old in text
        (package / file).write_text(text.replace(old, new, 1))
        monkeypatch.setattr(engine, "_PACKAGE", package)
        forget()
        return {id for id, digest in digests_of("retail").items() if digest != before[id]}

    yield edit
    forget()


def with_form(key):
    return {id for id, contract in select(["retail"]).contracts.items() if contract.key == key}


def test_a_word_list_changes_only_the_contracts_that_read_consent(changed_by):
    assert changed_by("_engine/forms/consent/english.py", "go ahead", "go along") == with_form(
        "confirmed"
    )


def test_a_rule_changes_only_the_contracts_of_its_form(changed_by):
    assert changed_by("_engine/forms/counting.py", ">= limit", "> limit") == with_form("at_most")


def test_a_function_changes_only_the_contracts_that_call_it(changed_by):
    changed = changed_by("_engine/expressions/functions.py", '"_ids", ', "")
    assert changed == {"protocol.ids-grounded", "protocol.no-repeated-write"}


def test_the_engine_changes_every_contract(changed_by):
    assert changed_by("_engine/expressions/values.py", "int(value)", "value") == {
        *digests_of("retail")
    }


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("_engine/forms/counting.py", ">= limit:", ">= (\n  limit  # A comment.\n):"),
        (
            "_engine/forms/counting.py",
            "class CountingRule(Rule):",
            'class CountingRule(Rule):\n    """Counts."""',
        ),
        ("_engine/forms/counting.py", "limit: int", "limit: float"),
        ("_engine/forms/table.py", "means nothing beside", "has no use beside"),
    ],
    ids=["layout", "docstring", "annotation", "error"],
)
def test_what_decides_no_verdict_changes_no_digest(changed_by, file, old, new):
    assert changed_by(file, old, new) == set()


def test_an_outline_is_the_same_under_every_python():
    tree = ast.parse("def f(a: int = 1) -> str:\n    return f'{a:>{a}}' f'é'")
    assert engine.outline(tree, set()) == (
        "Module(body=FunctionDef(args=arguments(args=arg(arg='a');defaults=1);body=Return(valu"
        "e=JoinedStr(FormattedValue(conversion=-1;format_spec=JoinedStr('>',FormattedValue(con"
        "version=-1;value=a));value=a),'\\xe9'));name='f'))"
    )


def test_other_packs_change_no_digest():
    assert digests_of("protocol").items() <= digests_of("retail", "airline").items()


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("args.amount <= accounts", "( args.amount )<=accounts", True),
        ("source: Payments", "hint: Pay less.  # A comment.", True),
        ("facts:", "let: {unused: 1}\nfacts:", True),
        ("'a b'", "'ab'", False),
        ("key: result.id", "key: result.name", False),
    ],
)
def test_what_counts_as_an_edit(tmp_path, old, new, same):
    pack = PACK.replace(".balance", ".balance or text == 'a b'")
    found = []
    for text in (pack, pack.replace(old, new)):
        (tmp_path / "bank.yaml").write_text(text)
        found.append(digests_of(tmp_path / "bank.yaml")["bank.within-balance"])
    assert old in pack
    assert (found[0] == found[1]) == same


def test_a_projects_function_counts(tmp_path):
    def strict(amount):
        return amount

    def loose(amount):
        return amount / 2

    (path := tmp_path / "bank.yaml").write_text(PACK.replace("args.amount", "cost(args.amount)"))
    one, other = (digests_of(path, functions={"cost": f}) for f in (strict, loose))
    assert {id for id in one if one[id] != other[id]} == {"bank.within-balance"}
