"""The proxy's process: a server as its child, and the lines between that and the client."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import IO

from pytest_procedural._base.errors import InputError
from pytest_procedural._live.guard.guard import Guard
from pytest_procedural._live.mcp.relay import Relay

#: How long a server may take to end once its input has, and then once it has been told to.
_GRACE_SECONDS = (5.0, 2.0)


def serve(command: Sequence[str], guard: Guard) -> int:
    """Relay until either side ends, and give the status to exit with."""
    try:
        server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    except OSError as error:
        raise InputError(command[0], f"cannot be started: {error.strerror}.") from None
    assert server.stdin is not None
    assert server.stdout is not None
    # Python's own stdin and stdout would be locked by our threads as it shuts down.
    client_in = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    client_out = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    left = threading.Event()  # The client has gone.
    stopped = threading.Event()  # The server did not end by itself.
    to_server, to_client = (
        _LineWriter(server.stdin, lambda: None),
        _LineWriter(client_out, left.set),
    )
    relay = Relay(guard, to_client=to_client.send, to_server=to_server.send)

    def read_client() -> None:
        try:
            for line in client_in:
                relay.from_client(line)
            relay.drain()
        finally:
            left.set()

    def read_server(lines: IO[bytes]) -> None:
        for line in lines:
            relay.from_server(line)

    def stop_server() -> None:
        left.wait()
        to_server.close()
        for seconds, stop in zip(_GRACE_SECONDS, (server.terminate, server.kill), strict=True):
            with suppress(subprocess.TimeoutExpired):
                server.wait(seconds)
                return
            stopped.set()
            stop()

    def forward_signal(number: int, frame: object) -> None:
        stopped.set()
        server.terminate()
        left.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, forward_signal)
    for work in (read_client, stop_server):
        _start(work)
    reading = _start(read_server, server.stdout)
    status = server.wait()
    reading.join(_GRACE_SECONDS[1])  # A child of the server may keep its output open.
    relay.close()
    sending = to_client.close()
    while sending.is_alive():  # A slow client gets every line, unless we were told to stop.
        sending.join(_GRACE_SECONDS[1])
        if stopped.is_set():
            break
    return 0 if stopped.is_set() else status if status >= 0 else 128 - status


class _LineWriter:
    """Writes lines from a thread of its own, so that a full pipe holds up no reader."""

    def __init__(self, file: IO[bytes], on_broken: Callable[[], None]) -> None:
        self._lines: SimpleQueue[bytes | None] = SimpleQueue()
        self._thread = _start(self._write, file, on_broken)

    def send(self, line: bytes) -> None:
        self._lines.put(line)

    def close(self) -> threading.Thread:
        """Close the file after the lines so far. The thread that is given ends with that."""
        self._lines.put(None)
        return self._thread

    def _write(self, file: IO[bytes], on_broken: Callable[[], None]) -> None:
        try:
            with file:
                for line in iter(self._lines.get, None):
                    file.write(line)
                    file.flush()
        except OSError:
            on_broken()


def _start(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread
