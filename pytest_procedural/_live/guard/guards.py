"""One guard for each of an application's conversations."""

import hashlib
import os
import re
import threading
from collections import OrderedDict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pytest_procedural._base.errors import InputError
from pytest_procedural._engine.packs.selection import Contracts, Packs
from pytest_procedural._live.guard.guard import Guard
from pytest_procedural._live.guard.modes import load
from pytest_procedural._live.guard.state import logger


class Guards:
    """Keeps a guard for each conversation, and iterates over the ids that are open. Thread-safe.

    `packs` and the `options` are those of `Guard`. With `logs`, each conversation's log is kept in
    that folder, and a guard that is opened again starts from it. Beyond `keep` open guards, the
    one that has been idle longest is saved and forgotten, or stays open if it cannot be saved.
    """

    def __init__(
        self,
        packs: Packs,
        *,
        logs: str | os.PathLike[str] | None = None,
        keep: int = 10_000,
        **options: Any,
    ) -> None:
        if "history" in options:
            raise InputError("history", "belongs to one conversation. Give it to `open`.")
        if type(keep) is not int or keep < 1:
            raise InputError("keep", f"expected a whole number from 1, not {keep!r}.")
        self._contracts, self._options, self._keep = Contracts(load(packs)), options, keep
        self._guards: OrderedDict[str, Guard] = OrderedDict()
        self._lock = threading.RLock()
        self._new()  # Bad options are refused now, and not in the first conversation.
        self._logs = None if logs is None else Path(logs).absolute()
        if self._logs is not None:
            try:
                self._logs.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(logs, f"cannot hold the logs: {error.strerror}.") from None

    def __iter__(self) -> Iterator[str]:
        with self._lock:
            return iter([*self._guards])

    def open(self, conversation: str, **options: Any) -> Guard:
        """The conversation's guard. If that has to be made, it gets these `options` too."""
        if not isinstance(conversation, str) or not conversation:
            # Conversations without an id would all share one guard.
            raise InputError("conversation", f"an id is text, and not empty: {conversation!r}.")
        with self._lock:
            if conversation not in self._guards:
                self._guards[conversation] = self._resumed(conversation, **options)
            self._guards.move_to_end(conversation)
            # A guard that could not be saved stays open, or its writes could run again.
            while len(self._guards) > self._keep and self._save(oldest := next(iter(self._guards))):
                del self._guards[oldest]
            return self._guards[conversation]

    def save(self, conversation: str) -> None:
        """Bring an open guard's log up to date. A failure is logged, and stops no conversation."""
        self._save(conversation)

    def _save(self, conversation: str) -> bool:
        """Gives False if there was a log to write, and writing it failed."""
        if self._logs is not None and (guard := self._guards.get(conversation)):
            try:
                guard.log(self._path(conversation), task_id=conversation)
            except InputError as error:
                logger.error("%s", error)
                return False
        return True

    def close(self, conversation: str, **outcome: Any) -> dict[str, Any]:
        """Write the last log, give it, and forget the guard. The keywords are `Guard.log`'s."""
        with self._lock:
            path = self._path(conversation)
            if conversation not in self._guards and not (path and path.exists()):
                raise InputError("close", f"no conversation has the id {conversation!r}.")
            guard = self._guards.get(conversation) or self._resumed(conversation)
            log = guard.log(path, **{"task_id": conversation, **outcome})
            self._guards.pop(conversation, None)
        return log

    def _resumed(self, conversation: str, **options: Any) -> Guard:
        """A new guard, which starts from the conversation's log if there is one."""
        if (path := self._path(conversation)) and path.exists():
            options["history"] = path
        return self._new(**options)

    def _new(self, **options: Any) -> Guard:
        return Guard(self._contracts, **(self._options | options))

    def _path(self, conversation: str) -> Path | None:
        """The log's path. A digest keeps ids apart, even where file names ignore case."""
        if self._logs is None:
            return None
        digest = hashlib.sha256(conversation.encode(errors="surrogatepass")).hexdigest()[:20]
        words = re.sub(r"[^A-Za-z0-9]+", "-", conversation)[:40].strip("-") or "id"
        return self._logs / f"{words}-{digest}.json"
