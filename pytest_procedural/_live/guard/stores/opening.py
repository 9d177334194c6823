"""The store that `logs` names. Each is imported only if it is used, since that is slow."""

import os
from pathlib import Path

from pytest_procedural._live.guard.stores.store import Store


def is_redis_url(logs: object) -> bool:
    return isinstance(logs, str) and logs.startswith(("redis://", "rediss://", "unix://"))


def open_store(logs: str | os.PathLike[str] | None) -> Store:
    if logs is None:
        from pytest_procedural._live.guard.stores.temporary import TemporaryStore

        return TemporaryStore()
    if is_redis_url(logs):
        from pytest_procedural._live.guard.stores.redis import RedisStore

        return RedisStore(str(logs))
    from pytest_procedural._live.guard.stores.folder import FolderStore

    return FolderStore(Path(logs))
