"""What a value may look like, as a JSON Schema or real values show it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._engine.expressions.values import (
    BOOL,
    LIST,
    NULL,
    NUMBER,
    RECORD,
    TEXT,
    type_of,
)

NOT_FIXED: Any = object()  #: Stands for a value that depends on the trace.
_MAX_DEPTH = 12
_MAX_FIELDS = 100
_MAX_EXAMPLES = 24
_DATA_KEY = LazyRegex(r"\d{3}|^\d")  # A record with such keys is a table by id or by date.
_TYPES = {
    "string": TEXT, "number": NUMBER, "integer": NUMBER, "boolean": BOOL,
    "array": LIST, "object": RECORD, "null": NULL,
}  # fmt: skip
_JSON_TYPES = {ours: theirs for theirs, ours in _TYPES.items() if theirs != "integer"}


@dataclass(frozen=True, eq=False)
class Variant:
    """One of the things that a value may be. A `type` of None is anything at all."""

    type: str | None = None
    schema: dict[str, Any] = field(default_factory=dict)
    root: dict[str, Any] = field(default_factory=dict)  #: Where `$ref` is looked up.
    tool: str = ""  #: The tool whose arguments or result the value is a part of.
    from_args: bool = False
    observed: bool = False  #: Known from traces alone, which may not have shown everything.
    value: Any = NOT_FIXED  #: The value itself, if it is fixed.
    inside: Shape | None = None  #: The items or values, where no schema gives them.
    keys: Shape | None = None  #: The keys of a keyed fact.

    def under(self, schema: Any, depth: int = 0) -> Shape:
        """The shape that a part of this variant's schema describes."""
        if not isinstance(schema, dict) or depth > _MAX_DEPTH:
            return ANY
        if "$ref" in schema:
            return self.under(_resolve_ref(self.root, schema["$ref"]), depth + 1)
        branches = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
        if isinstance(branches, list):
            if "properties" in schema or ("allOf" in schema and len(branches) > 1):
                return ANY
            return union(self.under(branch, depth + 1) for branch in branches)
        if "const" in schema:
            schema = {**schema, "enum": [schema["const"]]}
        return tuple(replace(self, type=type, schema=schema) for type in _types(schema)) or ANY

    def items(self) -> Shape:
        """What a list holds, or a record under any key."""
        if self.value is not NOT_FIXED and self.type in (LIST, RECORD):
            values = self.value.values() if self.type == RECORD else self.value
            return union(map(fixed, values)) or ANY
        if self.inside is not None:
            return self.inside
        if self.type == LIST and "prefixItems" not in self.schema:
            return self.under(self.schema.get("items"))
        if self.type != RECORD:
            return ANY
        rest = () if self._closed else self.under(self.schema.get("additionalProperties"))
        return union([rest, *map(self.under, self.fields.values())]) or ANY

    @property
    def fields(self) -> dict[str, Any]:
        fields = self.schema.get("properties") if self.value is NOT_FIXED else self.value
        return fields if isinstance(fields, dict) else {}

    def field(self, name: str) -> Shape:
        """The shape of one field, which is empty where the record has no such field."""
        if name in self.fields:
            return (
                self.under(self.fields[name])
                if self.value is NOT_FIXED
                else fixed(self.value[name])
            )
        if self._closed:
            return ()
        return self.inside or self.under(self.schema.get("additionalProperties"))

    @property
    def _closed(self) -> bool:
        """Unlike a validator, take a list of fields to be complete unless it says otherwise."""
        if self.value is not NOT_FIXED:
            return bool(self.value)
        more = self.schema.get("additionalProperties", "properties" not in self.schema)
        return more is False and "patternProperties" not in self.schema

    def widened(self) -> Variant:
        """This variant with its fixed value as only one of the values that it may have."""
        if self.value is NOT_FIXED:
            return self
        schema = {"enum": [self.value]} if self.type == TEXT and not self.tool else {}
        return Variant(self.type, schema)


#: All that a value may be. Empty where there can be no such value.
Shape = tuple[Variant, ...]
ANY: Shape = (Variant(),)


def of_type(type: str | None, inside: Shape | None = None, keys: Shape | None = None) -> Shape:
    return (Variant(type, inside=inside, keys=keys),)


def fixed(value: Any) -> Shape:
    return (Variant(type_of(value), value=value),)


def value_of(shape: Shape) -> Any:
    """The shape's one fixed value, else `NOT_FIXED`."""
    return shape[0].value if len(shape) == 1 else NOT_FIXED


def union(shapes: Iterable[Shape]) -> Shape:
    """Variants that share a schema are kept once, so that a path through many stays short."""
    unique = {}
    for variant in (variant for shape in shapes for variant in shape):
        schema = id(variant.schema) if variant.schema else None
        identity = variant.type, schema, id(variant.inside), variant.from_args, repr(variant.value)
        unique[identity] = variant
    return tuple(unique.values())


def from_schema(
    schema: dict[str, Any], tool: str, *, from_args: bool, observed: bool = False
) -> Shape:
    return Variant(root=schema, tool=tool, from_args=from_args, observed=observed).under(schema)


def _types(schema: dict[str, Any]) -> list[str]:
    if isinstance(values := schema.get("enum"), list):
        return sorted({*map(type_of, values)})
    if (named := schema.get("type")) is None:
        record = "properties" in schema or "additionalProperties" in schema
        return [RECORD] if record else [LIST] if "items" in schema else []
    names = [str(name).lower() for name in (named if isinstance(named, list) else [named])]
    return [_TYPES[name] for name in names] if _TYPES.keys() >= {*names} else []


def _resolve_ref(root: Any, reference: Any) -> Any:
    head, *steps = str(reference).split("/")
    for step in steps:
        root = root.get(step) if isinstance(root, dict) else None
    return root if head == "#" else None


def infer_schema(values: Sequence[Any], examples: bool = True, depth: int = 0) -> dict[str, Any]:
    """A JSON Schema of some values. Texts that take few values list them as `examples`."""
    by_type = defaultdict(list)
    for value in values:
        by_type[_JSON_TYPES.get(type_of(value), "number")].append(value)
    if not values or depth > _MAX_DEPTH:
        return {}
    variants = []
    for name, found in sorted(by_type.items()):
        schema: dict[str, Any] = {"type": name}
        if name == "string" and examples and len(texts := {*found}) <= _MAX_EXAMPLES:
            schema["examples"] = sorted(texts)
        elif name == "array":
            schema["items"] = infer_schema(
                [x for items in found for x in items], examples, depth + 1
            )
        elif name == "object":
            schema |= _infer_record(found, examples, depth + 1)
        variants.append(schema)
    return variants[0] if len(variants) == 1 else {"anyOf": variants}


def _infer_record(records: list[dict[str, Any]], examples: bool, depth: int) -> dict[str, Any]:
    columns = defaultdict(list)
    for record in records:
        for key, value in record.items():
            columns[str(key)].append(value)
    if len(columns) > _MAX_FIELDS or any(map(_DATA_KEY.search, columns)):
        values = [value for key in sorted(columns) for value in columns[key]]
        return {"additionalProperties": infer_schema(values, examples, depth)}
    fields = {key: infer_schema(columns[key], examples, depth) for key in sorted(columns)}
    # Only empty records were seen, which tells nothing, unless they are a call's arguments.
    return {"properties": fields} if fields or depth == 1 else {}
