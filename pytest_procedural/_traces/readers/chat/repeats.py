"""Each request repeats its conversation so far.

`Continuations` finds which conversation that is, and `SeenHistory` what is new in the request.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from pytest_procedural._base.json_data import dumps
from pytest_procedural._traces.model import Item, Message, Result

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


class SeenHistory:
    """All that one agent's model was sent and answered.

    A history may be trimmed or rewritten between requests, so what is new comes after the last
    prefix that was sent before, or the last answer of the model's that it repeats.
    """

    def __init__(self) -> None:
        self._prefixes: set[int] = set()
        self._answers: set[Hashable] = set()

    def answered(self, items: Iterable[Item]) -> None:
        self._answers.update(mark for item in items for mark in _marks(item))

    def take(self, history: Sequence[Item], turn: Hashable = None) -> int:
        """Note a request's history, and give the position at which its new items start.

        Where the provider keeps the history, the same words in another `turn` are new.
        """
        carried = any(isinstance(item, Message) and item.by == "agent" for item in history)
        start, prefix = 0, 0
        for position, item in enumerate(history, 1):
            marks = _marks(item)
            prefix = hash((prefix, marks))
            key = prefix if carried else hash((prefix, turn))
            if key in self._prefixes or not self._answers.isdisjoint(marks):
                start = position
            self._prefixes.update((prefix, key))
        return start


def _marks(item: Item) -> tuple[Hashable, ...]:
    """What an item is known by within one conversation, where its ids do not change."""
    if isinstance(item, Result):
        return ((item.id, item.text),)
    calls = tuple((made.id, made.tool) for made in item.calls)
    return calls or ((item.by, item.text.strip()),)


def _prefixes(transcript: Sequence[Signature], scope: Hashable) -> list[int]:
    found = [hash(scope)]
    for signature in transcript:
        found.append(hash((found[-1], signature)))
    return found[1:]
