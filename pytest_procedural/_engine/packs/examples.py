"""The examples inside a pack's contracts, and how they are judged."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from msgspec import Struct, to_builtins

from pytest_procedural._base.place import Place
from pytest_procedural._engine.expressions.event import Header, Judge
from pytest_procedural._engine.language.context import at
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.pack import Pack
from pytest_procedural._engine.monitor.monitor import Outcome, replay
from pytest_procedural._engine.packs.domains import covers_domain, domains_of
from pytest_procedural._engine.packs.loader import Loader, builtin_names
from pytest_procedural._engine.packs.notation import read_script
from pytest_procedural._engine.packs.planning import make_plan
from pytest_procedural._engine.speech.acts import READER
from pytest_procedural._traces.model import Trace

_VERDICTS = {
    "pass": "passed",
    "fire": "violated",
    "unknown": "unknown",
    "not_triggered": "not_triggered",
}


class Example(Struct, frozen=True):
    contract: Contract
    name: str  #: Such as `fire-1`.
    verdict: str
    trace: Trace
    place: Place


def examples(pack: Pack) -> Iterator[Example]:
    scenes = {name: text for p in pack.closure() for name, text in p.spec.scenes.items()}
    for contract in pack.contracts:
        for kind, scripts in to_builtins(contract.spec.examples or {}).items():
            for position, script in enumerate(scripts):
                with at(place := contract.place / "examples" / kind / position):
                    trace = read_script(script, scenes)
                yield Example(contract, f"{kind}-{position + 1}", _VERDICTS[kind], trace, place)


def run_example(pack: Pack, example: Example, judge: Judge | None = None) -> Outcome:
    """Judge an example by its own contract alone, whether or not that is switched on."""
    trace = example.trace
    domain = trace.domain or next(iter(domains_of(pack)), None)
    header = Header(trace.policy, trace.solo, domain, trace.voice)
    packs = [*pack.closure()]
    if trace.domain and not any(covers_domain(own, trace.domain) for own in packs):
        packs = [*_builtin(trace.domain), *packs]
    speech = pack.context.scope.functions.get(READER)
    plan = make_plan(packs, [example.contract], header, tools=trace.tools, speech=speech)
    return replay(plan, trace, judge)


@lru_cache(maxsize=16)
def _builtin(domain: str) -> list[Pack]:
    """The built-in pack of this name, if any, whose tools a general pack's examples can borrow."""
    return Loader().named(domain, Path(), "domain") if domain in builtin_names() else []
