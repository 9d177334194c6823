"""Compiles `confirmed`: the words for each action, and the expressions that name its subject."""

import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.place import Place
from pytest_procedural._engine.expressions.node import Node
from pytest_procedural._engine.forms.consent.english import LIGHT_VERBS, PARTICLES, VERBS, WORDS
from pytest_procedural._engine.forms.consent.tokens import (
    PhraseFilter,
    Phrases,
    spaced,
    stem,
    words_of,
)
from pytest_procedural._engine.language.context import FormInputs, kinds_of
from pytest_procedural._engine.language.patterns import DECLARED_GROUPS, Pattern
from pytest_procedural._traces.model import Gap
from pytest_procedural._traces.tool_names import tool_key

_DEFAULTS = "..."  #: In a pack's list of words, this stands for the English ones.
#: How many characters from the start of a verb its object may lie.
_OBJECT = 32
_JOINT = re.compile(r"[.,]| (?:and|or) ")
_LIGHT = frozenset(map(stem, LIGHT_VERBS))


class Action:
    """How people speak of what one tool does. Each word is a `stem`."""

    def __init__(self, words: list[str], rivals: list[str], nouns: list[str]) -> None:
        self.words = tuple(dict.fromkeys(words))
        self.rivals = tuple(dict.fromkeys(rivals))  #: Words for other actions.
        self._nouns = nouns  #: These words stand for the action where no rival is named.
        self._light = [word for word in self.words if rivals and word in _LIGHT]
        self._telling = [word for word in self.words if word not in self._light]
        split = [
            rf"{re.escape(verb)}\w* (?:\w+ ){{1,3}}{particle} "
            for verb, _, particle in (word.rpartition(" ") for word in self.words)
            if verb and particle in PARTICLES
        ]
        self._split = re.compile("|".join(split)) if split else None

    def worded_in(self, text: str) -> bool:
        """Whether the text has a word of the action. A light verb beside a rival does not count."""
        if any(map(text.__contains__, self._telling)) or (self._split and self._split.search(text)):
            return True
        for word in self._light:
            start = text.find(word)
            while start >= 0:
                before = text[text.rfind(" ", 0, start) : start]
                after = _JOINT.split(text[start : start + _OBJECT], 1)[0]
                if not any(map((before + after).__contains__, self.rivals)):
                    return True
                start = text.find(word, start + 1)
        return False

    def opens(self, words: list[str]) -> bool:
        """Whether the first of these words is the action's, or begins a phrase that is."""
        text = spaced(words[:5])
        return text.startswith(self.words) or bool(self._split and self._split.match(text))

    def named_in(self, text: str) -> bool:
        has = text.__contains__
        return self.worded_in(text) or (
            any(map(has, self._nouns)) and not any(map(has, self.rivals))
        )

    def only_other_in(self, text: str) -> bool:
        """Whether the text speaks of another action and not of this one."""
        return any(map(text.__contains__, self.rivals)) and not self.named_in(text)

    def ruled_out_in(self, text: str) -> bool:
        """Whether the text names another action by more than a word such as "update"."""
        telling = (word for word in self.rivals if word not in _LIGHT)
        return any(map(text.__contains__, telling)) and not self.named_in(text)


