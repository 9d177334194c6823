"""Look-ups, comparisons and arithmetic, which refuse values of the wrong type."""

import operator
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.expressions.codegen import Emit, Writer, calling
from pytest_procedural._engine.expressions.event import Event
from pytest_procedural._engine.expressions.facts import check_not_missed, entries_of
from pytest_procedural._engine.expressions.hidden import check_not_within, check_shown
from pytest_procedural._engine.expressions.node import CompileError, Node
from pytest_procedural._engine.expressions.values import (
    BOOL,
    DATE,
    LIST,
    NULL,
    NUMBER,
    RECORD,
    TEXT,
    WORDS,
    IndexOutOfRange,
    LostValue,
    MissingArgument,
    NeverShown,
    NotStructured,
    Unknown,
    Unseen,
    Words,
    check_comparable,
    freeze,
    preview,
    type_of,
)
from pytest_procedural._traces.answers.envelopes import without_wrapper
from pytest_procedural._traces.answers.parsing import parse_result
from pytest_procedural._traces.masking.detection import STAND_IN_START, is_stand_in

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_WIDEST_OFFSET = timedelta(hours=14)
_CLASSES = {TEXT: "str", NUMBER: "int", BOOL: "bool", LIST: "list", RECORD: "dict"}
_WHOLE_NUMBER = LazyRegex(r"0|[1-9][0-9]{0,29}")
_AMOUNT = LazyRegex(r"-?\d+(\.\d+)?")
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
}


def expect(node: Node, *types: str) -> None:
    if node.type is not None and node.type not in types:
        raise CompileError(f"`{node.source}` is {node.type}, where {' or '.join(types)} is needed.")


def look_up(base: Node, key: Node, source: str) -> Emit:
    expect(base, RECORD, LIST)
    fact = base.fact if base.fact and base.fact.keyed else None
    owner = base.record.fact if base.record else None
    facts = [*base.reads.facts]
    is_entry = base.fact is not None or (owner is not None and owner.keyed)

    def find(event: Event, container: Any, index: Any) -> Any:
        if index is None and key.from_args:
            raise key.bad_value(index, "a value")
        if type(container) is list and type(index) is int:
            if -len(container) <= index < len(container):
                return container[index]
        elif type(container) is dict:
            if (frozen := index if type(index) is str else freeze(index)) in container:
                return container[frozen]
            other_id = _other_id_form(index, container) if fact else None
            if other_id is not None and other_id in container:
                return container[other_id]
            if fact:
                check_not_missed(fact, event, index)
            elif (inner := without_wrapper(container)) is not container and not base.from_args:
                return find(event, inner, index)
            if other_id is None and key.from_args:
                _check_member_type(key, index, container)
        elif type(container) is list and key.from_args:
            raise key.bad_value(index, "a whole number")
        else:
            wrong = base.bad_value(container, LIST if type(index) is int else RECORD)
            # A fact that kept prose in place of a record does not show that the agent never looked.
            raise LostValue(str(wrong)) if is_entry and type(wrong) is NotStructured else wrong
        if base.from_args:
            raise MissingArgument(f"`{source}` is missing")
        if type(container) is list:
            if len(facts) == 1 and facts[0].keyed and not event.memory.current_entries(facts[0]):
                raise NeverShown(facts[0])  # The list is drawn from a fact that is still empty.
            raise IndexOutOfRange(container, index, facts)
        raise NeverShown(fact, index) if fact else Unseen(container, index)

    def find_in_result(event: Event, answer: Any, index: Any) -> Any:
        """A field that the tool's own answer lacks may be one of the envelope around it."""
        try:
            return find(event, answer, index)
        except Unknown:
            if event.envelope is not None:
                with suppress(Unknown):
                    return find(event, parse_result(event.envelope), index)
            raise

    finder = find_in_result if base.role == "field" and base.source == "result" else find

    def emit(w: Writer) -> str:
        a, b = (entries_of(w, fact) if fact else w.name(base)), w.name(key)
        fast = [*_type_test(a, base, RECORD), *_type_test(b, key, TEXT), f"{b} in {a}"]
        if key.role == "constant" and type(key.value) is int and key.value >= 0 and not fact:
            fast = [*_type_test(a, base, LIST), f"{b} < len({a})"]
        return w.assign(f"{a}[{b}] if {' and '.join(fast)} else {w.ref(finder)}(e, {a}, {b})")

    return emit


