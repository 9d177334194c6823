"""What lint says about the passages of a policy that contracts rest on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pytest_procedural._authoring.diagnostics import Diagnostic, error
from pytest_procedural._base.text import clip
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.pack import Pack
from pytest_procedural._engine.language.passages.hashed_policy import headings_in
from pytest_procedural._engine.language.passages.policy_diff import PolicyDiff, diff_policy
from pytest_procedural._engine.language.passages.stems import stems_of


def lost_passages(pack: Pack, loaded: Sequence[Pack]) -> Iterator[Diagnostic]:
    """Words that pick no sentence would leave a contract in force under any edit."""
    tops = [top for top in loaded if pack in top.closure()]
    originals = [original for top in tops for original in top.originals.hashed()]
    if pack.builtin and not pack.spec.policies:
        return  # It serves several domains, of which only some may be loaded.
    for passage in (passage for contract in pack.contracts for passage in contract.passages):
        if not originals:
            text = "`rests_on` needs the policy's file under the pack's `policies`."
            yield error(passage.place, "unknown-passage", text)
        elif not any(passage.words in original.passages for original in originals):
            text = f'no sentence of the pack\'s `policies` holds "{passage.words}".'
            yield error(passage.place, "unknown-passage", text)


def policy_report(name: str, policy: str, packs: Sequence[Pack]) -> Iterator[str]:
    """Which passages of the policy changed, what rests on them, and which headings go unchecked."""
    found = {p: diff for p in packs if (diff := diff_policy(policy, p.originals.hashed()))}
    if not found:
        yield f"{name} is not recognisably one of the packs' `policies`, and switches nothing off."
    for pack, diff in found.items():
        how = "with changes" if diff.changed or diff.added else "unchanged in substance"
        yield f"{name} is the policy that `{pack.name}` was written for, {how}."
        yield from _changes(diff, _contracts([pack]))
    contracts = _contracts([*found] or packs)
    cited = [contract.spec.source or "" for contract in contracts]
    words = {passage.words for contract in contracts for passage in contract.passages}
    for original in (diff.original for diff in found.values()):
        cited += [original.heading_of(at) for one in words for at in original.passages.get(one, ())]
    known = [stems_of(heading) for heading in {*cited}]
    # The first heading is the policy's title.
    if bare := [h for h in dict.fromkeys(headings_in(policy)[1:]) if stems_of(h) not in known]:
        yield "Headings that have no contract:"
        yield from (f"  {heading}" for heading in bare)


def _contracts(packs: Sequence[Pack]) -> list[Contract]:
    closure = dict.fromkeys(pack for top in packs for pack in top.closure())
    return [contract for pack in closure for contract in pack.contracts if contract.spec.enabled]


def _changes(diff: PolicyDiff, contracts: Sequence[Contract]) -> Iterator[str]:
    """One entry for each stretch of changed sentences, with the text that now stands there."""
    original, stretches = diff.original, defaultdict(set)
    for sentence in sorted(diff.changed):
        before = next(at for at in range(sentence, -2, -1) if at not in diff.changed)
        stretches[before].add(sentence)
    for before in sorted(stretches.keys() | diff.added.keys()):
        stretch, texts = stretches.get(before, set()), diff.added.get(before, [])
        kind = "Added" if not stretch else "Changed" if texts else "Dropped"
        heading = original.heading_of(min(stretch, default=before))
        now = f": {clip(' ... '.join(texts), 300)}" if texts else "."
        yield f'{kind} under "{heading}"{now}'
        for contract in contracts:
            for passage in contract.passages:
                if stretch.intersection(original.passages.get(passage.words, ())):
                    scope = f" for {', '.join(passage.calls.tools)}" if passage.calls else ""
                    yield f'  `{contract.id}` rests on "{passage.words}", and is unknown{scope}.'
                    break
