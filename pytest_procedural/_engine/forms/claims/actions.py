"""Which tools a claim speaks of."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Generic, TypeVar

from pytest_procedural._engine.forms.claims.reading import Claim, Phrase, forms
from pytest_procedural._engine.forms.consent.english import VERBS
from pytest_procedural._engine.forms.consent.form import name_parts
from pytest_procedural._engine.language.toolbox import Toolbox
from pytest_procedural._traces.tool_names import ToolName

_T = TypeVar("_T")
_READING = frozenset({
    "get", "list", "find", "search", "read", "lookup", "look", "check", "fetch", "query", "show",
    "view", "describe", "retrieve", "think", "calculate",
})  # fmt: skip
#: These verbs say little, so a tool whose name starts with one is known by the rest of its name.
_LIGHT = frozenset({
    "update", "change", "modify", "edit", "set", "switch", "add", "make", "create", "send", "move",
    "apply", "issue", "submit", "process", "enable", "disable", "open", "file", "replace",
})  # fmt: skip


def may_write(name: ToolName, toolbox: Toolbox) -> bool:
    """Whether the agent changes something with a tool. One without an `effect` goes by its name."""
    if tool := name.lookup(toolbox.declared):
        if tool.spec.by == "user":
            return False
        if tool.spec.effect != "none":
            return tool.spec.effect == "write"
    return _READING.isdisjoint(name_parts(name.tool)[:1])


class Actions:
    """The words for the tools that one conversation knows of."""

    def __init__(
        self,
        listed: tuple[tuple[str, Phrase], ...],
        impossible: tuple[Phrase, ...],
        writes: tuple[ToolName, ...],
    ) -> None:
        """`listed` pairs a tool or a `*` pattern with a phrase. Other writes go by their names."""
        self._impossible = _Index((phrase, phrase) for phrase in impossible)
        self._names = [(name.tool, name_parts(name.tool)) for name in writes]
        self._phrases = [*listed]
        for name in writes:
            if not any(name.matches(tool) for tool, _ in listed):
                self._phrases += [(name.tool, (word,)) for word in self._words_of(name.tool)]
        self._tools = _Index(self._phrases)
        nouns = [part for _, parts in self._names for part in parts if len(part) > 2]
        self._things = frozenset(form for noun in nouns for form in forms(noun))

    def _words_of(self, tool: str) -> list[str]:
        verb, *nouns = name_parts(tool) or [tool]
        if verb not in _LIGHT:
            synonyms = [word for verbs in VERBS if verb in verbs for word in verbs]
            return [verb, *(word for word in synonyms if word not in _LIGHT)]
        shared = {part for other, parts in self._names if other != tool for part in parts}
        return [noun for noun in nouns if len(noun) > 2 and noun not in shared]

    def tools_for(self, claim: Claim) -> list[str]:
        """The verb says which action is meant. One such as "changed" leaves that to its object."""
        if meant := self.impossible_in(claim):
            # A tool that is known by that very word can do it after all.
            known = [(tool, (part,)) for tool, parts in self._names for part in parts]
            words = [phrase[0] for phrase in meant]
            return _once(
                tool
                for tool, (word, *_) in (*self._phrases, *known)
                if any(word in forms(other) for other in words)
            )
        return self._named(claim)

    def _named(self, claim: Claim) -> list[str]:
        by_verb, by_thing = self._tools.by_verb(claim), self._tools.by_thing(claim)
        return [tool for tool in by_verb if tool in by_thing] or by_verb or by_thing

    def impossible_in(self, claim: Claim) -> list[Phrase]:
        """Where nothing else is named, as in "you are signed up for alerts", any word may tell."""
        found = self._impossible.by_verb(claim) + self._impossible.by_thing(claim)
        if found or not claim.verb or self._named(claim) or self.work_on(claim):
            return found
        return self._impossible.by_thing(claim._replace(thing=claim.clause))

    def work_on(self, claim: Claim) -> bool:
        """Whether the claim is about something that a tool is named after, such as an order."""
        return not self._things.isdisjoint(claim.thing)


actions_of = lru_cache(maxsize=256)(Actions)


class _Index(Generic[_T]):
    """Phrases and what each stands for, to be looked up by any form of their first word."""

    def __init__(self, entries: Iterable[tuple[_T, Phrase]]) -> None:
        self._rows: dict[str, list[tuple[int, _T, Phrase]]] = {}
        for position, (meant, phrase) in enumerate(entries):
            for form in forms(phrase[0]):
                self._rows.setdefault(form, []).append((position, meant, phrase[1:]))

    def by_verb(self, claim: Claim) -> list[_T]:
        rows = self._rows.get(claim.verb[0], ()) if claim.verb else ()
        return _once([meant for _, meant, rest in rows if rest == claim.verb[1:]])

    def by_thing(self, claim: Claim) -> list[_T]:
        """The first word must name the thing, and the others may stand anywhere in the clause."""
        rows = sorted([row for word in claim.thing for row in self._rows.get(word, ())])
        return _once(
            meant
            for _, meant, rest in rows
            if not any(forms(word).isdisjoint(claim.clause) for word in rest)
        )


def _once(found: Iterable[_T]) -> list[_T]:
    return [*dict.fromkeys(found)]
