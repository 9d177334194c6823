"""Which tasks fall to which shard, and a shard's part of the report."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import count

from pytest_procedural._audit.results.figures import task_order, with_figures
from pytest_procedural._audit.results.report import Report, ShardInfo
from pytest_procedural._base.errors import InputError

RECORDS = ("results", "left_out", "fires")  #: The fields of a run that are split by task.


def parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*([0-9]{1,6})\s*/\s*([0-9]{1,6})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError("shard", f"`{text}` is not I/N with I from 1 to N, such as 2/3.")
    return int(match[1]), int(match[2])


class ShardAssignment:
    """Assigns tasks to shards, round-robin, as their runs are read."""

    def __init__(
        self, part: tuple[int, int], divides: Callable[[str], bool] = lambda run: True
    ) -> None:
        self.part = part
        #: Whether each shard may judge only its own tasks of the run with this name.
        self.divides = divides
        #: For each run, a digest of its traces and of the shard that each fell to.
        self.digests: dict[str, str] = {}
        self._owners: dict[str, dict[str, int]] = defaultdict(dict)
        self._turn = count()

    def add(self, run: str, traces: Iterable[tuple[str, int, bytes]]) -> set[str]:
        """Takes each trace's task, trial and fingerprint, and gives this shard's tasks.

        A run that is grouped from several is added once for each, and its tasks stay whole.
        """
        owners, digest = self._owners[run], hashlib.sha256(self.digests.get(run, "").encode())
        for task, trial, fingerprint in sorted(traces, key=lambda t: (task_order(t[0]), t[1])):
            if task not in owners:
                owners[task] = next(self._turn) % self.part[1] + 1
            digest.update(ascii((task, trial, fingerprint, owners[task])).encode())
        self.digests[run] = digest.hexdigest()[:32]
        return self.mine(run)

    def mine(self, run: str) -> set[str]:
        return {task for task, owner in self._owners[run].items() if owner == self.part[0]}


def owned_runs(report: Report) -> set[str]:
    """The runs whose items about the whole run, such as `snapshot`, fall to this shard."""
    index, shards = report.shard or (1, 1)
    return {run.name for run in report.runs[index - 1 :: shards]}


def shard(
    report: Report,
    assignment: ShardAssignment,
    *,
    contracts: str = "",
    idle_waivers: dict[int, str] | None = None,
    max_missing: float | None = None,
) -> Report:
    """The report with only this shard's tasks. The keywords are those of `ShardInfo`."""
    runs, names = [], [run.name for run in report.runs]
    for run in report.runs:
        mine = assignment.mine(run.name)
        records = {name: [r for r in getattr(run, name) if r.task in mine] for name in RECORDS}
        runs.append(with_figures(run.model_copy(update=records), report.contracts))
    portion = ShardInfo(
        traces={name: assignment.digests[name] for name in names},
        contracts=contracts,
        divided=[*filter(assignment.divides, names)],
        idle_waivers=idle_waivers or {},
        max_missing=max_missing,
    )
    return report.model_copy(update={"shard": assignment.part, "portion": portion, "runs": runs})
