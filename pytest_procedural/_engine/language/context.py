"""Compiles the pieces of a pack, giving every mistake its file and line."""

from __future__ import annotations

import ast
import keyword
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from fnmatch import fnmatchcase

from msgspec import Struct, field
from msgspec.structs import replace

from pytest_procedural._base.errors import InputError, nearest
from pytest_procedural._base.place import Place
from pytest_procedural._engine.expressions.builders import join_conditions, list_node
from pytest_procedural._engine.expressions.compiler import Compiler, Locals, parse
from pytest_procedural._engine.expressions.event import Fact, Kind
from pytest_procedural._engine.expressions.evidence import Template
from pytest_procedural._engine.expressions.fields import HEADER
from pytest_procedural._engine.expressions.node import (
    CompileError,
    FieldNotAtEvent,
    Let,
    Node,
    Scope,
    Syntax,
)
from pytest_procedural._engine.language.facts import Feed
from pytest_procedural._engine.language.patterns import DECLARED_GROUPS, Pattern
from pytest_procedural._engine.language.spec import ContractSpec, EventSpec, FactSpec, PackSpec
from pytest_procedural._traces.times import read_duration
from pytest_procedural._traces.tool_names import tool_pattern

_EventSpecs = list[EventSpec | str]


_RESERVED = ("args", "result", "text", "tool")
_KINDS: tuple[Kind, ...] = ("call", "result", "error", "message")


class UnmatchedPer(InputError):
    """An event has a key of its own, and its contract has none of that length."""


@contextmanager
def at(place: Place) -> Iterator[None]:
    """Turns a `CompileError` into an `InputError` at this place, with the former as its cause."""
    try:
        yield
    except CompileError as error:
        raise InputError(place, str(error)) from error
    except RecursionError:
        raise InputError(place, "this is nested too deeply, or refers to itself.") from None


def kinds_of(patterns: Iterable[Pattern]) -> frozenset[Kind]:
    return frozenset(pattern.kind for pattern in patterns)


