"""Reads a large JSON Lines file of conversations piece by piece, on several workers.

Each line is first read by itself. Lines that may be parts of one conversation, as in a log of
requests, are then read again together. What cannot be read so is left to be read as a whole.
"""

import codecs
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.workers import Job, Workers, batches
from pytest_procedural._traces.readers import decoding, formats, unpacking
from pytest_procedural._traces.readers.contents import Contents, as_input_error
from pytest_procedural._traces.readers.join_keys import JoinKeys, group_lines
from pytest_procedural._traces.readers.stubs import TraceStore, TraceStub, make_stub

LARGE = 8 << 20  #: A file that is smaller than this, unpacked, is read as a whole.
_USUAL_RATIO = 10  # About how many times smaller packing makes traces.
_LONGEST_LINE = 32 << 20


class _Line(NamedTuple):
    number: int
    position: int  #: Its place among the lines that are not blank.
    data: bytes


class _Entry(NamedTuple):
    """What came of one line, or of the conversation that begins on it."""

    position: int
    read: tuple[TraceStub, bytes] | InputError
    is_json: bool = True
    keys: JoinKeys | None = None


class _ReadPiece(NamedTuple):
    """What came of one job."""

    entries: list[_Entry]
    #: How many fewer conversations there would be if the log listed its newest request first.
    fewer_backwards: int = 0


class _ReadWhole(Exception):
    """The file cannot be read in pieces. If it is damaged, reading it whole will say how."""


def is_large(path: Path) -> bool:
    packing = _USUAL_RATIO if unpacking.SUFFIX.search(path.name) else 1
    return path.is_file() and path.stat().st_size * packing >= LARGE


def read_streamed(path: Path, workers: Workers) -> Contents | None:
    """The stubs of a file's traces, or None if the file must be read as a whole."""
    unpacking.unpacked_size(path)  # A bomb is refused before any of its lines is kept.
    try:
        found = _read(path, workers)
    except _ReadWhole:
        return None
    except OSError as error:  # It is the store's, since the file's own are `InputError`s.
        cause = f"its traces cannot wait in a temporary file: {error.strerror}."
        raise InputError(path, f"{cause} Set TMPDIR to another folder.") from None
    if len(found) < 2:  # One conversation is no run, and is named otherwise.
        return None
    in_order = [found[position] for position in sorted(found)]
    return Contents(
        traces=[entry for entry in in_order if isinstance(entry, TraceStub)],
        errors=[entry for entry in in_order if isinstance(entry, InputError)],
        is_run=True,
    )


def _read(path: Path, workers: Workers) -> dict[int, TraceStub | InputError]:
    found: dict[int, TraceStub | InputError] = {}
    store, keys, bad_lines = TraceStore(), {}, 0

    def keep(entry: _Entry) -> None:
        read = entry.read
        found[entry.position] = read if isinstance(read, InputError) else store.add(*read)

    some_lines = batches(_lines(path), lambda line: len(line.data))
    line_jobs = (Job(partial(_read_each_line, path, lines), size) for lines, size in some_lines)
    for entry in _entries(line_jobs, workers):
        keep(entry)
        if entry.keys and any(entry.keys):
            keys[entry.position] = entry.keys
        if (bad_lines := bad_lines + (not entry.is_json)) == decoding.MAX_BAD_LINES:
            raise _ReadWhole
    if groups := group_lines(keys):
        for position in groups:
            del found[position]
        line_groups = batches(
            _grouped_lines(path, groups), lambda lines: sum(len(x.data) for x in lines)
        )
        group_jobs = (Job(partial(_read_groups, path, some), size) for some, size in line_groups)
        for entry in _entries(group_jobs, workers):
            keep(entry)
    return found


def _entries(jobs: Iterator[Job[_ReadPiece | None]], workers: Workers) -> Iterator[_Entry]:
    fewer_backwards = 0
    with closing(workers.map(jobs)) as results:
        # The first job is done here, so that no worker is started for a file of another format.
        for piece in chain((job.run() for job in islice(jobs, 1)), results):
            if piece is None:
                raise _ReadWhole
            fewer_backwards += piece.fewer_backwards
            yield from piece.entries
    if fewer_backwards > 0:  # A log has one order, so only all its pieces together can tell it.
        raise _ReadWhole


def _lines(path: Path) -> Iterator[_Line]:
    with unpacking.open_unpacked(path) as file:
        position = 0
        for number, data in enumerate(iter(partial(file.readline, _LONGEST_LINE), b""), 1):
            if len(data) == _LONGEST_LINE:
                raise _ReadWhole
            if data.isspace():
                continue
            if not data.removeprefix(codecs.BOM_UTF8).startswith((b"{", b"[")):
                raise _ReadWhole
            yield _Line(number, position, data)
            position += 1


def _grouped_lines(path: Path, groups: dict[int, int]) -> Iterator[list[_Line]]:
    """The lines of each group, yielded as soon as the last of them is read."""
    missing, held = Counter(groups.values()), 0
    gathered: defaultdict[int, list[_Line]] = defaultdict(list)
    for line in _lines(path):
        if (group := groups.get(line.position)) is None:
            continue
        gathered[group].append(line)
        missing[group] -= 1
        if (held := held + len(line.data)) > decoding.MAX_BYTES:
            raise _ReadWhole
        if not missing[group]:
            held -= sum(len(one.data) for one in gathered[group])
            yield gathered.pop(group)
    if missing.total():
        raise InputError(path, "the file changed while it was being read.")


def _read_each_line(path: Path, lines: Sequence[_Line]) -> _ReadPiece | None:
    """Each line by itself, or None if the file must be read as a whole."""
    entries, records = [], []
    for line in lines:
        try:
            file = decoding.decode(line.data, path, first_line=line.number)
        except InputError as error:
            entries.append(_Entry(line.position, as_input_error(error, path), is_json=False))
            continue
        if file.places is not None:
            return None
        records.append((line, file.document))
    if records and not formats.holds_records([record for _, record in records]):
        return None
    for line, record in records:
        if (keys := formats.join_keys_of(record)) is None:
            return None
        entries.append(_entry(path, line, record)._replace(keys=keys))
    return _ReadPiece(entries)


def _read_groups(path: Path, line_groups: Iterable[Sequence[_Line]]) -> _ReadPiece | None:
    """The conversations in each group of lines, or None if the file must be read as a whole."""
    entries, fewer_backwards = [], 0
    for lines in line_groups:
        records = [decoding.decode(line.data, path).document for line in lines]
        if not formats.holds_records(records):
            return None
        groupings = formats.groupings_of(records)
        entries += [_entry(path, lines[n], record) for n, record in groupings[0].items()]
        fewer_backwards += len(groupings[0]) - len(groupings[-1])
    return _ReadPiece(entries, fewer_backwards)


def _entry(path: Path, line: _Line, record: object) -> _Entry:
    try:
        # The file has several records, and it does not matter how many.
        trace = formats.read_record(record, position=line.position, count=2)
        return _Entry(line.position, make_stub(trace))
    except Exception as error:
        return _Entry(line.position, as_input_error(error, f"{path}:{line.number}"))
