"""Listing what lies at and below a path, without reading the traces."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.model import Trace
from pytest_procedural._traces.readers.coercion import NO_TRIAL
from pytest_procedural._traces.readers.formats import FORMATS, FolderFormat

_ARCHIVE = LazyRegex(
    r"(?<=.)\.(zip|tar(\.(gz|gzip|zstd?|bz2|xz))?|tgz|tzst|tbz2?|txz)$", re.IGNORECASE
)

#: A recording keeps a folder of this name among its traces until it has ended.
UNFINISHED = "unfinished-recording"


class Skipped(NamedTuple):
    """A file that is plainly not a trace."""

    path: str  #: The file's path below the folder that was given.
    reason: str


class Folder(NamedTuple):
    path: Path
    name: str  #: The name of the run that the folder's single traces, or `results.json`, make.
    prefix: str  #: The folder's path below the one that was given, ready for a file's name.
    files: list[Path]
    named: bool = False  #: `files` is one file that was given directly.


class CaseFolder(NamedTuple):
    """A folder that holds one trace of a benchmark."""

    path: Path
    record: Path  #: The file that holds the trace.
    format: FolderFormat
    trial: int = NO_TRIAL

    def read(self) -> Trace:
        trace = self.format.read(self.path, self.record)
        trace.trial = self.trial
        return trace


class CaseRun(NamedTuple):
    """A run that is made of case folders."""

    path: Path
    name: str
    cases: list[CaseFolder]

    @property
    def files(self) -> list[Path]:
        return [case.record for case in self.cases]


Listed = Folder | CaseRun | InputError | Skipped


def list_path(path: Path) -> list[Listed]:
    """What lies at a path, parents first and in order of name, without what is hidden."""
    try:
        path.stat()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        return [InputError(path, f"{cause[0].lower()}{cause[1:]}.")]
    if not path.is_dir():
        return [Folder(path.parent, name=_name(path.parent), prefix="", files=[path], named=True)]
    if case := _case(path):
        return [CaseRun(path, _name(path), [case])]
    return _join_repetitions(list(_walk(path, _name(path))))


def is_archive(file: Path) -> bool:
    return bool(_ARCHIVE.search(file.name)) and file.is_file()


def archive_prefix(folder: Folder, archive: Path) -> str:
    """An archive stands for a folder of its name without the extension, in the same place."""
    return "" if folder.named else f"{folder.prefix}{_ARCHIVE.sub('', archive.name)}/"


def list_archive(root: Path, prefix: str) -> list[Listed]:
    """What lies in an archive that has been opened as the folder `root`."""
    name = prefix[:-1] or _ARCHIVE.sub("", root.name)
    if case := _case(root):
        return [CaseRun(root, name, [case])]
    return _join_repetitions(list(_walk(root, name, prefix)))


def _walk(root: Path, root_name: str, root_prefix: str = "") -> Iterator[Listed]:
    visited = set()
    pending = [(root, root_prefix)]
    while pending:
        folder, prefix = pending.pop()
        if (real := os.path.realpath(folder)) in visited:
            continue
        visited.add(real)
        try:
            paths = sorted((p for p in folder.iterdir() if p.name[0] != "."), key=lambda p: p.name)
            inner = {path.name: _case(path) for path in paths if path.is_dir()}
        except OSError as error:
            yield InputError(folder, f"cannot be read: {error.strerror}.")
            continue
        if UNFINISHED in inner:
            cause = (
                "a recording into this folder is under way or was stopped, so its trials may be "
                f"mixed with older ones. Record again, or empty the folder if `{UNFINISHED}` stays."
            )
            yield InputError(folder, cause)
            continue
        name = prefix[:-1] or root_name
        files = [path for path in paths if path.name not in inner]
        yield Folder(folder, name=name, prefix=prefix, files=files)
        if cases := list(filter(None, inner.values())):
            yield CaseRun(folder, name, cases)
        if "cassettes" in inner and {"manifest.json", "results.json"} & {f.name for f in files}:
            del inner["cassettes"]
            yield Skipped(f"{prefix}cassettes", "recorded model calls")
        # Links come last, so that `latest -> run-7` does not take the name of `run-7`.
        for child in reversed([child for child, case in inner.items() if case is None]):
            position = 0 if (folder / child).is_symlink() else len(pending)
            pending.insert(position, (folder / child, f"{prefix}{child}/"))


def _case(folder: Path) -> CaseFolder | None:
    for row in FORMATS:
        if isinstance(row, FolderFormat) and (record := row.record_of(folder)):
            return CaseFolder(folder, record=record, format=row)
    return None


def _join_repetitions(entries: list[Listed]) -> list[Listed]:
    """Make one run of the sibling runs of case folders that have the same models."""
    experiments: defaultdict[tuple[Path, str, str], list[CaseRun]] = defaultdict(list)
    for entry in entries:
        if not isinstance(entry, CaseRun):
            continue
        if models := entry.cases[0].format.models([case.path for case in entry.cases]):
            experiments[entry.path.parent, *models].append(entry)
    folders = {entry.path: entry for entry in entries if isinstance(entry, Folder)}
    per_parent = Counter(key[0] for key in experiments)
    per_agent = Counter(key[:2] for key in experiments)
    replaced: dict[int, list[Listed]] = {}
    for (path, agent, user), repeats in experiments.items():
        if len(repeats) == 1:
            continue
        parent = folders[path]
        model = agent if per_agent[path, agent] == 1 else f"{agent}+{user}"
        name = parent.name if per_parent[path] == 1 else parent.prefix + model
        repeats.sort(key=lambda run: (len(run.name), run.name))  # So that 2 comes before 10.
        cases = [case._replace(trial=n) for n, run in enumerate(repeats) for case in run.cases]
        replaced |= {id(run): [] for run in repeats}
        replaced[id(repeats[0])] = [CaseRun(path, name, cases)]
    return [kept for entry in entries for kept in replaced.get(id(entry), [entry])]


def _name(folder: Path) -> str:
    # Links are not resolved: a run is named as its owner sees it.
    return Path(os.path.abspath(folder)).name or "traces"  # noqa: PTH100