class Context(Struct, eq=False):
    """All that a pack, or one contract of it, can refer to by name."""

    scope: Scope
    tools: dict[str, str] = field(default_factory=dict)  #: Each `tool_key`'s declared spelling.
    groups: dict[str, list[str]] = field(default_factory=dict)
    events: dict[str, tuple[_EventSpecs, Place, Context]] = field(default_factory=dict)
    bound: Locals = field(default_factory=dict)  #: The variables of a trigger's `for`.

    def inherit(self, other: Context) -> None:
        self.scope.names.update(other.scope.names)
        self.tools.update(other.tools)
        self.groups.update(other.groups)
        self.events.update(other.events)

    def extended(self, spec: PackSpec | ContractSpec, place: Place) -> Context:
        """This context with the `let` and `events` of a pack or a contract added."""
        inner = Context(Scope(functions=self.scope.functions))
        inner.inherit(self)
        for name, specs in spec.events.items():
            inner.events[name] = specs, place / "events" / name, inner
        for head, body in spec.let.items():
            name, opened, rest = head.partition("(")
            parameters = (
                tuple(p.strip() for p in rest.removesuffix(")").split(",")) if opened else None
            )
            with at(where := place / "let" / head):
                inner.define(name, Let(body, parameters, inner.scope, where), *parameters or ())
                if isinstance(body, str):
                    parse(body)
        return inner

    def define(self, name: str, meaning: Let | Fact, *parameters: str) -> None:
        for word in (name, *parameters):
            if not word.isidentifier() or keyword.iskeyword(word):
                raise CompileError(f"`{word}` cannot be used as a name in expressions.")
        if name in _RESERVED:
            raise CompileError(f"`{name}` is a part of the event. Choose another name.")
        self.scope.names[name] = meaning

    def value(
        self,
        sources: str | list[str],
        kinds: frozenset[Kind],
        place: Place,
        names: Locals | None = None,
    ) -> Node:
        """One expression, or several as a list."""
        nodes = self._each(sources, kinds, place, names)
        return nodes[0] if len(nodes) == 1 else list_node(nodes)

    def condition(
        self,
        sources: str | list[str],
        kinds: frozenset[Kind],
        place: Place,
        names: Locals | None = None,
    ) -> Node:
        """One condition, or several that must all hold."""
        with at(place):
            return join_conditions("and", tuple(self._each(sources, kinds, place, names)))

    def _each(
        self, sources: str | list[str], kinds: frozenset[Kind], place: Place, names: Locals | None
    ) -> list[Node]:
        nodes, names = [], self.bound if names is None else names
        for position, source in enumerate([sources] if isinstance(sources, str) else sources):
            with at(where := place / position):
                nodes.append(Compiler(self.scope, kinds, where).compile(parse(source), names))
        return nodes

    def on_header(self, source: str | None, place: Place) -> Node | None:
        """Compile a condition that may read only a trace's header, such as `applies`."""
        if source is None:
            return None
        node = self.condition(source, frozenset({"start"}), place)
        if node.reads.facts or node.reads.asks_judge or node.reads.fields - HEADER:
            raise InputError(
                place, "this may depend only on `policy`, `solo`, `voice` and `domain`."
            )
        return node

    def template(self, text: str | None, kinds: frozenset[Kind], place: Place) -> Template | None:
        with at(place):
            return Template(text, lambda source: self.value(source, kinds, place)) if text else None

    def tool_names(self, names: list[str], place: Place) -> tuple[str, ...]:
        """The names, with groups written out. If tools are declared, each must be among them."""
        found: list[str] = []
        for position, name in enumerate(names):
            key = tool_pattern(name)
            known = name in self.groups or name in DECLARED_GROUPS or name == "*" or not self.tools
            if (
                not known
                and key not in self.tools
                and not any(fnmatchcase(t, key) for t in self.tools)
            ):
                choices = [*self.tools.values(), *self.groups, *DECLARED_GROUPS]
                raise InputError(
                    place / position, f"`{name}` is not among the `tools`.{nearest(name, choices)}"
                )
            found += self.groups.get(name, [name.strip()])
        return tuple(dict.fromkeys(found))

    def patterns(
        self, specs: _EventSpecs, place: Place, per: PerKey | None = None
    ) -> list[Pattern]:
        found = []
        for position, spec in enumerate(specs):
            where = place / position
            if not isinstance(spec, str):
                found.append(self._pattern(spec, where, per))
            elif spec in self.events:
                named, named_place, context = self.events[spec]
                with at(where):
                    found += context.patterns(named, named_place, per)
            elif spec in ("start", "end"):
                found.append(Pattern("start" if spec == "start" else "end", "agent", where))
            elif spec == "turn_end":
                # A message without calls leaves the agent nothing to wait for but the user.
                last = Context(Scope()).condition("len(calls) == 0", frozenset({"message"}), where)
                found.append(Pattern("message", "agent", where, condition=last))
            else:
                hint = nearest(spec, [*self.events, "start", "turn_end", "end"])
                raise InputError(
                    where, f"unknown event `{spec}`.{hint} A call is `{{call: {spec}}}`."
                )
        return found

    def _pattern(self, spec: EventSpec, place: Place, per: PerKey | None) -> Pattern:
        given = [kind for kind in _KINDS if getattr(spec, kind)]
        if len(given) != 1:
            raise InputError(place, "an event needs one of `call`, `result`, `error`, `message`.")
        kind, kinds = given[0], frozenset(given)
        if spec.message and "by" in spec.keys_given:
            raise InputError(place / "by", "`message` already says whose it is. Remove `by`.")
        if spec.per and (per is None or len(spec.per) != len(per.sources)):
            raise UnmatchedPer(place / "per", "the contract needs a `per` with as many parts.")
        loop, names = self._loop(spec.for_, kinds, place / "for", by_name=True)
        pattern = Pattern(kind, spec.message or spec.by, place, loop=loop, variables=names)
        if not spec.message:
            pattern = replace(pattern, tools=self.tool_names(getattr(spec, kind), place / kind))
        if spec.except_:
            if spec.message:
                raise InputError(place / "except", "a message has no tool. Remove `except`.")
            pattern = replace(pattern, excluded=self.tool_names(spec.except_, place / "except"))
        if spec.if_:
            condition = self.condition(spec.if_, kinds, place / "if", names)
            pattern = replace(pattern, condition=condition)
        if spec.agent:
            if pattern.by == "user":
                raise InputError(place / "agent", "the user is no agent. Remove `agent`.")
            # In a scope of its own, since a pack may have a fact with the name `agent`.
            own = Context(Scope()).condition(f"agent in {spec.agent!r}", kinds, place / "agent")
            both = pattern.condition and join_conditions("and", (own, pattern.condition))
            pattern = replace(pattern, condition=both or own)
        if spec.per:
            return replace(pattern, key=self.value(spec.per, kinds, place / "per", names))
        if per is None or spec.any_key:
            return pattern
        try:
            return replace(pattern, key=per.context.value(per.sources, kinds, per.place, names))
        except InputError as error:
            if not isinstance(error.__cause__, FieldNotAtEvent):
                raise
            advice = "Give this event its own `per`, or `any_key: true`."
            raise InputError(place, f"{error.cause} {advice}") from None

    def _loop(
        self, source: str | None, kinds: frozenset[Kind], place: Place, *, by_name: bool
    ) -> tuple[Node | None, Locals]:
        if source is None:
            return None, {}
        with at(place):
            tree = parse(f"0 for {source}")
            if not isinstance(tree, ast.GeneratorExp):
                raise CompileError("write `for: item in list`.")
            compiler = Compiler(self.scope, kinds, place)
            loop, names = compiler.clauses(tree.generators, {}, by_name=by_name)
        loop.source, loop.syntax = ast.unparse(tree), Syntax(tree, self.scope, place)
        return loop, names

    def at_trigger(self, when: list[Pattern]) -> Context:
        """This context with the variables that each of a contract's triggers has."""
        shared = [name for name in when[0].variables if all(name in p.variables for p in when)]
        return replace(self, bound={name: when[0].variables[name] for name in shared})

    def feed(self, spec: FactSpec, place: Place) -> Feed:
        patterns = []
        for position, item in enumerate(spec.from_):
            where = place / "from" / position
            if isinstance(item, str) and item not in self.events:
                patterns.append(Pattern("result", "agent", where, self.tool_names([item], where)))
            else:
                patterns += self.patterns([item], where)
        if looped := next((pattern for pattern in patterns if pattern.loop), None):
            cause = "a fact cannot come from an event with `for`. Give the fact the `for`."
            raise InputError(looped.place / "for", cause)
        kinds = kinds_of(patterns)
        loop, names = self._loop(spec.for_, kinds, place / "for", by_name=False)
        return Feed(
            patterns=patterns,
            loop=loop,
            condition=self.condition(spec.if_, kinds, place / "if", names) if spec.if_ else None,
            key=self.value(spec.key, kinds, place / "key", names) if spec.key else None,
            value=self.value(spec.value, kinds, place / "value", names),
            until=self._lapses(spec, place),
        )

    def _lapses(self, spec: FactSpec, place: Place) -> list[Pattern]:
        """Each event has the fact's key, unless that is made of the variables of a `for`."""
        events: _EventSpecs = []
        for event in spec.until:
            if isinstance(event, str) and event not in (*self.events, "turn_end", "end"):
                event = EventSpec(result=[event])
            if spec.for_ and isinstance(event, EventSpec):
                event = replace(event, any_key=True)
            events.append(event)
        per = PerKey(spec.key, place / "key", self) if spec.key else None
        patterns = self.patterns(events, place / "until", per)
        if looped := next((pattern for pattern in patterns if pattern.loop), None):
            raise InputError(looped.place / "for", "a fact cannot lapse at an event with `for`.")
        return patterns


class PerKey(Struct, frozen=True):
    """A contract's key, which each of its events computes for itself."""

    sources: list[str]
    place: Place
    context: Context


class FormInputs(Struct, frozen=True):
    """The contract whose form is being compiled, and the key that chose the form."""

    key: str
    spec: ContractSpec
    context: Context
    place: Place
    per: PerKey | None
    when: list[Pattern]

    @property
    def window(self) -> timedelta | None:
        """The contract's `within`, if that is a length of time."""
        within = self.spec.within
        if isinstance(within, int) and self.key != "eventually":
            cause = f"beside `{self.key}`, `within` is a length of time, such as `{within}m`."
            raise InputError(self.place / "within", cause)
        return read_duration(within) if isinstance(within, str) else None

    def patterns(self, key: str) -> list[Pattern]:
        """The events that the contract lists under a key, such as `until`."""
        return self.context.patterns(getattr(self.spec, key), self.place / key, self.per)
