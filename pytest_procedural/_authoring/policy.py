"""What lint says about the passages of a policy that contracts rest on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pytest_procedural._authoring.diagnostics import Diagnostic, error
from pytest_procedural._base.text import clip
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.pack import Pack
from pytest_procedural._engine.language.passages.gist import gists_of
from pytest_procedural._engine.language.passages.outline import headings_in
from pytest_procedural._engine.language.passages.policy_diff import Edits, edits_of


def lost_passages(pack: Pack, loaded: Sequence[Pack]) -> Iterator[Diagnostic]:
    """Words that pick no sentence would leave a contract in force under any edit."""
    tops = [top for top in loaded if pack in top.closure()]
    outlines = [outline for top in tops for outline in top.originals.outlines()]
    if pack.builtin and not pack.spec.policies:
        return  # It serves several domains, of which only some may be loaded.
    for passage in (passage for contract in pack.contracts for passage in contract.passages):
        if not outlines:
            text = "`rests_on` needs the policy's file under the pack's `policies`."
            yield error(passage.place, "unknown-passage", text)
        elif not any(passage.words in outline.passages for outline in outlines):
            text = f'no sentence of the pack\'s `policies` holds "{passage.words}".'
            yield error(passage.place, "unknown-passage", text)


def policy_report(name: str, policy: str, packs: Sequence[Pack]) -> Iterator[str]:
    """Which passages of the policy changed, what rests on them, and which headings go unchecked."""
    found = {p: edits for p in packs if (edits := edits_of(policy, p.originals.outlines()))}
    if not found:
        yield f"{name} is not recognisably one of the packs' `policies`, and switches nothing off."
    for pack, edits in found.items():
        how = "with changes" if edits.changed or edits.added else "unchanged in substance"
        yield f"{name} is the policy that `{pack.name}` was written for, {how}."
        yield from _changes(edits, _contracts([pack]))
    contracts = _contracts([*found] or packs)
    cited = [contract.spec.source or "" for contract in contracts]
    words = {passage.words for contract in contracts for passage in contract.passages}
    for outline in (edits.outline for edits in found.values()):
        cited += [outline.heading_of(at) for one in words for at in outline.passages.get(one, ())]
    known = [gists_of(heading) for heading in {*cited}]
    # The first heading is the policy's title.
    if bare := [h for h in dict.fromkeys(headings_in(policy)[1:]) if gists_of(h) not in known]:
        yield "Headings that have no contract:"
        yield from (f"  {heading}" for heading in bare)


def _contracts(packs: Sequence[Pack]) -> list[Contract]:
    closure = dict.fromkeys(pack for top in packs for pack in top.closure())
    return [contract for pack in closure for contract in pack.contracts if contract.spec.enabled]


def _changes(edits: Edits, contracts: Sequence[Contract]) -> Iterator[str]:
    """One entry for each stretch of changed sentences, with the text that now stands there."""
    outline, stretches = edits.outline, defaultdict(set)
    for sentence in sorted(edits.changed):
        before = next(at for at in range(sentence, -2, -1) if at not in edits.changed)
        stretches[before].add(sentence)
    for before in sorted(stretches.keys() | edits.added.keys()):
        stretch, texts = stretches.get(before, set()), edits.added.get(before, [])
        kind = "Added" if not stretch else "Changed" if texts else "Dropped"
        heading = outline.heading_of(min(stretch, default=before))
        now = f": {clip(' ... '.join(texts), 300)}" if texts else "."
        yield f'{kind} under "{heading}"{now}'
        for contract in contracts:
            for passage in contract.passages:
                if stretch.intersection(outline.passages.get(passage.words, ())):
                    scope = f" for {', '.join(passage.calls.tools)}" if passage.calls else ""
                    yield f'  `{contract.id}` rests on "{passage.words}", and is unknown{scope}.'
                    break
