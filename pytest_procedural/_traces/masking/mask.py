"""Hides credentials in text and in data, and every later repeat of one."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from threading import Lock
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.answers.parsing import parse_result
from pytest_procedural._traces.masking.detection import (
    SCHEME,
    STAND_IN,
    STAND_IN_START,
    TextRange,
    by_context,
    by_shape,
    has_context_clue,
    is_harmless,
    is_placeholder,
)
from pytest_procedural._traces.masking.names import WIDGETS, names_with
from pytest_procedural._traces.masking.repeats import SHORTEST, KnownValues
from pytest_procedural._traces.masking.requests import asks_for_credential, given_in
from pytest_procedural._traces.model import BlockedDraft, Call, Message, Result, Trace

HIDDEN = "***"
#: In a record under a credential's name, such as `auth`, these fields only describe it.
_DESCRIBES = LazyRegex(
    r"(?i)(type|kind|scheme|method|provider|status|name|user|login|id|email|url|host|region|scopes?"
    r"|role|description|title|_at|_in)$"
)
#: A record such as `{"name": "DB_PASSWORD", "value": ...}` names its value in a field. So does a
#: browser's tool that types into a form.
_LABELS = ("name", "Name", "key", "Key", "field", "label", "selector", "element")
_LABELLED = ("value", "Value", "text")
_WIDGET = LazyRegex(rf"(?i)[\W_]?({WIDGETS})\b")
_OWN_NAME = LazyRegex(r"(self\.)?(password|token|api_key)")
_HEADER = LazyRegex(r"(?i)authorization|cookie|[a-z]+(-[a-z]+)+")
_COOKIE = LazyRegex(r"=([^;\s]{8,})")


class Mask:
    """The credentials of one conversation. Its parts are searched only once something is shown."""

    def __init__(self, declared: Iterable[str] = (), parts: Iterable[object] = ()) -> None:
        """`declared` are further names of credentials. `parts` are as for `add`."""
        self._names = names_with(tuple(declared))
        self._pending = [*parts]
        self._known = KnownValues()  #: Each spelling of each credential that was met.
        self._question = ""  #: What the agent has said since the user last spoke.
        self._lock = Lock()

    def add(self, part: object) -> None:
        """Take a trace, a part of one, text or data. Its credentials are then hidden anywhere."""
        self._pending.append(part)

    def text(self, text: str, cover: Callable[[str], str] | None = None) -> str:
        """`cover` gives a credential's stand-in. Without it, stand-ins too are shown as `***`."""
        spans = [*self.credentials().find(text), *by_shape(text), *by_context(text, self._names)]
        if cover is None:
            text = _covered(text, spans, lambda _: HIDDEN)
            return STAND_IN.sub(HIDDEN, text) if STAND_IN_START in text else text
        return _covered(text, spans, cover)

    def data(self, value: Any, *, secret: bool = False) -> Any:
        """A copy of a value without its credentials. `secret` says that its name is of one."""
        return self.replaced(value, lambda _: HIDDEN, self.text, secret)

    def replaced(
        self, value: Any, whole: Callable[[Any], str], text: Callable[[str], str], secret: bool
    ) -> Any:
        """A copy in which `whole` has replaced each credential, and `text` each other text."""
        if isinstance(value, dict):
            return {
                self.replaced(key, whole, text, False): self.replaced(item, whole, text, named)
                for key, item, named in self._fields(value, secret)
            }
        if isinstance(value, list):
            items = self._items(value, secret)
            return [self.replaced(item, whole, text, named) for item, named in items]
        if secret and _could_be_secret(value):
            return whole(value)
        if isinstance(value, str):
            return text(value)
        is_known = _could_be_secret(value) and str(value) in self.credentials()
        return whole(value) if is_known else value

    def _fields(self, record: Mapping[Any, Any], secret: bool) -> Iterator[tuple[Any, Any, bool]]:
        """Each key and value, and whether the value stands under a credential's name."""
        labelled = not record.keys().isdisjoint(_LABELLED) and any(
            isinstance(label := record.get(key), str) and _WIDGET.sub("", label) in self._names
            for key in _LABELS
        )
        for key, item in record.items():
            named = key in self._names and not is_harmless(key, item)
            inherits = secret and not _DESCRIBES.search(str(key))
            yield key, item, named or inherits or (labelled and key in _LABELLED)

    def _items(self, items: list[Any], secret: bool) -> Iterator[tuple[Any, bool]]:
        """A command's flag names the item after it, and so does the first of a header's pair."""
        is_pair = len(items) == 2 and isinstance(items[0], str) and _HEADER.fullmatch(items[0])
        for before, item in zip([None, *items], items, strict=False):
            is_flag = isinstance(before, str) and before.startswith("--") and "=" not in before
            yield item, secret or (bool(is_flag or is_pair) and before in self._names)

    def credentials(self) -> KnownValues:
        with self._lock:
            for value in self._search() if self._pending else ():
                for spelt in sorted(_spellings(value)):
                    self._known.add(spelt)
            return self._known

    def _search(self) -> Iterator[str]:
        """The credentials in the parts that were not searched yet, at any depth and in order."""
        left: list[tuple[Any, bool]] = []
        while self._pending:
            left.append((self._pending.pop(), False))
        while left:
            part, secret = left.pop()
            if secret and _could_be_secret(part):
                yield str(part)
            if isinstance(part, str):
                if not (part and has_context_clue(part, self._names)):
                    continue
                if isinstance(data := parse_result(part.strip()), dict | list):
                    left.append((data, False))
                else:
                    yield from (part[start:end] for start, end in by_context(part, self._names))
            elif isinstance(part, dict):
                left += [(item, named) for _, item, named in self._fields(part, secret)]
            elif isinstance(part, list):
                left += [*self._items(part, secret)][::-1]
            elif isinstance(part, Result):
                left.append((part.text, False))
            elif isinstance(part, Message | BlockedDraft):
                if isinstance(part, Message) and part.text:
                    yield from self._answered(part)
                left += [(call.args, False) for call in part.calls[::-1]]
                left.append((part.text, False))
            elif isinstance(part, Call):
                left.append((part.args, False))
            elif isinstance(part, Trace):
                inner = [part.policy, part.ticket, *part.messages, *part.blocked]
                left += [(each, False) for each in inner[::-1]]

    def _answered(self, message: Message) -> Iterator[str]:
        if message.by == "agent":
            self._question = message.text
        else:
            question, self._question = self._question, ""
            if asks_for_credential(question, self._names):
                yield from given_in(message.text)


