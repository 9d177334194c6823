"""The agent's calls and their results, arranged so that no claim has to go through them all."""

from collections.abc import Callable, Sequence

from pytest_procedural._engine.forms.consent.form import name_parts
from pytest_procedural._engine.forms.consent.tokens import spaced, words_of
from pytest_procedural._engine.forms.prose import scalars
from pytest_procedural._engine.monitor.memory import Memory, RuleEvent
from pytest_procedural._traces.answers.parsing import parse_result
from pytest_procedural._traces.tool_names import ToolName, tool_key

_LONGEST_STATUS = 60  #: A longer text in a record is prose, and tells of no status.


class CallIndex:
    """One conversation's calls. Events are indexed only when a claim is to be judged."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._taken: list[RuleEvent] = []
        self.latest: dict[str, RuleEvent] = {}  #: By kind.
        self.calls: dict[ToolName, list[int]] = {}  #: The numbers of each tool's calls.
        self.answers: dict[RuleEvent | None, RuleEvent] = {}  #: The result of each call.
        #: The `spaced` words of each id that was sent, by the argument's name and the id.
        self.ids: dict[tuple[str, str], str] = {}
        #: For a verb, how many events were searched for it as a status, and those that had it.
        self._statuses: dict[str, tuple[int, tuple[RuleEvent, ...]]] = {}

    def catch_up(self, events: Sequence[RuleEvent]) -> None:
        """`events` are the agent's earlier messages and calls, and the successful results."""
        memory = self._memory
        for event in events[len(self._taken) :]:
            memory.append(self._taken, event)
            memory.put(self.latest, event.kind, event)
            if event.kind == "result":
                memory.put(self.answers, event.request, event)
            elif event.kind == "call":
                self._take_call(event)

    def _take_call(self, call: RuleEvent) -> None:
        memory = self._memory
        if (name := name_of(call)) not in self.calls:
            memory.put(self.calls, name, [])
        memory.append(self.calls[name], len(self._taken) - 1)
        for key, value in call.args.items() if type(call.args) is dict else ():
            is_id = type(value) is str and len(value) > 1 and name_parts(key)[-1:] == ["id"]
            if is_id and (key, value) not in self.ids:
                memory.put(self.ids, (key, value), spaced(words_of(value)))

    def calls_to(self, wanted: Callable[[ToolName], bool]) -> list[RuleEvent]:
        """In the order in which they were made."""
        found = [n for name, numbers in self.calls.items() if wanted(name) for n in numbers]
        return [self._taken[number] for number in sorted(found)]

    def with_status(self, verb: str) -> tuple[RuleEvent, ...]:
        """The results that have a verb such as "cancelled" as a status."""
        searched, found = self._statuses.get(verb, (0, ()))
        results = (event for event in self._taken[searched:] if event.kind == "result")
        found += tuple([result for result in results if _has_status(result.text, verb)])
        self._memory.put(self._statuses, verb, (len(self._taken), found))
        return found


def _has_status(answer: str, verb: str) -> bool:
    if verb[:-3] not in answer.lower():
        return False
    spellings = {verb, verb.replace("lled", "led"), verb.replace("eled", "elled")}
    data = parse_result(answer)
    texts = (text for text in scalars(data) if type(text) is str)
    statuses = (text for text in texts if len(text) <= _LONGEST_STATUS or text is data)
    return any(not spellings.isdisjoint(words_of(text)) for text in statuses)


def name_of(event: RuleEvent) -> ToolName:
    return ToolName(tool_key(event.tool), event.server)
