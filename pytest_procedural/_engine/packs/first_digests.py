"""The digests that snapshots of version 1 hold.

The recipe must not change. A contract whose digest differs counts as upgraded, and the gate excuses
its new fires.
"""

import hashlib
import json
import re
from collections.abc import Sequence
from typing import Any

from pytest_procedural._engine.language.pack import Pack

_WORDING = {"says", "source", "category", "severity", "mode", "explain", "hint", "examples"}
_LEFT_OUT = {*_WORDING, "rests_on"}  # A passage can take fires away, and never adds one.
_DEFINITIONS = {"let", "facts", "events", "groups"}
#: What a contract draws from the tools' declarations by using one of these names.
_FROM_TOOLS = {
    "schema_problems": "parameters",
    "known_tool": "by",
    "writes": "effect",
    "reads": "effect",
    "idempotent": "idempotency",
}


def first_digests(packs: Sequence[Pack]) -> dict[str, str]:
    """Each built-in contract's digest. Give all of a run's packs, since they share their tools."""
    builtin = sorted((pack for pack in packs if pack.builtin), key=lambda pack: pack.name)
    tools = {
        name: tool.model_dump(exclude_defaults=True)
        for pack in builtin
        for name, tool in pack.spec.tools.items()
    }
    digests = {}
    for pack in builtin:
        names = {n: {t: s.get(key) for t, s in tools.items()} for n, key in _FROM_TOOLS.items()}
        for inner in pack.closure():
            written = inner.spec.model_dump(include=_DEFINITIONS, exclude_defaults=True)
            names |= {k.partition("(")[0]: v for part in written.values() for k, v in part.items()}
        for contract in pack.contracts:
            meaning = contract.spec.model_dump(exclude=_LEFT_OUT, exclude_defaults=True)
            digests[contract.id] = _digest(meaning, names)
    return digests


def _digest(contract: dict[str, Any], names: dict[str, Any]) -> str:
    texts, unused = [json.dumps(contract, sort_keys=True)], dict(names)
    for text in texts:  # Grows by each definition that is mentioned.
        for word in re.findall(r"(?<![\w.])\w+", text.replace("\\n", " ")):
            if word in unused:
                texts.append(json.dumps(unused.pop(word), sort_keys=True))
    squeezed = "".join("".join(texts).replace("\\n", "").split())
    return hashlib.sha256(squeezed.encode()).hexdigest()[:6]
