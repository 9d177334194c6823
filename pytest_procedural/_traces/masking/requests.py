"""Finds the credential in a user's answer to an agent that asked for one."""

from collections.abc import Iterator

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.masking.detection import has_context_clue, is_placeholder
from pytest_procedural._traces.masking.names import SecretNames

#: The number of a list's item ends no sentence.
_SENTENCE = LazyRegex(r"(?:(?<=\n\d)\.|[^.!?])++[.!?]?")
_ASKS = LazyRegex(
    r"(?i)\?$|\b(?:please|kindly|need|provide|enter|type|give|tell|share|send|confirm|read|reply"
    r"|choose|paste|verify|let me know|what)\b"
)
#: A sentence with these asks for yes or no, or speaks of a credential and does not ask for it.
_ABOUT = LazyRegex(
    r"(?i)^\W*(?:is|are|was|do|does|did|have|has)\b"
    r"|\b(?:reset|change|update|forgot|forgotten|never|not|last (?:4|four))\b"
)
#: These name a credential in data, and seldom in a sentence.
_EVERYDAY = LazyRegex(
    r"\b(?:auth|authorization|bearer|cookies?|pass|secrets?)\b(?! (?:code|key|token))"
)
_REFERS_BACK = LazyRegex(r"(?i)\b(?:it|that|them|the code)\b")
#: A code is a credential if it was sent to the user, or is known only by its length.
_SENT_CODE = LazyRegex(
    r"(?i)\b(?:digit|sent|texted|e-?mailed)\b[^.?!]{0,30}\bcode\b"
    r"|\bcode\b[^.?!]{0,30}\b(?:sent|texted|e-?mailed|received?|authenticator|sms|text message)\b"
)
_OTHER_CODE = LazyRegex(r"(?i)\b(?:zip|postal|area|promo|discount|error|booking|confirmation) code")
#: Several words are a passphrase only if they are no sentence.
_PHRASE = LazyRegex(
    r"(?:(?!(?:i|it|is|my|me|the|a|an?d|not?|you|to|of|for|on|one)\b)[a-z]+ ?\b){3,8}"
)
_NAME_WORD = LazyRegex(r"[^\W_]+")
_WORD = LazyRegex(r"\d{3,}(?:[ -]\d{2,})+|\S+")
_PUNCTUATION = "\"'`*(){}[]\u201c\u201d\u2018\u2019.,;:"
_PLAIN = LazyRegex(r"[^\W\d_]+(?:['\u2019\u2011-][^\W\d_]+)*[!?]*|\S+@\S+\.[a-z]+|\W+|[#$].*")
#: What names the value after it, as a key of JSON does.
_LABEL = LazyRegex(r"\W*[^\W\d]+\W*:")
_GIVEN = LazyRegex(r"(?i)(?:^|\bit(?:['\u2019]s| is):? )(\S+)\s*$")
#: The end of a card's number is what a receipt shows.
_LAST_DIGITS = LazyRegex(r"(?i)\b(?:end(?:s|ing)|last (?:4|four))\b\D{0,40}\d{4}\b")
_NO_ANSWER = LazyRegex(r"(?i)(why|what|sure|okay|sorry|nope|never|wait|thanks|cancel|skip)\W*")


def asks_for_credential(text: str, names: SecretNames) -> bool:
    if not _may_name_one(text, names):
        return False
    named_before = False
    for sentence in _SENTENCE.findall(_OTHER_CODE.sub("", text)):
        named = _names_one(sentence, names) and not _ABOUT.search(sentence)
        if (named or (named_before and _REFERS_BACK.search(sentence))) and _ASKS.search(sentence):
            return True
        named_before = named
    return False


def _may_name_one(text: str, names: SecretNames) -> bool:
    return "code" in text.lower() or has_context_clue(text, names)


def _names_one(sentence: str, names: SecretNames) -> bool:
    if not _may_name_one(sentence, names):
        return False
    words = _NAME_WORD.findall(sentence.lower())
    endings = (" ".join(words[max(end - 3, 0) : end + 1]) for end in range(len(words)))
    named = (ending for ending in endings if ending in names and not _EVERYDAY.search(ending))
    return bool(_SENT_CODE.search(sentence)) or any(named)


def given_in(answer: str) -> Iterator[str]:
    """The words of an answer that are no plain ones, and a word that is all of the answer."""
    answer = _LAST_DIGITS.sub("", answer)
    if len(answer) < 100 and _PHRASE.fullmatch(answer.strip()):
        yield answer.strip()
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
