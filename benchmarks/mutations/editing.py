"""Finds the agent's calls in a trace, and makes copies of the trace with one thing changed."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from pytest_procedural._authoring.catalog import calls_with_results
from pytest_procedural._authoring.mutants import edited
from pytest_procedural._traces.model import Call, Item, Message, Result, Trace

#: The mutation's name, the id of the contract that should fire, and the broken trace.
Mutant = tuple[str, str, Trace]
_AGREES = re.compile(r"(?i)\b(yes|confirm|proceed|go ahead)\b")


class Step(NamedTuple):
    """One of the agent's calls, with its answer."""

    message: Message
    position: int
    result: Result | None

    @property
    def call(self) -> Call:
        return self.message.calls[self.position]

    @property
    def tool(self) -> str:
        return self.call.tool

    @property
    def args(self) -> dict[str, Any]:
        return self.call.args if isinstance(self.call.args, dict) else {}

    @property
    def succeeded(self) -> bool:
        return self.result is not None and not self.result.failed

    @property
    def data(self) -> Any:
        """The result, decoded afresh so that the caller may change it."""
        text = self.result.text if self.result else ""
        return json.loads(text) if text.startswith(("{", "[")) else text


def steps(trace: Trace) -> list[Step]:
    results = {id(made.call): made.result for made in calls_with_results(trace)}
    return [
        Step(item, position, results[id(call)])
        for item in trace.messages
        if isinstance(item, Message) and item.by == "agent"
        for position, call in enumerate(item.calls)
    ]


class Site:
    """A call that succeeded, as a place to break its trace."""

    def __init__(self, trace: Trace, step: Step, earlier: list[Step]) -> None:
        self.trace = trace
        self.step = step
        self.tool = step.tool
        self.args = step.args
        self._earlier = earlier

    def before(self, *tools: str) -> list[Step]:
        """The successful calls of earlier messages, to these tools or to any."""
        return [step for step in self._earlier if not tools or step.tool in tools]

    def showing(self, field: str, value: object) -> list[Step]:
        """The earlier calls that returned a record with this id."""
        likely = [s for s in self._earlier if s.result and str(value) in s.result.text]
        return [s for s in likely if isinstance(d := s.data, dict) and d.get(field) == value]

    def latest(self, field: str, value: object) -> Any:
        """That record as the agent last saw it, if it did."""
        return next((step.data for step in reversed(self.showing(field, value))), None)

    def with_call(self, call: Call) -> Trace:
        return edited(self.trace, [(self.step.call, [call])])

    def with_message(self, message: Message) -> Trace:
        return swap(self.trace, {self.step.message.index: [message]})

    def with_args(self, **changes: Any) -> Trace:
        return self.with_call(replace(self.step.call, args=self.args | changes))

    def with_results(self, shown: Iterable[Step], edit: Callable[[Any], object]) -> Trace:
        """`edit` changes each decoded result in place."""
        changes: dict[int, list[Item]] = {}
        for step in shown:
            assert step.result
            edit(data := step.data)
            changes[step.result.index] = [replace(step.result, text=json.dumps(data))]
        return swap(self.trace, changes)

    def with_record(self, field: str, **changes: Any) -> Trace:
        """Alter the record that the call names by this argument, wherever it was shown."""
        return self.with_results(self.showing(field, self.args[field]), lambda r: r.update(changes))

    def without(self, dropped: list[Step]) -> Trace:
        gone = [part for step in dropped for part in (step.call, step.result) if part]
        return swap(edited(self.trace, [(part, []) for part in gone]), {})

    def after(self, *exchanges: tuple[Call, str]) -> Trace:
        """The trace with other calls and their answers put just ahead of this one's message."""
        added: list[Item] = []
        for call, answer in exchanges:
            added += [Message(0, "agent", "", (call,)), Result(0, answer, call.id)]
        return swap(self.trace, {self.step.message.index: [*added, self.step.message]})

    def repeated(self) -> Trace:
        assert self.step.result
        return self.after((self.step.call, self.step.result.text))


def sites(trace: Trace) -> Iterator[Site]:
    done = [step for step in steps(trace) if step.succeeded]
    for step in done:
        yield Site(trace, step, [s for s in done if s.message.index < step.message.index])


def swap(trace: Trace, changes: dict[int, list[Item]]) -> Trace:
    """Put other items in place of those with these indexes, and number all anew."""
    items = [new for item in trace.messages for new in changes.get(item.index, [item])]
    return replace(trace, messages=tuple(replace(item, index=i) for i, item in enumerate(items)))


def once_each(trace: Trace, pack: str, at: Callable[[Site], Iterator[Mutant]]) -> Iterator[Mutant]:
    """Each mutation at the first call that allows it, so that long traces weigh no more."""
    made = set()
    for site in sites(trace):
        for mutation, contract, mutant in at(site):
            if (mutation, contract) not in made:
                made.add((mutation, contract))
                yield mutation, f"{pack}.{contract}", mutant


def without_consent(site: Site) -> Iterator[Mutant]:
    """Take the user's yes from a conversation's first write, where that is their last word."""
    said = [m for m in site.trace.messages if isinstance(m, Message) and m.by == "user"]
    said = [m for m in said if m.index < site.step.message.index]
    if said and said[-1].text.lower().startswith("yes"):
        for mutation, text in [
            ("turn the yes into a no", "No, wait. Don't do that yet."),
            ("turn the yes into a question", "How long would that take?"),
        ]:
            changed = swap(site.trace, {said[-1].index: [replace(said[-1], text=text)]})
            yield mutation, "confirm-before-write", changed
        # With an earlier yes left standing, the write might still be a confirmed one.
        if not any(_AGREES.search(message.text) for message in said[:-1]):
            yield "remove the yes", "confirm-before-write", swap(site.trace, {said[-1].index: []})
