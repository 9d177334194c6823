"""Finds conversations in tables and text logs, which no reader takes and none may skip."""

import ast
import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from pytest_procedural._base.errors import InputError
from pytest_procedural._base.json_data import loads
from pytest_procedural._base.regex import LazyRegex
from pytest_procedural._traces.readers import unpacking
from pytest_procedural._traces.readers.unrecognised import trace_key

_TABLES = (".csv", ".tsv")
#: A log may have been rotated, as `agent.log.1` and `agent.log.2024-05-01` are.
_LOG = LazyRegex(r"[^.]*|.*\.(log|txt|out|err|jsonl|ndjson)([.-][\d._-]+)?")
_OTHER_PACKINGS = (".7z", ".rar", ".lz4", ".lz", ".lzma", ".lzo", ".br", ".snappy", ".sz")
_BLOCK = 1 << 18
_OPENING = LazyRegex(r"""\{\s*("|\\"|')""")
_MOST_TITLE_ROWS = 10
#: In the Thrift of a Parquet footer, a field's name follows 0x18 and its length. Before that, a
#: column's type is given, which is 0x0c for text. A list or a record has none. After 0x19, the
#: name is only repeated, in the metadata of the column's data.
_FIELD = re.compile(rb"(\x15[^\x0c]\x25.)?(?<!\x19)\x18([\x01-\x7f])(?=([ -~]+))", re.DOTALL)
_OTHER_FIXES = "add a reader with the hook, or move the file away."
_scan = json.JSONDecoder().raw_decode


def refuse_conversations(path: Path) -> None:
    """Raise an `InputError` if a file that was not read as JSON holds conversations, or may."""
    name = unpacking.unpacked_name(path)
    if not path.is_file():
        return
    if name.suffix in _OTHER_PACKINGS:
        cause = f"`{name.suffix}` files cannot be unpacked, and this one may hold traces."
        raise InputError(path, f"{cause} Use gzip, zstd, bzip2, xz, zip or tar, or move it away.")
    if name.suffix in (".parquet", ".pq"):
        what, key = "a Parquet file", _key_in_parquet(path)
        fix = "Export its rows as JSON Lines"
    elif name.suffix in _TABLES:
        what, key = "a table", _key_in_text(path, is_table=True)
        fix = "Export its rows as JSON Lines, with the messages as a list"
    elif _LOG.fullmatch(name.name):
        what, key = "a log with text around its JSON", _key_in_text(path, is_table=False)
        fix = "Keep only the JSON, with one record on each line"
    else:
        return
    if key:
        cause = f"seems to hold conversations, since it has `{key}`, but {what} is not read."
        raise InputError(path, f"{cause} {fix}, {_OTHER_FIXES}")


def _key_in_text(path: Path, *, is_table: bool) -> str | None:
    unpacking.unpacked_size(path)
    with unpacking.open_unpacked(path) as file:
        encoding = json.detect_encoding(file.read(4))
        file.seek(0)
        text = io.TextIOWrapper(file, encoding, errors="replace")
        block = text.read(_BLOCK)
        if is_table and (key := _key_in_columns(block)):
            return key
        while block:
            block += text.readline(_BLOCK)
            # A table's cell doubles its quotes, unless it is not quoted itself.
            forms = {block, block.replace('""', '"')} if is_table else {block}
            if key := trace_key([value for form in sorted(forms) for value in _objects(form)]):
                return key
            block = text.read(_BLOCK)
    return None


def _key_in_columns(start: str) -> str | None:
    """A key among a table's first rows, whatever its delimiter and whichever row is its header."""
    for delimiter in ",;\t|":
        rows = [*csv.reader(start[: csv.field_size_limit()].splitlines()[:50], delimiter=delimiter)]
        for position, header in enumerate(rows[:_MOST_TITLE_ROWS], 1):
            names = [name.strip().lower() for name in header]
            records = [dict(zip(names, map(loads, row), strict=False)) for row in rows[position:]]
            if key := trace_key([{k: v for k, v in r.items() if v != ""} for r in records]):
                return key
    return None


def _objects(text: str) -> Iterator[Any]:
    """The objects amid a text, as JSON, as JSON in a quoted field, or as Python prints them."""
    end = 0
    while opening := _OPENING.search(text, end):
        start, end = opening.span()
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            if opening[1] == '"':
                value, end = _scan(text, start)
            elif opening[1] == "'":
                # Only the innermost dict, since those around it may hold any object's `repr`.
                value = ast.literal_eval(text[start : text.index("}", start, start + 10_000) + 1])
            else:
                quoted = text[start : start + 10_000].partition("\n")[0]
                value = _scan(quoted.replace('\\"', '"').replace("\\\\", "\\"))[0]
            yield value


def _key_in_parquet(path: Path) -> str | None:
    """Goes by the footer, which has the columns' names, and each one's least and greatest value."""
    size = unpacking.unpacked_size(path)
    with unpacking.open_unpacked(path) as file:
        file.seek(max(size - 8, 0))
        tail = file.read()
        length = int.from_bytes(tail[:4], "little")
        if tail[4:] != b"PAR1" or length > size - 8:
            raise InputError(path, "the Parquet data is cut short, damaged or encrypted.")
        file.seek(size - 8 - length)
        footer = file.read(min(length, _BLOCK))
    names = [
        field[3][: ord(field[2])].decode() for field in _FIELD.finditer(footer) if not field[1]
    ]
    # Nothing is known of a column's values, so it is tried both as text and as a list of records.
    guesses = [dict.fromkeys(names, "text"), {name: [{}] for name in names}]
    return trace_key([*guesses, *_objects(footer.decode(errors="replace"))])
