"""Finds the claims in a message: what it says was done, and what it says is so.

A claim is sure if its grammar reports a deed: "I have booked it", "it has been booked". It is
unsure if it could as well say how things stand: "it is booked".
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.speech import english as en
from pytest_procedural._engine.speech.acts import Act
from pytest_procedural._engine.speech.language import is_foreign
from pytest_procedural._engine.speech.text import (
    COMMA,
    QUESTION,
    Phrases,
    clauses,
    forms,
    prose,
    sentences,
    spaced,
    words_of,
)

_QUOTED = LazyRegex(r'```.*?```|^[ \t]*>[^\n]*|"[^"\n]*"|\u201c[^\u201d\n]*\u201d', re.M | re.S)
_ITEM = LazyRegex(r"[-*+\u2022] |\d+[.)]")
_LONGEST = 200  #: In words. Nobody reads a longer sentence as one.
_SHORT = 12  #: In words. A longer sentence with "booking" in it is seldom a report.
_MOST_BETWEEN = 4  #: How many words may stand between two words of a state.
_VERBS = ("done", "finished", "going", "able")
_HELPERS = en.BE | en.HAVE | {"been"}
_GOING_ON = ("is", "s", "", "started")
_Found = list[tuple[str, int, int]]


class ClaimReader:
    def __init__(self, lists: Mapping[str, Sequence[str]], verbs: Collection[str] = ()) -> None:
        """The forms of the `verbs`, which are the tools' own, count beside the list `done`."""
        inflected = sorted(form for verb in verbs for form in forms(verb))
        past = [*(form for form in inflected if form.endswith("ed")), *lists["done"]]
        past += sorted(form for verb in verbs for form in en.IRREGULAR.get(verb, ()))
        going = [form for form in inflected if form.endswith("ing")]
        kinds = {name: phrases for name, phrases in lists.items() if name != "impossible"}
        able = ("was able to", "were able to", "managed to")
        self._phrases = Phrases(
            {"going": going, "ignore": en.NO_CLAIM, "able": able, **kinds, "done": past}
        )
        #: A sentence with none of these reports nothing, which spares reading most.
        self._telling = _rarest_words([*past, *lists["finished"], *able])
        self._telling_if_short = self._telling | _rarest_words(going)
        self._replaced = not {*en.CLAIMS["done"]} <= {*lists["done"]}
        #: With words of its own for a deed, a pack reads another language.
        self._own = frozenset(
            " ".join(words_of(phrase))
            for name in ("done", "finished")
            for phrase in {*lists[name]} - {*en.CLAIMS[name]}
        )

    def read(self, text: str) -> list[Act]:
        acts: list[Act] = []
        text = prose(text)
        foreign = bool(self._own) and is_foreign(text)
        own = self._own if foreign or self._replaced else frozenset()
        for written, words in self._asserted(text, self._telling_if_short):
            if len(words) <= _SHORT or not self._telling.isdisjoint(words):
                acts += _claims(written, words, self._phrases.find(words), own)
        unread = not (acts or self._own) and is_foreign(text, terse=False)
        return [Act("unread", text)] if unread else acts

    def is_qualified(self, sentence: str) -> bool:
        """Whether a sentence denies, regrets or gives a cause: "sorry, the hotel is booked"."""
        return any(kind in ("no", "other") for kind, _, _ in self._phrases.find(words_of(sentence)))

    def states(self, text: str, states: Sequence[Sequence[str]]) -> Iterator[str]:
        """The sentences that assert one of the states."""
        firsts = frozenset(form for state in states for form in forms(state[0]))
        for written, words in self._asserted(prose(text), firsts):
            found = self._phrases.find(words)
            if words[-1] != QUESTION and "if" not in words and all(f[0] != "partly" for f in found):
                ends = (_end_of(state, words) for state in states)
                if any(at is not None and not _voided(words, found, at) for at in ends):
                    yield written

    def _asserted(self, text: str, having: frozenset[str]) -> Iterator[tuple[str, list[str]]]:
        """The speaker's own sentences that have one of some words, as written and as words."""
        if '"' in text or "```" in text or "> " in text or "\u201c" in text:
            text = _QUOTED.sub(_without_speech, text)
        found = sentences(text)
        for number, (written, line) in enumerate(found):
            if having.isdisjoint(words := line.split()):
                continue
            if _ITEM.match(written):  # It shares the "if" of the line that leads into its list.
                above = (pair for pair in found[number::-1] if not _ITEM.match(pair[0]))
                lead, plain_lead = next(above, ("", ""))
                kinds = {kind for kind, _, _ in self._phrases.find(plain_lead.split())}
                if lead.rstrip("*").endswith(":") and kinds & {"plan", "no"}:
                    continue
            yield written, words[:_LONGEST]


def _rarest_words(phrases: Sequence[str]) -> frozenset[str]:
    """A word of each phrase, such as "way" of "on the way"."""
    split = clauses(words_of(" , ".join(phrases)))
    return frozenset(max(words, key=lambda w: (w not in en.COMMON, len(w))) for words in split)


def _without_speech(quoted: re.Match[str]) -> str:
    """A word or two in quotes is a name, such as a status, and more is someone's speech."""
    return quoted[0] if len(quoted[0].split()) <= 2 and quoted[0][0] in '"\u201c' else "[...]"


