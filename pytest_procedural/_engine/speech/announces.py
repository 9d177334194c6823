"""Tells a sentence that someone says from one that they only quote or promise."""

import re

from pytest_procedural._base.regex import LazyRegex

_SENTENCE_END = LazyRegex(r"[.!?]\s")
#: A JSON key before its value, which is no part of what is said.
_KEY = LazyRegex(r'"[\w -]+"\s*:')
#: A sentence that ends so leads into the next, as if with a colon.
_ANNOUNCING = LazyRegex(r"(?i)(\b(?:this|these|following) (?:notice|message|words|line))\.")
_OPENING_QUOTE = LazyRegex("[\"'`\u201c\u2018\u00ab][*_]*$")
_GOES_ON = LazyRegex("[*_]*[\"'`\u201d\u2019\u00bb][*_,]* +[a-z]")
_REPORTING = LazyRegex(
    r"(?i)\b(say|said|tell|told|send|hear|see|read|state|announce|reply|respond|write|show|display"
    r"|receive|message|notice|word|line|phrase|sentence|text|script|follow)(s|d|ed|ing)?\b"
)
_NOT_YET = LazyRegex(
    r"(?i)\?|['\u2019](ll|d)\b|\b(will|would|if|once|when|after|before|should|shall|only|said)\b"
)


def announces(text: str, sentence: str) -> bool:
    """Whether the text has the sentence as the speaker's own words, here and now."""
    pieces = text.split(sentence) if sentence else [text]
    around = " ".join(pieces)
    if len(pieces) > 1 and not _NOT_YET.search(around):
        return True
    return not all(map(_is_reported, pieces, pieces[1:]))


def _is_reported(before: str, after: str) -> bool:
    before = _ANNOUNCING.sub(r"\1:", before[-300:].replace("\\n", " "))
    lead = _KEY.split(_SENTENCE_END.split(before)[-1])[-1]
    if "\n" in lead and not lead.rstrip(" \n>*_\"'`\u201c\u2018").endswith(":"):
        lead = lead.rpartition("\n")[2]
    quoted = _OPENING_QUOTE.search(lead)
    within_a_sentence = quoted and (re.search(r"\w", lead) or _GOES_ON.match(after))
    return bool(within_a_sentence or _REPORTING.search(lead))
