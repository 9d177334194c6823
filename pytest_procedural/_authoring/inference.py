"""Evaluates an expression on shapes in place of values, noting each step that cannot work.

An expression is run once for each tool that its event covers. A step that fails for some of them
only may be meant, so the notes are weighed afterwards, in `Notes.diagnostics`.
"""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any, NamedTuple

from pytest_procedural._authoring.diagnostics import Diagnostic, DiagnosticName, error
from pytest_procedural._authoring.shapes import (
    ANY,
    OPEN,
    Shape,
    Variant,
    described,
    fixed,
    of_type,
    union,
    value_of,
)
from pytest_procedural._base.errors import closest, nearest
from pytest_procedural._base.place import Place
from pytest_procedural._base.text import as_json, clip
from pytest_procedural._engine.expressions.compiler import LITERALS, parse
from pytest_procedural._engine.expressions.event import Fact
from pytest_procedural._engine.expressions.fields import FIELDS
from pytest_procedural._engine.expressions.functions import FUNCTIONS, PATTERN
from pytest_procedural._engine.expressions.node import Let, Scope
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

_FOLDED: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Is: operator.eq, ast.IsNot: operator.ne,
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.In: lambda a, b: a in b, ast.NotIn: lambda a, b: a not in b,
}  # fmt: skip
_BOOL, _TEXT = of_type(BOOL), of_type(TEXT)
_CALLS = described(
    {"items": {"properties": {"tool": {"type": "string"}, "server": {}, "args": {}}}},
    tool="",
    from_args=False,
)
Names = Mapping[str, "Shape | _Argument"]


class Frame(NamedTuple):
    """Where an expression stands."""

    scope: Scope
    use: Place  #: Where the whole expression stands.
    place: Place  #: Where this part stands, which may be in a `let`.
    names: Names
    lenient: bool = False  #: A value that is absent does no harm here.


class _Argument(NamedTuple):
    tree: ast.expr
    frame: Frame


@dataclass
class Notes:
    worked: set[object] = field(default_factory=set)  #: The steps that work for some tool.
    #: Per step, what went wrong, and whether that is a defect even if it works for another tool.
    failed: dict[object, list[tuple[Diagnostic, bool]]] = field(default_factory=dict)

    def diagnostics(self) -> Iterator[Diagnostic]:
        for step, failures in self.failed.items():
            certain = [found for found, regardless in failures if regardless and found.defect]
            if certain or step not in self.worked:
                yield certain[0] if certain else failures[0][0]


