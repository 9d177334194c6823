"""Finds the claims in a message: what it says was done, and what it says is so."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct

from pytest_procedural._engine.forms.claims.english import DEEDS, STANDING
from pytest_procedural._engine.forms.consent.tokens import PhraseFilter, Phrases, words_of
from pytest_procedural._engine.forms.prose import prose, sentences_of

_QUOTED = re.compile(r'```.*?```|^[ \t]*>[^\n]*|"[^"\n]*"|\u201c[^\u201d\n]*\u201d', re.M | re.S)
#: Brackets, and the marks inside a number, end no clause. A pattern is quick if its marks lead.
_NO_BREAK = re.compile(r"[(),:](?:(?<=[()])|(?<=\d.)(?=\d))")
_LONGEST_SENTENCE = 400  #: In words. Nobody reads a longer one as a sentence.
_MOST_BETWEEN = 4  #: How many words may stand between two words of a state.
_LONGEST_LABEL = 3  #: In words.
_VERBS = ("done", "finished")
_VOIDING = frozenset({"no", "plan", "if", "other"})
_HELPERS = frozenset({"self", "been", "is", "has", "plan"})
_LINKS = ("link", "with", "aside")
#: A word or a phrase, as its words.
Phrase = tuple[str, ...]


@lru_cache(maxsize=4096)
def forms(word: str) -> frozenset[str]:
    """A word with its endings: bag and bags; cancel, cancelled and cancellation."""
    roots = {word, word.removesuffix("s"), word.removesuffix("e"), word + word[-1]}
    if word.endswith("y"):
        roots.add(word[:-1] + "i")
    endings = ("s", "es", "ed", "ing", "ment", "ments", "age", "ages")
    found = {word, word.removesuffix("s"), *(root + end for root in roots for end in endings)}
    return frozenset({*found, word + "lation", word + "lations"})


class Token(Struct, gc=False):
    kind: str  #: The list that it is in, a mark such as `,`, or nothing.
    text: str
    stressed: bool = False  #: A word such as "now" or "successfully" stands beside it.


class Claim(NamedTuple):
    """A report that something was done."""

    sentence: str  #: As the agent wrote it.
    verb: Phrase  #: Empty where a new state is all that is reported.
    thing: Phrase  #: What it was done to, such as "two bags".
    clause: Phrase  #: The words around the verb, short of those that belong to another verb.
    parts: tuple[Phrase, ...]  #: What the thing is said to have been given.
    own: bool  #: The agent says that it did so itself.
    #: It could as well describe how things stand, as "two bags were added" could.
    weak: bool


class MessageClaims(NamedTuple):
    claims: list[Claim]
    announces: bool  #: The message says as much as "Done."


class ClaimReader:
    def __init__(self, lists: Mapping[str, Sequence[str]], verbs: Sequence[str] = ()) -> None:
        """A past form of one of the `verbs` counts as if it were in the list `done`."""
        # The phrases to ignore are wanted as tokens here, so they go under another name.
        kinds = {"nothing" if name == "ignore" else name: lists[name] for name in lists}
        del kinds["impossible"]
        self._phrases = Phrases(kinds)
        self._past = {form for verb in verbs for form in forms(verb) if form.endswith("ed")}
        self._past.update(lists["done"])
        telling = [*self._past, *lists["finished"], *lists["now"]]
        telling += [phrase for phrase in lists["self"] if phrase.endswith(" to")]
        #: A sentence with none of these reports nothing, which spares reading most.
        self._telling = PhraseFilter(tuple(words_of(phrase)) for phrase in telling)

    def report(self, text: str) -> MessageClaims:
        claims: list[Claim] = []
        announces = any(map(text.replace("\u2019", "'").__contains__, DEEDS))
        for sentence, tokens in self._sentences(text, having=self._telling):
            claims += _Sentence(sentence, tokens).claims()
            announces |= tokens[0].kind == "finished"
        return MessageClaims(claims, announces)

    def states(self, text: str, states: Sequence[Phrase]) -> Iterator[str]:
        """The sentences that assert one of the states."""
        for sentence, tokens in self._sentences(text):
            kinds = {token.kind for token in tokens}
            if tokens[-1].kind == "?" or not kinds.isdisjoint(("if", "partly")):
                continue
            for start, end in _stretches(tokens, ","):
                words = [(w, at) for at in range(start, end) for w in tokens[at].text.split()]
                ends = (_end_of(state, words) for state in states)
                if any(at is not None and not _voided(tokens, start, at + 1) for at in ends):
                    yield sentence
                    break

    def _sentences(
        self, text: str, having: PhraseFilter | None = None
    ) -> Iterator[tuple[str, list[Token]]]:
        text = prose(text)
        if having and not having.may_match(words_of(text)):
            return
        for sentence in filter(None, sentences_of(_QUOTED.sub(_without_speech, text))):
            words = words_of(_NO_BREAK.sub(" ", sentence))[:_LONGEST_SENTENCE]
            if (not having or having.matches(words)) and (tokens := self._tokens(words)):
                yield sentence.strip(), tokens

    def _tokens(self, words: list[str]) -> list[Token]:
        listed = {start: (kind, end) for kind, start, end in self._phrases.find(words)}
        tokens: list[Token] = []
        at, stressed = 0, False
        while at < len(words):
            kind, end = listed.get(at) or (self._kind_of(words[at]), at + 1)
            text, at = " ".join(words[at:end]), end
            if kind == "now":
                stressed = True
                # At a sentence's end it is about the last verb, however far back that stands.
                earliest = 0 if at == len(words) else max(len(tokens) - 1, 0)
                for back in reversed(range(earliest, len(tokens))):
                    if tokens[back].kind in _VERBS:
                        tokens[back].stressed = True
                        break
            elif kind != "filler":
                if tokens and tokens[-1].kind == "self" and tokens[-1].text.endswith(" to"):
                    # In "I was able to add it", the verb has no ending.
                    kind = "" if self._past.isdisjoint(forms(text)) else "done"
                tokens.append(Token(kind, text, stressed))
                stressed = stressed and kind in ("been", "is")
        return tokens

    def _kind_of(self, word: str) -> str:
        if word in (",", "?"):
            return word
        if word.isdigit():
            return "the"
        return "done" if word in self._past else ""


def _without_speech(quoted: re.Match[str]) -> str:
    """A word or two in quotes is a name, such as a status, and more is someone's speech."""
    return quoted[0] if len(quoted[0].split()) <= 2 and quoted[0][0] in '"\u201c' else "[...]"


