"""What is known about the tools of a conversation, from its packs and from its own header."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any, Literal

from msgspec.structs import replace

from pytest_procedural._base.json_data import as_json_text
from pytest_procedural._engine.expressions.event import Event
from pytest_procedural._engine.expressions.node import EVERY_ARGUMENT, CompileError
from pytest_procedural._engine.expressions.values import NotProvided, Unknown, preview
from pytest_procedural._engine.language.passages.outline import label_key, outline_of
from pytest_procedural._engine.language.patterns import DECLARED_GROUPS
from pytest_procedural._engine.language.spec import DispatchSpec
from pytest_procedural._engine.language.tools import InvalidArguments, Schema, Tool, compile_schema
from pytest_procedural._traces.answers.parsing import parse_result
from pytest_procedural._traces.model import Call
from pytest_procedural._traces.tool_names import ToolName, identify

_LIST_TOOLS = "Record the tools' definitions with the trace, or declare them under `tools`."


class Spellings:
    """The names that some packs use for tools, which tell how to take a name in a trace."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        """Of several spellings of one name, the last wins."""
        written = {ToolName.of(name): name.strip() for name in names}
        self._written = {key: name for key, name in written.items() if "*" not in name}
        self._tools = {key.tool for key in self._written}
        self._servers = {key.server for key in written if key.server}
        self.identify = lru_cache(maxsize=1024)(self._identify)
        self.spell = lru_cache(maxsize=1024)(self._spell)

    def __contains__(self, name: ToolName) -> bool:
        return name.lookup(self._written) is not None

    def _identify(self, name: str) -> ToolName:
        return identify(name, self._tools, self._servers)

    def _spell(self, name: str) -> str:
        """The name as the packs write it, so that `tool == "..."` holds for any variant."""
        found = self.identify(name)
        written = self._written.get(ToolName(found.tool)) or self._written.get(found)
        return written or name.strip()[-len(found.tool) :]


class Toolbox:
    def __init__(
        self,
        declared: dict[ToolName, Tool],
        spellings: Spellings,
        offered: dict[str, dict[str, Any]] | None,
        solo: bool,
    ) -> None:
        """The definitions that the agent was really `offered` go before those of the packs."""
        self.declared = declared
        self.identify, self.spelling = spellings.identify, spellings.spell
        self._offered = {self.identify(name): schema for name, schema in (offered or {}).items()}
        self._known = dict.fromkeys(self._offered, True) or {
            name: True for name, tool in declared.items() if solo or tool.spec.by == "agent"
        }
        self._schemas: dict[ToolName, Schema] = {}
        self._dispatchers = {n: t.spec.dispatches for n, t in declared.items() if t.spec.dispatches}

    def dispatches(self, name: str) -> DispatchSpec | None:
        return self.identify(name).lookup(self._dispatchers) if self._dispatchers else None

    def unwrap(self, call: Call) -> Call:
        """The call as contracts see it: one to a dispatcher is one to the tool that it names."""
        if not self._dispatchers:
            return call
        while (keys := self.dispatches(call.tool)) and isinstance(call.args, dict):
            rest = {**call.args}
            if not isinstance(inner := rest.pop(keys.tool, None), str) or not inner.strip():
                break
            args = _as_arguments(rest.get(keys.args)) if keys.args else rest
            call = replace(call, tool=inner, args=args)
        return call

    def _wrapper(self, event: Event) -> Event | None:
        """The call as it was sent, if that was to a dispatcher that named the event's tool."""
        request = event.request or event
        if not self._dispatchers or request.call is None:
            return None
        if self.unwrap(sent := request.calls[request.call]) is sent:
            return None
        name, server = self.spelling(sent.tool), self.identify(sent.tool).server
        return replace(request, tool=name, server=server, args=sent.args, call=None)

    def via(self, event: Event) -> str | None:
        wrapper = self._wrapper(event)
        return None if wrapper is None else wrapper.tool

    def key(self, name: str) -> str:
        return self.identify(name).tool

    def describe(self, call: Call) -> dict[str, Any]:
        """A call as expressions see it among `calls`."""
        call = self.unwrap(call)
        server = self.identify(call.tool).server
        record = {"tool": self.spelling(call.tool), "args": call.args}
        return record if server is None else {**record, "server": server}

    def effect(self, event: Event) -> Literal["read", "write"] | None:
        tool = _name(event).lookup(self.declared) if event.tool else None
        return None if tool is None or tool.spec.effect == "none" else tool.spec.effect

    def is_read(self, call: Call) -> bool:
        tool = self.identify(self.unwrap(call).tool).lookup(self.declared)
        return tool is not None and tool.spec.effect == "read"

    def names_a_read(self, written: str) -> bool:
        tool = ToolName.of(written).lookup(self.declared)
        return written == "reads" or (tool is not None and tool.spec.effect == "read")

    def may_look_up_with(self, written: str) -> bool:
        """Whether a pack's name or pattern can stand for a tool of the agent's that is no write.

        Where nothing lists the agent's tools, it is taken to have those that the pack names.
        """
        if written in DECLARED_GROUPS and written != "reads":
            return False
        available = {**self._known, **self.declared} if self._dispatchers else self._known
        if not self._offered and "*" not in written and written != "reads":
            name = ToolName.of(written)
            available = available if name.lookup(self.declared) else {name: True}
        for name in available or [ToolName.of(written)]:
            tool = name.lookup(self.declared)
            groups = tool.groups if tool else frozenset()
            named = "reads" in groups if written == "reads" else name.matches(written)
            if named and "writes" not in groups:
                return True
        return False

    def is_stated(self, event: Event, words: str) -> bool:
        # As with `rests_on`, the want of a policy switches nothing off.
        return not (policy := event.memory.header.policy) or bool(
            self._stating(policy, event, words)
        )

    def stated_number(self, event: Event, words: str) -> float:
        if not (policy := event.memory.header.policy):
            raise NotProvided.because("the trace records no policy", "Record the policy with it.")
        sentences = self._stating(policy, event, words)
        numbers = {n for one in sentences for n in outline_of(policy).numbers_for(words, one)}
        if len(numbers) != 1:
            reason = f"the policy has {len(numbers)} numbers for {preview(words)}"
            raise Unknown.because(reason, "Quote words that stand around just one `<n>`.")
        return numbers.pop()

    def _stating(self, policy: str, event: Event, words: str) -> list[int]:
        """The policy's sentences with these words, but for those under another tool's name."""
        own, outline = _name(event).tool, outline_of(policy)
        tools = [own, *(name.tool for name in (*self.declared, *self._offered))]
        names = {label_key(tool): tool for tool in tools}
        return [
            n for n in outline.pick(words) if not own or outline.tool_of(n, names) in (None, own)
        ]

    def knows(self, event: Event) -> bool:
        own = event.turn.tools if event.turn else None
        if own is None and not self._known:
            raise NotProvided.because("neither the trace nor a pack lists the tools", _LIST_TOOLS)
        name = _name(event)
        if wrapper := self._wrapper(event):
            # The agent is offered the dispatcher, and only a pack can list what lies behind it.
            if (known := self.knows(wrapper)) and not name.lookup(self.declared):
                raise NotProvided.because(f"no pack declares {preview(event.tool)}", _LIST_TOOLS)
            return known
        if own is not None:
            offers = map(self.identify, own)
            return any(
                offer.tool == name.tool
                and (offer.server == name.server or None in (offer.server, name.server))
                for offer in offers
            )
        return bool(name.lookup(self._known) or self._offers(name))

    def _offers(self, name: ToolName) -> list[dict[str, Any]]:
        """For a call that names no server, the schemas of all the offered tools of that name.

        A log may give a tool's server in its list of tools, and leave it out of the calls.
        """
        offers = [schema for offer, schema in self._offered.items() if offer.tool == name.tool]
        return offers if name.server is None else []

    def _only_offer(self, name: ToolName) -> dict[str, Any] | None:
        """The schema on which those offers agree. If they differ, the call may be to any."""
        offers = self._offers(name)
        return offers[0] if offers and all(offer == offers[0] for offer in offers) else None

    def problems(self, event: Event) -> list[str]:
        if wrapper := self._wrapper(event):
            with suppress(Unknown):
                if found := self.problems(wrapper):
                    return found
        if isinstance(event.args, str):
            return [f"the arguments are not a JSON object: {preview(event.args)}"]
        return self._schema(event).problems(event.args)

    def invalid_arguments(self, event: Event) -> InvalidArguments:
        if isinstance(event.args, str):
            return InvalidArguments(all=frozenset({EVERY_ARGUMENT}))
        try:
            return self._schema(event).invalid_arguments(event.args)
        except Unknown:
            return InvalidArguments()

    def _schema(self, event: Event) -> Schema:
        if (name := _name(event)) not in self._schemas:
            schema = tool.schema if (tool := name.lookup(self.declared)) else None
            if offered := name.lookup(self._offered) or self._only_offer(name):
                with suppress(CompileError):
                    schema = compile_schema(offered)
            if schema is None:
                raise NotProvided.because(
                    f"no schema is known for {preview(event.tool)}", _LIST_TOOLS
                )
            self._schemas[name] = schema
        return self._schemas[name]

    def meaning(self, event: Event) -> Any:
        call = event.request or event
        if call.meaning is None:
            tool = _name(event).lookup(self.declared)
            if tool is None or tool.meaning is None:
                raise NotProvided(f"{preview(event.tool)} declares no `idempotency`")
            call.meaning = _on_its_server(event, [tool.name, tool.meaning.run(call)])
        return call.meaning

    def subject(self, event: Event) -> Any:
        tool = _name(event).lookup(self.declared)
        if tool is None or tool.subject is None:
            return self.meaning(event)
        return _on_its_server(event, tool.subject.run(event))


def _as_arguments(value: Any) -> dict[str, Any] | str:
    """A dispatcher takes the inner call's arguments as a record, or as JSON text."""
    if value is None or value == "":
        return {}
    data = parse_result(value) if isinstance(value, str) else value
    return data if isinstance(data, dict) else as_json_text(value)


def _name(event: Event) -> ToolName:
    name = ToolName.of(event.tool)
    return name if name.server == event.server else ToolName(name.tool, event.server)


def _on_its_server(event: Event, value: Any) -> Any:
    """The same write on another server is another write."""
    return value if event.server is None else [event.server, value]
