"""Shows that a contract can fire on real traces: as they are, or once one is broken."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from pytest_procedural._authoring.catalog import ToolCatalog
from pytest_procedural._authoring.diagnostics import Diagnostic, warning
from pytest_procedural._authoring.mutants import Mutator
from pytest_procedural._base.text import plural
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.facts import DeclaredFact
from pytest_procedural._engine.monitor.memory import Breach
from pytest_procedural._engine.monitor.monitor import Outcome, replay
from pytest_procedural._engine.monitor.plan import Plan
from pytest_procedural._engine.packs.planning import make_plan
from pytest_procedural._traces.model import Trace, tools_called

_MOST_TRACES = 8
_MOST_MUTANTS = 400  # Of each trace.
_ENOUGH = 5  # So many fires without one pass are more likely the contract's fault.


class Replayed(NamedTuple):
    where: str
    trace: Trace
    plan: Plan
    outcome: Outcome


class Proof(NamedTuple):
    contract: Contract
    by: Literal["trace", "mutant", "example"] | None  #: What made it fire, if anything did.
    text: str
    was_tried: bool = True  #: False if there was no passing trace to break.

    def __str__(self) -> str:
        return f"`{self.contract.id}` {self.text}"


def prove(contract: Contract, judged: Sequence[Replayed], catalog: ToolCatalog) -> Proof:
    passing = [one for one in judged if one.outcome.verdict(contract) == "passed"]
    fired = [one for one in judged if any(_proves(b, contract) for b in one.outcome.breaches)]
    if fired:
        counts = f"fires in {plural(len(fired), 'trace')}, such as {fired[0].where}"
        return Proof(contract, "trace", f"{counts}, and passes in {len(passing)}.")
    tried, nearest = 0, ""
    for one in _varied(passing):
        trace = one.trace
        plan = make_plan(
            one.plan.packs, [contract], one.plan.header, tools=trace.tools, gaps=trace.gaps
        )
        for how, mutant in islice(Mutator(contract, trace, plan, catalog), _MOST_MUTANTS):
            tried += 1
            outcome = replay(plan, mutant, explain=False)
            if any(_proves(breach, contract) for breach in outcome.breaches):
                return Proof(contract, "mutant", f"fires in {one.where} {how}.")
            if how.startswith("without") and outcome.breaches:
                nearest = f" It does fire {how}, but for no value that was tried."
            elif contract in outcome.unknown and not nearest:
                why = outcome.unknown[contract]
                nearest = f" It is unknown {how}: {why.reason}."
    text = f"fires in none of {tried:,} broken copies of the traces that it passes.{nearest}"
    if not passing:
        text = "passes in no trace, so there is none to break."
    if contract.spec.examples and contract.spec.examples.fire:
        return Proof(contract, "example", f"{text} Only its example shows that it can fire.")
    return Proof(contract, None, text, was_tried=bool(passing))


def _proves(breach: Breach, contract: Contract) -> bool:
    """A missing argument or a skipped look-up fires whatever the contract's condition says."""
    if breach.contract is not contract or breach.for_bad_argument:
        return False
    return not breach.unchecked or all(
        feed.value.role == "constant"
        for fact in contract.reads.facts
        if isinstance(fact, DeclaredFact)
        for feed in fact.feeds
    )


def _varied(judged: Sequence[Replayed]) -> list[Replayed]:
    """The shortest traces, with those that call the same tools as a shorter one put last."""
    by_length = sorted(judged, key=lambda one: len(one.trace.messages))
    firsts = {frozenset(tools_called([one.trace])): one for one in reversed(by_length)}
    ids = {id(one) for one in firsts.values()}
    return sorted(by_length, key=lambda one: id(one) not in ids)[:_MOST_TRACES]


def findings(proof: Proof, judged: Sequence[Replayed]) -> Iterator[Diagnostic]:
    contract = proof.contract
    if proof.by is None and proof.was_tried:
        advice = "Mend it, or give it a `fire` example."
        yield warning(contract.place, "never-fires", f"{proof} {advice}")
    verdicts = [one.outcome.verdict(contract) for one in judged]
    # What is forbidden outright has no way to pass.
    if verdicts.count("violated") >= _ENOUGH and "passed" not in verdicts and contract.nodes:
        breaches = (b for one in judged for b in one.outcome.breaches if b.contract is contract)
        text = f"`{contract.id}` fires in {verdicts.count('violated')} traces, and passes in none."
        if contract.spec.at_most != 0 and not (
            contract.spec.examples and contract.spec.examples.pass_
        ):
            advice = "Mend it, or give it a `pass` example."
            yield warning(
                contract.place, "never-passes", f"{text} {next(breaches).detail} {advice}"
            )


def summary(proofs: Sequence[Proof]) -> str:
    by = [proof.by for proof in proofs]
    real, broken = by.count("trace"), by.count("mutant")
    return (
        f"Shown to fire: {real + broken} of {plural(len(by), 'contract')}, "
        f"{real} in the traces as they are and {broken} in broken copies. "
        "Fires for a skipped look-up are not counted, since they do not test the condition."
    )
