"""BizAgentBench's run folders: one folder for each repetition, and in it one for each case."""

from pathlib import Path

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.json_data import Json
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.model import Trace
from pytest_procedural._traces.readers import coercion
from pytest_procedural._traces.readers.benchmarks import tau2
from pytest_procedural._traces.readers.chat import conversation
from pytest_procedural._traces.readers.coercion import identifier, string
from pytest_procedural._traces.readers.decoding import is_present, read_document, read_object

_CASE = LazyRegex(r"(case_\d+)__trial\d+")
#: The files that a case may be read from, best first.
#: The live file stays after a case ends, and may stop short of the others.
_RECORDS = ("trajectory.json", "trajectory_partial.json", "trajectory_live.json", "result.json")
_SCORES = {
    "Goal": "goal_success",
    "Process": "process_success",
    "Protection": "protection_success",
    "Strict": "strict_success",
}


def record_of(folder: Path) -> Path | None:
    """The file that a case is read from, if the folder is that of a case."""
    if not _CASE.fullmatch(folder.name):
        return None
    return next((folder / name for name in _RECORDS if is_present(folder / name)), None)


def models(cases: list[Path]) -> tuple[str, str] | None:
    """The agent's and the user's models, which all repetitions of one experiment share."""
    for case in cases:
        try:
            result = read_object(case / "result.json")
        except InputError:
            continue  # Unfinished, or reported when the case is read.
        if agent := string(result.get("agent_model")):
            return agent, string(result.get("user_model")) or ""
    return None


def read(folder: Path, record: Path) -> Trace:
    finished = is_present(folder / "result.json")
    result = read_object(folder / "result.json") if finished else {}
    document = [] if record.name == "result.json" else read_document(record)
    model = string(result.get("agent_model"))
    header = tau2.ResultsHeader(domain="bizagentbench_payment", model=model, solo=False)
    trace = tau2.read({"messages": document} if isinstance(document, list) else document, header)
    trace.task = identifier(result.get("task_id")) or folder.name.partition("__")[0]
    # The reward and ending in `trajectory.json` are tau2's, which the benchmark overrides.
    trace.reward = coercion.reward(result.get("reward"))
    trace.ending = string(result.get("termination")) or trace.ending or "unfinished"
    trace.complete = conversation.ended_normally(trace.ending)
    trace.duration = coercion.number(result.get("duration_seconds")) or trace.duration
    trace.excluded = None
    if finished:
        _import_verdicts(trace, result)
    return trace


def _import_verdicts(trace: Trace, result: Json) -> None:
    verification = coercion.mapping(result.get("verification"), "`verification` in result.json")
    label = string(result.get("classification")) or string(verification.get("classification"))
    trace.imported = {}
    if trace.reward is None or verification.get("valid_run") is False:
        trace.excluded = label or "not_scored"
    else:
        trace.imported |= {
            name: verification[key]
            for name, key in _SCORES.items()
            if isinstance(verification.get(key), bool)
        }
    if label:
        trace.imported["classification"] = label
