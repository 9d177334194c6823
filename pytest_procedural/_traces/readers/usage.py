"""Counts of tokens, under the names that providers and frameworks give them."""

from collections.abc import Iterable
from typing import Any

from pytest_procedural._traces.answers.failure import normalized_key
from pytest_procedural._traces.model import Tokens
from pytest_procedural._traces.readers.coercion import decoded, dig, first, number, plain

_INPUT = ("inputtokens", "prompttokens", "prompttokencount", "requesttokens", "input", "prompt")
_OUTPUT = (
    *("outputtokens", "completiontokens", "candidatestokencount", "responsetokens"),
    *("output", "completion"),
)
_TOTAL = ("totaltokens", "totaltokencount", "total", "tokens")
#: Anthropic counts cached input apart. Other providers include it, and some repeat these keys.
_CACHED = ("cachereadinputtokens", "cachecreationinputtokens")
_HOLDERS = ("usage", "usage_metadata", "usageMetadata", "token_usage")


def read_tokens(usage: Any) -> Tokens | None:
    """The tokens in a record of counts or in a bare total, or None if there are none."""
    if not isinstance(usage := plain(decoded(usage)), dict):
        usage = {"total": usage}
    counts = {normalized_key(k): int(n) for k, v in usage.items() if (n := number(v)) is not None}
    given, made, total = (first(counts, *names) for names in (_INPUT, _OUTPUT, _TOTAL))
    if total is None and given is not None and made is not None:
        given += sum(counts.get(key, 0) for key in _CACHED) if "inputtokens" in counts else 0
        total = given + made
    # No call to a model is free, so a zero is a default that nothing filled in.
    return Tokens(total, given, made) if total else None


def tokens_of(record: Any) -> Tokens | None:
    """What a message or a reply says that it used."""
    record = plain(record)
    for place in (record, *(dig(record, key) for key in ("kwargs", "data", "metadata"))):
        if isinstance(place, dict) and (usage := first(place, *_HOLDERS)) is not None:
            return read_tokens(usage)
    return None


def total_tokens(counts: Iterable[Tokens | None]) -> Tokens | None:
    """The sum over a trace's model calls, or None if one lacks a count: a part would mislead."""
    known = []
    for count in counts:
        if count is None:
            return None
        known.append(count)
    if not known:
        return None
    return Tokens(
        total=sum(count.total for count in known),
        input=total_of(count.input for count in known),
        output=total_of(count.output for count in known),
    )


def total_of(amounts: Iterable[Any]) -> Any:
    """The sum, if there are amounts and none is missing."""
    found = [*amounts]
    return sum(found) if found and None not in found else None
