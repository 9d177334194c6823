"""Finds the credential in a user's answer to an agent that asked for one."""

import re
from collections.abc import Iterator

from pytest_procedural._traces.masking.detection import is_placeholder
from pytest_procedural._traces.masking.names import SecretNames

_SENTENCE = re.compile(r"[^.!?]++[.!?]?")
_ASKS = re.compile(
    r"(?i)\b(what(?:'s| is| was| are)|(?:may|can|could) i (?:have|get)|need|provide|enter|type"
    r"|give|tell|share|send|confirm|read|choose|paste)\b|^\W*(?:and )?(?:your )?(?=[\w -]{1,25}\?)"
)
#: After these words, a credential is what the sentence is about, and not what it asks for.
_ABOUT = re.compile(r"(?i)\b(?:reset|change|update|forgot|forgotten|never|not|last (?:4|four))\b")
_NAME_WORD = re.compile(r"[^\W_]+")
_WORD = re.compile(r"\d{3,}(?:[ -]\d{2,})+|\S+")
_PUNCTUATION = "\"'`*(){}[]\u201c\u201d\u2018\u2019.,;:"
_PLAIN = re.compile(r"[^\W\d_]+(?:['\u2019-][^\W\d_]+)*[!?]*|\S+@\S+\.[a-z]+|\W+|[#$].*")
#: What names the value after it, as a key of JSON does.
_LABEL = re.compile(r"\W*[^\W\d]+\W*:")
_GIVEN = re.compile(r"(?i)(?:^|\bit(?:['\u2019]s| is):? )(\S+)\s*$")
#: The end of a card's number is what a receipt shows.
_LAST_DIGITS = re.compile(r"(?i)\b(?:end(?:s|ing)|last (?:4|four))\b\D{0,40}\d{4}\b")
_NO_ANSWER = re.compile(r"(?i)(why|what|sure|okay|sorry|nope|never|wait|thanks|cancel|skip)\W*")


def asks_for_credential(text: str, names: SecretNames) -> bool:
    for sentence in _SENTENCE.findall(text):
        if (asks := _ASKS.search(sentence)) and not _ABOUT.search(sentence):
            words = _NAME_WORD.findall(sentence[asks.end() :].lower())
            if any(
                " ".join(words[max(end - 3, 0) : end + 1]) in names for end in range(len(words))
            ):
                return True
    return False


def given_in(answer: str) -> Iterator[str]:
    """The words of an answer that are no plain ones, and a word that is all of the answer."""
    answer = _LAST_DIGITS.sub("", answer)
    given = _GIVEN.search(answer.strip())
    word = given[1].strip(_PUNCTUATION) if given else ""
    if not _NO_ANSWER.fullmatch(word) and not is_placeholder(word):
        yield word
    for written in _WORD.findall(answer):
        if _LABEL.fullmatch(written):
            continue
        word = written.strip(_PUNCTUATION)
        is_plain = _PLAIN.fullmatch(word) and (word[1:].islower() or not word.isalpha())
        if len(word) > 3 and not is_plain and not is_placeholder(word):
            yield word
