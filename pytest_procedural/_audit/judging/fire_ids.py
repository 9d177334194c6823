"""Names each fire by what happened, so that a snapshot or a waiver can point at it."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator

from pytest_procedural._engine.expressions.event import Event
from pytest_procedural._engine.expressions.values import freeze, thaw
from pytest_procedural._engine.monitor.memory import Breach
from pytest_procedural._traces.masking.mask import Mask


def fire_ids(breaches: Iterable[Breach], task: str) -> Iterator[str]:
    """An id for each breach of one trace. The second of two equal ones ends in `-2`.

    The trial is no part of an id, since grouping and reordering renumber trials. Snapshots hold
    these ids, so a change to the recipe makes every accepted fire a new one. Credentials are no
    part of an id: it would change with each new token, and let a weak password be guessed.
    """
    met: Counter[str] = Counter()
    for breach in breaches:
        event = breach.event
        mask = event.memory.mask
        key = freeze(mask.data(thaw(breach.key)))
        what = (breach.contract.id, task, event.kind, event.by, _deed(event, mask), key)
        id = hashlib.sha256(
            ascii((*what, "unchecked") if breach.unchecked else what).encode()
        ).hexdigest()[:8]
        met[id] += 1
        yield id if met[id] == 1 else f"{id}-{met[id]}"


def _deed(event: Event, mask: Mask) -> object:
    """A message's words and calls, or else the one call that the event is about."""
    event = event.request or event
    if event.call is None:
        words, calls = mask.text(event.text).split(), event.calls
    else:
        words, calls = [], (event.calls[event.call],)
    return words, [(call.tool, freeze(mask.data(call.args))) for call in calls]
