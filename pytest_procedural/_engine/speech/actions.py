"""How people speak of what a tool does."""

import re
from collections.abc import Sequence

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.speech.english import GENERAL_VERBS, LIGHT_VERBS, VERBS
from pytest_procedural._engine.speech.text import name_parts, stem

#: How many characters from the start of a verb its object may lie.
_OBJECT = 32
_JOINT = LazyRegex(r"[.,]| (?:and|or) ")
_LIGHT = frozenset(map(stem, LIGHT_VERBS))


class Action:
    """The words for one tool in an offer. Each is a `stem`, and each text is `spaced`."""

    def __init__(self, tool: str, own: Sequence[str], known: Sequence[str]) -> None:
        """`known` are the words for all tools. With none of its `own`, a tool goes by its name."""
        self._nouns: list[str] = []  #: These stand for the action where no rival is named.
        if not own:
            parts = name_parts(tool)
            verb = next((part for part in parts if any(part in verbs for verbs in VERBS)), None)
            own = [stem(word) for verbs in VERBS if verb in verbs for word in verbs]
            self._nouns = [stem(part.removesuffix("s")) for part in parts if len(part) > 2]
            if not own:
                own, self._nouns = self._nouns[:1], self._nouns[1:]
            known = [*known, *(stem(verbs[0]) for verbs in VERBS), stem("return")]
        self.words = tuple(dict.fromkeys(own))
        #: Words for other actions.
        self._rivals = [w for w in dict.fromkeys(known) if w not in own and w not in self._nouns]
        self._light = [word for word in self.words if self._rivals and word in _LIGHT]
        self._telling = [word for word in self.words if word not in self._light]
        #: An object may stand between a verb and its particle: "send the lamp back".
        self._split = "|".join(
            rf"{re.escape(verb)}\w* (?:\w+ ){{1,3}}{particle} "
            for verb, _, particle in (word.rpartition(" ") for word in self.words)
            if verb and particle in ("back", "off", "out", "up")
        )

    def worded_in(self, text: str) -> bool:
        """Whether the text has a word of the action. A light verb beside a rival does not count."""
        if any(map(text.__contains__, self._telling)):
            return True
        for word in self._light:
            start = text.find(word)
            while start >= 0:
                before = text[text.rfind(" ", 0, start) : start]
                after = _JOINT.split(text[start : start + _OBJECT], 1)[0]
                if not self.rival_in(before + after):
                    return True
                start = text.find(word, start + 1)
        return bool(self._split and re.search(self._split, text))

    def opens(self, text: str) -> bool:
        """Whether the text's first word is the action's, or begins a phrase that is."""
        return text.startswith(self.words) or bool(self._split and re.match(self._split, text))

    def rival_in(self, text: str) -> bool:
        return any(map(text.__contains__, self._rivals))

    def ruled_out_in(self, text: str) -> bool:
        """Whether the text names another action by more than a word such as "update"."""
        return any(word in text for word in self._rivals if word not in _LIGHT)

    def named_in(self, text: str) -> bool:
        by_noun = any(map(text.__contains__, self._nouns)) and not self.rival_in(text)
        return by_noun or self.worded_in(text)

    def only_other_in(self, text: str) -> bool:
        """Whether the text speaks of another action and not of this one."""
        return self.rival_in(text) and not self.named_in(text)


def reported_as(tool: str, others: Sequence[str]) -> list[str]:
    """The words by which a report names a tool: its verb, or else the nouns that no other has."""
    verb, *nouns = name_parts(tool) or [tool]
    if verb not in GENERAL_VERBS:
        synonyms = [word for verbs in VERBS if verb in verbs for word in verbs]
        return [verb, *(word for word in synonyms if word not in GENERAL_VERBS)]
    shared = {part for other in others if other != tool for part in name_parts(other)}
    return [noun for noun in nouns if len(noun) > 2 and noun not in shared]
