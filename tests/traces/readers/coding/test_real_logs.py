import csv
import json
import re

import pytest
from coding_logs import REAL, calls_of, needs_real_logs

from pytest_procedural import load_traces
from pytest_procedural._traces.readers.folders import Skipped
from pytest_procedural._traces.readers.runs import read_runs

pytestmark = needs_real_logs
SOURCES = (REAL / "SOURCES.tsv").read_text("utf-8").splitlines() if REAL.is_dir() else []
COUNTS = {row[0]: int(row[1]) for row in csv.reader(SOURCES[1:], delimiter="\t")}


def calls_of_sub_agents(name):
    """What `SOURCES.tsv` counts in the sub-agents' files of a session."""
    session = (REAL / name).stem
    others = (other for other in COUNTS if "/agent-" in other and "claude-code" in other)
    firsts = {other: (REAL / other).read_text("utf-8").partition("\n")[0] for other in others}
    return sum(COUNTS[o] for o, line in firsts.items() if json.loads(line)["sessionId"] == session)


@pytest.mark.parametrize("name", COUNTS)
def test_a_log_has_its_own_calls_and_those_of_its_sub_agents(name):
    if not re.search('"type": ?"(user|assistant)"|"role"', (REAL / name).read_text("utf-8")):
        assert isinstance(next(read_runs([REAL / name])), Skipped)
        assert COUNTS[name] == 0
        return
    ((trace,),) = (run.traces for run in load_traces(REAL / name))
    assert len(calls_of(trace)) == COUNTS[name] + calls_of_sub_agents(name)
    # One sub-agent had no tools, and wrote out imagined calls.
    assert bool(trace.unread) == ("agent-659acfed" in name)


@pytest.mark.parametrize("paths", [[REAL], [REAL / name for name in COUNTS]])
def test_each_call_is_read_once(paths):
    traces = [trace for run in load_traces(*paths) for trace in run.traces]
    assert sum(len(calls_of(trace)) for trace in traces) == sum(COUNTS.values())
