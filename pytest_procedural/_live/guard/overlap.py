"""Finds the events that two guards both recorded, because their store was out.

One guard sees a turn happen, and the next reads it from the framework's history. While neither
can tell the other, each makes an entry for it, and gives its calls names of its own.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

from pytest_procedural._base.json_data import Json

#: The entries under these keys name one call.
_ABOUT_A_CALL = ("decided", "stage", "mark")
_SAID = ("role", "content", "tool_calls", "answer_lost")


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
    ) -> dict[int, int]:
        """The position in `unsaved` of each event that has also arrived, by its position there.

        Both lists start at the same point of the conversation, so one must continue the other.
        If they differ anywhere, nothing is shared: to record an event twice is safer than to lose
        one, or to take events out of their order.
        """
        positions: dict[int, int] = {}
        ours = dict(self._ours)
        for (there, theirs), (here, own) in zip(_events(arrived), _events(unsaved), strict=False):
            if _content(hide(theirs)) != _content(hide(own)) or not _is_one(theirs, own, ours):
                return {}
            positions[there] = here
            ours.update(zip(theirs.get("refs", ()), own.get("refs", ()), strict=False))
        # Replayed after the shared events, one of these would undo what a later write did.
        if any("mark" in e or "decided" in e for e in arrived[: max(positions, default=0)]):
            return {}
        if _is_running(arrived):  # Only the guard that runs it can say what became of it.
            return {}
        self._ours, self._stored = ours, {own: stored for stored, own in ours.items()}
        return positions


def _events(entries: Sequence[Json]) -> Iterator[tuple[int, Json]]:
    """The entries that a history can show too, with their positions."""
    return ((position, entry) for position, entry in enumerate(entries) if _content(entry))


def _content(entry: Json) -> list[object]:
    """What every guard would record alike, so no time and no verdict."""
    drafts = [(c["id"], c["tool"], c["args"]) for d in entry.get("blocked", ()) for c in d["calls"]]
    messages = [m for m in entry.get("messages", ()) if m["role"] != "system"]
    return [*drafts, *({k: v for k, v in m.items() if k in _SAID} for m in messages)]


def _is_one(theirs: Json, own: Json, ours: Mapping[str, str]) -> bool:
    """Whether two entries that are alike are of one event, and not of an event and its repeat."""
    if "blocked" in theirs:  # A history does not say which contracts stopped a draft.
        return not all(entry["blocked"][0]["contracts"] for entry in (theirs, own))
    if _is_result(theirs):
        return bool(_renamed(theirs, ours)["refs"] == own["refs"])
    return "history" in (theirs["origin"], own["origin"])


def _is_running(entries: Sequence[Json]) -> bool:
    """Whether some call is made and started in these entries, and has no answer there."""
    started = {e["stage"]["call"] for e in entries if e.get("stage", {}).get("to") == "started"}
    made = {ref for entry in entries for ref in entry.get("refs", ())}
    answered = {ref for entry in filter(_is_result, entries) for ref in entry["refs"]}
    return bool(started & made - answered)


def _is_result(entry: Json) -> bool:
    return any(message["role"] == "tool" for message in entry.get("messages", ()))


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
