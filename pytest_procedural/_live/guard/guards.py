"""One guard for each of an application's conversations."""

import os
import threading
from collections import OrderedDict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from pytest_procedural._base.errors import InputError
from pytest_procedural._engine.packs.selection import Contracts, Packs
from pytest_procedural._live.guard.guard import Guard
from pytest_procedural._live.guard.journal import GuardJournal
from pytest_procedural._live.guard.modes import load
from pytest_procedural._live.guard.stores.opening import is_redis_url, open_store
from pytest_procedural._traces.readers.decoding import read_object

_OUTCOME = ("task_id", "trial", "reward", "ending")


class Guards:
    """Keeps a guard for each conversation, and iterates over the ids that are open. Thread-safe.

    `packs` and the `options` are those of `Guard`. Each conversation has a journal in `logs`, which
    is a folder or the URL of Redis, and which any number of processes may share. Without `logs`,
    journals last as long as this object. Beyond `keep` open guards, the one that has been idle
    longest leaves memory, to come back from its journal.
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
        self._guards: OrderedDict[str, tuple[Guard, GuardJournal]] = OrderedDict()
        self._lock = threading.Lock()
        # Bad options are refused now. Each conversation may yet bring `metadata` of its own.
        self._new(metadata=options.get("metadata") or {})
        self._store = open_store(logs)
        self._folder = None if logs is None or is_redis_url(logs) else Path(logs).absolute()

    def __iter__(self) -> Iterator[str]:
        with self._lock:
            return iter([*self._guards])

    def open(self, conversation: str, **options: Any) -> Guard:
        """The conversation's guard. If that has to be made, it gets these `options` too."""
        if not isinstance(conversation, str) or not conversation:
            # Conversations without an id would all share one guard.
            raise InputError("conversation", f"an id is text, and not empty: {conversation!r}.")
        opened = self._guards.get(conversation) or self._resumed(conversation, **options)
        with self._lock:
            guard, _ = self._guards.setdefault(conversation, opened)
            self._guards.move_to_end(conversation)
            oldest = [*islice(self._guards, max(len(self._guards) - self._keep, 0))]
        for idle in oldest:
            if not self._saved(idle):  # It stays open, or what it alone knows would be lost.
                break
            with self._lock:
                self._guards.pop(idle, None)
        return guard

    def save(self, conversation: str) -> None:
        """Try again to save what a store failed to take. All else is saved as it happens."""
        self._saved(conversation)

    def close(self, conversation: str, **outcome: Any) -> dict[str, Any]:
        """Record how it ended, give its log, and free its guard. The keywords are `Guard.log`'s."""
        was_open = self._guards.get(conversation)
        guard, journal = was_open or self._resumed(conversation)
        with journal:
            if journal.is_empty and not (was_open or journal.problem):
                raise InputError("close", f"no conversation has the id {conversation!r}.")
            log = guard.log(**{"task_id": conversation, **outcome})
            journal.add({key: log[key] for key in _OUTCOME})
        if journal.problem:
            raise InputError("close", f"{journal.problem}.")
        with self._lock:
            self._guards.pop(conversation, None)
        return log

    def _saved(self, conversation: str) -> bool:
        _, journal = self._guards.get(conversation, (None, None))
        if journal is not None and not journal.is_saved:
            with journal:
                journal.save()
        return journal is None or journal.is_saved

    def _resumed(self, conversation: str, **options: Any) -> tuple[Guard, GuardJournal]:
        """A new guard, which starts from the conversation's journal if there is one."""
        journal = GuardJournal(self._store, conversation)
        with journal:
            # Earlier releases kept a whole log in the folder. The journal takes its place.
            old_log = self._folder / f"{journal.name}.json" if self._folder else None
            if not (old_log and journal.is_empty and old_log.is_file()):
                return self._new(**options, _journal=journal), journal
            guard = self._new(**options | {"history": old_log}, _journal=journal)
            old = read_object(old_log)
            journal.add({key: old[key] for key in _OUTCOME if old.get(key) is not None})
            journal.save()
            if journal.problem:  # To save later would add the log once for each waiting worker.
                raise InputError(old_log, f"cannot become a journal, since {journal.problem}.")
            old_log.unlink()
        return guard, journal

    def _new(self, **options: Any) -> Guard:
        return Guard(self._contracts, **(self._options | options))
