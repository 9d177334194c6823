"""Finds the credentials in a text, in time that is linear in its length.

Each repeat in a pattern is bounded, or gives nothing back and cannot start inside itself.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import re2

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.masking.names import CODE_KINDS, NUMBERS, SecretNames

_SHORT, _LONG = 50, 4000
#: Where a credential starts and ends in a text.
TextRange = tuple[int, int]

#: What a file holds in a credential's place: the id of a key, a digest, and `n` for a number.
#: It has no digit and no vowel, so that no pattern takes it for an amount or finds a word in it.
STAND_IN_START, STAND_IN_LETTERS = "redacted-", "bcdfghjkmnpqrstv"
STAND_IN = LazyRegex(rf"({STAND_IN_START}[{STAND_IN_LETTERS}]{{20}})(-n\b)?")

#: The start of a word. In JSON text, that may follow a line break that is spelt out.
_START = r"(?:(?<![\w-])|(?<=\\[nrt]))"
_TOKEN = LazyRegex(
    rf"""(?=[AeghnprswxyS]) {_START} (?:
        (?:sk|nvapi|glpat|pypi|xai|xapp|xox[a-z]) - (?=[a-z_-]{{0,40}}[A-Z\d]) [\w-]{{16,}}+
      | (?:[sr]k_(?:live|test)|gh[oprsu]|gsk|hf|npm|whsec) _ [A-Za-z\d]{{16,}}+
      | (?:github_pat_|AIza|ya29\.) [\w-]{{20,}}+
      | (?:AKIA|ASIA) [A-Z\d]{{16}} \b
      | SG\. [\w-]{{16,}}+ \. [\w-]{{16,}}+
      | eyJ [\w-]{{8,}}+ \. [\w-]{{2,}}+ \. [\w-]*+
    )
    | -----BEGIN[A-Z ]{{1,20}}PRIVATE[ ]KEY (?s:.*?) (?:-----END[A-Z ]{{1,40}}-----|\Z)""",
    re.VERBOSE | re.ASCII,
)
#: A payment card's number, whole or in groups, or a social security number of the United States.
_NUMBER = LazyRegex(
    rf"""(?=\d) {_START} (?<![#/])(?<!\d[.,]) (?:
        (?P<card> [2-6]\d{{3}} (?P<gap>[ -]?) (?: \d{{4}} (?P=gap) \d{{4}} (?P=gap) \d{{4}}
            | (?<=3[47]\d\d) \d{{11}} | (?<=3[47]\d\d[ -]) \d{{6}} (?P=gap) \d{{5}} ) )
      | (?!000|666|9) \d{{3}} - (?!00) \d\d - (?!0000) \d{{4}}
    ) (?![\w-]|\.\d)""",
    re.VERBOSE | re.ASCII,
)
#: A code or a number that a sentence names in several words.
_IN_PROSE = LazyRegex(
    rf"""\b(?i:(?:{CODE_KINDS}) (?:pass)?code|{NUMBERS})(?: is:?|:| was)? [*`"']{{0,2}}"""
    r"((?=[A-Z-]{0,8}\d)[A-Z\d]++(?:-[A-Z\d]++| \d{2,}+\b){0,5}+)(?!\w)"
)
#: Contexts that hold an unnamed credential, each keyed by a word that the text must contain.
_CONTEXTS = {
    "://": LazyRegex(r"://[^\s/:@\"']{0,200}+:([^\s/\"']{1,500})@"),
    "https://": LazyRegex(r"https://([\w-]{20,}+)@"),
    "key=": LazyRegex(r"[?&]key=(?=[A-Za-z_-]{0,40}\d)([\w-]{16,}+)"),
    "sig=": LazyRegex(r"[?&](?i:sig)=([\w%+/=-]{16,}+)"),
    "signature=": LazyRegex(r"[?&](?i:(?:x-amz-|x-goog-)?signature)=([\w%+/=-]{16,}+)"),
    "hooks.slack": LazyRegex(r"hooks\.slack\.com/services/([\w/]++)"),
    "bearer": LazyRegex(r"\b(?i:bearer) (?=[A-Za-z._~+/-]{0,40}\d|\S{20})([\w.~+/=-]{8,}+)"),
    "curl": LazyRegex(r"\s(?:-u ?|--user[ =])\\?[\"']?[^\s:]{0,200}+:([^\s\"'\\]++)"),
    "mysql": LazyRegex(r"\bmysql[^\n|;&]{0,200}? -p\\?[\"']?([^\s\"'\\]++)"),
    "sshpass": LazyRegex(r"\bsshpass -p ?\\?[\"']?([^\s\"'\\]++)"),
    "redis-cli": LazyRegex(r"\bredis-cli[^\n|;&]{0,200}? -a \\?[\"']?([^\s\"'\\]++)"),
    "--password-stdin": LazyRegex(
        r"\becho (?:-n )?\\?[\"']?([^\s\"'\\|]{1,500}+)"
        r"[\\\"' ]{0,4}\|[^\n|]{0,200}?--password-stdin"
    ),
    "aws configure": LazyRegex(r"aws configure set \w{0,40}(?:key|token) ([^\s\"'\\]++)"),
    "machine ": LazyRegex(r"\bmachine \S++\s++login \S++\s++password ([^\s\"'\\]++)"),  # .netrc
    "password '": LazyRegex(r"\b(?i:password) '([^'\s]{1,500}+)'"),  # SQL
    "identified ": LazyRegex(r"\b(?i:identified (?:with \w++ )?by) '([^'\n]{1,500}+)'"),  # SQL
    " login ": LazyRegex(r" login (?:[^\n|;&]{0,200}? )?-p \\?[\"']?([^\s\"'\\]++)"),
}
_NAME = LazyRegex(
    r"""(?<![\w.-]) (?:
        (?P<name>[\w.-]++) (?:\\*+["']\]? | \*\* | `)?
        (?P<sign> [ \t]*+ (?:=>|:=|=(?!=)|:(?![:/])(?:\*\*(?=[ ]))?) [ \t]*+
          | (?P<prose>[ ]is:?[ ]) )
      | (?P<flag>--[\w-]++) [ ]++ (?!-)
      | (?<=<) (?P<tag>[\w.-]++) >
    )""",
    re.VERBOSE,
)
SCHEME = LazyRegex(r"(?i:basic|bearer|bot|digest|token|api-?key) +(?=\S)")
_QUOTED = LazyRegex(
    r"""(?:b|SecretStr\()?(?: "((?:[^"\\\n]|\\.)*+) | '((?:[^'\\\n]|\\.)*+)
      | (?P<escaped>\\++["']) ((?:(?!(?P=escaped))(?:\\++.|[^\\\n]))*+) )""",
    re.VERBOSE,
)
_BARE = LazyRegex(r"""(?:(?![,;&][\w.-]{1,40}=|</|\\[nrt"'\\])[^\s"'`])++""")
#: Before a value, this opens one of YAML's blocks or Markdown's code.
_OPENER = LazyRegex(r"[|>][+-]?\r?\n[ \t]++|`")
_LINE = LazyRegex(r"""[^\n"'\\]++""")
_LINE_END = LazyRegex(r"""[ \t]*+(?:$|[\r\n"']|\\[rn"'])""")
_LINE_START = LazyRegex(r"""(?:^|[\n"']|\\n)[ \t-]*\Z""")
_PLAIN_WORD = LazyRegex(r"\W*+(?:[A-Z]?[a-z_.-]*+|[A-Z]++|\d\d?)\W*")
_CODE = LazyRegex(r"[\[{(]|[a-z_.]+[(\[]")
#: A placeholder for a credential.
_PLACEHOLDER = LazyRegex(
    r"""[\s*.?-]* | \W\W? | \$[A-Z_]+ | \$[{(].* | <[A-Za-z_ -]+> | \{\{.*
      | (?i: \[?redacted\]? | true | false | null | none | nil | undefined | yes | no | ok
        | str | string | int | required | missing | invalid | expired | incorrect | valid
        | unknown | approved | denied | pending )""",
    re.VERBOSE,
)


def is_placeholder(value: str) -> bool:
    """Whether a value only refers to a credential, or says something about one."""
    return _PLACEHOLDER.fullmatch(value) is not None or is_stand_in(value)


def is_stand_in(value: object) -> bool:
    return type(value) is str and STAND_IN.fullmatch(value) is not None


def is_harmless(name: str, value: object) -> bool:
    """Whether a value shows that its name, which often is a credential's, means something else."""
    if name.lower() == "pwd" and isinstance(value, str):
        return re.match(r"[/~]|[A-Z]:\\", value) is not None  # It is the working directory.
    # Plain words under a name such as `auth` say how to prove who one is, and prove nothing.
    words = value if isinstance(value, list) else [value]
    return name.lower().endswith(("auth", "authorization", "credentials")) and all(
        isinstance(word, str) and re.fullmatch("[a-z_ ]+", word) for word in words
    )


def has_context_clue(text: str, names: SecretNames) -> bool:
    """Whether the text could hold a credential that only its name or its context gives away."""
    if len(text) < _SHORT:
        return _short_has_clue(text, names)
    return _long_has_clue(text, names) if len(text) > _LONG else _has_clue(text, names)


def _has_clue(text: str, names: SecretNames) -> bool:
    return bool(_prefilter(names).Match(text.lower().encode(errors="replace")))


# Keys and ids come again and again, and so does a policy.
_short_has_clue = lru_cache(maxsize=1024)(_has_clue)
_long_has_clue = lru_cache(maxsize=16)(_has_clue)


@lru_cache(maxsize=64)
def _prefilter(names: SecretNames) -> Any:
    """RE2 looks for all of them in one pass, several times as fast as a search for each."""
    clues = re2.Set.SearchSet()
    for pattern in (*names.mentions, *map(re2.escape, _CONTEXTS)):
        clues.Add(pattern.encode())
    clues.Compile()
    return clues


def by_shape(text: str) -> Iterator[TextRange]:
    """The tokens that can be told wherever they stand."""
    for found in _TOKEN.finditer(text):
        yield found.span()
    for found in _NUMBER.finditer(text):
        if not found["card"] or _passes_luhn(found[0]):
            yield found.span()


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * d, 10)) for d in digits[1::2])) % 10 == 0


