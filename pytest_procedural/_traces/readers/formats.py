"""The table of formats. A new format is one module, and one row of `FORMATS`."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from pytest_procedural._base.errors import InputError
from pytest_procedural._traces.model import Trace
from pytest_procedural._traces.readers import message_lines, request_log, smolagents, strands
from pytest_procedural._traces.readers.benchmarks import (
    atif,
    bizagentbench,
    harbor,
    inspect_ai,
    nemo_gym,
    tau1,
    tau2,
)
from pytest_procedural._traces.readers.chat import conversation, journal
from pytest_procedural._traces.readers.chat.messages import is_message
from pytest_procedural._traces.readers.coding import (
    claude_code,
    codex,
    copilot,
    gemini,
    mini_swe_agent,
    swe_agent,
)
from pytest_procedural._traces.readers.coercion import as_list
from pytest_procedural._traces.readers.completeness.check import first_outside_traces
from pytest_procedural._traces.readers.contents import Contents
from pytest_procedural._traces.readers.decoding import JsonFile
from pytest_procedural._traces.readers.join_keys import JoinKeys, stable_key
from pytest_procedural._traces.readers.telemetry import export
from pytest_procedural._traces.readers.telemetry.stores import table as stores
from pytest_procedural._traces.readers.unrecognised import skip_or_refuse

#: A user's reader. Given a file and its JSON (None if it is not JSON), it returns None if the file
#: is not its own, else its conversations: dicts with `messages`, and `task_id`, `reward`, etc.
Reader: TypeAlias = Callable[[Path, Any], Iterable[Mapping[str, Any]] | None]


class BytesFormat(NamedTuple):
    """A file that is read from its bytes, before any JSON is decoded."""

    read: Callable[[bytes], Contents | None]  #: Gives None for a file of another format.


class FileFormat(NamedTuple):
    """A JSON file that is read as a whole."""

    fits: Callable[[Any], bool]
    read: Callable[[JsonFile], Contents]


class RecordFormat(NamedTuple):
    """One trace as a JSON value: alone in a file, in a list, or on a line of its own."""

    fits: Callable[[Any], bool]
    read: Callable[[Any], Trace]
    list_is_run: bool = False  #: A list of such records is a run even while it has only one.


class FolderFormat(NamedTuple):
    """A folder in which a benchmark keeps one trace, among logs that would repeat it."""

    record_of: Callable[[Path], Path | None]  #: The trace's file, if the folder has this format.
    read: Callable[[Path, Path], Trace]  #: Takes the folder and that file.
    #: The agent's and the user's models in some folders. Sibling runs that share them are one run.
    models: Callable[[list[Path]], tuple[str, str] | None] = lambda folders: None


def read_bytes(data: bytes) -> Contents | None:
    answers = (row.read(data) for row in FORMATS if isinstance(row, BytesFormat))
    return next(filter(None, answers), None)


def read_json(file: JsonFile) -> Contents:
    if row := _file_format(file.document):
        return _refuse_unread_rest(row.read(file), file.path)
    return skip_or_refuse(file.path, file.document)


def _file_format(document: Any) -> FileFormat | None:
    return next((r for r in FORMATS if isinstance(r, FileFormat) and r.fits(document)), None)


def holds_records(lines: list[Any]) -> bool:
    """Whether a file of these lines is read as one record on each."""
    row = _file_format(lines)
    return row is not None and row.read is _read_records


def groupings_of(records: list[Any]) -> list[dict[int, Any]]:
    """The ways to join these records into conversations, as `request_log.groupings` gives them."""
    chats = [len(records) > 1 and _is_chat(record) for record in records]
    return request_log.groupings(records, may_join=chats)


def join_keys_of(record: Any) -> JoinKeys | None:
    """What a record would have in common with one that it must be read with.

    None for a record whose meaning depends on the lines next to it.
    """
    keys = (
        request_log.join_keys_of(record) if _is_chat(record) else JoinKeys.of(provides=(), needs=())
    )
    if keys is None:
        return None
    for id in stores.trace_ids([record]):
        keys.provides.append(shared := stable_key("trace", id))
        keys.needs.append(shared)
    return keys


def _refuse_unread_rest(contents: Contents, path: Path) -> Contents:
    """Refuse a call or a turn that belongs to no trace, since no verdict could mention it."""
    if unread := first_outside_traces(contents.rest, contents.traces):
        contents.errors.append(InputError(path, f"outside its conversations, {unread.reason}."))
    contents.rest = None
    return contents


def read_record(record: Any, *, position: int, count: int) -> Trace:
    """One of a file's `count` records. One that fits no format fails as a conversation."""
    row = _record_format(record)
    trace = row.read(record) if row else conversation.read(record)
    if count > 1:
        trace.default_task(str(position))
    return trace


