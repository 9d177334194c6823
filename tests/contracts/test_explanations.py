"""What a built-in contract says when it fires is for someone who has not read its pack."""

import re

import pytest

from pytest_procedural._engine.monitor.fires import to_fire
from pytest_procedural._engine.packs.examples import examples, run_example
from pytest_procedural._engine.packs.loader import BUILTIN_FOLDER, Loader, builtin_names

#: The marks of a pattern, of a comprehension, and of a field of a variable such as `f` or `p`.
INSIDE = re.compile(
    r"\(\?i|\\\\[dwb]|\[\^|\bfor \w+(, \w+)? in \w+[.\])]|(?<![\w.\]/-])[a-z]\.[a-z_]{3,}"
)


@pytest.mark.parametrize("name", builtin_names())
def test_no_fire_shows_a_loops_variable_a_pattern_or_a_gap(name):
    pack = Loader().file(BUILTIN_FOLDER / f"{name}.yaml")
    explained = set()
    for example in examples(pack):
        for breach in run_example(pack, example).breaches:
            explained.add(example.contract)
            fire = to_fire(breach)
            assert "(not seen)" not in breach.detail, example.place
            for text in (breach.detail, *(shown.name for shown in fire.evidence)):
                assert not INSIDE.search(text), (example.place, text)
    assert explained == {*pack.contracts}
