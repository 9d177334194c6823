"""Journals as lists in Redis, for the processes of many hosts."""

import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

from pytest_procedural._base.errors import InputError
from pytest_procedural._live.guard.stores.store import WAIT_SECONDS, StoreError, shortened
from pytest_procedural._traces.masking.stand_ins import KEY_VARIABLE

try:
    import redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry
except ImportError:
    raise InputError("logs", "Redis needs the extra: install `pytest-procedural[redis]`.") from None

_JOURNALS, _LOCKS, _KEY = "procedural:journal:", "procedural:lock:", "procedural:stand-in-key"
#: The lock of a guard that died lapses after this long. So may a slow guard's, which is safe:
#: lines are added only if nobody else has added any since they were read.
_LEASE_SECONDS = 2.0
_ANSWER_SECONDS = 2.0
_WRITE = """
if redis.call('LLEN', KEYS[1]) ~= tonumber(ARGV[1]) then return 0 end
if ARGV[2] == 'replace' then redis.call('DEL', KEYS[1]) end
for n = 3, #ARGV do redis.call('RPUSH', KEYS[1], ARGV[n]) end
return 1
"""


class RedisStore:
    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            self.client: Any = redis.Redis.from_url(
                url,
                socket_timeout=_ANSWER_SECONDS,
                socket_connect_timeout=_ANSWER_SECONDS,
                retry=Retry(NoBackoff(), 0),  # A command whose answer was lost may have run.
            )
        except ValueError:  # Its text may quote the password.
            raise InputError("logs", "not a URL of Redis, such as `redis://host:6379/0`.") from None
        self.where = f"Redis at {parts.netloc.rpartition('@')[2]}{parts.path}"

    def lines(self, name: str) -> "_RedisLines":
        return _RedisLines(self, name)

    def key(self) -> str:
        if key := os.environ.get(KEY_VARIABLE):
            return key
        with self.reached():
            self.client.set(_KEY, secrets.token_hex(32), nx=True)
            return str(self.client.get(_KEY).decode())

    def names(self) -> list[str]:
        with self.reached():
            keys = {*self.client.scan_iter(f"{_JOURNALS}*", count=1000)}
        return sorted(key.decode().removeprefix(_JOURNALS) for key in keys)

    @contextmanager
    def reached(self) -> Iterator[None]:
        try:
            yield
        except redis.RedisError as error:
            raise StoreError(f"{self.where} cannot be used: {str(error).rstrip('.')}") from None


class _RedisLines:
    def __init__(self, store: RedisStore, name: str) -> None:
        self._store, self._key = store, _JOURNALS + name
        self._lock = store.client.lock(_LOCKS + name, _LEASE_SECONDS, 0.002, thread_local=False)

    @contextmanager
    def locked(self) -> Iterator[None]:
        with self._store.reached():
            if not self._lock.acquire(blocking_timeout=WAIT_SECONDS):
                raise StoreError(f"other guards have held its journal for {WAIT_SECONDS:.0f} s")
        try:
            yield
        finally:
            with suppress(redis.RedisError):  # It has lapsed, or will.
                self._lock.release()

    def read(self, start: int) -> list[bytes]:
        with self._store.reached():
            lines: list[bytes] = self._store.client.lrange(self._key, max(start - 1, 0), -1)
        if start and not lines:
            raise shortened(self._store.where)
        return lines[bool(start) :]

    def append(self, lines: Sequence[bytes], after: int) -> None:
        self._write(after, "append", *lines)

    def replace(self, lines: Sequence[bytes]) -> None:
        self._write(len(lines), "replace", *lines)

    def _write(self, *arguments: object) -> None:
        with self._store.reached():
            if not self._store.client.eval(_WRITE, 1, self._key, *arguments):
                raise StoreError("another guard went on with the conversation meanwhile")