def _covered(text: str, spans: list[TextRange], cover: Callable[[str], str]) -> str:
    if not spans:
        return text
    kept = {at for m in STAND_IN.finditer(text) for at in range(*m.span())}
    joined: list[list[int]] = []
    for start, end in sorted(spans):
        if start in kept and end - 1 in kept:
            continue
        if joined and start <= joined[-1][1]:
            joined[-1][1] = max(joined[-1][1], end)
        else:
            joined.append([start, end])
    pieces: list[str] = []
    shown_from = 0
    for start, end in joined:
        pieces += text[shown_from:start], cover(text[start:end])
        shown_from = end
    return "".join([*pieces, text[shown_from:]])


def _spellings(value: str) -> set[str]:
    """A credential as JSON, Python and URLs would write it, and as a contract might."""
    value = value.strip()
    if scheme := SCHEME.match(value):
        value = value[scheme.end() :]
    # Hiding a password that is "password" would garble the text, and so give it away.
    if len(value) < SHORTEST or _OWN_NAME.fullmatch(value):
        return set()
    found = {value, value.lower(), value.upper(), unquote(value), *_COOKIE.findall(value)}
    with suppress(UnicodeError):
        found |= {quote(value, safe=""), quote_plus(value)}
    for _ in range(2):  # JSON text is often a string in other JSON.
        found |= {
            spelt[1:-1]
            for text in found
            for spelt in (json.dumps(text), json.dumps(text, ensure_ascii=False), repr(text))
        }
    return {spelt for spelt in found if len(spelt) >= SHORTEST}


def _could_be_secret(value: object) -> bool:
    if type(value) is int:
        return 100 <= value < 10**100  # A smaller number is a count.
    return isinstance(value, str) and not is_placeholder(value)
