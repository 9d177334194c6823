"""Compiles `claimed`: the words for each tool's action, or those for a state and its condition."""

from msgspec import Struct, field

from pytest_procedural._base.errors import InputError
from pytest_procedural._engine.expressions.node import Node
from pytest_procedural._engine.forms.wording import action_words, plain_phrases, word_lists
from pytest_procedural._engine.language.context import FormInputs, kinds_of
from pytest_procedural._engine.language.patterns import Pattern
from pytest_procedural._engine.speech.english import CLAIMS
from pytest_procedural._engine.speech.text import words_of
from pytest_procedural._traces.model import Gap

#: A word or a phrase, as its words.
Phrase = tuple[str, ...]


class Claimed(Struct, eq=False):
    lists: dict[str, tuple[str, ...]]
    #: Pairs of a tool or `*` pattern and one of the phrases for what it does.
    actions: tuple[tuple[str, Phrase], ...] = ()
    states: tuple[Phrase, ...] = ()  #: The ways to say that the state holds.
    nodes: list[Node] = field(default_factory=list)  #: The condition of a state.
    patterns: list[Pattern] = field(default_factory=list)
    needs: frozenset[Gap] = frozenset({"agent_text"})


def claimed(inputs: FormInputs) -> Claimed:
    given, place, context = inputs.spec.claimed, inputs.place / "claimed", inputs.context
    assert given is not None
    if any(pattern.kind != "message" or pattern.by != "agent" for pattern in inputs.when):
        cause = "`claimed` is about the agent's messages: `{message: agent}`."
        raise InputError(inputs.place / "when", cause)
    lists = word_lists(CLAIMS, given.words, place / "words")
    if bool(given.state) != bool(given.only_if):
        raise InputError(place, "`state` and `only_if` go together.")
    if given.state:
        if given.action:
            raise InputError(place / "action", "give `action` or `state` a contract of its own.")
        return Claimed(
            lists,
            states=tuple(tuple(words_of(s)) for s in plain_phrases(given.state, place / "state")),
            nodes=[context.condition(given.only_if, kinds_of(inputs.when), place / "only_if")],
        )
    words = action_words(given.action, context, place / "action")
    patterns = [Pattern(kind, "agent", place) for kind in ("message", "call", "result")]
    return Claimed(
        lists,
        actions=tuple((tool, tuple(words_of(phrase))) for tool, phrase in words),
        patterns=[*patterns, Pattern("message", "user", place)],
    )
