"""The JSON Schema of a pack, for editors."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from pytest_procedural._base.json_data import as_list
from pytest_procedural._engine.language.spec import PackSpec, as_source
from pytest_procedural._engine.language.validation import model_of

TITLE = "A pack of contracts for pytest-procedural"


class _AsLoaded(GenerateJsonSchema):
    """Pydantic describes a value as it is after it was converted, not as it may be written."""

    def function_before_schema(self, schema: Any) -> JsonSchemaValue:
        tidy = super().function_before_schema(schema)
        if (function := schema["function"]["function"]) is as_list:
            return {"anyOf": [tidy["items"], {**tidy, "minItems": 1}]}
        if function is as_source:
            return {"type": ["string", "number", "boolean"], "minLength": 1}
        return tidy

    def dict_schema(self, schema: Any) -> JsonSchemaValue:
        found = super().dict_schema(schema)
        return {**found, "additionalProperties": False} if "patternProperties" in found else found

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def pack_schema() -> str:
    schema = model_of(PackSpec).model_json_schema(schema_generator=_AsLoaded)
    head = {"$schema": _AsLoaded.schema_dialect, "title": TITLE}
    return json.dumps(head | schema | head, indent=1) + "\n"
