"""Compiles `confirmed`: the words for each action, and the expressions that name its subject."""

from fnmatch import fnmatchcase
from functools import cached_property, lru_cache

from msgspec import Struct, field

from pytest_procedural._base.errors import InputError
from pytest_procedural._engine.expressions.node import Node
from pytest_procedural._engine.forms.wording import action_words, word_lists
from pytest_procedural._engine.language.context import FormInputs, kinds_of
from pytest_procedural._engine.language.patterns import Pattern
from pytest_procedural._engine.speech.actions import Action
from pytest_procedural._engine.speech.dialogue import DialogueReader
from pytest_procedural._engine.speech.english import CONSENT
from pytest_procedural._engine.speech.text import stem
from pytest_procedural._traces.model import Gap
from pytest_procedural._traces.tool_names import tool_key


class Confirmed(Struct, eq=False, dict=True):
    actions: list[tuple[str, str]]  #: Tool patterns, each with the `stem` of one of its phrases.
    subject: list[Node]
    others: list[Node]
    details: list[Node]
    parts: list[Node]  #: One node or none, as are `touches` and `adds`.
    touches: list[Node]
    adds: list[Node]
    lists: dict[str, tuple[str, ...]]
    talk: list[Pattern]  #: Both parties' messages.
    agent_calls: list[Pattern]  #: The agent's calls, where `adds` needs to know of them.
    until: list[Pattern]  #: These events void every yes given so far.
    needs: frozenset[Gap] = frozenset()
    patterns: list[Pattern] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.patterns = [*self.talk, *self.agent_calls, *self.until]
        self.nodes = [*self.subject, *self.others, *self.details]
        self.nodes += [*self.parts, *self.touches, *self.adds]

    @cached_property
    def reader(self) -> DialogueReader:
        return _reader(tuple(self.lists.items()))

    def action(self, tool: str) -> Action:
        own = [word for pattern, word in self.actions if fnmatchcase(tool_key(tool), pattern)]
        return Action(tool, own, known=[word for _, word in self.actions])


@lru_cache(maxsize=32)
def _reader(lists: tuple[tuple[str, tuple[str, ...]], ...]) -> DialogueReader:
    return DialogueReader(dict(lists))


def confirmed(inputs: FormInputs) -> Confirmed:
    given, place, context = inputs.spec.confirmed, inputs.place / "confirmed", inputs.context
    assert given is not None
    if any(pattern.kind != "call" or pattern.by != "agent" for pattern in inputs.when):
        cause = "`confirmed` is about the agent's calls: `{call: ...}`."
        raise InputError(inputs.place / "when", cause)
    if given.others and not given.subject:
        raise InputError(place / "others", "`others` needs `subject` beside it.")
    if given.touches and not given.parts:
        raise InputError(place / "touches", "`touches` needs `parts` beside it.")

    def nodes(name: str) -> list[Node]:
        if isinstance(source := getattr(given, name) or [], str):
            return [context.value(source, kinds_of(inputs.when), place / name)]
        sources = enumerate(source)
        return [context.value(s, kinds_of(inputs.when), place / name / n) for n, s in sources]

    per_tool = given.action if isinstance(given.action, dict) else {"*": given.action}
    words = action_words(per_tool, context, place / "action")
    return Confirmed(
        actions=[(tool_key(tool), stem(phrase)) for tool, phrase in words],
        subject=nodes("subject"),
        others=nodes("others"),
        details=nodes("details"),
        parts=nodes("parts"),
        touches=nodes("touches"),
        adds=nodes("adds"),
        lists=word_lists(CONSENT, given.words, place / "words"),
        talk=[Pattern("message", "agent", place), Pattern("message", "user", place)],
        agent_calls=[Pattern("call", "agent", place)] if given.adds else [],
        until=inputs.patterns("until"),
    )
