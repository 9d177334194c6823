"""The folder of snapshots: which file is a run's, and which files have lost their run."""

import hashlib
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pytest_procedural._audit.gate.snapshot import RunOrigin
from pytest_procedural._audit.gate.snapshot_text import is_snapshot, origin_of
from pytest_procedural._base.errors import InputError, nearest
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._base.text import printable

#: Windows takes these names for devices, whatever extension follows.
_DEVICE = LazyRegex(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\..*)?", re.IGNORECASE)


class Baseline(NamedTuple):
    """A snapshot that a run is held against in place of its own."""

    name: str
    path: Path


class SnapshotStore:
    """Gives each run of a session its file. No file is ever moved or deleted."""

    def __init__(
        self, folder: Path, sources: Mapping[str, Sequence[Path]], group_by: Sequence[str] = ()
    ) -> None:
        """`sources` has each run's file or folder, or all of those that were grouped into it."""
        self._folder, self._group_by = folder, ",".join(group_by)
        self._base = absolute(folder).parent
        self._recorded = {path: origin_of(path) for path in _text_files(folder)}
        self.origins = {run: self._origin(paths) for run, paths in sorted(sources.items())}
        self.paths: dict[str, Path] = {}
        self.baselines: dict[str, Baseline] = {}
        self._taken: set[Path] = set()
        self._from: dict[RunOrigin | None, list[Path]] = defaultdict(list)
        #: How each file and folder is spelled, by its name with case and Unicode form folded.
        self._spellings: dict[str, set[str]] = defaultdict(set)
        for path, origin in self._recorded.items():
            self._from[origin].append(path)
            self._note_spelling(path)
        # Every run tries one way before any tries the next, so a match by origin beats one by name.
        for find in (self._by_origin, self._by_name, self._free_names):
            for run in [run for run in self.origins if run not in self.paths]:
                if free := [path for path in find(run) if path not in self._taken]:
                    self.paths[run] = free[0]
                    self._taken.add(free[0])
                    self._note_spelling(free[0])

    def _note_spelling(self, path: Path) -> None:
        for name in map(str, (path, *path.parents)):
            self._spellings[_folded(name)].add(name)

    def _origin(self, paths: Sequence[Path]) -> RunOrigin:
        places = [*map(absolute, paths)]
        if self._group_by:
            places = [place if place.is_dir() else place.parent for place in places]
        source = Path(os.path.commonpath(places))
        if source.drive == self._base.drive:
            source = Path(os.path.relpath(source, self._base))
        return RunOrigin(source.as_posix(), self._group_by)

    def _place(self, origin: RunOrigin) -> Path:
        return absolute(self._base / origin.source)

    def _candidates(self, run: str) -> list[Path]:
        """The files that may be a run's by their names. The last is where version 1 put it."""
        names = (_set_apart(run), _file_name(run), _file_name(run, devices=False))
        return [self._folder / name for name in names]

    def _by_origin(self, run: str) -> list[Path]:
        """The snapshots that record this run's origin, and whose file name ends as the run's does.

        A run's name loses its folders when a sub-folder is judged alone, but its origin stays.
        """
        candidates = self._candidates(run)
        names = {*map(_last_name, candidates)}
        paths = [path for path in self._from[self.origins[run]] if _last_name(path) in names]
        return sorted(paths, key=lambda path: path not in candidates)

    def _by_name(self, run: str) -> list[Path]:
        # The listing has the files' own case, where `exists` would ignore it on some systems.
        return [p for p in self._candidates(run) if str(p) in self._spellings[_folded(str(p))]]

    def _free_names(self, run: str) -> list[Path]:
        apart, plain, _ = self._candidates(run)
        names = map(str, (plain, *plain.parents))
        clashes = any(self._spellings[_folded(name)] - {name} for name in names)
        return [apart] if clashes else [plain, apart]

    def use_as_baseline(self, name: str, runs: Sequence[str]) -> None:
        """Makes the snapshot of this name the baseline of these runs, and so one that is used."""
        if not (paths := self._by_name(name) or self._by_name(name.removesuffix(".txt"))):
            names = [p.relative_to(self._folder).with_suffix("").as_posix() for p in self._recorded]
            cause = f"{self._folder}/ has no snapshot called `{name}`.{nearest(name, names)}"
            raise InputError("baseline", cause)
        self._taken.add(paths[0])
        others = (run for run in runs if self.paths[run] != paths[0])
        self.baselines |= dict.fromkeys(others, Baseline(printable(name), paths[0]))

    def unused(self) -> list[Path]:
        """The snapshots that no run of this session uses."""
        unused = self._recorded.keys() - self._taken
        return sorted(path for path in unused if self._recorded[path] or is_snapshot(path))

    def lost(self, given: Sequence[Path]) -> dict[Path, Path]:
        """The unused snapshots whose runs lay within the given paths, each with where that was.

        One of version 1 does not say where, and is taken to be of a run in the first folder given.
        """
        first_folder = next((self._origin([path]) for path in given if path.is_dir()), None)
        searched = [*map(absolute, given)]
        searched += set(self._former_places(searched))
        # Two snapshots can be of one run, if it was once written down under a shorter name.
        copies = {path for run in self.origins for path in self._by_origin(run)}
        return {
            path: self._place(origin)
            for path in self.unused()
            if (origin := self._recorded[path] or first_folder)
            and origin.group_by == self._group_by
            and any(map(self._place(origin).is_relative_to, searched))
            and path not in copies
        }

    def _former_places(self, given: Sequence[Path]) -> Iterator[Path]:
        """Where the given folders lay when the snapshots of the runs in them were written."""
        for was, now in self._moves(given):
            for folder in filter(now.is_relative_to, given):
                below = now.relative_to(folder).parts
                depth = len(was.parts) - len(below)
                former = Path(*was.parts[:depth])
                if was.parts[depth:] == below and not folder.is_relative_to(former):
                    yield former

    def _moves(self, given: Sequence[Path]) -> Iterator[tuple[Path, Path]]:
        """Where each run lay and where it lies now, even if its file no longer reads as a run."""
        for run, path in self.paths.items():
            if origin := self._recorded.get(path):
                yield self._place(origin), self._place(self.origins[run])
        for path in self.unused():
            if (origin := self._recorded[path]) and not (was := self._place(origin)).exists():
                depth = len(path.relative_to(self._folder).parts)
                places = (folder.joinpath(*was.parts[-depth:]) for folder in given)
                yield from ((was, now) for now in places if now.is_file())


