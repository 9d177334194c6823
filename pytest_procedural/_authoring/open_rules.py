"""The policy that a first pack starts from, and an open entry for each of its rules."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pytest_procedural._authoring.coverage import PolicyRule, rules_of
from pytest_procedural._authoring.yaml_output import flow, line
from pytest_procedural._engine.language.passages.outline import Outline, outline_of
from pytest_procedural._engine.language.passages.stems import BULLET
from pytest_procedural._traces.masking.mask import Mask
from pytest_procedural._traces.model import Trace

_MOST_PROMPTS = 200
_MOST_VARIANTS = 4
_FEWEST_WORDS = 6
#: A line's section, and its words without their bullet.
_Key = tuple[tuple[str, ...], str]


class Policy(NamedTuple):
    text: str
    varies: bool  #: Some trace's prompt lacks a rule that another's has.


def policy_in(traces: Sequence[Trace]) -> Policy | None:
    """One text with every line of the traces' prompts, each in its section."""
    counts = Counter(trace.policy for trace in traces if trace.policy and trace.policy.strip())
    prompts = sorted(dict(counts.most_common(_MOST_PROMPTS)), key=lambda text: (-len(text), text))
    if not prompts:
        return None
    keyed = [[*_keyed_lines(prompt)] for prompt in prompts]
    variants = Counter(_without_numbers(key) for key in {key for one in keyed for key, _ in one})
    # A limit has a few values. A line with many, such as today's date, is kept only once.
    first, *others = (
        [
            (
                _without_numbers(key) if variants[_without_numbers(key)] > _MOST_VARIANTS else key,
                text,
            )
            for key, text in one
        ]
        for one in keyed
    )
    keys, lines = [key for key, _ in first], [text for _, text in first]
    for other in others:
        at = 0
        for key, text in (pair for pair in other if pair[1].strip()):
            if key not in keys:
                keys.insert(at, key)
                lines.insert(at, text)
            at = keys.index(key, at if key in keys[at:] else 0) + 1
    merged = Mask([], prompts).text("\n".join(lines).strip() + "\n")
    return Policy(merged, varies=any({*dict(one)} != {*dict(first)} for one in others))


def _keyed_lines(prompt: str) -> Iterator[tuple[_Key, str]]:
    outline = Outline(prompt)
    for number, text in enumerate(outline.tokens.text.split("\n")):
        # A long label, such as "All of these must hold", comes and goes with its list.
        section = tuple(label for label in outline.labels_at(number) if len(label.split()) < 4)
        words = re.sub(rf"^\s*{BULLET}", "", text).strip()
        yield (section if words else (), words), text


def _without_numbers(key: _Key) -> _Key:
    return key[0], re.sub(r"\d+", "0", key[1])


def open_entries(policy: str, tools: Mapping[str, str]) -> list[list[str]]:
    """The lines of each entry. A rule that stands under several tools has one for them all."""
    outline = outline_of(policy)
    copies: dict[tuple[bool, tuple[tuple[str, ...], ...]], list[PolicyRule]] = defaultdict(list)
    same: dict[object, set[int]] = defaultdict(set)
    for rule in rules_of(outline):
        stems = tuple(outline.sentences[n].stems for n in rule.sentences)
        same[stems].update(rule.sentences)
        has_tool = outline.tool_of(rule.sentences[0], tools) in tools.values()
        copies[has_tool, stems].append(rule)
    entries: list[list[str]] = []
    for (has_tool, stems), rules in copies.items():
        first = rules[0]
        names = [*dict.fromkeys(outline.tool_of(rule.sentences[0], tools) for rule in rules)]
        under = " > ".join(outline.labels_of(first.sentences[0])[-3:])
        entry = [
            f"Open, from line {first.line}" + (f" under {flow(under)}:" if under else ":"),
            f"rule-{len(entries) + 1}:",
            f"  says: {line(first.text)}",
            f"  rests_on: {line(_quote(outline, first, same[stems]))}",
        ]
        if has_tool:
            entry.append(f"  when: {flow({'call': names if len(names) > 1 else names[0]})}")
        entries.append(entry)
    return entries


def _quote(outline: Outline, rule: PolicyRule, copies: set[int]) -> str:
    """A few words that pick this rule and its copies, and if possible no other."""
    clauses = [
        outline.quote(n, n).replace(">", " ").replace("*", "").split() for n in rule.sentences
    ]
    clauses.sort(key=lambda words: len(words) < _FEWEST_WORDS)
    for words in clauses:
        starts = range(max(len(words) - _FEWEST_WORDS, 0) + 1)
        for some in [*(words[at : at + _FEWEST_WORDS] for at in starts), words]:
            picked = {*outline.holding(quote := " ".join(some))}
            if picked <= copies and not picked.isdisjoint(rule.sentences):
                return quote
    return " ".join(clauses[0])
