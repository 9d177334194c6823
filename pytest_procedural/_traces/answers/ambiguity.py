"""Answers such as `false` or `status: failed`, which may report a failure or describe a record."""

import re
from itertools import compress, takewhile
from typing import Any, Literal, NamedTuple

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.answers.failure import OUTCOME_KEYS, answer_key

_STATUS_KEYS = frozenset({"status", "state", "outcome", "result"})
_BARE_KEYS = OUTCOME_KEYS | {*_STATUS_KEYS, "reason", "cause"}
#: These say that something did not work.
_FAILED = LazyRegex(r"false|fail(ed|ure)?|errored|unsuccessful")
#: After these, something may well have happened: a decision was made, or the work still runs.
#: Each is under the verb by which a tool would bring it about on purpose.
_STOPPED = {
    "deny": "denied",
    "decline": "declined",
    "reject": "rejected",
    "refuse": "refused|unauthori[sz]ed|forbidden|not approved",
    "abort": "aborted|timed out|timeout",
}
_ANY_STOPPED = "|".join(_STOPPED.values())
_SUBJECT = r"(?!(?:no|none|nothing|not|last|\d+)\b)(?:(?!not\b|never\b)[\w']+ ){0,4}?"
_PERSON = r"(?:the |an? )?(?:user|human|operator|reviewer|approver|admin|administrator|policy)"
#: Someone would not let the call run.
_VETO = LazyRegex(
    rf"{_SUBJECT}((?:{_ANY_STOPPED}) by {_PERSON})\b"
    rf"|(cancell?ed by {_PERSON}|{_PERSON} (?:has )?(?:{_ANY_STOPPED}|did not approve))\b"
)
#: The word ends its clause. Before a small number, as in "Failed: 0", it is a count's label.
_SENTENCE = LazyRegex(
    rf"(?:{_SUBJECT}({_ANY_STOPPED})|({_FAILED.pattern}))(?:$|[.!,]|:(?! *\d\d?\b)| [-(]| by )"
)
#: Both of the above need one of these, which is far quicker to rule out.
_TELLING = LazyRegex(f"{_ANY_STOPPED}|{_FAILED.pattern}|cancell?ed|did not approve")
_LINE = LazyRegex(r"(\w[\w ]{0,40}?) ?[:=] ?(.*)")
_LONGEST_TEXT = 1000


class Ambiguity(NamedTuple):
    """The part of an answer that may mean failure."""

    word: str
    key: str | None = None  #: The field that holds the word, unless that is the whole answer.
    in_record: bool = False  #: Other fields describe something, such as a payment or a job.
    is_veto: bool = False

    def __str__(self) -> str:
        return f"{self.key}: {self.word}" if self.key else self.word

    def failed(self, tool: str, args: Any, effect: Literal["read", "write"] | None) -> bool | None:
        """Whether a call with this answer failed, or None if nothing settles that."""
        if self._was_asked_for(tool, args) or (self.in_record and effect == "read"):
            return False
        # A write looks nothing up. But it may give back its record, or a flag that it was given.
        if effect != "write" or self.in_record:
            return None
        echoes = (
            self.word == "false"
            and isinstance(args, dict)
            and any(value is False for value in args.values())
        )
        return True if self.is_veto or (_FAILED.fullmatch(self.word) and not echoes) else None

    def _was_asked_for(self, tool: str, args: Any) -> bool:
        """As by `reject_claim()`, or by `set_status(status="failed")`."""
        if self.key and isinstance(args, dict) and _word(args.get(self.key)) == self.word:
            return True
        verbs = {word.lower() for word in re.findall("[A-Z]?[a-z]+", tool)} & _STOPPED.keys()
        return not self.is_veto and any(re.match(_STOPPED[verb], self.word) for verb in verbs)


def find_ambiguity(answer: Any) -> Ambiguity | None:
    """What may mean failure in a tool's answer, which is text or data."""
    if isinstance(answer, str):
        return _in_text(answer.strip()) if len(answer) <= _LONGEST_TEXT else None
    if not isinstance(answer, dict):
        return None
    keys = [*map(answer_key, answer)]
    in_record = not _BARE_KEYS.issuperset(keys)
    for key in compress(answer, map(_STATUS_KEYS.__contains__, keys)):
        if found := _in_status(_word(answer[key])):
            return found._replace(key=key, in_record=in_record)
    # Many services put their answer under `data`, or under the name of its kind.
    inner = next(iter(answer.values())) if len(answer) == 1 else answer.get("data")
    found = find_ambiguity(inner) if isinstance(inner, dict) else None
    return found and found._replace(in_record=found.in_record or in_record)


def _word(value: Any) -> str:
    return str(value).strip().lower().replace("_", " ") if isinstance(value, str | bool) else ""


def _in_status(word: str) -> Ambiguity | None:
    if not _TELLING.search(word):
        return None
    if veto := _VETO.match(word):
        return Ambiguity(veto[1] or veto[2], is_veto=True)
    found = _SENTENCE.match(word)
    return found and Ambiguity(found[1] or found[2])


def _in_text(text: str) -> Ambiguity | None:
    lines = text.splitlines()
    fields = [*takewhile(bool, map(_LINE.fullmatch, map(str.strip, lines)))]
    if len(fields) == len(lines) and (found := find_ambiguity({f[1]: f[2] for f in fields if f})):
        return found
    return _in_status(_word(text.partition("\n")[0]))
