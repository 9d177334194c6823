"""Opens a zip or tar archive as a folder, within the limits. No member is ever extracted."""

import posixpath
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple, cast

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.text import clip
from pytest_procedural._traces.readers import unpacking
from pytest_procedural._traces.readers.archive_path import Member, mount

if sys.version_info >= (3, 14):
    import tarfile
    import zipfile
else:
    from backports.zstd import tarfile, zipfile

MAX_MEMBERS = 200_000
MAX_NESTING = 2  #: CI services put a zip around whatever is uploaded, which may be an archive.
_MAX_FOLDER_DEPTH = 64
#: zipfile raises `RuntimeError` for a password, and for a method that it lacks.
_DAMAGE = (*unpacking.DAMAGE, zipfile.BadZipFile, tarfile.TarError, RuntimeError, ValueError)


@dataclass
class SizeBudget:
    """What an archive may unpack to. The packed files and archives inside it draw on it too."""

    archive: Path
    limit: int
    used: int = 0
    nesting: int = 0

    @classmethod
    def of(cls, archive: Path) -> "SizeBudget":
        return cls(archive, unpacking.unpacked_limit(archive.stat().st_size))

    def spend(self, size: int) -> None:
        self.used += size
        if self.used > self.limit:
            raise unpacking.over_limit(self.archive, self.limit)

    def spend_on_packed(self, members: Iterable[Path]) -> None:
        """Count what members such as `a.json.gz` unpack to, since each is within its own limit."""
        for member in members:
            self.spend(max(unpacking.unpacked_size(member) - member.stat().st_size, 0))


class _PackedFile(NamedTuple):
    name: str
    member: Member | None = None  #: None for a folder or a link.
    link: str | None = None  #: What a link points to, from the archive's root.


@contextmanager
def open_archive(path: Path, budget: SizeBudget) -> Iterator[Path]:
    """The archive as a folder, which can be read inside the block."""
    if budget.nesting == MAX_NESTING:
        raise InputError(path, f"archives are read only {MAX_NESTING} deep. Unpack the outer one.")
    with ExitStack() as stack:
        list_entries = _zip_entries if path.suffix.lower() == ".zip" else _tar_entries
        try:
            members = _index(path, list_entries(path, budget, stack))
        except _DAMAGE as error:
            cause = f"the archive is cut short, damaged or locked ({clip(str(error), 100)})."
            raise InputError(path, cause) from None
        budget.nesting += 1
        try:
            yield mount(path, members)
        finally:
            budget.nesting -= 1


def _zip_entries(path: Path, budget: SizeBudget, stack: ExitStack) -> Iterator[_PackedFile]:
    archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(path.open("rb"))))
    budget.spend(sum(info.file_size for info in archive.infolist()))
    # Damage is found here once, so that no reader has to expect it halfway through a member.
    if damaged := archive.testzip():
        raise zipfile.BadZipFile(f"`{damaged}` does not match its checksum")
    for info in archive.infolist():
        name = info.filename.replace("\\", "/")  # Windows PowerShell 5 writes backslashes.
        if stat.S_ISLNK(info.external_attr >> 16):
            with archive.open(info) as link:
                yield _symbolic_link(name, link.read(4096).decode(errors="replace"))
        elif name.endswith("/"):
            yield _PackedFile(name)
        else:
            yield _PackedFile(name, Member(info.file_size, partial(archive.open, info)))


def _tar_entries(path: Path, budget: SizeBudget, stack: ExitStack) -> Iterator[_PackedFile]:
    budget.spend(unpacking.unpacked_size(path))
    # Members are read out of order, and each step back in packed data would start it again.
    copy = stack.enter_context(_unpacked_copy(path))
    archive = stack.enter_context(tarfile.open(fileobj=copy, mode="r:"))
    files: dict[str, tarfile.TarInfo] = {}
    for info in archive:
        # A hard link is one more name of an earlier file.
        file = files.get(info.linkname, info) if info.islnk() else info
        if file.isreg():
            files[info.name] = file
            budget.spend(file.size if file.issparse() or info.islnk() else 0)
            open_file = cast("Callable[[], IO[bytes]]", partial(archive.extractfile, file))
            yield _PackedFile(info.name, Member(file.size, open_file))
        elif info.issym() or info.islnk():
            yield _symbolic_link(info.name, info.linkname)
        elif info.isdir():
            yield _PackedFile(info.name)
    # tarfile takes a damaged header, or a cut between two members, for the archive's end.
    copy.seek(archive.offset)
    rest = iter(partial(copy.read, 1 << 20), b"")
    if {bool(block.strip(b"\0")) for block in rest} != {False}:
        raise tarfile.ReadError("its last member is not followed by the end marker alone")


@contextmanager
def _unpacked_copy(path: Path) -> Iterator[IO[bytes]]:
    """A temporary file without a name, which the system removes however the process ends."""
    with tempfile.TemporaryFile() as copy:
        with unpacking.open_unpacked(path) as file:
            try:
                shutil.copyfileobj(file, copy)
                copy.seek(0)
            except OSError as error:
                cause = f"cannot be unpacked to a temporary file: {error.strerror}."
                raise InputError(path, f"{cause} Set TMPDIR to another folder.") from None
        yield copy


def _symbolic_link(name: str, target: str) -> _PackedFile:
    return _PackedFile(name, link=posixpath.join(posixpath.dirname(name), target))


def _index(path: Path, entries: Iterator[_PackedFile]) -> dict[tuple[str, ...], Member | None]:
    """The members that are not hidden, by the parts of their names."""
    members: dict[tuple[str, ...], Member | None] = {}
    links = {}
    for count, (name, member, link) in enumerate(entries):
        parts, shown = _parts(name), clip(name, 80)
        if count == MAX_MEMBERS:
            raise InputError(path, f"has more than {MAX_MEMBERS:,} members. Unpack it yourself.")
        if len(parts) > _MAX_FOLDER_DEPTH:
            raise InputError(path, f"`{shown}` lies more than {_MAX_FOLDER_DEPTH} folders deep.")
        if any(part.startswith(".") for part in parts):
            continue
        if link is not None:
            links[parts] = posixpath.normpath(link)
        elif members.setdefault(parts, member) is not member:
            raise InputError(path, f"holds `{shown}` twice. Pack the files again.")
    folders = {parts[:length] for parts in members for length in range(len(parts))}
    if clash := min((parts for parts in folders if members.get(parts)), default=None):
        raise InputError(path, f"holds `{clip('/'.join(clash), 80)}` twice. Pack the files again.")
    # A link within the archive is passed over, as a file that is reached twice is read once.
    known = {*members, *folders, *links}
    for parts, target in links.items():
        if target.partition("/")[0] in ("", "..") or _parts(target) not in known:
            link = f"`{clip('/'.join(parts), 80)}` is a link to `{clip(target, 80)}`"
            raise InputError(path, f"{link}, which the archive lacks. Pack the files themselves.")
    return members


def _parts(name: str) -> tuple[str, ...]:
    """A name as a path below the archive, even if it is absolute or climbs with `..`."""
    return tuple(part for part in re.split("[/\0]", name) if part not in ("", ".", ".."))
