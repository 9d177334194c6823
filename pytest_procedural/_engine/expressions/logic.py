"""Three-valued logic and loops.

Unknown is an exception, so it passes through `not` and comparisons by itself, and costs nothing
until it happens. Only `and`, `or`, `any` and `all` catch it, in case another operand decides.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from msgspec.structs import replace

from pytest_procedural._engine.expressions.codegen import Emit, Writer
from pytest_procedural._engine.expressions.node import Clause, Node
from pytest_procedural._engine.expressions.operators import expect
from pytest_procedural._engine.expressions.values import BOOL, LIST, thaw

MAX_CLAUSES = 6


def condition(node: Node) -> Node:
    """The node, checked to be true or false. The text "false" must not pass for true."""
    expect(node, BOOL)

    def emit(w: Writer) -> str:
        value = w.name(node)
        w.line(
            f"if type({value}) is not bool: raise {w.ref(node)}.bad_value({value}, {w.ref(BOOL)})"
        )
        return value

    return node if node.type == BOOL else replace(node, emit=emit, type=BOOL, fact=None)


def choose(test: Node, yes: Node, no: Node) -> Emit:
    test = condition(test)

    def emit(w: Writer) -> str:
        result = w.fresh()
        for head, node in ((f"if {w.value(test)}", yes), ("else", no)):
            with w.block(head):
                w.line(f"{result} = {w.value(node)}")
        return result

    return emit


@contextmanager
def _catching_unknown(w: Writer, doubt: str) -> Iterator[None]:
    """Writes a `try` block that keeps an Unknown in the local named `doubt`."""
    with w.block("try"):
        yield
    w.line(f"except Unknown as unknown: {doubt} = weightier({doubt}, unknown)")


def and_or(parts: Sequence[Node], *, decisive: bool) -> Emit:
    """One operand with the `decisive` value decides: True for `or`, and False for `and`."""
    tests = [*map(condition, parts)]

    def emit(w: Writer) -> str:
        start, certain = len(w.lines), True
        values: list[str] = []
        result, doubt = w.assign(str(not decisive)), w.assign("None")
        undecided = f"not {result}" if decisive else result
        for test in tests:
            with w.block(f"if {undecided}") if values else nullcontext():
                with _catching_unknown(w, doubt):
                    before = len(w.lines)
                    values.append(w.value(test))
                    certain = certain and len(w.lines) == before
                    w.line(f"{result} = {values[-1]}")
                if decisive and len(values) > 1:
                    # Had the unknown operand been true, the argument would not have been needed.
                    with w.block("except MissingArgument"):
                        w.line(f"if not {doubt}: raise")
        if certain:  # No operand needed a statement, so none can fail, and Python's own will do.
            del w.lines[start:]
            return f"({(' or ' if decisive else ' and ').join(values)})"
        w.line(f"if {doubt} and {undecided}: raise {doubt}")
        return result

    return emit


def _loop(
    w: Writer,
    clauses: Sequence[Clause],
    body: Callable[[str], None],
    done: str | None = None,
    doubt: str = "None",
) -> None:
    """Writes `body` for each row, given the doubt about that row's filters, until `done`."""
    (slots, items, keep), *rest = clauses

    def as_list(values: Any) -> list[Any]:
        if type(values) is not dict or items.from_args:
            raise items.bad_value(values, LIST)
        return [*map(thaw, values)]

    values, row = w.assign(w.value(items)), w.fresh()
    w.line(f"if type({values}) is not list: {values} = {w.ref(as_list)}({values})")
    with w.block(f"for {row} in {values}"):
        names = [row]
        if (width := len(slots)) > 1:
            wrong = f"{w.ref(items)}.bad_value({values}, {w.ref(f'a list of lists of {width}')})"
            w.line(f"if type({row}) is not list or len({row}) != {width}: raise {wrong}")
            names = [w.assign(f"{row}[{position}]") for position in range(width)]
        for slot, name in zip(slots, names, strict=True):
            # Evidence, and any part that is a function of its own, looks in `slots`.
            w.line(f"m.slots[{w.ref(slot)}] = {name}")
            w.variables[slot] = name
        if keep is not None:
            doubt = w.assign(doubt)
            with _catching_unknown(w, doubt):
                w.line(f"if not {w.value(keep)}: continue")
        if rest:
            _loop(w, rest, body, done=done, doubt=doubt)
        else:
            body(doubt)
        if done:
            w.line(f"if {done}: break")


def rows(clauses: Sequence[Clause]) -> Emit:
    """A generator, which binds each row and yields None, or the doubt about its filters."""

    def emit(w: Writer) -> str:
        _loop(w, clauses, lambda doubt: w.line(f"yield {doubt}"))
        return "None"

    return emit


def collect(clauses: Sequence[Clause], element: Node) -> Emit:
    def emit(w: Writer) -> str:
        result = w.assign("[]")

        def body(doubt: str) -> None:
            w.line(f"if {doubt}: raise {doubt}")
            w.line(f"{result}.append({w.value(element)})")

        _loop(w, clauses, body)
        return result

    return emit


def quantify(clauses: Sequence[Clause], element: Node, *, decisive: bool) -> Emit:
    """`any` if True is `decisive`, else `all`. A row whose filter is unknown cannot decide."""
    test = condition(element)

    def emit(w: Writer) -> str:
        decided, doubt = w.assign("False"), w.assign("None")

        def body(unsure: str) -> None:
            with (
                _catching_unknown(w, doubt),
                w.block(f"if {'' if decisive else 'not '}{w.value(test)}"),
            ):
                w.line(f"{decided}, {doubt} = not {unsure}, weightier({doubt}, {unsure})")

        _loop(w, clauses, body, done=decided)
        w.line(f"if {doubt} and not {decided}: raise {doubt}")
        return decided if decisive else f"(not {decided})"

    return emit
