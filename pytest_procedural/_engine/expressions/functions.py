"""The functions that an expression may call."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import re2

from pytest_procedural._base.errors import InputError
from pytest_procedural._engine.expressions import workspace
from pytest_procedural._engine.expressions.codegen import Emit, Writer, calling
from pytest_procedural._engine.expressions.dates import days_between, read_date, years_between
from pytest_procedural._engine.expressions.event import Event
from pytest_procedural._engine.expressions.hidden import (
    check_not_within,
    check_shown,
    without_stand_ins,
)
from pytest_procedural._engine.expressions.node import CompileError, LiteralRequired, Node
from pytest_procedural._engine.expressions.operators import expect
from pytest_procedural._engine.expressions.shell.matching import runs
from pytest_procedural._engine.expressions.values import (
    BOOL,
    DATE,
    LIST,
    NUMBER,
    RECORD,
    TEXT,
    TYPES,
    NeverShown,
    Unknown,
    check_comparable,
    freeze,
    thaw,
    type_of,
)
from pytest_procedural._engine.speech.announces import announces
from pytest_procedural._engine.speech.mentions import mentions
from pytest_procedural._traces.answers.records import read_record
from pytest_procedural._traces.masking.detection import STAND_IN_START
from pytest_procedural._traces.masking.quoting import masked

_ANY = tuple(TYPES.values())
PATTERN = ("a pattern",)  #: In `parameters`, fixed text that the function receives as a `Regex`.


class _UnusableValue(ValueError):
    """The first argument has the right type and is still of no use. The text says what would be."""


class Function(NamedTuple):
    apply: Callable[..., Any]
    parameters: tuple[tuple[str, ...], ...]  #: For each argument, the types that it may have.
    returns: str | None  #: None if the result's type depends on the arguments.
    optional: int = 0  #: How many of the last arguments may be left out.
    passes_args: bool = False  #: The result is made of the first argument's own values.
    takes_event: bool = False  #: `apply` is given the event before the arguments.


class Regex:
    """RE2 matches in linear time. It is given bytes, which spares it mapping offsets back."""

    def __init__(self, text: str) -> None:
        self._source, options = text, re2.Options()
        options.log_errors = False
        try:
            self._regexp = re2.compile(_bytes(text), options)
            # A set only says whether there is a match, which is several times quicker.
            self._set = re2.Set.SearchSet(options)
            self._set.Add(_bytes(text))
            self._set.Compile()
        except re2.error as error:
            cause = error.args[0]
            cause = cause.decode(errors="replace") if isinstance(cause, bytes) else cause
            raise CompileError(
                f"bad pattern: {cause}. Patterns are RE2, without look-around or backreferences."
            ) from None

    def matches(self, text: str) -> bool:
        if self._set.Match(without_stand_ins(text).encode("utf-8", "replace")):
            return True
        check_not_within(self._source, text)
        return False

    def find(self, text: str) -> str:
        if not (match := self._regexp.search(_bytes(text))):
            check_not_within(self._source, text)
            raise _UnusableValue("text of another form")
        return self._found(match)

    def find_all(self, text: str) -> list[str]:
        if not (found := [*map(self._found, self._regexp.finditer(_bytes(text)))]):
            check_not_within(self._source, text)
        return found

    def _found(self, match: Any) -> str:
        return str((match.group(min(self._regexp.groups, 1)) or b"").decode(errors="replace"))


_regex = lru_cache(maxsize=512)(Regex)


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def _date(text: str, format: str | None = None) -> datetime:
    try:
        return read_date(text, format)
    except (ValueError, OverflowError):
        raise _UnusableValue(f"a date as `{format}`" if format else "a date") from None


def _hours_between(start: datetime, end: datetime) -> float:
    check_comparable(start, end)
    return (end - start).total_seconds() / 3600


def _number(value: str | float) -> float:
    try:
        if math.isfinite(number := float(value)):
            return number
    except (ValueError, OverflowError):
        pass
    raise _UnusableValue(NUMBER)


def _record(value: Any) -> Any:
    if (data := read_record(value) if type(value) is str else value) is None:
        raise _UnusableValue(RECORD)
    return data


def _host(address: str) -> str:
    # A browser takes a backslash for a slash, so that is where the host ends.
    address = address.strip().replace("\\", "/")
    has_scheme = address.partition("/")[0][-1:] in ("", ":")
    with suppress(ValueError):
        if host := urlsplit(address if has_scheme else f"//{address}").hostname:
            return host.rstrip(".")
    raise _UnusableValue("a URL or an e-mail address")


def _sum(items: list[Any]) -> Any:
    if not {*map(type, items)} <= {int, float} or (total := sum(items)) != total:  # NaN.
        raise _UnusableValue("a list of numbers")
    return total


def _min_or_max(pick: Callable[[list[Any]], Any]) -> Callable[..., Any]:
    def apply(*values: Any) -> Any:
        items = values[0] if len(values) == 1 else list(values)
        if type(items) is not list or {*map(type_of, items)} not in ({NUMBER}, {TEXT}, {DATE}):
            raise _UnusableValue("one or more numbers, texts or dates")
        check_comparable(*items)
        return pick(items)

    return apply


def _sorted(items: list[Any]) -> list[Any]:
    if len(items) < 2:
        return [*items]
    if {*map(type_of, items)} in ({NUMBER}, {TEXT}, {DATE}):
        check_comparable(*items)
        return sorted(items)
    return sorted(items, key=lambda item: repr(freeze(item)))


def _ids(value: Any, *, under_id_key: bool = False) -> list[Any]:
    if type(value) is list:
        return [found for item in value for found in _ids(item, under_id_key=under_id_key)]
    if type(value) is not dict:
        return [value] if under_id_key and type(value) in (str, int) else []
    found = []
    for key, item in value.items():
        if type(item) is not str:
            found += _ids(item, under_id_key=_names_ids(key))
        elif _names_ids(key):
            found.append(item)
    return found


@lru_cache(maxsize=1024)
def _names_ids(key: object) -> bool:
    return key in ("id", "ids") or str(key).endswith(("_id", "_ids", "Id", "Ids"))


def _affix(test: Callable[[str, Any], bool]) -> Callable[[str, Any], bool]:
    return lambda text, ends: test(text, ends if type(ends) is str else tuple(map(str, ends)))


_T, _N, _L, _R, _D = (TEXT,), (NUMBER,), (LIST,), (RECORD,), (DATE,)  # Short, for the table.
_ORDERED = (LIST, NUMBER, TEXT, DATE)
FUNCTIONS = {
    "len": Function(len, ((LIST, TEXT, RECORD),), NUMBER),
    "sum": Function(_sum, (_L,), NUMBER),
    "min": Function(_min_or_max(min), (_ORDERED, _ORDERED), None, optional=1, passes_args=True),
    "max": Function(_min_or_max(max), (_ORDERED, _ORDERED), None, optional=1, passes_args=True),
    "abs": Function(abs, (_N,), NUMBER),
    "round": Function(
        lambda x, digits=0: round(x, min(max(int(digits), -20), 20)), (_N, _N), NUMBER, optional=1
    ),
    "number": Function(_number, ((TEXT, NUMBER),), NUMBER),
    "str": Function(str, ((TEXT, NUMBER),), TEXT),
    "lower": Function(str.lower, (_T,), TEXT, passes_args=True),
    "upper": Function(str.upper, (_T,), TEXT, passes_args=True),
    "strip": Function(str.strip, (_T,), TEXT, passes_args=True),
    "split": Function(lambda text, at=None: text.split(at or None), (_T, _T), LIST, optional=1),
    "replace": Function(str.replace, (_T, _T, _T), TEXT),
    "startswith": Function(_affix(str.startswith), (_T, (TEXT, LIST)), BOOL),
    "endswith": Function(_affix(str.endswith), (_T, (TEXT, LIST)), BOOL),
    "announces": Function(announces, (_T, _T), BOOL),
    "mentions": Function(mentions, (_T, (TEXT, LIST), _L), BOOL, optional=1),
    "stated": Function(
        lambda event, words: event.memory.toolbox.is_stated(event, words),
        (_T,),
        BOOL,
        takes_event=True,
    ),
    "stated_number": Function(
        lambda event, words: event.memory.toolbox.stated_number(event, words),
        (_T,),
        NUMBER,
        takes_event=True,
    ),
    "record": Function(_record, ((TEXT, RECORD, LIST),), None, passes_args=True),
    "host": Function(_host, (_T,), TEXT, passes_args=True),
    "matches": Function(lambda text, regex: regex.matches(text), (_T, PATTERN), BOOL),
    "find": Function(lambda text, regex: regex.find(text), (_T, PATTERN), TEXT),
    "find_all": Function(lambda text, regex: regex.find_all(text), (_T, PATTERN), LIST),
    "date": Function(_date, (_T, _T), DATE, optional=1),
    "days_between": Function(days_between, (_D, _D), NUMBER),
    "years_between": Function(years_between, (_D, _D), NUMBER),
    "hours_between": Function(_hours_between, (_D, _D), NUMBER),
    "keys": Function(lambda record: [*map(thaw, record)], (_R,), LIST, passes_args=True),
    "values": Function(lambda record: [*record.values()], (_R,), LIST, passes_args=True),
    "count": Function(list.count, (_L, _ANY), NUMBER),
    "sorted": Function(_sorted, (_L,), LIST, passes_args=True),
    "set": Function(
        lambda items: _sorted([*{freeze(item): item for item in items}.values()]),
        (_L,),
        LIST,
        passes_args=True,
    ),
    "zip": Function(
        lambda a, b: [*map(list, zip(a, b, strict=False))], (_L, _L), LIST, passes_args=True
    ),
    "ids": Function(_ids, (_ANY,), LIST, passes_args=True),
    "shell": Function(workspace.shell, ((TEXT, LIST),), LIST, takes_event=True),
    "runs": Function(runs, ((LIST, RECORD), (TEXT, LIST)), BOOL),
    "path": Function(workspace.path, (_T,), TEXT, takes_event=True),
    "parents": Function(workspace.parents, (_T,), LIST, takes_event=True),
    "checkout": Function(workspace.checkout, (_T,), TEXT, takes_event=True),
    "inside": Function(workspace.inside, (_T, (TEXT, LIST)), BOOL, takes_event=True),
    "glob": Function(workspace.glob, (_T, (TEXT, LIST)), BOOL, takes_event=True),
}


def check_arity(name: str, parts: Sequence[object], most: int, optional: int = 0) -> None:
    if not most - optional <= len(parts) <= most:
        count = f"{most - optional} or {most}" if optional else most
        noun = "arguments" if most > 1 else "argument"
        raise CompileError(f"`{name}` takes {count} {noun}, not {len(parts)}.")


def builtin(name: str, parts: Sequence[Node]) -> Emit:
    function = FUNCTIONS[name]
    check_arity(name, parts, len(function.parameters), function.optional)
    typed = [_typed(part, types) for part, types in zip(parts, function.parameters, strict=False)]

    def blame(error: Exception, *values: Any) -> Exception:
        wanted = str(error) if isinstance(error, _UnusableValue) else "a smaller number"
        # In `max(0, args.n)`, the value that the agent wrote is the likelier fault.
        blamed = next((i for i, part in enumerate(parts) if part.from_args), 0)
        return parts[blamed].bad_value(values[blamed], wanted)

    def emit(w: Writer) -> str:
        values = ", ".join(names := [get(w) for get in typed])
        if name not in ("str", "strip", "ids") and parts and parts[0].type in (None, TEXT):
            is_hidden = f"type({names[0]}) is str and {w.ref(STAND_IN_START)} in {names[0]}"
            w.line(f"if {is_hidden}: {w.ref(check_shown)}({names[0]})")
        with w.block("try"):
            event = "e, " if function.takes_event else ""
            result = w.assign(f"{w.ref(function.apply)}({event}{values})")
        with w.block("except (ValueError, ArithmeticError) as error"):
            w.line(f"raise {w.ref(blame)}(error, {values}) from None")
        return result

    return emit


def _typed(node: Node, types: tuple[str, ...]) -> Emit:
    if types is PATTERN:
        if node.role != "constant" or node.type != TEXT:
            raise LiteralRequired(f"a pattern must be fixed text, which `{node.source}` is not.")
        pattern = _regex(node.value)
        return lambda w: w.ref(pattern)
    expect(node, *types)
    allowed = {kind for kind, name in TYPES.items() if name in types}

    def emit(w: Writer) -> str:
        value = w.name(node)
        if node.type is None:
            nan = f" or {value} != {value}" if float in allowed else ""
            wrong = f"{w.ref(node)}.bad_value({value}, {w.ref(types[0])})"
            w.line(f"if type({value}) not in {w.ref(allowed)}{nan}: raise {wrong}")
        return value

    return emit


def if_seen(w: Writer, node: Node, *, demands_look_up: bool = False) -> str:
    """Writes the node's value, or None if it was never seen. A bad key still fires."""
    with w.block("try"):
        result = w.assign(w.value(node))
    w.line("except LostValue: raise")
    with w.block(
        f"except {'(Unknown, MissingArgument)' if node.from_args else 'Unknown'} as cause"
    ):
        if demands_look_up:
            w.line(f"if {w.ref(_is_skipped_look_up)}(cause, e): raise")
        w.line(f"{result} = None")
        w.line("if m.absent is not None: m.note_absent(cause)")
    return result


