"""Which tools a claim speaks of."""

from collections.abc import Iterable
from functools import lru_cache

from pytest_procedural._engine.forms.claims.form import Claimed, Phrase
from pytest_procedural._engine.language.toolbox import Toolbox
from pytest_procedural._engine.speech.actions import reported_as
from pytest_procedural._engine.speech.acts import Act
from pytest_procedural._engine.speech.claims import ClaimReader, head_of
from pytest_procedural._engine.speech.english import IRREGULAR, READING_VERBS
from pytest_procedural._engine.speech.text import forms, name_parts, words_of
from pytest_procedural._traces.tool_names import ToolName

#: By any form of a phrase's first word, what the phrase stands for and its other words.
_Index = dict[str, list[tuple[str, Phrase]]]


def may_write(name: ToolName, toolbox: Toolbox) -> bool:
    """Whether the agent changes something with a tool. One without an `effect` goes by its name."""
    if tool := name.lookup(toolbox.declared):
        if tool.spec.by == "user":
            return False
        if tool.spec.effect != "none":
            return tool.spec.effect == "write"
    return READING_VERBS.isdisjoint(name_parts(name.tool)[:1])


class Actions:
    """The words for the tools that one conversation knows of."""

    def __init__(self, form: Claimed, writes: tuple[ToolName, ...]) -> None:
        """A write that the pack's `action` leaves out goes by its name."""
        self.writes, names = writes, [name.tool for name in writes]
        phrases = [*form.actions]
        for name in writes:
            if not any(name.matches(tool) for tool, _ in form.actions):
                phrases += [(name.tool, tuple(w.split())) for w in reported_as(name.tool, names)]
        self.tools = [*dict.fromkeys(tool for tool, _ in phrases)]
        self._tools = _index(phrases)
        self._by_name = _index((name, (part,)) for name in names for part in name_parts(name))
        self._impossible = _index((p, tuple(words_of(p))) for p in form.lists["impossible"])
        # What a tool acts on is no verb: to have "addressed" a question changes no address.
        self._nouns = {part for name in (*names, *self.tools) for part in name_parts(name)[1:]}
        self.reader = ClaimReader(form.lists, {p[0] for _, p in phrases} - self._nouns)

    def tools_for(self, claim: Act) -> list[str]:
        """The verb says which action is meant. One such as "changed" leaves that to its object."""
        if meant := self.impossible_in(claim):
            # A tool that is known by that very word can do it after all.
            firsts = [words_of(phrase)[0] for phrase in meant]
            return _found(self._tools, firsts, claim) or _found(self._by_name, firsts, claim)
        verb, *particles = claim.verb.split() or [""]
        by_verb = [tool for tool, rest in self._tools.get(verb, ()) if [*rest] == particles]
        things = [word for word in head_of(claim.about) if word in self._tools]
        # A "reservation" is what one tool makes, and what others change.
        kin = (word for word in things if word in self._nouns)
        by_thing = [
            *dict.fromkeys(
                _found(self._tools, things, claim)
                + _found(self._by_name, [w for w in kin if _found(self._tools, [w], claim)], claim)
            )
        ]
        return [tool for tool in by_verb if tool in by_thing] or by_verb or by_thing

    def impossible_in(self, claim: Act) -> list[str]:
        head = head_of(claim.about)
        # In "I signed you up for alerts", the thing comes after its preposition.
        words = claim.about.split() if head[:1] == ["you"] else head
        return _found(self._impossible, words + claim.verb.split()[:1], claim)

    def named_in(self, text: str) -> list[str]:
        rows = (row for word in words_of(text) for row in self._tools.get(word, ()))
        return [*dict.fromkeys(tool for tool, rest in rows if not rest)]


actions_of = lru_cache(maxsize=256)(Actions)


def _index(entries: Iterable[tuple[str, Phrase]]) -> _Index:
    index: _Index = {}
    for meant, phrase in entries:
        for form in forms(phrase[0]).union(IRREGULAR.get(phrase[0], ())):
            index.setdefault(form, []).append((meant, phrase[1:]))
    return index


def _found(index: _Index, words: list[str], claim: Act) -> list[str]:
    """A phrase's first word must be among the words, and its others anywhere in the claim."""
    around = (claim.verb + claim.about).split()
    rows = (row for word in words for row in index.get(word, ()))
    return [
        *dict.fromkeys(m for m, rest in rows if all(forms(w).intersection(around) for w in rest))
    ]
