"""Compiles `claimed`: the words for each tool's action, or those for a state and its condition."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.place import Place
from pytest_procedural._engine.expressions.node import Node
from pytest_procedural._engine.forms.claims.english import WORDS
from pytest_procedural._engine.forms.claims.reading import ClaimReader, Phrase
from pytest_procedural._engine.forms.consent.tokens import words_of
from pytest_procedural._engine.forms.prose import plain_phrases, word_lists
from pytest_procedural._engine.language.context import FormInputs, kinds_of
from pytest_procedural._engine.language.patterns import DECLARED_GROUPS, Pattern
from pytest_procedural._traces.model import Gap


@dataclass(eq=False)
class Claimed:
    lists: dict[str, tuple[str, ...]]
    #: Pairs of a tool or `*` pattern and one of the phrases for what it does.
    actions: tuple[tuple[str, Phrase], ...] = ()
    states: tuple[Phrase, ...] = ()  #: The ways to say that the state holds.
    nodes: list[Node] = field(default_factory=list)  #: The condition of a state.
    patterns: list[Pattern] = field(default_factory=list)
    needs: frozenset[Gap] = frozenset({"agent_text"})

    @cached_property
    def reader(self) -> ClaimReader:
        return ClaimReader(self.lists, verbs=[phrase[0] for _, phrase in self.actions])

    @cached_property
    def impossible(self) -> tuple[Phrase, ...]:
        return _phrases(self.lists["impossible"])


def claimed(inputs: FormInputs) -> Claimed:
    given, place, context = inputs.spec.claimed, inputs.place / "claimed", inputs.context
    assert given is not None
    if any(pattern.kind != "message" or pattern.by != "agent" for pattern in inputs.when):
        cause = "`claimed` is about the agent's messages: `{message: agent}`."
        raise InputError(inputs.place / "when", cause)
    lists = word_lists(WORDS, given.words, place / "words")
    if bool(given.state) != bool(given.only_if):
        raise InputError(place, "`state` and `only_if` go together.")
    if given.state:
        if given.action:
            raise InputError(place / "action", "give `action` or `state` a contract of its own.")
        return Claimed(
            lists,
            states=_phrases(plain_phrases(given.state, place / "state")),
            nodes=[context.condition(given.only_if, kinds_of(inputs.when), place / "only_if")],
        )
    actions = []
    for name, words in given.action.items():
        where = place / "action" / name
        phrases = _phrases(plain_phrases(words, where))
        actions += [(tool, phrase) for tool in _tools(inputs, name, where) for phrase in phrases]
    patterns = [Pattern(kind, "agent", place) for kind in ("message", "call", "result")]
    return Claimed(lists, actions=tuple(actions), patterns=patterns)


def _phrases(texts: Iterable[str]) -> tuple[Phrase, ...]:
    return tuple(tuple(words_of(text)) for text in texts)


def _tools(inputs: FormInputs, name: str, place: Place) -> tuple[str, ...]:
    tools = inputs.context.tool_names([name], place)
    if group := next((tool for tool in tools if tool in DECLARED_GROUPS), None):
        raise InputError(place, f"`{group}` is no one action. Name tools, or your own group.")
    return tools