def stems_in(folder: Path) -> set[str]:
    return {*map(_last_name, _text_files(folder))}


def may_hold(stems: Collection[str], run: str) -> bool:
    """Whether a folder with these `stems_in` may have the run's snapshot, whatever else is read."""
    names = (_file_name(run), _file_name(run, devices=False))
    return any(_last_name(Path(name)) in stems for name in names)


def absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (links stay, as they do in runs' names)


def _text_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*.txt") if path.is_file())


def _file_name(run: str, *, devices: bool = True) -> str:
    """A path that any system can hold, whatever the run is called."""
    parts = []
    for part in run.split("/"):
        safe = re.sub(r'[%\\:*?"<>|]|^\.|[. ]$', lambda m: f"%{ord(m[0]):02X}", part) or "%"
        if devices and _DEVICE.fullmatch(safe):
            safe = f"%{ord(safe[0]):02X}{safe[1:]}"
        if len(safe.encode()) > 200:
            safe = f"{safe[:40]}-{hashlib.sha256(safe.encode()).hexdigest()[:16]}"
        parts.append(safe)
    return f"{'/'.join(parts)}.txt"


def _set_apart(run: str) -> str:
    """A name for a run whose plain one clashes with another's."""
    return f"{Path(_file_name(run)).stem}~{hashlib.sha256(run.encode()).hexdigest()[:8]}.txt"


def _last_name(path: Path) -> str:
    return re.sub(r"~[0-9a-f]{8}$", "", path.stem)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
