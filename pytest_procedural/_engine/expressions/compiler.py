"""Compiles the Python subset of packs to nodes. A dot is a key look-up, never an attribute."""

import ast
import warnings
from collections.abc import Mapping
from functools import lru_cache

from msgspec.structs import replace

from pytest_procedural._base.errors import nearest
from pytest_procedural._base.place import Place
from pytest_procedural._engine.expressions import (
    functions,
    labels,
    logic,
    operators,
    tool_comparison,
)
from pytest_procedural._engine.expressions.builders import (
    cached_per_header,
    join_conditions,
    list_node,
    look_up_node,
    special_call,
    variable_node,
)
from pytest_procedural._engine.expressions.codegen import calling
from pytest_procedural._engine.expressions.event import Kind
from pytest_procedural._engine.expressions.facts import fact_node
from pytest_procedural._engine.expressions.fields import FIELDS, HEADER
from pytest_procedural._engine.expressions.node import (
    EVERY_ARGUMENT,
    NO_READS,
    Clause,
    CompileError,
    FieldNotAtEvent,
    Let,
    Node,
    Operation,
    Reads,
    Role,
    Scope,
    Syntax,
    constant,
    reads_of,
)
from pytest_procedural._engine.expressions.values import BOOL, LIST, NUMBER, RECORD, type_of

MAX_NODES = 5000  # The limit counts every `let` written out.
MAX_DEPTH = 80
_MAX_INLINED = 10  # A `let` of this many nodes is called, not written out again at each use.
LITERALS = {"true": True, "false": False, "null": None}
_SPECIAL: dict[str, Operation] = {
    "any": "quantifier", "all": "quantifier", "seen": "seen", "default": "default",
    "unknown": "external", "judge": "external",
}  # fmt: skip
_SIGNS: dict[type, str] = {
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.In: "in", ast.NotIn: "not in", ast.Is: "==", ast.IsNot: "!=",
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%",
}  # fmt: skip
#: The loop variables and a let's parameters that are in scope.
Locals = Mapping[str, Node]


