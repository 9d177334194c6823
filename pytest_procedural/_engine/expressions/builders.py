"""Builds nodes from other nodes, with what each needs to explain itself."""

from typing import Any

from msgspec.structs import replace

from pytest_procedural._engine.expressions import functions, logic, operators
from pytest_procedural._engine.expressions.codegen import Writer, calling
from pytest_procedural._engine.expressions.event import Event, Origin
from pytest_procedural._engine.expressions.facts import origin_of
from pytest_procedural._engine.expressions.node import Node, Reads, Role, constant, reads_of
from pytest_procedural._engine.expressions.values import BOOL, LIST, NUMBER


def list_node(parts: list[Node]) -> Node:
    source = f"[{', '.join(part.source for part in parts)}]"
    if all(part.role == "constant" for part in parts):
        return constant([part.value for part in parts], source, LIST)

    def emit(w: Writer) -> str:
        return f"[{', '.join(map(w.value, parts))}]"

    from_args = all(part.from_args or part.role == "constant" for part in parts)
    return Node(emit, source, role="test", parts=tuple(parts), type=LIST, from_args=from_args)


def join_conditions(role: Role, parts: tuple[Node, ...]) -> Node:
    if len(parts) == 1:
        return logic.condition(parts[0])
    source = f" {role} ".join(f"({p.source})" if p.role == "or" else p.source for p in parts)
    emit = logic.and_or(parts, decisive=role == "or")
    return Node(emit, source, role=role, parts=parts, type=BOOL)


def special_call(name: str, parts: list[Node], source: str) -> Node:
    """A call of `unknown`, `judge`, `seen` or `default`, which no plain function could do."""
    if name == "unknown":
        return Node(functions.unknown(parts), source, role="test", reads=Reads(varies=True))
    functions.check_arity(name, parts, 1 if name == "seen" else 2)
    if name == "judge":
        emit = functions.judge(*parts)
        return Node(emit, source, type=NUMBER, reads=reads_of(parts) | Reads(asks_judge=True))
    if name == "seen":
        return Node(
            lambda w: f"({functions.if_seen(w, parts[0])} is not None)",
            source,
            role="test",
            parts=tuple(parts),
            type=BOOL,
            reads=Reads(absence=bool(parts[0].reads.facts)),
        )
    return Node(
        functions.default(*parts),
        source,
        parts=parts[0].parts if parts[0].role in ("value", "field") else (parts[0],),
        from_args=parts[0].from_args,
        reads=reads_of(parts) | Reads(absence=bool(parts[0].reads.facts)),
        origin=parts[0].origin,
    )


def look_up_node(base: Node, key: Node, source: str) -> Node:
    """`base[key]`. Evidence shows a whole path and its keys, and not each record on the way."""
    keys = base.parts if key.role == "constant" else (*base.parts, key)
    origin, reads = base.origin, base.reads
    if base.role == "field" and base.from_args and key.role == "constant":
        reads = reads._replace(arguments=frozenset({str(key.value)}))
    if (fact := base.fact) and fact.keyed:
        reads = reads._replace(absence=fact.keep != "latest")

        def origin(event: Event) -> Origin | None:
            return origin_of(fact, event, key.run(event))

    return Node(
        operators.look_up(base, key, source),
        source,
        parts=keys,
        from_args=base.from_args,
        record=base,
        of_calls=base.of_calls and base.type == LIST,
        reads=reads | key.reads,
        origin=origin,
    ).with_operation("look_up", (base, key))


def variable_node(source: str, slot: object, items: Node) -> Node:
    return Node(
        lambda w: w.variables.get(slot) or f"m.slots[{w.ref(slot)}]",
        source,
        from_args=items.from_args,
        of_calls=items.of_calls,
        reads=Reads(varies=True),
        origin=items.origin,
    ).with_operation("variable", operator=slot)


def cached_per_header(node: Node) -> Node:
    """A policy is long and the same for a whole run, so what depends on it alone is cached."""

    def get(event: Event) -> Any:
        cached = event.memory.header.constants
        if node not in cached:
            cached[node] = node.run(event)
        return cached[node]

    return replace(node, emit=calling(get))