def by_context(text: str, names: SecretNames) -> tuple[TextRange, ...]:
    """The values that follow a credential's name, or stand in its place in a URL or a command."""
    return _cached_in_context(text, names) if has_context_clue(text, names) else ()


@lru_cache(maxsize=32)
def _cached_in_context(text: str, names: SecretNames) -> tuple[TextRange, ...]:
    return tuple(_in_context(text, names))


def _in_context(text: str, names: SecretNames) -> Iterator[TextRange]:
    lowered = text.lower()
    for word, place in _CONTEXTS.items():
        if word in lowered:
            yield from (m.span(1) for m in place.finditer(text) if not is_placeholder(m[1]))
    yield from (found.span(1) for found in _IN_PROSE.finditer(text) if len(found[1]) > 3)
    position = 0
    while named := _NAME.search(text, position):
        position = named.end()
        if (name := named["name"] or named["flag"] or named["tag"]) in names:
            start, position = _value(text, named, name)
            if not is_placeholder(value := text[start:position]) and not is_harmless(name, value):
                yield start, position


def _value(text: str, named: re.Match[str], name: str) -> TextRange:
    """The value after a name. It is empty where code or a sentence goes on instead."""
    start = named.end()
    nothing = start, start
    if quoted := _QUOTED.match(text, start):
        start, end = quoted.span(quoted.lastindex or 0)
        scheme = SCHEME.match(text, start, end)
        return scheme.end() if scheme else start, end
    if (
        name.lower().endswith("cookie")
        and named["sign"] != "="
        and (line := _LINE.match(text, start))
    ):
        return line.span()
    if opener := _OPENER.match(text, start):
        start = opener.end()
    if scheme := SCHEME.match(text, start):
        start = scheme.end()
    if _CODE.match(text, start, start + 100) or not (bare := _BARE.match(text, start)):
        return nothing
    value = bare[0].rstrip(",;.)]}")
    end = start + len(value)
    # "Wrong password: try again" names no password, but a line of YAML or a header does.
    if named["sign"] not in (None, "=") and not scheme and _PLAIN_WORD.fullmatch(value):
        before = text[max(named.start() - 40, 0) : named.start()]
        if named["prose"] or not (_LINE_START.search(before) and _LINE_END.match(text, bare.end())):
            return end, end
    return start, end
