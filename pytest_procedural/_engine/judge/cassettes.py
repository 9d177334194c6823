"""Recorded model calls: one JSON file per request, named by the request's hash."""

import hashlib
import json
import threading
from collections.abc import Callable
from pathlib import Path

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.files import read_versioned, write_text
from pytest_procedural._base.json_data import Json
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._base.text import clip
from pytest_procedural._engine.judge.echoes import request_mask, with_echoes, without_echoes
from pytest_procedural._engine.judge.secrets import without_secrets
from pytest_procedural._traces.masking.quoting import quote_json

VERSION = 2

#: How a request travels, which has no bearing on the answer.
_TRANSPORT = LazyRegex(r"api_base|base_url|(request_)?timeout|(num|max)_retries")


class Cassettes:
    """A request is sent once, and answered from its file ever after. Threads may share one."""

    def __init__(self, folder: Path, *, replay: bool = False) -> None:
        if not folder.is_dir() and (replay or folder.exists()):
            raise InputError(folder, "not a folder of cassettes.")
        self._folder = folder
        self._replay = replay
        self._locks: dict[Path, threading.Lock] = {}

    def answer(self, request: Json, send: Callable[[], Json]) -> Json:
        """The recorded response, else that of `send`. In replay a miss raises `InputError`."""
        path = self.path(request)
        # Two threads with one request must get one answer, or a replay would differ for one.
        with self._locks.setdefault(path, threading.Lock()):
            if not path.exists():
                if self._replay:
                    raise InputError(self._folder, _miss_message(request, path))
                call = _recorded(request, send())
                if not path.exists():  # Another process may have recorded it meanwhile.
                    record = {"version": VERSION, "cassette": call}
                    write_text(path, json.dumps(record, indent=1, ensure_ascii=False) + "\n")
            recorded = read_versioned(path, "cassette", VERSION).get("cassette")
        response = recorded.get("response") if isinstance(recorded, dict) else None
        if not isinstance(response, dict):
            raise InputError(path, "the cassette has no `response`. Delete it and record again.")
        if not (isinstance(recorded, dict) and recorded.get("echoes")):
            return response
        try:
            return with_echoes(response, request["messages"], recorded["echoes"])
        except (LookupError, TypeError, ValueError, AttributeError):
            cause = "the cassette's `echoes` are damaged. Delete it and record again."
            raise InputError(path, cause) from None

    def path(self, request: Json) -> Path:
        text = json.dumps(_cache_key(request), sort_keys=True, separators=(",", ":"))
        return self._folder / f"{hashlib.sha256(text.encode()).hexdigest()[:32]}.json"


def open_cassettes(folder: Path | None, *, replay: bool) -> Cassettes | None:
    if folder is None and replay:
        raise InputError("replay", "there is nothing to replay without a folder of cassettes.")
    return None if folder is None else Cassettes(folder, replay=replay)


def _cache_key(request: Json) -> Json:
    """The part of a request that names its file."""
    return {
        name: value
        for name, value in without_secrets(request).items()
        if value is not None and not _TRANSPORT.fullmatch(name)
    }


def _recorded(request: Json, response: Json) -> Json:
    """A cassette's request is there for people to read. Only the file's name finds the answer."""
    kept = _cache_key(request)
    if not isinstance(messages := kept.get("messages"), list):
        return {"request": kept, "response": response}
    mask = request_mask(messages, response)
    response, echoes = without_echoes(response, messages, mask)
    call = {"request": kept | {"messages": mask.data(messages)}, "response": response}
    return call | {"echoes": echoes} if echoes else call


def _miss_message(request: Json, path: Path) -> str:
    last = (request.get("messages") or [None])[-1]
    return (
        f"no cassette {path.name} for a request to {clip(str(request.get('model')), 80)} that "
        f"ends with {quote_json(last, 200)}. Run without replay to record it."
    )
