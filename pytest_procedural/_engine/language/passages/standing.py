"""Which of a contract's passages a trace's policy has kept, changed or left out, tool by tool."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cache, cached_property
from typing import NamedTuple

from pytest_procedural._engine.language.passages.outline import (
    ANY_NUMBER,
    Outline,
    label_key,
    outline_of,
    without_numbers,
)
from pytest_procedural._engine.language.passages.policy_diff import EXCEPTION, PolicyDiff
from pytest_procedural._engine.language.passages.rests_on import ChangedPassage, Passage
from pytest_procedural._engine.language.patterns import Pattern
from pytest_procedural._traces.tool_names import ToolName

_Stems = tuple[str, ...]
_ALIKE = 0.6  # A new sentence with this share of an old one's words is a rewording of that one.


class Pick(NamedTuple):
    """A sentence that a contract rests on."""

    passage: Passage
    outline: Outline
    sentence: int
    section: str | None  #: The tool under whose name it stands.
    calls: Pattern | None  #: The calls that it governs, if not all that the contract checks.

    @property
    def stems(self) -> _Stems:
        return self.outline.sentences[self.sentence].stems

    def as_changed(self) -> ChangedPassage:
        heading = self.section or self.outline.heading_of(self.sentence)
        return ChangedPassage(self.passage._replace(calls=self.calls), heading, self.sentence)


class Sections:
    """The tools of a pack, whose names may head parts of its policy."""

    def __init__(self, groups: Mapping[str, frozenset[str]]) -> None:
        self._groups = groups
        self.names = {label_key(ToolName.of(name).tool): name for name in groups}

    def picks(self, passage: Passage, when: Sequence[Pattern], outline: Outline) -> list[Pick]:
        """A sentence under a tool's name governs that tool, and not the contract's others."""
        found = [
            Pick(passage, outline, number, outline.tool_of(number, self.names), passage.calls)
            for number in outline.pick(passage.words)
        ]
        triggers = [p for p in when if p.kind in ("call", "result", "error")]
        own = [
            pick._replace(calls=Pattern("call", "anyone", passage.place, tools=(pick.section,)))
            if pick.section
            else pick
            for pick in found
            if not pick.section
            or self.covers([passage.calls] if passage.calls else triggers, pick.section)
        ]
        return own or found

    def covers(self, patterns: Iterable[Pattern], tool: str) -> bool:
        groups = self._groups.get(tool, ())
        return any(p.covers(p.by, ToolName.of(tool), groups) for p in patterns)


class Prompt:
    """The policy of one trace, beside the texts that its pack was written for."""

    def __init__(self, policy: str, originals: Sequence[Outline], sections: Sections) -> None:
        self._outline, self._sections = outline_of(policy), sections
        self._reworded = cache(self._find_reworded)
        self._known = {sentence.stems for one in originals for sentence in one.sentences}

    @cached_property
    def _by_section(self) -> dict[str | None, dict[_Stems, int]]:
        found: dict[str | None, dict[_Stems, int]] = defaultdict(dict)
        for number, sentence in enumerate(self._outline.sentences):
            found[self._outline.tool_of(number, self._sections.names)][sentence.stems] = number
        return dict(found)

    @property
    def is_related(self) -> bool:
        return any(sentence.stems in self._known for sentence in self._outline.sentences)

    def _around(self, pick: Pick) -> dict[_Stems, int]:
        """The sentences of the pick's section. A prompt that was laid out anew may have none."""
        return self._by_section.get(pick.section) or self._by_section.get(None, {})

    def has(self, pick: Pick) -> bool:
        return self._find(pick) is not None

    def _find(self, pick: Pick) -> int | None:
        """The prompt's copy of a sentence. Where the quote leaves a number open, it may differ."""
        around = self._around(pick)
        if pick.stems in around or ANY_NUMBER not in pick.passage.words:
            return around.get(pick.stems)
        wanted = without_numbers(pick.stems)
        return next((n for stems, n in around.items() if without_numbers(stems) == wanted), None)

    def may_have_changed(self, pick: Pick) -> bool:
        """Whether new text is in its list item, makes an exception, or could be its new form."""
        outline = self._outline
        new = {s: n for s, n in self._around(pick).items() if s not in self._known}
        if (own := self._find(pick)) is not None:
            new = {stems: n for stems, n in new.items() if n != own}
            if (item := outline.item_of(own)) is not None and item in map(
                outline.item_of, new.values()
            ):
                return True
            near = [n for n in new.values() if pick.section or n == own + 1]
            return any(EXCEPTION.search(outline.quote(n, n)) for n in near)
        return any(self._reworded(stems) in (None, pick.stems) for stems in new)

    def _find_reworded(self, stems: _Stems) -> _Stems | None:
        """The original sentence of which this is another wording, if it plainly is one."""
        ratios = ((SequenceMatcher(None, stems, old).ratio(), old) for old in self._known)
        ratio, nearest = max(ratios, default=(0.0, ()))
        return nearest if ratio >= _ALIKE else None

    def changed(self, picks: Iterable[Pick], diff: PolicyDiff) -> Iterator[Pick]:
        """The diff does not know which copy of a repeated sentence went. The sections do."""
        for pick in picks:
            copies = diff.original.sentences.count(diff.original.sentences[pick.sentence])
            if copies > 1 and pick.section and pick.section in self._by_section:
                if not self.has(pick) or self.may_have_changed(pick):
                    yield pick
            elif pick.sentence in diff.changed:
                yield pick

    def tools_in_force(self, picks: Sequence[Pick], when: Sequence[Pattern]) -> set[str] | None:
        """The tools for which the prompt states a contract's rule, or None if it does for all."""
        stated = [pick for pick in picks if self.has(pick) or self.may_have_changed(pick)]
        if not picks or any(pick.calls is None for pick in stated):
            return None
        tools = {tool for pick in stated if pick.calls for tool in pick.calls.tools}
        if all(pick.calls for pick in picks):
            # No prompt can drop the rule for a tool that the contract names without a passage.
            cited = [pick.calls for pick in picks if pick.calls]
            named = {name for pattern in when for name in pattern.names}
            tools |= {name for name in named if not self._sections.covers(cited, name)}
        return tools
