"""The rules of a policy, and what accounts for each: a contract, or a reason to have none."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pytest_procedural._base.files import read_text
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.pack import Pack
from pytest_procedural._engine.language.passages.outline import Outline, outline_of
from pytest_procedural._engine.language.spec import UndecidableSpec

#: A policy may say this where a tool has no rule.
_NOTHING = ("none", "n/a")


class PolicyRule(NamedTuple):
    """A sentence of a policy, or an item of one of its lists."""

    text: str
    line: int  #: Counted from 1.
    sentences: list[int]  #: Its numbers in the outline, which also splits at clauses.


class Account(NamedTuple):
    rule: PolicyRule
    under: str  #: The tool or the heading that the rule stands under.
    contracts: list[Contract]
    reasons: list[UndecidableSpec]

    @property
    def is_open(self) -> bool:
        return not self.contracts and not self.reasons


def rules_of(outline: Outline) -> Iterator[PolicyRule]:
    """Headings, and the lines that only introduce a list, are no rules."""
    groups: list[list[int]] = []
    for number, sentence in enumerate(outline.sentences):
        if not sentence.leads_in:
            if groups and groups[-1][-1] == number - 1 and _continues(outline, number):
                groups[-1].append(number)
            else:
                groups.append([number])
    for numbers in groups:
        if (text := outline.quote(numbers[0], numbers[-1])).lower().strip(".") not in _NOTHING:
            yield PolicyRule(text, outline.sentences[numbers[0]].line + 1, numbers)


def _continues(outline: Outline, number: int) -> bool:
    before, item = outline.item_of(number - 1), outline.item_of(number)
    if before is not None or item is not None:
        return before == item
    gap = outline.tokens.gaps[outline.sentences[number].span.start]
    if gap.endswith(" ") and "\n" not in gap and outline.quote(number, number)[0].islower():
        return True  # The full stop was that of "e.g.", or inside a quotation.
    return not re.search(r"[.!?]|\n\s*\n|^[^;,]*\n", gap)


def accounts(outline: Outline, packs: Sequence[Pack]) -> list[Account]:
    """A contract accounts for the sentences that it rests on, unless it is switched off."""
    contracts: dict[int, list[Contract]] = defaultdict(list)
    reasons: dict[int, list[UndecidableSpec]] = defaultdict(list)
    tools: dict[str, str] = {}
    for top in packs:
        tools |= top.sections.names
        for pack in top.closure():
            for contract in (contract for contract in pack.contracts if contract.spec.enabled):
                for pick in top.picks(contract, outline):
                    contracts[pick.sentence].append(contract)
            for reason in pack.spec.undecidable:
                for number in (n for words in reason.rests_on for n in outline.pick(words)):
                    reasons[number].append(reason)
    return [
        Account(
            rule,
            outline.tool_of(rule.sentences[0], tools) or outline.heading_of(rule.sentences[0]),
            [*dict.fromkeys(contract for n in rule.sentences for contract in contracts[n])],
            [*{id(reason): reason for n in rule.sentences for reason in reasons[n]}.values()],
        )
        for rule in rules_of(outline)
    ]


def policy_files(pack: Pack) -> Iterator[tuple[Path, Outline]]:
    for name in pack.spec.policies:
        if name.endswith((".md", ".txt")):
            path = pack.place.file.parent / name
            yield path, outline_of(read_text(path))


def tally(found: Sequence[Account]) -> str:
    checked = sum(bool(account.contracts) for account in found)
    still_open = sum(account.is_open for account in found)
    return (
        f"{checked} of {len(found)} rules have a contract, "
        f"{len(found) - checked - still_open} a reason to have none, and {still_open} neither"
    )
