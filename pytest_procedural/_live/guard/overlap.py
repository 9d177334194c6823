"""Finds the events that two guards both recorded, because their store was out.

One guard sees a turn happen, and the next reads it from the framework's history. While neither
can tell the other, each makes an entry for it, and gives its calls names of its own.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from pytest_procedural._base.json_data import Json

#: The entries under these keys name one call.
_ABOUT_A_CALL = ("decided", "stage", "mark")


class Overlap:
    """Of two entries for one event, the one that reached the store first is kept."""

    def __init__(self) -> None:
        self._ours: dict[str, str] = {}  #: By a call's name in the store, this guard's name for it.
        self._stored: dict[str, str] = {}  #: The reverse.

    def incoming(self, entry: Json) -> Json:
        return _renamed(entry, self._ours)

    def outgoing(self, entry: Json) -> Json:
        return _renamed(entry, self._stored)

    def shared(
        self, arrived: Sequence[Json], unsaved: Sequence[Json], hide: Callable[[Json], Json]
    ) -> Iterator[tuple[int, int]]:
        """The positions in both lists of each event that is in both, whose calls become one."""
        waiting: dict[str, list[int]] = defaultdict(list)
        for position, entry in enumerate(unsaved):
            if event := _event(hide(entry)):
                waiting[event].append(position)
        for position, entry in enumerate(arrived):
            alike = waiting[_event(hide(self.incoming(entry)))]
            own = next((at for at in alike if _is_one_event(entry, unsaved[at])), None)
            if own is not None:
                alike.remove(own)
                names = zip(entry.get("refs", ()), unsaved[own].get("refs", ()), strict=False)
                for stored, ours in names:
                    self._ours[stored], self._stored[ours] = ours, stored
                yield position, own


def _event(entry: Json) -> str:
    """What every guard would record alike, so no time and no verdict. Empty for other entries."""
    if _is_result(entry):
        return json.dumps(entry["refs"])
    drafts = [(c["id"], c["tool"], c["args"]) for d in entry.get("blocked", ()) for c in d["calls"]]
    messages = [
        [(c["id"], c["name"], c["arguments"]) for c in message.get("tool_calls", ())]
        or [message["role"], message.get("content")]
        for message in entry.get("messages", ())
    ]
    return json.dumps([drafts, messages], sort_keys=True) if drafts or messages else ""


def _is_one_event(first: Json, second: Json) -> bool:
    """Whether two entries that are alike are of one event, and not of an event and its repeat."""
    if _is_result(first):
        return True
    if "blocked" in first:  # A history does not say which contracts stopped a draft.
        return not all(entry["blocked"][0]["contracts"] for entry in (first, second))
    return "history" in (first["origin"], second["origin"])


def _is_result(entry: Json) -> bool:
    """Whether it holds just the answer to a known call."""
    roles = [message["role"] for message in entry.get("messages", ())]
    return roles == ["tool"] and all(entry["refs"])


def _renamed(entry: Json, names: Mapping[str, str]) -> Json:
    if not names:
        return entry
    changed: Json = {
        key: {**about, "call": names.get(about["call"], about["call"])}
        for key in _ABOUT_A_CALL
        if (about := entry.get(key))
    }
    if "refs" in entry:
        changed["refs"] = [names.get(ref, ref) for ref in entry["refs"]]
    return entry | changed
