"""A snapshot as text. The present version is written, and every version is read.

A `key=value` field that this release does not know is passed over, so that a later one can add
fields without a new version.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from pytest_procedural._audit.gate.conversion import converted
from pytest_procedural._audit.gate.policy import FireKey
from pytest_procedural._audit.gate.snapshot import (
    VERSION,
    RunOrigin,
    Snapshot,
    TraceId,
    TraceOutcome,
)
from pytest_procedural._audit.results.figures import task_order
from pytest_procedural._audit.results.report import ContractCounts
from pytest_procedural._base.errors import InputError
from pytest_procedural._base.files import read_text, version_problem
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._base.text import clip

_HEADER = "pytest-procedural snapshot"
_NAME = r'("(?:[^"\\]|\\.)*"|[^\s"]+)'
_N = "([0-9]{1,12})"
_FIELD = rf"([a-z-]+)={_NAME}"
_FIELDS = rf"(?P<fields>(?: {_FIELD})*)"
_RUN = LazyRegex(rf"run{_FIELDS}")
_PACK = LazyRegex(rf"pack (\S+){_FIELDS}")
_CONTRACT = LazyRegex(rf"contract (\S+) fires={_N} violated={_N}/{_N} unknown={_N}{_FIELDS}")
_COUNTED_FIRES = LazyRegex(rf"(\S+) {_NAME}/{_N} fires={_N}")
_FIRE = rf" {_NAME}/{_N}:([0-9a-f]+(?:-[0-9]+)?)"
_FIRES = LazyRegex(rf"(\S+)(?P<fires>(?:{_FIRE})+)(?: # (?P<description>.*))?")
_UNDECIDED = rf"{_NAME}/{_N}:{_N}"
_TRIAL = rf"{_N}:(pass|fail|unscored|left-out)((?:,[a-z-]+)*)"
_TASK = LazyRegex(rf"task {_NAME}((?: {_TRIAL})+)")
_CHECKED = LazyRegex(r"checked (\S+) ([+?.]+)")
_REPAIR = "Restore it from version control, or delete it and run with --snapshot-update."


def render(snapshot: Snapshot, *, brief: bool = False) -> str:
    """The snapshot as text. No line holds a total over contracts, so that diffs stay small.

    A `brief` text has one line for all of a contract's fires, and no words. It is for regenerated
    traces, whose fires are all new each time.
    """
    origin = snapshot.origin or RunOrigin("")
    about = {
        "release": snapshot.release,
        "source": origin.source,
        "group-by": origin.group_by,
        "domain": snapshot.domain,
        "model": snapshot.model,
        "trials": snapshot.planned_trials,
    }
    lines = [
        f"{_HEADER} {VERSION}",
        f"run{_fields(about)}",
        *(f"pack {name} own={digest}" for name, digest in sorted(snapshot.packs.items())),
        "",
        "# violated=A/B: A traces of the B that triggered it",
        *_contract_lines(snapshot, brief=brief),
        "",
        *_task_lines(snapshot),
        "",
        "# A sign for each trace above: + passed or violated, ? unknown, . not triggered",
        *_checked_lines(snapshot),
    ]
    return "\n".join([*lines, "", "end", ""])


def _quoted(name: str) -> str:
    return name if re.fullmatch(r'[^\s"]+', name) and name.isprintable() else json.dumps(name)


def _fields(values: Mapping[str, object]) -> str:
    return "".join(f" {key}={_quoted(str(value))}" for key, value in values.items() if value)


def _in_order(traces: Iterable[TraceId]) -> list[TraceId]:
    return sorted(traces, key=lambda trace: (task_order(trace[0]), trace[1]))


def _contract_lines(snapshot: Snapshot, *, brief: bool) -> Iterator[str]:
    by_contract: dict[str, list[FireKey]] = defaultdict(list)
    for fire in sorted(snapshot.fires, key=lambda fire: (task_order(fire.task), fire.trial)):
        by_contract[fire.contract].append(fire)
    undecided: dict[str, dict[TraceId, str]] = defaultdict(dict)
    for (id, (task, trial)), times in snapshot.undecided.items():
        undecided[id][task, trial] = f"{_quoted(task)}/{trial}:{times}"
    for id, counts in sorted(snapshot.contracts.items()):
        verdicts = f"violated={counts.violated}/{counts.triggered} unknown={counts.unknown}"
        fields = {
            "builtin": snapshot.builtin.get(id),
            "own": snapshot.own.get(id),
            "undecided": " ".join(undecided[id][trace] for trace in _in_order(undecided[id])),
        }
        yield f"contract {id} fires={counts.fires} {verdicts}{_fields(fields)}"
        fires = {
            f"{_quoted(fire.task)}/{fire.trial}:{fire.id}": snapshot.descriptions[fire]
            for fire in by_contract[id]
        }
        if not brief:
            yield from (f"  {id} {fire} # {words}" for fire, words in fires.items())
        elif fires:
            yield f"  {id} {' '.join(fires)}"


def _task_lines(snapshot: Snapshot) -> Iterator[str]:
    tasks: dict[str, list[str]] = defaultdict(list)
    for task, trial in _in_order([*snapshot.traces, *snapshot.left_out]):
        score, idle, cut_off = snapshot.traces.get((task, trial), ("left-out", False, False))
        tasks[task].append(
            f"{trial}:{score}{',idle' if idle else ''}{',cut-off' if cut_off else ''}"
        )
    return (f"task {_quoted(task)} {' '.join(trials)}" for task, trials in tasks.items())


def _checked_lines(snapshot: Snapshot) -> Iterator[str]:
    traces = _in_order(snapshot.traces)
    for id in sorted(snapshot.contracts):
        decided, unknown = snapshot.decided[id], snapshot.unknown[id]
        signs = "".join("+" if t in decided else "?" if t in unknown else "." for t in traces)
        # Without the last dots, a trace added at the end changes only the contracts it triggers.
        if signs := signs.rstrip("."):
            yield f"checked {id} {signs}"


def is_snapshot(path: Path) -> bool:
    return bool(_text_if_snapshot(path))


def origin_of(path: Path) -> RunOrigin | None:
    """Where the snapshot's run was found, if it says so, whatever state the rest of it is in."""
    snapshot = Snapshot()
    if found := re.search(rf"^run{_FIELDS}", _text_if_snapshot(path), re.MULTILINE):
        with suppress(ValueError):
            _read_run(snapshot, found)
    return snapshot.origin


