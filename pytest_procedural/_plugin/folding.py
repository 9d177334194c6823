"""Keeps the terminal readable where many items fail: the first few of each cause stay in full."""

from collections import Counter
from collections.abc import Sequence

import pytest

from pytest_procedural._audit.results.causes import causes, unknown_groups
from pytest_procedural._audit.results.ranking import rank
from pytest_procedural._audit.results.report import Report

_LINES = 175  #: For failures and the summary. With pytest's own headings, that is under 200.
_OF_A_RUN = 12  #: The lines for a failure about a whole run, which the summary repeats.


def fold(failures: Sequence[pytest.TestReport], report: Report, summary_lines: int) -> int:
    """Leaves most failures only their line in pytest's list, and returns how many those are.

    Call it once the JUnit file is written, since that is to hold every failure whole.
    """
    texts = {one.nodeid: str(one.longrepr).split("\n") for one in failures}
    room = _LINES - summary_lines
    if sum(len(lines) + 1 for lines in texts.values()) <= room:
        return 0
    group_of, met = _groups(report), Counter[tuple[int, int]]()
    turns = {}
    for id in sorted(texts):  # Under xdist they come in any order.
        met[group := group_of.get(id, (-9, 0))] += 1
        turns[id] = met[group], group
        if id not in group_of and len(texts[id]) > _OF_A_RUN:
            texts[id][_OF_A_RUN:] = ["... -v shows the rest."]
    folded = 0
    for position, failure in enumerate(sorted(failures, key=lambda one: turns[one.nodeid])):
        lines = texts[failure.nodeid]
        if len(lines) < room or not position:
            room -= len(lines) + 1
        else:
            lines, folded = lines[:1], folded + 1
            # pytest skips these among its failures, as the debugger has shown them, and still lists
            # them. Should it stop doing so, each gets a heading and its first line there.
            failure._pdbshown = True  # type: ignore[attr-defined]
        failure.longrepr = "\n".join(lines)
    return folded


def _groups(report: Report) -> dict[str, tuple[int, int]]:
    """By item, a sort key for its cause: the most severe first, and then the largest."""
    members = [
        [(run, fire.task, fire.trial, fire.contract) for run, fire in cause.fires if fire.fails]
        for cause in causes(report.runs)
    ]
    members += [
        [(run, r.task, r.trial, id) for run, r, id in group.verdicts if id in r.unaccepted]
        for group in unknown_groups(report.runs)
    ]
    groups: dict[str, tuple[int, int]] = {}
    for position, some in enumerate(members):
        for run, task, trial, contract in some:
            group, trace = (rank(report.contracts[contract]), position), f"{task}/{trial}"
            for id in (f"traces::{run.name}::{trace}", f"traces::{run.name}::{trace}::{contract}"):
                groups[id] = min(group, groups.get(id, group))
    return groups