@dataclass(eq=False)
class Confirmed:
    actions: list[tuple[str, tuple[str, ...]]]  #: Tool patterns with their words.
    subject: list[Node]
    others: list[Node]
    details: list[Node]
    parts: list[Node]  #: One node or none, as are `touches` and `adds`.
    touches: list[Node]
    adds: list[Node]
    agent_phrases: Phrases
    user_phrases: Phrases
    part_phrases: Phrases
    look_phrases: Phrases
    talk: list[Pattern]  #: Both parties' messages.
    agent_calls: list[Pattern]  #: The agent's calls, where `adds` needs to know of them.
    until: list[Pattern]  #: These events void every yes given so far.
    #: The lists that keep their English entries. English shapes count only beside those.
    english: frozenset[str]
    needs: frozenset[Gap] = frozenset()
    patterns: list[Pattern] = field(init=False)
    nodes: list[Node] = field(init=False)
    invitations: PhraseFilter = field(init=False)  #: Matches the agent's `open` phrases.
    objections: PhraseFilter = field(init=False)  #: Matches the phrases that could take a yes back.

    def __post_init__(self) -> None:
        self.patterns = [*self.talk, *self.agent_calls, *self.until]
        self.nodes = [*self.subject, *self.others, *self.details]
        self.nodes += [*self.parts, *self.touches, *self.adds]
        self.invitations = PhraseFilter(self.agent_phrases.of(["open"]))
        self.objections = PhraseFilter(self.user_phrases.of(["no", "stop", "only"]))

    def action(self, tool: str) -> Action:
        key = tool_key(tool)
        own = [w for pattern, words in self.actions if fnmatchcase(key, pattern) for w in words]
        known = [word for _, words in self.actions for word in words]
        nouns: list[str] = []
        if not own:
            parts = name_parts(tool)
            verb = next((part for part in parts if any(part in verbs for verbs in VERBS)), None)
            own = [stem(word) for verbs in VERBS if verb in verbs for word in verbs]
            nouns = [stem(part.removesuffix("s")) for part in parts if len(part) > 2]
            if not own:
                own, nouns = nouns[:1], nouns[1:]
            known += [stem(verbs[0]) for verbs in VERBS] + [stem("return")]
        rivals = [word for word in known if word not in own and word not in nouns]
        return Action(own, rivals, nouns)


@lru_cache(maxsize=1024)
def name_parts(name: str) -> list[str]:
    """The words of `cancel_order`, `cancelOrder` or `mcp__shop__cancel-order`."""
    return words_of(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name.rpartition("__")[2]))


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

    actions = []
    per_tool = given.action if isinstance(given.action, dict) else {"*": given.action}
    for name, words in per_tool.items():
        where = place / "action" / name
        stems = tuple(map(stem, _checked(words, where)))
        for tool in context.tool_names([name], where):
            if tool in DECLARED_GROUPS:
                cause = f"`{tool}` is no one action. Name tools, or your own group."
                raise InputError(where, cause)
            actions.append((tool_key(tool), stems))

    lists, english = dict(WORDS), set(WORDS)
    for name in WORDS:
        if (phrases := getattr(given.words, name)) is not None:
            own = _checked(phrases, place / "words" / name, skip=_DEFAULTS)
            # A list of the pack's own goes last, so that it wins a phrase that two lists have.
            defaults = lists.pop(name)
            lists[name] = (*own, *(defaults if _DEFAULTS in phrases else ()))
            if _DEFAULTS not in phrases:
                english.remove(name)

    def phrases_in(names: set[str]) -> Phrases:
        return _phrases(tuple((name, lists[name]) for name in lists if name in names))

    return Confirmed(
        actions=actions,
        subject=nodes("subject"),
        others=nodes("others"),
        details=nodes("details"),
        parts=nodes("parts"),
        touches=nodes("touches"),
        adds=nodes("adds"),
        agent_phrases=phrases_in({"ask", "open", "ignore"}),
        user_phrases=phrases_in({"yes", "choice", "no", "stop", "hedge", "only", "ignore"}),
        part_phrases=phrases_in({"keep", "whole"}),
        look_phrases=phrases_in({"look", "ignore"}),
        talk=[Pattern("message", "agent", place), Pattern("message", "user", place)],
        agent_calls=[Pattern("call", "agent", place)] if given.adds else [],
        until=inputs.patterns("until"),
        english=frozenset(english),
    )


@lru_cache(maxsize=32)
def _phrases(lists: tuple[tuple[str, tuple[str, ...]], ...]) -> Phrases:
    return Phrases(dict(lists))


def _checked(phrases: list[str], place: Place, skip: str | None = None) -> list[str]:
    for position, phrase in enumerate(phrases):
        wordless = not any(word.isalnum() for word in words_of(phrase.replace("_", " ")))
        if phrase != skip and (wordless or not set(phrase).isdisjoint("\\|*^[]")):
            cause = f"`{phrase}` is not a plain word or phrase."
            raise InputError(place / position, f"{cause} List each one; there are no patterns.")
    return [phrase for phrase in phrases if phrase != skip]
