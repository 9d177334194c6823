"""Temporal formulas over named events, as one flat table of operators.

Negation is pushed down through the future operators, so that an obligation is always a positive
combination of formulas that must hold at the next event.
"""

import ast
from collections.abc import Callable

from pytest_procedural._base.errors import nearest
from pytest_procedural._engine.expressions.functions import check_arity
from pytest_procedural._engine.expressions.node import CompileError

MAX_OPERATORS = 40  # A written formula may have this many.
MAX_FUTURE = 12  # An obligation's size is at worst exponential in its future operators.
_FUTURE = ("always", "eventually", "until", "next")
_DUALS = {
    "and": "or",
    "or": "and",
    "next": "weak_next",
    "weak_next": "next",
    "until": "release",
    "release": "until",
}
_ARITY = {
    "always": 1, "eventually": 1, "once": 1, "implies": 2,
    "until": 2, "since": 2, "next": 2, "previously": 2,
}  # fmt: skip


class Formulas:
    """Each formula is an index into `table`, and comes after its operands."""

    def __init__(self) -> None:
        self.table: list[tuple[str, int, int]] = []
        self.future: list[bool] = []  #: Whether each formula looks ahead.
        self._known: dict[tuple[str, int, int], int] = {}
        self.true = self.add("true")
        self.false = self.add("not", self.true)

    def add(self, operator: str, a: int = 0, b: int = 0) -> int:
        """For `event`, `a` is the event's number. Otherwise `a` and `b` are operands."""
        row = (operator, a, b)
        if row not in self._known:
            future = operator not in ("true", "event") and (self.future[a] or self.future[b])
            if future and operator in ("previous", "since"):
                raise CompileError("a past operator cannot hold a future one.")
            self._known[row] = len(self.table)
            self.table.append(row)
            self.future.append(future or operator in ("next", "weak_next", "until", "release"))
        return self._known[row]

    def negate(self, formula: int) -> int:
        if not self.future[formula]:
            return self.add("not", formula)
        operator, a, b = self.table[formula]
        operands = (a,) if operator in ("next", "weak_next") else (a, b)
        return self.add(_DUALS[operator], *map(self.negate, operands))

    def earlier(self, event: int, undone_by: int) -> int:
        """The event has happened, and nothing has undone it since."""
        return self.add("previous", self.add("since", self.negate(undone_by), event))

    def later(self, event: int, deadline: int) -> int:
        """The event will happen, no later than the deadline."""
        return self.add("next", self.add("until", self.negate(deadline), event))

    def within(self, count: int, kind: int, event: int, deadline: int) -> int:
        """The event is among the next `count` of its kind, and no later than the deadline."""
        formula, spent = self.false, self.add("and", kind, self.negate(deadline))
        for _ in range(count):
            wanted = self.add("or", event, self.add("and", spent, formula))
            formula = self.later(wanted, self.add("or", kind, deadline))
        return formula

    def read(self, tree: ast.expr, event: Callable[[str], int]) -> int:
        """Build a written formula. `event` gives the formula for an event's name."""
        if sum(isinstance(n, ast.Call | ast.UnaryOp) for n in ast.walk(tree)) > MAX_OPERATORS:
            raise CompileError(f"a formula may have {MAX_OPERATORS} operators. Split the contract.")
        if sum(isinstance(n, ast.Name) and n.id in _FUTURE for n in ast.walk(tree)) > MAX_FUTURE:
            raise CompileError(f"a formula may look ahead {MAX_FUTURE} times. Split the contract.")
        if isinstance(tree, ast.Constant) and isinstance(tree.value, bool):
            return self.true if tree.value else self.false
        if isinstance(tree, ast.Name):
            literal = {"true": self.true, "false": self.false}.get(tree.id)
            return event(tree.id) if literal is None else literal
        if isinstance(tree, ast.UnaryOp) and isinstance(tree.op, ast.Not):
            return self.negate(self.read(tree.operand, event))
        if isinstance(tree, ast.BoolOp):
            formula, *rest = (self.read(value, event) for value in tree.values)
            for operand in rest:
                formula = self.add("or" if isinstance(tree.op, ast.Or) else "and", formula, operand)
            return formula
        if not (isinstance(tree, ast.Call) and isinstance(tree.func, ast.Name)) or tree.keywords:
            raise CompileError(
                f"`{ast.unparse(tree)}` cannot stand in a formula. "
                "Name an event under `events`, with the condition as its `if`."
            )
        if (name := tree.func.id) not in _ARITY:
            raise CompileError(f"unknown operator `{name}`.{nearest(name, _ARITY)}")
        if name in ("next", "previously") and len(tree.args) == 1:
            raise CompileError(f"say which kind of event is meant: `{name}(kind, formula)`.")
        check_arity(name, tree.args, _ARITY[name])
        operands = [self.read(operand, event) for operand in tree.args]
        if name == "next" and self.future[operands[0]]:
            raise CompileError("the kind of event in `next(kind, formula)` cannot look ahead.")
        return self._operator(name, operands[0], operands[-1])

    def _operator(self, name: str, a: int, b: int) -> int:
        match name:
            case "always":
                return self.add("release", self.false, a)
            case "eventually":
                return self.add("until", self.true, a)
            case "once":
                return self.add("since", self.true, a)
            case "implies":
                return self.add("or", self.negate(a), b)
            case "next":
                return self.later(self.add("and", a, b), a)
            case "previously":
                return self.earlier(self.add("and", a, b), a)
        return self.add(name, a, b)
