"""Tools as a pack declares them, and the check of arguments against a JSON Schema."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NoReturn

from msgspec import Struct
from msgspec.structs import asdict

from pytest_procedural._base.errors import InputError, nearest
from pytest_procedural._base.place import Place
from pytest_procedural._base.text import clip, printable
from pytest_procedural._engine.expressions.event import Event
from pytest_procedural._engine.expressions.hidden import hidden_value
from pytest_procedural._engine.expressions.node import CompileError, Node, reads_of
from pytest_procedural._engine.expressions.values import BadArgument, Unknown
from pytest_procedural._engine.language.context import Context, at
from pytest_procedural._engine.language.patterns import Pattern
from pytest_procedural._engine.language.spec import PackSpec, ToolSpec
from pytest_procedural._traces.masking.detection import is_stand_in
from pytest_procedural._traces.masking.quoting import quote
from pytest_procedural._traces.tool_names import ToolName

if TYPE_CHECKING:
    from jsonschema_rs import ValidationError


class InvalidArguments(NamedTuple):
    """The names of the arguments in which a call misses its schema, at any depth."""

    all: frozenset[str] = frozenset()
    mistyped: frozenset[str] = frozenset()


class Schema:
    def __init__(self, text: str) -> None:
        import jsonschema_rs  # It is slow to import, and a hook's packs seldom declare a schema.

        self._required = jsonschema_rs.ValidationErrorKind.Required
        try:
            self._validator = jsonschema_rs.validator_for(
                json.loads(text),
                retriever=_refuse,
                pattern_options=jsonschema_rs.RegexOptions(),  # The linear-time engine.
            )
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            raise CompileError(f"not a usable JSON Schema: {clip(str(error), 200)}") from None

    def _errors(self, args: dict[str, Any]) -> list[ValidationError]:
        try:
            if self._validator.is_valid(args):
                return []
            return [*islice(self._validator.iter_errors(args), 20)]
        except UnicodeError:
            # The validator takes no lone surrogates. Spelled out, they are still text.
            text = json.dumps(args, ensure_ascii=False).encode("utf-8", "replace")
            return self._errors(json.loads(text))

    def invalid_arguments(self, args: dict[str, Any]) -> InvalidArguments:
        names, mistyped = set(), set()
        with suppress(ValueError):
            for error in self._errors(args):
                if error.instance_path and not is_stand_in(error.instance):
                    names.add(name := str(error.instance_path[0]))
                    if error.schema_path[-1] in ("type", "anyOf"):
                        mistyped.add(name)
                elif isinstance(error.kind, self._required):
                    names.add(error.kind.property)
        return InvalidArguments(frozenset(names), frozenset(mistyped))

    def problems(self, args: dict[str, Any]) -> list[str]:
        try:
            errors = self._errors(args)
        except ValueError as error:
            return [printable(str(error))]
        if not errors:
            return []
        if not (shown := [error for error in errors if not is_stand_in(error.instance)]):
            raise hidden_value()
        found = [(".".join(map(str, e.instance_path)), quote(e.message, 160)) for e in shown]
        return sorted(f"{path}: {cause}" if path else cause for path, cause in found)[:5]


def _refuse(uri: str) -> NoReturn:
    raise ValueError("only references within the schema are followed")


_compiled = lru_cache(maxsize=512)(Schema)


def compile_schema(schema: dict[str, Any]) -> Schema:
    return _compiled(json.dumps(schema))


class Tool(Struct, eq=False, dict=True):
    name: str
    spec: ToolSpec
    place: Place
    schema: Schema | None = None
    subject: Node | None = None
    meaning: Node | None = None  #: Set where the tool has opted in to idempotency.

    @cached_property
    def groups(self) -> frozenset[str]:
        groups = {f"{self.spec.effect}s"} - {"nones"}
        return frozenset(groups | {"idempotent"} if self.meaning else groups)


def compile_tool(name: str, spec: ToolSpec, place: Place, context: Context) -> Tool:
    tool = Tool(name, spec, place)
    if spec.parameters is not None:
        with at(place / "parameters"):
            tool.schema = compile_schema(spec.parameters)
    if spec.dispatches is not None:
        _check_dispatch(spec, place / "dispatches")
    if spec.idempotency is not None:
        where = place / "idempotency"
        tool.meaning = context.value(
            spec.idempotency.meaning, frozenset({"call"}), where / "meaning"
        )
        if spec.idempotency.subject:
            tool.subject = context.value(
                spec.idempotency.subject, frozenset({"call"}), where / "subject"
            )
        with at(where):
            reads = reads_of(filter(None, (tool.meaning, tool.subject)))
            if reads.facts or reads.fields & {"subject", "meaning"}:
                raise CompileError("`subject` and `meaning` may depend only on the call itself.")
    return tool


def _check_dispatch(spec: ToolSpec, place: Place) -> None:
    if spec.effect != "none" or spec.idempotency:
        cause = "a tool that dispatches leaves `effect` and `idempotency` to the inner tools."
        raise InputError(place, cause)
    listed = (spec.parameters or {}).get("properties")
    for key, name in asdict(spec.dispatches).items() if spec.dispatches else ():
        if name and listed and name not in listed:
            cause = f"`{name}` is not among the tool's `parameters`.{nearest(name, listed)}"
            raise InputError(place / key, cause)


def compile_per_tool(
    key: Literal["failed_if", "answer"], spec: PackSpec, place: Place, context: Context
) -> list[Pattern]:
    """What a pack says of tools' results. Each pattern has the expression as its `condition`."""
    given, patterns = getattr(spec, key), []
    compile = context.condition if key == "failed_if" else context.value
    for name, source in ({"*": given} if isinstance(given, str) else given).items():
        where = place / key / name
        node = compile(source, frozenset({"result"}), where)
        if node.reads.facts or node.reads.asks_judge:
            raise InputError(where, f"`{key}` may depend only on the call and its result.")
        tools = context.tool_names([name], where)
        patterns.append(Pattern("result", "anyone", where, tools=tools, condition=node))
    return patterns


def most_specific(
    patterns: Iterable[Pattern], by: str, tool: ToolName, groups: Collection[str]
) -> Pattern | None:
    """The last that was given for the tool's name, else for a pattern, else for `*`."""
    found = [pattern for pattern in patterns if pattern.covers(by, tool, groups)]
    found.sort(key=lambda p: (any(map(tool.matches, p.names)), p.tools != ("*",)))
    return found[-1] if found else None


def narrow_result(answer: Pattern | None, event: Event) -> None:
    """Makes `result` the part that a pack's `answer` names. One without that part stays whole."""
    if answer and answer.condition:
        with suppress(Unknown, BadArgument):
            event.parsed = answer.condition.run(event)
