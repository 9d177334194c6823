"""The policy that a first pack starts from, and an open entry for each of its rules."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pytest_procedural._authoring.coverage import PolicyRule, rules_of
from pytest_procedural._authoring.yaml_output import flow, line
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.language.passages.outline import (
    ANY_NUMBER,
    Outline,
    outline_of,
    without_numbers,
)
from pytest_procedural._engine.language.passages.stems import BULLET
from pytest_procedural._traces.masking.mask import Mask
from pytest_procedural._traces.model import Trace

_MOST_PROMPTS = 200
_MOST_VARIANTS = 12
_FEWEST_WORDS = 6
_NUMBER = LazyRegex(r"\d+(?:[.,]\d+)*")
#: A line's section, and its words without their bullet.
_Key = tuple[tuple[str, ...], str]


class DraftPolicy(NamedTuple):
    text: str
    varies: bool  #: Some trace's prompt lacks a rule that another's has.


def policy_in(traces: Sequence[Trace]) -> DraftPolicy | None:
    """One text with every line of the traces' prompts, each in its section."""
    counts = Counter(trace.policy for trace in traces if trace.policy and trace.policy.strip())
    prompts = sorted(dict(counts.most_common(_MOST_PROMPTS)), key=lambda text: (-len(text), text))
    if not prompts:
        return None
    keyed = [[*_keyed_lines(prompt)] for prompt in prompts]
    variants = Counter(_bare(key) for key in {key for one in keyed for key, _ in one})
    # A limit has a few values. A line with many, such as today's date, is kept only once.
    first, *others = (
        [(_bare(key) if variants[_bare(key)] > _MOST_VARIANTS else key, text) for key, text in one]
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
    return DraftPolicy(merged, varies=any({*dict(one)} != {*dict(first)} for one in others))


def _keyed_lines(prompt: str) -> Iterator[tuple[_Key, str]]:
    outline = Outline(prompt)
    for number, text in enumerate(outline.tokens.text.split("\n")):
        # A long label, such as "All of these must hold", comes and goes with its list.
        section = tuple(label for label in outline.labels_at(number) if len(label.split()) < 4)
        words = re.sub(rf"^\s*{BULLET}", "", text).strip()
        yield (section if words else (), words), text


def _bare(key: _Key) -> _Key:
    return key[0], _NUMBER.sub("0", key[1])


def open_entries(policy: DraftPolicy, tools: Mapping[str, str]) -> list[list[str]]:
    """The lines of each entry. A rule that stands under several tools has one for them all."""
    outline = outline_of(policy.text)
    copies: dict[tuple[bool, object], list[PolicyRule]] = defaultdict(list)
    for rule in rules_of(outline):
        stems = tuple(stem for n in rule.sentences for stem in outline.sentences[n].stems)
        has_tool = outline.tool_of(rule.sentences[0], tools) in tools.values()
        copies[has_tool, without_numbers(stems) if policy.varies else stems].append(rule)
    entries: list[list[str]] = []
    for (has_tool, _), rules in copies.items():
        first, quote = rules[0], _quote(outline, rules)
        under = " > ".join(outline.labels_of(first.sentences[0])[-3:])
        entry = [
            f"Open, from line {first.line}" + (f" under {flow(under)}:" if under else ":"),
            f"rule-{len(entries) + 1}:",
            f"  says: {line(first.text)}",
            f"  rests_on: {line(quote)}",
        ]
        if ANY_NUMBER in quote:
            entry[-1] += "  # The number varies. Read it with `stated_number`."
        if has_tool:
            names = [*dict.fromkeys(outline.tool_of(rule.sentences[0], tools) for rule in rules)]
            entry.append(f"  when: {flow({'call': names if len(names) > 1 else names[0]})}")
        entries.append(entry)
    return entries


def _quote(outline: Outline, copies: Sequence[PolicyRule]) -> str:
    """A few words that pick these copies of a rule, and if possible no other sentence."""
    own = {number for rule in copies for number in rule.sentences}
    clauses = [
        _words(outline, numbers) for numbers in zip(*(r.sentences for r in copies), strict=False)
    ]
    quotes = [
        " ".join(some)
        for words in sorted(clauses, key=lambda words: len(words) < _FEWEST_WORDS)
        for some in [
            *(words[at : at + _FEWEST_WORDS] for at in range(len(words) - _FEWEST_WORDS)),
            words[-_FEWEST_WORDS:],
            words,
        ]
    ]
    # A number that varies is best quoted with words on both sides.
    quotes.sort(key=lambda quote: (ANY_NUMBER not in quote, ANY_NUMBER not in quote.split()[1:-1]))
    for quote in quotes:
        picked = {*outline.holding(quote)}
        if picked <= own and all(picked.intersection(rule.sentences) for rule in copies):
            return quote
    return " ".join(clauses[0])


def _words(outline: Outline, copies: Sequence[int]) -> list[str]:
    """The words of a clause, with the numbers in which its copies differ left open."""
    texts = [outline.quote(n, n).replace(">", " ").replace("*", "").split() for n in copies]
    return [
        _NUMBER.sub(ANY_NUMBER, word)
        if any(words[at : at + 1] != [word] for words in texts)
        else word
        for at, word in enumerate(texts[0])
    ]