def _record_format(record: Any) -> RecordFormat | None:
    return next((r for r in FORMATS if isinstance(r, RecordFormat) and r.fits(record)), None)


def _is_record(value: Any) -> bool:
    return not is_message(value) and _record_format(value) is not None


def _is_export(document: Any) -> bool:
    """Whether the document is read as spans.

    A chat log with spans beside its messages is not. A store's trace is, though it may look like
    a chat log.
    """
    if isinstance(document, dict) and any(store.fits(document) for store in stores.STORES):
        return stores.fits(document)
    return stores.fits(document) and not _is_record(document)


def _is_chat(record: Any) -> bool:
    row = _record_format(record)
    return row is not None and row.read is conversation.read


def _records(document: Any) -> list[Any]:
    """A document's records. Those that an object wraps are each given the wrapper's fields."""
    if (wrapped := _wrapped(document)) is not None:
        shared = {key: document.get(key) for key in ("model", "domain", "policy", "tools")}
        return [shared | e if isinstance(e, dict) else e for e in document[wrapped]]
    return as_list(document)


def _wrapped(document: Any) -> str | None:
    """The key under which an object wraps a list of records."""
    if not isinstance(document, dict) or _is_record(document):
        return None
    lists = (key for key, value in document.items() if isinstance(value, list))
    return next((key for key in lists if any(map(_is_record, document[key]))), None)


def _read_records(file: JsonFile) -> Contents:
    records = _records(file.document)
    entries = len(records) + (len(file.errors) if file.places else 0)
    conversations = min(groupings_of(records), key=len)
    count = entries - len(records) + len(conversations)
    row = _record_format(records[0]) if isinstance(file.document, list) else None
    contents = Contents(is_run=count > 1 or bool(row and row.list_is_run))
    if (wrapped := _wrapped(file.document)) is not None:
        contents.rest = {**file.document, wrapped: None}
    for n, record in conversations.items():
        line, position = file.places[n] if file.places else (None, n)
        label = f"conversation {position}" if count > 1 and not line else ""
        read = partial(read_record, record, position=position, count=count)
        contents.add(read, where=f"{file.path}:{line}" if line else file.path, label=label)
    return contents


def _read_as_one(file: JsonFile) -> Contents:
    contents = Contents()
    contents.add(partial(read_record, file.document, position=0, count=1), where=file.path)
    return contents


def _read_journal(file: JsonFile) -> Contents:
    contents = Contents()
    contents.add(lambda: conversation.read(journal.as_log(file.document)), where=file.path)
    return contents


#: Among the rows of one kind, the first that fits wins.
FORMATS: tuple[BytesFormat | FileFormat | RecordFormat | FolderFormat, ...] = (
    BytesFormat(tau2.read_quickly),
    FileFormat(journal.is_journal, _read_journal),
    FileFormat(tau2.fits_results, tau2.read_results),
    FileFormat(inspect_ai.fits_log, inspect_ai.read_log),
    FileFormat(claude_code.fits, claude_code.read),
    FileFormat(codex.fits, codex.read),
    FileFormat(gemini.fits, gemini.read),
    FileFormat(copilot.fits, copilot.read),
    FileFormat(mini_swe_agent.fits, mini_swe_agent.read_file),
    FileFormat(_is_export, export.read_export),
    FileFormat(lambda value: isinstance(value, list) and smolagents.fits(value), _read_as_one),
    FileFormat(lambda value: any(map(_is_record, _records(value))), _read_records),
    FileFormat(message_lines.fits, message_lines.read),
    RecordFormat(tau2.fits, tau2.read, list_is_run=True),
    RecordFormat(tau1.fits, tau1.read, list_is_run=True),
    RecordFormat(nemo_gym.fits, nemo_gym.read, list_is_run=True),
    RecordFormat(nemo_gym.fits_rollout, nemo_gym.read_rollout, list_is_run=True),
    RecordFormat(atif.fits, atif.read),
    RecordFormat(swe_agent.fits, swe_agent.read),
    RecordFormat(mini_swe_agent.fits, mini_swe_agent.read),
    RecordFormat(smolagents.fits, smolagents.read),
    RecordFormat(conversation.fits, conversation.read),
    FolderFormat(bizagentbench.record_of, bizagentbench.read, models=bizagentbench.models),
    FolderFormat(harbor.record_of, harbor.read),
    FolderFormat(strands.record_of, strands.read),
)
