"""The data in a tool's answer, which is JSON or what Python prints of a value.

LangChain and the OpenAI Agents SDK show the model the `str` of a tool's dataclass or pydantic
model, and keep nothing else of it. Nothing here is evaluated.
"""

import ast
import json
import warnings
from datetime import UTC, date, datetime, time
from math import isfinite
from typing import Any

from pytest_procedural._base.json_data import loads, too_deep
from pytest_procedural._base.regex import LazyRegex

MAX_DEPTH = 200  # A result that is nested more deeply stays text.

#: The `repr` of a list, a dict or a record. The frameworks' own envelopes are no tool's record.
_REPR = LazyRegex(r"\{'|\[\{?'|\[?(?!CallToolResult\(|ToolMessage\()[A-Z]\w*\(\w+=")
#: Any other literal. Python puts a space after each comma, so `(1,500)` is no tuple.
_LITERAL = LazyRegex(r"(True|False|None|\((?=.*,[ )]).*\)|\[.*\]|\{-?\d+: .*\})\s*")
#: The `str` of a pydantic model, such as `id='A1' total=5`. With one field, commas, no quoted text
#: or several lines, it is likelier a line of a log or of a script.
_FIELDS = LazyRegex(r"(?!meta=|content=)(?=[a-z]\w*=)(?=.*')(?=.*[^,] \w+=).*")
_TEXT = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
#: A text, which stays as it is; an enum's member; and the space between a model's fields.
_PIECE = LazyRegex(rf"({_TEXT})|<\w+\.\w+: ({_TEXT}|-?\d+)>|(?<!,) (?=\w+=)")
_MOMENTS: dict[str, Any] = {f"datetime.{kind.__name__}": kind for kind in (date, datetime, time)}
_UTC = ("datetime.timezone.utc", "TzInfo(0)", "TzInfo(UTC)")


def parse_result(text: str) -> Any:
    """The data in a tool's answer, which is JSON or a value printed by Python; else the text."""
    parsed = _parse_repr(text) if _is_repr(text) else loads(text)
    if parsed is text and _LITERAL.fullmatch(text):
        parsed = _parse_repr(text)
    if type(parsed) is float and not isfinite(parsed):
        return text  # A tool that answers with the word "NaN" or "Infinity" gave no number.
    # Keys, comparisons and `ids` recurse. Few texts have even the brackets to trouble them.
    crowded = len(text) > 2 * MAX_DEPTH and text.count("{") + text.count("[") > MAX_DEPTH
    return text if crowded and too_deep(parsed, MAX_DEPTH) else parsed


def _is_repr(text: str) -> bool:
    return bool(_REPR.match(text) or _FIELDS.fullmatch(text))


def _parse_repr(text: str) -> Any:
    """The value as JSON data, or the text if any part of it is not understood."""
    is_fields = not _REPR.match(text) and _FIELDS.fullmatch(text)
    source = _PIECE.sub(lambda piece: piece[1] or piece[2] or ", ", text)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(f"Model({source})" if is_fields else source, mode="eval")
            return json.loads(json.dumps(ast.literal_eval(_Literals().visit(tree))))
    except (ValueError, SyntaxError, TypeError, OverflowError, RecursionError, MemoryError):
        return text


class _Literals(ast.NodeTransformer):
    """Puts in each constructor's place the literal that its object would have in JSON."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = ast.unparse(node.func)
        if name in _MOMENTS and all(ast.unparse(zone.value) in _UTC for zone in node.keywords):
            zone = {"tzinfo": UTC} if node.keywords else {}
            moment = _MOMENTS[name](*map(ast.literal_eval, node.args), **zone)
            return ast.Constant(moment.isoformat())
        if name in ("Decimal", "UUID") and len(node.args) == 1:
            return node.args[0]
        if name[0].isupper() and node.keywords and not node.args:
            values = [self.visit(field.value) for field in node.keywords]
            return ast.Dict([ast.Constant(field.arg) for field in node.keywords], values)
        return node
