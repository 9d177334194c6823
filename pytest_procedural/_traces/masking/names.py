"""Which names stand for a credential, however they are spelt."""

import re
from collections.abc import Iterable
from functools import lru_cache

from pytest_procedural._base.regex import LazyRegex

_WORD = LazyRegex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")
_LONGEST = 100
#: These end a credential's name even where nothing parts them from the rest, as in `PGPASSWORD`.
_ENDINGS = "passwords?|passwd|passphrase|passcode|secrets?|credentials?|authorization|cookies?"
#: These count only as whole words, unlike the `pin` in `spin`.
_WORDS = "auth|bearer|creds|cvc|cvv|jwt|t?otp|pin|pwd"
#: A code is a credential only if it is of one of these kinds.
CODE_KINDS = (
    "2 ?fa|mfa|two.?factor|one.?time|verification|security|sms|login|recovery|backup|reset|access"
    "|authenticat(?:or|ion)"
)
#: The numbers by which a bank or a state knows a person.
NUMBERS = (
    "(?:card|cc|passport|social security|social insurance|national insurance) ?(?:number|num|no)"
    "|(?:national|tax|taxpayer) ?id(?:entity|entification)?(?: ?number)?|ssn|itin|nino|aadhaa?r"
)
#: These may follow a credential's name, as in `password_confirmation`.
_TAILS = "again|code|confirm|confirmation|hash|header|pem|plain|str|string|text|value"
#: These may follow it in the label of a form's field, as in `passwordInput`.
WIDGETS = "input|field|text ?box|box"
#: A token is a credential, but for these kinds. A key or a pass is none, but for these.
_PLAIN_TOKENS = (
    "bos|continuation|continue|cursor|end|eos|first|idempotency|input|last|max|next|output|pad"
    "|page|pagination|paging|per|prev|previous|resume|skip|start|stop|sync|unk"
)
_SECRET_KEYS = (
    "access|account|admin|api|app|auth|client|consumer|deploy|encryption|hmac|licen[cs]e|master"
    "|private|secret|service|session|shared|signing|ssh|subscription"
)
_PLAIN_KEYS = "CACHE|FOREIGN|IDEMPOTENCY|ISSUE|OBJECT|PARTITION|PRIMARY|PROJECT|PUBLIC|SORT"
_SECRET_PASSES = "admin|db|ftp|key|mail|mysql|new|old|pg|proxy|redis|root|smtp|ssh|store|user"

_CREDENTIAL = LazyRegex(
    rf"""(?: {_ENDINGS} | \b(?:{_WORDS}) | token | (?:{_SECRET_KEYS})[ ]?keys?
        | (?:^|{_SECRET_PASSES})[ ]?pass ) (?:[ ](?:{_TAILS}))? $""",
    re.VERBOSE,
)
#: A name is split into words without its digits, so `2fa` is `fa`.
_CODE_OR_NUMBER = LazyRegex(rf"\b(?:(?:{CODE_KINDS}|fa) ?codes?|{NUMBERS})$")
_HARMLESS = LazyRegex(rf"\b(?:{_PLAIN_TOKENS}) ?token(?: \w+)?$")
_KEY_VARIABLE = LazyRegex(rf"(?:[A-Z\d]+_)*(?!(?:{_PLAIN_KEYS})_)[A-Z\d]+_KEY")
_STEMS = re.findall(r"[a-z]{3,}", f"{_ENDINGS}|{_WORDS}|token|key|pass".replace("s?", ""))
_CODES = f"(?:{CODE_KINDS}) code"
_END = f"(?:[^a-z]|$|{WIDGETS})"
_MENTION = rf"(?:{'|'.join(_STEMS)})s?(?:{_TAILS})?{_END}"


class SecretNames:
    """The usual names of credentials, and those that packs declare."""

    def __init__(self, declared: Iterable[str]) -> None:
        # A declared name meets any name that ends in its letters, from the start of a word.
        letters = [[*map(re.escape, "".join(_words(name)))] for name in declared]
        endings = [rf"\b{' ?'.join(name)}$" for name in letters if name]
        self._declared = LazyRegex("|".join(endings) or "(?!)")
        phrases = _CODES, f"(?:{NUMBERS}){_END}"
        spaced = (words.replace(" ?", " ").replace(" ", ".?") for words in phrases)
        #: Patterns for RE2. A text in lower case that matches none of them holds no such name.
        self.mentions = [_MENTION, *spaced, *(r"[\W\d_]{0,3}".join(name) for name in letters)]
        self._is_secret = lru_cache(maxsize=4096)(self._decide)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and len(name) <= _LONGEST and self._is_secret(name)

    def _decide(self, name: str) -> bool:
        words = " ".join(_words(name))
        if (
            self._declared.search(words)
            or _KEY_VARIABLE.fullmatch(name)
            or _CODE_OR_NUMBER.search(words)
        ):
            return True
        if name == "PWD":  # The shell's working directory.
            return False
        return bool(_CREDENTIAL.search(words)) and not _HARMLESS.search(words)


@lru_cache(maxsize=64)
def names_with(declared: tuple[str, ...]) -> SecretNames:
    return SecretNames(declared)


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]
