"""Finding the runs in files and folders, and naming them."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._base.workers import Workers
from pytest_procedural._traces.model import Run, Trace
from pytest_procedural._traces.readers import unpacking
from pytest_procedural._traces.readers.coding import claude_files, codex_files
from pytest_procedural._traces.readers.contents import SIMPLEST_LOG, Contents
from pytest_procedural._traces.readers.folders import (
    CaseRun,
    Folder,
    Listed,
    Skipped,
    archive_prefix,
    is_archive,
    list_archive,
    list_path,
)
from pytest_procedural._traces.readers.formats import Reader
from pytest_procedural._traces.readers.stubs import full_trace
from pytest_procedural._traces.readers.trace_file import read_file, read_together
from pytest_procedural._traces.readers.user_readers import try_readers

if TYPE_CHECKING:
    from pytest_procedural._traces.readers.archives import SizeBudget

_EXTENSIONS = LazyRegex(r"(?<=.)\.(json|jsonl|ndjson|txt|log|eval)$", re.IGNORECASE)

RunOrProblem = Run | InputError | Skipped


def load_traces(*paths: str | os.PathLike[str], readers: Sequence[Reader] = ()) -> list[Run]:
    """Read the runs in these files and folders. Raises `InputError` if any cannot be read."""
    runs = []
    for found in read_runs([Path(path) for path in paths], readers=readers):
        if isinstance(found, InputError):
            raise found
        if isinstance(found, Run):
            found.traces = [*map(full_trace, found.traces)]
            runs.append(found)
    return runs


def read_runs(
    paths: Sequence[Path],
    *,
    readers: Sequence[Reader] = (),
    only: Collection[str] | None = None,
    progress: Callable[[int, int], None] | None = None,
    unique: bool = True,
    workers: Workers | None = None,
) -> Iterator[RunOrProblem]:
    """Each run in turn, with an error for whatever cannot be read. Nothing is kept or raised.

    The traces of a large JSON Lines file are read by the `workers`, and come as stubs.
    """
    search = _RunSearch(
        readers=readers, only=only, progress=progress, unique=unique, workers=workers or Workers()
    )
    return search.read(paths)


class _RunSearch(Struct, kw_only=True):
    """One call of `read_runs`: its arguments, and how far it has come."""

    readers: Sequence[Reader]
    only: Collection[str] | None
    progress: Callable[[int, int], None] | None
    unique: bool
    workers: Workers
    _sources: dict[str, Path] = {}  # Where each run was found, by its name.
    _sizes: dict[str, int] = {}  # The size of each file still to read, by its real path.
    _others: set[str] = set()  # The files that proved not to be traces.
    _idle: set[Path] = set()  # The skipped files that are logs of idle sessions.
    _done: int = 0  # Bytes read, out of `_total`.
    _total: int = 0
    _budget: "SizeBudget | None" = None  # That of the archive which is being read.

    def read(self, paths: Sequence[Path]) -> Iterator[RunOrProblem]:
        listings = [(path, list_path(path)) for path in sorted(paths, key=_is_sub_agents)]
        for _, listing in listings:
            self._expect(listing)
        for path, listing in listings:
            yield from self._read_listing(listing)
            explained = any(isinstance(entry, InputError) for entry in listing)
            # A shell's `*.jsonl` names idle logs too, which is no mistake unless all are such.
            explained |= path in self._idle and not self._idle.issuperset(paths)
            if not explained and self._has_no_trace(listing):
                yield InputError(path, f"no trace found. {SIMPLEST_LOG}")

    def _expect(self, listing: list[Listed]) -> None:
        for file in _files(listing):
            if (real := os.path.realpath(file)) not in self._sizes:
                self._sizes[real] = _size(file)
                self._total += self._sizes[real]

    def _has_no_trace(self, listing: list[Listed]) -> bool:
        return self._others.issuperset(map(os.path.realpath, _files(listing)))

    def _read_listing(self, listing: list[Listed]) -> Iterator[RunOrProblem]:
        for entry in listing:
            if isinstance(entry, Folder):
                yield from self._read_folder(entry)
            elif isinstance(entry, CaseRun):
                yield from self._read_cases(entry)
            else:
                yield entry

    def _read_folder(self, folder: Folder) -> Iterator[RunOrProblem]:
        singles: list[Trace] = []
        of_spans: dict[Path, Contents] = {}  # Files of spans wait, as later files may add to them.
        # A link yields to its target, and a sub-agent's log to the session that takes it in.
        for file in sorted(folder.files, key=lambda f: (f.is_symlink(), _is_sub_agents(f))):
            if os.path.realpath(file) not in self._sizes:
                continue
            if is_archive(file):
                yield from self._read_archive(folder, file, singles)
            else:
                yield from self._read_file(folder, file, singles, of_spans)
        for first, *others in _linked(of_spans):
            if not others:
                yield from self._found(folder, first, of_spans[first], singles)
                continue
            contents = read_together([first, *others])
            yield from _with_path(folder.path, contents.errors)
            for trace in contents.traces:
                trace.default_task(_stem(first))
            singles += contents.traces
        if singles:
            yield from self._run(folder.name, folder.path, singles)

    def _read_archive(
        self, folder: Folder, file: Path, singles: list[Trace]
    ) -> Iterator[RunOrProblem]:
        # zipfile and tarfile take a while to import, and most runs need neither.
        from pytest_procedural._traces.readers.archives import SizeBudget, open_archive

        prefix, outer = archive_prefix(folder, file), self._budget
        self._mark_read(file)
        try:
            if claimed := try_readers(file, self.readers, None):
                yield from self._found(folder, file, claimed, singles)
            elif self.only is None or any(f"{name}/".startswith(prefix) for name in self.only):
                self._budget = budget = outer or SizeBudget.of(file)
                with open_archive(file, budget) as root:
                    listing = list_archive(root, prefix)
                    budget.spend_on_packed(_files(listing))
                    self._expect(listing)
                    yield from self._read_listing(listing)
                if self._has_no_trace(listing):
                    self._others.add(os.path.realpath(file))
        except InputError as error:
            yield from _with_path(file, [error])
        finally:
            self._budget = outer

    def _read_cases(self, run: CaseRun) -> Iterator[RunOrProblem]:
        contents = Contents()
        for case in run.cases:
            if self._wanted(run.name) and os.path.realpath(case.record) in self._sizes:
                contents.add(case.read, where=case.record)
            self._mark_read(case.record)
        yield from _with_path(run.path, contents.errors)
        if contents.traces:
            yield from self._run(run.name, run.path, contents.traces)

    def _read_file(
        self, folder: Folder, file: Path, singles: list[Trace], of_spans: dict[Path, Contents]
    ) -> Iterator[RunOrProblem]:
        name = _run_name(folder, file)
        if not self._wanted(name) and (folder.named or not self._wanted(folder.name)):
            self._mark_read(file)
            return
        contents = read_file(file, self.readers, self.workers, named=folder.named)
        self._mark_read(file, *contents.parts)
        if contents.links:
            of_spans[file] = contents
        else:
            yield from self._found(folder, file, contents, singles)

    def _found(
        self, folder: Folder, file: Path, contents: Contents, singles: list[Trace]
    ) -> Iterator[RunOrProblem]:
        if contents.skipped:
            self._others.add(os.path.realpath(file))
            self._idle |= {file} if contents.is_idle else set()
            yield Skipped(folder.prefix + file.name, contents.skipped)
        yield from _with_path(file, contents.errors)
        for position, trace in enumerate(contents.traces):
            trace.default_task(str(position) if contents.is_run else _stem(file))
        if not (contents.is_run or folder.named):
            singles += contents.traces
        elif contents.traces:
            name = _run_name(folder, file)
            yield from self._run(name, file, contents.traces, contents.trials)

    def _run(
        self, name: str, source: Path, traces: list[Trace], trials: int | None = None
    ) -> Iterator[RunOrProblem]:
        if not self._wanted(name):
            return
        if self.unique and name in self._sources:
            yield InputError(
                source,
                f"its run would be named `{name}`, like that of {self._sources[name]}. Rename "
                "one, give their common parent folder instead, or merge them by "
                "--procedural-group-by.",
            )
            return
        self._sources[name] = source
        yield Run(name=name, traces=_numbered_and_sorted(traces), source=str(source), trials=trials)

    def _wanted(self, name: str) -> bool:
        return self.only is None or name in self.only

    def _mark_read(self, *files: Path) -> None:
        self._done += sum(self._sizes.pop(os.path.realpath(file), 0) for file in files)
        if self.progress:
            self.progress(self._done, self._total)


def _is_sub_agents(file: Path) -> bool:
    return claude_files.is_sub_agents(file) or codex_files.is_sub_agents(file)


def _stem(file: Path) -> str:
    return _EXTENSIONS.sub("", unpacking.SUFFIX.sub("", file.name))


def _run_name(folder: Folder, file: Path) -> str:
    return folder.name if _stem(file).lower() == "results" else folder.prefix + _stem(file)


def _linked(files: dict[Path, Contents]) -> list[list[Path]]:
    """The files, in groups that share a trace or a session.

    Files that have the same span are copies, or runs with seeded ids, and stay apart.
    """
    counts = Counter(id for contents in files.values() for id in contents.span_ids)
    groups = {file: [file] for file in files}
    owners: dict[tuple[str, ...], Path] = {}
    for file, contents in files.items():
        for link in contents.links if all(counts[id] == 1 for id in contents.span_ids) else ():
            ours, theirs = groups[file], groups[owners.setdefault(link, file)]
            if ours is not theirs:
                theirs += ours
                groups |= dict.fromkeys(ours, theirs)
    return sorted({id(group): sorted(group) for group in groups.values()}.values())


def _with_path(path: Path, errors: list[InputError]) -> list[InputError]:
    """An error may point at a line, or at another file that was read as a part of this path."""
    for error in errors:
        error.path = Path(path)  # A path in an archive would keep its index alive.
    return errors


def _numbered_and_sorted(traces: list[Trace]) -> list[Trace]:
    """Sort traces by task and trial. A missing or repeated trial gets the next free number."""
    taken: defaultdict[str, set[int]] = defaultdict(set)
    policies: dict[str | None, str | None] = {}
    unnumbered = []
    for trace in traces:
        trace.policy = policies.setdefault(trace.policy, trace.policy)
        if trace.trial < 0 or trace.trial in taken[trace.task]:
            unnumbered.append(trace)
        taken[trace.task].add(trace.trial)
    free: defaultdict[str, int] = defaultdict(int)
    for trace in unnumbered:
        while free[trace.task] in taken[trace.task]:
            free[trace.task] += 1
        trace.trial = free[trace.task]
        free[trace.task] += 1
    return sorted(traces, key=lambda trace: (trace.task, trace.trial))


def _files(listing: list[Listed]) -> list[Path]:
    return [
        file for entry in listing if isinstance(entry, Folder | CaseRun) for file in entry.files
    ]


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except OSError:
        return 0