def _text_if_snapshot(path: Path) -> str:
    with suppress(InputError):
        if (text := read_text(path)).startswith(_HEADER):
            return text
    return ""


def _lines(text: str) -> list[tuple[int, str]]:
    """Each line that says something, with its number. Spacing is free, except inside quotes."""
    lines = (line.strip() if '"' in line else " ".join(line.split()) for line in text.split("\n"))
    return [(number, line) for number, line in enumerate(lines, 1) if line and line[0] != "#"]


def load(path: Path, today: Snapshot) -> Snapshot:
    """`today` is the run as it is now, by which an older version is converted."""
    lines = _lines(read_text(path))
    for number, line in lines:
        if line.startswith(("<<<<<<<", "=======", ">>>>>>>", "|||||||")):
            cause = "the snapshot has merge-conflict markers. Keep either side, then update it."
            raise InputError(f"{path}:{number}", cause)
    if not lines or not (header := re.fullmatch(f"{_HEADER} {_N}", lines[0][1])):
        raise InputError(f"{path}:1", f"not a snapshot: its first line is missing. {_REPAIR}")
    if problem := version_problem("snapshot", int(header[1]), VERSION):
        raise InputError(f"{path}:1", problem)
    if lines[-1][1] != "end":
        cause = f"the snapshot is damaged: its last line is not `end`. {_REPAIR}"
        raise InputError(f"{path}:{lines[-1][0]}", cause)
    snapshot = Snapshot()
    signs: dict[str, str] = {}
    for number, line in lines[1:-1]:
        try:
            _read_line(snapshot, line, signs)
        except ValueError as error:
            cause = f"the snapshot is damaged: `{clip(line, 80)}` {error.args[0]}. {_REPAIR}"
            raise InputError(f"{path}:{number}", cause) from None
    if not snapshot.traces or not snapshot.contracts:
        cause = f"the snapshot is damaged: it lists no task or no contract. {_REPAIR}"
        raise InputError(path, cause)
    traces = _in_order(snapshot.traces)
    for id, counts in snapshot.contracts.items():
        counts.not_triggered = max(len(traces) - counts.triggered, 0)
        for trace, sign in zip(traces, signs.get(id, ""), strict=False):
            if sign != ".":
                (snapshot.decided if sign == "+" else snapshot.unknown)[id].add(trace)
    return converted(snapshot, int(header[1]), today)


