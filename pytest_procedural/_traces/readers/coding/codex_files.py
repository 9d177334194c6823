"""How Codex lays out its rollouts: a file for each thread, in a folder for each day."""

from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import Any

from pytest_procedural._traces.readers.coding.logs import first_record
from pytest_procedural._traces.readers.coercion import dig, identifier

_DAY = "[0-9][0-9][0-9][0-9]/[0-9][0-9]/[0-9][0-9]"


def thread_of(header: Any) -> str:
    """The id of a rollout's thread. `header` is the rollout's first record."""
    return identifier(dig(header, "payload", "id"))


def parent_of(header: Any) -> str:
    """The thread that spawned this one, if any did."""
    spawn = dig(header, "payload", "source", "subagent", "thread_spawn")
    return identifier(dig(spawn, "parent_thread_id"))


def is_sub_agents(path: Path) -> bool:
    return path.match("rollout-*.jsonl") and bool(parent_of(first_record(path)))


def sub_agents(path: Path, header: Any) -> list[Path]:
    """The rollouts of a thread's sub-agents, and then of theirs, from its day or a later one."""
    folders = [path.parent]
    if (day := path.absolute().parent).match(_DAY):
        folders += sorted(other for other in day.parents[2].glob(_DAY) if other > day)
    indexes = [_by_parent(folder, folder.stat().st_mtime_ns) for folder in folders]
    threads, paths = [thread_of(header)], []
    for parent in threads:  # Grows by each sub-agent that is found.
        for thread, file in (child for index in indexes for child in index.get(parent, ())):
            if thread not in threads:
                threads.append(thread)
                paths.append(file)
    return paths


@lru_cache(maxsize=1024)
def _by_parent(folder: Path, changed: int) -> dict[str, list[tuple[str, Path]]]:
    """A folder's spawned threads by parent. `changed`, its mtime, only keys the cache."""
    found = defaultdict(list)
    for path in sorted(folder.glob("rollout-*.jsonl")):
        if parent := parent_of(header := first_record(path)):
            found[parent].append((thread_of(header), path))
    return found
