"""Harbor's job folders, which hold one folder for each trial."""

from contextlib import suppress
from pathlib import Path

from pytest_procedural._base.errors import InputError
from pytest_procedural._traces.model import Trace
from pytest_procedural._traces.readers import coercion
from pytest_procedural._traces.readers.benchmarks import atif
from pytest_procedural._traces.readers.coercion import Malformed, dig, identifier, string
from pytest_procedural._traces.readers.decoding import is_present, read_object


def record_of(folder: Path) -> Path | None:
    """The file that a trial is read from, if the folder is that of a trial."""
    if "__" not in folder.name or not (is_present(folder / "agent") or _never_began(folder)):
        return None
    records = ("agent/trajectory.json", "result.json", "config.json")
    return next(filter(is_present, (folder / name for name in records)), None)


def _never_began(folder: Path) -> bool:
    """Whether this is a trial's folder, though a failed start left it without `agent`."""
    for name, key in (("result.json", "exception_info"), ("config.json", "trial_name")):
        with suppress(InputError):
            if read_object(folder / name).get(key) is not None:
                return True
    return False


def read(folder: Path, record: Path) -> Trace:
    finished = is_present(folder / "result.json")
    result = read_object(folder / "result.json") if finished else {}
    failure = string(dig(result, "exception_info", "exception_type"))
    if atif.fits(document := read_object(record)):
        trace = atif.read(document)
    elif record.parent == folder and (failure or not finished):
        trace = Trace(trial=coercion.NO_TRIAL)
    else:
        raise Malformed("the trial has no ATIF trajectory in agent/trajectory.json.")
    trace.task = identifier(result.get("task_name")) or folder.name.rpartition("__")[0] or "0"
    trace.reward = coercion.reward(dig(result, "verifier_result", "rewards", "reward"))
    trace.model = string(dig(result, "agent_info", "model_info", "name")) or trace.model
    if finished and trace.ending is None:
        trace.ending, trace.complete = failure or "completed", failure is None
    if not trace.messages and (failure or not finished):
        trace.excluded = failure or "unfinished"  # There is nothing to judge.
    return trace
