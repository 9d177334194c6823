import pytest
from kit import one, outcome, script

from pytest_procedural import load_contracts
from pytest_procedural._engine.monitor.fires import to_fire
from pytest_procedural._engine.packs.digests import contract_digest
from pytest_procedural._engine.packs.selection import as_selection

REFUND = {"call": "refund"}


def test_a_fire_knows_whether_the_tool_refused():
    trace = script("refund()", "refund() -> Error: no", "refund() -> ?")
    breaches = outcome(one({"when": REFUND, "at_most": 0}), trace).breaches
    assert [breach.event.failed for breach in breaches] == [False, True, None]


@pytest.mark.parametrize("severity", ["minor", "major", "critical"])
def test_a_fire_has_its_contracts_severity_which_is_no_part_of_the_digest(severity):
    def judged(**keys):
        contracts = one({"when": REFUND, "at_most": 0, **keys})
        (breach,) = outcome(contracts, script("refund()")).breaches
        (pack,) = as_selection(contracts).packs
        return to_fire(breach).severity, contract_digest(pack, breach.contract)

    default, digest = judged()
    assert default == "major"
    assert judged(severity=severity) == (severity, digest)


def test_the_rules_on_taking_turns_are_minor():
    contracts = as_selection(load_contracts("protocol")).contracts
    for name in ("no-text-with-tool-call", "one-tool-call-per-message"):
        assert contracts[f"protocol.{name}"].spec.severity == "minor"
