"""Which packs judge which trace."""

from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase

from pytest_procedural._engine.language.pack import Pack
from pytest_procedural._traces.model import Trace, tools_called
from pytest_procedural._traces.tool_names import identify

_SHARE = 0.75  # A pack must know this share of a trace's tools. Agents invent one now and then.


def domains_of(pack: Pack) -> list[str]:
    return pack.spec.fits.domains if pack.spec.fits else []


def covers_domain(pack: Pack, domain: str | None) -> bool:
    name = (domain or "").strip().casefold()
    return bool(name) and any(fnmatchcase(name, own.casefold()) for own in domains_of(pack))


def infer_domains(packs: Sequence[Pack], traces: Sequence[Trace]) -> list[str | None]:
    """Each trace's domain: its own if a pack covers that, else the one whose tools it calls."""
    found = [trace.domain for trace in traces]
    for recorded in dict.fromkeys(found):
        if any(covers_domain(pack, recorded) for pack in packs):
            continue
        called = {
            i: frozenset(tools_called([trace]))
            for i, trace in enumerate(traces)
            if trace.domain == recorded
        }
        by_tools = {tools: _vote(packs, tools) for tools in {*called.values()}}
        votes = {i: by_tools[tools] for i, tools in called.items()}
        tally = Counter(vote[0] for vote in votes.values() if len(vote) == 1)
        against = sum(1 for i, vote in votes.items() if called[i] and not vote)
        # A trace that calls nothing, or only tools that domains share, goes with its run.
        if tally.total() > against:
            usual = min(tally, key=lambda domain: (-tally[domain], domain))
            for i, vote in votes.items():
                found[i] = vote[0] if len(vote) == 1 else usual
    return found


def _vote(packs: Sequence[Pack], called: frozenset[str]) -> list[str]:
    """The domains whose packs know most of these tools, or none if no pack knows enough."""
    tools = {pack: pack.context.tools for pack in packs if domains_of(pack)}
    shared = {
        p: sum([identify(name, own).tool in own for name in called]) for p, own in tools.items()
    }
    best = max(shared.values(), default=0)
    if not best or best < _SHARE * len(called):
        return []
    return sorted({domains_of(pack)[0] for pack, count in shared.items() if count == best})
