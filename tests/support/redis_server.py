"""A real Redis of the test's own, on a socket in a temporary folder."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress

import pytest
import redis


class RedisServer:
    def __init__(self, folder):
        self.url = f"unix://{folder}/socket"
        options = ["--port", "0", "--unixsocket", f"{folder}/socket", "--dir", folder]
        self._command = ["redis-server", *options, "--appendonly", "yes", "--save", ""]

    def start(self):
        self._process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        while self._process.poll() is None:
            with suppress(redis.ConnectionError), redis.Redis.from_url(self.url) as client:
                return client.dbsize()
            time.sleep(0.01)
        pytest.fail("redis-server did not start")

    def stop(self):
        self._process.terminate()
        self._process.wait()


@pytest.fixture
def redis_server():
    if not shutil.which("redis-server"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs redis-server")
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        (server := RedisServer(folder)).start()
        yield server
        server.stop()
