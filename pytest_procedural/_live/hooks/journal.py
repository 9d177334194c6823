"""Keeps the results that hooks were told of, until the session's log has them."""

import hashlib
import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.files import cache_folder, write_text
from pytest_procedural._traces.masking.mask import Mask
from pytest_procedural._traces.masking.stand_ins import StandIns, in_contents, users_key
from pytest_procedural._traces.model import Call

_KEPT_SECONDS = 24 * 3600  # A result that never reached its log is dropped after this long.


class EndedCall(msgspec.Struct, frozen=True):
    call: Call
    fingerprint: str  #: Tells the call in a log where events give it no id.
    text: str
    failed: bool
    time: datetime


class Journal:
    """One file for each result, since the hooks of parallel calls run at the same time.

    The log gets each result a moment later, so nothing that goes wrong here is an error.
    """

    def __init__(self, log: Path) -> None:
        self._folder = cache_folder() / "results"
        self._prefix = _digest(os.fsencode(log))

    def add(self, ended: EndedCall) -> None:
        # A client that finds the hook in two files of settings reports each result twice.
        name = _digest(f"{ended.call.id or (ended.fingerprint, ended.time)}".encode())
        with suppress(InputError, OSError):
            hide = StandIns(Mask(parts=[ended.call.args, ended.text]), users_key).hide
            text = json.dumps(in_contents(msgspec.to_builtins(ended), hide))
            write_text(self._folder / f"{self._prefix}-{name}.json", text, private=True)

    def not_yet_logged(self, is_logged: Callable[[EndedCall], object]) -> list[EndedCall]:
        """Results that the log has are forgotten, and so are damaged and old ones."""
        kept, paths = [], []
        with suppress(OSError):
            paths = [*self._folder.glob("*.json")]
        for path in paths:
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                    path.unlink()
                elif path.name.startswith(self._prefix):
                    if (ended := _read(path)) and not is_logged(ended):
                        kept.append(ended)
                    else:
                        path.unlink()
        return sorted(kept, key=lambda ended: ended.time.timestamp())


def _read(path: Path) -> EndedCall | None:
    try:
        return msgspec.convert(json.loads(path.read_bytes()), EndedCall)
    except (ValueError, RecursionError, msgspec.ValidationError):
        return None


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]