def _other_id_form(key: Any, entries: dict[Any, Any]) -> Any:
    """The id 7 for the key "7", or the reverse. None unless the entries' keys are such ids too.

    One tool may give an id as a number and another take it as text.
    """
    for one in (key, next(iter(entries), None)):
        whole = type(one) is int and abs(one) < 10**30
        if not (whole or (type(one) is str and one.isdigit() and _WHOLE_NUMBER.fullmatch(one))):
            return None
    return int(key) if type(key) is str else str(key)


def _type_test(name: str, node: Node, kind: str) -> list[str]:
    """The test of a value's type, unless that is known already."""
    return [] if node.type == kind else [f"type({name}) is {_CLASSES[kind]}"]


def _binary(
    sign: str, left: Node, right: Node, fast: str, apply: Callable[[Any, Any], Any]
) -> Emit:
    """Python's own operator where both values are of the `usual` type, else `apply`."""

    def emit(w: Writer) -> str:
        a, b = w.name(left), w.name(right)
        tests = [
            f"type({name}) is {fast}"
            for name, node in ((a, left), (b, right))
            if node.role != "constant" or type(node.value).__name__ != fast
        ]
        if fast == "str":
            start, sides = w.ref(STAND_IN_START), ((a, left), (b, right))
            tests += [f"{start} not in {name}" for name, node in sides if node.role != "constant"]
        return w.assign(
            f"{a} {sign} {b} if {' and '.join(tests) or True} else {w.ref(apply)}({a}, {b})"
        )

    return emit


def _check_member_type(node: Node, value: Any, members: Any) -> None:
    """Raises if no member has the value's type, since its absence then says nothing."""
    kind, other = "", None
    for member in members:
        if type(member) is str is type(value):
            return
        kind = kind or type_of(value)
        if type(member) is tuple or (found := type_of(member)) == kind:
            return
        other = other if found == NULL else found
    if other and (kind != NULL or node.from_args):
        raise node.bad_value(value, other)


def _type_mismatch(left: Node, a: Any, right: Node, b: Any) -> Exception:
    """What to raise when the types of `left`'s value `a` and `right`'s value `b` do not fit."""
    check_shown(a, b)
    if right.from_args and not left.from_args and a is not None:
        return right.bad_value(b, type_of(a))
    if (b is None and a is not None) or left.role == "constant":
        return right.bad_value(b, type_of(a))
    return left.bad_value(a, type_of(b) if type_of(b) not in (NULL, type_of(a)) else NUMBER)


def compare(sign: str, left: Node, right: Node) -> Emit:
    if sign in ("in", "not in"):
        return _membership(sign, left, right)
    if left.type and right.type and left.type != right.type and NULL not in (left.type, right.type):
        raise CompileError(f"`{left.source}` is {left.type}, but `{right.source}` is {right.type}.")
    if sign in _ORDERS:
        order = _ORDERS[sign]
        both_args = left.from_args and right.from_args

        def ordered(a: Any, b: Any) -> Any:
            check_shown(a, b)
            if (kind := type_of(a)) != type_of(b) or kind not in (NUMBER, TEXT, DATE):
                raise _type_mismatch(left, a, right, b)
            if both_args and kind == TEXT and _AMOUNT.fullmatch(a) and _AMOUNT.fullmatch(b):
                raise left.bad_value(a, NUMBER)  # As texts, "5000" is less than "600".
            return order(*_on_one_clock(a, b)) if kind == DATE else order(a, b)

        return _binary(sign, left, right, fast="int", apply=ordered)

    if NULL in (left.type, right.type) or left.type == right.type in (TEXT, BOOL):
        return _plain(sign, left, right)

    def equal(a: Any, b: Any) -> Any:
        if type(a) is not type(b) or type(a) is float:
            # A record may hold null for "none". An argument that is null was not given.
            excused = (a is None and not left.from_args) or (b is None and not right.from_args)
            if a is None and left.from_args:
                raise left.bad_value(a, type_of(b))
            if not excused and type_of(a) != type_of(b):
                raise _type_mismatch(left, a, right, b)
        elif type_of(a) == DATE:
            a, b = _on_one_clock(a, b)
        elif is_stand_in(a) is not is_stand_in(b) and "" not in (a, b):
            check_shown(a, b)
        return (a == b) is (sign == "==")

    fast = _CLASSES.get(left.type or right.type or TEXT, "str")
    return _binary(sign, left, right, fast=fast, apply=equal)