def _claims(written: str, words: list[str], found: _Found, own: frozenset[str]) -> Iterator[Act]:
    """A claim for each verb that reports. The verbs in `own` do so wherever they stand."""
    mine = False  # The agent is the subject. "And" carries that on to the next verb.
    for kind, start, end in found:
        if kind not in _VERBS or (kind == "going" and len(words) > _SHORT):
            continue
        first, last = _clause(words, start)
        if words[last - 1] == QUESTION or _voided(words, found, start):
            continue
        at = _before_adverbs(words, first, start)
        before, verb = words[at - 1] if at > first else "", " ".join(words[start:end])
        if before in en.HAVE:
            mine = words[_before_adverbs(words, first, at - 1) - 1] in en.SELF
        else:
            mine = before in en.SELF or (mine and before in ("and", ""))
        others = [words[n] for k, n, _ in found if k == "other" and first <= n < last]
        others += ["already"] * ("already" in words[:first])  # The rest is as old as that.
        if others and not (mine and {*others} == {"already"}):
            continue
        if kind == "able":
            end += words[end : end + 1] == ["successfully"]
            verb, end = "".join(words[end : end + 1]), end + 1
        sure = not en.NEWS.isdisjoint([*words[at : end + 1], words[last - 1]])
        after, things = words[end] if end < last else "", _things(words[end:last], found, end)
        if kind == "going":  # "It is playing" reports, and "I am booking it" does not.
            sure, things = False, [[*words[first : at - 1], verb]] * (before in _GOING_ON)
        elif mine or verb in own:
            sure = True
        elif before in ("", "and") and after:  # "Added two bags"
            has_object = after in en.ARTICLES or after.isdigit()
            is_adjective = not (has_object or sure or after in en.LINKS or kind == "finished")
            if is_adjective or not (start or verb.endswith("ed")):
                continue  # "Updated address", "Set the address"
            mine = has_object and (not start or words[0] in en.SELF)
            sure |= mine
        else:
            things = _subjects(words, first, at, words[end:last])
            ended = kind == "finished" and (before in _HELPERS or "through" in verb)
            sure |= before == "been" or ended
        for thing in things:
            if not any(k == "no" and words[n] in thing for k, n, _ in found):
                plainly = sure and verb not in en.STANDING
                yield Act("claim", written, plainly, spaced(thing), spaced([verb]), own=mine)


def _before_adverbs(words: list[str], first: int, at: int) -> int:
    while at > first and (words[at - 1] in en.ADVERBS or words[at - 2 : at] == ["ahead", "and"]):
        at -= 1
    return at


def _subjects(words: list[str], first: int, at: int, rest: list[str]) -> list[list[str]]:
    """What stands before a verb that is not the agent's own, and `rest` after it."""
    before = words[at - 1] if at > first else ""
    if before in _HELPERS:
        stop = _before_adverbs(words, first, at - 1) - (before == "been")
        # The subject may stand before some commas: "the address, 4 Elm Row, has been saved".
        subject = words[first:stop] if stop > first else words[: _clause(words, 0)[1]]
    elif before == "that" or (rest and rest[0] not in (*en.LINKS, *en.NEWS, "and")):
        return []  # "The discount that applied", "your updated address"
    else:
        subject = words[first:at]
        if "".join(subject).isdigit():  # "Bags: 2 added"
            subject = words[:at]
    subject = spaced(subject).rpartition(" that ")[2].split() or subject
    # In "you are signed up for alerts", the thing comes last.
    return _things(subject + rest if subject == ["you"] else subject, [], 0, backwards=True)


def _clause(words: list[str], at: int) -> tuple[int, int]:
    first = at
    while first and words[first - 1] not in (COMMA, "but", "so"):
        first -= 1
    return first, words.index(COMMA, at) if COMMA in words[at:] else len(words)


def _voided(words: list[str], found: _Found, at: int) -> bool:
    """Whether a negation or a plan stands before a word in its clause, or an "if" further back."""
    first = _clause(words, at)[0]
    if any(words[start] in ("if", "unless", "once") for _, start, _ in found if start < first):
        return True
    ahead = (kind for kind, n, _ in found if first <= n < at and words[n] != "already")
    return any(kind in ("no", "plan", "other") for kind in ahead)


def _things(
    words: list[str], found: _Found, offset: int, *, backwards: bool = False
) -> list[list[str]]:
    """The things that "and" joins, short of an exception and of the next verb."""
    ends = [n - offset for k, n, _ in found if n > offset and k in ("partly", "plan", "done")]
    words = words[
        : next((n for n in ends if n < len(words) and words[n - 1] not in en.ARTICLES), None)
    ]
    parts = [part.split() for part in spaced(words).split(" and ")]
    first, *rest = parts[::-1] if backwards else parts
    verbs = en.BE | en.HAVE | en.SELF
    named = (
        p for p in rest if p and (p[0] in en.ARTICLES or p[0].isdigit()) and verbs.isdisjoint(p)
    )
    return [first, *named]


def head_of(thing: str) -> list[str]:
    """The words that name a thing itself: "the address" of "the address on order 7"."""
    words = thing.split()
    return words[
        : next((n for n, w in enumerate(words) if w in en.LINKS and (n or w != "that")), None)
    ]


def _end_of(state: Sequence[str], words: list[str]) -> int | None:
    """Where the words of a state have all occurred in one clause, in order and close together."""
    reached = [n for n, word in enumerate(words) if word in forms(state[0])]
    for wanted in state[1:]:
        near = {
            n + step
            for n in reached
            for step in range(1, _MOST_BETWEEN + 2)
            if COMMA not in words[n : n + step]
        }
        reached = [n for n in sorted(near) if n < len(words) and words[n] in forms(wanted)]
    return reached[0] if reached else None


def names_nothing(claim: Act) -> bool:
    """Whether a claim is such as "it is done", and so about whatever was in hand."""
    return en.PRONOUNS.issuperset(head_of(claim.about))
