"""Infers the shapes of a compiled expression's nodes, recording each step that cannot work.

An expression is walked once for each tool that its event covers. A step that fails for some of them
only may be meant, so `StepResults.diagnostics` weighs the results afterwards.
"""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

from pytest_procedural._authoring.diagnostics import Diagnostic, DiagnosticName, error
from pytest_procedural._authoring.shapes import (
    ANY,
    NOT_FIXED,
    Shape,
    Variant,
    fixed,
    from_schema,
    of_type,
    union,
    value_of,
)
from pytest_procedural._base.errors import closest, nearest
from pytest_procedural._base.place import Place
from pytest_procedural._base.text import as_json, clip
from pytest_procedural._engine.expressions.event import Fact
from pytest_procedural._engine.expressions.fields import FIELDS
from pytest_procedural._engine.expressions.functions import FUNCTIONS, PATTERN
from pytest_procedural._engine.expressions.node import Node, Syntax
from pytest_procedural._engine.expressions.values import (
    BOOL,
    LIST,
    NULL,
    NUMBER,
    RECORD,
    TEXT,
    WORDS,
)
from pytest_procedural._traces.masking.quoting import masked

_FOLDED: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq, "!=": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "in": lambda a, b: a in b, "not in": lambda a, b: a not in b,
}  # fmt: skip
_BOOL, _TEXT = of_type(BOOL), of_type(TEXT)
_CALLS = from_schema(
    {"items": {"properties": {"tool": {"type": "string"}, "server": {}, "args": {}}}},
    tool="",
    from_args=False,
)
Variables = Mapping[object, Shape]  #: The loop variables, by slot.


class Frame(NamedTuple):
    """How an expression is being used."""

    use: Place  #: Where the whole expression stands. A part of it may stand in a `let`.
    variables: Variables
    lenient: bool = False  #: A value that is absent does no harm here.


@dataclass
class StepResults:
    worked: set[object] = field(default_factory=set)  #: The steps that work for some tool.
    #: Per step, what went wrong, and whether that is an error even if it works for another tool.
    failed: dict[object, list[tuple[Diagnostic, bool]]] = field(default_factory=dict)

    def diagnostics(self) -> Iterator[Diagnostic]:
        for step, failures in self.failed.items():
            certain = [found for found, regardless in failures if regardless and found.is_error]
            if certain or step not in self.worked:
                yield certain[0] if certain else failures[0][0]


