"""Short digests of what contracts and packs mean, wording and examples aside.

A snapshot holds them, so that a failure can say whether the contract changed. None depends on the
traces, on this package's code, or on which other packs were chosen.
"""

from __future__ import annotations

import ast
import hashlib
import inspect
import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from textwrap import dedent
from typing import Any

from pytest_procedural._engine.expressions.compiler import parse
from pytest_procedural._engine.expressions.node import CompileError
from pytest_procedural._engine.language.contract import Contract
from pytest_procedural._engine.language.pack import Pack
from pytest_procedural._engine.language.spec import Spec, changed_fields

#: The keys that define names. A definition counts only where its name is used.
_DEFINITIONS = {"let", "facts", "events", "groups", "settings"}
# Keys are listed to leave them out, so that a new key counts until someone decides otherwise.
_NOT_OF_A_CONTRACT = {
    *("says", "source", "category", "severity"),
    *("mode", "explain", "hint", "examples"),
}
_NOT_OF_A_PACK = {
    *("version", "pack", "about", "include", "opt_in", "policies"),
    *("scenes", "contracts", "undecidable", "secrets"),
}
_NO_MEANING = ("annotation", "returns", "ctx", "kind", "simple", "type_comment")


@lru_cache(maxsize=1024)
def contract_digest(pack: Pack, contract: Contract) -> str:
    """A digest of a contract's own keys, and of the definitions in its packs that they use."""
    meaning = _Meaning(pack, contract.spec)
    meaning.add(_written(contract.spec, without=_NOT_OF_A_CONTRACT))
    return _digest(meaning.texts)


@lru_cache(maxsize=64)
def pack_digest(pack: Pack) -> str | None:
    """A digest of what a project's pack says of tools, failure and where it fits, if anything.

    Any contract that judges a trace beside this pack may depend on that.
    """
    if not (written := _written(pack.spec, without=_NOT_OF_A_PACK)):
        return None
    meaning = _Meaning(pack)
    meaning.add(written)
    for per_tool in (written.get("failed_if"), written.get("answer")):
        if isinstance(per_tool, dict):
            meaning.add([*per_tool])  # A key may name a group, and the order of the keys counts.
    return _digest(meaning.texts)


def _written(spec: Spec, without: set[str]) -> dict[str, Any]:
    return changed_fields(spec, lambda name: name not in without and name not in _DEFINITIONS)


def _digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(sorted(texts)).encode()).hexdigest()[:8]


class _Meaning:
    """Gathers parts of a pack, with the definition of each name that they use, at any depth."""

    def __init__(self, pack: Pack, *inner: Spec) -> None:
        self.names: set[str] = set()
        self.texts: list[str] = []
        self._functions = pack.context.scope.functions
        self._definitions = [_definitions_in(spec) for spec in inner]
        self._definitions += [_of_pack(p) for p in pack.closure() if p.builtin == pack.builtin]

    def add(self, data: Any) -> None:
        used: set[str] = set()
        self.texts.append(json.dumps(_plain(data, used), sort_keys=True, default=str))
        used -= self.names
        self.names |= used
        for name in used:
            # An included pack goes on using its own definition of a name that is defined again.
            for definitions in self._definitions:
                for definition in definitions.get(name, ()):
                    self.add(definition)
            if name in self._functions:
                self.texts.append(_source(self._functions[name]))


@lru_cache(maxsize=64)
def _of_pack(pack: Pack) -> dict[str, list[Any]]:
    return _definitions_in(pack.spec)


def _definitions_in(spec: Spec) -> dict[str, list[Any]]:
    found = defaultdict(list)
    for part in changed_fields(spec, lambda name: name in _DEFINITIONS).values():
        for head, body in part.items():
            found[head.partition("(")[0]].append([head, body])
    return found


def _plain(data: Any, names: set[str]) -> Any:
    """The data without the layout of its expressions. The names in those are added to `names`."""
    if isinstance(data, dict):
        return {str(key): _plain(value, names) for key, value in data.items()}
    if isinstance(data, list):
        return [_plain(item, names) for item in data]
    if isinstance(data, str):
        # The second reading is for a fact's `for`, such as `item in result.items if item.id`.
        for source in (data, f"0 for {data}"):
            with suppress(CompileError, RecursionError):
                return _canonical(parse(source), names)
    return data


def _source(function: Callable[..., Any]) -> str:
    """A project's function, as far as Python can show it. What it calls is not followed."""
    try:
        source = inspect.getsource(function)
    except (OSError, TypeError):
        return ""
    try:
        return _canonical(ast.parse(dedent(source)), set())
    except SyntaxError:  # The line of a lambda, cut from its statement.
        return "".join(source.split())


def _canonical(tree: object, names: set[str]) -> str:
    """Code as text that layout, comments, annotations and Python's version do not change.

    The names that the code uses are added to `names`. Snapshots hold digests of this text, so a
    change to it makes every contract look edited.
    """
    match tree:
        case list():
            return ",".join(filter(None, [_canonical(item, names) for item in tree]))
        case ast.Name(id=name):
            names.add(name)
            return name
        case ast.Constant(value=value):
            return ascii(value)
        case ast.Expr(value=ast.Constant()):  # A docstring.
            return ""
        case ast.Raise(exc=ast.Call(func=error)):  # An error's arguments are its wording.
            return f"Raise({_canonical(error, names)})"
        case ast.JoinedStr(values=parts):  # Some versions of Python add empty parts.
            kept = [p for p in parts if not (isinstance(p, ast.Constant) and p.value == "")]
            return f"JoinedStr({_canonical(kept, names)})"
    if not isinstance(tree, ast.AST):
        return "" if tree is None else ascii(tree)
    fields = sorted(field for field in tree._fields if field not in _NO_MEANING)
    texts = [(field, _canonical(getattr(tree, field, None), names)) for field in fields]
    return f"{type(tree).__name__}({';'.join([f'{f}={text}' for f, text in texts if text])})"