def _on_one_clock(a: Any, b: Any) -> tuple[Any, Any]:
    """Two dates to compare. A local one will do if it is so far off that no zone could matter."""
    if (a.tzinfo is None) == (b.tzinfo is None):
        return a, b
    first, second = a.replace(tzinfo=None), b.replace(tzinfo=None)
    offsets = (a.utcoffset() or timedelta()) - (b.utcoffset() or timedelta())
    if abs(first - second - offsets) <= _WIDEST_OFFSET:
        check_comparable(a, b)
    return first - second - offsets, timedelta()


def _plain(sign: str, left: Node, right: Node) -> Emit:
    return lambda w: f"({w.value(left)} {sign} {w.value(right)})"


def _membership(sign: str, left: Node, right: Node) -> Emit:
    if right.type in (NUMBER, BOOL, DATE, NULL):
        expect(right, LIST, RECORD, TEXT)
    if left.type == TEXT and right.type == WORDS:
        return _plain(sign, left, right)
    wanted = sign == "in"
    blamed = right if right.from_args and not left.from_args else left

    fact = right.fact if right.fact and right.fact.keyed else None

    def contains(event: Event, item: Any, container: Any) -> Any:
        kind = type(container)
        if kind is str or kind is Words:
            if type(item) is not str:
                if kind is str and right.from_args:
                    raise right.bad_value(container, LIST)
                if kind is str or type(item) is not int:
                    raise left.bad_value(item, TEXT)
                item = str(item)
            if kind is str and item not in container:
                check_not_within(item, container)
            return (item in container) is wanted
        if kind is not list and kind is not dict:
            raise right.bad_value(container, LIST)
        if type(item) is str:
            found = item in container
        else:
            found = freeze(item) in (container if kind is dict else map(freeze, container))
        if not found and not right.reads.facts:  # A log would hold a fact's copy as a stand-in too.
            check_shown(item)
        keyed_fact = right.fact and kind is dict
        if not found and keyed_fact and (other_id := _other_id_form(item, container)) is not None:
            found = other_id in container
        elif not found:
            try:
                _check_member_type(left, item, container)
            except Unknown:
                if blamed is left:
                    raise
                raise right.bad_value(container, f"a list of {type_of(item)}") from None
        if fact and not found:
            check_not_missed(fact, event, item)
            if not container:
                fact.check_listed(event, item)
            event.memory.note_absent(NeverShown(fact, item))
        return found is wanted

    def is_empty_list(event: Event) -> bool:
        with suppress(Unknown):
            return type(items := right.run(event)) is list and not items
        return False

    def emit(w: Writer) -> str:
        if not left.reads.facts or right.role == "constant" or right.type not in (None, LIST):
            return emit_test(w, w.name(left))
        # Nothing is in an empty list, so the agent need not have looked the item up.
        result = w.assign(str(not wanted))
        with w.block("try"):
            item = w.assign(w.value(left))
        with w.block("except Unknown"):
            w.line(f"if not {w.ref(is_empty_list)}(e): raise")
        with w.block("else"):
            w.line(f"{result} = {emit_test(w, item)}")
        return result

    def emit_test(w: Writer, a: str) -> str:
        b = entries_of(w, fact) if fact else w.name(right)
        fast = _type_test(a, left, TEXT)
        fixed_list = right.role == "constant" and right.type == LIST
        fixed_texts = fixed_list and {*map(type, right.value)} == {str}
        if not fixed_texts and right.type not in (TEXT, WORDS):
            # An item that is no member goes to `contains`, which looks at the members' types.
            fast += [f"type({b}) in (list, dict)", f"{a} in {b}"]
        elif right.type != WORDS:
            fast.append(f"{w.ref(STAND_IN_START)} not in {a if fixed_texts else b}")
        test = " and ".join(fast) or True
        return w.assign(f"{a} {sign} {b} if {test} else {w.ref(contains)}(e, {a}, {b})")

    return emit


def arithmetic(sign: str, left: Node, right: Node) -> Emit:
    types = (NUMBER, TEXT, LIST) if sign == "+" else (NUMBER,)
    expect(left, *types)
    expect(right, *types)

    def calculate(a: Any, b: Any) -> Any:
        if (kind := type_of(a)) not in types:
            raise left.bad_value(a, NUMBER)
        if type_of(b) != kind:
            raise _type_mismatch(left, a, right, b) if sign == "+" else right.bad_value(b, NUMBER)
        try:
            return _ARITHMETIC[sign](a, b)
        except ArithmeticError:
            raise Unknown(f"{preview(a)} {sign} {preview(b)} has no value") from None

    if sign in ("+", "-", "*"):
        return _binary(sign, left, right, fast="int", apply=calculate)
    return calling(lambda _, a, b: calculate(a, b), left, right)
