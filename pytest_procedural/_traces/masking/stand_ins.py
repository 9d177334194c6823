"""What files hold in place of credentials: texts that are equal where the credentials are.

A stand-in is a keyed digest. The key is in no file that holds stand-ins, so that such a file does
not let anyone try out every six-digit code.
"""

import hashlib
import os
import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from pytest_procedural._base.files import cache_folder
from pytest_procedural._base.json_data import dumps
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.answers.parsing import parse_result
from pytest_procedural._traces.masking.detection import STAND_IN, STAND_IN_LETTERS, STAND_IN_START
from pytest_procedural._traces.masking.mask import Mask

KEY_VARIABLE, KEY_FILE = "PROCEDURAL_STAND_IN_KEY", ".stand-in-key"
_KEY_ID = slice(len(STAND_IN_START), len(STAND_IN_START) + 4)
_WORDS = [LazyRegex(p) for p in (r"\S+", r"[^\s\"'`=,;]+", r"[\w-]+", r"\w+", r"\d[\d -]+\d")]
_AS_LETTERS = str.maketrans("0123456789abcdef", STAND_IN_LETTERS)
_CONTENTS = frozenset(
    {"text", "args", "arguments", "input", "result", "toolUseResult", "feedback", "reason"}
    | {"policy", "ticket", "metadata"}
)
_PROCESS_KEY = secrets.token_hex(32)


class StandIns:
    """Replaces one conversation's credentials, and puts back those that it has met."""

    def __init__(self, mask: Mask, key: Callable[[], str]) -> None:
        """`key` is called when the first stand-in is needed."""
        self.mask, self._get_key = mask, key
        self._key = b""
        self.values: dict[str, str] = {}  #: By their stand-ins, the credentials that were met.
        self._unmet: set[str] = set()  #: The stand-ins that `restore` had to leave.

    def hide(self, value: Any) -> Any:
        """A copy of text or data, with stand-ins for the credentials that the mask can tell."""
        return self.mask.replaced(value, self.of, self._hide_in_text, False)

    def restore(self, value: Any) -> Any:
        """A copy of text or data, with each credential that was met in its place again."""
        if isinstance(value, dict):
            return {self.restore(key): self.restore(item) for key, item in value.items()}
        if isinstance(value, list):
            return [*map(self.restore, value)]
        if not isinstance(value, str) or STAND_IN_START not in value:
            return value
        if (whole := STAND_IN.fullmatch(value)) and whole[2] and whole[1] in self.values:
            return int(self.values[whole[1]])
        return _through_data(value, STAND_IN.sub(self._value_of, value), self.restore)

    def recognise(self, data: Any) -> bool:
        """Whether some data holds a credential of which only the stand-in was known until now."""
        self.hide(data)
        for word in {*_candidates(data)}:
            if (stand_in := self._digest(word)) in self._unmet:
                self.values[stand_in] = word
        met = self._unmet & self.values.keys()
        self._unmet -= met
        self.mask.add({"secrets": [self.values[stand_in] for stand_in in met]})
        return bool(met)

    @property
    def has_unmet(self) -> bool:
        return bool(self._unmet)

    @property
    def has_foreign(self) -> bool:
        """Whether some stand-ins were made with another key, and so can never be recognised."""
        own = self._digest("")[_KEY_ID] if self._unmet else ""
        return any(stand_in[_KEY_ID] != own for stand_in in self._unmet)

    def _value_of(self, found: re.Match[str]) -> str:
        if found[1] not in self.values:
            self._unmet.add(found[1])
        return self.values.get(found[1], found[0])

    def _hide_in_text(self, text: str) -> str:
        return _through_data(text, self.mask.text(text, self.of), self.hide)

    def of(self, value: str | int) -> str:
        self.values[stand_in := self._digest(str(value))] = str(value)
        return stand_in if isinstance(value, str) else f"{stand_in}-n"

    def _digest(self, value: str) -> str:
        self._key = self._key or hashlib.blake2b(os.fsencode(self._get_key())).digest()
        data = value.encode(errors="surrogatepass")
        digest = hashlib.blake2b(data, key=self._key[2:], digest_size=8).hexdigest()
        return STAND_IN_START + f"{self._key[:2].hex()}{digest}".translate(_AS_LETTERS)


class NumberedStandIns(StandIns):
    """For a file that no conversation goes on from. It needs no key, and is the same everywhere."""

    def __init__(self, mask: Mask) -> None:
        super().__init__(mask, key=str)
        self._numbers: dict[str, int] = {}

    def _digest(self, value: str) -> str:
        number = self._numbers.setdefault(value, len(self._numbers))
        return STAND_IN_START + f"{number:020x}".translate(_AS_LETTERS)


def in_contents(record: Any, change: Callable[[Any], Any]) -> Any:
    """A copy of a stored record in which what was said and sent is changed, and its frame is not.

    A password may well be `user`, and a code may be a part of a timestamp.
    """
    if isinstance(record, list | tuple):
        return [in_contents(item, change) for item in record]
    if not isinstance(record, dict):
        return record
    if isinstance(properties := record.get("properties"), dict):
        changed = {name: _with_default(name, item, change) for name, item in properties.items()}
        record = {**record, "properties": changed}
    return {
        key: change(item)
        if key in _CONTENTS or (key == "content" and isinstance(item, str))
        else in_contents(item, change)
        for key, item in record.items()
    }


def _with_default(name: str, schema: Any, change: Callable[[Any], Any]) -> Any:
    """A parameter's default is a value under that parameter's name, which may be a credential's."""
    if not isinstance(schema, dict) or "default" not in schema:
        return schema
    (default,) = change({name: schema["default"]}).values()
    return {**schema, "default": default}


def _through_data(text: str, changed: str, change: Callable[[Any], Any]) -> str:
    """A text that holds data is changed as data, so that its numbers and escapes stay valid."""
    if changed == text or not isinstance(data := parse_result(text.strip()), dict | list):
        return changed
    return changed if (new := change(data)) == data else dumps(new)


def _candidates(value: Any) -> Iterator[str]:
    """Each value in some data, and each word of its texts."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _candidates(item)
    elif isinstance(value, str):
        yield value
        if isinstance(data := parse_result(value.strip()), dict | list):
            yield from _candidates(data)
            return
        for word in {word for pattern in _WORDS for word in pattern.findall(value)}:
            yield from (word, word.rstrip(".,;:)"), word.rstrip(".,;:)!?"))
    elif type(value) is int:
        yield str(value)


def key_in(folder: Path) -> str:
    """The environment's key, else the one in a folder, which is made if there is none."""
    if key := os.environ.get(KEY_VARIABLE):
        return key
    if not (path := folder / KEY_FILE).exists():
        scratch = folder / f".{secrets.token_hex(8)}.tmp"
        with open(scratch, "x", opener=partial(os.open, mode=0o600)) as file:
            file.write(secrets.token_hex(32))
        with suppress(FileExistsError):  # Of several processes, the first decides.
            path.hardlink_to(scratch)
        scratch.unlink()
    return path.read_text()


def users_key() -> str:
    """The key of this user on this machine. Without a home, it lasts as long as the process."""
    try:
        return key_in(cache_folder())
    except OSError:
        return _PROCESS_KEY
