"""What the proxy does with each line of JSON-RPC. It changes no line that it passes on."""

import json
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.json_data import Json, loads
from pytest_procedural._live.guard.guard import Guard
from pytest_procedural._live.mcp.calls import METHODS, Failure, GuardedCalls, Refused
from pytest_procedural._traces.readers.coercion import dig, string
from pytest_procedural._traces.readers.definitions import read_tools

Send = Callable[[bytes], None]
_OnResponse = Callable[[Json | Failure], None]
_LISTING_SECONDS = 10
_ENVELOPE = ("protocolVersion", "clientInfo", "clientCapabilities")


class Relay:
    """One thread may call `from_client` while another calls `from_server`."""

    def __init__(self, guard: Guard, *, to_client: Send, to_server: Send) -> None:
        self._guard, self._calls = guard, GuardedCalls()
        self._to_client, self._to_server = to_client, to_server
        self._open: dict[str, _OnResponse] = {}  #: By the request's id, as JSON.
        #: Starts the id of each request of our own.
        self._id_prefix = f"procedural-{uuid.uuid4().hex}"
        self._listed: set[str] = set()  #: The tools whose schemas have been asked for.
        #: The calls that wait for our own listing, with their lines.
        self._held: list[tuple[Json, bytes]] = []
        self._held_lock = threading.RLock()
        self._timer: threading.Timer | None = None  #: Releases them if no listing comes.

    def from_client(self, line: bytes) -> None:
        message = _parsed(line)
        if isinstance(message, list) and any(map(_is_call, message)):
            for part in message:  # An old protocol's batch. Its parts may have different outcomes.
                self.from_client(_line(part))
        elif _is_call(message):
            self._call(message, line)
        elif isinstance(message, dict):
            self._note(message)
            self._to_server(line)
        elif isinstance(message, list) or b"tools" not in line:
            self._to_server(line)
        else:  # The server might find a call in what we cannot read.
            error = {"code": -32700, "message": "Parse error"}
            self._to_client(_line({"jsonrpc": "2.0", "id": None, "error": error}))

    def from_server(self, line: bytes) -> None:
        parsed = _parsed(line)
        for message in parsed if isinstance(parsed, list) else [parsed]:
            if not isinstance(message, dict):
                continue
            if message.get("method") == "notifications/tools/list_changed":
                self._listed.clear()
            elif "method" not in message:
                if end := self._open.pop(_key(message.get("id")), None):
                    end(_outcome(message))  # Before the client can act on the result.
                if str(message.get("id")).startswith(self._id_prefix):
                    return
        self._to_client(line)

    def drain(self) -> None:
        """Wait until no call is held."""
        if self._timer:
            self._timer.join()

    def _release(self) -> None:
        """Judge the held calls, by whatever schemas are known now."""
        with self._held_lock:
            held, self._held = self._held, []
            for message, line in held:
                self._listed.add(_name(message))
                self._judge(message, line)
            if self._timer:
                self._timer.cancel()

    def close(self) -> None:
        """The server has gone, so the calls that it has not answered may or may not have run."""
        self._held = []
        for key in [*self._open]:
            if end := self._open.pop(key, None):
                end(Failure("the server ended without an answer."))

    def _call(self, message: Json, line: bytes) -> None:
        with self._held_lock:
            if not self._held and _name(message) in self._listed:
                self._judge(message, line)
                return
            self._held.append((message, line))
            if len(self._held) == 1:
                self._timer = threading.Timer(_LISTING_SECONDS, self._release)
                self._timer.daemon = True
                self._timer.start()
                self._list(_envelope(message))

    def _judge(self, message: Json, line: bytes) -> None:
        try:
            end = self._calls.begin(self._guard, "tools/call", _params(message))
        except Refused as refused:
            if "id" in message:
                reply = {"jsonrpc": "2.0", "id": message["id"], "result": refused.result}
                self._to_client(_line(reply))
            return
        if "id" in message:
            self._open[_key(message["id"])] = end
        self._to_server(line)

    def _note(self, message: Json) -> None:
        method, params, key = message.get("method"), _params(message), _key(message.get("id"))
        if method == "tools/list":
            self._open[key] = self._add_tools
        elif method in METHODS:
            self._open[key] = self._calls.begin(self._guard, str(method), params)
        elif method == "notifications/cancelled":
            cancelled = _key(params.get("requestId"))
            with self._held_lock:
                self._held = [
                    entry for entry in self._held if _key(entry[0].get("id")) != cancelled
                ]

    def _list(self, params: Json) -> None:
        """Ask for the tools, since the client may have them from an earlier run."""
        id = f"{self._id_prefix}-{uuid.uuid4().hex}"
        self._open[_key(id)] = partial(self._listed_page, params)
        self._to_server(
            _line({"jsonrpc": "2.0", "id": id, "method": "tools/list", "params": params})
        )

    def _listed_page(self, params: Json, outcome: Json | Failure) -> None:
        self._add_tools(outcome)
        if (cursor := dig(outcome, "nextCursor")) and self._held:
            self._list({**params, "cursor": cursor})
        else:
            self._release()

    def _add_tools(self, outcome: Json | Failure) -> None:
        with suppress(InputError):  # A faulty listing leaves the packs' schemas in force.
            tools = read_tools(dig(outcome, "tools") or [])
            self._guard._state.add_tools(tools)
            self._listed |= tools.keys()


def _parsed(line: bytes) -> Any:
    return loads(line.decode(errors="replace"))


def _line(message: Any) -> bytes:
    return json.dumps(message).encode() + b"\n"


def _key(id: Any) -> str:
    """The SDKs take 1, 1.0 and "1" for one id."""
    return str(id).removesuffix(".0")


def _is_call(message: Any) -> bool:
    return isinstance(message, dict) and message.get("method") == "tools/call"


def _params(message: Json) -> Json:
    return params if isinstance(params := message.get("params"), dict) else {}


def _name(call: Json) -> str:
    return string(_params(call).get("name")) or ""


def _envelope(request: Json) -> Json:
    """What a request says of its client, which every request must in the newer protocols."""
    keys = [f"io.modelcontextprotocol/{name}" for name in _ENVELOPE]
    meta = {key: v for key in keys if (v := dig(request, "params", "_meta", key)) is not None}
    return {"_meta": meta} if meta else {}


def _outcome(response: Json) -> Json | Failure:
    if isinstance(result := response.get("result"), dict):
        return result
    return Failure(str(dig(response, "error", "message")), dig(response, "error", "code"))