def _unquoted(name: str) -> str:
    try:
        return str(json.loads(name)) if name.startswith('"') else name
    except ValueError:
        raise ValueError("has a bad escape") from None


def _fields_in(found: re.Match[str]) -> dict[str, str]:
    return {key: _unquoted(value) for key, value in re.findall(_FIELD, found["fields"])}


def _read_line(snapshot: Snapshot, line: str, signs: dict[str, str]) -> None:
    if found := _CONTRACT.fullmatch(line):
        _read_contract(snapshot, found)
    elif found := _TASK.fullmatch(line):
        _read_task(snapshot, found)
    elif found := _COUNTED_FIRES.fullmatch(line):  # Only version 1 has these.
        _add_fire(
            snapshot, FireKey(found[1], _unquoted(found[2]), int(found[3]), None), int(found[4])
        )
    elif found := _RUN.fullmatch(line):
        _read_run(snapshot, found)
    elif found := _PACK.fullmatch(line):
        if digest := _fields_in(found).get("own"):
            snapshot.packs[found[1]] = digest
    elif found := _CHECKED.fullmatch(line):
        signs[found[1]] = found[2]
    elif found := _FIRES.fullmatch(line):
        _read_fires(snapshot, found)
    else:
        raise ValueError("cannot be read")


def _read_run(snapshot: Snapshot, found: re.Match[str]) -> None:
    fields = _fields_in(found)
    if not re.fullmatch(_N, trials := fields.get("trials", "0")):
        raise ValueError("has no number for `trials`")
    if "source" in fields:
        snapshot.origin = RunOrigin(fields["source"], group_by=fields.get("group-by", ""))
    snapshot.release = fields.get("release", "unknown")
    snapshot.domain, snapshot.model = fields.get("domain"), fields.get("model")
    snapshot.planned_trials = int(trials) or None


def _read_contract(snapshot: Snapshot, found: re.Match[str]) -> None:
    id, (fires, violated, triggered, unknown) = found[1], map(int, found.group(2, 3, 4, 5))
    if id in snapshot.contracts or violated + unknown > triggered:
        raise ValueError("repeats a contract, or its counts do not add up")
    passed = triggered - violated - unknown
    counts = ContractCounts(violated=violated, unknown=unknown, passed=passed, fires=fires)
    snapshot.contracts[id] = counts
    fields = _fields_in(found)
    for key, digests in (("builtin", snapshot.builtin), ("own", snapshot.own)):
        if key in fields:
            digests[id] = fields[key]
    if re.sub(_UNDECIDED, "", undecided := fields.get("undecided", "")).strip():
        raise ValueError("has no list of task/trial:count for `undecided`")
    for task, trial, times in re.findall(_UNDECIDED, undecided):
        snapshot.undecided[id, (_unquoted(task), int(trial))] = int(times)


def _read_task(snapshot: Snapshot, found: re.Match[str]) -> None:
    for trial, score, flags in re.findall(_TRIAL, found[2]):
        trace, flags = (_unquoted(found[1]), int(trial)), flags.split(",")
        if trace in snapshot.traces or trace in snapshot.left_out:
            raise ValueError("repeats a trace")
        if score == "left-out":
            snapshot.left_out.add(trace)
        else:
            outcome = TraceOutcome(score, idle="idle" in flags, cut_off="cut-off" in flags)
            snapshot.traces[trace] = outcome


def _read_fires(snapshot: Snapshot, found: re.Match[str]) -> None:
    for task, trial, id in re.findall(_FIRE, found["fires"]):
        _add_fire(snapshot, fire := FireKey(found[1], _unquoted(task), int(trial), id), count=1)
        snapshot.descriptions[fire] = found["description"] or ""


def _add_fire(snapshot: Snapshot, fire: FireKey, count: int) -> None:
    if fire in snapshot.fires or fire.contract not in snapshot.contracts:
        raise ValueError("is repeated, or has no `contract` line above it")
    snapshot.fires[fire] = count
