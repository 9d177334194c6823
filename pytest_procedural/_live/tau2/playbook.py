"""Playbooks: the rules that traces broke, ready for a system prompt."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from pytest_procedural._audit.results.figures import most_first
from pytest_procedural._audit.results.ranking import rank
from pytest_procedural._audit.results.report import Report
from pytest_procedural._base.errors import InputError
from pytest_procedural._base.files import read_versioned

VERSION = 1
#: The least support that each `--guidelines-type` keeps.
SUPPORT = {"lossless": 1, "sup2": 2, "sup3": 3}
_NO_DOMAIN = ""


class Guideline(Struct, frozen=True):
    rule: Annotated[str, Meta(pattern=r"\S")] = msgspec.field(name="r")
    support: Annotated[int, Meta(ge=0)] = msgspec.field(name="n")  #: Traces that broke the rule.


class Playbook(Struct, frozen=True, kw_only=True):
    version: int = VERSION
    entries: list[Guideline]
    learned_from: dict[str, list[str]] = {}  #: Task ids by domain.

    def rules(self, least: int) -> list[str]:
        return [entry.rule for entry in self.entries if entry.support >= least]

    def overlap(self, domain: str, tasks: Iterable[str]) -> list[str]:
        """The given tasks that the playbook was learned from."""
        seen = {*self.learned_from.get(domain, ()), *self.learned_from.get(_NO_DOMAIN, ())}
        return [task for task in tasks if task in seen]


def learn(report: Report) -> Playbook:
    support: Counter[str] = Counter()
    tasks: defaultdict[str, set[str]] = defaultdict(set)
    for run in report.runs:
        for result in run.results:
            # A set, since two contracts may state the same rule.
            support.update({" ".join(report.contracts[id].says.split()) for id in result.counted})
            tasks[run.domain or _NO_DOMAIN].add(result.task)
    # Where two contracts state one rule, the more severe comes last and so decides.
    least_first = sorted(report.contracts.values(), key=rank, reverse=True)
    ranks = {" ".join(info.says.split()): rank(info) for info in least_first}
    rules = sorted(most_first(support.elements()), key=ranks.__getitem__)
    return Playbook(
        entries=[Guideline(rule, support[rule]) for rule in rules],
        learned_from={domain: sorted(tasks[domain]) for domain in sorted(tasks)},
    )


def dump_playbook(playbook: Playbook) -> str:
    """JSON with an entry to a line, in ASCII, so that any shell's redirection keeps it whole."""
    entries = ",".join(f"\n    {json.dumps(msgspec.to_builtins(e))}" for e in playbook.entries)
    return (
        f'{{\n  "version": {playbook.version},\n  "entries": [{entries}\n  ],\n'
        f'  "learned_from": {json.dumps(playbook.learned_from)}\n}}'
    )


def load_playbook(path: Path) -> Playbook:
    try:
        return msgspec.convert(read_versioned(path, "playbook", VERSION), Playbook)
    except (msgspec.ValidationError, UnicodeError) as error:
        shape = '{"entries": [{"r": "a rule", "n": 3}]}'
        raise InputError(path, f"not a playbook: {error}. Expected {shape}.") from None


def with_guidelines(policy: str, rules: list[str]) -> str:
    """The policy, which may be empty, and then the rules."""
    if not rules:
        return policy
    heading = "# Guidelines\n\nEarlier conversations broke these rules. Keep to them:\n"
    guidelines = "\n".join([heading, *(f"- {rule}" for rule in rules)])
    return f"{policy.rstrip()}\n\n{guidelines}".lstrip()
