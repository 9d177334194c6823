"""What lint says about the passages of a policy that contracts rest on."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pytest_procedural._authoring.coverage import Account, PolicyRule, accounts, policy_files, tally
from pytest_procedural._authoring.diagnostics import Diagnostic, error, warning
from pytest_procedural._authoring.inference import nodes_within
from pytest_procedural._base.place import Place
from pytest_procedural._base.text import clip
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.pack import Pack
from pytest_procedural._engine.language.passages.outline import outline_of
from pytest_procedural._engine.language.passages.policy_diff import PolicyDiff, diff_policy
from pytest_procedural._engine.language.passages.rests_on import ChangedPassage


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
    outlines = [outline for top in tops for outline in top.originals.outlines]
    for words, place in _other_quotes(pack) if outlines else ():
        if not any(outline.pick(words) for outline in outlines):
            text = f'no sentence of the pack\'s `policies` holds "{words}".'
            yield error(place, "unknown-passage", text)


def _other_quotes(pack: Pack) -> Iterator[tuple[str, Place]]:
    """The words that `undecidable` and `stated` look for."""
    for position, rule in enumerate(pack.spec.undecidable):
        yield from ((words, pack.place / "undecidable" / position) for words in rule.rests_on)
    for contract in pack.contracts:
        yield from ((words, contract.place) for words in _stated(contract))


def _stated(contract: Contract) -> list[str]:
    calls = [node for node in nodes_within(contract.nodes) if node.operation == "function"]
    return [
        p.value
        for call in calls
        if call.operator in ("stated", "stated_number")
        for p in call.operands
        if p.value
    ]


def policy_report(name: str, policy: str, packs: Sequence[Pack]) -> Iterator[str]:
    """Which passages of the policy changed, what rests on them, and which rules go unchecked."""
    found = {p: diff for p in packs if (diff := diff_policy(policy, p.originals.hashed()))}
    if not found:
        yield f"{name} is not recognisably one of the packs' `policies`, and switches nothing off."
    for pack, diff in found.items():
        how = "with changes" if diff.changed or diff.added else "unchanged in substance"
        yield f"{name} is the policy that `{pack.name}` was written for, {how}."
        yield from _changes(diff, [*pack.changed_passages(policy)])
    accounted = accounts(outline_of(policy), [*found] or packs)
    yield f"In {name}, {tally(accounted)}."
    for account in (account for account in accounted if account.is_open):
        yield f"  {account.rule.line}: {_describe(account)}"


def uncovered_rules(pack: Pack) -> Iterator[Diagnostic]:
    for path, outline in policy_files(pack):
        for account in accounts(outline, [pack]):
            if account.is_open:
                yield Diagnostic(
                    path, account.rule.line, "uncovered-rule", _describe(account), False
                )


def mixed_variants(pack: Pack) -> Iterator[Diagnostic]:
    """Where prompts differ in a number, a contract that rests on both is wrong for one."""
    for _, outline in policy_files(pack) if pack.spec.policy_varies else ():
        firsts: dict[tuple[Contract, str, str], PolicyRule] = {}
        for rule, under, contracts, _ in accounts(outline, [pack]):
            for contract in contracts:
                first = firsts.setdefault((contract, under, re.sub(r"\d+", "0", rule.text)), rule)
                if first.text != rule.text and not (
                    _stated(contract) or "policy" in contract.reads.fields
                ):
                    text = (
                        f"`{contract.id}` rests on lines {first.line} and {rule.line} of the "
                        "policy, which differ in a number. Read it with `stated_number`."
                    )
                    yield warning(contract.place, "mixed-variants", text)


def _describe(account: Account) -> str:
    return f"{account.under} > {clip(account.rule.text, 160)}"


def _changes(
    diff: PolicyDiff, affected: Sequence[tuple[Contract, ChangedPassage]]
) -> Iterator[str]:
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
        firsts = {c: one.passage for c, one in reversed(affected) if one.sentence in stretch}
        for contract, passage in reversed(firsts.items()):
            if contract.spec.enabled:
                scope = f" for {', '.join(passage.calls.tools)}" if passage.calls else ""
                yield f'  `{contract.id}` rests on "{passage.words}", and is unknown{scope}.'
