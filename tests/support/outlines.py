"""Holds the outlines that ship with the built-in packs against the policy texts themselves."""

import msgspec

from pytest_procedural._base.files import write_text
from pytest_procedural._engine.language.passages.lapses import BUILTIN_OUTLINES
from pytest_procedural._engine.language.passages.outline import outline
from pytest_procedural._engine.packs.selection import select
from pytest_procedural._traces.model import policy_hash


def check_outline(pack_name, policy, config):
    """With `--snapshot-update`, and without xdist, this writes the policy's outline."""
    (pack,) = select([pack_name]).roots
    assert policy_hash(policy) in pack.spec.policies
    words = [one.words for p in pack.closure() for c in p.contracts for one in c.passages]
    made = msgspec.json.encode(outline(policy, words))
    shipped = msgspec.json.decode(BUILTIN_OUTLINES.read_bytes(), type=dict[str, msgspec.Raw])
    if config.getoption("update_snapshots"):
        shipped[policy_hash(policy)] = made
        lines = [f'"{key}": {bytes(shipped[key]).decode()}' for key in sorted(shipped)]
        write_text(BUILTIN_OUTLINES, "{\n" + ",\n".join(lines) + "\n}\n")
    assert bytes(shipped[policy_hash(policy)]) == made, "Run this test with --snapshot-update."