@lru_cache(maxsize=2048)
def parse(source: str) -> ast.expr:
    try:
        # A pattern such as "\d" is meant as written, whatever Python thinks of the escape.
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(f"(\n{source}\n)", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        cause = getattr(error, "msg", "it is nested too deeply")
        raise CompileError(f"cannot read `{' '.join(source.split())[:200]}`: {cause}.") from None


@lru_cache(maxsize=4096)
def _unparsed(tree: ast.expr) -> str:
    return ast.unparse(tree)


class Compiler:
    """Compiles expressions that will be evaluated at events of the given kinds."""

    def __init__(self, scope: Scope, kinds: frozenset[Kind], where: Place) -> None:
        self._scope = scope
        self._kinds = kinds
        self._where = where
        self._budget = MAX_NODES  #: How many more nodes the expression may have.
        self._depth = self._deepest = 0
        self._expanding: list[Let] = []  #: The lets being written out, the innermost last.

    def compile(self, tree: ast.expr, names: Locals) -> Node:
        self._spend(size=1, height=1)
        self._depth += 1
        build = getattr(self, f"_{type(tree).__name__}", None)
        if build is None:
            raise CompileError(f"`{_unparsed(tree)}` is Python that expressions do not support.")
        node: Node = build(tree, names)
        node.syntax = self._syntax(tree)
        self._depth -= 1
        of_header = node.reads.fields & HEADER
        if of_header and node.reads == Reads(fields=of_header) and node.role != "field":
            return cached_per_header(node)
        return node

    def _syntax(self, tree: ast.expr) -> Syntax:
        place = self._expanding[-1].place if self._expanding else self._where
        return Syntax(tree, self._scope, place)

    def _spend(self, size: int, height: int) -> None:
        self._budget -= size
        self._deepest = max(self._deepest, self._depth + height)
        if self._budget < 0 or self._deepest > MAX_DEPTH:
            raise CompileError("the expression is too large, with each `let` written out.")

    def clauses(
        self, trees: list[ast.comprehension], names: Locals, *, by_name: bool = False
    ) -> tuple[Node, Locals]:
        """A node that binds the loop's variables, and the names with these added.

        With `by_name`, a variable can be read by any expression that has one of its name.
        """
        clauses, parts = [], []
        if len(trees) > logic.MAX_CLAUSES:
            raise CompileError(f"a comprehension may have {logic.MAX_CLAUSES} `for` clauses.")
        for tree in trees:
            items = self.compile(tree.iter, names)
            operators.expect(items, LIST, RECORD)
            targets = tree.target.elts if isinstance(tree.target, ast.Tuple) else [tree.target]
            if tree.is_async or not targets or not all(isinstance(t, ast.Name) for t in targets):
                raise CompileError(f"`{ast.unparse(tree.target)}` cannot be a loop's variable.")
            slots = tuple(ast.unparse(target) if by_name else object() for target in targets)
            names = {**names}
            for position, (target, slot) in enumerate(zip(targets, slots, strict=True)):
                source = labels.item(items, position if len(targets) > 1 else None)
                name = ast.unparse(target)
                names[name] = variable_node(source, slot, items)
            filters = [self.compile(test, names) for test in tree.ifs]
            keep = join_conditions("and", tuple(filters)) if filters else None
            clauses.append(Clause(slots, items, keep))
            parts.append(replace(items, reads=reads_of([items, *filters])))
        loop = Node(logic.rows(clauses), "", role="loop", parts=tuple(parts), clauses=clauses)
        return loop, names

    def _Constant(self, tree: ast.Constant, names: Locals) -> Node:
        value = tree.value
        if not (value is None or isinstance(value, str | int | float)):
            raise CompileError(f"`{_unparsed(tree)}` is not a value that expressions have.")
        if isinstance(value, str):
            value = value.replace("\b", r"\b")  # In a pack it is a word boundary, not a backspace.
        return constant(value, repr(value), type_of(value))

    def _Name(self, tree: ast.Name, names: Locals) -> Node:
        name = tree.id
        if name in names:
            return _reference(names[name])
        if isinstance(found := self._scope.names.get(name), Let):
            return self._expand(name, found, given=None, source=name)
        if found is not None:
            return fact_node(found)
        if name in LITERALS:
            return constant(LITERALS[name], name, type_of(LITERALS[name]))
        if name not in FIELDS:
            known = [*names, *self._scope.names, *FIELDS]
            raise CompileError(f"unknown name `{name}`.{nearest(name, known)} Text needs quotes.")
        emit, kind, kinds, needs = FIELDS[name]
        if kinds is not None and (lacking := sorted(self._kinds - kinds)):
            raise FieldNotAtEvent(f"`{name}` does not exist at a `{lacking[0]}` event.")
        arguments = frozenset([EVERY_ARGUMENT] if "arguments" in needs else [])
        reads = Reads(fields=frozenset({name}), arguments=arguments)
        return Node(
            emit,
            name,
            role="field",
            type=kind,
            from_args=name == "args",
            reads=reads,
            of_calls=name in ("calls", "earlier_calls"),
        ).with_operation("field", operator=name)

    def _expand(self, name: str, let: Let, given: list[Node] | None, source: str) -> Node:
        if (let.parameters is None) != (given is None):
            wanted = "no arguments" if let.parameters is None else "arguments"
            raise CompileError(f"`{name}` takes {wanted}.")
        functions.check_arity(name, given or (), len(let.parameters or ()))
        if not isinstance(let.body, str):
            return constant(let.body, name, type_of(let.body))
        if given is not None:
            body = self._body(name, let, given)
            return replace(body, source=source).with_operation("reference", [body])
        if self._kinds in let.compiled:
            self._spend(*let.compiled[self._kinds][1:])
        else:
            budget, deepest, self._deepest = self._budget, self._deepest, self._depth
            body = self._body(name, let, [])
            size, height = budget - self._budget, self._deepest - self._depth
            emit = body.emit if size < _MAX_INLINED else lambda w: w.call(body)
            let.compiled[self._kinds] = replace(body, emit=emit, source=source), size, height
            self._deepest = max(self._deepest, deepest)
        return _reference(let.compiled[self._kinds][0])

    def _body(self, name: str, let: Let, given: list[Node]) -> Node:
        if any(let is other for other in self._expanding):
            raise CompileError(f"`{name}` is defined in terms of itself.")
        outer, self._scope = self._scope, let.scope
        self._expanding.append(let)
        bound = dict(zip(let.parameters or (), given, strict=True))
        try:
            node = self.compile(parse(let.body), bound)
        except CompileError as error:
            if let is not self._expanding[-1] or let.place is self._where:
                raise
            raise type(error)(f"{error} This is in `{name}`, at {let.place}.") from None
        self._expanding.pop()
        self._scope = outer
        return node

    def _Attribute(self, tree: ast.Attribute, names: Locals) -> Node:
        key = constant(tree.attr, repr(tree.attr), type_of(tree.attr))
        base = self.compile(tree.value, names)
        return look_up_node(base, key, f"{base.source}.{tree.attr}")

    def _Subscript(self, tree: ast.Subscript, names: Locals) -> Node:
        base, key = self.compile(tree.value, names), self.compile(tree.slice, names)
        return look_up_node(base, key, f"{base.source}[{key.source}]")

    def _List(self, tree: ast.List | ast.Tuple, names: Locals) -> Node:
        items = [self.compile(item, names) for item in tree.elts]
        return list_node(items).with_operation("list", items)

    _Tuple = _List

    def _Dict(self, tree: ast.Dict, names: Locals) -> Node:
        keys = [key.value if isinstance(key, ast.Constant) else None for key in tree.keys]
        if not all(isinstance(key, str) for key in keys):
            raise CompileError("a record's keys must be text in quotes.")
        values = list_node(operands := [self.compile(item, names) for item in tree.values])
        return Node(
            calling(lambda _, items: dict(zip(keys, items, strict=True)), values),
            labels.record(keys, values),
            role="test",
            parts=(values,),
            type=RECORD,
        ).with_operation("record", operands)

    def _BoolOp(self, tree: ast.BoolOp, names: Locals) -> Node:
        parts = tuple(self.compile(value, names) for value in tree.values)
        role: Role = "or" if isinstance(tree.op, ast.Or) else "and"
        return join_conditions(role, parts).with_operation("connective", parts, role)

    def _UnaryOp(self, tree: ast.UnaryOp, names: Locals) -> Node:
        part = self.compile(tree.operand, names)
        if isinstance(tree.op, ast.Not):
            test = logic.condition(part)
            source = f"not ({part.source})" if part.role in ("and", "or") else f"not {part.source}"
            return Node(
                lambda w: f"(not {w.value(test)})", source, role="test", parts=(part,), type=BOOL
            ).with_operation("not", [part])
        if not isinstance(tree.op, ast.USub):
            raise CompileError(f"`{_unparsed(tree)}` is not supported. Write `not` to negate.")
        emit = operators.arithmetic("-", constant(0, "0", NUMBER), part)
        if part.role == "constant":
            node = constant(-part.value, f"-{part.source}", NUMBER)
        else:
            node = Node(emit, f"-{part.source}", parts=(part,), type=NUMBER)
        return node.with_operation("arithmetic", [part], "-")

    def _BinOp(self, tree: ast.BinOp, names: Locals) -> Node:
        if (sign := _SIGNS.get(type(tree.op))) is None:
            raise CompileError(f"the operator in `{_unparsed(tree)}` is not one of + - * / // %.")
        left, right = self.compile(tree.left, names), self.compile(tree.right, names)
        kind = (left.type or right.type) if sign == "+" else NUMBER
        emit = operators.arithmetic(sign, left, right)
        # Two amounts sent as text would be joined, and it is the agent that sent them so.
        from_args = kind is None and left.from_args and right.from_args
        source = labels.arithmetic(tree, left, sign, right)
        node = Node(emit, source, parts=(left, right), type=kind, from_args=from_args)
        return node.with_operation("arithmetic", node.parts, sign)

    def _Compare(self, tree: ast.Compare, names: Locals) -> Node:
        sides = [self.compile(side, names) for side in (tree.left, *tree.comparators)]
        signs, links = [_SIGNS[type(op)] for op in tree.ops], []
        for sign, left, right in zip(signs, sides, sides[1:], strict=False):
            emit = tool_comparison.compare(sign, left, right) or operators.compare(
                sign, left, right
            )
            source = f"{left.source} {sign} {right.source}"
            named = tool_comparison.tool_names(left, right) | tool_comparison.tool_names(
                right, left
            )
            reads = Reads(tool_names=named) if named else NO_READS
            link = Node(emit, source, role="test", parts=(left, right), type=BOOL, reads=reads)
            links.append(link)
        return join_conditions("and", tuple(links)).with_operation("comparison", sides, signs)

    def _IfExp(self, tree: ast.IfExp, names: Locals) -> Node:
        parts = tuple(self.compile(part, names) for part in (tree.test, tree.body, tree.orelse))
        test, yes, no = parts
        return Node(
            logic.choose(*parts),
            labels.choice(test, yes, no),
            role="if",
            parts=parts,
            type=yes.type if yes.type == no.type else None,
            from_args=yes.from_args and no.from_args,
        ).with_operation("choice", parts)

    def _ListComp(self, tree: ast.ListComp | ast.GeneratorExp, names: Locals) -> Node:
        loop, names = self.clauses(tree.generators, names)
        element = self.compile(tree.elt, names)
        return Node(
            logic.collect(loop.clauses, element),
            labels.comprehension(loop, element),
            type=LIST,
            from_args=element.from_args,
            reads=reads_of([loop, element]),
            origin=loop.parts[0].origin,
        ).with_operation("comprehension", (loop, element))

    _GeneratorExp = _ListComp

    def _Call(self, tree: ast.Call, names: Locals) -> Node:
        if isinstance(tree.func, ast.Attribute):
            owner, name = ast.unparse(tree.func.value), tree.func.attr
            better = f"{name}({owner}, ...)" if name in functions.FUNCTIONS else "a function"
            raise CompileError(f"values have no methods. In place of `.{name}(...)`, use {better}.")
        if not isinstance(tree.func, ast.Name) or tree.keywords:
            raise CompileError(f"`{_unparsed(tree)}`: call a function by name, without keywords.")
        name = tree.func.id
        let = self._scope.names.get(name)
        if isinstance(let, Let) and let.parameters is not None:
            given = [self.compile(arg, names) for arg in tree.args]
            return self._expand(name, let, given, labels.call(name, given))
        if name in ("any", "all"):
            return self._quantifier(name, tree, names)
        parts = [self.compile(part, names) for part in tree.args]
        source = labels.call(name, parts)
        if name in self._scope.functions:
            emit = functions.custom(name, self._scope.functions[name], parts, self._where)
            node = Node(emit, source, parts=tuple(parts), reads=Reads(varies=True))
            return node.with_operation("external", parts)
        if name in functions.FUNCTIONS:
            function, emit = functions.FUNCTIONS[name], functions.builtin(name, parts)
            from_args = function.passes_args and all(part.from_args for part in parts)
            node = Node(
                emit, source, parts=tuple(parts), type=function.returns, from_args=from_args
            )
            if function.takes_event:
                node.reads |= Reads(varies=True)
            return node.with_operation("function", parts, name)
        if name not in _SPECIAL:
            known = [*functions.FUNCTIONS, *_SPECIAL, *self._scope.functions]
            raise CompileError(f"unknown function `{name}`.{nearest(name, known)}")
        return special_call(name, parts, source).with_operation(_SPECIAL[name], parts)

    def _quantifier(self, name: str, tree: ast.Call, names: Locals) -> Node:
        if len(tree.args) != 1 or not isinstance(tree.args[0], ast.GeneratorExp | ast.ListComp):
            raise CompileError(f"`{name}` takes a comprehension: `{name}(x > 0 for x in items)`.")
        loop, names = self.clauses(tree.args[0].generators, names)
        element = self.compile(tree.args[0].elt, names)
        emit = logic.quantify(loop.clauses, element, decisive=name == "any")
        role: Role = "any" if name == "any" else "all"
        source = f"{name}({labels.comprehension(loop, element)})"
        node = Node(emit, source, role=role, parts=(loop, element), type=BOOL)
        return node.with_operation("quantifier", node.parts)


def _reference(target: Node) -> Node:
    """A use of a name. The target is shared between uses, and each is written in its own place."""
    return replace(target).with_operation("reference", [target])
