"""All that is known of the tools: from packs, from definitions, and from real calls."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from pytest_procedural._authoring.shapes import (
    ANY,
    Shape,
    from_schema,
    infer_schema,
    of_type,
    union,
)
from pytest_procedural._base.errors import InputError
from pytest_procedural._engine.expressions.event import EvaluationState, Event, Header
from pytest_procedural._engine.expressions.values import RECORD, BadArgument, Unknown
from pytest_procedural._engine.language.pack import Pack
from pytest_procedural._engine.language.patterns import Pattern
from pytest_procedural._engine.language.toolbox import Spellings, Toolbox
from pytest_procedural._engine.language.tools import Tool, most_specific, narrow_result
from pytest_procedural._traces.answers.envelopes import read_answer
from pytest_procedural._traces.model import Call, Message, Pairing, Party, Result, Trace
from pytest_procedural._traces.readers.decoding import read_document
from pytest_procedural._traces.readers.definitions import read_tools
from pytest_procedural._traces.tool_names import ToolName, tool_key, tool_pattern

Definitions = Mapping[str, dict[str, Any]]


def load_definitions(path: Path) -> Definitions:
    document = read_document(path)
    try:
        definitions = read_tools(document)
    except InputError as error:
        raise InputError(path, error.cause) from None
    if not definitions:
        raise InputError(path, "it defines no tool.")
    return definitions


class CallAndResult(NamedTuple):
    by: Party
    message: int
    call: Call
    result: Result | None


def calls_with_results(trace: Trace) -> list[CallAndResult]:
    """Each call of a trace, with its result."""
    found: list[CallAndResult] = []
    pairing = Pairing()
    for item in trace.messages:
        if isinstance(item, Result):
            if (position := pairing.answered(item.id)) is not None:
                found[position] = found[position]._replace(result=item)
        elif isinstance(item, Message) and item.calls:
            pairing.asked([(call.id, len(found) + n) for n, call in enumerate(item.calls)])
            found += (CallAndResult(item.by, item.index, call, result=None) for call in item.calls)
    return found


@dataclass(eq=False)
class KnownTool:
    """One tool, with all that the packs, the definitions and the traces show of it."""

    name: str
    declared: list[Tool] = field(default_factory=list)
    definitions: list[dict[str, Any]] = field(default_factory=list)
    uses: list[CallAndResult] = field(default_factory=list)
    failed_if: Pattern | None = None
    answer: Pattern | None = None  #: Where the packs say that its answer lies.

    def sent(self) -> list[dict[str, Any]]:
        return [use.call.args for use in self.uses if isinstance(use.call.args, dict)]

    def received(self) -> list[Any]:
        """What `result` is at each distinct result that is no failure."""
        uses = {use.result.text: use for use in self.uses if use.result and not use.result.failed}
        events = [self._event(text, uses[text].call) for text in sorted(uses)]
        return [event.parsed for event in events if not event.failed]

    def _event(self, text: str, call: Call) -> Event:
        answer = read_answer(text)
        state = EvaluationState(Header(), Toolbox({}, Spellings(), offered=None, solo=False))
        event = Event(state, "result", "agent", 0, answer.text, tool=self.name, args=call.args)
        event.parsed = answer.value
        if self.failed_if and self.failed_if.condition:
            with suppress(Unknown, BadArgument):
                event.failed = self.failed_if.condition.run(event)
        narrow_result(self.answer, event)
        return event

    @cached_property
    def args(self) -> Shape:
        """The definitions that an agent was given go before a pack's, as they do in a verdict."""
        schemas = [*filter(None, self.definitions)]
        schemas = schemas or [t.spec.parameters for t in self.declared if t.spec.parameters]
        if schemas:
            return union(from_schema(schema, self.name, from_args=True) for schema in schemas)
        if sent := self.sent():
            return from_schema(infer_schema(sent), self.name, from_args=True, observed=True)
        return of_type(RECORD)

    @cached_property
    def result(self) -> Shape:
        schemas = [tool.spec.returns for tool in self.declared if tool.spec.returns]
        shapes = [from_schema(schema, self.name, from_args=False) for schema in schemas]
        if received := self.received():
            shapes.append(
                from_schema(infer_schema(received), self.name, from_args=False, observed=True)
            )
        return union(shapes) or ANY

    def fits(self, pattern: Pattern) -> bool:
        groups = {group for tool in self.declared for group in tool.groups}
        # A solo agent has the user's tools too, but a user never has the agent's.
        agents_own = self.declared and all(tool.spec.by == "agent" for tool in self.declared)
        if pattern.by == "user" and agents_own and all(use.by == "agent" for use in self.uses):
            return False
        # Lint checks a contract against each tool that it could meet on some server.
        anywhere = replace(pattern, tools=tuple(map(tool_pattern, pattern.tools)))
        return anywhere.covers(pattern.by, ToolName(tool_key(self.name)), groups)


class ToolCatalog:
    def __init__(
        self, packs: Iterable[Pack], definitions: Definitions | None, traces: Sequence[Trace]
    ) -> None:
        self.tools: dict[str, KnownTool] = {}
        declared: dict[ToolName, Tool] = {}
        answers: list[Pattern] = []
        failures: list[Pattern] = []
        for pack in packs:
            answers += pack.answers
            failures += pack.failures
            declared |= pack.tools
            for tool in pack.tools.values():
                self._tool(tool.name).declared.append(tool)
        for listing in [definitions] if definitions else [trace.tools or {} for trace in traces]:
            for name, schema in listing.items():
                if schema not in (known := self._tool(name).definitions):
                    known.append(schema)
        #: True if all tools are listed here. Otherwise one may merely never have been called.
        self.complete = any(tool.definitions for tool in self.tools.values())
        spellings = Spellings(tool.name for tool in declared.values())
        toolbox = Toolbox(declared=declared, spellings=spellings, offered=None, solo=False)
        for trace in traces:
            for pair in calls_with_results(trace):
                call = toolbox.unwrap(pair.call)
                self._tool(call.tool).uses.append(pair._replace(call=call))
        for key, found in self.tools.items():
            groups = {group for tool in found.declared for group in tool.groups}
            found.failed_if = most_specific(failures, "agent", ToolName(key), groups)
            found.answer = most_specific(answers, "agent", ToolName(key), groups)

    def _tool(self, name: str) -> KnownTool:
        if (key := tool_key(name)) not in self.tools:
            self.tools[key] = KnownTool(name.strip()[-len(key) :])
        return self.tools[key]

    def covered(self, pattern: Pattern) -> Iterator[KnownTool]:
        return (tool for _, tool in sorted(self.tools.items()) if tool.fits(pattern))