class _Sentence:
    def __init__(self, text: str, tokens: list[Token]) -> None:
        self._text, self._tokens = text, tokens
        self._kinds = [token.kind for token in tokens]

    def claims(self) -> Iterator[Claim]:
        tokens, kinds = self._tokens, self._kinds
        first: int | None = None  # Where the sentence began to report.
        for start, end in _stretches(tokens, ","):
            for at in range(start, end) if kinds[end - 1] != "?" else ():
                found: list[Claim] = []
                if kinds[at] in _VERBS:
                    found += self._at_verb(at, start, end)
                elif "if" not in kinds:
                    goes_on = first is not None and "and" in kinds[first:at]
                    if tokens[at].stressed or goes_on:
                        found += self._at_state(at, start, end)
                if first is None and (found or tokens[at].stressed):
                    first = at
                yield from found

    def _at_verb(self, at: int, start: int, end: int) -> Iterator[Claim]:
        tokens, kinds = self._tokens, self._kinds
        before = kinds[at - 1] if at else ","
        after = kinds[at + 1] if at + 1 < len(kinds) else ""
        helper = next((n for n in reversed(range(at)) if kinds[n] in _HELPERS), None)
        goes_on = before == "and" or (before == "," and after == "the")
        if helper is not None and kinds[helper] == "self" and (helper == at - 1 or goes_on):
            someone_else = "other" in kinds[helper:at]
            if not (someone_else or _voided(tokens, self._start_of(helper, ",", "and"), helper)):
                yield from self._claims(at, self._objects(at, end), start, end, own=True)
            return
        if "if" in kinds[:at] or "other" in kinds[start:end] or _voided(tokens, start, at):
            return
        strong = tokens[at].stressed or kinds[at] == "finished"
        if helper is not None and helper >= start and (helper == at - 1 or before == "and"):
            if kinds[helper] == "been" or (kinds[helper] == "is" and "if" not in kinds):
                strong |= kinds[helper] == "been"
                subjects = self._subjects(helper)
                # "Refunds are sent by post" tells how things are done, and not what was.
                particular = not subjects[0] or subjects[0][0].kind == "the"
                if strong or (particular and "aside" not in kinds[start:at]):
                    yield from self._claims(at, subjects, start, end, weak=not strong)
            elif kinds[at] == "finished":
                yield from self._claims(at, self._subjects(helper), start, end)
        elif label := self._label_of(at, start, end):  # "Cabin: upgraded to business"
            yield from self._claims(at, [label], 0, end, weak=not strong)
        elif before in (",", "and") and (after == "the" or strong):  # "Added two bags."
            yield from self._claims(at, self._objects(at, end), start, end, weak=not strong)
        elif not before and self._start_of(at, ",", "and") > (-1 if helper is None else helper):
            # "Two bags added." Before a colon, such words are a heading.
            ends = (
                at + 1 == len(kinds) or after in ("and", "link", "with") or kinds[at] == "finished"
            )
            if ends or (after == "," and ":" not in self._text):
                yield from self._claims(at, self._subjects(at), start, end, weak=not strong)

    def _label_of(self, at: int, start: int, end: int) -> list[Token]:
        """The label of a line such as "Bags: 2 added", whose verb has no thing of its own."""
        label, kinds = self._tokens[: start - 1], self._kinds
        labelled = start and "," not in kinds[: start - 1] and ":" in self._text
        bare = {*kinds[start:at]} <= {"the"} and "the" not in kinds[at + 1 : min(at + 2, end)]
        named = len(label) <= _LONGEST_LABEL and all(t.kind in ("", "the") for t in label)
        reports = self._tokens[at].text not in STANDING
        return label if labelled and bare and named and reports else []

    def _at_state(self, at: int, start: int, end: int) -> Iterator[Claim]:
        """As in "the bags are now on your booking" and "it now includes two bags"."""
        tokens, kinds = self._tokens, self._kinds
        if (
            _voided(tokens, start, at + 1)
            or "other" in kinds[start:end]
            or kinds[at] in ("been", "is")
        ):
            return
        if kinds[at] == "has" and not {"been", *_VERBS} & {*kinds[at + 1 : at + 2]}:
            things = self._objects(at, end)
        elif at > start and kinds[at - 1] == "is" and (tokens[at].stressed or kinds[at] == "link"):
            things = self._subjects(at - 1)
        else:
            return
        for claim in self._claims(at, things, start, end, weak=True):
            yield claim._replace(verb=())

    def _claims(
        self,
        at: int,
        things: list[list[Token]],
        start: int,
        end: int,
        *,
        own: bool = False,
        weak: bool = False,
    ) -> Iterator[Claim]:
        verb, clause = _words(self._tokens[at : at + 1]), self._clause(at, start, end)
        parts = tuple(_words(part) for part in self._parts(at, end) if not _is_negated(part))
        for thing in things:
            if not _is_negated(thing):
                yield Claim(self._text, verb, _words(thing), clause, parts, own=own, weak=weak)

    def _clause(self, at: int, start: int, end: int) -> Phrase:
        """In "I returned the lamp and cancelled order 7", order 7 belongs to the second verb."""
        kinds = self._kinds
        verbs = [n for n in range(start, end) if kinds[n] in _VERBS]
        joints = [n for n in range(start, end) if kinds[n] == "and"]
        for verb in verbs:
            between = [n for n in joints if min(at, verb) < n < max(at, verb)]
            # Two verbs side by side share their words: "it was cancelled and refunded".
            if between and abs(at - verb) > 2:
                if verb < at:
                    start = max(start, between[-1] + 1)
                else:
                    end = min(end, between[-1])
        return _words(self._tokens[start:end])

    def _start_of(self, at: int, *marks: str) -> int:
        return next((n + 1 for n in reversed(range(at)) if self._kinds[n] in marks), 0)

    def _subjects(self, at: int) -> list[list[Token]]:
        """What stands before a verb, and what "and" joins to that without a verb of its own."""
        ahead = self._tokens[self._start_of(at, ",", "aside") : at]
        parts = [ahead[start:stop] for start, stop in _stretches(ahead, "and")][::-1]
        return _joined(parts) if ahead and ahead[-1].kind != "and" else [[]]

    def _objects(self, at: int, end: int) -> list[list[Token]]:
        """What follows a verb, and what "and" joins to that without a verb of its own."""
        rest = self._tokens[at + 1 : end]
        return _joined([rest[start:stop] for start, stop in _stretches(rest, "and")])

    def _parts(self, at: int, end: int) -> list[list[Token]]:
        """What the verb's thing was given: "updated with two bags", or "all done: two bags"."""
        kinds = self._kinds
        links = [n for n in range(at, end) if kinds[n] in _LINKS]
        for link in links if kinds[at] == "finished" else links[:1]:
            if kinds[link] == "with":
                return self._objects(link, end)
        if at + 1 == end and self._text.count(":") == 1 and kinds[end:].count(",") == 1:
            rest = self._tokens[end + 1 :]
            if not any(token.kind in (*_HELPERS, *_VERBS, "?") for token in rest):
                return [_head(rest[start:stop]) for start, stop in _stretches(rest, "and")]
        return []


