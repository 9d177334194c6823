"""Judges some traces of one run. This is the job that a worker is given."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pytest_procedural._audit.excerpts import Excerpt, excerpt
from pytest_procedural._audit.judging.config import JudgingConfig, PickledConfig
from pytest_procedural._audit.judging.coverage import unknown_tools
from pytest_procedural._audit.judging.trace_result import judge_trace
from pytest_procedural._audit.results.report import TraceResult
from pytest_procedural._base.errors import InputError
from pytest_procedural._base.workers import Job, batches
from pytest_procedural._engine.fire import Fire
from pytest_procedural._traces.model import Trace
from pytest_procedural._traces.readers.stubs import PickledTrace, TraceStub

_PER_MESSAGE = 300  # About what a message's calls and fields add to its text, in bytes.


class JudgedBatch(NamedTuple):
    results: list[TraceResult]
    fires: list[Fire]
    left_out: dict[tuple[str, int], list[Fire]]  #: The fires of traces that are in no figure.
    unknown_tools: set[str]
    excerpts: dict[tuple[str, int], Excerpt]  #: By task and trial.


def jobs_for(
    cases: Iterable[tuple[Trace, str | None]], config: JudgingConfig, where: Path | str
) -> Iterator[Job[JudgedBatch | InputError]]:
    for some, size in batches(cases, lambda case: _size(case[0])):
        sent = [(t.pickled() if isinstance(t, TraceStub) else t, domain) for t, domain in some]
        yield Job(partial(judge_batch, sent, config, where), size)


def _size(trace: Trace) -> int:
    if isinstance(trace, TraceStub):
        return trace.size
    return sum([len(item.text) for item in trace.messages]) + _PER_MESSAGE * len(trace.messages)


def judge_batch(
    cases: Sequence[tuple[Trace | PickledTrace, str | None]],
    sent_config: JudgingConfig | PickledConfig,
    where: Path | str,
) -> JudgedBatch | InputError:
    """Bad input is returned, since a job that raises is taken for a worker's failure."""
    config = sent_config.open()
    judged, planned = JudgedBatch([], [], {}, set(), {}), []
    for sent, domain in cases:
        trace = sent.load() if isinstance(sent, PickledTrace) else sent
        plan = config.selection.plan_for(trace, domain)
        try:
            result, fires = judge_trace(plan, trace, config.judge)
        except RecursionError:
            return InputError(where, f"a value in task {trace.task} is nested too deeply.")
        except InputError as error:
            return copy(error)  # The copy has no frames.
        if trace.excluded is None:
            planned.append((trace, plan))
            judged.results.append(result)
            judged.fires.extend(fires)
        elif fires:
            judged.left_out[result.task, result.trial] = fires
        if config.excerpts and fires:
            lines = excerpt(trace, fires, config.selection.packs, result.overruled)
            judged.excerpts[result.task, result.trial] = lines
    judged.unknown_tools.update(unknown_tools(planned))
    return judged