class Inference:
    def __init__(
        self, fields: Mapping[str, Shape], facts: Callable[[Fact], Shape], results: StepResults
    ):
        self._fields = fields
        self._facts = facts
        self._results = results
        self.fields_read: set[str] = set()

    def with_results(self, results: StepResults) -> Inference:
        other = Inference(self._fields, self._facts, results)
        other.fields_read = self.fields_read
        return other

    def shape(self, node: Node, frame: Frame) -> Shape:
        found: Shape = getattr(self, f"_on_{node.operation}")(node, frame)
        return found

    def test(self, node: Node, frame: Frame) -> Shape:
        found = self._expect(node, frame, BOOL)
        return found if type(value_of(found)) is bool else _BOOL

    def loop(self, loop: Node, frame: Frame) -> Frame:
        for slots, items, keep in loop.clauses:
            each = union(
                (variant.keys or _TEXT) if variant.type == RECORD else variant.items()
                for variant in self._expect(items, frame, LIST, RECORD)
            )
            if len(slots) > 1:
                each = union(variant.items() for variant in each)
            frame = frame._replace(variables={**frame.variables, **dict.fromkeys(slots, each)})
            for condition in expressions_in(keep):
                self.test(condition, frame)
        return frame

    def _record(
        self, step: object, diagnostic: Diagnostic | None, regardless: bool = False
    ) -> None:
        if diagnostic is None:
            self._results.worked.add(step)
        else:
            self._results.failed.setdefault(step, []).append((diagnostic, regardless))

    def _expect(self, node: Node, frame: Frame, *types: str) -> Shape:
        found = self.shape(node, frame)
        usable = tuple(variant for variant in found if variant.type in (None, *types))
        if _types(found):
            tree, _, place = syntax(node)
            text = f"`{_unparsed(node)}` is {_type_names(found)}, where {types[0]} is needed."
            self._record((tree, types), None if usable else error(place, "wrong-type", text))
        return usable

    def _on_constant(self, node: Node, frame: Frame) -> Shape:
        return fixed(node.value)

    def _on_reference(self, node: Node, frame: Frame) -> Shape:
        return self.shape(node.operands[0], frame)

    def _on_variable(self, node: Node, frame: Frame) -> Shape:
        return frame.variables.get(node.operator, ANY)  # That of an event's `for` is not bound.

    def _on_fact(self, node: Node, frame: Frame) -> Shape:
        return self._facts(node.operator)

    def _on_field(self, node: Node, frame: Frame) -> Shape:
        self.fields_read.add(name := node.operator)
        return _CALLS if node.of_calls else self._fields.get(name, of_type(FIELDS[name].type))

    def _on_look_up(self, node: Node, frame: Frame) -> Shape:
        base, index = node.operands
        key = self.shape(index, frame)
        if type(name := value_of(key)) is str and not key[0].tool:
            return self._field(node, name, frame)
        found = self._expect(base, frame, RECORD, LIST)
        keys = union(of_type(NUMBER) if one.type == LIST else one.keys or ANY for one in found)
        self._check_same_type(syntax(node).tree, index, key, f"a key of `{_unparsed(base)}`", keys)
        return union(variant.items() for variant in found)

    def _field(self, node: Node, name: str, frame: Frame) -> Shape:
        base, (tree, _, place) = node.operands[0], syntax(node)
        records = self._expect(base, frame, RECORD)
        if value_of(records) == {}:
            return ()  # A pack's way of saying that something is unknown.
        found = union(variant.field(name) if variant.type else ANY for variant in records)
        if found or not records:
            if found:
                self._record((tree, name), None)
            return found
        known = sorted({field for variant in records for field in variant.fields})
        hint, tool = nearest(name, known), records[0].tool
        from_args = all(variant.from_args for variant in records)
        if observed := all(variant.observed for variant in records):
            side = "call to" if from_args else "result of"
            text = f"`{_unparsed(node)}` is in no {side} `{tool}`."
        elif _unparsed(base) == "args":
            text = f"`{tool}` has no argument `{name}`."
        else:
            text = f"`{_unparsed(base)}` has no field `{name}`."
        misspelt = closest(name, known) is not None
        sure = misspelt or not (observed and frame.lenient)
        kind: DiagnosticName = "unknown-argument" if from_args else "unknown-field"
        diagnostic = error(frame.use if from_args else place, kind, text + hint, sure=sure)
        diagnostic = diagnostic._replace(misspelt=misspelt)
        self._record((tree, name), diagnostic, regardless=from_args and not frame.lenient)
        return ()

    def _on_list(self, node: Node, frame: Frame) -> Shape:
        items = [self.shape(item, frame) for item in node.operands]
        values = [*map(value_of, items)]
        if NOT_FIXED in values or any(item[0].tool for item in items):
            return of_type(LIST, union(items))
        return fixed(values)

    def _on_record(self, node: Node, frame: Frame) -> Shape:
        return of_type(RECORD, union([self.shape(value, frame) for value in node.operands]) or ANY)

    def _on_connective(self, node: Node, frame: Frame) -> Shape:
        decisive, values = node.operator == "or", []
        for part in node.operands:
            values.append(value_of(self.test(part, frame)))
            if values[-1] is decisive:
                return fixed(decisive)
        return _BOOL if NOT_FIXED in values else fixed(not decisive)

    def _on_not(self, node: Node, frame: Frame) -> Shape:
        value = value_of(self.test(node.operands[0], frame))
        return _BOOL if value is NOT_FIXED else fixed(not value)

    def _on_arithmetic(self, node: Node, frame: Frame) -> Shape:
        if node.operator != "+":
            for side in node.operands:
                self._expect(side, frame, NUMBER)
            return of_type(NUMBER)
        left, right = node.operands
        a, b = (self._expect(side, frame, NUMBER, TEXT, LIST) for side in node.operands)
        self._check_same_type(syntax(node).tree, left, a, f"`{_unparsed(right)}`", b)
        return union(of_type(variant.type) for variant in (*a, *b))

    def _on_comparison(self, node: Node, frame: Frame) -> Shape:
        sides, signs = node.operands, node.operator
        shapes = [self.shape(side, frame) for side in sides]
        for n, sign in enumerate(signs):
            (left, right), (a, b) = sides[n : n + 2], shapes[n : n + 2]
            other = f"`{_unparsed(right)}`"
            if sign in ("in", "not in"):
                b, other = _members(b), f"each item of {other}"
            alike = self._check_same_type((syntax(node).tree, n), left, a, other, b)
            if alike and sign not in ("<", "<=", ">", ">="):
                self._check_enum(left, a, b)
                self._check_enum(right, b, a)
        if len(sides) > 2:
            return _BOOL
        values = [*map(value_of, shapes)]
        if len({ast.dump(syntax(side).tree) for side in sides}) == 1:
            values = [0, 0]  # An expression equals itself, whatever its value.
        try:
            return _BOOL if NOT_FIXED in values else fixed(_FOLDED[signs[0]](*values))
        except TypeError:
            return _BOOL

    def _check_same_type(self, step: object, node: Node, a: Shape, other: str, b: Shape) -> bool:
        """Whether two values can be of one type."""
        mine, theirs = _types(a), _types(b)
        if not (mine and theirs):
            return False
        alike = None in mine | theirs or not mine.isdisjoint(theirs)
        text = f"`{_unparsed(node)}` is {_type_names(a)}, but {other} is {_type_names(b)}."
        self._record(step, None if alike else error(syntax(node).place, "wrong-type", text))
        return alike

    def _check_enum(self, node: Node, shape: Shape, other: Shape) -> None:
        """Each value that the pack wrote out must be one that the other side can have."""
        tree, _, place = syntax(node)
        for wanted in other:
            if wanted.type not in (TEXT, NUMBER) or wanted.value is NOT_FIXED or wanted.tool:
                continue
            value = wanted.value
            variants = [variant for variant in shape if variant.type in (None, wanted.type)]
            allowed = _schema_values(
                "enum", [variant for variant in variants if not variant.observed]
            )
            seen = (
                _schema_values("examples", [variant for variant in variants if variant.observed])
                or []
            )
            diagnostic, what = None, f"`{_unparsed(node)}` is never {as_json(value, 60)}"
            if allowed and value not in allowed + seen:
                text = f"{what}.{nearest(str(value), map(str, allowed))}"
                diagnostic = error(place, "outside-enum", text)
            elif not allowed and type(value) is str and value not in seen:
                folded = {text.casefold(): text for text in seen}
                if (close := closest(value.casefold(), folded, cutoff=0.85)) is not None:
                    text = f"{what} in the traces. Did you mean `{masked(folded[close])}`?"
                    only_case = close == value.casefold()
                    diagnostic = error(place, "outside-enum", text, sure=only_case)
            self._record((tree, "among", value), diagnostic)

    def _on_choice(self, node: Node, frame: Frame) -> Shape:
        test, yes, no = node.operands
        branches = {True: [yes], False: [no]}.get(value_of(self.test(test, frame)), [yes, no])
        return union(self.shape(branch, frame) for branch in branches)

    def _on_comprehension(self, node: Node, frame: Frame) -> Shape:
        loop, element = node.operands
        return of_type(LIST, self.shape(element, self.loop(loop, frame)))

    def _on_quantifier(self, node: Node, frame: Frame) -> Shape:
        loop, element = node.operands
        self.test(element, self.loop(loop, frame))
        return _BOOL

    def _on_external(self, node: Node, frame: Frame) -> Shape:
        for part in node.operands:
            self.shape(part, frame)
        return ANY

    def _on_seen(self, node: Node, frame: Frame) -> Shape:
        return _BOOL if self.shape(node.operands[0], frame._replace(lenient=True)) else fixed(False)

    def _on_default(self, node: Node, frame: Frame) -> Shape:
        found = self.shape(node.operands[0], frame._replace(lenient=True))
        return union([tuple(map(Variant.widened, found)), self.shape(node.operands[1], frame)])

    def _on_function(self, node: Node, frame: Frame) -> Shape:
        function = FUNCTIONS[node.operator]
        parts = [
            self._expect(part, frame, *((*types, TEXT) if types is PATTERN else types))
            for part, types in zip(node.operands, function.parameters, strict=False)
        ]
        return self._function_result(node, parts) or of_type(function.returns)

    def _function_result(self, node: Node, parts: list[Shape]) -> Shape:
        """What a function gives, where more is known than its type."""
        name, values = node.operator, [*map(value_of, parts)]
        items = union(variant.items() for part in parts for variant in part)
        if name in ("startswith", "endswith") and NOT_FIXED not in values:
            return fixed(FUNCTIONS[name].apply(*values))
        if name == "sum":
            self._check_same_type(
                syntax(node).tree, node, of_type(NUMBER), "each of its items", items
            )
        if name in ("values", "sorted", "set"):
            return of_type(LIST, items)
        if name == "keys":
            return of_type(LIST, _members(parts[0]))
        return of_type(LIST, of_type(LIST, items)) if name == "zip" else ()


