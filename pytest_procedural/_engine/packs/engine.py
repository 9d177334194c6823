"""The code behind a contract: the definitions of this package that its verdicts rest on.

They are found by following names from where judging starts, so no list has to be kept up.
"""

import ast
import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pytest_procedural._engine.forms.table import compile_contract, rule_for
from pytest_procedural._engine.language.context import Context
from pytest_procedural._engine.language.tools import compile_tool
from pytest_procedural._engine.monitor.monitor import replay
from pytest_procedural._engine.packs.planning import make_plan
from pytest_procedural._traces.model import Result

_PACKAGE = Path(__file__).parents[2]
_STARTS = (Context, compile_tool, compile_contract, rule_for, make_plan, replay, Result)
#: These modules word things, or describe a pack's keys, and decide no verdict.
_WORDING = tuple(
    f"pytest_procedural.{module}"
    for module in (
        *("_base.errors", "_base.place", "_base.text"),
        *("_engine.expressions.evidence", "_engine.fire", "_engine.language.spec"),
        *("_traces.masking.mask", "_traces.masking.quoting"),
    )
)
#: A contract rests only on those rows of these tables whose keys it uses.
_TABLES = ("FORMS", "FUNCTIONS", "FIELDS")
_NO_MEANING = ("annotation", "returns", "ctx", "kind", "simple", "type_comment")

#: A module, and a name that is defined or imported at its top level.
_Symbol = tuple[str, str]


class _Definition(NamedTuple):
    digest: str = ""
    uses: frozenset[_Symbol] = frozenset()
    row: str | None = None  #: Its key, if it is a row of one of `_TABLES`.


def engine_digests(words: Collection[str]) -> list[str]:
    """A digest of each definition behind a contract that uses these keys, fields and functions."""
    symbols = [(start.__module__, start.__name__) for start in _STARTS]
    met, digests = set(symbols), set()
    for module, name in symbols:  # Grows by each symbol that is used.
        for definition in _definitions(module).get(name, ()):
            if definition.row is None or definition.row in words:
                digests.add(definition.digest)
                symbols += definition.uses - met
                met |= definition.uses
    return sorted(digests)


@cache
def _definitions(module: str) -> dict[str, list[_Definition]]:
    package, *steps = module.split(".")
    path = _PACKAGE.joinpath(*steps)
    file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    if package != _PACKAGE.name or module in _WORDING or not file.is_file():
        return {}
    body = ast.parse(file.read_bytes()).body
    imports = {
        alias.asname or alias.name: (statement.module or "", alias.name)
        for statement in body
        if isinstance(statement, ast.ImportFrom)
        for alias in statement.names
    }

    def define(tree: ast.AST, row: str | None = None) -> _Definition:
        names: set[str] = set()
        text = outline(tree, names)
        uses = set()
        for first, _, attribute in (name.partition(".") for name in names):
            uses.add((module, first))
            if attribute and first in imports:  # Such as `functions.builtin`.
                uses.add((".".join(imports[first]), attribute))
        return _Definition(
            hashlib.sha256(f"{row}{text}".encode()).hexdigest(), frozenset(uses), row
        )

    found: dict[str, list[_Definition]] = defaultdict(list)
    for name, symbol in imports.items():
        found[name].append(_Definition(uses=frozenset([symbol])))
    for statement in body:
        for name in _bound_by(statement):
            if name in _TABLES and isinstance(table := getattr(statement, "value", None), ast.Dict):
                keys = (str(k.value) if isinstance(k, ast.Constant) else None for k in table.keys)
                found[name] += map(define, table.values, keys)
            else:
                found[name].append(define(statement))
    return found


def _bound_by(statement: ast.stmt) -> Iterator[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            yield name
        case ast.Assign(targets=[target, *_]) | ast.AnnAssign(target) | ast.AugAssign(target):
            yield from (node.id for node in ast.walk(target) if isinstance(node, ast.Name))


def outline(tree: object, names: set[str]) -> str:
    """Code as text that layout, comments, annotations and Python's version do not change.

    The names that the code uses are added to `names`, and `a.b` as both `a` and `a.b`.
    """
    match tree:
        case list():
            return ",".join(filter(None, [outline(item, names) for item in tree]))
        case ast.Name(id=name):
            names.add(name)
            return name
        case ast.Constant(value=value):
            return ascii(value)
        case ast.Expr(value=ast.Constant()):  # A docstring.
            return ""
        case ast.Raise(exc=ast.Call(func=error)):  # An error's arguments are its wording.
            return f"Raise({outline(error, names)})"
        case ast.JoinedStr(values=parts):  # Some versions of Python add empty parts.
            kept = [p for p in parts if not (isinstance(p, ast.Constant) and p.value == "")]
            return f"JoinedStr({outline(kept, names)})"
        case ast.Attribute(value=ast.Name(id=name), attr=attribute):
            names.add(f"{name}.{attribute}")
    if not isinstance(tree, ast.AST):
        return "" if tree is None else ascii(tree)
    fields = sorted(field for field in tree._fields if field not in _NO_MEANING)
    texts = [(field, outline(getattr(tree, field, None), names)) for field in fields]
    return f"{type(tree).__name__}({';'.join([f'{f}={text}' for f, text in texts if text])})"
