"""How Claude Code lays out a project's logs: a file for a session, and one for each sub-agent."""

from bisect import bisect_right
from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import Any

from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.readers.coding.logs import first_record, times
from pytest_procedural._traces.readers.coercion import dig, identifier

_SUB_AGENTS = "agent-*.jsonl"
_SIDE_FOLDERS = ("subagents", "tool-results")
_LOG_NAME = LazyRegex(r"(agent-.+|(rollout-.+-)?\w{8}(-\w{4}){3}-\w{12})\.jsonl")


def is_sub_agents(path: Path) -> bool:
    """Whether the file is a sub-agent's log."""
    return path.match(_SUB_AGENTS)


def is_side_file(path: Path) -> bool:
    """Whether Claude Code keeps the file for itself, in the folder that is named after a log."""
    for folder in path.parents[:4]:
        if folder.name in _SIDE_FOLDERS and _LOG_NAME.fullmatch(f"{folder.parent.name}.jsonl"):
            return not is_sub_agents(path)
    return False


def is_unused_log(path: Path, data: bytes) -> bool:
    """Whether a file is an empty one among coding agents' logs, as an idle session leaves."""
    if path.suffix != ".jsonl" or (data and not data.isspace()):
        return False
    return any(_LOG_NAME.fullmatch(other.name) for other in path.parent.iterdir())


def sub_agents(path: Path, records: list[Any]) -> list[Path]:
    """The logs of the sub-agents of a session, from beside its own or from below it."""
    if is_sub_agents(path):
        return []
    sessions = {identifier(dig(record, "sessionId")) for record in records} - {""}
    beside = _by_session(path.parent, path.parent.stat().st_mtime_ns) if sessions else {}
    below = sorted((path.parent / path.stem / "subagents").rglob(_SUB_AGENTS))
    return [*(file for session in sorted(sessions) for file in beside.get(session, ())), *below]


@lru_cache(maxsize=8)
def _by_session(folder: Path, changed: int) -> dict[str, list[Path]]:
    """A folder's sub-agent logs by session. `changed`, its mtime, only keys the cache."""
    found = defaultdict(list)
    for path in sorted(folder.glob(_SUB_AGENTS)):
        found[identifier(dig(first_record(path), "sessionId"))].append(path)
    return found


def merged(own: list[Any], delegates: list[list[Any]]) -> list[Any]:
    """A session's records, with those of its sub-agents among them by time.

    Whatever the clocks say, a sub-agent's records come before the result that reports its end.
    """
    if not delegates:
        return own
    own_times = times(own)
    ends = {
        identifier(dig(outcome, "agentId")): position
        for position, record in enumerate(own)
        if dig(outcome := dig(record, "toolUseResult"), "status") == "completed"
    }
    keyed = [((position, 1, ""), record) for position, record in enumerate(own)]
    for records in delegates:
        for time, record in zip(times(records), records, strict=True):
            last = ends.get(identifier(dig(record, "agentId")), len(own))
            place = bisect_right(own_times, time, hi=last) if time else last
            keyed.append(((place, 0, time), record))
    return [record for _, record in sorted(keyed, key=lambda entry: entry[0])]
