import csv
import gzip
import io
import json

import pytest
from reader_samples import MESSAGES, outcome, save

RECORD = {"task_id": "a", "messages": MESSAGES}
LINE = json.dumps(RECORD)
TURNS = [["role", "content"], ["user", "Hi"], ["assistant", "Hello"]]
NOISE = '2024-05-01 INFO served {"path": "/health", "status": 200}\n'


def table(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def parquet(**columns):
    """A file that has only a footer with these columns, each with its type's number."""
    footer = b"".join(
        bytes([0x15, 2 * kind, 0x25, 2, 0x18, len(name)]) + name.encode() + b"\0"
        for name, kind in columns.items()
    )
    footer += b"".join(bytes([0x19, 0x18, len(name)]) + name.encode() + b"\0" for name in columns)
    return b"PAR1" + footer + len(footer).to_bytes(4, "little") + b"PAR1"


TEXT, NUMBER = 6, 2
WITH_CONVERSATIONS = {
    "json-cell.csv": table([["id", "data"], ["a", json.dumps(MESSAGES)]]),
    "python-cell.csv": table([["id", "data"], ["a", repr(MESSAGES)]]),
    "turns.csv": table(TURNS),
    "excel.CSV": table([["Export"], [], ["Role", "Content"], *TURNS[1:]], delimiter=";"),
    "wide.tsv": table(TURNS, delimiter="\t").encode("utf-16"),
    "packed.csv.gz": gzip.compress(table(TURNS).encode()),
    "rows.parquet": parquet(task_id=TEXT, messages=TEXT),
    "turns.parquet": parquet(role=TEXT, content=TEXT),
    "prefixed.log": f"2024-05-01 INFO {LINE}\n",
    "banner.txt": f"Starting\n{json.dumps(RECORD, indent=1)}\n",
    "late.log": f"{NOISE * 6000}INFO {LINE}\n",
    "after-json.log": f'{{"level": "info"}}\nINFO {LINE}\n',
    "python.log": f"DEBUG request: {RECORD}\n",
    "logfmt.out": f"level=info msg={json.dumps(LINE)}\n",
    "rotated.log.1": f"INFO {LINE}\n",
}
WITHOUT = {
    "scores.csv": table([["task", "messages", "prompt", "completion"], ["a", 12, 900, 80]]),
    "settings.csv": table([["task", "options"], ["a", '{"seed": 1}']]),
    "empty.csv": "",
    "scores.parquet": parquet(task_id=TEXT, messages=NUMBER),
    "server.log": NOISE + "WARN {'retries': 3} {\"cut\": \n",
    "README.md": f"A line looks like {LINE}",
    "binary": bytes(range(256)),
}


@pytest.mark.parametrize("name", WITH_CONVERSATIONS)
def test_a_table_or_a_text_log_with_conversations_is_an_error(tmp_path, name):
    path = save(tmp_path / name, WITH_CONVERSATIONS[name])
    save(tmp_path / "good.json", MESSAGES)
    runs, [error], skipped = outcome(tmp_path)
    assert (len(runs), skipped) == (1, [])
    assert error.startswith(f"{path}: seems to hold conversations")
    assert "JSON" in error.partition("is not read.")[2]
    assert outcome(path)[1]


@pytest.mark.parametrize("name", WITHOUT)
def test_one_without_is_skipped(tmp_path, name):
    save(tmp_path / name, WITHOUT[name])
    save(tmp_path / "good.json", MESSAGES)
    assert outcome(tmp_path)[1:] == ([], [name])


def test_a_parquet_file_that_is_cut_short_is_an_error(tmp_path):
    save(tmp_path / "x.parquet", parquet(messages=TEXT)[:-3])
    assert "the Parquet data is cut short" in outcome(tmp_path)[1][0]


def test_a_users_reader_may_have_such_a_file_skipped(tmp_path):
    save(tmp_path / "debug.log", f"INFO {LINE}\n")
    save(tmp_path / "good.json", MESSAGES)
    readers = [lambda path, document: [] if path.name == "debug.log" else None]
    assert outcome(tmp_path, readers=readers)[1:] == ([], ["debug.log"])