class Inference:
    def __init__(self, fields: Mapping[str, Shape], facts: Callable[[Fact], Shape], notes: Notes):
        self._fields = fields
        self._facts = facts
        self._notes = notes

    def noting(self, notes: Notes) -> Inference:
        return Inference(self._fields, self._facts, notes)

    def shape(self, tree: ast.expr, frame: Frame) -> Shape:
        found: Shape = getattr(self, f"_{type(tree).__name__}")(tree, frame)
        return found

    def test(self, tree: ast.expr, frame: Frame) -> Shape:
        found = self._expect(tree, frame, BOOL)
        return found if type(value_of(found)) is bool else _BOOL

    def loop(self, clauses: Sequence[ast.comprehension], frame: Frame) -> Frame:
        for clause in clauses:
            each = union(
                (variant.keys or _TEXT) if variant.type == RECORD else variant.items()
                for variant in self._expect(clause.iter, frame, LIST, RECORD)
            )
            if isinstance(clause.target, ast.Tuple):
                parts = union(variant.items() for variant in each)
                bound = {ast.unparse(target): parts for target in clause.target.elts}
            else:
                bound = {ast.unparse(clause.target): each}
            frame = frame._replace(names={**frame.names, **bound})
            for condition in clause.ifs:
                self.test(condition, frame)
        return frame

    def _note(self, step: object, diagnostic: Diagnostic | None, regardless: bool = False) -> None:
        if diagnostic is None:
            self._notes.worked.add(step)
        else:
            self._notes.failed.setdefault(step, []).append((diagnostic, regardless))

    def _expect(self, tree: ast.expr, frame: Frame, *types: str) -> Shape:
        found = self.shape(tree, frame)
        usable = tuple(variant for variant in found if variant.type in (None, *types))
        if _types(found):
            text = f"`{_spelled(tree)}` is {_named(found)}, where {types[0]} is needed."
            self._note((tree, types), None if usable else error(frame.place, "wrong-type", text))
        return usable

    def _Constant(self, tree: ast.Constant, frame: Frame) -> Shape:
        return fixed(tree.value)

    def _Name(self, tree: ast.Name, frame: Frame) -> Shape:
        if isinstance(bound := frame.names.get(tree.id), _Argument):
            return self.shape(bound.tree, bound.frame._replace(lenient=frame.lenient))
        if bound is not None:
            return bound
        if isinstance(found := frame.scope.names.get(tree.id), Let):
            return self._expand(found, [], frame)
        if found is not None:
            return self._facts(found)
        if tree.id in LITERALS:
            return fixed(LITERALS[tree.id])
        if tree.id in ("calls", "earlier_calls"):
            return _CALLS
        if tree.id not in FIELDS:
            return ANY  # The variable of an event's `for`.
        return self._fields.get(tree.id, of_type(FIELDS[tree.id].type))

    def _expand(self, let: Let, given: list[ast.expr], frame: Frame) -> Shape:
        if not isinstance(let.body, str):
            return fixed(let.body)
        names = {p: _Argument(t, frame) for p, t in zip(let.parameters or (), given, strict=True)}
        inner = frame._replace(scope=let.scope, place=let.place, names=names)
        return self.shape(parse(let.body), inner)

    def _Attribute(self, tree: ast.Attribute, frame: Frame) -> Shape:
        return self._field(tree, tree.attr, frame)

    def _Subscript(self, tree: ast.Subscript, frame: Frame) -> Shape:
        key = self.shape(tree.slice, frame)
        if type(name := value_of(key)) is str and not key[0].tool:
            return self._field(tree, name, frame)
        found = self._expect(tree.value, frame, RECORD, LIST)
        keys = union(of_type(NUMBER) if one.type == LIST else one.keys or ANY for one in found)
        self._alike(tree, tree.slice, key, f"a key of `{_spelled(tree.value)}`", keys, frame)
        return union(variant.items() for variant in found)

    def _field(self, tree: ast.Attribute | ast.Subscript, name: str, frame: Frame) -> Shape:
        records = self._expect(tree.value, frame, RECORD)
        if value_of(records) == {}:
            return ()  # A pack's way of saying that something is unknown.
        found = union(variant.field(name) if variant.type else ANY for variant in records)
        if found or not records:
            if found:
                self._note((tree, name), None)
            return found
        known = sorted({field for variant in records for field in variant.fields})
        hint, tool = nearest(name, known), records[0].tool
        from_args = all(variant.from_args for variant in records)
        if observed := all(variant.observed for variant in records):
            side = "call to" if from_args else "result of"
            text = f"`{_spelled(tree)}` is in no {side} `{tool}`."
        elif isinstance(tree.value, ast.Name) and tree.value.id == "args":
            text = f"`{tool}` has no argument `{name}`."
        else:
            text = f"`{_spelled(tree.value)}` has no field `{name}`."
        misspelt = closest(name, known) is not None
        sure = misspelt or not (observed and frame.lenient)
        kind: DiagnosticName = "unknown-argument" if from_args else "unknown-field"
        diagnostic = error(frame.use if from_args else frame.place, kind, text + hint, sure=sure)
        diagnostic = diagnostic._replace(misspelt=misspelt)
        self._note((tree, name), diagnostic, regardless=from_args and not frame.lenient)
        return ()

    def _List(self, tree: ast.List | ast.Tuple, frame: Frame) -> Shape:
        items = [self.shape(item, frame) for item in tree.elts]
        values = [*map(value_of, items)]
        if OPEN in values or any(item[0].tool for item in items):
            return of_type(LIST, union(items))
        return fixed(values)

    _Tuple = _List

    def _Dict(self, tree: ast.Dict, frame: Frame) -> Shape:
        return of_type(RECORD, union([self.shape(value, frame) for value in tree.values]) or ANY)

    def _BoolOp(self, tree: ast.BoolOp, frame: Frame) -> Shape:
        decisive, values = isinstance(tree.op, ast.Or), []
        for part in tree.values:
            values.append(value_of(self.test(part, frame)))
            if values[-1] is decisive:
                return fixed(decisive)
        return _BOOL if OPEN in values else fixed(not decisive)

    def _UnaryOp(self, tree: ast.UnaryOp, frame: Frame) -> Shape:
        if isinstance(tree.op, ast.Not):
            value = value_of(self.test(tree.operand, frame))
            return _BOOL if value is OPEN else fixed(not value)
        self._expect(tree.operand, frame, NUMBER)
        return of_type(NUMBER)

    def _BinOp(self, tree: ast.BinOp, frame: Frame) -> Shape:
        if not isinstance(tree.op, ast.Add):
            self._expect(tree.left, frame, NUMBER)
            self._expect(tree.right, frame, NUMBER)
            return of_type(NUMBER)
        a, b = (self._expect(side, frame, NUMBER, TEXT, LIST) for side in (tree.left, tree.right))
        self._alike(tree, tree.left, a, f"`{_spelled(tree.right)}`", b, frame)
        return union(of_type(variant.type) for variant in (*a, *b))

    def _Compare(self, tree: ast.Compare, frame: Frame) -> Shape:
        sides = [tree.left, *tree.comparators]
        shapes = [self.shape(side, frame) for side in sides]
        for n, sign in enumerate(tree.ops):
            (left, right), (a, b) = sides[n : n + 2], shapes[n : n + 2]
            other = f"`{_spelled(right)}`"
            if isinstance(sign, ast.In | ast.NotIn):
                b, other = _members(b), f"each item of {other}"
            elif isinstance(sign, ast.Lt | ast.LtE | ast.Gt | ast.GtE):
                self._alike((tree, n), left, a, other, b, frame)
                continue
            if self._alike((tree, n), left, a, other, b, frame):
                self._among(left, a, b, frame)
                self._among(right, b, a, frame)
        if len(sides) > 2:
            return _BOOL
        values = [*map(value_of, shapes)]
        if ast.dump(sides[0]) == ast.dump(sides[1]):
            values = [0, 0]  # An expression equals itself, whatever its value.
        try:
            return _BOOL if OPEN in values else fixed(_FOLDED[type(tree.ops[0])](*values))
        except TypeError:
            return _BOOL

    def _alike(
        self, step: object, tree: ast.expr, a: Shape, other: str, b: Shape, frame: Frame
    ) -> bool:
        """Whether two values can be of one type."""
        mine, theirs = _types(a), _types(b)
        if not (mine and theirs):
            return False
        alike = None in mine | theirs or not mine.isdisjoint(theirs)
        text = f"`{_spelled(tree)}` is {_named(a)}, but {other} is {_named(b)}."
        self._note(step, None if alike else error(frame.place, "wrong-type", text))
        return alike

    def _among(self, tree: ast.expr, shape: Shape, written: Shape, frame: Frame) -> None:
        """Each value that the pack wrote out must be one that the other side can have."""
        for wanted in written:
            if wanted.type not in (TEXT, NUMBER) or wanted.value is OPEN or wanted.tool:
                continue
            value = wanted.value
            variants = [variant for variant in shape if variant.type in (None, wanted.type)]
            allowed = _listed("enum", [variant for variant in variants if not variant.observed])
            seen = _listed("examples", [variant for variant in variants if variant.observed]) or []
            diagnostic, what = None, f"`{_spelled(tree)}` is never {as_json(value, 60)}"
            if allowed and value not in allowed + seen:
                text = f"{what}.{nearest(str(value), map(str, allowed))}"
                diagnostic = error(frame.place, "outside-enum", text)
            elif not allowed and type(value) is str and value not in seen:
                folded = {text.casefold(): text for text in seen}
                for close in get_close_matches(value.casefold(), folded, n=1, cutoff=0.85):
                    text = f"{what} in the traces. Did you mean `{masked(folded[close])}`?"
                    only_case = close == value.casefold()
                    diagnostic = error(frame.place, "outside-enum", text, sure=only_case)
            self._note((tree, "among", value), diagnostic)

    def _IfExp(self, tree: ast.IfExp, frame: Frame) -> Shape:
        value = value_of(self.test(tree.test, frame))
        branches = {True: [tree.body], False: [tree.orelse]}.get(value, [tree.body, tree.orelse])
        return union(self.shape(branch, frame) for branch in branches)

    def _ListComp(self, tree: ast.ListComp | ast.GeneratorExp, frame: Frame) -> Shape:
        return of_type(LIST, self.shape(tree.elt, self.loop(tree.generators, frame)))

    _GeneratorExp = _ListComp

    def _Call(self, tree: ast.Call, frame: Frame) -> Shape:
        name, given = ast.unparse(tree.func), tree.args
        if isinstance(let := frame.scope.names.get(name), Let) and let.parameters is not None:
            return self._expand(let, given, frame)
        if name in ("any", "all") and isinstance(given[0], ast.ListComp | ast.GeneratorExp):
            self.test(given[0].elt, self.loop(given[0].generators, frame))
            return _BOOL
        if name in frame.scope.functions or name in ("judge", "unknown"):
            for part in given:
                self.shape(part, frame)
            return ANY
        if name in ("seen", "default"):
            found = self.shape(given[0], frame._replace(lenient=True))
            if name == "seen":
                return _BOOL if found else fixed(False)
            return union([tuple(map(Variant.widened, found)), self.shape(given[1], frame)])
        function = FUNCTIONS[name]
        parts = [
            self._expect(part, frame, *((*types, TEXT) if types is PATTERN else types))
            for part, types in zip(given, function.takes, strict=False)
        ]
        return self._applied(name, tree, parts, frame) or of_type(function.gives)

    def _applied(self, name: str, tree: ast.Call, parts: list[Shape], frame: Frame) -> Shape:
        """What a function gives, where more is known than its type."""
        values = [*map(value_of, parts)]
        items = union(variant.items() for part in parts for variant in part)
        if name in ("startswith", "endswith") and OPEN not in values:
            return fixed(FUNCTIONS[name].apply(*values))
        if name == "sum":
            self._alike(tree, tree, of_type(NUMBER), "each of its items", items, frame)
        if name in ("values", "sorted", "set"):
            return of_type(LIST, items)
        if name == "keys":
            return of_type(LIST, _members(parts[0]))
        return of_type(LIST, of_type(LIST, items)) if name == "zip" else ()


def _members(shape: Shape) -> Shape:
    """What `in` may find."""
    return union(
        _TEXT if variant.type == TEXT else
        ANY if variant.type == WORDS else
        variant.items() if variant.type != RECORD else
        tuple(replace(key, value=OPEN) for key in variant.keys or ANY)
        for variant in shape
    )  # fmt: skip


def _types(shape: Shape) -> set[str | None]:
    return {variant.type for variant in shape} - {NULL}


def _named(shape: Shape) -> str:
    return " or ".join(sorted(map(str, _types(shape))))


def _listed(keyword: str, variants: Iterable[Any]) -> list[Any] | None:
    """The values under a keyword, if every variant has it."""
    lists = [variant.schema.get(keyword) for variant in variants]
    return [x for each in lists for x in each] if all(type(x) is list for x in lists) else None


def _spelled(tree: ast.expr) -> str:
    return clip(ast.unparse(tree), 80)
