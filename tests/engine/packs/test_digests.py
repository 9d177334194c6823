import ast
import shutil

import pytest
from bank import PACK

from pytest_procedural._engine.packs import digests
from pytest_procedural._engine.packs.loader import BUILTIN_FOLDER
from pytest_procedural._engine.packs.selection import select


def digests_of(*names, functions=None):
    packs = select(names, functions=functions).packs
    return {c.id: digests.contract_digest(pack, c) for pack in packs for c in pack.contracts}


def test_a_built_in_contract_has_the_digest_that_a_copy_of_it_has(tmp_path):
    copy = shutil.copy(BUILTIN_FOLDER / "protocol.yaml", tmp_path)
    assert digests_of(copy) == digests_of("protocol")


def test_the_text_of_code_is_the_same_under_every_python():
    tree = ast.parse("def f(a: int = 1) -> str:\n    return f'{a:>{a}}' f'é'")
    assert digests._canonical(tree, set()) == (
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