def _is_skipped_look_up(cause: Exception, event: Event) -> bool:
    return isinstance(cause, NeverShown) and cause.args[0].can_be_looked_up(event)


def _is_field_of_entry(node: Node) -> bool:
    """Whether the node reads inside what a fact holds, as `cars[plate].recall` does."""
    steps = 0
    while node.record:
        node, steps = node.record, steps + 1
    return node.fact is not None and steps > (1 if node.fact.keyed else 0)


def default(node: Node, otherwise: Node) -> Emit:
    # An optional field does not make its record optional, unless another fact may stand in for it.
    demands_look_up = _is_field_of_entry(node) and not otherwise.reads.facts

    def emit(w: Writer) -> str:
        result = if_seen(w, node, demands_look_up=demands_look_up)
        with w.block(f"if {result} is None"):
            w.line(f"{result} = {w.value(otherwise)}")
        return result

    return emit


def unknown(texts: Sequence[Node]) -> Emit:
    if len(texts) not in (1, 2) or any(t.role != "constant" or t.type != TEXT for t in texts):
        raise CompileError("`unknown` takes the reason, and perhaps a remedy, as fixed text.")
    reason, remedy = [*(text.value for text in texts), Unknown.remedy][:2]

    def give_up(_: Event) -> None:
        raise Unknown.because(reason, remedy)

    return calling(give_up)


def judge(question: Node, data: Node) -> Emit:
    if question.role != "constant" or question.type != TEXT:
        cause = "a judge's question must be fixed text, so that a trace cannot rewrite it."
        raise LiteralRequired(cause)
    return calling(lambda event, value: event.memory.ask(question.value, value), data)


def custom(name: str, apply: Callable[..., Any], parts: Sequence[Node], where: object) -> Emit:
    def run(_: Event, *values: Any) -> Any:
        check_shown(*values)
        try:
            value = apply(*values)
        except Unknown:  # It was given a word of a shell line that cannot be known.
            raise
        except Exception as error:
            cause = f"`{name}` raised {type(error).__name__}: {masked(str(error))}"
            raise InputError(where, cause) from error
        if value is None:
            raise Unknown(f"`{name}` gave no answer")
        if type(value) not in TYPES:
            raise InputError(where, f"`{name}` returned a {type(value).__name__}, not JSON data.")
        return value

    return calling(run, *parts)
