"""A log of every request repeats a conversation as it grows. This finds what continues what."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from pytest_procedural._base.json_data import dumps
from pytest_procedural._traces.model import Item, Message

#: One text, call or result. A transcript is the list of a conversation's signatures.
Signature = tuple[str, ...]


def signatures(items: Iterable[Item]) -> list[Signature]:
    """What stays the same when items are sent again, whatever their ids and their grouping."""
    found: list[Signature] = []
    for item in items:
        if not isinstance(item, Message):
            found.append(("result", item.text))
            continue
        if text := item.text.strip():
            found.append((item.by, text))
        for call in item.calls:
            args = (
                call.args if isinstance(call.args, str) else sorted(map(dumps, call.args.items()))
            )
            found.append(("call", call.tool, *args))
    return found


class Continuations:
    """The conversations that are open, each known by all that has happened in it."""

    def __init__(self) -> None:
        self._open: defaultdict[Hashable, list[int]] = defaultdict(list)

    def open(self, number: int, transcript: Sequence[Signature], scope: Hashable = None) -> None:
        if transcript:
            self._open[_prefixes(transcript, scope)[-1]].append(number)

    def take(self, transcript: Sequence[Signature], scope: Hashable = None) -> int | None:
        """The longest open conversation that a transcript begins with. Each is taken only once."""
        for prefix in reversed(_prefixes(transcript, scope)):
            if numbers := self._open.get(prefix):
                return numbers.pop()
        return None


def _prefixes(transcript: Sequence[Signature], scope: Hashable) -> list[int]:
    found = [hash(scope)]
    for signature in transcript:
        found.append(hash((found[-1], signature)))
    return found[1:]
