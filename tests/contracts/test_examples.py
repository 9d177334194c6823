import pytest

from pytest_procedural._engine.packs.examples import examples, run_example
from pytest_procedural._engine.packs.selection import as_selection


@pytest.mark.parametrize("name", ["telecom", "bizagentbench"])
def test_every_contract_passes_and_fires_as_its_examples_say(name):
    (pack,) = (pack for pack in as_selection(name).packs if pack.name == name)
    shown = set()
    for example in examples(pack):
        verdict = run_example(pack, example).verdict(example.contract)
        assert verdict == example.verdict, example.place
        shown.add((example.contract, verdict))
    assert shown >= {(c, verdict) for c in pack.contracts for verdict in ("passed", "violated")}
