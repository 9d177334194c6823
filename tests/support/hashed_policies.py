"""Compares the hashed policies that ship with the built-in packs with the texts themselves."""

import msgspec

from pytest_procedural._base.files import write_text
from pytest_procedural._engine.language.passages.hashed_policy import hash_policy
from pytest_procedural._engine.language.passages.rests_on import BUILTIN_HASHES
from pytest_procedural._engine.packs.selection import select
from pytest_procedural._traces.model import policy_hash


def check_hashed_policy(pack_name, policy, config):
    """With `--snapshot-update`, and without xdist, this writes the policy's hashes."""
    (pack,) = select([pack_name]).roots
    assert policy_hash(policy) in pack.spec.policies
    words = [one.words for p in pack.closure() for c in p.contracts for one in c.passages]
    made = msgspec.json.encode(hash_policy(policy, words))
    shipped = msgspec.json.decode(BUILTIN_HASHES.read_bytes(), type=dict[str, msgspec.Raw])
    if config.getoption("update_snapshots"):
        shipped[policy_hash(policy)] = made
        lines = [f'"{key}": {bytes(shipped[key]).decode()}' for key in sorted(shipped)]
        write_text(BUILTIN_HASHES, "{\n" + ",\n".join(lines) + "\n}\n")
    assert bytes(shipped[policy_hash(policy)]) == made, "Run this test with --snapshot-update."