def syntax(node: Node) -> Syntax:
    assert node.syntax is not None
    return node.syntax


def expressions_in(node: Node | None) -> Iterator[Node]:
    """The expressions of a pack that a node was compiled from, of which a list has several."""
    if node is not None and node.syntax is not None:
        yield node
    elif node is not None:
        for part in node.parts:
            yield from expressions_in(part)


def nodes_within(nodes: Iterable[Node]) -> list[Node]:
    """These nodes and all that they are computed from, each once."""
    found: dict[Node, None] = {}
    todo = [*nodes]
    while todo:
        if (node := todo.pop()) not in found:
            found[node] = None
            todo += (*node.parts, *node.operands, *(c.keep for c in node.clauses if c.keep))
    return [*found]


def _members(shape: Shape) -> Shape:
    """What `in` may find."""
    return union(
        _TEXT if variant.type == TEXT else
        ANY if variant.type == WORDS else
        variant.items() if variant.type != RECORD else
        tuple(replace(key, value=NOT_FIXED) for key in variant.keys or ANY)
        for variant in shape
    )  # fmt: skip


def _types(shape: Shape) -> set[str | None]:
    return {variant.type for variant in shape} - {NULL}


def _type_names(shape: Shape) -> str:
    return " or ".join(sorted(map(str, _types(shape))))


def _schema_values(keyword: str, variants: Iterable[Any]) -> list[Any] | None:
    """The values under a keyword, if every variant has it."""
    lists = [variant.schema.get(keyword) for variant in variants]
    return [x for each in lists for x in each] if all(type(x) is list for x in lists) else None


def _unparsed(node: Node) -> str:
    """The node as the pack has it. Its `source` has each parameter and variable written out."""
    return _as_written(syntax(node).tree)


@lru_cache(maxsize=4096)
def _as_written(tree: ast.AST) -> str:
    return clip(ast.unparse(tree), 80)
