"""Writes snapshots of version 1, as the first release did."""

import json
import re
from collections import Counter, defaultdict

from pytest_procedural import check


def first_snapshot(run, builtin=()):
    def quoted(name):
        return name if re.fullmatch(r'[^\s"]+', name) else json.dumps(name)

    lines = [
        "pytest-procedural snapshot 1",
        "# violated=A/B: A traces of the B that triggered it",
        "",
    ]
    for id, counts in run.contracts.items():
        verdicts = f"violated={counts.violated}/{counts.triggered} unknown={counts.unknown}"
        digest = " builtin=308405" if id in builtin else ""
        lines.append(f"contract {id} fires={counts.fires} {verdicts}{digest}")
        fires = Counter(f"{quoted(f.task)}/{f.trial}" for f in run.fires if f.contract == id)
        lines += [f"  {id} {trace} fires={count}" for trace, count in fires.items()]
    tasks = defaultdict(list)
    for result in run.results:
        score = "unscored" if result.reward is None else "pass" if result.success else "fail"
        tasks[result.task].append(f"{result.trial}:{score}{',idle' * result.idle}")
    lines += ["", *(f"task {quoted(task)} {' '.join(trials)}" for task, trials in tasks.items())]
    return "\n".join([*lines, "", "end", ""])


def accept_as_first_version(project, traces="runs"):
    report = check(traces)
    builtin = {id for id, info in report.contracts.items() if info.builtin}
    for run in report.runs:
        project.write(f"snapshots/{run.name}.txt", first_snapshot(run, builtin))
