"""The calls that spans have shown so far, and which of them a later span or request means."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from pytest_procedural._traces.model import Call, Message
from pytest_procedural._traces.readers.chat.repeats import signatures
from pytest_procedural._traces.tool_names import tool_key


@dataclass(eq=False)
class AskedCall:
    call: Call  #: The call as it now stands, under an id that no other call has.
    id: str  #: The id that the spans gave the call.
    asked: Call  #: The call as it was first recorded.
    place: int  #: The position of the call's message among the items.
    in_spans_only: bool = False  #: No model's output has it.
    shown_as: str = ""  #: The id that a later request gave the call, where that is another.
    ran: bool = False  #: A tool's span was matched to the call.
    ran_as: str = ""  #: The id in that span.
    is_held: bool = False  #: That span says that the call was put off.
    echoed: bool = False  #: The call's result was met in a later request.
    result: int | None = None  #: The result's position among the items.


class Batch:
    """The calls of an agent's latest turn, indexed so that a turn may have thousands."""

    def __init__(self) -> None:
        self.calls: list[AskedCall] = []
        self._by_id: defaultdict[str, list[AskedCall]] = defaultdict(list)
        self._by_arguments: defaultdict[Hashable, deque[AskedCall]] = defaultdict(deque)
        #: Calls that had not run when more were made, as where each is streamed as a turn.
        self._earlier: defaultdict[Hashable, deque[AskedCall]] = defaultdict(deque)
        self._not_echoed: deque[AskedCall] = deque()

    def start(self, calls: list[AskedCall]) -> None:
        for asked in self.calls:
            if not asked.ran and asked.result is None:
                self._earlier[_signature(asked.call)].append(asked)
        self.calls, self._not_echoed = calls, deque(calls)
        self._by_id.clear()
        self._by_arguments.clear()
        for asked in calls:
            self._by_id[asked.id].append(asked)
            self._by_arguments[_signature(asked.call)].append(asked)

    def run_by_id(self, made: Call) -> AskedCall | None:
        return (
            match([a for a in self._by_id.get(made.id, ()) if not a.ran], made) if made.id else None
        )

    def run_by_likeness(self, made: Call) -> AskedCall | None:
        """The call that has yet to run and has these arguments, else the first to that tool."""
        signature = _signature(made)
        for index in (self._by_arguments, self._earlier):
            alike = index.get(signature)
            while alike:
                if not (asked := alike.popleft()).ran:
                    return asked
        tool = tool_key(made.tool)
        return next((a for a in self.calls if not a.ran and tool_key(a.call.tool) == tool), None)

    def answered_by(self, id: str, *, is_stray: bool) -> AskedCall | None:
        """The call that a request's result answers. No call had the id of one that `is_stray`."""
        while self._not_echoed and self._not_echoed[0].echoed:
            self._not_echoed.popleft()
        if asked := next((a for a in self._by_id.get(id, ()) if not a.echoed), None):
            return asked
        by_alias = (a for a in self._not_echoed if not a.echoed and id and a.shown_as == id)
        by_order = (a for a in self._not_echoed if not a.echoed and (is_stray or not (a.id and id)))
        return (None if is_stray else next(by_alias, None)) or next(by_order, None)


def match(candidates: Iterable[AskedCall], made: Call) -> AskedCall | None:
    """The call that `made` repeats: by id, else by arguments, else the first to that tool."""
    candidates = [*candidates]
    named = [asked for asked in candidates if tool_key(asked.call.tool) == tool_key(made.tool)]
    same_id = [asked for asked in named + candidates if made.id and asked.id == made.id]
    same_args = [asked for asked in named if asked.call.args == made.args]
    return next(iter(same_id + same_args + named), None)


def _signature(made: Call) -> Hashable:
    return signatures([Message(0, "agent", calls=(Call(tool_key(made.tool), made.args),))])[0]
