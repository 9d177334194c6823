"""Stubs of traces that are kept in a temporary file, so that a run of any size fits in memory."""

from __future__ import annotations

import hashlib
import os
import pickle
import sys
import tempfile
import weakref
from collections import defaultdict
from contextlib import suppress
from typing import IO, NamedTuple

import msgspec
from msgspec.structs import astuple, replace

from pytest_procedural._traces.model import Call, Item, Message, Party, Trace, policy_hash

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


class PickledTrace(NamedTuple):
    """A trace as bytes. Its trial stands apart, since that is settled after all are read."""

    data: bytes
    trial: int

    def load(self) -> Trace:
        trace: Trace = pickle.loads(zstd.decompress(self.data))
        trace.trial = self.trial
        return trace


class TraceStub(Trace, kw_only=True):
    """What must be known of a trace before it is judged. `whole` gives the trace itself.

    It has one message for each party that spoke, with one bare call of each tool that the party
    called. Its `policy` is a digest of the policy and the tools, which tells headers apart.
    """

    size: int  #: The trace's size in bytes, unpacked.
    fingerprint: bytes
    #: The store that holds the trace, and where in it. `TraceStore.add` sets this.
    location: tuple[TraceStore, int, int] | None = None

    def pickled(self) -> PickledTrace:
        assert self.location
        store, offset, length = self.location
        return PickledTrace(store.read(offset, length), self.trial)


class TraceStore:
    """A temporary file without a name, which the system removes however the process ends."""

    def __init__(self) -> None:
        # The stubs keep the store alive, so it closes with the last of them.
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, _discard, self._file)
        #: Stubs whose messages are equal share them.
        self._shared_messages: dict[tuple[Item, ...], tuple[Item, ...]] = {}

    def add(self, stub: TraceStub, data: bytes) -> TraceStub:
        stub.location = self, self._file.seek(0, os.SEEK_END), self._file.write(data)
        self._file.flush()
        stub.messages = self._shared_messages.setdefault(stub.messages, stub.messages)
        return stub

    def read(self, offset: int, length: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(length)


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # Closing tries again to write what a full disk has refused.
        file.close()


def make_stub(trace: Trace) -> tuple[TraceStub, bytes]:
    """A trace's stub, and the bytes for a `TraceStore`."""
    called: defaultdict[Party, set[str]] = defaultdict(set)
    for message in trace.messages:
        if type(message) is Message:
            called[message.by].update(call.tool for call in message.calls)
    data = pickle.dumps(trace)
    stub = TraceStub(
        task=trace.task,
        task_recorded=trace.task_recorded,
        trial=trace.trial,
        messages=tuple(
            Message(0, by, calls=tuple(Call(tool, "") for tool in sorted(tools)))
            for by, tools in sorted(called.items())
        ),
        excluded=trace.excluded,
        domain=trace.domain,
        model=trace.model,
        policy=_digest((trace.policy, trace.tools)).hex(),
        solo=trace.solo,
        voice=trace.voice,
        gaps=trace.gaps,
        size=len(data),
        fingerprint=fingerprint(trace),
    )
    return stub, zstd.compress(data, level=1)


def full_trace(trace: Trace) -> Trace:
    return trace.pickled().load() if isinstance(trace, TraceStub) else trace


def fingerprint(trace: Trace) -> bytes:
    """A digest of all that is judged or reported of a trace, but for its trial."""
    if isinstance(trace, TraceStub):
        return trace.fingerprint
    policy = trace.policy and policy_hash(trace.policy)
    return _digest(replace(trace, trial=0, policy=policy))


def _digest(value: object) -> bytes:
    try:
        data = msgspec.json.encode(value, order="deterministic")
    except (UnicodeError, TypeError):
        # UTF-8 cannot spell half a character, and a user's reader may give any object.
        data = _stable_repr(value).encode()
    return hashlib.sha256(data).digest()[:16]


def _stable_repr(value: object) -> str:
    """A text for any value, which is the same in every process."""
    if isinstance(value, msgspec.Struct):
        return _stable_repr(astuple(value))
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_stable_repr, value))}]"
    if isinstance(value, dict | set | frozenset):
        members = value.items() if isinstance(value, dict) else value
        return f"{{{','.join(sorted(map(_stable_repr, members)))}}}"
    return ascii(value if isinstance(value, str | int | float) else type(value))
