"""Paths inside an archive, such as `runs.zip/monday/a.json`, which work without extracting it.

Readers look for the files beside the one that they read, so a member has to behave as a `Path`.
"""

import errno
import io
import os
import stat
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

if TYPE_CHECKING:
    _SystemPath = Path
else:
    _SystemPath = type(Path())  # `Path` itself cannot be subclassed before Python 3.12.


class Member(NamedTuple):
    size: int
    open: Callable[[], IO[bytes]]


def mount(archive: Path, members: Mapping[tuple[str, ...], Member | None]) -> Path:
    """The archive's path as a folder that holds these members. None stands for a folder."""
    root = _key(archive)
    folders: defaultdict[str, set[str]] = defaultdict(set, {root: set()})
    files = {}
    for parts, member in members.items():
        key = root
        for part in parts:
            folders[key].add(part)
            key += os.sep + part
        if member:
            files[key] = member
        else:
            folders.setdefault(key, set())
    # `pathlib` makes each derived path from the class alone, so the class has to carry the index.
    index = {"_files": files, "_folders": dict(folders), "_time": archive.stat().st_mtime_ns}
    mounted: type[ArchivePath] = type("ArchivePath", (ArchivePath,), index)
    return mounted(archive)


def _key(path: Path) -> str:
    return os.path.abspath(path)  # noqa: PTH100 (`resolve` would ask the file system)


class ArchivePath(_SystemPath):
    """Has the methods of `Path` that list and read. `os` and `open()` cannot reach a member."""

    _files: ClassVar[dict[str, Member]]
    _folders: ClassVar[dict[str, set[str]]]
    _time: ClassVar[int]

    def __reduce__(self) -> tuple[Any, ...]:
        return Path, (str(self),)  # Another process needs only the name, for its messages.

    def is_file(self, **_: Any) -> bool:
        return _key(self) in self._files

    def is_dir(self, **_: Any) -> bool:
        return _key(self) in self._folders

    def is_symlink(self) -> bool:
        return False

    def exists(self, **_: Any) -> bool:
        return self.is_file() or self.is_dir()

    def stat(self, **_: Any) -> os.stat_result:
        mode, size = (stat.S_IFDIR, 0) if self.is_dir() else (stat.S_IFREG, self._member().size)
        return os.stat_result((mode, 0, 0, 1, 0, 0, size, 0, 0, 0), {"st_mtime_ns": self._time})

    def open(  # type: ignore[override]
        self,
        mode: str = "r",
        buffering: int = -1,
        encoding: str | None = None,
        errors: str | None = None,
        newline: str | None = None,
    ) -> IO[Any]:
        file = self._member().open()
        return file if "b" in mode else io.TextIOWrapper(file, encoding, errors, newline)

    def iterdir(self) -> Iterator[Self]:  # type: ignore[override]
        return (self / name for name in sorted(self._folders.get(_key(self), ())))

    def glob(self, pattern: str, **_: Any) -> Iterator[Self]:  # type: ignore[override]
        first, _slash, rest = pattern.partition("/")
        if first == "**":
            yield from self.glob(rest)
        for child in self.iterdir():
            if first == "**":
                yield from child.glob(pattern)
            elif fnmatchcase(child.name, first):
                yield from child.glob(rest) if rest else [child]

    def rglob(self, pattern: str, **_: Any) -> Iterator[Self]:  # type: ignore[override]
        return self.glob(f"**/{pattern}")

    def _member(self) -> Member:
        if (member := self._files.get(_key(self))) is None:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(self))
        return member