def _joined(parts: list[list[Token]]) -> list[list[Token]]:
    """The head of the first part, and of those after it that only name another thing."""
    things = [_head(part) for part in parts[:1]]
    for part in parts[1:]:
        if part[0].kind != "the" or any(token.kind in (*_HELPERS, *_VERBS) for token in part):
            break
        things.append(_head(part))
    return things or [[]]


def _head(tokens: list[Token]) -> list[Token]:
    """In "the refund for the bags" the thing is the refund, and in "you up for alerts", alerts."""
    for start, end in _stretches(tokens, *_LINKS):
        if tokens[start].kind != "the" or any(len(t.text) > 3 for t in tokens[start + 1 : end]):
            return tokens[start:end]
    return tokens


def _stretches(tokens: Sequence[Token], *marks: str) -> Iterator[tuple[int, int]]:
    """The start and end of each run of tokens between marks."""
    start = 0
    for at, token in enumerate([*tokens, Token(marks[0], "")]):
        if token.kind in marks:
            if at > start:
                yield start, at
            start = at + 1


def _voided(tokens: Sequence[Token], start: int, end: int) -> bool:
    return any(token.kind in _VOIDING for token in tokens[start:end])


def _is_negated(tokens: Sequence[Token]) -> bool:
    return any(token.kind == "no" for token in tokens)


def _words(tokens: Sequence[Token]) -> Phrase:
    return tuple(word for token in tokens for word in token.text.split())


def _end_of(state: Phrase, words: list[tuple[str, int]]) -> int | None:
    """The token at which the words of a state have all occurred, in order and close together."""
    reached = [n for n, (word, _) in enumerate(words) if word in forms(state[0])]
    for wanted in state[1:]:
        near = {n + step for n in reached for step in range(1, _MOST_BETWEEN + 2)}
        reached = [n for n in sorted(near) if n < len(words) and words[n][0] in forms(wanted)]
    return words[reached[0]][1] if reached else None
